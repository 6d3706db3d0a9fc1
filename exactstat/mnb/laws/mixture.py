"""A weighted mixture of laws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from exactstat.arith.arguments import held, listed, may_exceed, read_real
from exactstat.arith.errors import TooLarge
from exactstat.arith.functions import Real, add_all, is_symbolic, plain
from exactstat.arith.limits import check_terms
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta.unit_law import KnownLaw, UnitLaw, read_known_law, read_law

_DEEPEST = 50
_COST_OF_A_PART = 200


def are_pairs(items: Sequence[Any]) -> bool:
    return bool(items) and all(isinstance(x, (tuple, list)) and len(x) == 2 for x in items)


def normalised(name: str, weights: dict[str, Any]) -> list[Real]:
    """Weights, each under the name that an error would give it, scaled exactly to a sum of 1."""
    numbers = [read_real(label, given) for label, given in weights.items()]
    for (label, given), weight in zip(weights.items(), numbers, strict=True):
        if not may_exceed(weight, 0, or_equal=True):
            raise refusal(label, given, "must not be negative")
    total = plain(add_all(numbers))
    if not may_exceed(total, 0):
        raise refusal(f"the total weight of {name}", total, "must be greater than 0")
    return [plain(weight / total) for weight in numbers]


class Composite(KnownLaw):
    """A law that is a weighted sum of `components`."""

    def __init__(self, components: Sequence[tuple[Real, UnitLaw]]) -> None:
        self.components = [(w, law) for w, law in components if is_symbolic(w) or w]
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
        return add_all(w * law.expectation(j, k) for w, law in self.components)

    def margins(self, j: Real, k: Real) -> list[Real]:
        return [margin for _, law in self.components for margin in law.margins(j, k)]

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

    def __init__(self, components: Any) -> None:
        pairs = listed("components", components)
        if not are_pairs(pairs):
            raise refusal("components", components, "must be a list of (weight, law) pairs")
        check_terms(_COST_OF_A_PART * len(pairs), what="a law of this many parts")
        laws = [read_law(f"components[{i}][1]", law) for i, (_, law) in enumerate(pairs)]
        given = {f"components[{i}][0]": weight for i, (weight, _) in enumerate(pairs)}
        super().__init__(list(zip(normalised("components", given), laws, strict=True)))

    def _arguments(self) -> tuple[Any, ...]:
        return ([(held(w), law) for w, law in self.components],)
