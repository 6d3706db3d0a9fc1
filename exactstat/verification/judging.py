"""The pass rule: from one case and its answer to a Result."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import ExactStatError
from exactstat.arith.limits import Limits, at_most, limits
from exactstat.arith.rounding import exact_double
from exactstat.arith.value import Value
from exactstat.verification.answers import Answer, Entry, call
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.target import InexactReference, Target
from exactstat.verification.tolerance import Tolerance

STATUSES = ("ok", "inaccurate", "nan", "raised", "skipped")
DISAGREEMENT = "the two routes to the reference disagree"
# What a reference raises outside its domain, or past a limit.
NO_REFERENCE = (ExactStatError, ValueError, ArithmeticError)

_REFERENCE_DIGITS = 20
_LONGEST_FRACTION_DIGITS = 3_000_000
_SECOND_ROUTE = {"terms": 2_000_000, "guard_digits": 2500, "fraction_digits": 1_000_000}


class Result(NamedTuple):
    """How one case went.

    `answer` is the double nearest to what came back, and `reference` the truth to 20 digits.
    Of several numbers, they are the worst `entry`. `confirmed` says that a second route gave
    the same reference, and `known` that the baseline has this failure.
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
        return self.status not in ("ok", "skipped")

    @property
    def severity(self) -> tuple[bool, bool, bool, float]:
        """A wrong number ranks above NaN and an exception, which at least give themselves away."""
        return self.failed, not self.known, self.status == "inaccurate", self.error


class Verdict(NamedTuple):
    status: str
    error: float = math.inf
    ulps: float = math.inf
    note: str = ""


_EXACT = Verdict("ok", 0.0, 0.0)


def quantile_range(target: Target, arguments: Arguments, k: int, tolerance: Tolerance) -> range:
    """The quantile k, and a neighbour wherever the step between them is within tolerance of q."""
    q = mpq(target.by_name(arguments)["q"])

    def is_close(step: int) -> bool:
        return step >= 0 and abs(target.step(step, arguments) - q) < tolerance.allowed(q, q)

    return range(k - is_close(k - 1), k + 1 + is_close(k))


def verdict(
    target: Target, tolerance: Tolerance, case: Case, entry: Entry, truth: Value
) -> Verdict:
    answer = entry.number
    if isinstance(answer, float):
        if math.isnan(answer):
            return Verdict("nan")
        top = tolerance.format.overflow
        overflows = truth >= top if answer > 0 else truth <= -top
        return _EXACT if overflows else Verdict("inaccurate")
    if not truth.is_finite:
        return Verdict("inaccurate")
    # This spares writing out a truth such as 2^-1,000,000,000.
    if not answer and not entry.exact and not float(truth):
        return _EXACT
    low, high = truth.bounds(tolerance.digits)
    # Unlike its bounds, the digits of the truth do not depend on the route to them.
    near = low if low == high else Value(truth.digits(tolerance.digits)).rational()
    errors = tolerance.errors(answer, near)
    if target.scale == "quantile":
        ok = answer == low
        if abs(answer - low) == 1 and not entry.exact:
            ok = int(answer) in quantile_range(target, case.arguments, int(low), tolerance)
        share = exact_double(abs(answer - low) / max(low, mpq(1)))
        return _EXACT if ok else Verdict("inaccurate", share, errors[1])
    if entry.exact and (fraction := truth.rational_within(_LONGEST_FRACTION_DIGITS)) is not None:
        if answer == fraction:
            return _EXACT
        error = exact_double(abs(answer / fraction - 1)) if fraction else math.inf
        return Verdict("inaccurate", error, errors[1], "a fraction must be exact")
    ok = tolerance.accepts(answer, low, low)
    if ok != tolerance.accepts(answer, high, high) or (not ok and low <= answer <= high):
        ok = tolerance.accepts(answer, truth, low)
    return Verdict("ok" if ok else "inaccurate", *errors)


def listed(truth: Value | list[Value]) -> list[Value]:
    return truth if isinstance(truth, list) else [truth]


def reference_text(target: Target, truth: Value, digits: int) -> str:
    whole = target.scale == "quantile" and truth.is_finite
    return str(truth.rational()) if whole else truth.digits(digits)


class Judge(NamedTuple):
    """All that a worker needs. `function` is None where the answers come with the cases."""

    target: Target
    tolerance: Tolerance
    function: Callable[..., Any] | None
    caps: Limits

    def __call__(
        self, cases: Sequence[Case], answers: Sequence[Answer] | None = None
    ) -> list[Result]:
        with limits(**self.caps._asdict()):
            return [self._result(x, answers[i] if answers else None) for i, x in enumerate(cases)]

    def _result(self, case: Case, answer: Answer | None) -> Result:
        if answer is not None and not answer.entries and answer.message is None:
            return Result(*case, "skipped", note="no answer came")
        try:
            truth = self.target.evaluate(self.target.formula, case.arguments)
            for value in listed(truth):  # a reference past the limits is refused before the call
                value.digits(self.tolerance.digits)
            if answer is None:
                assert self.function
                answer = call(self.function, case.arguments)
            result = self._compared(case, answer, truth)
        except InexactReference:
            raise
        except NO_REFERENCE as error:
            return Result(*case, "skipped", note=f"no reference: {error}")
        return self._confirmed(result, listed(truth)) if result.failed else result

    def _compared(self, case: Case, answer: Answer, truth: Value | list[Value]) -> Result:
        values = listed(truth)
        if len(answer.entries) != len(values):
            note = answer.message or f"returned {len(answer.entries)} numbers, not {len(values)}"
            reference = reference_text(self.target, values[0], _REFERENCE_DIGITS)
            place = 0 if isinstance(truth, list) else None
            return Result(*case, "raised", None, reference, math.inf, math.inf, note, place)
        verdicts = [
            verdict(self.target, self.tolerance, case, *pair)
            for pair in zip(answer.entries, values, strict=True)
        ]
        i = max(range(len(values)), key=lambda i: (verdicts[i].status != "ok", verdicts[i].error))
        status, error, ulps, note = verdicts[i]
        reference = reference_text(self.target, values[i], _REFERENCE_DIGITS)
        double, place = exact_double(answer.entries[i].number), i if truth is values else None
        number = answer.entries[i].number
        if isinstance(number, mpq) and number and abs(double) in (0, math.inf):
            note = ", ".join(filter(None, [f"in full {Value(number).digits(17)}", note]))
        return Result(*case, status, double, reference, error, ulps, note, place)

    def _confirmed(self, result: Result, truths: list[Value]) -> Result:
        """A second route that is too dear, or has no answer here, leaves the result as it is."""
        if self.target.confirm is None:
            return result
        with suppress(*NO_REFERENCE), at_most(**_SECOND_ROUTE):
            others = listed(self.target.evaluate(self.target.confirm, result.arguments))
            first, second = (x[result.entry or 0] for x in (truths, others))
            digits = self.tolerance.digits
            if first.digits(digits) == second.digits(digits):
                return result._replace(confirmed=True)
            note = f"{DISAGREEMENT}: {result.reference} and {second.digits(_REFERENCE_DIGITS)}"
            return Result(*result[:3], "skipped", note=note)
        return result
