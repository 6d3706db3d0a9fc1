"""Finite hypergeometric sums that are too long to take from their first term to their last."""

from __future__ import annotations

from collections.abc import Callable

from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.tree.functions import Real, approximate, plain, series
from exactstat.arith.tree.reals import ONE, add, multiply, power, rising
from exactstat.special.hyper import differences, polynomial_part

_LONG = 2000
_HIGHEST_DEGREE = 100


def finite_series(
    upper: list[Real], lower: list[Real], z: Real, count: int, term: Callable[[int], Real]
) -> Real:
    """Σ term(n) over n < count, where term(n + 1)/term(n) = z Π(upper + n)/Π(lower + n)."""
    if count > _LONG:
        if isinstance(z, mpq) and (closed := _closed(upper, lower, z, count)) is not None:
            return multiply(term(0), closed)
        if (peak := _peak(upper, lower, z, count)) > _LONG:
            # Outward from the largest term, each side stops once the rest is negligible.
            after = series([a + peak for a in upper], [b + peak for b in lower], z, count - peak)
            sign = (-1) ** (len(upper) + len(lower))
            above, below = ([1 - peak - x for x in row] for row in (lower, upper))
            before = series(above, below, sign / z, peak + 1)
            return multiply(term(peak), add(plain(after), plain(before), -ONE))
    return multiply(term(0), plain(series(upper, lower, z, count)))


def _peak(upper: list[Real], lower: list[Real], z: Real, count: int) -> int:
    """Where terms that rise at first stop rising. The sum is right wherever it is split."""
    ratio = Ratio(tuple(map(approximate, upper)), tuple(map(approximate, lower)), approximate(z))
    low, high = 0, count - 1 if abs(ratio.at(0)) > 1 else 0
    while low < high:  # `bisect` cannot count past a machine word
        middle = (low + high) // 2
        low, high = (middle + 1, high) if abs(ratio.at(middle)) > 1 else (low, middle)
    return low


def _closed(upper: list[Real], lower: list[Real], z: mpq, count: int) -> Real | None:
    """The sum from a first term of 1, if it telescopes or is of a polynomial times z^n."""
    n = mpq(count)
    gap = plain(lower[0] - upper[0]) if z == 1 and len(upper) == len(lower) == 1 else None
    if isinstance(gap, mpq) and gap != 1 and upper[0] > 0 and lower[0] > 0:
        (a,), (b,) = upper, lower
        last = multiply(rising(a, n), b + (n - 1), power(rising(b, n), -ONE))
        return plain((b - 1 - last) / (gap - 1))
    found = polynomial_part(upper, lower, _HIGHEST_DEGREE)
    if found is None or found[0] or len(factors := found[1]) > _HIGHEST_DEGREE:
        return None
    if z == 1:
        steps = enumerate(differences(factors, 0), 1)
        return add(*[multiply(step, mpq(choose(count, j))) for j, step in steps])

    def from_term(m: int) -> Real:
        """Σ_{i >= m} P(i) z^i, continued to any z."""
        steps = enumerate(differences(factors, m))
        total = add(*[multiply(step, z**j / (1 - z) ** (j + 1)) for j, step in steps])
        return multiply(total, power(z, mpq(m)))

    return add(from_term(0), -from_term(count))
