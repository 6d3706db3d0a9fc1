"""The one enclosure type: an interval with integer ends and an unbounded exponent.

Every operation rounds its lower end down and its upper end up, in integer arithmetic.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

from gmpy2 import isqrt, mpq, mpz

from exactstat.arith.limits import check_fraction

_LONGEST_SHIFT = 1 << 20


class Imprecise(Exception):
    """An operand is too wide at this precision. The refinement loop catches it."""


class Enclosure(NamedTuple):
    """The real numbers from low·2^exponent to high·2^exponent."""

    low: mpz
    high: mpz
    exponent: int

    @property
    def magnitude(self) -> int:
        """An m such that every number inside is less than 2^m in size."""
        low, high, exponent = self
        return exponent + (high if low >= 0 else -low | abs(high)).bit_length()

    @property
    def is_zero(self) -> bool:
        return not (self.low or self.high)

    def is_tight(self, bits: int) -> bool:
        """Whether the width is at most 2^-bits of the smaller end."""
        return (self.high - self.low) << bits <= min(abs(self.low), abs(self.high))

    def bounds(self) -> tuple[mpq, mpq]:
        """The two ends, as fractions."""
        low, high, exponent = self
        check_fraction(abs(exponent), "a bound as a fraction")
        unit = mpq(2) ** exponent
        return low * unit, high * unit

    def on_grid(self, exponent: int) -> Enclosure:
        """The tightest enclosure of this one whose ends are multiples of 2^exponent."""
        low, high, own = self
        if exponent <= own:
            return Enclosure(low << own - exponent, high << own - exponent, exponent)
        # A longer shift gives the same ends, and may not fit a machine word.
        if (shift := exponent - own) > _LONGEST_SHIFT:
            shift = min(shift, low.bit_length() + high.bit_length())
        return Enclosure(low >> shift, -(-high >> shift), exponent)

    def rounded(self, bits: int) -> Enclosure:
        return _rounded(*self, bits)

    def negated(self) -> Enclosure:
        return Enclosure(-self.high, -self.low, self.exponent)

    def times(self, other: Enclosure, bits: int) -> Enclosure:
        a, b, exponent = self
        c, d, other_exponent = other
        if a >= 0 and c >= 0:
            return _rounded(a * c, b * d, exponent + other_exponent, bits)
        corners = (a * c, a * d, b * c, b * d)
        return _rounded(min(corners), max(corners), exponent + other_exponent, bits)

    def scaled(self, numerator: mpz, denominator: mpz, bits: int) -> Enclosure:
        """This times an exact fraction, which need not be in lowest terms."""
        if denominator < 0:
            numerator, denominator = -numerator, -denominator
        low, high = self.low * numerator, self.high * numerator
        if numerator < 0:
            low, high = high, low
        shift = bits + denominator.bit_length() - (abs(low) | abs(high)).bit_length()
        if shift >= 0:
            low, high = low << shift, high << shift
        else:
            low, high = low >> -shift, -(-high >> -shift)
        return Enclosure(low // denominator, -(-high // denominator), self.exponent - shift)

    def successive(self, steps: Iterable[tuple[mpz, mpz]], bits: int) -> list[Enclosure]:
        """This, and its products with more and more of the positive fractions in `steps`."""
        low, high, exponent = self
        products, least, most = [(low, high, exponent)], mpz(1) << bits, mpz(1) << bits + 40
        for p, q in steps:
            if not least < (top := high * p // q) < most:
                shift = bits + 20 + q.bit_length() - p.bit_length() - high.bit_length()
                p, q = (p << shift, q) if shift > 0 else (p, q << -shift)
                top, exponent = high * p // q, exponent - shift
            low, high = low * p // q, top + 1
            products.append((low, high, exponent))
        return _named(products)

    def running_totals(self, steps: Iterable[Enclosure], bits: int) -> list[Enclosure]:
        """This, and its sums with more and more of `steps`, which are positive as it is."""
        low, high, exponent = self
        totals, least = [(low, high, exponent)], mpz(1) << bits
        for step in steps:
            below, above, own = step
            if 0 <= (shift := exponent - own) < _LONGEST_SHIFT and high > least:
                low, high = low + (below >> shift), high + (above >> shift) + 1
            else:
                low, high, exponent = total([Enclosure(low, high, exponent), step], bits)
            totals.append((low, high, exponent))
        return _named(totals)

    def reciprocal(self, bits: int) -> Enclosure:
        low, high, exponent = self
        if low <= 0 <= high:
            raise Imprecise
        shift = bits + max(low.bit_length(), high.bit_length())
        one = mpz(1) << shift
        return Enclosure(one // high, -(-one // low), -exponent - shift)

    def square_root(self, bits: int) -> Enclosure:
        if self.low < 0:
            raise Imprecise
        exponent = (self.magnitude >> 1) - bits
        low, high, _ = self.on_grid(2 * exponent)
        return Enclosure(isqrt(low), isqrt(high - 1) + 1 if high else high, exponent)

    def power(self, n: int, bits: int) -> Enclosure:
        if n == 1:
            return self
        work = bits + n.bit_length()
        base = self if n >= 0 else self.reciprocal(work)
        result = ONE
        for digit in bin(abs(n))[2:]:
            result = result.times(result, work)
            if digit == "1":
                result = result.times(base, work)
        return result.rounded(bits)


ZERO = Enclosure(mpz(0), mpz(0), 0)
ONE = Enclosure(mpz(1), mpz(1), 0)


def _named(triples: list[tuple[mpz, mpz, int]]) -> list[Enclosure]:
    return list(map(tuple.__new__, repeat(Enclosure), triples))


def _rounded(low: mpz, high: mpz, exponent: int, bits: int) -> Enclosure:
    excess = (high if low >= 0 else -low | abs(high)).bit_length() - bits
    if excess <= 0:
        return Enclosure(low, high, exponent)
    return Enclosure(low >> excess, -(-high >> excess), exponent + excess)


def enclose_fraction(number: mpq, bits: int) -> Enclosure:
    above, below = number.numerator, number.denominator
    shift = bits + below.bit_length() - above.bit_length()
    low, rest = divmod(above << shift, below) if shift >= 0 else divmod(above, below << -shift)
    return Enclosure(low, low + 1 if rest else low, -shift)


def within(magnitude: int) -> Enclosure:
    """Every number no larger in size than 2^magnitude: the error term of a sum."""
    return Enclosure(mpz(-1), mpz(1), magnitude)


def _aligned(parts: Sequence[Enclosure], bits: int) -> list[Enclosure]:
    sized = [part for part in parts if part.low or part.high]
    if not sized:
        return [ZERO]
    exponent = max([part.magnitude for part in sized]) - bits - len(parts).bit_length()
    return [
        part.on_grid(exponent) if part.low or part.high else ZERO._replace(exponent=exponent)
        for part in parts
    ]


def total(parts: Sequence[Enclosure], bits: int) -> Enclosure:
    """The sum, with an error of 2^-bits of the largest part."""
    if len(parts) == 2:
        # The usual case, written out for speed.
        (a, b, first), (c, d, second) = parts
        if first < second:
            a, b, first, c, d, second = c, d, second, a, b, first
        if first - second <= 2 * bits:
            shift = first - second
            return _rounded((a << shift) + c, (b << shift) + d, second, bits + 2)
    lows, highs, exponents = zip(*_aligned(parts, bits), strict=True)
    return Enclosure(sum(lows, mpz(0)), sum(highs, mpz(0)), exponents[0])


def hull(parts: Sequence[Enclosure], bits: int) -> Enclosure:
    """An enclosure of all the parts."""
    lows, highs, exponents = zip(*_aligned(parts, bits), strict=True)
    return Enclosure(min(lows), max(highs), exponents[0])
