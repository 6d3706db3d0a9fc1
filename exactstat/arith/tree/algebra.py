"""Constants, symbols, sums and products, in a normal form in which x - x and x/x cancel."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.errors import DivisionByZero
from exactstat.arith.limits import check_fraction, check_limit
from exactstat.arith.tree.node import Node

# A wider operand is nested, not copied, so that a long loop of + or * takes linear time.
_WIDEST_COPIED = 32
# A larger power of a fraction waits until the exact value is asked for.
_FOLDED_BITS = 1 << 14
_ZERO, _ONE, _HALF = mpq(0), mpq(1), mpq(1, 2)
is_positive = attrgetter("positive")


class Constant(Node, tag="constant"):
    """A fraction."""

    __slots__ = ("number",)

    def __init__(self, data: tuple[mpq], children: tuple[Node, ...] = ()) -> None:
        # Written out in full, as most nodes are constants.
        self.data, self.children, self.depth = data, children, 0
        self.number = number = data[0]
        self.digest, self.positive, self.symbolic = hash(number), number > _ZERO, False
        self._best = self._reduced = None

    def enclose(self, bits: int) -> Enclosure:
        return enclose_fraction(self.number, bits)

    def fraction(self) -> Node:
        return self

    def over(self, children: Sequence[Node]) -> Node:
        return self


def constant(number: mpq | int) -> Constant:
    return Constant((mpq(number),))


class Infinite(Node, tag="infinite"):
    """Plus or minus infinity, by the sign in its data. It is never a child."""

    __slots__ = ()


class Symbol(Node, tag="symbol"):
    """A SymPy expression with free symbols. A tree that holds one is only ever converted."""

    __slots__ = ()

    def __init__(self, data: tuple[Any, ...], children: tuple[Node, ...] = ()) -> None:
        super().__init__(data, children)
        self.symbolic = True


class Sum(Node, tag="sum"):
    """offset + Σ weight·child, with the data (offset, weights)."""

    __slots__ = ()

    @property
    def offset(self) -> mpq:
        offset: mpq = self.data[0]
        return offset

    @property
    def terms(self) -> Iterable[tuple[mpq, Node]]:
        return zip(self.data[1], self.children, strict=True)

    def is_plainly_positive(self) -> bool:
        offset, weights = self.data
        return offset >= 0 and min(weights) > 0 and all(map(is_positive, self.children))

    def enclose(self, bits: int) -> Enclosure:
        offset, weights = self.data
        parts = [enclose_fraction(offset, bits)] if offset else []
        for i, child in enumerate(self.children):
            part, weight = child.enclosure(bits), weights[i]
            if weight != _ONE:
                part = part.scaled(weight.numerator, weight.denominator, bits)
            parts.append(part)
        return parts[0] if len(parts) == 1 else total(parts, bits)

    def over(self, children: Sequence[Node]) -> Node:
        return linear(zip(self.data[1], children, strict=True), self.offset)

    def reduce(self, children: Sequence[Node]) -> Node:
        check_fraction(max(height(c.number) if type(c) is Constant else 0 for c in children))
        return linear(zip(self.data[1], children, strict=True), self.offset, widest=math.inf)


def linear(
    terms: Iterable[tuple[mpq, Node]], offset: mpq | int = 0, widest: float = _WIDEST_COPIED
) -> Node:
    """offset + Σ weight·node."""
    offset = mpq(offset)
    weights: dict[Node, mpq] = {}
    for weight, node in terms:
        if type(node) is Constant:
            offset += weight * node.number
            continue
        inner: Iterable[tuple[mpq, Node]] = ((_ONE, node),)
        if type(node) is Sum:
            offset += weight * node.offset
            if len(node.children) <= widest:
                inner = node.terms
            elif node.offset:
                inner = ((_ONE, Sum((mpq(0), node.data[1]), node.children)),)
        for factor, child in inner:
            weights[child] = weights.get(child, 0) + weight * factor
    kept = _in_order(weights)
    if not kept:
        return Constant((offset,))
    children, factors = zip(*kept, strict=True)
    if not offset and factors == (1,):
        only: Node = children[0]
        return only
    return Sum((offset, factors), children)


def affine(weight: mpq, node: Node, offset: mpq = _ZERO) -> Node:
    """`linear` for one term, which needs no merging or sorting."""
    if type(node) is Constant:
        return Constant((offset + weight * node.number,))
    if not weight or len(node.children) > _WIDEST_COPIED:
        return linear([(weight, node)], offset)
    weights: tuple[mpq, ...] = (weight,)
    children: tuple[Node, ...] = (node,)
    if type(node) is Sum:
        offset += weight * node.data[0]
        weights, children = tuple([weight * inner for inner in node.data[1]]), node.children
    return children[0] if not offset and weights == (_ONE,) else Sum((offset, weights), children)


def complement(node: Node) -> Node:
    return affine(-_ONE, node, _ONE)


def _in_order(numbers: dict[Node, mpq]) -> list[tuple[Node, mpq]]:
    kept = [item for item in numbers.items() if item[1]]
    return kept if len(kept) < 2 else sorted(kept, key=lambda item: item[0].digest)


class PointProduct(Node):
    """Π f(x)^power for a positive function f, with the data ((x, power), …).

    A product merges all such factors of one kind, so that they are evaluated together.
    """

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True


class Product(Node, tag="product"):
    """Π child^exponent, with the exponents as data. Under a root, a child is positive."""

    __slots__ = ()

    @property
    def factors(self) -> Iterable[tuple[Node, mpq]]:
        return zip(self.children, self.data, strict=True)

    def is_plainly_positive(self) -> bool:
        return all(child.positive or not power.is_integer() for child, power in self.factors)

    def enclose(self, bits: int) -> Enclosure:
        result = None
        for child, power in self.factors:
            factor = child.enclosure(bits) if power == 1 else _enclose_power(child, power, bits)
            result = factor if result is None else result.times(factor, bits)
        return result or ONE

    def over(self, children: Sequence[Node]) -> Node:
        return product(zip(children, self.data, strict=True))

    def reduce(self, children: Sequence[Node]) -> Node:
        return product(zip(children, self.data, strict=True), exact=True)


def _enclose_power(base: Node, power: mpq, bits: int) -> Enclosure:
    if power == _HALF:
        return base.enclosure(bits).square_root(bits)
    if type(base) is Constant and base.positive and not (power.is_integer() and abs(power) < 8):
        quick = via_mpfr.power_product(mpz(0), 0, [(base.number, power)], [], bits)
        if quick:
            return quick
    extra = (abs(power.numerator) // power.denominator).bit_length()
    check_limit("guard_digits", extra * 3 // 10, "the exponent of this power")
    # Asking a deep tree for more bits would walk it again at each level.
    x = base.enclosure(bits if base.children else bits + extra)
    if power.is_integer() and extra < 24:
        return x.power(int(power), bits)
    odd = power.is_integer() and power.numerator % 2
    work = bits + extra + abs(x.magnitude).bit_length()
    logarithm = via_mpfr.log(x.negated() if x.high < 0 else x, work)
    size = via_mpfr.exp(logarithm.scaled(power.numerator, power.denominator, work), bits)
    return size.negated() if odd and x.high < 0 else size


def product(factors: Iterable[tuple[Node, mpq]], *, exact: bool = False) -> Node:
    """Π node^exponent. With `exact`, every rational power is worked out, whatever its size."""
    powers: dict[Node, mpq] = {}
    points: dict[type[Node], dict[mpq, int]] = {}
    pending = list(factors)
    for node, power in pending:
        whole = power.is_integer()
        if type(node) is Sum and len(node.children) == 1 and not node.offset:
            if whole or node.positive:
                pending += [(Constant(node.data[1]), power), (node.children[0], power)]
                continue
        elif type(node) is Product and (exact or len(node.children) <= _WIDEST_COPIED):
            if whole or all(child.positive for child in node.children):
                pending += [(child, power * inner) for child, inner in node.factors]
                continue
        elif whole and isinstance(node, PointProduct):
            merged = points.setdefault(type(node), {})
            for x, inner in node.data:
                merged[x] = merged.get(x, 0) + inner * int(power)
            continue
        powers[node] = powers.get(node, 0) + power
    for kind, merged in points.items():
        if data := tuple(sorted(item for item in merged.items() if item[1])):
            node = kind(data)  # which may be there already, under a root
            powers[node] = powers.get(node, 0) + _ONE
    coefficient = _take_coefficient(powers, exact)
    kept = _in_order(powers)
    if not kept or not coefficient:
        return Constant((coefficient,))
    children, exponents = zip(*kept, strict=True)
    result: Node = children[0] if exponents == (1,) else Product(exponents, children)
    return result if coefficient == 1 else affine(coefficient, result)


def multiply(a: Node, b: Node) -> Node:
    if type(a) is Constant and type(b) is Constant:
        if height(a.number) + height(b.number) <= _FOLDED_BITS:
            return Constant((a.number * b.number,))
        return product([(a, _ONE), (b, _ONE)])
    for x, y in ((a, b), (b, a)):
        if type(x) is Constant and height(x.number) <= _FOLDED_BITS:
            return y if x.number == _ONE else affine(x.number, y)
    return product([(a, _ONE), (b, _ONE)])


def _take_coefficient(powers: dict[Node, mpq], exact: bool) -> mpq:
    """Take the rational factors out of `powers`, and give their product."""
    constants = [node for node in powers if type(node) is Constant]
    if not constants:
        return _ONE
    rational, held = [], []
    for node in constants:
        base, power = node.number, powers.pop(node)
        if not base:
            if power < 0:
                raise DivisionByZero("division by zero")
            return base
        root = base if power.is_integer() else _exact_root(base, power.denominator)
        if root is None:
            powers[node] = power
            continue
        whole = power.numerator % 2 if abs(root) == 1 else power.numerator
        if exact or height(root) * abs(whole) <= _FOLDED_BITS:
            rational.append((root, int(whole)))
        else:
            held.append((Constant((root,)), mpq(whole)))
    for node, power in held:
        powers[node] = powers.get(node, 0) + power
    if exact:
        check_fraction(sum(height(base) * abs(power) for base, power in rational))
    return math.prod([base**power for base, power in rational], start=_ONE)


def _exact_root(base: mpq, degree: gmpy2.mpz) -> mpq | None:
    if base == 1:
        return base
    if degree > height(base):
        return None
    above, above_exact = gmpy2.iroot(base.numerator, int(degree))
    below, below_exact = gmpy2.iroot(base.denominator, int(degree))
    return mpq(above, below) if above_exact and below_exact else None
