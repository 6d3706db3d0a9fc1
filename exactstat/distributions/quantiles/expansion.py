"""A continuous quantile from one tail and one density, at a guess that is already near it.

The density of each family obeys Pearson's equation. About the guess x, and in a unit R, the ratio
g(w) = f(x + Rw)/f(x) therefore has (1 + b₁w + b₂w²) g' = (a₀ + a₁w) g. R is so small that
|a₀|, |b₁| <= 1/4, |b₂| <= 1/16 and |a₁| <= 1/8. Then |g'/g| <= 6/11 on the unit disc, so there
1/2 < g < 2.

The mass from x to x + Rw is R f(x) G(w), where G is the integral of g. Its slope is above 1/2, so
a w at which G is within ε of its target is within 2ε of the root.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.tree.functions import as_node
from exactstat.special.narrow.pearson import LogSlope, density_about
from exactstat.special.narrow.taylor import magnitude
from exactstat.special.with_exp import enclosed

if TYPE_CHECKING:
    from exactstat.distributions.continuous import ContinuousDistribution

# A guess must be within 2^-this of the unit, and is expected to be within 2^-_USUAL_GAIN.
_LEAST_GAIN, _USUAL_GAIN = 6, 16
_SPARE_BITS = 6


def from_guess(
    law: ContinuousDistribution, x: mpq, q: mpq, upper: bool, bits: int
) -> Enclosure | None:
    """The point whose lower or `upper` tail is q, or None if x is too far from it."""
    taylor = density_about(cast(LogSlope, law._log_slope()), x)
    linear, square = (max(map(magnitude, row)) for row in (taylor.first, taylor.second))
    unit = -2 - max(linear, -(-square // 2))

    tail = as_node(law._tail(x, upper)).enclosure(bits + 4)
    missing = total([enclose_fraction(q, bits + 4), tail.negated()], bits + 4)
    density = enclosed(law._density(x), max(bits - _USUAL_GAIN, 32))
    target = (missing.negated() if upper else missing).times(density.reciprocal(bits), bits)
    if (gain := min(unit - target.magnitude - 1, bits // 2)) < _LEAST_GAIN:
        return None

    # The root is well within this smaller unit, in which the series is short.
    unit -= gain
    integral = taylor.scaled(mpq(2) ** unit).integral(max(bits + _SPARE_BITS - gain, 8))
    _, point, error = integral
    low, high, _ = target.on_grid(unit - point)
    w = excess = mpz(0)
    for _ in range(point // gain + 3):
        w -= excess
        if abs(excess := integral.at(w) - low) < error:
            break
    radius = 2 * (abs(excess) + (high - low) + error)
    if abs(w) >> point or radius >> point + gain - 1:
        return None
    step = Enclosure(w - radius, w + radius, unit - point)
    # A narrow law gives more bits than were asked for, and a distance from 1 may need them.
    work = point + max(magnitude(x) - unit, 0)
    return total([enclose_fraction(x, work), step], work)
