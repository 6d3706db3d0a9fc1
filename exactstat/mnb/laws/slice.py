"""A Beta kernel cut to an interval: what a piecewise density is made of."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import may_exceed
from exactstat.arith.conditions import Condition, all_of, clipped, greater
from exactstat.arith.functions import (
    INFINITY,
    Real,
    add_all,
    as_node,
    as_value,
    beta_function,
    binomial,
    floor,
    is_symbolic,
    is_whole,
    plain,
    power,
    series,
)
from exactstat.arith.limits import check_terms
from exactstat.arith.node import Node
from exactstat.arith.value import Value
from exactstat.beta.incomplete import beta_cdf
from exactstat.beta.unit_law import KnownLaw, stay_positive
from exactstat.mnb.laws.point_mass import log_odds_against

# Up to here a whole b is expanded, which gives an elementary closed form.
_LONGEST_EXPANSION = 50


def _is(end: Real, edge: int) -> bool:
    return isinstance(end, mpq) and end == edge


class SliceIntegral(Node, tag="slice-integral"):
    """`slice_integral` of four children, with a symbol among them."""

    __slots__ = ()


def slice_integral(a: Real, b: Real, low: Real, high: Real) -> Value:
    """∫ u^(a-1) (1-u)^(b-1) du from low to high, for any a and b, with 0 <= low < high <= 1."""
    a_positive, b_positive = may_exceed(a, 0), may_exceed(b, 0)
    if (not a_positive and _is(low, 0)) or (not b_positive and _is(high, 1)):
        return INFINITY
    if is_symbolic(a, b, high) and not (_is(low, 0) and _is(high, 1)):
        return Value(SliceIntegral((), tuple(map(as_node, (a, b, low, high)))))
    if a_positive and b_positive:
        return beta_function(a, b) * (beta_cdf(a, b, high) - beta_cdf(a, b, low))
    if a_positive:
        return slice_integral(b, a, plain(1 - high), plain(1 - low))
    if not b_positive:
        # Multiply by (u + 1 - u)^n, with n so large that each term has a positive shape.
        n = floor(-a) + floor(-b) + 1
        check_terms(1000 * n)
        return add_all(
            binomial(n, i) * slice_integral(plain(a + i), plain(b + (n - i)), low, high)
            for i in range(n + 1)
        )

    def of_power(exponent: Real) -> Value:
        if not exponent:
            return as_value(high / low).log()
        return (power(high, exponent) - power(low, exponent)) / exponent

    def above(x: Real) -> Value:
        return power(x, a) * power(1 - x, b) / b * series([a + b], [b + 1], 1 - x)

    if is_whole(b) and b <= _LONGEST_EXPANSION:
        signed = [(-1) ** i * math.comb(int(b) - 1, i) for i in range(int(b))]
        return add_all(c * of_power(a + i) for i, c in enumerate(signed))
    return above(low) - above(high)


class Slice(KnownLaw, tag="Slice"):
    """The measure u^(a-1) (1-u)^(b-1) du from low to high. Its mass is not 1."""

    def __init__(self, a: Real, b: Real, low: Real, high: Real) -> None:
        self.a, self.b, self.low, self.high = a, b, low, high
        self.symbolic = is_symbolic(a, b)
        ends = [a] * _is(low, 0) + [b] * _is(high, 1)
        self.domain = all_of(greater(shape, 0) for shape in ends if is_symbolic(shape))

    def _arguments(self) -> tuple[Any, ...]:
        return self.a, self.b, self.low, self.high

    def expectation(self, j: Real, k: Real) -> Value:
        return slice_integral(plain(self.a + j), plain(self.b + k), self.low, self.high)

    def converges(self, j: Real, k: Real) -> Condition:
        return stay_positive(*[(self.a, j)] * (self.low == 0), *[(self.b, k)] * (self.high == 1))

    def mass_up_to(self, theta: Real) -> Real:
        end = clipped(theta, self.low, self.high)
        if not is_symbolic(end) and end == self.low:
            return mpq(0)
        return slice_integral(self.a, self.b, self.low, end)

    def lowest(self) -> Real:
        return self.low

    def log_density(self, x: Any) -> Any:
        """The logarithm of the density of x = log((1 - u)/u), in floats."""
        import numpy as np

        start, stop = self._span()
        inside = -float(self.a) * np.logaddexp(0, x) - float(self.b) * np.logaddexp(0, -x)
        return np.where((start <= x) & (x <= stop), inside, -np.inf)

    def _span(self) -> tuple[float, float]:
        return log_odds_against(self.high), log_odds_against(self.low)

    def log_odds_against(self, size: int, rng: Any) -> Any:
        import numpy as np
        from scipy.stats.sampling import NumericalInversePolynomial

        a, b, (start, stop) = float(self.a), float(self.b), self._span()
        peak = math.log(b / a) if min(a, b) > 0 else stop if a <= 0 else start
        peak = min(max(peak, start), stop)
        top = self.log_density(peak)
        density = SimpleNamespace(
            pdf=lambda x: float(np.exp(-a * np.logaddexp(0, x) - b * np.logaddexp(0, -x) - top))
        )
        inverse = NumericalInversePolynomial(
            density, center=peak, domain=(start, stop), u_resolution=1e-12
        )
        return inverse.ppf(rng.random(size))
