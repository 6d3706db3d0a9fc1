"""Sums of z^n times a rational function of n, from its partial fractions."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.slow_series import SlowSeries
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.polynomials import (
    Polynomial,
    at,
    in_newton_basis,
    plus,
    scaled,
    shifted,
    times,
    with_offsets,
)
from exactstat.arith.tree.functions import Real, as_node, floor, plain
from exactstat.arith.tree.reals import ONE, ZERO, add, multiply, power
from exactstat.special.sums.slow_series import rational_series, shortcut
from exactstat.special.unary import operand
from exactstat.special.zeta import finite_part

# So many terms are added one by one.
SHORT = 2000
_HALF = mpq(1, 2)


class PartialFraction(NamedTuple):
    """P(n)/F(n)^order, for a monic `factor` F of a higher degree than the `numerator` P."""

    numerator: Polynomial
    factor: Polynomial
    order: int

    @property
    def denominator(self) -> Polynomial:
        result = self.factor
        for _ in range(self.order - 1):
            result = times(result, self.factor)
        return result

    @property
    def centre(self) -> Real:
        """Minus the mean of the zeros of F."""
        return plain(self.factor[-2] / (len(self.factor) - 1))

    def shifted(self, by: int) -> PartialFraction:
        above, below = ([plain(x) for x in shifted(p, by)] for p in self[:2])
        return PartialFraction(above, below, self.order)

    def reversed(self, count: int) -> PartialFraction:
        """The function of count - 1 - n."""
        above, below = (
            [-x if i % 2 else x for i, x in enumerate(p)] for p in self.shifted(count - 1)[:2]
        )
        sign = below[-1]
        return PartialFraction(scaled(above, sign**self.order), scaled(below, sign), self.order)


def power_tail(s: Real, a: Real, z: mpq) -> Real:
    """Σ z^n (a + n)^-s for z = ±1, or its finite part if it diverges."""
    if z == 1:
        return finite_part(s, a)
    even, odd = (finite_part(s, plain(x * _HALF)) for x in (a, a + 1))
    return multiply(power(_HALF, s), plain(even - odd))


def differences(p: Polynomial, start: int) -> list[Real]:
    """Δ^j P(start) for each j up to the degree of P."""
    return [plain(x * math.factorial(j)) for j, x in enumerate(in_newton_basis(p, start, 1))]


def polynomial_sum(p: Polynomial, z: mpq, count: int) -> Real:
    """Σ z^n P(n) over n < count."""
    if z == 1:
        return add(
            *[multiply(x, mpq(choose(count, j))) for j, x in enumerate(differences(p, 0), 1)]
        )

    def from_term(m: int) -> Real:
        """Σ_{i >= m} P(i) z^i, continued to any z."""
        steps = enumerate(differences(p, m))
        total = add(*[multiply(step, z**j / (1 - z) ** (j + 1)) for j, step in steps])
        return multiply(total, power(z, mpq(m)))

    return add(from_term(0), -from_term(count))


def _tail(part: PartialFraction, z: mpq) -> Real:
    """Σ over all n. If that diverges like c log n, its finite part."""
    p, q = part.numerator, part.denominator
    if len(part.factor) == 2:
        return multiply(p[0], power_tail(mpq(part.order), part.factor[0], z))
    if z != 1 or len(p) < len(q) - 1:
        return rational_series(p, q, z)
    # Take out c/(n + a), where a is near the centre of the other terms.
    a = mpq(max(floor(part.centre), 1))
    line = with_offsets([a])
    rest = [plain(x) for x in plus(times(p, line), scaled(q, -p[-1]))[:-1]]
    series = rational_series(rest, [plain(x) for x in times(q, line)], z)
    return add(series, multiply(p[-1], finite_part(ONE, a)))


def whole_sum(parts: Sequence[PartialFraction], z: mpq) -> Real:
    """Σ z^n Σ parts over all n, for z = ±1. It is a fraction wherever the sum telescopes.

    Parts whose poles are whole steps apart are moved onto one another, and the steps summed.
    """
    classes: dict[object, list[tuple[int, PartialFraction]]] = defaultdict(list)
    for part in parts:
        place = floor(part.centre) if isinstance(part.centre, mpq) else 0
        key = tuple(map(as_node, part.shifted(-place).factor)), part.order
        classes[key].append((place, part))
    sums = []
    for members in classes.values():
        last = max([place for place, _ in members])
        merged: list[Real] = []
        for place, part in members:
            moved = part.shifted(steps := last - place)
            sums.append(finite_sum([part], z, steps))
            merged = plus(merged, scaled(moved.numerator, z ** (steps % 2)))
        while merged and isinstance(lead := plain(merged[-1]), mpq) and not lead:
            merged.pop()
        if merged:
            sums.append(_tail(moved._replace(numerator=[plain(x) for x in merged]), z))
    return add(*sums)


def _zeros_are_before(part: PartialFraction, count: int) -> bool:
    """Whether the poles lie left of the end of the sum, so that it is a difference of tails."""
    if len(part.factor) == 2:
        return bool(part.factor[0] + count > 0)
    factor = [operand(as_node(x), 64) for x in part.factor]
    centre, radius = SlowSeries(factor, factor, [ONE], ONE).disc()
    return radius - centre < count


def finite_sum(parts: Sequence[PartialFraction], z: mpq, count: int) -> Real:
    """The same over n < count."""
    if not count:
        return ZERO
    before = [part for part in parts if count > SHORT and _zeros_are_before(part, count)]
    others = [part for part in parts if all(part is not x for x in before)]
    mirrored = [part.reversed(count) for part in others] if count > SHORT else []
    sums = [_term_by_term(part, z, count) for part in others]
    if mirrored and all(_zeros_are_before(part, count) for part in mirrored):
        sums = [multiply(z ** ((count - 1) % 2), finite_sum(mirrored, z, count))]
    if before:
        beyond = whole_sum([part.shifted(count) for part in before], z)
        formula = add(whole_sum(before, z), multiply(-(z ** (count % 2)), beyond))
        sums.append(shortcut(add(*[_term_by_term(part, z, count) for part in before]), formula))
    return add(*sums)


def _term_by_term(part: PartialFraction, z: mpq, count: int) -> Real:
    p, q = part.numerator, [plain(x) for x in part.denominator]
    if count > SHORT or not all(isinstance(x, mpq) for x in (*p, *q)):
        return rational_series(p, q, z, count)
    return add(*[z ** (n % 2) * at(p, n) / at(q, n) for n in range(count)])
