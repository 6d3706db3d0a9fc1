"""What a display leaves out: the factors that cancel in a score f′/f, and cases at infinity."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.symbolic.calculus.derivatives import without_meijer
from exactstat.symbolic.cases import is_finiteness, split_domain, within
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
            others = [factor for factor in x.args if factor != total]
            return sympy.powsimp(sympy.Mul(*others, *shared, rest), combine="exp")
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


def _at_finite_values(x: Any) -> Any:
    """A reader takes symbols to be finite."""
    if not isinstance(x, sympy.Piecewise):
        return x
    pieces = []
    for value, condition in (piece.args for piece in x.args):
        if all(map(is_finiteness, sympy.And.make_args(condition))):
            pieces.append((_at_finite_values(value), True))
            break
        if not (condition.is_Relational and is_finiteness(~condition)):
            pieces.append((_at_finite_values(value), condition))
    return x if pieces in ([], [piece.args for piece in x.args]) else sympy.Piecewise(*pieces)


def _is_either_or(x: Any) -> bool:
    return isinstance(x, sympy.Piecewise) and len(x.args) == 2 and x.args[1].cond is sympy.true


def _in_one_brace(x: Any) -> Any:
    """A choice of two within the first of two becomes three cases, which do not overlap."""
    formula, domain = split_domain(x)
    if not (_is_either_or(formula) and _is_either_or(formula.args[0].expr)):
        return x
    (inner, outer), (outside, _) = (piece.args for piece in formula.args)
    (usual, condition), (edge, _) = (piece.args for piece in inner.args)
    stated = [y for y in sympy.And.make_args(outer) if not is_finiteness(y)]
    pieces = (usual, outer & condition), (outside, sympy.Or(*[~y for y in stated])), (edge, True)
    return within(sympy.Piecewise(*pieces, evaluate=False), domain)


def cancelled(x: Any) -> Any:
    """x, less the factors that each term of a sum shares with the divisor of that sum.

    Those are sought only in a formula with ψ in it, as that is what the derivative of a Γ leaves.
    """
    x = without_meijer(_in_one_brace(_at_finite_values(x)))
    has_psi = any(isinstance(part, sympy.polygamma) for part, _ in upward(x, lambda y: y.args))
    return _rebuilt(x) if has_psi else x
