"""What the tests and intervals give to users."""

from __future__ import annotations

import math
from typing import NamedTuple

# Below the first p-value a verdict doubts the hypothesis, and below the second it denies it.
SIGNIFICANCE, STRONG_SIGNIFICANCE = 0.05, 0.01


class Forecast(NamedTuple):
    """An `estimate` of P(Y > y), and a confidence interval for it from `low` to `high`.

    Examples
    --------
    >>> xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326]).fit_beta().forecast(12)
    Forecast(estimate=0.1..., low=0.12..., high=0.19...)
    """

    estimate: float
    low: float
    high: float


class ChiSquaredTest(NamedTuple):
    """A `statistic`, and the `pvalue` that it has under a χ² law with `df` degrees of freedom.

    Examples
    --------
    >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
    >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
    >>> xs.WaitingTimes.compare({"old": old, "new": new}).likelihood_ratio.df
    2
    """

    statistic: float
    df: int
    pvalue: float


class GoodnessOfFit(NamedTuple):
    """A test of a family of mixing laws against the data.

    Attributes
    ----------
    statistic, df
        Pearson's χ², and its degrees of freedom. They are NaN and 0 where nothing was tested,
        and where the exact test for a cluster of waits gave the p-value.
    pvalue : float
        It is NaN where nothing was tested.
    verdict : str
        The outcome in words.
    cuts : tuple of int
        The largest value in each cell of the χ² test, but for the last, open one.

    Examples
    --------
    >>> xs.WaitingTimes([5] * 14).fit_beta().goodness_of_fit().verdict
    'No Beta mixture fits these data: too many waits end at 5 (an exact test, p < 0.0001).'
    """

    statistic: float
    df: int
    pvalue: float
    verdict: str
    cuts: tuple[int, ...]


def chi_squared_test(statistic: float, df: int) -> ChiSquaredTest:
    """With no degree of freedom nothing is tested, and the statistic and its p-value are NaN."""
    from scipy.special import chdtrc

    if df < 1:
        return ChiSquaredTest(math.nan, 0, math.nan)
    statistic = max(float(statistic), 0.0)
    return ChiSquaredTest(statistic, df, float(chdtrc(df, statistic)))


def loglik_drop(miss: float, df: int) -> float:
    """The fall in log-likelihood that a test at the level `miss` rejects.

    It is at least 1e-6, as less would be lost in rounding.
    """
    from scipy.special import chdtri

    return max(float(chdtri(df, miss)) / 2, 1e-6)


def pvalue_text(pvalue: float) -> str:
    return "p < 0.0001" if pvalue < 1e-4 else f"p = {pvalue:.3g}"
