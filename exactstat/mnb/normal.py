"""The normal quantile between two proven fractions, and the score interval that uses it."""

from __future__ import annotations

from functools import lru_cache
from statistics import NormalDist

from gmpy2 import mpq

from exactstat.arith.interval import Interval, outward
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


def score_interval(
    mean: mpq, variance: mpq, n: mpq, extremes: tuple[mpq, mpq], level: mpq
) -> Interval:
    """Wilson's interval, for the mean of n observations that may take any values within `extremes`.

    An end lies a distance δ towards an extreme that is D away. Moving the share δ/D of the sample
    to that extreme gives the mean a variance of (1 - δ/D)(variance + δD/n), and δ is z times the
    root of that. So δ solves a quadratic, and grows with z.
    """

    def distance(z: mpq, room: mpq) -> Value:
        if not room:
            return Value(0)
        a, c = 1 + z * z / n, z * z * variance
        b = z * z * room / n - c / room
        return (b + Value(b * b + 4 * a * c).sqrt()) / (2 * a)

    least, most = two_sided_quantile(level)
    below, above = (
        (distance(least, room).bounds(20)[0], distance(most, room).bounds(20)[1])
        for room in (mean - extremes[0], extremes[1] - mean)
    )
    return outward((mean - below[1], mean - below[0]), (mean + above[0], mean + above[1]))
