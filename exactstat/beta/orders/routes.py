"""The choice between the two expansions over the down-sets of an order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.errors import TooLarge
from exactstat.beta.orders.estimates import IN_DOUBLES, Fractions
from exactstat.beta.orders.laws import mirrored
from exactstat.beta.orders.mixture.sums import Mixture, plan_mixture
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.series import enclose_by_series, plan

# For each down-set and bit, the series costs at least this many terms, with its overheads.
SHORTEST_SERIES = 10
_OVERHEAD_OF_A_SET = 400


class Route(NamedTuple):
    """A way to enclose an order's integral or probability. The cost is in terms of the series.

    It gives None where its plan proves wrong, and then a choice is made without it.
    """

    cost: int
    enclose: Callable[[], Enclosure | None]


def _mixture(shapes: Fractions, order: Order, bits: int) -> Mixture | None:
    """Its terms are fewer on the side of the smaller rates."""
    for mirror in (True, False) if sum([a - b for a, b in shapes]) > 0 else (False, True):
        laws, turned = (mirrored(shapes), order.reversed()) if mirror else (shapes, order)
        if found := plan_mixture(laws, turned.lattice(), bits, bits <= IN_DOUBLES):
            return found
    return None


def cheapest(shapes: Fractions, order: Order, bits: int, allow_mixture: bool) -> Route:
    mixture = _mixture(shapes, order, bits) if allow_mixture else None
    sets = len(order.lattice())
    if mixture is None or not (
        mixture.cost < SHORTEST_SERIES * bits * sets
        or (mixture.in_arrays and min([beta for _, beta in mixture.shapes]) > bits)
    ):
        chosen = plan(shapes, order, bits)
        cost = chosen.cost + _OVERHEAD_OF_A_SET * sets
        if mixture is None or cost + chosen.cost * bits // 600 < mixture.cost:
            return Route(cost, lambda: enclose_by_series(shapes, order, chosen, bits))

    def by_mixture() -> Enclosure | None:
        with suppress(Imprecise, TooLarge):
            if (found := mixture.enclose(bits)).is_tight(bits // 2):
                return found
        # A length was badly estimated, the doubles ran out of range, or a limit was met.
        return None

    return Route(mixture.cost, by_mixture)
