"""Sums over i < k of a smooth f(i), for many k up to 10¹⁵, from f at a few fixed points.

Past the first terms, f is replaced on each octave by a polynomial through 20 points. If f is
analytic off the negative axis, that is within about (3 + √8)^-20, or 5e-16, of its size.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from exactstat.arith.arrays.ball import Floats

_HEAD, _POINTS = 64, 20
_EDGES = _HEAD * 2.0 ** np.arange(46)
_SIGNS = (-1.0) ** np.arange(1, _POINTS + 1)


@cache
def _octaves() -> tuple[Floats, Floats]:
    """All the points, and for each octave the map from f there to its sum in T_1, T_2, ….

    The Chebyshev polynomials T_n are of an x that runs from -1 to 1, in steps of h.
    """
    h = 2 / _EDGES[:-1, None]
    x = np.cos((np.arange(_POINTS) + 0.5) * (np.pi / _POINTS)) - h / 2
    # T_n(x + h) - T_n(x) has a recurrence of its own, which does not cancel.
    values, steps = [1 + 0 * x, x], [0 * x, h + 0 * x]
    for _ in range(_POINTS - 1):
        steps.append(2 * ((x + h) * steps[-1] + h * values[-1]) - steps[-2])
        values.append(2 * x * values[-1] - values[-2])
    return np.append(np.arange(_HEAD), (x + 3) / h), np.linalg.inv(np.stack(steps[1:], axis=2))


def summation_rule(k: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Points and weights with Σ weight·f(point) = Σ count·Σ_{i<k} f(i), for increasing whole k."""
    points, sums = _octaves()
    from_row = np.zeros(len(k) + 1)
    from_row[-2::-1] = counts[::-1].cumsum()
    head = points[: min(int(k[-1]), _HEAD)]
    weights = from_row[k.searchsorted(head, "right")]
    if k[-1] <= _HEAD:
        return head, weights
    size = (int(k[-1]) // _HEAD).bit_length()
    starts = k.searchsorted(_EDGES[: size + 1])
    x = 4 * np.frexp(k[starts[0] :])[0] - 3
    # T_n(x) is the real part of the n-th power of this.
    powers: Any = np.exp(1j * np.arccos(x)).repeat(_POINTS).reshape(-1, _POINTS)
    powers[:, 0] *= counts[starts[0] :]
    moments = np.add.reduceat(powers.cumprod(axis=1).real, starts[:-1] - starts[0])
    moments[starts[:-1] == starts[1:]] = 0
    reached = from_row[starts, None]
    moments += reached[1:] - reached[:-1] * _SIGNS
    later = (moments[:, None] @ sums[:size]).ravel()
    return points[: _HEAD + len(later)], np.concatenate([weights, later])
