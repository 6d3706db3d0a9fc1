"""The integral over an order, its probability, and their choice of route."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, total
from exactstat.arith.errors import TooLarge
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import (
    add_all,
    approximate,
    beta_function,
    enclose_monotone,
    is_symbolic,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import order_probability, ordered_integral
from exactstat.beta.orders.best import best_probabilities
from exactstat.beta.orders.estimates import Fractions, logit_betas, neg_log_prob_less
from exactstat.beta.orders.exact import exact_integral
from exactstat.beta.orders.laws import (
    BOUND_ONLY_BITS,
    Laws,
    OfLaws,
    chance_at_most,
    children_of,
    mirrored,
    normaliser,
    paired,
)
from exactstat.beta.orders.order import Order, numbered
from exactstat.beta.orders.paths import plan_path
from exactstat.beta.orders.routes import SHORTEST_SERIES, cheapest
from exactstat.beta.orders.sinc.trees import chance_of_tree
from exactstat.beta.shapes import Shapes

# Past this many terms, and so many for each pair, it pays to look for relations that are sure to
# hold, or to fail.
_COSTLY, _COST_OF_A_PAIR = 10_000, 100
# Even to plan for this many down-sets takes longer than to integrate a tree.
_MANY_SETS = 60
# When each relation fails with a probability below e^-this, the order is held as 1 - its failures.
_NEARLY_SURE = 15
# Up to here, the series for one arm of a star is quicker than a grid for them all.
_SMALL_STAR = 7


class OrderIntegral(OfLaws, tag="order-integral"):
    """The integral over a connected order, with the data (covers, normalised)."""

    __slots__ = ()

    @property
    def order(self) -> Order:
        return numbered(len(self.children) // 2, self.data[0])

    @property
    def normalised(self) -> bool:
        return bool(self.data[1])

    def notation(self) -> Node:
        return self.over_an_order(self.order, self.normalised)

    def definition(self) -> Node | None:
        shapes = self.fractions
        exact = None if shapes is None else exact_integral(shapes, self.order)
        if exact is None:
            return None
        return Constant((exact * normaliser(self.laws).rational() if self.normalised else exact,))

    def enclose(self, bits: int) -> Enclosure:
        if shapes := self.fractions:
            return _enclose(shapes, self.order, bits, self.normalised, self.may_only_bound(bits))
        integral = enclose_monotone(
            lambda *numbers: _enclose(paired(numbers), self.order, bits, False),
            self.children,
            [False] * len(self.children),
            bits,
        )
        return _rescaled(integral, self.laws, self.normalised, bits)


def _rescaled(x: Enclosure, laws: Laws, exponent: int, bits: int) -> Enclosure:
    if not exponent:
        return x
    return x.times(normaliser(laws).node.enclosure(bits).power(int(exponent), bits), bits)


def _enclose(
    shapes: Fractions,
    order: Order,
    bits: int,
    normalised: bool,
    bound_only: bool = False,
    allow_mixture: bool = True,
    allow_pieces: bool = True,
) -> Enclosure:
    if min(map(min, shapes)) <= 0:
        raise Imprecise
    sets = len(order.lattice())
    if sets >= _MANY_SETS and (
        chance := chance_of_tree(shapes, order, bits, SHORTEST_SERIES * bits * sets)
    ):
        return _rescaled(chance, shapes, normalised - 1, bits)
    route, pieces = cheapest(shapes, order, bits, allow_mixture), None
    if route.cost > _COSTLY + _COST_OF_A_PAIR * len(order.pairs):
        laws = logit_betas(shapes)
        neg_log_p, i, j = max([(neg_log_prob_less(laws[i], laws[j]), i, j) for i, j in order.pairs])
        if bound_only and normalised and neg_log_p > bits:
            return chance_at_most(shapes[i], shapes[j])
        if chance := _without_sure_relations(shapes, order, neg_log_p, bits):
            return _rescaled(chance, shapes, normalised - 1, bits)
        if allow_pieces:
            pieces = plan_path(shapes, order, bits, route.cost, _of_a_piece)
    chance = chance_of_tree(shapes, order, bits, (pieces or route).cost)
    if chance := chance or (pieces.enclose() if pieces else None):
        return _rescaled(chance, shapes, normalised - 1, bits)
    if (integral := route.enclose()) is None:
        return _enclose(shapes, order, bits, normalised, bound_only, False, allow_pieces)
    return _rescaled(integral, shapes, normalised, bits)


@lru_cache(maxsize=512)
def _of_a_piece(shapes: Fractions, order: Order, bits: int) -> Enclosure:
    """Kept, as the ways in which a nearly sure chain can fail share most of their pieces."""
    if len(shapes) < 3:
        return _probability(shapes, order).node.enclosure(bits)
    # The longest piece is the whole path reversed, which cut again could give back the path.
    return _enclose(shapes, order, bits, True, allow_pieces=False)


def _without_sure_relations(
    shapes: Fractions, order: Order, neg_log_p: float, bits: int
) -> Enclosure | None:
    """The probability p, from a weaker order less the chances that the dropped relations fail."""
    laws = logit_betas(shapes)
    neg_log_failures = {(i, j): neg_log_prob_less(laws[j], laws[i]) for i, j in order.covers}
    tried = len(neg_log_failures) + 1
    while True:
        sure = [
            pair for pair, s in neg_log_failures.items() if s > neg_log_p + (bits + 8) * math.log(2)
        ]
        if not 0 < len(sure) < tried:
            return None
        tried = len(sure)
        weaker = numbered(len(shapes), [pair for pair in neg_log_failures if pair not in sure])
        try:
            kept = _product(_probability, shapes, weaker).node.enclosure(max(bits, BOUND_ONLY_BITS))
        except TooLarge:
            return None
        failures = total([chance_at_most(shapes[j], shapes[i]) for i, j in sure], 20)
        if failures.magnitude <= kept.magnitude - bits:
            return total([kept, failures.negated()], bits)
        neg_log_p = float(min(-kept.magnitude, 10**300)) * math.log(2)


def _product(connected: Callable[[Laws, Order], Value], laws: Laws, order: Order) -> Value:
    if len(components := order.components()) == 1:
        return connected(laws, order)
    parts = [connected([laws[i] for i in part], order.among(part)) for part in components]
    return math.prod(parts[1:], start=parts[0])


def _node(laws: Laws, order: Order, normalised: bool) -> Value:
    order.lattice()  # refuses too many down-sets now, and with the caller's labels
    keys = paired(children_of(laws))
    if not any([node.symbolic for key in keys for node in key]):
        # However the variables are listed, equal integrals should be seen to be equal.
        ranks = sorted(range(len(laws)), key=lambda i: hash(keys[i]))
        keys, order = tuple([keys[i] for i in ranks]), order.among(ranks)
    return Value(OrderIntegral((order.covers, normalised), sum(keys, ())))


def _of_a_star(laws: Laws, order: Order) -> Value | None:
    """The probability, if the order only says that one variable is the largest, or the least."""
    lows, highs = {i for i, _ in order.covers}, {j for _, j in order.covers}
    if len(highs) == 1:
        return best_probabilities(laws)[highs.pop()]
    return best_probabilities(mirrored(laws))[lows.pop()] if len(lows) == 1 else None


def _integral(laws: Laws, order: Order) -> Value:
    if len(laws) == 1:
        return beta_function(*laws[0])
    if len(laws) == 2:
        ((i, j),) = order.covers
        return ordered_integral(Shapes(*laws[i], *laws[j]))
    if len(laws) > _SMALL_STAR and (chance := _of_a_star(laws, order)) is not None:
        return chance / normaliser(laws)
    return _node(laws, order, False)


def _probability(laws: Laws, order: Order) -> Value:
    if len(laws) == 1:
        return Value(1)
    if len(laws) == 2:
        ((i, j),) = order.covers
        return order_probability(Shapes(*laws[i], *laws[j]))
    if (chance := _of_a_star(laws, order)) is not None:
        return chance
    if len(set(paired(children_of(laws)))) > 1:
        return _node(laws, order, True)
    # Equal laws make every ranking equally likely.
    rankings = [1]
    for _, steps in order.lattice()[1:]:
        rankings.append(sum([rankings[smaller] for _, smaller in steps]))
    return Value(mpq(rankings[-1], math.factorial(len(laws))))


def _probability_or_complement(laws: Laws, order: Order) -> Value:
    direct = _probability(laws, order)
    if type(direct.node) is not OrderIntegral or is_symbolic(direct):
        return direct
    near, covers = logit_betas([(approximate(a), approximate(b)) for a, b in laws]), order.covers
    if all(neg_log_prob_less(near[j], near[i]) > _NEARLY_SURE for i, j in covers):
        # An order that fails has a first relation that fails.
        with suppress(TooLarge):
            return 1 - add_all(
                _product(_probability, laws, numbered(len(laws), [*covers[:k], (j, i)]))
                for k, (i, j) in enumerate(covers)
            )
    return direct


def order_integral(shapes: Laws, order: Order) -> Value:
    """∫ Π u_i^(α_i-1) (1-u_i)^(β_i-1) over the order, for positive shapes."""
    return _product(_integral, shapes, order)


def probability_of_order(shapes: Laws, order: Order) -> Value:
    """The probability that independent Beta variables obey the order."""
    return _product(_probability_or_complement, shapes, order)
