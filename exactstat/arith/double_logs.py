"""Logarithms of `Doubles`, from a table and a short series. `docs/proofs.md` has the bounds."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith import via_mpfr
from exactstat.arith.doubles import (
    INFLATION,
    ROUNDING,
    Doubles,
    Floats,
    product_error,
    put,
    sum_error,
    two_doubles,
)
from exactstat.arith.enclosure import enclose_fraction

_GRID, _FIRST_POINT, _LAST_POINT = 1024, 716, 1434
_NEAR_ONE = 2.0**-9


@cache
def _grid_logarithms() -> Floats:
    """log(j/1024) in two doubles, for j/1024 from 0.7 to 1.4, and last log 2."""
    points = [*range(_FIRST_POINT, _LAST_POINT + 1), 2 * _GRID]
    logs = [via_mpfr.log(enclose_fraction(mpq(j, _GRID), 120), 120) for j in points]
    return np.array([two_doubles(log.bounds()[0]) for log in logs]).T.copy()


def _later_terms(u: Floats, first: int) -> Any:
    """Σ (-u)^(n - first)/n from n = first on, to a relative 2^-52, for |u| up to 2^-9."""
    result: Any = 1 / (first + 5)
    for n in range(first + 4, first - 1, -1):
        result = 1 / n - u * result
    return result


def _from_table(x: Doubles) -> Doubles:
    whole = x.high + x.low
    scaled, twos = np.frexp(whole)
    twos -= scaled < 0.7
    mantissa = np.ldexp(whole, -twos)
    rest = np.ldexp(sum_error(x.high, x.low, whole), -twos)
    relative = x.error / whole
    usable = (whole > 0) & (whole < np.inf) & (relative < 2.0**-30)
    index = np.rint(np.where(usable, mantissa, 1) * _GRID)
    point = index / _GRID
    gap = mantissa - point
    u = gap / point
    back = u * point
    u_low = ((gap - back) - product_error(u, point, back) + rest) / point

    logs, logs_low = _grid_logarithms()
    place = index.astype(np.intp) - _FIRST_POINT
    of_point, of_point_low = logs[place], logs_low[place]
    count = (x.exponent + twos).astype(np.float64)
    of_twos = count * logs[-1]
    partial = of_twos + of_point
    square = u * u
    bent = u - square / 2
    high = partial + bent
    low = product_error(count, logs[-1], of_twos) + count * logs_low[-1] + of_point_low
    low += sum_error(of_twos, of_point, partial) + sum_error(partial, bent, high)
    low += (u - bent) - square / 2 - product_error(u, u, square) / 2 + u_low / (1 + u)
    cubic = u * square * _later_terms(u, 3)
    low += cubic
    error = 2 * relative + 4 * ROUNDING * np.abs(cubic) + 2.0**-98 * (np.abs(count) + 1)
    return Doubles(high, low, np.where(usable, error, np.nan), np.zeros_like(x.exponent))


def _near_one(rest: Doubles, size: Floats) -> Doubles:
    """log(1 - rest), in the units of `rest`, which is about `size`."""
    whole = rest.high + rest.low
    error = rest.error * 1.01 + 4 * ROUNDING * (np.abs(whole * size) + np.abs(rest.low))
    error += np.abs(whole) * 2.0**-900
    return Doubles(
        -rest.high,
        -rest.low - whole * size * _later_terms(-size, 2),
        error * INFLATION,
        rest.exponent,
    )


@np.errstate(all="ignore")
def logarithms(x: Doubles, complement: Doubles | None) -> Doubles:
    """log x. The complement, 1 - x, is used where it is small."""
    result = _from_table(x)
    if complement is not None:
        high, low, error = complement.in_units(0)
        near = np.flatnonzero(np.abs(high) + np.abs(low) + error < _NEAR_ONE)
        put(result, near, _near_one(complement.take(near), (high + low)[near]))
    return result
