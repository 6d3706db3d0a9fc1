"""Likelihood inference over all mixing laws, as weights on a fine grid of atoms."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq, nnls

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.distribution import MNB
from exactstat.mnb.inference.life_table import LifeTable, RiskSets
from exactstat.mnb.inference.probabilities import odds_and_weights, point_log_kernel, point_sf
from exactstat.mnb.inference.results import loglik_drop

# Atoms are this many standard errors of one observation apart, and closer near a fitted one.
_SPACING = 0.06
_NEARBY = np.array([0, *[sign * 0.25**i for i in (1, 2, 3) for sign in (1, -1)]])
_MOST_ATOMS = 1000
_MOST_ROWS, _CELLS = 200, 40
_MOST_STEPS = 200
# An end of an interval that needs a larger Lagrange multiplier is taken as 0 or 1.
_LARGEST_MULTIPLIER = 1e9


class Grid:
    """Atoms from u = 1 down to 0 for waits up to `horizon`, with the fitted law as a `start`."""

    def __init__(self, fitted: MNB, horizon: float) -> None:
        self.r = r = float(fitted.r)
        own, weights = odds_and_weights(fitted)
        # On the scale 2 asinh √odds, one observation gives u to within 1/√r.
        places, reach = (
            2 * np.arcsinh(np.sqrt(own)),
            2 * math.asinh((30 * (horizon + r) / r) ** 0.5),
        )
        step = _SPACING / max(r, 1) ** 0.5
        even = np.linspace(0, reach, min(int(reach / step), _MOST_ATOMS))
        offsets = _NEARBY if reach / step < _MOST_ATOMS else np.append(_NEARBY, np.arange(-60, 61))
        near = np.maximum(places[:, None] + step * offsets, 0)
        self.places = np.unique([*even, *near.flat, math.inf])
        self.odds, self._step = np.sinh(self.places[:, None] / 2) ** 2, step
        self.start: Any = np.bincount(self.places.searchsorted(places), weights, len(self.places))

    def sf(self, k: Floats) -> Any:
        """P(X > k), with a row for each k and a column for each atom."""
        return point_sf(self.odds, self.r, k).T

    def table_rows(self, table: LifeTable) -> tuple[Floats, Floats]:
        """The chances and counts of ending in each cell, and of being censored at its end."""
        tails = self.sf(table.cuts)
        cells = np.maximum(-np.diff(tails, axis=0, prepend=1), 0)
        lost = table.at_risk - table.events - np.append(table.at_risk[1:], 0)
        lost[lost < 1e-12 * table.at_risk] = 0
        return _observed(np.vstack([cells, tails]), np.append(table.events, lost))

    def sample_rows(self, sample: RiskSets) -> tuple[Floats, Floats]:
        """The same for each distinct value. Very many are grouped, which loses little."""
        if len(sample.k) > _MOST_ROWS:
            picks = np.linspace(0, len(sample.k) - 1, _CELLS).astype(np.intp)
            spaced = np.rint(np.geomspace(1, sample.k[-1] + 1, _CELLS)) - 1
            cuts = np.union1d(sample.k[picks], np.minimum(spaced, sample.k[-1]))
            return self.table_rows(sample.life_table(cuts))
        logs = point_log_kernel(self.odds, self.r, sample.k).T
        kernel = np.vstack([np.exp(logs - logs.max(axis=1, keepdims=True)), self.sf(sample.k)])
        return _observed(kernel, np.append(sample.events, sample.censored))

    def dimension(self, weights: Floats) -> int:
        """The parameters of a law: 2 for each atom, but 1 for one at u = 0 or 1, less 1.

        Weights on neighbouring points of the grid stand for one atom between them.
        """
        used = np.flatnonzero(weights)
        apart = (np.diff(used) > 1) & (np.diff(self.places[used]) > 2 * self._step)
        atoms = np.split(used, np.flatnonzero(apart) + 1)
        ends = [[0], [len(weights) - 1]]
        return sum([1 if atom.tolist() in ends else 2 for atom in atoms]) - 1


def _observed(kernel: Floats, counts: Floats) -> tuple[Floats, Floats]:
    return kernel[counts > 0], counts[counts > 0]


def best_weights(kernel: Floats, counts: Floats, start: Floats) -> tuple[Floats, Floats]:
    """Maximise Σ count·log(kernel @ w), by the constrained Newton method of Wang (2007).

    Each step is a problem of non-negative least squares, over the atoms in use, their neighbours
    and the peaks of the gradient. Gives the weights, and the last such solution, which shows by
    its exact zeros which atoms are used.
    """
    total = counts.sum()
    roots, target = np.sqrt(counts / total)[:, None], np.append(0 * counts, 1)
    # A step can do little more than double a row's probability, so none may start far too low.
    weights, wanted = start.copy(), counts / total
    too_low = kernel @ start < 1e-3 * wanted * kernel.max(axis=1)
    np.add.at(weights, kernel[too_low].argmax(axis=1), 0.1 * wanted[too_low])
    weights = proposal = weights / weights.sum()
    for _ in range(_MOST_STEPS):
        ratios = kernel / (kernel @ weights)[:, None]
        rises = np.diff(counts @ ratios, prepend=-np.inf, append=-np.inf)
        chosen = (weights > 0) | ((rises[:-1] > 0) & (rises[1:] <= 0))
        atoms = np.flatnonzero(np.convolve(chosen, np.ones(3), "same"))
        matrix = np.vstack([roots * (ratios[:, atoms] - 2), np.ones(len(atoms))])
        proposal = np.zeros(len(weights))
        proposal[atoms] = nnls(matrix, target, maxiter=100 * len(atoms))[0]
        proposal /= proposal.sum()
        changes = ratios @ (proposal - weights)
        # A row whose probability collapses would take many steps to recover.
        length, derivative = 1.0 if changes.min() > -0.9 else 0.9, float(counts @ changes)
        if derivative < 1e-9 + 1e-15 * total:
            break
        while counts @ np.log1p(length * changes) < length * derivative / 4 and length > 1e-9:
            length /= 2
        weights = weights + length * (proposal - weights)
    return weights, proposal


class AllLawsProfile:
    """The range of P(X > k) over all laws that a likelihood ratio test at `miss` accepts.

    The log-likelihood is concave and P(X > k) is linear in the weights. So each end is the best
    law for the data with pseudo-observations added, all on one side of k. Their number is the
    Lagrange multiplier.

    Where P(X > k) is convex in u, a point mass has the least value for its mean, and the ratio
    there also holds what the best law gains by spurious spread. With χ²₁, the lower end then
    misses 10% of the time for 2.5%, so it takes χ²₂. For r > 1 the same befalls the upper end.
    """

    def __init__(self, sample: RiskSets, fitted: MNB, horizon: float, miss: float) -> None:
        self.grid = Grid(fitted, max(horizon, sample.k[-1]))
        self.drops = loglik_drop(miss, 2), loglik_drop(miss, 2 if fitted.r > 1 else 1)
        self.kernel, self.counts = self.grid.sample_rows(sample)
        self.best = best_weights(self.kernel, self.counts, self.grid.start)[0]

    def interval(self, k: float) -> tuple[float, float]:
        sf = self.grid.sf(np.array([k]))[0]
        return 1 - self._largest(1 - sf, self.drops[0]), self._largest(sf, self.drops[1])

    def _largest(self, chances: Floats, drop: float) -> float:
        """The largest probability of an outcome that has these chances under the atoms."""
        kernel, weights = np.vstack([self.kernel, chances]), self.best
        fitted = self.kernel @ self.best

        @cache
        def tilted(log_count: float) -> tuple[float, float]:
            """The logarithm of the share of `drop` that is used, and the probability."""
            nonlocal weights
            weights = best_weights(kernel, np.append(self.counts, math.exp(log_count)), weights)[0]
            lost = -float(self.counts @ np.log(self.kernel @ weights / fitted))
            return math.log(max(lost / drop, 1e-9)), min(float(chances @ weights), 1.0)

        near = far = math.log(self.counts.sum()) / 2
        while tilted(near)[0] > 0:
            near, far = near - 2, near
        while tilted(far)[0] <= 0:
            if far > math.log(_LARGEST_MULTIPLIER):
                return 1.0
            near, far = far, far + 3
        return tilted(brentq(lambda x: tilted(x)[0], near, far, xtol=1e-4))[1]
