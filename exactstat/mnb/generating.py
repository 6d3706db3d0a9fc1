"""E[z^X], the generating function of the failures. At z = e^t it is the MGF."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ZERO, Enclosure, Imprecise, hull, total, within
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.sums import HypergeometricSum
from exactstat.arith.limits import check_limit, check_terms, current_limits
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    cases,
    domain_of,
    equal,
    greater,
    restricted,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    approximate,
    as_node,
    as_real,
    as_value,
    enclose_monotone,
    gamma_ratio,
    is_symbolic,
    power,
    rising,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.summation import Index, Summation
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.mixture import absent_or, weighted
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.failures import Failures

_ZERO, _ONE, _NEAR_ONE = mpq(0), mpq(1), mpq(3, 4)


def _in_z(r: Real, alpha: Real, beta: Real, z: Any) -> Description:
    """P(X = 0) ₂F₁(r, β; α + β + r; z)."""
    terms = HypergeometricSum(
        (Ratio(cast(Any, (r, beta)), cast(Any, (alpha + beta + r, _ONE)), z),)
    )
    return Description(
        [(alpha + r, 1), (alpha + beta, 1), (alpha + beta + r, -1), (alpha, -1)], sum=terms
    )


def _about_one(r: mpq, alpha: mpq, beta: mpq, z: mpq, bits: int) -> Enclosure:
    """Gauss's connection formula, for an α that is not whole."""
    w = 1 - z
    regular = HypergeometricSum((Ratio((r, beta), (1 - alpha, _ONE), w),))
    series = HypergeometricSum((Ratio((alpha + beta, alpha + r), (alpha + 1, _ONE), w),))
    gammas = [(alpha + r, 1), (alpha + beta, 1), (-alpha, 1), (alpha, -1), (r, -1), (beta, -1)]
    # Only a tree takes Γ of a negative number.
    singular = Description(gammas, (), [(w, alpha)], sum=series).value().node
    return total([regular.enclose(bits), singular.enclosure(bits)], bits)


def _enclose(r: mpq, alpha: mpq, beta: mpq, z: mpq, bits: int) -> Enclosure:
    if min(r, alpha, beta, 1 - z) <= 0:
        raise Imprecise
    # So near 1, the two parts seldom cancel.
    is_near = z > _NEAR_ONE and (alpha + beta + r) * (1 - z) < 4 and alpha < 200
    if is_near and not alpha.is_integer():
        result = _about_one(r, alpha, beta, z, bits + 16)
        if result.is_tight(bits - 4):
            return result
    most, formula = 30 * bits + int(alpha), _in_z(r, alpha, beta, z)
    (ratio,) = cast(HypergeometricSum, formula.sum).ratios
    if z < _NEAR_ONE or (ratio.predict_terms(bits + 16, most) < most and ratio.tail_factor(most)):
        return formula.enclose(bits)
    # The value rises with α, so two neighbours enclose a whole α. Their terms cancel.
    step = mpq(1, 2**bits) if alpha.is_integer() else _ZERO
    return hull([_about_one(r, a, beta, z, 2 * bits) for a in {alpha - step, alpha + step}], bits)


class BetaGenerating(Node, tag="beta-generating"):
    """E[z^X] under Beta mixing, of the children r, α, β and z < 1."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def definition(self) -> Node:
        return _in_z(*map(as_real, self.children)).value().node

    def enclose(self, bits: int) -> Enclosure:
        """At the lower end of z, and over the rest by convexity.

        In t = log z, log G is convex and 0 at 0. So it rises by at most |log G| Δt/|t|, which is
        at most ε = |log G| Δz/(z (1 - z)), and for ε <= 1 the factor is below 1 + 2ε.
        """
        *shapes, z = self.children
        around = z.enclosure(bits)
        if around.magnitude < -4 * bits:
            return self.definition().enclosure(bits)  # z is too small to write as a fraction
        low, high = (z.number,) * 2 if type(z) is Constant else around.bounds()
        at = partial(_enclose, z=low, bits=bits)
        result = enclose_monotone(at, shapes, (False, True, False), bits) if low > 0 else ZERO
        log_size = 1 - result.exponent - result.low.bit_length()
        if result.low <= 0 or high >= 1 or (rise := log_size * (high - low) / (low - low**2)) > 1:
            raise Imprecise
        return result._replace(high=result.high + (2 * rise * result.high).__ceil__())


class PowerSeries(Node, tag="pmf-power-series"):
    """Σ P(X = k) z^k, of the children r and z, for the law in its data.

    With w = (1 - the law's lowest u) z, term k is at most the law's mass times (r)_k w^k / k!.
    """

    __slots__ = ()

    @property
    def failures(self) -> Failures:
        return Failures(as_real(self.children[0]), self.data[0])

    def notation(self) -> Node:
        index = Index()
        term = self.failures._mass(Value(index)) * power(Value(self.children[1]), Value(index))
        return Summation((), (term.node, index))

    def enclose(self, bits: int) -> Enclosure:
        x, z = self.failures, self.children[1]
        r = as_value(x._r).bounds(20)[1]
        w = ((1 - x._law._lowest()) * Value(z)).node.enclosure(bits)
        most = w.bounds()[1] if w.magnitude > -bits else mpq(1, 2**bits)
        bound = Ratio((r,), (mpq(1),), most)
        terms = bound.predict_terms(bits, current_limits().terms)
        check_terms(terms * (1000 + terms), bits, "the series of this generating function")
        if (tail_factor := bound.tail_factor(terms)) is None:
            raise Imprecise
        rest = rising(r, mpq(terms)) / gamma_ratio([terms + 1]) * power(most, terms)
        rest *= (1 + tail_factor) * x._law._expectation(_ZERO, _ZERO)
        table = x._mass_table(range(terms))
        result = ZERO
        for k in reversed(range(terms)):
            mass = table.value(k) if table else x._mass(mpq(k))
            result = total([result.times(z.enclosure(bits), bits), mass.node.enclosure(bits)], bits)
        return total([result, within(rest.node.enclosure(bits).magnitude)], bits)


def _of_part(r: Real, law: MixingLaw, z: Value) -> Real:
    if isinstance(law, PointMass):
        return power(law._point / (1 - (1 - law._point) * z), r)
    if isinstance(law, Beta):
        return Value(BetaGenerating((), tuple(map(as_node, (r, *law._shapes, z)))))
    node = PowerSeries((law,), (as_node(r), z.node))
    node.symbolic |= law._symbolic
    return Value(node)


def _holds(law: MixingLaw, t: Real) -> Condition:
    """Where the formula of a part holds: e^t (1 - u) < 1 for all but a null set of its u."""
    low = law._lowest()
    if not isinstance(law, PointMass) and not low:
        return at_least(0, t)
    return (not is_symbolic(t) and t < 0) or greater(1, (1 - low) * as_value(t).exp())


def mgf(x: Failures, given: Any) -> Real:
    """E[exp(t (X + least))], where that is finite."""
    t, least = read_real("t", given), x._least
    parts = x._law._parts()
    z = as_value(t).exp()
    if not is_symbolic(t):
        if not t:
            return mpq(1)
        check_limit(
            "guard_digits", -as_value(t).node.enclosure(64).magnitude * 3 // 10, "a t this near 0"
        )
    converges = all_of(absent_or(w, _holds(part, t)) for w, part in parts)
    if converges is False:
        lows = [low for _, part in parts if not is_symbolic(low := part._lowest())]
        low = min(lows, key=approximate)
        rule = f"must be below {-as_value(1 - low).log()}" if low else "must not be above 0"
        raise refusal("t", t, f"{rule}, as the mixing law reaches down to u = {as_value(low)}")
    terms = [
        weighted(w, as_value(_of_part(x._r, part, z)), partial(_holds, part, t))
        for w, part in parts
    ]
    value = as_value(t * least).exp() * (terms[0] if len(terms) == 1 else add_all(terms))
    # At t = 0 the formula of an atom at u = 0 is 0/0. The value is 1, but it has no derivative.
    atoms = [part._point for _, part in parts if isinstance(part, PointMass)]
    is_at_zero = all_of([equal(t, 0), any_of(equal(point, 0) for point in atoms)])
    return restricted(cases((value, converges), (power(0, t * t), is_at_zero)), domain_of(t))
