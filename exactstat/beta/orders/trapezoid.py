"""P(arm j is the best) = ∫ f_j Π_{i≠j} F_i dt, by the trapezoid rule in t = logit u.

The rule's error has a proven bound, and all arms share its points.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith import via_mpfr
from exactstat.arith.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.beta.orders.curves import Grid, around, curve
from exactstat.beta.orders.estimates import (
    Bump,
    Fractions,
    bumps,
    check_shapes,
    pooled,
    reach,
    short_odds,
)
from exactstat.beta.orders.series import Scaled

_BELOW_TWO_PI = mpq(628, 100)
_ABOVE_LOG_TWO = mpq(6932, 10_000)
_LONGEST_STEP = mpq(1, 8)


class Window(NamedTuple):
    """The range of t that holds an arm's integral."""

    low: float
    high: float
    arm: int


class Layout(NamedTuple):
    """Windows that overlap form a stretch, which has one grid."""

    cost: int
    step: mpq
    stretches: list[list[Window]]


def _decay(frequency: mpq, size: mpq) -> mpq:
    """At most ωθ + size·log cos θ, for one θ in (0, 1)."""
    z = float(min(frequency / size, mpq(1000)))
    angle = mpq(z / math.hypot(1, z))
    return frequency * angle - size * angle**2 / (2 - angle**2)


def _step(shapes: Fractions, bits: int) -> mpq:
    """A short δ such that the rule with h = log(1 + δ) has a relative error below 2^-bits."""
    a, b = (sum(column, mpq(0)) for column in zip(*shapes, strict=True))
    depth = (bits + 2) * _ABOVE_LOG_TWO
    guess = math.log(2 * math.pi * pooled(bumps(shapes)).spread / math.sqrt(2 * float(depth)))
    while True:
        step = min(short_odds(guess, 6), _LONGEST_STEP)
        frequency = _BELOW_TWO_PI / step
        if _decay(frequency, a) + _decay(frequency, b) >= depth:
            return step
        guess = math.log(float(step)) - 0.05


def _window(laws: Sequence[Bump], arm: int, depth: float) -> Window:
    """`laws` go by falling mode. Arm j wins where it meets those that it must overtake."""
    own, rivals = laws[arm], [(law, law.mode) for i, law in enumerate(laws) if i != arm]
    meeting = own
    for law, mode in rivals:
        if mode > meeting.mode:
            meeting = pooled([meeting, law])
    peak = meeting.mode

    def fall(t: float) -> float:
        return own.fall(t) + sum([law.fall(t) for law, mode in rivals if t < mode])

    # e^-fall overstates each F, and less so further right.
    slack = sum(
        math.log(2 + 4 * math.sqrt(max(law.fall(min(peak, mode)), 0)) + 1 / law.beta)
        for law, mode in rivals
        if mode > peak - law.spread
    )
    low = reach(fall, peak, -meeting.spread, depth)
    return Window(low, reach(fall, peak, meeting.spread, depth + slack), arm)


def layout(shapes: Fractions, arms: Sequence[int], bits: int) -> Layout:
    """The grids for the wanted `arms`, among `shapes` that go by falling mean."""
    check_shapes(shapes)
    laws, step = bumps(shapes), _step(shapes, bits)
    stretches: list[list[Window]] = []
    length, end = 0.0, -math.inf
    for window in sorted([_window(laws, arm, bits * math.log(2)) for arm in arms]):
        if window.low > end:
            stretches.append([])
        stretches[-1].append(window)
        length += max(window.high - max(window.low, end), 0)
        end = max(end, window.high)
    points = int(length / float(step)) + 30 * len(stretches)
    return Layout(points * len(set(shapes)) * (bits // 2), step, stretches)


def _sum(heights: Sequence[Scaled], error: int, bits: int) -> Enclosure:
    """The sum over a whole grid of a log-concave function, from a part that holds its peak."""
    unit = max([exponent + m.bit_length() for m, exponent in heights]) - bits
    unit -= len(heights).bit_length()
    inside = sum([m << max(e - unit, 0) >> max(unit - e, 0) for m, e in heights])
    parts = [around((inside, unit), error, bits)]
    for inner, outer in (heights[1::-1], heights[-2:]):
        # Beyond an end, the heights fall at least as fast as they did at it.
        last = around(outer, error, bits)
        drop = total([around(inner, error, bits), last.negated()], bits)
        if drop.low <= 0:
            raise Imprecise
        tail = last.times(last, 16).times(drop.reciprocal(16), 16)
        parts.append(tail._replace(low=mpz(0)))
    return total(parts, bits)


def _stretch(
    shapes: Fractions, windows: Sequence[Window], step: mpq, accuracy: int
) -> dict[int, Enclosure]:
    h = math.log1p(float(step))
    start = windows[0].low - 2 * h
    spans = {
        arm: (int((low - start) / h) - 1, int((high - start) / h) + 3) for low, high, arm in windows
    }
    size = max([stop for _, stop in spans.values()])
    bits = accuracy + (6 * size * len(shapes)).bit_length()
    first = short_odds(start, step.denominator.bit_length())
    grid = Grid(first, step, size, max([alpha + beta for alpha, beta in shapes]), bits)
    needed = dict.fromkeys(shapes, 0) | {shapes[arm]: stop for arm, (_, stop) in spans.items()}
    by_law = {law: curve(*law, grid, stop) for law, stop in needed.items()}
    curves = [by_law[law] for law in shapes]
    products = []
    for column in zip(*[c.mass for c in curves], strict=True):
        mantissas, exponents = zip(*column, strict=True)
        m = math.prod(mantissas) << 2 * bits
        excess = m.bit_length() - 2 * bits
        products.append((m >> excess, sum(exponents) + excess - 2 * bits))
    spacing = via_mpfr.log1p(enclose_fraction(step, bits), bits)
    rule = Enclosure((mpz(1) << accuracy) - 2, (mpz(1) << accuracy) + 2, -accuracy)
    results = {}
    for arm, (begin, stop) in spans.items():
        density, mass, _ = curves[arm]
        rows = zip(density[begin:stop], products[begin:stop], mass[begin:stop], strict=True)
        heights = [(f * p // m, e + d - c) for (f, e), (p, d), (m, c) in rows]
        error = sum([c.error for c in curves]) + 4
        results[arm] = _sum(heights, error, bits).times(spacing, bits).times(rule, bits)
    return results


def enclose_by_trapezoids(shapes: Fractions, chosen: Layout, bits: int) -> dict[int, Enclosure]:
    results: dict[int, Enclosure] = {}
    for windows in chosen.stretches:
        results |= _stretch(shapes, windows, chosen.step, bits)
    return results
