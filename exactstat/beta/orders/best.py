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
from exactstat.beta.orders.estimates import Fractions, bumps, surprise
from exactstat.beta.orders.laws import (
    Laws,
    OfLaws,
    chance_at_most,
    children_of,
    normaliser,
    paired,
)
from exactstat.beta.orders.layout import cost, layout
from exactstat.beta.orders.order import star
from exactstat.beta.orders.series import Plan, enclose_by_series, plan
from exactstat.beta.orders.trapezoid import enclose_by_trapezoids
from exactstat.beta.orders.whole import exact_best
from exactstat.beta.shapes import Shapes

# e^-this is far below the least double.
_UNDERFLOW = 760
# The series has this many terms a down-set at the least, with its overheads.
_SHORTEST_SERIES = 1000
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
    size = len(shapes)
    numbers = [x for law in shapes for x in law]
    if all([x.is_integer() for x in numbers]) and sum(numbers) * len(arms) < _FEW_TRIALS * bits:
        with suppress(TooLarge):
            exact = {arm: cast(mpq, exact_best(shapes, arm)) for arm in arms}
            return {arm: enclose_fraction(p, bits) for arm, p in exact.items()}
    stretches = layout(shapes, arms, bits)
    terms = cost(stretches, bits)
    if plans := _shorter_series(shapes, arms, bits, terms):
        scale = normaliser(shapes).node.enclosure(bits)
        return {
            arm: enclose_by_series(shapes, star(size, arm), chosen, bits).times(scale, bits)
            for arm, chosen in plans.items()
        }
    check_terms(terms, bits, f"the best of these {size} arms")
    return enclose_by_trapezoids(stretches, bits)


def _shorter_series(
    shapes: Fractions, arms: tuple[int, ...], bits: int, terms: int
) -> dict[int, Plan]:
    """Plans with fewer `terms`, which exist for few arms with small shapes or many digits."""
    size, plans = len(shapes), {}
    if min(terms, current_limits().terms) > _SHORTEST_SERIES * len(arms) << size - 1:
        with suppress(TooLarge):
            for arm in arms:
                plans[arm] = plan(shapes, star(size, arm), bits)
                if (terms := terms - plans[arm].cost) < 0:
                    return {}
            return plans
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
