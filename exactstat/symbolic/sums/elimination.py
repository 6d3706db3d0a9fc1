"""Null vectors of matrices of polynomials, by elimination that counts its work."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from gmpy2 import gcd, mpz
from sympy.polys.matrices import DomainMatrix

from exactstat.symbolic.sums.terms import Budget, Polynomial

Coefficients = dict[tuple[int, ...], Any]
_MOST_PRODUCTS = 1_500_000
_MOST_BITS = 20_000_000
_SPARE_BITS = 40


def _value(x: Coefficients, point: list[Any]) -> Any:
    for number in point:
        rest: Coefficients = defaultdict(int)
        for monomial, c in x.items():
            rest[monomial[1:]] += c * number ** monomial[0] if monomial[0] else c
        x = rest
    return x.get((), 0)


def _digits(value: Any, point: list[Any]) -> Coefficients:
    """The polynomial with small integer coefficients that has this value at a steep point."""
    x: Coefficients = {(): value}
    for base in reversed(point):
        half, wider = base // 2, {}
        for monomial, rest in x.items():
            power = 0
            while rest:
                rest, digit = divmod(rest + half, base)
                if digit != half:
                    wider[(power, *monomial)] = digit - half
                power += 1
        x = wider
    return x


def coprime(x: Polynomial, y: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Two polynomials in the ratio x : y, almost always with no common factor. x is not 0.

    This is the heuristic gcd of Char, Geddes and Gonnet, with one gcd of integers for all the
    variables. SymPy's builds a ring for each variable, which took most of a search's time.
    """
    ring = x.ring
    if x.is_ground:
        return x, y
    scale = math.lcm(*[int(c.denominator) for z in (x, y) for c in z.values()])
    pair = [{m: mpz(int(c * scale)) for m, c in z.items()} for z in (x, y)]
    size = max(abs(c) for z in pair for c in z.values()) << _SPARE_BITS
    degrees = list(map(max, zip(*x, *y, strict=True)))
    if size.bit_length() * math.prod(d + 1 for d in degrees) > _MOST_BITS:
        return x, y
    point = []
    for i, degree in enumerate(degrees):
        point.append(size + _irregular(i))
        size = point[-1] ** (degree + 1)
    values = [_value(z, point) for z in pair]
    common = gcd(*values)
    # The values may share a small number that the polynomials do not.
    common //= gcd(*_digits(common, point).values())
    if common == 1:
        return x, y
    factor, u, v = (
        ring.zero.new({m: ring.domain.dtype(int(c)) for m, c in _digits(z, point).items()})
        for z in (common, values[0] // common, values[1] // common)
    )
    # The digits of a product are its coefficients, unless it is large enough to carry.
    fits = all(
        factor.l1_norm() * z.max_norm() < int(point[0]) // 2
        and all(a + b <= d for a, b, d in zip(factor.degrees(), z.degrees(), degrees, strict=True))
        for z in (u, v)
    )
    return (u, v) if fits else (x, y)


def _irregular(i: int) -> int:
    return 1009 + 317 * i**3


def _eliminated(rows: list[list[Polynomial]], start: int) -> list[Polynomial] | None:
    ring, width, zero = rows[0][0].ring, len(rows[0]), rows[0][0].ring.zero
    product = Budget(_MOST_PRODUCTS, "the search for a recurrence is past its limit").times
    pivots: list[tuple[int, list[Polynomial]]] = []
    for j in range(width):
        if live := [row for row in rows if row[j]]:
            pivot = min(live, key=lambda row: sum(map(len, row)))
            pivots.append((j, pivot))
            rows = [row for row in rows if not row[j]]
            for row in live:
                if row is not pivot:
                    u, v = coprime(pivot[j], row[j])
                    pairs = zip(row[j + 1 :], pivot[j + 1 :], strict=True)
                    rest = [product(u, x) - product(v, y) for x, y in pairs]
                    rows.append([zero] * (j + 1) + rest)
        elif j >= start:
            # Each step keeps the entries free of a common factor.
            vector = [ring.one if i == j else zero for i in range(width)]
            for i, row in reversed(pivots):
                total = sum(filter(None, map(product, row, vector)), zero)
                u, v = coprime(row[i], total)
                vector = [product(u, x) for x in vector]
                vector[i] = -v
            return vector
    return None


def null_vector(rows: list[list[Polynomial]], start: int) -> list[Polynomial] | None:
    """One with an entry that is not 0 from the place `start` on, if there is one.

    The columns are eliminated from the left, each with the shortest row that has it.
    """
    ring, width = rows[0][0].ring, len(rows[0])
    # One numerical point shows cheaply whether there is a solution, and which rows are needed.
    rows = sorted(rows, key=lambda row: sum(map(len, row)))
    point = list(map(_irregular, range(ring.ngens)))
    numbers = [[ring.domain.zero + _value(x, point) for x in row] for row in rows]
    matrix = DomainMatrix(numbers, (len(rows), width), ring.domain)
    if sum(j >= start for j in matrix.rref(method="GJ")[1]) == width - start:
        return None
    needed = [rows[i] for i in matrix.transpose().rref(method="GJ")[1]]
    return _eliminated(needed or rows, start)
