"""The closed form of a sum that obeys a recurrence of order 0 or 1.

It is a guess, made as if the parameters were in general position. Nothing here is trusted.
"""

from __future__ import annotations

from collections import Counter
from itertools import permutations
from typing import Any

import sympy

from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.gathering import collected, gathered
from exactstat.symbolic.closed.products import length
from exactstat.symbolic.sums.telescoping import telescope
from exactstat.symbolic.sums.terms import (
    NoProof,
    Term,
    is_whole,
    over_common_factor,
    split,
)

_LATEST_START = 30
_WIDEST_SHIFT = 3


def _gamma(line: Any) -> Any:
    """Γ(n) is written n!/n, so that the factorials can gather into binomials."""
    x = line.as_expr()
    return sympy.gamma(x + 1) / x if is_whole(line) else sympy.gamma(x)


def _products(terms: list[Term], names: dict[Any, Any]) -> list[Any]:
    """The terms, in n alone, as SymPy products of which no two have a rational ratio."""
    groups: dict[Any, list[Any]] = {}
    for kernel, *part in map(split, terms):
        groups.setdefault(kernel, []).append(part)
    products = []
    for (gammas, powers, *_), parts in groups.items():
        polynomials, common = over_common_factor(parts)
        # Over a Γ whose argument falls through the poles, a term is 0 for all large n.
        is_lost = any(e < 0 and is_whole(x) and x.coeff(x.ring.gens[1]) < 0 for x, e in gammas)
        if (total := sum(polynomials)) and not is_lost:
            factors = [x.as_expr() ** e for x, e in common.items()]
            factors += [_gamma(x) ** e for x, e in gammas]
            factors += [x.as_expr() ** line.as_expr() for x, line in powers]
            products.append(sympy.Mul(_factored(total), *factors).xreplace(names))
    return products


def _factored(polynomial: Any) -> Any:
    scale, factors = polynomial.factor_list()
    return sympy.Mul(sympy.Rational(scale), *[x.as_expr() ** e for x, e in factors])


def _by_multiplication(roots: Counter[Any], n: Any) -> Any:
    """Takes out each Γ(n + x) Γ(n + x + 1/q) … as Γ(qn + qx), by Gauss's formula."""
    product = sympy.S.One
    for q in (4, 3, 2):
        for x in sorted(roots, key=sympy.default_sort_key):
            while roots[x] and not x.is_Integer:
                sign = 1 if roots[x] > 0 else -1
                wanted = [x + sympy.Rational(j, q) for j in range(q)]
                alike = [
                    next((y for y in roots if (y - z).is_Integer and roots[y] * sign > 0), None)
                    for z in wanted
                ]
                if any(y is None and not z.is_Integer for y, z in zip(alike, wanted, strict=True)):
                    break
                product *= (sympy.gamma(sympy.expand(q * (n + x))) / (q**q) ** n) ** sign
                for y, z in zip(alike, wanted, strict=True):
                    y = z if y is None else y
                    roots[y] -= sign
                    product *= (sympy.gamma(n + y) / sympy.gamma(n + z)) ** sign
    return product


def _with_ratio(ratio: Any, n: Any) -> Any:
    """An h with h(n + 1) = ratio · h(n)."""
    z, h, roots, others = sympy.S.One, sympy.S.One, Counter[Any](), Counter[Any]()
    for x, e in (factor.as_base_exp() for factor in sympy.Mul.make_args(ratio)):
        if not x.has(n):
            z *= x**e
        elif (slope := x.diff(n)).is_Rational:
            z *= slope**e
            roots[sympy.expand(x / slope - n)] += int(e)
        else:
            others[x] += int(e)
    for x, y in permutations(others, 2):
        for shift in range(1, _WIDEST_SHIFT + 1):
            if others[x] * others[y] < 0 and not sympy.expand(y.xreplace({n: n + shift}) - x):
                e = others.pop(x)
                others[y] += e
                h *= sympy.Mul(*[y.xreplace({n: n + j}).expand() for j in range(shift)]) ** e
    if any(others.values()):
        raise NoProof("the recurrence has no solution in Γ of lines")
    h *= _by_multiplication(roots, n)
    for x, e in roots.items():
        # The factors n - a - b are those of the falling factorial of a + b.
        if x.free_symbols and all(x.coeff(y).is_negative for y in x.free_symbols):
            z, h = z * sympy.S.NegativeOne**e, h / sympy.gamma(1 - x - n) ** e
        else:
            h *= sympy.gamma(n + x) ** e
    return h * z**n


def _solved(loop: Any, n: Any, domain: Domain, start: int, orders: int = 2) -> list[Any]:
    """The products that a Sum comes to, for large n."""
    reader, sides = Reader(domain, n.name), (loop, sympy.S.Zero)
    k, m = reader.k, reader.n
    names = {sympy.Symbol(x.name): x for x in domain.symbols}
    sums = [x for x in reader.difference(sides) if x.last is not None]
    found = next(filter(None, (telescope(sums, i, reader.ring) for i in range(orders))), None)
    if found is None:
        raise NoProof("the sum has no recurrence of the first order")
    (first, *rest), edges = found[0], []
    for term, mate in zip(sums, found[1], strict=True):
        edges += [mate.at(k, term.last + 1), mate.at(k, 0).scaled(-1)]
        for a in rest:
            new = range(1, int(term.last.coeff(m)) + 1)
            edges += [term.at(m, m + 1).at(k, term.last + j).scaled(a) for j in new]
    # Now before · S(n) + after · S(n + 1) = Σ right.
    try:
        right = _products(edges, names)
    except NoProof:
        right = []  # A pole at an end mostly stands beside a zero.
    before, *afters = (_factored(a).xreplace(names) if a else a for a in found[0])
    if not afters:
        return [x / before for x in right]
    if not first:
        return [(x / afters[0]).xreplace({n: n - 1}) for x in right]
    lines = [x.as_base_exp()[0] for x in sympy.Mul.make_args(before / afters[0])]
    roots = [
        x for line in lines if line.free_symbols == {n} for x in sympy.Poly(line).ground_roots()
    ]
    if (start := max([start, *[int(x) + 1 for x in roots]])) > _LATEST_START:
        raise NoProof("the recurrence starts too late")
    h = _with_ratio(-before / afters[0], n)
    initial = _products(reader.difference(sides, start), names)
    shares = [x / h.xreplace({n: start}) for x in initial]
    j = sympy.Symbol(f"{n.name}_{loop.variables[0].name}", integer=True)
    later = Domain((loop, n), [*domain.conditions, sympy.Ge(n, start)])
    for x in right:
        step = (x / (afters[0] * h.xreplace({n: n + 1}))).xreplace({n: j})
        shares += _solved(sympy.Sum(step, (j, start, n - 1)), n, later, start, 1)
    return [h * x for x in shares]


def guessed(loop: Any, n: Any, domain: Domain, start: int) -> Any:
    """The closed form of a Sum whose length follows n, from n = `start` or soon after."""
    facts = Facts(is_generic=True).given(n >= start)
    products = _solved(loop, n, domain, start + 1)
    total = collected(sympy.Add(*[gathered(sympy.powsimp(x), facts) for x in products]), facts)
    if total.is_Add:
        total = min(total, sympy.together(total), sympy.powsimp(sympy.factor(total)), key=length)
    if not loop.has(sympy.gamma):
        counts = [x for x in total.atoms(sympy.gamma) if x.args[0].as_coeff_Add()[0] >= 1]
        total = total.xreplace({x: sympy.factorial(x.args[0] - 1) for x in counts})
    return sympy.powsimp(total, combine="exp")
