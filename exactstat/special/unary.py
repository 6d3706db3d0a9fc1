"""What the records of one real argument share: limits, symmetry and exact values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.operands import Enclosed, Operand
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import EXTENDED, REAL, Domain
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree import reals
from exactstat.arith.tree.algebra import Constant, Sum
from exactstat.arith.tree.functions import Real, approximate, as_node, as_real, plain, power
from exactstat.arith.tree.node import Node
from exactstat.special.record import FUNCTIONS, Call, Function

ODD, EVEN = -1, 1
SIGNED_UNIT = Domain("must lie between -1 and 1", -1, 1)
_ONE = mpq(1)
_SHALLOW = 4


class Unary(Function):
    """A function of one argument. A subclass gives `enclose`, and `exact` where it knows more."""

    arguments: ClassVar[Mapping[str, Domain | None]] = {"x": REAL}
    grows = False
    # ODD, EVEN or None. With a parity, `exact` is asked only about the side x >= 0.
    parity: ClassVar[int | None] = None
    at_zero: ClassVar[int | None] = None

    def exact(self, x: Real) -> Real | None:
        """The value in simpler terms, if it has any. x may be infinite if the domain allows."""
        return None

    def closed_form(self, x: Real) -> Real | None:
        if type(x) is mpq and not x and self.at_zero is not None:
            return mpq(self.at_zero)
        if self.parity and approximate(x) < 0:
            return plain(self.parity * self.value(-x))
        return self.exact(x)

    def value(self, x: Real) -> Real:
        closed = self.closed_form(x := plain(x))
        return self.call(x) if closed is None else plain(closed)


class Reciprocal(Unary):
    """1 over the function that `of` names."""

    of: ClassVar[str]

    def exact(self, x: Real) -> Real:
        if not (below := FUNCTIONS[self.of].value(x)):
            raise DomainError(f"{self.name} has a pole where {self.of} is 0")
        return reals.power(below, -_ONE)

    def derivative(self, which: int, x: Real) -> Real | None:
        record = FUNCTIONS[self.of]
        slope = record.derivative(0, x)
        return None if slope is None else -slope * power(record(x), -2)


class OfReciprocal(Unary):
    """The function that `of` names, at 1/x."""

    of: ClassVar[str]
    arguments = {"x": EXTENDED}
    rule = "must be at least 1 in size"

    def check(self, x: Real) -> None:
        super().check(x)
        (domain,) = FUNCTIONS[self.of].arguments.values()
        if not x or (domain and not domain.holds(reals.power(x, -_ONE))):
            raise refusal("x", x, self.rule)

    def exact(self, x: Real) -> Real:
        return FUNCTIONS[self.of].value(reals.power(x, -_ONE))

    def derivative(self, which: int, x: Real) -> Real | None:
        slope = FUNCTIONS[self.of].derivative(0, plain(1 / x))
        return None if slope is None else -slope / (x * x)


def is_infinite(x: Real) -> bool:
    return not (isinstance(x, mpq) or x.is_finite)


def to_the_units(x: Node, bits: int, power: int = 1) -> Enclosure:
    """x, with x^power known to 2^-bits.

    A deep tree is left to the refinement loop: to ask it for more would walk it at each level.
    """
    around = x.enclosure(bits)
    if 4 < around.magnitude < 2**22 and x.depth <= _SHALLOW:
        return x.enclosure(bits + power * around.magnitude)
    return around


def operand(x: Node, bits: int) -> Operand:
    """A fraction as it is, unless it is very long, and any other number enclosed."""
    if type(x) is Constant and height(x.number) < 16 * bits + 4000:
        return x.number
    return Enclosed(x.enclosure(bits), bits + 8)


def argument_of(name: str, x: Real) -> Real | None:
    """y, if x is f(y) for the record f of this name."""
    node = as_node(x)
    return as_real(node.children[0]) if type(node) is Call and node.data[0] == name else None


def as_call(x: Real) -> tuple[mpq, mpq, str, Real] | None:
    """(offset, weight, name, y), if x is offset + weight · f(y) for a record f of that name."""
    node, offset, weight = as_node(x), mpq(0), mpq(1)
    if type(node) is Sum and len(node.children) == 1:
        offset, ((weight, node),) = node.offset, node.terms
    if type(node) is not Call or len(node.children) != 1:
        return None
    return offset, weight, node.data[0], as_real(node.children[0])
