"""Zeilberger's algorithm, with one recurrence for several sums. At order 0 it is Gosper's.

Nothing here is trusted: what it finds goes to the checker.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from functools import reduce
from typing import Any

from sympy.polys.matrices import DomainMatrix

from exactstat.symbolic.sums.terms import (
    NoProof,
    Polynomial,
    Term,
    constant,
    expanded,
    over_common_factor,
    split,
)

_MOST_UNKNOWNS = 40
_MOST_PRODUCTS = 1_500_000


class _Equation:
    """Gosper's equation q(k) x(k + 1) - r(k - 1) x(k) = c(k) Σ aᵢ pᵢ(k), for one summand."""

    def __init__(self, term: Term, order: int) -> None:
        ring = term.coefficient.ring
        k, n = ring.gens[:2]
        self.last = term.last
        self.bare = replace(term, coefficient=ring.one, last=None)
        _, unit, own = split(self.bare)
        if not unit:
            raise NoProof("a summand is 0")
        # Each shift of the summand is pᵢ · Π common · bare.
        parts = []
        for shifted in [*[term.at(n, n + i) for i in range(order + 1)], self.bare.at(k, k + 1)]:
            _, polynomial, factors = split(shifted)
            quotient = {x: factors.get(x, 0) - own.get(x, 0) for x in (*factors, *own)}
            parts.append((polynomial / unit.LC, quotient))
        scale, step = parts.pop()
        sides, common = over_common_factor(parts)
        ratio = Counter(step)
        for x, exponent in common.items():
            ratio[x.compose(k, k + 1)] += exponent
            ratio[x] -= exponent
        q, r = list((+ratio).elements()), list((-ratio).elements())
        c: Counter[Polynomial] = Counter()
        gaps = {x - y for x in q for y in r if x.degree(0) > 0}
        whole = [int(h.LC) for h in gaps if h.is_ground and h.LC.denominator == 1 and h.LC > 0]
        for h in sorted(whole):
            for x in list(q):
                if x.degree(0) > 0 and x - h in r and h <= _MOST_UNKNOWNS:
                    q.remove(x)
                    r.remove(x - h)
                    c.update(x - j for j in range(1, h + 1))
        behind = Counter(x.compose(k, k - 1) for x in r)
        # The mate is x(k) · Π factors · bare.
        self.factors = Counter(common)
        self.factors.update(behind)
        self.factors.subtract(c)
        upper, lower = expanded(scale, Counter(q)), expanded(ring.one, behind)
        self.sides = [-expanded(p, c) for p in sides]
        top = max(upper.degree(0), lower.degree(0))
        degree = max(0, *[p.degree(0) for p in self.sides]) - top
        if (upper - lower).degree(0) < top:
            degree += 1
            if top:
                root, rest = (lower - upper).coeff_wrt(0, top - 1).div(upper.coeff_wrt(0, top))
                if not rest and root.is_ground and constant(root).denominator == 1:
                    degree = max(degree, int(constant(root)))
        if degree > _MOST_UNKNOWNS:
            raise NoProof("the certificate would have too high a degree")
        self.powers = range(degree, -1, -1)
        self.columns = [upper * (k + 1) ** j - lower * k**j for j in self.powers]

    def mate(self, solution: list[Polynomial]) -> Term:
        """Each denominator joins a Γ where it can, so that it brings no pole of its own."""
        ring = self.bare.coefficient.ring
        k = ring.gens[0]
        x = sum((y * k**j for y, j in zip(solution, self.powers, strict=True)), ring.zero)
        x = expanded(x, self.factors)
        above, below = list(self.bare.above), list(self.bare.below)
        waiting = list((-self.factors).elements())
        while True:
            moves = [(below, i, y, y + 1) for i, y in enumerate(below)]
            moves += [(above, i, y - 1, y - 1) for i, y in enumerate(above)]
            move = next((m for m in moves if m[2] and m[2].monic() in waiting), None)
            if move is None:
                break
            lines, i, divisor, moved = move
            lines[i] = moved
            waiting.remove(divisor.monic())
            x *= divisor.LC
        mate = Term(x, tuple(above), tuple(below), self.bare.powers)
        for divisor in waiting:
            quotient, rest = mate.coefficient.div(divisor)
            mate = mate.divided(divisor, self.last) if rest else replace(mate, coefficient=quotient)
        return mate


def _solve(rows: list[list[Polynomial]], width: int, start: int) -> list[Polynomial] | None:
    """A null vector with an entry from `start` on, by elimination that counts its work."""
    ring, work = rows[0][0].ring, 0
    pivots: list[tuple[int, list[Polynomial]]] = []

    def product(x: Polynomial, y: Polynomial) -> Polynomial:
        nonlocal work
        if (work := work + len(x) * len(y)) > _MOST_PRODUCTS:
            raise NoProof("the search for a recurrence is past its limit")
        return x * y

    def primitive(row: list[Polynomial]) -> list[Polynomial]:
        entries = sorted(filter(None, row), key=len)
        common = reduce(lambda x, y: x if x.is_ground else x.gcd(y), entries or [ring.one])
        return row if common.is_ground else [x.exquo(common) for x in row]

    for j in range(width):
        if live := [row for row in rows if row[j]]:
            pivot = min(live, key=lambda row: (len(row[j]), sum(map(len, row))))
            pivots.append((j, pivot))
            rows = [row for row in rows if not row[j]]
            for row in live:
                if row is not pivot:
                    _, u, v = pivot[j].cofactors(row[j])
                    pairs = zip(row[j + 1 :], pivot[j + 1 :], strict=True)
                    rest = [product(u, x) - product(v, y) for x, y in pairs]
                    rows.append([ring.zero] * (j + 1) + rest)
        elif j >= start:
            vector = [ring(int(i == j)) for i in range(width)]
            for i, row in reversed(pivots):
                total = sum(map(product, row, vector), ring.zero)
                _, u, v = row[i].cofactors(total)
                vector = [product(u, x) for x in vector]
                vector[i] = -v
            return primitive(vector)
    return None


def _value(x: Polynomial, point: list[int]) -> Any:
    terms = (c * math.prod(map(pow, point, monomial)) for monomial, c in x.items())
    return sum(terms, x.ring.domain.zero)


def telescope(
    sums: list[Term], order: int, ring: Any
) -> tuple[tuple[Polynomial, ...], tuple[Term, ...]] | None:
    """An operator of this order that makes every summand telescope, and their mates."""
    equations = [_Equation(term, order) for term in sums]
    start, zero = sum(len(x.columns) for x in equations), ring.zero
    if start > _MOST_UNKNOWNS:
        raise NoProof("the search for a recurrence has too many unknowns")
    rows = [[zero] * (start + order + 1)]
    for equation in equations:
        columns = [y if x is equation else zero for x in equations for y in x.columns]
        columns += equation.sides
        degree = max(0, *[y.degree(0) for y in columns])
        rows += [[y.coeff_wrt(0, j) for y in columns] for j in range(degree + 1)]
    # Most orders have no solution, and one numerical point shows that cheaply.
    point = [1009 + 317 * i**3 for i in range(ring.ngens)]
    numbers = [[_value(x, point) for x in row] for row in rows]
    _, pivots = DomainMatrix(numbers, (len(rows), len(rows[0])), ring.domain).rref()
    if sum(j >= start for j in pivots) > order:
        return None
    if (vector := _solve(rows, len(rows[0]), start)) is None:
        return None
    operator = vector[start:]
    while not operator[-1]:
        operator.pop()
    content = reduce(ring.domain.gcd, [x.content() for x in operator])
    content *= 1 if operator[-1].LC > 0 else -1
    entries = (x / content for x in vector)
    mates = [x.mate([next(entries) for _ in x.columns]) for x in equations]
    return tuple(x / content for x in operator), tuple(mates)
