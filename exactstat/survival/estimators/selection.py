"""The default fit: a few cells, in each of which the hazards are proportional and isotonic.

Each cell adds to the gap between equal groups, so cells must be few. They can be, on a clock that
follows the baseline hazard: a cut is then needed only where a ratio of hazards changes. Time is
first cut into narrow bins, and all that follows works on the small table of each group's events
and exposure in each bin. `docs/survival-method.md` has the reasons, and the measured errors.
"""

from __future__ import annotations

import math
from itertools import chain, pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.tree.functions import Real
from exactstat.beta.orders import Order
from exactstat.survival.estimators.timescale import TICKS, Fitted
from exactstat.survival.sample import Sample, mean_at_risk

# A cut must raise the log-likelihood by this, times the root of the number of free ratios, and by
# at least that number, which is Akaike's penalty.
_PENALTY = 3.0
# A Beta law knows little of a hazard that leaves few survivors. So for the posterior a cell is
# split where a group's cumulative hazard in it passes this.
_LONGEST = 2.0
# A bin ends where the largest cumulative hazard has gained _BIN.
_BIN, _MOST_BINS = 0.5, 128
# The baseline hazard is fitted until it moves by less than this share of itself.
_TOLERANCE, _MOST_ROUNDS = 1e-4, 100
# A control is pooled with the worst of its arms, so its bias grows with their number (Lee, 1988).
# A group with more links than this on one side has its weight raised in proportion.
_MOST_LINKS = 3
_TINY = 1e-100


def _ordered_rates(events: Any, exposure: Any, order: Order) -> Any:
    """events/exposure in each column, once the groups that break the order are pooled.

    The worst breach is pooled first. For a chain or a star that is the isotonic regression. For
    other orders it may pool more, but obeys the order, and needs no search through the down-sets.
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


class _Component:
    """Groups that the order connects. In each bin, their hazards are `_rates` times `_baseline`."""

    def __init__(self, sample: Sample, members: list[int], edges: Any) -> None:
        self.members, self._order, self._edges = members, sample.order.among(members), edges
        events, self._at_risk = (_rows(x, members) for x in (sample.events, sample.at_risk))
        exposed = mean_at_risk(events, self._at_risk)
        # Inside a bin, the clock takes the steps of the pooled Nelson–Aalen estimate.
        self._steps = events.sum(axis=0) / np.maximum(exposed.sum(axis=0), 1)
        exposed *= self._steps
        self._events, self._exposure, self._lengths = (
            np.add.reduceat(x, edges[:-1], axis=-1).astype(float)
            for x in (events, exposed, self._steps)
        )
        self._baseline = np.ones(len(edges) - 1)
        self.fit([0, len(edges) - 1])

    def fit(self, cells: list[int]) -> list[int]:
        """Maximise the likelihood, in turn over the rates and over Breslow's baseline hazard.

        A ratio has no finite estimate if a group has all of its events while another is away.
        Then this returns the bins at which groups come or go, where more cells must start.
        """
        starts, widths = cells[:-1], np.diff(cells)
        events, deaths = np.add.reduceat(self._events, starts, axis=1), self._events.sum(axis=0)
        for _ in range(_MOST_ROUNDS):
            before = self._baseline
            exposure = np.add.reduceat(self._exposure * before, starts, axis=1)
            rates = _ordered_rates(events, exposure, self._order).repeat(widths, axis=1)
            self._baseline = deaths / ((rates * self._exposure).sum(axis=0) + _TINY)
            if converged := (abs(self._baseline - before) <= _TOLERANCE * before).all():
                break
        ends = np.array(self._order.covers, dtype=int).reshape(-1, 2, 1)
        links = (ends == np.arange(len(events))).sum(axis=0).max(axis=0)
        weights = np.maximum(links / _MOST_LINKS, 1)[:, None]
        rates = _ordered_rates(events * weights, exposure * weights, self._order)
        self._rates = rates.repeat(widths, axis=1)
        return [] if converged else list(np.nonzero(np.diff(self._exposure > 0))[1] + 1)

    def log_likelihoods(self, starts: Any, stops: Any) -> Any:
        """Of each run of bins as one cell, but for a term that no choice of cells changes."""
        events, exposure = (
            (running := np.pad(x, ((0, 0), (1, 0))).cumsum(axis=1))[:, stops] - running[:, starts]
            for x in (self._events, self._exposure * self._baseline)
        )
        return (events * np.log(_ordered_rates(events, exposure, self._order) + _TINY)).sum(axis=0)

    def largest_hazards(self) -> Any:
        """In each bin, the largest cumulative hazard of a group that has anyone at risk."""
        return (self._rates * (self._exposure > 0)).max(axis=0) * self._baseline * self._lengths

    def clock(self, cells: list[int], deaths: Any) -> tuple[Any, list[Any], list[Any]]:
        """The clock's readings; and by member and cell, the survivors and the cumulative hazard."""
        steps = self._steps * self._baseline.repeat(np.diff(self._edges))
        readings, survivors, hazards = np.empty(len(steps), dtype=np.int32), [], []
        for first, last in pairwise(cells):
            span = slice(*self._edges[[first, last]])
            running = steps[span].cumsum()
            exposure = self._exposure[:, first:last] @ self._baseline[first:last]
            # Rounding keeps the order of the hazards.
            hazards.append([mpq(f"{x:.9g}") for x in self._rates[:, first] * running[-1]])
            if not running[-1]:  # with no event of its own, a prior is spent at those of others
                running, exposure = deaths[span].cumsum(), self._at_risk[:, span] @ deaths[span]
            readings[span] = running * (TICKS / running[-1]) + 0.5
            events = self._events[:, first:last].sum(axis=1)
            survivors.append(list(map(_survivors, events, exposure / running[-1])))
        return readings, list(zip(*survivors, strict=True)), list(zip(*hazards, strict=True))


def _rows(table: Any, members: list[int]) -> Any:
    return table if len(members) == len(table) else table[members]


def _survivors(events: float, exposure: float) -> Real:
    """The survivors with which a cell's chance of survival is exp(-events/exposure)."""
    matched = events / math.expm1(min(events / (exposure + _TINY), 50)) if events else exposure
    return mpq(round(100 * matched), 100)


def _best_cells(parts: list[_Component], bins: int) -> list[int]:
    """The bins at which cells start, and then `bins`, for the best penalised likelihood."""
    stops, starts = np.tril_indices(bins + 1, -1)
    ratios = sum(len(x.members) - 1 for x in parts)
    penalty = max(_PENALTY * math.sqrt(ratios), ratios)
    scores = np.sum([part.log_likelihoods(starts, stops) for part in parts], axis=0) - penalty
    best, previous = np.zeros(bins + 1), [0]
    for stop in range(1, bins + 1):
        totals = best[:stop] + scores[stop * (stop - 1) // 2 :][:stop]
        previous.append(int(totals.argmax()))
        best[stop] = totals[previous[-1]]
    cells = [bins]
    while cells[-1]:
        cells.append(previous[cells[-1]])
    return cells[::-1]


def _shortened(parts: list[_Component], cells: list[int]) -> list[int]:
    """The same cells, with those that are too long split as late as they can be."""
    result, so_far = [], 0.0
    for place, hazard in enumerate(np.max([x.largest_hazards() for x in parts], axis=0).tolist()):
        if place in cells or (so_far and so_far + hazard > _LONGEST):
            result.append(place)
            so_far = 0.0
        so_far += hazard
    return [*result, cells[-1]]


def default_fit(sample: Sample, *, zero_allowed: bool) -> tuple[list[Real], Fitted]:
    """The cuts, and what is fitted in the cells. Free groups have no say, unless all are free."""
    groups = range(len(sample.labels))
    linked = list(sample.order.mentioned)
    deciding = linked or list(groups)
    events, at_risk = (_rows(x, deciding) for x in (sample.events, sample.at_risk))
    if not (deaths := events.sum(axis=0, dtype=float)).any():
        return [sample.times[-1]], Fitted([], [], [[mpq(0)] for _ in groups])
    edges = _bin_edges(events, at_risk, from_zero=zero_allowed or sample.times.near[0] > 0)
    parts = [_Component(sample, members, edges) for members in sample.order.components()]
    voters = [part for part in parts if part.members[0] in deciding]
    bins = len(edges) - 1
    cells = _best_cells(voters, bins) if linked else [0, bins]
    while more := {start for part in parts for start in part.fit(cells)} - set(cells):
        cells = sorted({*cells, *more})
    # The rates are already fitted, so these further cuts change no default curve.
    cells = _shortened(voters, cells)
    readings, survivors, hazards = zip(*[part.clock(cells, deaths) for part in parts], strict=True)
    places = np.argsort([i for part in parts for i in part.members])
    by_group = ([list(chain(*rows))[i] for i in places] for rows in (survivors, hazards))
    return [sample.times[edges[stop] - 1] for stop in cells[1:]], Fitted(readings, *by_group)
