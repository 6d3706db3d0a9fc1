"""Calling the code again beside a failure: which argument cures it, and where it sets in."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from statistics import median_low

from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import (
    Evidence,
    is_regular,
    most,
    rounded,
    truth_of,
)
from exactstat.verification.diagnosis.search import Search, complexity
from exactstat.verification.judging import Result

# A boundary is narrowed down to this relative width.
_WIDTH = 0.004


def simplest_first(results: Sequence[Result]) -> list[Result]:
    return sorted(results, key=lambda x: complexity(x.arguments))


def round_between(place: int, ends: Sequence[Result]) -> float | None:
    """A number of one digit between two cases, which the code is likely to have been given."""
    low, high = sorted([size(x.arguments[place]) for x in ends])
    return rounded(low, 1) if low <= rounded(low, 1) <= high else None


class Experiments:
    """Each finds nothing where there is no search, or its budget is spent."""

    def __init__(self, seen: Evidence, search: Search | None) -> None:
        target, results = seen.target, seen.results
        self.target, self.format, self.results = target, seen.format, results
        # A discrete quantile moves in steps, so its neighbours tell nothing.
        self._search = None if target._scale == "quantile" else search
        regular = [x for x in results if 0 < abs(truth_of(x)) < math.inf]
        self.simple = simplest_first(regular)[: len(regular) // 3 + 1]
        # For each argument that is one number: an ordinary size, and whether it is a count.
        self.ordinary: dict[int, float] = {}
        self.counts: set[int] = set()
        # To code that refuses a real shape, the shape is a count.
        answered = [x for x in regular if x.status in ("ok", "inaccurate")]
        for i in range(len(target.arguments)) if regular else ():
            if not isinstance(regular[0].arguments[i], tuple):
                sizes = [abs(size(x.arguments[i])) for x in self.simple if x.arguments[i]]
                self.ordinary[i] = median_low(sizes or [1])
                if most([size(x.arguments[i]).is_integer() for x in answered or regular], 0.9):
                    self.counts.add(i)

    def at(self, start: Result, change: dict[int, float]) -> Result | None:
        return next(iter(self.probe(start, [change])), None)

    def probe(self, start: Result, changes: Sequence[dict[int, float]]) -> list[Result]:
        whole = [{i: round(x) if i in self.counts else x for i, x in y.items()} for y in changes]
        return self._search.probe(start, whole) if self._search else []

    def as_floats(self, start: Result) -> Result | None:
        return self._search.as_floats(start) if self._search else None

    def cures(self, start: Result, is_bad: Callable[[Result], bool]) -> list[tuple[int, Result]]:
        """The arguments that end a failure when each alone is ordinary, the most extreme first."""
        sizes = {i: x for i in self.ordinary if (x := size(start.arguments[i]))}
        changes = [{i: math.copysign(self.ordinary[i], x)} for i, x in sizes.items()]
        cured = [x for x in self.probe(start, changes) if not is_bad(x) and is_regular(x)]
        pairs = [(i, x) for x in cured for i in sizes if x.arguments[i] != start.arguments[i]]

        def distance(place: int) -> float:
            x = abs(sizes[place])
            x = 1 - x if 0.99 < x < 1 else x
            return abs(math.log(x) - math.log(self.ordinary[place]))

        return sorted(pairs, key=lambda pair: -distance(pair[0]))

    def boundary(
        self, place: int, good: Result, bad: Result, is_bad: Callable[[Result], bool]
    ) -> tuple[Result, Result] | None:
        """Two cases close together in one argument, between a good one and a bad one."""
        sign = math.copysign(1, size(bad.arguments[place]))

        def position(x: Result) -> float:
            return math.log(abs(size(x.arguments[place])))

        while abs(width := position(bad) - position(good)) > _WIDTH:
            inner = [{place: sign * math.exp(position(good) + width * n / 4)} for n in (1, 2, 3)]
            ends = good.arguments, bad.arguments
            probed = self.probe(bad, inner)  # in which a count may have been rounded to 0
            if not (
                between := [x for x in probed if x.arguments not in ends and x.arguments[place]]
            ):
                gap = abs(size(bad.arguments[place]) - size(good.arguments[place]))
                return (good, bad) if gap == 1 else None
            origin = position(good)
            for x in sorted(between, key=lambda x: abs(position(x) - origin)):
                if is_bad(x):
                    bad = x
                    break
                good = x
        return good, bad
