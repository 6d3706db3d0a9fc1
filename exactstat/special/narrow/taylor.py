"""The Taylor series of a density, from the recurrence that its differential equation gives.

`docs/proofs-series.md` derives each bound.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, count, islice
from typing import NamedTuple, cast

from gmpy2 import lcm, mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.limits import check_terms

Quadratic = tuple[mpq, mpq, mpq]

_ZERO, _ONE = mpq(0), mpq(1)
# The sum stops at two terms in a row that are below this many units.
_NEGLIGIBLE = 8
# A hypergeometric sum of more terms than this for each bit is slower than a Taylor series.
TERMS_FOR_A_BIT = 16


def magnitude(x: mpq) -> int:
    """An m with |x| < 2^m. For 0 it is far below any that counts."""
    return x.numerator.bit_length() - x.denominator.bit_length() + 1 if x else -(1 << 40)


def _values(polynomial: Iterable[mpq], denominator: mpz) -> Iterator[mpz]:
    """A multiple of a quadratic at 0, 1, 2, …, by its differences."""
    c0, c1, c2 = (c.numerator * (denominator // c.denominator) for c in polynomial)
    counted = cast("Callable[[mpz, mpz], Iterator[mpz]]", count)
    return accumulate(counted(c1 + c2, 2 * c2), initial=c0) if c2 else counted(c0, c1)


class Terms(NamedTuple):
    """Coefficients in units of 2^-point. Their errors, and all that follow, sum to under `error`.

    That still holds if each is divided by a whole number, and floored.
    """

    coefficients: Iterator[mpz]
    point: int
    error: mpz


class Integral(NamedTuple):
    """A polynomial in units of 2^-point, last coefficient first, within `error` for |w| <= 1."""

    coefficients: list[mpz]
    point: int
    error: mpz

    def at(self, w: mpz) -> mpz:
        """At a w in the same units. Each step of Horner's rule loses under 1 of them."""
        result, point = mpz(0), self.point
        for coefficient in self.coefficients:
            result = (result * w >> point) + coefficient
        return result


class Taylor(NamedTuple):
    """g(w) = Σ c_n w^n, where c_0 = 1 and (n + 1)(1 + κn) c_(n+1) = P(n) c_n + Q(n) c_(n-1).

    P is `first` and Q is `second`, by rising powers of n. They are lines, unless κ > 0.
    """

    first: Quadratic
    second: Quadratic
    kappa: mpq = _ZERO

    def scaled(self, r: mpq) -> Taylor:
        """The series of g(rw)."""
        (p0, p1, p2), (q0, q1, q2), square = self.first, self.second, r * r
        return Taylor((p0 * r, p1 * r, p2 * r), (q0 * square, q1 * square, q2 * square), self.kappa)

    def unit(self) -> int:
        """A u such that, in units of 2^u, log g has a slope and a curvature of about 1 or less."""
        return -max(magnitude(self.first[0]) - 2, magnitude(self.second[0]) >> 1)

    def reach(self, bits: int) -> mpq:
        """A short w > 0 by which a g that falls from the start is likely to be below 2^-bits."""
        unit = mpq(2) ** self.unit()
        slope, curvature = float(abs(self.first[0]) * unit), float(abs(self.second[0]) * unit**2)

        def root(fall: float) -> float:
            return 2 * fall / (slope + math.sqrt(slope * slope + 2 * curvature * fall))

        # A parabola is off by a share of the fall that grows as a singularity comes nearer.
        fall = (bits + 2) * math.log(2)
        nearness = root(fall) * float(min(abs(self.first[1]) * unit, _ONE))
        mantissa, exponent = math.frexp(root(fall * (1 + nearness)))
        return math.ceil(mantissa * 128) * unit * mpq(2) ** (exponent - 7)

    def _growth(self) -> tuple[int, int]:
        """A bound on |P(n)| + |Q(n)| over (n + 1)(1 + κn), and the bits by which an error grows.

        Let |P(n)|/(1 + κn) <= p + p'n, the same for Q, and θ = p' + q'. Then an error of 1 in one
        coefficient moves them all by at most exp((p + q/2 + θ)/(1 - θ)) together.
        """
        (p, dp), (q, dq) = (
            (abs(c0), max(abs(c1), abs(c2) / self.kappa) if c2 else abs(c1))
            for c0, c1, c2 in (self.first, self.second)
        )
        if 3 * (theta := dp + dq) > 1:
            raise Imprecise
        return int(p + q) + 2, int(13 * (p + q / 2 + theta) / (9 * (1 - theta))) + 1

    def terms(self, bits: int) -> Terms:
        """With an error below 2^-bits, for a g whose singularities are far from the unit disc."""
        steepest, growth = self._growth()
        most = 8 * (bits + growth + 16)
        # Each step floors once, and to stop is to make two errors of under `steepest` last terms.
        error = mpz(2 * most + 2 * _NEGLIGIBLE * steepest + 2) << growth
        point = bits + error.bit_length()
        divisor = _ONE, 1 + self.kappa, self.kappa
        common = lcm(*[c.denominator for c in (*self.first, *self.second, self.kappa)])
        check_terms(most * (1 + common.bit_length() // 1000), point, "the Taylor series")
        steps = zip(*[_values(c, common) for c in (self.first, self.second, divisor)], strict=False)

        def coefficients() -> Iterator[mpz]:
            before, last, high, low = mpz(0), mpz(1) << point, mpz(_NEGLIGIBLE), mpz(-_NEGLIGIBLE)
            for p, q, r in islice(steps, most):
                yield last
                if low < last < high and low < before < high:
                    return
                before, last = last, (p * last + q * before) // r
            raise Imprecise

        return Terms(coefficients(), point, error)

    def integral(self, bits: int) -> Integral:
        """∫ g from 0 to w. The error is doubled, to cover Horner's rule and the rounding of w."""
        coefficients, point, error = self.terms(bits)
        integrated = [c // n for n, c in enumerate(coefficients, 1)]
        return Integral([*reversed(integrated), mpz(0)], point, 2 * error)

    def mass(self, bits: int, *, centred: bool = False) -> Enclosure:
        """For a log-concave law, all the mass from a start upward, over the density at the start.

        That is w = -1 if `centred`, and else w = 0. The series gives the mass up to w = 1. What
        lies beyond is at most g(1) times the length so far, once g has fallen by a factor of e.
        """
        # About a centre, g is large at the start, and fewer places give as many bits of it.
        rise = int(-4 * (self.first[0] - self.second[0] / 2) / 3) if centred else 0
        coefficients, point, error = self.terms(bits - min(max(rise, 0), bits // 2))
        sums, integrals = [mpz(0), mpz(0)], [mpz(0), mpz(0)]
        for n, c in enumerate(coefficients):
            sums[n & 1] += c
            integrals[n & 1] += c // (n + 1)
        if centred:
            length, start, within = 2, sums[0] - sums[1], 2 * integrals[0]
        else:
            length, start, within = 1, mpz(1) << point, integrals[0] + integrals[1]
        if 3 * (end := sums[0] + sums[1] + error) > start - error:
            raise Imprecise
        mass = Enclosure(within - length * error, within + length * (error + end), 0)
        return mass.times(Enclosure(start - error, start + error, 0).reciprocal(bits), bits)

    def mass_onward(self, bits: int) -> Enclosure:
        """∫ g from 0 upward, for a g that falls from there."""
        reach = self.reach(work := with_spare(bits))
        return self.scaled(reach).mass(work).scaled(reach.numerator, reach.denominator, bits)


def with_spare(bits: int) -> int:
    """The precision for `mass`, whose result may be as small a share of its reach as 1/bits."""
    return bits + bits.bit_length()
