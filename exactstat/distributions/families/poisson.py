"""The Poisson law."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.reading.domains import NOT_NEGATIVE
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    approximate,
    as_value,
    floor,
    plain,
    power,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.draws import poisson_draws
from exactstat.special.incomplete_gamma import gamma_tail, gamma_tails, second_gamma_cdfs
from exactstat.special.with_exp import E, log_tree

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

# Above this mean, rounding its logarithm would shift the draws by a visible part of their spread.
_LARGEST_BY_LOGARITHM = 10**19


class Poisson(DiscreteDistribution, tag="Poisson", scipy="poisson"):
    """The law with P(Y = y) = mean^y e^-mean / y!.

    Parameters
    ----------
    mean : number, symbol or array
        At least 0.

    Examples
    --------
    >>> xs.Poisson(3).cdf(2).expr
    17*exp(-3)/2
    >>> xs.Poisson(4.4e-11).sf(1754).digits(10)
    '5.231989333e-23110'
    """

    _parameters = {"mean": NOT_NEGATIVE}

    def __init__(self, mean: Parameter) -> None:
        super().__init__(mean)
        (self._mean,) = self._values

    def _support(self) -> tuple[Real, Real]:
        return mpq(0), INFINITY

    def _mass_formula(self, k: Real) -> Description:
        return Description([(k + 1, -1)], (), [(self._mean, k), (E, -self._mean)])

    def _log_mass(self, k: Real) -> Value:
        return log_tree(self._mass_formula(k))

    def _tail(self, k: Real, upper: bool) -> Value:
        return gamma_tail(k + 1, self._mean, not upper)

    def _tails(self, k: Real) -> tuple[Value, Value]:
        lower = self._tail(k, False)
        return lower, 1 - lower

    def _estimated_tails(self, k: Estimate) -> Tails:
        return gamma_tails(k + 1, self._mean).swapped()

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        shape, mean = mpq(floor(x) + 1), cast(mpq, self._mean)
        return {name: 1 - p for name, p in second_gamma_cdfs(shape, mean).items()} if mean else {}

    def _centre(self) -> int:
        return int(approximate(self._mean))

    def _factorial_moment(self, order: Real) -> Real:
        return plain(power(self._mean, order))

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        if self._mean > _LARGEST_BY_LOGARITHM:
            mean, noises = floor(self._mean), rng.standard_normal(count).tolist()
            return np.array([mean + int(mpq(z) * math.isqrt(mean)) for z in noises], dtype=object)
        return poisson_draws(np.full(count, float(as_value(self._mean).log())), rng)
