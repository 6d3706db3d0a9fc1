"""The forms in which tables print a skewness or a kurtosis. Each is an identity of algebra."""

from __future__ import annotations

import math
from collections import Counter
from itertools import combinations
from typing import Any

import sympy

from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.gathering import gathered
from exactstat.symbolic.closed.products import (
    factor_list,
    is_polynomial,
    is_small_rational,
    length,
    size,
)

_FEWEST_NESTED = 6


def _in_two_terms(x: Any, facts: Facts) -> Any:
    """(p² - 6p + 6)/(r(1 - p)) as p²/(r(1 - p)) + 6/r.

    That is done if the numerator is one monomial more than a multiple of part of the denominator.
    """
    if not x.is_Mul or size(x)[1] == math.inf:
        return x
    top, bottom = sympy.fraction(x)
    scale, top = top.as_coeff_Mul()
    if not top.is_Add or len(top.args) != 3 or size(top)[1] != 2:
        return x
    factors = sympy.Mul.make_args(bottom)
    for part in [*factors, *[y * z for y, z in combinations(factors, 2)]]:
        for monomial in top.args:
            if part.free_symbols and (ratio := sympy.cancel((top - monomial) / part)).is_Rational:
                terms = monomial / bottom, ratio * (part / bottom)
                return sympy.Add(*[gathered(scale * term, facts) for term in terms])
    return x


def _with_no_fraction_in_a_root(x: Any, facts: Facts) -> Any:
    """1/√(a/b) as √b/√a, and 1/(b √(a/b)) as 1/√(ab), for a positive b."""
    factors = sympy.Mul.make_args(x)
    roots = [y for y in factors if y.is_Pow and y.exp == -sympy.S.Half and y.free_symbols]
    if len(roots) != 1:
        return x
    (root,), above = roots, sympy.S.One
    inside, outside = root.base, x / root
    for y in sympy.Mul.make_args(root.base):
        if y.is_Pow and y.exp == -1 and facts.positive(y.base):
            if y in factors:
                inside, outside = inside / y**2, outside / y
            else:
                inside, above = inside / y, above / y
    return outside * sympy.sqrt(above) / sympy.sqrt(inside)


def _nested(polynomial: Any, pairs: list[tuple[int, Any, Any]], names: dict[Any, Any]) -> list[Any]:
    """The factors of a polynomial. It is Q · pair + R, if that takes a variable out of Q and R."""
    for i, first, second in pairs:
        if polynomial.degree(i) == 2:
            scale = polynomial.coeff_wrt(i, 2) / (first * second).coeff_wrt(i, 2).LC
            if (rest := polynomial - scale * first * second).degree(i) <= 0:
                lines = [x.as_expr().xreplace(names) for x in (first, second)]
                multiple = sympy.Mul(*_nested(scale, pairs, names), *lines)
                return [multiple + sympy.Mul(*_nested(rest, pairs, names))]
    number, factors = factor_list(polynomial)
    return [sympy.QQ.to_sympy(number), *[x.as_expr().xreplace(names) ** n for x, n in factors]]


def _in_products_below(x: Any) -> Any:
    """A long numerator in the products of its denominator, such as n(N - n) and K(N - K)."""
    less, product = x.as_coeff_Add()
    if not product.is_Mul or size(x)[1] == math.inf:
        return x
    top, bottom = sympy.fraction(product)
    long = max(sympy.Mul.make_args(top), key=lambda y: len(sympy.Add.make_args(y)))
    lines = [y for y in sympy.Mul.make_args(bottom) if y.free_symbols]
    if len(sympy.Add.make_args(long)) < _FEWEST_NESTED or not is_small_rational(long):
        return x
    if not all(size(y)[1] == 1 and is_polynomial(y) for y in lines) or x.has(sympy.floor):
        return x
    # With a + b + 2 and a + b + 3 below the line, a + b takes the place of b.
    there, back = {}, {}
    shared = Counter(y.as_coeff_Add()[1] for y in lines)
    for total in [y for y in shared if y.is_Add and shared[y] > 1][:1]:
        last = max(total.free_symbols, key=str)
        there, back = {last: last - (total - last)}, {last: total}
        if total.coeff(last) != 1:
            return x
    ring = sympy.ring(sorted(x.free_symbols, key=str), sympy.QQ)[0]
    below = [ring(y.xreplace(there)) for y in lines]
    owners = [[y for y in below if y.degree(i) > 0] for i in range(ring.ngens)]
    pairs = [(i, own[0], own[1]) for i, own in enumerate(owners) if len(own) == 2]
    if not pairs:
        return x
    forms = [x]
    for outer, inner, rest in [(top / long, long, less), (1, top + less * bottom, 0)]:
        content, polynomial = ring(inner.xreplace(there)).primitive()
        scale = sympy.QQ.to_sympy(content)
        forms.append(sympy.Mul(scale, outer, *_nested(polynomial, pairs, back), 1 / bottom) + rest)
    return min(forms, key=length)


def as_in_a_table(x: Any, facts: Facts) -> Any:
    return _in_products_below(_in_two_terms(_with_no_fraction_in_a_root(x, facts), facts))
