"""The judge of a chunk of cases: their references, the calls, and the confirming of failures."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import ExactStatError, TooLarge, Undecided
from exactstat.arith.limits import Limits, at_most, limits
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.judging import (
    DIFFERS,
    DISAGREEMENT,
    IN_FULL,
    NO_ANSWER,
    NO_REFERENCE,
    NO_VALUE,
    SECOND_ROUTE_RAISED,
    UNSETTLED,
    Invalid,
    Result,
    invalidity,
    reference_text,
    verdict,
)
from exactstat.verification.running.answers import Answer, call, where_it_lives
from exactstat.verification.running.numerals import decimal
from exactstat.verification.running.tolerance import Tolerance, double
from exactstat.verification.target import InexactReference, Target, Truth, listed, reason

if TYPE_CHECKING:
    from exactstat.verification.running.screen import Screen

# A report keeps every result of so many cases at the start of a run. Among them, an entry of an
# array is called alone even if it passes.
FIRST_KEPT = 2000
# With fewer later cases than this in a chunk, a screen costs more than it saves.
_FEWEST_SCREENED = 64
# Of the later failures of one chunk. A second route costs several times what a failure does.
_MOST_CONFIRMED = 16
_LONGEST_LIST_OF_NANS = 10_000
_REFERENCE_DIGITS = 20
_SECOND_ROUTE = {"terms": 2_000_000, "guard_digits": 2500, "fraction_digits": 1_000_000}

# In the order of the cases. A number stands for so many cases that the screen passed.
Judged = list[Result | int]


class Reference(NamedTuple):
    """The truth, and each of its entries to the tolerance's digits."""

    truth: Truth
    texts: list[str]


# By the place of a case in its chunk. A text says why the case is skipped.
References = dict[int, Reference | Invalid | str]


class Chunk(NamedTuple):
    """Cases, the answers if a program gave them, and how many cases of the run came before."""

    cases: Sequence[Case]
    answers: list[Answer] | None = None
    start: int = 0


class Judge(NamedTuple):
    """All that a worker needs.

    `function` is None where the answers come with the cases. It gets arrays if there are `dtypes`.
    With `invalid`, a case outside the domain must give NaN or an error. A case with `watched`
    arguments always gets a Result.
    """

    target: Target
    tolerance: Tolerance
    function: Callable[..., Any] | None
    caps: Limits
    dtypes: tuple[str, ...] = ()
    invalid: bool = False
    watched: Collection[Arguments] = ()

    def __call__(self, chunk: Chunk) -> Judged:
        with limits(**self.caps._asdict()):
            with default_environment():
                screen = self._screen(chunk)
                every = range(len(chunk.cases))
                doubtful = (~screen.bounded).nonzero()[0].tolist() if screen else every
                references = {i: self._reference(chunk, i) for i in doubtful}
            # The code under test runs in whatever mode its user, its import or its last call set.
            calls = self._on_arrays if self.dtypes else self._one_by_one
            results = calls(chunk, references, screen)
            with default_environment():
                results |= self._confirmations(chunk, references, results)
        judged: Judged = []
        for before, i in pairwise([-1, *results, len(every)]):
            judged += [i - before - 1] * (i > before + 1) + ([results[i]] if i in results else [])
        return judged

    def _screen(self, chunk: Chunk) -> Screen | None:
        """Under the user's own limits, only the exact route can tell which cases are past them."""
        kept = max(FIRST_KEPT - chunk.start, 0)
        if len(chunk.cases) < kept + _FEWEST_SCREENED or self.caps != Limits():
            return None
        from exactstat.verification.running.screen import Screen

        if screen := Screen.of(self.target, chunk.cases, self.watched):
            screen.bounded[:kept] = False
        return screen

    def _results(
        self,
        chunk: Chunk,
        references: References,
        places: Iterable[int],
        answer: Callable[[int], Answer],
    ) -> dict[int, Result]:
        """At these places, whose references join the others if they are not there yet."""
        results = {}
        with default_environment():
            for i in places:
                references[i] = references.get(i) or self._reference(chunk, i)
                results[i] = self._result(chunk.cases[i], references[i], answer(i))
        return results

    def _one_by_one(
        self, chunk: Chunk, references: References, screen: Screen | None
    ) -> dict[int, Result]:
        answers = chunk.answers or [
            self._answer(case, references.get(i)) for i, case in enumerate(chunk.cases)
        ]
        places: Iterable[int] = range(len(answers))
        if screen:
            with default_environment():
                places = screen.left([x.double for x in answers], self.tolerance)
        return self._results(chunk, references, places, answers.__getitem__)

    def _reference(self, chunk: Chunk, i: int) -> Reference | Invalid | str:
        """Or why the case is skipped."""
        case, answer = chunk.cases[i], chunk.answers[i] if chunk.answers else None
        if answer is not None and not answer.entries and answer.message is None:
            return NO_ANSWER
        try:
            truth = self.target._evaluate(self.target._formula, case.arguments)
            return Reference(truth, [x.digits(self.tolerance.digits) for x in listed(truth)])
        except InexactReference:
            raise
        except Exception as error:
            invalid = self.invalid and invalidity(self.target, case, error)
            return invalid or f"{NO_REFERENCE}: {reason(error)}"

    def _answer(self, case: Case, reference: Reference | Invalid | str | None) -> Answer:
        if isinstance(reference, str):
            return Answer()
        assert self.function
        return where_it_lives(call, self.function, case.arguments, _count(reference))

    def _on_arrays(
        self, chunk: Chunk, references: References, screen: Screen | None
    ) -> dict[int, Result]:
        from exactstat.verification.running.arrays import Batch

        assert self.function
        counts = {i: 0 if isinstance(x, str) else _count(x) for i, x in references.items()}
        batch = Batch(self.function, self.dtypes, chunk.cases, counts)
        batch.call(seed=chunk.start)
        with default_environment():
            places = screen.left(batch.doubles, self.tolerance) if screen else list(references)
        results = self._results(chunk, references, places, batch.entry)
        again = [i for i in places if chunk.start + i < FIRST_KEPT or results[i].failed]
        alone = {i: batch.alone(i) for i in again if counts.get(i, 1)}
        with default_environment():
            for i, answer in alone.items():
                if not self._are_alike(batch.entry(i), answer):
                    other = self._result(chunk.cases[i], references[i], answer)
                    results[i] = _of_both_calls(results[i], other)
        return results

    def _are_alike(self, one: Answer, other: Answer) -> bool:
        if len(one.entries) != len(other.entries):
            return False
        pairs = zip(one.entries, other.entries, strict=True)
        with suppress(TooLarge, Undecided):  # their own verdicts then decide
            return all([self.tolerance.are_alike(x.number, y.number) for x, y in pairs])
        return False

    def _result(self, case: Case, reference: Reference | Invalid | str, answer: Answer) -> Result:
        if isinstance(reference, str):
            return Result(*case, "skipped", note=reference)
        if isinstance(reference, Invalid):
            return _at_invalid_arguments(case, answer, reference.rule)
        try:
            return self._compared(case, answer, *reference)
        except (ExactStatError, ValueError, ArithmeticError) as error:
            return Result(*case, "skipped", note=f"{UNSETTLED}: {error}")

    def _compared(self, case: Case, answer: Answer, truth: Truth, texts: list[str]) -> Result:
        values = listed(truth)
        if len(answer.entries) != len(values):
            note = answer.message or f"returned {len(answer.entries)} numbers, not {len(values)}"
            reference = reference_text(self.target, values[0], _REFERENCE_DIGITS)
            place = 0 if isinstance(truth, list) else None
            return Result(*case, "raised", None, reference, math.inf, math.inf, note, place)
        verdicts = [
            verdict(self.target, self.tolerance, case, *row)
            for row in zip(answer.entries, values, texts, strict=True)
        ]
        i = max(range(len(values)), key=lambda i: (verdicts[i].status != "ok", verdicts[i].error))
        status, error, ulps, note = verdicts[i]
        reference = reference_text(self.target, values[i], _REFERENCE_DIGITS)
        number, place = answer.entries[i].number, i if truth is values else None
        nearest = double(number)
        if not isinstance(number, float) and number and abs(nearest) in (0, math.inf):
            note = ", ".join(filter(None, [IN_FULL + Value(number).digits(17), note]))
        return Result(*case, status, nearest, reference, error, ulps, note, place)

    def _confirmations(
        self, chunk: Chunk, references: References, results: dict[int, Result]
    ) -> dict[int, Result]:
        """Each failure among the first cases of a run is confirmed, and the worst later ones."""
        failed = {
            i: reference
            for i, x in results.items()
            if x.failed and isinstance(reference := references[i], Reference)
        }
        first = [i for i in failed if chunk.start + i < FIRST_KEPT]
        later = list(failed)[len(first) :]
        worst = nlargest(_MOST_CONFIRMED, later, key=lambda i: results[i]._severity)
        return {i: self._confirmed(results[i], failed[i]) for i in first + worst}

    def _confirmed(self, result: Result, reference: Reference) -> Result:
        """A second route that is too dear, or has no answer here, leaves the result as it is."""
        entry, agreed = result.entry or 0, 0
        try:
            with at_most(**_SECOND_ROUTE):
                routes = self.target._second_routes(result.arguments)
                for others in routes.values():
                    second = listed(others)[entry]
                    with suppress(TooLarge, Undecided):
                        if not _agrees(second, reference.texts[entry], self.tolerance.digits):
                            both = f"{result.reference} and {second.digits(_REFERENCE_DIGITS)}"
                            return Result(*result[:3], "skipped", note=f"{DISAGREEMENT}: {both}")
                        agreed += 1
        except (TooLarge, Undecided, ValueError):
            return result
        except Exception as error:
            return Result(*result[:3], "skipped", note=f"{SECOND_ROUTE_RAISED}: {reason(error)}")
        return result._replace(confirmed=0 < agreed == len(routes))


def _count(reference: Reference | Invalid | None) -> int:
    """The most numbers that an answer may hold. A case that the screen has bounded takes one."""
    if reference is None:
        return 1
    return len(reference.texts) if isinstance(reference, Reference) else _LONGEST_LIST_OF_NANS


def _at_invalid_arguments(case: Case, answer: Answer, rule: str) -> Result:
    """Any error will do, but not a crash or a hang."""
    if answer.died:
        return Result(*case, "raised", None, NO_VALUE, math.inf, math.inf, answer.message or "")
    numbers = [x for x in [double(x.number) for x in answer.entries] if not math.isnan(x)]
    if not numbers:
        nan = math.nan if answer.entries else None
        return Result(*case, "ok", nan, NO_VALUE, note=answer.message or "")
    note = f"invalid arguments must give NaN or an error: {rule}"
    return Result(*case, "inaccurate", numbers[0], NO_VALUE, math.inf, math.inf, note)


def _of_both_calls(entry: Result, alone: Result) -> Result:
    """For two answers that differ: the one that fails, with a note of the other."""

    def outcome(x: Result) -> str:
        return f"fails with {x.note}" if x.answer is None else f"gives {x.answer!r}"

    if entry.status == "skipped" or alone.status == "skipped":
        return entry if entry.status != "ok" else alone
    if entry.failed and alone.failed:
        shown, remark = entry, f"alone it {outcome(alone)}"
    elif entry.failed:
        shown, remark = entry, f"{DIFFERS}, which {outcome(alone)}"
    elif alone.failed:
        shown, remark = alone, f"{DIFFERS}, and {outcome(entry)}"
    else:
        return entry
    return shown._replace(note=", ".join(filter(None, [shown.note, remark])))


def _agrees(second: Value, text: str, digits: int) -> bool:
    """To a unit in the last place, since an infinite series cannot round a tie."""
    if text in ("0", "inf", "-inf") or not second.is_finite:
        return second.digits(digits) == text
    unit = mpq(1, 10 ** (digits - 1))
    return 1 - unit < second / decimal(text) < 1 + unit
