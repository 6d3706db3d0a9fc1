"""Small steps on enclosures, for the sums of the distances."""

from __future__ import annotations

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ZERO, Enclosure
from exactstat.arith.tree.functions import Real, as_node, floor

# The precision of a bound on an error.
ROUGH = 48


def absolute(x: Enclosure) -> Enclosure:
    """A bound on |x|, as a point."""
    top = max(-x.low, x.high)
    return Enclosure(top, top, x.exponent)


def root(x: Enclosure, bits: int) -> Enclosure:
    """The square root of a number that is not negative."""
    if x.high <= 0:
        return ZERO
    return x._replace(low=max(x.low, mpz(0))).square_root(bits)


def either_way(error: Enclosure) -> Enclosure:
    """Every number that is no larger in size."""
    top = absolute(error)
    return top._replace(low=-top.high)


def times(x: Enclosure, factor: mpq, bits: int) -> Enclosure:
    return x.scaled(factor.numerator, factor.denominator, bits)


def whole_above(x: Real) -> int:
    """A whole number above x and near it. Unlike a floor, it needs no decision at a tie."""
    return floor(as_node(x).enclosure(ROUGH).bounds()[1]) + 1
