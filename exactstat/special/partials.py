"""Derivatives that have no formula, such as those in a shape, bracketed by differences.

An integral of u^a against a positive measure on (0, 1) has derivatives in a of alternating sign,
and so on in each of several such exponents. Each partial derivative is then monotone in every
one of them. A difference quotient is that derivative's mean over a small box, so the quotients on
two opposite sides of a point bracket it. `docs/derivatives.md` has the argument in full.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, hull, total
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import as_node, as_real
from exactstat.arith.tree.node import Node
from exactstat.special.record import FUNCTIONS, Function

# Room for a derivative that is small beside the value, and for rounding.
_SPARE_BITS = 12


def _quotient(
    function: Callable[[tuple[mpq, ...]], Enclosure],
    point: Sequence[mpq],
    steps: Sequence[tuple[int, mpq]],
    bits: int,
) -> Enclosure:
    """The difference quotient with each of these steps, as (argument, length)."""
    terms = []
    for taken in product((0, 1), repeat=len(steps)):
        moved = list(point)
        for (which, length), is_taken in zip(steps, taken, strict=True):
            moved[which] += length * is_taken
        value = function(tuple(moved))
        terms.append(value.negated() if (len(steps) - sum(taken)) % 2 else value)
    volume = math.prod([length for _, length in steps], start=mpq(1))
    return total(terms, bits).scaled(volume.denominator, volume.numerator, bits)


def _bracket(record: Function, wrt: Sequence[int], point: Sequence[mpq], bits: int) -> Enclosure:
    work = (len(wrt) + 1) * (bits + _SPARE_BITS // 2) + _SPARE_BITS

    @cache
    def at(numbers: tuple[mpq, ...]) -> Enclosure:
        try:
            node = as_node(record(*numbers))
            found = node.enclosure(work)
            # A formula that is 0/0 at the point cancels by as many bits as the step is short.
            return found if found.is_tight(work - bits // 2) else node.enclosure(work + bits)
        except DomainError:
            raise Imprecise from None  # a step has left the domain, so it must be shorter

    def both_sides(numbers: Sequence[mpq]) -> list[Enclosure]:
        steps = [(i, mpq(record.growth(i, *point), 2**bits)) for i in wrt]
        return [_quotient(at, numbers, [(i, side * h) for i, h in steps], work) for side in (1, -1)]

    majorant = record.majorant(*point)
    bracket = hull(both_sides(majorant or point), bits)
    if majorant is None:
        return bracket
    # Term by term, the quotient is no farther from the derivative than the majorant's is.
    width = Enclosure(bracket.low - bracket.high, bracket.high - bracket.low, bracket.exponent)
    return total([both_sides(point)[0], width], bits)


class Partial(Node, tag="partial"):
    """A partial derivative at the children. The data are the function's name and the arguments.

    An argument is listed once for each time that it is differentiated in.
    """

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        record, wrt = FUNCTIONS[self.data[0]], self.data[1]
        if not record.has_monotone_partials:
            numbers = list(map(as_real, self.children))
            formula = record.local_formula(*numbers)
            return as_node(bridge.derivative_of(formula, wrt, numbers)).enclosure(bits)
        ends = [x.enclosure(2 * bits).bounds() for x in self.children]
        choices = [
            {child.number} if type(child) is Constant else set(pair)
            for child, pair in zip(self.children, ends, strict=True)
        ]
        if record.majorant(*[low for low, _ in ends]) and max(map(len, choices)) > 1:
            raise DomainError(f"this derivative of {record.name} needs rational arguments")
        # It is monotone in each argument, so over a box it lies between its values at the corners.
        check_terms(1000 * math.prod(map(len, choices)) << len(wrt), what="this derivative")
        return hull([_bracket(record, wrt, point, bits) for point in product(*choices)], bits)

    def definition(self) -> Node | None:
        record, wrt = FUNCTIONS[self.data[0]], self.data[1]
        numbers = list(map(as_real, self.children))
        formula = record.finite_formula(wrt, *numbers)
        return formula and as_node(bridge.derivative_of(formula, wrt, numbers))
