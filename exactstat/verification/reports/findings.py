"""What a verification found, as plain data, and as the JSON document that stores it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from exactstat.arith.environment import default_environment
from exactstat.verification.cases import read_arguments
from exactstat.verification.diagnosis import Cause
from exactstat.verification.judging import WITHIN_ATOL, Result, not_skipped
from exactstat.verification.reports.files import header

_FLOATS = ("answer", "error", "ulps")
_PLAIN = ("target", "arguments", "implementation", "dtype", "rtol", "ulps", "counts", "problems")
# The first reports lack these, and get their defaults.
_LATER = ("atol", "vectorized", "has_second_route")


@dataclass(frozen=True, repr=False)
class Findings:
    """The data of a Report, which documents each field."""

    target: str
    arguments: list[str]
    implementation: str
    dtype: str
    rtol: float | None
    ulps: float | None
    counts: dict[str, int]
    problems: list[str]
    causes: list[Cause]
    found: Result | None
    smallest: Result | None
    results: list[Result]
    atol: float = 0.0
    vectorized: bool = False
    has_second_route: bool = True

    @property
    def failed(self) -> int:
        """How many cases failed, beyond the baseline.

        Returns
        -------
        int

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.failed
        1
        """
        return self.checked - self.counts["ok"] - self.counts["known"]

    @property
    def checked(self) -> int:
        """How many cases were not skipped.

        Returns
        -------
        int

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.checked
        1
        """
        return sum(self.counts[status] for status in ("ok", "inaccurate", "nan", "raised"))

    @property
    def passed(self) -> bool:
        """Whether a case was checked, none failed beyond the baseline, and there was no problem.

        Returns
        -------
        bool

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.passed
        False
        """
        return bool(self.checked) and not self.failed and not self.problems

    @property
    @default_environment()
    def failures(self) -> list[Result]:
        """The failures beyond the baseline, the worst first.

        Returns
        -------
        list of Result

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> [x.arguments for x in report.failures]
        [(3, 0.25)]
        """
        found = [x for x in self.results if x.failed and not x.known]
        return sorted(found, key=lambda x: x._severity, reverse=True)

    @property
    @default_environment()
    def worst(self) -> Result | None:
        """The worst of the cases, even if it passed. It is None if no case was checked.

        Returns
        -------
        Result or None

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.worst.answer
        12.0
        """
        return max(not_skipped(self.results), key=lambda x: x._severity, default=None)

    @property
    def diagnosis(self) -> str:
        """A line for each cause that the evidence fits. It is empty if none does.

        Returns
        -------
        str

        Examples
        --------
        >>> xs.verify(lambda r, p: r / p, "nb_mean").diagnosis[:37]
        'trials (convention): It counts trials'
        """
        return "\n".join(f"{x.name} ({x.family}): {x.text}" for x in self.causes)

    @property
    @default_environment()
    def tolerance(self) -> str:
        """The tolerance of the run, in words.

        Returns
        -------
        str

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> report.tolerance
        'rtol 1e-12 in float64'
        """
        limit = f"rtol {self.rtol:g}" if self.ulps is None else f"{self.ulps:g} ulps"
        absolute = f" or atol {self.atol:g}" if self.atol else ""
        return f"{limit}{absolute} in {self.dtype}"

    @default_environment()
    def _document(self) -> dict[str, Any]:
        return {
            **header("report"),
            "passed": self.passed,
            **{key: getattr(self, key) for key in _PLAIN + _LATER},
            "causes": [cause._asdict() for cause in self.causes],
            "found": self.found and _row(self.found),
            "smallest": self.smallest and _row(self.smallest),
            "results": list(map(_row, self.results)),
        }


def measured(results: Sequence[Result]) -> list[Result]:
    """Those whose relative error says how accurate the code is."""
    return [x for x in not_skipped(results) if not x._is_invalid and x.note != WITHIN_ATOL]


def _row(result: Result) -> dict[str, Any]:
    """JSON has no NaN or infinity, so they are strings."""
    row = result._asdict()
    return row | {k: str(row[k]) for k in _FLOATS if row[k] and not math.isfinite(row[k])}


def _result(row: dict[str, Any]) -> Result:
    row = row | {key: float(row[key]) for key in _FLOATS if row[key] is not None}
    row["arguments"] = read_arguments(row["arguments"])
    return Result(**row)


def fields_of(document: dict[str, Any]) -> dict[str, Any]:
    return {
        **{key: document[key] for key in _PLAIN},
        **{key: document[key] for key in _LATER if key in document},
        "causes": [Cause(**x | {"cases": tuple(x["cases"])}) for x in document["causes"]],
        **{key: document[key] and _result(document[key]) for key in ("found", "smallest")},
        "results": list(map(_result, document["results"])),
    }
