"""The normal law."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE, REAL
from exactstat.arith.tree.conditions import (
    rounded_down,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
    binomial,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.law import MINUS_INFINITY
from exactstat.special.error_function import erfc, erfcinv
from exactstat.special.incomplete_gamma import gamma_tail, gamma_tails
from exactstat.special.with_exp import E

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_HALF = mpq(1, 2)
_ROOT_TWO = Value(2).sqrt()


class Normal(ContinuousDistribution, tag="Normal"):
    """The law with a density proportional to exp(-(x - mean)²/(2 sd²)).

    Parameters
    ----------
    mean : number, symbol or array
    sd : number, symbol or array
        The standard deviation, greater than 0.

    Examples
    --------
    >>> xs.Normal().logsf(40).digits(20)
    '-804.60844201375378817'
    >>> xs.Normal(100, 15).ppf(0.975).digits(10)
    '129.3994598'
    """

    _parameters = {"mean": REAL, "sd": POSITIVE}

    def __init__(self, mean: Parameter = 0, sd: Parameter = 1) -> None:
        super().__init__(mean, sd)
        self._mean, self._sd = self._values

    def _support(self) -> tuple[Real, Real]:
        return MINUS_INFINITY, INFINITY

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        return near(self._mean) + near(self._sd) * special.ndtri(q) * (-1 if upper else 1)

    def _score(self, x: Any) -> Any:
        return (x - self._mean) / self._sd

    def _density(self, x: Any) -> Description:
        z = self._score(x)
        return Description(
            [(_HALF, -1)], (), [(_HALF, _HALF), (self._sd, mpq(-1)), (E, -(z * z) / 2)]
        )

    def _tail(self, x: Real, upper: bool) -> Real:
        z = plain(self._score(x) if upper else -self._score(x))
        if not is_symbolic(z) and z < 0:
            return 1 - erfc(plain(_ROOT_TWO * (-z / 2))) / 2
        return erfc(plain(_ROOT_TWO * (z / 2))) / 2

    def _estimated_tails(self, x: Estimate) -> Tails:
        z = self._score(x)
        return gamma_tails(_HALF, z * z / 2).of_symmetric(z, upper=True)

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        z = self._score(x)
        outer = gamma_tail(_HALF, z * z / 2, True) / 2
        return {"incomplete Gamma": 1 - outer if z > 0 else outer}

    def _quantile(self, q: Real) -> Real:
        z = erfcinv(plain(2 * (1 - q))) if 2 * q > 1 else -erfcinv(plain(2 * q))
        return self._mean + self._sd * _ROOT_TWO * z

    def _about(self, centre: Real, order: Real) -> Value:
        def term(j: Real) -> Value:
            even = Description((), [(_HALF, j, 1)], [(2 * self._sd * self._sd, j)]).value()
            return binomial(order, 2 * j) * even * power(self._mean - centre, order - 2 * j)

        return summation(term, rounded_down(order / 2) + 1)

    def _moment_about(self, centre: Real, order: int) -> Value:
        return self._about(centre, mpq(order))

    def _raw_moment(self, order: Real) -> Value:
        return self._about(mpq(0), order)

    def _draws(self, count: int, rng: Any) -> Any:
        return rng.normal(float(as_value(self._mean)), float(as_value(self._sd)), count)


CONVENTIONS["norm"] = Convention(Normal, {}, Normal)
