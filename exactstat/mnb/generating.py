"""E[z^X], the generating function of the failures. At z = e^t it is the MGF."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.enclosure import ZERO, Enclosure, Imprecise, hull, total, within
from exactstat.arith.functions import (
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
    series,
)
from exactstat.arith.hypergeometric import Ratio
from exactstat.arith.limits import check_limit, check_terms, current_limits
from exactstat.arith.node import Node
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta.law import Beta
from exactstat.beta.unit_law import UnitLaw
from exactstat.mnb.laws.point_mass import PointMass
from exactstat.mnb.probabilities import Failures

_ZERO = mpq(0)


def _about_zero(r: Real, alpha: Real, beta: Real, z: Real) -> Value:
    first = gamma_ratio([alpha + r, alpha + beta], [alpha + beta + r, alpha])
    return first * series([r, beta], [alpha + beta + r, 1], z)


def _about_one(r: mpq, alpha: mpq, beta: mpq, z: mpq) -> Value:
    """Gauss's connection formula, for an α that is not whole."""
    w = 1 - z
    factor = gamma_ratio([alpha + r, alpha + beta, -alpha], [alpha, r, beta]) * power(w, alpha)
    singular = factor * series([alpha + beta, alpha + r], [alpha + 1, 1], w)
    return series([r, beta], [1 - alpha, 1], w) + singular


class BetaGenerating(Node, tag="beta-generating"):
    """E[z^X] under Beta mixing, of the children r, α, β and z < 1."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def definition(self) -> Node:
        return _about_zero(*map(as_real, self.children)).node

    def enclose(self, bits: int) -> Enclosure:
        def at(r: mpq, alpha: mpq, beta: mpq, z: mpq) -> Enclosure:
            if min(r, alpha, beta, 1 - z) <= 0:
                raise Imprecise
            patience = 30 * bits + int(alpha)
            ratio = Ratio((r, beta), (alpha + beta + r, mpq(1)), z)
            direct = ratio.predict_terms(bits + 16, patience)
            if z < mpq(3, 4) or (direct < patience and ratio.tail_factor(patience)):
                return _about_zero(r, alpha, beta, z).node.enclosure(bits)
            # The value rises with α, so two neighbours enclose a whole α. Their terms cancel.
            step = mpq(1, 2**bits) if alpha.is_integer() else _ZERO
            sides = {alpha - step, alpha + step}
            return hull([_about_one(r, a, beta, z).node.enclosure(2 * bits) for a in sides], bits)

        if self.children[3].enclosure(bits).magnitude < -4 * bits:
            return self.definition().enclosure(bits)  # z is too small to write as a fraction
        return enclose_monotone(at, self.children, (False, True, False, True), bits)


class PowerSeries(Node, tag="pmf-power-series"):
    """Σ P(X = k) z^k, of the children r and z, for the law in its data.

    With w = (1 - the law's lowest u) z, term k is at most the law's mass times (r)_k w^k / k!.
    """

    __slots__ = ()

    @property
    def failures(self) -> Failures:
        return Failures(as_real(self.children[0]), self.data[0])

    def enclose(self, bits: int) -> Enclosure:
        x, z = self.failures, self.children[1]
        r = as_value(x.r).bounds(20)[1]
        w = ((1 - x.law.lowest()) * Value(z)).node.enclosure(bits)
        most = w.bounds()[1] if w.magnitude > -bits else mpq(1, 2**bits)
        bound = Ratio((r,), (mpq(1),), most)
        terms = bound.predict_terms(bits, current_limits().terms)
        check_terms(terms * (1000 + terms), bits, "the series of this generating function")
        if (tail_factor := bound.tail_factor(terms)) is None:
            raise Imprecise
        rest = rising(r, mpq(terms)) / gamma_ratio([terms + 1]) * power(most, terms)
        rest *= (1 + tail_factor) * x.law.expectation(_ZERO, _ZERO)
        table = x.pmf_table(range(terms))
        result = ZERO
        for k in reversed(range(terms)):
            mass = table.value(k) if table else x.pmf(mpq(k))
            result = total([result.times(z.enclosure(bits), bits), mass.node.enclosure(bits)], bits)
        return total([result, within(rest.node.enclosure(bits).magnitude)], bits)


def _of_part(r: Real, law: UnitLaw, z: Value) -> Real:
    if isinstance(law, PointMass):
        return power(law.point / (1 - (1 - law.point) * z), r)
    if isinstance(law, Beta):
        return Value(BetaGenerating((), tuple(map(as_node, (r, *law.shapes, z)))))
    node = PowerSeries((law,), (as_node(r), z.node))
    node.symbolic |= law.symbolic
    return Value(node)


def mgf(x: Failures, least: Real, t: Real) -> Real:
    """E[exp(t (X + least))]. A formula holds where that is finite."""
    parts = x.law.parts()
    z = as_value(t).exp()
    if not is_symbolic(t):
        if not t:
            return mpq(1)
        check_limit(
            "guard_digits", -as_value(t).node.enclosure(64).magnitude * 3 // 10, "a t this near 0"
        )
        lows = [low for _, part in parts if not is_symbolic(low := part.lowest())]
        low = min(lows, key=approximate, default=mpq(1))
        if t > 0 and (1 - low) * z >= 1:
            edge = -as_value(1 - low).log()
            rule = f"must be below {edge}" if low else "must not be above 0"
            raise refusal("t", t, f"{rule}, as the mixing law reaches down to u = {as_value(low)}")
    return as_value(t * least).exp() * add_all(w * _of_part(x.r, part, z) for w, part in parts)
