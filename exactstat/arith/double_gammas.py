"""Hypergeometric terms at scattered positions, as `Doubles`, by Stirling's series.

The arithmetic here is on plain two-double numbers with an absolute error: they are logarithms,
so they need no exponent of their own.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith import doubles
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
from exactstat.arith.enclosure import Enclosure
from exactstat.arith.hypergeometric import Ratio
from exactstat.arith.value import Value

# From here on, five terms of Stirling's series leave less than 2^-85.
_FIRST = 128
_STIRLING = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360)
_LARGEST = 2**52
_STEPS = 1024
_BLOCK = 1 << 12


class _Ball(NamedTuple):
    """Within `error` of high + low, where low is a rounding error of high."""

    high: Any
    low: Any
    error: Any

    def plus(self, other: _Ball, sign: int = 1) -> _Ball:
        a, b, b_low = self.high, sign * other.high, sign * other.low
        high = a + b
        error = self.error + other.error + ROUNDING**2 * 4 * (abs(a) + abs(b))
        return _normal(high, sum_error(a, b, high) + (self.low + b_low), error)

    def times(self, other: _Ball) -> _Ball:
        a, b = self.high, other.high
        high = a * b
        low = product_error(a, b, high) + (a * other.low + self.low * b)
        error = self.error * (abs(b) + other.error) + other.error * abs(a)
        return _normal(high, low, error + ROUNDING**2 * 4 * abs(high))

    def reciprocal(self) -> _Ball:
        """For a number whose relative error is small."""
        high = 1 / self.high
        back = high * self.high
        low = ((1 - back) - product_error(high, self.high, back) - high * self.low) * high
        return _normal(high, low, (2 * self.error * abs(high) + ROUNDING**2 * 4) * abs(high))

    def log(self) -> _Ball:
        x = Doubles(self.high, self.low, self.error, np.zeros(len(self.high), dtype=np.int64))
        return _normal(*logarithms(x, None)[:3])


def _normal(high: Any, low: Any, error: Any) -> _Ball:
    whole = high + low
    return _Ball(whole, sum_error(high, low, whole), error)


def _constant(x: mpq | Value) -> _Ball:
    high, low = two_doubles(x if isinstance(x, mpq) else x.bounds(35)[0])
    return _Ball(high, low, abs(high) * ROUNDING**2)


def _stirling_rest(inverse: _Ball) -> _Ball:
    """log Γ(x) - (x - 1/2) log x + x - log √(2π), from 1/x."""
    first = inverse.times(_constant(mpq(1, 12)))
    square, later = inverse.high * inverse.high, 0.0
    for coefficient in _STIRLING:
        later = (later + coefficient) * square
    return _normal(first.high, first.low + later * inverse.high, first.error + 2.0**-78)


def _log_ratio(n: _Ball, a: mpq, b: mpq) -> _Ball:
    """log Γ(n + a) - log Γ(n + b) + a - b, in a form in which nothing large cancels."""
    x, y, gap = n.plus(_constant(a)), n.plus(_constant(b)), _constant(a - b)
    over_y = y.reciprocal()
    step = gap.times(over_y)
    log_step = _Ball(1.0, 0.0, 0.0).plus(step).log()
    # For a tiny step, 1 + step would lose its last digits.
    tiny = np.abs(step.high) < 2.0**-22
    rest = step.high * step.high * (step.high / 3 - 0.5 - step.high * step.high / 4)
    series = _normal(step.high, step.low + rest, 2 * step.error + np.abs(rest) * 2.0**-49)
    log_step = _Ball(*(np.where(tiny, *pair) for pair in zip(series, log_step, strict=True)))
    main = gap.times(y.log()).plus(n.plus(_constant(a - mpq(1, 2))).times(log_step))
    return main.plus(_stirling_rest(x.reciprocal())).plus(_stirling_rest(over_y), -1)


@cache
def _powers_of_two() -> tuple[Floats, _Ball]:
    """2^(j/1024) in two doubles, and the logarithm of one such step."""
    ratio, power, table = (Value(2) ** mpq(1, _STEPS)).bounds(45)[0], mpq(1), []
    for _ in range(_STEPS):
        table.append(two_doubles(power))
        power = mpq(int(power * ratio * 2**140), 2**140)
    return np.array(table).T.copy(), _constant(Value(2).log() / _STEPS)


def _exp(x: _Ball) -> Doubles:
    (table, table_low), step = _powers_of_two()
    usable = (np.abs(x.high) < 2.0**38) & (x.error < 2.0**-30)
    count = np.rint(np.where(usable, x.high, 0) / step.high)
    u, u_low, error = x.plus(_Ball(count, 0.0, 0.0).times(step), -1)
    # |u| is below 2^-11, so the terms from u² on are right to 2^-74 in plain doubles.
    rest = u_low * (1 + u) + u * u * (0.5 + u * (1 / 6 + u * (1 / 24 + u * (1 / 120 + u / 720))))
    twos, index = np.divmod(count.astype(np.int64), _STEPS)
    growth = _Ball(1.0, 0.0, 0.0).plus(_normal(u, rest, 2 * error + 2.0**-73))
    high, low, error = growth.times(_Ball(table[index], table_low[index], 2.0**-104))
    return Doubles(high, low, np.where(usable, error * INFLATION, np.nan), twos)


@np.errstate(all="ignore")
def terms_at(ratio: Ratio, positions: Any, enclose: Callable[[int], Enclosure]) -> Doubles | None:
    """The terms at increasing whole `positions`, for as many upper as lower parameters.

    `enclose` gives single terms, which fix the constant factor.
    """
    parameters = [*ratio.upper, *ratio.lower]
    near = doubles.terms(ratio, _FIRST + 1, enclose)
    if near is None or len(ratio.upper) != len(ratio.lower) or max(parameters, default=0) > 2**30:
        return None
    pairs = list(zip(sorted(ratio.upper), sorted(ratio.lower), strict=True))
    log_z = _constant(Value(ratio.z).log()) if ratio.z != 1 else None

    def unscaled(block: Any) -> Doubles:
        n = _Ball(np.where(block < _LARGEST, block, math.nan), 0.0, 0.0)
        result = n.times(log_z) if log_z else _Ball(0 * n.high, 0.0, 0.0)
        for a, b in pairs:
            result = result.plus(_log_ratio(n, a, b))
        return _exp(result)

    cut = int(np.searchsorted(positions, _FIRST))
    far = np.concatenate([[_FIRST], positions[cut:]])
    shape = doubles.joined([unscaled(far[i : i + _BLOCK]) for i in range(0, len(far), _BLOCK)])
    first = shape.take(slice(1))
    inverse = Doubles(*_Ball(*first[:3]).reciprocal(), -first.exponent)
    scale = doubles.multiplied(near.take(slice(_FIRST, None)), inverse)
    rest = doubles.multiplied(shape.take(slice(1, None)), scale)
    return doubles.joined([near.take(positions[:cut]), rest])
