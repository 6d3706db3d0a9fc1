"""The ζ functions of Riemann and Hurwitz, and the harmonic numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any

from gmpy2 import mpq

from exactstat.arith import polynomials
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.arith.enclosures.hurwitz import hurwitz_zeta
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.rational_gammas import stirling_coefficients
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.reading.domains import NO_POLE, REAL
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree import reals
from exactstat.arith.tree.functions import (
    PI,
    Real,
    add_all,
    approximate,
    as_node,
    as_real,
    floor,
    is_whole,
    plain,
    power,
)
from exactstat.arith.tree.node import Node
from exactstat.special.constants import EULER
from exactstat.special.record import FUNCTIONS, Function, Show
from exactstat.special.transforms import zeta_by_its_remainder
from exactstat.special.unary import operand

_ONE, _HALF = mpq(1), mpq(1, 2)
# So many whole steps are written out in a closed form, so that ψ(x + 1) - ψ(x) is seen to be 1/x.
_SHORT_REACH = 1000
# Up to this order, a closed form is in Bernoulli numbers, or in ψ^(n).
_LOW_ORDER = 100
# Above this precision MPFR's ζ is slower than the Euler-Maclaurin formula.
_MOST_MPFR_BITS = 120


def bernoulli_numbers(count: int) -> list[mpq]:
    """B_0 = 1, B_1 = -1/2, …, up to at least B_count."""
    check_terms(count**2 // 4, 4 * count, "Bernoulli numbers of this order")
    numbers = [_ONE, -_HALF]
    for k, (above, below) in enumerate(islice(stirling_coefficients(), count // 2), 1):
        numbers += mpq(above * 2 * k * (2 * k - 1), below), mpq(0)
    return numbers


def power_sum(s: int, start: mpq, count: int) -> mpq:
    """Σ (start + n)^-s over n < count, exactly."""
    check_fraction(count * abs(s) * height(abs(start) + count) // 2)
    check_terms(4 * count)
    return reals.folded(operator.add, [(start + n) ** -s for n in range(count)] or [mpq(0)])


def finite_part(s: Real, a: Real) -> Real:
    """ζ(s, a). At s = 1 it is -ψ(a), whose differences are still the sums of 1/(a + n)."""
    if type(s) is mpq and s == 1:
        return -FUNCTIONS["polygamma"].call(0, a)
    return zeta.value(s, a)


def by_reflection(s: mpq, a: Real) -> Real:
    """The finite part for a whole s and a < 0. The terms left of 0 are a sum from 1 - a down."""
    f = plain(a - floor(a))
    left = finite_part(s, plain(1 - f)) - finite_part(s, plain(1 - a))
    return plain(finite_part(s, f) + (-left if s % 2 else left))


def by_whole_steps(s: mpq, a: Real) -> Real | None:
    """The finite part for a whole s > 0, from the a in (0, 1] that is a few whole steps away."""
    if not isinstance(a, mpq) or abs(steps := -floor(-a) - 1) > _SHORT_REACH:
        return None
    start = a - steps
    between = power_sum(int(s), min(a, start), abs(steps))
    if start == 1:
        base = EULER if s == 1 else zeta.value(s)
    elif start == _HALF and s == 1:
        base = EULER + 2 * FUNCTIONS["log"](mpq(2))
    elif start == _HALF:
        base = (reals.power(mpq(2), s) - 1) * zeta.value(s)
    elif steps or s > _LOW_ORDER:
        base = finite_part(s, start)
    else:
        return None
    return base - between if steps > 0 else base + between


def enclose_finite_part(s: Node, a: Node, bits: int) -> Enclosure:
    if not a.positive and isinstance(order := as_real(s), mpq) and approximate(as_real(a)) < 0:
        return as_node(by_reflection(order, as_real(a))).enclosure(bits)
    return hurwitz_zeta(operand(s, bits), operand(a, bits), bits)


def _at_no_positive_order(s: mpq, a: Real) -> Real:
    """ζ(1 - n, a) = -B_n(a)/n."""
    n = int(1 - s)
    numbers = bernoulli_numbers(n)
    if isinstance(a, mpq):
        check_fraction(n * height(a))
    coefficients = [math.comb(n, k) * numbers[n - k] for k in range(n + 1)]
    return plain(-polynomials.at(coefficients, a) / n)


def _by_functional_equation(s: Real, a: Real = _ONE) -> Real:
    """Riemann's ζ(s) = 2 (2π)^(s-1) sin(πs/2) Γ(1 - s) ζ(1 - s)."""
    wave, other = FUNCTIONS["sin"](PI * s / 2), plain(1 - s)
    return reals.multiply(2 * (2 * PI) ** -other, wave, FUNCTIONS["gamma"](other), zeta.call(other))


class Zeta(Function, name="zeta"):
    """ζ(s, a) = Σ (a + n)^-s over n >= 0, continued to every real s but 1. a is 1 if left out."""

    arguments, optional = {"s": REAL, "a": REAL}, 1

    def check(self, s: Real, a: Real = _ONE) -> None:
        super().check(s, a)
        if s == 1:
            raise DomainError("ζ has a pole at s = 1")
        if a <= 0 and not is_whole(s := reals.settled(s)):
            raise refusal("a", a, "must be greater than 0, unless s is a whole number")
        if a <= 0 < s:
            NO_POLE.check("a", a)

    def value(self, s: Real, a: Real = _ONE) -> Real:
        s, a = plain(s), plain(a)
        if type(a) is mpq and a == 1:
            if not (is_whole(s) and s <= 0):
                return self.call(s)
            if s < -_LOW_ORDER:
                return self.call(s) if s % 2 else mpq(0)
        elif a <= 0:
            s = reals.settled(s)
        return _at_no_positive_order(s, a) if is_whole(s) and s <= 0 else self.call(s, a)

    def enclose(self, bits: int, s: Node, a: Node | None = None) -> Enclosure:
        if a is not None:
            return enclose_finite_part(s, a, bits)
        around = s.enclosure(bits + 8)
        if around.high < 0 and around.magnitude > 3:
            return as_node(_by_functional_equation(as_real(s))).enclosure(bits)
        excess = total([around, ONE.negated()], bits)
        if bits <= _MOST_MPFR_BITS and excess.low > 0 and -8 < excess.magnitude < 20:
            # |ζ'(s)| <= 1/(s - 1)² + 1
            steepest = 2 * max(excess.reciprocal(8).magnitude, 0) + 1
            return via_mpfr.with_slope("zeta", around, steepest, bits)
        return hurwitz_zeta(operand(s, bits), _ONE, bits)

    def closed_form(self, s: Real, a: Real = _ONE) -> Real | None:
        if not is_whole(s) or s > _LOW_ORDER:
            return self.value(s, a)
        if s <= 0:
            return _at_no_positive_order(s, a)
        n = int(s)
        if type(a) is not mpq or a != 1:
            return FUNCTIONS["polygamma"].call(n - 1, a) * mpq((-1) ** n, math.factorial(n - 1))
        if n % 2:
            return self.call(s)
        return PI**n * abs(bernoulli_numbers(n)[n]) * mpq(1 << n - 1, math.factorial(n))

    def derivative(self, which: int, s: Real, a: Real = _ONE) -> Real | None:
        if not which:
            return None
        return -_ONE if type(s) is mpq and not s else -s * self(s + 1, a)

    def local_formula(self, s: Real, a: Real = _ONE) -> Callable[..., Real] | None:
        if not isinstance(a, mpq) or a <= 0:
            return None
        if a == 1 and s <= -_HALF:
            return _by_functional_equation
        return zeta_by_its_remainder if s > -1 else None


@cache
def _term_by_term(count: int) -> Callable[..., Real]:
    return lambda _, m: add_all([power(mpq(k + 1), -m) for k in range(count)])


def _zeta_less_its_tail(n: Real, m: Real) -> Real:
    return zeta.call(m) - zeta.call(m, n + 1)


class Harmonic(Function, name="harmonic"):
    """1 + 2^-m + … + n^-m, continued to a real n as ζ(m) - ζ(m, n + 1). m is 1 if left out."""

    arguments, optional = {"n": REAL._replace(infinite=True), "m": REAL}, 1

    def check(self, n: Real, m: Real = _ONE) -> None:
        super().check(n, m)
        if n <= -1 and (n == -math.inf or not is_whole(reals.settled(m))):
            raise refusal("n", n, "must be above -1, unless it is finite and m is a whole number")
        if m > 0 and n <= -1 and reals.is_pole(n):
            raise refusal("n", n, "must not be -1, -2, …, where the harmonic numbers have poles")

    def _by_zeta(self, n: Real, m: Real) -> Real:
        whole = EULER if type(m) is mpq and m == 1 else zeta.value(m)
        return plain(whole - finite_part(m, plain(n + 1)))

    def value(self, n: Real, m: Real = _ONE) -> Real:
        if n == math.inf:
            return zeta.value(m) if m > 1 else n
        m = _ONE if m == 1 else plain(m)
        if is_whole(m) and m <= 0:
            return self._by_zeta(n, m)
        if is_whole(n) and 0 <= n <= 32 and (is_whole(m) or n <= 8):
            return reals.add(*[reals.power(mpq(k + 1), -m) for k in range(int(n))])
        return self.call(n) if type(m) is mpq and m == 1 else self.call(n, m)

    def enclose(self, bits: int, n: Node, m: Node | None = None) -> Enclosure:
        order = _ONE if m is None else as_real(m)
        return as_node(self._by_zeta(as_real(n), order)).enclosure(bits)

    def closed_form(self, n: Real, m: Real = _ONE) -> Real | None:
        if is_whole(n) and is_whole(m) and n >= 0:
            return power_sum(int(m), _ONE, int(n))
        return self._by_zeta(n, m)

    def derivative(self, which: int, n: Real, m: Real = _ONE) -> Real | None:
        slope = None if which else zeta.derivative(1, m, n + 1)
        return None if slope is None else -slope

    def local_formula(self, n: Real, m: Real = _ONE) -> Callable[..., Real] | None:
        if is_whole(n) and 0 <= n <= _LOW_ORDER:
            return _term_by_term(int(n))
        return None if m == 1 else _zeta_less_its_tail

    def latex(self, show: Show, n: Any, m: Any = 1) -> str:
        return f"H_{{{show(n)}}}" if m == 1 else f"H_{{{show(n)},{show(m)}}}"


zeta = FUNCTIONS["zeta"]
