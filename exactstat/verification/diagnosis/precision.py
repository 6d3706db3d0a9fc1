"""Answers that have too few digits throughout: they were printed short, or are in float32."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal

from exactstat.verification.diagnosis.evidence import (
    FIT,
    LEAST_EVIDENCE,
    Evidence,
    Fault,
    answer_of,
    is_regular,
    truth_of,
)
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import FORMATS


def printed_digits(seen: Evidence) -> Fault | None:
    """Nearly every wrong answer is the truth to a few decimal digits, or to a few places."""
    wrong = [x for x in seen.failures if is_regular(x)]
    if len({x.answer for x in wrong}) < LEAST_EVIDENCE or seen.target._scale == "quantile":
        return None
    texts = [Decimal(repr(x.answer)).normalize() for x in wrong]
    lengths = [len(x.as_tuple().digits) for x in texts]
    for kind, starts in (
        ("significant digits", [x.adjusted() + 1 for x in texts]),
        ("decimal places", [0] * len(texts)),
    ):
        needs = [n - x.adjusted() - 1 + i for n, x, i in zip(lengths, texts, starts, strict=True)]
        count = sorted(needs)[len(needs) * 3 // 4]
        found = [
            x
            for x, need, length, start in zip(wrong, needs, lengths, starts, strict=True)
            if need <= count
            and length < 15
            and abs(answer_of(x) - truth_of(x)) <= 1.1 * 10.0 ** min(start - count, 308)
        ]
        if len(found) >= 0.85 * len(wrong) and count > 1:
            text = (
                f"The answers are right to {count} {kind}, and have no more. Print them in "
                "full, as with %.17g."
            )
            return Fault("printed-digits", text, found)
    return None


def single_precision(seen: Evidence) -> Fault | None:
    single = FORMATS["float32"]
    if seen.format == single or seen.target._scale == "quantile":
        return None
    wrong = [x for x in seen.failures if 0 < abs(answer_of(x)) < math.inf]
    found = [x for x in wrong if single.nearest(x.answer) == x.answer]
    if len(found) < len(wrong) / 2:
        return _single_precision_logarithm(seen, wrong)
    # What 1 - cdf leaves in doubles has few bits too, but is small and on the grid of 2^-53.
    telling = {
        x.answer
        for x in found
        if x.error < FIT * single.unit
        and (abs(answer_of(x)) > FIT * single.unit or answer_of(x) % seen.unit)
    }
    if len(telling) < max(LEAST_EVIDENCE, len(found) / 10) or len(found) < 0.95 * len(wrong):
        return None
    lost = [x for x in seen.failures if x.answer == single.nearest(truth_of(x)) in (0, math.inf)]
    text = (
        "It works in single precision: the answers are float32 numbers. If that is meant, "
        "check it with the dtype float32."
    )
    return Fault("single-precision", text, found + lost)


def _single_precision_logarithm(seen: Evidence, wrong: Sequence[Result]) -> Fault | None:
    def is_single(y: float) -> bool:
        return bool(abs(FORMATS["float32"].nearest(y) - y) < 8 * seen.unit * max(abs(y), 1))

    telling = [x for x in wrong if 1e-300 < answer_of(x) < 0.99 and x.error < 1e-4]
    found = [x for x in telling if is_single(math.log(answer_of(x)))]
    if len({x.answer for x in found}) < max(LEAST_EVIDENCE, len(wrong) / 3):
        return None
    text = "It works in single precision: the logarithms of the answers are float32 numbers."
    return Fault("single-precision", text, found)
