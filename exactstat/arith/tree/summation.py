"""Finite sums, written once as a function of the index: a number, or a SymPy Sum."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from gmpy2 import mpq

from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    as_node,
    is_symbolic,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value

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
    """Σ term over 0 <= index < count, with those children, or with no count an infinite series.

    It is only ever converted.
    """

    __slots__ = ()


def summation(term: Term, count: Real, *, longest_written: int = 12) -> Value:
    """Σ term(i) over 0 <= i < count. A formula with more than `longest_written` terms is a Sum."""
    if is_symbolic(count) or (count > longest_written and is_symbolic(term(mpq(0)))):
        index = Index()
        return Value(Summation((), (as_node(term(Value(index))), index, as_node(count))))
    check_terms(int(count) * _COST_OF_A_TREE)
    return add_all(term(mpq(i)) for i in range(int(count)))
