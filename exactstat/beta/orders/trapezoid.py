"""P(arm j is the best) = ∫ f_j Π_{i≠j} F_i dt, by the trapezoid rule in t = logit u.

The rule's error has a proven bound, and all arms share its points. `docs/orders.md` derives the
bound, under "The trapezoid rule".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.beta.orders.curves import Grid, around, curve, tail_above
from exactstat.beta.orders.estimates import short_odds
from exactstat.beta.orders.layout import Stretch
from exactstat.beta.orders.series import Scaled


def _sum(heights: Sequence[Scaled], error: int, bits: int) -> Enclosure:
    unit = max([exponent + m.bit_length() for m, exponent in heights]) - bits
    unit -= len(heights).bit_length()
    inside = sum([m << max(e - unit, 0) >> max(unit - e, 0) for m, e in heights])
    return around((inside, unit), error, bits)


def _beyond(outer: Scaled, inner: Scaled, error: int, bits: int) -> Enclosure:
    """± the sum from `outer` outward. Log-concave heights fall at least as fast as there."""
    last, before = around(outer, error, bits), around(inner, error, bits)
    drop = total([before, last.negated()], bits)
    if drop.low <= 0:
        raise Imprecise
    tail = last.times(before, 16).times(drop.reciprocal(16), 16)
    return tail._replace(low=-tail.high)


def _parts(stretch: Stretch, accuracy: int) -> Iterator[tuple[int, Enclosure]]:
    """Each arm, and the rule's sum for it over this stretch."""
    shapes, passed, step, windows, end, handover = stretch
    h = math.log1p(float(step))
    start = windows[0].low
    spans = {
        arm: (int((low - start) / h), int((min(high, end) - start) / h) + 3)
        for low, high, arm in windows
    }
    size = max([stop for _, stop in spans.values()])
    bits = accuracy + (6 * size * len(shapes)).bit_length()
    largest = max([alpha + beta for alpha, beta in [*shapes, handover or shapes[0]]])
    grid = Grid(short_odds(start, step.denominator.bit_length()), step, size, largest, bits)
    if passed:
        tails = total([tail_above(*shapes[i], grid.point(0)) for i in passed], 16)
        if tails.magnitude > -accuracy:
            raise Imprecise
    active = [law for i, law in enumerate(shapes) if i not in passed]
    needed = dict.fromkeys(active, 0) | {shapes[arm]: stop for arm, (_, stop) in spans.items()}
    curves = {law: curve(*law, grid, stop) for law, stop in needed.items()}
    # Besides the F, an ordinate has three floors: of the product, the quotient and the sum.
    error = sum([curves[law].error for law in active]) + 4
    products = []
    for column in zip(*[curves[law].mass for law in active], strict=True):
        mantissas, exponents = zip(*column, strict=True)
        m = math.prod(mantissas) << 2 * bits
        excess = m.bit_length() - 2 * bits
        products.append((m >> excess, sum(exponents) + excess - 2 * bits))
    spacing = via_mpfr.log1p(enclose_fraction(step, bits), bits)
    fade = curve(*handover, grid, 0) if handover else None
    for _, high, arm in windows:
        (density, mass, _), span = curves[shapes[arm]], slice(*spans[arm])
        rows = zip(density[span], products[span], mass[span], strict=True)
        heights = [(f * p // m, e + d - c) for (f, e), (p, d), (m, c) in rows]
        parts = [_sum(heights, error, bits), _beyond(heights[0], heights[1], error, bits)]
        if fade and high > end:
            if len(fade.density) >= span.stop:  # its F has not reached 1
                raise Imprecise
            later = [
                (g * m, e + c) for (g, e), (m, c) in zip(heights, fade.mass[span], strict=True)
            ]
            parts.append(_sum(later, error + fade.error, bits).negated())
        else:
            parts.append(_beyond(heights[-1], heights[-2], error, bits))
        yield arm, total(parts, bits).times(spacing, bits)


def enclose_by_trapezoids(stretches: Sequence[Stretch], bits: int) -> dict[int, Enclosure]:
    by_arm: dict[int, list[Enclosure]] = {}
    for stretch in stretches:
        for arm, part in _parts(stretch, bits):
            by_arm.setdefault(arm, []).append(part)
    results = {}
    for arm, parts in by_arm.items():
        # In a stretch, the rule, the laws passed and a fade's end err by under 5·2^-bits of it.
        whole = total(parts, bits + 4)
        radius = whole.high * 5 * len(parts)
        results[arm] = total([whole, Enclosure(-radius, radius, whole.exponent - bits)], bits + 4)
    return results
