"""u^j (1 - u)^k for arrays, with a proven error. Only IEEE +, -, × and ÷ are trusted."""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
from gmpy2 import iroot, mpz

from exactstat.arith.double_logs import logarithms
from exactstat.arith.doubles import Doubles, Floats, multiplied, product_error, single, sum_error
from exactstat.arith.value import Value
from exactstat.mnb.fits.rows import LOG_ZERO

UNIT = 2.0**-53
# A power below 2^-CUT comes out as 0, and one above 2^CUT as infinity.
CUT = 128
_STEPS = 256
# Of a logarithm in one double, with the two roundings of the exponent that it goes into.
ROUGH_ERROR = 14 * UNIT


@cache
def _constants() -> tuple[Floats, list[float], Doubles]:
    """2^(i/256) over the whole range, the Taylor coefficients of 2^x, and 1/log 2."""
    log2 = Value(2).log()
    # In units of 2^-128, each of these is within 2^-118 of its power before it is rounded.
    one, root = 1 << 128, int(iroot(mpz(2) << 128 * _STEPS, _STEPS)[0])
    octave = [x / one for x in accumulate([one, *[root] * (_STEPS - 1)], lambda x, y: x * y >> 128)]
    table = np.outer(np.ldexp(1.0, np.arange(-CUT, CUT, dtype=np.intc)), octave).ravel()
    table[0] = 0
    series = [float(log2**p / math.factorial(p)) for p in (4, 3, 2, 1)]
    return np.append(table, np.inf), series, single((1 / log2).node.enclosure(128))


def two_to(high: Floats, low: Any, shift: Any) -> Any:
    """2^(high + low + shift) within 4 units, for a whole `shift` and a tiny `low`."""
    table, series, _ = _constants()
    grid = np.rint(high * _STEPS)
    x = high - grid / _STEPS
    x += low
    np.maximum(np.minimum(x, 1.0, out=x), -1.0, out=x)  # only where the result is 0 or ∞ anyway
    grid += (shift + CUT) * _STEPS
    result = series[0] * x
    for coefficient in series[1:]:
        result += coefficient
        result *= x
    result += 1
    result *= table.take(np.maximum(grid, 0.0, out=grid).astype(np.intp), mode="clip")
    return result


class Logs(NamedTuple):
    """Binary logarithms high + low of u (row 0) and of 1 - u (row 1), and their relative error."""

    high: Floats
    low: Floats | None
    error: float

    def take(self, of_u: slice, of_rest: slice) -> Logs:
        high, low = (x if x is None else np.array([x[0, of_u], x[1, of_rest]]) for x in self[:2])
        return Logs(cast(Floats, high), low, self.error)

    def units(self, shift: float) -> float:
        """A bound on the relative error of `powers`, in units of 2^-53, for shifts up to this."""
        return 5 + (self.error + 2.0**-100) * (abs(shift) + CUT + 1) / UNIT

    def powers(self, j: Floats, k: Floats, shift: Floats) -> Any:
        """2^shift u^j (1 - u)^k, with a row for each u."""
        if self.low is None:
            return two_to(self.high.T.dot(np.array([j, k])), 0.0, shift)
        (of_u, of_rest), (u_low, rest_low) = self.high[..., None], self.low[..., None]
        j = j[:1] if j[0] == j[-1] and (j == j[0]).all() else j
        first, second = of_u * j, of_rest * k
        high = first + second
        low = product_error(of_rest, k, second)
        low += rest_low * k
        low += product_error(of_u, j, first) + u_low * j
        low += sum_error(first, second, high)
        return two_to(high, low, shift)


@np.errstate(all="ignore")
def logs_of(u: Floats, low: Any = 0.0) -> Logs:
    """The logarithms at u + low, where `low` may have been rounded once."""
    rest = 1 - u
    highs = np.concatenate([u, rest])
    lows = np.concatenate([low + 0 * u, sum_error(1.0, -u, rest) - low])
    errors = (np.abs(lows) + np.abs(np.tile(lows[: len(u)], 2))) * (2 * UNIT)
    x = Doubles(highs, lows, errors, np.zeros(len(highs), dtype=np.int64))
    natural = logarithms(x, x.take(np.arange(len(highs)) - len(u)))
    high, small, error = multiplied(natural, _constants()[2]).in_units(0)
    whole = high + small
    zero, one = highs + lows == 0, (highs == 1) & (lows == 0)
    small = np.where(zero | one, 0, sum_error(high, small, whole))
    relative = float(np.where(zero | one, 0, error / np.abs(whole)).max())
    whole = np.where(zero, LOG_ZERO, np.where(one, 0, whole))
    return Logs(whole.reshape(2, -1), small.reshape(2, -1), relative)


@cache
def _atanh_series() -> list[float]:
    """The coefficients of log₂((1 + s)/(1 - s))/s in s², from the highest."""
    scale = 2 / Value(2).log()
    return [float(scale / n) for n in range(21, 0, -2)]


def rough_logs_of(u: Floats, rest: Floats) -> Logs:
    """The logarithms in one double each, where u and rest = 1 - u may each have been rounded.

    With x = 2^e (1 + d) and s = d/(2 + d), log₂ x = e + 2 atanh(s)/log 2, and |s| < 0.172. In
    units, d brings 3, s 2.1, the series 2.3 and the last two operations 2.
    """
    x = np.array([u, rest])
    twos = np.frexp(x * 0.7071)[1]
    d = np.where(twos, np.ldexp(x, -twos) - 1, -x[::-1])
    s = d / (d + 2)
    square, (highest, *series, lowest) = s * s, _atanh_series()
    result = square * highest
    for coefficient in series:
        result += coefficient
        result *= square
    return Logs(np.where(x, (result + lowest) * s + twos, LOG_ZERO), None, ROUGH_ERROR)
