"""The shapes of several Beta laws, as numbers and as the children of a node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import Real, as_node, as_real, gamma_ratio
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import order_probability
from exactstat.beta.orders.order import Order
from exactstat.beta.shapes import Shapes
from exactstat.special.record import FUNCTIONS

Laws = Sequence[tuple[Real, Real]]
Item = TypeVar("Item")

# See `OfLaws.may_only_bound`. A double is first tried below this precision.
BOUND_ONLY_BITS = 120


def paired(flat: Sequence[Item]) -> tuple[tuple[Item, Item], ...]:
    return tuple(zip(flat[::2], flat[1::2], strict=True))


def mirrored(laws: Sequence[tuple[Item, Item]]) -> tuple[tuple[Item, Item], ...]:
    """The laws of 1 - u."""
    return tuple([(beta, alpha) for alpha, beta in laws])


def kernel(a: mpq, b: mpq, x: mpq, bits: int) -> Enclosure:
    """x^a (1-x)^b."""
    work = bits + 8 + int(a + b).bit_length() + height(x).bit_length()
    logs = [
        via_mpfr.log(enclose_fraction(base, work), work).scaled(n.numerator, n.denominator, work)
        for base, n in ((x, a), (1 - x, b))
    ]
    return via_mpfr.exp(total(logs, work), bits)


def normaliser(laws: Laws) -> Value:
    """1 / Π B(α, β)."""
    return gamma_ratio([a + b for a, b in laws], [x for law in laws for x in law])


def children_of(laws: Laws) -> tuple[Node, ...]:
    return tuple([as_node(x) for law in laws for x in law])


def chance_at_most(lower: tuple[mpq, mpq], higher: tuple[mpq, mpq]) -> Enclosure:
    """From 0 to P(lower < higher)."""
    return order_probability(Shapes(*lower, *higher)).node.enclosure(20)._replace(low=mpz(0))


class OfLaws(Node):
    """A positive function of the children α_1, β_1, α_2, β_2, …"""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def may_only_bound(self, bits: int) -> bool:
        """Whether a tiny and costly probability may be only bounded, for this once.

        That settles a double of it, or of 1 less it. If it settles nothing, refinement asks again.
        """
        return self._best is None and bits < BOUND_ONLY_BITS

    def over_an_order(self, order: Order, normalised: bool) -> Node:
        """The notation for the integral over an order of these laws, or for its probability."""
        ends = [i + 1 for pair in order.covers for i in pair]
        shapes = map(as_real, self.children)
        whole = FUNCTIONS["OrderIntegral"].call(len(order.labels), *shapes, *ends)
        return (whole * normaliser(self.laws) if normalised else whole).node

    @property
    def laws(self) -> Laws:
        return paired([as_real(child) for child in self.children])

    @property
    def fractions(self) -> tuple[tuple[mpq, mpq], ...] | None:
        numbers = [child.number for child in self.children if type(child) is Constant]
        return paired(numbers) if len(numbers) == len(self.children) else None
