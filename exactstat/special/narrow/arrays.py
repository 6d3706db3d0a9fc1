"""The tails of one law with huge shapes at many points, from the polynomials of its cells."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from exactstat.arith.arrays.ball import Ball, ball_of, joined, scaled_ball_of, stacked
from exactstat.arith.arrays.estimates import Estimate
from exactstat.arith.arrays.tails import Tails
from exactstat.arith.enclosures.rounding import exact_double
from exactstat.special.narrow.pearson import FEWER_TERMS, Cell, Pearson

_BITS = 72
# Beyond so many standard deviations a tail is 0 or 1 as a double, and each point has its own cell.
_FARTHEST = 40


def _cells(law: Pearson, x: Any) -> tuple[list[Cell], Any]:
    """Cells for the points near the mode, and the index of each point's cell, or -1."""
    (p0, p1), (q0, q1, q2) = law.log_slope(*law.parameters)
    mode = -p0 / p1
    variance = (q0 + (q1 + q2 * mode) * mode) / -p1
    middle, spread = exact_double(mode), math.sqrt(exact_double(variance))
    # A law that is narrower than the gap between doubles may have its mode rounded out of it.
    reach = _FARTHEST * spread if spread > math.ulp(middle) else 0.0
    near = np.flatnonzero(np.abs(x - middle) < reach)
    order = near[np.argsort(x[near])]
    cells: list[Cell] = []
    rising, index, start = x[order], np.full(len(x), -1), 0
    while start < len(order):
        stop = start + 1
        if cell := law.cell(mpq(rising[start]), _BITS, FEWER_TERMS):
            stop = max(int(rising.searchsorted(float(cell.centre + abs(cell.radius)))), stop)
            index[order[start:stop]] = len(cells)
            cells.append(cell)
        start = stop
    return cells, index


def _outer_tails(cells: list[Cell], index: Any, x: Ball) -> Ball:
    """The tail that each point's cell holds, or NaN unless the whole ball lies in that cell."""

    def of_each(numbers: list[mpq]) -> Ball:
        return stacked(list(map(ball_of, numbers))).take(index)

    w = x.minus(of_each([cell.centre for cell in cells]))
    w = w.times(of_each([1 / cell.radius for cell in cells]))
    units = [mpq(1, 1 << cell.polynomial.point) for cell in cells]
    rows = zip_longest(*[cell.polynomial.coefficients[::-1] for cell in cells], fillvalue=mpz(0))
    result = Ball(0.0)
    for row in reversed(list(rows)):
        result = result.times(w).plus(of_each([c * u for c, u in zip(row, units, strict=True)]))
    errors = np.array([float(c.polynomial.error * u) for c, u in zip(cells, units, strict=True)])
    is_inside = np.abs(w.high) + w.error < 1 - 2.0**-40
    result = result._replace(error=np.where(is_inside, result.error + errors[index], np.nan))
    return result.times(joined([scaled_ball_of(cell.scale) for cell in cells]).take(index))


def narrow_tails(law: Pearson, x: Estimate, otherwise: Callable[[Estimate], Tails]) -> Tails:
    """Both tails inside the support. `otherwise` gets x with NaN in the rows that a cell serves."""
    if not law.is_narrow(_BITS, FEWER_TERMS) or not np.ndim((points := x.plain()).high):
        return otherwise(x)
    cells, index = _cells(law, points.high)
    known, is_upper = tails = otherwise(x.only(index < 0))
    if cells:
        rows = np.flatnonzero(index >= 0)
        known.put(rows, _outer_tails(cells, index[rows], points.take(rows)))
        is_upper[rows] = np.array([cell.upper for cell in cells])[index[rows]]
    return tails
