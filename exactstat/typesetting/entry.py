"""LaTeX that needs only amsmath, amssymb and booktabs, and fits a page."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import singledispatch
from numbers import Number
from typing import Any

import sympy
from sympy.core.relational import Relational

from exactstat.arith.arrays.values import Values
from exactstat.arith.errors import ExactStatError
from exactstat.arith.limits import at_most
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.typesetting.displays import (
    Row,
    Symbols,
    display,
    number_latex,
)
from exactstat.typesetting.grids import refuse_labels
from exactstat.typesetting.labelled import is_table, table_latex
from exactstat.typesetting.text import in_browser

_RELATIONS = {"==": "=", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq"}


@singledispatch
def latex(
    thing: object,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Iterable[Any] | None = None,
    labels: Iterable[Any] | None = None,
) -> str:
    """LaTeX that fits a page, and needs only amsmath, amssymb and booktabs.

    Parameters
    ----------
    thing : object
        A number, table, SymPy expression, distribution, law, fit, formula or erratum. A table
        is Values, a list, an array, a dict, a Series or a DataFrame.
    digits : int, optional
        Write decimals with so many significant digits, in place of closed forms. Integers stay
        integers.
    env : {"inline", "equation", "equation*", "align", "align*", "tabular"}, optional
        Without it, the result is bare mathematics. "tabular" is for tables and fits, and is
        the default for a DataFrame.
    symbols : mapping, optional
        The LaTeX for names or SymPy symbols, which is used as it is.
    headings : list, optional
        For a table, one for each column. Text stays text, and SymPy expressions are mathematics.
    labels : list, optional
        For a table, one for each row, in place of its own.

    Returns
    -------
    str

    Examples
    --------
    >>> print(xs.latex(xs.kinv(2, 3, 4, 5), env="inline"))
    $\\frac{157}{21621600}$
    """
    if is_table(thing):
        return table_latex(thing, digits, env, symbols, headings=headings, labels=labels)
    rule = "must be a number, table, SymPy expression, distribution, law, fit, formula or erratum"
    raise refusal("thing", thing, rule)


@latex.register(sympy.Basic)
@latex.register(Number)
@latex.register(Value)
def _expression(
    thing: Any,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    refuse_labels(headings, labels)
    if isinstance(thing, Relational):
        relation = _RELATIONS.get(thing.rel_op, thing.rel_op)
        right = number_latex(thing.rhs, digits)
        rounded = relation == "=" and not isinstance(right, sympy.Basic)
        return display([Row(thing.lhs, r"\approx" if rounded else relation, right)], env, symbols)
    return display([Row("", "", number_latex(thing, digits))], env, symbols)


for _kind in (Values, list, tuple):
    latex.register(_kind, table_latex)


def notebook_latex(thing: object) -> str | None:
    """What a notebook shows, or None for it to show the repr."""
    with suppress(ExactStatError), at_most(fraction_digits=100_000), in_browser():
        return latex(thing, env="inline")
    return None
