"""The incomplete Beta integral, and I_x(a, b), which is summed on its small side.

In each formula y is 1 - x, which an array holds to more digits than the difference would have.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total
from exactstat.arith.enclosures.hypergeometric import Ratio, log2
from exactstat.arith.enclosures.sums import SHORT_SUM, HypergeometricSum
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.reading.arguments import may_exceed
from exactstat.arith.reading.domains import POSITIVE, REAL, UNIT
from exactstat.arith.tree.algebra import Constant, complement
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    INFINITY,
    WIDEST_EXPONENT,
    Real,
    add_all,
    approximate,
    as_node,
    as_real,
    as_value,
    beta_function,
    binomial,
    enclose_monotone,
    floor,
    is_symbolic,
    is_whole,
    plain,
    power,
    series,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.narrow.pearson import LogSlope, Pearson
from exactstat.special.narrow.second_route import HUGE_SHAPE, mass_below
from exactstat.special.record import FUNCTIONS, Function

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_ONE, _HALF, _NEAR_ONE = mpq(1), mpq(1, 2), mpq(7, 8)
# Up to here a whole b is expanded, which gives an elementary closed form.
_LONGEST_EXPANSION = 50
_SLOWEST = 0.99


def is_minute(x: Node, bits: int) -> bool:
    """Whether x is so small that a series in it is best summed as a tree."""
    return type(x) is not Constant and x.enclosure(bits).magnitude < -WIDEST_EXPONENT


def beta_density(a: Any, b: Any, x: Any) -> Description:
    return Description([(a + b, 1), (a, -1), (b, -1)], (), [(x, a - 1), (1 - x, b - 1)])


def beta_log_slope(a: Real, b: Real) -> LogSlope:
    return (a - 1, 2 - a - b), (mpq(0), _ONE, -_ONE)


def narrow_beta(a: mpq, b: mpq) -> Pearson:
    return Pearson(beta_log_slope, beta_density, (a, b), min(a, b))


def finite_sum(a: Any, b: Any, x: Any, y: Any) -> Description:
    """I_x(a, b) for a whole b."""
    return Description(powers=[(x, a)], sum=HypergeometricSum((Ratio((a,), (_ONE,), y),), b))


def power_series(a: Any, b: Any, x: Any, y: Any) -> Description:
    """I_x(a, b) for any shapes."""
    terms = HypergeometricSum((Ratio((a + b,), (a + 1,), x),))
    return Description([(a + b, 1), (a + 1, -1), (b, -1)], (), [(x, a), (y, b)], sum=terms)


def by_parts(a: Any, b: Any, x: Any, y: Any, terms: int | None = None) -> Description:
    """Integrate by parts, over and over: each step takes (a, b) to (a + 1, b - 1).

    What is left after a term is that term times a ∫ (t/x)^(a-1) ((1-t)/(1-x))^(b-1) dt/x, at the
    a and b reached. For b <= 1 that factor is at most 1. For b > 1 the integrand is log-concave,
    so its tangent at x bounds the factor by a/(a - (b-1) x/(1-x)).
    """
    odds = x / y

    def remainder(n: int) -> mpq | None:
        slope = a + n - max(b - n - 1, mpq(0)) * odds
        return (a + n) / slope if slope > 0 else None

    expansion = HypergeometricSum((Ratio((1 - b,), (a + 1,), -odds),), terms, None, remainder)
    return power_series(a, b, x, y)._replace(factor=1 / y, sum=expansion)


def _predicted_terms(formula: Description, bits: int, most: int) -> int:
    return cast(HypergeometricSum, formula.sum).ratios[0].predict_terms(bits, most)


def _enclose(a: mpq, b: mpq, x: mpq, bits: int) -> Enclosure:
    """By the route that is predicted to take the fewest terms."""
    y = 1 - x
    if min(a, b, x, y) <= 0:
        raise Imprecise
    if b.is_integer() and b <= SHORT_SUM:
        return finite_sum(a, b, x, y).enclose(bits)
    if narrow := narrow_beta(a, b).tail(x, False, bits):
        return narrow
    direct = power_series(a, b, x, y)
    if quick := direct.enclose_quickly(bits):
        return quick
    # The complement loses only the bits that the tail is below 1. The series is about this large.
    growth = max(int(log2(min(1 / y, a + 1))) - 4, 0)
    lost = min(max(-direct._replace(sum=None).enclose(20).magnitude - growth, 0), 4 * bits)
    other = power_series(b, a, y, x)

    def by_complement() -> Enclosure:
        return total([ONE, other.enclose(bits + lost).negated()], bits + lost)

    if x > _NEAR_ONE and lost < bits and (a + b) * y < bits:
        return by_complement()
    terms = _predicted_terms(direct, bits, current_limits().terms)
    routes: list[tuple[float, Callable[[], Enclosure]]] = [(terms, partial(direct.enclose, bits))]
    if terms > 4 * bits:
        # x is near 1. The terms by parts fall, for a time, if the tail is a far one.
        steps = _predicted_terms(by_parts(a, b, x, y), 2 * bits, terms)
        routes.append((steps, partial(by_parts(a, b, x, y, steps + 1).enclose, bits)))
        if lost < 4 * bits or log2(b) < -bits:
            routes.append((2 * _predicted_terms(other, bits + lost, terms), by_complement))
    return min(routes, key=lambda route: route[0])[1]()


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
            return finite_sum(a, b, x, 1 - x).value().node
        if is_whole(a):
            return (1 - finite_sum(b, a, 1 - x, x).value()).node
        return power_series(a, b, x, 1 - x).value().node

    def notation(self) -> Node:
        a, b, x = map(as_real, self.children)
        return FUNCTIONS["betainc_regularized"].call(a, b, 0, x).node

    def enclose(self, bits: int) -> Enclosure:
        if is_minute(self.children[2], bits):
            a, b, x = map(as_real, self.children)
            return power_series(a, b, x, 1 - x).value().node.enclosure(bits)
        at = partial(_enclose, bits=bits)
        return enclose_monotone(at, self.children, (False, True, True), bits)


def beta_cdf(a: Real, b: Real, x: Real, y: Real | None = None) -> Value:
    """I_x(a, b) for 0 <= x <= 1. Above the mean it is held as 1 - I_{1-x}(b, a)."""
    x = plain(x)
    if isinstance(x, mpq) and x in (0, 1):
        return Value(x)
    first, second = as_node(a), as_node(b)
    if isinstance(x, mpq) and x == _HALF and first == second:
        return Value(x)
    if not is_symbolic(a, b, x):
        near_a, near_b, y = approximate(a), approximate(b), plain(1 - x if y is None else y)
        if (approximate(x) * near_b, near_a) > (approximate(y) * near_a, near_b):
            return Value(complement(IncompleteBeta((), (second, first, as_node(y)))))
    return Value(IncompleteBeta((), (first, second, as_node(x))))


def beta_cdf_by_series(a: mpq, b: mpq, x: mpq) -> Value:
    """The same by a power series alone, on whichever side it is not too slow."""
    is_low = x <= _SLOWEST and (x * b <= (1 - x) * a or 1 - x > _SLOWEST)
    return (
        power_series(a, b, x, 1 - x).value() if is_low else 1 - power_series(b, a, 1 - x, x).value()
    )


def beta_cdf_by_binomial_series(a: mpq, b: mpq, x: mpq) -> Value:
    """The same by integrating the binomial series of (1 - u)^(b-1), whose terms may alternate."""
    if x > _HALF:
        return 1 - beta_cdf_by_binomial_series(b, a, 1 - x)
    return power(x, a) / (a * beta_function(a, b)) * series([a, 1 - b], [a + 1, 1], x)


def beta_cdf_by_odds(a: mpq, b: mpq, x: mpq) -> dict[str, Value]:
    """The same under its name, from the law of x/(1 - x), if both shapes are huge."""
    if min(a, b) < HUGE_SHAPE:
        return {}
    if x * b > (y := 1 - x) * a:
        return {name: 1 - p for name, p in beta_cdf_by_odds(b, a, y).items()}
    mass = mass_below(((a - 1, -b - 1), (mpq(0), _ONE, _ONE)), x / y)
    return {"Taylor series in the odds": beta_density(a, b, x).value() * y * y * mass}


def beta_tails(a: Any, b: Any, x: Any, y: Any) -> Tails:
    """I_x(a, b) and its complement, for Estimates or single numbers, with 0 < x < 1."""
    from exactstat.arith.arrays.estimates import Estimate, estimate
    from exactstat.arith.arrays.tails import Tails
    from exactstat.special.narrow.arrays import narrow_tails

    def lower(a: Any, b: Any, x: Any, y: Any) -> Estimate:
        return estimate(by_parts(a, b, x, y))

    def by_sums(x: Any) -> Tails:
        near_a, near_b, near_x, near_y = (Estimate.of(number).near for number in (a, b, x, y))
        is_upper = near_x * (near_b + 1) > near_y * (near_a + 1)
        return Tails.by_side(is_upper, lower, lambda a, b, x, y: lower(b, a, y, x), a, b, x, y)

    is_one_law = type(a) is type(b) is mpq and isinstance(x, Estimate)
    return narrow_tails(narrow_beta(a, b), x, by_sums) if is_one_law else by_sums(x)


def beta_integral(a: Real, b: Real, low: Real, high: Real) -> Value:
    """∫ u^(a-1) (1-u)^(b-1) du from low to high, for any a and b, with 0 <= low < high <= 1."""
    from_zero, to_one = (isinstance(x, mpq) and x == end for x, end in ((low, 0), (high, 1)))
    a_positive, b_positive = may_exceed(a, 0), may_exceed(b, 0)
    if (from_zero and not a_positive) or (to_one and not b_positive):
        return INFINITY
    if is_symbolic(a, b, high) and not (from_zero and to_one):
        return FUNCTIONS["betainc"].call(a, b, low, high)
    if a_positive and b_positive:
        return beta_function(a, b) * (beta_cdf(a, b, high) - beta_cdf(a, b, low))
    if a_positive:
        return beta_integral(b, a, plain(1 - high), plain(1 - low))
    if not b_positive:
        # Multiply by (u + 1 - u)^n, with n so large that each term has a positive shape.
        n = floor(-a) + floor(-b) + 1
        check_terms(1000 * n)
        return add_all(
            binomial(n, i) * beta_integral(plain(a + i), plain(b + (n - i)), low, high)
            for i in range(n + 1)
        )

    def of_power(exponent: Real) -> Value:
        if not exponent:
            return as_value(high / low).log()
        return (power(high, exponent) - power(low, exponent)) / exponent

    def above(x: Real) -> Value:
        """The series of I_{1-x}(b, a), without its Beta function. As a ₂F₁, it is quick near 0."""
        gauss = FUNCTIONS["hyp2f1"](_ONE, plain(a + b), plain(b + 1), plain(1 - x))
        return power(1 - x, b) * power(x, a) * gauss / b

    if is_whole(b) and b <= _LONGEST_EXPANSION:
        signed = [(-1) ** i * math.comb(int(b) - 1, i) for i in range(int(b))]
        return add_all(c * of_power(a + i) for i, c in enumerate(signed))
    if isinstance(a, mpq) and not is_whole(a) and a > -_LONGEST_EXPANSION and low < mpq(1, 8):
        # The series is slow near 0. Integration by parts raises a by 1.
        upper, lower = (power(x, a) * power(1 - x, b) for x in (high, low))
        return (upper - lower + (a + b) * beta_integral(a + 1, b, low, high)) / a
    return above(low) - above(high)


def _estimated_share(a: Estimate, b: Estimate, low: Estimate, high: Estimate) -> Estimate | None:
    """I_high(a, b) - I_low(a, b). A limit that is 0 or 1 throughout leaves one tail."""

    def tail(x: Estimate, upper: bool) -> Estimate:
        return beta_tails(a, b, x, 1 - x).estimate(upper)

    if low.is_just(0):
        return None if high.is_just(1) else tail(high, False)
    return tail(low, True) if high.is_just(1) else tail(high, False) - tail(low, False)


class BetaIntegral(Function, name="betainc"):
    arguments = {"a": REAL, "b": REAL, "low": UNIT, "high": UNIT}
    has_monotone_partials = True

    def value(self, a: Real, b: Real, low: Real, high: Real) -> Real:
        if high <= low:
            return -self.value(a, b, high, low) if high < low else mpq(0)
        if not (integral := beta_integral(a, b, low, high)).is_finite:
            raise DomainError("the integral diverges: a limit at 0 or 1 needs a positive shape")
        return plain(integral)

    def estimate(self, a: Estimate, b: Estimate, low: Estimate, high: Estimate) -> Estimate | None:
        share = _estimated_share(a, b, low, high)
        return None if share is None else share * cast("Estimate", FUNCTIONS["beta"].estimate(a, b))

    def derivative(self, which: int, a: Real, b: Real, *limits: Real) -> Real | None:
        if which < 2:
            return None
        x = limits[which - 2]
        return (1 if which == 3 else -1) * power(x, a - 1) * power(1 - x, b - 1)


class RegularizedBetaIntegral(BetaIntegral, name="betainc_regularized"):
    arguments = {"a": POSITIVE, "b": POSITIVE, "low": UNIT, "high": UNIT}

    def value(self, a: Real, b: Real, low: Real, high: Real) -> Real:
        return plain(beta_cdf(a, b, high) - beta_cdf(a, b, low))

    def estimate(self, a: Estimate, b: Estimate, low: Estimate, high: Estimate) -> Estimate | None:
        return _estimated_share(a, b, low, high)

    def derivative(self, which: int, a: Real, b: Real, *limits: Real) -> Real | None:
        slope = super().derivative(which, a, b, *limits)
        return None if slope is None else slope / beta_function(a, b)

    def local_formula(self, a: Real, b: Real, low: Real, high: Real) -> Callable[..., Real]:
        """The smaller tail is differentiated, as the larger would cancel against B(a, b)."""
        return _by_its_outside if low * (a + b) < a < high * (a + b) else _by_its_inside


def _by_its_inside(a: Real, b: Real, low: Real, high: Real) -> Real:
    return FUNCTIONS["betainc"].call(a, b, low, high) / beta_function(a, b)


def _by_its_outside(a: Real, b: Real, low: Real, high: Real) -> Real:
    return 1 - _by_its_inside(a, b, mpq(0), low) - _by_its_inside(a, b, high, mpq(1))
