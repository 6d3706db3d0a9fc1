"""From the failures that the cases found to a worse one, and to a simpler one."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from itertools import islice

from exactstat.verification.cases import (
    LONGEST_LOOP,
    Arguments,
    Case,
    Number,
    entries,
    mapped,
    named,
    tidied,
)
from exactstat.verification.diagnosis.evidence import cheaply, reference_cost, replaced, rounded
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.running.answers import DIED
from exactstat.verification.running.selection import Selection
from exactstat.verification.target import QUICK_DIGITS, listed

# Shrinking keeps a failure plain to see: it may give up error only down to this.
_PLAIN_ERROR = 1e-3
_STARTS = 3
_LADDER = (1, 2, 0, 3, 5, 0.5, 10, 20, 0.1, 50, 100, 0.9, 0.01, 200, 1000, 10**4, 10**6)


def complexity(arguments: Arguments) -> float:
    """Digits to type, and distance from 1 in orders of magnitude."""

    def cost(x: Number) -> float:
        digits = len(repr(abs(x)).partition("e")[0].replace(".", "").strip("0"))
        return (
            1 + max(digits, 1) + (abs(math.log10(abs(x))) if x else 0.4) + (x != int(x)) + (x < 0)
        )

    return sum(cost(x) for argument in arguments for x in entries(argument))


class Search:
    """Tries new cases, `budget` of them at most, which the implementation is meant to handle.

    Each argument keeps the types that the cases had, and stays below their largest value.
    """

    def __init__(
        self,
        selection: Selection,
        run: Callable[[list[Case]], list[Result]],
        results: Sequence[Result],
        budget: int,
    ) -> None:
        self._selection, self._run, self._budget = selection, run, budget
        self._for_experiments = budget // 2
        self._seen = {x.arguments: x for x in results}
        columns = zip(*[x.arguments for x in not_skipped(results)], strict=True)
        numbers = [[x for argument in column for x in entries(argument)] for column in columns]
        self._ranges = [(min(xs, default=0), max(xs, default=0)) for xs in numbers]
        self._types = [set(map(type, xs)) for xs in numbers]

    def _typed(self, place: int, x: float) -> Number:
        types = self._types[place]
        return float(x) if int not in types else tidied(x) if float in types else round(x)

    def _variants(
        self, arguments: Arguments, place: int, options: Callable[[Number], Iterable[float]]
    ) -> Iterator[Arguments]:
        """With one number changed, inside the range of the cases."""
        old, (low, high) = arguments[place], self._ranges[place]
        for i, x in enumerate(entries(old)):
            for option in options(x) if abs(x) <= sys.float_info.max else ():
                if low <= option <= high:
                    new = self._typed(place, option)
                    inner = (*old[:i], new, *old[i + 1 :]) if isinstance(old, tuple) else new
                    yield replaced(arguments, place, inner)

    def _admitted(self, arguments: Arguments, longest: float) -> Case | None:
        target = self._selection.target
        case = self._selection.admitted(named("search", arguments))
        if case is None or (count := target._count(case.arguments) or 0) > longest:
            return None
        if target._scale != "quantile" or not count:  # which is the reference itself
            for value in listed(target._evaluate(target._formula, case.arguments)):
                value.digits(QUICK_DIGITS)  # its double may be 0 long before its digits are known
        return case

    def _try(
        self, candidates: Iterable[Arguments], most: int, longest: float = LONGEST_LOOP
    ) -> list[Result]:
        """The results of the first candidates. Those that have been run before are free."""
        wanted = list(dict.fromkeys(candidates))
        unseen = (x for x in wanted if x not in self._seen)
        fresh = filter(None, (cheaply(self._admitted, x, longest) for x in unseen))
        cases = {x.arguments: x for x in islice(fresh, max(min(most, self._budget), 0))}
        old = [self._seen[x] for x in wanted if x in self._seen]
        new = self._spend(list(cases.values()))
        self._seen |= {x.arguments: x for x in new}
        return old + new

    def _spend(self, cases: list[Case]) -> list[Result]:
        self._budget -= len(cases)
        results = self._run(cases) if cases else []
        if any([x.note.startswith(DIED) for x in results]):
            self._budget = 0
        return results

    def as_floats(self, start: Result) -> Result | None:
        """The same case with floats for its ints, at the places where other cases have floats."""
        if any([abs(x) > 2**53 for y in start.arguments for x in entries(y) if type(x) is int]):
            return None
        pairs = zip(start.arguments, self._types, strict=True)
        arguments = tuple([mapped(float, x) if float in types else x for x, types in pairs])
        case = self._selection.admitted(named("search", arguments))
        if not case or repr(case.arguments) == repr(start.arguments) or self._budget <= 0:
            return None
        try:
            return next(iter(not_skipped(self._spend([case]))), None)
        except BrokenExecutor:
            self._budget = 0
            return None

    def probe(self, start: Result, changes: Iterable[Mapping[int, float]]) -> list[Result]:
        """The results with the numbers at some places changed, as far as they can be had.

        Such experiments get half the budget. Code that has answered at a large k may be asked
        at about that k again.
        """
        candidates = []
        for change in changes:
            if all([self._ranges[i][0] <= x <= self._ranges[i][1] for i, x in change.items()]):
                moved = {i: self._typed(i, x) for i, x in change.items()}
                candidates.append(tuple([moved.get(i, x) for i, x in enumerate(start.arguments)]))
        before, count = self._budget, self._selection.target._count(start.arguments) or 0
        try:
            results = self._try(candidates, self._for_experiments, max(LONGEST_LOOP, 1.1 * count))
        except BrokenExecutor:
            results, self._budget = [], 0
        self._for_experiments -= before - self._budget
        return not_skipped(results)

    def worsen(self, failures: Sequence[Result]) -> Result | None:
        """Climb from the worst finite errors with half the budget. None, if nothing is worse."""

        def finite(results: Iterable[Result]) -> list[Result]:
            found = {x.arguments: x for x in results if x.failed and x.error < math.inf}
            return sorted(found.values(), key=lambda x: -x.error)[:_STARTS]

        self._budget //= reference_cost(self._selection.target)
        tops = starts = finite(failures)
        share = self._budget // 8
        for factor in (10, 3, 1.5, 1.1) if starts else ():

            def nearby(x: Number, factor: float = factor) -> list[float]:
                return [rounded(x * factor, 3), rounded(x / factor, 3)]

            candidates = [
                variant
                for top in tops
                for place in range(len(top.arguments))
                for variant in islice(self._variants(top.arguments, place, nearby), 4)
            ]
            tops = finite([*tops, *self._try(candidates, share)])
        return tops[0] if tops and tops[0].error > 1.1 * starts[0].error else None

    def _simpler(self, arguments: Arguments, place: int) -> Iterator[Arguments]:
        def options(x: Number) -> list[float]:
            return [rounded(x, 1), *_LADDER, *[rounded(x / y, 1) for y in (100, 10, 2, 0.1)]]

        if isinstance(old := arguments[place], tuple) and len(old) > 1:
            half = len(old) // 2
            for start, stop in (0, half), (half, len(old)), *[(i, i + 1) for i in range(len(old))]:
                yield replaced(arguments, place, old[:start] + old[stop:])
                # Lists of one length may belong together.
                yield tuple(
                    x[:start] + x[stop:] if isinstance(x, tuple) and len(x) == len(old) else x
                    for x in arguments
                )
        yield from self._variants(arguments, place, options)

    def shrink(self, start: Result) -> Result:
        """A simpler case that fails in the same way."""
        best, places = start, range(len(start.arguments))
        while True:
            before = best
            for place in places:
                bar = complexity(best.arguments)
                simpler = [x for x in self._simpler(best.arguments, place) if complexity(x) < bar]
                simpler.sort(key=complexity)
                # The boldest steps seldom hold, so the most timid are tried beside them.
                ends = simpler[:6] + simpler[:5:-1][:4]
                alike = [x for x in self._try(ends, 10) if fails_like(x, start)]
                best = min([best, *alike], key=lambda x: complexity(x.arguments))
            if best is before:
                return best


def is_degenerate(result: Result) -> bool:
    return result.reference in ("0", "inf", "-inf")


def fails_like(result: Result, model: Result) -> bool:
    same_error = result.status != "raised" or result.note.split(":")[0] == model.note.split(":")[0]
    plain = result.error >= min(model.error / 10, _PLAIN_ERROR)
    same_truth = is_degenerate(result) == is_degenerate(model)
    return result.status == model.status and same_error and same_truth and plain
