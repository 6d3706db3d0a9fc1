"""`closed_form`, whose sums are guessed from a recurrence, and then proven as any identity is.

A proof says that the two sides are equal wherever both have a value. So the closed form stands
where the proof's domain holds and it is sure to have a value, and the Sum stays elsewhere.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy
from sympy.polys.polyerrors import HeuristicGCDFailed

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.identities.domain import Domain
from exactstat.identities.guessing import guessed
from exactstat.identities.search import find_certificate
from exactstat.symbolic.cases import INEQUALITIES, relation
from exactstat.symbolic.closed.entry import rebuilt, rewritten
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.products import as_gammas
from exactstat.symbolic.sums.terms import NoProof

# So many of the first values of a sum may differ from its closed form.
_MOST_EXCEPTIONS = 3
_LARGEST_NUMBER = 50
_OF_ANY_ORDER = (sympy.binomial, sympy.RisingFactorial, sympy.FallingFactorial)


def _powers(product: Any) -> list[tuple[Any, Any]]:
    return [x.args if x.is_Pow else (x, sympy.S.One) for x in sympy.Mul.make_args(product)]


def _needs(base: Any, exponent: Any, facts: Facts) -> Iterator[Any]:
    """Conditions under which one factor has a value."""
    if (found := as_gammas(base)) is None:
        if not facts.whole(exponent):
            yield relation(">", base)
        elif not facts.holds(relation(">=", exponent)):
            yield (~relation("==", base)).canonical if base.free_symbols else sympy.Ne(base, 0)
        if base.is_Add or base.is_Mul:
            for part in sympy.Add.make_args(base):
                for factor in _powers(part):
                    yield from _needs(*factor, facts)
        return
    is_above, order = exponent > 0, base.args[-1]
    has_whole_order = isinstance(base, _OF_ANY_ORDER) and facts.whole(order)
    is_polynomial = has_whole_order and (
        isinstance(base, sympy.binomial) or facts.holds(order >= 0)
    )
    if is_above and is_polynomial:
        return
    if is_above or len(found[0]) > 1:
        yield from (relation(">", x) for x, power in found[0] if power > 0 or not is_above)


def _for_reading(term: Any, k: Any, ends: tuple[Any, Any]) -> list[Any]:
    """The signs without which a term is not continuous in its parameters."""
    limits = sympy.Tuple(*ends).free_symbols
    counts = {k} | (limits if len(limits) == 1 else set())
    margins = [x.base for x in term.atoms(sympy.Pow) if x.exp.free_symbols - counts]
    for x in term.atoms(*_OF_ANY_ORDER):
        if x.args[1].free_symbols - counts and (found := as_gammas(x)):
            margins.append(found[1])
    return [relation(">", x.xreplace({k: end})) for x in margins for end in ends]


def _proven(loop: Any, n: Any, where: list[Any], start: int) -> tuple[Any, int]:
    """The closed form, and the n from which it is proven."""
    formula = guessed(loop, n, Domain((loop, n), [*where, n >= start]), start)
    # SymPy has made √π of Γ(1/2), which is all that the prover knows of π.
    half = sympy.gamma(sympy.S.Half, evaluate=False)
    roots = {x: half ** (2 * x.exp) for x in formula.atoms(sympy.Pow) if x.base == sympy.pi}
    sides = loop, formula.xreplace(roots | {sympy.pi: half**2})
    for first in range(start, start + _MOST_EXCEPTIONS + 1):
        with suppress(NoProof):
            find_certificate(sides, Domain(sides, [*where, n >= first]))
            return formula, first
    raise NoProof("the guess is not proven")


def _count(low: Any, high: Any) -> tuple[Any, Any, int] | None:
    """A symbol of the limits, the n that takes its place, and the first n.

    high - low is a multiple of n, plus an integer. At first there is one term, or none at n = 0.
    """
    offset, length = sympy.expand(high - low).as_coeff_Add()
    slopes = {x: length.coeff(x) for x in sorted(length.free_symbols, key=str)}
    rising = [x for x, slope in slopes.items() if slope.is_Integer and slope > 0]
    if not rising or not offset.is_Integer:
        return None
    variable = min(rising, key=slopes.__getitem__)
    n = sympy.expand(length / slopes[variable])
    if (n - variable).has(variable) or not Facts(wholes=frozenset(slopes)).whole(n):
        return None
    return variable, n, 0 if offset == -1 else -int(offset // slopes[variable])


def _closed(term: Any, limits: Any, facts: Facts) -> tuple[Any, list[Any]]:
    """A sum's closed form, and the conditions of its proof."""
    index, low, high = limits
    counts = low.free_symbols | high.free_symbols
    numbers = sympy.Tuple(term, limits).atoms(sympy.Rational)
    found = None if index in counts else _count(low, high)
    if found is None or any(abs(x) > _LARGEST_NUMBER for x in numbers):
        raise NoProof("the length of the sum does not follow one integer, or a number is large")
    variable, count, start = found
    integers = {x: sympy.Symbol(x.name, integer=True) for x in (index, *counts)}
    n = integers[variable]
    there = integers | {variable: n - (count - variable).xreplace(integers)}
    back = {y: x for x, y in integers.items()} | {n: count}
    signs = _for_reading(term, index, (low, high))
    symbols = (term.free_symbols | counts) - {index}
    given = [
        x for x in facts.conditions if isinstance(x, INEQUALITIES) and x.free_symbols <= symbols
    ]
    where = [x.xreplace(there) for x in (*signs, *given) if not x.has(sympy.oo, -sympy.oo)]
    loop = sympy.Sum(term.xreplace(there), limits.xreplace(there))
    if sympy.false in where or not isinstance(loop, sympy.Sum):
        raise NoProof("the term is not continuous in its parameters")
    formula, first = _proven(loop, n, where, start)
    wholes = [relation("whole", x) for x in sorted(counts, key=str)]
    return formula.xreplace(back), [*wholes, relation(">=", count - first), *signs]


def _closed_sum(original: Any, facts: Facts) -> Any:
    limits, term = sympy.Tuple(*map(rebuilt, original.limits[0])), rebuilt(original.function)
    index, *ends = limits
    factors = sympy.Mul.make_args(term)
    outside = sympy.Mul(*[x for x in factors if not x.has(index) and _is_foreign(x)])
    try:
        formula, conditions = _closed(term / outside, limits, facts)
    except (NoProof, DomainError, HeuristicGCDFailed):
        return original
    if outside != 1:
        # An empty sum is 0, even where this factor has no value.
        conditions.append(relation(">=", ends[1] - ends[0]))
    # The Sum has a value only where its limits are whole, and its first and last terms have one.
    wholes = {sign * (x - x.as_coeff_Add()[0] // 1) for x in ends for sign in (1, -1)}
    facts = facts._replace(wholes=facts.wholes | wholes)
    inside = facts.given(*conditions)
    ends = ends if inside.holds(relation(">=", ends[1] - ends[0])) else []
    known = [x for end in ends for x in _powers(term.xreplace({index: end}))]
    for product in sympy.Add.make_args(formula):
        conditions += [y for x in _powers(product) if x not in known for y in _needs(*x, inside)]
    if (holds := facts.open(*conditions)) is sympy.false:
        return original
    if holds is sympy.true:
        return outside * formula
    return sympy.Piecewise((outside * formula, holds), (original, True), evaluate=False)


def _is_foreign(factor: Any) -> bool:
    """Whether a factor is of a kind that the prover does not read, as exp(-m) is."""
    calls = factor.atoms(sympy.Function, sympy.NumberSymbol, sympy.Indexed)
    return any(as_gammas(x) is None for x in calls)


@default_environment()
def closed_form(expr: Any) -> Any:
    """A formula as a person writes it. At finite values it keeps each value that it had.

    Γ factors cancel, and gather into Beta functions, binomials and rising factorials. Rational
    parts are factored. `Kinv` is closed where a short form is known, and a finite sum where
    Gosper's or Zeilberger's algorithm gives one that can be proven. A step that needs a sign is
    taken if the symbols are declared to have it, or a Piecewise says so.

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
    return rewritten(expr, _closed_sum)
