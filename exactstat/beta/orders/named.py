"""The probability that an arm is the best, by one named algorithm and never by another."""

from __future__ import annotations

from functools import lru_cache

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.value import Value
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.laws import OfLaws, children_of, normaliser
from exactstat.beta.orders.order import star
from exactstat.beta.orders.series import enclose_by_series, plan
from exactstat.beta.orders.trapezoid.panels import cost, plan_panels
from exactstat.beta.orders.trapezoid.rule import enclose_by_trapezoids

ROUTES = ("series", "trapezoids")


class BestByRoute(OfLaws, tag="best-by-route"):
    """P(an arm is the largest), with the data (route, arm). It has no closed form to fall to."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        route, arm = self.data
        shapes = self.fractions
        assert shapes
        if ROUTES[route] == "trapezoids":
            return _by_trapezoids(shapes, bits)[arm]
        order = star(len(shapes), arm)
        integral = enclose_by_series(shapes, order, plan(shapes, order, bits), bits)
        return integral.times(normaliser(shapes).node.enclosure(bits), bits)


@lru_cache(maxsize=2)
def _by_trapezoids(shapes: Fractions, bits: int) -> dict[int, Enclosure]:
    panels = plan_panels(shapes, range(len(shapes)), bits)
    check_terms(cost(panels, bits), bits, "the trapezoid rule")
    return enclose_by_trapezoids(panels, bits)


def best_by(route: str, shapes: Fractions, arm: int) -> Value:
    """By the "series" over the down-sets of the order, or by "trapezoids" in logit u."""
    return Value(BestByRoute((ROUTES.index(route), arm), children_of(shapes)))
