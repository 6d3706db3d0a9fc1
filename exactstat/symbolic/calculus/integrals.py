"""Reading an Integral as Beta or Gamma kernels times a polynomial, over an interval or an order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import sympy

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import Real, as_node, is_whole
from exactstat.arith.tree.reals import ONE, ZERO, add, divide, multiply, power, settled
from exactstat.special.integrals import kernels
from exactstat.special.integrals.kernels import (
    COST_OF_A_TERM,
    UNDER_A_ROOT,
    Kernel,
    Line,
    is_natural,
)
from exactstat.special.integrals.ordered import Link, ordered_integral
from exactstat.special.record import FUNCTIONS
from exactstat.special.unary import is_infinite
from exactstat.symbolic.functions import HeldPower
from exactstat.symbolic.parts import named

# A sum of products, each with one kernel for each variable, and with its weight.
Terms = dict[tuple[Kernel, ...], Real]
Free = Callable[[Any], frozenset[Any]]
_DEEPEST = 50
_FLAT = Kernel()


def _collected(terms: Iterable[tuple[tuple[Kernel, ...], Real]]) -> Terms:
    sums: Terms = {}
    for key, weight in terms:
        sums[key] = add(sums.get(key, ZERO), weight)
    return sums


def _product(first: Terms, second: Terms) -> Terms:
    check_terms(len(first) * len(second) * COST_OF_A_TERM, what="expanding this integrand")
    return _collected(
        (tuple(map(Kernel.times, x, y)), multiply(c, d))
        for x, c in first.items()
        for y, d in second.items()
    )


class _Integrand:
    def __init__(self, variables: Sequence[Any], free: Free, number: Callable[[Any], Real]) -> None:
        self.variables, self.free, self.number = variables, free, number

    def varies(self, x: Any) -> bool:
        return not self.free(x).isdisjoint(self.variables)

    def finite(self, x: Any) -> Real:
        if is_infinite(number := self.number(x)):
            raise DomainError("its integrand must be finite")
        return number

    def term(self, weight: Real, kernels: dict[int, Kernel]) -> Terms:
        return {tuple(kernels.get(i, _FLAT) for i in range(len(self.variables))): weight}

    def linear(self, x: Any, depth: int) -> dict[int | None, Real] | None:
        """The slope in each variable that x has, by its place, and under None its offset."""
        if not self.varies(x):
            return {None: self.finite(x)}
        if x in self.variables:
            return {None: ZERO, self.variables.index(x): ONE}
        if depth > _DEEPEST or not (x.is_Add or x.is_Mul or isinstance(x, sympy.UnevaluatedExpr)):
            return None
        parts = [part for y in x.args if (part := self.linear(y, depth + 1))]
        if len(parts) < len(x.args) or (x.is_Mul and sum(len(part) > 1 for part in parts) > 1):
            return None
        if not x.is_Mul:
            keys = {key for part in parts for key in part}
            return {key: add(*[part.get(key, ZERO) for part in parts]) for key in keys}
        scale = multiply(*[part[None] for part in parts if len(part) == 1])
        return {key: multiply(scale, y) for key, y in max(parts, key=len).items()}

    def power_of_line(self, form: dict[int | None, Real], exponent: Real, rooted: bool) -> Terms:
        offset = form[None]
        ((place, slope),) = [(key, y) for key, y in form.items() if key is not None]
        if not slope:
            return self.constant(offset, exponent, rooted)
        line = Line(as_node(divide(-offset, slope)), 1 if slope > 0 else -1)
        kernel = Kernel.of({line: exponent})._replace(rooted=frozenset([line] * rooted))
        return self.term(power(line.sign * slope, exponent), {place: kernel})

    def constant(self, base: Real, exponent: Real, rooted: bool) -> Terms:
        if rooted and base < 0:
            raise DomainError(UNDER_A_ROOT)
        return self.term(power(base, exponent), {})

    def read(self, x: Any, exponent: Real = ONE, rooted: bool = False, depth: int = 0) -> Terms:
        """x^exponent. Under a root, or any power that is not whole, x is `rooted`."""
        if not self.varies(x):
            return self.constant(self.finite(x), exponent, rooted)
        if (form := self.linear(x, depth)) and len(form) == 2:
            return self.power_of_line(form, exponent, rooted)
        terms = self._compound(x, exponent, rooted, depth + 1) if depth <= _DEEPEST else None
        if terms is None:
            part = named(x) if exponent == 1 else f"the power {exponent} of {named(x)}"
            raise DomainError(f"{part} is no Beta or Gamma kernel, and no polynomial")
        return terms

    def _compound(self, x: Any, exponent: Real, rooted: bool, depth: int) -> Terms | None:
        if x.is_Mul or isinstance(x, sympy.UnevaluatedExpr):
            return reduce(_product, [self.read(y, exponent, rooted, depth) for y in x.args])
        if x.is_Add and is_natural(exponent) and not rooted:
            terms = _collected(item for y in x.args for item in self.read(y, depth=depth).items())
            check_terms(int(exponent) ** 2 * COST_OF_A_TERM, what="expanding this integrand")
            return reduce(_product, [terms] * int(exponent), self.term(ONE, {}))
        if not isinstance(x, (sympy.Pow, sympy.exp, HeldPower)):
            return None
        base, outer = (sympy.E, x.exp) if isinstance(x, sympy.exp) else x.args
        if not self.varies(outer):
            inner = settled(self.finite(outer))
            return self.read(base, multiply(inner, exponent), rooted or not is_whole(inner), depth)
        if self.varies(base) or not (form := self.linear(outer, depth)) or self.finite(base) <= 0:
            return None
        scale = multiply(FUNCTIONS["log"].value(self.number(base)), exponent)
        rates = {i: Kernel.of({}, multiply(-y, scale)) for i, y in form.items() if i is not None}
        return self.term(kernels.exponential(multiply(form[None], scale)), rates)


def _flattened(x: Any, free: Free) -> tuple[list[Any], list[Any]]:
    """The factors of the integrand and the limits, with an Integral among the factors opened."""
    factors, limits, pending = [], list(x.args[1:]), [x.args[0]]
    while pending:
        y = pending.pop()
        if y.is_Mul or isinstance(y, sympy.UnevaluatedExpr):
            pending += y.args
        elif isinstance(y, sympy.Integral) and not {limit[0] for limit in y.args[1:]} & (
            free(x) | {limit[0] for limit in limits}
        ):
            pending.append(y.args[0])
            limits = [*y.args[1:], *limits]
        else:
            factors.append(y)
    return factors, limits


class _Region:
    """The limits of each variable, innermost first: a number, or the place of an outer variable."""

    def __init__(self, limits: list[Any], integrand: _Integrand) -> None:
        def end(x: Any, place: int) -> Real | int:
            if x in integrand.variables[place + 1 :]:
                return int(integrand.variables.index(x))
            if not integrand.free(x).isdisjoint(integrand.variables[place + 1 :]):
                raise DomainError(f"its limit {named(x)} must be a number or an outer variable")
            return integrand.number(x)

        self.ends = [(end(low, i), end(high, i)) for i, (_, low, high) in enumerate(limits)]
        # From the outside in, each variable joins the group of those that bound it.
        self.groups: list[tuple[list[int], list[Link]]] = []
        self.above: dict[int, set[int]] = {}
        for i, (low, high) in reversed(list(enumerate(self.ends))):
            self._add(i, low, high)

    def _add(self, i: int, low: Real | int, high: Real | int) -> None:
        self.above[i] = {high, *self.above[high]} if isinstance(high, int) else set()
        outer = [end for end in (low, high) if isinstance(end, int)]
        if not outer:
            self.groups.append(([i], []))
            return
        members, links = next(group for group in self.groups if outer[0] in group[0])
        first, last = self.ends[members[0]]
        fits = [isinstance(x, int) or x == y for x, y in ((low, first), (high, last))]
        if not (all(fits) and first < last) or (outer[1:] and outer[1] not in self.above[outer[0]]):
            raise DomainError(
                "its limits must put the variables in an order, within one interval: "
                "(u, 0, v), (v, 0, 1) is such a region"
            )
        members.append(i)
        if len(outer) == 2 and (outer[0], outer[1]) in links:
            links.remove((outer[0], outer[1]))
        links += [(a, b) for a, b in ((low, i), (i, high)) if type(a) is int and type(b) is int]
        for k in members:
            if isinstance(low, int) and (k == low or low in self.above[k]):
                self.above[k].add(i)

    def integrate(self, product: tuple[Kernel, ...]) -> Real:
        parts = []
        for members, links in self.groups:
            low, high = self.ends[members[0]]
            assert not isinstance(low, int) and not isinstance(high, int)
            if links:
                own = [(members.index(a), members.index(b)) for a, b in links]
                parts.append(ordered_integral([product[i] for i in members], own, low, high))
            else:
                parts.append(kernels.integral(product[members[0]], low, high))
        return multiply(*parts)


def integral(x: Any, free: Free, number: Callable[[Any], Real]) -> Real:
    """`free` gives the symbols of a part, and `number` the value of a part that has no variable."""
    factors, limits = _flattened(x, free)
    variables = [limit[0] for limit in limits]
    if any(len(limit) != 3 for limit in limits) or len(set(variables)) < len(variables):
        raise DomainError("each variable must come once, and with both its limits")
    integrand = _Integrand(variables, free, number)
    region = _Region(limits, integrand)
    terms = reduce(_product, map(integrand.read, factors))
    return add(*[multiply(c, region.integrate(key)) for key, c in terms.items() if c])
