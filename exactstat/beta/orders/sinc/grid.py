"""The sinc grid and its precision. Only the length of a step is proven here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.beta.orders.estimates import LogitBeta, dyadic_odds, level_crossing, pooled
from exactstat.beta.orders.sinc.warp import longest_warped_step, place_of, rate
from exactstat.beta.orders.trapezoid.panels import dyadic_step, longest_step

# The bounds hold for up to so many points, in so many limbs of so many bits.
MOST_POINTS, MOST_LIMBS, LIMB = 4096, 24, 20
# With no more laws, too few points can be skipped to pay for finding them.
_FEW_LAWS = 4
# A grid is warped only if it has so many points, over so wide a range of t. A warped grid spans
# several units of s, so it cannot have a shorter step.
_LONG, _LONG_TAILS, _SHORTEST_WARPED = 500, 20, 1 / 256
# A result may fall this far short of the bits asked for, which include guard bits.
SPARE_BITS = 14


class SincGrid(NamedTuple):
    """The odds first·(1 + step)^k for k < size.

    The laws are densest near k = centre, and the first `skipped` points add next to nothing.
    The trapezoid rule errs by a relative 2^-rule_bits. Each F comes from every point or every
    second one, by `stride`, at which rate a density's spectrum is cut below 2^-(sinc_bits + 2).

    With a `warp` r, those are the points e^s, for t = s + 2r sinh s, and the rule's error is
    absolute.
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
    warp: mpq = mpq(0)

    @property
    def rule_error(self) -> float:
        """What the trapezoid rule adds to the absolute error, in units of the last limb."""
        return 2.0 ** (LIMB * self.limbs - self.rule_bits) if self.warp else 0.0

    def cost(self, laws: int, layers: int = 1) -> float:
        """In terms of the series. Each of the `layers` of integrals reads the whole kernel."""
        size, limbs, taken = self.size, self.limbs, (self.size - self.skipped) / self.stride
        each, sample = laws * (0.04 + taken / 10_000), 80 + 2 * laws if self.warp else 3
        point = sample + limbs * (limbs * (0.1 + each) + layers * taken / 600)
        return 700 + 120 * limbs + size * point


def _step(for_rule: float, for_sinc: float) -> tuple[mpq, int]:
    """The step and the stride. Interpolation needs half the step that the rule would."""
    stride = 2 if for_sinc > 3.6 * for_rule else 1
    return dyadic_step(min(for_rule, for_sinc / 2 / stride)), stride


def _range(laws: Sequence[LogitBeta], depth: float) -> tuple[float, float]:
    """Two values of t, outside which each law has less than e^-depth."""
    low = high = pooled(laws).mode
    for law, other in zip(laws, reversed(laws), strict=True):
        if law.mode > high or law.log_drop(high) < depth:
            high = law.upper_quantile(depth)
        if other.mode < low or other.log_drop(low) < depth:
            low = level_crossing(other.log_drop, other.mode, -other.laplace_sd, depth)
    return low, high


def _limbs(size: int, sinc_bits: int) -> int | None:
    limbs = -(-(sinc_bits + size.bit_length() + 3) // LIMB)
    return limbs if 32 <= size <= MOST_POINTS and limbs <= MOST_LIMBS else None


def _warped_grid(
    laws: Sequence[LogitBeta],
    whole: tuple[LogitBeta, int],
    narrowest: tuple[LogitBeta, int],
    bits: int,
) -> SincGrid | None:
    """`whole` is summed and `narrowest` interpolated. Each is so many laws, pooled."""
    step, stride = _step(longest_warped_step(*whole, bits), longest_warped_step(*narrowest, bits))
    if step < _SHORTEST_WARPED:
        return None
    r, h = rate(laws), math.log1p(float(step))
    # dt/ds raises the last samples a little.
    start, stop = (place_of(t, r, h) for t in _range(laws, bits * math.log(2) + 3))
    if not (limbs := _limbs(size := stop - start + 2, bits)):
        return None
    first = dyadic_odds((start - 1) * h, step.denominator.bit_length())
    return SincGrid(first, step, size, 0, 0, stride, limbs, bits, bits, r)


def plan_grid(
    laws: Sequence[LogitBeta],
    bits: int,
    neg_log2_p: int,
    branch: LogitBeta | None = None,
    *,
    raised: bool = False,
) -> SincGrid | None:
    """One grid that holds all of every law, for a probability near p, if it is short.

    It is for the best arm, unless a tree gives shapes that no `branch` passes with its laws pooled.
    If `raised`, any one law may have 1 more in its α.
    """
    rule_bits, sinc_bits = max(bits - 2, 8), max(bits + neg_log2_p + len(laws).bit_length() - 5, 64)
    if sinc_bits > LIMB * MOST_LIMBS:
        return None
    whole, narrowest = pooled(laws), branch or LogitBeta(*map(max, zip(*laws, strict=True)))
    if raised:
        narrowest = narrowest._replace(alpha=narrowest.alpha + 1)
    held = [*laws, *[LogitBeta(alpha + 1, beta) for alpha, beta in laws if raised]]
    whole, depth = whole._replace(alpha=whole.alpha + raised), sinc_bits * math.log(2)
    low, high = _range(held, depth)
    step, stride = _step(longest_step(whole, rule_bits), longest_step(narrowest, sinc_bits))
    h, centre = math.log1p(float(step)), whole.mode
    size = int((high - low) / h) + 3
    if size > _LONG and high - low > _LONG_TAILS:
        warped = _warped_grid(
            held, (whole, len(laws)), (narrowest, len(laws) if branch else 1), sinc_bits
        )
        if warped and (size > MOST_POINTS or 1.3 * warped.size < size):
            return warped
    if not (limbs := _limbs(size, sinc_bits)):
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
