"""The one double-double ball: arrays in twice the precision of a double, with proven error bounds.

This is the quick way to many correctly rounded doubles. It rests on IEEE +, -, × and ÷ alone. NaN
marks an entry that has no bound, and such an entry is then worked out by itself.

Below, u = 2^-53 is the relative error of one operation. A bound is itself rounded, by a few u at
each step. For up to 2^30 steps in a row, that stays under the factor INFLATION, which whatever
reads a bound must allow for.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq, mpz
from numpy.typing import NDArray

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise

Floats = NDArray[np.float64]

ROUNDING = 2.0**-52  # 2u
INFLATION = 1 + 2.0**-20
UNDERFLOW = 2.0**-1000  # a step has under 30 operations, and each loses under 2^-1074 to underflow
# A sum rounds two sums of low parts, each under 2u (|a| + |b|): 4u² of that. A product rounds four
# terms, each under 3u |ab|, and drops one of u² |ab|: 13u². A reciprocal h (1 + r) has |r| <= 2u,
# so it drops r² <= 4u², and its roundings come to 6u². So 16u² covers each.
_SECOND_ORDER = 4 * ROUNDING**2
_FARTHEST_EXPONENT = 1 << 40


def two_sum_error(a: Any, b: Any, rounded: Any) -> Any:
    """a + b - rounded, exactly: Knuth's TwoSum."""
    part = rounded - a
    return (a - (rounded - part)) + (b - part)


def split(x: Any) -> tuple[Any, Any]:
    """Two halves of 26 bits that add up to x: Veltkamp's splitting, by the factor 2^27 + 1."""
    high = x * 134217729.0
    high -= high - x
    return high, x - high


def two_product_error(a: Any, b: Any, rounded: Any) -> Any:
    """a·b - rounded, exactly, away from overflow and underflow: Dekker's TwoProduct."""
    (a1, a2), (b1, b2) = split(a), split(b)
    error = a1 * b1
    error -= rounded  # in place, which spares NumPy a new array at each step
    error += a1 * b2
    error += a2 * b1
    error += a2 * b2
    return error


def double_double(x: mpq) -> tuple[float, float]:
    high = float(x)
    return high, float(x - mpq(high))


def _shifts(exponent: Any) -> Any:
    """Exponents as `ldexp` takes them. Past these ends, any double gives 0 or infinity."""
    if type(exponent) is int:
        return min(max(exponent, -3300), 3300)
    return np.minimum(np.maximum(exponent, -3300), 3300).astype(np.intc)


class Ball(NamedTuple):
    """Within `error` of high + low, in units of 2^exponent, where |low| <= u |high|.

    The parts broadcast. A *plain* ball has the exponent 0, which makes each step cheaper; it holds
    logarithms and numbers of modest size, and its user keeps it from underflow.
    """

    high: Any
    low: Any = 0.0
    error: Any = 0.0
    exponent: Any = 0

    @property
    def is_plain(self) -> bool:
        return type(self.exponent) is int and not self.exponent

    def take(self, index: Any) -> Ball:
        return Ball(*[x[index] if type(x) is np.ndarray and x.ndim else x for x in self])

    def filled(self) -> Ball:
        """With each part an array of the full shape, so that `put` can write to it."""
        shape = np.shape(self.high)
        return Ball(*[x if np.shape(x) == shape else np.full(shape, x) for x in self])

    def put(self, index: Any, entries: Ball) -> None:
        """Write in place. Only a plain ball that is given plain entries may have a scalar part."""
        parts = 3 if self.is_plain and entries.is_plain else 4
        for part, own in zip(self[:parts], entries[:parts], strict=True):
            part[index] = own

    def where(self, condition: Any, otherwise: Ball) -> Ball:
        """For plain balls."""
        return Ball(*[np.where(condition, self[i], otherwise[i]) for i in range(3)])

    def unbounded(self) -> Any:
        """The indices of the entries that have no bound."""
        return np.flatnonzero(~np.isfinite(self.high + self.low + self.error))

    def magnitudes(self) -> Any:
        """For each entry, an m with every number inside below about 2^m in size."""
        return self.exponent + np.frexp(np.abs(self.high) + self.error)[1]

    def in_units(self, exponent: Any = 0) -> Ball:
        """The plain ball of this over 2^exponent, which must not overflow."""
        shift = _shifts(self.exponent - exponent)
        high, low, error = (np.ldexp(part, shift) for part in self[:3])
        return Ball(high, low, error + UNDERFLOW)

    def negated(self) -> Ball:
        return Ball(-self.high, -self.low, self.error, self.exponent)

    def plus(self, other: Ball) -> Ball:
        if not (self.is_plain and other.is_plain):
            unit = np.maximum(self.magnitudes(), other.magnitudes())
            return self.in_units(unit).plus(other.in_units(unit))._replace(exponent=unit)
        a, b = self.high, other.high
        high = a + b
        error = self.error + other.error + _SECOND_ORDER * (abs(a) + abs(b))
        return renormalised(high, two_sum_error(a, b, high) + (self.low + other.low), error)

    def minus(self, other: Ball) -> Ball:
        return self.plus(other.negated())

    def times(self, other: Ball) -> Ball:
        a, b = self.high, other.high
        high = a * b
        low = two_product_error(a, b, high) + (a * other.low + self.low * b)
        # Leaving out the low parts here loses a factor 1 + u, which is left to INFLATION.
        error = self.error * (abs(b) + other.error) + other.error * abs(a)
        error = error + _SECOND_ORDER * abs(high)
        if self.is_plain and other.is_plain:
            return renormalised(high, low, error)
        return renormalised(high, low, error + UNDERFLOW, self.exponent + other.exponent)

    def reciprocal(self) -> Ball:
        """One step of Newton's method. Over the ball, 1/x moves by at most e/(|x| (|x| - e)).

        A ball that comes too near 0 for that difference to keep its digits gets no bound.
        """
        high = 1 / self.high
        back, size = high * self.high, abs(high)
        low = ((1 - back) - two_product_error(high, self.high, back) - high * self.low) * high
        relative = self.error * size
        error = (relative / np.maximum(0.999999 - relative, 0) + _SECOND_ORDER) * size
        return renormalised(high, low, error, -self.exponent)

    def cumsum(self) -> Ball:
        """The running sums, for one exponent. Only the low parts and their sums are rounded."""
        sums, low = np.cumsum(self.high), self.low.copy()
        low[1:] += two_sum_error(sums[:-1], self.high[1:], sums[1:])
        lows = np.cumsum(low)
        errors = np.cumsum(self.error + ROUNDING * (np.abs(low) + np.abs(lows)))
        high = sums + lows
        return Ball(high, two_sum_error(sums, lows, high), errors, self.exponent)

    def enclosure(self) -> Enclosure:
        """Of a single entry. Cutting its three parts to whole units loses under 3 of them."""
        if not self.error < abs(self.high) < math.inf:
            raise Imprecise
        shift = 100 - math.frexp(self.high)[1]
        parts = self.high, self.low, self.error * INFLATION
        high, low, error = (mpz(int(math.ldexp(x, shift))) for x in parts)
        return Enclosure(high + low - error - 3, high + low + error + 3, int(self.exponent) - shift)

    def enclosures(self) -> list[Enclosure | None]:
        """Of each entry, or None where its sign is not sure."""
        entries = map(Ball._make, zip(*[x.tolist() for x in self.filled()], strict=True))
        return [x.enclosure() if x.error < abs(x.high) < math.inf else None for x in entries]

    @np.errstate(all="ignore")
    def nearest(self) -> Floats:
        """The nearest double to each entry, or NaN where the bound does not settle it."""
        # Doubling covers INFLATION, and the rounding of low ± reach.
        reach = 2 * (self.error + ROUNDING * np.abs(self.low))
        above = self.high + (self.low + reach)
        rounded = np.where(above == self.high + (self.low - reach), above, np.nan)
        exponent = np.broadcast_to(_shifts(self.exponent), rounded.shape)
        result: Floats = np.ldexp(rounded, exponent)
        small = np.flatnonzero(~(np.abs(result) > 2.0**-1022))
        if small.size:
            # A second rounding, to a subnormal, is right unless the first one landed on a tie.
            # All below half the least subnormal rounds to 0, and 1/4 leaves room for rounding.
            shift, tiny = exponent[small] + 1074, self._replace(error=reach).take(small)
            units = np.ldexp(rounded[small], shift)
            units = np.where(units % 1 == 0.5, np.nan, np.rint(units))
            size = np.abs(tiny.high) + np.abs(tiny.low) + tiny.error
            zero = np.copysign(0.0, tiny.high + 0.0)  # an exact 0 has no sign, and -0 + 0 is 0
            result[small] = np.where(np.ldexp(size, shift) < 0.25, zero, np.ldexp(units, -1074))
        return result


ONE = Ball(1.0)


def renormalised(high: Any, low: Any, error: Any, exponent: Any = 0) -> Ball:
    """By FastTwoSum, which is exact if |low| <= |high|. Otherwise `error` must cover 2u |low|."""
    whole = high + low
    return Ball(whole, low - (whole - high), error, exponent)


def ball_of(x: mpq | Enclosure) -> Ball:
    """A plain ball, for a number that is 0, or far from overflow and underflow.

    It is centred on the lower end, of which only the low part is rounded.
    """
    lower, upper = (x, x) if isinstance(x, mpq) else x.bounds()
    high, low = double_double(lower)
    return Ball(high, low, float(upper - lower) + abs(low) * ROUNDING)


def scaled_ball_of(x: Enclosure) -> Ball:
    """An array of one entry, for a number of any size."""
    exponent = -_FARTHEST_EXPONENT if x.is_zero else x.magnitude
    if abs(exponent) > _FARTHEST_EXPONENT:
        raise Imprecise
    plain = ball_of(x._replace(exponent=0 if x.is_zero else x.exponent - exponent))
    return Ball(*[np.array([part]) for part in (*plain[:3], exponent)])


def joined(parts: Sequence[Ball]) -> Ball:
    """End to end."""
    filled = [part.filled() for part in parts]
    return filled[0] if len(parts) == 1 else Ball(*map(np.concatenate, zip(*filled, strict=True)))


def stacked(balls: Sequence[Ball]) -> Ball:
    """Plain balls of one shape along a new first axis, so that one pass of NumPy serves all."""
    return Ball(*[np.array([ball[i] for ball in balls]) for i in range(3)])
