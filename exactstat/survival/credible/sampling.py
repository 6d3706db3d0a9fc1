"""Exact draws of a cell's ordered variables, by rejection from an envelope that knows the order.

On each bin of a grid, f_i is replaced by its maximum. A sum over down-sets then draws the
variables from the largest down, each in a bin no higher than the one before, with the chance
Π max f_i. A draw is kept with the chance Π f_i/max f_i, if it truly descends. So what is kept
has the density Π f_i on the ordered region, on any grid: a finer one only wastes fewer draws.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from exactstat.survival.cell import Cell
from exactstat.survival.credible.grid import float_shapes, log_density, logit_grid

_FIRST_STEP = 0.03
_LEAST_KEPT = 0.1
_BATCH = (200, 200_000)


class _Envelope:
    def __init__(self, cell: Cell, step: float) -> None:
        self._alpha, self._beta = alpha, beta = float_shapes(cell)
        self._z = z = logit_grid(alpha, beta, cell.order, step, "sampling under this order")
        self._peaks = [
            log_density(alpha[i], beta[i], np.clip(mode, z[:-1], z[1:]))
            for i, mode in enumerate(np.log(alpha / beta))
        ]
        # For each down-set and maximal member, the log of the mass with it on top, up to each bin.
        self._tops: dict[int, dict[int, Any]] = {}
        below, widths = {0: 0.0}, np.log(np.diff(z))
        for mask, maximal in cell.order.lattice()[1:]:
            tops = self._tops[mask] = {
                i: np.logaddexp.accumulate(self._peaks[i] + widths + below[mask ^ 1 << i])
                for i, _ in maximal
            }
            below[mask] = np.logaddexp.reduce(list(tops.values()))

    def draws(self, tries: int, rng: Any) -> Any:
        """What is kept of so many tries, with a row for each group."""
        groups, z = len(self._alpha), self._z
        logits, ceiling = np.empty((groups, tries)), np.full(tries, np.inf)
        bins, credit = np.full(tries, len(z) - 2), rng.standard_exponential(tries)
        waiting = {2**groups - 1: [np.arange(tries)]}
        for mask, tops in reversed(self._tops.items()):
            if mask not in waiting:
                continue
            rows = np.concatenate(waiting.pop(mask))
            choices = np.zeros_like(rows)
            if len(tops) > 1:
                masses = np.array([running[bins[rows]] for running in tops.values()])
                choices = (masses + rng.gumbel(size=masses.shape)).argmax(axis=0)
            for choice, (i, running) in enumerate(tops.items()):
                own = rows[choices == choice]
                level = running[bins[own]] - rng.standard_exponential(len(own))
                at = bins[own] = running.searchsorted(level)
                x = logits[i, own] = z[at] + (z[at + 1] - z[at]) * rng.random(len(own))
                loss = self._peaks[i][at] - log_density(self._alpha[i], self._beta[i], x)
                credit[own] -= np.where(x <= ceiling[own], loss, np.inf)
                ceiling[own] = x
                waiting.setdefault(mask ^ 1 << i, []).append(own)
        return logits[:, credit >= 0]


def draw_logits(cell: Cell, count: int, rng: Any) -> Any:
    """`count` draws of logit u, with a row for each group."""
    step, share = _FIRST_STEP, 0.8
    envelope = _Envelope(cell, step)
    kept = [np.empty((len(cell.shapes), 0))]
    while (needed := count - sum(part.shape[1] for part in kept)) > 0:
        if share < _LEAST_KEPT:
            step, share = step / 3, 0.5
            envelope = _Envelope(cell, step)
        tries = int(np.clip(1.05 * needed / share, *_BATCH))
        kept.append(envelope.draws(tries, rng))
        share = kept[-1].shape[1] / tries
    return np.concatenate(kept, axis=1)[:, :count]
