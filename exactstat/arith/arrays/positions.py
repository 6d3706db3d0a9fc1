"""An array of whole positions, cut into runs of neighbours that a recurrence can fill."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Joined, Listed, Table
from exactstat.arith.arrays.values import Values, labelled
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import as_array, as_integers, entry_name, is_array
from exactstat.arith.reading.results import deliver, deliver_all
from exactstat.arith.tree.conditions import Condition, all_of, domain_of, restricted
from exactstat.arith.tree.functions import Operand, Real, as_value, is_symbolic, is_whole
from exactstat.arith.tree.value import Value

# Stepping over a gap this wide costs about what a fresh start does.
_WIDEST_GAP = 16
_SHORTEST_RUN = 4
# In doubles, this many steps of a recurrence cost about as much as one entry by itself.
_STEPS_TO_AN_ENTRY = 1000
# The same, for an entry of a scattered array in NumPy.
_STEPS_TO_A_PICK = 10
_FEWEST_FOR_NUMPY = 12


class Scattered(Table):
    """A function at increasing whole `positions`, an array, with `over` for a range of them."""

    def __init__(self, positions: Any, over: Callable[[range], Table]) -> None:
        super().__init__(len(positions), self.value)
        self._positions, self._over = positions, over

    @cached_property
    def _runs(self) -> tuple[Table, Any]:
        return self._cut(self._positions, _WIDEST_GAP)

    def _cut(self, positions: Any, widest_gap: int) -> tuple[Table, Any]:
        """One table of all the runs, and where each position is in it."""
        import numpy as np

        breaks = np.flatnonzero(np.diff(positions) > widest_gap) + 1
        tables, places, size = [], [], 0
        for start, stop in pairwise([0, *breaks.tolist(), len(positions)]):
            first = int(positions[start])
            tables.append(self._over(range(first, int(positions[stop - 1]) + 1)))
            places.append(positions[start:stop] - first + size)
            size += tables[-1].size
        return Joined(tables), np.concatenate(places).astype(np.intp)

    def value(self, i: int) -> Value:
        table, places = self._runs
        return table.value(int(places[i]))

    def exact(self, picks: Sequence[int]) -> list[mpq]:
        table, places = self._runs
        return table.exact(places[list(picks)].tolist())

    def digits(self, picks: Sequence[int], n: int) -> list[str]:
        table, places = self._runs
        return table.digits(places[list(picks)].tolist(), n)

    def floats(self, picks: Any) -> Any:
        import numpy as np

        positions = self._positions
        result = np.full(self.size, np.nan)
        if positions.dtype != object and min(self.size, picks.size) >= _FEWEST_FOR_NUMPY:
            first = int(positions[0])
            whole = self._over(range(first, int(positions[-1]) + 1))
            if whole.has_doubles and whole.size < _STEPS_TO_A_PICK * self.size:
                return whole.floats(positions[picks] - first)
            result = whole.settled_floats(positions - first)
        left = np.unique(picks[np.isnan(result[picks])])
        if left.size:
            has_doubles = self._over(range(int(positions[-1]), int(positions[-1]) + 9)).has_doubles
            table, places = self._cut(
                positions[left], _STEPS_TO_AN_ENTRY if has_doubles else _WIDEST_GAP
            )
            result[left] = table.floats(places)
        return result[picks]


def tabulate(
    name: str,
    given: Any,
    read: Callable[[str, Any], Real],
    at: Callable[[Real], Operand],
    run: Callable[[range], Table | None],
    *,
    symbolic: bool = False,
    domain: Condition = True,
) -> Any:
    """Deliver the function `at` for one position or for an array of them.

    `read` checks a position. It keeps a whole number as it is, and takes every one between two
    positive ones that it takes. `run` gives the table over a range of positions, or None where
    it has none that beats `at`. `symbolic` says that the function has symbols of its own, and
    `domain` where it is defined in them.
    """
    if not is_array(given):
        position = read(name, given)
        if type(position) is not mpq:
            domain = all_of([domain, domain_of(position)])
        return deliver(at(position), domain)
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

    def over(span: range) -> Table:
        table = run(span) if len(span) >= _SHORTEST_RUN else None
        return table or Table(len(span), lambda i: as_value(at(mpq(span[i]))))

    whole = as_integers(array)
    if whole is not None and not symbolic:
        first, last = int(whole.min()), int(whole.max())
        try:
            for end in (first, int(whole[whole > 0].min(initial=last)), last):
                read(name, end)
        except DomainError:
            read_all()
        if last - first < 4 * whole.size:
            return labelled(Values.of(over(range(first, last + 1)), whole - first), {name: whole})
        distinct, picks = np.unique(whole, return_inverse=True)
        values = Values.of(Scattered(distinct, over), picks.reshape(array.shape))
        return labelled(values, {name: whole})

    positions = read_all()
    members = sorted({int(x) for x in positions if is_whole(x)})
    if symbolic or is_symbolic(*positions) or not members:
        results = [restricted(at(x), domain_of(x)) for x in positions]
        return labelled(deliver_all(results, array.shape, domain), {name: array})
    places = {member: place for place, member in enumerate(members)}
    others = [as_value(at(position)) for position in positions if not is_whole(position)]
    later = iter(range(len(members), len(members) + len(others)))
    picks = np.array([places[int(x)] if is_whole(x) else next(later) for x in positions])
    table = Joined([Scattered(np.array(members, dtype=object), over), Listed(others)])
    return labelled(Values.of(table, picks.reshape(array.shape)), {name: array})
