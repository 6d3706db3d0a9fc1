"""Rounding errors that are magnified, told from the smooth errors of a poor formula."""

from __future__ import annotations

import math
from collections.abc import Sequence

from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import (
    SLIGHT,
    Evidence,
    Fault,
    answer_of,
    is_regular,
    most,
    spread,
    trends,
    truth_of,
)
from exactstat.verification.diagnosis.experiments import Experiments, round_between, simplest_first
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import FORMATS

_STARTS = 5


def _magnified(failures: list[Result], argument: str, change: str) -> Fault:
    # Beside a zero, a change to any argument ends the failures, so none is to blame.
    if all([x._is_ill_conditioned for x in failures]):
        argument = ""
    where = f" as {argument} {change}" * bool(argument)
    text = f"Rounding errors of both signs are magnified{where}."
    return Fault("cancellation", text, failures, argument=argument)


def growing_noise(seen: Evidence) -> Fault | None:
    """Errors of both signs that rise with one argument, from the rounding error up."""
    finite = [x for x in seen.results if x.error < math.inf]
    found = [x for x in finite if x.failed]
    high = sum(answer_of(x) > truth_of(x) for x in found)
    if min(high, len(found) - high) < max(len(found) / 8, 2) or seen.target._scale == "quantile":
        return None
    name, trend = max(trends(seen.target.arguments, finite).items(), key=lambda x: abs(x[1]))
    errors = sorted(x.error for x in finite)
    if abs(trend) < 0.8 or errors[0] > 100 * seen.unit or errors[-1] < 1e4 * seen.unit:
        return None
    return _magnified(found, name, "grows" if trend > 0 else "nears 0")


def _is_noisy(experiments: Experiments, start: Result) -> bool | None:
    """Whether the error jumps about over four short steps, or None if that is not plain.

    The steps move the truth by many times the error, so whatever was rounded is rounded anew.
    """
    unit = experiments.format.unit
    share = min(max(unit**0.45, 1017 * start.error), 0.03) / max(start.condition or 1, 1)
    steps = {}
    for i in experiments.ordinary:
        x = size(start.arguments[i])
        step = (1 - x if 0.99 < x <= 1 else x) * share * (1 + i / 7)
        if i in experiments.counts:
            step = round(step)
        elif step:
            step = math.copysign(max(abs(step), 14 * unit * abs(x)), step)
        steps[i] = x, step
    moves = [{i: x - n * step for i, (x, step) in steps.items() if step} for n in range(1, 5)]
    row = experiments.probe(start, moves)  # the start itself is often just where the code branches
    if len({x.arguments for x in row}) < 4 or not all(map(is_regular, row)):
        return None
    errors = [math.copysign(x.error, answer_of(x) - truth_of(x)) for x in row]
    bend = max(abs(errors[i] - 2 * errors[i + 1] + errors[i + 2]) for i in (0, 1))
    # A step into another branch of the code would pass for noise.
    if min(map(abs, errors)) < start.error / 300:
        return None
    return True if bend > 0.2 * start.error else False if bend < 0.03 * start.error else None


def _blame(experiments: Experiments, starts: Sequence[Result]) -> tuple[str, str]:
    """The argument without whose extreme size nearly every failure ends, and where it heads."""
    votes = []
    for start in starts:
        cures = experiments.cures(start, lambda x, y=start: x.failed and x.error > y.error / 100)  # type: ignore[misc]
        votes += [(place, size(start.arguments[place])) for place, _ in cures[:1]]
    if len({place for place, _ in votes}) != 1 or len(votes) < len(starts) / 2:
        return "", ""
    place = votes[0][0]

    def heading(x: float) -> str:
        if 0.2 < abs(x) / experiments.ordinary[place] < 5:
            return f"nears {x:.3g}"
        return "grows" if abs(x) > experiments.ordinary[place] else "nears 0"

    headings = {heading(x) for _, x in votes}
    return (experiments.target.arguments[place], headings.pop()) if len(headings) == 1 else ("", "")


def _onset(experiments: Experiments, start: Result) -> tuple[int, tuple[Result, Result]] | None:
    """The argument along which a gross failure sets in, and the cases on both sides of that."""

    def is_bad(x: Result) -> bool:
        return x.failed and x.error > experiments.format.unit**0.5

    for place, cured in experiments.cures(start, is_bad)[:1]:
        if ends := experiments.boundary(place, cured, start, is_bad):
            return place, ends
    return None


def texture(experiments: Experiments, failures: Sequence[Result]) -> Fault | None:
    """Rounding errors jump from one case to the next, and those of a formula do not."""
    found = [x for x in failures if x.status == "inaccurate"]
    # A subnormal number has few digits in any code.
    usable = [x for x in found if is_regular(x) and abs(truth_of(x)) > experiments.format.normal]
    # Beside another fault, a few stray failures are likely to be its doing.
    everything = sum(x.failed for x in experiments.results)
    if not usable or (len(failures) < everything and len(usable) < max(3, everything / 4)):
        return None
    slight = [x for x in usable if x.error < SLIGHT]
    starts = spread(sorted(slight, key=lambda x: -x.error), _STARTS)
    if not starts and (onset := _onset(experiments, simplest_first(usable)[0])):
        place, (good, bad) = onset
        if bad.error < SLIGHT:
            starts = [bad]
        elif not good.failed and (switch := round_between(place, (good, bad))):
            name = experiments.target.arguments[place]
            text = f"It is right up to {name} = {switch:g}, and there turns to a poor formula."
            return Fault("approximation", text, found, argument=name)
    verdicts = [(x, _is_noisy(experiments, x)) for x in starts]
    noisy, smooth = ([x for x, y in verdicts if y is side] for side in (True, False))
    if len(noisy) > len(smooth) and _are_magnified(experiments, slight):
        return _magnified(found, *_blame(experiments, noisy[:3]))
    # A term that a sum absorbs whole leaves a smooth error too, but no more than rounding explains.
    smooth = [x for x in smooth if not x._is_ill_conditioned]
    # A formula that is far out at ordinary arguments approximates nothing.
    if noisy or not smooth or most([x.error > 0.1 for x in experiments.simple], 0.05):
        return None
    argument, change = _blame(experiments, smooth[:3])
    where = f", and show as {argument} {change}" * bool(argument)
    text = (
        f"The errors are smooth, so they are not from rounding{where}: a series stops too "
        "soon, a limit stands in for the function, or a coefficient is off."
    )
    return Fault("approximation", text, found, argument=argument)


def _are_magnified(experiments: Experiments, slight: Sequence[Result]) -> bool:
    """Whether most simple cases are right, and the errors are not just those of float32."""
    single = FORMATS["float32"].unit
    plateau = [single / 100 < x.error < 4 * single for x in slight]
    if len(slight) > _STARTS and most(plateau, 0.5) and experiments.format.unit < single:
        return False
    answered = filter(is_regular, experiments.simple)
    return most([x.error < 1000 * experiments.format.unit for x in answered], 0.5)
