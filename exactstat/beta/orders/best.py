"""The probability that each arm is the best, and its choice of route."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.tree.algebra import Constant, linear
from exactstat.arith.tree.functions import approximate, enclose_monotone, is_symbolic
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import order_probability
from exactstat.beta.orders.estimates import Fractions, check_shapes, logit_betas, neg_log_prob_less
from exactstat.beta.orders.exact import cost_of_best, exact_best
from exactstat.beta.orders.laws import (
    Laws,
    OfLaws,
    chance_at_most,
    children_of,
    normaliser,
    paired,
)
from exactstat.beta.orders.order import star
from exactstat.beta.orders.routes import Route, cheapest
from exactstat.beta.orders.sinc.grid import SPARE_BITS, SincGrid, plan_grid
from exactstat.beta.orders.trapezoid.panels import cost, plan_panels
from exactstat.beta.orders.trapezoid.rule import enclose_by_trapezoids
from exactstat.beta.shapes import Shapes

# e^-this is far below the least double.
_UNDERFLOW = 760
# An arm with a chance below about 2^-this is not worth the precision that `sinc` would need.
_UNLIKELY = 120
# The least costs at 72 bits, in terms of the series: of `sinc`, of a down-set, and of a law in the
# trapezoid rule.
_COST_OF_SINC, _COST_OF_A_DOWN_SET, _COST_OF_A_TABULATION = 1800, 400, 2800


class BestArm(OfLaws, tag="best-arm"):
    """P(the law at the index in the data is the largest). Numeric laws go by falling mean."""

    __slots__ = ()

    def notation(self) -> Node:
        return self.over_an_order(star(len(self.children) // 2, self.data[0]), True)

    def definition(self) -> Node | None:
        shapes = self.fractions
        exact = None if shapes is None else exact_best(shapes, self.data[0])
        return None if exact is None else Constant((exact,))

    def enclose(self, bits: int) -> Enclosure:
        (arm,) = self.data
        if shapes := self.fractions:
            negligible, contenders = _trailing_arms(shapes)
            if arm in negligible and self.may_only_bound(bits):
                return chance_at_most(shapes[0], shapes[arm])
            together = next((arms for arms in (negligible, contenders) if arm in arms), (arm,))
            return _enclosures(shapes, together, bits)[arm]

        def corner(*numbers: mpq) -> Enclosure:
            if min(numbers) <= 0:
                raise Imprecise
            return _enclosures(paired(numbers), (arm,), bits)[arm]

        # It rises in the arm's own α, and in each other β.
        rises = [(k // 2 == arm) != k % 2 for k in range(len(self.children))]
        return enclose_monotone(corner, self.children, rises, bits)


@lru_cache(maxsize=8)
def _trailing_arms(shapes: Fractions) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The first arm with each law but the leading one: those that underflow, and the rest."""
    arms = [arm for arm in range(1, len(shapes)) if shapes[arm] != shapes[arm - 1]]
    laws = logit_betas(shapes)
    negligible = [arm for arm in arms if neg_log_prob_less(laws[0], laws[arm]) > _UNDERFLOW]
    return tuple(negligible), tuple([arm for arm in arms if arm not in negligible])


@lru_cache(maxsize=8)
def _enclosures(shapes: Fractions, arms: tuple[int, ...], bits: int) -> dict[int, Enclosure]:
    """Worked out together, and kept for the other arms' nodes."""
    least = len(arms) * cost_of_best(shapes) / (1 + bits / 2000)
    return _by_cheapest(shapes, arms, bits, least)


def _by_cheapest(
    shapes: Fractions,
    arms: tuple[int, ...],
    bits: int,
    least: float,
    allow_sinc: bool = True,
    allow_mixture: bool = True,
) -> dict[int, Enclosure]:
    """`least` is the cost of the fractions. A route is planned only if it may beat those before."""
    size, exactly = len(shapes), least / len(arms)
    grid = None
    if least > _COST_OF_SINC:
        check_shapes(shapes)
        if allow_sinc and (found := _plan_sinc(shapes, arms, bits)):
            terms = found[0].cost((size + 2 * len(set(shapes))) // 3) * len(arms) / found[1]
            least, grid = (terms, found[0]) if terms < least else (least, None)
    panels = None
    if least > size * _COST_OF_A_TABULATION * (bits / 72) ** 1.7:
        panels = plan_panels(shapes, arms, bits)
        terms = cost(panels, bits)
        least, panels = (terms, panels) if terms < least else (least, None)
    if routes := _over_down_sets(shapes, arms, bits, least, allow_mixture):
        scale = normaliser(shapes).node.enclosure(bits)
        settled = {arm: x.times(scale, bits) for arm in arms if (x := routes[arm].enclose())}
        if rest := tuple([arm for arm in arms if arm not in settled]):
            settled |= _by_cheapest(shapes, rest, bits, exactly * len(rest), allow_sinc, False)
        return settled
    if not panels and grid is None:
        with suppress(TooLarge):
            exact = {arm: cast(mpq, exact_best(shapes, arm)) for arm in arms}
            return {arm: enclose_fraction(p, bits) for arm, p in exact.items()}
        return _by_cheapest(shapes, arms, bits, math.inf, allow_sinc, allow_mixture)
    check_terms(int(least), bits, f"the best of these {size} arms")
    if panels:
        return enclose_by_trapezoids(panels, bits)
    settled = _by_sinc(shapes, arms, bits, cast(SincGrid, grid))
    if rest := tuple([arm for arm in arms if arm not in settled]):
        settled |= _by_cheapest(shapes, rest, bits, exactly * len(rest), False, allow_mixture)
    return settled


def _by_sinc(
    shapes: Fractions, arms: tuple[int, ...], bits: int, grid: SincGrid
) -> dict[int, Enclosure]:
    """The arms that the grid settles, or else a finer one, as the error is absolute."""
    from exactstat.beta.orders.sinc.quadrature import enclose_best

    laws, enough = logit_betas(shapes), max(bits - SPARE_BITS, 1)
    settled: dict[int, Enclosure] = {}
    with suppress(Imprecise):
        for is_last in (False, True):
            chances = enclose_best(shapes, grid)
            settled |= {arm: chances[arm] for arm in arms if chances[arm].is_tight(enough)}
            seen = [chances[arm] for arm in arms if arm not in settled and chances[arm].low > 0]
            if is_last or not seen:
                break
            finer = plan_grid(laws, bits, 2 - min([chance.magnitude for chance in seen]))
            if finer is None:
                break
            grid = finer
    return settled


def _plan_sinc(shapes: Fractions, arms: tuple[int, ...], bits: int) -> tuple[SincGrid, int] | None:
    """A grid for the arms that are likely enough for an absolute error to do, and their count."""
    laws, size = logit_betas(shapes), len(shapes)
    leader = max(laws, key=lambda law: law.mode)
    # Many arms like the leader double the exponent of an arm's chance.
    neg_log2_ps = [neg_log_prob_less(leader, laws[arm]) * 2.9 * (1 - 1 / size) for arm in arms]
    if not (served := [neg_log2_p for neg_log2_p in neg_log2_ps if neg_log2_p < _UNLIKELY]):
        return None
    # Those estimates are too hopeful where a rival has a long upper tail.
    crowd = math.log2(size) ** 2 * (0.75 if min([law.beta for law in laws]) < 6 else 0.25)
    grid = plan_grid(laws, bits, int(max(served) + 2 + crowd))
    return grid and (grid, len(served))


def _over_down_sets(
    shapes: Fractions, arms: tuple[int, ...], bits: int, terms: float, allow_mixture: bool
) -> dict[int, Route]:
    """Routes with fewer `terms`, which exist for few arms."""
    size, routes = len(shapes), {}
    fewest = _COST_OF_A_DOWN_SET * bits * len(arms) // 72 << size - 1
    if min(terms, current_limits().terms) > fewest:
        with suppress(TooLarge):
            for arm in arms:
                routes[arm] = cheapest(shapes, star(size, arm), bits, allow_mixture)
                if (terms := terms - routes[arm].cost) < 0:
                    return {}
            return routes
    return {}


def best_probabilities(laws: Laws) -> list[Value]:
    """P(each arm is the best). The leader's is held as 1 less the others', so 1 - p is cheap."""
    if len(laws) == 2:
        return [order_probability(Shapes(*laws[1 - arm], *laws[arm])) for arm in (0, 1)]
    check_terms(20 * len(laws) ** 2, what=f"the best of {len(laws):,} arms")
    keys = paired(children_of(laws))
    counts, law_of = Counter(keys), dict(zip(keys, laws, strict=True))
    symbolic = is_symbolic(*[x for law in laws for x in law])

    def rank(key: tuple[Node, Node]) -> tuple[mpq, mpq, int, int]:
        alpha, beta = map(approximate, law_of[key])
        return beta / alpha, alpha, key[0].digest, key[1].digest

    ranked = list(keys) if symbolic else sorted(keys, key=rank)
    children = tuple([node for key in ranked for node in key])
    places = {key: place for place, key in reversed(list(enumerate(ranked)))}
    nodes: dict[tuple[Node, Node], Node] = {
        key: BestArm((places[key],), children) for key in counts
    }
    if len(counts) == 1 or not symbolic:
        tied = counts.pop(ranked[0])
        others = [(mpq(-count, tied), nodes[key]) for key, count in counts.items()]
        nodes[ranked[0]] = linear(others, mpq(1, tied))
    return [Value(nodes[key]) for key in keys]
