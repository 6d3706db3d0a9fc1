"""The maxima on [0, 1] of many polynomials at once, from their Bernstein coefficients."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from exactstat.arith.doubles import Floats

ORDER = 28
_PIECES = 16
_MOST_CUTS = 12


@cache
def _matrices() -> tuple[Floats, Floats]:
    """From powers of x to the Bernstein basis, and from that to the bases of 16 equal pieces."""
    d = ORDER - 1
    basis = [[math.comb(i, p) / math.comb(d, p) for i in range(d + 1)] for p in range(d + 1)]
    pieces = []
    for t in range(_PIECES):
        # Coefficient i on a piece is the blossom at d - i left ends and i right ends.
        ends = [np.array([_PIECES - x, x], dtype=object) for x in (t, t + 1)]
        left, right = [np.ones(1, dtype=object)], [np.ones(1, dtype=object)]
        for _ in range(d):
            left.append(np.convolve(left[-1], ends[0]))
            right.append(np.convolve(right[-1], ends[1]))
        pieces += [np.convolve(left[d - i], right[i]) / _PIECES**d for i in range(d + 1)]
    return np.array(basis), np.array(pieces, dtype=np.float64).T.copy()


def raised(coefficients: Floats, errors: Floats) -> Floats:
    """The Bernstein coefficients of each polynomial plus its error."""
    result: Floats = coefficients.dot(_matrices()[0]) + errors[:, None]
    return result


def _cut(current: Floats) -> Floats:
    result: Floats = current.dot(_matrices()[1]).reshape(-1, ORDER)
    return result


def bound_below(current: Floats, limit: float) -> float | None:
    """A bound from 0 to `limit` on all the polynomials, if there is one."""
    bound = 0.0
    for _ in range(_MOST_CUTS + 1):
        tops = np.maximum.reduce(current, axis=1)
        done = tops <= limit
        bound = float(np.maximum.reduce(tops, initial=bound, where=done))
        current = current[~done]
        if not len(current):
            return bound
        if not all(x <= limit for x in current[:, 0].tolist()):
            break
        current = _cut(current)
    return None


def peaks_above(current: Floats, limit: float) -> Floats:
    """For each polynomial, about where it is highest if that is above `limit`, or else NaN."""
    places, best = np.full(len(current), np.nan), np.full(len(current), limit)
    box, start, width = np.arange(len(current)), np.zeros(len(current)), 1.0
    for _ in range(_MOST_CUTS + 1):
        for end in (0, 1):
            np.fmax.at(best, box, current[:, -end])
            highest = current[:, -end] == best[box]
            places[box[highest]] = start[highest] + end * width
        # A piece that is hardly above a value already reached can tell no more.
        going = np.flatnonzero(current.max(axis=1) > best[box] + 1e-3 * (best[box] - limit))
        if not going.size:
            break
        width /= _PIECES
        current, box = _cut(current[going]), box[going].repeat(_PIECES)
        start = (start[going, None] + width * np.arange(_PIECES)).ravel()
    return places
