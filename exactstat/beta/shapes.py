"""The four shapes of I(α, β, γ, δ) = K⁻¹(α-1, β-1, γ-1, δ-1), and its symmetries."""

from __future__ import annotations

from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, approximate


class Shapes(NamedTuple):
    """u has the shapes α and β, v has γ and δ, and the integral is over u <= v."""

    alpha: Real
    beta: Real
    gamma: Real
    delta: Real

    def mirrored(self) -> Shapes:
        """The same integral, in 1 - v and 1 - u."""
        return Shapes(self.delta, self.gamma, self.beta, self.alpha)

    def swapped(self) -> Shapes:
        """The integral over v <= u."""
        return Shapes(self.gamma, self.delta, self.alpha, self.beta)

    def moved(self, which: int, steps: Real) -> Shapes:
        return Shapes(*[x + steps if i == which else x for i, x in enumerate(self)])

    def is_finite(self) -> bool:
        alpha, beta, gamma, delta = self
        return alpha > 0 and delta > 0 and alpha + gamma > 0 and beta + delta > 0

    def lean(self) -> mpq:
        """αδ - βγ, which has the sign of u's mean less v's. It is rough for irrational shapes."""
        alpha, beta, gamma, delta = map(approximate, self)
        return alpha * delta - beta * gamma

    def is_small_side(self) -> bool:
        return self.lean() >= 0

    def diagonal(self) -> Description:
        """H = B(α + γ, β + δ), the integral along u = v."""
        alpha, beta, gamma, delta = self
        return Description(
            [(alpha + gamma, 1), (beta + delta, 1), (alpha + beta + gamma + delta, -1)]
        )

    def square(self) -> Description:
        """B(α, β) B(γ, δ), the integral with no order."""
        alpha, beta, gamma, delta = self
        return Description([*[(x, 1) for x in self], (alpha + beta, -1), (gamma + delta, -1)])
