"""Student's t law."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE
from exactstat.arith.tree.conditions import (
    Condition,
    cases,
    greater,
    whole,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.draws import log_gamma_draws
from exactstat.distributions.law import MINUS_INFINITY
from exactstat.special.incomplete_beta import (
    beta_cdf,
    beta_tails,
)

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_ZERO, _ONE, _HALF = mpq(0), mpq(1), mpq(1, 2)


class StudentT(ContinuousDistribution, tag="StudentT", scipy="t"):
    """The law with a density proportional to (1 + x²/df)^(-(df + 1)/2).

    From the order `df` on, its even moments are infinite and its odd ones do not exist.

    Parameters
    ----------
    df : number, symbol or array
        The degrees of freedom, greater than 0. They need not be whole.

    Examples
    --------
    >>> xs.StudentT(3).sf(10**10).digits(10)
    '1.102657791e-30'
    >>> xs.StudentT(10).ppf(0.975).digits(20)
    '2.2281388519862747484'
    """

    _parameters = {"df": POSITIVE}

    def __init__(self, df: Parameter) -> None:
        super().__init__(df)
        (self._df,) = self._values

    def _support(self) -> tuple[Real, Real]:
        return MINUS_INFINITY, INFINITY

    def _density(self, x: Any) -> Description:
        df = self._df
        gammas = [((df + 1) / 2, 1), (df / 2, -1), (_HALF, -1)]
        return Description(gammas, (), [(df, -_HALF), (x * x / df + 1, -(df + 1) / 2)])

    def _shares(self, x: Any) -> tuple[Any, Any]:
        """P(|X| > |x|) is I(df/2, 1/2) at the first of these, and they sum to 1."""
        both = (square := x * x) + self._df
        return self._df / both, square / both

    def _by_one_formula(self, x: Real) -> Real:
        """P(X <= x) is I(df/2, df/2) at this point, which has no cases and so is smooth at 0."""
        return plain((1 + x / power(x * x + self._df, _HALF)) / 2)

    def _tail(self, x: Real, upper: bool) -> Real:
        half, x = self._df / 2, -x if upper else x
        if is_symbolic(x):
            return beta_cdf(half, half, self._by_one_formula(x))
        if not x:
            return _HALF
        outer = beta_cdf(half, _HALF, *self._shares(x)) / 2
        return outer if x < 0 else 1 - outer

    def _estimated_tails(self, x: Estimate) -> Tails:
        return beta_tails(self._df / 2, _HALF, *self._shares(x)).of_symmetric(x, upper=False)

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        half, size = self._df / 2, abs(x)
        # (1 - s)/2 is written as (1 - s²)/(2 (1 + s)), in which nothing cancels.
        point = self._shares(x)[0] / (4 * self._by_one_formula(size))
        outer = beta_cdf(half, half, point)
        return {"symmetric Beta": 1 - outer if x > 0 else outer}

    def _log_slope(self) -> tuple[tuple[Real, Real], tuple[Real, Real, Real]]:
        return (_ZERO, -self._df - 1), (self._df, _ZERO, _ONE)

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        return special.stdtrit(near(self._df), q) * (-1 if upper else 1)

    def _quantile(self, q: Real) -> Real:
        if q == _HALF:
            return _ZERO
        return super()._quantile(q) if q > _HALF else -super()._quantile(plain(1 - q))

    def _has_moment(self, order: Real) -> Condition:
        return greater(self._df, order)

    def _raw_moment(self, order: Real) -> Real:
        df, half = self._df, order / 2
        if (is_even := whole(half)) is False:
            return _ZERO
        even = Description((), [(_HALF, half, 1), (df / 2, -half, 1)], [(df, half)])
        return cases((even.value(), is_even), (0, True))

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        log_variance = log_gamma_draws(self._df / 2, count, rng) - math.log(float(self._df) / 2)
        with np.errstate(over="ignore"):
            return rng.standard_normal(count) * np.exp(-log_variance / 2)
