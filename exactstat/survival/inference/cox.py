"""The hazard ratio of two groups, by Cox's partial likelihood with Efron's rule for ties."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from exactstat.survival.inference.log_rank import shared_risk_sets
from exactstat.survival.inference.results import Estimate
from exactstat.survival.sample import Sample, mean_at_risk

# Efron's rule has a term for each event. Past this many, a tie's sum is taken by the midpoint rule.
_MOST_TERMS, _FEWEST_IN_A_TIE = 2_000_000, 16
# No count of subjects can put a log hazard ratio, or an end of its interval, this far from 0.
_MOST_STEPS = 200
# Efron's rule is biased where a large share of those at risk is tied. It gives way to a consistent
# estimate, from each group's exposure in each step, that is this many standard errors away.
_MOST_BIAS = 0.4


def _terms(d1: Any, d2: Any, n1: Any, n2: Any) -> tuple[Any, Any]:
    """Each term's log odds that its event is the first group's at a ratio of 1, and weight."""
    d = d1 + d2
    most = d.max() if d.sum() <= _MOST_TERMS else max(_MOST_TERMS // len(d), _FEWEST_IN_A_TIE)
    counts = np.minimum(d, most).astype(np.intp)
    ties = np.arange(len(d)).repeat(counts)
    weights = (d / counts)[ties]
    ranks = np.arange(len(ties)) - (counts.cumsum() - counts)[ties]
    gone = ((ranks + 0.5) * weights - 0.5) / d[ties]
    return np.log((n1[ties] - gone * d1[ties]) / (n2[ties] - gone * d2[ties])), weights


def _root(function: Callable[[float], tuple[float, float]]) -> tuple[float, float]:
    """The root of a monotone function that also gives its derivative, and the derivative there.

    Each function here has |f″| <= |f′|, so Newton's steps converge if none is longer than 1.
    To import SciPy's root finders would take a quarter of the time of a short command.
    """
    b = 0.0
    for _ in range(_MOST_STEPS):
        value, derivative = function(b)
        b -= (step := min(max(float(value / derivative), -1), 1))
        if abs(step) < 1e-8:
            break
    return b, derivative


def _fitted(odds: Any, weights: Any, events: Any) -> tuple[float, float]:
    """The log ratio at which the first group's events are as expected, and its standard error."""

    def score(b: float) -> tuple[float, float]:
        own, other = special.expit(odds + b), special.expit(-odds - b)
        # The smaller of the two counts is the one that keeps its digits.
        excess = weights @ own - events[0] if events[0] < events[1] else events[1] - weights @ other
        return excess, weights @ (own * other)

    b, information = _root(score)
    return b, float(information) ** -0.5


def hazard_ratio(sample: Sample, i: int, j: int, tail: float) -> Estimate:
    """Group i's hazard over group j's, with Wald's interval.

    If one of the two has no event while the other is at risk, the estimate is 0 or infinite, and
    the interval is that of the likelihood ratio.
    """
    _, d1, d2, n1, n2 = shared_risk_sets(sample, i, j)
    if not len(d1):
        return Estimate(math.nan, 0.0, math.inf)
    (odds, weights), z = _terms(d1, d2, n1, n2), -float(special.ndtri(tail))
    if not d1.any() or not d2.any():
        sign = -1 if d1.any() else 1

        def deviance(b: float) -> tuple[float, float]:
            x = sign * (odds + b)
            return 2 * weights @ np.logaddexp(0, x) - z * z, 2 * sign * weights @ special.expit(x)

        end = math.exp(_root(deviance)[0])
        return Estimate(math.inf, end, math.inf) if d1.any() else Estimate(0.0, 0.0, end)
    b, error = _fitted(odds, weights, (d1.sum(), d2.sum()))
    if (d1 + d2).max() > 1:
        exposures = np.log(mean_at_risk(d1, n1) / mean_at_risk(d2, n2))
        grouped = _fitted(exposures, d1 + d2, (d1.sum(), d2.sum()))
        if abs(grouped[0] - b) > _MOST_BIAS * error:
            b, error = grouped
    error *= z
    high = math.exp(b + error) if b + error < 700 else math.inf
    return Estimate(math.exp(b), math.exp(b - error), high)
