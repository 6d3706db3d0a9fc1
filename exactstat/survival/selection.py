"""The default cells, and the clock that runs in them. `docs/survival-method.md` has the reasons.

Each cell pushes equal groups apart, so cells must be few. They can be, on a clock that follows
the hazard common to the groups: a cut is then needed only where a ratio of hazards changes.
Time is first cut into narrow bins, and all that follows works on the small table of each group's
events and exposure in each bin. `benchmarks/cells.py` measures the result.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.tree.functions import Real
from exactstat.beta.orders import Order
from exactstat.survival.sample import Sample, mean_at_risk
from exactstat.survival.timescale import Clock

# A cut must raise the log-likelihood by this, times the root of the number of free ratios.
_PENALTY = 3.0
# A Beta law knows little of a hazard that leaves few survivors. So a cell is split if a group's
# cumulative hazard in it passes _LONGEST, and bins end each time that the largest gains _BIN.
_LONGEST, _BIN = 2.0, 0.5
_MOST_BINS = 128
_ROUNDS = 6
_TINY = 1e-100


def _ordered_rates(events: Any, exposure: Any, order: Order) -> Any:
    """events/exposure in each column, once the groups that break the order are pooled.

    The worst breach is pooled first. For a chain or a star that is the isotonic regression. For
    other orders it is near enough to choose cells by, with no search through the down-sets.
    """
    exposure = exposure + _TINY
    rates, columns = events / exposure, np.arange(events.shape[1])
    if not order.covers:
        return rates
    shorter, longer = np.array(order.covers).T
    blocks = np.arange(len(events)).repeat(len(columns)).reshape(events.shape)
    for _ in range(len(events) - 1):
        breaches = rates[longer] - rates[shorter]
        if not (broken := breaches.max(axis=0) > 0).any():
            break
        worst = breaches.argmax(axis=0)
        one, other = blocks[shorter[worst], columns], blocks[longer[worst], columns]
        joined = ((blocks == one) | (blocks == other)) & broken
        pooled = (events * joined).sum(axis=0) / ((exposure * joined).sum(axis=0) + _TINY)
        rates, blocks = np.where(joined, pooled, rates), np.where(joined, one, blocks)
    return rates


def _bin_edges(events: Any, at_risk: Any, *, from_zero: bool) -> Any:
    """Bins end at about √events quantiles of the events, and at even steps of cumulative hazard."""
    deaths = events.sum(axis=0).cumsum()
    total = int(deaths[-1])
    count = min(math.isqrt(total) + 1, _MOST_BINS)
    hazards = events / np.maximum(at_risk, 1)
    highest = hazards.cumsum(axis=1, out=hazards).max(axis=0)
    step = max(_BIN, highest[-1] / _MOST_BINS)
    ends = np.union1d(
        deaths.searchsorted([-(-total * n // count) for n in range(1, count)]),
        highest.searchsorted(np.arange(step, highest[-1], step)),
    ).astype(np.intp)
    ends = ends[ends < deaths.searchsorted(total)]
    return np.array([0, *ends[ends >= (not from_zero)] + 1, len(deaths)])


class _Part:
    """Groups that the order connects, and so share a clock."""

    def __init__(self, sample: Sample, members: list[int], edges: Any) -> None:
        self.members, self.order, self._edges = members, sample.order.among(members), edges
        self._near = sample.times.near
        events, self._at_risk = (_rows(x, members) for x in (sample.events, sample.at_risk))
        exposed = mean_at_risk(events, self._at_risk)
        self._steps = events.sum(axis=0) / np.maximum(exposed.sum(axis=0), 1)
        exposed *= self._steps
        self.events, self._exposure, self._lengths = (
            np.add.reduceat(x, edges[:-1], axis=-1).astype(float)
            for x in (events, exposed, self._steps)
        )
        self._speeds = np.ones(len(edges) - 1)
        self.fit_speeds([0, len(edges) - 1])

    def fit_speeds(self, cells: list[int]) -> None:
        """Set the clock's speed in each bin, for hazards that are proportional in each cell.

        This is Breslow's estimate of a baseline hazard, found by iterative proportional fitting.
        """
        starts, widths = cells[:-1], np.diff(cells)
        events, deaths = np.add.reduceat(self.events, starts, axis=1), self.events.sum(axis=0)
        for _ in range(_ROUNDS):
            exposure = np.add.reduceat(self._exposure * self._speeds, starts, axis=1)
            rates = _ordered_rates(events, exposure, self.order).repeat(widths, axis=1)
            self._speeds = deaths / ((rates * self._exposure).sum(axis=0) + _TINY)

    def in_spans(self, starts: Any, stops: Any) -> tuple[Any, Any, Any]:
        """The events, the ordered rates and the length on the clock, of some runs of bins."""
        tables = np.vstack(
            [self.events, self._exposure * self._speeds, self._lengths * self._speeds]
        )
        running = np.zeros((len(tables), tables.shape[1] + 1))
        tables.cumsum(axis=1, out=running[:, 1:])
        sums, size = running.take(stops, axis=1) - running.take(starts, axis=1), len(self.members)
        return sums[:size], _ordered_rates(sums[:size], sums[size:-1], self.order), sums[-1]

    def clock(self, cells: list[int]) -> tuple[Any, list[list[Real]]]:
        """The clock's readings, and each member's survivors in each cell."""
        steps = self._steps * self._speeds.repeat(np.diff(self._edges))
        readings, columns = np.empty(len(steps), dtype=np.int32), []
        for first, last in pairwise(cells):
            a, b = self._edges[first], self._edges[last]
            own = steps[a:b]
            exposure = self._exposure[:, first:last] @ self._speeds[first:last]
            if not own.any():  # with no event to follow, the clock follows the calendar
                own = np.diff(self._near[a:b], prepend=self._near[a - 1] if a else 0) + _TINY
                own /= own.max()
                exposure = self._at_risk[:, a:b] @ own
            Clock.read(own, readings[a:b])
            events = self.events[:, first:last].sum(axis=1)
            columns.append(list(map(_survivors, events, exposure / own.sum())))
        return readings, list(map(list, zip(*columns, strict=True)))


def _rows(table: Any, members: list[int]) -> Any:
    return table if len(members) == len(table) else table[members]


def _survivors(events: float, exposure: float) -> Real:
    """The survivors with which a cell's chance of survival is exp(-events/exposure)."""
    matched = events / math.expm1(min(events / (exposure + _TINY), 50)) if events else exposure
    return mpq(round(100 * matched), 100)


def _best_cells(parts: list[_Part], bins: int) -> list[int]:
    """The bins at which cells start, and then `bins`, for the best penalised likelihood."""
    stops, starts = np.tril_indices(bins + 1, -1)
    scores = np.full(len(starts), -_PENALTY * math.sqrt(sum(len(x.members) - 1 for x in parts)))
    for part in parts:
        events, rates, _ = part.in_spans(starts, stops)
        scores += (events * np.log(rates + _TINY)).sum(axis=0)
    best, previous = np.zeros(bins + 1), [0]
    for stop in range(1, bins + 1):
        totals = best[:stop] + scores[stop * (stop - 1) // 2 :][:stop]
        previous.append(int(totals.argmax()))
        best[stop] = totals[previous[-1]]
    cells = [bins]
    while cells[-1]:
        cells.append(previous[cells[-1]])
    return cells[::-1]


def _shortened(parts: list[_Part], cells: list[int]) -> list[int]:
    """The same cells, with those that are too long split as late as they can be."""
    result = [0]
    for start, stop in pairwise(cells):
        bins = np.arange(start, stop)
        hazards = [
            part.in_spans([start], [stop])[1].max() * part.in_spans(bins, bins + 1)[2]
            for part in parts
        ]
        so_far = 0.0
        for place, hazard in enumerate(np.max(hazards, axis=0).tolist(), start):
            if so_far and so_far + hazard > _LONGEST:
                result.append(place)
                so_far = 0.0
            so_far += hazard
        result.append(stop)
    return result


def default_cells(sample: Sample, *, zero_allowed: bool) -> Clock:
    """The cells that the data choose. Free groups have no say in them, unless all are free."""
    linked = list(sample.order.mentioned)
    deciding = linked or list(range(len(sample.labels)))
    events, at_risk = (_rows(x, deciding) for x in (sample.events, sample.at_risk))
    edges = _bin_edges(events, at_risk, from_zero=zero_allowed or sample.times.near[0] > 0)
    parts = [_Part(sample, members, edges) for members in sample.order.components()]
    voters = [part for part in parts if part.members[0] in deciding]
    bins = len(edges) - 1
    cells = _best_cells(voters, bins) if linked else [0, bins]
    if len(cells) > 2:
        for part in parts:
            part.fit_speeds(cells)
    cells = _shortened(voters, cells)
    readings = []
    survivors: dict[int, list[Real]] = {}
    for part in parts:
        own, matched = part.clock(cells)
        readings.append(own)
        survivors.update(zip(part.members, matched, strict=True))
    cuts = [sample.times[edges[stop] - 1] for stop in cells[1:]]
    return Clock(sample, cuts, readings, [survivors[i] for i in sorted(survivors)])
