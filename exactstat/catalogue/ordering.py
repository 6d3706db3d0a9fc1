"""Terms and factors in the order that a paper has them: y - r, where SymPy writes -r + y."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.catalogue.notation import Notation, OverQ, gamma

# SymPy sorts by name, and this name falls between beta and delta.
_THIRD = sympy.Symbol("c gamma")
_TALL = (sympy.Sum, sympy.Product, sympy.Integral, sympy.hyper, OverQ)


def _is_tall(factor: Any) -> bool:
    """Whether it has a sum or an integral, or is a bracket with a fraction in it."""
    has_fraction = factor.is_Add and any(sympy.denom(term) != 1 for term in factor.args)
    return bool(has_fraction or factor.has(*_TALL))


def _factor_place(factor: Any) -> tuple[bool, ...]:
    named = isinstance(factor.as_base_exp()[0], Notation)
    return _is_tall(factor), factor.has(sympy.Indexed), named


def _in_order(expr: Any) -> Any:
    parts = list(expr.args)
    if expr.is_Add:
        parts = expr.as_ordered_terms()
        parts.sort(key=lambda term: (term.is_Number, term.could_extract_minus_sign()))
        first = next((term for term in parts if not term.could_extract_minus_sign()), parts[0])
        parts.sort(key=lambda term: term is not first)
    elif expr.is_Mul:
        parts = sorted(expr.as_ordered_factors(), key=_factor_place)
        flat = sympy.Mul(*[part for part in parts if not _is_tall(part)])
        beside = flat != expr and not flat.could_extract_minus_sign()
        if beside and sympy.denom(flat) != 1 and not sympy.denom(expr).has(*_TALL):
            # What is tall stands beside a fraction, not on top of it.
            parts = [sympy.UnevaluatedExpr(flat), *filter(_is_tall, parts)]
    elif not parts or isinstance(expr, (sympy.IndexedBase, sympy.Set)):
        return gamma if expr == _THIRD else expr
    # SymPy's own constructors would sort the parts again.
    made = sympy.Basic.__new__(expr.func, *map(_in_order, parts))
    if isinstance(expr, (sympy.Add, sympy.Mul, sympy.Pow, *_TALL[:3])):
        made.is_commutative = True
    return made


def arranged(expr: Any) -> Any:
    """The expression for printing alone. Its wrapper tells the printer to keep the order."""
    return sympy.Basic.__new__(sympy.UnevaluatedExpr, _in_order(expr.xreplace({gamma: _THIRD})))


def as_text(expr: Any) -> str:
    return str(sympy.sstr(arranged(expr).args[0], order="none"))
