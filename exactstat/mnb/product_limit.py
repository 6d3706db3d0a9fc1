"""The product-limit estimate from waiting times: exact for the estimators, in floats for bins."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from gmpy2 import mpq, mpz

from exactstat.arith.arrays.tables import check_table
from exactstat.mnb.sample import Tally


class ProductLimit:
    """The estimate π̂ of the law of Y up to a `horizon`, with Greenwood's covariance.

    A statistic is the mean of a function g of Y, given by its values at each of `values`, and
    then the one value that it has beyond them. Without censoring, π̂ is the share of the sample
    and the covariance is the usual plug-in one.
    """

    def __init__(self, data: Tally, horizon: int) -> None:
        self._data, size = data, bisect_right(data.values, horizon)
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

    def followed(self, y: int) -> mpq:
        """How many subjects would have been followed as far as y, had no wait ended."""
        place = bisect_left(self._data.values, y)
        at_risk = sum(self._data.events[place:]) + sum(self._data.censored[place:])
        return at_risk / sum(self.masses[bisect_left(self.values, y) :], mpq(0))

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


def survivors(data: Tally) -> list[int | float]:
    """n times the product-limit estimate of P(Y > y): before all the values, and at each."""
    at_risk = sum(data.events) + sum(data.censored)
    result: list[int | float] = [at_risk]
    for ended, lost in zip(data.events, data.censored, strict=True):
        left = result[-1]
        if ended:
            left = left - ended if left == at_risk else left * (at_risk - ended) / at_risk
        result.append(left)
        at_risk -= ended + lost
    return result
