"""A weighted mixture of laws."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import may_exceed, read_real
from exactstat.arith.reading.arrays import listed
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import held
from exactstat.arith.reading.types import Expression, Number
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    cases,
    domain_of,
    equal,
    greater,
)
from exactstat.arith.tree.functions import Real, add_all, is_symbolic, plain
from exactstat.arith.tree.value import Value
from exactstat.distributions.mixing.law import KnownLaw, MixingLaw, read_known_law, read_law
from exactstat.distributions.mixing.point_mass import PointMass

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

    def __init__(self, components: Sequence[tuple[Real, MixingLaw]], domain: Condition) -> None:
        self._components = [(w, law) for w, law in components if is_symbolic(w) or w]
        self._domain = all_of([domain, *[law._domain for _, law in components]])
        inner = [law for _, law in self._components if isinstance(law, Composite)]
        self._depth: int = 1 + max([law._depth for law in inner], default=0)
        self._size: int = len(self._components) + sum([law._size for law in inner])
        check_terms(_COST_OF_A_PART * self._size, what="a law of this many parts")
        if self._depth > _DEEPEST:
            raise TooLarge(f"mixtures nest at most {_DEEPEST} deep: list the laws in one Mixture")
        self._symbolic = any(is_symbolic(w) or law._symbolic for w, law in self._components)

    def _parts(self) -> list[tuple[Real, MixingLaw]]:
        return [(w * inner, part) for w, law in self._components for inner, part in law._parts()]

    def _expectation(self, j: Real, k: Real) -> Value:
        return add_all(
            weighted(w, law._expectation(j, k), partial(law._converges, j, k))
            for w, law in self._components
        )

    def _converges(self, j: Real, k: Real) -> Condition:
        return all_of(absent_or(w, law._converges(j, k)) for w, law in self._components)

    def _known_orders(self, j: Real, k: Real) -> Condition:
        return all_of(law._known_orders(j, k) for _, law in self._components)

    @cached_property
    def _jumps(self) -> set[mpq | None]:
        points = [law._point for _, law in self._parts() if isinstance(law, PointMass)]
        return {point for point in points if isinstance(point, mpq)}

    def _mass_up_to(self, theta: Real) -> Real:
        known = [(w, read_known_law("a component", law)) for w, law in self._components]
        return add_all(w * law._mass_up_to(theta) for w, law in known)

    def _mass_at_zero(self) -> Real:
        return plain(add_all(w * law._mass_at_zero() for w, law in self._components))

    def _log_odds_against(self, size: int, rng: Any) -> Any | None:
        return draw_from([(float(w), law) for w, law in self._components], size, rng)


def draw_from(components: Sequence[tuple[float, MixingLaw]], size: int, rng: Any) -> Any | None:
    import numpy as np

    weights = np.array([weight for weight, _ in components])
    counts = rng.multinomial(size, weights / weights.sum())
    draws: list[Any] = [
        law._log_odds_against(count, rng)
        for (_, law), count in zip(components, counts, strict=True)
    ]
    return None if any(x is None for x in draws) else rng.permutation(np.concatenate(draws))


class Mixture(Composite, tag="Mixture"):
    """The weighted mixture of several mixing laws.

    Parameters
    ----------
    components : list of (weight, law)
        The weights are scaled to sum to 1.

    Examples
    --------
    >>> xs.Mixture([(1, xs.PointMass(0)), (3, xs.Beta(2, 3))]).moment(1)
    Value(3/10)
    """

    @default_environment()
    def __init__(self, components: Iterable[tuple[Number | Expression, MixingLaw]]) -> None:
        pairs = listed("components", components)
        if not are_pairs(pairs):
            raise refusal("components", components, "must be a list of (weight, law) pairs")
        check_terms(_COST_OF_A_PART * len(pairs), what="a law of this many parts")
        laws = [read_law(f"components[{i}][1]", law) for i, (_, law) in enumerate(pairs)]
        given = {f"components[{i}][0]": weight for i, (weight, _) in enumerate(pairs)}
        weights, domain = normalised("components", given)
        super().__init__(list(zip(weights, laws, strict=True)), domain)

    def _arguments(self) -> tuple[Any, ...]:
        return ([(held(w), law) for w, law in self._components],)
