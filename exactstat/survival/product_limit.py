"""Step curves Π (1 - d/n), exactly: Kaplan and Meier's, and the restricted MLE."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.arrays.values import Values
from exactstat.arith.enclosures.enclosure import ONE, Enclosure
from exactstat.arith.enclosures.hypergeometric import product_by_halves
from exactstat.arith.limits import check_fraction
from exactstat.arith.tree.value import Value
from exactstat.survival.running import RunningProducts

_SHORT_PRODUCT = 32


def _product(factors: Sequence[int]) -> mpz:
    starts = range(0, len(factors) or 1, _SHORT_PRODUCT)
    return product_by_halves([mpz(math.prod(factors[i : i + _SHORT_PRODUCT])) for i in starts])


class StepTable(RunningProducts):
    """Π after/before, over the first n steps for each n of the increasing `stops`."""

    def __init__(self, after: list[int], before: list[int], stops: list[int]) -> None:
        super().__init__(len(stops), lambda i: Value(self._fraction(0, stops[i])), self._enclose)
        self._after, self._before = after, before
        self._bits = 2 * max(self._before, default=0).bit_length()
        self._spans = list(pairwise([0, *stops]))

    def _sides(self, start: int, stop: int) -> tuple[mpz, mpz]:
        return _product(self._after[start:stop]), _product(self._before[start:stop])

    def _fraction(self, start: int, stop: int) -> mpq:
        check_fraction((stop - start) * self._bits)
        return mpq(*self._sides(start, stop))

    def rationals(self) -> Sequence[mpq]:
        check_table(self.size, len(self._after) * self._bits)
        return list(accumulate([self._fraction(*span) for span in self._spans], mul))

    def _enclose(self, n: int, bits: int) -> Enclosure:
        start, stop = self._spans[n]
        result, work = ONE, bits + (stop - start).bit_length()
        for at in range(start, stop, _SHORT_PRODUCT):
            result = result.scaled(*self._sides(at, min(at + _SHORT_PRODUCT, stop)), work)
        return result


def step_table(events: Any, at_risk: Any, passed: list[int]) -> tuple[StepTable, Any]:
    """The curve with the hazards events/at_risk, and its entry once `passed` times have gone by."""
    import numpy as np

    (rows,) = events.nonzero()
    stops, picks = np.unique(rows.searchsorted(passed), return_inverse=True)
    rows = rows[: stops.max(initial=0)]
    before, after = at_risk[rows], at_risk[rows] - events[rows]
    # NumPy multiplies as many neighbours as fit in 63 bits, up to each stop.
    fitting = 63 // int(before.max(initial=1)).bit_length()
    is_start = np.zeros(len(rows) + 1, dtype=bool)
    is_start[::fitting] = is_start[stops] = True
    (starts,) = is_start[:-1].nonzero()
    above, below = (np.multiply.reduceat(x, starts).tolist() for x in (after, before))
    return StepTable(above, below, starts.searchsorted(stops).tolist()), picks


def step_values(events: Any, at_risk: Any, passed: list[int], shape: tuple[int, ...]) -> Any:
    """The same curve as users get it."""
    table, picks = step_table(events, at_risk, passed)
    return Values.of(table, picks.reshape(shape)) if shape else table.value(0)
