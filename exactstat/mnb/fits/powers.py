"""u^j (1 - u)^k for arrays, with a proven error. Only IEEE +, -, × and ÷ are trusted."""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import iroot, mpz

from exactstat.arith.arrays.ball import (
    INFLATION,
    Ball,
    Floats,
    ball_of,
    renormalised,
    stacked,
    two_sum_error,
)
from exactstat.arith.arrays.elementary import log_of_probability
from exactstat.arith.tree.value import Value
from exactstat.mnb.fits.rows import LOG_ZERO

UNIT = 2.0**-53
# A power below 2^-CUT comes out as 0, and one above 2^CUT as infinity.
CUT = 128
_STEPS = 256


@cache
def _constants() -> tuple[Floats, list[float], Ball]:
    """2^(i/256) over the whole range, the Taylor coefficients of 2^x, and 1/log 2."""
    log2 = Value(2).log()
    # In units of 2^-128, each of these is within 2^-118 of its power before it is rounded.
    one, root = 1 << 128, int(iroot(mpz(2) << 128 * _STEPS, _STEPS)[0])
    octave = [x / one for x in accumulate([one, *[root] * (_STEPS - 1)], lambda x, y: x * y >> 128)]
    table = np.outer(np.ldexp(1.0, np.arange(-CUT, CUT, dtype=np.intc)), octave).ravel()
    table[0] = 0
    series = [float(log2**p / math.factorial(p)) for p in (4, 3, 2, 1)]
    return np.append(table, np.inf), series, ball_of((1 / log2).node.enclosure(128))


def two_to(high: Floats, low: Any, shift: Any) -> Any:
    """2^(high + low + shift) within 4 units, for a whole `shift` and |low| below 2^-13.

    The table, the sum 1 + … and the last product each cost a unit. The series is at |x| of about
    2^-9, where the terms left out and its own rounding come to under one more.
    """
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
    """The binary logarithms of u (row 0) and of 1 - u (row 1), and their largest relative error."""

    ball: Ball
    error: float

    def take(self, of_u: slice, of_rest: slice) -> Logs:
        return Logs(stacked([self.ball.take((0, of_u)), self.ball.take((1, of_rest))]), self.error)

    def units(self, shift: float) -> float:
        """A bound on the relative error of `powers`, in units of 2^-53, for shifts up to this.

        The two products have one sign, so the exponent has their relative error, and 2^-100 more
        from the balls. Where the power is not cut, that exponent is at most |shift| + CUT in size.
        `two_to` adds 4 units, and one more covers the products of these errors. It needs shifts
        below 2^39, and the limit on r keeps those of a fit below 2^23.
        """
        return 5 + (self.error + 2.0**-100) * (abs(shift) + CUT + 1) / UNIT

    def powers(self, j: Floats, k: Floats, shift: Floats) -> Any:
        """2^shift u^j (1 - u)^k, with a row for each u."""
        of_u, of_rest = (
            Ball(self.ball.high[i, :, None], self.ball.low[i, :, None]) for i in (0, 1)
        )
        j = j[:1] if j[0] == j[-1] and (j == j[0]).all() else j
        exponent = of_u.times(Ball(j)).plus(of_rest.times(Ball(k)))
        return two_to(exponent.high, exponent.low, shift)


@np.errstate(all="ignore")
def logs_of(u: Floats, low: Any = 0.0) -> Logs:
    """The logarithms at u + low, where `low` may have been rounded once."""
    low, rest = low + 0 * u, 1 - u
    rest_low = two_sum_error(1.0, -u, rest) - low
    # Each rounding is at most a unit of its result. The bounds are doubled for their own rounding.
    errors = np.array([2 * np.abs(low), np.abs(low) + np.abs(rest_low)]) * (2 * UNIT)
    # Next to 1, the low part may be all there is of 1 - u.
    x = renormalised(np.array([u, rest]), np.array([low, rest_low]), errors)
    flat, other = (Ball(*[part[::step].ravel() for part in x[:3]]) for step in (1, -1))
    high, small, error, _ = log_of_probability(flat, other).in_units().times(_constants()[2])
    zero, one = flat.high == 0, other.high == 0
    relative = float(np.where(zero | one, 0, error / np.abs(high)).max()) * INFLATION
    parts = np.where(zero, LOG_ZERO, np.where(one, 0, high)), np.where(zero | one, 0, small)
    return Logs(Ball(*[part.reshape(2, -1) for part in (*parts, np.zeros(len(high)))]), relative)
