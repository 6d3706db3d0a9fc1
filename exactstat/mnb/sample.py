"""Waiting times, read and counted."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from exactstat.arith.columns import read_events, read_wholes, same_length
from exactstat.arith.errors import DomainError
from exactstat.arith.reading import refusal


class Tally(NamedTuple):
    """Each distinct value in increasing order, with its events and its censored counts."""

    values: list[int]
    events: list[int]
    censored: list[int]


def tally(values: Any, r: int, counts: Any, events: Any) -> Tally:
    """Check and count the rows. A row with a count of 0 is checked, and adds nothing."""
    import numpy as np

    times = read_wholes("values", values)
    weights = None if counts is None else read_wholes("counts", counts)
    seen = np.ones(len(times), dtype=bool) if events is None else read_events("events", events)
    same_length(values=times, counts=weights, events=seen)
    too_soon = seen & (times < r) if weights is None else seen & (times < r) & (weights > 0)
    if too_soon.any():
        row = int(too_soon.argmax())
        rule = f"must be at least r = {r}: a value counts trials, the successes included"
        raise refusal(f"values[{row}]", times[row], rule)

    if weights is None and events is None and len(times):
        found, repeats = np.unique(times, return_counts=True)
        return Tally(found.tolist(), repeats.tolist(), [0] * len(found))

    def totals(rows: Any) -> Counter[int]:
        if weights is None:
            distinct, repeats = np.unique(times[rows], return_counts=True)
            return Counter(dict(zip(distinct.tolist(), repeats.tolist(), strict=True)))
        result: Counter[int] = Counter()
        for value, weight in zip(times[rows].tolist(), weights[rows].tolist(), strict=True):
            result[value] += weight
        return +result

    ended, open_ended = totals(seen), totals(~seen)
    distinct = sorted(ended.keys() | open_ended.keys())
    if not distinct:
        what = "values is empty" if not len(times) else "counts are all 0"
        raise DomainError(f"{what}: there must be at least one observation")
    return Tally(distinct, [ended[y] for y in distinct], [open_ended[y] for y in distinct])
