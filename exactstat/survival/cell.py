"""One cell of time: the law of u_i = P(group i survives the cell | it reaches the cell).

For two groups, I is the integral over u <= v and H that along the diagonal u = v. Integration by
parts gives each moment as a free Beta moment plus a multiple of the boundary term H/I.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from gmpy2 import mpq

from exactstat.arith.tree.functions import Real, as_value, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.beta.orders import Order, order_integral, probability_of_order
from exactstat.beta.shapes import Shapes

Pair = tuple[Real, Real]


def pair_mean(shapes: Shapes, which: int, integral: Value) -> Value:
    """E[u] for `which` = 0 or E[v] for 1, on u <= v. Both come from the one `integral`."""
    alpha, beta, gamma, delta = shapes
    term = shapes.diagonal().value() / integral
    return (gamma + term) / (gamma + delta) if which else (alpha - term) / (alpha + beta)


class Cell:
    """Independent Beta(α_i, β_i) variables, given that they obey the order."""

    def __init__(self, shapes: Sequence[Pair], order: Order) -> None:
        self.shapes, self.order = tuple(shapes), order
        # A table asks for each moment several times: for a mean, a variance and an interval.
        self.moment, self._recent_ratio = cache(self._moment), lru_cache(maxsize=256)(self._ratio)

    @cached_property
    def integral(self) -> Value:
        return order_integral(self.shapes, self.order)

    @cached_property
    def probability(self) -> Value:
        """The probability of the order, were it not imposed."""
        return probability_of_order(self.shapes, self.order)

    @cached_property
    def _boundary_term(self) -> Value:
        shorter, longer = (self.shapes[i] for i in self.order.pairs[0])
        return Shapes(*shorter, *longer).diagonal().value() / self.integral

    def _moment_coefficients(self, i: int, j: int, k: int) -> Pair:
        """For two groups, the A and B for which E[u_i^j (1 - u_i)^k] = A + B·H/I.

        E[u^(m+1)] is E[u^m] times `pair_mean` with u's α raised by m. That multiplies I by E[u^m]
        and H by (α + γ)_m/(N)_m, so no new integral is needed. 1 - u is alike, with the other sign.
        """
        own, other = list(self.shapes[i]), self.shapes[1 - i]
        free: Real = mpq(1)
        multiple: Real = mpq(0)
        diagonal: Real = mpq(1 if i == self.order.pairs[0][1] else -1)
        for side in [0] * j + [1] * k:
            shape, size = own[side], own[0] + own[1]
            free = free * shape / size
            multiple = (multiple * shape + (-diagonal if side else diagonal)) / size
            diagonal = diagonal * (shape + other[side]) / (size + other[0] + other[1])
            own[side] = shape + 1
        return free, multiple

    def _moment(self, i: int, j: int, k: int) -> Value:
        """E[u_i^j (1 - u_i)^k], for whole j and k."""
        is_pair = len(self.shapes) == 2 and self.order.pairs
        if not is_pair or is_symbolic(*self.shapes[0], *self.shapes[1]):
            return self.ratio(i, mpq(j), k)
        free, multiple = self._moment_coefficients(i, j, k)
        return as_value(free + multiple * self._boundary_term)

    def ratio(self, i: int, j: Real, k: int = 0) -> Value:
        """E[u_i^j (1 - u_i)^k], for any j, from one more integral."""
        return self._recent_ratio(i, j, k) if type(j) is mpq else self._ratio(i, j, k)

    def _ratio(self, i: int, j: Real, k: int) -> Value:
        shapes = list(self.shapes)
        shapes[i] = (shapes[i][0] + j, shapes[i][1] + k)
        return order_integral(shapes, self.order) / self.integral
