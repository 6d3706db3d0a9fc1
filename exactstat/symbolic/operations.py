"""SymPy's functions on numbers, each with its domain checked and with SymPy's conventions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import gmpy2
import sympy
from gmpy2 import mpq

from exactstat.arith import functions as arith
from exactstat.arith.errors import DivisionByZero, DomainError
from exactstat.arith.functions import Real, as_value, gamma_ratio, is_whole, plain
from exactstat.arith.hypergeometric import height
from exactstat.arith.limits import check_fraction
from exactstat.arith.value import Value
from exactstat.beta.kinv import kinv
from exactstat.beta.law import Beta
from exactstat.mnb.laws.slice import slice_integral
from exactstat.symbolic import functions

ZERO, ONE = mpq(0), mpq(1)
# A longer power, factorial or binomial stays a tree, until its fraction is asked for.
EAGER_BITS = 1 << 15
_EAGER_FACTORIAL = 3000


def finite(x: Real) -> Real:
    if isinstance(x, Value) and not x.is_finite:
        raise DomainError("its arguments must be finite")
    return x


def settled(x: Real) -> Real:
    """x as an `mpq` if it is a whole number. A Value that is left is proven not to be one."""
    if isinstance(x, mpq):
        return x
    whole = math.floor(as_value(finite(x)))
    return mpq(whole) if x == whole else x


def is_pole(x: Real) -> bool:
    return finite(x) <= 0 and is_whole(settled(x))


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


def gamma(x: Real) -> Real:
    if is_whole(x) and 0 < x <= _EAGER_FACTORIAL:
        return mpq(gmpy2.fac(int(x) - 1))
    if is_pole(x):
        raise DomainError(f"Γ has a pole at {x}")
    return plain(gamma_ratio([x]))


def reciprocal_gamma(x: Real) -> Real:
    return ZERO if is_pole(x) else power(gamma(x), -ONE)


def beta(a: Real, b: Real | None = None) -> Real:
    b = a if b is None else b
    return multiply(gamma(a), gamma(b), reciprocal_gamma(add(a, b)))


def rising(x: Real, k: Real) -> Real:
    """x(x + 1)…(x + k - 1), which is 1/((x - 1)…(x + k)) for k < 0 and else Γ(x + k)/Γ(x)."""
    if is_pole(x) and is_whole(k := settled(k)):
        return multiply(power(-ONE, k), gamma(add(ONE, -x)), reciprocal_gamma(add(ONE, -x, -k)))
    return multiply(gamma(add(x, finite(k))), reciprocal_gamma(x))


def binomial(n: Real, k: Real) -> Real:
    """n(n - 1)…(n - k + 1)/k! for a whole k, 0 for k = -1, -2, …, and else a ratio of Γ."""
    if not is_whole(k := settled(k)):
        below = reciprocal_gamma(add(k, ONE)), reciprocal_gamma(add(n, -k, ONE))
        return multiply(gamma(add(n, ONE)), *below)
    if k < 0:
        return ZERO
    if is_whole(n) and k * height(n) <= EAGER_BITS * 4:
        return mpq(gmpy2.comb(n.numerator, k.numerator))
    return multiply(rising(add(n, 1 - k), k), reciprocal_gamma(k + 1))


def _logarithm(x: Real, base: Real | None = None) -> Real:
    if base is not None:
        if finite(base) <= 0:
            raise DomainError("the base of a logarithm must be positive")
        return multiply(_logarithm(x), power(_logarithm(base), -ONE))
    return plain(as_value(x).log())


def _log_gamma(x: Real) -> Real:
    if x <= 0:
        raise DomainError("its argument must be positive")
    return _logarithm(gamma(x))


def _check_limits(low: Real, high: Real) -> None:
    if not (0 <= low <= 1 and 0 <= high <= 1):
        raise DomainError("its limits must lie between 0 and 1")


def _incomplete_beta(a: Real, b: Real, low: Real, high: Real) -> Real:
    _check_limits(low, high)
    if high <= low:
        return -_incomplete_beta(a, b, high, low) if high < low else ZERO
    if not (integral := slice_integral(finite(a), finite(b), low, high)).is_finite:
        raise DomainError("the integral diverges: a limit at 0 or 1 needs a positive shape")
    return plain(integral)


def _regularized_beta(a: Real, b: Real, low: Real, high: Real) -> Real:
    _check_limits(low, high)
    law = Beta(a, b)
    return plain(law.cdf(high) - law.cdf(low))


def _floor(x: Real) -> mpq:
    return mpq(arith.floor(finite(x)))


def _sign(x: Real) -> mpq:
    return mpq((x > 0) - (x < 0))


CONSTANTS: dict[type, Any] = {
    type(sympy.pi): arith.PI,
    type(sympy.E): Value(1).exp(),
    type(sympy.GoldenRatio): (1 + Value(5).sqrt()) / 2,
    type(sympy.oo): arith.INFINITY,
    type(-sympy.oo): -arith.INFINITY,
    type(sympy.true): True,
    type(sympy.false): False,
}
OPERATIONS: dict[type, Callable[..., Any]] = {
    sympy.Add: add,
    sympy.Mul: multiply,
    sympy.Pow: power,
    functions.HeldPower: power,
    sympy.UnevaluatedExpr: plain,
    sympy.exp: lambda x: plain(as_value(x).exp()),
    sympy.log: _logarithm,
    sympy.Abs: abs,
    sympy.sign: _sign,
    sympy.floor: _floor,
    sympy.ceiling: lambda x: -_floor(-x),
    sympy.Mod: lambda x, m: plain(as_value(finite(x)) % finite(m)),
    sympy.Min: lambda *xs: min(xs),
    sympy.Max: lambda *xs: max(xs),
    sympy.KroneckerDelta: lambda i, j, ends=None: mpq(
        i == j and (not ends or ends[0] <= i <= ends[1])
    ),
    sympy.Heaviside: lambda x, at_zero: mpq(x > 0) if x else at_zero,
    sympy.gamma: gamma,
    sympy.loggamma: _log_gamma,
    sympy.factorial: lambda n: gamma(add(n, ONE)),
    sympy.beta: beta,
    sympy.binomial: binomial,
    sympy.RisingFactorial: rising,
    sympy.FallingFactorial: lambda x, k: rising(add(x, -k, ONE), k),
    sympy.betainc_regularized: _regularized_beta,
    sympy.betainc: _incomplete_beta,
    functions.Kinv: lambda *exponents: plain(kinv(*exponents)),
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.Not: operator.not_,
    sympy.Tuple: lambda *parts: parts,
}
