"""The only way up from the numeric code to `symbolic`. Each function imports SymPy on use."""

from __future__ import annotations

import sys
from typing import Any

from exactstat.arith.tree.node import Node


def is_sympy(thing: object) -> bool:
    """Whether `thing` is a SymPy object. Nobody holds one before SymPy is imported."""
    basic = getattr(sys.modules.get("sympy.core.basic"), "Basic", None)
    return basic is not None and isinstance(thing, basic)


def to_sympy(node: Node) -> Any:
    from exactstat.symbolic.expressions import closed_form

    return closed_form(node)


def from_sympy(expression: Any, name: str) -> Node:
    from exactstat.symbolic.trees import tree_of

    return tree_of(expression, name)


def to_latex(thing: object, digits: int | None = None) -> str:
    from exactstat.typesetting.entry import latex

    return latex(thing, digits=digits)


def notebook_latex(thing: object) -> str | None:
    from exactstat.typesetting.entry import notebook_latex

    return notebook_latex(thing)


def moment_formula(function: Any, order: Any, compared: list[int]) -> Any:
    from exactstat.symbolic.laws import moment_formula

    return moment_formula(function, order, compared)


def density_terms(density: Any, variable: Any) -> tuple[Any, Any, list[tuple[Any, ...]]]:
    from exactstat.symbolic.calculus.densities import density_terms

    return density_terms(density, variable)


def tidied(node: Node) -> Node:
    from exactstat.symbolic.expressions import tidied

    return tidied(node)


def closed(result: Any) -> Any:
    """A result's formulas as a person writes them. Numbers pass through, and import nothing."""
    if type(result) is list:
        return list(map(closed, result))
    if not is_sympy(result):
        return result
    from exactstat.symbolic.closed.entry import closed as closed_formula

    return closed_formula(result)


def derivative_of(formula: Any, wrt: tuple[int, ...], numbers: Any) -> Any:
    from exactstat.symbolic.calculus.derivatives import derivative_of

    return derivative_of(formula, wrt, numbers)
