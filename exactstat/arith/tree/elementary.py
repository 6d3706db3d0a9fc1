"""The nodes for π, exp, log and powers with an irrational exponent."""

from __future__ import annotations

from collections.abc import Sequence

from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction
from exactstat.arith.tree.algebra import Constant, Sum, affine, constant, product
from exactstat.arith.tree.node import Node

_ONE, _HALF = mpq(1), mpq(1, 2)


class Pi(Node, tag="pi"):
    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def enclose(self, bits: int) -> Enclosure:
        return via_mpfr.pi(bits)


class Exp(Node, tag="exp"):
    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def enclose(self, bits: int) -> Enclosure:
        return via_mpfr.exp(self.children[0].enclosure(bits), bits)

    def over(self, children: Sequence[Node]) -> Node:
        return exponential(children[0])


class Log(Node, tag="log"):
    """The logarithm of a positive child."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        (x,) = self.children
        # Near 1, the distance from 1 is found exactly, so it costs no precision.
        if type(x) is Constant and abs(x.number - 1) < _HALF:
            return via_mpfr.log1p(enclose_fraction(x.number - 1, bits), bits)
        if type(x) is Sum and x.offset == 1:
            return via_mpfr.log1p(affine(_ONE, x, -_ONE).enclosure(bits), bits)
        return via_mpfr.log(x.enclosure(bits), bits)

    def over(self, children: Sequence[Node]) -> Node:
        return logarithm(children[0])


class Power(Node, tag="power"):
    """base^exponent, where the exponent is no fraction. A numeric base is positive."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return not self.symbolic

    def enclose(self, bits: int) -> Enclosure:
        base, exponent = self.children
        log_base = logarithm(base).enclosure(bits)
        return via_mpfr.exp(log_base.times(exponent.enclosure(bits), bits), bits)

    def over(self, children: Sequence[Node]) -> Node:
        return raised(*children)

    def reduce(self, children: Sequence[Node]) -> Node:
        return raised(*children, exact=True)


def exponential(x: Node) -> Node:
    if type(x) is Log:
        return x.children[0]
    if type(x) is Sum and not x.offset and all(type(child) is Log for child in x.children):
        return product([(child.children[0], weight) for weight, child in x.terms])
    return constant(1) if type(x) is Constant and not x.number else Exp((), (x,))


def logarithm(x: Node) -> Node:
    if type(x) is Exp:
        return x.children[0]
    return constant(0) if type(x) is Constant and x.number == 1 else Log((), (x,))


def raised(base: Node, exponent: Node, *, exact: bool = False) -> Node:
    if type(exponent) is Constant:
        return product([(base, exponent.number)], exact=exact)
    return base if type(base) is Constant and base.number == 1 else Power((), (base, exponent))
