"""Series whose terms fall only like a power of n. `docs/proofs-series.md` derives the method.

The series is Σ t_n P(n), where t_0 = 1 and t_(n+1)/t_n = z A(n)/B(n) for monic polynomials A and
B of one degree, and |z| <= 1. Its head is summed. Its tail is made to telescope, but for a
residual that falls like a high power of n and is bounded.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, chain, islice, repeat
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, total, within
from exactstat.arith.enclosures.operands import (
    Enclosed,
    Operand,
    double,
    enclosed,
    is_positive,
    largest,
    upper_bound,
)
from exactstat.arith.enclosures.transforms import common_denominator
from exactstat.arith.limits import check_terms
from exactstat.arith.polynomials import Polynomial, at, in_newton_basis, plus, scaled, shifted

# So many terms of the head are summed exactly, before they are rounded.
_BLOCK = 24
_COST_OF_ENCLOSING = 20


def _values(p: Polynomial) -> Iterator[Operand]:
    """p(0), p(1), …, by adding up its differences. Whole coefficients give integers."""
    *firsts, last = (
        x * math.factorial(j) if type(x) is Enclosed else x.numerator * math.factorial(j)
        for j, x in enumerate(in_newton_basis(p, 0, 1))
    )
    values: Iterator[Operand] = repeat(last)
    for first in reversed(firsts):
        values = accumulate(values, initial=first)
    return values


class SlowSeries(NamedTuple):
    """The polynomials A, B and P, and z. The series must converge, and B have no zero at any n."""

    above: Polynomial
    below: Polynomial
    weight: Polynomial
    z: Operand

    @property
    def is_at_one(self) -> bool:
        return type(self.z) is mpq and self.z == 1

    def check_head(self, count: int, bits: int) -> None:
        is_exact = all(type(x) is not Enclosed for x in (self.z, *chain(*self[:3])))
        size = len(self.above) + len(self.weight)
        check_terms(count * size * (1 if is_exact else _COST_OF_ENCLOSING), bits)

    def head(self, count: int, bits: int) -> tuple[Enclosed, Enclosed]:
        """The sum over n < count, and t_count."""
        self.check_head(count, bits)
        rows = scaled(self.above, self.z), self.below, self.weight
        scale = common_denominator(x for x in chain(*rows) if type(x) is not Enclosed)
        steps = zip(*[_values(scaled(p, scale)) for p in rows], strict=False)
        head, term = enclosed(0, bits), enclosed(1, bits)
        for start in range(0, count, _BLOCK):
            above: Operand = 1
            below: Operand = 1
            partial: Operand = 0
            for p, q, weight in islice(steps, min(_BLOCK, count - start)):
                partial = (partial + above * weight) * q
                above, below = above * p, below * q
            term /= below
            head, term = head + term * partial, term * above
        return head / scale, term

    def disc(self) -> tuple[int, int]:
        """c and R, where the zeros of A and B lie within about R of -c (by Fujiwara's bound)."""
        degree = len(self.above) - 1
        centre = int(upper_bound(self.above[-2] + self.below[-2]) // (2 * degree))
        sizes = [
            largest([coefficient]) / (degree - i)
            for p in (self.above, self.below)
            for i, coefficient in enumerate(shifted(p, -centre)[:-1])
        ]
        return centre, 2 << math.ceil(max([*sizes, 0]))

    def reach(self, bits: int) -> int:
        """How far beyond the zeros the tail should start, for its expansion to fall quickly."""
        gap = 1.0 if self.is_at_one else max(min(double(1 - self.z), 1.0), 1e-30)
        return math.ceil(self._orders(bits) * (len(self.above) + 1) / 4 / gap)

    def _orders(self, bits: int) -> int:
        """The bits to expand to. Terms that rise like n^σ need σ orders before the rest falls."""
        return max(bits, 2 * int(upper_bound(self.above[-2] - self.below[-2])))

    def enclose(self, bits: int) -> Enclosure:
        centre, radius = self.disc()
        work, distance = self._orders(bits) + 16, radius + self.reach(bits)
        while True:
            count = max(distance - centre, 0)
            self.check_head(count, bits)
            if (tail := self._tail(count, count + centre, work)) is not None:
                head, term = self.head(count, work + 2 * count.bit_length())
                return (head + term * tail).around
            distance = 2 * (count + centre)

    def _growth(self, count: int, start: int) -> int | None:
        """A σ >= 0 with 0 < A/B <= 1 + σ/m at every n >= count, where m = start + n - count."""
        above, below = (shifted(p, count) for p in (self.above, self.below))
        if not all(map(is_positive, above + below)):
            return None
        gap = plus(above[:-1], scaled(below[:-1], -1))
        excess = plus(scaled(gap, start), [0, *gap])
        bounds = [upper_bound(x / y) for x, y in zip(excess, below, strict=True)]
        return max(int(math.ceil(max(bounds))), 0)

    def _tail(self, count: int, start: int, bits: int) -> Enclosed | None:
        """The sum from n = count on, over t_count; None if it must start later.

        With v_j(m) = Γ(m)/Γ(m + j), the difference of t B(n - 1) v_j is t Q_j v_(j+1), where
        Q_j = z m A(n) - (m + j) B(n - 1). So multiples of these take v_k, v_(k+1), … out of the
        `residual` in turn.
        """
        growth = self._growth(count, start)
        if growth is None or growth > bits:
            return None
        above, before, weight = (
            shifted(p, count - start - lag)
            for p, lag in ((self.above, 0), (self.below, 1), (self.weight, 0))
        )
        fixed = plus([0, *scaled(above, self.z)], [0, *scaled(before, -1)])
        if self.is_at_one:
            fixed.pop()
        k = 1 - len(weight)
        if start + k < 1:
            return None
        residual = [
            enclosed(c * math.perm(start - 1, i), bits)
            for i, c in enumerate(in_newton_basis(weight, 1, 1))
        ][::-1]
        result = enclosed(0, bits)
        scale = at(before, start)
        while k < 2 * bits:
            if k >= growth + 2:
                if (rest := residual_magnitude(residual, start, k)) == -math.inf:
                    return result
                if rest < largest([result]) - bits + 12:
                    return Enclosed(total([result.around, within(int(rest))], bits), bits)
            result -= eliminate(residual, k, fixed, before, start) * scale
            k += 1
        return None


def eliminate(
    residual: list[Enclosed], k: int, fixed: Polynomial, varying: Polynomial, start: int
) -> Enclosed:
    """Take v_k out of the residual Σ e_i v_(k+i), in place, and give c v_j(start).

    What is taken away is c Q_j v_(j+1), where Q_j = fixed - j·varying, and j is such that this
    begins with v_k. Each e_i is held times its v at the `start`.
    """
    degree = len(fixed) - 1
    j = k + degree - 1
    *lower, lead = in_newton_basis(plus(fixed, scaled(varying, -j)), -j, 1)
    taken = residual.pop(0)
    residual += [enclosed(0, taken.bits)] * (degree - len(residual))
    unit = 1 / lead
    for i, coefficient in enumerate(reversed(lower)):
        last, unit = unit, unit / (start + k + i)
        residual[i] -= taken * (unit * coefficient)
    multiple: Enclosed = taken * last
    return multiple


def residual_magnitude(residual: list[Enclosed], start: int, k: int) -> float:
    """The log2 of a bound on (start + k) Σ |e_i| v_(k+i)(start)."""
    return largest(residual) + (len(residual) * (start + k)).bit_length()
