"""A function's partial derivative, as one formula that is built once and taken at many points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy

from exactstat.arith.errors import DomainError
from exactstat.arith.tree.algebra import Symbol
from exactstat.arith.tree.functions import Real, as_value
from exactstat.arith.tree.value import Value
from exactstat.symbolic.parts import Structure, named
from exactstat.symbolic.trees import Scope, Walk


def traced(function: Callable[..., Any], names: Sequence[str]) -> tuple[Any, list[Any]]:
    """What a function gives when its arguments are symbols, and those symbols."""
    symbols = list(map(sympy.Symbol, names))
    result = function(*[Value(Symbol((x,))) for x in symbols])
    return result if isinstance(result, sympy.Expr) else as_value(result).expr, symbols


class Slope:
    """The derivative of a formula in the arguments at the places `wrt`, which may be none.

    With `inverse`, the formula is an equation's left side, and what is differentiated is its root
    in the argument at that place. The right side then takes that place among the variables.
    """

    def __init__(
        self, formula: Any, symbols: Sequence[Any], wrt: Sequence[int], inverse: int | None = None
    ) -> None:
        self._walk, self._symbols = Walk(Structure(formula)), symbols
        self._wrt = [symbols[i] for i in wrt]
        self._root = None if inverse is None else symbols[inverse]
        self._varying = self._wrt if self._root is None else [*self._wrt, self._root]
        self._by_case: dict[int, Walk] = {}

    def __call__(self, *numbers: Real) -> Real:
        """For an inverse, the numbers hold the root in place of the right side."""
        scope = dict(zip(self._symbols, numbers, strict=True))
        case = self._case(scope)
        if id(case) not in self._by_case:
            self._by_case[id(case)] = Walk(Structure(self._differentiated(case)))
        walk = self._by_case[id(case)]
        slope: Real = walk.number(walk.structure.root, scope)
        return slope

    def _differentiated(self, formula: Any) -> Any:
        d, root = sympy.Derivative, self._root
        if root is None:
            return d(formula, *self._wrt) if self._wrt else formula
        result = root
        for x in self._wrt:  # by the implicit function theorem
            shift = d(result, root) / d(formula, root)
            result = shift if x == root else d(result, x) - shift * d(formula, x)
        return result

    def _case(self, scope: Scope) -> Any:
        """The case of the formula that holds all around the point."""
        formula = self._walk.structure.root
        while isinstance(formula, sympy.Piecewise):
            holding = (x for x, condition in formula.args if self._holds(condition, scope))
            if (formula := next(holding, None)) is None:
                raise DomainError("the point is outside the domain")
        return formula

    def _holds(self, condition: Any, scope: Scope) -> bool:
        """A border is refused only if it decides: at a = 1 and x = 2, `a >= 1 or x > 0` holds."""
        if isinstance(condition, (sympy.And, sympy.Or)):
            decisive, errors = isinstance(condition, sympy.Or), []
            for operand in condition.args:
                try:
                    if self._holds(operand, scope) == decisive:
                        return decisive
                except DomainError as error:
                    errors.append(error)
            if errors:
                raise errors[0]
            return not decisive
        for border in condition.atoms(sympy.Rel) if condition.has(*self._varying) else ():
            if self._walk.number(border.lhs, scope) == self._walk.number(border.rhs, scope):
                raise DomainError(f"there is no derivative on the border of {named(border)}")
            for side in border.args:  # the condition also changes where a side jumps
                for x in self._varying if side.has(sympy.Function) else ():
                    Walk(Structure(slope := sympy.Derivative(side, x))).number(slope, scope)
        return bool(self._walk.number(condition, scope))
