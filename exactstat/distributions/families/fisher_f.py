"""Fisher's F law."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE
from exactstat.arith.tree.conditions import (
    Condition,
    greater,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
    is_symbolic,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.draws import log_gamma_draws
from exactstat.distributions.families.beta import Beta
from exactstat.special.incomplete_beta import (
    beta_cdf,
    beta_tails,
)

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_ZERO = mpq(0)


class FisherF(ContinuousDistribution, tag="FisherF", scipy="f"):
    """The law of the ratio of two independent χ² variables, each over its degrees of freedom.

    From the order df2/2 on, its moments are infinite.

    Parameters
    ----------
    df1, df2 : number, symbol or array
        The degrees of freedom above and below the line, both greater than 0.

    Examples
    --------
    >>> xs.FisherF(2, 4).sf(3), xs.FisherF(3, 10).ppf(0.95).digits(10)
    (Value(4/25), '3.708264819')
    """

    _parameters = {"df1": POSITIVE, "df2": POSITIVE}

    def __init__(self, df1: Parameter, df2: Parameter) -> None:
        super().__init__(df1, df2)
        self._a, self._b = (df / 2 for df in self._values)

    def _support(self) -> tuple[Real, Real]:
        return _ZERO, INFINITY

    def _density(self, x: Any) -> Description:
        a, b = self._a, self._b
        powers = [(a / b, a), (x, a - 1), (x * (a / b) + 1, -a - b)]
        return Description([(a + b, 1), (a, -1), (b, -1)], (), powers)

    def _shares(self, x: Any) -> tuple[Any, Any]:
        """P(X <= x) is I(a, b) at the first of these, and they sum to 1."""
        df1, df2 = self._values
        both = (above := x * df1) + df2
        return above / both, df2 / both

    def _tail(self, x: Real, upper: bool) -> Value:
        near, rest = self._shares(x)
        if upper and is_symbolic(near):
            return beta_cdf(self._b, self._a, rest)
        lower = beta_cdf(self._a, self._b, near, rest)
        return 1 - lower if upper else lower

    def _estimated_tails(self, x: Estimate) -> Tails:
        return beta_tails(self._a, self._b, *self._shares(x))

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        return Beta(self._a, self._b)._second_tails(self._shares(x)[0])

    def _log_slope(self) -> tuple[tuple[Real, Real], tuple[Real, Real, Real]]:
        a, b = self._a, self._b
        return ((a - 1) * b, -(b + 1) * a), (_ZERO, b, a)

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        df1, df2 = map(near, self._values)
        return 1 / special.fdtri(df2, df1, q) if upper else special.fdtri(df1, df2, q)

    def _has_moment(self, order: Real) -> Condition:
        return greater(self._b, order)

    def _raw_moment(self, order: Real) -> Value:
        a, b = self._a, self._b
        return Description((), [(a, order, 1), (b, -order, 1)], [(b / a, order)]).value()

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        above, below = (log_gamma_draws(shape, count, rng) for shape in (self._a, self._b))
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(above - below + float(as_value(self._b / self._a).log()))
