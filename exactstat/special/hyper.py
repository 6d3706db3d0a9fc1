"""Infinite hypergeometric series: where their tails can be bounded, or their sums are known."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.domains import REAL
from exactstat.arith.tree.description import cancelled
from exactstat.arith.tree.functions import (
    Real,
    approximate,
    as_node,
    floor,
    is_whole,
    plain,
    series,
)
from exactstat.arith.tree.reals import (
    ONE,
    add,
    gamma,
    is_pole,
    multiply,
    power,
    reciprocal_gamma,
    rising,
    settled,
)
from exactstat.special.gamma import Beta
from exactstat.special.record import FUNCTIONS, ROW, Function, Show

# A tail that falls more slowly than n^-5 takes millions of terms for 25 digits.
_LEAST_EXCESS = 5
# Parameters this few whole steps apart make a polynomial factor.
_STEPS = 10


_beta = Beta()


def _kinv(*exponents: Real) -> Real:
    """By its record, as its package lies below this one."""
    return FUNCTIONS["Kinv"](*exponents)


class Hyper(Function, name="hyper"):
    """ₚFq, as the sum of its series."""

    arguments = {"upper": ROW, "lower": ROW, "z": REAL}

    def value(self, upper: Sequence[Real], lower: Sequence[Real], z: Real) -> Real:
        for x in (*upper, *lower):
            REAL.check("a parameter", x)
        return whole_series(upper, [*lower, ONE], z)

    def latex(self, show: Show, upper: Any, lower: Any, z: Any) -> str:
        above, below = (", ".join(map(show, row)) or "-" for row in (upper, lower))
        return (
            rf"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}\left(\genfrac{{}}{{}}{{0pt}}{{}}"
            rf"{{{above}}}{{{below}}}; {show(z)}\right)"
        )


def whole_series(upper: Sequence[Real], lower: Sequence[Real], z: Real) -> Real:
    """Σ z^n Π(upper)_n / Π(lower)_n over all n >= 0."""
    upper, lower = ([settled(x) if is_pole(x) else plain(x) for x in row] for row in (upper, lower))
    end, pole = (max(filter(is_pole, row), default=None) for row in (upper, lower))
    if pole is not None and (end is None or end <= pole):
        raise DomainError(
            f"its lower parameter {pole} is a pole, and the series does not end first"
        )
    if not z or end is not None:
        return plain(series(upper, lower, z if z else 0))
    upper, lower = cancelled(upper, lower)
    if len(upper) < len(lower) or (len(upper) == len(lower) and -1 < z < 1):
        known = _by_binomial_series(upper, lower, z) if len(upper) == len(lower) else None
        return plain(series(upper, lower, z)) if known is None else known
    # At |z| = 1 the terms fall like n^-(excess + 1).
    excess = add(*lower, -ONE, *[-a for a in upper])
    if len(upper) > len(lower) or not -1 <= z <= 1 or excess <= (0 if z > 0 else -1):
        raise DomainError("the series diverges")
    if z == 1 and (known := _at_one(upper, lower)) is not None:
        return known
    if excess < _LEAST_EXCESS:
        raise DomainError("the series converges too slowly for its tail to be bounded")
    return plain(series(upper, lower, z))


def polynomial_part(
    upper: list[Real], lower: list[Real], most: int
) -> tuple[list[Real], list[Real]] | None:
    """Match each lower parameter with an upper one that is at most `most` whole steps above it.

    Such pairs make a polynomial P(n) = Π (x + n)/x. Gives the upper parameters left, and each x.
    """
    left = list(upper)
    factors: list[Real] = []
    for b in sorted(lower, key=approximate, reverse=True):
        gaps = [plain(a - b) for a in left]
        place = next((i for i, gap in enumerate(gaps) if is_whole(gap) and 0 <= gap <= most), None)
        if place is None:
            return None
        del left[place]
        factors += [b + i for i in range(int(gaps[place]))]
    return left, factors


def differences(factors: list[Real], start: int) -> list[Real]:
    """Δ^j P(start) for each j up to the degree of P(n) = Π (x + n)/x."""
    places = range(start, start + len(factors) + 1)
    row, firsts = [multiply(*[(x + n) / x for x in factors]) for n in places], []
    while row:
        firsts.append(row[0])
        row = [add(y, -x) for x, y in pairwise(row)]
    return firsts


def _by_binomial_series(upper: list[Real], lower: list[Real], z: Real) -> Real | None:
    """Σ P(n) (a)_n z^n/n! for a polynomial P, which is any moment of a negative binomial.

    It is (1 - z)^-a Σ_j Δ^j P(0) (a)_j/j! · (z/(1 - z))^j.
    """
    if (found := polynomial_part([*upper, ONE], lower, _STEPS)) is None:
        return None
    (a,), factors = found
    weight, terms = power(1 - z, -a), []
    for j, difference in enumerate(differences(factors, 0)):
        terms.append(multiply(difference, weight))
        weight = multiply(weight, a + j, z / (1 - z), ONE / (j + 1))
    return add(*terms)


def _at_one(upper: list[Real], lower: list[Real]) -> Real | None:
    """A convergent series at 1, by Gauss's sum or as K⁻¹. `docs/evaluate.md` states each."""
    if len(upper) == 1:
        return plain((lower[0] - 1) / (lower[0] - upper[0] - 1))
    if len(upper) > 3:
        return None
    for one, *below in permutations(lower):
        if not (is_whole(one) and one == 1):
            continue
        if len(upper) == 2:
            (p, q), (e,) = upper, below
            poles = reciprocal_gamma(add(e, -p)), reciprocal_gamma(add(e, -q))
            return multiply(gamma(e), gamma(add(e, -p, -q)), *poles)
        for p, minus_b, q in permutations(upper):
            e, f = below
            if as_node(e - p) == as_node(1) and p > 0 and f > q > 0:
                integral = _kinv(p - 1, -minus_b, q - p - 1, f - q - 1)
                return plain(p * integral / _beta(q, add(f, -q)))
    return _by_recurrence(upper, lower) if len(upper) == 2 else None


def _by_recurrence(upper: list[Real], lower: list[Real]) -> Real:
    """Σ (α+β)_n (α+γ)_n / ((α+1)_n (N)_n) = α I/H, from the first n that makes them shapes."""
    (q, p), (e, f) = sorted(upper), sorted(lower)
    skipped = ONE * max(0, floor(-q) + 1, floor(1 - e) + 1)
    check_terms(int(skipped))
    head = series(upper, lower, 1, skipped)
    scale = multiply(rising(p, skipped), rising(q, skipped))
    scale = scale / multiply(rising(e, skipped), rising(f, skipped))
    p, q, e, f = (add(x, skipped) for x in (p, q, e, f))
    integral = _kinv(e - 2, p - e, q - e, e + f - p - q - 2)
    return plain(head + scale * (e - 1) * integral / _beta(q, add(f, -q)))
