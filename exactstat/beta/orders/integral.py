"""The node for the integral over an order, and its choice of route."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gmpy2 import mpq

from exactstat.arith.algebra import Constant
from exactstat.arith.enclosure import Enclosure, Imprecise
from exactstat.arith.functions import Real, as_node, beta_function, enclose_monotone, gamma_ratio
from exactstat.arith.node import Node
from exactstat.arith.value import Value
from exactstat.beta.integral import order_probability, ordered_integral
from exactstat.beta.orders.order import Order, numbered
from exactstat.beta.orders.series import enclose_by_series, plan
from exactstat.beta.orders.whole import exact_integral
from exactstat.beta.shapes import Shapes

Laws = Sequence[tuple[Real, Real]]


class OrderIntegral(Node, tag="order-integral"):
    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def definition(self) -> Node | None:
        numbers = [x.number for x in self.children if type(x) is Constant]
        if len(numbers) < len(self.children):
            return None
        shapes = list(zip(numbers[::2], numbers[1::2], strict=True))
        exact = exact_integral(shapes, numbered(len(shapes), self.data))
        return None if exact is None else Constant((exact,))

    def enclose(self, bits: int) -> Enclosure:
        def at(*numbers: mpq) -> Enclosure:
            if min(numbers) <= 0:
                raise Imprecise
            shapes = list(zip(numbers[::2], numbers[1::2], strict=True))
            order = numbered(len(shapes), self.data)
            return enclose_by_series(shapes, order, plan(shapes, order, bits), bits)

        return enclose_monotone(at, self.children, [False] * len(self.children), bits)


def _connected(shapes: Laws, order: Order) -> Value:
    if len(shapes) == 1:
        return beta_function(*shapes[0])
    if len(shapes) == 2:
        i, j = order.pairs[0]
        return ordered_integral(Shapes(*shapes[i], *shapes[j]))
    order.lattice()
    return Value(OrderIntegral(order.covers, tuple([as_node(x) for law in shapes for x in law])))


def order_integral(shapes: Laws, order: Order) -> Value:
    """∫ Π u_i^(α_i-1) (1-u_i)^(β_i-1) over the order, for positive shapes."""
    parts = [_connected([shapes[i] for i in c], order.among(c)) for c in order.components()]
    return math.prod(parts[1:], start=parts[0])


def probability_of_order(shapes: Laws, order: Order) -> Value:
    """The probability that independent Beta variables obey the order."""
    if len(shapes) == 2 and order.pairs:
        i, j = order.pairs[0]
        return order_probability(Shapes(*shapes[i], *shapes[j]))
    scale = gamma_ratio([a + b for a, b in shapes], [x for law in shapes for x in law])
    return order_integral(shapes, order) * scale
