"""The running sums of the mixture as double-double balls."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import UNDERFLOW, Ball, ball_of
from exactstat.arith.arrays.terms import cumulative_terms
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.beta.orders.mixture.weights import Weights


class BallSums(NamedTuple):
    """The c_m, with one exponent. The last entry stands for all later ones too.

    An overflow leaves NaN, which `last` refuses.
    """

    sums: Ball = Ball(np.ones(1), np.zeros(1), np.zeros(1))

    @property
    def _magnitude(self) -> int:
        return int(self.sums.exponent + math.frexp(self.sums.high[-1] + self.sums.error[-1])[1])

    def _extended(self, size: int, exponent: int) -> Ball:
        """`size` entries, over 2^exponent."""
        return self.sums.in_units(exponent).take(np.arange(size).clip(max=len(self.sums.high) - 1))

    @np.errstate(all="ignore")
    def weighted(self, weights: Weights, size: int) -> BallSums:
        """The running sums of c_m w_m. It takes no fewer terms than there are c_m."""
        size, exponent, (p, q, r, s) = (
            max(size, len(self.sums.high)),
            self._magnitude,
            weights.offsets,
        )
        # The plan keeps the shapes within 2^±80, so this ratio is far from overflow and underflow.
        w = cumulative_terms(Ratio((p, q), (r, s), mpq(1)), size, ball_of(1 / weights.a))
        w, c = w if w.is_plain else w.in_units(), self._extended(size, exponent)
        terms = c.times(w)
        errors = terms.error + UNDERFLOW  # as a product of plain balls does not count it
        # The last c stands for all later ones, so the terms left out are at most it times w's tail.
        rest = (w.high[-1] + w.error[-1]) * (c.high[-1] + c.error[-1])
        errors[-1] += float(weights.tail(size - 1)) * rest
        return BallSums(Ball(terms.high, terms.low, errors, exponent).cumsum())

    @np.errstate(all="ignore")
    def plus(self, other: BallSums) -> BallSums:
        size = max(len(self.sums.high), len(other.sums.high))
        exponent = max(self._magnitude, other._magnitude)
        sums = self._extended(size, exponent).plus(other._extended(size, exponent))
        return BallSums(sums._replace(exponent=exponent))

    def last(self) -> Enclosure:
        return self.sums.take(-1).enclosure()

    def median(self) -> int:
        return int(self.sums.high.searchsorted(self.sums.high[-1] / 2))
