"""Arrays held as two doubles, high + low, with no bound of their own. `sinc.py` adds the bounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from operator import sub
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith import via_mpfr
from exactstat.arith.doubles import product_error
from exactstat.arith.enclosure import enclose_fraction

Pair = tuple[Any, Any]

EXP_ERROR = 2.0**-88
_LEAST_EXPONENT = -160.0
_TABLE_BITS = 12
_WORK = 140


def from_integers(numbers: Sequence[int], bits: int) -> Any:
    """The two rows for numbers in units of 2^-bits, to a relative 2^-106."""
    high = list(map(float, numbers))
    return np.array([high, list(map(float, map(sub, numbers, map(int, high))))]) * 2.0**-bits


def on_grid(x: Any, bits: int) -> Any:
    """The nearest multiple of 2^-bits, for |x| < 2^(51 - bits)."""
    shift = 1.5 * 2.0 ** (52 - bits)
    return (x + shift) - shift


def times(x: Pair, y: Pair) -> Pair:
    high = x[0] * y[0]
    return high, product_error(x[0], y[0], high) + (x[0] * y[1] + x[1] * y[0])


@cache
def _constants() -> tuple[Any, list[float]]:
    """Each 2^(j/4096), and log(2)/4096 in three parts, of which two have 33 bits."""
    step = via_mpfr.log(enclose_fraction(mpq(2), _WORK), _WORK)
    step = step._replace(exponent=step.exponent - _TABLE_BITS)
    factor, power = int(via_mpfr.exp(step, _WORK).on_grid(-_WORK).low), 1 << _WORK
    powers = [power] + [power := power * factor >> _WORK for _ in range((1 << _TABLE_BITS) - 1)]
    whole = step.bounds()[0]
    first, second = (mpq(round(whole * 2**bits), 2**bits) for bits in (45, 78))
    return from_integers(powers, _WORK), [
        float(first),
        float(second - first),
        float(whole - second),
    ]


def exp(high: Any, low: Any) -> Pair:
    """exp(high + low) for high <= 1 and |low| <= 2^-30, to a relative EXP_ERROR + 2^-51 |low|.

    It is 2^(n/4096) exp(u + v), where u has 26 bits, |u| < 2^-13.5 and |v| < 2^-39.9. As |n| < 2^20,
    the products with the first two parts are exact, and so are x, x - u, 1 + u and u². The series
    leaves out 2^-90.5. All else is in a low part below 2^-39.6, at under 16 roundings of 2^-92.6.
    Below e^-160, the result is only known to be below 2^-230.
    """
    table, (first, second, third) = _constants()
    high = np.maximum(high, _LEAST_EXPONENT)
    n = np.rint(high * (1 / first))
    x, y, low = high - n * first, n * second, low - n * third
    u = on_grid(x - y + low, 39)
    v = (x - u) - y + low
    linear, square = 1 + u, u * u * 0.5
    head = linear + square
    cubic = square * u * (1 / 3 + u * (1 / 12 + u * (1 / 60)))
    rest = (square - (head - linear)) + cubic + (v + v * v * 0.5) * (head + cubic)
    index = n.astype(np.intc)
    power = np.ldexp(table.take(index & (1 << _TABLE_BITS) - 1, axis=1), index >> _TABLE_BITS)
    return times(power, (head, rest))
