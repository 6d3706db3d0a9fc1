"""The change of variable t = s + 2r sinh s, which shortens the long tails of small shapes.

It is nearly the identity wherever a density bends, and grows exponentially where each is nearly
exponential. `docs/proofs-orders.md` derives the bounds, under "Long tails".
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Imprecise, enclose_fraction, total, within
from exactstat.beta.orders.estimates import Fractions, LogitBeta

# Where |t| < log 2S, the map takes Im s = y to an Im t below y times this.
_STRETCH = 1.16
_FARTHEST = 300


def rate(laws: Sequence[LogitBeta]) -> mpq:
    """A power of two r <= 1/(16 S), where S is the largest of 1 and each α + β."""
    largest = max(1, *map(sum, laws)) * (1 + 2.0**-40)
    return mpq(1, 16 << math.ceil(math.log2(largest)))


def longest_warped_step(law: LogitBeta, count: int, bits: int) -> float:
    """A δ with E >= (bits + 2) log 2 at every ω above 2π/δ, for `count` laws that pool to `law`.

    Each height y gives a bound. The constants have margins far above the rounding.
    """
    alpha, beta = law

    def step(y: float) -> float:
        theta, eta = (_STRETCH * y * shape / (alpha + beta) for shape in law)
        if max(theta, eta) > 1.5:
            return 0.0
        growth = alpha * _log_secant(eta) + beta * _log_secant(theta)
        return 6.28 * y / ((bits + 2) * 0.6932 + growth + count * math.log(4 / math.cos(y)))

    return max([step(1.5 * 0.9**k) for k in range(24)])


def _log_secant(angle: float) -> float:
    """-log cos, to a small relative error however small the angle."""
    return -math.log1p(-2 * math.sin(angle / 2) ** 2)


def place_of(t: float, r: mpq, h: float) -> int:
    """The least whole k that the map takes s = kh to t or beyond."""
    reach, twice = int(_FARTHEST / h), float(2 * r)
    places = range(-reach, reach)
    return bisect_left(places, t, key=lambda k: k * h + twice * math.sinh(k * h)) - reach


@lru_cache(maxsize=2)
def _logarithms(first: mpq, step: mpq, size: int, r: mpq, point: int) -> list[list[int]]:
    """log(1 + e^-t), log(1 + e^t) and log dt/ds at each point, to 4 units of 2^-point."""
    growth = 1 + step
    largest = max(int(r / first), int(r * first * growth**size), 2 * _FARTHEST)
    bits = point + largest.bit_length() + size.bit_length() + 8
    s, h = (via_mpfr.log(enclose_fraction(x, bits), bits) for x in (first, growth))
    ratio = growth.numerator, growth.denominator
    rising = enclose_fraction(r * first, bits).successive(repeat(ratio, size - 1), bits)
    falling = enclose_fraction(r / first, bits).successive(repeat(ratio[::-1], size - 1), bits)
    columns: list[list[int]] = [[], [], []]
    for p, q in zip(rising, falling, strict=True):
        t = total([s, p, q.negated()], bits)
        is_left = t.high < 0
        far = t.negated() if is_left else t
        if far.on_grid(0).low > point:
            near = within(-point)
        else:
            near = via_mpfr.log1p(via_mpfr.exp(far.negated(), point + 8), point + 8)
        pair = near, total([far, near], bits)
        slope = via_mpfr.log(total([ONE, p, q], bits), bits)
        for column, x in zip(columns, (*pair[:: -1 if is_left else 1], slope), strict=True):
            low, high, _ = x.on_grid(-point)
            if high - low > 4:
                raise Imprecise
            column.append(int(low))
        s = total([s, h], bits)
    return columns


def log_samples(
    shapes: Fractions, first: mpq, step: mpq, size: int, r: mpq, bits: int
) -> Iterator[list[int]]:
    """For each law, log2 of f(t) dt/ds at each point, less a constant, to 3 units of 2^-bits.

    Beyond either end, it falls by at least 32/size in its natural logarithm at each step.
    """
    point = bits + 8 + int(max(map(sum, shapes)) + 1).bit_length()
    lefts, rights, slopes = _logarithms(first, step, size, r, point)
    # At each end the other end's exponential must be below 1.
    if r * first * (1 + step) > 1 or r > first * (1 + step) ** (size - 2):
        raise Imprecise
    fine = max(lefts[0], rights[-1], slopes[0], slopes[-1]).bit_length() - point + bits + 4
    work = fine + point
    scale = 1 / via_mpfr.log(enclose_fraction(mpq(2), work), work).bounds()[0] * (mpz(1) << fine)
    shift = fine + point - bits
    jacobians = [int(scale) * x >> shift for x in slopes]
    # Later steps lower log f by at least half of what the last did, and raise log dt/ds by under
    # 1/8. So the last must lower it by 2 (32/size + 1/8), and 3 is above 2/log 2.
    least = 3 * ((32 << bits) // size + (1 << bits - 3))
    for alpha, beta in shapes:
        a, b = int(alpha * scale), int(beta * scale)
        drops = [a * u + b * v >> shift for u, v in zip(lefts, rights, strict=True)]
        if min(drops[0] - drops[1], drops[-1] - drops[-2]) < least:
            raise Imprecise
        yield [x - drop for x, drop in zip(jacobians, drops, strict=True)]
