"""The Beta law."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import held
from exactstat.arith.tree.conditions import Condition
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, approximate, plain
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import order_probability
from exactstat.beta.shapes import Shapes
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.draws import log_gamma_draws
from exactstat.distributions.mixing.law import KnownLaw, stay_positive
from exactstat.distributions.quantiles.continuous import continuous_quantile
from exactstat.special.incomplete_beta import (
    beta_cdf,
    beta_cdf_by_binomial_series,
    beta_cdf_by_odds,
    beta_density,
    beta_log_slope,
    beta_tails,
)

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails


class Beta(KnownLaw, ContinuousDistribution, tag="Beta", scipy="beta"):
    """The law on [0, 1] with a density proportional to u^(α-1) (1 - u)^(β-1). It can also mix.

    Parameters
    ----------
    alpha, beta : number, symbol or array
        The shapes, both greater than 0.

    Examples
    --------
    >>> law = xs.Beta(2, 3)
    >>> law.pdf(0.5), law.cdf(0.5), law.moment(-2)
    (Value(3/2), Value(11/16), Value(inf))
    >>> xs.Beta(41, 961).ppf(0.975).digits(20)
    '0.054019075250218823577'
    """

    _parameters = {"alpha": POSITIVE, "beta": POSITIVE}

    def __init__(self, alpha: Parameter, beta: Parameter) -> None:
        super().__init__(alpha, beta)

    @property
    def alpha(self) -> mpq | Value:
        """The first shape."""
        return cast("mpq | Value", held(self._values[0]))

    @property
    def beta(self) -> mpq | Value:
        """The second shape."""
        return cast("mpq | Value", held(self._values[1]))

    @property
    def _shapes(self) -> tuple[Real, Real]:
        return cast("tuple[Real, Real]", self._values)

    def _density(self, x: Any) -> Description:
        return beta_density(*self._shapes, x)

    def _mass_up_to(self, theta: Real) -> Value:
        return beta_cdf(*self._shapes, theta)

    def _estimated_tails(self, x: Estimate) -> Tails:
        return beta_tails(*self._shapes, x, 1 - x)

    def _log_slope(self) -> tuple[tuple[Real, Real], tuple[Real, Real, Real]]:
        return beta_log_slope(*self._shapes)

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        inverse = special.betainccinv if upper else special.betaincinv
        return inverse(*map(near, self._shapes), q)

    def _quantile(self, q: Real) -> Real:
        """A small β, or a far larger α, puts mass so near 1 that only its distance has digits."""
        alpha, beta = self._shapes
        is_near_one = beta < 1 and approximate(q) * approximate(alpha + beta) > approximate(beta)
        if is_near_one or approximate(alpha) > 10**9 * approximate(beta + 1):
            return 1 - continuous_quantile(Beta(beta, alpha), plain(1 - q))
        return super()._quantile(q)

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        a, b = cast("tuple[mpq, mpq]", self._shapes)
        return beta_cdf_by_odds(a, b, x) or {
            "binomial series": beta_cdf_by_binomial_series(a, b, x)
        }

    def _raw_moment(self, order: Real) -> Value:
        return self._expectation(order, mpq(0))

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        return np.exp(-np.logaddexp(0, self._log_odds_against(count, rng)))

    def _moment_formula(self, j: Real, k: Real) -> Description:
        alpha, beta = self._shapes
        return Description(risings=((alpha, j, 1), (beta, k, 1), (alpha + beta, j + k, -1)))

    @cached_property
    def _is_plain(self) -> bool:
        return self._has_short_values()

    def _converges(self, j: Real, k: Real) -> Condition:
        return stay_positive(*zip(self._shapes, (j, k), strict=True))

    def _exceeds(self, a: Real, b: Real) -> Value:
        return order_probability(Shapes(plain(a), plain(b), *self._shapes))

    def _estimated_excess(self, a: Any, b: Any) -> Tails:
        from exactstat.beta.arrays import order_tails

        return order_tails(Shapes(a, b, *self._shapes))

    def _log_odds_against(self, size: int, rng: Any) -> Any:
        alpha, beta = self._shapes
        return log_gamma_draws(beta, size, rng) - log_gamma_draws(alpha, size, rng)


def read_beta(name: str, given: object) -> Beta:
    if not isinstance(given, Beta):
        raise refusal(name, given, "must be a Beta law, such as Beta(2, 3)")
    return given
