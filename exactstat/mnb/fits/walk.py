"""Enclosures of m(j, k) along increasing k, each from the one before where that is quicker."""

from __future__ import annotations

from functools import lru_cache

from gmpy2 import mpq

from exactstat.arith.enclosure import Enclosure, enclose_fraction
from exactstat.arith.functions import Real
from exactstat.arith.hypergeometric import rising_product
from exactstat.beta.unit_law import UnitLaw

_LONGEST_PRODUCT = 128


class Walk:
    """m(j, k) of a law without parts. Each step may cost a few units in the last of `bits`."""

    def __init__(self, law: UnitLaw, j: Real, bits: int) -> None:
        self.law, self.j, self.bits = law, j, bits
        self.ratio = law.step_ratio(j) if isinstance(j, mpq) else None
        self.last: tuple[int, Enclosure] | None = None
        self.power = lru_cache(maxsize=4096)(self._power)

    def _power(self, n: int) -> Enclosure:
        """z^n, from its highest binary digit and the rest."""
        assert self.ratio is not None
        if n <= 1:
            return enclose_fraction(self.ratio.z**n, self.bits)
        top = 1 << (n - 1).bit_length() - 1
        if n >> 24:
            return enclose_fraction(self.ratio.z, self.bits + n.bit_length()).power(n, self.bits)
        return self.power(top).times(self.power(n - top), self.bits)

    def at(self, k: int) -> Enclosure:
        ratio, (start, result) = self.ratio, self.last or (k + 1, None)
        steps = k - start
        if not (ratio and result and steps >= 0) or (ratio.upper and steps > _LONGEST_PRODUCT):
            result = self.law.expectation(self.j, mpq(k)).node.enclosure(self.bits)
        elif steps:
            if ratio.z != 1:
                result = result.times(self.power(steps), self.bits)
            for a, b in zip(ratio.upper, ratio.lower, strict=True):
                above = rising_product(a + start, steps) * b.denominator**steps
                below = rising_product(b + start, steps) * a.denominator**steps
                result = result.scaled(above, below, self.bits)
        self.last = k, result
        return result
