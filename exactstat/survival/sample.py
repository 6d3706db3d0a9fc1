"""Times of several groups, with censoring and delayed entry, read and counted."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.columns import read_column, read_events, read_wholes, same_length
from exactstat.arith.reading.frames import check_aligned
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.survival.groups import read_group_order
from exactstat.survival.times import as_text, read_time, read_times

_MOST_SUBJECTS = 10**15
_FEW_LABELS = 16
_LONE_LABEL = "all"


def _is_missing(label: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA does not say.
    return label is None or str(label != label) != "False" or not str(label).strip()


def _few_labels(column: Any) -> tuple[list[Hashable], Any] | None:
    """The same as `_read_groups` by one comparison for each label, if few and none is missing."""
    import numpy as np

    labels: list[Hashable] = []
    places, left = np.zeros(len(column), dtype=np.int8), np.ones(len(column), dtype=bool)
    while column.dtype.kind in "biufU" and left.any():
        label = column[left.argmax()]
        if len(labels) == _FEW_LABELS or _is_missing(label):
            return None
        labels.append(label.item())
        left &= column != label
        places += left
    return (labels, places) if labels else None


def _read_groups(given: Any) -> tuple[list[Hashable], Any]:
    """The distinct labels, and for each row the index of its own."""
    import numpy as np

    if isinstance(given, (list, tuple)):
        rows = list(given)  # NumPy would take labels that are tuples for a second dimension
    else:
        column = read_column("groups", given)
        if few := _few_labels(column):
            return few
        rows = column.tolist()
    try:
        index = {label: i for i, label in enumerate(dict.fromkeys(rows))}
    except TypeError:
        raise refusal("groups", given, "must hold labels, such as texts or numbers") from None
    places = np.fromiter(map(index.__getitem__, rows), np.intp, len(rows))
    for label, i in index.items():
        if _is_missing(label):
            row = (places == i).argmax()
            raise refusal(f"groups[{row}]", label, "is missing: every row must have a group")
    return list(index), places


def mean_at_risk(events: Any, at_risk: Any) -> Any:
    """The mean number at risk in a step of time, over which tied events are taken to be spread.

    The events over this mean are, very nearly, the sum of 1/n, 1/(n - 1), … for each of them.
    """
    import numpy as np

    means = at_risk.astype(float)
    if (tied := events > 1).any():
        d, n = events[tied], means[tied]
        means[tied] = d / np.log1p(d / (n - d + 0.5))
    return means


class _Rows(NamedTuple):
    """For each row: the indices of its time and its group, its event, count and time of entry."""

    when: Any
    who: Any
    seen: Any
    weights: Any
    came: Any


class Sample:
    """`events`, `censored` and `entered` have a row for each group, and a column for each time.

    The groups are sorted so that the shorter-lived come first. A subject is at risk after their
    entry, up to and at their own time. One whose entry is 0 is at risk at 0 too, and is not in
    `entered`, which is None without delayed entry. A row with a count of 0 is checked, and adds
    nothing. With `after`, the subjects who outlive that time enter no earlier.
    """

    def __init__(
        self, times: Any, groups: Any, order: Any, events: Any, counts: Any, entry: Any, after: Any
    ) -> None:
        import numpy as np

        check_aligned(
            {"times": times, "groups": groups, "events": events, "counts": counts, "entry": entry}
        )
        self.times, when = read_times("times", times)
        labels: list[Hashable] = [_LONE_LABEL]
        who = np.zeros(len(when), dtype=np.int8)
        if groups is not None:
            labels, who = _read_groups(groups)
        seen = np.ones(len(when), dtype=bool) if events is None else read_events("events", events)
        weights = None if counts is None else read_wholes("counts", counts)
        entries, came = (None, None) if entry is None else read_times("entry", entry)
        same_length(times=when, groups=who, events=seen, counts=weights, entry=came)
        if not len(when):
            raise DomainError("times is empty: there must be at least one row for each group")
        if weights is not None and sum(weights.tolist()) > _MOST_SUBJECTS:
            raise DomainError("counts add up to more than 10^15: they must not")
        given = read_group_order(order, labels)
        ranks = sorted(range(len(labels)), key=lambda i: sum(j == i for _, j in given.pairs))
        self.order = given.among(ranks)
        self.labels = self.order.labels
        rows = _Rows(when, who, seen, None if weights is None else weights.astype(np.int64), None)
        if entries is not None:
            self.times, ends, starts = self.times.joined(entries)
            rows = rows._replace(when=ends[when], came=starts[came])
            self._check_entries(rows)
        if weights is not None and not weights.all():
            rows = self._kept(rows, rows.weights > 0, labels, "has counts that are all 0")
        if after is not None:
            rows = self._outliving(rows, read_time("after", after), labels)
        self._count(rows, ranks)

    def _check_entries(self, rows: _Rows) -> None:
        is_late = self.times.near[rows.came] > 0
        wrong = (rows.came > rows.when) | ((rows.came == rows.when) & rows.seen & is_late)
        if wrong.any():
            row = int(wrong.argmax())
            start, end = (as_text(self.times[x[row]]) for x in (rows.came, rows.when))
            rule = "an event must come after entry" if start == end else "entry must come first"
            raise DomainError(f"entry[{row}] = {start} and times[{row}] = {end}: {rule}")

    def _kept(self, rows: _Rows, kept: Any, labels: list[Hashable], fault: str) -> _Rows:
        """Some of the rows. The times of the others are forgotten."""
        import numpy as np

        rows = _Rows(*[None if column is None else column[kept] for column in rows])
        if not (sizes := np.bincount(rows.who, minlength=len(labels))).all():
            label = shown(labels[sizes.argmin()])
            raise DomainError(f"the group {label} {fault}: it must have at least one subject")
        used = np.zeros(len(self.times), dtype=bool)
        used[rows.when] = used[rows.when if rows.came is None else rows.came] = True
        self.times, places = self.times.only(used), used.cumsum() - 1
        came = None if rows.came is None else places[rows.came]
        return rows._replace(when=places[rows.when], came=came)

    def _outliving(self, rows: _Rows, after: Any, labels: list[Hashable]) -> _Rows:
        import numpy as np

        self.times, places, (start,) = self.times.joined(read_times("after", [after])[0])
        came = np.zeros_like(rows.when) if rows.came is None else places[rows.came]
        rows = rows._replace(when=places[rows.when], came=np.maximum(came, start))
        return self._kept(rows, rows.when > start, labels, f"has no time after {as_text(after)}")

    def _count(self, rows: _Rows, ranks: list[int]) -> None:
        import numpy as np

        def tally(kinds: Any, number: int, when: Any) -> Any:
            table = np.zeros((len(ranks), number, len(self.times)), dtype=np.int64)
            places = np.multiply(kinds, len(self.times), dtype=np.intp)
            places += when
            np.add.at(table.ravel(), places, 1 if rows.weights is None else rows.weights)
            return table if ranks == sorted(ranks) else table[ranks]

        self.counts: Any = tally(2 * rows.who + rows.seen, 2, rows.when).swapaxes(0, 1)
        self.censored, self.events = self.counts
        self.sizes: list[int] = self.counts.sum(axis=(0, 2)).tolist()
        self.entered: Any = None
        self.origin = mpq(0)
        self._rows: _Rows | None = None
        if rows.came is not None and self.times.near[rows.came.max()] > 0:
            self.entered = tally(rows.who, 1, rows.came)[:, 0]
            self.entered[:, 0] *= bool(self.times[0])
            # Curves are the chances of those who are alive at the first entry.
            self.origin = self.times[rows.came.min()]
            self._rows = rows._replace(who=np.argsort(ranks)[rows.who])

    @cached_property
    def at_risk(self) -> Any:
        """Those at risk at each time, and so also since the time before it."""
        leaving = self.events + self.censored
        if self.entered is not None:
            leaving -= self.entered
        backward = leaving[:, ::-1]
        backward.cumsum(axis=1, out=backward)
        return leaving

    def at_risk_at(self, i: int, t: Any) -> int:
        earlier = self.times.count_up_to(t, closed=False)
        return int(self.at_risk[i, earlier]) if earlier < len(self.times) else 0

    def linked_events(self, i: int) -> Any:
        """Whether each time has an event in group i, or in one that the order connects it to."""
        part = next(part for part in self.order.components() if i in part)
        return self.events[part].any(axis=0)

    def last_time(self, i: int) -> mpq:
        return self.times[int(self.counts[:, i].any(axis=0).nonzero()[0][-1])]

    def as_rows(self) -> tuple[Any, ...]:
        """Times, groups, events, counts and entries that give this sample again."""
        if (rows := self._rows) is None:
            seen, who, when = places = self.counts.nonzero()
            rows = _Rows(when, who, seen, self.counts[places], None)
        # Groups of equal rank are listed as they first appear.
        by_group = rows.who.argsort(kind="stable")
        rows = _Rows(*[None if column is None else column[by_group] for column in rows])
        return (
            self.times.as_given(rows.when),
            [self.labels[i] for i in rows.who.tolist()],
            rows.seen.tolist(),
            None if rows.weights is None else rows.weights.tolist(),
            None if rows.came is None else self.times.as_given(rows.came),
        )
