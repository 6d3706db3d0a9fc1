"""Integrals of Beta densities over a partial order. `docs/proofs-orders.md` derives the bounds.

`integral` and `best` hold the nodes, and choose among five methods:

- `exact`: the fraction, where every α or every β is whole;
- `series`: power series, one for each down-set of the order;
- `mixture`: nested hypergeometric sums, for large shapes;
- `trapezoid`: the trapezoid rule with Taylor steps, for the best arm;
- `sinc`: the trapezoid rule with sinc interpolation, for the best arm and for trees.
"""

from exactstat.beta.orders import function as function  # for its record
from exactstat.beta.orders.integral import order_integral, probability_of_order
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.reading import read_order

__all__ = ["Order", "order_integral", "probability_of_order", "read_order"]
