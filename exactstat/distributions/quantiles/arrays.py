"""Many continuous quantiles at once. SciPy proposes each, and the tails beside it prove it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from exactstat.arith.arrays.ball import Ball
from exactstat.arith.arrays.estimates import Estimate

if TYPE_CHECKING:
    from exactstat.distributions.continuous import ContinuousDistribution

# The tails at this relative distance from a quantile must differ from q by more than their errors.
_REACH = 2.0**-63


def estimated_quantiles(law: ContinuousDistribution, q: Estimate, upper: bool) -> Ball:
    """Balls about the points with the tail q, which is the upper one if `upper`."""
    below, above = (1 - q, q) if upper else (q, 1 - q)

    def near(x: Any) -> Any:
        return Estimate.of(x).near

    # Only the smaller tail has the digits.
    is_upper = np.atleast_1d(above.near < below.near)
    guess = np.where(
        is_upper,
        law._near_quantile(special, near, np.where(is_upper, above.near, np.nan), True),
        law._near_quantile(special, near, np.where(is_upper, np.nan, below.near), False),
    )
    low, high = map(float, law._support())

    def excess(x: Estimate) -> Ball:
        """P(X <= x) less its wanted value."""
        tails = law._estimated_tails(x.only((x.near > low) & (x.near < high)))
        from_above = above.plain().minus(tails.side(upper=True).in_units())
        return from_above.where(is_upper, tails.side(upper=False).in_units().minus(below.plain()))

    start, reach = Estimate.exact(guess), abs(guess) * _REACH
    step = -excess(start).high / law._estimated_density(start).near
    before, after = (excess(start + Estimate.exact(step + side * reach)) for side in (-1, 1))
    is_proven = (before.high < -2 * before.error) & (after.high > 2 * after.error)
    # A sum of two doubles is exact. For so small a step, step ± reach is rounded by 2^-12 of reach.
    is_proven &= (abs(step) < reach * 2.0**40) & (reach > 2.0**-900)
    centre = (start + Estimate.exact(step)).factor
    return centre._replace(error=np.where(is_proven, reach * 1.01, np.nan))
