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
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.running.answers import Answer, Entry, call
from exactstat.verification.running.numerals import decimal
from exactstat.verification.running.tolerance import Tolerance, double
from exactstat.verification.target import InexactReference, Target, Truth, listed, reason

STATUSES = ("ok", "inaccurate", "nan", "raised", "skipped")
# How the note of a skipped case starts.
NO_REFERENCE = "there is no reference"
NO_ANSWER = "no answer came"
DISAGREEMENT = "the two routes to the reference disagree"
SECOND_ROUTE_RAISED = "the second route raised an error"
UNSETTLED = "the answer could not be compared with the reference"
IN_FULL = "in full "

_REFERENCE_DIGITS = 20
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
        The truth, to 20 digits.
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
    def _severity(self) -> tuple[bool, bool, bool, float]:
        """A wrong number ranks above NaN and an exception, which at least give themselves away."""
        return self.failed, not self.known, self.status == "inaccurate", self.error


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


def reference_text(target: Target, truth: Value, digits: int) -> str:
    whole = target._scale == "quantile" and truth.is_finite
    return str(truth.rational()) if whole else truth.digits(digits)


class Reference(NamedTuple):
    """The truth, and each of its entries to the tolerance's digits."""

    truth: Truth
    texts: list[str]


class Judge(NamedTuple):
    """All that a worker needs. `function` is None where the answers come with the cases."""

    target: Target
    tolerance: Tolerance
    function: Callable[..., Any] | None
    caps: Limits

    def __call__(
        self, cases: Sequence[Case], answers: Sequence[Answer] | None = None
    ) -> list[Result]:
        given: Sequence[Answer | None] = answers or [None] * len(cases)
        with limits(**self.caps._asdict()):
            with default_environment():
                references = list(map(self._reference, cases, given))
            # The code under test runs in whatever mode its user, its import or its last call set.
            answered = list(map(self._answer, cases, references, given))
            with default_environment():
                return list(map(self._result, cases, references, answered))

    def _reference(self, case: Case, answer: Answer | None) -> Reference | str:
        """Or why the case is skipped."""
        if answer is not None and not answer.entries and answer.message is None:
            return NO_ANSWER
        try:
            truth = self.target._evaluate(self.target._formula, case.arguments)
            return Reference(truth, [x.digits(self.tolerance.digits) for x in listed(truth)])
        except InexactReference:
            raise
        except Exception as error:
            return f"{NO_REFERENCE}: {reason(error)}"

    def _answer(self, case: Case, reference: Reference | str, answer: Answer | None) -> Answer:
        if answer is not None or isinstance(reference, str):
            return answer or Answer()
        assert self.function
        return call(self.function, case.arguments, len(reference.texts))

    def _result(self, case: Case, reference: Reference | str, answer: Answer) -> Result:
        if isinstance(reference, str):
            return Result(*case, "skipped", note=reference)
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


def _agrees(second: Value, text: str, digits: int) -> bool:
    """To a unit in the last place, since an infinite series cannot round a tie."""
    if text in ("0", "inf", "-inf") or not second.is_finite:
        return second.digits(digits) == text
    unit = mpq(1, 10 ** (digits - 1))
    return 1 - unit < second / decimal(text) < 1 + unit
