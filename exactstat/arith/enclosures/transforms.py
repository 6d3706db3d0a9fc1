"""The binomial transform, b_m = Σ_j (-1)^j C(m, j) x_j, exactly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import accumulate

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.limits import check_fraction, check_terms

_SHORT, _LEAF = 24, 420


def common_denominator(fractions: Iterable[mpq]) -> mpz:
    return reduce(gmpy2.lcm, {x.denominator for x in fractions}, mpz(1))


def binomial_bits(m: int, j: int) -> int:
    """A bound on the bits of C(m, 0) + … + C(m, j), which is at most (em/j)^j."""
    return min(m, j * ((m // max(j, 1)).bit_length() + 2)) + 1


def choose(n: int, k: int) -> mpz:
    """C(n, k) for n >= 0, sized first."""
    if 0 <= k <= n <= 1000:
        return gmpy2.comb(n, k)
    k = min(k, n - k)
    if k <= 0:
        return mpz(k == 0)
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

    def _bits(self, m: int) -> int:
        largest = max([x.bit_length() for x in self.signed], default=0)
        return largest + binomial_bits(m, min(max(self.columns, default=0), m))

    def at(self, m: int) -> mpq:
        columns = [j for j in self.columns if j <= m]
        check_terms(len(columns), self._bits(m))
        terms = map(mpz.__mul__, binomial_row(m, columns), self.signed)
        return mpq(sum(terms, mpz(0)), self.denominator)

    def over(self, span: range) -> list[mpq]:
        """b_m for each m of a range with step 1."""
        check_table(len(span), self._bits(span.stop))
        length = min(max(self.columns, default=0) + 1, span.stop)
        if len(span) * len(self.columns) < 4 * length:
            return [self.at(m) for m in span]
        check_table(10 * length, self._bits(span.stop))
        dense = [mpz(0)] * length
        for j, x in zip(self.columns, self.signed, strict=True):
            if j < length:
                dense[j] = x
        rows: dict[int, list[mpz]] = {}
        start = _advanced(dense, span.start, rows) if span.start else dense
        return [mpq(b, self.denominator) for b in _by_halves(start, len(span), rows)]


def _by_halves(x: list[mpz], size: int, rows: dict[int, list[mpz]]) -> list[mpz]:
    """Σ_j C(m, j) x_j for m < size: the first entry after m rounds of adding neighbours."""
    x = x[:size]
    if len(x) <= _SHORT:
        sums = [x[-1]] * (size - len(x) + 1)
        for entry in reversed(x[:-1]):
            sums = list(accumulate(sums, initial=entry))
        return sums
    if size <= _LEAF:
        return _by_shifts(x + [mpz(0)] * (size - len(x)))
    # A few leaves are taken off one by one, as fewer rounds need shorter slots.
    first = size // (2 if size > 4 * _LEAF else -(-size // _LEAF))
    return _by_halves(x, first, rows) + _by_halves(_advanced(x, first, rows), size - first, rows)


def _by_shifts(x: list[mpz]) -> list[mpz]:
    """The rounds themselves, on all the entries as the digits of one integer."""
    offset = mpz(1) << max(max(x), -min(x)).bit_length()  # which makes every digit positive
    slot = (offset.bit_length() + len(x) + 63) & -64  # a shift by whole words is only a copy
    packed, mask = gmpy2.pack([entry + offset for entry in x], slot), (mpz(1) << slot) - 1
    sums = []
    for m in range(len(x)):
        sums.append((packed & mask) - (offset << m))
        packed += packed >> slot
        if not m % 16:
            packed = gmpy2.f_mod_2exp(packed, slot * (len(x) - m))
    return sums


def _advanced(x: list[mpz], rounds: int, rows: dict[int, list[mpz]]) -> list[mpz]:
    """x after so many rounds, by one product of integers with the coefficients as their digits."""
    reach = min(rounds, len(x) - 1)
    if len(rows.get(rounds, ())) <= reach:
        rows[rounds] = binomial_row(rounds, range(reach + 1))
    slot = max(max(x), -min(x)).bit_length() + binomial_bits(rounds, reach) + 1
    # Half a slot more in each place makes every digit positive.
    half = mpz(1) << slot - 1
    packed = gmpy2.pack([entry + half for entry in x], slot) - gmpy2.pack([half] * len(x), slot)
    packed *= gmpy2.pack(rows[rounds][reach::-1], slot)
    packed += gmpy2.pack([half] * (len(x) + reach), slot)
    return [digit - half for digit in gmpy2.unpack(packed >> slot * reach, slot)]
