"""One cell of time: the law of u_i = P(group i survives the cell | it reaches the cell)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from gmpy2 import mpq

from exactstat.arith.enclosure import ONE, Enclosure, enclose_fraction, total, within
from exactstat.arith.functions import Real, approximate, is_symbolic
from exactstat.arith.gamma import gamma_product
from exactstat.arith.value import Value
from exactstat.beta.orders import Order, order_integral, probability_of_order
from exactstat.beta.shapes import Shapes

Pair = tuple[Real, Real]

_FEWEST_BITS = 16


def pair_mean(shapes: Shapes, which: int, integral: Value) -> Value:
    """E[u] for `which` = 0 or E[v] for 1, on u <= v. Both come from the one `integral`."""
    alpha, beta, gamma, delta = shapes
    push = shapes.diagonal() / integral
    return (gamma + push) / (gamma + delta) if which else (alpha - push) / (alpha + beta)


class Cell:
    """Independent Beta(α_i, β_i) variables, given that they obey the order."""

    def __init__(self, shapes: Sequence[Pair], order: Order) -> None:
        self.shapes, self.order = tuple(shapes), order
        self._moments: dict[tuple[int, int, int], Value] = {}
        self._push = (0, ONE)

    @cached_property
    def integral(self) -> Value:
        return order_integral(self.shapes, self.order)

    @cached_property
    def probability(self) -> Value:
        """The probability of the order, were it not imposed."""
        return probability_of_order(self.shapes, self.order)

    @cached_property
    def _pair(self) -> Shapes:
        shorter, longer = self.order.pairs[0]
        return Shapes(*self.shapes[shorter], *self.shapes[longer])

    def enclose_mean(self, i: int, bits: int) -> Enclosure:
        """E[u_i]. For two groups this is `pair_mean`, without the cost of building its tree."""
        if len(self.shapes) > 2 or not all(isinstance(x, mpq) for x in self._pair):
            return self.moment(i, 1).node.enclosure(bits)
        if self._push[0] < bits:
            self._push = (bits, self._enclose_push(bits))
        push = self._push[1] if i == self.order.pairs[0][1] else self._push[1].negated()
        alpha, beta = map(approximate, self.shapes[i])
        size = alpha + beta
        above = total([enclose_fraction(alpha, bits), push], bits)
        return above.scaled(size.denominator, size.numerator, bits)

    def _enclose_push(self, bits: int) -> Enclosure:
        """H/I = D/P(U < V), where D = H/(B(α, β) B(γ, δ)).

        The tail bound of the series at 1/4 gives P(V < U) <= D N/(βγ - αδ). Where the data leave
        no doubt of the order that is enough, and there is no series to sum.
        """
        alpha, beta, gamma, delta = shapes = list(map(approximate, self._pair))
        size, lead = alpha + beta + gamma + delta, beta * gamma - alpha * delta
        upper = [alpha + gamma, beta + delta, alpha + beta, gamma + delta]
        diagonal = gamma_product([*[(x, 1) for x in upper], *[(x, -1) for x in (*shapes, size)]])
        density = diagonal.enclosure(bits)
        needed = bits
        if lead > 0 and min(shapes) >= 1:
            doubt = density.times(enclose_fraction(size / lead, bits), bits).magnitude
            if doubt < -1 and doubt + density.magnitude < -bits:
                return density.times(total([ONE, within(doubt)], bits).reciprocal(bits), bits)
            # The push is added to a shape, so its last digits do not count.
            size_of_shape = int(min(alpha, gamma)).bit_length()
            needed = max(bits - max(size_of_shape - density.magnitude - 4, 0), _FEWEST_BITS)
        return density.times(self.probability.node.enclosure(needed).reciprocal(bits), bits)

    def moment(self, i: int, j: int, k: int = 0) -> Value:
        """E[u_i^j (1 - u_i)^k], for whole j and k."""
        if (i, j, k) not in self._moments:
            self._moments[i, j, k] = self._whole_moment(i, j, k) if j or k else Value(1)
        return self._moments[i, j, k]

    def _whole_moment(self, i: int, j: int, k: int) -> Value:
        if len(self.shapes) > 2 or is_symbolic(*self.shapes[0], *self.shapes[1]):
            return self.ratio(i, mpq(j), k)
        if k:
            return self.moment(i, j, k - 1) - self.moment(i, j + 1, k - 1)
        # E[u^j] = E[u^(j-1)] · (the mean with α raised by j - 1), which needs no new integral.
        which = int(i == self.order.pairs[0][1])
        raised = self._pair.moved(2 * which, mpq(j - 1))
        before = self.moment(i, j - 1)
        return before * pair_mean(raised, which, self.integral * before)

    def ratio(self, i: int, j: Real, k: int = 0) -> Value:
        """E[u_i^j (1 - u_i)^k], for any j, from one more integral."""
        shapes = list(self.shapes)
        shapes[i] = (shapes[i][0] + j, shapes[i][1] + k)
        return order_integral(shapes, self.order) / self.integral
