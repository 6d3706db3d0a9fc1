"""Finite sums, written once as a function of the index: a number, or a SymPy Sum."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from gmpy2 import mpq

from exactstat.arith.algebra import Product, Sum, linear
from exactstat.arith.elementary import Power
from exactstat.arith.functions import (
    Real,
    add_all,
    as_node,
    as_real,
    as_value,
    is_symbolic,
    is_whole,
    power,
    series,
)
from exactstat.arith.gamma import Binomial, Gamma
from exactstat.arith.limits import check_terms
from exactstat.arith.node import Node
from exactstat.arith.value import Value

Term = Callable[[Real], Real]

# A term that is built as a tree costs about as much as this many terms of a series.
_COST_OF_A_TREE = 100
_serials = itertools.count()


class Index(Node, tag="index"):
    """The variable of one sum."""

    __slots__ = ()

    def __init__(self, data: tuple[Any, ...] = (), children: tuple[Node, ...] = ()) -> None:
        super().__init__(data or (next(_serials),), children)
        self.symbolic = True


class Summation(Node, tag="summation"):
    """Σ term over 0 <= index < count, with those three children. It is only ever converted."""

    __slots__ = ()


def summation(term: Term, count: Real, *, longest_written: int = 12) -> Value:
    """Σ term(i) over 0 <= i < count. A formula with more than `longest_written` terms is a Sum."""
    if is_symbolic(count) or (count > longest_written and is_symbolic(term(mpq(0)))):
        index = Index()
        return Value(Summation((), (as_node(term(Value(index))), index, as_node(count))))
    check_terms(int(count) * _COST_OF_A_TREE)
    return add_all(term(mpq(i)) for i in range(int(count)))


def hypergeometric_sum(term: Term, count: Real, *, longest_written: int = 12) -> Value:
    """The same sum, as one Series where the ratio of the terms can be read off their form."""
    if not is_symbolic(count) and count > 3 and not is_symbolic(first := term(mpq(0))) and first:
        reader = RatioReader(Index())
        if reader.read(as_node(term(Value(reader.index))), 1) and reader.is_regular(int(count)):
            return as_value(first) * series(reader.upper, reader.lower, reader.z, count)
    return summation(term, count, longest_written=longest_written)


class RatioReader:
    """Collects t_{i+1}/t_i = z Π(upper + i)/Π(lower + i) from the factors of t_i."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.upper: list[Real] = []
        self.lower: list[Real] = []
        self.z: Real = mpq(1)

    def is_regular(self, count: int) -> bool:
        return not any(is_whole(b) and 1 - count < b <= 0 for b in self.lower)

    def read(self, node: Node, exponent: int) -> bool:
        """Take in the factor node^exponent, and say whether it was of a known kind."""
        if not node.symbolic:
            return True
        if type(node) is Sum and len(node.children) == 1 and not node.offset:
            return self.read(node.children[0], exponent)
        if type(node) is Product:
            return all(
                not child.symbolic
                or (inner.is_integer() and self.read(child, exponent * int(inner)))
                for child, inner in node.factors
            )
        if type(node) is Binomial:
            return self.read(node.as_gammas(), exponent)
        line = self._line(node.children[-1] if type(node) in (Power, Gamma) else node)
        if line is None:
            return False
        slope, offset = line
        if type(node) is Power:
            base = node.children[0]
            if base.symbolic or not Value(base):
                return False
            self.z = self.z * power(Value(base), slope * exponent)
        elif type(node) is Gamma:
            if not slope.is_integer():
                return False
            self.z = self.z * power(slope, slope * exponent)
            for step in range(min(int(slope), 0), max(int(slope), 0)):
                self._add((offset + step) / slope, exponent if slope > 0 else -exponent)
        else:
            self._add(offset / slope + 1, exponent)
            self._add(offset / slope, -exponent)
        return True

    def _add(self, parameter: Real, exponent: int) -> None:
        (self.upper if exponent > 0 else self.lower).extend([parameter] * abs(exponent))

    def _line(self, node: Node) -> tuple[mpq, Real] | None:
        """The slope and offset of a node that is linear in the index."""
        terms = node.terms if type(node) is Sum else [(mpq(1), node)]
        slope = sum([weight for weight, child in terms if child == self.index], mpq(0))
        offset = linear([(mpq(1), node), (-slope, self.index)])
        return None if offset.symbolic else (slope, as_real(offset))
