"""A proven bound on max D, which bounds how far a law falls short of the best log-likelihood.

On each box of u, D is replaced by a polynomial with a bounded error, and the polynomial is bounded
by its Bernstein coefficients. `docs/fits.md` derives each constant.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.doubles import INFLATION, Floats, sum_error, two_doubles
from exactstat.arith.limits import check_terms
from exactstat.mnb.fits.powers import CUT, UNIT, Logs, logs_of, two_to
from exactstat.mnb.fits.rows import Rows

_ORDER = 28
_ORDERS = np.arange(_ORDER + 1.0)
# C(k, p) is held over SCALE^p, and b^p times it, so that both stay in range up to k = 2^53.
_SCALE = 2.0**26
_PIECES = 16
_ELEMENTS = 1 << 14
_MOST_BOXES = 512


class Verdict(NamedTuple):
    """A bound on max D, or else None and the places where D was found too large, if any."""

    bound: float | None
    peaks: Floats


@cache
def _bernstein() -> tuple[Floats, Floats]:
    """From powers of x to the Bernstein basis, and from that to the bases of 16 equal pieces."""
    d = _ORDER - 1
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


def _running_products(factors: Floats) -> Floats:
    """1 and then the running products, along the last axis."""
    result = np.ones((*factors.shape[:-1], _ORDER + 1))
    np.cumprod(factors, axis=-1, out=result[..., 1:])
    return result


class _Gradient:
    """D + n as Σ weight·2^shift u^j (1 - u)^k, each weight too small by at most `units`."""

    def __init__(self, rows: Rows, logs: Logs, weights: Floats, block: int) -> None:
        self.rows, self.block = rows, block
        fitted = np.empty(len(rows.j))
        size = _ELEMENTS // len(weights) + 1
        for part in (slice(i, i + size) for i in range(0, len(fitted), size)):
            fitted[part] = weights @ logs.powers(rows.j[part], rows.k[part], rows.shift[part])
        self.weights = rows.mantissa * rows.by_term(
            rows.counts / rows.by_row(rows.mantissa * fitted)
        )
        self.units = logs.units(rows.shift) + len(weights) + 7 + (rows.r if rows.open else 0)
        starts = [0, *range(rows.events, len(fitted), rows.open or 1), len(fitted)]
        self.groups = [(a, b) for a, b in pairwise(starts) if a < b]

    def _moments(self, logs: Logs, start: int, stop: int) -> Floats:
        """Σ W·C(k, p)/SCALE^p over some terms, for each box and p. Short sums bound the error."""
        rows, block = self.rows, self.block
        total = lost = np.zeros((logs.high.shape[1], _ORDER + 1))
        size = max(_ELEMENTS // len(total) // block, 1) * block
        for first in range(start, stop, size):
            part = slice(first, min(first + size, stop))
            k = rows.k[part]
            tops = logs.powers(rows.j[part], k, rows.shift[part])
            steps = np.maximum(k[:, None] - _ORDERS[:-1], 0) / (_ORDERS[1:] * _SCALE)
            table = _running_products(steps) * self.weights[part, None]
            for i in range(0, len(k), block):
                more = tops[:, i : i + block] @ table[i : i + block]
                before, total = total, total + more
                if first + i > start:
                    lost = lost + sum_error(before, more, total)
        return total + lost

    def polynomials(self, low: Floats, high: Floats, logs: Logs) -> tuple[Floats, Floats]:
        """D on each box in powers of x from 0 to 1, and the error. `logs` are at low, then high."""
        rows, width, index = self.rows, (high - low)[:, None], np.arange(len(low))
        corner = logs.take(index + len(low), index)
        ones = np.ones(_ORDER)
        falls = _running_products(width / (1 - low[:, None]) * _SCALE * ones)
        rises = _running_products(width / high[:, None] * ones)
        log_ratio = np.add(*[x[0, index, None] - x[0, index + len(low), None] for x in logs[:2]])
        signed, major, lost = np.zeros((3, len(low), _ORDER + 1))
        for start, stop in self.groups:
            j = rows.j[start]
            moments = self._moments(corner, start, stop) * falls
            alternating = moments * (1 - 2 * (_ORDERS % 2))
            binomials = rises * [float(math.comb(int(j), i)) for i in range(_ORDER + 1)]
            count = int(min(j, _ORDER)) + 1
            exact = binomials[:, :count] * two_to(log_ratio * (j - _ORDERS[:count]), 0, 0)
            more = np.zeros_like(signed)
            for i in range(count):
                more[:, i:] += exact[:, i, None] * alternating[:, : _ORDER + 1 - i]
                major[:, i:] += binomials[:, i, None] * moments[:, : _ORDER + 1 - i]
            before, signed = signed, signed + more
            lost += sum_error(before, more, signed)
        signed += lost
        signed[:, 0] -= rows.n
        sizes = np.abs(logs.high[0]).reshape(2, -1)
        of_ratio = rows.r * (logs.error / UNIT) * np.where(low > 0, sizes[0] + sizes[1], 0)
        units = self.units + logs.units(rows.shift) + min(self.block, len(rows.y)) + 20 + of_ratio
        rounding = UNIT * (units * major.sum(axis=1) + major @ (9 * _ORDERS))
        dropped = 2.0 ** (1 - CUT) * self.weights.sum() + 2.0**-100 * rows.n
        # The change of basis, and up to 12 subdivisions, round sums of 28 terms.
        later = 400 * UNIT * np.abs(signed).sum(axis=1)
        return signed[:, :-1], (major[:, -1] + rounding + dropped + later) * INFLATION


def _search(coefficients: Floats, errors: Floats, gap: float) -> tuple[Floats, Any]:
    """For each polynomial a bound from above, and the x where it is above `gap`, or else NaN."""
    basis, pieces = _bernstein()
    bounds, places = np.full(len(errors), -np.inf), np.full(len(errors), np.nan)
    box, start, width = np.arange(len(errors)), np.zeros(len(errors)), 1.0
    current = coefficients @ basis
    for depth in range(13):
        tops = current.max(axis=1) + errors[box]
        reached = np.maximum(current[:, 0], current[:, -1]) + errors[box]
        # A bound that fails is still refined for a time, to say where the peak is.
        done = (tops <= gap) | (depth == 12) | ((depth >= 3) & (reached > gap))
        if (failed := np.flatnonzero(done & ~(tops <= gap))).size:
            failed = failed[np.argsort(tops[failed])]
            places[box[failed]] = start[failed] + width / 2
        np.maximum.at(bounds, box[done], tops[done])
        best = np.full(len(errors), gap)
        np.maximum.at(best, box, reached)
        # Below a value already reached, a piece cannot raise the bound of its box.
        np.maximum(bounds, np.where(best > gap, best, -np.inf), out=bounds)
        going = np.flatnonzero(~done & (tops >= best[box] - 1e-9 * (best[box] - gap)))
        if not going.size:
            break
        width /= _PIECES
        current = (current[going] @ pieces).reshape(-1, _ORDER)
        box = box[going].repeat(_PIECES)
        start = (start[going, None] + width * np.arange(_PIECES)).ravel()
    return bounds, places


@np.errstate(all="ignore")
def prove(rows: Rows, atoms: Sequence[mpq], weights: Sequence[mpq], gap: float) -> Verdict:
    """Try to prove that D <= gap on [0, 1], for the law with these atoms and weights."""
    step = min(0.3, 0.45 / rows.r**0.75) if rows.r < 16 else 0.25 / rows.r**0.5
    edges = np.exp(-step * np.arange(math.ceil(math.log(2 * rows.y.max()) / step) + 1))[::-1]
    low, high = np.concatenate([[0.0], edges[:-1]]), edges
    high[-1] = 1.0
    points, rests = np.array([two_doubles(atom) for atom in atoms]).T
    logs = logs_of(np.concatenate([points, low, high]), np.concatenate([rests, 0 * low, 0 * low]))
    at_atoms, at_boxes = slice(len(atoms)), slice(len(atoms), None)
    block = int(np.clip(gap / rows.n / UNIT / 32, 2, 128))
    masses = np.array([float(weight) for weight in weights])
    gradient = _Gradient(rows, logs.take(at_atoms, at_atoms), masses, block)
    least_error = (gradient.units + 17) * UNIT * rows.n
    if not least_error < gap or not (gradient.weights < 2.0**90).all():
        return Verdict(None, np.empty(0))
    bound, work, peaks, waiting = 0.0, 0, [], [(low, high)]
    while waiting:
        low, high = waiting.pop()
        logs = logs_of(np.concatenate([low, high])) if work else logs.take(at_boxes, at_boxes)
        work += len(low) * (len(rows.j) + 10 * _ORDER * len(gradient.groups))
        check_terms(work // 20, what="the proof of this fit")
        coefficients, errors = gradient.polynomials(low, high, logs)
        # Where the error is large and may matter, a narrower box will lessen it.
        wide = ~(errors < gap / 2) & ~((coefficients @ _bernstein()[0]).max(axis=1) + errors < gap)
        wide &= ~(errors < np.inf) | ((high - low) * rows.r > high / 64)
        narrow = np.flatnonzero(~wide)
        bounds, places = _search(coefficients[narrow], errors[narrow], gap)
        bound = float(np.max([bound, *bounds]))
        failed = ~np.isnan(places)
        at = narrow[failed]
        peaks += [low[at] + (high[at] - low[at]) * places[failed]]
        if wide.any():
            cuts = np.linspace(low[wide], high[wide], 5, axis=1)
            if not (np.diff(cuts) > 1e-30).all():
                return Verdict(None, np.empty(0))
            low, high = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
            for i in range(0, len(low), _MOST_BOXES):
                waiting.append((low[i : i + _MOST_BOXES], high[i : i + _MOST_BOXES]))
    bound = math.nextafter(bound, math.inf)
    return Verdict(bound if bound <= gap else None, np.concatenate(peaks))
