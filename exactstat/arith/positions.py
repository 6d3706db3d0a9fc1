"""An array of whole positions, cut into runs of neighbours that a recurrence can fill."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import (
    as_array,
    as_integers,
    deliver,
    deliver_all,
    entry_name,
    is_array,
)
from exactstat.arith.errors import DomainError
from exactstat.arith.functions import Operand, Real, as_value, is_symbolic, is_whole
from exactstat.arith.tables import Joined, Table
from exactstat.arith.value import Value
from exactstat.arith.values import Values

# Stepping over a gap this wide costs about what a fresh start does.
_WIDEST_GAP = 16
_SHORTEST_RUN = 4


def tabulate(
    name: str,
    given: Any,
    read: Callable[[str, Any], Real],
    at: Callable[[Real], Operand],
    run: Callable[[range], Table | None],
    *,
    symbolic: bool = False,
) -> Any:
    """Deliver the function `at` for one position or for an array of them.

    `read` checks a position. It keeps a whole number as it is, and takes every one between two
    positive ones that it takes. `run` gives the table over a range of positions, or None where
    it has none that beats `at`. `symbolic` says that the function has symbols of its own.
    """
    if not is_array(given):
        return deliver(at(read(name, given)))
    import numpy as np

    array = as_array(name, given)

    def read_all() -> list[Real]:
        positions: list[Real] = []
        try:
            positions.extend(read(name, entry) for entry in array.flat)
        except DomainError:
            read(entry_name(name, len(positions), array.shape), array.flat[len(positions)])
            raise
        return positions

    def table_over(span: range) -> Table:
        table = run(span) if span.stop - span.start >= _SHORTEST_RUN else None
        return table or Table(len(span), lambda i: as_value(at(mpq(span[i]))))

    whole = as_integers(array)
    if whole is not None and not symbolic:
        first, last = int(whole.min()), int(whole.max())
        if last - first < 4 * whole.size:
            try:
                for end in (first, int(whole[whole > 0].min(initial=last)), last):
                    read(name, end)
            except DomainError:
                read_all()
            return Values.of(table_over(range(first, last + 1)), whole - first)

    positions = read_all()
    if symbolic or is_symbolic(*positions):
        return deliver_all([at(position) for position in positions], array.shape)
    tables, places, size = [], {}, 0
    for members in _runs(sorted({int(x) for x in positions if is_whole(x)})):
        tables.append(table_over(range(members[0], members[-1] + 1)))
        places.update({member: size + member - members[0] for member in members})
        size += tables[-1].size
    others: list[Value] = []
    picks = []
    for position in positions:
        picks.append(places[int(position)] if is_whole(position) else size + len(others))
        if not is_whole(position):
            others.append(as_value(at(position)))
    tables.append(Table(len(others), others.__getitem__))
    return Values.of(Joined(tables), np.array(picks, dtype=np.intp).reshape(array.shape))


def _runs(members: list[int]) -> list[list[int]]:
    starts = members[:1]
    for before, member in pairwise(members):
        starts.append(starts[-1] if member - before <= _WIDEST_GAP else member)
    pairs = groupby(zip(starts, members, strict=True), key=lambda pair: pair[0])
    return [[member for _, member in group] for _, group in pairs]
