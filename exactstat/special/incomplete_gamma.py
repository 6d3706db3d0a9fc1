"""The incomplete Gamma functions, and their shares of Γ(a): P(a, x) below x and Q(a, x) above it.

Q is x^(a-1) e^-x R/Γ(a), where R(a) = ∫ (1 + s/x)^(a-1) e^-s ds over s > 0. By parts,
R(a) = 1 + R(a - 1) (a - 1)/x. For a <= 1 the integrand shows that 0 < R <= 1. For a > 1,
1 + s/x <= e^(s/x) gives 1 < R <= x/(x - a + 1), where that is positive.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total
from exactstat.arith.enclosures.hypergeometric import Ratio, log2
from exactstat.arith.enclosures.sums import SHORT_SUM, Bound, HypergeometricSum, is_short
from exactstat.arith.limits import check_limit, check_terms, current_limits
from exactstat.arith.reading.domains import NOT_NEGATIVE, POSITIVE
from exactstat.arith.tree.algebra import complement
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    Real,
    approximate,
    as_node,
    as_real,
    as_value,
    enclose_monotone,
    gamma_ratio,
    is_symbolic,
    is_whole,
    plain,
    power,
    series,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.error_function import erfc
from exactstat.special.incomplete_beta import is_minute
from exactstat.special.narrow.pearson import LogSlope, Pearson
from exactstat.special.narrow.second_route import HUGE_SHAPE, mass_below
from exactstat.special.record import FUNCTIONS, Function, Show, call_latex
from exactstat.special.transforms import ScaledLowerGamma
from exactstat.special.with_exp import E, enclosed, tree

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

_ZERO, _ONE, _HALF = mpq(0), mpq(1), mpq(1, 2)
# A sum whose tail may be more times its first term than this is long, so its cost is predicted.
_LARGEST_TAIL = 10**9
# Up to this shape, a closed form is written out.
_LONGEST_EXPANSION = 50


def gamma_density(a: Any, rate: Any, x: Any) -> Description:
    return Description([(a, -1)], (), [(rate, a), (x, a - 1), (E, -x * rate)])


def gamma_log_slope(a: Real, rate: Real) -> LogSlope:
    return (a - 1, -rate), (_ZERO, _ONE, _ZERO)


def narrow_gamma(a: mpq) -> Pearson:
    return Pearson(gamma_log_slope, gamma_density, (a, _ONE), a)


def power_series(a: Any, x: Any) -> Description:
    """P(a, x)."""
    terms = HypergeometricSum((Ratio((), (a + 1,), x),))
    return Description([(a + 1, -1)], (), [(x, a), (E, -x)], sum=terms)


def by_parts(a: Any, x: Any, terms: Any) -> Description:
    """Q(a, x), with R cut after so many terms. For a whole a, it ends after a of them."""
    expansion = HypergeometricSum((Ratio((1 - a,), (), -1 / x),), terms)
    return Description([(a, -1)], (), [(x, a - 1), (E, -x)], sum=expansion)


def _most_of_r(a: mpq, x: mpq) -> mpq:
    """A bound on R(a) and on each R(a - n), for x > a - 1."""
    return x / (x - max(a - 1, _ZERO))


def _enclose_lower(a: mpq, x: mpq, bits: int) -> Enclosure:
    """The ratios of the terms fall, so no tail is more times its first term than the whole sum.

    That is below a geometric series if x <= a. As P < 1, it is always below 1 over its factors.
    """
    formula = power_series(a, x)
    terms, first = cast(HypergeometricSum, formula.sum), enclosed(formula._replace(sum=None), bits)
    if first.low <= 0:
        raise Imprecise
    lost = 1 - first.exponent - first.low.bit_length()
    factor = int((a + 1) / (a + 1 - x)) + 1 if x <= a else 1 << min(max(lost, 0), 8 * bits)
    is_quick = factor < _LARGEST_TAIL if x <= a else lost < 8 * bits and x < _LARGEST_TAIL
    if is_quick and is_short((a, x), bits):
        terms = terms._replace(bound=Bound(factor))
    return first.times(terms.enclose(bits), bits)


def _enclose_r(a: mpq, x: mpq, bits: int) -> Enclosure | None:
    """For x > a - 1, or None if the terms by parts turn to grow before they are negligible."""
    expansion = cast(HypergeometricSum, by_parts(a, x, None).sum)
    factor = int(_most_of_r(a, x)) + 1
    if 4 * a > bits and factor < _LARGEST_TAIL and is_short((a, x), bits):
        # The first terms are positive, and may be enough.
        positive = expansion._replace(bound=Bound(factor, steps=int(a) - (not is_whole(a))))
        if quick := positive.enclose_quickly(bits):
            return quick
    turn = int(a + x)
    count = expansion.ratios[0].predict_terms(bits + 8, min(turn, current_limits().terms))
    # The prediction is in floats, which misjudge a factor a - n that is nearly 0.
    while count <= turn:
        first = expansion._replace(terms=count + 1, remainder=lambda n: _most_of_r(a - n, x))
        if (found := first.enclose(bits)).is_tight(bits - 6):
            return found
        count = 2 * count + 1
    return None


def _enclose_upper(a: mpq, x: mpq, bits: int) -> Enclosure:
    if a.is_integer() and a <= SHORT_SUM:
        return enclosed(by_parts(a, x, a), bits)
    # The least term by parts is about Γ(a) x^-a e^-x.
    if x > a - 1 and 2 * (a + x) > bits + 8 and (r := _enclose_r(a, x, bits)):
        return enclosed(by_parts(a, x, None)._replace(sum=None), bits).times(r, bits)
    # The complement loses the bits that Q is below 1. This guess at them only saves time.
    lost = max(log2(max(x, _ONE) / a), 0) + 4
    if a < x < 10**12:
        lost += max((float(x) + math.lgamma(float(a) + 1)) / math.log(2) - float(a) * log2(x), 0)
    check_limit("guard_digits", int(lost) * 3 // 10, "this upper tail")
    work = bits + int(lost)
    return total([ONE, _enclose_lower(a, x, work).negated()], work)


def _enclose(upper: bool, a: mpq, x: mpq, bits: int) -> Enclosure:
    if min(a, x) <= 0:
        raise Imprecise
    narrow = narrow_gamma(a).tail(x, upper, bits)
    return narrow or (_enclose_upper if upper else _enclose_lower)(a, x, bits)


class IncompleteGamma(Node, tag="incomplete-gamma"):
    """Q(a, x) of the children a and x > 0 if the data says so, and else P(a, x)."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def _from_upper(self, upper: Value) -> Node:
        return (upper if self.data[0] else 1 - upper).node

    def definition(self) -> Node | None:
        a, x = map(as_real, self.children)
        if type(a) is not mpq or a > _LONGEST_EXPANSION or a.denominator > 2 or self.symbolic:
            return None
        # By parts, down to Q(0, x) = 0 or Q(1/2, x) = erfc √x.
        rest = _ZERO if a.is_integer() else erfc(plain(power(x, _HALF)))
        return self._from_upper(tree(by_parts(a, x, int(a))) + rest)

    def notation(self) -> Node:
        a, x = map(as_real, self.children)
        if type(a) is mpq and a > _LONGEST_EXPANSION:
            # SymPy would write its own functions out in a terms, which cancel.
            return FUNCTIONS["gammaincc" if self.data[0] else "gammainc"].call(a, x).node
        integral = FUNCTIONS["uppergamma" if self.data[0] else "lowergamma"].call(a, x)
        return (integral / gamma_ratio([a])).node

    def enclose(self, bits: int) -> Enclosure:
        (upper,), (a, x) = self.data, self.children
        if is_minute(x, bits):
            return self._from_upper(1 - tree(power_series(as_real(a), Value(x)))).enclosure(bits)
        at = partial(_enclose, upper, bits=bits)
        return enclose_monotone(at, self.children, (upper, not upper), bits)


def gamma_tail(a: Real, x: Real, upper: bool) -> Value:
    """Q(a, x) or P(a, x), for a finite x >= 0. The one that holds the mean is 1 less the other."""
    x = plain(x)
    if type(x) is mpq and not x:
        return Value(int(upper))
    side = upper if is_symbolic(a, x) else approximate(x) >= approximate(a)
    node = IncompleteGamma((side,), (as_node(a), as_node(x)))
    return Value(node if side == upper else complement(node))


def second_gamma_cdfs(a: mpq, x: mpq) -> dict[str, Value]:
    """P(a, x) by other algorithms, each by its name."""
    if min(a, x) >= HUGE_SHAPE:
        density = tree(gamma_density(a, _ONE, x))
        if x < a:
            return {"Taylor series from x": density * mass_below(gamma_log_slope(a, _ONE), x)}
        of_reciprocal = (_ONE, -a - 1), (_ZERO, _ZERO, _ONE)
        return {"Taylor series in 1/x": 1 - density * x * x * mass_below(of_reciprocal, 1 / x)}
    if x < 100 or (x < 2 * a and x < 1000):
        # The Taylor series of e^-t, integrated. Its terms alternate.
        return {
            "alternating series": power(x, a) / gamma_ratio([a + 1]) * series([a], [a + 1, 1], -x)
        }
    if x < a:
        # Kummer's series in exact blocks, where the usual route is in fixed point.
        return {"series by binary splitting": Value(_BySplitting((), (as_node(a), as_node(x))))}
    return {"continued fraction": 1 - Value(_ByContinuedFraction((), (as_node(a), as_node(x))))}


class _BySplitting(Node, tag="gamma-series-by-splitting"):
    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        formula = power_series(*map(as_real, self.children))
        terms = cast(HypergeometricSum, formula.sum)
        bounded = terms._replace(remainder=terms.ratios[0].geometric_tail)
        return enclosed(formula._replace(sum=bounded), bits)


class _ByContinuedFraction(Node, tag="gamma-continued-fraction"):
    """Q(a, x) for x >= a, by Legendre's fraction at a shape up to 1, and from there by parts."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        a, x = cast("list[mpq]", list(map(as_real, self.children)))
        steps, work = _steps_by_parts(a, x, bits), bits + 30
        depth = _depth(x, bits)
        check_terms(30 * (steps + depth), bits)
        least = a - steps

        def plus(number: mpq, y: Enclosure) -> Enclosure:
            return total([as_node(number).enclosure(work), y], work)

        def between(low: mpq, high: mpq) -> Enclosure:
            return plus(low, as_node(high - low).enclosure(work)._replace(low=mpz(0)))

        if least > 1:
            r = between(_ONE, _most_of_r(least, x))
        else:
            level = between(x, x + depth + 1)
            for n in range(depth, 0, -1):
                part = as_node(n * (least - n)).enclosure(work)
                level = plus(x + n - least, part.times(plus(mpq(n), level).reciprocal(work), work))
            r = level.reciprocal(work).scaled(x.numerator, x.denominator, work)
        for n in range(steps):
            step = (least + n) / x
            r = plus(_ONE, r.scaled(step.numerator, step.denominator, work))
        return enclosed(by_parts(a, x, None)._replace(sum=None), bits).times(r, bits)


def _depth(x: mpq, bits: int) -> int:
    """About how many levels of the continued fraction count."""
    return int(bits**2 / (16 * x)) + bits // 4


def _steps_by_parts(a: mpq, x: mpq, bits: int) -> int:
    """About how many positive terms of R(a) count, for x >= a."""
    ratio = cast(HypergeometricSum, by_parts(a, x, None).sum).ratios[0]
    positive = int(a) - is_whole(a)
    return min(ratio.predict_terms(bits + 20, min(positive, current_limits().terms)), positive)


def gamma_tails(a: Any, x: Any) -> Tails:
    """P(a, x) and Q(a, x), for Estimates or single numbers, with x > 0."""
    from exactstat.arith.arrays.estimates import Estimate, estimate
    from exactstat.arith.arrays.tails import Tails
    from exactstat.special.narrow.arrays import narrow_tails

    def lower(a: Any, x: Any) -> Estimate:
        return estimate(power_series(a, x))

    def upper(a: Any, x: Any) -> Estimate:
        return estimate(by_parts(a, x, None))

    def by_sums(x: Any) -> Tails:
        # Up to here the complement of P keeps enough bits, and the continued fraction of Q is slow.
        is_upper = Estimate.of(x).near > Estimate.of(a).near + 4
        return Tails.by_side(is_upper, lower, upper, a, x)

    is_one_law = type(a) is mpq and isinstance(x, Estimate)
    return narrow_tails(narrow_gamma(a), x, by_sums) if is_one_law else by_sums(x)


class LowerGamma(Function, name="lowergamma"):
    """γ(a, x), the integral of t^(a-1) e^-t up to x."""

    arguments = {"a": POSITIVE, "x": NOT_NEGATIVE._replace(infinite=True)}
    is_upper: ClassVar[bool] = False

    def value(self, a: Real, x: Real) -> Real:
        whole = gamma_ratio([a])
        if not (x and as_value(x).is_finite):
            return plain(whole) if bool(x) != self.is_upper else _ZERO
        share = gamma_tail(a, x, self.is_upper)
        # As a difference, so that the two functions are seen to sum to Γ(a).
        return whole * share if type(share.node) is IncompleteGamma else whole - whole * (1 - share)

    def estimate(self, a: Estimate, x: Estimate) -> Estimate:
        return gamma_tails(a, x).estimate(self.is_upper) * a.gamma()

    def derivative(self, which: int, a: Real, x: Real) -> Real | None:
        if not which:
            return None
        return (-1 if self.is_upper else 1) * power(x, a - 1) * as_value(-x).exp()

    def local_formula(self, a: Real, x: Real) -> Callable[..., Real]:
        if x and as_value(x).is_finite:
            return cast(ScaledLowerGamma, FUNCTIONS[f"scaled_{self.name}"]).times_power
        return lambda a, _: gamma_ratio([a]) if bool(x) != self.is_upper else _ZERO

    def second_routes(self, a: mpq, x: mpq) -> dict[str, Real]:
        shares = second_gamma_cdfs(a, x).items() if x else ()
        return {name: gamma_ratio([a]) * (1 - p if self.is_upper else p) for name, p in shares}


class UpperGamma(LowerGamma, name="uppergamma"):
    """Γ(a, x), the same integral from x on."""

    is_upper = True


class LowerShare(LowerGamma, name="gammainc"):
    """P(a, x), for the formulas that have a large number as their shape, and for the verifier."""

    spellings = ()
    target = "gammainc"

    def value(self, a: Real, x: Real) -> Real:
        if not (x and as_value(x).is_finite):
            return mpq(bool(x) != self.is_upper)
        return gamma_tail(a, x, self.is_upper)

    def estimate(self, a: Estimate, x: Estimate) -> Estimate:
        return gamma_tails(a, x).estimate(self.is_upper)

    def derivative(self, which: int, a: Real, x: Real) -> Real | None:
        slope = super().derivative(which, a, x)
        return None if slope is None else slope / gamma_ratio([a])

    def local_formula(self, a: Real, x: Real) -> Callable[..., Real]:
        of = cast(LowerGamma, FUNCTIONS["uppergamma" if self.is_upper else "lowergamma"])
        integral = of.local_formula(a, x)
        return lambda a, x: integral(a, x) / gamma_ratio([a])

    def latex(self, show: Show, a: Any, x: Any) -> str:
        return call_latex("PQ"[self.is_upper], show, a, x)

    def second_routes(self, a: mpq, x: mpq) -> dict[str, Real]:
        return {name: y / gamma_ratio([a]) for name, y in super().second_routes(a, x).items()}


class UpperShare(LowerShare, name="gammaincc"):
    """Q(a, x)."""

    is_upper, target = True, "gammaincc"
