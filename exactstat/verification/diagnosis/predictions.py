"""Whether another function, or this one at other arguments, gives the answers that came."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from exactstat.verification.diagnosis.conventions import conventions, substituted
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    Evidence,
    Fault,
    answer_of,
    cheaply,
    is_regular,
    truth_of,
)
from exactstat.verification.diagnosis.search import complexity
from exactstat.verification.diagnosis.substitutions import guards, roundings
from exactstat.verification.judging import Result
from exactstat.verification.target import Formula, Target, listed

_SAMPLE = 20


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


def _are_varied(results: Sequence[Result]) -> bool:
    """A constant answer can match by accident."""
    return len({x.answer for x in results}) >= LEAST_EVIDENCE


def _closeness(seen: Evidence) -> float:
    """Another formula has rounding errors of its own, so it is matched loosely."""
    return float(seen.unit**0.45)


def _controls(results: Sequence[Result], close: float) -> list[Result]:
    """The passes that a guess must give too."""
    return [x for x in results if x.error < close / 10 and is_regular(x) and x.answer != 1]


def convention(seen: Evidence) -> Fault | None:
    """Another function that gives the answers."""
    close = _closeness(seen)
    numbers = _telling_first([x for x in seen.results if x.status in ("ok", "inaccurate")])
    wrong = [x for x in numbers if x.failed and x.error > 10 * close]
    if len(wrong) < LEAST_EVIDENCE:
        return None
    controls = _controls(numbers, close)
    for name, text, formula, family, argument in conventions(seen.target):
        # An erratum may be a rule that gives one answer, such as 0, in many cases.
        if family == "erratum" or _are_varied(wrong):
            fits = partial(_fits, seen.target, formula, close)
            # The passes come first, as they are the ordinary cases, whose references are cheap.
            if (right := _predicted(fits, controls, 0.75)) is None:
                continue
            found = _predicted(fits, wrong, 0.75)
            if found and _are_varied(found + right * (family == "erratum")):
                return Fault(name, text, found, family, argument)
    return None


def substitution(seen: Evidence) -> tuple[Fault | None, Sequence[Result]]:
    """A slight change of the arguments that gives the answers, and the results that it spares."""
    target, results, close = seen.target, seen.results, _closeness(seen)
    wrong = _telling_first([x for x in results if x.status == "inaccurate"])
    if target._scale == "quantile":  # beside a step, any change at all moves it by 1
        wrong = [x for x in wrong if abs(answer_of(x) - truth_of(x)) > 1]
    guesses = chain(roundings(target, seen.format), guards(target, results))
    for guess in guesses if wrong else ():
        name, text, change, argument, family = guess
        suspects = [x for x in wrong if cheaply(change, x.arguments) != x.arguments]
        if len(suspects) >= len(wrong) / 2:
            fits = partial(_fits, target, substituted(target, guess).formula, close)
            found = _predicted(fits, suspects, 0.75) or []
            if sum(is_regular(x) and x.answer != 1 for x in found) > 1:
                spared = [x for x in results if cheaply(change, x.arguments) == x.arguments]
                return Fault(name, text, found, family, argument), spared
    return None, results
