"""The sinc grid and its precision. Only the length of a step is proven here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.beta.orders.estimates import LogitBeta, dyadic_odds, level_crossing, pooled
from exactstat.beta.orders.trapezoid.panels import dyadic_step, longest_step

# The sums in `limbs.py` are exact for up to so many points, in so many limbs of so many bits.
MOST_POINTS, MOST_LIMBS, LIMB = 1024, 24, 20
# With no more laws, too few points can be skipped to pay for finding them.
_FEW_LAWS = 4
# A result may fall this far short of the bits asked for, which include guard bits.
SPARE_BITS = 14


class SincGrid(NamedTuple):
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


def plan_grid(
    laws: Sequence[LogitBeta], bits: int, neg_log2_p: int, branch: LogitBeta | None = None
) -> SincGrid | None:
    """One grid that holds all of every law, for a probability near p, if it is short.

    It is for the best arm, unless a tree gives shapes that no `branch` passes with its laws pooled.
    """
    rule_bits, sinc_bits = max(bits - 2, 8), max(bits + neg_log2_p + len(laws).bit_length() - 5, 64)
    if sinc_bits > LIMB * MOST_LIMBS:
        return None
    whole, narrowest = pooled(laws), branch or LogitBeta(*map(max, zip(*laws, strict=True)))
    for_rule, for_sinc = longest_step(whole, rule_bits), longest_step(narrowest, sinc_bits) / 2
    stride = 2 if for_sinc > 1.8 * for_rule else 1
    step = dyadic_step(min(for_rule, for_sinc / stride))
    depth, h = sinc_bits * math.log(2), math.log1p(float(step))
    low = high = centre = whole.mode
    for law, other in zip(laws, reversed(laws), strict=True):
        if law.mode > high or law.log_drop(high) < depth:
            high = law.upper_quantile(depth)
        if other.mode < low or other.log_drop(low) < depth:
            low = level_crossing(other.log_drop, other.mode, -other.laplace_sd, depth)
    size = int((high - low) / h) + 3
    limbs = -(-(sinc_bits + size.bit_length() + 3) // LIMB)
    if not 32 <= size <= MOST_POINTS or limbs > MOST_LIMBS:
        return None
    first = dyadic_odds(low, step.denominator.bit_length())

    def log_drop(t: float) -> float:
        """Of the product of all F but the least."""
        drops = [law.log_drop(t) for law in laws if t < law.mode]
        return sum(drops) - max(drops, default=0)

    skips = branch is None and len(laws) > _FEW_LAWS
    start = level_crossing(log_drop, centre, -whole.laplace_sd, depth) if skips else low
    places = [max(int((t - low) / h), 0) for t in (centre, start)]
    return SincGrid(first, step, size, places[0], places[1], stride, limbs, rule_bits, sinc_bits)
