"""The Gamma law."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.draws import log_gamma_draws
from exactstat.special.incomplete_gamma import (
    gamma_density,
    gamma_log_slope,
    gamma_tail,
    gamma_tails,
    second_gamma_cdfs,
)

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_ZERO = mpq(0)


class Gamma(ContinuousDistribution, tag="Gamma"):
    """The law on [0, ∞) with a density proportional to x^(shape-1) e^(-rate·x).

    Parameters
    ----------
    shape, rate : number, symbol or array
        Both greater than 0. SciPy's `scale` is 1/rate.

    Examples
    --------
    >>> xs.Gamma(2, rate=3).sf(1).expr
    4*exp(-3)
    >>> xs.Gamma("1/2").sf(10**6).digits(10)
    '1.860037049e-434298'
    """

    _parameters = {"shape": POSITIVE, "rate": POSITIVE}

    def __init__(self, shape: Parameter, rate: Parameter = 1) -> None:
        super().__init__(shape, rate)

    @property
    def _shape_and_rate(self) -> tuple[Real, Real]:
        return cast("tuple[Real, Real]", self._values)

    def _support(self) -> tuple[Real, Real]:
        return _ZERO, INFINITY

    def _density(self, x: Any) -> Description:
        return gamma_density(*self._shape_and_rate, x)

    def _tail(self, x: Real, upper: bool) -> Value:
        shape, rate = self._shape_and_rate
        return gamma_tail(shape, x * rate, upper)

    def _estimated_tails(self, x: Estimate) -> Tails:
        shape, rate = self._shape_and_rate
        return gamma_tails(shape, x * rate)

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        shape, rate = cast("tuple[mpq, mpq]", self._shape_and_rate)
        return second_gamma_cdfs(shape, x * rate)

    def _log_slope(self) -> tuple[tuple[Real, Real], tuple[Real, Real, Real]]:
        return gamma_log_slope(*self._shape_and_rate)

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        shape, rate = map(near, self._shape_and_rate)
        return (special.gammainccinv if upper else special.gammaincinv)(shape, q) / rate

    def _quantile(self, q: Real) -> Real:
        shape, rate = self._shape_and_rate
        if type(shape) is mpq and shape == 1:
            return -as_value(1 - q).log() / rate
        return super()._quantile(q) if rate == 1 else Gamma(shape)._quantile(q) / rate

    def _raw_moment(self, order: Real) -> Value:
        shape, rate = self._shape_and_rate
        return Description((), [(shape, order, 1)], [(rate, -order)]).value()

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        shape, rate = self._shape_and_rate
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(log_gamma_draws(shape, count, rng) - float(as_value(rate).log()))


CONVENTIONS["gamma"] = Convention(Gamma, {"shape": POSITIVE}, Gamma)
