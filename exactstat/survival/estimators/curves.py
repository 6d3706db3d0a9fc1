"""A whole curve in floats, for its median, the area under it and its plot."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.polynomial import Chebyshev

from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.estimators.timescale import Calendar, Clock
from exactstat.survival.moments import MomentsAt
from exactstat.survival.sample import Sample

_TOLERANCE = 1e-6
_HIGHEST_DEGREE = 16
# A shape past this, or below its reciprocal, would only overflow the choice of nodes.
_WIDEST = 10**100
# A product of floats that is this near one half is taken to be one half.
_LEVEL = 1e-11


class Curve:
    """`piece(j)` gives the times and heights of each piece, and is called only when needed.

    A `stepped` curve starts at 1 and keeps each height until the next time. Another is linear
    between its times.
    """

    def __init__(self, piece: Callable[[int], tuple[Any, Any]], count: int, stepped: bool) -> None:
        self._piece, self._count, self.stepped = cache(piece), count, stepped

    def _pieces(self) -> Iterator[tuple[Any, Any]]:
        return map(self._piece, range(self._count))

    def points(self, until: float = math.inf) -> tuple[Any, Any]:
        """The times and heights from the time 0 on, at least as far as `until`."""
        pieces = [([0.0], [1.0])]
        for piece in self._pieces():
            pieces.append(piece)
            if piece[0][-1] >= until:
                break
        times, heights = map(np.concatenate, zip(*pieces, strict=True))
        return times, heights

    def at(self, t: Any) -> Any:
        times, heights = self.points(np.max(t))
        if self.stepped:
            return heights[times.searchsorted(t, "right") - 1]
        return np.interp(t, times, heights)

    def area(self, t: float) -> float:
        times, heights = self.points(t)
        kept = times < t
        times, heights = np.append(times[kept], t), np.append(heights[kept], self.at(t))
        return float(
            np.diff(times) @ heights[:-1] if self.stepped else np.trapezoid(heights, times)
        )

    def median(self) -> float:
        """Where the curve reaches one half: as in R, the middle of a stretch at just that level."""
        for times, heights in self._pieces():
            if heights[-1] <= 0.5 + _LEVEL:
                if not self.stepped:
                    return float(np.interp(-0.5, -heights, times))
                first, last = (-heights).searchsorted([-0.5 - _LEVEL, -0.5 + _LEVEL])
                return float(times[first] + times[min(last, len(times) - 1)]) / 2
        return math.inf


def kaplan_meier_curve(sample: Sample, i: int) -> Curve:
    def piece(_: int) -> tuple[Any, Any]:
        (rows,) = sample.counts[:, i].any(axis=0).nonzero()
        hazards = sample.events[i, rows] / np.maximum(sample.at_risk[i, rows], 1)
        return sample.times.near[rows], np.cumprod(1 - hazards)

    return Curve(piece, 1, stepped=True)


def _in_cell(law: RestrictedDirichlet, i: int, j: int, fractions: Any) -> Any:
    """The posterior mean at many fractions f of cell j, from its exact values at a few.

    The singularities of log E[u^f] lie from f = -α down. In x = log(1 + f/α) they are at least π
    from the real line, which says how fast Chebyshev's interpolant converges.
    """
    starts = law._survival_moments(i, 1)
    alpha = float(min(max(law._cells[j].shapes[i][0], mpq(1, _WIDEST)), mpq(_WIDEST)))
    start, reach = float(starts.value(j)), math.log1p(1 / alpha)
    degree = math.log(max(start * (alpha + 1) / _TOLERANCE, 1)) / math.asinh(2 * math.pi / reach)
    angles = np.linspace(0, math.pi / 2, int(np.clip(degree, 2, _HIGHEST_DEGREE)) + 1)
    # Short fractions are quicker to work with.
    nodes = [mpq(f"{f:.3g}") for f in alpha * np.expm1(reach * np.sin(angles) ** 2)]
    means = MomentsAt(starts, [(j, f, 0) for f in nodes])
    logs = np.log([max(float(means.value(n)), 1e-300) for n in range(len(nodes))])
    fitted = Chebyshev.fit(np.log1p(np.array(nodes, float) / alpha), logs, len(nodes) - 1)
    heights = np.exp(fitted(np.log1p(fractions / alpha)))
    return np.minimum.accumulate(np.where(fractions > 0, np.minimum(heights, start), start))


def _by_cells(cells: Calendar, i: int, heights: Callable[[int, Any], Any]) -> Curve:
    def piece(j: int) -> tuple[Any, Any]:
        times, fractions = cells.grid(i, j)
        return times, heights(j, fractions)

    return Curve(piece, len(cells.cuts), stepped=isinstance(cells, Clock))


def posterior_curve(cells: Calendar, law: RestrictedDirichlet, i: int) -> Curve:
    return _by_cells(cells, i, partial(_in_cell, law, i))


def isotonic_curve(cells: Calendar, hazards: Sequence[mpq], i: int) -> Curve:
    own = np.array(hazards, float)
    return _by_cells(cells, i, lambda j, fractions: np.exp(-own[:j].sum() - fractions * own[j]))
