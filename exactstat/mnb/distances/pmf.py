"""One law's p(y) = C(k) m(r, k), where k counts the failures: its values and bounds on them.

The bounds are derived under "Discs" in docs/proofs-distances.md.
"""

from __future__ import annotations

import math
from functools import cached_property
from itertools import islice
from operator import add

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, hull, total
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    as_node,
    binomial,
    floor,
    gamma_ratio,
    is_whole,
    short_rising,
)
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distances.bounds import ROUGH, absolute, whole_above
from exactstat.mnb.distances.walk import Walk
from exactstat.mnb.distribution import MNB
from exactstat.mnb.failures import Failures

WHAT = "this Hellinger distance"
_SIMPLE = Beta, PointMass


def scaled_terms(first: Enclosure, ratio: Ratio, count: int, bits: int) -> tuple[list[mpz], mpz]:
    """Terms that rise and then fall, in units of 2^-bits, and a bound on the error of each.

    With t_0 = 1, each floor before t_i costs it at most max(1, t_i) units.
    """
    term = mpz(1) << bits
    terms = [term] + [term := term * p // q for p, q in islice(ratio.steps(), count - 1)]
    low, high, exponent = first.on_grid(min(first.exponent, 0))
    top = 2 * max(terms)
    error = (high - low) * top + abs(low) * count * ((top >> bits) + 1)
    shift = min(-exponent, (abs(low) * top + error).bit_length())
    return [low * term >> shift for term in terms], (error >> shift) + 2


class Pmf:
    """The law `d` without its mass at 0, to a precision of `bits`."""

    def __init__(self, d: MNB, bits: int) -> None:
        self.r, self._least, self.bits = d._r, int(d._least), bits
        self.whole = -floor(-self.r)
        self.is_geometric = isinstance(self.r, mpq) and self.r == 1
        self.parts = [(w, part) for w, part in d.mixing._parts() if part != PointMass(0)]
        self.walks = [
            (as_node(w).enclosure(bits), Walk(part, self.r, bits)) for w, part in self.parts
        ]
        # Past k = 0, these are all that is left.
        self.later = [(w, walk) for w, walk in self.walks if walk.law != PointMass(1)]
        # Then no digits are lost in a value of p.
        self.is_positive = all([w.low > 0 and isinstance(x.law, _SIMPLE) for w, x in self.walks])
        self.has_ratios = all([walk.ratio for _, walk in self.later])

    def coefficient(self, k: int | mpq, bits: int) -> Enclosure:
        if is_whole(self.r) and self.r < 200:
            n = self.whole - 1
            return enclose_fraction(short_rising(mpq(k + 1), n) / math.factorial(n), bits)
        work = bits + int(k).bit_length() + 8  # an irrational r must still show beside k
        return binomial(self.r + k - 1, self.r - 1).node.enclosure(work)

    def at(self, y: int | mpq, bits: int) -> Enclosure:
        k = y - self._least
        parts = [
            w.times(walk.anywhere(k, bits), bits) for w, walk in (self.later if k else self.walks)
        ]
        moment = total(parts, bits) if len(parts) > 1 else parts[0]
        return moment if self.is_geometric else moment.times(self.coefficient(k, bits), bits)

    def run(self, y: int, count: int) -> tuple[list[mpz], mpz]:
        """p from y on, in units of 2^-bits, and a bound on the error of each."""
        k, bits = y - self._least, self.bits
        if not self.has_ratios or (not k and len(self.later) < len(self.walks)):
            alone = count if not self.has_ratios else 1
            found = [self.at(y + i, bits).on_grid(-bits) for i in range(alone)]
            rest, error = self.run(y + 1, count - 1) if count > alone else ([], mpz(0))
            return [x.low for x in found] + rest, max(error, *[x.high - x.low for x in found])
        coefficient, runs = self.coefficient(k, bits), []
        for weight, walk in self.later:
            assert walk.ratio is not None and isinstance(self.r, mpq)
            upper, lower, z = walk.ratio
            if not self.is_geometric:
                upper, lower = (*upper, self.r), (*lower, mpq(1))
            first = weight.times(walk.at(k), bits).times(coefficient, bits)
            runs.append(scaled_terms(first, Ratio(upper, lower, z).shifted(k), count, bits))
        terms, error = runs.pop()
        for more, own in runs:
            terms, error = list(map(add, terms, more)), error + own
        return terms, error

    def shifts(self) -> tuple[list[Real], list[Real]]:
        """For one Beta law, the a and the b of p(y+1)/p(y) = Π (y + a)/(y + b)."""
        ((_, law),) = self.parts
        assert isinstance(law, Beta)
        (alpha, beta), r, least = law._shapes, self.r, self._least
        return [r - least, beta - least], [mpq(1 - least), r + alpha + beta - least]

    def beyond(self, y: int, *, betas: bool = True) -> Enclosure:
        """A bound on P(y <= Y < ∞). More successes take longer, so r may be rounded up."""
        k, r = mpq(y - self._least - 1), mpq(self.whole)
        parts = [(w, part) for w, part in self.parts if betas or not isinstance(part, Beta)]
        tails = [abs(w) * Failures(r, part)._tail(k, True) for w, part in parts]
        return absolute(add_all(tails).node.enclosure(ROUGH))

    @cached_property
    def _powers(self) -> tuple[mpq, mpq, mpq] | None:
        """For Beta laws with positive weights: bounds on α + r, and from above on α + β + r."""
        shapes = [walk.law._shapes for _, walk in self.later if isinstance(walk.law, Beta)]
        if not self.is_positive or len(shapes) < len(self.later):
            return None
        lows, highs = zip(
            *[as_node(a + self.r).enclosure(ROUGH).bounds() for a, _ in shapes], strict=True
        )
        return min(lows), max(highs), mpq(max([whole_above(a + b + self.r) for a, b in shapes]))

    def _cannot_cancel(self, k: int, radius: int) -> bool:
        """Whether the arguments of all the parts stay within a half turn."""
        if not self._powers:
            return False
        least, most, shift = self._powers
        spread = most - least + least * min((shift + 1) / (k - 1 - radius), mpq(1))
        return spread * radius < 2 * (k - 1)

    def on_disc(self, centre: int, radius: int) -> Enclosure | None:
        """A bound on |p| over a disc in the complex plane, if p is shown to have no zero there."""
        k = centre - self._least
        if k - radius < 2:
            return None
        bits, laws = ROUGH if self.is_positive else self.bits, [walk.law for _, walk in self.later]

        def parts_at(x: int) -> list[Enclosure]:
            return [weight.times(walk.anywhere(x, bits), bits) for weight, walk in self.later]

        def is_outweighed() -> bool:
            """Whether one Beta law or atom, at its least, exceeds all the rest at their most."""
            i = max(range(len(lefts)), key=lambda i: lefts[i].magnitude)
            weight, walk = self.later[i]
            if not isinstance(walk.law, _SIMPLE):
                return False
            rest = [absolute(x).negated() for x in lefts[:i] + lefts[i + 1 :]]
            return (
                not rest
                or total([weight.times(walk.anywhere(k + radius, bits), bits), *rest], bits).low > 0
            )

        lefts = parts_at(k - radius)
        if not self._cannot_cancel(k, radius) and not is_outweighed():
            middles = parts_at(k)
            if any(x.low <= 0 <= x.high for x in lefts + middles):
                return None
            atoms = [isinstance(law, PointMass) for law in laws]
            if not _has_no_zero(lefts, middles, atoms, bits):
                return None
        top = self.coefficient(k + radius, ROUGH)
        if not is_whole(self.r):
            r, n, near, far = self.r, mpq(self.whole), mpq(k - radius), mpq(k + radius)
            top = gamma_ratio([far + n, near + r], [far + 1, near + n, r]).node.enclosure(ROUGH)
        return total([absolute(x) for x in lefts], ROUGH).times(top, ROUGH)


def _has_no_zero(
    lefts: list[Enclosure], middles: list[Enclosure], atoms: list[bool], bits: int
) -> bool:
    """Whether m(z), with the decay of its largest atom divided out, stays nearer m(c) than 0 is."""
    growth = [x.times(y.reciprocal(ROUGH), ROUGH) for x, y in zip(lefts, middles, strict=True)]
    largest = max(range(len(middles)), key=lambda i: middles[i].magnitude)
    common = growth[largest] if atoms[largest] else ONE
    margin = list(middles)
    for middle, own, is_atom in zip(middles, growth, atoms, strict=True):
        factor = own.times(common, ROUGH)
        if is_atom:
            ratio = own.times(common.reciprocal(ROUGH), ROUGH)
            factor = absolute(hull([ratio, ratio.reciprocal(ROUGH)], ROUGH))
        margin += [absolute(middle), absolute(middle).times(factor, bits).negated()]
    return total(margin, bits).low > 0
