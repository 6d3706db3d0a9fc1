"""A proven bound on max D, which bounds how far a law falls short of the best log-likelihood.

On each box of u, D is replaced by a polynomial with a bounded error, and the polynomial is bounded
by its Bernstein coefficients. The steps that the comments name are those of docs/proofs-fits.md,
which derives each constant.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import INFLATION, Floats, double_double, two_sum_error
from exactstat.arith.limits import check_terms
from exactstat.mnb.fits.bernstein import ORDER, bound_below, peaks_above, raised
from exactstat.mnb.fits.powers import CUT, UNIT, Logs, logs_of, two_to
from exactstat.mnb.fits.rows import Rows

_ORDERS = np.arange(ORDER + 1.0)
_SIGNS = 1 - 2 * (_ORDERS % 2)
# Entry (p, i) is p - i, or else the place of a 0 after the coefficients: for a product of series.
_LAGS = np.maximum(np.subtract.outer(np.arange(ORDER + 1), np.arange(ORDER + 1)), -1)
# C(k, p) is held over SCALE^p, and b^p times it, so that both stay in range up to k = 2^53.
_SCALE = 2.0**26
_DIVISORS = np.maximum(_ORDERS, 1) * _SCALE
_ELEMENTS = 1 << 14
_MOST_BOXES = 512
_FEW_SUCCESSES = 4


class Verdict(NamedTuple):
    """A bound on max D, or else None and the places where D was found too large, if any."""

    bound: float | None
    peaks: list[float]


def _running_products(factors: Floats) -> Floats:
    """Along each row, in place, with 1 for the first factor."""
    factors[:, 0] = 1
    return np.multiply.accumulate(factors, axis=1, out=factors)


def _powers(bases: Floats, count: int) -> Floats:
    return _running_products(bases.repeat(count).reshape(-1, count))


class _Gradient:
    """D + n as Σ weight·2^shift u^j (1 - u)^k, each weight too small by at most `units`."""

    def __init__(self, rows: Rows, logs: Logs, weights: Floats, block: int) -> None:
        self.rows, self.block = rows, block
        fitted = np.empty(len(rows.j))
        size = _ELEMENTS // len(weights) + 1
        for part in (slice(i, i + size) for i in range(0, len(fitted), size)):
            fitted[part] = weights.dot(logs.powers(rows.j[part], rows.k[part], rows.shift[part]))
        self.weights = rows.mantissa * rows.by_term(
            rows.counts / rows.by_row(rows.mantissa * fitted)
        )
        self.total = float(self.weights.sum())
        # Step 3: the powers, a sum over the atoms, 7 single roundings, and a censored row's sum.
        self.units = logs.units(rows.largest_shift) + len(weights) + 7 + rows.r * bool(rows.open)
        starts = [0, *range(rows.events, len(fitted), rows.open or 1), len(fitted)]
        self.groups = [(a, b) for a, b in pairwise(starts) if a < b]

    def _moments(self, logs: Logs, start: int, stop: int) -> Any:
        """Σ W·C(k, p)/SCALE^p over some terms, for each box and p. Short sums bound the error."""
        rows, block, total = self.rows, self.block, _Sum()
        size = max(_ELEMENTS // logs.ball.high.shape[1] // block, 1) * block
        for first in range(start, stop, size):
            part = slice(first, min(first + size, stop))
            k = rows.k[part]
            tops = logs.powers(rows.j[part], k, rows.shift[part])
            # From p = k + 1 on, a factor of 0 is in the product.
            table = _running_products((k[:, None] - (_ORDERS - 1)) / _DIVISORS)
            table *= self.weights[part, None]
            for i in range(0, len(k), block):
                total.add(tops[:, i : i + block].dot(table[i : i + block]))
        return total.rounded()

    def polynomials(self, low: Floats, high: Floats, logs: Logs) -> tuple[Floats, Floats]:
        """D on each box in powers of x from 0 to 1, and the error. `logs` are at low, then high."""
        rows, size, width = self.rows, len(low), high - low
        corner = logs.take(slice(size, None), slice(size))
        falls, rises = _powers(width / (1 - low) * _SCALE, ORDER + 1), width / high
        # Step 3: the weights, the powers at the corner, one block's sum, and 24 single roundings.
        units: Any = self.units + logs.units(rows.largest_shift) + min(self.block, len(rows.y)) + 24
        if rows.r > _FEW_SUCCESSES:
            log_ratio = sum([x[0, :size, None] - x[0, size:, None] for x in logs.ball[:2]])
            sizes = np.where(low > 0, logs.ball.high[0, :size] + logs.ball.high[0, size:], 0)
            units = units - rows.r * (logs.error / UNIT) * sizes
        moments, total = np.zeros((size, ORDER + 2)), _Sum()
        for start, stop in self.groups:
            j = int(rows.j[start])
            count = min(j, ORDER) + 1
            moments[:, :-1] = self._moments(corner, start, stop) * falls
            if rows.r > _FEW_SUCCESSES:
                rest = two_to(log_ratio * (j - _ORDERS[:count]), 0, 0)
            else:
                rest = _powers(low / high, count)[:, ::-1]
            binomials = _powers(rises, count) * [float(math.comb(j, i)) for i in range(count)]
            # Times (1 - γ - γx)^j for the coefficients of D(-x), and (1 + γx)^j for those of M.
            factors = np.array([binomials * rest * _SIGNS[:count], binomials])
            total.add((moments.take(_LAGS[:, :count], axis=1) @ factors[..., None])[..., 0])
        signed, major = total.rounded()
        signed *= _SIGNS
        signed[:, 0] -= rows.n
        # Step 3: 9 units for each order. Step 1: the powers that were dropped.
        rounding = UNIT * (units * major.sum(axis=1) + major.dot(9 * _ORDERS))
        dropped = 2.0 ** (1 - CUT) * self.total + 2.0**-100 * rows.n
        # Step 4: the change of basis and 12 subdivisions cost 30 units each, and 13·30 < 400.
        later = 400 * UNIT * np.abs(signed).sum(axis=1)
        return signed[:, :-1], (major[:, -1] + rounding + dropped + later) * INFLATION


class _Sum:
    """A sum of arrays that keeps its rounding errors."""

    total: Any = None
    lost: Any = 0.0

    def add(self, more: Floats) -> None:
        before, self.total = self.total, more if self.total is None else self.total + more
        if before is not None:
            self.lost = self.lost + two_sum_error(before, more, self.total)

    def rounded(self) -> Any:
        return self.total + self.lost


def _logs(atoms: Sequence[mpq], ends: Floats) -> Logs:
    highs, lows = np.array([double_double(u) for u in atoms]).reshape(-1, 2).T
    return logs_of(np.concatenate([highs, ends]), np.concatenate([lows, 0 * ends]))


@np.errstate(all="ignore")
def prove(rows: Rows, atoms: Sequence[mpq], weights: Sequence[mpq], gap: float) -> Verdict:
    """Try to prove that D <= gap on [0, 1], for the law with these atoms and weights."""
    masses = np.array([float(weight) for weight in weights])
    step = min(0.3, 0.45 / rows.r**0.75) if rows.r < 16 else 0.25 / rows.r**0.5
    count = math.ceil(math.log(2 * rows.y.max()) / step)
    edges = np.array([0, *[math.exp(step * i) for i in range(-count, 0)], 1])
    low, high = edges[:-1], edges[1:]
    logs = _logs(atoms, np.concatenate([low, high]))
    at_atoms, at_boxes = slice(len(atoms)), slice(len(atoms), None)
    block = int(max(min(gap / rows.n / UNIT / 32, 128), 2))
    gradient = _Gradient(rows, logs.take(at_atoms, at_atoms), masses, block)
    # No bound rests on this estimate: it only gives up early on a gap that is out of reach.
    least_error = (gradient.units + 17) * UNIT * rows.n
    if not least_error < gap or not gradient.total < 2.0**90:
        return Verdict(None, [])
    bounds, work, peaks, waiting = [], 0, [], [(low, high)]
    while waiting:
        low, high = waiting.pop()
        logs = _logs([], np.append(low, high)) if work else logs.take(at_boxes, at_boxes)
        work += len(low) * (len(rows.j) + 10 * ORDER * len(gradient.groups))
        check_terms(work // 20, what="the proof of this fit")
        coefficients, errors = gradient.polynomials(low, high, logs)
        current = raised(coefficients, errors)
        if not errors.max() < gap / 2:
            # Where the error is large and may matter, a narrower box will lessen it.
            wide = ~(errors < gap / 2) & ~(current.max(axis=1) < gap)
            wide &= ~(errors < np.inf) | ((high - low) * rows.r > high / 64)
            cuts = np.linspace(low[wide], high[wide], 5, axis=1)
            if not (np.diff(cuts) > 1e-30).all():
                return Verdict(None, [])
            lows, highs = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
            for i in range(0, len(lows), _MOST_BOXES):
                waiting.append((lows[i : i + _MOST_BOXES], highs[i : i + _MOST_BOXES]))
            low, high, current = low[~wide], high[~wide], current[~wide]
        bounds.append(bound := bound_below(current, gap))
        if bound is None:
            places = low + (high - low) * peaks_above(current, gap)
            peaks += places[~np.isnan(places)].tolist()
    proven = [bound for bound in bounds if bound is not None]
    return Verdict(max(proven) if len(proven) == len(bounds) else None, peaks)
