"""What a report quotes. All of it is in floats."""

from __future__ import annotations

import math
from typing import Any, NamedTuple


class Estimate(NamedTuple):
    """An `estimate`, and the ends `low` and `high` of its confidence interval.

    Examples
    --------
    >>> estimate, low, high = xs.ordered_survival(range(1, 12)).median("all")
    >>> low, high
    (2.0, 10.0)
    """

    estimate: float
    low: float
    high: float


def widened(estimate: float, low: float, high: float) -> Estimate:
    """With the interval widened, if need be, to hold the estimate."""
    return Estimate(estimate, min(float(low), estimate), max(float(high), estimate))


def newcombe_difference(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two independent estimates, by Newcombe's square-and-add interval."""
    gap = first.estimate - second.estimate
    below = math.hypot(first.estimate - first.low, second.high - second.estimate)
    above = math.hypot(first.high - first.estimate, second.estimate - second.low)
    return Estimate(gap, gap - below, gap + above)


class Evidence(NamedTuple):
    """What the data say of one link `shorter < longer` of the order.

    `verdict` is "supported", "inconclusive" or "contradicted". `pvalue` is that of the two-sided
    log-rank test. `p_for` is one-sided, and small if `shorter` has the larger hazard overall.
    `p_against` is small if `longer` has the larger hazard, overall or for a while. For a link
    that is contradicted, `span` has the first and last time of the clearest such stretch.

    Examples
    --------
    >>> (link,) = xs.ordered_survival(range(1, 11), ["a"] * 5 + ["b"] * 5, "b < a").evidence()
    >>> link.verdict, link.span
    ('contradicted', (1.0, 5.0))
    """

    shorter: Any
    longer: Any
    verdict: str
    pvalue: float
    p_for: float
    p_against: float
    span: tuple[float, float] | None


class Contrast(NamedTuple):
    """One link's `longer` group against its `shorter` one, with no order imposed.

    The differences are longer - shorter, at `time` and up to it. The ratio is longer/shorter.

    Examples
    --------
    >>> (link,) = xs.ordered_survival([1, 3, 4, 5], ["a", "a", "b", "b"], "a < b").contrasts(2)
    >>> link.time, link.survival_difference.estimate
    (2.0, 0.5)
    """

    shorter: Any
    longer: Any
    time: float
    survival_difference: Estimate
    restricted_mean_difference: Estimate
    hazard_ratio: Estimate
