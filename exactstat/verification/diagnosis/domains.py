"""Code that is right on only a part of the domain, or that bounds its result."""

from __future__ import annotations

import math
from collections import Counter

from exactstat.verification.cases import entries, size
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    Evidence,
    Fault,
    answer_of,
    is_regular,
    most,
    rounded,
    truth_of,
)
from exactstat.verification.judging import Result
from exactstat.verification.targets.methods import MOMENTS


def whole_only(seen: Evidence, place: int) -> Fault | None:
    sides: tuple[list[Result], list[Result]] = [], []
    for x in seen.results:
        # These truths need no formula, and NaN for an infinite moment is a convention.
        if truth_of(x) < math.inf and (x.failed or truth_of(x) not in (0, 1, -math.inf)):
            sides[all([y == int(y) for y in entries(x.arguments[place])])].append(x)
    real, whole = ([x.status in ("nan", "raised") for x in side] for side in sides)
    if min(sum(real), len(whole)) < LEAST_EVIDENCE or not most(real, 0.95) or most(whole, 0.5):
        return None
    name = seen.target.arguments[place]
    text = f"It takes only a whole {name}. If that is meant, restrict the cases to integers."
    refused = [
        x
        for x in seen.failures
        if x.status in ("nan", "raised") and any([y != int(y) for y in entries(x.arguments[place])])
    ]
    return Fault("whole-only", text, refused, "domain", name)


def edge(seen: Evidence, place: int) -> Fault | None:
    """All that is left is NaN or an exception, at an end where the truth needs no formula."""
    failures, name = seen.failures, seen.target.arguments[place]
    ends, others = (
        {x.arguments[place] for x in failures},
        [size(x.arguments[place]) for x in seen.results],
    )
    plain = [
        x.status in ("nan", "raised") and abs(truth_of(x)) in (0, 1, math.inf) for x in failures
    ]
    if not failures or not all(plain) or not ends <= {0, 1} & {min(others), max(others)}:
        return None
    if len(failures) > len(seen.results) / 2:
        return None
    where = " and ".join(f"{name} = {size(x):g}" for x in sorted(ends, key=size))
    text = f"It has no answer at {where}, as with 0 log 0. Treat the end of the domain apart."
    return Fault("edge", text, failures, "domain", name)


def divergence(seen: Evidence) -> Fault | None:
    found = [x for x in seen.failures if x.reference == "inf" and math.isfinite(answer_of(x))]
    text = "It gives a finite number where the truth is infinite: a formula outside its domain."
    passes = most([not x.failed for x in seen.results], 0.5)
    # Such a formula divides by 0 at the very edge of its domain.
    poles = [x for x in seen.failures if x.reference == "inf" and not math.isfinite(answer_of(x))]
    return Fault("divergence", text, found + poles, "domain") if passes and len(found) > 1 else None


def nan_for_infinity(seen: Evidence) -> Fault | None:
    found = [x for x in seen.failures if x.reference == "inf" and x.status == "nan"]
    passes = [x for x in seen.results if not x.failed and is_regular(x)]
    if seen.target._method not in MOMENTS or min(len(found), len(passes)) < LEAST_EVIDENCE:
        return None
    text = "It gives NaN where the moment diverges, and the target has infinity there."
    return Fault("nan-for-infinity", text, found, "domain")


def clamped(seen: Evidence) -> Fault | None:
    """One answer stands for many truths, all on one side of it, where no answer is right."""
    wrong = [x for x in seen.failures if is_regular(x)]
    [(bound, count)] = Counter(map(answer_of, wrong)).most_common(1) or [(0, 0)]
    found = [x for x in seen.failures if x.answer == bound]
    sides = {truth_of(x) > bound for x in found}
    truths = {rounded(truth_of(x), 2) for x in found}
    if count < 0.6 * len(wrong) or len(truths) < LEAST_EVIDENCE or len(sides) > 1:
        return None
    passes = [x for x in seen.results if not x.failed and is_regular(x) and x.answer != bound]
    beyond = [(truth_of(x) > bound) in sides for x in passes]
    if len(passes) < LEAST_EVIDENCE or most(beyond, 0.1):
        return None
    text = f"The answers stop at {bound:.6g}: a bound holds the result, or a step before it."
    # A small number that is added as a guard also bends the answers beside it.
    bent = [x for x in wrong if x.answer != bound and abs(answer_of(x) - truth_of(x)) < abs(bound)]
    return Fault("clamped", text, found + bent)
