"""A long chain of laws that lie apart, from short pieces of it.

A relation that is likely to hold is 1 less its reverse, and many reverses in a row are very
unlikely. `docs/proofs-orders.md` derives the recurrence, under "Laws that lie apart".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import compress, pairwise

from gmpy2 import mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.beta.orders.estimates import (
    Fractions,
    LogitBeta,
    logit_betas,
    neg_log_prob_less,
    pooled,
)
from exactstat.beta.orders.order import Order, numbered
from exactstat.beta.orders.routes import Route

# A relation is unlikely if it holds with a probability below about e^-this.
_UNLIKELY = 2
# In terms of the series, at 72 bits.
_COST_OF_A_LAW = 400
# The alternating sums widen an enclosure at each link. Pairs are large terms, and cheap in bits.
_GUARD = 16


def _path(order: Order) -> list[int] | None:
    """The variables of a connected order from end to end, if its covers form a path."""
    neighbours: dict[int, list[int]] = {i: [] for i in order.mentioned}
    for i, j in order.covers:
        neighbours[i].append(j)
        neighbours[j].append(i)
    if len(order.covers) != len(neighbours) - 1 or max(map(len, neighbours.values())) > 2:
        return None
    path = [next(i for i, others in neighbours.items() if len(others) == 1)]
    while others := [i for i in neighbours[path[-1]] if i not in path[-2:]]:
        path += others
    return path


def plan_path(
    shapes: Fractions,
    order: Order,
    bits: int,
    budget: float,
    chance: Callable[[Fractions, Order, int], Enclosure],
) -> Route | None:
    """A route to the probability of an order, if it is a path and costs fewer terms than `budget`.

    `chance` encloses the probability of a piece.
    """
    if (path := _path(order)) is None:
        return None
    shapes = tuple([shapes[i] for i in path])
    laws, covers = logit_betas(shapes), set(order.covers)
    links = [(k, k + 1)[:: 1 if pair in covers else -1] for k, pair in enumerate(pairwise(path))]
    # Each link but an unlikely one cuts the path, and is reversed within a piece.
    is_cut = [neg_log_prob_less(laws[i], laws[j]) < _UNLIKELY for i, j in links]
    cuts = [0, *compress(range(1, len(path)), is_cut), len(path)]
    turned = [link[::-1] if cut else link for link, cut in zip(links, is_cut, strict=True)]
    if len(cuts) < 4 or (cost := _cost(laws, cuts, bits, budget)) > budget:
        return None

    def piece(start: int, stop: int, work: int) -> Enclosure:
        pairs = [(i - start, j - start) for i, j in turned[start : stop - 1]]
        return chance(shapes[start:stop], numbered(stop - start, pairs), work)

    return Route(int(cost), lambda: _from_pieces(piece, cuts, bits))


def _from_pieces(
    piece: Callable[[int, int, int], Enclosure], cuts: list[int], bits: int
) -> Enclosure | None:
    # Each is the probability of the path up to a cut.
    heads, work = [ONE], bits + _GUARD
    for last, stop in enumerate(cuts[1:]):
        terms: list[Enclosure] = []
        for first in range(last, -1, -1):
            # A longer piece is less likely, and needs fewer bits.
            gained = (terms[0].magnitude - terms[-1].magnitude) // 8 * 8 if terms else 0
            wanted = work if stop - cuts[first] < 3 else max(bits - gained, 16)
            term = heads[first].times(piece(cuts[first], stop, wanted), work)
            is_small = bool(terms) and term.magnitude < terms[0].magnitude - bits
            # All that is left lies between 0 and this term.
            term = term._replace(low=mpz(0)) if is_small else term
            terms.append(term.negated() if len(terms) % 2 else term)
            if is_small:
                break
        heads.append(total(terms, work))
        if not heads[-1].is_tight(bits // 2):
            # Too many of the links are far from sure, and the terms cancel.
            return None
    return heads[-1]


def _cost(laws: list[LogitBeta], cuts: list[int], bits: int, budget: float) -> float:
    """Up to the `budget`, or just past it. A piece is about as likely as that all its laws meet."""
    cost, slowness, depth = 0.0, max(bits / 72, 1) ** 2, bits * math.log(2)
    for last, stop in enumerate(cuts[1:]):
        for first in range(last, -1, -1):
            piece = laws[cuts[first] : stop]
            whole = pooled(piece)
            # The sums are as long as the widest law is wide, on the scale of the narrowest.
            length = 2 * min(whole) * max([law.laplace_sd for law in piece])
            if (cost := cost + slowness * (_COST_OF_A_LAW + length) * (len(piece) - 1)) > budget:
                return cost
            if first < last and sum([law.log_drop(whole.mode) for law in piece]) > depth:
                break
    return cost
