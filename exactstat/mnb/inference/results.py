"""What the tests and intervals give to users."""

from __future__ import annotations

from typing import NamedTuple

# Below the first p-value a verdict doubts the hypothesis, and below the second it denies it.
SIGNIFICANCE, STRONG_SIGNIFICANCE = 0.05, 0.01


class Forecast(NamedTuple):
    """An `estimate` of P(Y > y), and a confidence interval for it from `low` to `high`."""

    estimate: float
    low: float
    high: float


class ChiSquaredTest(NamedTuple):
    """A `statistic`, and the `pvalue` that it has under a χ² law with `df` degrees of freedom."""

    statistic: float
    df: int
    pvalue: float


class GoodnessOfFit(NamedTuple):
    """A χ² test of a family of mixing laws against the data, with its `verdict` in words.

    `cuts` are the largest values of the cells that were compared, but for the last, open one.
    """

    statistic: float
    df: int
    pvalue: float
    verdict: str
    cuts: tuple[int, ...]


def chi_squared_test(statistic: float, df: int) -> ChiSquaredTest:
    """With no degree of freedom the statistic is 0, and its p-value 1."""
    from scipy.special import chdtrc

    if df < 1:
        return ChiSquaredTest(0.0, 0, 1.0)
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
