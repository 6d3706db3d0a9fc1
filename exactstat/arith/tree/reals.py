"""Arithmetic on numbers that keeps fractions plain, with Γ at its poles as SymPy has it."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import gmpy2
from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.errors import DivisionByZero, DomainError
from exactstat.arith.limits import check_fraction
from exactstat.arith.tree import functions as arith
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, gamma_ratio, is_whole, plain
from exactstat.arith.tree.value import Value

ZERO, ONE = mpq(0), mpq(1)
# A longer power, factorial or binomial stays a tree, until its fraction is asked for.
EAGER_BITS = 1 << 15
_EAGER_FACTORIAL = 3000


def settled(x: Real) -> Real:
    """x as an `mpq` if it is a whole number. A Value that is left is proven not to be one."""
    if isinstance(x, mpq):
        return x
    whole = math.floor(x)
    return mpq(whole) if x == whole else x


def is_pole(x: Real) -> bool:
    return x <= 0 and is_whole(settled(x))


def folded(operation: Callable[[Any, Any], Any], numbers: Sequence[mpq]) -> mpq:
    """A sum or product of fractions, taken in pairs so that the operands grow together."""
    while len(numbers) > 1:
        if len(numbers) < 8:
            check_fraction(sum(map(height, numbers)))
        numbers = [*map(operation, numbers[::2], numbers[1::2]), *numbers[len(numbers) & ~1 :]]
    return numbers[0]


def add(*terms: Real) -> Real:
    trees = [x for x in terms if type(x) is Value]
    exact = folded(operator.add, [x for x in terms if type(x) is mpq] or [ZERO])
    return plain(arith.add_all([exact, *trees])) if trees else exact


def multiply(*factors: Real) -> Real:
    trees = [x for x in factors if type(x) is Value]
    exact = folded(operator.mul, [x for x in factors if type(x) is mpq] or [ONE])
    return plain(math.prod(trees) * exact) if trees else exact


def power(base: Real, exponent: Real) -> Real:
    if type(base) is mpq and type(exponent) is mpq and exponent.is_integer():
        n = exponent.numerator
        if not base and n < 0:
            raise DivisionByZero("it divides by zero")
        if -1 <= n <= 1 or height(base) * abs(n) <= EAGER_BITS:
            return base**n
    return plain(arith.power(base, exponent))


def divide(x: Real, y: Real) -> Real:
    return multiply(x, power(y, -ONE))


def gamma(x: Real) -> Real:
    if is_whole(x) and 0 < x <= _EAGER_FACTORIAL:
        return mpq(gmpy2.fac(int(x) - 1))
    if is_pole(x):
        raise DomainError(f"Γ has a pole at {x}")
    return plain(gamma_ratio([x]))


def reciprocal_gamma(x: Real) -> Real:
    return ZERO if is_pole(x) else power(gamma(x), -ONE)


def rising(x: Real, k: Real) -> Real:
    """x(x + 1)…(x + k - 1), which is 1/((x - 1)…(x + k)) for k < 0 and else Γ(x + k)/Γ(x)."""
    if is_pole(x) and is_whole(k := settled(k)):
        return multiply(power(-ONE, k), gamma(add(ONE, -x)), reciprocal_gamma(add(ONE, -x, -k)))
    return multiply(gamma(add(x, k)), reciprocal_gamma(x))


def with_poles(formula: Description) -> Real:
    """A product of Γ factors, where a pole above the line is an error and one below it gives 0."""
    factors = [(gamma if n > 0 else reciprocal_gamma)(plain(x)) for x, n in formula.gammas]
    factors += [power(rising(plain(x), k), mpq(n)) for x, k, n in formula.risings]
    return multiply(*factors) if len(factors) > 1 else factors[0]
