"""The maxima on [0, 1] of many polynomials at once, from their Bernstein coefficients."""

from __future__ import annotations

import math
from functools import cache
from itertools import pairwise

import numpy as np

from exactstat.arith.arrays.ball import Floats

ORDER = 28
_PIECES = 16
_MOST_CUTS = 12


@cache
def _matrices() -> tuple[Floats, Floats]:
    """From powers of x to the Bernstein basis, and from that to the bases of 16 equal pieces."""
    d = ORDER - 1
    basis = [[math.comb(i, p) / math.comb(d, p) for i in range(d + 1)] for p in range(d + 1)]
    # Coefficient i on a piece is the blossom at d - i left ends and i right ends. That is a
    # product of polynomials, each of which is packed into one integer.
    width = (_PIECES**d).bit_length()
    mask, ends = (1 << width) - 1, [_PIECES - x + (x << width) for x in range(_PIECES // 2 + 1)]
    packed = [a ** (d - i) * b**i for a, b in pairwise(ends) for i in range(ORDER)]
    half = np.array([[float(x >> width * p & mask) for x in packed] for p in range(ORDER)])
    return np.array(basis), np.hstack([half, half[::-1, ::-1]]) / float(_PIECES**d)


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
