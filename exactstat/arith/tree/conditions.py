"""Conditions on symbols, and formulas that hold under them.

A formula means what the call means: where the call would refuse, the formula has no value, and
where the call takes another branch, so does the formula. Between numbers each function here gives
a plain bool, so the same lines decide for numbers and write the cases of a formula.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from gmpy2 import mpq

from exactstat.arith.tree.functions import (
    INFINITY,
    Operand,
    Real,
    as_node,
    as_value,
    floor,
    is_symbolic,
    plain,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value


class Relation(Node, tag="relation"):
    """What the data says of the symbolic child: ">", ">=" or "==" 0, "whole" or "finite"."""

    __slots__ = ()


class Logic(Node, tag="logic"):
    """The "and", "or" or "not" of its children, named in the data."""

    __slots__ = ()


class Cases(Node, tag="cases"):
    """The first value whose condition holds. The children are value, condition, value, …

    A last value with no condition holds elsewhere. Without one, there is no value elsewhere.
    """

    __slots__ = ()


class Floor(Node, tag="floor"):
    """The floor of a symbolic child."""

    __slots__ = ()


Condition = bool | Relation | Logic


class Argument(Value):
    """An argument with free symbols, and the `domain` that its reader would hold a number to."""

    __slots__ = ("domain",)

    def __init__(self, x: Value, *conditions: Condition) -> None:
        super().__init__(x.node)
        self.domain: Condition = all_of([domain_of(x), *conditions])


def domain_of(*arguments: Operand) -> Condition:
    """What the readers of these arguments require of their symbols."""
    return all_of([x.domain for x in arguments if type(x) is Argument])


def _relation(kind: str, x: Operand) -> Relation:
    return Relation((kind,), (as_node(x),))


def greater(x: Operand, y: Operand) -> Condition:
    return _relation(">", x - y) if is_symbolic(x, y) else bool(x > y)


def at_least(x: Operand, y: Operand) -> Condition:
    return _relation(">=", x - y) if is_symbolic(x, y) else bool(x >= y)


def equal(x: Operand, y: Operand) -> Condition:
    return _relation("==", x - y) if is_symbolic(x, y) else bool(x == y)


def whole(x: Real) -> Condition:
    return _relation("whole", x) if is_symbolic(x) else x == floor(x)


def finite(x: Real) -> Condition:
    """Whether x < ∞."""
    return _relation("finite", x) if is_symbolic(x) else x < math.inf


def _joined(kind: str, conditions: Iterable[Condition], decisive: bool) -> Condition:
    open_ones: list[Relation | Logic] = []
    for condition in conditions:
        if not isinstance(condition, bool):
            open_ones.append(condition)
        elif condition is decisive:
            return decisive
    if len(open_ones) > 1:
        return Logic((kind,), tuple(open_ones))
    return open_ones[0] if open_ones else not decisive


def all_of(conditions: Iterable[Condition]) -> Condition:
    return _joined("and", conditions, False)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return _joined("or", conditions, True)


def negated(condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else Logic(("not",), (condition,))


def cases(*pieces: tuple[Operand, Condition]) -> Value:
    """The value of the first piece whose condition holds. At least one must be able to."""
    children: list[Node] = []
    for value, condition in pieces:
        if condition is True:
            return Value(Cases((), (*children, as_node(value)))) if children else as_value(value)
        if condition is not False:
            children += [as_node(value), condition]
    return Value(Cases((), tuple(children)))


def restricted(formula: Operand, domain: Condition) -> Value:
    """The formula within its domain, and no value outside it."""
    return as_value(formula) if domain is True else cases((formula, domain))


def finite_if(formula: Operand, converges: Condition) -> Value:
    """A formula that holds where it converges, and is infinite elsewhere."""
    value = as_value(formula)
    return cases((value, converges), (INFINITY, True)) if value.is_finite else value


def indicator(condition: Condition) -> Real:
    """1 where the condition holds, and 0 elsewhere."""
    return plain(cases((mpq(1), condition), (mpq(0), True)))


def rounded_down(x: Real) -> Real:
    return Value(Floor((), (as_node(x),))) if is_symbolic(x) else mpq(floor(x))


def clipped(x: Real, low: Real, high: Real) -> Real:
    """The point of [low, high] that is nearest to x."""
    return plain(cases((low, greater(low, x)), (high, greater(x, high)), (x, True)))
