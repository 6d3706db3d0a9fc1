"""Moments of Y, from E[Y(Y+1)…(Y+k-1)] = (r)_k λ_{-k}."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from operator import add, mul
from typing import cast

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arguments import read_real
from exactstat.arith.conditions import finite_if, restricted
from exactstat.arith.errors import DomainError
from exactstat.arith.functions import (
    INFINITY,
    Real,
    add_all,
    as_real,
    binomial,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.hypergeometric import height
from exactstat.arith.limits import check_terms
from exactstat.arith.summation import summation
from exactstat.arith.tables import check_table
from exactstat.arith.transforms import BinomialTransform, common_denominator
from exactstat.arith.value import Value
from exactstat.mnb.probabilities import Failures

_ZERO, _ONE = mpq(0), mpq(1)
_FEW = 8
# Longer moments stay trees, which are sized before any fraction is formed.
_EAGER_BITS = 1 << 17
# Factorising the formula of a higher moment can take minutes.
_TIDY_ORDER = 4


def _rising_moments(x: Failures, order: int) -> list[Real]:
    moments: list[Real] = [_ONE]
    r, step = x.r, x.law.moment_ratio()
    if step and isinstance(r, mpq) and order * (step.step_bits(order) + height(r)) < _EAGER_BITS:
        steps = [(r + k) / step.at(-k - 1) for k in range(order)]
        return list(accumulate(steps, mul, initial=_ONE))
    factor: Real = _ONE
    for k in range(1, order + 1):
        factor = factor * (r + k - 1)
        moments.append(read_real("a moment", factor * x.law.expectation(mpq(-k), _ZERO)))
    return moments


def _by_differences(centre: mpq, rising: list[mpq], order: int) -> mpq:
    """E[(Y - centre)^order], by Newton's series in the rising powers of Y."""
    powers = {i: (-centre - i) ** order for i in range(order + 1)}
    differences = BinomialTransform(powers).over(range(order + 1))
    below = common_denominator(rising)
    factorials = accumulate(range(1, order + 1), mul, initial=1)
    terms = zip(differences, factorials, rising, strict=False)
    return sum([d / f * (m * below) for d, f, m in terms], _ZERO) / below


def _about(centre: Real, rising: list[Real], order: int) -> Real:
    """E[(Y - centre)^order], by Y (Y)_k = (Y)_{k+1} - k (Y)_k."""
    fractions = [moment for moment in rising if isinstance(moment, mpq)]
    is_exact = isinstance(centre, mpq) and len(fractions) == len(rising)
    if is_exact and order > _FEW:
        return _by_differences(cast(mpq, centre), fractions, order)
    weights: list[Real] = [_ONE]
    for _ in range(order):
        kept = [-(centre + k) * weight for k, weight in enumerate(weights)]
        weights = list(map(add, [*kept, _ZERO], [_ZERO, *weights]))
    if is_exact:
        return cast(mpq, sum(map(mul, weights, fractions)))
    result = add_all(w * moment for w, moment in zip(weights, rising, strict=False))
    return (
        as_real(bridge.tidied(result.node))
        if is_symbolic(result) and order <= _TIDY_ORDER
        else plain(result)
    )


def _summary(x: Failures, order: int, formula: Callable[[list[Real]], Real]) -> Value:
    """A formula in the rising moments up to `order`. It is infinite where the last of them is."""
    check_terms(order**2, 20 * order, "this moment")
    if isinstance(x.r, mpq):
        check_table(order, order * height(x.r))
    if order and not x.law.expectation(mpq(-order), _ZERO).is_finite:
        return INFINITY
    value = formula(_rising_moments(x, order))
    return finite_if(value, not x.law.symbolic or x.law.converges(mpq(-order), _ZERO))


def raw_moment(x: Failures, least: Real, order: int) -> Value:
    """E[(X + least)^order]."""
    return _summary(x, order, lambda rising: _about(x.r - least, rising, order))


def raw_moment_formula(x: Failures, least: Real, order: Real) -> Value:
    """The same for a symbolic order, by Newton's series in the rising powers of Y."""

    def term(j: Real) -> Real:
        # The terms past i = j are 0. With j as its limit, SymPy's `doit` gets this sum wrong.
        difference = summation(
            lambda i: power(-1, i) * binomial(j, i) * power(least - x.r - i, order), order + 1
        )
        return difference * binomial(x.r + j - 1, j) * x.law.expectation(-j, _ZERO)

    formula = finite_if(summation(term, order + 1), x.law.converges(-order, _ZERO))
    return restricted(formula, x.law.known_orders(-order, _ZERO))


def variance(x: Failures) -> Value:
    return _summary(x, 2, lambda rising: _about(rising[1], rising, 2))


def standard_deviation(x: Failures) -> Value:
    return _summary(x, 2, lambda rising: power(_about(rising[1], rising, 2), mpq(1, 2)))


def standardised(x: Failures, order: int, less: int = 0) -> Value:
    def formula(rising: list[Real]) -> Real:
        spread = _about(rising[1], rising, 2)
        if not is_symbolic(spread) and not spread:
            raise DomainError(f"mixing = {x.law!r}: the variance is 0, so the shape is undefined")
        return _about(rising[1], rising, order) / power(spread, mpq(order, 2)) - less

    return _summary(x, order, formula)
