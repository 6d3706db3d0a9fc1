"""The grid and the precision of `sinc.py`. Only the length of a step is proven here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.beta.orders.estimates import Bump, pooled, reach, short_odds
from exactstat.beta.orders.layout import longest_step, shortened

# The sums in `limbs.py` are exact for up to so many samples, in so many limbs of so many bits.
MOST_SAMPLES, MOST_LIMBS, LIMB = 1024, 24, 20
# With no more laws, too few points can be skipped to pay for finding them.
_FEW_LAWS = 4
# A result may fall this far short of the bits asked for, which include guard bits.
SPARE_BITS = 14


class Samples(NamedTuple):
    """The odds first·(1 + step)^k for k < size.

    The laws are densest near k = centre, and the first `skipped` points add next to nothing.
    The trapezoid rule errs by a relative 2^-rule_bits. Each F comes from every point or every
    second one, by `stride`, at which rate a density's spectrum is cut below 2^-(sinc_bits + 2).
    """

    first: mpq
    step: mpq
    size: int
    centre: int
    skipped: int
    stride: int
    limbs: int
    rule_bits: int
    sinc_bits: int

    def cost(self, laws: int, layers: int = 1) -> float:
        """In terms of the series. Each of the `layers` of integrals reads the whole kernel."""
        size, limbs, taken = self.size, self.limbs, (self.size - self.skipped) / self.stride
        each = laws * (0.04 + taken / 10_000)
        return (
            700 + 120 * limbs + size * (3 + limbs * (limbs * (0.1 + each) + layers * taken / 600))
        )


def samples(
    laws: Sequence[Bump], bits: int, rarity: int, branch: Bump | None = None
) -> Samples | None:
    """One grid that holds all of every law, for a chance near 2^-rarity, if it is short.

    It is for the best arm, unless a tree gives shapes that no `branch` passes with its laws pooled.
    """
    rule_bits, sinc_bits = max(bits - 2, 8), max(bits + rarity + len(laws).bit_length() - 5, 64)
    if sinc_bits > LIMB * MOST_LIMBS:
        return None
    whole, sharpest = pooled(laws), branch or Bump(*map(max, zip(*laws, strict=True)))
    for_rule, for_sinc = longest_step(whole, rule_bits), longest_step(sharpest, sinc_bits) / 2
    stride = 2 if for_sinc > 1.8 * for_rule else 1
    step = shortened(min(for_rule, for_sinc / stride))
    depth, h = sinc_bits * math.log(2), math.log1p(float(step))
    low = high = centre = whole.mode
    for law, other in zip(laws, reversed(laws), strict=True):
        if law.mode > high or law.fall(high) < depth:
            high = law.top(depth)
        if other.mode < low or other.fall(low) < depth:
            low = reach(other.fall, other.mode, -other.spread, depth)
    size = int((high - low) / h) + 3
    limbs = -(-(sinc_bits + size.bit_length() + 3) // LIMB)
    if not 32 <= size <= MOST_SAMPLES or limbs > MOST_LIMBS:
        return None
    first = short_odds(low, step.denominator.bit_length())

    def fall(t: float) -> float:
        """Of the product of all F but the least."""
        falls = [law.fall(t) for law in laws if t < law.mode]
        return sum(falls) - max(falls, default=0)

    skips = branch is None and len(laws) > _FEW_LAWS
    start = reach(fall, centre, -whole.spread, depth) if skips else low
    places = [max(int((t - low) / h), 0) for t in (centre, start)]
    return Samples(first, step, size, places[0], places[1], stride, limbs, rule_bits, sinc_bits)
