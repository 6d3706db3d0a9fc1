"""Enclosures with Python's operators, so that one loop serves fractions and irrational numbers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.rounding import enclosed_double, exact_double

# An `mpq`, an `int` or an Enclosed. Fractions stay exact until they meet an Enclosed.
Operand = Any
_LARGEST_DOUBLE = 1e300


class Enclosed:
    """A number in the enclosure `around`. Each operation on it is rounded outward to `bits`."""

    __slots__ = ("around", "bits")

    def __init__(self, around: Enclosure, bits: int) -> None:
        self.around, self.bits = around, bits

    def __neg__(self) -> Enclosed:
        return Enclosed(self.around.negated(), self.bits)

    def __add__(self, other: Operand) -> Enclosed:
        return Enclosed(total([self.around, enclosure_of(other, self.bits)], self.bits), self.bits)

    def __sub__(self, other: Operand) -> Enclosed:
        return self.__add__(-other)

    def __rsub__(self, other: Operand) -> Enclosed:
        return (-self).__add__(other)

    def __mul__(self, other: Operand) -> Enclosed:
        if type(other) is Enclosed:
            return Enclosed(self.around.times(other.around, self.bits), self.bits)
        product = self.around.scaled(other.numerator, other.denominator, self.bits)
        return Enclosed(product, self.bits)

    def __truediv__(self, other: Operand) -> Enclosed:
        return self.__mul__(mpq(1) / other)

    def __rtruediv__(self, other: Operand) -> Enclosed:
        return Enclosed(self.around.reciprocal(self.bits), self.bits).__mul__(other)

    __radd__, __rmul__ = __add__, __mul__


def enclosure_of(x: Operand, bits: int) -> Enclosure:
    if type(x) is Enclosed:
        return x.around
    return Enclosure(mpz(x), mpz(x), 0) if type(x) is int else enclose_fraction(x, bits)


def enclosed(x: Operand, bits: int) -> Enclosed:
    return Enclosed(enclosure_of(x, bits), bits)


def largest(parts: Iterable[Operand]) -> float:
    """An m such that each part is less than 2^m in size. It is -inf if all are exactly 0."""
    arounds = [enclosure_of(x, 8) for x in parts]
    return max([x.magnitude for x in arounds if not x.is_zero], default=float("-inf"))


def is_positive(x: Operand) -> bool:
    """Whether x is proven to be above 0."""
    return bool((x.around.low if type(x) is Enclosed else x) > 0)


def upper_bound(x: Operand) -> mpq:
    """A fraction that x does not exceed."""
    if type(x) is not Enclosed:
        return mpq(x)
    return x.around.on_grid(max(x.around.exponent, -4 * x.bits)).bounds()[1]


def double(x: Operand) -> float:
    """A double near x, or ±1e300 for a larger x. It only ever chooses among right routes."""
    if type(x) is Enclosed:
        near = enclosed_double(x.around._replace(high=x.around.low)) or 0.0
    else:
        near = exact_double(x)
    return max(min(near, _LARGEST_DOUBLE), -_LARGEST_DOUBLE)
