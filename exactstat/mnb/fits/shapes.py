"""The best Beta law for a whole r, by Newton's method with analytic derivatives, in floats.

`inference/beta_laws.py` takes any r and any likelihood, but is about ten times slower here.
"""

from __future__ import annotations

import math
from operator import mul
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.fits.decimals import short_probability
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
        log, q, d, square, curvature = self._work_rows
        p = np.reciprocal(linear[1])
        np.reciprocal(linear[2], q)
        ratio = linear[0] * p
        np.log1p(ratio, log)
        np.multiply(ratio, q, d)
        np.multiply(q, q, square)
        np.multiply(d, p + q, curvature)
        logs, qs, ds, squares, curvatures = self._work.dot(self._weights).tolist()
        derivatives = [-sum(logs), ds[0] - qs[1], ds[1] - qs[0]]
        derivatives += [squares[1] - curvatures[0], sum(squares), squares[0] - curvatures[1]]
        if not self.has_sums:
            return derivatives
        up, down = 1 / (alpha + self._j), 1 / (beta + self._left)
        loglik, shares = self._sums(down / up)
        a, b = up.cumsum(axis=0), -down.cumsum(axis=0)
        hessian = a * a - (up * up).cumsum(axis=0), a * b, b * b + (down * down).cumsum(axis=0)
        a, b, aa, ab, bb = ((x * shares).sum(axis=0) for x in (a, b, *hessian))
        more = np.array([a, b, aa - a * a, ab - a * b, bb - b * b]) @ self.waiting
        return [x + y for x, y in zip(derivatives, [loglik, *more.tolist()], strict=True)]

    def at_point(self, odds: float) -> tuple[float, float]:
        """ℓ for the point mass with the odds p/(1 - p), and its derivative in their logarithm."""
        successes = self.r * self.events
        loglik = -successes * math.log1p(1 / odds) - self.failures * math.log1p(odds)
        score = (successes - self.failures * odds) / (1 + odds)
        if not self.has_sums:
            return loglik, score
        more, shares = self._sums(np.array(odds))
        return loglik + more, score + float((self._j[:, 0] + 1) @ shares @ self.waiting)

    def best_odds(self) -> float:
        """Those of the best point mass. ℓ is concave in their logarithm."""
        if not self.has_sums:
            return self.r * self.events / self.failures
        from scipy.optimize import brentq

        # With at most 10¹⁵ waits of 10¹⁵ trials, the odds lie within e^±80.
        return math.exp(brentq(lambda x: self.at_point(math.exp(x))[1], -80, 80, xtol=1e-14))

    def best_point(self, odds: float) -> mpq:
        """The point with the `best_odds`. It is exact where it is successes over trials."""
        if self.has_sums:
            return short_probability(odds, 1)
        trials = sum(map(mul, self.data.values * 2, self.data.events + self.data.censored))
        early = sum([y * count for y, _, count in zip(*self.data, strict=True) if y < self.r])
        return mpq(self.r * sum(self.data.events), trials - early)


def _step(alpha: float, beta: float, derivatives: list[float]) -> tuple[float, float]:
    """Newton's step in log α and log β. Along each axis of the Hessian it is uphill, and short."""
    _, a, b, aa, ab, bb = derivatives
    a, b, ab = a * alpha, b * beta, ab * alpha * beta
    aa, bb = aa * alpha * alpha + a, bb * beta * beta + b
    angle = math.atan2(2 * ab, aa - bb) / 2
    c, s = math.cos(angle), math.sin(angle)
    x = (a * c + b * s) / (abs(aa * c * c + 2 * ab * c * s + bb * s * s) + 1e-300)
    y = (b * c - a * s) / (abs(aa * s * s - 2 * ab * c * s + bb * c * c) + 1e-300)
    x, y = max(min(x, 2), -2), max(min(y, 2), -2)
    return x * c - y * s, x * s + y * c


def _maximise(likelihood: Likelihood, size: float, known: Shapes | None = None) -> Shapes | None:
    """From a smaller shape of `size`. None if it nears a point mass, or a `known` maximum."""
    alpha = size / min(likelihood.odds, 1)
    beta, last = alpha * likelihood.odds, math.inf
    derivatives = likelihood.at(alpha, beta)
    for _ in range(200):
        x, y = _step(alpha, beta, derivatives)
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
            if (trial := likelihood.at(*shapes))[0] > derivatives[0] - 10 * likelihood.noise:
                break
            x, y = x / 2, y / 2
        else:
            break
        (alpha, beta), derivatives, last = shapes, trial, length
        if min(shapes) > _LARGEST_SHAPE:
            return None
    covariance = _covariance(derivatives)
    return Shapes(derivatives[0], (alpha, beta), covariance) if covariance else None


def _covariance(derivatives: list[float]) -> list[list[float]] | None:
    """The inverse of the observed information, if that is positive definite."""
    aa, ab, bb = derivatives[3:]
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
    first = _maximise(likelihood, 0.3)
    best = max(filter(None, [first, _maximise(likelihood, 10.0 * r, first)]), default=None)
    odds = likelihood.best_odds()
    if best and best.loglik > likelihood.at_point(odds)[0] + likelihood.noise:
        return best
    return likelihood.best_point(odds)
