"""Users' arguments that are single numbers or choices."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.reading.numbers import read_number, refusal
from exactstat.arith.tree.algebra import Constant, Infinite
from exactstat.arith.tree.conditions import (
    Argument,
    Condition,
    finite,
)
from exactstat.arith.tree.functions import Many, Real, as_value, is_symbolic
from exactstat.arith.tree.value import Value, node_of

# A Value given as an argument is used as a fraction if it is one of about this size or less.
_FRACTION_DIGITS = 10_000
_PLAIN = frozenset([float, Fraction])


def read_real(name: str, given: Any, *, position: bool = False, infinite: bool = False) -> Real:
    """Read one argument. A float is exact, or as a `position` the decimal that it prints as."""
    if type(given) is int or type(given) is mpq:
        return mpq(given)
    if type(given) in _PLAIN and type(number := read_number(given, position=position)) is mpq:
        return number
    if isinstance(given, Many):
        return cast(Real, given)
    node = node_of(given, name, position=position)
    if type(node) is Constant:
        return node.number
    if type(node) is Infinite and not infinite:
        raise refusal(name, given, "must be finite")
    value = Value(node)
    if node.symbolic:
        value = given if type(given) is Argument else value
        return value if infinite else Argument(value, finite(value), finite(-value))
    fraction = value.rational_within(_FRACTION_DIGITS)
    return value if fraction is None else fraction


def may_exceed(x: Real, bound: int, *, or_equal: bool = False) -> bool:
    """Whether x > bound. A formula passes unless its symbols' assumptions rule that out."""
    if isinstance(x, Value) and x.node.symbolic:
        excess = (x - bound).expr
        return (excess.is_nonnegative if or_equal else excess.is_positive) is not False
    return x >= bound if or_equal else x > bound


def required(x: Real, *conditions: Condition) -> Real:
    """x, which if it is a formula now carries these conditions as well."""
    return Argument(as_value(x), *conditions) if is_symbolic(x) else x


def numeric(name: str, x: Real) -> Real:
    """x, for a use that has no formula."""
    if is_symbolic(x):
        raise refusal(name, as_value(x).expr, "must be a number here, not a formula")
    return x


def read_choice(name: str, given: object, choices: Sequence[str]) -> str:
    if not isinstance(given, str) or given not in choices:
        raise refusal(name, given, f"must be one of {', '.join(map(repr, choices))}")
    return given
