"""The moments of a law at a symbolic order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from exactstat.arith.reading.arguments import read_real
from exactstat.arith.tree.functions import as_value

MOMENT = sympy.IndexedBase("lambda")


def moment_formula(function: Callable[[Any], Any] | None, order: Any, compared: list[int]) -> Any:
    """λ at a symbolic order: what the function gives for a symbol, or else an indexed λ.

    A function that branches on its argument gives a symbol only one branch, so its formula is
    used only if it agrees with its numbers at the orders `compared`.
    """
    k = sympy.Dummy("k", **{"nonnegative" if min(compared) == 0 else "real": True})
    try:
        formula = function(k) if function else None
    except (TypeError, ValueError, KeyError, AttributeError):
        formula = None
    if function and isinstance(formula, sympy.Expr) and not formula.has(sympy.Float):
        numbers = {i: as_value(read_real("λ_k", function(i))).expr for i in compared}
        if all(sympy.simplify(formula.subs(k, i) - x) == 0 for i, x in numbers.items()):
            return formula.subs(k, order)
    return MOMENT[order]
