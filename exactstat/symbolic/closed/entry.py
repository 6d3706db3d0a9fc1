"""The walk over a formula, which carries the conditions that hold in each part."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy
from sympy.core.relational import Relational

from exactstat.arith.environment import default_environment
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import node_of
from exactstat.symbolic import expressions
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.gathering import collected, gathered
from exactstat.symbolic.closed.kinv import closed_kinv
from exactstat.symbolic.closed.moments import as_in_a_table
from exactstat.symbolic.closed.orders import closed_order
from exactstat.symbolic.closed.products import (
    factorised,
    is_small_rational,
    is_worth_factoring,
    length,
)
from exactstat.symbolic.evaluation import evaluate
from exactstat.symbolic.functions import BetaFunction, Kinv, record_of
from exactstat.symbolic.orders import OrderIntegral
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.parts import Structure, check_depth

# SymPy agrees that the reciprocal of these is 0 at a pole.
_POLES = (sympy.gamma, sympy.factorial, sympy.Mul)
_SYNTAX = (sympy.Add, sympy.Mul, sympy.Pow, sympy.And, Relational)
# What becomes of a Sum over one index.
Sums = Callable[[Any, Facts], Any]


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


def _in_cases(x: Any, facts: Facts, close: Callable[[Any, Facts], Any]) -> Any:
    """A Piecewise with each value closed under its conditions, less the cases that cannot arise."""
    pieces: list[tuple[Any, Any]] = []
    for value, condition in (piece.args for piece in x.args):
        if facts.holds(known := rebuilt(condition)):
            if not pieces:
                return close(rebuilt(value), facts)
            pieces.append((close(rebuilt(value), facts), True))
            break
        if not facts.holds(~known):
            pieces.append((close(rebuilt(value), facts.given(known)), condition))
            facts = facts.given(~known)
    return sympy.Piecewise(*pieces, evaluate=False) if pieces else x


def _replaced(x: Any, values: dict[Any, Any]) -> Any:
    """As `xreplace`, but log 0 is -∞, as in `evaluate`, where SymPy gives it no value."""
    logs = {y: y.args[0].xreplace(values) for y in x.atoms(sympy.log)}
    return x.xreplace(values | {y: -sympy.oo for y, inner in logs.items() if inner == 0})


def _hoisted(x: Any, facts: Facts, close: Callable[[Any, Facts], Any]) -> Any:
    """A formula in which the choices among its terms are made first, so that each case is closed.

    After one condition the rest follow in turn. After several, they are left where they were.
    """
    if isinstance(x, sympy.Piecewise):
        return _in_cases(x, facts, partial(_hoisted, close=close))
    if x.has(sympy.Sum) or not x.has(sympy.Piecewise):
        return close(x, facts)
    x = _replaced(x, {y: _in_cases(y, facts, lambda z, _: z) for y in x.atoms(sympy.Piecewise)})
    firsts = {y: y.args[0] for y in x.atoms(sympy.Piecewise)}
    if not firsts:
        return close(x, facts)
    if any(len(y.args) == 1 or first.has(sympy.Piecewise) for y, first in firsts.items()):
        return x
    conditions = {c for y in firsts.values() for c in sympy.And.make_args(y.cond)}
    condition = facts.open(*sorted(conditions, key=sympy.default_sort_key))
    if facts.holds(~condition):
        return x
    usual = _replaced(x, {y: first.expr for y, first in firsts.items()})
    if isinstance(condition, Relational):
        x = _hoisted(x, facts.given(~condition), close)
    pieces = [(close(usual, facts.given(condition)), condition)]
    if isinstance(x, sympy.Piecewise):
        pieces += x.args
    elif x not in (sympy.nan, sympy.zoo):
        pieces.append((x, True))
    return sympy.Piecewise(*pieces, evaluate=False)


def _closed(x: Any, facts: Facts, sums: Sums) -> Any:
    if isinstance(x, sympy.Piecewise):
        return _in_cases(x, facts, partial(_closed, sums=sums))
    if isinstance(x, sympy.Sum):
        return sums(x, facts) if len(x.limits) == 1 else x
    if x.is_number or x.is_Atom:
        return x
    if isinstance(x, Kinv):
        return closed_kinv(x.args, facts)
    if isinstance(x, OrderIntegral):
        return closed_order(x, facts)
    if isinstance(x, sympy.log) and len(x.args) == 1:
        inner = _closed(x.args[0], facts, sums)
        return sympy.log(inner) if inner.free_symbols or inner.is_positive else x
    if x.is_Pow and not x.exp.is_Rational:
        # 1 + x²/n is the usual base, and (n + x²)/n is not.
        base = min(x.base, _closed(x.base, facts, sums), key=length)
        return gathered(base**x.exp, facts)
    # Weights that were scaled to sum to 1 share a long denominator.
    is_scaled = x.is_Add and all(sympy.denom(term).is_Add for term in x.args)
    if is_scaled and (total := sympy.factor_terms(x)).is_Rational:
        return total
    if x.is_Add or x.is_Mul or x.is_Pow:
        # A term that is taken away keeps its sign outside.
        signs = [-1 if x.is_Add and y.could_extract_minus_sign() else 1 for y in x.args]
        x = x.func(*[s * _closed(s * y, facts, sums) for s, y in zip(signs, x.args, strict=True)])
        return collected(x, facts) if x.is_Add else gathered(x, facts)
    return gathered(x, facts) if isinstance(x, sympy.gamma) else x


def _with_closed_terms(loop: Any, facts: Facts) -> Any:
    """A Sum of ours, which has a closed form only if its terms cancel to a polynomial."""
    ((i, low, high),) = loop.limits
    if high != sympy.oo and not facts.holds(high - low >= -1):
        return loop
    if any(x.has(i) for x in facts.conditions):
        return loop
    term = _closed(loop.function, facts.given(i >= low, i <= high), _with_closed_terms)
    if not term.is_polynomial(i) or high == sympy.oo:
        return sympy.Sum(term, *loop.limits)
    scale, polynomial = term.as_independent(i, as_Add=False)
    return gathered(scale * sympy.summation(polynomial, *loop.limits), facts)


def _own(x: Any, facts: Facts) -> Any:
    if x.is_Pow and x.base == 0:
        return x  # It stands for a value that has no derivative.
    fixed = {y.lhs: y.rhs for y in facts.conditions if isinstance(y, sympy.Eq) and y.rhs.is_number}
    if fixed and (value := x.xreplace(fixed)).is_Rational:
        return value
    best = as_in_a_table(_closed(x, facts, _with_closed_terms), facts)
    for s in {y.exp.as_coeff_Mul()[1] for y in x.atoms(sympy.exp)}:
        # A formula in a logit s is algebraic in eˢ.
        if s.is_Symbol and {s > -sympy.oo, s < sympy.oo} <= facts.conditions:
            odds = sympy.Dummy(positive=True)
            if not (plain := x.xreplace({s: sympy.log(odds)})).has(sympy.log):
                other = as_in_a_table(_closed(plain, facts, _with_closed_terms), facts)
                other = other.xreplace({odds: sympy.exp(s)})
                best = other if length(other) + 1 < length(best) else best
    return best


def factored(node: Node) -> Node:
    """A moment as a table would print it. However long its terms are, its factors are short."""

    def factor(x: Any, _: Facts) -> Any:
        factors = factorised(x) if is_small_rational(x) else sympy.factor(x)
        return factors if is_worth_factoring(factors, x) else x

    return node_of(_hoisted(expressions.closed_form(node), Facts(), factor))


@default_environment()
def closed(formula: Any) -> Any:
    """One of our own formulas."""
    return _with_our_beta(_hoisted(formula, Facts(allows_rising=False), _own))


def _with_our_beta(formula: Any) -> Any:
    calls = [x for x in formula.atoms(sympy.beta) if x.free_symbols]
    return formula.xreplace({x: BetaFunction(x.args[0], x.args[-1]) for x in calls})


def rewritten(expr: Any, sums: Sums) -> Any:
    """A user's formula, for `closed_form`, which is above this layer as it has its sums proven."""
    formula = parse_formula(expr) if isinstance(expr, str) else expr
    if isinstance(formula, sympy.Basic) and not isinstance(formula, sympy.Expr):
        raise refusal("expr", type(expr).__name__, "must be an expression; of an Eq, take .rhs")
    structure = Structure(formula) if isinstance(formula, sympy.Expr) else None
    if not structure or not (structure.symbols or structure.data):
        return evaluate(formula).expr
    check_depth(formula, lambda x: x.args)
    result = _closed(rebuilt(formula), Facts(), sums)
    if result.has(sympy.zoo, sympy.nan):
        return formula  # SymPy makes zoo**n of 1/0ⁿ, which has a value at n = 0.
    is_hidden = any(x.name == "beta" for x in structure.symbols)
    return _with_our_beta(result) if is_hidden or formula.has(BetaFunction) else result
