"""The pass rule: from one case and its answer to a Result."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import ExactStatError, TooLarge, Undecided
from exactstat.arith.limits import Limits, at_most, limits
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.derivative import Derivative
from exactstat.verification.running.answers import Answer, Entry, call, where_it_lives
from exactstat.verification.running.arrays import Batch
from exactstat.verification.running.numerals import decimal
from exactstat.verification.running.tolerance import Tolerance, double, read_tolerance
from exactstat.verification.target import InexactReference, Target, Truth, listed, reason

STATUSES = ("ok", "inaccurate", "nan", "raised", "skipped")
# How the note of a skipped case starts.
NO_REFERENCE = "there is no reference"
NO_ANSWER = "no answer came"
DISAGREEMENT = "the two routes to the reference disagree"
SECOND_ROUTE_RAISED = "the second route raised an error"
UNSETTLED = "the answer could not be compared with the reference"
IN_FULL = "in full "
# The note of a case that passes by atol alone.
WITHIN_ATOL = "within atol"
# In the note of a case that passes in an array and fails alone, or the reverse.
DIFFERS = "the array differs from the call alone"
# The reference of a case whose arguments are invalid.
NO_VALUE = "nan"

# Among so many cases at the start of a run, an entry of an array is called alone even if it passes.
_FIRST_ALONE = 2000
_LONGEST_LIST_OF_NANS = 10_000
_REFERENCE_DIGITS = 20
# An error of up to this many ulps for each unit of the condition number is the problem's own.
_STABLE_ULPS = 10
# An answer with a larger relative error than this misleads.
_GROSS_ERROR = 1e-3
_LONGEST_FRACTION_DIGITS = 3_000_000
_SECOND_ROUTE = {"terms": 2_000_000, "guard_digits": 2500, "fraction_digits": 1_000_000}


class Result(NamedTuple):
    """How one case went.

    Attributes
    ----------
    id, kind, arguments
        Those of the case.
    status : {"ok", "inaccurate", "nan", "raised", "skipped"}
    answer : float or None
        The double nearest to what came back.
    reference : str
        The truth, to 20 digits, or "nan" for invalid arguments.
    error, ulps : float
        The relative error, and the error in units in the last place.
    note : str
        The message of an exception, or why the case was skipped.
    entry : int or None
        Where the result is a list, the place of its worst entry, which the other fields describe.
    confirmed : bool
        Whether it failed, and a second route gave the same reference.
    known : bool
        Whether the baseline has this failure.
    condition : float or None
        The condition number Σ|xᵢ ∂f/∂xᵢ|/|f| over the arguments that are not whole, to two digits.
        Only a failed run has these, and only where they are cheap.

    Examples
    --------
    >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
    >>> (result,) = report.results
    >>> result.status, result.answer, float(result.reference), result.confirmed
    ('inaccurate', 12.0, 9.0, True)
    """

    id: str
    kind: str
    arguments: Arguments
    status: str
    answer: float | None = None
    reference: str = ""
    error: float = 0.0
    ulps: float = 0.0
    note: str = ""
    entry: int | None = None
    confirmed: bool = False
    known: bool = False
    condition: float | None = None

    @property
    def failed(self) -> bool:
        """Whether the case was checked and did not pass.

        Returns
        -------
        bool

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.results[0].failed
        True
        """
        return self.status not in ("ok", "skipped")

    @property
    def _is_invalid(self) -> bool:
        return self.reference == NO_VALUE

    @property
    def _differs(self) -> bool:
        return DIFFERS in self.note

    @property
    def _is_ill_conditioned(self) -> bool:
        """Whether it failed by no more than a few rounding errors in its arguments would cause."""
        return self.failed and self.ulps <= _STABLE_ULPS * (self.condition or 0)

    @property
    def _severity(self) -> tuple[bool, bool, int, float]:
        """First a number that misleads, then what gives itself away, then the loss of some digits.

        Numbers that mislead are ranked by their distance from the truth, which is relative only
        above 1: +12 for a logarithm of -2.6 matters more than 1e-7 for one of 1e-300.
        """
        rank, size = 1, self.error
        if self._is_invalid or self.note == WITHIN_ATOL or self._is_ill_conditioned:
            rank = 0
        elif self.failed and (self.answer is None or not math.isfinite(self.answer)):
            rank, size = 2, self.status == "inaccurate"
        elif self.failed and self.answer is not None:
            truth = float(self.reference)
            gap = abs(self.answer - truth) / max(abs(truth), 1) if math.isfinite(truth) else 1
            if (size := self.error if self.reference != "0" else gap) > _GROSS_ERROR:
                rank, size = 3, gap
        return self.failed, not self.known, rank, size


def not_skipped(results: Sequence[Result]) -> list[Result]:
    return [x for x in results if x.status != "skipped"]


class Verdict(NamedTuple):
    status: str
    error: float = math.inf
    ulps: float = math.inf
    note: str = ""


_EXACT = Verdict("ok", 0.0, 0.0)


def quantile_range(target: Target, arguments: Arguments, k: int, tolerance: Tolerance) -> range:
    """The quantile k, and a neighbour wherever the step between them is within tolerance of q."""
    q = mpq(target._by_name(arguments)["q"])

    def is_close(step: int) -> bool:
        return step >= 0 and abs(target._step(step, arguments) - q) < tolerance.allowed(q, q)

    return range(k - is_close(k - 1), k + 1 + is_close(k))


def verdict(
    target: Target, tolerance: Tolerance, case: Case, entry: Entry, truth: Value, text: str = ""
) -> Verdict:
    """`text` is the truth to the tolerance's digits, if they are at hand."""
    answer = entry.number
    if isinstance(answer, float):
        if math.isnan(answer):
            return Verdict("nan")
        top = tolerance.format.overflow
        overflows = truth >= top if answer > 0 else truth <= -top
        return _EXACT if overflows else Verdict("inaccurate")
    if not truth.is_finite:
        return Verdict("inaccurate")
    if not answer and not entry.exact and not float(truth):
        return _EXACT
    if target._scale == "quantile":
        return _quantile_verdict(target, tolerance, case, answer, entry.exact, truth.rational())
    # Unlike its bounds, the digits of the truth do not depend on the route to them.
    near = decimal(text or truth.digits(tolerance.digits))
    # A truth such as 2^-1,000,000,000 is never written out, and stays a Value.
    low, high = (near, near) if isinstance(near, Value) else truth.bounds(tolerance.digits)
    error, ulps = map(double, tolerance.errors(answer, low if low == high else near))
    if entry.exact and (fraction := truth.rational_within(_LONGEST_FRACTION_DIGITS)) is not None:
        if answer == fraction:
            return _EXACT
        error = abs(double(answer / fraction - 1)) if fraction else math.inf
        return Verdict("inaccurate", error, ulps, "a fraction must be exact")
    ok = tolerance.accepts(answer, low, low)
    if (
        isinstance(near, Value)
        or ok != tolerance.accepts(answer, high, high)
        or (not ok and low <= answer <= high)
    ):
        ok = tolerance.accepts(answer, truth, low)
    if not ok and tolerance.is_within_atol(answer, truth):
        return Verdict("ok", error, ulps, WITHIN_ATOL)
    return Verdict("ok" if ok else "inaccurate", error, ulps)


def _quantile_verdict(
    target: Target, tolerance: Tolerance, case: Case, answer: Real, exact: bool, k: mpq
) -> Verdict:
    if answer == k:
        return _EXACT
    error, ulps = abs(double((answer - k) / max(k, mpq(1)))), double(tolerance.errors(answer, k)[1])
    if not exact and isinstance(answer, mpq) and answer.is_integer():
        if tolerance.covers_quantile(int(k)) and tolerance.accepts(answer, k, k):
            return Verdict("ok", error, ulps)
        near = abs(answer - k) == 1
        if near and int(answer) in quantile_range(target, case.arguments, int(k), tolerance):
            return _EXACT
    return Verdict("inaccurate", error, ulps)


def tolerance_for(target: Target, rtol: Any, ulps: Any, dtype: Any, atol: Any) -> Tolerance:
    tolerance = read_tolerance(rtol, ulps, dtype, atol)
    if tolerance.atol and target._scale == "quantile":
        raise refusal("atol", atol, f"does not apply to {target.name}, whose results are whole")
    return tolerance


def reference_text(target: Target, truth: Value, digits: int) -> str:
    whole = target._scale == "quantile" and truth.is_finite
    return str(truth.rational()) if whole else truth.digits(digits)


class Reference(NamedTuple):
    """The truth, and each of its entries to the tolerance's digits."""

    truth: Truth
    texts: list[str]


class Invalid(NamedTuple):
    """Stands for the reference where the arguments break a rule of the domain."""

    rule: str


def invalidity(target: Target, case: Case, error: Exception) -> Invalid | None:
    """Whether the error of the reference means that the arguments are invalid."""
    if isinstance(target, Derivative):  # which is also refused at a kink, or at an edge
        try:
            target._function._evaluate(target._function._formula, case.arguments)
        except Exception as own:
            return invalidity(target._function, case, own)
        return None
    return Invalid(str(error)) if isinstance(error, ValueError) else None


class Chunk(NamedTuple):
    """Cases, the answers if a program gave them, and how many cases of the run came before."""

    cases: list[Case]
    answers: list[Answer] | None = None
    start: int = 0


class Judge(NamedTuple):
    """All that a worker needs.

    `function` is None where the answers come with the cases. It gets arrays if there are `dtypes`.
    With `invalid`, a case outside the domain must give NaN or an error.
    """

    target: Target
    tolerance: Tolerance
    function: Callable[..., Any] | None
    caps: Limits
    dtypes: tuple[str, ...] = ()
    invalid: bool = False

    def __call__(self, chunk: Chunk) -> list[Result]:
        given: Sequence[Answer | None] = chunk.answers or [None] * len(chunk.cases)
        with limits(**self.caps._asdict()):
            with default_environment():
                references = list(map(self._reference, chunk.cases, given))
            # The code under test runs in whatever mode its user, its import or its last call set.
            if self.dtypes:
                return self._on_arrays(chunk, references)
            answered = list(map(self._answer, chunk.cases, references, given))
            with default_environment():
                return list(map(self._result, chunk.cases, references, answered))

    def _reference(self, case: Case, answer: Answer | None) -> Reference | Invalid | str:
        """Or why the case is skipped."""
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

    def _answer(
        self, case: Case, reference: Reference | Invalid | str, answer: Answer | None
    ) -> Answer:
        if answer is not None or isinstance(reference, str):
            return answer or Answer()
        assert self.function
        return where_it_lives(call, self.function, case.arguments, _count(reference))

    def _on_arrays(self, chunk: Chunk, references: list[Reference | Invalid | str]) -> list[Result]:
        assert self.function
        cases = chunk.cases
        counts = {i: _count(x) for i, x in enumerate(references) if not isinstance(x, str)}
        batch = Batch(self.function, self.dtypes, {i: cases[i].arguments for i in counts}, counts)
        entries = batch.together(seed=chunk.start)
        with default_environment():
            answered = [entries.get(i, Answer()) for i in range(len(cases))]
            results = list(map(self._result, cases, references, answered))
        again = [i for i in counts if chunk.start + i < _FIRST_ALONE or results[i].failed]
        alone = list(map(batch.alone, again))
        with default_environment():
            for i, answer in zip(again, alone, strict=True):
                if not self._are_alike(entries[i], answer):
                    other = self._result(cases[i], references[i], answer)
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
            result = self._compared(case, answer, *reference)
        except (ExactStatError, ValueError, ArithmeticError) as error:
            return Result(*case, "skipped", note=f"{UNSETTLED}: {error}")
        return self._confirmed(result, reference) if result.failed else result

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


def _count(reference: Reference | Invalid) -> int:
    """The most numbers that an answer may hold."""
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
