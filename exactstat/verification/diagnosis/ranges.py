"""Steps that leave the range of the format, where the result does not."""

from __future__ import annotations

import math
from collections.abc import Sequence

from exactstat.verification.cases import entries, size
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    SLIGHT,
    Evidence,
    Fault,
    answer_of,
    is_regular,
    most,
    spread,
    truth_of,
)
from exactstat.verification.diagnosis.experiments import Experiments, round_between, simplest_first
from exactstat.verification.judging import Result

_LOG_AFTER_UNDERFLOW = (
    "It takes the logarithm of a number that has underflowed. Work in logarithms."
)


def logarithm_after_underflow(seen: Evidence) -> Fault | None:
    edge = math.log(seen.format.normal)
    below = [x for x in seen.results if -math.inf < truth_of(x) < edge]
    above = [math.isfinite(answer_of(x)) for x in seen.results if truth_of(x) >= edge]
    lost = [x for x in below if x.answer == -math.inf or x.note.startswith("ValueError")]
    if len(lost) < 2 or len(lost) < len(below) * 0.8 or not above or not most(above, 0.97):
        return None
    subnormal = [x for x in below if x.failed and abs(answer_of(x) - truth_of(x)) < 1]
    return Fault("log-after-underflow", _LOG_AFTER_UNDERFLOW, lost + subnormal)


def overflow(seen: Evidence) -> Fault | None:
    def total(x: Result) -> float:
        return sum(abs(size(argument)) for argument in x.arguments)

    said = [x for x in seen.failures if x.note.startswith("OverflowError")]
    broken = [x for x in seen.failures if not x.answer or not math.isfinite(x.answer)]
    if len(said) < 2:
        # Unless it says so, it must break down about where a factorial leaves the format.
        factorial = 171 if seen.format.bits > 24 else 35
        said = [x for x in broken if x.status != "raised" and total(x) > 0.9 * factorial]
        large = [x.failed for x in seen.results if total(x) > 2 * factorial and truth_of(x)]
        infinite = [x for x in said if x.answer]
        early = len(broken) - len(said)
        if len(infinite) < LEAST_EVIDENCE or early > len(said) / 10 or not most(large, 0.8):
            return None
    if not any([not x.failed for x in seen.results]):
        return None
    text = (
        f"A step overflows, first where the arguments add up to {min(map(total, said)):.3g}. "
        "Work in logarithms, or with the ratios of terms."
    )
    return Fault("overflow", text, said)


def breakdown(experiments: Experiments, failures: Sequence[Result]) -> Fault | None:
    """Right answers give way at once to 0, infinity or NaN, at no round number.

    Where digits cancel instead, the answers are poor long before they are lost.
    """
    least, top = float(experiments.format.normal), float(experiments.format.overflow / 2)

    def is_lost(x: Result) -> bool:
        return x.failed and not is_regular(x) and least < abs(truth_of(x)) < top

    lost = simplest_first(list(filter(is_lost, failures)))
    for start in spread(lost, 3):
        for place, cured in experiments.cures(start, is_lost)[:1]:
            if not (ends := experiments.boundary(place, cured, start, is_lost)):
                return None
            inside, outside = (size(x.arguments[place]) for x in ends)
            if abs(math.log(abs(outside))) < 3:
                continue
            if round_between(place, ends):
                return None
            before = experiments.at(start, {place: math.copysign(abs(inside) ** 0.9, inside)})
            if not before or before.error > 1e4 * experiments.format.unit**0.85:
                return None
            # Subnormal numbers spoil the last answers before the boundary.
            low, high = sorted([abs(inside) ** 0.9, abs(inside)])
            near = [x for x in failures if low < abs(size(x.arguments[place])) < high]
            return _past_the_range(
                experiments, place, ends[1], lost + [x for x in near if x not in lost]
            )
    return None


def _past_the_range(
    experiments: Experiments, place: int, first: Result, failures: list[Result]
) -> Fault:
    name = experiments.target.arguments[place]
    is_logarithm = first.answer == -math.inf or first.note.startswith("ValueError")
    edge, end = math.log(experiments.format.normal), math.log(experiments.format.least)
    # Much code gives 0 from about the least normal number down. So may a square that overflows,
    # but code with that fault is right at other cases below the range.
    failed = [x.failed for x in experiments.results if -math.inf < truth_of(x) < end]
    highest = 0.9 * edge if most(failed, 0.95) else 0.98 * end
    if is_logarithm and 1.02 * end < truth_of(first) < highest:
        below = [x for x in experiments.results if x.failed and truth_of(x) < 0.9 * edge]
        return Fault("log-after-underflow", _LOG_AFTER_UNDERFLOW, below)
    others = [
        f"{key} = {size(x):g}"
        for key, x in zip(experiments.target.arguments, first.arguments, strict=True)
        if key != name
    ]
    text = (
        f"A step leaves the range of {experiments.format.name}: right answers end at once at about "
        f"{name} = {size(first.arguments[place]):.3g}{' for ' * bool(others)}"
        f"{', '.join(others)}. Work in logarithms, or with the ratios of terms."
    )
    # NaN comes of 0/0 as well as of ∞/∞, and 0 comes of dividing by a square that has overflowed.
    x = abs(size(first.arguments[place]))
    is_square = 0.01 < x / math.sqrt(experiments.format.overflow / 2) < 100
    is_small = (first.answer == 0 and not is_square) or (first.status == "nan" and x < 1)
    return Fault("underflow" if is_small else "overflow", text, failures, argument=name)


def integer_overflow(experiments: Experiments, failures: Sequence[Result]) -> Fault | None:
    """Gross failures end when the same whole numbers come as floats."""

    def has_large_int(x: Result) -> bool:
        return any([type(y) is int and abs(y) > 1000 for z in x.arguments for y in entries(z)])

    suspects = [x for x in failures if x.error > SLIGHT and has_large_int(x)]
    tried = [(x, experiments.as_floats(x)) for x in spread(suspects, LEAST_EVIDENCE)]
    cured = [x for x, y in tried if y and (not y.failed or y.error < min(x.error, 1) / 1e6)]
    if not cured:
        return None
    text = (
        "It is right when the same whole numbers come as floats: a step in integers overflows or "
        "rounds. Convert the arguments first."
    )
    return Fault("integer-arithmetic", text, suspects if len(cured) == len(tried) else cured)
