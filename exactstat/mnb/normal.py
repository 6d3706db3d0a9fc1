"""The normal quantile of a confidence interval, between two proven fractions."""

from __future__ import annotations

from functools import lru_cache

from gmpy2 import mpq

from exactstat.arith.functions import PI, series
from exactstat.arith.value import Value


def _mass_within(z: mpq) -> Value:
    """P(|Z| <= z)."""
    return (2 / PI).sqrt() * z * Value(-z * z / 2).exp() * series([], [mpq(3, 2)], z * z / 2)


@lru_cache(maxsize=64)
def two_sided_quantile(level: mpq) -> tuple[mpq, mpq]:
    """Bounds on the z with P(|Z| <= z) = level, within a relative 2^-56."""
    low, high = level, 2 * level  # the density is below 1/2, so z is above the level
    while _mass_within(high) < level:
        low, high = high, 2 * high
    for _ in range(56):
        middle = (low + high) / 2
        low, high = (middle, high) if _mass_within(middle) < level else (low, middle)
    return low, high
