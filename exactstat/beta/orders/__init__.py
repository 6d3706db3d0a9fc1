"""Integrals of Beta densities over a partial order. `docs/orders.md` derives the bounds."""

from exactstat.beta.orders.integral import order_integral, probability_of_order
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.reading import read_order

__all__ = ["Order", "order_integral", "probability_of_order", "read_order"]
from exactstat.beta.orders import function as function  # for its record
