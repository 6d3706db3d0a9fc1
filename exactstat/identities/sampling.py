"""The search for a counterexample: both sides at many points, with proven digits."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, takewhile
from typing import Any

import sympy

from exactstat.arith.errors import DomainError, ExactStatError, Undecided
from exactstat.arith.limits import at_most
from exactstat.arith.tree.value import Value
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.symbolic.evaluation import evaluate
from exactstat.symbolic.sums.terms import NoProof, Polynomial

DIGITS = 70
_SMALL_WHOLE = [Fraction(x) for x in (0, 1, 2, 3, -1, 4, 5, -2, 6, 7)]
_SMALL_REAL = [Fraction(x) for x in ("1", "2", "0", "1/2", "-1", "1/3", "3", "-1/2", "7/3", "2/7")]
_FAR_WHOLE = [Fraction(x) for x in (8, 11, 16, 25, 41, 64, 101, 200, -3, -7, -40)]
_FAR_REAL = [Fraction(x) for x in ("1/1000", "999/1000", "-999/1000", "-7/3", "22/7", "201/2")]
_CHANCES = [Fraction(j, 37) for j in range(1, 37)]
_MOST_DRAWS = 3000
_EXACT_DIGITS = 50_000
Point = tuple[Fraction, ...]


def _ranks(count: int, total: int) -> Iterator[tuple[int, ...]]:
    """The ways to write `total` as a sum of `count` places in the lists of small values."""
    if count == 0:
        yield from [()] * (total == 0)
        return
    for first in range(min(total + 1, len(_SMALL_WHOLE))):
        yield from ((first, *rest) for rest in _ranks(count - 1, total - first))


def _candidates(sides: tuple[Any, Any], domain: Domain) -> Iterator[Point]:
    """Small points in order of size, each followed by a draw that may be large or at an edge."""
    parts = (*sides, *domain.conditions)
    written = sorted({Fraction(int(x.p), int(x.q)) for y in parts for x in y.atoms(sympy.Rational)})
    steps = (0, 1, -1, Fraction(1, 1000), Fraction(-1, 1000))
    edges = sorted({sign * x + step for x in written for sign in (1, -1) for step in steps})
    small, pools = [], []
    for name in domain.names:
        whole = name in domain.integers
        small.append(_SMALL_WHOLE if whole else _SMALL_REAL)
        near = [x for x in edges if x.denominator == 1 or not whole]
        far = _FAR_WHOLE if whole else _FAR_WHOLE + _FAR_REAL
        middle = [Fraction(j) if whole else Fraction(j - 12, 7) for j in range(41)]
        pools.append([small[-1], small[-1], far, near or far, middle] + [_CHANCES] * (not whole))
    ordered = (ranks for total in range(20) for ranks in _ranks(len(small), total))
    draws = random.Random(0)
    for i in range(_MOST_DRAWS):
        for ranks in islice(ordered, 1):
            yield tuple(values[rank] for values, rank in zip(small, ranks, strict=True))
        if i >= 8:
            yield tuple(draws.choice(draws.choice(pool)) for pool in pools)


def _turning_points(sides: tuple[Any, Any], domain: Domain, start: Point) -> list[Point]:
    """Where a linear argument, a base, or the gap of two arguments is -1, 0 or 1, nearest first.

    A function starts or stops being 0 there, or has a pole. One symbol at a time leaves `start`.
    """
    reader, lines = Reader(domain, None), set[Polynomial]()
    for x in {x for side in sides for x in sympy.preorder_traversal(side)}:
        if x.is_Function or x.is_Pow or x.is_Relational:
            own = []
            for argument in x.args:
                with suppress(NoProof):
                    own.append(reader.line(argument, {}))
            lines.update(own, [y - z for y, z in combinations(own, 2)])
    found = set()
    for line in lines:
        slopes = [Fraction(str(line.coeff(reader.symbols[name]))) for name in domain.names]
        value = Fraction(str(line.coeff(1))) + sum(map(operator.mul, slopes, start))
        for i, name in enumerate(domain.names):
            for root in [start[i] + (y - value) / slopes[i] for y in (-1, 0, 1) if slopes[i]]:
                ends = (math.floor(root), math.ceil(root)) if name in domain.integers else (root,)
                found |= {(*start[:i], Fraction(x), *start[i + 1 :]) for x in ends}
    return sorted(found, key=lambda point: (max(map(abs, point)), point))


def _differ(left: Value, right: Value) -> bool:
    """Whether the two are proven unequal. If not, they agree to DIGITS digits."""
    if not (left.is_finite and right.is_finite):
        raise DomainError("a side of the identity is infinite")
    exact = left.rational_within(_EXACT_DIGITS), right.rational_within(_EXACT_DIGITS)
    if None not in exact:
        return bool(exact[0] != exact[1])
    try:
        (a, b), (c, d) = left.bounds(DIGITS + 2), right.bounds(DIGITS + 2)
    except Undecided:
        # A side that is 0 in disguise has no significant digits, so decimal places are compared.
        (a, b), (c, d) = (left - right + 1).bounds(DIGITS + 2), Value(1).bounds(DIGITS + 2)
    return bool(b < c or d < a)


class Sampler:
    """Compares the sides at one point after another, and keeps the first where they differ."""

    def __init__(self, sides: tuple[Any, Any], domain: Domain) -> None:
        self.sides, self.domain = sides, domain
        self.agreed = 0
        self.counterexample: dict[str, Fraction] | None = None
        self.values: tuple[Value, Value] | None = None
        self.error: ExactStatError | None = None
        # A side that has no value at a point where the other has one, and that point.
        self.gap: tuple[str, dict[str, Fraction]] | None = None
        self._seen: set[Point] = set()
        self._start: Point | None = None
        self._points = self._in_domain(_candidates(sides, domain))

    def _in_domain(self, candidates: Iterable[Point]) -> Iterator[dict[str, Fraction]]:
        for numbers in candidates:
            if numbers not in self._seen:
                self._seen.add(numbers)
                point = dict(zip(self.domain.names, numbers, strict=True))
                with suppress(ExactStatError):
                    if point in self.domain:
                        yield point

    def run(self, count: int) -> None:
        """Try up to `count` more points. One where a side has no value is passed over."""
        self._compare(islice(self._points, count))

    def run_turning_points(self, count: int, largest: float = math.inf) -> None:
        """Try up to `count` of the points that the formulas themselves mark out."""
        if self._start is not None and self.values is None:
            points = _turning_points(self.sides, self.domain, self._start)
            near = [point for point in points if max(map(abs, point)) <= largest]
            self._compare(islice(self._in_domain(near), count))

    def shrink(self) -> None:
        """Put a smaller value in each place of the counterexample, while it stays one."""
        for name in self.domain.names * 2 if self.counterexample else ():
            point = self.counterexample or {}
            small = _SMALL_WHOLE if name in self.domain.integers else _SMALL_REAL
            values = takewhile(point[name].__ne__, small)
            self._compare(self._in_domain(tuple((point | {name: x}).values()) for x in values))
            if name in self.domain.integers:
                self._bisect(name)

    def _bisect(self, name: str) -> None:
        """Look for the least positive value at which a late error shows."""
        low = max(_SMALL_WHOLE)
        while (point := self.counterexample) and point[name] - low > 1:
            middle = Fraction((low + point[name]) // 2)
            self._compare(self._in_domain([tuple((point | {name: middle}).values())]))
            if self.counterexample is point:
                low = middle

    def _compare(self, points: Iterable[dict[str, Fraction]]) -> None:
        for point in points:
            try:
                with at_most(terms=200_000, guard_digits=300, fraction_digits=200_000):
                    left, right = self._both(point)
                    if _differ(left, right):
                        self.counterexample, self.values = point, (left, right)
                        return
                self.agreed += 1
                self._start = self._start or tuple(point.values())
            except ExactStatError as error:
                self.error = self.error or error

    def _both(self, point: dict[str, Fraction]) -> list[Value]:
        values, errors = [], {}
        for name, side in zip(("left", "right"), self.sides, strict=True):
            try:
                values.append(evaluate(side, **point))
            except DomainError as error:
                errors[name] = error
        for name, fault in errors.items():
            self.gap = self.gap or ((name, point) if values else None)
            raise fault
        return values
