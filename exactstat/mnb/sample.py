"""Waiting times, read and counted."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.columns import read_events, read_wholes, same_length
from exactstat.arith.reading.frames import check_aligned, is_pandas
from exactstat.arith.reading.numbers import refusal, shown


class Tally(NamedTuple):
    """Each distinct value in increasing order, with its events and its censored counts."""

    values: list[int]
    events: list[int]
    censored: list[int]


def too_soon_rule(r: int, failures: str) -> str:
    """`failures` is how the user would ask for failures to be counted."""
    return (
        f"must be at least r = {r}: a value counts trials, the successes included "
        f"({failures} counts the failures alone)"
    )


def tally(values: Any, least: int, counts: Any, events: Any) -> Tally:
    """Check and count the rows. A row with a count of 0 is checked, and adds nothing.

    No event can come before `least`, which is r for trials and 0 for failures.
    """
    import numpy as np

    check_aligned({"values": values, "counts": counts, "events": events})
    times = read_wholes("values", values)
    weights = None if counts is None else read_wholes("counts", counts)
    seen = np.ones(len(times), dtype=bool) if events is None else read_events("events", events)
    same_length(values=times, counts=weights, events=seen)
    too_soon = seen & (times < least) & (True if weights is None else weights > 0)
    if too_soon.any():
        row = int(too_soon.argmax())
        raise refusal(f"values[{row}]", times[row], too_soon_rule(least, "count='failures'"))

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
    if not ended and not open_ended:
        what = "values is empty" if not len(times) else "counts are all 0"
        raise DomainError(f"{what}: there must be at least one observation")
    return _from_totals(ended, open_ended)


def _from_totals(events: Counter[int], censored: Counter[int]) -> Tally:
    distinct = sorted(events.keys() | censored.keys())
    return Tally(distinct, [events[y] for y in distinct], [censored[y] for y in distinct])


def pooled(samples: Sequence[Tally]) -> Tally:
    """All the samples as one."""
    events: Counter[int] = Counter()
    censored: Counter[int] = Counter()
    for sample in samples:
        events.update(dict(zip(sample.values, sample.events, strict=True)))
        censored.update(dict(zip(sample.values, sample.censored, strict=True)))
    return _from_totals(events, censored)


def shifted(data: Tally, by: int) -> Tally:
    """From failures to trials, or back. A wait censored before trial r says nothing, and goes."""
    if not by:
        return data
    first = bisect_left(data.values, -by)
    return Tally([y + by for y in data.values[first:]], data.events[first:], data.censored[first:])


def survivors_fault(survivors: Sequence[int], r: int) -> tuple[int, str] | None:
    """The place of the first entry that no table of survivors can have, and the rule it breaks."""
    if not survivors[0]:
        return 0, "must be greater than 0: it is the number at the start"
    for y, (before, after) in enumerate(pairwise(survivors), 1):
        if after > before:
            return y, f"must not exceed the {before} before it: survivors never increase"
        if after < before and y < r:
            return y, f"must equal the {before} before it: no wait ends before trial r = {r}"
    return None


def _check_consecutive(labels: Any) -> None:
    """Labels that are numbers or dates say when each count was taken, so none may be missing."""
    import pandas as pd

    if labels.inferred_type in ("date", "datetime", "datetime64", "timedelta64"):
        times = labels if labels.dtype.kind == "m" else pd.to_datetime(labels)
        steps = [b - a for a, b in pairwise(times)]
        # Months and years differ a little in length, and working days by a weekend.
        is_even = len(steps) < 2 or max(steps) < 1.5 * min(steps) or times.inferred_freq
        is_consecutive = is_even and times.is_monotonic_increasing
    else:
        places = labels.asi8 if labels.inferred_type == "period" else list(labels)
        numbers = pd.to_numeric(places, errors="coerce")
        is_consecutive = all([b == a + 1 for a, b in pairwise(numbers[~pd.isna(numbers)])])
    if not is_consecutive:
        raise DomainError(
            f"survivors is labelled {shown(labels.astype(str).tolist())}, with a gap or out of "
            "order: a table of survivors has one row for each trial, in order. If the labels are "
            "not the trials, use .to_numpy() to read it by position"
        )


def rows_of_survivors(given: Any, r: int) -> tuple[list[int], list[int], list[int]]:
    """Values, counts and events, from the numbers still waiting after 0, 1, 2, … trials."""
    if is_pandas(given, "Series") or is_pandas(given, "DataFrame"):
        _check_consecutive(given.index.get_level_values(-1))
    left = read_wholes("survivors", given).tolist()
    if (last := len(left) - 1) < 1:
        rule = "must have the number at the start, and that after at least one trial"
        raise refusal("survivors", left, rule)
    if fault := survivors_fault(left, r):
        raise refusal(f"survivors[{fault[0]}]", left[fault[0]], fault[1])
    ended = [before - after for before, after in pairwise(left)]
    return [*range(1, last + 1), last], [*ended, left[-1]], [1] * last + [0]
