"""The Beta law."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.arguments import held, may_exceed, read_positive
from exactstat.arith.conditions import Condition, domain_of
from exactstat.arith.environment import default_environment
from exactstat.arith.functions import (
    INFINITY,
    SHORT_PRODUCT,
    Real,
    as_value,
    gamma_ratio,
    is_symbolic,
    is_whole,
    plain,
    short_rising,
)
from exactstat.arith.gamma import Points, Powers
from exactstat.arith.hypergeometric import Ratio, height
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta.incomplete import beta_cdf
from exactstat.beta.integral import order_probability
from exactstat.beta.shapes import Shapes
from exactstat.beta.unit_law import KnownLaw, stay_positive

_SHORT_BITS = 300


class Beta(KnownLaw, tag="Beta"):
    """The law with a density proportional to u^(α-1) (1 - u)^(β-1), for α, β > 0.

    >>> import exactstat as xs
    >>> law = xs.Beta(2, 3)
    >>> law.moment(2), law.moment(-2), law.cdf(0.5)
    (Value(1/5), Value(inf), Value(11/16))
    """

    @default_environment()
    def __init__(self, alpha: Any, beta: Any) -> None:
        self.shapes = (read_positive("alpha", alpha), read_positive("beta", beta))
        self.symbolic = is_symbolic(*self.shapes)
        self.domain = not self.symbolic or domain_of(*self.shapes)
        self._is_short = all([type(x) is mpq and height(x) < _SHORT_BITS for x in self.shapes])
        self.has_gamma_form = self._is_short

    @property
    def alpha(self) -> Any:
        return held(self.shapes[0])

    @property
    def beta(self) -> Any:
        return held(self.shapes[1])

    def _arguments(self) -> tuple[Any, ...]:
        return self.alpha, self.beta

    def expectation(self, j: Real, k: Real) -> Value:
        alpha, beta = self.shapes
        if not (may_exceed(alpha + j, 0) and may_exceed(beta + k, 0)):
            return INFINITY
        if self._is_short and is_whole(j) and is_whole(k) and abs(j) + abs(k) <= SHORT_PRODUCT:
            a, b, m, n = cast(mpq, alpha), cast(mpq, beta), int(j), int(k)
            return as_value(short_rising(a, m) * short_rising(b, n) / short_rising(a + b, m + n))
        return gamma_ratio([alpha + j, beta + k, alpha + beta], [alpha + beta + j + k, alpha, beta])

    def gamma_form(self, j: mpq, k: mpq) -> tuple[Points, Powers]:
        a, b = cast("tuple[mpq, mpq]", self.shapes)
        points = [(b + k, 1), (a + b, 1), (a + b + j + k, -1), (b, -1)]
        return [*points, (a + j, 1), (a, -1)] if j else points, ()

    def converges(self, j: Real, k: Real) -> Condition:
        return stay_positive(*zip(self.shapes, (j, k), strict=True))

    def mass_up_to(self, theta: Real) -> Value:
        return beta_cdf(*self.shapes, theta)

    def cdf_estimator(self) -> Callable[[Any], Any] | None:
        from exactstat.beta.incomplete_doubles import estimate_cdf

        shapes = [x for x in self.shapes if isinstance(x, mpq) and 2.0**-80 < x < 2.0**80]
        return partial(estimate_cdf, *shapes) if len(shapes) == 2 else None

    def moment_ratio(self) -> Ratio | None:
        alpha, beta = self.shapes
        return _ratio(alpha, alpha + beta)

    def step_ratio(self, j: mpq) -> Ratio | None:
        alpha, beta = self.shapes
        return _ratio(beta, alpha + beta + j)

    def exceeds(self, a: Real, b: Real) -> Value:
        return order_probability(Shapes(plain(a), plain(b), *self.shapes))

    def log_odds_against(self, size: int, rng: Any) -> Any:
        alpha, beta = self.shapes
        return log_gamma_draws(beta, size, rng) - log_gamma_draws(alpha, size, rng)


def _ratio(above: Real, below: Real) -> Ratio | None:
    if isinstance(above, mpq) and isinstance(below, mpq):
        return Ratio((above,), (below,), mpq(1))
    return None


def log_gamma_draws(shape: Real, size: int, rng: Any) -> Any:
    """Logarithms of Gamma(shape) draws. For a small shape the draws themselves would underflow."""
    import numpy as np

    if not mpq(1, 10**300) < shape < 10**300:
        raise refusal("a shape", shape, "must lie between 1e-300 and 1e300 to be sampled")
    near = float(shape)
    if near >= 1:
        return np.log(rng.standard_gamma(near, size))
    return np.log(rng.standard_gamma(near + 1, size)) - rng.standard_exponential(size) / near


def read_beta(name: str, given: object) -> Beta:
    if not isinstance(given, Beta):
        raise refusal(name, given, "must be a Beta law, such as Beta(2, 3)")
    return given
