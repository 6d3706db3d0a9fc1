"""P(ρU + μ < V) for independent Beta variables, by integrating Taylor series over panels.

It is P(U < low) + ∫ f(u) S(ρu + μ) du from low to high, where f is U's density, S is V's upper
tail, and ρu + μ runs inside [0, 1]. On a panel each density is a power of the distance from the
panel's anchor, times a kernel that obeys a short recurrence. `docs/proofs.md` has the bounds.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, islice
from operator import mul
from typing import Any, NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, hull, total
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.reading.domains import POSITIVE, REAL
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    Real,
    approximate,
    as_value,
    enclose_monotone,
    floor,
    is_whole,
    plain,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.incomplete_beta import beta_cdf
from exactstat.special.record import Function, Show, call_latex

_ZERO, _ONE = mpq(0), mpq(1)
# A kernel is bounded on a circle of this many times the panel's radius.
_REACH = 3
_ROUGH_BITS = 16


class Kernel(NamedTuple):
    """A Beta density at x + rτ, as `first` · τ^order · (1 + pτ)^a (1 + qτ)^b."""

    first: Description
    order: mpq
    p: mpq
    a: mpq
    q: mpq
    b: mpq

    @classmethod
    def at(cls, alpha: mpq, beta: mpq, x: mpq, r: mpq) -> Kernel:
        """At an end of [0, 1], r must point inward."""
        gammas = [(alpha + beta, 1), (alpha, -1), (beta, -1)]
        first = Description(gammas, (), [(x or r, alpha - 1), (1 - x or -r, beta - 1)])
        order = alpha - 1 if not x else beta - 1 if x == 1 else _ZERO
        return cls(
            first,
            order,
            r / x if x else _ZERO,
            alpha - 1,
            r / (x - 1) if x < 1 else _ZERO,
            beta - 1,
        )

    def log_bound(self) -> mpq | float:
        """A bound on |log kernel| for |τ| <= 3, by |log(1 + z) - z| <= |z|²/(2 (1 - |z|))."""
        bound = _REACH * abs(self.a * self.p + self.b * self.q)
        for slope, exponent in ((self.p, self.a), (self.q, self.b)):
            if (z := _REACH * abs(slope)) >= 1:
                return math.inf
            bound += abs(exponent) * z * z / (2 * (1 - z))
        return bound

    def steps(self) -> Iterator[tuple[mpq, mpq]]:
        """For each n, the c and d with k_{n+1} = c k_n + d k_{n-1}."""
        _, _, p, a, q, b = self
        slope, pair, both = a * p + b * q, p + q, p * q
        return (((slope - n * pair) / (n + 1), both * (a + b + 1 - n) / (n + 1)) for n in count())

    def exactly(self, size: int) -> list[mpq]:
        terms = [_ZERO, _ONE]
        for c, d in islice(self.steps(), size - 1):
            terms.append(c * terms[-1] + d * terms[-2])
        return terms[1:]

    def in_fixed_point(self, size: int, point: int) -> tuple[list[mpz], mpz]:
        """The coefficients in units of 2^-point, and a bound on the sum of their errors."""
        terms, errors = [mpz(0), mpz(1) << point], [mpz(0), mpz(0)]
        for c, d in islice(self.steps(), size - 1):
            (p, q), (r, s) = c.as_integer_ratio(), d.as_integer_ratio()
            terms.append(p * terms[-1] // q + r * terms[-2] // s)
            # Two floors in the term, and two in its bound.
            errors.append(abs(p) * errors[-1] // q + abs(r) * errors[-2] // s + 4)
        return terms[1:], sum(errors, mpz(0))


def _sums(
    f: Sequence[Any], g: Sequence[Any], s: mpq, t: mpq, *, both_ways: bool
) -> tuple[mpq, mpq]:
    """∫ τ^s f(τ) dτ and ∫ τ^s f(τ) ∫_0^τ σ^t g(σ) dσ dτ, over (0, 1) or both ways over (-1, 1).

    With integers, the inner integral's coefficients are floored.
    """
    is_exact = isinstance(g[0], mpq)
    inner = [x / (j + t + 1) if is_exact else floor(x / (j + t + 1)) for j, x in enumerate(g)][::-1]
    size, step = len(f), 1 + both_ways
    first = sum([f[i] / (i + s + 1) for i in range(0, size, step)], _ZERO)
    second = _ZERO
    for n in range(both_ways, size, step):
        second += sum(map(mul, f, inner[size - 1 - n :]), mpz(0)) / (n + s + t + 2)
    return step * first, step * second


class _Problem(NamedTuple):
    alpha: mpq
    beta: mpq
    gamma: mpq
    delta: mpq
    ratio: mpq
    margin: mpq

    @property
    def ends(self) -> tuple[mpq, mpq]:
        low, high = (min(max((v - self.margin) / self.ratio, _ZERO), _ONE) for v in (0, 1))
        return low, high

    def below(self, u: mpq) -> Value:
        return beta_cdf(self.alpha, self.beta, u)

    def beyond(self, u: mpq) -> Value:
        """S(ρu + μ)."""
        return beta_cdf(self.delta, self.gamma, 1 - self.ratio * u - self.margin)

    def kernels(self, anchor: mpq, r: mpq) -> tuple[Kernel, Kernel]:
        v = self.ratio * anchor + self.margin
        return Kernel.at(self.alpha, self.beta, anchor, r), Kernel.at(
            self.gamma, self.delta, v, self.ratio * r
        )

    def narrower_first(self) -> _Problem:
        """The same probability in 1 - V and 1 - U, if V is the narrower, since f sets the panels."""
        alpha, beta, gamma, delta, ratio, margin = self
        spreads = [a * b / ((a + b) ** 2 * (a + b + 1)) for a, b in ((alpha, beta), (gamma, delta))]
        if ratio**2 * spreads[0] <= spreads[1]:
            return self
        return _Problem(delta, gamma, beta, alpha, 1 / ratio, (ratio + margin - 1) / ratio)

    def fraction(self) -> mpq:
        """For whole shapes the kernels are polynomials, and one panel covers all."""
        low, high = self.ends
        size = int(self.alpha + self.beta + self.gamma + self.delta)
        check_fraction(30 * size**2 * (height(self.ratio) + height(self.margin)))
        if low == high:
            return as_value(low).rational()
        f, g = self.kernels(low, r := high - low)
        first, second = _sums(f.exactly(size), g.exactly(size), f.order, g.order, both_ways=False)
        rest = self.beyond(low) * first - self.ratio * r * g.first.value() * second
        return (self.below(low) + r * f.first.value() * rest).rational()

    def _panel(self, a: mpq, b: mpq, bits: int) -> Enclosure | None:
        """The integral from a to b, or None if the series cannot reach so far."""
        low, high = self.ends
        anchor, r = (
            (a, b - a) if a == low else (b, a - b) if b == high else ((a + b) / 2, (b - a) / 2)
        )
        if a == low and b == high:
            return None
        f, g = self.kernels(anchor, r)
        if (bound := f.log_bound() + g.log_bound()) > bits * 0.4 + 8:
            return None
        # The kernels, and their product, lie between 2^-growth and 2^growth on the circle.
        growth = int(bound * mpq(3, 2)) + 1
        size = (bits + growth + growth // 2) * 2 // 3 + 4
        check_terms(size * size // 4, bits, "this probability")
        point = bits + 2 * growth + 3 * size.bit_length()
        (of_f, f_error), (of_g, g_error) = (k.in_fixed_point(size, point) for k in (f, g))
        first, second = _sums(of_f, of_g, f.order, g.order, both_ways=anchor not in (a, b))
        # By Cauchy's estimate a coefficient is below 2^growth/3^n, so those left out add up to less
        # than this many units. The weights bound the reciprocals that integration brings in.
        unit = mpq(2) ** point
        left_out = 2 * unit * 2**growth / _REACH**size
        outer, inner, double = (
            max(1 / x, _ONE) for x in (f.order + 1, g.order + 1, f.order + g.order + 2)
        )
        inner_error = inner * g_error + size
        f_size, inner_size = sum(map(abs, of_f)) + f_error, inner * sum(map(abs, of_g)) + size
        first_error = 2 * (outer * f_error + left_out)
        second_error = 2 * (
            double * (f_size * inner_error + f_error * inner_size) + inner * unit * left_out
        )

        def about(x: mpq, error: mpq, scale: mpq) -> Enclosure:
            return hull(
                [enclose_fraction((x + side * error) / scale, point) for side in (-1, 1)], point
            )

        work = bits + growth + 8
        tail = self.beyond(anchor).node.enclosure(work).times(about(first, first_error, unit), work)
        change = g.first.enclose(work).times(about(second, second_error, unit * unit), work)
        change = change.times(enclose_fraction(-self.ratio * r, work), work)
        return total([tail, change], work).times(
            f.first._replace(factor=abs(r)).enclose(work), work
        )

    def enclose(self, bits: int) -> Enclosure:
        """Halve the range, heaviest part first, until each part is a panel or is negligible."""
        low, high = self.ends
        result = self.below(low).node.enclosure(bits)

        @cache
        def rough(u: mpq) -> tuple[Enclosure, ...]:
            below = self.below(u)
            return tuple(x.node.enclosure(_ROUGH_BITS) for x in (below, 1 - below, self.beyond(u)))

        def part(a: mpq, b: mpq) -> tuple[int, mpq, mpq]:
            """Minus a magnitude that the integral from a to b is below, as S falls."""
            mass = min(rough(b)[0].magnitude, rough(a)[1].magnitude)
            return -mass - rough(a)[2].magnitude, a, b

        waiting = [part(low, high)] if low < high else []
        for steps in count():
            if not waiting:
                return result
            largest = len(waiting).bit_length() - waiting[0][0]
            if result.low > 0 and largest < result.magnitude - bits:
                return total([result, Enclosure(mpz(0), mpz(1), largest)], bits + 8)
            check_terms(steps * (1000 + bits * bits // 4), what="this probability")
            _, a, b = heapq.heappop(waiting)
            if (panel := self._panel(a, b, bits)) is not None:
                result = total([result, panel], bits + 16)
            else:
                for half in (a, (a + b) / 2), ((a + b) / 2, b):
                    heapq.heappush(waiting, part(*half))
        raise AssertionError


class ShiftedOrder(Function, name="ShiftedOrder"):
    """P(ρU + μ < V), for U ~ Beta(α, β) and V ~ Beta(γ, δ)."""

    arguments = {
        **dict.fromkeys(["alpha", "beta", "gamma", "delta", "ratio"], POSITIVE),
        "margin": REAL,
    }
    spellings = ()

    def value(self, *numbers: Real) -> Real:
        """One above about a half is held as 1 less the opposite one."""
        alpha, beta, gamma, delta, ratio, margin = numbers
        if margin >= 1 or ratio + margin <= 0:
            return mpq(margin < 1)
        if (
            approximate(plain(ratio * alpha / (alpha + beta) + margin - gamma / (gamma + delta)))
            >= 0
        ):
            return self.call(*numbers)
        return 1 - self.call(gamma, delta, alpha, beta, 1 / ratio, -margin / ratio)

    def enclose(self, bits: int, *arguments: Node) -> Enclosure:
        def at(*numbers: mpq) -> Enclosure:
            if min(numbers[:5]) <= 0:
                raise Imprecise
            return _Problem(*numbers).narrower_first().enclose(bits)

        return enclose_monotone(at, arguments, (False, True, True, False, False, False), bits)

    def closed_form(self, *numbers: Any) -> Real | None:
        is_whole_case = all(map(is_whole, numbers[:4])) and {type(x) for x in numbers} == {mpq}
        return _Problem(*numbers).fraction() if is_whole_case else None

    def latex(self, show: Show, *arguments: Any) -> str:
        *shapes, ratio, margin = arguments
        u, v = (call_latex(r"\mathrm{Beta}", show, *shapes[i : i + 2]) for i in (0, 2))
        scaled = u if ratio == 1 else f"{show(ratio, True)} {u}"
        return rf"P\left({scaled}{'' if margin == 0 else f' + {show(margin, True)}'} < {v}\right)"
