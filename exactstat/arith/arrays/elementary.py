"""exp and log of balls, each from a table and a short series. Here u is 2^-53."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import (
    ONE,
    ROUNDING,
    Ball,
    Floats,
    ball_of,
    double_double,
    renormalised,
    two_product_error,
    two_sum_error,
)
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import enclose_fraction

_GRID, _FIRST_POINT, _LAST_POINT = 1024, 716, 1434
_NEAR_ONE = 2.0**-9
_FAR = -(2**16)


@cache
def _powers_of_two() -> tuple[Floats, Ball]:
    """2^(j/1024) as double-doubles, and the logarithm of one such step."""
    log2 = via_mpfr.log(enclose_fraction(mpq(2), 140), 140)
    step = log2._replace(exponent=log2.exponent - 10)
    ratio, table = via_mpfr.exp(step, 140).bounds()[0], [mpq(1)]
    while len(table) < _GRID:
        table.append(mpq(int(table[-1] * ratio * 2**140), 2**140))
    return np.array(list(map(double_double, table))).T.copy(), ball_of(step)


def exp(x: Ball) -> Ball:
    """e^x = 2^(n/1024) e^v, for a plain ball x."""
    (table, table_low), step = _powers_of_two()
    usable = (np.abs(x.high) < 2.0**38) & (x.error < 2.0**-30)
    count = np.rint(np.where(usable, x.high, 0) / step.high)
    v, v_low, error, _ = x.plus(Ball(-count).times(step))
    # The count is below 2^49, so rounding moves it by under 1/8, and |v| < 5/8 of a step < 2^-11.
    # The terms from v² on are then below 2^-23. Three roundings of them, and a fourth on adding
    # v_low, cost 2^-74, and the terms left out 2^-86. Over the ball, the slope of e^v is below 2.
    rest = v * v * (0.5 + v * (1 / 6 + v * (1 / 24 + v * (1 / 120 + v / 720))))
    growth = ONE.plus(renormalised(v, rest + v_low * (1 + v), 2 * error + 2.0**-73))
    twos, index = np.divmod(count.astype(np.int64), _GRID)
    # An entry of the table is below 2, so the rounding of its low part is below 4u².
    high, low, error, _ = growth.times(Ball(table[index], table_low[index], 2.0**-104))
    result = Ball(high, low, np.where(usable, error, np.nan), twos)
    # Far down, e^x < 2^x is still known to lie from 0 to a bound. That settles a complement.
    if np.any(is_far := ~usable & (x.high + 2 * x.error < _FAR)):
        far = Ball(1.0, 0.0, 1.0, _FAR)
        return Ball(*[np.where(is_far, *pair) for pair in zip(far, result, strict=True)])
    return result


@cache
def _grid_logarithms() -> Floats:
    """log(j/1024) as double-doubles, for j/1024 from 0.7 to 1.4, and last log 2."""
    points = [*range(_FIRST_POINT, _LAST_POINT + 1), 2 * _GRID]
    logs = [via_mpfr.log(enclose_fraction(mpq(j, _GRID), 120), 120) for j in points]
    return np.array([double_double(log.bounds()[0]) for log in logs]).T.copy()


def _later_terms(v: Floats, first: int) -> Any:
    """Σ (-v)^(n - first)/n from n = first on, to a relative 2u, for |v| up to 2^-9."""
    result: Any = 1 / (first + 5)
    for n in range(first + 4, first - 1, -1):
        result = 1 / n - v * result
    return result


@np.errstate(all="ignore")
def log(x: Ball) -> Ball:
    """log x = n log 2 + log(j/1024) + log(1 + v) with |v| < 2^-10, as a plain ball."""
    scaled, twos = np.frexp(x.high)
    twos -= scaled < 0.7
    mantissa, rest = np.ldexp(x.high, -twos), np.ldexp(x.low, -twos)
    relative = np.divide(x.error, x.high)  # Python's own floats would raise at 0
    usable = (x.high > 0) & (x.high < np.inf) & (relative < 2.0**-30)
    index = np.rint(np.where(usable, mantissa, 1) * _GRID)
    point = index / _GRID
    gap = mantissa - point
    v = gap / point
    back = v * point
    v_low = ((gap - back) - two_product_error(v, point, back) + rest) / point

    logs, logs_low = _grid_logarithms()
    place = index.astype(np.intp) - _FIRST_POINT
    of_point, of_point_low = logs[place], logs_low[place]
    count = (x.exponent + twos).astype(np.float64)
    of_twos = count * logs[-1]
    of_table = of_twos + of_point
    square = v * v
    quadratic = v - square / 2
    high = of_table + quadratic
    low = two_product_error(count, logs[-1], of_twos) + count * logs_low[-1] + of_point_low
    low += two_sum_error(of_twos, of_point, of_table) + two_sum_error(of_table, quadratic, high)
    low += (v - quadratic) - square / 2 - two_product_error(v, v, square) / 2 + v_low / (1 + v)
    cubic = v * square * _later_terms(v, 3)
    low += cubic
    # Over the ball the slope is below 2/x. The terms from v³ on have three products, a series right
    # to 2u and one sum, so they are right to 8u of themselves. The other low parts add up to under
    # 8u (|n| + 1), and are rounded under 32 times, which costs 256u² (|n| + 1).
    error = 2 * relative + 4 * ROUNDING * np.abs(cubic) + 2.0**-98 * (np.abs(count) + 1)
    return renormalised(high, low, np.where(usable, error, np.nan))


def _log_near_one(rest: Ball, size: Floats) -> Ball:
    """log(1 - rest), in the units of `rest`, which is about `size`."""
    # As |rest| < 2^-9, the slope 1/(1 - rest) is below 1.01. The terms from the square on, about
    # rest²/2, are off by 2u for each of the series, the missing low parts and the two products,
    # and by u on being added to the low part. That is under 8u rest², and u of the low part.
    error = rest.error * 1.01 + 4 * ROUNDING * (np.abs(rest.high * size) + np.abs(rest.low))
    error += np.abs(rest.high) * 2.0**-900  # where `size` has underflowed
    later = rest.high * size * _later_terms(-size, 2)
    return renormalised(-rest.high, -rest.low - later, error, rest.exponent)


@np.errstate(all="ignore")
def log_of_probability(x: Ball, complement: Ball | None) -> Ball:
    """log x. The complement, 1 - x, is used where it is small."""
    result = log(x).filled()
    if complement is not None:
        rest = complement.in_units()
        near = np.flatnonzero(np.abs(rest.high) + rest.error < _NEAR_ONE)
        result.put(near, _log_near_one(complement.take(near), rest.high[near]))
    return result
