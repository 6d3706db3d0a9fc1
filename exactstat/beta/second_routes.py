"""I(α, β, γ, δ) by algorithms that the library never takes for two laws, to confirm it."""

from __future__ import annotations

from typing import Any, cast

from exactstat.arith.tree.functions import Real, is_whole
from exactstat.beta.integral import ordered_integral
from exactstat.beta.orders.named import best_by
from exactstat.beta.shapes import Shapes

_LONGEST_ALTERNATING_SUM = 300


def second_routes(shapes: Shapes) -> dict[str, Real]:
    """Oh's sum, or the series over down-sets. There is none if a shape is 0 or less."""
    for side in shapes, shapes.mirrored():
        if is_whole(side.beta) and 0 <= side.beta - 1 <= _LONGEST_ALTERNATING_SUM:
            return {"alternating sum": ordered_integral(side, "alternating")}
    if min(shapes) <= 0:
        return {}
    laws = (shapes.alpha, shapes.beta), (shapes.gamma, shapes.delta)
    return {"series": best_by("series", cast(Any, laws), 1) * shapes.square().value()}
