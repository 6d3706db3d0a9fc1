"""Times, read exactly. A float is the decimal that it prints as, even in a column of millions."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import compress, count, pairwise
from typing import Any, TypeVar

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.arrays import as_array, entry_name, is_array
from exactstat.arith.reading.columns import read_column
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree.functions import Real, approximate

Read = TypeVar("Read")

# Times are also held as doubles, to choose cells and to plot.
_LATEST = 10**300
_EXACT_IN_A_DOUBLE = 2**53
# Up to this many terms, a plain loop is quicker than NumPy.
_SHORT_SUM = 40


def read_time(name: str, given: Any) -> Real:
    t = numeric(name, read_real(name, given, position=True))
    if not 0 <= t < _LATEST:
        raise refusal(name, given, "must not be negative" if t < 0 else "must be below 1e300")
    return t


def as_text(t: Real) -> str:
    """A time as a decimal, where it is one that a double prints as."""
    text = repr(float(t)).removesuffix(".0")
    return text if isinstance(t, mpq) and mpq(text) == t else str(t)


def round_times(start: Real, end: Real) -> list[mpq]:
    """Three to eight multiples of a round step, after `start` and up to `end`."""
    first, last = approximate(start), approximate(end)
    if first == last:
        return [last]
    span = last - first
    unit = mpq(10) ** (span.numerator.num_digits() - span.denominator.num_digits() - 3)
    step = next(unit * x * 10**n for n in count() for x in (1, 2, 5) if span < 8 * unit * x * 10**n)
    return [step * n for n in range(int(first // step) + 1, int(last // step) + 1)]


def read_each(
    name: str, given: Any, read: Callable[[Any], Read]
) -> tuple[list[Read], tuple[int, ...]]:
    """`read` of a number or of each entry of an array, in a flat list, and the shape."""
    if not is_array(given):
        return [read(given)], ()
    array = as_array(name, given)
    results: list[Read] = []
    try:
        results.extend(map(read, array.flat))
    except DomainError as error:
        raise DomainError(f"{error}, at {entry_name('', len(results), array.shape)}") from None
    return results, array.shape


def read_cuts(given: Any) -> list[Real]:
    cuts = [read_time(f"cuts[{j}]", x) for j, x in enumerate(read_column("cuts", given))]
    if not cuts:
        raise DomainError("cuts is empty: there must be at least one")
    for j, (before, cut) in enumerate(pairwise(cuts), 1):
        if cut <= before:
            raise refusal(
                f"cuts[{j}]", as_text(cut), f"must be after the cut before it, {as_text(before)}"
            )
    return cuts


def _observed(name: str, given: Any) -> mpq:
    if given is None or shown(given) in ("nan", "<NA>"):
        raise refusal(name, given, "is missing: every row must have a time")
    t = read_time(name, given)
    if not isinstance(t, mpq):
        raise refusal(name, given, "must be a decimal or a fraction")
    return t


def _as_doubles(column: Any) -> Any | None:
    """Doubles that print as the very times in a column, if it plainly holds valid ones."""
    import numpy as np

    if column.dtype == object:
        if not set(map(type, column.tolist())) <= {int, float, np.float64, np.int64}:
            return None
    elif column.dtype.kind not in "iuf" or column.dtype.itemsize > 8:
        return None
    try:
        short = column.dtype.kind == "f" and column.dtype.itemsize < 8
        with np.printoptions(legacy=False):  # the legacy modes print fewer digits
            doubles = (column.astype(str) if short else column).astype(np.float64, copy=False)
    except OverflowError:
        return None
    is_valid = doubles.min(initial=0) >= 0 and doubles.max(initial=0) < _EXACT_IN_A_DOUBLE
    return doubles if is_valid else None


def _are_fractions(rows: list[Any]) -> bool:
    return set(map(type, rows)) == {mpq} and min(rows) >= 0 and max(rows) < _LATEST


def _distinct(doubles: Any) -> tuple[Any, Any]:
    """np.unique with its inverse. Times on a coarse grid, such as days, need no sorting."""
    import numpy as np

    head = doubles[:_SHORT_SUM]
    scale = next((x for x in (1, 10, 100) if (np.rint(head * x) / x == head).all()), None)
    if scale and doubles.max(initial=0) * scale < len(doubles):
        steps = (doubles if scale == 1 else np.rint(doubles * scale)).astype(np.intp)
        if ((steps if scale == 1 else steps / scale) == doubles).all():
            present = np.bincount(steps) > 0
            return present.nonzero()[0] / scale, (present.cumsum() - 1).take(steps)
    near, places = np.unique(doubles, return_inverse=True)
    return near + 0.0, places  # so that -0.0 is 0.0


class Times:
    """Distinct times in increasing order. `near` has them as doubles, and indexing exactly."""

    def __init__(self, near: Any, exact: list[mpq] | None = None) -> None:
        self.near, self._exact = near, exact

    def __len__(self) -> int:
        return len(self.near)

    def __getitem__(self, index: int) -> mpq:
        return mpq(repr(float(self.near[index]))) if self._exact is None else self._exact[index]

    def as_given(self, indices: Any) -> list[Any]:
        """Some of the times, in a form that reads back as the same."""
        near: list[float] = self.near[indices].tolist()
        return near if self._exact is None else [self._exact[i] for i in indices.tolist()]

    def only(self, kept: Any) -> Times:
        """The times at which a boolean array is true."""
        exact = None if self._exact is None else list(compress(self._exact, kept))
        return Times(self.near[kept], exact)

    def joined(self, other: Times) -> tuple[Times, Any, Any]:
        """The times of both, and where those of each are among them."""
        import numpy as np

        if self._exact is None and other._exact is None:
            both: Any = np.concatenate([self.near, other.near])
        else:
            both = [x[n] for x in (self, other) for n in range(len(x))]
        times, places = read_times("times", both)
        return times, places[: len(self)], places[len(self) :]

    def count_up_to(self, t: Real, *, closed: bool = True) -> int:
        # Rounding keeps order, so only the times that round as t does need an exact look.
        start, stop = (int(self.near.searchsorted(float(t), side)) for side in ("left", "right"))
        return (bisect_right if closed else bisect_left)(self, t, start, stop)

    def totals(self, counts: Any, edges: list[int]) -> list[mpq]:
        """Σ counts[n] · self[n] between each two of `edges`, the first of which is 0."""
        (rows,) = counts[: edges[-1]].nonzero()
        counts, sums = counts[rows], [mpq(0)] * (len(edges) - 1)
        if self._exact is None and len(rows) > _SHORT_SUM:
            from exactstat.arith.arrays.decimals import decimal_sums

            sums, left = decimal_sums(self.near[rows], counts, rows.searchsorted(edges))
            counts, rows = counts[left], rows[left]
        for number, row in zip(counts.tolist(), rows.tolist(), strict=True):
            sums[bisect_right(edges, row) - 1] += number * self[row]
        return sums


def read_times(name: str, given: Any) -> tuple[Times, Any]:
    """The distinct times of a column, and for each row the index of its time."""
    import numpy as np

    column = read_column(name, given)
    if (doubles := _as_doubles(column)) is not None:
        near, places = _distinct(doubles)
        return Times(near), places
    if not _are_fractions(rows := column.tolist()):
        rows = [_observed(f"{name}[{i}]", x) for i, x in enumerate(column)]
    fractions = np.fromiter(rows, object, len(rows))
    near, places = np.unique(np.fromiter(map(float, rows), float, len(rows)), return_inverse=True)
    exact = np.empty(len(near), dtype=object)
    exact[places] = fractions
    # Rounding keeps order, so the doubles have sorted the times, unless two share a double.
    if len(near) < len(rows) and exact[places].tolist() != rows:
        exact = np.array(sorted(set(rows)), dtype=object)
        near, places = exact.astype(float), exact.searchsorted(fractions)
    return Times(near, exact.tolist()), places
