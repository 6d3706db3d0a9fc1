"""A slow series at a z just below 1, in a time that does not depend on 1 - z.

Without its z^n, a late term is within a tiny relative error of a short sum of ratios
Γ(m + α)/Γ(m + j). Each ratio sums to a ₂F₁, and these follow from one of them by a recurrence.
`docs/proofs-series.md` derives the bound, under "A series just below 1".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total, within
from exactstat.arith.enclosures.operands import (
    Enclosed,
    Operand,
    double,
    enclosed,
    is_positive,
    largest,
    upper_bound,
)
from exactstat.arith.enclosures.slow_series import SlowSeries, eliminate, residual_magnitude
from exactstat.arith.limits import check_terms
from exactstat.arith.polynomials import at, in_newton_basis, plus, scaled, shifted, times


class NearOne(NamedTuple):
    """A series at z = 1 - y, for 0 < y < 1, whose terms are about z^n n^α times a constant.

    `gauss(m, j, bits)` encloses ₂F₁(1, m + α; m + j; z).
    """

    series: SlowSeries
    y: Operand
    alpha: Operand
    gauss: Callable[[int, int, int], Operand]

    def enclose(self, bits: int) -> Enclosure:
        series = self.series
        # Far out P has one sign, and may join the ratio of the terms.
        monic = [*scaled(series.weight[:-1], 1 / series.weight[-1]), mpq(1)]
        rows = times(series.above, shifted(monic, 1)), times(series.below, monic)
        late = SlowSeries(*rows, [mpq(1)], mpq(1))
        centre, radius = late.disc()
        work, distance = bits + 16, radius + late.reach(bits)
        # Past this, z^n falls so fast beside n^α that the tail telescopes.
        while (start := max(distance, centre)) < radius + 2 * series.reach(work):
            count = start - centre
            series.check_head(count, bits)
            if (tail := self._tail(late, count, start, work)) is not None:
                head, term = series.head(count, work + 2 * count.bit_length())
                whole: Enclosed = head + term * at(series.weight, count) * tail
                return whole.around
            distance = 2 * start
        return series.enclose(bits)

    def _tail(self, late: SlowSeries, count: int, start: int, bits: int) -> Enclosed | None:
        """The sum from n = count on, over its first term; None if it must start later."""
        if (found := factorial_series(late, self.alpha, count, start, bits)) is None:
            return None
        coefficients, error = found
        # The recurrence enlarges an error by up to e^(y·start), and the coefficients may cancel.
        work = coefficients[0].bits + int(1.5 * start * double(self.y))
        sums = self._gauss_series(start, len(coefficients), work)
        whole = sum([c * s for c, s in zip(coefficients, sums, strict=True)]) / sum(coefficients)
        # All terms have one sign, so their relative error δ <= 1/2 costs the sum under 2δ.
        return Enclosed(total([ONE, within(error + 1)], bits), bits) * whole

    def _gauss_series(self, m: int, size: int, bits: int) -> list[Operand]:
        """Each s_j = ₂F₁(1, m + α; m + j; z), by (m + j)(1 - y s_j) = z (j - α) s_(j+1).

        From the first j above α, the recurrence is stable in both directions as y tends to 0.
        """
        y, z, alpha = self.y, self.series.z, self.alpha
        first = min(max(int(math.floor(upper_bound(alpha))) + 1, 0), size - 1)
        sums = [enclosed(self.gauss(m, first, bits), bits)]
        for j in reversed(range(first)):
            sums.append((1 - sums[-1] * (z * (j - alpha) / (m + j))) / y)
        sums.reverse()
        for j in range(first, size - 1):
            sums.append((1 - sums[-1] * y) * ((m + j) / (z * (j - alpha))))
        return sums


def factorial_series(
    series: SlowSeries, alpha: Operand, count: int, start: int, bits: int
) -> tuple[list[Enclosed], int] | None:
    """Expand the terms whose ratio is A/B, from n = count on, where m = start + n - count.

    They are in proportion to Γ(m + α)/Γ(m) Σ c_j v_j(m), with v_j(m) = Γ(m)/Γ(m + j), to within a
    relative 2^error. This gives each c_j v_j(start) and the error, or None if it must start later.
    """
    first, below = (shifted(p, count) for p in series[:2])
    degree = len(first) - 1
    if start <= degree or not all(map(is_positive, [*first, *below, start + alpha])):
        return None
    above, below = (shifted(p, -start) for p in (first, below))
    # In Q_j = (m + α) B - (m + j) A, the choice of α cancels the two leading terms of Q_0.
    lowest = plus(times(below, [alpha, mpq(1)]), [0, *scaled(above, -1)])[:degree]
    # With |m Q_0| <= κA, the terms over Γ(m + α)/Γ(m) fall by under e^(κ/(start - 1)) in all.
    pairs = zip(shifted([0, *lowest], start), first, strict=True)
    kappa = max([upper_bound(x / y * sign) for x, y in pairs for sign in (1, -1)])
    drift = int(3 * kappa / (2 * (start - 1))) + 1
    if drift > bits:
        return None
    work, k = bits + 2 * drift, 2 - degree
    residual = [
        enclosed(c * mpq(math.perm(start, i), start), work)
        for i, c in enumerate(in_newton_basis(lowest, 0, 1))
    ][::-1]
    coefficients = [partial_sum := enclosed(1, work)]
    while k < 2 * work:
        if k >= 2 and is_positive(partial_sum):
            rest = residual_magnitude(residual, start, k) + largest([1 / (partial_sum * first[0])])
            if (error := rest + drift) < min(12 - bits, 0):
                return coefficients, int(max(error, -work))
        check_terms(len(coefficients) * degree**2, work)
        coefficients.append(-eliminate(residual, k, [*lowest, mpq(0)], above, start))
        partial_sum += coefficients[-1]
        k += 1
    return None
