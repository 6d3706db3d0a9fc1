"""Tables of running products, in which each entry is a step on from the one before."""

from __future__ import annotations

from collections.abc import Callable

from exactstat.arith.arrays.tables import Table
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise
from exactstat.arith.tree.value import Value


class RunningProducts(Table):
    """Entry i is the product of the first i + 1 factors, which `factor(n, bits)` encloses."""

    def __init__(
        self, size: int, entry: Callable[[int], Value], factor: Callable[[int, int], Enclosure]
    ) -> None:
        super().__init__(size, entry)
        self._factor = factor
        self._known: tuple[int, dict[int, Enclosure]] = (0, {})

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        reached, known = self._known
        if reached < bits:
            reached, known = self._known = (bits, {-1: ONE})
        work = reached + self.size.bit_length()
        try:
            for n in range(len(known) - 1, i + 1):
                known[n] = known[n - 1].times(self._factor(n, work), work)
        except Imprecise:
            return None
        return known[i]
