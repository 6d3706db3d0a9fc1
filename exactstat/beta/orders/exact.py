"""The fraction, where every β or every α is whole."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.enclosures.hypergeometric import height, product_by_halves
from exactstat.arith.enclosures.transforms import choose, common_denominator
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.tree.functions import gamma_ratio
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.laws import mirrored, normaliser
from exactstat.beta.orders.order import Order, star
from exactstat.beta.orders.series import shape_sums

# A step on fractions, with its gcd, costs about as much as this many on integers.
_GCD = 30


def _length(shapes: Fractions) -> int | None:
    """The number of terms in the longest polynomial, if every β is whole."""
    if all(beta.is_integer() for _, beta in shapes):
        return 1 + sum(int(beta) - 1 for _, beta in shapes)
    return None


def _denominator(shapes: Fractions) -> mpz:
    """A multiple of the denominator of every w, for whole shapes.

    u_i is the α-th least of α + β - 1 uniform numbers, and w counts the ways to interleave them.
    """
    result, count = mpz(1), 0
    for alpha, beta in shapes:
        n = int(alpha + beta) - 1
        count += n
        result *= choose(count, n) * choose(n, int(alpha)) * int(alpha)
    return result


def _by_polynomials(shapes: Fractions, order: Order, length: int) -> mpq:
    """L_S(x) = Σ_{j<=m} w_j x^(A+j) (1-x)^(m-j), where m = Σ(β - 1). At 1 it is w_m."""
    size = sum([alpha + beta for alpha, beta in shapes], mpq(0))
    fraction_bits = length * len(shapes) * height(size)
    integer_bits = int(size) * (len(shapes).bit_length() + 1)
    integers = _length(mirrored(shapes)) is not None and integer_bits < _GCD * fraction_bits
    bits, lattice = integer_bits if integers else fraction_bits, order.lattice()
    check_fraction(bits)
    steps = length * len(lattice) // 2
    check_table(steps, bits)
    check_terms(steps * (1 if integers else _GCD), bits, "the exact fraction")
    unit: Any = _denominator(shapes) if integers else mpq(1)
    number: Callable[[mpq], Any] = int if integers else mpq
    divide = operator.floordiv if integers else operator.truediv
    sums = shape_sums([(number(alpha), int(beta) - 1) for alpha, beta in shapes], lattice, 0)
    polynomials = {0: [unit]}
    for place, (_, smaller_sets) in enumerate(lattice[1:], 1):
        a, m = sums[place]
        sources = [polynomials[smaller] for _, smaller in smaller_sets]
        w, row = 0, []
        for j in range(m + 1):
            w = divide(sum([s[j] for s in sources if j < len(s)], (m + 1 - j) * w), a + j)
            row.append(w)
        polynomials[place] = row
        # Later sets are made from this one's first source, or from later ones.
        for done in range(next(iter(polynomials)), smaller_sets[0][1]):
            del polynomials[done]
    return mpq(w, unit)


def exact_integral(shapes: Fractions, order: Order) -> mpq | None:
    sides = [(shapes, order), (mirrored(shapes), order.reversed())]
    finite = [(*side, length) for side in sides if (length := _length(side[0]))]
    return _by_polynomials(*min(finite, key=lambda side: side[2])) if finite else None


@lru_cache(maxsize=1)
def _packed(shapes: Fractions) -> tuple[list[mpz], mpz, int]:
    """Multiples of each F/x^α = Σ_{j<β} (α)_j/j! y^j at y = 2^slot, their product, and slot."""
    rows = []
    for alpha, beta in shapes:
        row = [mpq(1)]
        for j in range(int(beta) - 1):
            row.append(row[-1] * (alpha + j) / (j + 1))
        unit = common_denominator(row)
        rows.append([(c * unit).numerator for c in row])
    slot = sum([sum(row, mpz(0)).bit_length() for row in rows])
    factors = [gmpy2.pack(row, slot) for row in rows]
    return factors, product_by_halves(factors), slot


def _by_products(shapes: Fractions, arm: int, length: int) -> mpq:
    """With Π_{i≠j} F_i = x^A Σ c_k (1-x)^k, each term gives a Beta function."""
    slot = sum(
        min(int(a + b), int(b) * height(a + b)) + 2 * int(b) * (a.denominator.bit_length() - 1)
        for a, b in shapes
    )
    check_fraction(length * slot)
    factors, product, slot = _packed(shapes)
    coefficients = gmpy2.unpack(product // factors[arm], slot)
    alpha, beta = shapes[arm]
    whole = sum([a for a, _ in shapes], beta)
    above, below = mpz(0), mpz(1)
    for k, c in reversed(list(enumerate(coefficients))):
        ratio = (beta + k) / (whole + k)
        below *= ratio.denominator
        above = above * ratio.numerator + c * below
    first = gamma_ratio([whole - beta, alpha + beta], [whole, alpha]).rational()
    return first * mpq(above, below * coefficients[0])


def _products_pay(length: int, other: int | None, arms: int) -> bool:
    """Whether to multiply polynomials of this length, where the mirror image has the `other`."""
    return min(length, other or length) << arms > 32 * length


def cost_of_best(shapes: Fractions) -> float:
    """The cost of one arm in terms of the series, or infinity unless all shapes are whole."""
    length, other = _length(shapes), _length(mirrored(shapes))
    if not (length and other) or (size := length + other) > 10**6:
        return math.inf
    if _products_pay(length, other, len(shapes)):
        return 300 + length * (2 + size / 70)
    return 300 + (min(length, other) << len(shapes) - 1) * (0.9 + size / 2400)


def exact_best(shapes: Fractions, arm: int) -> mpq | None:
    """P(this arm is the best)."""
    length = _length(shapes)
    if length and _products_pay(length, _length(mirrored(shapes)), len(shapes)):
        return _by_products(shapes, arm, length)
    integral = exact_integral(shapes, star(len(shapes), arm))
    return None if integral is None else integral * normaliser(shapes).rational()
