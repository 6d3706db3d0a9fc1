"""Proven bounds, in doubles, on the law of each u_i in a cell. `docs/credible.md` has the proof.

A `Bounds` is an array of two rows: a lower and an upper bound on the logarithm of a function, at
each point of the grid. Every function here is log-concave, and that is all the bounds rest on.
"""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from exactstat.arith.errors import TooLarge, Undecided
from exactstat.beta.orders import Order
from exactstat.survival.cell import Cell
from exactstat.survival.credible.grid import (
    float_shapes,
    log_density,
    log_survivals,
    logit_grid,
    restricted_modes,
)

Bounds = Any

# Probabilities are integers, in units of 1/WHOLE.
WHOLE = 2**31
_STEP = 0.01
_MOST_GROUPS = 30
_OUTWARD = np.array([[-1.0], [1.0]])
# A few operations, each within 2^-50 of its result, lose less than _ROUNDING (|result| + _SIZE):
# up to eight, on logarithms no larger than |result| + 700. See "Rounding" in `docs/credible.md`.
_ROUNDING = 2.0**-47
_SIZE = 1024
# A point whose tail is below e^this is left out of the interpolation, which only widens a bound.
_LEAST_LOG = -1000


def _padded(x: Any, operations: int = 1, side: Any = _OUTWARD) -> Bounds:
    """Move each row outward. A running logaddexp loses at most one such step for each term."""
    return x + side * (operations * _ROUNDING) * (np.abs(x) + _SIZE)


def _line_integrals(start: Any, end: Any, widths: Any) -> Any:
    """log ∫ exp over each bin, of the straight line from `start` to `end`."""
    drop = np.maximum(np.abs(start - end), 1e-300)
    return np.maximum(start, end) + np.log(widths * (-np.expm1(-drop) / drop))


def _bin_masses(values: Bounds, widths: Any) -> Bounds:
    """A concave function lies above its chord on a bin, and below the chords of the next bins."""
    low, high = values
    ahead = _padded((high[1:-1] - low[:-2]) * (widths[1:] / widths[:-1]), side=1)
    behind = _padded((high[1:-1] - low[2:]) * (widths[:-1] / widths[1:]), side=1)
    above = np.full(len(widths), np.inf)
    above[1:] = _line_integrals(high[1:-1], high[1:-1] + ahead, widths[1:])
    from_right = _line_integrals(high[1:-1], high[1:-1] + behind, widths[:-1])
    above[:-1] = np.minimum(above[:-1], from_right)
    return _padded(np.array([_line_integrals(low[:-1], low[1:], widths), above]))


def _running(tail: Bounds, masses: Bounds) -> Bounds:
    """The mass up to each point."""
    terms = np.concatenate([tail, masses], axis=1)
    return _padded(np.logaddexp.accumulate(terms, axis=1), terms.shape[1])


def _all_below(densities: Any, alpha: Any, widths: Any, order: Order) -> dict[int, Bounds]:
    """L_S(z) for each down-set S but the whole: the integral over S, with all of it below z."""
    below = {0: np.zeros_like(densities[0])}
    for mask, maximal in order.lattice()[1:-1]:
        rate = np.log(sum(a for i, a in enumerate(alpha) if mask >> i & 1))
        parts = []
        for i, _ in maximal:
            integrand = _padded(densities[i] + below[mask ^ 1 << i])
            tail = _padded(integrand[:, :1] - rate, len(alpha))
            parts.append(_running(tail, _bin_masses(integrand, widths)))
        below[mask] = _padded(np.logaddexp.reduce(parts), len(parts))
    return below


def _mass_up_to(density: Bounds, masses: Bounds, width: float) -> Bounds:
    """The same for a density whose tail is only known to lie below its first chord."""
    rise = density[0, 1] - density[1, 0]
    tail = density[1, 0] + np.log(width / rise) if rise > 0 else np.inf
    return _running(_padded(np.array([[-np.inf], [tail]])), masses)


class Marginal:
    """The law of X = -log u for one group. All but a few units lie from `start` to `end`."""

    def __init__(self, z: Any, density: Bounds) -> None:
        widths = np.diff(z)
        masses = _bin_masses(density, widths)
        left = _mass_up_to(density, masses, widths[0])
        right = _mass_up_to(density[:, ::-1], masses[:, ::-1], widths[-1])[:, ::-1]
        # Lower bounds on log P(Z <= z) and on log P(Z >= z), both of which are concave.
        logs = [
            _padded(log_survivals(a[0] - b[1]), side=-1) for a, b in ((left, right), (right, left))
        ]
        if not all((x > _LEAST_LOG).any() for x in logs):
            raise Undecided("doubles cannot bound an interval for this cell and order")
        self._below, self._above = ((z[x > _LEAST_LOG], x[x > _LEAST_LOG]) for x in logs)
        x = -log_survivals(z)
        self.start: float = x[logs[0] > -2 / WHOLE].max(initial=0)
        self.end: float = x[logs[1] > -2 / WHOLE].min(initial=x[0])

    def cdf(self, x: Any) -> tuple[Any, Any]:
        """Integers below and above WHOLE · P(X <= x), for increasing x from 0 up."""
        positive, x = x > 0, np.maximum(x, 1e-300)
        early, late = _padded(-x - np.log(-np.expm1(-x)))
        low = positive * np.exp(np.interp(late, *self._above, right=-np.inf))
        high = 1 - np.exp(np.interp(early, *self._below, left=-np.inf))
        # The last two lines lose a few ulps of a probability, far less than one unit of 2^-31.
        low = np.maximum.accumulate(np.floor(low * WHOLE) - 1)
        high = np.minimum.accumulate((np.ceil(high * WHOLE) + 1)[::-1])[::-1]
        return np.clip(low, 0, WHOLE).astype(np.int64), np.clip(high, 0, WHOLE).astype(np.int64)


def _others_by_down_sets(densities: Any, alpha: Any, beta: Any, widths: Any, order: Order) -> Any:
    """For each i, the integral over the others: Σ L_{S∖i} R_{S^c}, over the S with i on top."""
    below = _all_below(densities, alpha, widths, order)
    above = _all_below(densities[:, :, ::-1], beta, widths[::-1], order.reversed())
    everyone = 2 ** len(alpha) - 1
    others: dict[int, Bounds] = {}
    for mask, maximal in order.lattice():
        for i, _ in maximal:
            term = _padded(below[mask ^ 1 << i] + above[everyone ^ mask][:, ::-1])
            others[i] = _padded(np.logaddexp(others[i], term)) if i in others else term
    return [others[i] for i in range(len(alpha))]


def _others_in_a_star(densities: Any, alpha: Any, beta: Any, widths: Any, centre: int) -> Any:
    """The same for one group below all the rest, with two integrals for each of those arms.

    The centre has Π R_j over the arms, and the arm i has the integral up to z of f Π_{j≠i} R_j.
    Left of the grid, R_j lies between its value at the first point and its whole mass.
    """
    arms = [i for i in range(len(alpha)) if i != centre]
    above, at_the_left = {}, {}
    for i in arms:
        mirrored = densities[i][:, ::-1]
        tail = _padded(mirrored[:, :1] - np.log(beta[i]))
        above[i] = _running(tail, _bin_masses(mirrored, widths[::-1]))[:, ::-1]
        whole = np.logaddexp(above[i][1, 0], _padded(densities[i][1, 0] - np.log(alpha[i]), side=1))
        at_the_left[i] = _padded(np.array([[above[i][0, 0]], [whole]]))

    def product(first: Any, factors: dict[int, Bounds], without: int) -> Bounds:
        return reduce(
            lambda x, j: _padded(x + factors[j]), [j for j in arms if j != without], first
        )

    others = {centre: product(0, above, centre)}
    for i in arms:
        tail = product(_padded(densities[centre][:, :1] - np.log(alpha[centre])), at_the_left, i)
        others[i] = _running(tail, _bin_masses(product(densities[centre], above, i), widths))
    return [others[i] for i in range(len(alpha))]


def marginals(cell: Cell) -> list[Marginal]:
    """Each group's Marginal. Its density is f_i times the integral over all the others."""
    alpha, beta = float_shapes(cell)
    if len(alpha) > _MOST_GROUPS:
        raise TooLarge(
            f"an interval takes at most {_MOST_GROUPS} groups, and there are {len(alpha)}"
        )
    order = cell.order
    # Each group widens the bounds by half, and a step's error goes as its square.
    step = _STEP * np.clip(0.8 ** (len(alpha) - 7), 0.04, 1)
    z = logit_grid(alpha, beta, order, step, "an interval under this order")
    # Any constant may be taken off. This one keeps the logarithms small where the mass is.
    peaks = log_density(alpha, beta, restricted_modes(alpha, beta, order)[0])
    densities = np.array(
        [
            _padded(_padded(log_density(a, b, z)) - peak)
            for a, b, peak in zip(alpha, beta, peaks, strict=True)
        ]
    )
    widths = np.diff(z)
    lowest = {i for i, _ in order.covers}
    if len(lowest) == 1 and len(order.covers) == len(alpha) - 1 > 2:
        others = _others_in_a_star(densities, alpha, beta, widths, lowest.pop())
    else:
        others = _others_by_down_sets(densities, alpha, beta, widths, order)
    return [Marginal(z, _padded(x + y)) for x, y in zip(densities, others, strict=True)]
