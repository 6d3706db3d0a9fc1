"""The data as the optimisers and the proof see them: sums of terms c·u^j (1 - u)^k."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactstat.arith.arrays.ball import Floats
from exactstat.arith.limits import check_limit

# Stands for log 0: times any power but 0, it makes a term vanish.
LOG_ZERO = -1e30
_MOST_ROWS_UNBINNED = 400


def stabilised(u: Floats) -> Any:
    """The scale on which one waiting time gives u to within 1/√r. It falls from ∞ to 0."""
    return 2 * np.log1p(np.sqrt(1 - u)) - np.log(np.maximum(u, 1e-300))


def observed(r: int, table: Any) -> tuple[Floats, Floats, int]:
    """The values and counts of the rows, from the columns of a tally, and how many are events."""
    values, events, censored = table
    y, counts = np.array(values, dtype=np.float64), np.array(events, dtype=np.float64)
    size = len(y)
    if any(censored):
        later = np.array(censored, dtype=np.float64)
        seen, waiting = counts > 0, (later > 0) & (y >= r)
        y = np.concatenate([y[seen], y[waiting]])
        counts, size = np.concatenate([counts[seen], later[waiting]]), int(np.count_nonzero(seen))
    check_limit("entries", size + r * (len(y) - size), "this fit")
    return y, counts, size


class Rows:
    """One row for each distinct event, and then one for each distinct censored value from r up.

    An event has the one term j = r, and a censored value has those with j < r. A term's constant
    is c = mantissa·2^shift. It is C(y, j), rounded once, for a censored value. For an event it
    is any number that brings the peak near 1, as the scale of a row changes no fit.
    """

    def __init__(self, r: int, values: Any, events: Any, censored: Any) -> None:
        self.y, self.counts, self.events = observed(r, (values, events, censored))
        self.r, self.n, self.open = r, float(self.counts.sum()), len(self.y) - self.events
        ended = self.y[: self.events]
        self.k = ended - r
        self.j, self.mantissa = np.full(self.events, float(r)), np.ones(self.events)
        peak = r * np.log2(r / ended) + self.k * np.log2(np.maximum(self.k / ended, 1e-300))
        self.shift = -np.rint(peak)
        if self.open:
            later, j = self.y[self.events :], np.arange(r).repeat(self.open)
            mantissas, shifts = _binomials(later, r)
            self.j, self.k = np.append(self.j, j), np.append(self.k, np.tile(later, r) - j)
            self.mantissa = np.append(self.mantissa, mantissas)
            self.shift = np.append(self.shift, shifts)
        self.largest_shift = float(np.abs(self.shift).max())
        log_c = np.log(self.mantissa) + math.log(2) * self.shift
        self.exponents = np.array([self.j, self.k, log_c])

    def by_row(self, terms: Floats) -> Floats:
        """Add up each row's terms, which run along the last axis."""
        if self.r == 1 or not self.open:
            return terms
        later = terms[..., self.events :].reshape(*terms.shape[:-1], self.r, self.open)
        return np.concatenate([terms[..., : self.events], later.sum(axis=-2)], axis=-1)

    def by_term(self, rows: Floats) -> Floats:
        """Repeat a number for each term of its row."""
        if self.r == 1 or not self.open:
            return rows
        return np.concatenate([rows[: self.events], np.tile(rows[self.events :], self.r)])

    def terms(self, u: Floats) -> Any:
        """Each term at each u, in plain floats."""
        logs = np.ones((3, len(u)))
        logs[0], logs[1] = np.log(u), np.log1p(-u)
        exponents = np.maximum(logs, LOG_ZERO).T @ self.exponents
        # Subnormal numbers are slow, in the exponential and in every product after it.
        return np.exp(np.maximum(exponents, -230, out=exponents), out=exponents)

    def binned(self) -> Rows:
        """Nearly the same data in fewer rows, whose fit is a quick start."""
        if len(self.y) <= _MOST_ROWS_UNBINNED:
            return self
        cells = np.rint(stabilised(self.r / self.y) * 12 * self.r**0.5).astype(np.intp)
        cells = 2 * cells + (np.arange(len(cells)) >= self.events)
        counts: Any = np.bincount(cells, self.counts)
        used = np.flatnonzero(counts)
        means = np.rint(np.bincount(cells, self.counts * self.y)[used] / counts[used])
        return Rows(self.r, means, counts[used] * (1 - used % 2), counts[used] * (used % 2))


def _binomials(values: Floats, r: int) -> tuple[list[float], list[int]]:
    """C(y, j) for each j < r and each y, as correctly rounded mantissas and their exponents."""
    mantissas, shifts = [1.0] * len(values), [0] * len(values)
    ys, row = [int(y) for y in values], [1] * len(values)
    for j in range(1, r if ys else 0):
        row = [c * (y - j + 1) // j for c, y in zip(row, ys, strict=True)]
        mantissas += [c / (1 << c.bit_length()) for c in row]
        shifts += [c.bit_length() for c in row]
    return mantissas, shifts
