"""The probability that each arm is the best, and its choice of route."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import cast

from gmpy2 import mpq

from exactstat.arith.algebra import Constant
from exactstat.arith.enclosure import Enclosure, Imprecise, enclose_fraction
from exactstat.arith.errors import TooLarge
from exactstat.arith.functions import add_all, approximate, enclose_monotone, is_symbolic
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.node import Node
from exactstat.arith.value import Value
from exactstat.beta.integral import order_probability
from exactstat.beta.orders.estimates import IN_DOUBLES, Fractions, bumps, check_shapes, surprise
from exactstat.beta.orders.laws import (
    Laws,
    OfLaws,
    chance_at_most,
    children_of,
    normaliser,
    paired,
)
from exactstat.beta.orders.layout import cost, layout, samples
from exactstat.beta.orders.order import star
from exactstat.beta.orders.routes import Route, cheapest
from exactstat.beta.orders.trapezoid import enclose_by_trapezoids
from exactstat.beta.orders.whole import exact_best
from exactstat.beta.shapes import Shapes

# e^-this is far below the least double.
_UNDERFLOW = 760
# Below about e^-this, an absolute error of 2^-84 does not settle a double.
_UNLIKELY = 16
# An expansion costs this many terms a down-set at the least, with its overheads.
_COST_OF_A_DOWN_SET = 500
# The fractions are quicker than any enclosure while trials × arms is below this for each bit.
_FEW_TRIALS = 30


class BestArm(OfLaws, tag="best-arm"):
    """P(the law at the index in the data is the largest). Numeric laws go by falling mean."""

    __slots__ = ()

    def definition(self) -> Node | None:
        shapes = self.fractions
        exact = None if shapes is None else exact_best(shapes, self.data[0])
        return None if exact is None else Constant((exact,))

    def enclose(self, bits: int) -> Enclosure:
        (arm,) = self.data
        if shapes := self.fractions:
            hopeless, contenders = _followers(shapes)
            if arm in hopeless and self.at_first_glance(bits):
                return chance_at_most(shapes[0], shapes[arm])
            together = next((arms for arms in (hopeless, contenders) if arm in arms), (arm,))
            return _enclosures(shapes, together, bits)[arm]

        def corner(*numbers: mpq) -> Enclosure:
            if min(numbers) <= 0:
                raise Imprecise
            return _enclosures(paired(numbers), (arm,), bits)[arm]

        # It rises in the arm's own α, and in each other β.
        rises = [(k // 2 == arm) != k % 2 for k in range(len(self.children))]
        return enclose_monotone(corner, self.children, rises, bits)


@lru_cache(maxsize=8)
def _followers(shapes: Fractions) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The first arm with each law but the leading one: those that underflow, and the rest."""
    arms = [arm for arm in range(1, len(shapes)) if shapes[arm] != shapes[arm - 1]]
    laws = bumps(shapes)
    hopeless = [arm for arm in arms if surprise(laws[0], laws[arm]) > _UNDERFLOW]
    return tuple(hopeless), tuple([arm for arm in arms if arm not in hopeless])


@lru_cache(maxsize=8)
def _enclosures(shapes: Fractions, arms: tuple[int, ...], bits: int) -> dict[int, Enclosure]:
    """Worked out together, and kept for the other arms' nodes."""
    check_shapes(shapes)
    found = _in_doubles(shapes, arms, bits) if bits <= IN_DOUBLES else {}
    rest = tuple([arm for arm in arms if arm not in found])
    return found | _in_integers(shapes, rest, bits) if rest else found


def _in_doubles(shapes: Fractions, arms: tuple[int, ...], bits: int) -> dict[int, Enclosure]:
    """The arms that are likely enough for an absolute error to do."""
    from exactstat.beta.orders.sinc import enclose_by_sinc

    laws = bumps(shapes)
    if any(surprise(laws[0], laws[arm]) < _UNLIKELY for arm in arms) and (grid := samples(laws)):
        with suppress(Imprecise):
            found = enclose_by_sinc(shapes, grid)
            return {arm: found[arm] for arm in arms if found[arm].is_tight(max(bits - 14, 1))}
    return {}


def _in_integers(shapes: Fractions, arms: tuple[int, ...], bits: int) -> dict[int, Enclosure]:
    size = len(shapes)
    numbers = [x for law in shapes for x in law]
    if all([x.is_integer() for x in numbers]) and sum(numbers) * len(arms) < _FEW_TRIALS * bits:
        with suppress(TooLarge):
            exact = {arm: cast(mpq, exact_best(shapes, arm)) for arm in arms}
            return {arm: enclose_fraction(p, bits) for arm, p in exact.items()}
    stretches = layout(shapes, arms, bits)
    terms = cost(stretches, bits)
    if routes := _over_down_sets(shapes, arms, bits, terms):
        scale = normaliser(shapes).node.enclosure(bits)
        return {arm: route.enclose().times(scale, bits) for arm, route in routes.items()}
    check_terms(terms, bits, f"the best of these {size} arms")
    return enclose_by_trapezoids(stretches, bits)


def _over_down_sets(
    shapes: Fractions, arms: tuple[int, ...], bits: int, terms: int
) -> dict[int, Route]:
    """Routes with fewer `terms`, which exist for few arms."""
    size, routes = len(shapes), {}
    if min(terms, current_limits().terms) > _COST_OF_A_DOWN_SET * len(arms) << size - 1:
        with suppress(TooLarge):
            for arm in arms:
                routes[arm] = cheapest(shapes, star(size, arm), bits)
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
    chances = {key: Value(BestArm((ranked.index(key),), children)) for key in counts}
    if len(counts) == 1 or not symbolic:
        others = add_all([counts[key] * p for key, p in chances.items() if key != ranked[0]])
        chances[ranked[0]] = (1 - others) / counts[ranked[0]]
    return [chances[key] for key in keys]
