"""The search for the NPMLE. Floats propose a law here, and `proof.py` judges it.

D(u) is Lindsay's gradient function: the derivative of the log-likelihood towards an atom at u.
"""

from __future__ import annotations

import math
from bisect import bisect

import numpy as np
from gmpy2 import mpq

from exactstat.arith.errors import Undecided
from exactstat.mnb.fits.decimals import short_decimal, short_probability
from exactstat.mnb.fits.newton import Search, joined, place_of
from exactstat.mnb.fits.proof import prove
from exactstat.mnb.fits.rows import Rows, stabilised

_MOST_STEPS = 150
_MOST_PROOFS = 12
_NEARBY = np.ones(31)


class _Grid:
    """Points a fifth of a standard error apart, wherever the data may want an atom, and 0."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.unit = rows, rows.r**-0.5
        peaks = stabilised(rows.r / rows.y) / self.unit
        peaks[rows.events :] += 1
        self.counts = np.bincount(5 * np.rint(peaks).astype(np.intp), rows.counts)
        self.lattice = np.convolve(self.counts, _NEARBY)[len(_NEARBY) // 2 :].nonzero()[0]
        places = np.concatenate([self.lattice * (self.unit / 5), [math.inf]])
        points = np.cosh(places / 2) ** -2
        self.places, self.points = [*places[:-1].tolist(), place_of(0)], points.tolist()
        size = 10**6 // len(rows.j) + 1
        pieces = [rows.terms(points[i : i + size]) for i in range(0, len(points), size)]
        self.kernel = np.concatenate([rows.by_row(piece) for piece in pieces])

    def start(self) -> Search:
        """From a histogram, after a few rounds of the EM algorithm."""
        cells = self.counts.nonzero()[0]
        chosen = self.lattice.searchsorted(cells)
        g, w = self.kernel[chosen], self.counts[cells]
        weighted = g * (self.rows.counts / self.rows.n)
        for _ in range(8):
            w *= weighted.dot(np.reciprocal(w.dot(g)))
        w = np.maximum(w, self.counts[cells] * (1e-3 / self.rows.n))
        return Search(self.rows, [self.points[i] for i in chosen[::-1]], w[::-1].tolist())

    def peaks(self, search: Search, least: float) -> list[float]:
        """Those of D above `least`. Beside an atom, a peak only says that the atom should move."""
        heights = self.kernel.dot(search.duals)
        above = (heights > self.rows.n + least).nonzero()[0].tolist()
        if not above:
            return []
        d = [*heights.tolist(), 0.0]
        tops = [i for i in above if d[i - 1] <= d[i] > d[i + 1]]
        places, reach = [place_of(x) for x in reversed(search.u)], self.unit / 4
        return [
            self.points[i]
            for i in tops
            if bisect(places, self.places[i] - reach) == bisect(places, self.places[i] + reach)
        ]


def _converge(
    search: Search, new: list[float], tolerance: float, grid: _Grid | None = None
) -> None:
    """Step until D is level at the atoms, and has no peak on the `grid`."""
    last = math.inf
    for count in range(_MOST_STEPS):
        if grid:
            new = grid.peaks(search, tolerance)
        # Early on, two close atoms are nearly always on their slow way to becoming one.
        residual = search.step(new, tolerance, 1e-3 if not grid else 0.3 if count < 8 else 0.02)
        if not new and (residual < tolerance or last / 2 < residual < 10 * search.noise):
            return
        new, last = [], residual


def _rounded(u: list[float], w: list[float], digits: int) -> tuple[list[mpq], list[mpq]]:
    """Short decimals. The largest weight takes up the rounding, so that the sum is 1."""
    total = math.fsum(w)
    weights = [short_decimal(x / total, digits) for x in w]
    weights[w.index(max(w))] += 1 - sum(weights)
    return [short_probability(x, 1 - x, digits) for x in u], weights


@np.errstate(all="ignore")
def best_law(rows: Rows, gap: float) -> tuple[list[mpq], list[mpq], float]:
    """The atoms and weights of a law, and a proven bound on its max D, of at most `gap`."""
    aim = min(gap, 1e-3)
    grid = _Grid(rows.binned())
    search = grid.start()
    _converge(search, [], 100 * aim if grid.rows is rows else 0.1, grid)
    if grid.rows is not rows:
        search = Search(rows, search.u, search.w)
        _converge(search, [], 100 * aim)
    digits = math.ceil(math.log10(rows.n * rows.r**0.5) - math.log10(aim)) + 2
    for attempt in range(_MOST_PROOFS):
        atoms, weights = _rounded(search.u, search.w, min(digits + attempt // 2, 17))
        bound, peaks = prove(rows, atoms, weights, gap)
        if bound is not None:
            return atoms, weights, bound
        if attempt and not peaks:
            break
        search = Search(rows, search.u, search.w, careful=search.noise > aim / 4 or attempt > 1)
        # A search that may go downhill can come back to the very law that failed.
        search.allowance *= 1e-3**attempt
        _converge(search, joined([(x, 1.0) for x in peaks], 0.05 / rows.r**0.5)[0], aim / 10)
    raise Undecided(
        f"gap = {gap:g} could not be proven for {rows.n:,.0f} observations: double precision "
        "reaches about 1e-14 times their number, so ask for a larger gap"
    )
