"""Sums whose terms have a rational ratio, exactly or enclosed, by binary splitting."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate, count, islice, repeat, zip_longest
from operator import ge, mul
from typing import NamedTuple, cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total, within
from exactstat.arith.limits import affordable_terms, check_fraction, check_terms, current_limits

Steps = Iterator[tuple[mpz, mpz]]
# Given n, a K with |t_{n+1} + t_{n+2} + …| <= K |t_n|, or None if none is known there.
TailFactor = Callable[[int], "mpq | None"]


_LEAF = 24
_LONG_SUM = 10_000
_LONGEST_LISTED = 4096
_ONE = mpz(1)
_counted = cast("Callable[[mpz, mpz], Iterator[mpz]]", count)


def log2(x: mpq) -> float:
    """An estimate of log2 |x|, for x other than 0 and of any size."""
    shift = x.numerator.bit_length() - x.denominator.bit_length()
    if abs(shift) < 900:
        return math.log2(abs(float(x)))
    return shift


def height(x: mpq) -> int:
    """The bits that x takes to write down."""
    return x.numerator.bit_length() + x.denominator.bit_length()


class Ratio(NamedTuple):
    """The terms t_0 = 1, t_{n+1}/t_n = z Π(upper + n) / Π(lower + n)."""

    upper: tuple[mpq, ...]
    lower: tuple[mpq, ...]
    z: mpq

    def at(self, n: int) -> mpq:
        result = self.z
        for a in self.upper:
            result *= a + n
        for b in self.lower:
            result /= b + n
        return result

    def shifted(self, n: int) -> Ratio:
        """The ratio of the terms from t_n on."""
        return Ratio(tuple(a + n for a in self.upper), tuple(b + n for b in self.lower), self.z)

    def times(self, other: Ratio) -> Ratio:
        return Ratio(self.upper + other.upper, self.lower + other.lower, self.z * other.z)

    def steps(self) -> Steps:
        """Each ratio in turn, as two integers. The loops over n all run in C."""
        upper, lower, scale = self
        for b in lower:
            scale *= b.denominator
        for a in upper:
            scale /= a.denominator
        return zip(_products(scale.numerator, upper), _products(scale.denominator, lower))  # noqa: B905 (both are endless)

    def step_bits(self, n: int | mpz) -> int:
        """A bound on the bits in one step, up to the n-th."""
        return height(self.z) + sum([height(abs(x) + n) for x in self.upper + self.lower])

    def tail_factor(self, n: int, terms: int | None = None) -> mpq | None:
        """A K with |t_{n+1}| + |t_{n+2}| + … <= K |t_n|, if one can be proven.

        With `terms`, the sum ends at t_{terms-1}.
        """
        factor = self.geometric_tail(n)
        if factor is not None and factor < 100:
            return factor
        factors = factor, self.shifted(n)._kummer_tail(), terms and self._finite_tail(n, terms - 2)
        return min([mpq(k) for k in factors if k], default=None)

    def _finite_tail(self, n: int, last: int) -> mpq | None:
        """A tail factor from a bound on the ratios from the n-th to the last, as in a binomial sum.

        While b + m keeps its sign, |a + m|/|b + m| is largest at one end of the range. Factors are
        paired with others of their sign and size, so that their growth cancels.
        """
        if last < n or any((b + n) * (b + last) <= 0 for b in self.lower):
            return None
        bound = abs(self.z)
        for is_negative in (False, True):
            rows = [
                [x for x in row if (x + n < 0) == is_negative] for row in (self.upper, self.lower)
            ]
            for a, b in zip_longest(*[sorted(row, reverse=not is_negative) for row in rows]):
                bound *= max(
                    abs(mpq(1 if a is None else a + m) / (1 if b is None else b + m))
                    for m in (n, last)
                )
        return _geometric_sum(bound)

    def _kummer_tail(self) -> mpq | None:
        """A tail factor for terms that fall like a power of n, with |z| up to 1.

        If g(m) - g(m + 1) t_{m+1}/t_m >= 1 for every m, the whole sum telescopes to at most g(0).
        For a linear g that is a polynomial inequality, which holds if no coefficient is negative.
        """
        excess = sum(self.lower, mpq(-1)) - sum(self.upper, mpq(0))
        if len(self.upper) != len(self.lower) or abs(self.z) > 1 or excess <= 0:
            return None
        if min(self.upper + self.lower) <= 0:
            return None
        slope, shift = 2 / excess, max(self.lower)
        left = _expanded([*self.lower, shift - 1 / slope])
        right = _expanded([*self.upper, shift + 1])
        return slope * shift if all(map(ge, left, right)) else None

    def geometric_tail(self, n: int) -> mpq | None:
        """A tail factor from a bound on every later ratio.

        For b + n > 0 and m >= n, |a + m|/(b + m) is at most max(1, |a + n|/(b + n)).
        """
        lower = sorted([b + n for b in self.lower], reverse=True)
        upper = sorted([abs(a + n) for a in self.upper], reverse=True)
        if len(upper) > len(lower) or (lower and lower[-1] <= 0):
            return None
        bound = abs(self.z)
        for i, b in enumerate(lower):
            bound *= max(upper[i], b) / b if i < len(upper) else 1 / b
        return _geometric_sum(bound)

    def predict_terms(self, bits: int, most: int | mpz) -> int:
        """About how many terms pass before one is 2^-bits of the largest; past `most`, any more."""
        ends = [1 - int(x) for x in self.upper + self.lower if x <= 0 and x.is_integer()]
        end = min(ends, default=math.inf) if self.z else 1
        factors = [(a, 1) for a in self.upper] + [(b, -1) for b in self.lower]
        # A parameter far beyond any n is a constant factor, and may not fit a float.
        moving = [(float(x), sign) for x, sign in factors if abs(x) < 10**18]
        far = [x**sign for x, sign in factors if abs(x) >= 10**18]
        steady = log2(math.prod(far, start=self.z)) if self.z else 0.0
        n, size, peak = 0, 0.0, 0.0
        while n <= most and size > peak - bits:
            if n >> 900:  # it would overflow a float, and is past every limit
                return int(most) + 1
            stride = max(n // 4, 4)
            if n + stride >= end:
                return int(end)
            middle = n + stride // 2
            logs = [sign * math.log2(abs(x + middle) or 1e-16) for x, sign in moving]
            size += stride * sum(logs, steady)
            peak = max(peak, size)
            n += stride
        return n


def _geometric_sum(bound: mpq) -> mpq | None:
    return bound / (1 - bound) if bound < 1 else None


def _expanded(offsets: list[mpq]) -> list[mpq]:
    """The coefficients of Π(m + offset)."""
    coefficients = [mpq(1)]
    for x in offsets:
        coefficients = [
            a + x * b for a, b in zip([mpq(0), *coefficients], [*coefficients, mpq(0)], strict=True)
        ]
    return coefficients


def _products(scale: mpz, offsets: tuple[mpq, ...]) -> Iterator[mpz]:
    """scale·Π(numerator of offset + n), for n = 0, 1, 2, … Two factors take two additions."""
    if not offsets:
        return repeat(scale)
    p, q = scale * offsets[0].numerator, scale * offsets[0].denominator
    if len(offsets) == 1:
        return _counted(p, q)
    r, s = offsets[1].numerator, offsets[1].denominator
    pair = accumulate(_counted(p * s + q * (r + s), 2 * q * s), initial=p * r)
    return pair if len(offsets) == 2 else map(mul, pair, _products(_ONE, offsets[2:]))


def split(steps: Steps, n: int) -> tuple[mpz, mpz, mpz]:
    """Take n steps, and give P, Q, T with t_n = P/Q and t_1 + … + t_n = T/Q."""
    if n > _LEAF:
        p1, q1, t1 = split(steps, n // 2)
        p2, q2, t2 = split(steps, n - n // 2)
        return p1 * p2, q1 * q2, t1 * q2 + p1 * t2
    product = denominator = mpz(1)
    partial = mpz(0)
    for p, q in islice(steps, n):
        product *= p
        denominator *= q
        partial = partial * q + product
    return product, denominator, partial


def exact_sum(ratio: Ratio, terms: int) -> mpq:
    """t_0 + … + t_{terms-1}, with one gcd at the end."""
    check_terms(terms)
    check_fraction((terms - 1) * ratio.step_bits(terms))
    _, denominator, partial = split(ratio.steps(), terms - 1)
    return mpq(denominator + partial, denominator)


def enclose_sum(
    ratio: Ratio, terms: int | None, bits: int, remainder: TailFactor | None = None
) -> Enclosure:
    """Enclose t_0 + … + t_{terms-1}, or the whole series if `terms` is None.

    Blocks of terms are summed exactly, and the sum ends once the rest is proven negligible.
    With a `remainder`, it encloses the quantity that the terms are an expansion of, which is
    within remainder(n)·|t_n| of the sum up to t_n. The expansion need not converge.
    """
    work = bits + 24
    step_bits = ratio.step_bits(bits)
    weight = max(work, 8 * step_bits)
    if terms is None or terms > 1000:
        most = current_limits().terms if terms is None else min(terms, current_limits().terms)
        needed = ratio.predict_terms(bits, most)
        if abs(ratio.z) == 1 and len(ratio.upper) == len(ratio.lower):
            # Terms that fall like a power leave a tail of about n times the n-th.
            needed = ratio.predict_terms(bits + needed.bit_length(), most)
        check_terms(min(needed, terms or most + 1), weight)
    block = max(8 * work // step_bits, min(48, 8000 // step_bits), 1)
    steps = ratio.steps()
    tail_factor = remainder or (lambda n: ratio.tail_factor(n, terms))
    n, partial_sum, term = 0, ONE, ONE
    while terms is None or n < terms - 1:
        stride = block if terms is None else min(block, terms - 1 - n)
        product, denominator, partial = split(steps, stride)
        partial_sum = total([partial_sum, term.scaled(partial, denominator, work)], work)
        term = term.scaled(product, denominator, work)
        n += stride
        if rest := negligible_rest(term, partial_sum, n, bits, tail_factor):
            return total([partial_sum, rest], work)
        check_terms(n, weight)
        if n - stride < _LONG_SUM <= n and not remainder:
            check_it_stops(tail_factor, terms, weight)
    if remainder is None:
        return partial_sum
    if (rest := _rest(term, remainder(n))) is None:
        raise Imprecise
    return total([partial_sum, rest], work)


def check_it_stops(tail_factor: TailFactor, terms: int | None, bits: int, cost: int = 1) -> None:
    """Refuse now a sum whose tail would still have no bound when it reached the limit."""
    most = affordable_terms(bits) // cost
    if (terms is None or terms > most + 2) and tail_factor(most) is None:
        check_terms(cost * (terms or 2 * most + 1), bits, "a sum with no bound on its tail")


def _rest(term: Enclosure, factor: mpq | None) -> Enclosure | None:
    if term.is_zero or factor is None:
        return term if term.is_zero else None
    return within(term.magnitude + (int(factor) + 1).bit_length())


def negligible_rest(
    term: Enclosure, partial_sum: Enclosure, n: int, bits: int, tail_factor: TailFactor
) -> Enclosure | None:
    """An enclosure of all that follows t_n = `term`, if it is below 2^-bits of the sum."""
    small = partial_sum.magnitude - bits
    if term.magnitude > small and not term.is_zero:
        return None
    rest = _rest(term, tail_factor(n))
    return rest if rest and (rest.is_zero or rest.magnitude <= small) else None


def rising_product(x: mpq, n: int) -> mpz:
    """The numerator of x(x+1)…(x+n-1), over the n-th power of x's denominator."""
    p, q = x.numerator, x.denominator
    if n <= _LEAF:
        return math.prod(islice(_counted(p, q), n), start=_ONE)
    if n > _LONGEST_LISTED:
        return rising_product(x, n // 2) * rising_product(x + n // 2, n - n // 2)
    # The factors pair off from both ends, and the pairs' products follow a parabola.
    pairs = accumulate(_counted((n - 2) * q * q, -2 * q * q), initial=p * (p + (n - 1) * q))
    return product_by_halves([*islice(pairs, n // 2), *[p + n // 2 * q] * (n % 2)])


def product_by_halves(factors: list[mpz]) -> mpz:
    """The product of one or more numbers, in an order that keeps the operands of a like size."""
    while len(factors) > 4:
        factors = list(map(mul, factors[::2], factors[1::2])) + factors[len(factors) & ~1 :]
    return reduce(mul, factors)
