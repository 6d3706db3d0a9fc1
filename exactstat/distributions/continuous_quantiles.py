"""A continuous quantile. Newton's method proposes it, and the tails on its two sides prove it.

The search is in a coordinate t that maps the support onto the real line, and on the log odds of
the tails. Far tails are nearly straight in those two.
"""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import TYPE_CHECKING

from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, hull
from exactstat.arith.enclosures.hypergeometric import log2
from exactstat.arith.errors import NotRational, TooLarge
from exactstat.arith.limits import at_most
from exactstat.arith.tree.algebra import constant, product
from exactstat.arith.tree.elementary import logarithm
from exactstat.arith.tree.functions import Real, as_node, as_real, as_value, plain
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.distributions.continuous import ContinuousDistribution

_FIRST_BITS, _SPARE_BITS = 40, 12
_MOST_STEPS = 400
# A quantile is recognised as a fraction if the denominator has up to half these bits.
_RECOGNISED_BITS = 260


def _near(x: Value, bits: int) -> mpq:
    """A fraction within about a relative 2^-bits of x."""
    return x._decide(bits, lambda y: y.rounded(bits).bounds()[0] if y.is_tight(bits) else None, mpq)


def _exp(t: mpq, bits: int) -> mpq:
    spare = int(abs(t)).bit_length()
    return via_mpfr.exp(enclose_fraction(t, bits + spare + 4), bits).bounds()[0]


class _Search:
    """The t at which P(X <= x(t)) = q."""

    def __init__(self, law: ContinuousDistribution, q: Real) -> None:
        self.law, self.q, self.rest = law, as_value(q), as_value(1 - q)
        self.low, self.high = (x if as_value(x).is_finite else None for x in law._support())
        self.t, self.reached = self._start(), 0

    def _start(self) -> mpq:
        """The mean, where there is one, as a narrow law is hard to find from outside."""
        if self.low is None or self.law._has_moment(mpq(1)) is False:
            return mpq(0)
        mean = self.law._raw_moment(mpq(1))
        odds = (mean - self.low) / (1 if self.high is None else self.high - mean)
        return as_value(odds).log().bounds_to(120)[0]

    def point(self, t: mpq, bits: int) -> tuple[Real, Real]:
        """About x(t) and its slope. Near an end, it is the distance from it that has the bits."""
        if self.low is None:
            grown = _exp(t, bits)
            return (grown - 1 / grown) / 2, (grown + 1 / grown) / 2
        if self.high is None:
            return self.low + (grown := _exp(t, bits)), grown
        small, width = _exp(-abs(t), bits), self.high - self.low
        gap = width * enclose_fraction(small / (1 + small), bits).bounds()[0]
        return self.low + gap if t < 0 else self.high - gap, gap / (1 + small)

    def _step(self, bits: int) -> mpq:
        """Newton's step from the present t."""
        x, slope = self.point(self.t, bits + _SPARE_BITS)
        lower, upper = (as_value(self.law._tail(plain(x), side)) for side in (False, True))
        odds = product(
            [(y.node, mpq(n)) for y, n in ((lower, 1), (upper, -1), (self.q, -1), (self.rest, 1))]
        )
        excess = Value(logarithm(odds)).bounds_to(bits)[0]
        return -excess / _near(self.law._density(plain(x)).value() * slope / (lower * upper), bits)

    def refine(self, bits: int) -> None:
        """To about 2^-bits. A step that leaves what is known to bracket t is a bisection."""
        below: mpq | None = None
        above: mpq | None = None
        for _ in range(_MOST_STEPS):
            if self.reached >= bits:
                return
            work = min(max(_FIRST_BITS, 3 * self.reached), bits) + _SPARE_BITS
            step = self._step(work)
            size = -int(log2(step)) if step else work
            if size < work - _SPARE_BITS:  # then its sign can be trusted
                below, above = (self.t, above) if step > 0 else (below, self.t)
            reach = 2 * abs(self.t) + 4
            t = self.t + max(min(step, reach), -reach)
            if below is not None and above is not None and not below <= t <= above:
                t, size = (below + above) / 2, 0
            self.t = enclose_fraction(t, 2 * work + int(abs(t)).bit_length()).bounds()[0]
            self.reached = max(min(size + size // 2, size + 16, work - 4), 0)

    def enclose(self, bits: int) -> Enclosure:
        self.refine(bits + 4)
        ends = [plain(self.point(self.t + mpq(side, 2**bits), bits + 8)[0]) for side in (-1, 1)]
        # The smaller tail has the digits.
        is_upper = self.rest < self.q
        first, second = (self.law._tail(x, is_upper) for x in (ends[::-1] if is_upper else ends))
        if not first <= (self.rest if is_upper else self.q) <= second:
            self.reached = 0
            raise Imprecise
        return hull([as_node(x).enclosure(bits + 8) for x in ends], bits + 8)


class Quantile(Node, tag="quantile"):
    """The x with P(X <= x) = q, for the law in the data and the child q."""

    __slots__ = ("_search",)

    def is_plainly_positive(self) -> bool:
        return bool(self.data[0]._support()[0] >= 0)

    def enclose(self, bits: int) -> Enclosure:
        if not hasattr(self, "_search"):
            self._search = _Search(self.data[0], as_real(self.children[0]))
        search = copy(self._search)  # so that threads do not share one
        enclosure, self._search = search.enclose(bits), search
        return enclosure

    def definition(self) -> Node | None:
        """The simplest fraction near it, if its tail is exactly q."""
        with suppress(Imprecise, TooLarge, NotRational), at_most(fraction_digits=20_000):
            q = Value(self.children[0]).rational()
            low, high = self.enclosure(_RECOGNISED_BITS).bounds()
            near = Fraction(int(low.numerator), int(low.denominator))
            x = mpq(*near.limit_denominator(2 ** (_RECOGNISED_BITS // 2 - 8)).as_integer_ratio())
            if low <= x <= high and as_value(self.data[0]._tail(x, False)).rational() == q:
                return constant(x)
        return None

    def notation(self) -> str:
        return "x_q"


def continuous_quantile(law: ContinuousDistribution, q: Real) -> Real:
    if q == 0 or q == 1:
        return law._support()[q == 1]
    return Value(Quantile((law,), (as_node(q),)))
