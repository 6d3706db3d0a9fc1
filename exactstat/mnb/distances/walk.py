"""Enclosures of m(j, k) along increasing k, each from the one before where that is quicker."""

from __future__ import annotations

from functools import cached_property, lru_cache

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction
from exactstat.arith.enclosures.gammas import enclose_gammas
from exactstat.arith.enclosures.hypergeometric import rising_product
from exactstat.arith.tree.functions import Real
from exactstat.distributions.mixing.law import MixingLaw

_LONGEST_PRODUCT = 128


class Walk:
    """m(j, k) of a law without parts. Each step may cost a few units in the last of `bits`."""

    def __init__(self, law: MixingLaw, j: Real, bits: int) -> None:
        self.law, self.j, self.bits = law, j, bits
        self.ratio = law._step_ratio(j) if isinstance(j, mpq) else None
        self.first = self.last = 0, self._afresh(0, bits)
        self.power = lru_cache(maxsize=4096)(self._power)

    def _afresh(self, k: int | mpq, bits: int) -> Enclosure:
        # A Γ factor of an irrational argument loses the bits of that argument's size.
        return self.law._expectation(self.j, mpq(k)).node.enclosure(bits + int(k).bit_length() + 8)

    def _factors(self, k: int | mpq, bits: int) -> Enclosure:
        """The Γ factors and the power that change with k."""
        assert self.ratio is not None
        upper, lower, z = self.ratio
        points = [(a + k, 1) for a in upper] + [(b + k, -1) for b in lower]
        return enclose_gammas(points, bits, [(z, mpq(k))] if z != 1 else ())

    def anywhere(self, k: int | mpq, bits: int) -> Enclosure:
        """At a k that need not be whole, to no more than the walk's own precision."""
        if self.ratio is None:
            return self._afresh(k, bits)
        return self._scale.times(self._factors(k, bits), bits)

    @cached_property
    def _scale(self) -> Enclosure:
        return self.first[1].times(self._factors(0, self.bits).reciprocal(self.bits), self.bits)

    def _power(self, n: int) -> Enclosure:
        """z^n, from the two halves of n's binary digits."""
        assert self.ratio is not None
        lowest = (n & -n).bit_length()
        if lowest == n.bit_length():
            return enclose_fraction(self.ratio.z, self.bits + lowest).power(n, self.bits)
        rest = n % (1 << (lowest + n.bit_length() - 1) // 2)
        return self.power(n - rest).times(self.power(rest), self.bits)

    def at(self, k: int) -> Enclosure:
        start, result = self.last if k >= self.last[0] else self.first
        ratio, steps = self.ratio, k - start
        if not steps:
            return result
        if ratio is None:
            result = self._afresh(k, self.bits)
        elif ratio.z == 1 and steps > _LONGEST_PRODUCT:
            result = self.anywhere(k, self.bits)
        else:
            if ratio.z != 1:
                result = result.times(self.power(steps), self.bits)
            for a, b in zip(ratio.upper, ratio.lower, strict=True):
                above = rising_product(a + start, steps) * b.denominator**steps
                below = rising_product(b + start, steps) * a.denominator**steps
                result = result.scaled(above, below, self.bits)
        self.last = k, result
        return result
