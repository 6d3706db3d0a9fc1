"""Infinite hypergeometric series: where their tails can be bounded, or their sums are known."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.polynomials import Polynomial, scaled, with_offsets
from exactstat.arith.reading.domains import REAL, Domain
from exactstat.arith.tree.description import cancelled
from exactstat.arith.tree.functions import (
    Real,
    approximate,
    as_node,
    as_value,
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
from exactstat.special.hyper_parameters import with_one_lower
from exactstat.special.record import FUNCTIONS, ROW, Function, Show
from exactstat.special.sums.gauss import gauss, whole_series_node
from exactstat.special.sums.rational import differences
from exactstat.special.sums.slow_series import SeriesWithSlowTail

# Beyond this size of z, a series with as many upper parameters as lower may be a slow one.
_SLOW = 0.75
# The series about 1 loses about c (1 - z) digits to cancellation. More than this is too many.
_LATE = 100
# Below minus this, the terms of ₁F₁ cancel by more than a few digits.
_KUMMER = 8
# Parameters this few whole steps apart make a polynomial factor.
_STEPS = 10


_beta = Beta()


def _kinv(*exponents: Real) -> Real:
    """By its record, as its package lies below this one."""
    return FUNCTIONS["Kinv"](*exponents)


class Hyper(Function, name="hyper"):
    """ₚFq, as the sum of its series. ₁F₀ and ₂F₁ are continued to every z < 1."""

    arguments = {"upper": ROW, "lower": ROW, "z": REAL}

    def value(self, upper: Sequence[Real], lower: Sequence[Real], z: Real) -> Real:
        for x in (*upper, *lower):
            REAL.check("a parameter", x)
        return whole_series(upper, [*lower, ONE], z, continued=True)

    def latex(self, show: Show, upper: Any, lower: Any, z: Any) -> str:
        above, below = (", ".join(map(show, row)) or "-" for row in (upper, lower))
        return (
            rf"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}\left(\genfrac{{}}{{}}{{0pt}}{{}}"
            rf"{{{above}}}{{{below}}}; {show(z)}\right)"
        )


class Hyp2F1(Function, name="hyp2f1"):
    arguments = {"a": REAL, "b": REAL, "c": REAL, "z": Domain("must be at most 1", None, 1)}
    target = "hyp2f1"

    def value(self, a: Real, b: Real, c: Real, z: Real) -> Real:
        return whole_series([a, b], [c, ONE], z, continued=True)

    def derivative(self, which: int, a: Real, b: Real, c: Real, z: Real) -> Real | None:
        return a * b / c * self(a + 1, b + 1, c + 1, z) if which == 3 else None

    def local_formula(self, *numbers: Real) -> Callable[..., Real]:
        return with_one_lower

    def latex(self, show: Show, a: Any, b: Any, c: Any, z: Any) -> str:
        return Hyper().latex(show, [a, b], [c], z)

    def second_routes(self, a: mpq, b: mpq, c: mpq, z: mpq) -> dict[str, Real]:
        """Gauss's contiguous relation, whose two functions have series of their own."""
        if is_pole(c):
            return {}
        first, second = self.value(a + 1, b, c + 1, z), self.value(a, b, c + 1, z)
        return {"a contiguous relation": add(multiply(a / c, first), multiply(1 - a / c, second))}


class Hyp1F1(Function, name="hyp1f1"):
    arguments, target = {"a": REAL, "b": REAL, "z": REAL}, "hyp1f1"

    def value(self, a: Real, b: Real, z: Real) -> Real:
        return whole_series([a], [b, ONE], z)

    def derivative(self, which: int, a: Real, b: Real, z: Real) -> Real | None:
        return a / b * self(a + 1, b + 1, z) if which == 2 else None

    def local_formula(self, *numbers: Real) -> Callable[..., Real]:
        return with_one_lower

    def latex(self, show: Show, a: Any, b: Any, z: Any) -> str:
        return Hyper().latex(show, [a], [b], z)

    def second_routes(self, a: mpq, b: mpq, z: mpq) -> dict[str, Real]:
        if is_pole(b):
            return {}
        first, second = self.value(a + 1, b + 1, z), self.value(a, b + 1, z)
        return {"a contiguous relation": add(multiply(a / b, first), multiply(1 - a / b, second))}


def _with_factorial(upper: list[Real], lower: list[Real]) -> tuple[list[Real], list[Real]]:
    """The rows of ₚFq, which leaves the 1 of n! out of the lower one."""
    below, spare = cancelled(lower, [ONE])
    return [*upper, *spare], below


def whole_series(
    upper: Sequence[Real], lower: Sequence[Real], z: Real, *, continued: bool = False
) -> Real:
    """Σ z^n Π(upper)_n / Π(lower)_n over all n >= 0. If `continued`, a ₂F₁ need only have z < 1."""
    upper, lower = ([settled(x) if is_pole(x) else plain(x) for x in row] for row in (upper, lower))
    end, pole = (max(filter(is_pole, row), default=None) for row in (upper, lower))
    if pole is not None and (end is None or end <= pole):
        raise DomainError(
            f"its lower parameter {pole} is a pole, and the series does not end first"
        )
    if not z or end is not None:
        return plain(series(upper, lower, z if z else 0))
    upper, lower = cancelled(upper, lower)
    above, below = _with_factorial(upper, lower)
    if len(upper) < len(lower):
        if len(above) == len(below) == 1 and z < -_KUMMER:
            # Kummer's transformation spares the cancellation.
            (a,), (b,) = above, below
            return multiply(as_value(z).exp(), whole_series([b - a], [b, ONE], -z))
        return plain(series(upper, lower, z))
    if len(upper) > len(lower) or z > 1:
        raise DomainError("the series diverges")
    # At |z| = 1 the terms fall like n^-(excess + 1).
    excess = add(*lower, -ONE, *[-a for a in upper])
    if z == 1:
        if excess <= 0:
            raise DomainError("the series diverges")
        known = _at_one(upper, lower)
        return whole_series_node(SeriesWithSlowTail, upper, lower, ONE) if known is None else known
    converges = z > -1 or (z == -1 and excess > -1)
    if (converges or continued) and (known := _by_binomial_series(upper, lower, z)) is not None:
        return known
    if not (converges or (continued and len(above) == 2)):
        raise DomainError("the series diverges")
    if abs(approximate(z)) <= _SLOW:
        return plain(series(upper, lower, z))
    if len(above) == 2 and not (len(upper) == 1 and _is_late(upper[0], lower[0], z)):
        return gauss(above[0], above[1], below[0], z)
    return whole_series_node(SeriesWithSlowTail, upper, lower, z)


def _is_late(b: Real, c: Real, z: Real) -> bool:
    """Whether ₂F₁(1, b; c; z) is like the far tail of a series, and would cancel about 1."""
    return z > 0 and approximate(c) * approximate(1 - z) > _LATE and approximate(c - b * z) > 0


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


def normalised(factors: list[Real]) -> Polynomial:
    """P(n) = Π (x + n)/x."""
    return scaled(with_offsets(factors), power(multiply(*factors), -ONE))


def _by_binomial_series(upper: list[Real], lower: list[Real], z: Real) -> Real | None:
    """Σ P(n) (a)_n z^n/n! for a polynomial P, which is any moment of a negative binomial.

    It is (1 - z)^-a Σ_j Δ^j P(0) (a)_j/j! · (z/(1 - z))^j.
    """
    if (found := polynomial_part([*upper, ONE], lower, _STEPS)) is None:
        return None
    (a,), factors = found
    weight, terms = power(1 - z, -a), []
    for j, difference in enumerate(differences(normalised(factors), 0)):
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
