"""Arrays of numbers in two doubles, each with an absolute error, and arithmetic on them.

Unlike `Doubles` they have no exponent of their own, which makes each step cheaper. They hold
logarithms and numbers of modest size. NaN marks an entry that has no bound. The rounding of a
bound itself is left to the last step, which inflates it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith import via_mpfr
from exactstat.arith.double_logs import logarithms
from exactstat.arith.doubles import (
    INFLATION,
    ROUNDING,
    Doubles,
    Floats,
    product_error,
    sum_error,
    two_doubles,
)
from exactstat.arith.enclosure import Enclosure, enclose_fraction

_STEPS = 1024
_SECOND_ORDER = 4 * ROUNDING**2


class Ball(NamedTuple):
    """Within `error` of high + low, where low is a rounding error of high. Parts broadcast."""

    high: Any
    low: Any = 0.0
    error: Any = 0.0

    def take(self, index: Any) -> Ball:
        return Ball(*[part[index] if np.ndim(part) else part for part in self])

    def where(self, condition: Any, otherwise: Ball) -> Ball:
        return Ball(*[np.where(condition, *pair) for pair in zip(self, otherwise, strict=True)])

    def negated(self) -> Ball:
        return Ball(-self.high, -self.low, self.error)

    def plus(self, other: Ball) -> Ball:
        a, b = self.high, other.high
        high = a + b
        error = self.error + other.error + _SECOND_ORDER * (abs(a) + abs(b))
        return normal(high, sum_error(a, b, high) + (self.low + other.low), error)

    def minus(self, other: Ball) -> Ball:
        return self.plus(other.negated())

    def times(self, other: Ball) -> Ball:
        a, b = self.high, other.high
        high = a * b
        low = product_error(a, b, high) + (a * other.low + self.low * b)
        error = self.error * (abs(b) + other.error) + other.error * abs(a)
        return normal(high, low, error + _SECOND_ORDER * abs(high))

    def reciprocal(self) -> Ball:
        """For a number whose relative error is small."""
        high = 1 / self.high
        back, size = high * self.high, abs(high)
        low = ((1 - back) - product_error(high, self.high, back) - high * self.low) * high
        return normal(high, low, (2 * self.error * size + _SECOND_ORDER) * size)

    def as_doubles(self) -> Doubles:
        high, low, error = np.broadcast_arrays(*self)
        return Doubles(high, low, error * INFLATION, np.zeros(high.shape, dtype=np.int64))

    def log(self) -> Ball:
        return normal(*logarithms(self.as_doubles(), None)[:3])

    def exp(self) -> Doubles:
        (table, table_low), step = _powers_of_two()
        usable = (np.abs(self.high) < 2.0**38) & (self.error < 2.0**-30)
        count = np.rint(np.where(usable, self.high, 0) / step.high)
        u, u_low, error = self.plus(Ball(-count).times(step))
        # |u| is below 2^-11, so the terms from u² on are right to 2^-74 in plain doubles.
        rest = u * u * (0.5 + u * (1 / 6 + u * (1 / 24 + u * (1 / 120 + u / 720))))
        twos, index = np.divmod(count.astype(np.int64), _STEPS)
        growth = ONE.plus(normal(u, rest + u_low * (1 + u), 2 * error + 2.0**-73))
        high, low, error = growth.times(Ball(table[index], table_low[index], 2.0**-104))
        return Doubles(high, low, np.where(usable, error * INFLATION, np.nan), twos)


ONE = Ball(1.0)


def normal(high: Any, low: Any, error: Any) -> Ball:
    """Exact if |low| <= |high|. Otherwise it is off by 2^-52 |low|, which `error` must cover."""
    whole = high + low
    return Ball(whole, low - (whole - high), error)


def ball_of(x: mpq | Enclosure) -> Ball:
    """For a number that is 0, or far from overflow and underflow."""
    lower, upper = (x, x) if isinstance(x, mpq) else x.bounds()
    high, low = two_doubles(lower)
    return Ball(high, low, float(upper - lower) + abs(low) * ROUNDING)


def stacked(balls: Sequence[Ball]) -> Ball:
    """Along a new first axis, so that one pass of NumPy serves them all. Their shapes agree."""
    return Ball(*map(np.array, zip(*balls, strict=True)))


@cache
def _powers_of_two() -> tuple[Floats, Ball]:
    """2^(j/1024) in two doubles, and the logarithm of one such step."""
    log2 = via_mpfr.log(enclose_fraction(mpq(2), 140), 140)
    step = log2._replace(exponent=log2.exponent - 10)
    ratio, table = via_mpfr.exp(step, 140).bounds()[0], [mpq(1)]
    while len(table) < _STEPS:
        table.append(mpq(int(table[-1] * ratio * 2**140), 2**140))
    return np.array(list(map(two_doubles, table))).T.copy(), ball_of(step)
