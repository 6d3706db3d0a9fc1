"""A Beta kernel cut to an interval: what a piecewise density is made of."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

from gmpy2 import mpq

from exactstat.arith.tree.conditions import Condition, all_of, clipped, greater
from exactstat.arith.tree.functions import (
    Real,
    is_symbolic,
    plain,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.mixing.law import KnownLaw, stay_positive
from exactstat.distributions.mixing.point_mass import log_odds_against
from exactstat.special.incomplete_beta import beta_integral


def _is(end: Real, edge: int) -> bool:
    return isinstance(end, mpq) and end == edge


class Slice(KnownLaw, tag="Slice"):
    """The measure u^(a-1) (1-u)^(b-1) du from low to high. Its mass is not 1."""

    def __init__(self, a: Real, b: Real, low: Real, high: Real) -> None:
        self.a, self.b, self.low, self.high = a, b, low, high
        self._symbolic = is_symbolic(a, b)
        ends = [a] * _is(low, 0) + [b] * _is(high, 1)
        self._domain = all_of(greater(shape, 0) for shape in ends if is_symbolic(shape))

    def _arguments(self) -> tuple[Any, ...]:
        return self.a, self.b, self.low, self.high

    def _expectation(self, j: Real, k: Real) -> Value:
        return beta_integral(plain(self.a + j), plain(self.b + k), self.low, self.high)

    def _converges(self, j: Real, k: Real) -> Condition:
        return stay_positive(*[(self.a, j)] * (self.low == 0), *[(self.b, k)] * (self.high == 1))

    def _mass_up_to(self, theta: Real) -> Real:
        end = clipped(theta, self.low, self.high)
        if not is_symbolic(end) and end == self.low:
            return mpq(0)
        return beta_integral(self.a, self.b, self.low, end)

    def _lowest(self) -> Real:
        return self.low

    def log_density(self, x: Any) -> Any:
        """The logarithm of the density of x = log((1 - u)/u), in floats."""
        import numpy as np

        start, stop = self._span()
        inside = -float(self.a) * np.logaddexp(0, x) - float(self.b) * np.logaddexp(0, -x)
        return np.where((start <= x) & (x <= stop), inside, -np.inf)

    def _span(self) -> tuple[float, float]:
        return log_odds_against(self.high), log_odds_against(self.low)

    def _log_odds_against(self, size: int, rng: Any) -> Any:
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
