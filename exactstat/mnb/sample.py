"""Waiting times, read and counted, and their product-limit estimate."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.columns import read_events, read_wholes, same_length
from exactstat.arith.errors import DomainError
from exactstat.arith.reading import refusal
from exactstat.arith.tables import check_table


class Tally(NamedTuple):
    """Each distinct value in increasing order, with its events and its censored counts."""

    values: list[int]
    events: list[int]
    censored: list[int]


def tally(values: Any, r: int, counts: Any, events: Any) -> Tally:
    """Check and count the rows. A row with a count of 0 is checked, and adds nothing."""
    import numpy as np

    times = read_wholes("values", values)
    weights = None if counts is None else read_wholes("counts", counts)
    seen = np.ones(len(times), dtype=bool) if events is None else read_events("events", events)
    same_length(values=times, counts=weights, events=seen)
    too_soon = seen & (times < r) if weights is None else seen & (times < r) & (weights > 0)
    if too_soon.any():
        row = int(too_soon.argmax())
        rule = f"must be at least r = {r}: a value counts trials, the successes included"
        raise refusal(f"values[{row}]", times[row], rule)

    def totals(rows: Any) -> Counter[int]:
        if weights is None:
            distinct, repeats = np.unique(times[rows], return_counts=True)
            return Counter(dict(zip(distinct.tolist(), repeats.tolist(), strict=True)))
        result: Counter[int] = Counter()
        for value, weight in zip(times[rows].tolist(), weights[rows].tolist(), strict=True):
            result[value] += weight
        return +result

    ended, open_ended = totals(seen), totals(~seen)
    distinct = sorted(ended.keys() | open_ended.keys())
    if not distinct:
        what = "values is empty" if not len(times) else "counts are all 0"
        raise DomainError(f"{what}: there must be at least one observation")
    return Tally(distinct, [ended[y] for y in distinct], [open_ended[y] for y in distinct])


class ProductLimit:
    """The estimate π̂ of the law of Y up to a `horizon`, with Greenwood's covariance.

    A statistic is the mean of a function g of Y, given by its values at each of `values`, and
    then the one value that it has beyond them. Without censoring, π̂ is the share of the sample
    and the covariance is the usual plug-in one.
    """

    def __init__(self, data: Tally, horizon: int) -> None:
        size = bisect_right(data.values, horizon)
        leaving = [d + c for d, c in zip(data.events, data.censored, strict=True)]
        self._n = n = sum(leaving)
        at_risk = [n - gone for gone in accumulate(leaving[:size], initial=0)]
        self._censored = any(data.censored[: max(size - 1, 0)])
        if self._censored:
            check_table(size, 2 * n.bit_length() * sum(map(bool, data.censored[:size])))
        self._steps = [step for step in zip(data.events[:size], at_risk, strict=False) if step[0]]
        self.values = [y for y, d in zip(data.values[:size], data.events, strict=False) if d]
        self.masses = []
        # Each subject at risk carries the same mass, which grows only when others are censored.
        each, left = mpq(1, n), n
        for d, risk in self._steps:
            if risk < left:
                each *= mpq(left, risk)
            self.masses.append(each * d)
            left = risk - d
        self.masses.append(each * left)

    def mean(self, g: Sequence[mpq | mpz]) -> mpq:
        return sum([mass * x for mass, x in zip(self.masses, g, strict=True) if x], mpq(0))

    def covariance(self, g: Sequence[mpq | mpz], h: Sequence[mpq | mpz]) -> mpq:
        """The estimated covariance of the means of g and h."""
        if not self._censored:
            products = [x * y for x, y in zip(g, h, strict=True)]
            return (self.mean(products) - self.mean(g) * self.mean(h)) / self._n
        later = self.masses[-1]
        later_g, later_h, result = later * g[-1], later * h[-1], mpq(0)
        for i in reversed(range(len(self._steps))):
            d, risk = self._steps[i]
            if d < risk:
                weight = mpq(d, risk * (risk - d))
                result += (later_g - later * g[i]) * (later_h - later * h[i]) * weight
            mass = self.masses[i]
            later, later_g, later_h = later + mass, later_g + mass * g[i], later_h + mass * h[i]
        return result
