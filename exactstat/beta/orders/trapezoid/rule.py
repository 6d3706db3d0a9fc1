"""P(arm j is the best) = ∫ f_j Π_{i≠j} F_i dt, by the trapezoid rule in t = logit u.

The rule's error has a proven bound, and all arms share its points. `docs/proofs-orders.md` derives the
bound, under "The trapezoid rule".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.beta.orders.estimates import dyadic_odds
from exactstat.beta.orders.series import Scaled
from exactstat.beta.orders.trapezoid.panels import Panel
from exactstat.beta.orders.trapezoid.taylor import Grid, enclose_scaled, tabulate, tail_above


def _sum(ordinates: Sequence[Scaled], error: int, bits: int) -> Enclosure:
    unit = max([exponent + m.bit_length() for m, exponent in ordinates]) - bits
    unit -= len(ordinates).bit_length()
    inside = sum([m << max(e - unit, 0) >> max(unit - e, 0) for m, e in ordinates])
    return enclose_scaled((inside, unit), error, bits)


def _geometric_tail(outer: Scaled, inner: Scaled, error: int, bits: int) -> Enclosure:
    """± the sum from `outer` outward. Log-concave ordinates fall at least as fast as there."""
    last, before = enclose_scaled(outer, error, bits), enclose_scaled(inner, error, bits)
    drop = total([before, last.negated()], bits)
    if drop.low <= 0:
        raise Imprecise
    tail = last.times(before, 16).times(drop.reciprocal(16), 16)
    return tail._replace(low=-tail.high)


def _parts(panel: Panel, accuracy: int) -> Iterator[tuple[int, Enclosure]]:
    """Each arm, and the rule's sum for it over this panel."""
    shapes, saturated, step, windows, end, cutoff = panel
    h = math.log1p(float(step))
    start = windows[0].low
    spans = {
        arm: (int((low - start) / h), int((min(high, end) - start) / h) + 3)
        for low, high, arm in windows
    }
    size = max([stop for _, stop in spans.values()])
    bits = accuracy + (6 * size * len(shapes)).bit_length()
    largest = max([alpha + beta for alpha, beta in [*shapes, cutoff or shapes[0]]])
    grid = Grid(dyadic_odds(start, step.denominator.bit_length()), step, size, largest, bits)
    if saturated:
        tails = total([tail_above(*shapes[i], grid.point(0)) for i in saturated], 16)
        if tails.magnitude > -accuracy:
            raise Imprecise
    active = [law for i, law in enumerate(shapes) if i not in saturated]
    needed = dict.fromkeys(active, 0) | {shapes[arm]: stop for arm, (_, stop) in spans.items()}
    tables = {law: tabulate(*law, grid, stop) for law, stop in needed.items()}
    # Besides the F, an ordinate has three floors: of the product, the quotient and the sum.
    error = sum([tables[law].error for law in active]) + 4
    products = []
    for column in zip(*[tables[law].mass for law in active], strict=True):
        mantissas, exponents = zip(*column, strict=True)
        m = math.prod(mantissas) << 2 * bits
        excess = m.bit_length() - 2 * bits
        products.append((m >> excess, sum(exponents) + excess - 2 * bits))
    spacing = via_mpfr.log1p(enclose_fraction(step, bits), bits)
    of_cutoff = tabulate(*cutoff, grid, 0) if cutoff else None
    for _, high, arm in windows:
        (density, mass, _), span = tables[shapes[arm]], slice(*spans[arm])
        rows = zip(density[span], products[span], mass[span], strict=True)
        ordinates = [(f * p // m, e + d - c) for (f, e), (p, d), (m, c) in rows]
        parts = [
            _sum(ordinates, error, bits),
            _geometric_tail(ordinates[0], ordinates[1], error, bits),
        ]
        if of_cutoff and high > end:
            if len(of_cutoff.density) >= span.stop:  # its F has not reached 1
                raise Imprecise
            later = [
                (g * m, e + c)
                for (g, e), (m, c) in zip(ordinates, of_cutoff.mass[span], strict=True)
            ]
            parts.append(_sum(later, error + of_cutoff.error, bits).negated())
        else:
            parts.append(_geometric_tail(ordinates[-1], ordinates[-2], error, bits))
        yield arm, total(parts, bits).times(spacing, bits)


def enclose_by_trapezoids(panels: Sequence[Panel], bits: int) -> dict[int, Enclosure]:
    by_arm: dict[int, list[Enclosure]] = {}
    for panel in panels:
        for arm, part in _parts(panel, bits):
            by_arm.setdefault(arm, []).append(part)
    results = {}
    for arm, parts in by_arm.items():
        # In units of 2^-bits of the whole, a panel errs by 1 for the rule on G and 1 for that on
        # G F_W, by 1 for the saturated laws, and by under 2 for where the cutoff ends.
        whole = total(parts, bits + 4)
        radius = whole.high * 5 * len(parts)
        results[arm] = total([whole, Enclosure(-radius, radius, whole.exponent - bits)], bits + 4)
    return results
