"""A continuous quantile. Floats or Newton's method propose it, and enclosed tails prove it.

Where floats give a good guess, `expansion.py` corrects it. Otherwise the search is in a coordinate
t that maps the support onto the real line, and on the log odds of the tails. Far tails are nearly
straight in those two. The tails on the two sides of its result are the proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import TYPE_CHECKING

from gmpy2 import isqrt, mpq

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
from exactstat.distributions.quantiles.expansion import from_guess
from exactstat.distributions.quantiles.guesses import about_the_mode
from exactstat.special.with_exp import tree

if TYPE_CHECKING:
    from exactstat.distributions.continuous import ContinuousDistribution

_FIRST_BITS, _SPARE_BITS = 40, 12
_MOST_STEPS = 400
# A quantile is recognised as a fraction if the denominator has up to half these bits.
_RECOGNISED_BITS = 260
# Above this precision, a guess is the quantile itself at a quarter of the bits.
_FROM_A_DOUBLE = 400
# SciPy's inverses are asked only well inside the range of doubles.
_LEAST_LEVEL, _LEAST_SHAPE, _MOST_SHAPE = 1e-100, mpq(1, 1000), mpq(10**30)
# Beyond this t, e^t is not written as a fraction.
_FARTHEST_FRACTION = 7000


def _near(x: Value, bits: int) -> mpq:
    """A fraction within about a relative 2^-bits of x."""
    return x._decide(bits, lambda y: y.rounded(bits).bounds()[0] if y.is_tight(bits) else None, mpq)


def _exp(t: mpq, bits: int) -> Real:
    if abs(t) > _FARTHEST_FRACTION:
        return Value(t).exp()
    spare = int(abs(t)).bit_length()
    return via_mpfr.exp(enclose_fraction(t, bits + spare + 4), bits).bounds()[0]


def _reach(t: mpq) -> mpq:
    """How far out one step may go. Only a tail that falls as a power has its root far away."""
    return 2 * max(t, mpq(0)) + 4 if t < 64 else t * t


def _between(low: mpq, high: mpq) -> mpq:
    if low * high > 1 and max(low / high, high / low) > 4:
        return mpq(isqrt(int(low * high))) * (1 if low > 0 else -1)
    return (low + high) / 2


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
            grown = _exp(abs(t), bits)
            shrunk = 1 / grown if isinstance(grown, mpq) else mpq(0)
            return plain((grown - shrunk) / (2 if t > 0 else -2)), (grown + shrunk) / 2
        if self.high is None:
            return plain(self.low + (grown := _exp(t, bits))), grown
        small = _exp(-abs(t), bits)
        share = _near(as_value(small / (1 + small)), bits) if isinstance(small, mpq) else small
        gap = (self.high - self.low) * share
        return plain(self.low + gap if t < 0 else self.high - gap), gap * (1 - share)

    def _step(self, bits: int) -> mpq:
        """Newton's step from the present t, to 2^-bits of the larger of itself and 1."""
        x, speed = self.point(self.t, bits + _SPARE_BITS)
        lower, upper = (as_value(self.law._tail(x, side)) for side in (False, True))
        odds = product(
            [(y.node, mpq(n)) for y, n in ((lower, 1), (upper, -1), (self.q, -1), (self.rest, 1))]
        )
        rise = product([(y.node, mpq(-1)) for y in (lower, upper)])
        slope = _near(tree(self.law._density(x)) * speed * Value(rise), bits)
        return -Value(logarithm(odds)).bounds_to(bits + max(-int(log2(slope)), 0))[0] / slope

    def refine(self, bits: int) -> None:
        """To about 2^-bits. Once t is bracketed, a step that makes no progress is a bisection."""
        below: mpq | None = None
        above: mpq | None = None
        strides: list[mpq] = []
        for _ in range(_MOST_STEPS):
            if self.reached >= bits:
                return
            work = min(max(_FIRST_BITS, 3 * self.reached), bits) + _SPARE_BITS
            step = self._step(work)
            size = -int(log2(step)) if step else work
            if size < work - _SPARE_BITS:  # then its sign can be trusted
                below, above = (self.t, above) if step > 0 else (below, self.t)
            t = max(min(self.t + step, _reach(self.t)), -_reach(-self.t))
            if below is not None and above is not None and size < work - _SPARE_BITS:
                is_slow = len(strides) > 1 and 2 * abs(step) > strides[-2]
                if is_slow or not below <= t <= above:
                    t, size = _between(below, above), 0
            strides.append(abs(t - self.t))
            self.t = enclose_fraction(t, 2 * work + int(abs(t)).bit_length()).bounds()[0]
            self.reached = max(min(size + size // 2, size + 16, work - 4), 0)
        raise TooLarge(f"this quantile of {self.law!r} is not found in {_MOST_STEPS} steps")

    def enclose(self, bits: int) -> Enclosure:
        self.refine(bits + 4)
        ends = [self.point(self.t + mpq(side, 2**bits), bits + 8)[0] for side in (-1, 1)]
        # The smaller tail has the digits.
        is_upper = self.rest < self.q
        first, second = (self.law._tail(x, is_upper) for x in (ends[::-1] if is_upper else ends))
        if not first <= (self.rest if is_upper else self.q) <= second:
            self.reached = 0
            raise Imprecise
        bits += int(abs(self.t)).bit_length()  # which e^t loses
        return hull([as_node(x).enclosure(bits + 8) for x in ends], bits + 8)


def _by_scipy(law: ContinuousDistribution, level: mpq, upper: bool) -> mpq | None:
    is_modest = all([_LEAST_SHAPE <= x <= _MOST_SHAPE for x in law._values])
    if not is_modest or (near := float(level)) <= _LEAST_LEVEL:
        return None
    import numpy as np
    from scipy import special

    with np.errstate(all="ignore"):
        near = float(law._near_quantile(special, float, near, upper))
    return mpq(near) if math.isfinite(near) else None


def _by_expansion(
    law: ContinuousDistribution, q: Real, bits: int, enclose: Callable[[int], Enclosure]
) -> Enclosure | None:
    """`enclose` gives the same quantile at a lower precision."""
    if type(q) is not mpq or any([type(x) is not mpq for x in law._values]):
        return None
    if (log_slope := law._log_slope()) is None:
        return None
    upper = 2 * q > 1
    level = 1 - q if upper else q
    if bits <= _FROM_A_DOUBLE:
        guess = about_the_mode(log_slope, q) or _by_scipy(law, level, upper)
    else:
        rough = enclose(bits // 4)
        guess = rough.bounds()[0] if abs(rough.magnitude) < bits else None
    if guess is None or not law._within(guess, closed=False) or guess == law._support()[0]:
        return None
    return from_guess(law, guess, level, upper, bits)


class Quantile(Node, tag="quantile"):
    """The x with P(X <= x) = q, for the law in the data and the child q."""

    __slots__ = ("_search",)

    def is_plainly_positive(self) -> bool:
        return type(low := self.data[0]._support()[0]) is mpq and low >= 0

    def enclose(self, bits: int) -> Enclosure:
        law, q = self.data[0], as_real(self.children[0])
        if quick := _by_expansion(law, q, bits, self.enclose):
            return quick
        if not hasattr(self, "_search"):
            self._search = _Search(law, q)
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


def continuous_quantile(law: ContinuousDistribution, q: Real) -> Value:
    return Value(Quantile((law,), (as_node(q),)))
