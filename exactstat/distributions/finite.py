"""Tables of hypergeometric terms that end, as a binomial's do. Some of their factors shrink."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.arrays.recurrences import Terms
from exactstat.arith.enclosures.enclosure import ONE, Enclosure
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.tree.description import Description, term_ratio

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

# `all_terms` takes so many from one anchor.
_BLOCK = 1 << 13


def finite_ratio(term: Callable[[mpq], Description | None], last: mpq) -> Ratio | None:
    """The ratio of the terms from 0 to `last`, if its factors are fractions of a steady sign."""
    first = term(mpq(0)) if last else None
    if first is None or not all(x for x, _ in first.powers):
        return None
    ratio = term_ratio(first, cast(Description, term(mpq(1))))
    if ratio is None or any(type(x) is not mpq for x in (ratio.z, *ratio.upper, *ratio.lower)):
        return None
    return ratio if all(x > 0 or x + last < 1 for x in ratio.upper + ratio.lower) else None


class FiniteTerms(Terms):
    """Each term is one of a sequence whose factors grow, times one whose factors grow backward."""

    def doubles(self) -> Ball | None:
        from exactstat.arith.arrays.ball import joined

        blocks = [self._block(start) for start in range(0, self.size, _BLOCK)]
        return None if None in blocks else joined(cast("list[Ball]", blocks))

    def _block(self, start: int) -> Ball | None:
        from exactstat.arith.arrays.terms import all_terms

        size, (upper, lower, z) = min(_BLOCK, self.size - start), self.ratio.shifted(start)
        rising = [tuple(x for x in row if x > 0) for row in (upper, lower)]
        # Step i has the factor -x - i, which is -x - (size - 2) + j at step j of the way back.
        falling = [tuple(2 - size - x for x in row if x <= 0) for row in (lower, upper)]

        def anchor(_: int) -> Enclosure:
            return self._anchor(start)

        forward = all_terms(Ratio(rising[0], rising[1], abs(z)), size, anchor)
        backward = all_terms(Ratio(falling[0], falling[1], mpq(1)), size, lambda _: ONE)
        if forward is None or backward is None:
            return None
        scale = backward.take(-1).reciprocal()
        return forward.times(backward.take(slice(None, None, -1)).times(scale))

    def nearest(self) -> Any:
        return None if (doubles := self.doubles()) is None else doubles.nearest()

    def doubles_at(self, picks: Any) -> None:
        return None
