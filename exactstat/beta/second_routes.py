"""I(α, β, γ, δ) by algorithms that the library never takes for two laws, to confirm it."""

from __future__ import annotations

from typing import Any, cast

from exactstat.arith.tree.functions import Real, is_whole
from exactstat.beta.integral import ordered_integral
from exactstat.beta.orders.named import best_by
from exactstat.beta.shapes import Shapes
from exactstat.special.narrow.second_route import HUGE_SHAPE

_LONGEST_ALTERNATING_SUM = 300


def second_probabilities(shapes: Shapes) -> dict[str, Real]:
    """P(U < V) by the series over down-sets, or by trapezoids where that would be long."""
    route = "series" if min(shapes) < HUGE_SHAPE else "trapezoids"
    laws = (shapes.alpha, shapes.beta), (shapes.gamma, shapes.delta)
    return {route: best_by(route, cast(Any, laws), 1)}


def second_routes(shapes: Shapes) -> dict[str, Real]:
    """Oh's sum, or an algorithm for any order. There is none if a shape is 0 or less."""
    for side in shapes, shapes.mirrored():
        if is_whole(side.beta) and 0 <= side.beta - 1 <= _LONGEST_ALTERNATING_SUM:
            return {"alternating sum": ordered_integral(side, "alternating")}
    if min(shapes) <= 0:
        return {}
    square = shapes.square().value()
    return {name: p * square for name, p in second_probabilities(shapes).items()}
