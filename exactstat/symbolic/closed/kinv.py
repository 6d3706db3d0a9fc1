"""K⁻¹ at symbols: a short closed form where one is known, and otherwise one normal form."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.symbolic.cases import relation, within
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.gathering import beta_of, collected, gathered
from exactstat.symbolic.closed.products import reading_order
from exactstat.symbolic.functions import Kinv

# A closed form with more terms than this is harder to read than Kinv.
_MOST_TERMS = 6
_LARGEST_NUMBER = 50


def _positive_sum(alpha: Any, beta: Any, gamma: Any, delta: Any) -> list[Any]:
    """The terms of I, for a whole γ."""
    scale = sympy.factorial(gamma - 1) / sympy.rf(delta, gamma)
    return [
        scale * sympy.rf(delta, i) / sympy.factorial(i) * beta_of(alpha + i, beta + delta)
        for i in range(gamma)
    ]


def _from_a_half(shapes: list[Any], pairs: list[tuple[int, int]]) -> list[Any] | None:
    """The terms of I, by whole steps up from the point at which each pair of shapes is equal.

    There P(U < V) is 1/2, and a step in a shape x moves it by H/(x B(α, β) B(γ, δ)).
    """
    gaps = [shapes[i] - shapes[j] for i, j in pairs]
    if not all(gap.is_Integer for gap in gaps) or sum(map(abs, gaps)) >= _MOST_TERMS:
        return None
    at = list(shapes)
    for (i, j), gap in zip(pairs, gaps, strict=True):
        at[i] = at[j] = shapes[j if gap > 0 else i]
    square = beta_of(*shapes[:2]) * beta_of(*shapes[2:])
    terms = [square / 2]
    for i, sign in enumerate((-1, 1, 1, -1)):
        while at[i] != shapes[i]:
            step = beta_of(at[0] + at[2], at[1] + at[3]) / (beta_of(*at[:2]) * beta_of(*at[2:]))
            terms.append(sign * square * step / at[i])
            at[i] += 1
    return terms


def _forms(shapes: list[Any], *, may_be_positive: bool) -> list[tuple[list[Any], bool]]:
    """The terms of each finite form, and whether it needs β and γ to be positive."""
    forms = []
    for alpha, beta, gamma, delta in (shapes, shapes[::-1]):
        if gamma.is_Integer and 0 < gamma <= _MOST_TERMS:
            forms.append((_positive_sum(alpha, beta, gamma, delta), False))
        if may_be_positive and alpha.is_Integer and 0 < alpha < _MOST_TERMS:
            other_side = [-term for term in _positive_sum(gamma, delta, alpha, beta)]
            forms.append(([beta_of(alpha, beta) * beta_of(gamma, delta), *other_side], True))
    for pairs in ([(0, 2), (1, 3)], [(0, 1), (2, 3)]):
        if may_be_positive and (terms := _from_a_half(shapes, pairs)):
            forms.append((terms, True))
    return forms


def finiteness(shapes: Any, facts: Facts) -> list[Any]:
    """That the shapes are finite, which a formula with conditions around it has said already."""
    return [] if facts.conditions else [relation("finite", x) for x in shapes]


def closed_kinv(exponents: Any, facts: Facts) -> Any:
    """It has no value where the integral diverges. Mirrored exponents give the same formula."""
    exponents = min(exponents, exponents[::-1], key=lambda row: list(map(reading_order, row)))
    normal = Kinv(*exponents)
    numbers = normal.atoms(sympy.Rational)
    if normal.has(sympy.Piecewise, sympy.Float) or any(abs(x) > _LARGEST_NUMBER for x in numbers):
        return normal
    alpha, beta, gamma, delta = shapes = [x + 1 for x in exponents]
    domain = [relation(">", x) for x in (alpha, delta, alpha + gamma, beta + delta)]
    if sympy.false in domain:
        return normal
    domain += finiteness(shapes, facts)
    inside = facts.given(*domain)
    both = inside.open(relation(">", beta), relation(">", gamma))
    found = _forms(shapes, may_be_positive=both is not sympy.false)
    if not (forms := [(terms, both if needs else sympy.true) for terms, needs in found]):
        return normal
    terms, condition = min(forms, key=lambda form: (form[1] is not sympy.true, len(form[0])))
    if condition is not sympy.true and facts.conditions:
        return normal  # Within a larger formula, cases of its own are harder to read than Kinv.
    inside = inside.given(condition)
    formula = collected(sympy.Add(*[gathered(term, inside) for term in terms]), inside)
    if condition is not sympy.true:
        formula = sympy.Piecewise((formula, condition), (normal, True))
    return within(formula, facts.open(*domain))
