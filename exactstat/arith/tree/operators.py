"""The operators on trees, with infinities, and with a check of each one's domain."""

from __future__ import annotations

import math

from gmpy2 import mpq

from exactstat.arith.enclosures import rounding
from exactstat.arith.errors import DivisionByZero, DomainError
from exactstat.arith.tree import algebra
from exactstat.arith.tree.algebra import Constant, Infinite, affine, constant, linear
from exactstat.arith.tree.elementary import raised
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.refine import DOUBLE_BITS, refine

_ONE, _MINUS_ONE = mpq(1), mpq(-1)


def sign_of(node: Node) -> int:
    if node.positive:
        return 1
    return refine(node, DOUBLE_BITS, rounding.enclosed_sign, rounding.exact_sign)


def add(a: Node, b: Node, sign: int = 1) -> Node:
    if type(a) is not Infinite and type(b) is not Infinite:
        weight = _ONE if sign > 0 else _MINUS_ONE
        if type(a) is Constant:
            return affine(weight, b, a.number)
        if type(b) is Constant:
            return affine(_ONE, a, weight * b.number)
        return linear([(_ONE, a), (weight, b)])
    signs = {s * x.data[0] for x, s in ((a, 1), (b, sign)) if type(x) is Infinite}
    if len(signs) > 1:
        raise DomainError("inf - inf is not defined")
    return Infinite((signs.pop(),))


def subtract(a: Node, b: Node) -> Node:
    return add(a, b, -1)


def multiply(a: Node, b: Node) -> Node:
    if type(a) is not Infinite and type(b) is not Infinite:
        return algebra.multiply(a, b)
    sign = math.prod(1 if x.symbolic else sign_of(x) for x in (a, b))
    if not sign:
        raise DomainError("0 * inf and inf / inf are not defined")
    return Infinite((sign,))


def divide(a: Node, b: Node) -> Node:
    if type(b) is Constant and b.number:
        return multiply(a, Constant((1 / b.number,)))
    return multiply(a, power(b, constant(-1)))


def power(base: Node, exponent: Node) -> Node:
    if base.symbolic or exponent.symbolic:
        return raised(base, exponent)
    whole = type(exponent) is Constant and exponent.number.is_integer()
    if whole and exponent.positive and type(base) is not Infinite:
        return raised(base, exponent)
    if type(exponent) is Infinite:
        raise DomainError("the exponent of a power must be finite")
    sign = sign_of(base)
    if sign < 0 and not whole:
        exponent = exponent.reduced()
        if not (type(exponent) is Constant and exponent.number.is_integer()):
            raise DomainError("a negative base must have a whole exponent")
    if sign and type(base) is not Infinite:
        return raised(base, exponent)
    direction = sign_of(exponent)
    if not direction:
        return constant(1)
    if not sign and direction < 0:
        raise DivisionByZero("division by a Value that is exactly zero")
    if not sign or direction < 0:
        return constant(0)
    return Infinite((-1 if sign < 0 and exponent.data[0] % 2 else 1,))
