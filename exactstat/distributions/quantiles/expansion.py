"""A continuous quantile from one tail and one density, at a guess that is already near it.

The density of each family obeys Pearson's equation. About the guess x, and in a unit R, the ratio
g(w) = f(x + Rw)/f(x) therefore has (1 + b₁w + b₂w²) g' = (a₀ + a₁w) g. R is so small that
|a₀|, |b₁| <= 1/4 and |a₁|, |b₂| <= 1/16. Then |g'/g| <= 5/11 on the unit disc, so there
1/2 < |g| < 2, and by Cauchy's estimate each Taylor coefficient is below 2 in size.

The mass from x to x + Rw is R f(x) G(w), where G is the integral of g. Its slope is above 1/2, so
a w at which G is within ε of its target is within 2ε of the root.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.tree.functions import as_node
from exactstat.special.with_exp import enclosed

if TYPE_CHECKING:
    from exactstat.distributions.continuous import ContinuousDistribution

# A guess must be within 2^-this of the unit, and is expected to be within 2^-_USUAL_GAIN.
_LEAST_GAIN, _USUAL_GAIN = 6, 16
_SPARE_BITS = 10
# In fixed point G is off by under this many units: see `_integral`.
_ROUNDING = 32


def _integral(equation: list[mpz], terms: int, point: int) -> list[mpz]:
    """The coefficients of G(w)/w in units of 2^-point, last first.

    A step passes on at most 5/16 of the earlier errors, and adds under 6 units. So each is off by
    under 10 units, and for |w| <= 1/2 Horner's rule by under 22.
    """
    a0, a1, b1, b2 = equation
    before, last = mpz(0), mpz(1) << point
    coefficients = [last]
    for n in range(terms - 1):
        following = (a0 - n * b1) * last + (a1 - (n - 1) * b2) * before
        before, last = last, (following >> point) // (n + 1)
        coefficients.append(last // (n + 2))
    return coefficients[::-1]


def _size(x: mpq) -> int:
    """An m with |x| < 2^m. For 0 it is far below any that counts."""
    return x.numerator.bit_length() - x.denominator.bit_length() + 1 if x else -(1 << 40)


def from_guess(
    law: ContinuousDistribution, x: mpq, q: mpq, upper: bool, bits: int
) -> Enclosure | None:
    """The point whose lower or `upper` tail is q, or None if x is too far from it."""
    (p0, p1), (q0, q1, q2) = cast("tuple[tuple[mpq, ...], ...]", law._log_slope())
    scale = q0 + (q1 + q2 * x) * x
    equation = [(p0 + p1 * x) / scale, p1 / scale, (q1 + 2 * q2 * x) / scale, q2 / scale]
    degrees = 1, 2, 1, 2
    unit = -2 - max([-(-_size(c) // n) for c, n in zip(equation, degrees, strict=True)])
    point = bits + _SPARE_BITS
    fixed = []
    for c, n in zip(equation, degrees, strict=True):
        shift = point + n * unit
        fixed.append((c.numerator << max(shift, 0)) // (c.denominator << max(-shift, 0)))

    tail = as_node(law._tail(x, upper)).enclosure(bits + 4)
    missing = total([enclose_fraction(q, bits + 4), tail.negated()], bits + 4)
    density = enclosed(law._density(x), max(bits - _USUAL_GAIN, 32))
    target = (missing.negated() if upper else missing).times(density.reciprocal(bits), bits)
    if (gain := min(unit - target.magnitude - 1, point // 2)) < _LEAST_GAIN:
        return None
    low, high, _ = target.on_grid(unit - point)

    # For |w| <= 2^-gain, the terms that are left out come to under 1 unit.
    coefficients = _integral(fixed, point // gain + 1, point)
    w = excess = mpz(0)
    for _ in range(len(coefficients) + 2):
        w -= excess
        mass = mpz(0)
        for coefficient in coefficients:
            mass = (mass + coefficient) * w >> point
        if abs(excess := mass - low) < _ROUNDING:
            break
    radius = 2 * (abs(excess) + (high - low) + _ROUNDING)
    if max(abs(w), radius).bit_length() > point - gain:
        return None
    step = Enclosure(w - radius, w + radius, unit - point)
    # A narrow law gives more bits than were asked for, and a distance from 1 may need them.
    work = point + max(_size(x) - unit, 0)
    return total([enclose_fraction(x, work), step], work)
