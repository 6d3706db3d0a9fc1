"""The search for a counterexample: both sides at many points, with proven digits."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy

from exactstat.arith.errors import DomainError, ExactStatError, Undecided
from exactstat.arith.limits import at_most
from exactstat.arith.tree.value import Value
from exactstat.identities.domain import Domain
from exactstat.symbolic.evaluation import evaluate

DIGITS = 70
_SMALL_WHOLE = [Fraction(x) for x in (0, 1, 2, 3, -1, 4, 5, -2, 6, 7)]
_SMALL_REAL = [Fraction(x) for x in ("1", "2", "0", "1/2", "-1", "1/3", "3", "-1/2", "7/3", "2/7")]
_FAR_WHOLE = [Fraction(x) for x in (8, 11, 16, 25, 41, 64, 101, 200, -3, -7, -40)]
_FAR_REAL = [Fraction(x) for x in ("1/1000", "999/1000", "-999/1000", "-7/3", "22/7", "201/2")]
_MOST_DRAWS = 3000


def _ranks(count: int, total: int) -> Iterator[tuple[int, ...]]:
    """The ways to write `total` as a sum of `count` places in the lists of small values."""
    if count == 0:
        yield from [()] * (total == 0)
        return
    for first in range(min(total + 1, len(_SMALL_WHOLE))):
        yield from ((first, *rest) for rest in _ranks(count - 1, total - first))


def _candidates(sides: tuple[Any, Any], domain: Domain) -> Iterator[tuple[Fraction, ...]]:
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
        pools.append([small[-1], small[-1], far, near or far, middle])
    ordered = (ranks for total in range(20) for ranks in _ranks(len(small), total))
    draws = random.Random(0)
    for i in range(_MOST_DRAWS):
        for ranks in islice(ordered, 1):
            yield tuple(values[rank] for values, rank in zip(small, ranks, strict=True))
        if i >= 8:
            yield tuple(draws.choice(draws.choice(pool)) for pool in pools)


def _differ(left: Value, right: Value) -> bool:
    """Whether the two are proven unequal. If not, they agree to DIGITS digits."""
    if not (left.is_finite and right.is_finite):
        raise DomainError("a side of the identity is infinite")
    exact = left.rational_within(2000), right.rational_within(2000)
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
        self._points = self._in_domain()

    def _in_domain(self) -> Iterator[dict[str, Fraction]]:
        seen = set()
        for numbers in _candidates(self.sides, self.domain):
            if numbers not in seen:
                seen.add(numbers)
                point = dict(zip(self.domain.names, numbers, strict=True))
                with suppress(ExactStatError):
                    if point in self.domain:
                        yield point

    def run(self, count: int) -> None:
        """Try up to `count` more points. One where a side has no value is passed over."""
        for point in islice(self._points, count):
            try:
                with at_most(terms=200_000, guard_digits=300, fraction_digits=200_000):
                    left, right = (evaluate(side, **point) for side in self.sides)
                    if _differ(left, right):
                        self.counterexample, self.values = point, (left, right)
                        return
                self.agreed += 1
            except ExactStatError as error:
                self.error = self.error or error
