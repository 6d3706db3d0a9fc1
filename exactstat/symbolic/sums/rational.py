"""Sums of z^k times a rational function of k, or times a polynomial and a power of a line."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import sympy
from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.polynomials import Polynomial, divided, plus, scaled, shifted, times
from exactstat.arith.tree.functions import Real, as_node, is_whole, plain
from exactstat.arith.tree.reals import ONE, ZERO, add, multiply, power, settled
from exactstat.special.sums.rational import (
    SHORT,
    finite_sum,
    polynomial_sum,
    power_tail,
    whole_sum,
)
from exactstat.special.sums.slow_series import rational_series, shortcut
from exactstat.symbolic.sums.factors import factorised, partial_fractions, tidied
from exactstat.symbolic.sums.ratios import NoRatio, Summand

_HIGHEST_DEGREE = 60
_MOST_TERMS = 32
_DEEPEST = 20


def _same(p: Polynomial, q: Polynomial) -> bool:
    return list(map(as_node, p)) == list(map(as_node, q))


class Term(NamedTuple):
    """z^n (n + a)^-s P(n)/Q(n) for a monic Q, with s = 0 unless it is large or not whole.

    Nothing is cancelled, so Q is 0 wherever the formula divides by 0.
    """

    above: Polynomial
    below: Polynomial = (ONE,)
    z: Real = ONE
    a: Real = ZERO
    s: Real = ZERO

    @property
    def is_rational(self) -> bool:
        return isinstance(self.s, mpq) and not self.s

    def times(self, other: Term) -> Term:
        if len(self.above) + len(other.above) > _HIGHEST_DEGREE:
            raise NoRatio
        if len(self.below) + len(other.below) > _HIGHEST_DEGREE:
            raise NoRatio
        a, s = (other if self.is_rational else self).a, add(self.s, other.s)
        if not (self.is_rational or other.is_rational) and (
            is_whole(s) or not _same([a], [other.a])
        ):
            raise NoRatio
        above, below = times(self.above, other.above), times(self.below, other.below)
        return Term(tidied(above), tidied(below), multiply(self.z, other.z), a, s)

    def plus(self, other: Term) -> Term:
        if _same(self.below, other.below):
            return self._replace(above=tidied(plus(self.above, other.above)))
        first, second = (x.times(Term(y.below, y.below)) for x, y in ((self, other), (other, self)))
        return first._replace(above=tidied(plus(first.above, second.above)))

    def reciprocal(self) -> Term:
        if not self.above:
            raise NoRatio
        unit = power(self.above[-1], -ONE)
        monic = tidied([*scaled(self.above[:-1], unit), ONE])
        flipped = Term(scaled(self.below, unit), monic, power(self.z, -ONE), self.a, -self.s)
        return flipped.times(Term(self.below, self.below))


def _collected(terms: list[Term]) -> list[Term]:
    alike: dict[object, Term] = {}
    for term in terms:
        key = tuple(map(as_node, term[2:]))
        alike[key] = alike[key].plus(term) if key in alike else term
    if len(alike) > _MOST_TERMS:
        raise NoRatio
    return list(alike.values())


def _product(first: list[Term], second: list[Term]) -> list[Term]:
    return _collected([x.times(y) for x in first for y in second])


def _read(summand: Summand, x: Any, depth: int = 0) -> list[Term]:
    try:
        slope, offset = summand.line_of(x)
        return [Term(tidied([offset, slope]))]
    except NoRatio:
        if depth > _DEEPEST:
            raise
    if x.is_Add or x.is_Mul or isinstance(x, sympy.UnevaluatedExpr):
        parts = [_read(summand, y, depth + 1) for y in x.args]
        return reduce(_product, parts) if x.is_Mul else _collected([y for p in parts for y in p])
    if not isinstance(x, (sympy.Pow, sympy.exp)):
        raise NoRatio
    base, exponent = x.args if x.is_Pow else (sympy.E, x.exp)
    slope, offset = summand.line_of(exponent)
    if slope:
        rise, number = summand.line_of(base)
        if rise or not number or not (number > 0 or (is_whole(slope) and is_whole(offset))):
            raise NoRatio
        return [Term([power(number, offset)], z=power(number, slope))]
    if not is_whole(offset := settled(offset)) or abs(offset) >= _HIGHEST_DEGREE:
        rise, start = summand.line_of(base)
        if not (rise > 0 and start >= 0):
            raise NoRatio
        return [Term([power(rise, offset)], a=plain(start / rise), s=-offset)]
    terms = _read(summand, base, depth + 1)
    if not offset or (offset < 0 and len(terms) > 1):
        raise NoRatio
    return reduce(_product, [terms if offset > 0 else [terms[0].reciprocal()]] * abs(int(offset)))


class _Diverges(DomainError):
    pass


def _check_convergence(fall: Real, z: Real) -> None:
    """For terms like z^n n^-fall."""
    if z > 1 or z < -1 or (z == 1 and fall <= 1) or (z == -1 and fall <= 0):
        raise _Diverges("the series diverges")


def _of_a_power(term: Term, count: int | None) -> Real:
    """P(n) (n + a)^-s, as a sum of Hurwitz's ζ. Q may be a power of the same line."""
    p, q, z, a, s = term
    if tidied(shifted(q, -a)[:-1]) or not (isinstance(z, mpq) and abs(z) == 1):
        raise NoRatio
    if not a:
        if s > 0 or len(q) > 1:
            raise DomainError("its first term divides by zero")
        rest = term._replace(above=scaled(shifted(p, 1), z), a=ONE)
        return _of_a_power(rest, count and count - 1)
    orders = [(add(s, mpq(len(q) - 1 - i)), c) for i, c in enumerate(tidied(shifted(p, -a)))]
    if count is None and orders:
        _check_convergence(orders[-1][0], z)

    def tail(start: int) -> Real:
        sums = [multiply(c, power_tail(order, plain(a + start), z)) for order, c in orders]
        return multiply(z ** (start % 2), add(*sums))

    return tail(0) if count is None else add(tail(0), -tail(count))


def _of_a_rational_function(summand: Summand, term: Term, count: int | None) -> Real:
    p, q, z, _, _ = term
    factors = factorised(q)
    roots = [settled(-factor[0]) for factor, _ in factors if len(factor) == 2]
    pole = min([n for n in roots if is_whole(n) and n >= 0], default=None)
    if pole is not None and (count is None or pole < count):
        raise DomainError(f"it divides by zero at {summand.index} = {summand.line.at(int(pole))}")
    if not p:
        return ZERO
    if count is None:
        _check_convergence(mpq(len(q) - len(p)), z)
    if -1 < z < 1 and len(q) > 1 and pole is None:
        if count is None:
            return rational_series(p, q, z)
        beyond = rational_series(tidied(shifted(p, count)), tidied(shifted(q, count)), z)
        formula = add(rational_series(p, q, z), multiply(-power(z, mpq(count)), beyond))
        return shortcut(rational_series(p, q, z, count), formula)
    if not (z == 1 or z == -1):
        raise NoRatio
    sign = ONE if z > 0 else -ONE
    polynomial, rest = divided(p, q)
    parts = partial_fractions(rest, q, factors) if rest else []
    if count is None:
        return whole_sum(parts, sign)
    return add(polynomial_sum(polynomial, sign, count), finite_sum(parts, sign, count))


def summed(summand: Summand, x: Any, count: int | None, *, last_resort: bool) -> Real | None:
    """The sum of `count` terms, or of all, or None if they are not of this kind.

    Unless it is the `last_resort`, it leaves alone what a term ratio sums as well.
    """
    if count is not None and count <= SHORT:
        return None
    try:
        terms = _read(summand, x)
        for term in terms:
            has_factors = all(isinstance(y, mpq) for y in term.below) or (
                count and len(term.below) < 3
            )
            is_slow = isinstance(term.z, mpq) and abs(term.z) == 1
            has_fraction = count and not term.is_rational and is_whole(term.s)
            if has_fraction or not (last_resort or (is_slow and has_factors)):
                return None
        sums = [
            _of_a_rational_function(summand, term, count)
            if term.is_rational
            else _of_a_power(term, count)
            for term in terms
        ]
    except NoRatio:
        return None
    except _Diverges as error:
        if len(terms) > 1:
            return None  # the growth of two kinds of term may cancel
        raise DomainError(*error.args) from None
    return add(*sums)
