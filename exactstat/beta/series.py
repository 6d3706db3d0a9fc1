"""The sums for I(α, β, γ, δ), each described once. `docs/proofs-kinv.md` states them.

In those with positive terms, no tail from the second term on exceeds N + 3 times its first term.
That page derives it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.sums import Bound, HypergeometricSum
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, binomial, is_symbolic, is_whole
from exactstat.beta.shapes import Shapes

_ONE, _HALF = mpq(1), mpq(1, 2)


def alternating_term(shapes: Shapes, i: Real) -> Description:
    """Term i of Oh's sum, which has b + 1 terms for a whole b = β - 1."""
    a, b, c, d = (shape - 1 for shape in shapes)
    gammas = [(a + b + c - i + 2, 1), (d + 1, 1), (a + b + c + d - i + 3, -1)]
    term = Description(gammas, (), [(-_ONE, b - i), (a + b - i + 1, -_ONE)])
    if is_symbolic(b, i):
        return term._replace(factor=binomial(b, i))
    return term.times(Description([(b + 1, 1), (i + 1, -1), (b - i + 1, -1)]))


def positive_sum(shapes: Shapes) -> Description:
    """γ positive terms, for a whole γ."""
    alpha, beta, gamma, delta = cast("Sequence[Any]", shapes)
    three = alpha + beta + delta
    gammas = [
        (gamma, 1),
        (delta, 1),
        (gamma + delta, -1),
        (alpha, 1),
        (beta + delta, 1),
        (three, -1),
    ]
    terms = HypergeometricSum((Ratio((alpha, delta), (_ONE, three), _ONE),), gamma)
    return Description(gammas, sum=terms)


def _tail_factor(shapes: Shapes) -> int:
    highs = [x if isinstance(x, mpq) else x.bounds(20)[1] for x in shapes]
    return int(math.ceil(sum(highs, mpq(3))))


def altham_ratio(shapes: Sequence[Any]) -> Ratio:
    alpha, beta, gamma, delta = shapes
    return Ratio((_ONE - beta, _ONE - gamma), (alpha + _ONE, delta + _ONE), _ONE)


def altham_sum(shapes: Shapes) -> Description:
    """For fractions with αδ >= βγ. It ends if β or γ is whole, and else must die out in time."""
    alpha, beta, gamma, delta = shapes
    least = min(beta, gamma)
    bound = Bound(_tail_factor(shapes), steps=int(least) if is_whole(least) else int(least) - 2)
    first = (alpha + beta + gamma + delta - 1) / (alpha * delta)
    terms = HypergeometricSum((altham_ratio(shapes),), None, bound)
    return Description(shapes.diagonal().gammas, factor=first, sum=terms)


def altham_expansion(shapes: Shapes, terms: int) -> Description:
    """Altham's sum for any positive fractions, cut after so many terms. It need not converge.

    What is left from term n on is that term times I(α + n, β - n, γ - n, δ + n) over its own first
    term. The bound on that I holds for shapes of either sign, once αδ - βγ + nN is positive.
    """
    alpha, beta, gamma, delta = cast("Sequence[mpq]", shapes)
    size, lean = alpha + beta + gamma + delta, shapes.lean()

    def remainder(n: int) -> mpq | None:
        margin = (lean + n * size) * (size - 1) / size
        return (alpha + n) * (delta + n) / margin + 1 if margin > 0 and size > 1 else None

    expansion = HypergeometricSum((altham_ratio(shapes),), terms, None, remainder)
    return altham_sum(shapes)._replace(sum=expansion)


def quarter_series(shapes: Shapes, lead: int | None = None) -> Description:
    """The series at 1/4, for any shapes. Its steps raise α and δ in turn.

    After `lead` steps of each it is this series at (α + lead, β, γ, δ + lead). So it has its
    bound from there, if (α + lead)(δ + lead) >= βγ and its terms are positive.
    """
    alpha, beta, gamma, delta = cast("Sequence[Any]", shapes)
    half = (alpha + beta + gamma + delta) / 2
    raise_alpha = Ratio((alpha + beta, alpha + gamma), (delta, half), _HALF)
    raise_delta = Ratio((gamma + delta, beta + delta), (alpha + 1, half + _HALF), _HALF)
    bound = None if lead is None else Bound(_tail_factor(shapes) + 2 * lead, 2 * lead)
    terms = HypergeometricSum((raise_alpha, raise_delta), None, bound)
    return Description(shapes.diagonal().gammas, factor=1 / alpha, sum=terms)
