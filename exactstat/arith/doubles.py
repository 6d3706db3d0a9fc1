"""Arrays in about twice the precision of a double, each entry with a proven error bound.

This is the quick way to many correctly rounded doubles. It rests on IEEE +, -, × and ÷ alone.
An entry that its bound cannot settle comes out as NaN, and is then worked out by itself.
`docs/proofs.md` derives the bounds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from exactstat.arith.enclosure import Enclosure, Imprecise
from exactstat.arith.hypergeometric import Ratio

Floats = NDArray[np.float64]

ROUNDING = 2.0**-52  # twice the relative error of one operation
INFLATION = 1 + 2.0**-20  # covers the rounding of an error bound itself
_UNDERFLOW = 2.0**-1000  # covers any loss to subnormals
_BLOCK = 1 << 13
_MOST_FACTORS = 9
_WIDEST = 2**90
_UNSCALED = 2.0**200
_FARTHEST_EXPONENT = 1 << 40
_TOP_OF_A_SUM = 600


class Doubles(NamedTuple):
    """Entry i is within error[i] of high[i] + low[i], all in units of 2^exponent[i]."""

    high: Floats
    low: Floats
    error: Floats
    exponent: NDArray[np.int64]

    def take(self, index: Any) -> Doubles:
        return Doubles(self.high[index], self.low[index], self.error[index], self.exponent[index])

    def doubtful(self) -> Any:
        """The indices of the entries that have no bound."""
        return np.flatnonzero(~np.isfinite(self[:3]).all(axis=0))

    def negated(self) -> Doubles:
        return self._replace(high=-self.high, low=-self.low)

    def in_units(self, exponent: Any) -> tuple[Floats, Floats, Floats]:
        """high, low and error in other units, which must not be so small that they overflow."""
        shift = _shifts(self.exponent - exponent)
        high, low, error = (np.ldexp(part, shift) for part in self[:3])
        return high, low, error + _UNDERFLOW

    @np.errstate(all="ignore")
    def nearest(self) -> Floats:
        """The nearest double to each entry, or NaN where the bound does not settle it."""
        reach = 2 * (self.error + ROUNDING * np.abs(self.low))
        above = self.high + (self.low + reach)
        rounded = np.where(above == self.high + (self.low - reach), above, np.nan)
        exponent = _shifts(self.exponent)
        result: Floats = np.ldexp(rounded, exponent)
        small = np.flatnonzero(~(np.abs(result) > 2.0**-1022))
        if small.size:
            # A second rounding, to a subnormal, is right unless the first one landed on a tie.
            shift = exponent[small] + 1074
            units = np.ldexp(rounded[small], shift)
            units = np.where(units % 1 == 0.5, np.nan, np.rint(units))
            size = np.abs(self.high[small]) + np.abs(self.low[small]) + reach[small]
            zero = np.copysign(0.0, self.high[small])
            result[small] = np.where(np.ldexp(size, shift) < 0.25, zero, np.ldexp(units, -1074))
        return result


def _shifts(exponent: Any) -> Any:
    """Exponents as `ldexp` takes them. Past these ends, any double gives 0 or infinity."""
    return np.minimum(np.maximum(exponent, -3300), 3300).astype(np.intc)


def sum_error(a: Any, b: Any, rounded: Any) -> Any:
    """a + b - rounded, exactly (Knuth)."""
    part = rounded - a
    return (a - (rounded - part)) + (b - part)


def _halves(x: Any) -> tuple[Any, Any]:
    high = x * 134217729.0
    high -= high - x
    return high, x - high


def product_error(a: Any, b: Any, rounded: Any) -> Any:
    """a·b - rounded, exactly, away from overflow and underflow (Dekker)."""
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    error = a1 * b1
    error -= rounded  # in place, which spares NumPy a new array at each step
    error += a1 * b2
    error += a2 * b1
    error += a2 * b2
    return error


def _short_product_error(a: Any, short: Any, rounded: Any) -> Any:
    """The same, for a factor of at most 26 bits, which needs no splitting."""
    a1, a2 = _halves(a)
    return (a1 * short - rounded) + a2 * short


def two_doubles(x: mpq) -> tuple[float, float]:
    high = float(x)
    return high, float(x - mpq(high))


def single(x: Enclosure) -> Doubles:
    """An enclosure as an array of one entry."""
    exponent = -_FARTHEST_EXPONENT if x.is_zero else x.magnitude
    if abs(exponent) > _FARTHEST_EXPONENT:
        raise Imprecise
    lower, upper = x._replace(exponent=0 if x.is_zero else x.exponent - exponent).bounds()
    high, low = two_doubles(lower)
    error = float(upper - lower) * INFLATION + abs(low) * ROUNDING
    return Doubles(np.array([high]), np.array([low]), np.array([error]), np.array([exponent]))


def joined(parts: Sequence[Doubles]) -> Doubles:
    return parts[0] if len(parts) == 1 else Doubles(*map(np.concatenate, zip(*parts, strict=True)))


def put(whole: tuple[Any, ...], index: Any, entries: tuple[Any, ...]) -> None:
    """Assign to each array of `whole` from its like in `entries`."""
    for part, own in zip(whole, entries, strict=True):
        part[index] = own


def _side(
    n: Floats, offsets: Sequence[mpq], scale: mpq, drift: Floats, sign: int
) -> tuple[Any, int]:
    """scale·Π(n + offset), rounded, and the bits that it can hold for as long as it is exact.

    Its relative errors, times `sign`, are added to `drift`.
    """
    result: Any = None
    length, add = 0, partial(np.add if sign > 0 else np.subtract, drift, out=drift)
    factors: list[tuple[Any, mpq]] = [(n, offset) for offset in offsets]
    if scale != 1 or not offsets:
        factors.append((0.0, scale))
    for start, offset in factors:
        high, low = two_doubles(offset)
        factor = start + high
        own = (offset + (len(n) if start is n else 0)).numerator.bit_length()
        if low or own > 53:
            add((sum_error(start, high, factor) + low) / factor)
            own = 54
        if result is not None:
            rounded = result * factor
            if length + own > 53:
                add(_error_of(length)(factor, result, rounded) / rounded)
            factor = rounded
        result, length = factor, length + own
    return result, length


def _error_of(bits: int) -> Callable[[Any, Any, Any], Any]:
    return _short_product_error if bits <= 26 else product_error


@np.errstate(all="ignore")
def _block(ratio: Ratio, size: int, anchor: Doubles) -> Doubles:
    """The terms by one cumulative product, corrected by the sum of its exact rounding errors."""
    n = np.arange(size - 1, dtype=np.float64)
    drifts = np.zeros(size)
    drift = drifts[1:]
    above, _ = _side(n, ratio.upper, ratio.z, drift, 1)
    below, bits = _side(n, ratio.lower, mpq(1), drift, -1)
    steps = np.empty(size)
    steps[0], drifts[0] = anchor.high[0], anchor.low[0] / anchor.high[0]
    quotient = np.divide(above, below, out=steps[1:])
    back = quotient * below
    drift += ((above - back) - _error_of(bits)(quotient, below, back)) / above

    high: Any = np.cumprod(steps)
    exponent: Any = np.zeros(size, dtype=np.intc)
    if not 1 / _UNSCALED < high.min() <= high.max() < _UNSCALED:
        # Powers of two keep the product near 1. How well they are chosen does not affect it.
        exponent = np.rint(np.cumsum(np.log2(steps))).astype(np.intc)
        steps[1:] = np.ldexp(quotient, exponent[:-1] - exponent[1:])
        steps[0] = np.ldexp(steps[0], -exponent[0])
        high = np.cumprod(steps)
    drift += product_error(high[:-1], steps[1:], high[1:]) / high[1:]
    correction = np.cumsum(drifts)
    largest = np.abs(correction).max()
    relative = 2.0**-78 + largest * (2.0**-39 + largest) + 2 * anchor.error[0] / anchor.high[0]
    return Doubles(high, high * correction, high * relative, anchor.exponent[0] + exponent)


def is_modest(ratio: Ratio) -> bool:
    """Whether a step is positive, and far from overflow and underflow."""
    factors = [*ratio.upper, *ratio.lower, ratio.z]
    return len(factors) <= _MOST_FACTORS and min(factors) * _WIDEST > 1 and max(factors) < _WIDEST


def term_blocks(ratio: Ratio, size: int, enclose: Callable[[int], Enclosure]) -> Iterator[Doubles]:
    """Positive terms with a given ratio. Each block starts afresh from `enclose` of its first."""
    for start in range(0, size, _BLOCK):
        anchor = enclose(start) if is_modest(ratio) else None
        if anchor is None or anchor.low <= 0 or not anchor.is_tight(40):
            raise Imprecise
        yield _block(ratio.shifted(start), min(_BLOCK, size - start), single(anchor))


def terms(ratio: Ratio, size: int, enclose: Callable[[int], Enclosure]) -> Doubles | None:
    """The same in one array, or None where doubles cannot hold them."""
    with suppress(Imprecise):
        return joined(list(term_blocks(ratio, size, enclose)))
    return None


def _magnitudes(x: Doubles) -> Any:
    return x.exponent + np.frexp(np.abs(x.high) + np.abs(x.low) + x.error)[1]


@np.errstate(all="ignore")
def running_sums(x: Doubles) -> Doubles:
    """Each stretch in which the sums grow by under 2^1024 has its own unit."""
    tops = np.maximum.accumulate(_magnitudes(x))
    starts = np.flatnonzero(np.diff((tops[-1] - tops) >> 10)) + 1
    stretches: list[Doubles] = []
    for start, stop in pairwise([0, *starts.tolist(), len(tops)]):
        carried = [stretch.take(slice(-1, None)) for stretch in stretches[-1:]]
        stretch = joined([*carried, x.take(slice(start, stop))])
        sums = _running_sums(stretch, int(tops[stop - 1]) - _TOP_OF_A_SUM)
        stretches.append(sums.take(slice(len(carried), None)))
    return joined(stretches)


def _running_sums(x: Doubles, unit: int) -> Doubles:
    high, low, error = x.in_units(unit)
    sums = np.cumsum(high)
    low[1:] += sum_error(sums[:-1], high[1:], sums[1:])
    small_sums = np.cumsum(low)
    errors = np.cumsum(error + ROUNDING * (np.abs(low) + np.abs(small_sums)))
    return Doubles(sums, small_sums, errors * INFLATION, np.full(len(sums), unit))


@np.errstate(all="ignore")
def added(x: Doubles, y: Doubles) -> Doubles:
    unit = np.maximum(_magnitudes(x), _magnitudes(y))
    (a, a_low, a_error), (b, b_low, b_error) = x.in_units(unit), y.in_units(unit)
    high = a + b
    lost = sum_error(a, b, high)
    error = a_error + b_error + 2 * ROUNDING * (np.abs(a_low) + np.abs(b_low) + np.abs(lost))
    return Doubles(high, a_low + b_low + lost, error * INFLATION, unit)


@np.errstate(all="ignore")
def multiplied(x: Doubles, y: Doubles) -> Doubles:
    high = x.high * y.high
    cross = (x.high * y.low, x.low * y.high, x.low * y.low, product_error(x.high, y.high, high))
    x_size, y_size = (np.abs(z.high) + np.abs(z.low) for z in (x, y))
    error = x.error * (y_size + y.error) + y.error * x_size + _UNDERFLOW
    error += 2 * ROUNDING * sum(map(np.abs, cross))
    return Doubles(high, np.sum(cross, axis=0), error * INFLATION, x.exponent + y.exponent)
