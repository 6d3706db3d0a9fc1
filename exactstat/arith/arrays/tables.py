"""Tables: many numbers that are quicker to work out together than one by one.

`entry(i)` defines each number. The other methods are shortcuts, which a subclass may offer.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction
from exactstat.arith.enclosures.formatting import enclosed_texts
from exactstat.arith.enclosures.rounding import enclosed_double, exact_double
from exactstat.arith.errors import NotRational, TooLarge
from exactstat.arith.limits import bits_for, check_fraction
from exactstat.arith.tree.deferred import Deferred
from exactstat.arith.tree.refine import DOUBLE_BITS, FIRST_GUARD_BITS
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

# A whole table costs about as much as this share of its entries, taken one by one.
_BREAK_EVEN = 64
# A table may hold this many times the digits that one fraction may.
_FRACTIONS_IN_A_TABLE = 100
FEWEST_ESTIMATED = 12
# Arrays of this length stay near the processor, and share the fixed cost of a sum's many passes.
BLOCK = 1 << 14
_EXACT = 0
# Balls settle most entries, and sums of them, to 17 digits.
_BITS_OF_BALLS = bits_for(17) + FIRST_GUARD_BITS


def check_table(size: int, bits_each: int) -> None:
    check_fraction(size * bits_each // _FRACTIONS_IN_A_TABLE, "a hundredth of this table")


class Table:
    """`size` numbers, each taken by itself."""

    has_doubles = False
    shortest_in_numpy = 80

    def __init__(self, size: int, entry: Callable[[int], Value]) -> None:
        self.size = size
        self.entry = entry
        self._requests: dict[int, int] = {}
        self._rationals: Sequence[mpq] | None = None
        self._enclosures: tuple[int, Sequence[Enclosure | None]] = (0, ())

    def rationals(self) -> Sequence[mpq] | None:
        """Every entry, exactly."""
        return None

    def enclosures(self, bits: int) -> Sequence[Enclosure | None] | None:
        """An enclosure of each entry that has one."""
        return None

    def doubles(self) -> Ball | None:
        """Every entry to about 75 bits, in NumPy."""
        return None

    def doubles_at(self, picks: Any) -> Ball | None:
        """The same at an increasing array of indices, where that needs no other entries."""
        return None

    def settled_floats(self, picks: Any) -> Any:
        """The nearest doubles at increasing indices, and NaN where `doubles_at` does not tell."""
        import numpy as np

        with suppress(Imprecise):
            if (doubles := self.doubles_at(picks)) is not None:
                return doubles.nearest()
        return np.full(len(picks), np.nan)

    def _worth_filling(self, request: int, demand: int) -> bool:
        """True once, when single requests have cost about what the whole table would."""
        before = self._requests.get(request, 0)
        self._requests[request] = before + demand
        return before <= max(self.size // _BREAK_EVEN, 1) < before + demand

    def known_rationals(self, demand: int) -> Sequence[mpq] | None:
        """The exact table, if `demand` more requests make it worth having."""
        if self._rationals is None and self._worth_filling(_EXACT, demand):
            with suppress(NotRational):
                self._rationals = self.rationals()
        return self._rationals

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        if self._enclosures[0] < bits and self._worth_filling(bits, demand):
            with suppress(Imprecise, TooLarge):
                check_table(self.size, 2 * bits)
                self._enclosures = (bits, self.enclosures(bits + self.size.bit_length()) or ())
        reached, enclosures = self._enclosures
        return enclosures[i] if enclosures and reached >= bits else None

    def _known_at(self, picks: Sequence[int], bits: int) -> Iterable[Enclosure | None]:
        if picks:
            self.known_enclosure(picks[0], bits, len(picks))
        reached, enclosures = self._enclosures
        if enclosures and reached >= bits:
            return map(enclosures.__getitem__, picks)
        return (self.known_enclosure(i, bits, 0) for i in picks)

    def value(self, i: int) -> Value:
        return _Entry(self, i)

    def exact(self, picks: Sequence[int]) -> list[mpq]:
        try:
            known = self.known_rationals(len(picks))
        except TooLarge:
            self._requests[_EXACT] = 0  # so that the next call is refused too, or tries again
            raise
        return [known[i] for i in picks] if known else [self.entry(i).rational() for i in picks]

    def digits(self, picks: Sequence[int], n: int) -> list[str]:
        texts = enclosed_texts(self._known_at(picks, bits_for(n) + FIRST_GUARD_BITS), n)
        return [text or self.value(i).digits(n) for i, text in zip(picks, texts, strict=True)]

    def floats(self, picks: Any) -> Any:
        """The nearest doubles to the entries at `picks`, a flat array."""
        nearest = None
        if self.shortest_in_numpy <= self.size < picks.size * _BREAK_EVEN * 16:
            with suppress(Imprecise):
                nearest = self.nearest()
        if nearest is None:
            return self._floats_singly(picks)
        return self._completed(nearest[picks], picks)

    def nearest(self) -> Any | None:
        """The nearest double to every entry, and NaN where `doubles` does not tell."""
        return None if (doubles := self.doubles()) is None else doubles.nearest()

    def _completed(self, nearest: Any, picks: Any) -> Any:
        if (unsettled := nearest != nearest).any():
            nearest[unsettled] = self._floats_singly(picks[unsettled])
        return nearest

    def _floats_singly(self, picks: Any) -> Any:
        import numpy as np

        distinct, found = list(dict.fromkeys(indices := picks.tolist())), {}
        known = self._known_at(distinct, DOUBLE_BITS + FIRST_GUARD_BITS)
        for i, enclosure in zip(distinct, known, strict=True):
            near = enclosed_double(enclosure) if enclosure else None
            found[i] = float(self.value(i)) if near is None else near
        return np.array([found[i] for i in indices], dtype=float)


class _Entry(Deferred):
    """A Value that asks its table first."""

    __slots__ = ("_table",)

    def __init__(self, table: Table, index: int) -> None:
        super().__init__(table.entry, table.known_enclosure, index)
        self._table = table

    def rational(self) -> mpq:
        with suppress(TooLarge):
            if known := self._table.known_rationals(1):
                return known[self._key]  # type: ignore[no-any-return]
        return super().rational()


class Listed(Table):
    def __init__(self, values: Sequence[Value]) -> None:
        super().__init__(len(values), values.__getitem__)

    def value(self, i: int) -> Value:
        return self.entry(i)


class Estimated(Table):
    """Entries whose trees are built on demand, and whose doubles `estimate` gives together."""

    def __init__(
        self, size: int, entry: Callable[[int], Value], estimate: Callable[[Any], Ball]
    ) -> None:
        super().__init__(size, entry)
        self._estimate = estimate

    def enclosures(self, bits: int) -> list[Enclosure | None] | None:
        import numpy as np

        if self.size < FEWEST_ESTIMATED or bits > _BITS_OF_BALLS + self.size.bit_length():
            return None
        found: list[Enclosure | None] = []
        with np.errstate(all="ignore"):
            for picks in np.split(np.arange(self.size), range(BLOCK, self.size, BLOCK)):
                found += self._estimate(picks).enclosures()
        return found

    def floats(self, picks: Any) -> Any:
        import numpy as np

        nearest = np.full(picks.size, np.nan)
        for start in range(0, picks.size, BLOCK) if picks.size >= FEWEST_ESTIMATED else ():
            with suppress(Imprecise), np.errstate(all="ignore"):
                block = slice(start, start + BLOCK)
                nearest[block] = self._estimate(picks[block]).nearest()
        return self._completed(nearest, picks)


class Exact(Table):
    """Fractions that one call works out together."""

    def __init__(
        self, size: int, entry: Callable[[int], Value], together: Callable[[], Sequence[mpq]]
    ) -> None:
        super().__init__(size, entry)
        self._together = together

    def rationals(self) -> Sequence[mpq]:
        if self._rationals is None:
            self._rationals = self._together()
        return self._rationals

    def value(self, i: int) -> Value:
        with suppress(TooLarge):
            if known := self.known_rationals(1):
                return Value(known[i])
        return super().value(i)

    def enclosures(self, bits: int) -> list[Enclosure] | None:
        known = self.known_rationals(self.size)
        return None if known is None else [enclose_fraction(x, bits) for x in known]

    def floats(self, picks: Any) -> Any:
        import numpy as np

        try:
            return np.array([exact_double(x) for x in self.exact(picks.tolist())], dtype=float)
        except NotRational:
            return super().floats(picks)


class Joined(Table):
    """Tables end to end. Each answers for its own entries."""

    def __init__(self, parts: Sequence[Table]) -> None:
        self._parts = [part for part in parts if part.size]
        self._starts = [0, *accumulate(part.size for part in self._parts)]
        super().__init__(self._starts[-1], self.value)
        self.has_doubles = any(part.has_doubles for part in self._parts)

    def _locate(self, i: int) -> tuple[Table, int]:
        which = bisect_right(self._starts, i) - 1
        return self._parts[which], i - self._starts[which]

    def value(self, i: int) -> Value:
        part, place = self._locate(i)
        return part.value(place)

    def _by_part(self, picks: Any, take: Callable[[Table, Any], Any], dtype: type) -> Any:
        import numpy as np

        picks = np.asarray(picks, dtype=np.intp)
        result: Any = np.empty(len(picks), dtype=dtype)
        order = np.argsort(picks, kind="stable")
        groups = np.split(order, np.searchsorted(picks[order], self._starts[1:-1]))
        for part, start, group in zip(self._parts, self._starts, groups, strict=False):
            if group.size:
                result[group] = take(part, picks[group] - start)
        return result

    def exact(self, picks: Sequence[int]) -> list[mpq]:
        return list(self._by_part(picks, lambda part, own: part.exact(own.tolist()), object))

    def digits(self, picks: Sequence[int], n: int) -> list[str]:
        return list(self._by_part(picks, lambda part, own: part.digits(own.tolist(), n), object))

    def floats(self, picks: Any) -> Any:
        return self._by_part(picks, lambda part, own: part.floats(own), float)

    def settled_floats(self, picks: Any) -> Any:
        return self._by_part(picks, lambda part, own: part.settled_floats(own), float)
