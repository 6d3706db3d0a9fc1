"""The binomial transform, b_m = Σ_j (-1)^j C(m, j) x_j, exactly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.tables import check_table

_LEAF = 8


def common_denominator(fractions: Iterable[mpq]) -> mpz:
    return reduce(gmpy2.lcm, {x.denominator for x in fractions}, mpz(1))


def binomial_bits(m: int, j: int) -> int:
    """A bound on the bits of C(m, 0) + … + C(m, j), which is at most (em/j)^j."""
    return min(m, j * ((m // max(j, 1)).bit_length() + 2)) + 1


def choose(n: int, k: int) -> mpz:
    """C(n, k) for n >= 0, sized first."""
    k = min(k, n - k)
    if k < 0:
        return mpz(0)
    if k > 1000 or n >> 64:
        check_fraction(binomial_bits(n, k), "a binomial coefficient")
    if n >> 63:  # past what gmpy2 passes to GMP
        return reduce(lambda c, i: c * (n - i) // (i + 1), range(k), mpz(1))
    return gmpy2.comb(n, k)


def binomial_row(m: int, columns: Iterable[int]) -> list[mpz]:
    """C(m, j) for each j in increasing order, each from the last where they are near."""
    row, at, current = [], 0, mpz(1)
    for j in columns:
        if j - at > 16:
            at, current = j, choose(m, j)
        while at < j:
            current = current * (m - at) // (at + 1)
            at += 1
        row.append(current)
    return row


class BinomialTransform:
    """The transform of fractions x_j, given for the j at which they are not 0."""

    def __init__(self, x: Mapping[int, mpq]) -> None:
        self.columns = sorted(x)
        self.denominator = common_denominator(x.values())
        check_table(len(x), self.denominator.bit_length())
        self.signed = [
            x[j].numerator * (self.denominator // x[j].denominator) * (-1 if j % 2 else 1)
            for j in self.columns
        ]

    def _slot_bits(self, m: int) -> int:
        largest = max([x.bit_length() for x in self.signed], default=0)
        return largest + binomial_bits(m, min(max(self.columns, default=0), m)) + 3

    def at(self, m: int) -> mpq:
        columns = [j for j in self.columns if j <= m]
        check_terms(len(columns), self._slot_bits(m))
        terms = map(mpz.__mul__, binomial_row(m, columns), self.signed)
        return mpq(sum(terms, mpz(0)), self.denominator)

    def over(self, span: range) -> list[mpq]:
        """b_m for each m of a range with step 1."""
        slot = self._slot_bits(span.stop)
        # One by one is quicker for a few entries far from 0.
        if len(span) * len(self.columns) * (1000 + slot) < 20 * span.stop * slot:
            check_table(len(span), slot)
            return [self.at(m) for m in span]
        check_table(10 * span.stop, slot)
        dense = [mpz(0)] * min(max(self.columns, default=0) + 1, span.stop)
        for j, x in zip(self.columns, self.signed, strict=True):
            if j < span.stop:
                dense[j] = x
        numerators = _by_one_division(dense, span.stop, slot)[span.start :]
        return [mpq(numerator, self.denominator) for numerator in numerators]


def _by_one_division(signed: Sequence[mpz], size: int, slot: int) -> list[mpz]:
    """Σ_j C(m, j) signed_j for m < size, as the digits of one fraction in base Z = 2^slot.

    Σ_m C(m, j) Z^-m = Z/(Z - 1)^(j+1). Z is over eight times any of the sums, and they at most
    double from one m to the next, so all the later digits together are below a half.
    """
    base = (mpz(1) << slot) - 1

    @cache
    def base_power(n: int) -> mpz:
        return base**n if n < 2 else base_power(n // 2) * base_power(n - n // 2)

    def polynomial(start: int, stop: int) -> mpz:
        if stop - start > _LEAF:
            middle = (start + stop) // 2
            return polynomial(start, middle) * base_power(stop - middle) + polynomial(middle, stop)
        value = mpz(0)
        for x in signed[start:stop]:
            value = (value << slot) - value + x
        return value

    divisor = base_power(len(signed))
    packed = ((polynomial(0, len(signed)) << slot * size) + (divisor >> 1)) // divisor
    # Half a slot more in each place makes every digit positive.
    half = mpz(1) << slot - 1
    digits = gmpy2.unpack(packed + gmpy2.pack([half] * size, slot), slot)
    return [digit - half for digit in reversed(digits)]
