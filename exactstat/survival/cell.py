"""One cell of time: the law of u_i = P(group i survives the cell | it reaches the cell).

For two groups, I is the integral over u <= v and H that along the diagonal u = v. Integration by
parts gives each moment as a free Beta moment plus a multiple of the boundary term H/I.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, total, within
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.errors import TooLarge
from exactstat.arith.tree.functions import Real, approximate, as_value, is_symbolic, is_whole
from exactstat.arith.tree.gamma import gamma_product
from exactstat.arith.tree.value import Value
from exactstat.beta.orders import Order, order_integral, probability_of_order
from exactstat.beta.shapes import Shapes

Pair = tuple[Real, Real]

_FEWEST_BITS = 16
# Up to this sum of whole shapes, a fraction is the quickest way to the boundary term.
_SMALL_SIZE = 2000


def pair_mean(shapes: Shapes, which: int, integral: Value) -> Value:
    """E[u] for `which` = 0 or E[v] for 1, on u <= v. Both come from the one `integral`."""
    alpha, beta, gamma, delta = shapes
    term = shapes.diagonal().value() / integral
    return (gamma + term) / (gamma + delta) if which else (alpha - term) / (alpha + beta)


class Cell:
    """Independent Beta(α_i, β_i) variables, given that they obey the order."""

    def __init__(self, shapes: Sequence[Pair], order: Order) -> None:
        self.shapes, self.order = tuple(shapes), order
        self._moments: dict[tuple[int, int, int], Value] = {}
        self._enclosed_boundary_term = (0, ONE)
        # A table asks for each mean twice: once for itself, and once for its interval.
        self._recent_ratio = lru_cache(maxsize=256)(self._ratio)

    @cached_property
    def integral(self) -> Value:
        return order_integral(self.shapes, self.order)

    @cached_property
    def probability(self) -> Value:
        """The probability of the order, were it not imposed."""
        return probability_of_order(self.shapes, self.order)

    @property
    def _is_pair(self) -> bool:
        return len(self.shapes) == 2 and bool(self.order.pairs)

    @cached_property
    def _pair(self) -> Shapes:
        shorter, longer = self.order.pairs[0]
        return Shapes(*self.shapes[shorter], *self.shapes[longer])

    @cached_property
    def _is_rational_pair(self) -> bool:
        return self._is_pair and all([type(x) is mpq for x in self._pair])

    @cached_property
    def _rational_boundary_term(self) -> mpq | None:
        """H/I as a fraction, where that is short."""
        if all(map(is_whole, self._pair)) and (size := int(sum(self._pair))) <= _SMALL_SIZE:
            with suppress(TooLarge):
                ways = choose(size - 2, int(self._pair.alpha + self._pair.gamma) - 1)
                return 1 / ((size - 1) * ways * self.integral.rational())
        return None

    @cached_property
    def _boundary_term(self) -> Real:
        return self._rational_boundary_term or self._pair.diagonal().value() / self.integral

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

    def enclose_moment(self, i: int, j: int, k: int, bits: int) -> Enclosure:
        """An enclosure of `moment`. For two groups it saves the cost of building the tree."""
        if not self._is_rational_pair:
            return self.moment(i, j, k).node.enclosure(bits)
        free, multiple = map(approximate, self._moment_coefficients(i, j, k))
        if self._rational_boundary_term:
            return enclose_fraction(free + multiple * self._rational_boundary_term, bits)
        # The boundary term is worked out to suit α, and for 1 - u it is added to β.
        alpha, beta = map(approximate, self.shapes[i])
        work = bits + (int(alpha / beta).bit_length() if k else 0)
        if self._enclosed_boundary_term[0] < work:
            self._enclosed_boundary_term = (work, self._enclose_boundary_term(work))
        shift = self._enclosed_boundary_term[1].scaled(
            multiple.numerator, multiple.denominator, bits
        )
        return total([enclose_fraction(free, bits), shift], bits)

    def _enclose_boundary_term(self, bits: int) -> Enclosure:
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
            # P(V < U) < 2^doubt, and 1/(1 ± 2^doubt) moves the result by less than 2^-bits.
            if doubt < -1 and doubt + density.magnitude < -bits:
                return density.times(total([ONE, within(doubt)], bits).reciprocal(bits), bits)
            # The term is added to a shape, so its last digits do not count. The 4 spare bits and
            # _FEWEST_BITS set only the enclosure's width, and never its validity.
            size_of_shape = int(min(alpha, gamma)).bit_length()
            needed = max(bits - max(size_of_shape - density.magnitude - 4, 0), _FEWEST_BITS)
        return density.times(self.probability.node.enclosure(needed).reciprocal(bits), bits)

    def moment(self, i: int, j: int, k: int = 0) -> Value:
        """E[u_i^j (1 - u_i)^k], for whole j and k."""
        if (i, j, k) not in self._moments:
            self._moments[i, j, k] = self._whole_moment(i, j, k) if j or k else Value(1)
        return self._moments[i, j, k]

    def _whole_moment(self, i: int, j: int, k: int) -> Value:
        if not self._is_pair or is_symbolic(*self.shapes[0], *self.shapes[1]):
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
