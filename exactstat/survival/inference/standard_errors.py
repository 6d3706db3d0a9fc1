"""The standard deviation that goes with a confidence interval, as an exact number."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cache
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Table
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.arith.tree.value import Value
from exactstat.survival.product_limit import step_table

# A distance that counts is at least about 1/n, so this suits all but vast counts.
_CANCELLED_BITS = 24


class MixtureErrors(Table):
    """Standard deviations of the even mixture of the laws of the two ends of a beta product.

    With A = Π(1 - d/(n + 1)) and B = Π(1 - d/(n + 2)), the upper law has the moments A and AB.
    The mixture has A (1 - 1/(2m + 2)) and AB (1 - 1/(m + 2)).
    """

    def __init__(self, events: Any, at_risk: Any, states: list[tuple[int, float]]) -> None:
        super().__init__(len(states), self._tree)
        passed = [n for n, _ in states]
        (self._a, self._picks), (self._b, _) = (
            step_table(events, at_risk + k, passed) for k in (1, 2)
        )
        self._shares = [
            (mpq(1), mpq(1))
            if math.isinf(m)
            else (mpq(2 * int(m) + 1, 2 * int(m) + 2) ** 2, mpq(int(m) + 1, int(m) + 2))
            for _, m in states
        ]
        # With n subjects, a variance is at least about 1/n² of the two terms that cancel.
        self._cancelled = 2 * int(at_risk.max()).bit_length() + 4

    def _tree(self, i: int) -> Value:
        (first, second), pick = self._shares[i], int(self._picks[i])
        a, b = self._a.entry(pick), self._b.entry(pick)
        return (a * (b * second - a * first)).sqrt()

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        work, pick = bits + self._cancelled, int(self._picks[i])
        a, b = (x.known_enclosure(pick, work) for x in (self._a, self._b))
        if a is None or b is None or self._shares[i][0] == 1:
            return None
        first, second = (enclose_fraction(x, work) for x in self._shares[i])
        gap = total([b.times(second, work), a.times(first, work).negated()], work)
        with suppress(Imprecise):
            return a.times(gap, work).square_root(bits)
        return None


class WidenedErrors(Table):
    """Each spread, or the distance from the estimate to Kaplan and Meier's if that is larger.

    Such a distance is a sign of bias, which the group's own data do not otherwise show.
    """

    def __init__(self, spreads: Table, estimates: Table, steps: Table, picks: list[int]) -> None:
        super().__init__(spreads.size, self._tree)
        self._spreads, self._estimates, self._steps, self._picks = spreads, estimates, steps, picks
        self._side = cache(self._find_side)

    def _find_side(self, i: int) -> int:
        """The sign of the distance where it counts, and else 0."""
        gap = float(self._estimates.value(i)) - float(self._steps.value(self._picks[i]))
        return int(math.copysign(abs(gap) > float(self._spreads.value(i)), gap))

    def _tree(self, i: int) -> Value:
        if not (side := self._side(i)):
            return self._spreads.entry(i)
        return side * (self._estimates.entry(i) - self._steps.entry(self._picks[i]))

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure | None:
        if not (side := self._side(i)):
            return self._spreads.known_enclosure(i, bits)
        work = bits + _CANCELLED_BITS
        estimate = self._estimates.known_enclosure(i, work)
        step = self._steps.known_enclosure(self._picks[i], work)
        if estimate is None or step is None:
            return None
        gap = total([estimate, step.negated()], work)
        return gap if side > 0 else gap.negated()
