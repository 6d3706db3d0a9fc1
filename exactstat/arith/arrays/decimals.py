"""The decimals that many doubles print as, without printing them.

A double x prints as the shortest decimal that rounds to it, and of those the nearest. Scale x
by 10^p to y, which has 17 digits before the point, and let h be half of x's spacing on that
scale: 1/2 < h < 12. So at most one multiple of 100 is within h of y, and if there is one, every
decimal of 15 digits or fewer that rounds to x is that one. Failing that it is the nearest
multiple of 10, and failing that the nearest integer. (Below a power of two the spacing is
halved, but each power of two in the range taken here has at most 15 digits.)
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import ROUNDING, Ball, two_product_error

# The powers of ten that doubles hold exactly.
_TENS = np.array([float(10**p) for p in range(23)])
# Distances below 100 are rounded twice, so one that clears a bound by this much truly does.
_MARGIN = 2.0**-40
_HALF_BITS = 29


def shortest_decimals(x: Any) -> tuple[Any, Any, Any]:
    """Integers m and p such that x > 0 prints as m/10^p, and where that is sure."""
    p = np.clip(16 - np.floor(np.log10(x)), 2, 22).astype(np.intp)
    scale = _TENS[p]
    high = x * scale
    sure = (high > 1e16) & (high < 1e17)
    low = two_product_error(x, scale, high)  # y = high + low exactly, and high is whole
    carry = np.floor(low)
    whole = np.where(sure, high, 0).astype(np.int64) + carry.astype(np.int64)
    reach = np.spacing(x) / 2 * scale
    digits, pending = np.zeros_like(whole), sure.copy()
    for step in (100, 10, 1):
        rest = whole % step
        past = rest + (low - carry)
        distance = np.minimum(past, step - past)
        found = distance < reach
        is_tie = (np.abs(distance - reach) < _MARGIN) | (found & (step - 2 * distance < _MARGIN))
        sure &= ~(pending & is_tie)
        digits = np.where(pending & found, whole - rest + step * (2 * past > step), digits)
        pending &= ~found
    return digits, p, sure & ~pending


def as_printed(x: Any) -> Ball:
    """The decimals as balls, for an x far from 0 and from overflow."""
    sign, x = np.sign(x), np.abs(x)
    digits, p, sure = shortest_decimals(x)
    high = np.where(sure, x * _TENS[p], 0)
    low = ((digits - high.astype(np.int64)) - two_product_error(x, _TENS[p], high)) / _TENS[p]
    low[~sure] = [float(mpq(repr(y)) - mpq(y)) for y in x[~sure].tolist()]
    return Ball(sign * x, sign * low, 2 * ROUNDING * np.abs(low))


def decimal_sums(x: Any, counts: Any, edges: Any) -> tuple[list[mpq], Any]:
    """Σ counts · x over the rows that it can settle, and a mask of the rows left.

    There is a sum between each two of `edges`, which run from 0 to the number of rows.
    """
    digits, p, sure = shortest_decimals(np.maximum(x, 1e-300))
    sure &= counts.sum() < 2 ** (63 - _HALF_BITS)  # so that no sum below overflows
    is_start = np.append(np.diff(p, prepend=0) != 0, True)
    is_start[edges] = True
    (starts,) = is_start[:-1].nonzero()
    halves = digits >> _HALF_BITS, digits & 2**_HALF_BITS - 1
    sums = [np.add.reduceat(half * (counts * sure), starts).tolist() for half in halves]
    runs = [
        mpq((upper << _HALF_BITS) + lower, 10**places)
        for upper, lower, places in zip(*sums, p[starts].tolist(), strict=True)
    ]
    return [sum(runs[a:b], mpq(0)) for a, b in pairwise(starts.searchsorted(edges))], ~sure
