"""Cancelling what SymPy's chain rule leaves above and below the line, as in a score f′/f."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.symbolic.cases import within
from exactstat.symbolic.parts import upward


def _by_cases(x: Any) -> Any:
    """A product of Piecewise that all have the same conditions, as one."""
    cased = [factor for factor in x.args if isinstance(factor, sympy.Piecewise)]
    if len(cased) < 2 or len({tuple(piece.cond for piece in f.args) for f in cased}) > 1:
        return x
    others = [factor for factor in x.args if factor not in cased]
    pieces = [
        (_product(sympy.Mul(*others, *[piece.expr for piece in case])), case[0].cond)
        for case in zip(*[factor.args for factor in cased], strict=True)
    ]
    # 0/0 outside the support has no value, and neither has a Piecewise without that case.
    if len(pieces) > 1 and pieces[-1][0] is sympy.nan:
        pieces.pop()
    return sympy.Piecewise(*pieces)


def _product(x: Any) -> Any:
    if not x.is_Mul or not (x := _by_cases(x)).is_Mul:
        return x
    for total in (factor for factor in x.args if factor.is_Add):
        terms = [sympy.Mul.make_args(term) for term in total.args]
        shared = [f for f in terms[0] if f.free_symbols and all(f in term for term in terms)]
        if any(1 / factor in x.args for factor in shared):
            rest = sympy.Add(*[sympy.Mul(*[f for f in term if f not in shared]) for term in terms])
            return sympy.Mul(*[factor for factor in x.args if factor != total], *shared, rest)
    return x


def _rebuilt(x: Any) -> Any:
    if isinstance(x, sympy.Piecewise):
        values = [_rebuilt(piece.expr) for piece in x.args]
        if values != [piece.expr for piece in x.args]:
            if len(values) == 1:
                return within(values[0], x.args[0].cond)
            return sympy.Piecewise(*zip(values, [piece.cond for piece in x.args], strict=True))
    if x.is_Add and (terms := tuple(map(_rebuilt, x.args))) != x.args:
        return sympy.Add(*terms)
    return _product(x)


def cancelled(x: Any) -> Any:
    """x, less the factors that each term of a sum shares with the divisor of that sum.

    Only a formula with ψ in it is touched, as that is what the derivative of a Γ leaves.
    """
    has_psi = any(isinstance(part, sympy.polygamma) for part, _ in upward(x, lambda y: y.args))
    return _rebuilt(x) if has_psi else x
