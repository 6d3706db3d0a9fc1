"""What a report quotes. All of it is in floats."""

from __future__ import annotations

import math
from typing import Any, NamedTuple


class Estimate(NamedTuple):
    """An estimate, and the ends of its confidence interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def holding(cls, estimate: float, low: float, high: float) -> Estimate:
        """With the interval widened, if need be, to hold the estimate."""
        return cls(estimate, min(float(low), estimate), max(float(high), estimate))

    def minus(self, other: Estimate) -> Estimate:
        """The difference of two independent estimates, by Newcombe's square-and-add interval."""
        gap = self.estimate - other.estimate
        below = math.hypot(self.estimate - self.low, other.high - other.estimate)
        above = math.hypot(self.high - self.estimate, other.estimate - other.low)
        return Estimate(gap, gap - below, gap + above)


class Evidence(NamedTuple):
    """What the data say of one link `shorter < longer` of the order.

    `verdict` is "supported", "inconclusive" or "contradicted". `pvalue` is that of the two-sided
    log-rank test. `p_for` is one-sided, and small if `shorter` has the larger hazard overall.
    `p_against` is small if `longer` has the larger hazard, overall or for a while. For a link
    that is contradicted, `span` has the first and last time of the clearest such stretch.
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
    """

    shorter: Any
    longer: Any
    time: float
    survival_difference: Estimate
    restricted_mean_difference: Estimate
    hazard_ratio: Estimate
