"""Finite hypergeometric sums that are too long to take from their first term to their last."""

from __future__ import annotations

from collections.abc import Callable

from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.tree.functions import Real, approximate, plain, series
from exactstat.arith.tree.reals import ONE, add, multiply, power, rising
from exactstat.special.hyper import normalised, polynomial_part, whole_series
from exactstat.special.sums.rational import polynomial_sum
from exactstat.special.sums.slow_series import shortcut

_LONG, _VERY_LONG = 2000, 50_000
_HIGHEST_DEGREE = 100
# With 1 - z² above this, the terms are negligible before they are very many.
_NEAR_THE_EDGE = 1 / 200


def finite_series(
    upper: list[Real], lower: list[Real], z: Real, count: int, term: Callable[[int], Real]
) -> Real:
    """Σ term(n) over n < count, where term(n + 1)/term(n) = z Π(upper + n)/Π(lower + n)."""
    if count > _LONG:
        if isinstance(z, mpq) and (closed := _closed(upper, lower, z, count)) is not None:
            return multiply(term(0), closed)
        if _falls_slowly(upper, lower, z, count):
            later = [[x + count for x in row] for row in (upper, lower)]
            step = [power(rising(x, mpq(count)), -ONE) for x in lower]
            step += [rising(x, mpq(count)) for x in upper] + [power(z, mpq(count))]
            beyond = multiply(*step, whole_series(later[0], later[1], z))
            formula = add(whole_series(upper, lower, z), -beyond)
            return multiply(term(0), shortcut(series(upper, lower, z, count), formula))
        if (peak := _peak(upper, lower, z, count)) > _LONG:
            # Outward from the largest term, each side stops once the rest is negligible.
            after = series([a + peak for a in upper], [b + peak for b in lower], z, count - peak)
            sign = (-1) ** (len(upper) + len(lower))
            above, below = ([1 - peak - x for x in row] for row in (lower, upper))
            before = series(above, below, sign / z, peak + 1)
            return multiply(term(peak), add(plain(after), plain(before), -ONE))
    return multiply(term(0), plain(series(upper, lower, z, count)))


def _falls_slowly(upper: list[Real], lower: list[Real], z: Real, count: int) -> bool:
    """Whether the sum is best had as the difference of two series that converge slowly."""
    if count <= _VERY_LONG or len(upper) != len(lower):
        return False
    excess = add(*lower, *[-a for a in upper])
    if isinstance(z, mpq) and abs(z) == 1:
        is_slow = int(z > 0) < excess < _HIGHEST_DEGREE
    else:
        is_near = 0 < approximate(1 - z * z) < _NEAR_THE_EDGE
        is_slow = is_near and abs(approximate(excess)) < _HIGHEST_DEGREE
    return is_slow and all(0 < x < count // 100 for x in (*upper, *lower))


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
    return polynomial_sum(normalised(factors), z, count)
