"""Sums whose terms have a rational ratio, which go to binary splitting.

A summand is read as a few products of powers, lines and Γ of lines. A line changes sign once, so
the range falls into stretches. In each, a product is regular, or is 0, or meets a pole or a zero.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import sympy
from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.polynomials import Polynomial, plus, scaled, times
from exactstat.arith.tree import reals
from exactstat.arith.tree.description import Description, term_ratio
from exactstat.arith.tree.functions import Real, floor, is_whole, plain
from exactstat.arith.tree.reals import ONE, ZERO, add, is_pole, multiply, settled
from exactstat.arith.tree.value import Value
from exactstat.special.hyper import whole_series
from exactstat.special.record import ROW
from exactstat.symbolic.functions import record_of
from exactstat.symbolic.sums.factors import factorised, tidied
from exactstat.symbolic.sums.long_sums import finite_series
from exactstat.symbolic.unevaluated import bare

_MOST_PRODUCTS = 32
_MOST_PARAMETERS = 100
_DEEPEST = 20


class NoRatio(Exception):
    """The summand is not of a known form."""


@dataclass(frozen=True)
class Line:
    """slope · n + offset, in the n-th term."""

    slope: Real
    offset: Real

    def at(self, n: int) -> Real:
        return add(multiply(self.slope, mpq(n)), self.offset)

    def __add__(self, other: Line | int) -> Line:
        if isinstance(other, int):
            return Line(self.slope, add(self.offset, mpq(other)))
        return Line(add(self.slope, other.slope), add(self.offset, other.offset))

    def __neg__(self) -> Line:
        return Line(-self.slope, -self.offset)

    def __sub__(self, other: Line | int) -> Line:
        return self + -other

    def __iter__(self) -> Iterator[Real]:
        return iter((self.slope, self.offset))


class Factor(NamedTuple):
    """line^exponent, Γ(line)^exponent or base^(line · exponent), as `kind` says."""

    kind: str
    line: Line
    exponent: int
    base: Real = ONE
    may_vanish: bool = True  # false in the reciprocal of a function that has poles of its own

    def at(self, n: int) -> Real:
        x = self.line.at(n)
        if self.kind != "line":
            x = reals.gamma(x) if self.kind == "gamma" else reals.power(self.base, x)
        return reals.power(x, mpq(self.exponent))

    def is_singular(self, n: int) -> bool:
        if self.kind == "gamma":
            return is_pole(self.line.at(n))
        return self.kind == "line" and not self.line.at(n)

    def turns(self) -> list[int]:
        """The n at which it may start or cease to be singular."""
        slope, offset = self.line
        if self.kind == "power" or not slope or (self.kind == "gamma" and not is_whole(offset)):
            return []
        root = floor(-offset / slope)
        return [root, root + 1]


def _described(product: list[Factor], n: int) -> Description:
    """The factors that vary, at term n."""
    gammas, powers = [], []
    for factor in product:
        x, exponent = factor.line.at(n), factor.exponent
        if factor.line.slope and factor.kind == "gamma":
            gammas.append((x, exponent))
        elif factor.line.slope:
            powers.append(
                (x, mpq(exponent)) if factor.kind == "line" else (factor.base, x * exponent)
            )
    return Description(gammas, (), powers)


Products = list[list[Factor]]
Stretch = tuple[int, int | None]


class Summand:
    """Reads a term whose `index` runs along `line`. `fixed` gives the parts that lack the index."""

    def __init__(self, index: Any, line: Line, fixed: Callable[[Any], Real | None]) -> None:
        self.index, self.line, self.fixed = index, line, fixed

    def line_of(self, x: Any, depth: int = 0) -> Line:
        if (number := self.fixed(x)) is not None:
            if isinstance(number, Value) and not number.is_finite:
                raise NoRatio
            return Line(ZERO, number)
        if (x := bare(x)) == self.index:
            return self.line
        if depth > _DEEPEST or not (x.is_Add or x.is_Mul):
            raise NoRatio
        lines = [self.line_of(part, depth + 1) for part in x.args]
        slopes, offsets = zip(*lines, strict=True)
        if x.is_Add:
            return Line(add(*slopes), add(*offsets))
        sloped = [line for line in lines if line.slope]
        if len(sloped) > 1:
            raise NoRatio
        scale = multiply(*[line.offset for line in lines if not line.slope])
        return Line(*[multiply(scale, y) for y in sloped[0]]) if sloped else Line(ZERO, scale)

    def products(self, x: Any, exponent: int = 1, depth: int = 0) -> Products:
        """x^exponent, as a sum of products."""
        if depth > _DEEPEST or abs(exponent) > _MOST_PARAMETERS:
            raise NoRatio
        try:
            return [[Factor("line", self.line_of(x), exponent)]]
        except NoRatio:
            pass
        if (x := bare(x)).is_Mul:
            return _expanded([self.products(y, exponent, depth + 1) for y in x.args])
        if x.is_Add and exponent > 0:
            terms = [product for y in x.args for product in self.products(y, 1, depth + 1)]
            return _expanded([terms] * exponent)
        if x.is_Add:
            return [_lines(self.products(x, 1, depth + 1), exponent)]
        if isinstance(x, (sympy.Pow, sympy.exp)):
            base, outer = x.args if x.is_Pow else (sympy.E, x.exp)
            if self.fixed(base) is not None:
                return [self.power(self.line_of(base).offset, self.line_of(outer), exponent)]
            slope, whole = self.line_of(outer)
            # The reciprocal of a reciprocal would hide a division by zero.
            if slope or not is_whole(whole) or not whole or (whole < 0 and exponent < 0):
                raise NoRatio
            return self.products(base, exponent * int(whole), depth + 1)
        if (record := record_of(x)) is None or any(y is ROW for y in record.arguments.values()):
            raise NoRatio
        plainly = exponent > 0 or record.is_one_gamma
        gammas = _gammas(record.description(*map(self.line_of, x.args)))
        return [[f._replace(exponent=f.exponent * exponent, may_vanish=plainly) for f in gammas]]

    def power(self, base: Real, line: Line, exponent: int) -> list[Factor]:
        if not (base > 0 or all(map(is_whole, line))):
            raise NoRatio
        if base:
            start, ratio = (reals.power(base, x) for x in (line.offset, line.slope))
            steps = Factor("power", Line(ONE, ZERO), exponent, ratio)
            return [Factor("line", Line(ZERO, start), exponent), steps]
        # For a whole m, 0^m = Γ(1 + m)/Γ(1 - m).
        return [_gamma(line + 1, exponent), _gamma(-line + 1, -exponent)]


def _lines(products: Products, exponent: int) -> list[Factor]:
    """A power of a polynomial such as k² + k, as lines, if its zeros are fractions."""
    polynomial: Polynomial = []
    for product in products:
        if any(f.kind != "line" or f.exponent < 0 for f in product):
            raise NoRatio
        lines: list[Polynomial] = [[*f.line][::-1] for f in product for _ in range(f.exponent)]
        if len(lines) > _MOST_PRODUCTS:
            raise NoRatio
        polynomial = plus(polynomial, reduce(times, lines))
    if not all(isinstance(plain(x), mpq) for x in polynomial) or not any(polynomial):
        raise NoRatio
    *_, lead = polynomial = tidied(polynomial)
    factors = factorised(scaled(polynomial, 1 / lead))
    if any(len(factor) > 2 for factor, _ in factors):
        raise NoRatio
    zeros = [Factor("line", Line(ONE, factor[0]), order * exponent) for factor, order in factors]
    return [Factor("line", Line(ZERO, lead), exponent), *zeros]


def _gammas(formula: Description | None) -> list[Factor]:
    if formula is None:
        raise NoRatio
    factors = [_gamma(line, n) for line, n in formula.gammas]
    for bottom, k, n in formula.risings:
        # (x)_k is Γ(top)/Γ(bottom). Where one of these is always a pole, reflect both.
        top = bottom + k
        if all(map(is_whole, k)) and any(not y.slope and is_pole(y.offset) for y in (top, bottom)):
            top, bottom = -bottom + 1, -top + 1
            factors.append(Factor("power", k, 1, -ONE))
        factors += [_gamma(top, n), _gamma(bottom, -n)]
    return factors


def _gamma(line: Line, exponent: int) -> Factor:
    if not is_whole(line.slope) or abs(line.slope) > _MOST_PARAMETERS:
        raise NoRatio
    return Factor("gamma", Line(line.slope, settled(line.offset)), exponent)


def _expanded(sums: list[Products]) -> Products:
    if math.prod(map(len, sums)) > _MOST_PRODUCTS:
        raise NoRatio
    products: Products = [[]]
    for terms in sums:
        products = [product + term for product in products for term in terms]
    return products


def summed(summand: Summand, term: Any, count: int | None) -> tuple[list[Real], list[Stretch]]:
    """The sums of the stretches that have a ratio, and the stretches that are left."""
    try:
        products = summand.products(term)
        pieces = list(_stretches(products, count))
    except NoRatio:
        return [], [(0, count)]
    sums, left = [], []
    for start, n in pieces:
        total = None if n is not None and n <= 2 else _stretch_sum(products, start, n)
        if total is None:
            left.append((start, n))
        else:
            sums.append(total)
    return sums, left


def _stretches(products: Products, count: int | None) -> Iterator[Stretch]:
    """The start and the length of each stretch of n < count. None stands for infinity."""
    factors = [factor for product in products for factor in product]
    if any(f.kind == "line" and not isinstance(f.line.slope, mpq) for f in factors):
        raise NoRatio
    turns = {n for factor in factors for n in factor.turns()}
    starts = sorted({0, *[n for n in turns if n > 0 and (count is None or n < count)]})
    for start, stop in zip(starts, [*starts[1:], count], strict=True):
        yield start, None if stop is None else stop - start


def _stretch_sum(products: Products, start: int, count: int | None) -> Real | None:
    """The sum over one stretch, or None if its terms must be taken one at a time."""
    sums = []
    for product in products:
        singular = [factor for factor in product if factor.is_singular(start)]
        if any((f.exponent > 0) == (f.kind == "gamma") or not f.may_vanish for f in singular):
            return None
        if singular:
            continue
        if (
            ratio := term_ratio(_described(product, start), _described(product, start + 1))
        ) is None:
            return None
        upper: list[Real] = list(ratio.upper)
        lower: list[Real] = list(ratio.lower)
        z = ratio.z
        term = partial(_term, product, start)
        if count is not None:
            sums.append(finite_series(upper, lower, z, count, term))
            continue
        try:
            sums.append(multiply(whole_series(upper, lower, z), term(0)))
        except DomainError:
            if len(products) == 1:
                raise
            return None
    return add(*sums)


def _term(product: list[Factor], start: int, n: int) -> Real:
    return multiply(*[factor.at(start + n) for factor in product])
