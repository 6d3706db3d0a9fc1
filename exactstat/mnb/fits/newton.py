"""Newton's method for a discrete mixing law, in floats.

NumPy's cost for each call bounds it, so whatever has one number for each atom is a plain list.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.fits.powers import logs_of
from exactstat.mnb.fits.rows import LOG_ZERO, Rows

_FEW_ATOMS = 24


def place_of(u: float) -> float:
    """`rows.stabilised`, the variance-stabilising transform of u, for one number."""
    return 2 * math.log1p(math.sqrt(1 - u)) - math.log(u or 1e-300)


def _gram(rows: Floats) -> Any:
    """rows @ rows.T, in pieces too small for BLAS's threads, which stall on a busy machine."""
    width = max(2**18 // len(rows) ** 2, 16)
    if rows.shape[1] <= width:
        return rows.dot(rows.T)
    pieces = [rows[:, i : i + width] for i in range(0, rows.shape[1], width)]
    return reduce(np.add, (piece @ piece.T for piece in pieces))


class Search:
    """Maximises Σ A log f - n Σ w, in the atoms u and the weights w >= 0 together."""

    def __init__(
        self, rows: Rows, u: list[float], w: list[float], *, careful: bool = False
    ) -> None:
        self.rows, self.careful = rows, careful
        j, k = rows.j, rows.k
        self.pairs = np.array([j * (j - 1), j * k, k * (k - 1)]).T
        self.noise = 2e-16 * rows.n * (20 if careful else 20 + rows.largest_shift)
        self.allowance, self.deficit, self.steps_behind = 10.0, 0.0, 0
        self.u, self.w, self.damping = u, w, 1.0
        self.g, self.f = self._evaluate(u, w)
        # The dual variables tend to A/f. They follow the linear model, which
        # keeps them steady along a curved ridge.
        self.duals = rows.counts / self.f

    def _terms(self, u: list[float]) -> Any:
        """Each term at each u, and then their derivatives in logit u."""
        rows = self.rows
        factors: list[float] = []
        for x in u:
            factors += math.log(x) if x else LOG_ZERO, math.log1p(-x) if x < 1 else LOG_ZERO, 1.0
        for x in u:
            factors += 1 - x, -x, 0.0
        both = np.array(factors).reshape(-1, 3).dot(rows.exponents)
        terms, derivatives = both[: len(u)], both[len(u) :]
        if self.careful:
            terms[:] = rows.mantissa * logs_of(np.array(u)).powers(rows.j, rows.k, rows.shift)
        else:
            np.exp(np.maximum(terms, -230.0, out=terms), terms)
        derivatives *= terms
        return both

    def _evaluate(self, u: list[float], w: list[float]) -> tuple[Floats, Floats]:
        g = self._terms(u)
        return g, self.rows.by_row(np.dot(w, g[: len(u)]))

    def step(self, new: list[float], tolerance: float, reach: float) -> float:
        """Take one step, with `new` as further atoms. Gives the size of D before it.

        Atoms that come within `reach` standard errors of one observation are joined.
        """
        rows, u, w, g, n = self.rows, self.u, self.w, self.g, self.rows.n
        old, ratios = len(u), rows.counts / self.f
        scales = self.duals / self.f
        second_sums = (g[:old] * rows.by_term(self.duals)).dot(self.pairs).tolist()
        if new:
            u, w = u + new, w + [0.0] * len(new)
            g = np.concatenate([g[:old], self._terms(new)[: len(new)], g[old:]])
        # After the weights, the unknowns are each atom's move in logit u, times its weight.
        size, columns = len(u), rows.by_row(g)
        gradient, information = columns.dot(ratios).tolist(), _gram(columns * np.sqrt(scales))
        gradient[:size] = [x - n for x in gradient[:size]]
        curvatures, rise = [], 0.0
        for x, (jj, jk, kk), derivative in zip(u, second_sums, gradient[size:], strict=False):
            curvature = abs((jj * (1 - x) - 2 * jk * x) * (1 - x) + kk * x * x) + 1e-13 * n
            curvatures.append(curvature)
            rise = max(rise, min(derivative * derivative / curvature, abs(derivative)))
        residual = max(map(abs, gradient[:old])) + rise
        # Where many laws are best D is flat, and rounding alone would move the atoms far.
        flat = 1e-7 * n if residual < max(tolerance, 10 * self.noise) else 0.0
        diagonal = information.ravel()[:: size + old + 1]
        diagonal *= 1 + 1e-13
        diagonal += [1e-14 * n] * size + [
            (b + flat) * self.damping / x for b, x in zip(curvatures, w, strict=False)
        ]
        for i in range(old * self.careful):
            # Next to 1, a move may be lost to rounding, so the other unknowns must not count on it.
            if (
                u[i] > 0.9
                and abs(gradient[size + i]) * (1 - u[i]) < 2e-16 * w[i] * diagonal[size + i]
            ):
                diagonal[size + i] *= 1e9
        change, held = _active_set_step(
            information, gradient, w, lambda i: place_of(u[i]) * rows.r**0.5 // 6
        )
        # An atom that was held back wanted too long a move, and would want it again.
        self.damping = min(4 * self.damping, 1e4) if held else max(self.damping / 4, 1)
        if self._line_search(u, w, change, reach) == 1:
            self.duals = np.maximum(ratios - scales * np.dot(change, columns), 0.2 * self.duals)
        else:
            self._em_step()
        return float(residual)

    def _em_step(self) -> None:
        """A round of the EM algorithm. It mends weights that are orders of magnitude out."""
        rows, terms = self.rows, self.g[: len(self.u)]
        weights = terms.dot(rows.by_term(rows.counts / self.f)) * self.w / rows.n
        self.w = np.maximum(weights, 1e-30).tolist()
        self.f = rows.by_row(np.dot(self.w, terms))
        self.duals = rows.counts / self.f

    def _line_search(
        self, u: list[float], w: list[float], change: list[float], reach: float
    ) -> float:
        """Go along `change`, and give the part of it that was taken."""
        rows, length, moves = self.rows, 1.0, change[len(u) :] + [0.0] * len(u)
        while length > 1e-9:
            law = []
            for x, weight, more, move in zip(u, w, change, moves, strict=False):
                if (weight := weight + length * more) > 0:
                    x += x * (1 - x) * length * move / weight
                    law.append((0.0 if x < 0 else 1.0 if x > 1 else x, weight))
            if law:
                atoms, weights = joined(law, reach / rows.r**0.5)
                g, f = self._evaluate(atoms, weights)
                ratios = f / self.f
                gain = float(rows.counts.dot(np.log(ratios))) - rows.n * (sum(weights) - sum(w))
                # A rare row costs little if its f collapses, but is then slow to recover.
                if ratios[ratios.argmin()] > 0.1 and self._accepts(gain):
                    self.u, self.w, self.g, self.f = atoms, weights, g, f
                    return length
            length, reach = length / 2, reach / 2
        return 0.0

    def _accepts(self, gain: float) -> bool:
        """The watchdog rule, as a long step along a curved ridge loses a little at first.

        One loss within the allowance is accepted. If the next two steps do not make it up, the
        allowance shrinks.
        """
        if not gain > -self.noise - (0 if self.deficit else self.allowance):
            return False
        self.deficit = self.deficit - gain if self.deficit - gain > self.noise else 0.0
        self.steps_behind = self.steps_behind + 1 if self.deficit else 0
        if self.steps_behind > 2:
            self.allowance, self.deficit, self.steps_behind = self.allowance / 10, 0.0, 0
        return True


def joined(law: list[tuple[float, float]], reach: float) -> tuple[list[float], list[float]]:
    """The atoms in increasing order and their weights, with those within `reach` made one."""
    atoms: list[float] = []
    weights: list[float] = []
    last = math.inf
    for x, weight in sorted(law):
        place = place_of(x)
        if last - place > reach:
            atoms.append(x)
            weights.append(weight)
            last = place
        else:
            weights[-1] += weight
            atoms[-1] = min(atoms[-1] + (x - atoms[-1]) * weight / weights[-1], x)
    return atoms, weights


def _active_set_step(
    information: Floats, gradient: list[float], w: list[float], region: Callable[[int], float]
) -> tuple[list[float], bool]:
    """Maximise a quadratic, with w >= 0, by Lawson and Hanson's active sets.

    An atom whose weight reaches 0 on the way may get weight again, but is held in its place.
    Atoms far apart seldom interact, so among many, each round changes one in every `region`.
    Gives the changes to all the unknowns, and whether an atom was held.
    """
    size, matrix, right = len(w), information.copy(), np.array(gradient)
    left = dict(enumerate(w))
    lost: list[int] = []
    tried: list[int] = []

    def pin(i: int, value: float) -> None:
        matrix[i] = 0
        matrix[i, i] = own = information[i, i]
        right[i] = own * value

    def leaders(pairs: list[tuple[float, int]]) -> list[int]:
        if size <= _FEW_ATOMS or any([tried.count(i) > 1 for _, i in pairs]):
            return [min(pairs)[1]] if pairs else []
        return list({region(i): i for _, i in sorted(pairs, reverse=True)}.values())

    while True:
        try:
            solution = np.linalg.solve(matrix, right)
        except np.linalg.LinAlgError:
            return [0.0] * len(right), False
        change: list[float] = solution.tolist()
        ends = [(x / (x - end), i) for i, x in left.items() if (end := w[i] + change[i]) < 0]
        if ends:
            for first in leaders(ends):
                del left[first]
                lost.append(first)
                pin(first, -w[first])
                if first + size < len(right):
                    pin(first + size, 0)
            length = min(ends)[0]
            left = {i: max(x + length * (w[i] + change[i] - x), 0.0) for i, x in left.items()}
            continue
        derivatives = information.dot(solution).tolist() if lost else []
        multipliers = [(derivatives[i] - gradient[i], i) for i in lost if tried.count(i) < 4]
        if wanted := leaders([pair for pair in multipliers if pair[0] < 0]):
            left = {i: w[i] + change[i] for i in left}
            for back in wanted:
                lost.remove(back)
                tried.append(back)
                left[back], matrix[back], right[back] = 0.0, information[back], gradient[back]
            continue
        for i in lost:
            change[i] = -w[i]
        return change, any([i + size < len(right) and i in left for i in tried])
