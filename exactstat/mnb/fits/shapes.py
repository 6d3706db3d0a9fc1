"""The search for the best Beta law, in floats."""

from __future__ import annotations

import math
from operator import mul
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.fits.rows import observed
from exactstat.mnb.fits.sums import summation_rule
from exactstat.mnb.sample import Tally

# With both shapes past this, doubles cannot tell a Beta law from a point mass.
_LARGEST_SHAPE = 1e8


class Shapes(NamedTuple):
    loglik: float
    shapes: tuple[float, float]
    covariance: list[list[float]]


class Likelihood:
    """ℓ without the binomial coefficients of the events, for data with an event after r.

    m(j, k) = Π_{i<j} (α + i)/(α + β + i) · Π_{i<k} (β + i)/(α + β + j + i), whose logarithms
    do not cancel. An event has m(r, y - r). A censored value has m(0, y), times a sum of r terms.
    """

    def __init__(self, data: Tally, r: int) -> None:
        y, counts, events = observed(r, data)
        self.r, self.data, self.n = r, data, float(counts.sum())
        ended, self.waits, self.waiting = y[:events], y[events:], counts[events:]
        self.events = float(sum(data.events))
        self.failures = float(counts @ np.concatenate([ended - r, self.waits]))
        self.odds = math.exp(counts @ np.log((y - (r - 0.5)) / r) / self.n)
        self.noise = 1e-15 * self.n * (20 + r * math.log2(y.max() / r + 1))
        rules = [
            summation_rule(np.array([float(r)]), np.array([self.events])),
            summation_rule(ended - r, counts[:events]),
        ]
        if len(self.waits):
            rules.append(summation_rule(self.waits, self.waiting))
        i, weights = (np.concatenate(column) for column in zip(*rules, strict=True))
        first, size = len(rules[0][0]), len(i)
        # The a, the b and the a + b of each factor b/(a + b), as multiples of α, β and 1.
        forms = np.zeros((3, 3, size))
        forms[1, 0, :first] = forms[0, 1, :first] = forms[0, 0, first:] = forms[1, 1, first:] = 1
        forms[2, 0, first : first + len(rules[1][0])], forms[2, 1] = r, i
        forms[:, 2] = forms[:, 0] + forms[:, 1]
        self._forms, self._weights = forms.reshape(3, -1), (forms[:2, 1] * weights).T
        self._work = np.empty((5, size))
        self._work_rows = tuple(self._work)
        self.has_sums = r > 1 and len(self.waits) > 0
        if self.has_sums:
            self._j = np.arange(r - 1.0)[:, None]
            self._left = self.waits - self._j - 1
            self._choices = (self._left + 1) / (self._j + 1)

    def _sums(self, ratios: Floats) -> tuple[float, Floats]:
        """Σ count·log(1 + t_1 + t_2 + …) from t_{j+1}/t_j, and the share of each t in its row."""
        logs = np.log(self._choices * ratios).cumsum(axis=0)
        top = np.maximum(logs.max(axis=0), 0)
        terms = np.exp(logs - top)
        sums = terms.sum(axis=0) + np.exp(-top)
        return float(self.waiting @ (top + np.log(sums))), terms / sums

    def at(self, alpha: float, beta: float) -> list[float]:
        """ℓ, and its derivatives in α, β, αα, αβ and ββ."""
        linear = np.dot((alpha, beta, 1.0), self._forms).reshape(3, -1)
        log, q, d, square, bend = self._work_rows
        p = np.reciprocal(linear[1])
        np.reciprocal(linear[2], q)
        ratio = linear[0] * p
        np.log1p(ratio, log)
        np.multiply(ratio, q, d)
        np.multiply(q, q, square)
        np.multiply(d, p + q, bend)
        logs, qs, ds, squares, bends = self._work.dot(self._weights).tolist()
        found = [-sum(logs), ds[0] - qs[1], ds[1] - qs[0]]
        found += [squares[1] - bends[0], sum(squares), squares[0] - bends[1]]
        if not self.has_sums:
            return found
        up, down = 1 / (alpha + self._j), 1 / (beta + self._left)
        loglik, shares = self._sums(down / up)
        a, b = up.cumsum(axis=0), -down.cumsum(axis=0)
        seconds = a * a - (up * up).cumsum(axis=0), a * b, b * b + (down * down).cumsum(axis=0)
        a, b, aa, ab, bb = ((x * shares).sum(axis=0) for x in (a, b, *seconds))
        more = np.array([a, b, aa - a * a, ab - a * b, bb - b * b]) @ self.waiting
        return [x + y for x, y in zip(found, [loglik, *more.tolist()], strict=True)]

    def at_point(self, odds: float) -> tuple[float, float, float]:
        """ℓ for the point mass with the odds p/(1 - p), and its two derivatives in their log."""
        successes, trials = self.r * self.events, self.r * self.events + self.failures
        loglik = -successes * math.log1p(1 / odds) - self.failures * math.log1p(odds)
        slope, bend = (successes - self.failures * odds) / (1 + odds), -trials * odds
        bend /= (1 + odds) ** 2
        if self.has_sums:
            more, shares = self._sums(np.array(odds))
            j = self._j[:, 0] + 1
            mean = j @ shares
            loglik, slope = loglik + more, slope + float(mean @ self.waiting)
            bend += float((j * j @ shares - mean * mean) @ self.waiting)
        return loglik, slope, bend

    def best_odds(self) -> float:
        """Those of the best point mass, by Newton's method: ℓ is concave in their logarithm."""
        odds = low = self.r * self.events / self.failures
        if not self.has_sums:
            return odds
        # Each censored value has had from 0 to r - 1 successes.
        unseen = (self.r - 1) * (self.n - self.events)
        high = (self.r * self.events + unseen) / max(self.failures - unseen, 1)
        for _ in range(100):
            _, slope, bend = self.at_point(odds)
            step = min(slope / max(-bend, 1e-300), 50)
            if abs(step) < 1e-9:
                return odds * math.exp(step)
            low, high = (odds, high) if slope > 0 else (low, odds)
            odds *= math.exp(step)
            odds = odds if low < odds < high else math.sqrt(low * high)
        return odds

    def best_point(self) -> mpq:
        if self.has_sums:
            odds = self.best_odds()
            smaller = mpq(f"{1 / (1 + max(odds, 1 / odds)):.11e}")
            return smaller if odds < 1 else 1 - smaller
        trials = sum(map(mul, self.data.values * 2, self.data.events + self.data.censored))
        early = sum([y * count for y, _, count in zip(*self.data, strict=True) if y < self.r])
        return mpq(self.r * sum(self.data.events), trials - early)


def _step(alpha: float, beta: float, found: list[float]) -> tuple[float, float]:
    """Newton's step in log α and log β. Along each axis of the Hessian it is uphill, and short."""
    _, a, b, aa, ab, bb = found
    a, b, ab = a * alpha, b * beta, ab * alpha * beta
    aa, bb = aa * alpha * alpha + a, bb * beta * beta + b
    angle = math.atan2(2 * ab, aa - bb) / 2
    c, s = math.cos(angle), math.sin(angle)
    x = (a * c + b * s) / (abs(aa * c * c + 2 * ab * c * s + bb * s * s) + 1e-300)
    y = (b * c - a * s) / (abs(aa * s * s - 2 * ab * c * s + bb * c * c) + 1e-300)
    x, y = max(min(x, 2), -2), max(min(y, 2), -2)
    return x * c - y * s, x * s + y * c


def _climb(likelihood: Likelihood, size: float, known: Shapes | None = None) -> Shapes | None:
    """From a smaller shape of `size`. None if it nears a point mass, or a `known` maximum."""
    alpha = size / min(likelihood.odds, 1)
    beta, last = alpha * likelihood.odds, math.inf
    found = likelihood.at(alpha, beta)
    for _ in range(200):
        x, y = _step(alpha, beta, found)
        length = max(abs(x), abs(y))
        if length < 1e-13 or last / 2 < length < 1e-4:
            break
        for _ in range(30):
            shapes = alpha * math.exp(x), beta * math.exp(y)
            if (
                known
                and abs(shapes[0] / known.shapes[0] - 1) + abs(shapes[1] / known.shapes[1] - 1)
                < 0.02
            ):
                return None
            if (trial := likelihood.at(*shapes))[0] > found[0] - 10 * likelihood.noise:
                break
            x, y = x / 2, y / 2
        else:
            break
        (alpha, beta), found, last = shapes, trial, length
        if min(shapes) > _LARGEST_SHAPE:
            return None
    covariance = _covariance(found)
    return Shapes(found[0], (alpha, beta), covariance) if covariance else None


def _covariance(found: list[float]) -> list[list[float]] | None:
    """The inverse of the observed information, if that is positive definite."""
    aa, ab, bb = found[3:]
    if not (determinant := aa * bb - ab * ab) > 0 > aa:
        return None
    return [[-bb / determinant, ab / determinant], [ab / determinant, -aa / determinant]]


@np.errstate(all="ignore")
def covariance_at(data: Tally, r: int, alpha: float, beta: float) -> Floats:
    return np.array(_covariance(Likelihood(data, r).at(alpha, beta)) or np.full((2, 2), np.nan))


@np.errstate(all="ignore")
def best_beta(data: Tally, r: int) -> Shapes | mpq:
    """The best Beta law, or the best point mass if none is better."""
    likelihood = Likelihood(data, r)
    first = _climb(likelihood, 0.3)
    best = max(filter(None, [first, _climb(likelihood, 10.0 * r, first)]), default=None)
    if best and best.loglik > likelihood.at_point(likelihood.best_odds())[0] + likelihood.noise:
        return best
    return likelihood.best_point()
