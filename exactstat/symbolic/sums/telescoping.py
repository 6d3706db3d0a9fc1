"""Zeilberger's algorithm, with one recurrence for several sums. At order 0 it is Gosper's.

Nothing here is trusted: what it finds goes to the checker.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from functools import reduce
from typing import Any

from exactstat.symbolic.sums.elimination import null_vector
from exactstat.symbolic.sums.terms import (
    LONGEST_SHIFT,
    NoProof,
    Polynomial,
    Term,
    constant,
    expanded,
    over_common_factor,
    plus,
    slope,
)

_MOST_UNKNOWNS = 40


def _ratio(term: Term, place: int, steps: int) -> tuple[Any, Counter[Polynomial]]:
    """What Γ and the powers gain as k (place 0) or n (1) grows: a number, and monic factors."""
    scale, factors = term.coefficient.ring.domain.one, Counter[Polynomial]()
    for lines, sign in ((term.above, 1), (term.below, -1)):
        for line in lines:
            if shift := int(slope(line, place)) * steps:
                if abs(shift) > LONGEST_SHIFT:
                    raise NoProof(f"Γ is shifted by more than {LONGEST_SHIFT}")
                lead = line.LC
                monic = line.mul_ground(1 / lead)
                scale *= lead ** (sign * shift)
                for j in range(min(shift, 0), max(shift, 0)):
                    factors[plus(monic, j / lead)] += sign if shift > 0 else -sign
    for base, line in term.powers:
        if abs(shift := int(slope(line, place)) * steps) > LONGEST_SHIFT:
            raise NoProof(f"an exponent is past {LONGEST_SHIFT}")
        scale *= base.LC**shift
        if not base.is_ground:
            factors[base.monic()] += shift
    return scale, factors


def _later(factor: Polynomial, steps: int) -> Polynomial:
    """A monic factor at k + steps. If it has k in it, it is a line."""
    return plus(factor, steps) if slope(factor, 0) else factor


def _by_powers(x: Polynomial) -> dict[int, Polynomial]:
    """The coefficient of each power of k."""
    found: dict[int, Polynomial] = defaultdict(lambda: x.ring.zero)
    for (power, *rest), c in x.items():
        found[power][(0, *rest)] = c
    return found


class _Equation:
    """Gosper's equation q(k) x(k + 1) - r(k - 1) x(k) = c(k) Σ aᵢ pᵢ(k), for one summand."""

    def __init__(self, term: Term, order: int) -> None:
        ring = term.coefficient.ring
        k, n = ring.gens[:2]
        self.last = term.last
        self.bare = replace(term, coefficient=ring.one, last=None)
        # Each shift of the summand is pᵢ · Π common · bare.
        parts = []
        for i in range(order + 1):
            scale, factors = _ratio(term, 1, i)
            moves = i and term.coefficient.degree(1) > 0
            own = term.coefficient.compose(n, n + i) if moves else term.coefficient
            parts.append((own.mul_ground(scale), dict(factors)))
        sides, common = over_common_factor(parts)
        scale, ratio = _ratio(term, 0, 1)
        for x, exponent in common.items():
            ratio[_later(x, 1)] += exponent
            ratio[x] -= exponent
        q, r = list((+ratio).elements()), list((-ratio).elements())
        c: Counter[Polynomial] = Counter()
        for x in [x for x in q if slope(x, 0)]:
            gaps = [(constant(x) - constant(y), y) for y in r]
            near = [(h, y) for h, y in gaps if 0 < h <= _MOST_UNKNOWNS and h.denominator == 1]
            if near := [(h, y) for h, y in near if plus(y, h) == x]:
                h, y = min(near, key=lambda pair: pair[0])
                q.remove(x)
                r.remove(y)
                c.update(plus(x, -j) for j in range(1, int(h) + 1))
        behind = Counter(_later(x, -1) for x in r)
        # The mate is x(k) · Π factors · bare.
        self.factors = Counter(common)
        self.factors.update(behind)
        self.factors.subtract(c)
        upper, lower = expanded(ring(scale), Counter(q)), expanded(ring.one, behind)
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
        # Each column reaches one power further than the last. In this order, elimination leaves the
        # pivot rows as they are, and only the rows that are left over grow.
        self.columns: list[Polynomial] = []
        for j in range(degree + 1):
            if j:
                upper, lower = upper * plus(k, 1), lower * k
            self.columns.append(upper - lower)

    def mate(self, solution: list[Polynomial]) -> Term:
        """Each denominator joins a Γ where it can, so that it brings no pole of its own."""
        ring = self.bare.coefficient.ring
        x = reduce(lambda x, y: x * ring.gens[0] + y, solution[::-1], ring.zero)
        waiting = list((-self.factors).elements())

        def widened(line: Polynomial, step: int) -> Polynomial:
            """Below, Γ(y) y is Γ(y + 1). Above, Γ(y)/(y - 1) is Γ(y - 1)."""
            nonlocal x
            while waiting and (y := plus(line, min(step, 0))) and y.monic() in waiting:
                waiting.remove(y.monic())
                x, line = x.mul_ground(y.LC), plus(line, step)
            return line

        below = [widened(line, 1) for line in self.bare.below]
        above = [widened(line, -1) for line in self.bare.above]
        x = expanded(x, self.factors)
        mate = Term(x, tuple(above), tuple(below), self.bare.powers)
        for divisor in waiting:
            quotient, rest = mate.coefficient.div(divisor)
            mate = mate.divided(divisor, self.last) if rest else replace(mate, coefficient=quotient)
        return mate


def telescope(
    sums: list[Term], order: int, ring: Any
) -> tuple[tuple[Polynomial, ...], tuple[Term, ...]] | None:
    """An operator of this order that makes every summand telescope, and their mates."""
    equations = [_Equation(term, order) for term in sums]
    start, zero = sum(len(x.columns) for x in equations), ring.zero
    if start > _MOST_UNKNOWNS:
        raise NoProof("the search for a recurrence has too many unknowns")
    width = start + order + 1
    rows = [[zero] * width]
    for equation in equations:
        columns = [y if x is equation else zero for x in equations for y in x.columns]
        entries = list(map(_by_powers, columns + equation.sides))
        rows += [[y[j] for y in entries] for j in sorted(set().union(*entries))]
    if (vector := null_vector(rows, start)) is None:
        return None
    operator = vector[start:]
    while not operator[-1]:
        operator.pop()
    content = reduce(ring.domain.gcd, [x.content() for x in operator])
    content *= 1 if operator[-1].LC > 0 else -1
    solution = (x.mul_ground(1 / content) for x in vector)
    mates = [x.mate([next(solution) for _ in x.columns]) for x in equations]
    return tuple(x.mul_ground(1 / content) for x in operator), tuple(mates)
