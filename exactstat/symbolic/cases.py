"""Conditions and cases in SymPy, where a formula with a domain is a Piecewise with no last case."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy


def _compared(relation: Callable[[Any, Any], Any], difference: Any) -> Any:
    """difference ~ 0 as a person writes it, with the negative terms on the right."""
    terms = sympy.Add.make_args(difference)
    right = sympy.Add(*[-term for term in terms if term.could_extract_minus_sign()])
    left = difference + right
    if not right.free_symbols and left.free_symbols:
        number, left = left.as_coeff_Add()
        right -= number
    return relation(left, right)


def _finite(x: Any) -> Any:
    scale, rest = x.as_coeff_Add()[1].as_coeff_Mul()
    return rest < sympy.oo if scale > 0 else rest > -sympy.oo


_RELATIONS: dict[str, Callable[[Any], Any]] = {
    ">": lambda x: _compared(sympy.Gt, x),
    ">=": lambda x: _compared(sympy.Ge, x),
    "==": lambda x: _compared(sympy.Eq, x),
    "whole": lambda x: sympy.Eq(sympy.floor(x), x),
    "finite": _finite,
}
INEQUALITIES = (sympy.Gt, sympy.Ge, sympy.Lt, sympy.Le)
LOGIC = {"and": sympy.And, "or": sympy.Or, "not": sympy.Not}


def relation(kind: str, x: Any) -> Any:
    """The condition for a Relation. SymPy cannot hold a Piecewise with a gap inside a condition."""
    x = sympy.piecewise_fold(x) if x.has(sympy.Piecewise) else x
    if not isinstance(x, sympy.Piecewise):
        return _RELATIONS[kind](x)
    holds, earlier = sympy.false, sympy.false
    for value, condition in (piece.args for piece in x.args):
        holds |= ~earlier & condition & _RELATIONS[kind](value)
        earlier |= condition
    return holds


def whole_number_in(condition: Any) -> Any | None:
    """x, if the condition says that x is a whole number."""
    if isinstance(condition, sympy.Eq):
        for one, other in (condition.args, condition.args[::-1]):
            if isinstance(one, sympy.floor) and one.args[0] == other:
                return other
    return None


def split_domain(formula: Any) -> tuple[Any, Any]:
    """A formula without the domain around it, and that domain."""
    if isinstance(formula, sympy.Piecewise) and len(formula.args) == 1:
        value, domain = formula.args[0].args
        return value, domain
    return formula, sympy.true


def first_case(formula: Any) -> Any:
    """The first case of a formula from exactstat, without its conditions.

    That is the case inside the support, where every moment in it is finite. The result is for
    algebra and for display: outside its conditions it is just another number.

    Parameters
    ----------
    formula : sympy.Expr or list of them

    Returns
    -------
    sympy.Expr or list of them

    Examples
    --------
    >>> import exactstat as xs
    >>> from sympy.abc import p, y
    >>> xs.first_case(xs.MNB(2, xs.PointMass(p)).pmf(y))
    p**2*(1 - p)**(y - 2)*(y - 1)
    """
    if isinstance(formula, (list, tuple)):
        return list(map(first_case, formula))
    while isinstance(formula, sympy.Piecewise):
        formula = formula.args[0].expr
    return formula


def conjuncts(condition: Any) -> list[Any]:
    return [] if condition is sympy.true else sorted(sympy.And.make_args(condition), key=str)


def listed_cases(formula: Any) -> list[tuple[Any, list[Any]]]:
    """Each value of nested cases, in the order in which they are tried, with its conditions."""
    if not isinstance(formula, sympy.Piecewise):
        return [(formula, [])]
    return [
        (value, conjuncts(piece.cond) + inner)
        for piece in formula.args
        for value, inner in listed_cases(piece.expr)
    ]


def _bound(condition: Any) -> tuple[Any, tuple[Any, bool]] | None:
    """An inequality with a number, as x > number or x >= number: x, that number, and if strict."""
    if not isinstance(condition, INEQUALITIES):
        return None
    high, low, is_strict = condition.gts, condition.lts, "=" not in condition.rel_op
    if low.is_Number:
        return high, (low, is_strict)
    return (-low, (-high, is_strict)) if high.is_Number else None


def is_finiteness(condition: Any) -> bool:
    """Whether a condition says only that something is finite."""
    return (found := _bound(condition)) is not None and found[1] == (-sympy.oo, True)


def _pruned(domain: Any) -> Any:
    """A conjunction, without the bounds that another of its conditions implies."""
    conditions = sympy.And.make_args(domain)
    bounds = {condition: found for condition in conditions if (found := _bound(condition))}
    best: dict[Any, tuple[Any, bool]] = {}
    for x, bound in bounds.values():
        best[x] = max(best.get(x, bound), bound)
    wholes = {whole_number_in(condition) for condition in conditions}

    def is_implied(x: Any, bound: tuple[Any, bool]) -> bool:
        return bound != best[x] or (bound[0] == -sympy.oo and bool({x, -x} & wholes))

    return sympy.And(*[c for c in conditions if c not in bounds or not is_implied(*bounds[c])])


def within(formula: Any, domain: Any) -> Any:
    """The formula where the domain holds, and no value elsewhere."""
    if domain is sympy.true:
        return formula
    formula, inner = split_domain(formula)
    return sympy.Piecewise((formula, _pruned(inner & domain)))


def piecewise(parts: Sequence[Any]) -> Any:
    """The Piecewise for the children of Cases."""
    conditions = [*parts[1::2], sympy.true]
    return sympy.Piecewise(*zip(parts[::2], conditions, strict=False))
