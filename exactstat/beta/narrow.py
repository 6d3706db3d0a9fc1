"""I(α, β, γ, δ) for huge shapes, as one integral over the odds ratio.

Let u's odds be 1 - t times v's. Then I = H ∫ g(t) dt over 0 < t < 1, where
g(t) = (1 - t)^(δ-1) ₂F₁(γ + δ, β + δ; N; t). `docs/proofs-kinv.md` derives it.
"""

from __future__ import annotations

from collections.abc import Sequence

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.special.narrow.taylor import TERMS_FOR_A_BIT, Taylor


def odds_ratio_density(shapes: Sequence[mpq]) -> Taylor:
    """The series of g, from Gauss's equation.

    (n + 1)(N + n) c_(n+1) = (N - αδ + βγ + (N + β + γ + 1) n + 2n²) c_n - (β + n)(γ + n) c_(n-1).
    """
    alpha, beta, gamma, delta = shapes
    kappa, pair, product = 1 / (alpha + beta + gamma + delta), beta + gamma, beta * gamma
    first = 1 - (alpha * delta - product) * kappa, 1 + (pair + 1) * kappa, 2 * kappa
    return Taylor(first, (-product * kappa, -pair * kappa, -kappa), kappa)


def over_the_diagonal(shapes: Sequence[mpq], bits: int) -> Enclosure | None:
    """I/H for positive shapes with αδ >= βγ, or None if Altham's sum is the quicker."""
    taylor = odds_ratio_density(shapes)
    curvature, most = -taylor.second[0], TERMS_FOR_A_BIT * bits
    # That sum has about as many terms as the curvature times the reach.
    is_long = curvature > most and curvature * taylor.reach(bits) > most
    return taylor.mass_onward(bits) if is_long else None
