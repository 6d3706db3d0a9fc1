"""I(α, β, γ, δ) and P(U < V) for arrays of positive shapes, by the series at 1/4."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from exactstat.arith.arrays.ball import Ball
from exactstat.arith.arrays.estimates import Estimate, estimate
from exactstat.arith.arrays.tails import Tails
from exactstat.arith.enclosures.sums import Bound, HypergeometricSum
from exactstat.beta.series import quarter_series
from exactstat.beta.shapes import Shapes

_LARGEST = 2.0**40


def _small_side(*numbers: Any) -> Estimate:
    """I, where αδ >= βγ but for a few roundings.

    The bound N + 3 on the tails rests on αδ - βγ + n (α + δ + n) >= n (α + δ + n). Up to _LARGEST
    those roundings take less than half of that, so twice the bound holds.
    """
    formula, size = quarter_series(Shapes(*numbers)), sum([Estimate.of(x).near for x in numbers])
    most: Any = np.where(size < _LARGEST, 2 * (size + 4), np.nan)
    terms = cast(HypergeometricSum, formula.sum)._replace(bound=Bound(most))
    return estimate(formula._replace(sum=terms))


def _smaller_integral(shapes: Shapes) -> Tails:
    alpha, beta, gamma, delta = (Estimate.of(x).near for x in shapes)

    def swapped(*numbers: Any) -> Estimate:
        return _small_side(*Shapes(*numbers).swapped())

    return Tails.by_side(alpha * delta < beta * gamma, _small_side, swapped, *shapes)


def estimated_integral(shapes: Shapes) -> Ball:
    result, is_swapped = _smaller_integral(shapes)
    if is_swapped.any():
        own: list[Any] = [Estimate.of(x)[is_swapped] for x in shapes]
        square = estimate(Shapes(*own).square())
        result.put(is_swapped, square.ball().minus(result.take(is_swapped)))
    return result


def order_tails(shapes: Shapes) -> Tails:
    """P(U < V) as the lower tail, and P(V < U) as the upper."""
    integral, is_swapped = _smaller_integral(shapes)
    return Tails(integral.times(estimate(shapes.square()).reciprocal().ball()), is_swapped)
