"""The expected loss of each arm, E[max u - u_i]."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cache
from typing import cast

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import Real, add_all, approximate, is_symbolic, plain
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta.orders.best import best_probabilities
from exactstat.beta.orders.estimates import Fractions, logit_betas, neg_log_prob_less
from exactstat.beta.orders.exact import cost_of_best
from exactstat.beta.orders.laws import Laws, OfLaws, chance_at_most, children_of, paired
from exactstat.beta.orders.sinc.grid import SPARE_BITS, plan_grid

# With fewer arms, one grid for them all saves little.
_FEWEST_ARMS = 4
# Past this, the estimates cannot place a law.
_LARGEST_SHAPE = 10**20


class LeastLoss(OfLaws, tag="least-loss"):
    """The loss of the arm at the index in the data, which has the highest mean, for fractions."""

    __slots__ = ()

    def definition(self) -> Node:
        return _by_best_arms(self.laws, self.data[0]).node

    def notation(self) -> Node:
        return self.definition()

    def enclose(self, bits: int) -> Enclosure:
        with suppress(Imprecise):
            if loss := _on_one_grid(cast(Fractions, self.fractions), self.data[0], bits):
                return loss
        return self.definition().enclosure(bits)


def _on_one_grid(shapes: Fractions, leader: int, bits: int) -> Enclosure | None:
    """E[max u] less the leader's mean, if the two are not too close."""
    laws = logit_betas(shapes)
    alpha, beta = own = laws[leader]
    behind = {i: neg_log_prob_less(own, law) for i, law in enumerate(laws) if i != leader}
    # Over the mean, the loss is about the leader's relative width times a rival's chance.
    cancelled = 2 * min(behind.values()) + math.log2(1 + alpha * (alpha + beta + 1) / beta) / 2
    depth = (bits + cancelled + 16 + math.log2(1 + beta / alpha)) * math.log(2)
    far = [i for i in behind if behind[i] > depth]
    near = [law for i, law in enumerate(shapes) if i not in far]
    grid = plan_grid(logit_betas(near), bits + int(cancelled), 8, raised=True)
    most = min(len(shapes) ** 2 * cost_of_best(shapes), current_limits().terms)
    if len(near) < 2 or grid is None or grid.cost(2 * len(near)) > most:
        return None
    from exactstat.beta.orders.sinc.quadrature import enclose_raised

    work, top = grid.sinc_bits + 8, shapes[leader]
    parts = [enclose_fraction(-top[0] / (top[0] + top[1]), work)]
    for (a, b), chance in zip(near, enclose_raised(near, grid), strict=True):
        parts.append(chance.times(enclose_fraction(a / (a + b), work), work))
    # An arm that is left out raises max u by under 1, and only when it beats the leader.
    parts += [chance_at_most(top, shapes[i]) for i in far]
    loss = total(parts, work)
    return loss if loss.is_tight(max(bits - SPARE_BITS, 1)) else None


def _means(laws: Laws) -> list[Real]:
    return [plain(alpha / (alpha + beta)) for alpha, beta in laws]


def _by_best_arms(laws: Laws, leader: int) -> Value:
    """The loss of one arm, as a sum of positive terms.

    E[u_i; j is the best] is u_i's mean times the chance that j is the best with α_i + 1.
    """
    # Arms with equal laws share their work.
    first: dict[tuple[Node, Node], int] = {}
    twins = [first.setdefault(key, i) for i, key in enumerate(paired(children_of(laws)))]
    check_terms(20 * len(laws) ** 2 * len(first), what=f"the losses of {len(laws):,} arms")
    means = _means(laws)

    @cache
    def raised(i: int) -> list[Value]:
        return best_probabilities([(plain(a + int(j == i)), b) for j, (a, b) in enumerate(laws)])

    return add_all(
        means[j] * raised(twins[j])[twins[j]] - means[leader] * raised(leader)[j]
        for j in range(len(laws))
        if j != leader
    )


def expected_losses(laws: Laws) -> list[Real]:
    """Each is the loss of the arm with the highest mean, plus the gap between the two means."""
    check_terms(20 * len(laws) ** 2, what=f"the losses of {len(laws):,} arms")
    children, means = children_of(laws), _means(laws)
    arms = range(len(laws))
    leader = 0 if is_symbolic(*means) else max(arms, key=lambda i: approximate(means[i]))
    if len(laws) >= _FEWEST_ARMS and all(
        type(x) is Constant and x.number < _LARGEST_SHAPE for x in children
    ):
        least = Value(LeastLoss((leader,), children))
    else:
        least = _by_best_arms(laws, leader)
    return [least + (means[leader] - mean) for mean in means]
