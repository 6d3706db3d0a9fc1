"""What kind of mistake the failures are, where the evidence says."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from exactstat.arith.errors import ExactStatError
from exactstat.arith.limits import at_most
from exactstat.verification.diagnosis.conventions import Convention, conventions
from exactstat.verification.diagnosis.evidence import CHEAP, LEAST_EVIDENCE, cheaply, most
from exactstat.verification.diagnosis.faults import Examination
from exactstat.verification.diagnosis.search import Search
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.target import Target, listed

_SAMPLE = 20
_MOST_RESULTS = 2500


class Cause(NamedTuple):
    """A kind of mistake that the failures fit.

    Attributes
    ----------
    name : str
    family : {"convention", "erratum", "numerical", "domain"}
    text : str
        What it is, in a sentence or two.
    cases : tuple of str
        The ids of the failures that are its evidence.

    Examples
    --------
    >>> xs.verify(lambda r, p: r / p, "nb_mean").causes[0][:2]
    ('trials', 'convention')
    """

    name: str
    family: str
    text: str
    cases: tuple[str, ...]


def _predicted(target: Target, convention: Convention, result: Result) -> float | None:
    try:
        with at_most(**CHEAP):
            return float(
                listed(target._evaluate(convention.formula, result.arguments))[result.entry or 0]
            )
    except (ExactStatError, ValueError, ArithmeticError, TypeError, AttributeError, LookupError):
        return None  # the convention may hand a reference what it was never meant to take


def _evidence(
    target: Target,
    convention: Convention,
    wrong: Sequence[Result],
    right: Sequence[Result],
    close: float,
) -> list[Result]:
    """The failures that it predicts, if it predicts nearly all of them and the passes too."""
    matched: list[Result] = []
    for group, share in (wrong, 0.75), (right, 0.9):
        hits: list[bool] = []
        for result in group[: 3 * _SAMPLE]:
            if (predicted := _predicted(target, convention, result)) is not None:
                assert result.answer is not None
                hits.append(math.isclose(result.answer, predicted, rel_tol=close))
                matched += [result] * hits[-1]
            if len(hits) == _SAMPLE or hits.count(False) > (1 - share) * _SAMPLE:
                break
        if not most(hits, share) or len(matched) < LEAST_EVIDENCE:
            return []
    # A constant answer can match by accident.
    varied = len({x.answer for x in matched}) >= LEAST_EVIDENCE
    return [x for x in matched if x.failed] if varied else []


def has_second_route(target: Target, results: Sequence[Result]) -> bool:
    """Whether any other algorithm stands ready to confirm the reference at a failure."""
    failures = [x for x in results if x.failed][:_SAMPLE]
    return not failures or any(
        x.confirmed or cheaply(target._second_routes, x.arguments) != {} for x in failures
    )


def diagnose(
    target: Target, tolerance: Tolerance, results: Sequence[Result], search: Search | None = None
) -> list[Cause]:
    """One convention or erratum, or else the numerical faults, the most frequent first."""
    results = [x for x in not_skipped(results[:_MOST_RESULTS]) if not x.known]
    # Another formula has rounding errors of its own, so it is matched loosely.
    close = tolerance.format.unit**0.45
    numbers = [x for x in results if x.status in ("ok", "inaccurate")]
    wrong = [x for x in numbers if x.failed and x.error > 10 * close]
    right = [x for x in numbers if x.error < close / 10 and float(x.reference)]
    for convention in conventions(target) if len(wrong) >= LEAST_EVIDENCE else ():
        if shown := _evidence(target, convention, wrong, right, close):
            return [
                Cause(
                    convention.name, convention.family, convention.text, tuple(x.id for x in shown)
                )
            ]
    causes = [
        Cause(fault.name, fault.family, fault.text, tuple(x.id for x in fault.failures))
        for fault in Examination(target, tolerance, results).faults()
    ]
    return sorted(causes, key=lambda cause: -len(cause.cases))
