"""The pass rule: from one case and its answer to a Result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.derivative import Derivative
from exactstat.verification.running.answers import Entry
from exactstat.verification.running.numerals import decimal
from exactstat.verification.running.tolerance import Tolerance, double, read_tolerance
from exactstat.verification.target import Target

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

# An error of up to this many ulps for each unit of the condition number is the problem's own.
_STABLE_ULPS = 10
# An answer with a larger relative error than this misleads.
_GROSS_ERROR = 1e-3
_LONGEST_FRACTION_DIGITS = 3_000_000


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
