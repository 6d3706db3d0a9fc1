"""Finite sums that Gosper's algorithm or a classical theorem closes, each with its conditions.

The conditions make every Γ argument positive, and every denominator other than 0, over the whole
range. Neighbouring terms then have the ratio that the algebra says. Elsewhere the Sum stays.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

import sympy
from sympy.concrete.gosper import gosper_term

from exactstat.symbolic.cases import relation
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.products import (
    Product,
    as_gammas,
    cancelled,
    collected,
    factors_of,
    gathered,
    is_small_rational,
    taken_apart,
)

# The search grows quickly with the degree of the terms' ratio, its parameters and its roots' gaps.
_HIGHEST_DEGREE, _LARGEST_NUMBER, _MOST_WORK = 12, 12, 12
# A formula, and the conditions under which it is the sum.
Closed = tuple[Any, list[Any]]


def _slope(x: Any, k: Any) -> Any | None:
    """The slope of x in k, if x is linear in k with a whole slope."""
    slope = sympy.expand(x.xreplace({k: k + 1}) - x) if x.is_polynomial(k) else None
    return slope if slope is not None and slope.is_Integer else None


def _at_both_ends(x: Any, k: Any, low: Any, high: Any) -> list[Any]:
    return [relation(">", sympy.expand(x.xreplace({k: end}))) for end in (low, high)]


def _degree(k: Any, *rationals: Any) -> int:
    sides = [side for x in rationals for side in sympy.fraction(sympy.together(x))]
    return sum(int(sympy.degree(side, k)) for side in sides if side.has(k))


def _read(term: Any, k: Any, low: Any, high: Any) -> tuple[Product, Any, list[Any]] | None:
    """The term, the ratio of its Γ factors and powers, and the conditions for that ratio."""
    bases = [x.base if x.is_Pow else x for x in sympy.Mul.make_args(term)]
    margins = [found[1] for x in bases if (found := as_gammas(x))]
    product = taken_apart(term, Facts().given(*[relation(">", x) for x in margins]))
    steps, ratio, conditions = Counter[Any](), sympy.S.One, []
    for x in (*margins, *product.gammas):
        if _slope(x, k) is None:
            return None
        conditions += _at_both_ends(x, k, low, high)
    for x, n in product.gammas.items():
        steps[x + _slope(x, k)] += n
        steps[x] -= n
    for base, exponent in product.powers.items():
        if base.has(k) or (slope := _slope(exponent, k)) is None:
            return None
        ratio *= base**slope
        conditions += [sympy.Ne(base, 0)] if slope < 0 else []
    step = cancelled(Product(ratio, steps, {}))
    parts = step.rational, product.rational
    if step.gammas or not all(map(is_small_rational, (*sympy.fraction(parts[0]), parts[1]))):
        return None
    is_short = _degree(k, *parts) <= _HIGHEST_DEGREE
    return (product, step.rational, conditions) if is_short else None


def _telescoped(term: Product, step: Any, k: Any, low: Any, high: Any) -> Closed | None:
    """By Gosper's algorithm, whose answer is checked as an identity of rational functions."""
    own, rest = term.rational, term.rest()
    parameters = (own.free_symbols | step.free_symbols) - {k}
    gap = max([abs(x) for x in sympy.Tuple(own, step).atoms(sympy.Rational)] + [1])
    if len(parameters) * _degree(k, own, step) * gap > _MOST_WORK:
        return None
    if (multiplier := gosper_term(own * rest, k)) is None:
        return None
    before = sympy.cancel(multiplier * own)
    if sympy.cancel(before.xreplace({k: k + 1}) * step - before - own) != 0:
        return None
    conditions = []
    for x, _ in sympy.factor_list(sympy.denom(before))[1]:
        if not x.has(k):
            conditions.append(~relation("==", x))
        elif _slope(x, k) is None:
            return None
        else:
            is_falling = x.xreplace({k: low}).could_extract_minus_sign()
            conditions += _at_both_ends(-x if is_falling else x, k, low, high)
    # The last term is added to the sum of the others, so that nothing is taken past the range.
    ends = (sympy.cancel(before + own), high), (-before, low)
    parts = [sympy.factor(x.xreplace({k: end})) * rest.xreplace({k: end}) for x, end in ends]
    return sympy.Add(*parts), conditions


def _is_falling(x: Any, n: Any) -> bool:
    """Whether the n factors x, x + 1, … look negative. It only chooses between right forms."""
    symbols = x.free_symbols - n.free_symbols or x.free_symbols
    return bool(symbols) and all(x.coeff(y).is_negative for y in symbols)


def _rising(x: Any, n: Any) -> Any:
    """(x)_n for n = 0, 1, 2, …"""
    return (-1) ** n * sympy.rf(1 - x - n, n) if _is_falling(x, n) else sympy.rf(x, n)


def _classical(term: Product, step: Any, k: Any, low: Any, high: Any) -> Closed | None:
    """By the binomial theorem, Chu-Vandermonde or Pfaff-Saalschütz."""
    own = term.rational
    if own.xreplace({k: low}) == 0:
        low += 1
    n = high - low
    ratio = sympy.factor((step * own.xreplace({k: k + 1}) / own).xreplace({k: k + low}))
    z, factors = factors_of(ratio, Facts())
    upper: list[Any] = []
    lower: list[Any] = []
    for x, power in factors.items():
        if not x.has(k):
            z *= x**power
        elif slope := _slope(x, k):
            z *= slope**power
            (upper if power > 0 else lower).extend([sympy.expand(x / slope - k)] * abs(power))
        else:
            return None
    if -n not in upper:
        return None
    upper.remove(-n)
    if 1 in lower:
        lower.remove(1)
    else:
        upper.append(sympy.S.One)
    if not upper and not lower:
        total = sympy.factor(1 - z) ** n
    elif z == 1 and len(upper) == len(lower) == 1:
        total = _rising(lower[0] - upper[0], n) / _rising(lower[0], n)
    elif z == 1 and len(upper) == len(lower) == 2 and sum(lower) == sum(upper) + 1 - n:
        (a, b), c = upper, min(lower, key=lambda x: x.has(*n.free_symbols))
        total = _rising(c - a, n) * _rising(c - b, n) / (_rising(c, n) * _rising(c - a - b, n))
    else:
        return None
    conditions = [relation(">=", n)]
    conditions += [relation(">", 1 - x - n if _is_falling(x, n) else x) for x in lower]
    conditions += [sympy.Ne(x, 0) for x, power in factors.items() if power < 0 and not x.has(k)]
    return (own * term.rest()).xreplace({k: low}) * total, conditions


def closed_sum(original: Any, term: Any, low: Any, high: Any, facts: Facts) -> Any:
    """A Sum over one index, whose term and limits are given as SymPy would write them."""
    k = sympy.Dummy("k", integer=True)
    constant, term = term.xreplace({original.limits[0][0]: k}).as_independent(k, as_Add=False)
    if high.is_number or low.has(sympy.oo, -sympy.oo) or not term:
        return original
    if any(abs(x) > _LARGEST_NUMBER for x in sympy.Tuple(term, low, high).atoms(sympy.Rational)):
        return original
    if (found := _read(term, k, low, high)) is None:
        return original
    product, step, needed = found
    # The Sum has a value only where its limits are whole.
    facts = facts._replace(wholes=facts.wholes | {low, high})
    for method in (_classical, _telescoped):
        if (closed := method(product, step, k, low, high)) is None:
            continue
        conditions = [relation(">=", high - low), *needed, *closed[1]]
        if closed[0].has(sympy.nan, sympy.zoo) or (holds := facts.open(*conditions)) is sympy.false:
            continue
        inside = facts.given(*conditions)
        terms = [gathered(constant * x, inside) for x in sympy.Add.make_args(closed[0])]
        formula = collected(sympy.Add(*terms), inside)
        wholes = [x for x in formula.atoms(sympy.gamma) if inside.whole(x.args[0])]
        formula = formula.xreplace({x: sympy.factorial(x.args[0] - 1) for x in wholes})
        if holds is sympy.true:
            return formula
        return sympy.Piecewise((formula, holds), (original, True), evaluate=False)
    return original
