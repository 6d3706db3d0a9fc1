"""An interval estimate, and the outward rounding of its ends."""

from __future__ import annotations

import math
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal

_EDGE = mpq(1, 10**30)


class Interval(NamedTuple):
    """An interval estimate: a named tuple of floats, whose ends are rounded outward.

    Attributes
    ----------
    low, high : float
        The two ends.
    slack : float
        Each end is within this distance of the true one.

    Examples
    --------
    >>> low, high, slack = xs.Interval(0.25, 0.75, 1e-9)
    >>> high - low
    0.5
    """

    low: float
    high: float
    slack: float


def read_level(level: object) -> mpq:
    share = read_real("level", level, position=True)
    if not isinstance(share, mpq) or not _EDGE <= share <= 1 - _EDGE:
        raise refusal("level", level, "must be a fraction from 1e-30 to 1 - 1e-30, such as 0.95")
    return share


def float_above(x: mpq) -> float:
    """The least double that is not below x."""
    near = exact_double(x)
    return math.nextafter(near, math.inf) if x > near else near


def outward(low: tuple[mpq, mpq], high: tuple[mpq, mpq]) -> Interval:
    """The Interval for two ends, each known to lie between two fractions."""
    below, above = 0.0 - float_above(-low[0]), float_above(high[1])
    if math.isinf(above - below):
        return Interval(below, above, math.inf)
    return Interval(below, above, float_above(max(low[1] - mpq(below), mpq(above) - high[0])))
