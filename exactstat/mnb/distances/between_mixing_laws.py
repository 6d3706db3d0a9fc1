"""The Wasserstein distance ∫|F₁ - F₂| between two mixing laws."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, total
from exactstat.arith.enclosures.hypergeometric import log2
from exactstat.arith.environment import default_environment
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    approximate,
    as_node,
    as_value,
    is_whole,
    plain,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import KnownLaw, MixingLaw, read_known_law
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.distributions.mixing.slice import Slice
from exactstat.mnb.distances.crossing import crossing_area

_ZERO, _ONE = mpq(0), mpq(1)
_COST_OF_A_CDF = 2000
_HIGHEST_DEGREE = 200


def read_numeric_law(name: str, given: object) -> KnownLaw:
    law = read_known_law(name, given)
    if law._symbolic:
        raise refusal(name, given, "must have numbers for its parameters, not formulas")
    for _, part in law._parts():
        read_known_law(f"a component of {name}", part)
    return law


def net_parts(first: MixingLaw, second: MixingLaw) -> list[tuple[Real, Any]]:
    """The parts of first - second, without those that cancel."""
    net: dict[MixingLaw, Real] = {}
    for sign, law in ((1, first), (-1, second)):
        for weight, part in law._parts():
            net[part] = plain(net.get(part, _ZERO) + sign * weight)
    parts = [(weight, part) for part, weight in net.items() if weight]
    return [] if _is_zero_polynomial(parts) else parts


def _is_zero_polynomial(parts: list[tuple[Real, Any]]) -> bool:
    """Beta laws with whole shapes sum to a polynomial, which is 0 if its first moments are."""
    if not all(isinstance(part, Beta) and all(map(is_whole, part._shapes)) for _, part in parts):
        return False
    degree = max([int(sum(part._shapes)) for _, part in parts], default=0)
    return degree <= _HIGHEST_DEGREE and not any(
        add_all(weight * part._expectation(mpq(k), _ZERO) for weight, part in parts)
        for k in range(1, degree + 1)
    )


def _area(part: Any, x: Real) -> Real:
    """The integral of a part's distribution function up to x, which is x F(x) - E[u; u <= x]."""
    if isinstance(part, PointMass):
        return (x - part._point) * part._mass_up_to(x)
    if isinstance(part, Beta):
        alpha, beta = part._shapes
        below: Real = alpha / (alpha + beta) * Beta(alpha + 1, beta)._mass_up_to(x)
    else:
        below = Slice(part.a + 1, part.b, part.low, part.high)._mass_up_to(x)
    return plain(x * part._mass_up_to(x) - below)


def _steps(parts: list[tuple[Real, Any]]) -> list[tuple[Real, Real, Real]]:
    """Each interval between atoms, and the net weight of the atoms before it."""
    atoms = sorted([(part._point, w) for w, part in parts if isinstance(part, PointMass)])
    ends = pairwise([_ZERO, *[point for point, _ in atoms], _ONE])
    levels = accumulate([weight for _, weight in atoms], initial=_ZERO)
    return [(a, b, level) for (a, b), level in zip(ends, levels, strict=True) if a < b]


def _end_signs(parts: list[tuple[Real, Any]]) -> tuple[int, int] | None:
    """For a multiple of the difference of two Beta laws, the sign of F₁ - F₂ near 0 and near 1."""
    if len(parts) != 2 or not all(isinstance(part, Beta) for _, part in parts):
        return None
    (a1, b1), (a2, b2) = (part._shapes for _, part in sorted(parts, key=lambda pair: -pair[0]))
    first, last = (a1 < a2) - (a1 > a2), (b1 > b2) - (b1 < b2)
    return first or last, last or first


def _check_cdfs(count: int, bits: int) -> None:
    check_terms(count * _COST_OF_A_CDF * (1 + bits // 200) ** 2, what="this distance")


def _by_one_crossing(parts: list[tuple[Real, Any]], bits: int) -> Enclosure | None:
    end_signs = _end_signs(parts)
    if not end_signs or end_signs[0] == end_signs[1]:
        return None
    (weight, first), (_, second) = sorted(parts, key=lambda pair: -pair[0])
    if not all([isinstance(x, mpq) for x in first._shapes + second._shapes]):
        return None
    _check_cdfs(4, bits)
    shapes = [first._shapes, second._shapes]
    area = crossing_area(shapes, end_signs[0], bits)
    # Nearly equal laws need more bits to show where they cross.
    more = -2 * int(log2(max([abs(x / y - 1) for x, y in zip(*shapes, strict=True)])))
    if area is None and more > 0:
        _check_cdfs(4, bits + more)
        area = crossing_area(shapes, end_signs[0], bits + more)
    return area and area.times(as_node(weight).enclosure(bits), bits)


class Wasserstein(Node, tag="wasserstein"):
    """The distance between the two laws in its data."""

    __slots__ = ()

    def notation(self) -> str:
        return "W_1"

    def enclose(self, bits: int) -> Enclosure:
        parts = net_parts(*self.data)
        if found := _by_one_crossing(parts, bits + 8):
            return found
        smooth = [(weight, part) for weight, part in parts if not isinstance(part, PointMass)]
        grid = bits + 24
        terms: list[Real] = []
        slack = mpz(0)
        for start, stop, level in _steps(parts):
            before = 0
            for a, sign, error in [*_signs(smooth, start, stop, level, grid), (stop, 0, 0)]:
                if sign != before:
                    area = add_all([level * a, *[w * _area(part, a) for w, part in smooth]])
                    terms.append((before - sign) * area)
                before, slack = sign, slack + error
        return total([add_all(terms).node.enclosure(grid), Enclosure(mpz(0), slack, -grid)], bits)


def _secant(x: mpq, height: mpz, last: mpq, last_height: mpz, bits: int) -> mpq | None:
    """A short point just past the secant's zero, for as long as the steps shrink quickly."""
    if 2 * abs(last_height) >= abs(last_height - height):
        return None
    zero = (last + last_height * (x - last) / (last_height - height)) * 2**bits
    return mpq(zero.__floor__() + (zero > last * 2**bits), 2**bits)


def _signs(
    parts: list[tuple[Real, Any]], start: Real, stop: Real, level: Real, grid: int
) -> Iterator[tuple[Real, int, int]]:
    """Cut an interval into boxes. For each: its left end, a sign s, and a bound on ∫|H| - s∫H.

    H is F₁ - F₂, a rising function less another. All bounds are in units of 2^-grid.
    """
    end_signs = _end_signs(parts) if stop - start == 1 and not level else None
    sides = [[(s * w, part) for w, part in parts if s * w > 0] for s in (1, -1)]

    latest: deque[tuple[mpq, mpz]] = deque(maxlen=2)

    def at(x: Real) -> list[Enclosure]:
        up, down = (add_all(w * part._mass_up_to(x) for w, part in side) for side in sides)
        found = [side.node.enclosure(grid).on_grid(-grid) for side in (up + level, down)]
        latest.append((approximate(x), found[0].low - found[1].low))
        return found

    waiting, count = [(start, at(start), stop, at(stop))], 0
    while waiting:
        a, left, b, right = waiting.pop()
        low, high = left[0].low - right[1].high, right[0].high - left[1].low
        signs = [(up.low > down.high) - (up.high < down.low) for up, down in (left, right)]
        # Two Beta distribution functions cross once at most.
        if end_signs and (signs[1] == end_signs[0] or signs[0] == end_signs[1]):
            yield a, end_signs[signs[1] != end_signs[0]], 0
            continue
        width = as_node(b - a).enclosure(32).bounds()[1]
        # Where -l <= H <= h on a box of width w, ∫|H| exceeds |∫H| by at most 2w·min(l, h).
        error = int((2 * width * max(min(high, -low), mpz(0))).__ceil__())
        if error <= 1 << 12:
            yield a, 1 if high > -low else -1, error
            continue
        count += 1
        _check_cdfs(count * len(parts), grid)
        guess = _secant(*latest[0], *latest[1], grid // 2) if signs[0] * signs[1] < 0 else None
        middle = guess if guess is not None and a < guess < b else plain((a + b) / 2)
        there = at(middle)
        waiting += [(middle, there, b, right), (a, left, middle, there)]


@default_environment()
def wasserstein(q1: MixingLaw, q2: MixingLaw) -> Value:
    """Wasserstein's distance between two mixing laws: ∫|F₁(θ) - F₂(θ)| dθ.

    It is the least mean distance that mass must move to turn one law into the other.

    Parameters
    ----------
    q1, q2 : MixingLaw
        Any but `Moments`, with numbers for their parameters.

    Returns
    -------
    Value

    Examples
    --------
    >>> xs.wasserstein(xs.Discrete({0: 1, "1/2": 2}), xs.PointMass("1/3"))
    Value(2/9)
    """
    first, second = read_numeric_law("q1", q1), read_numeric_law("q2", q2)
    parts = net_parts(first, second)
    if all(isinstance(part, PointMass) for _, part in parts):
        return add_all(abs(as_value(level)) * (b - a) for a, b, level in _steps(parts))
    for one, other in ((first, second), (second, first)):
        (_, point), *more = one._parts()
        if isinstance(point, PointMass) and not more:
            below = add_all(w * _area(part, point._point) for w, part in other._parts())
            return 2 * below + other._expectation(_ONE, _ZERO) - point._point
    if _end_signs(parts) in ((1, 1), (-1, -1)):
        return abs(add_all(w * part._expectation(_ONE, _ZERO) for w, part in parts))
    return Value(Wasserstein(tuple(sorted([first, second], key=repr))))
