"""Cells of time: what the data count for in each, and how far through its cell a time lies.

Cuts that the user gives are on the calendar, where each hazard is constant inside a cell. The
default cuts are on a clock that `selection.py` fits, where the hazards are only proportional.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.reading.arguments import required
from exactstat.arith.tree.conditions import domain_of
from exactstat.arith.tree.functions import Real, plain
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.sample import Sample

# A reading of the clock is a decimal, so that the last bits of a float have no say in the model.
TICKS = 10**9
_POINTS = 1025


class Fitted(NamedTuple):
    """All that `selection.py` fits in floats. A pickle holds it, and so keeps its digits.

    Each connected part of the order has an array of `readings`: for each of the sample's times,
    the ticks of its cell that have passed by then. With no events there is no clock, and there
    are none. `survivors` and the cumulative `hazards` are by group and cell. A prior takes the
    place of the hazards, and leaves none.
    """

    readings: Sequence[Any]
    survivors: Sequence[Sequence[Real]]
    hazards: Sequence[Sequence[mpq]]


class Calendar:
    """Cells in which time runs evenly, with the counts of a life table."""

    def __init__(self, sample: Sample, cuts: Sequence[Real]) -> None:
        self.sample, self.cuts = sample, cuts
        # Cell j holds the sample's times from edges[j] up to, but without, edges[j + 1].
        self.edges = [0, *map(sample.times.count_up_to, cuts)]

    def span(self, j: int) -> tuple[Real, Real]:
        return self.cuts[j - 1] if j else mpq(0), self.cuts[j]

    def fraction(self, i: int, j: int, t: Real) -> Real:
        """The share of cell j that has passed at the time t, for group i."""
        start, end = self.span(j)
        return mpq(1) if t == end else plain((t - start) / (end - start))

    def grid(self, i: int, j: int) -> tuple[Any, Any]:
        """Times at which to draw cell j, and `fraction` at each of them, in floats."""
        import numpy as np

        start, end = map(float, self.span(j))
        return np.linspace(start, end, _POINTS), np.linspace(0, 1, _POINTS)

    def _survived(self, counts: Any) -> list[Real]:
        """The cells' worth of survival of subjects who are followed up to their times."""
        totals = self.sample.times.totals(counts, self.edges)
        later = int(counts.sum())
        survived: list[Real] = []
        for j, (a, b) in enumerate(pairwise(self.edges)):
            (start, end), number = self.span(j), int(counts[a:b].sum())
            later -= number
            inside = (totals[j] - number * start) / (end - start) if number and end > 0 else number
            survived.append(plain(mpq(later) + inside))
        return survived

    def survivors(self, i: int, ended: list[int]) -> Sequence[Real]:
        """Those who survive each cell. A part of a cell counts as that part of a survivor."""
        sample = self.sample
        later = list(
            accumulate(ended[:0:-1], initial=int(sample.events[i, self.edges[-1] :].sum()))
        )
        own = zip(self._survived(sample.censored[i]), later[::-1], strict=True)
        survivors = [x + n for x, n in own]
        if sample.entered is None:
            return survivors
        unseen = self._survived(sample.entered[i])
        return [max(x - y, mpq(0)) for x, y in zip(survivors, unseen, strict=True)]

    def posterior(self, prior: dict[Any, list[Real]]) -> RestrictedDirichlet:
        """Oh's posterior, for each group's prior weights."""
        sample, weights, censored, entered = self.sample, {}, {}, {}
        for i, label in enumerate(sample.labels):
            ended = [int(sample.events[i, a:b].sum()) for a, b in pairwise(self.edges)]
            survivors = self.survivors(i, ended)
            # Whoever is seen after the last cut is in the last cell.
            ended.append(int(sample.counts[:, i, self.edges[-1] :].sum()))
            onward = zip(survivors, ended[1:], [*survivors[1:], mpq(0)], strict=True)
            lost = [plain(alive - n - later) for alive, n, later in onward]
            pairs = zip(prior[label], ended, strict=True)
            weights[label] = [required(w + n, domain_of(w)) for w, n in pairs]
            censored[label] = [max(x, mpq(0)) for x in lost]
            entered[label] = [max(-x, mpq(0)) for x in lost]
        return RestrictedDirichlet(weights, sample.order, censored, entered)


class Clock(Calendar):
    """Cells in which time steps on with the events."""

    def __init__(self, sample: Sample, cuts: Sequence[Real], fitted: Fitted) -> None:
        import numpy as np

        super().__init__(sample, cuts)
        self._matched = fitted.survivors
        parts = zip(sample.order.components(), map(np.asarray, fitted.readings), strict=True)
        self._readings = {i: readings for part, readings in parts for i in part}

    def fraction(self, i: int, j: int, t: Real) -> Real:
        passed = self.sample.times.count_up_to(t)
        ticks = self._readings[i][passed - 1] if passed > self.edges[j] else 0
        return mpq(int(ticks), TICKS)

    def grid(self, i: int, j: int) -> tuple[Any, Any]:
        span = slice(self.edges[j], self.edges[j + 1])
        return self.sample.times.near[span], self._readings[i][span] / TICKS

    def survivors(self, i: int, ended: list[int]) -> Sequence[Real]:
        return self._matched[i]
