"""Moments of Y, from E[Y(Y+1)…(Y+k-1)] = (r)_k λ_{-k}."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from operator import add, mul
from typing import TYPE_CHECKING, cast

from gmpy2 import mpq

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.transforms import BinomialTransform, common_denominator
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.tree.conditions import Condition, restricted
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    binomial,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.mnb.failures import Failures

_ZERO, _ONE = mpq(0), mpq(1)
_FEW = 8
# Longer moments stay trees, which are sized before any fraction is formed.
_EAGER_BITS = 1 << 17


def _rising_moments(x: Failures, order: int) -> list[Real]:
    moments: list[Real] = [_ONE]
    r, step = x._r, x._law._moment_ratio
    if step and isinstance(r, mpq) and order * (step.step_bits(order) + height(r)) < _EAGER_BITS:
        steps = [(r + k) / step.at(-k - 1) for k in range(order)]
        return list(accumulate(steps, mul, initial=_ONE))
    factor: Real = _ONE
    for k in range(1, order + 1):
        factor = factor * (r + k - 1)
        moments.append(read_real("a moment", factor * x._law._expectation(mpq(-k), _ZERO)))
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
    return add_all(w * moment for w, moment in zip(weights, rising, strict=False))


def converges(x: Failures, order: Real) -> Condition:
    """Where the moment of this order is finite, which is where λ_{-order} is."""
    if is_symbolic(order) or x._law._symbolic:
        return x._law._converges(-order, _ZERO)
    if isinstance(x._r, mpq):
        check_table(int(order), int(order) * height(x._r))
    if x._law._is_plain:
        return x._law._converges(-order, _ZERO)
    return not order or x._law._expectation(-order, _ZERO).is_finite


def about(x: Failures, centre: Real, order: int) -> Real:
    """E[(X + least - centre)^order]."""
    return _about(plain(x._r - x._least + centre), _rising_moments(x, order), order)


def central(x: Failures, orders: Sequence[int]) -> list[Real]:
    rising = _rising_moments(x, max(orders))
    return [_about(rising[1], rising[: order + 1], order) for order in orders]


def central_by_raw(x: Failures, order: int) -> Real:
    """E[(Y - μ)^order] by the binomial theorem, whose first two terms are alike."""
    rising = _rising_moments(x, order)
    terms = [
        binomial(order, k)
        * _about(_ZERO, rising[: k + 1], k)
        * power(-1, order - k)
        * power(rising[1], order - k)
        for k in range(2, order + 1)
    ]
    return add_all([*terms, (1 - order) * power(-1, order) * power(rising[1], order)])


def of_symbolic_order(x: Failures, order: Real) -> Value:
    """E[(X + least)^order], by Newton's series in the rising powers of Y."""

    def term(j: Real) -> Real:
        # The terms past i = j are 0. With j as its limit, SymPy's `doit` gets this sum wrong.
        difference = summation(
            lambda i: power(-1, i) * binomial(j, i) * power(x._least - x._r - i, order), order + 1
        )
        return difference * binomial(x._r + j - 1, j) * x._law._expectation(-j, _ZERO)

    return restricted(summation(term, order + 1), x._law._known_orders(-order, _ZERO))
