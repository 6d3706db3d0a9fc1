"""Σ F(y) from a large y on, where F = √(p₁p₂) for two Beta mixtures.

A truncated series G in 1/y makes G(y) F(y) - G(y+1) F(y+1) nearly F(y), so the sum telescopes.
The bound is derived under "The tail of two Beta laws" in docs/proofs-distances.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, ZERO, Enclosure, total, within
from exactstat.arith.tree.functions import Real, as_node, floor

_MOST_TERMS = 100
# Irrational shapes make each coefficient a large tree.
_TERMS_IF_IRRATIONAL = 10


class PowerTail:
    """F(y+1)²/F(y)² = Π (y + a)/(y + b), over four `upper` a and four `lower` b."""

    def __init__(self, upper: Sequence[Real], lower: Sequence[Real], accuracy: int) -> None:
        self.upper, self.lower, shifts = upper, lower, [*upper, *lower]
        rational = all([isinstance(x, mpq) for x in shifts])
        self.terms = min(accuracy // 4, _MOST_TERMS) if rational else _TERMS_IF_IRRATIONAL
        sizes = [as_node(x).enclosure(16).bounds() for x in shifts]
        self.radius = 2 * max([floor(max(-low, high)) + 1 for low, high in sizes]) + self.terms // 6

    @cached_property
    def _coefficients(self) -> list[Real]:
        """The g_i of G(y) = Σ g_i y^(1-i). Each cancels one more power of x = 1/y."""
        m, zero = self.terms, mpq(0)
        pairs = list(zip(self.upper, self.lower, strict=True))
        logs = [sum([(-b) ** j - (-a) ** j for a, b in pairs], zero) / 2 for j in range(1, m + 1)]
        ratio: list[Real] = [mpq(1)]
        for n in range(1, m + 1):
            ratio.append(
                sum([c * x for c, x in zip(reversed(ratio), logs, strict=False)], zero) / n
            )
        # This is the series of (1 + x)^(1-i) F(y+1)/F(y).
        shifted = [c + before for c, before in zip(ratio, [zero, *ratio], strict=False)]
        rest: list[Real] = [mpq(1), *[zero] * (m - 1)]
        found: list[Real] = []
        while rest:
            found.append(g := -rest[0] / shifted[1])
            rest = [x + g * c for x, c in zip(rest[1:], shifted[2:], strict=False)]
            shifted = list(accumulate(shifted[:-1], lambda before, c: c - before))
        return found

    def factor(self, y: int, bits: int) -> Enclosure | None:
        """The sum from y on, over F(y). None if y is too small for the bound."""
        radius, one = mpz(self.radius), mpz(1)
        if y < 4 * radius:
            return None
        value = size = ZERO
        for g in reversed([as_node(g).enclosure(bits) for g in self._coefficients]):
            value = total([g, value.scaled(one, mpz(y), bits)], bits)
            size = total([within(g.magnitude), size.scaled(one, radius - 1, 16)], 16)
        # M = 1 + 15R Σ|g_i|/(R - 1)^i bounds ε on a circle, and Schwarz's lemma does so inside it.
        largest = total([ONE, size.scaled(15 * radius, one, 16)], 16)
        error = largest.scaled(radius**self.terms, mpz(y) ** self.terms, 16).magnitude
        if error > -2:
            return None
        spread = total([ONE, within(error)], bits).reciprocal(bits)
        return value.scaled(mpz(y), one, bits).times(spread, bits)
