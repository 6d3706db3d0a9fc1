"""The distribution function of a Beta law, I_x(a, b), summed on its small side."""

from __future__ import annotations

from collections.abc import Callable

from gmpy2 import mpq

from exactstat.arith.algebra import complement
from exactstat.arith.enclosure import ONE, Enclosure, Imprecise, total
from exactstat.arith.fixed_point import enclose_series, is_short, sum_in_fixed_point
from exactstat.arith.functions import (
    Real,
    approximate,
    as_node,
    as_real,
    beta_function,
    enclose_monotone,
    is_symbolic,
    is_whole,
    plain,
    power,
    series,
)
from exactstat.arith.gamma import Powers, enclose_gammas
from exactstat.arith.hypergeometric import Ratio, enclose_sum, log2, split
from exactstat.arith.limits import current_limits
from exactstat.arith.node import Node
from exactstat.arith.short_gammas import MOST_BITS
from exactstat.arith.value import Value

_SHORT_SUM, _QUICK_TERMS = 24, 5000
_ONE, _HALF, _NEAR_ONE = mpq(1), mpq(1, 2), mpq(7, 8)
_QUICK_RATIO = 1 - mpq(1, 10**5)


class IncompleteBeta(Node, tag="incomplete-beta"):
    """I_x(a, b) of the children a, b and x, for 0 < x < 1."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def definition(self) -> Node | None:
        if self.symbolic:
            return None
        a, b, x = map(as_real, self.children)
        if is_whole(b) and not (is_whole(a) and a < b):
            return _finite_sum(a, b, x).node
        return (1 - _finite_sum(b, a, 1 - x) if is_whole(a) else _power_series(a, b, x)).node

    def enclose(self, bits: int) -> Enclosure:
        return enclose_monotone(
            lambda a, b, x: _enclose(a, b, x, bits), self.children, (False, True, True), bits
        )


def _finite_sum(a: Real, b: Real, x: Real) -> Value:
    return power(x, a) * series([a], [1], 1 - x, b)


def _power_series(a: Real, b: Real, x: Real) -> Value:
    return power(x, a) * power(1 - x, b) / (a * beta_function(a, b)) * series([a + b], [a + 1], x)


def first_factor(a: mpq, b: mpq, bits: int, powers: Powers = ()) -> Enclosure:
    """1/(a B(a, b)), times any powers."""
    return enclose_gammas([(a + b, 1), (a + 1, -1), (b, -1)], bits, powers)


def _enclose_power_series(a: mpq, b: mpq, x: mpq, bits: int) -> Enclosure:
    first = first_factor(a, b, bits, [(x, a), (1 - x, b)])
    return first.times(enclose_series(Ratio((a + b,), (a + 1,), x), bits), bits)


def _enclose_by_parts(a: mpq, b: mpq, x: mpq, terms: int, bits: int) -> Enclosure:
    """Integrate by parts, over and over: each step takes (a, b) to (a + 1, b - 1).

    What is left after a term is that term times a ∫ (t/x)^(a-1) ((1-t)/(1-x))^(b-1) dt/x, at the
    a and b reached. For b <= 1 that factor is at most 1. For b > 1 the integrand is log-concave,
    so its tangent at x bounds the factor by a/(a - (b-1) x/(1-x)).
    """
    odds = x / (1 - x)

    def tail_factor(n: int) -> mpq | None:
        slope = a + n - max(b - n - 1, mpq(0)) * odds
        return (a + n) / slope if slope > 0 else None

    ratio = Ratio((1 - b,), (a + 1,), -odds)
    head = first_factor(a, b, bits, [(x, a), (1 - x, b - 1)])
    return head.times(enclose_sum(ratio, terms + 1, bits, tail_factor), bits)


def _enclose_quickly(a: mpq, b: mpq, x: mpq, bits: int) -> Enclosure | None:
    """With no tree built: a short finite sum, or the power series if every ratio is below 1."""
    if b.is_integer() and b <= _SHORT_SUM:
        _, below, partial = split(Ratio((a,), (_ONE,), 1 - x).steps(), int(b) - 1)
        return enclose_gammas([], bits, [(x, a)]).scaled(below + partial, below, bits)
    largest = max((a + b + 1) / (a + 2), _ONE) * x
    most = min(current_limits().terms, _QUICK_TERMS + 16 * bits)
    if largest > _QUICK_RATIO or (1 - x) * most < 4 * bits or max(a, b) > 10**9:
        return None
    steps = Ratio((a + b,), (a + 1,), x).steps()
    found = sum_in_fixed_point(steps, int(1 / (1 - largest)) + 1, most, bits)
    return found and found.times(first_factor(a, b, bits, [(x, a), (1 - x, b)]), bits)


def _enclose(a: mpq, b: mpq, x: mpq, bits: int) -> Enclosure:
    if min(a, b, x, 1 - x) <= 0:
        raise Imprecise
    if (
        bits <= MOST_BITS
        and is_short((a, b, x), bits)
        and (quick := _enclose_quickly(a, b, x, bits))
    ):
        return quick
    # The complement loses only the bits that the tail is below 1.
    lost = min(max(-first_factor(a, b, 20, [(x, a), (1 - x, b)]).magnitude, 0), 4 * bits)

    def by_complement() -> Enclosure:
        return total([ONE, _enclose_power_series(b, a, 1 - x, bits + lost).negated()], bits + lost)

    if x > _NEAR_ONE and lost < bits and (a + b) * (1 - x) < bits:
        return by_complement()
    direct = Ratio((a + b,), (a + 1,), x).predict_terms(bits, current_limits().terms)
    routes: list[tuple[float, Callable[[], Enclosure]]] = [
        (direct, lambda: _enclose_power_series(a, b, x, bits))
    ]
    if direct > 4 * bits:
        # x is near 1. The terms by parts fall, for a time, if the tail is a far one.
        by_parts = Ratio((1 - b,), (a + 1,), -x / (1 - x)).predict_terms(2 * bits, direct)
        routes.append((by_parts, lambda: _enclose_by_parts(a, b, x, by_parts, bits)))
        if lost < 4 * bits or log2(b) < -bits:
            other = Ratio((a + b,), (b + 1,), 1 - x).predict_terms(bits + lost, direct)
            routes.append((2 * other, by_complement))
    return min(routes, key=lambda route: route[0])[1]()


def beta_cdf(a: Real, b: Real, x: Real) -> Value:
    """I_x(a, b) for 0 <= x <= 1. Above the mean it is held as 1 - I_{1-x}(b, a)."""
    x = plain(x)
    if isinstance(x, mpq) and x in (0, 1):
        return Value(x)
    first, second = as_node(a), as_node(b)
    if isinstance(x, mpq) and x == _HALF and first == second:
        return Value(x)
    if not is_symbolic(a, b, x):
        near_a, near_b = approximate(a), approximate(b)
        if (approximate(x) * near_b, near_a) > (approximate(plain(1 - x)) * near_a, near_b):
            return Value(complement(IncompleteBeta((), (second, first, as_node(1 - x)))))
    return Value(IncompleteBeta((), (first, second, as_node(x))))
