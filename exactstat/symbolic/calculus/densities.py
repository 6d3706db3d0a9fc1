"""Reading a density in SymPy as pieces that are sums of c·u^p (1 - u)^q."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import count, pairwise, product
from math import lcm
from typing import Any

import sympy

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import as_value
from exactstat.arith.tree.value import Value

Kernels = dict[tuple[Any, Any], Any]

_COST_OF_A_TERM = 200
_HIGHEST_DEGREE = 500
_UNPROVEN_SIGN = "has negative terms, and cannot be proven not to be negative itself"


def density_terms(density: Any, variable: Any) -> tuple[Any, Any, list[tuple[Any, ...]]]:
    """The density, its variable, and each term as (c, p, q, low, high)."""
    if not isinstance(density, sympy.Expr):
        density = as_value(read_real("density (a SymPy expression)", density)).expr
    symbols = density.free_symbols
    if variable is None:
        named = [symbol for symbol in symbols if len(symbols) == 1 or str(symbol) == "u"]
        if symbols and len(named) != 1:
            raise refusal("density", density, "has several symbols: say which is the `variable`")
        variable = named[0] if named else sympy.Symbol("u")
    if not isinstance(variable, sympy.Symbol):
        raise refusal("variable", variable, "must be a SymPy symbol")
    u = sympy.Dummy("u", real=True)
    terms = []
    try:
        for piece, low, high in _pieces(density.subs(variable, u), u):
            own = _checked_sign(_kernels(piece, u), low, high)
            terms += [(c, p, q, low, high) for (p, q), c in own.items()]
    except DomainError as error:
        raise refusal("density", density, str(error).replace(str(u), str(variable))) from None
    return density, variable, terms


def _pieces(density: Any, u: Any) -> Iterator[tuple[Any, Any, Any]]:
    kinks = (sympy.Abs, sympy.Min, sympy.Max, sympy.Heaviside)
    density = density.replace(lambda x: isinstance(x, kinks), lambda x: x.rewrite(sympy.Piecewise))
    ends = {sympy.S.Zero, sympy.S.One}
    conditions = density.atoms(sympy.core.relational.Relational)
    for condition in conditions:
        exact = condition.xreplace(
            {x: Value(read_real("", x, position=True)).expr for x in condition.atoms(sympy.Float)}
        )
        difference = exact.lhs - exact.rhs
        if condition.free_symbols != {u} or not difference.is_rational_function(u):
            raise DomainError(f"must have pieces with numbers for ends, unlike {condition}")
        # A condition changes where it has a zero or a pole.
        for side in difference.as_numer_denom():
            roots = sympy.solveset(side, u, sympy.Interval(0, 1))
            if not (roots.is_FiniteSet or roots is sympy.S.EmptySet):
                raise DomainError(f"must have pieces with numbers for ends, unlike {condition}")
            ends |= set(roots)
    for low, high in pairwise(sorted(ends)):
        truths = {condition: condition.subs(u, (low + high) / 2) for condition in conditions}
        piece = density.xreplace(truths)
        yield sympy.S.Zero if piece is sympy.nan else piece, low, high


def _times(first: Kernels, second: Kernels) -> Kernels:
    check_terms(len(first) * len(second) * _COST_OF_A_TERM, what="expanding this density")
    pairs = product(first.items(), second.items())
    return _collected(((p + r, q + s), c * d) for ((p, q), c), ((r, s), d) in pairs)


def _collected(terms: Iterable[tuple[tuple[Any, Any], Any]]) -> Kernels:
    sums: Kernels = {}
    for exponents, c in terms:
        sums[exponents] = sums.get(exponents, 0) + c
    return {exponents: c for exponents, c in sums.items() if c != 0}


def _kernels(x: Any, u: Any) -> Kernels:
    """x as {(p, q): c}. Products are kept whole where they can be, so that no terms cancel."""
    zero, one = sympy.S.Zero, sympy.S.One
    if not x.has(u):
        return _collected([((zero, zero), _exact(x))])
    if x == u:
        return {(one, zero): one}
    if x.is_Add:
        terms = _collected(item for term in x.args for item in _kernels(term, u).items())
        is_rest = set(terms) == {(zero, zero), (one, zero)} and sum(terms.values()) == 0
        return {(zero, one): terms[zero, zero]} if is_rest else terms
    if x.is_Mul:
        return reduce(_times, [_kernels(factor, u) for factor in x.args])
    if x.is_Pow and not x.exp.has(u):
        base, n = _kernels(x.base, u), _exact(x.exp)
        if len(base) > 1 and n.is_Integer and n > 0:
            check_terms(int(n) ** 2 * _COST_OF_A_TERM, what="expanding this density")
            return reduce(_times, [base] * int(n))
        base = base if len(base) == 1 else _kernels(sympy.factor(x.base), u)
        if len(base) == 1:
            (((p, q), c),) = base.items()
            return {(p * n, q * n): c**n}
    raise DomainError(f"must be a sum of terms c*u**p*(1 - u)**q in each piece, unlike {x}")


def _exact(x: Any) -> Any:
    return x.xreplace({number: Value(number).expr for number in x.atoms(sympy.Float)})


def _checked_sign(terms: Kernels, low: Any, high: Any) -> Kernels:
    """Terms of one piece, proven not to sum to less than 0 in it.

    Where their signs differ, a polynomial's zeros at 0 and 1 move into the exponents, so that
    the terms show which moments diverge.
    """
    if not any(c.is_negative for c in terms.values()):
        return terms
    scale = abs(next(iter(terms.values())))
    p0, q0 = (min(side, key=lambda x: x.as_coeff_Add()[0]) for side in zip(*terms, strict=True))
    steps = [(p - p0, q - q0, c / scale) for (p, q), c in terms.items()]
    if not all(x.is_Rational for step in steps for x in step):
        raise DomainError(_UNPROVEN_SIGN)
    roots = [lcm(*[int(step[side].q) for step in steps]) for side in (0, 1)]
    degree = max(roots) * max(p + q for p, q, _ in steps)
    if min(roots) > 1 or max(degree, *roots) > _HIGHEST_DEGREE:
        raise DomainError(_UNPROVEN_SIGN)
    # In t, a root of u or of 1 - u, the piece is a polynomial times something positive.
    t, n, mirrored = sympy.Dummy("t"), max(roots), roots[1] > 1
    near, far = sympy.Poly(t), sympy.Poly(1 - t**n)
    oriented = [(q, p, c) if mirrored else (p, q, c) for p, q, c in steps]
    polynomial: Any = sum(c * near ** int(p * n) * far ** int(q) for p, q, c in oriented)
    if polynomial.is_zero:
        return {}
    start, stop = (sympy.root(x, n) for x in ((1 - high, 1 - low) if mirrored else (low, high)))
    odd = [factor for factor, times in polynomial.sqf_list()[1] if times % 2]
    samples = (polynomial.as_expr().subs(t, start + (stop - start) / k) for k in count(2))
    crosses = any(start < root < stop for factor in odd for root in factor.real_roots())
    if crosses or next(sample for sample in samples if sample.expand() != 0) < 0:
        raise DomainError(f"must not be negative, but it is somewhere between {low} and {high}")
    if n > 1:
        return terms
    while polynomial.eval(1) == 0:
        polynomial, q0 = polynomial.quo(far), q0 + 1
    return {(p0 + p, q0): scale * c for (p,), c in polynomial.terms()}
