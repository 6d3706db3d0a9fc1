"""`closed_form`: the walk over a formula, which carries the conditions that hold in each part."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.arith.environment import default_environment
from exactstat.arith.reading.numbers import refusal
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.kinv import closed_kinv
from exactstat.symbolic.closed.products import collected, gathered
from exactstat.symbolic.closed.sums import closed_sum
from exactstat.symbolic.evaluation import evaluate
from exactstat.symbolic.functions import BetaFunction, Kinv, record_of
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.parts import Structure, check_depth

# SymPy agrees that the reciprocal of these is 0 at a pole.
_POLES = (sympy.gamma, sympy.factorial, sympy.Mul)
_SYNTAX = (sympy.Add, sympy.Mul, sympy.Pow, sympy.And, sympy.core.relational.Relational)


def rebuilt(x: Any) -> Any:
    """A parsed formula as SymPy would have built it, with each float at its binary value."""
    if x.is_Float:
        return sympy.Rational(x)
    if isinstance(x, _SYNTAX) or (x.args and record_of(x) and not isinstance(x, sympy.hyper)):
        built = x.func(*map(rebuilt, x.args))
        # SymPy takes binomial(-1, k) to be infinite, where `evaluate` has a value at each whole k.
        is_lost = built in (sympy.zoo, sympy.nan) and not isinstance(x, _POLES)
        return sympy.UnevaluatedExpr(x) if is_lost else built
    return x


def _closed(x: Any, facts: Facts, sums: bool) -> Any:
    if isinstance(x, sympy.Piecewise):
        pieces = [
            (_closed(rebuilt(value), facts.given(rebuilt(condition)), sums), condition)
            for value, condition in (piece.args for piece in x.args)
        ]
        return sympy.Piecewise(*pieces, evaluate=False)
    if isinstance(x, sympy.Sum):
        if not sums or len(x.limits) > 1:
            return x
        term, low, high = map(rebuilt, (x.function, *x.limits[0][1:]))
        return closed_sum(x, term, low, high, facts)
    if x.is_number or x.is_Atom:
        return x
    if isinstance(x, Kinv):
        return closed_kinv(x.args, facts)
    if x.is_Add or x.is_Mul or x.is_Pow:
        x = x.func(*[_closed(part, facts, sums) for part in x.args])
        return collected(x, facts) if x.is_Add else gathered(x, facts)
    return x


@default_environment()
def closed(formula: Any) -> Any:
    """One of our own formulas. Its sums are left alone, as they have no closed form."""
    result = _closed(formula, Facts(), sums=False)
    # SymPy cannot differentiate a rising factorial, so a new one goes back to its Γ factors.
    new = result.atoms(sympy.RisingFactorial) - formula.atoms(sympy.RisingFactorial)
    gammas = {x: sympy.gamma(sum(x.args)) / sympy.gamma(x.args[0]) for x in new}
    return _with_our_beta(result.xreplace(gammas))


def _with_our_beta(formula: Any) -> Any:
    calls = [x for x in formula.atoms(sympy.beta) if x.free_symbols]
    return formula.xreplace({x: BetaFunction(x.args[0], x.args[-1]) for x in calls})


@default_environment()
def closed_form(expr: Any) -> Any:
    """A formula as a person writes it. At finite values it keeps each value that it had.

    Γ factors cancel, and gather into Beta functions, binomials and rising factorials. Rational
    parts are factored. `Kinv` and finite sums are closed where a short form is known. A step that
    needs a sign is taken if the symbols are declared to have it, or a Piecewise says so.

    Parameters
    ----------
    expr : sympy.Expr or str
        Text is parsed, and never run.

    Returns
    -------
    sympy.Expr
        Where a sum's closed form needs conditions, a Piecewise that keeps the sum elsewhere.

    Examples
    --------
    >>> xs.closed_form("gamma(a + 1) * gamma(b) / (a * gamma(a + b))")
    beta(a, b)
    >>> xs.first_case(xs.closed_form("Sum(binomial(n, k)^2, (k, 0, n))"))
    binomial(2*n, n)
    """
    formula = parse_formula(expr) if isinstance(expr, str) else expr
    if isinstance(formula, sympy.Basic) and not isinstance(formula, sympy.Expr):
        raise refusal("expr", type(expr).__name__, "must be an expression; of an Eq, take .rhs")
    structure = Structure(formula) if isinstance(formula, sympy.Expr) else None
    if not structure or not (structure.symbols or structure.data):
        return evaluate(formula).expr
    check_depth(formula, lambda x: x.args)
    result = _closed(rebuilt(formula), Facts(), sums=True)
    is_hidden = any(x.name == "beta" for x in structure.symbols)
    return _with_our_beta(result) if is_hidden or formula.has(BetaFunction) else result
