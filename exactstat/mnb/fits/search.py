"""The search for the NPMLE. Floats propose a law here, and `proof.py` judges it."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.optimize import nnls

from exactstat.arith.doubles import Floats
from exactstat.arith.errors import Undecided
from exactstat.mnb.fits.powers import logs_of
from exactstat.mnb.fits.proof import prove
from exactstat.mnb.fits.rows import Rows, stabilised

_MOST_STEPS = 150
_MOST_PROOFS = 12
_NONE = np.empty(0)


def _unstabilised(x: Floats) -> Floats:
    return np.cosh(x / 2) ** -2


def _gram(rows: Floats) -> Any:
    """rows @ rows.T, in pieces too small for BLAS's threads, which stall on a busy machine."""
    width = max(2**18 // len(rows) ** 2, 16)
    pieces = [rows[:, i : i + width] for i in range(0, rows.shape[1], width)]
    return reduce(np.add, (piece @ piece.T for piece in pieces))


class _Search:
    """Newton's method on Σ A log f - n Σ w, in the atoms u and the weights w >= 0 together."""

    def __init__(self, rows: Rows, u: Floats, w: Floats, *, careful: bool = False) -> None:
        self.rows, self.careful = rows, careful
        self.roots, self.trials = np.sqrt(rows.counts), rows.j + rows.k
        self.noise = 2e-16 * rows.n * (20 if careful else 20 + np.abs(rows.shift).max())
        self.credit, self.debt, self.overdue = 10.0, 0.0, 0
        self.place(u, w)

    def terms(self, u: Floats) -> Any:
        rows = self.rows
        if self.careful:
            return rows.mantissa * logs_of(u).powers(rows.j, rows.k, rows.shift)
        return rows.terms(u)

    def place(self, u: Floats, w: Floats) -> None:
        self.u, self.w, self.g = u, w, self.terms(u)
        self.f = self.rows.by_row(w @ self.g)

    def merge(self, reach: float) -> None:
        """Join atoms that lie within `reach` standard errors of one observation."""
        order = self.u.argsort()
        u, w = self.u[order], self.w[order]
        x = stabilised(u)
        apart = x[:-1] - x[1:] > reach / self.rows.r**0.5
        if not apart.all():
            group = np.concatenate([[0], apart.cumsum()])
            total: Any = np.bincount(group, w)
            self.place(np.bincount(group, w * u) / total, total)

    def step(self, new: Floats, tolerance: float, *, move: bool = True) -> float:
        """Take one step, with `new` as further atoms. Gives the size of D before it."""
        rows, u, w, g = self.rows, self.u, self.w, self.g
        free = np.flatnonzero((u > 0) & (u < 1)) if move else np.empty(0, dtype=np.intp)
        at = u[free, None]
        # The unknown is an atom's move, in units of u(1 - u), times its weight.
        score = rows.j - self.trials * at
        slopes = g[free] * score
        ratios = rows.by_term(rows.counts / self.f)
        bend = (slopes * (score + (2 * at - 1))) @ ratios
        bend -= (g[free] @ (ratios * self.trials)) * (at * (1 - at))[:, 0]
        bend = np.abs(bend) + 1e-13 * rows.n
        if new.size:
            u, w, g = np.append(u, new), np.append(w, 0 * new), np.vstack([g, self.terms(new)])
        columns = rows.by_row(np.concatenate([slopes, g])) * (self.roots / self.f)
        gradient, curvature = columns @ self.roots, _gram(columns)
        size = len(free)
        gradient[size:] -= rows.n
        diagonal = curvature.reshape(-1)[:: len(gradient) + 1]
        residual = np.abs(gradient[size : size + len(self.u)]).max()
        residual += np.minimum(gradient[:size] ** 2 / bend, np.abs(gradient[:size])).max(initial=0)
        if residual < max(tolerance, 10 * self.noise):
            # Where many laws are best D is flat, and rounding alone would move the atoms far.
            bend += 1e-7 * rows.n
        diagonal[:size] += bend / w[free]
        diagonal *= 1 + 1e-13
        diagonal += 1e-30
        # An atom that explains no row, as one at 0 may, would swamp the others in `nnls`.
        diagonal[size:] = np.maximum(diagonal[size:], 1e-6 * rows.n)
        moves, target = _newton(curvature, gradient, w)
        if size and not (staying := target[free] > 0).all():
            kept = np.concatenate([staying, np.ones(len(w), dtype=bool)])
            free, gradient = free[staying], gradient[kept]
            moves, target = _newton(curvature[kept][:, kept], gradient, w)
        self._search_line(u, w, free, moves, target)
        return float(residual)

    def _search_line(self, u: Floats, w: Floats, free: Any, moves: Floats, target: Floats) -> None:
        rows, length, at = self.rows, 1.0, u[free]
        while length > 1e-9:
            weights, atoms = w + length * (target - w), u.copy()
            moved = at + at * (1 - at) * (length * moves / np.maximum(weights[free], 1e-300))
            atoms[free] = np.minimum(np.maximum(moved, 0), 1)
            kept = weights > 0
            atoms, weights = atoms[kept], weights[kept]
            g = self.terms(atoms)
            f = rows.by_row(weights @ g)
            change = f / self.f
            gain = rows.counts @ np.log(change) - rows.n * (weights.sum() - w.sum())
            # A rare row costs little if its f collapses, but is then slow to recover.
            if change.min() > 0.1 and self._accepts(gain):
                self.u, self.w, self.g, self.f = atoms, weights, g, f
                return
            length /= 2

    def _accepts(self, gain: float) -> bool:
        """A long step along a curved ridge loses a little, which the next steps win back.

        So a loss is allowed on credit, and the credit shrinks when it is not repaid in time.
        """
        if not gain > -self.noise - (0 if self.debt else self.credit):
            return False
        self.debt = self.debt - gain if self.debt - gain > self.noise else 0.0
        self.overdue = self.overdue + 1 if self.debt else 0
        if self.overdue > 2:
            self.credit, self.debt, self.overdue = self.credit / 10, 0.0, 0
        return True

    def polish(self, new: Floats, tolerance: float) -> None:
        last = math.inf
        for _ in range(_MOST_STEPS):
            residual = self.step(new, tolerance)
            self.merge(1e-3)
            if not new.size and (residual < tolerance or last / 2 < residual < 10 * self.noise):
                return
            new, last = _NONE, residual


def _newton(curvature: Floats, gradient: Floats, w: Floats) -> tuple[Floats, Floats]:
    """Maximise a quadratic in some free unknowns, and then the changes to w, which stays >= 0."""
    size = len(gradient) - len(w)
    factor, failed = dpotrf(curvature)
    if failed:
        factor, failed = dpotrf(curvature + np.diag(1e-9 * curvature.diagonal()))
    right = dtrtrs(factor, gradient, trans=1)[0]
    change = dtrtrs(factor, right)[0]
    target = w + change[size:]
    if failed or not np.isfinite(change).all():
        return np.zeros(size), w
    if target.min() >= 0:
        return change[:size], target
    corner = factor[size:, size:]
    scale = np.sqrt(curvature.diagonal()[size:])
    try:
        target = nnls(corner / scale, right[size:] + corner @ w, maxiter=50 * len(w))[0] / scale
    except RuntimeError:  # it ran out of iterations
        return np.zeros(size), w
    right[size:] = corner @ (target - w)
    return dtrtrs(factor, right)[0][:size], target


def _first_fit(rows: Rows, tolerance: float) -> _Search:
    """Start from a histogram, and add the peaks of D on a grid for as long as there are any."""
    unit = rows.r**-0.5
    peaks = stabilised(rows.r / rows.y) / unit
    peaks[rows.events :] += 1
    counts = np.bincount(np.rint(peaks).astype(np.intp), rows.counts)
    cells = np.flatnonzero(counts)
    lattice = np.unique(np.abs(5 * cells[:, None] + np.arange(-15, 16))) * (unit / 5)
    grid = np.append(_unstabilised(lattice), 0)
    pieces = np.array_split(grid, 1 + len(grid) * len(rows.j) // 10**6)
    kernel = np.concatenate([rows.by_row(rows.terms(piece)) for piece in pieces])
    search = _Search(rows, _unstabilised(cells * unit), counts[cells] / rows.n)
    heights, last = np.full(len(grid) + 2, -np.inf), math.inf
    for count in range(_MOST_STEPS):
        d = heights[1:-1] = kernel @ (rows.counts / search.f) - rows.n
        tops = np.flatnonzero((d > tolerance) & (d >= heights[:-2]) & (d > heights[2:]))
        if count >= 2 and tops.size:
            # Beside an atom, a peak only says that the atom should move.
            nearest = np.abs(stabilised(grid[tops])[:, None] - stabilised(search.u)).min(axis=1)
            tops = tops[nearest > unit / 4]
        residual = search.step(grid[tops], tolerance, move=count >= 2)
        search.merge(0.45 if count == 1 else 0.02)
        settled = residual < tolerance or last / 2 < residual < 10 * search.noise
        if count >= 2 and not tops.size and settled:
            break
        last = residual
    return search


def _decimal(x: float, digits: int) -> mpq:
    return mpq(f"{x:.{digits - 1}e}")


def _rounded(u: Floats, w: Floats, digits: int) -> tuple[list[mpq], list[mpq]]:
    """Short decimals. The largest weight takes up the rounding, so that the sum is 1."""
    weights = [_decimal(x, digits) for x in w / w.sum()]
    weights[int(w.argmax())] += 1 - sum(weights)
    return [_decimal(x, digits) if x < 0.5 else 1 - _decimal(1 - x, digits) for x in u], weights


@np.errstate(all="ignore")
def best_law(rows: Rows, gap: float) -> tuple[list[mpq], list[mpq], float]:
    """The atoms and weights of a law, and a proven bound on its max D, of at most `gap`."""
    aim = min(gap, 1e-3)
    binned = rows.binned()
    search = _first_fit(binned, 30 * aim if binned is rows else 0.1)
    if binned is not rows:
        search = _Search(rows, search.u, search.w)
        search.polish(_NONE, 30 * aim)
    digits = math.ceil(math.log10(rows.n * rows.r**0.5) - math.log10(aim)) + 2
    for attempt in range(_MOST_PROOFS):
        atoms, weights = _rounded(search.u, search.w, min(digits + attempt // 2, 17))
        bound, peaks = prove(rows, atoms, weights, gap)
        if bound is not None:
            return atoms, weights, bound
        if not peaks.size:
            break
        search = _Search(rows, search.u, search.w, careful=search.noise > aim / 4 or attempt > 1)
        search.polish(peaks, aim / 10)
    raise Undecided(
        f"gap = {gap:g} could not be proven for {rows.n:,.0f} observations: double precision "
        "reaches about 1e-14 times their number, so ask for a larger gap"
    )
