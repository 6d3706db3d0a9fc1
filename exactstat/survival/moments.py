"""Tables of a group's moments. They are products over the cells, so each entry builds on the last.

Digits come from running enclosures. An entry's tree is built only when it is asked for.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from exactstat.arith.arrays.tables import Table
from exactstat.arith.arrays.values import Values
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total
from exactstat.arith.reading.results import deliver, deliver_all
from exactstat.arith.tree.conditions import Condition
from exactstat.arith.tree.functions import Real, approximate, is_whole
from exactstat.arith.tree.value import Value
from exactstat.survival.cell import Cell
from exactstat.survival.running import RunningProducts

# (j, a, b) stands for u_0 ⋯ u_(j-1) · u_j^a (1 - u_j)^b.
Place = tuple[int, Real, int]


class SurvivalMoments(RunningProducts):
    """E[S_i^n] at the start of each cell."""

    def __init__(self, cells: Sequence[Cell], i: int, n: int) -> None:
        super().__init__(len(cells) + 1, self._tree, self._enclose)
        self.cells, self.i, self.n = cells, i, n
        self._trees = {0: Value(1)}

    def _tree(self, j: int) -> Value:
        for m in range(len(self._trees), j + 1):
            self._trees[m] = self._trees[m - 1] * self.cells[m - 1].moment(self.i, self.n, 0)
        return self._trees[j]

    def _enclose(self, j: int, bits: int) -> Enclosure:
        return self.cells[j - 1].moment(self.i, self.n, 0).node.enclosure(bits) if j else ONE


class MomentsAt(Table):
    """The same moment of what each of `places` stands for."""

    def __init__(self, starts: SurvivalMoments, places: Sequence[Place]) -> None:
        super().__init__(len(places), self._tree)
        self.starts, self._places = starts, places

    def _last_factor(self, index: int) -> Value:
        (j, a, b), i, n = self._places[index], self.starts.i, self.starts.n
        if not (a or b):
            return Value(1)
        cell = self.starts.cells[j]
        return cell.moment(i, n * int(a), n * b) if is_whole(a) else cell.ratio(i, n * a, n * b)

    def _tree(self, index: int) -> Value:
        return self.starts.entry(self._places[index][0]) * self._last_factor(index)

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        start = self.starts.known_enclosure(self._places[i][0], bits)
        with suppress(Imprecise):
            if start is not None:
                return start.times(self._last_factor(i).node.enclosure(bits), bits)
        return None


class Dispersion(Table):
    """The variances from the first two moments, or with `root` the standard deviations."""

    def __init__(self, first: MomentsAt, second: MomentsAt, *, root: bool) -> None:
        super().__init__(first.size, self._tree)
        self._first, self._second, self._root = first, second, root

    def _tree(self, i: int) -> Value:
        variance = self._second.entry(i) - self._first.entry(i) ** 2
        return variance.sqrt() if self._root else variance

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        # With m subjects, a variance is about 1/m of the two terms that cancel.
        starts = self._first.starts
        work = bits + int(sum(map(approximate, starts.cells[0].shapes[starts.i]))).bit_length()
        first, second = (x.known_enclosure(i, work) for x in (self._first, self._second))
        if first is None or second is None:
            return None
        variance = total([second, first.times(first, work).negated()], work)
        if not self._root:
            return variance
        with suppress(Imprecise):
            return variance.square_root(bits)
        return None


def delivered(table: Table, shape: tuple[int, ...], domain: Condition | None) -> Any:
    """A table as users get it. With a `domain`, it holds formulas."""
    if domain is not None:
        entries = list(map(table.entry, range(table.size)))
        return deliver_all(entries, shape, domain) if shape else deliver(entries[0], domain)
    return Values.shaped(table, shape) if shape else table.value(0)
