"""The nodes for series that converge too slowly to be summed to their end."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.near_one import NearOne
from exactstat.arith.enclosures.operands import Enclosed, Operand
from exactstat.arith.enclosures.slow_series import SlowSeries
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.polynomials import Polynomial, at, scaled, shifted, with_offsets
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    approximate,
    as_node,
    as_real,
    as_value,
    plain,
    power,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.reals import ONE, add, folded
from exactstat.arith.tree.series import INFINITE, Series
from exactstat.arith.tree.summation import Index, Summation
from exactstat.arith.tree.value import Value
from exactstat.special.sums.gauss import gauss
from exactstat.special.unary import operand

# The expansion of a tail costs about as much as so many times the terms before it.
_COST_OF_A_TAIL = 4
# Just below 1 it needs a ₂F₁, and costs so many more terms for each bit.
_COST_NEAR_ONE = 40
_NEAR_ONE = 1 / 32


def _is_near_one(z: Real) -> bool:
    return approximate(z) > 1 - _NEAR_ONE and not (isinstance(z, mpq) and z == 1)


def _enclose(series: SlowSeries, z: Real, alpha: Real, bits: int) -> Enclosure:
    """For terms like z^n n^α."""
    if not _is_near_one(z):
        return series.enclose(bits)

    def seed(m: int, j: int, work: int) -> Operand:
        return operand(as_node(gauss(ONE, plain(alpha + m), mpq(m + j), z)), work)

    y, exponent = (operand(as_node(x), bits) for x in (1 - z, alpha))
    return NearOne(series, y, exponent, seed).enclose(bits)


class SeriesWithSlowTail(Series, tag="series-with-slow-tail"):
    """A whole series with as many upper parameters as lower, which converges, and |z| <= 1."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        point = self.children[0]
        above, below = (with_offsets([operand(x, bits) for x in row]) for row in self._parts[:2])
        series, z = SlowSeries(above, below, [mpq(1)], operand(point, bits)), as_real(point)
        upper, lower = ([as_real(x) for x in row] for row in self._parts[:2])
        radius, is_near_one = series.disc()[1], _is_near_one(z)
        if is_near_one:
            # Its recurrence takes a few more bits for each 1/(1 - z) terms before the tail.
            longer = 1 + int(4 * approximate(1 - z) * min(radius, 2**100) / bits)
            most = _COST_OF_A_TAIL * radius * longer + _COST_NEAR_ONE * bits
        else:
            most = _COST_OF_A_TAIL * (radius + series.reach(bits))
        # With a large excess, the terms may be negligible long before the expansion applies.
        ratio = self._as_ratio([approximate(x) for x in (z, *upper, *lower)])
        needed = ratio.predict_terms(bits + most.bit_length() + 8, most)
        if needed <= most and ratio.tail_factor(most) is not None:
            with suppress(TooLarge):
                return super().enclose(bits)
        try:
            return _enclose(series, z, plain(add(*upper) - add(*lower)), bits)
        except TooLarge:
            if not is_near_one:
                raise
        # Terms that rise for long put the tail further out than their own end.
        return super().enclose(bits)


class RationalSeries(Node, tag="rational-series"):
    """Σ z^n P(n)/Q(n) over n < terms, for a monic Q that is not 0 there.

    The data is (number of coefficients in P, terms), with INFINITE for a whole series, which must
    converge. The children are z, and the coefficients of P and of Q, the constant first.
    """

    __slots__ = ()

    def _split(self, numbers: Polynomial) -> tuple[Polynomial, Polynomial, Real]:
        cut = self.data[0] + 1
        return numbers[1:cut], numbers[cut:], numbers[0]

    def enclose(self, bits: int) -> Enclosure:
        p, q, z = self._split([operand(x, bits) for x in self.children])
        series = SlowSeries(q, shifted(q, 1), scaled(p, 1 / q[0]), z)
        if not self.data[1]:
            return _enclose(series, as_real(self.children[0]), mpq(len(p) - len(q)), bits)
        # The last term is taken apart, as Q may be 0 just after it.
        last = self.data[1] - 1
        head, term = series.head(last, bits + last.bit_length())
        result: Enclosed = head + term * at(series.weight, last)
        return result.around

    def reduce(self, children: Sequence[Node]) -> Node:
        numbers = [x.number for x in children if type(x) is Constant]
        if len(numbers) < len(children) or not (count := self.data[1]):
            return self.over(children)
        p, q, z = self._split(numbers)
        each = height(at([abs(x) for x in q], count)) + height(numbers[0]) * (abs(z) != 1) * count
        check_fraction(count * each // 2)
        check_terms(count * len(numbers))
        terms = [z**n * at(p, n) / at(q, n) for n in range(count)]
        return Constant((folded(operator.add, terms),))

    def notation(self) -> Node:
        p, q, z = self._split([as_real(x) for x in self.children])
        n = Value(index := Index())
        above, below = (add_all(c * n**i for i, c in enumerate(row)) for row in (p, q))
        ends = [as_node(self.data[1])] if self.data[1] else []
        return Summation((), (as_node(power(z, n) * above / below), index, *ends))


def rational_series(p: Polynomial, q: Polynomial, z: Real, count: int | None = None) -> Value:
    return Value(RationalSeries((len(p), count or INFINITE), tuple(map(as_node, (z, *p, *q)))))


class Shortcut(Node, tag="shortcut"):
    """One number in two forms. The first child gives its fraction, and the second its digits."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        return self.children[1].enclosure(bits)

    def reduce(self, children: Sequence[Node]) -> Node:
        return children[type(children[0]) is not Constant]


def shortcut(long_sum: Real, formula: Real) -> Real:
    """A finite sum, with digits from a formula in which its fraction may not be seen."""
    if isinstance(formula, mpq) or isinstance(long_sum, mpq):
        return formula if isinstance(formula, mpq) else long_sum
    return Value(Shortcut((), (as_value(long_sum).node, formula.node)))
