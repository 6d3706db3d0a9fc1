"""The normal quantile of a confidence interval, between two proven fractions."""

from __future__ import annotations

from functools import lru_cache
from statistics import NormalDist

from gmpy2 import mpq

from exactstat.arith.tree.functions import PI, series
from exactstat.arith.tree.value import Value

_PLAIN_LEVEL = mpq(1, 10**6)


def _mass_within(z: mpq) -> Value:
    """P(|Z| <= z)."""
    return (2 / PI).sqrt() * z * Value(-z * z / 2).exp() * series([], [mpq(3, 2)], z * z / 2)


@lru_cache(maxsize=64)
def two_sided_quantile(level: mpq) -> tuple[mpq, mpq]:
    """Bounds on the z with P(|Z| <= z) = level, within a relative 2^-56."""
    if _PLAIN_LEVEL < level < 1 - _PLAIN_LEVEL:
        # One step of Newton's method mends the last bits of a guess in floats.
        normal = NormalDist()
        guess = -normal.inv_cdf(float((1 - level) / 2))
        step = float(level - _mass_within(mpq(guess))) / (2 * normal.pdf(guess))
        low, high = ((mpq(guess) + mpq(step)) * (1 + mpq(side, 2**57)) for side in (-1, 1))
        if _mass_within(low) < level < _mass_within(high):
            return low, high
    low, high = level, 2 * level  # the density is below 1/2, so z is above the level
    while _mass_within(high) < level:
        low, high = high, 2 * high
    for _ in range(56):
        middle = (low + high) / 2
        low, high = (middle, high) if _mass_within(middle) < level else (low, middle)
    return low, high
