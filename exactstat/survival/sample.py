"""Right-censored times of several groups, read and counted."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from gmpy2 import mpq

from exactstat.arith.columns import read_column, read_events, read_wholes, same_length
from exactstat.arith.errors import DomainError
from exactstat.arith.functions import Real
from exactstat.arith.reading import refusal, shown
from exactstat.survival.groups import read_group_order
from exactstat.survival.times import read_times

_MOST_SUBJECTS = 10**15
_FEW_LABELS = 16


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


class Sample:
    """`events` and `censored` have a row for each group, and a column for each of `times`.

    The groups are sorted so that the shorter-lived come first. A row with a count of 0 is
    checked, and adds nothing.
    """

    def __init__(self, times: Any, groups: Any, order: Any, events: Any, counts: Any) -> None:
        import numpy as np

        self.times, when = read_times("times", times)
        labels, who = _read_groups(groups)
        seen = np.ones(len(when), dtype=bool) if events is None else read_events("events", events)
        weights = None if counts is None else read_wholes("counts", counts)
        same_length(times=when, groups=who, events=seen, counts=weights)
        if not len(when):
            raise DomainError("times is empty: there must be at least one row for each group")
        if weights is not None and sum(weights.tolist()) > _MOST_SUBJECTS:
            raise DomainError("counts add up to more than 10^15: they must not")
        given = read_group_order(order, labels)
        ranks = sorted(range(len(labels)), key=lambda i: sum(j == i for _, j in given.pairs))
        self.order = given.among(ranks)
        self.labels = self.order.labels
        self.counts: Any = np.zeros((len(labels), 2, len(self.times)), dtype=np.int64)
        places = np.multiply(who, 2, dtype=np.intp)
        places += seen
        places *= len(self.times)
        places += when
        np.add.at(self.counts.ravel(), places, 1 if weights is None else weights.astype(np.int64))
        self.counts = self.counts[ranks].swapaxes(0, 1)
        self.censored, self.events = self.counts
        self.sizes: list[int] = self.counts.sum(axis=(0, 2)).tolist()
        if 0 in self.sizes:
            raise DomainError(
                f"the counts of the group {shown(self.labels[self.sizes.index(0)])} are all 0: "
                "it must have at least one subject"
            )

    @cached_property
    def at_risk(self) -> Any:
        """Those whose own time is at least each time."""
        return (self.events + self.censored)[:, ::-1].cumsum(axis=1)[:, ::-1]

    def last_seen(self, i: int | slice = slice(None)) -> int:
        """The index of a group's last time, or of the last time of all."""
        present = self.counts[:, i].any(axis=0).reshape(-1, len(self.times)).any(axis=0)
        return len(present) - 1 - int(present[::-1].argmax())

    def as_rows(self) -> tuple[list[Any], list[Any], list[int], list[int]]:
        """Times, groups, events and counts that give this sample again."""
        seen, who, when = places = self.counts.nonzero()
        groups = [self.labels[i] for i in who.tolist()]
        return self.times.as_given(when), groups, seen.tolist(), self.counts[places].tolist()

    def in_cells(self, cuts: Sequence[Real]) -> Iterator[tuple[list[int], list[Real]]]:
        """For each group, its events in each cell and its censored at each cut.

        Someone censored a fraction f of the way through a cell counts f at the cut that closes
        it, and 1 - f at the cut before. Someone seen after the last cut is in the last cell.
        """
        edges = [0, *map(self.times.count_up_to, cuts)]
        for events, censored in zip(self.events, self.censored, strict=True):
            ended = [int(events[a:b].sum()) for a, b in pairwise(edges)]
            ended.append(int(events[edges[-1] :].sum() + censored[edges[-1] :].sum()))
            lost: list[Real] = [mpq(0)]
            totals = self.times.totals(censored, edges)
            for (start, end), (a, b), total in zip(
                pairwise([mpq(0), *cuts]), pairwise(edges), totals, strict=True
            ):
                number = int(censored[a:b].sum())
                survived: Real = mpq(number)
                if number and end > 0:
                    survived = (total - number * start) / (end - start)
                lost[-1] += number - survived
                lost.append(survived)
            yield ended, lost[1:]
