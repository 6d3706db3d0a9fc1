"""The two layouts of a file of waiting times: a row for each wait, and a table of survivors."""

from __future__ import annotations

from collections import Counter
from typing import Any

from exactstat.cli.files.columns import Columns
from exactstat.mnb.sample import survivors_fault, too_soon_rule
from exactstat.mnb.waiting import WaitingTimes


def from_waits(
    columns: Columns,
    value: str,
    count: str | None,
    event: str | None,
    group: str | None,
    r: Any,
    *,
    failures: bool,
) -> dict[str, WaitingTimes]:
    values = columns.wholes(value)
    counts = columns.wholes(count) if count else [1] * len(values)
    events = columns.events(event) if event else [True] * len(values)
    labels = columns.labels(group) if group else [""] * len(values)
    rows: dict[str, list[tuple[int, int, bool]]] = {}
    table = labels, values, counts, events
    for row, repeats in Counter(zip(*table, strict=True)).items():
        label, y, n, seen = row
        if seen and n and not failures and y < r:
            place = list(zip(*table, strict=True)).index(row)
            raise columns.refusal(value, place, too_soon_rule(r, "--failures"))
        rows.setdefault(label, []).append((y, n * repeats, seen))
    samples = {}
    for label, own in rows.items():
        ys, ns, seens = map(list, zip(*own, strict=True))
        if count and not any(ns):
            raise columns.refusal(
                count, labels.index(label), "starts a group whose counts are all 0"
            )
        samples[label] = WaitingTimes(ys, r, ns, seens, "failures" if failures else "trials")
    return samples


def from_survivors(
    columns: Columns, survivors: str, trial: str | None, group: str | None, r: int
) -> dict[str, WaitingTimes]:
    """Each group's rows are for 0, 1, 2, … trials: in that order, or as the column `trial` says."""
    left = columns.wholes(survivors)
    trials = columns.wholes(trial) if trial else []
    places: dict[str, list[int]] = {}
    for place, label in enumerate(columns.labels(group) if group else [""] * len(left)):
        places.setdefault(label, []).append(place)
    samples = {}
    for label, own in places.items():
        if trial:
            own.sort(key=trials.__getitem__)
            for y, place in enumerate(own):
                if trials[place] != y:
                    rule = "a table of survivors has one row for each trial, from 0 for the start"
                    raise columns.refusal(trial, place, f"stands where {y} is due: {rule}")
        if len(own) < 2:
            rule = "stands alone: the number at the start needs that after at least one trial"
            raise columns.refusal(survivors, own[0], rule)
        table = [left[place] for place in own]
        if fault := survivors_fault(table, r):
            raise columns.refusal(survivors, own[fault[0]], fault[1])
        samples[label] = WaitingTimes.from_survivors(table, r)
    return samples
