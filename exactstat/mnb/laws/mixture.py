"""A weighted mixture of laws."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import held, listed, may_exceed, read_real
from exactstat.arith.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    cases,
    domain_of,
    equal,
    greater,
)
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge
from exactstat.arith.functions import Real, add_all, is_symbolic, plain
from exactstat.arith.limits import check_terms
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta.unit_law import KnownLaw, UnitLaw, read_known_law, read_law
from exactstat.mnb.laws.point_mass import PointMass

_DEEPEST = 50
_COST_OF_A_PART = 200


def are_pairs(items: Sequence[Any]) -> bool:
    return bool(items) and all(isinstance(x, (tuple, list)) and len(x) == 2 for x in items)


def normalised(name: str, weights: dict[str, Any]) -> tuple[list[Real], Condition]:
    """Weights scaled exactly to a sum of 1, and their domain. Each comes under its name."""
    numbers = [read_real(label, given) for label, given in weights.items()]
    for (label, given), weight in zip(weights.items(), numbers, strict=True):
        if not may_exceed(weight, 0, or_equal=True):
            raise refusal(label, given, "must not be negative")
    total = plain(add_all(numbers))
    if not may_exceed(total, 0):
        raise refusal(f"the total weight of {name}", total, "must be greater than 0")
    symbols = [x for x in numbers if is_symbolic(x)]
    domain = [domain_of(*symbols), *[at_least(x, 0) for x in symbols]]
    if not any(x for x in numbers if not is_symbolic(x)):
        domain.append(greater(total, 0))
    return [plain(weight / total) for weight in numbers], all_of(domain)


def weighted(weight: Real, value: Value, holds: Callable[[], Condition]) -> Value:
    """A component's share of a sum, where `value` is right only if `holds()`.

    Elsewhere the sum has a finite value only if the weight is 0, so a formula counts 0 there.
    """
    if not is_symbolic(weight):
        return weight * value
    return cases((weight * value, holds()), (0, True)) if value.is_finite else Value(0)


def absent_or(weight: Real, condition: Condition) -> Condition:
    """What a mixture needs of one of its components."""
    return any_of([condition, is_symbolic(weight) and equal(weight, 0)])


class Composite(KnownLaw):
    """A law that is a weighted sum of `components`."""

    def __init__(self, components: Sequence[tuple[Real, UnitLaw]], domain: Condition) -> None:
        self.components = [(w, law) for w, law in components if is_symbolic(w) or w]
        self.domain = all_of([domain, *[law.domain for _, law in components]])
        inner = [law for _, law in self.components if isinstance(law, Composite)]
        self.depth: int = 1 + max([law.depth for law in inner], default=0)
        self.size: int = len(self.components) + sum([law.size for law in inner])
        check_terms(_COST_OF_A_PART * self.size, what="a law of this many parts")
        if self.depth > _DEEPEST:
            raise TooLarge(f"mixtures nest at most {_DEEPEST} deep: list the laws in one Mixture")
        self.symbolic = any(is_symbolic(w) or law.symbolic for w, law in self.components)

    def parts(self) -> list[tuple[Real, UnitLaw]]:
        return [(w * inner, part) for w, law in self.components for inner, part in law.parts()]

    def expectation(self, j: Real, k: Real) -> Value:
        return add_all(
            weighted(w, law.expectation(j, k), partial(law.converges, j, k))
            for w, law in self.components
        )

    def converges(self, j: Real, k: Real) -> Condition:
        return all_of(absent_or(w, law.converges(j, k)) for w, law in self.components)

    def known_orders(self, j: Real, k: Real) -> Condition:
        return all_of(law.known_orders(j, k) for _, law in self.components)

    @cached_property
    def _atoms_at(self) -> set[mpq]:
        points = [law.point for _, law in self.parts() if isinstance(law, PointMass)]
        return {point for point in points if isinstance(point, mpq)}

    def has_atom_at(self, point: mpq) -> bool:
        return point in self._atoms_at

    def mass_up_to(self, theta: Real) -> Real:
        known = [(w, read_known_law("a component", law)) for w, law in self.components]
        return add_all(w * law.mass_up_to(theta) for w, law in known)

    def mass_at_zero(self) -> Real:
        return plain(add_all(w * law.mass_at_zero() for w, law in self.components))

    def log_odds_against(self, size: int, rng: Any) -> Any | None:
        return draw_from([(float(w), law) for w, law in self.components], size, rng)


def draw_from(components: Sequence[tuple[float, UnitLaw]], size: int, rng: Any) -> Any | None:
    import numpy as np

    weights = np.array([weight for weight, _ in components])
    counts = rng.multinomial(size, weights / weights.sum())
    draws: list[Any] = [
        law.log_odds_against(count, rng) for (_, law), count in zip(components, counts, strict=True)
    ]
    return None if any(x is None for x in draws) else rng.permutation(np.concatenate(draws))


class Mixture(Composite, tag="Mixture"):
    """The mixture of `components`, a list of (weight, law). The weights are scaled to sum to 1.

    >>> import exactstat as xs
    >>> xs.Mixture([(1, xs.PointMass(0)), (3, xs.Beta(2, 3))]).moment(1)
    Value(3/10)
    """

    @default_environment()
    def __init__(self, components: Any) -> None:
        pairs = listed("components", components)
        if not are_pairs(pairs):
            raise refusal("components", components, "must be a list of (weight, law) pairs")
        check_terms(_COST_OF_A_PART * len(pairs), what="a law of this many parts")
        laws = [read_law(f"components[{i}][1]", law) for i, (_, law) in enumerate(pairs)]
        given = {f"components[{i}][0]": weight for i, (weight, _) in enumerate(pairs)}
        weights, domain = normalised("components", given)
        super().__init__(list(zip(weights, laws, strict=True)), domain)

    def _arguments(self) -> tuple[Any, ...]:
        return ([(held(w), law) for w, law in self.components],)
