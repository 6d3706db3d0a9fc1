"""Whether a series converges uniformly near a point, so that it is differentiated term by term."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import sympy
from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.tree import reals
from exactstat.arith.tree.functions import Real
from exactstat.symbolic.sums.ratios import Factor, Line, NoRatio, Products, Summand

_EDGE = "it is not differentiated at the edge of its convergence"


class _Growth(Summand):
    """Reads what decides the limit of the term ratio. That is so even where a base is 0."""

    def products(self, x: Any, exponent: int = 1, depth: int = 0) -> Products:
        if not x.has(self.index) or x.is_rational_function(self.index):
            return [[]]
        return super().products(x, exponent, depth)

    def power(self, base: Real, line: Line, exponent: int) -> list[Factor]:
        return [Factor("power", line, exponent, base)]


def _is_geometric(product: list[Factor]) -> bool:
    """Whether the term ratio tends to less than 1. That of Γ(sn + c) grows as (sn)^s."""
    gammas = [f for f in product if f.kind == "gamma" and f.line.slope]
    if degree := sum(f.line.slope * f.exponent for f in gammas):
        return bool(degree < 0)
    bases: list[tuple[Any, Factor]] = [(f.line.slope, f) for f in gammas] + [
        (f.base, f) for f in product if f.kind == "power"
    ]
    limit = reals.multiply(*[reals.power(abs(x), f.line.slope * f.exponent) for x, f in bases])
    return bool(limit < 1)


def _leading_coefficients(term: Any, index: Any) -> Iterator[Any]:
    """Those of the polynomials in the index that may divide the term."""
    for x in term.atoms(sympy.Pow):
        for total in [] if x.exp.is_Integer and x.exp > 0 else x.base.atoms(sympy.Add):
            if total.has(index) and (found := total.as_numer_denom()[0].as_poly(index)) is not None:
                yield found.LC()


def uniformity(
    term: Any, index: Any, way: int, variables: frozenset[Any]
) -> tuple[list[Any], Callable[..., None]]:
    """The parts of a term that decide it, and a check of their values. The index runs one `way`.

    If the limit of the term ratio moves with the variables, it must be below 1. And a denominator
    must keep its degree: Σ a²/((1 + ka)(1 + ka + a)) is a, though each term is flat at a = 0.
    """
    leads = [x for x in _leading_coefficients(term, index) if x.has(*variables)]
    powers = [x.as_base_exp() for x in term.atoms(sympy.Pow, sympy.exp) if x.exp.has(index)]
    moves = any(x.has(*variables) or y.diff(index).has(*variables) for x, y in powers)
    varying = [x for x in sympy.preorder_traversal(term) if moves and x.has(index)]
    fixed = [y for x in varying for y in x.args if isinstance(y, sympy.Expr) and not y.has(index)]
    parts = list(dict.fromkeys([*leads, *fixed, *[sympy.E] * moves]))

    def check(*numbers: Real) -> None:
        values = dict(zip(parts, numbers, strict=True))
        if not all(values[x] for x in leads):
            raise DomainError(f"{_EDGE}, where a denominator loses its degree")
        try:
            summand = _Growth(index, Line(mpq(way), mpq(0)), values.get)
            if moves and not all(map(_is_geometric, summand.products(term))):
                raise DomainError(_EDGE)
        except NoRatio:
            raise DomainError("its terms have no rational ratio") from None

    return parts, check
