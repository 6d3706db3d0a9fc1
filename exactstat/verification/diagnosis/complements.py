"""Small results that were found by way of 1, as in 1 - cdf and log(1 + x)."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

from exactstat.arith.errors import ExactStatError
from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import (
    FIT,
    LEAST_EVIDENCE,
    Evidence,
    Fault,
    answer_of,
    most,
    truth_of,
)
from exactstat.verification.judging import Result


def _on_grid(
    seen: Evidence,
    small: Callable[[float], float],
    back: Callable[[float], float],
    lost: list[Result],
) -> list[Result]:
    """The failures whose `small` part is a multiple of the spacing below 1, and the `lost`.

    A number that is small and was never near 1 has further bits. So only a subtraction from
    1 leaves many small answers on that grid. An answer that was cut to fewer bits is on
    it too, but on a coarser one as well. One that is far from the truth has another fault.
    """
    unit, marked, telling, fine = seen.unit, [], set(), set()
    for x in seen.failures:
        answer = answer_of(x)
        if math.isfinite(answer) and abs(answer) < 700 and 0 < abs(small(answer)) < 2**-6:
            point = round(small(answer) / unit) * unit
            blur = 0 if small is back else 4 * unit * abs(answer)
            on_grid = bool(point) and abs(back(point) - answer) <= blur
            on_grid &= small is not back or abs(answer - truth_of(x)) < unit**0.35
            marked += [x] * on_grid
            if not point or 50 * blur < abs(back(point + math.copysign(unit, point)) - answer):
                telling.add(answer)
                fine |= {point} if on_grid and point % (16 * unit) else set()
    return marked + lost if len(fine) >= max(2, 0.4 * len(telling)) else []


def complement(seen: Evidence) -> Fault:
    lost = [x for x in seen.failures if x.answer == 0 and abs(truth_of(x)) < seen.unit**0.5]
    found, mark = _on_grid(seen, float, float, lost), f"multiples of 2^-{seen.format.bits}"
    text = "A small result is taken as a difference of large ones"
    if seen.target._scale != "probability":
        return Fault("cancellation", f"{text}: the answers are {mark}.", found)
    text += f", as in 1 - cdf: the answers are {mark}. Sum the small side itself."
    return Fault("one-minus-cdf", text, found)


def complement_in_logarithms(seen: Evidence) -> Fault:
    lost = [
        x
        for x in seen.failures
        if not math.isfinite(answer_of(x)) and truth_of(x) < math.log(seen.unit) / 2
    ]
    text = "It takes the logarithm of a tail found as 1 - cdf. Sum the small side itself."
    return Fault("one-minus-cdf", text, _on_grid(seen, math.exp, math.log, lost))


def logarithm_near_one(seen: Evidence) -> Fault:
    lost = [x for x in seen.failures if x.answer == 0 and abs(truth_of(x)) < seen.unit**0.5]
    text = "It takes the logarithm of a number rounded near 1. Use log1p of the rest."
    return Fault("log-near-one", text, _on_grid(seen, math.expm1, math.log1p, lost))


def complemented_level(seen: Evidence) -> Fault | None:
    """Failures just where 1 - q cannot tell q from the nearest step, or from 0.

    A relative error in q would fail there too. So cases that are as near to a step, relative
    to a larger q, must pass.
    """
    blurred, clear = [], []
    for x in seen.results:
        q, k = size(x.arguments[0]), truth_of(x)
        if q and math.isfinite(k):
            with suppress(ExactStatError):
                steps = [float(seen.target._step(int(k) - i, x.arguments)) for i in (0, 1)]
                gap = min(abs(step - q) for step in steps)
                if gap >= FIT * seen.unit:
                    clear.append((x, gap / q))
                elif x.failed and q <= seen.unit**0.4:
                    blurred.append((x, gap / q))
    found = [x for x, _ in blurred]
    if len(found) < max(LEAST_EVIDENCE, len(seen.failures) / 2):
        return None
    widest = max(share for _, share in blurred)
    controls = [not x.failed for x, share in clear if share <= widest]
    if len(controls) < LEAST_EVIDENCE or not most(controls, 0.9):
        return None
    text = "It fails where 1 - q is too coarse: it works from 1 - q, or from 1 - cdf."
    return Fault("one-minus-cdf", text, found)
