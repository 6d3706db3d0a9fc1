"""What kind of mistake the failures are, where the evidence says."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from exactstat.verification.diagnosis.evidence import Evidence, cheaply
from exactstat.verification.diagnosis.faults import faults
from exactstat.verification.diagnosis.predictions import convention, substitution
from exactstat.verification.diagnosis.search import Search
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.target import Target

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
    argument : str
        The argument that is to blame, where the evidence points to one.

    Examples
    --------
    >>> xs.verify(lambda r, p: r / p, "nb_mean").causes[0][:2]
    ('trials', 'convention')
    """

    name: str
    family: str
    text: str
    cases: tuple[str, ...]
    argument: str = ""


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
    seen = Evidence(target, tolerance, results)
    if other := convention(seen):
        found = [other]
    else:
        changed, spared = substitution(seen)
        found = [changed] if changed else []
        found += faults(seen._replace(results=spared), search)
    return [
        Cause(x.name, x.family, x.text, tuple(y.id for y in x.failures), x.argument)
        for x in sorted(found, key=lambda fault: -len(fault.failures))
    ]
