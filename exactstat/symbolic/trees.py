"""From a SymPy constant to a tree."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy

from exactstat.arith.algebra import Symbol
from exactstat.arith.errors import DomainError
from exactstat.arith.functions import PI, add_all, beta_function, gamma_ratio, series
from exactstat.arith.node import Node
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta.kinv import kinv
from exactstat.symbolic import fitted, functions

_CONSTANTS = {
    sympy.pi: PI,
    sympy.E: Value(1).exp(),
    sympy.GoldenRatio: (1 + Value(5).sqrt()) / 2,
    sympy.oo: Value(math.inf),
    -sympy.oo: Value(-math.inf),
}
_OPERATIONS: dict[type, Callable[..., Value]] = {
    sympy.Add: lambda *terms: add_all(terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.exp: Value.exp,
    sympy.Pow: operator.pow,
    functions.HeldPower: operator.pow,
    sympy.log: Value.log,
    sympy.Abs: abs,
    sympy.gamma: lambda x: gamma_ratio([x]),
    sympy.beta: beta_function,
    functions.Kinv: kinv,
}


def tree_of(expression: Any, name: str) -> Node:
    """The tree of a real constant. A formula is kept whole, as one leaf."""
    if not isinstance(expression, sympy.Expr):
        raise refusal(name, expression, "must be a real number or a formula")
    if expression.free_symbols:
        return Symbol((expression,))
    try:
        return _value(expression).node
    except DomainError as error:
        raise refusal(name, expression, f"must be a real number, but {error}") from None


def _value(expression: Any) -> Value:
    if expression.is_Rational or expression.is_Float:
        return Value(expression)
    if isinstance(expression, fitted.NamedNumber):
        return Value(expression.value)
    if expression in _CONSTANTS:
        return _CONSTANTS[expression]
    if isinstance(expression, sympy.hyper):
        return _hyper(expression)
    for kind in type(expression).__mro__:
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](*map(_value, expression.args))
    raise DomainError(f"{expression} is not a part that exactstat can prove digits of")


def _hyper(expression: Any) -> Value:
    upper, lower = ([_value(x) for x in row] for row in (expression.ap, expression.bq))
    z = _value(expression.argument)
    converges = len(upper) <= len(lower) or (len(upper) == len(lower) + 1 and abs(z) < 1)
    if not converges or any(b.is_integer and b <= 0 for b in expression.bq):
        raise DomainError(f"the tail of {expression} cannot be bounded")
    return series(upper, [*lower, 1], z)
