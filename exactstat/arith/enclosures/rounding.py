"""Correct rounding, of a fraction and of everything inside an enclosure.

Each `enclosed_` function gives None when its two ends round differently.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.limits import bits_for

_LOG10_OF_2 = math.log10(2)
_CACHED_POWERS = 2000
_FARTHEST_SHIFT = 100_000


def exact_double(x: mpq | float) -> float:
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def _dyadic_double(mantissa: mpz, exponent: int) -> float:
    # Far outside the range of doubles, a nearer exponent gives the same 0 or infinity.
    exponent = max(min(exponent, 1100), -1100 - mantissa.bit_length())
    try:
        # Python divides integers with one correct rounding, subnormals included.
        return (
            int(mantissa) / (1 << -exponent) if exponent < 0 else float(int(mantissa) << exponent)
        )
    except OverflowError:
        return math.inf if mantissa > 0 else -math.inf


def enclosed_double(x: Enclosure) -> float | None:
    if -1000 < x.exponent < 0 and x.high.bit_length() < 1000 and x.low.bit_length() < 1000:
        # Nothing here overflows or is subnormal, so the power of two is exact.
        near = float(int(x.high))
        return math.ldexp(near, x.exponent) if near == float(int(x.low)) else None
    high = _dyadic_double(x.high, x.exponent)
    return high if high == _dyadic_double(x.low, x.exponent) else None


def exact_sign(x: mpq | float) -> int:
    return (x > 0) - (x < 0)


def enclosed_sign(x: Enclosure) -> int | None:
    return 1 if x.low > 0 else -1 if x.high < 0 else 0 if x.is_zero else None


def enclosed_floor(x: Enclosure) -> int | None:
    if x.exponent > 0 and x.low != x.high:
        return None
    low, high = (x._replace(low=end, high=end).on_grid(0).low for end in x[:2])
    return int(low) if low == high else None


class Significant(NamedTuple):
    """A number rounded to n digits: `digits`, as an integer, with the first at 10^exponent."""

    digits: mpz
    exponent: int


@lru_cache(maxsize=1024)
def _small_power_of_ten(n: int) -> mpz:
    return mpz(10) ** n


def _power_of_ten(n: int) -> mpz:
    return _small_power_of_ten(n) if n < _CACHED_POWERS else mpz(10) ** n


def _significant(numerator: mpz, denominator: mpz, n: int) -> Significant:
    size = abs(numerator)
    if not size:
        return Significant(size, 0)
    # Never too high, and at most two too low.
    exponent = math.floor((size.bit_length() - denominator.bit_length() - 1.01) * _LOG10_OF_2)
    shift = n - 1 - exponent
    if shift >= 0:
        size *= _power_of_ten(shift)
    else:
        denominator *= _power_of_ten(-shift)
    top = _power_of_ten(n)
    while size >= top * denominator:
        denominator *= 10
        exponent += 1
    digits, remainder = divmod(2 * size + denominator, 2 * denominator)
    if not remainder:
        digits -= digits % 2
    if digits == top:
        digits, exponent = digits // 10, exponent + 1
    return Significant(digits if numerator > 0 else -digits, exponent)


def exact_significant(x: mpq | float, n: int) -> Significant | float:
    """n digits, ties to even. An infinity stays as it is."""
    return x if isinstance(x, float) else _significant(x.numerator, x.denominator, n)


def _by_shifts(x: Enclosure, n: int) -> Significant | None:
    """The usual case, with no division: positive, below 10^(n-1), and clear of every edge."""
    low, high, twos = x
    exponent = math.floor((low.bit_length() + twos - 1.01) * _LOG10_OF_2)
    if low <= 0 or twos >= -1 or not 0 < n - 1 - exponent < _CACHED_POWERS:
        return None
    top, scale = _power_of_ten(n), _small_power_of_ten(n - 1 - exponent)
    if low * scale >> -twos >= top:
        exponent += 1
        scale = _small_power_of_ten(n - 1 - exponent)
    # In halves of the last place. One unit less at the lower end leaves a tie unsettled.
    digits = (low * scale - 1 >> -twos - 1) + 1 >> 1
    if digits < top and digits == (high * scale >> -twos - 1) + 1 >> 1:
        return Significant(digits, exponent)
    return None


def enclosed_significant(x: Enclosure, n: int) -> Significant | None:
    if -_FARTHEST_SHIFT < x.exponent < 0 and (usual := _by_shifts(x, n)):
        return usual
    tens = 0
    if abs(x.exponent) > 8 * n + 4000:
        # Take out a power of ten, rather than write the ends in full.
        work = bits_for(n) + 64 + x.high.bit_length()
        fine = work + x.exponent.bit_length()
        log2, log10 = (via_mpfr.log(enclose_fraction(mpq(base), fine), fine) for base in (2, 10))
        tens = int(x.magnitude * log2.bounds()[0] // log10.bounds()[0])
        # 2^magnitude/10^tens is from 1 to 10. By logarithms, a vast exponent costs little more.
        logs = (log2, x.magnitude), (log10, -tens)
        gap = total([y.times(enclose_fraction(mpq(k), fine), fine) for y, k in logs], fine)
        x = x._replace(exponent=x.exponent - x.magnitude).times(via_mpfr.exp(gap, work), work)
    low, high, exponent = x if x.exponent <= 0 else x.on_grid(0)
    unit = mpz(1) << -exponent
    result = _significant(low, unit, n)
    if result != _significant(high, unit, n):
        return None
    return Significant(result.digits, result.exponent + tens) if tens and low else result
