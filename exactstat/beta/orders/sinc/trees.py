"""An order whose covers form a tree needs no down-sets, and no more work for larger shapes."""

from __future__ import annotations

import math

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.limits import current_limits
from exactstat.beta.orders.estimates import (
    Fractions,
    LogitBeta,
    check_shapes,
    logit_betas,
    neg_log_prob_less,
    pooled,
)
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.sinc.grid import SPARE_BITS, plan_grid

# In terms of the series.
_COST_OF_A_BRANCH, _LEAST_COST_OF_A_LAW = 400, 1100


def chance_of_tree(shapes: Fractions, order: Order, bits: int, budget: float) -> Enclosure | None:
    """The probability of a connected order, if it is a tree and costs fewer terms than `budget`."""
    size, budget = len(shapes), min(budget, current_limits().terms)
    if not 0 < len(order.covers) == size - 1 or budget < _LEAST_COST_OF_A_LAW * size:
        return None
    check_shapes(shapes)
    laws, layers = logit_betas(shapes), order.layers()
    branches = list(laws)
    for layer in layers:
        for child, parent, _ in layer:
            branches[parent] = pooled([branches[parent], branches[child]])
    del branches[parent]
    narrowest = LogitBeta(*map(max, zip(*branches, strict=True)))
    neg_log2_p = sum([1.5 + 2 * neg_log_prob_less(laws[i], laws[j]) for i, j in order.covers])
    neg_log2_p += math.log2(math.factorial(len(layers))) * 2
    # The error is absolute, so a chance that turns out smaller takes another round.
    while grid := plan_grid(laws, bits, int(neg_log2_p) + len(layers), narrowest):
        if (budget := budget - grid.cost(size, len(layers)) - _COST_OF_A_BRANCH * size) < 0:
            break
        from exactstat.beta.orders.sinc.quadrature import enclose_tree

        try:
            chance = enclose_tree(shapes, layers, grid)
        except Imprecise:
            break
        if chance.is_tight(max(bits - SPARE_BITS, 1)):
            return chance
        neg_log2_p = max(neg_log2_p, -chance.magnitude) + 16
    return None
