"""Tables that are filled by a recurrence, or from other tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, islice, starmap
from operator import add, mul, sub
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.arrays.tables import BLOCK, Exact, Table, check_table
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.arith.enclosures.hypergeometric import Ratio, height
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

Entry = Callable[[int], Value]

_ANCHOR_BITS = 100


def _complete(enclosures: Sequence[Enclosure | None] | None) -> Sequence[Enclosure]:
    if enclosures is None or not all(enclosures):
        raise Imprecise
    return cast("Sequence[Enclosure]", enclosures)


class Terms(Table):
    """entry(i) = entry(0) t_i, for the terms t_i of a ratio whose parameters are positive."""

    has_doubles = True

    def __init__(self, size: int, entry: Entry, ratio: Ratio) -> None:
        super().__init__(size, entry)
        self.ratio = ratio

    def rationals(self) -> list[mpq]:
        first = self.entry(0).rational()
        try:
            check_table(self.size, height(first) + self.size * self.ratio.step_bits(self.size))
        except TooLarge:
            # The terms may cancel to far less than that bound.
            check_table(self.size, max(height(first), height(self.entry(self.size - 1).rational())))
        return list(accumulate(self.steps(), mul, initial=first))

    def steps(self) -> Iterator[mpq]:
        return starmap(mpq, islice(self.ratio.steps(), self.size - 1))

    def enclosures(self, bits: int) -> list[Enclosure]:
        first = self.entry(0).node.enclosure(bits)
        return first.successive(islice(self.ratio.steps(), self.size - 1), bits)

    def doubles(self) -> Ball | None:
        from exactstat.arith.arrays import terms

        return terms.all_terms(self.ratio, self.size, self._anchor)

    def nearest(self) -> Any:
        import numpy as np

        from exactstat.arith.arrays.terms import term_blocks

        # Each block is rounded while it is still in the cache.
        blocks = term_blocks(self.ratio, self.size, self._anchor)
        return np.concatenate([block.nearest() for block in blocks])

    def doubles_at(self, picks: Any) -> Ball | None:
        from exactstat.arith.arrays.gammas import terms_at

        return terms_at(self.ratio, picks, self._anchor)

    def _anchor(self, i: int) -> Enclosure:
        return self.entry(i).node.enclosure(_ANCHOR_BITS)


class NestedSums(Table):
    """first(i) (1 + ρ_0(i) (1 + ρ_1(i) (1 + …))), for ratios of one form. It serves doubles."""

    def __init__(self, entry: Entry, first: Terms, ratios: Sequence[Ratio]) -> None:
        super().__init__(first.size, entry)
        self._first, self._ratios = first, ratios

    def doubles_at(self, picks: Any) -> Ball | None:
        from exactstat.arith.arrays.gammas import nested_sums

        if (first := self._first.doubles_at(picks)) is None or not self._ratios:
            return first
        sums = nested_sums(self._ratios, picks)
        return None if sums is None else first.times(sums)


class Spike(Exact):
    """`first`, and then zeros."""

    has_doubles = True

    def __init__(self, size: int, first: mpq) -> None:
        zeros = [mpq(0)]
        super().__init__(
            size, lambda i: Value(0 if i else first), lambda: [first, *zeros * (size - 1)]
        )
        self._first = first

    def doubles(self) -> Ball:
        import numpy as np

        return self.doubles_at(np.arange(self.size))

    def doubles_at(self, picks: Any) -> Ball:
        from exactstat.arith.arrays import ball

        both = [
            ball.scaled_ball_of(enclose_fraction(x, _ANCHOR_BITS)) for x in (self._first, mpq(0))
        ]
        return ball.joined(both).take(picks.clip(max=1))


class RunningSums(Table):
    """Neighbours differ by `steps`, which are positive. The sums start from the smallest entry.

    That is the first entry, or the last if the table is `falling`. `direct` may give the same
    table in a form that serves scattered entries.
    """

    def __init__(
        self, entry: Entry, steps: Table, direct: Callable[[], Table | None], *, falling: bool
    ) -> None:
        super().__init__(steps.size + 1, entry)
        self._direct = direct
        self.steps, self.has_doubles = steps, steps.has_doubles
        self._order = slice(None, None, -1 if falling else 1)
        self._smallest = steps.size if falling else 0

    def doubles_at(self, picks: Any) -> Ball | None:
        direct = self._direct()
        return None if direct is None else direct.doubles_at(picks)

    def rationals(self) -> list[mpq] | None:
        first, steps = self.entry(0).rational(), self.steps.rationals()
        if steps is None:
            return None
        if not isinstance(self.steps, Terms):
            return list(accumulate(steps, sub if self._smallest else add, initial=first))
        # A sum of long fractions needs a long gcd. But what is left of a probability is often a
        # short multiple of the last step, and a product with a short fraction needs none.
        multiple = (first if self._smallest else 1 - first) / steps[0] - 1
        multiples = accumulate(self.steps.steps(), lambda m, step: m / step - 1, initial=multiple)
        rests = map(mul, multiples, steps)
        return [first, *(rests if self._smallest else (1 - rest for rest in rests))]

    def enclosures(self, bits: int) -> list[Enclosure]:
        steps = _complete(self.steps.enclosures(bits))
        start = self.entry(self._smallest).node.enclosure(bits)
        return start.running_totals(steps[self._order], bits)[self._order]

    def doubles(self) -> Ball | None:
        from exactstat.arith.arrays import ball, terms

        steps = self.steps.doubles()
        if steps is None:
            return None
        start = ball.scaled_ball_of(self.entry(self._smallest).node.enclosure(_ANCHOR_BITS))
        return terms.running_sums(ball.joined([start, steps.take(self._order)])).take(self._order)


class Combination(Table):
    """A weighted sum of tables of one size."""

    def __init__(self, entry: Entry, parts: Sequence[tuple[Value, Table]]) -> None:
        super().__init__(parts[0][1].size, entry)
        self.parts = parts
        self.has_doubles = all(table.has_doubles for _, table in parts)

    def rationals(self) -> list[mpq]:
        check_terms(self.size * len(self.parts), what="this table")
        everything = range(self.size)
        sums = [mpq(0)] * self.size
        for weight, table in self.parts:
            factor = weight.rational()
            sums = [s + factor * x for s, x in zip(sums, table.exact(everything), strict=True)]
        return sums

    def enclosures(self, bits: int) -> list[Enclosure]:
        check_terms(5 * self.size * len(self.parts), bits, "this table")
        columns = []
        for weight, table in self.parts:
            times = partial(weight.node.enclosure(bits).times, bits=bits)
            columns.append(map(times, _complete(table.enclosures(bits))))
        return [total(row, bits) for row in zip(*columns, strict=True)]

    def doubles(self) -> Ball | None:
        check_terms(self.size * len(self.parts) // 5, what="this table")
        return self._combined(lambda table: table.doubles())

    def doubles_at(self, picks: Any) -> Ball | None:
        check_terms(len(picks) * len(self.parts), what="this table")
        return self._combined(lambda table: table.doubles_at(picks))

    def _combined(self, take: Callable[[Table], Ball | None]) -> Ball | None:
        from exactstat.arith.arrays import ball

        result = None
        for weight, table in self.parts:
            part = take(table)
            if part is None:
                return None
            part = part.times(ball.scaled_ball_of(weight.node.enclosure(_ANCHOR_BITS)))
            result = part if result is None else result.plus(part)
        return result


class Logarithms(Table):
    """The logarithms of a table. Its `complement`, 1 - each entry, serves the entries near 1."""

    shortest_in_numpy = 30

    def __init__(self, entry: Entry, table: Table, complement: Table | None = None) -> None:
        super().__init__(table.size, entry)
        self.table, self.complement, self.has_doubles = table, complement, table.has_doubles

    def enclosures(self, bits: int) -> list[Enclosure | None]:
        entries = _complete(self.table.enclosures(bits))
        rests = _complete(self.complement.enclosures(bits)) if self.complement else None
        logarithms: list[Enclosure | None] = []
        for i, x in enumerate(entries):
            if rests and rests[i].magnitude < 0:
                logarithms.append(via_mpfr.log1p(rests[i].negated(), bits))
            else:
                logarithms.append(via_mpfr.log(x, bits) if x.low > 0 else None)
        return logarithms

    def nearest(self) -> Any | None:
        import numpy as np

        from exactstat.arith.arrays.elementary import log_of_probability

        if (entries := self.table.doubles()) is None:
            return None
        rests = self.complement.doubles() if self.complement else None
        blocks = [slice(start, start + BLOCK) for start in range(0, self.size, BLOCK)]
        logs = (
            log_of_probability(entries.take(block), rests and rests.take(block)) for block in blocks
        )
        return np.concatenate([block.nearest() for block in logs])

    def doubles_at(self, picks: Any) -> Ball | None:
        from exactstat.arith.arrays.elementary import log_of_probability

        entries = self.table.doubles_at(picks)
        rests = self.complement.doubles_at(picks) if self.complement and entries else None
        return None if entries is None else log_of_probability(entries, rests)


def combined(entry: Entry, parts: Sequence[tuple[Value, Table]]) -> Table:
    """A `Combination`, or the table itself where it stands alone with the weight 1."""
    weight, table = parts[0]
    return table if len(parts) == 1 and weight == 1 else Combination(entry, parts)
