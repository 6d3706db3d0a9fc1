"""What kind of mistake the failures are, where the evidence says."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeGuard

from exactstat.verification.diagnosis.conventions import conventions, substituted
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    Fault,
    answer_of,
    cheaply,
    is_regular,
    truth_of,
)
from exactstat.verification.diagnosis.faults import Examination
from exactstat.verification.diagnosis.search import Search, complexity
from exactstat.verification.diagnosis.substitutions import guards, roundings
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.target import Formula, Target, listed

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


def _fits(target: Target, formula: Formula, close: float, result: Result) -> bool | None:
    """Whether the formula gives the answer, far better than a wrong answer gives the truth."""

    def predicted() -> float:
        return float(listed(target._evaluate(formula, result.arguments))[result.entry or 0])

    if (prediction := cheaply(predicted)) is None:
        return None
    close = min(close, result.error / 10) if result.failed else close
    return math.isclose(answer_of(result), prediction, rel_tol=close)


def _predicted(
    fits: Callable[[Result], bool | None], results: Sequence[Result], share: float
) -> list[Result] | None:
    """Those of a sample that fit, or None if too few do. Most guesses fall at the first two."""
    hits: list[Result] = []
    misses = 0
    for tried, result in enumerate(results[: 3 * _SAMPLE], 1):
        fit = fits(result)
        hits += [result] * bool(fit)
        misses += fit is False
        if not hits and (misses == 2 or tried == _SAMPLE // 2):
            return None
        if len(hits) + misses == _SAMPLE or misses > (1 - share) * _SAMPLE:
            break
    return hits if len(hits) >= share * (len(hits) + misses) else None


def _telling_first(results: Sequence[Result]) -> list[Result]:
    """Simple cases are cheap and free of other faults. An answer such as 0 or 1 tells little."""
    counts = Counter(x.answer for x in results)
    return sorted(results, key=lambda x: (counts[x.answer] > 2, complexity(x.arguments)))


def _are_varied(results: Sequence[Result] | None) -> TypeGuard[list[Result]]:
    """A constant answer can match by accident."""
    return len({x.answer for x in results or ()}) >= LEAST_EVIDENCE


def _convention(target: Target, results: Sequence[Result], close: float) -> Fault | None:
    numbers = _telling_first([x for x in results if x.status in ("ok", "inaccurate")])
    wrong = [x for x in numbers if x.failed and x.error > 10 * close]
    right = [x for x in numbers if x.error < close / 10 and is_regular(x) and x.answer != 1]
    for name, text, formula, family, argument in conventions(target) if _are_varied(wrong) else ():
        fits = partial(_fits, target, formula, close)
        found = _predicted(fits, wrong, 0.75)
        if _are_varied(found) and _predicted(fits, right, 0.75) is not None:
            return Fault(name, text, found, family, argument)
    return None


def _substitution(
    target: Target, tolerance: Tolerance, results: Sequence[Result], close: float
) -> tuple[Fault | None, Sequence[Result]]:
    """A slight change of the arguments that gives the answers, and the results that it spares."""
    wrong = _telling_first([x for x in results if x.status == "inaccurate"])
    for substitution in chain(roundings(target, tolerance.format), guards(target, results)):
        name, text, change, argument, family = substitution
        touched = {x.arguments for x in results if cheaply(change, x.arguments) != x.arguments}
        suspects = [x for x in wrong if x.arguments in touched]
        if len(suspects) >= len(wrong) / 2:
            fits = partial(_fits, target, substituted(target, substitution).formula, close)
            found = _predicted(fits, suspects, 0.75) or []
            if sum(is_regular(x) and x.answer != 1 for x in found) > 1:
                spared = [x for x in results if x.arguments not in touched]
                return Fault(name, text, found, family, argument), spared
    return None, results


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
    if convention := _convention(target, results, close):
        faults = [convention]
    else:
        substitution, spared = _substitution(target, tolerance, results, close)
        faults = [substitution] if substitution else []
        faults += Examination(target, tolerance, spared, search).faults()
    return [
        Cause(x.name, x.family, x.text, tuple(y.id for y in x.failures), x.argument)
        for x in sorted(faults, key=lambda fault: -len(fault.failures))
    ]
