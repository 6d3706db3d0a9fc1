"""Likelihood inference over the Beta mixing laws and their limits, for a known or unknown r."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.arrays.ball import Floats
from exactstat.distributions.families.beta import Beta
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits.sums import summation_rule
from exactstat.mnb.inference.life_table import RiskSets
from exactstat.mnb.inference.probabilities import (
    log_pmf_ratio,
    log_rising_ratio,
    log_sf,
    odds_and_weights,
)

# A function of many points at once, one to a row.
Function = Callable[[Floats], Any]

# This much of the dispersion stands in for none, so that one formula serves the limits too.
_NO_DISPERSION = 1e-12
_DIFFERENCE = 1e-3
_MOST_STEPS = 100
_STEP_LENGTHS = 0.4 ** np.arange(12.0)[:, None]


class Maximum(NamedTuple):
    point: Floats
    loglik: float


@cache
def _stencil(size: int) -> tuple[Floats, Floats]:
    """Offsets, and the map from a function's values there to its Taylor coefficients.

    The first coefficients are the gradient, to the fourth order, and the rest the Hessian.
    """
    axes = np.eye(size)
    pairs = [(a, b) for a in axes for b in axes]
    rules = [[(-2 * a, 1 / 12), (-a, -2 / 3), (a, 2 / 3), (2 * a, -1 / 12)] for a in axes]
    rules += [[(s * a + t * b, s * t / 4) for s, t in product((1, -1), repeat=2)] for a, b in pairs]
    offsets = sorted({tuple(offset) for rule in rules for offset, _ in rule})
    weights = np.zeros((len(rules), len(offsets)))
    for row, rule in zip(weights, rules, strict=True):
        for offset, weight in rule:
            row[offsets.index(tuple(offset))] += weight
    return np.array(offsets), weights


class BetaLaws:
    """Coordinates for the Beta laws, in which their limits are edges of a box.

    They are log(rβ/α); log(1 + (1/α + 1/β)/v), which is 0 for a point mass; and, if r is
    unknown, log(1 + 1/(rv)), which is 0 for r = ∞. Here v is about the variance of log X.
    """

    def __init__(self, sample: RiskSets, r: float | None) -> None:
        self.sample, self.r = sample, r
        logs, counts = np.log(sample.k + 0.5), sample.events + sample.censored
        self._centre = float(np.average(logs, weights=counts))
        spread = float(np.average((logs - self._centre) ** 2, weights=counts))
        self._v = min(1.0, spread + 1 / (1 + math.exp(self._centre)))
        size = 3 if r is None else 2
        self.lower, self.upper = np.array([[-80.0, 0, 0], [80.0, 30, 30]])[:, :size]
        self._differences = _DIFFERENCE * np.array([self._v**0.5, 1, 1])[:size]
        self._rule = summation_rule(sample.k, sample.events)
        waiting = sample.censored > 0
        self._waits, self._waiting = sample.k[waiting], sample.censored[waiting]
        self.noise = 1e-13 * float(counts @ (10 + logs))

    def parameters(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """α, β and r, as columns."""
        dispersions = self._v * (np.expm1(points[:, 1:]) + _NO_DISPERSION)
        r = 1 / dispersions[:, 1:] if self.r is None else np.full((len(points), 1), self.r)
        odds = np.exp(points[:, :1]) / r
        alpha = (1 + 1 / odds) / dispersions[:, :1]
        return alpha, alpha * odds, r

    def point_of(self, d: MNB) -> Floats:
        """The coordinates of a distribution whose mixing law is a Beta law or a point mass."""
        r = float(d.r)
        if isinstance(d.mixing, Beta):
            alpha, beta = map(float, d.mixing._shapes)
            odds, dispersion = beta / alpha, 1 / alpha + 1 / beta
        else:
            odds, dispersion = float(odds_and_weights(d)[0][0]), 0.0
        point = [math.log(r * odds), *np.log1p(np.array([dispersion, 1 / r]) / self._v)]
        return self._inside(np.array(point[: len(self.lower)]))

    def _inside(self, points: Floats) -> Floats:
        return np.minimum(np.maximum(points, self.lower), self.upper)

    def log_sf(self, points: Floats, k: Floats) -> Any:
        return log_sf(*self.parameters(points), k)

    def loglik(self, points: Floats) -> Any:
        """The sum of log P(X = k) is one over the ratios of its terms, which are smooth in k."""
        alpha, beta, r = self.parameters(points)
        nodes, weights = self._rule
        result = self.sample.events.sum() * log_rising_ratio(alpha, beta, r)[:, 0]
        result += log_pmf_ratio(alpha, beta, r, nodes) @ weights
        if len(self._waits):
            result += log_sf(alpha, beta, r, self._waits) @ self._waiting
        return result

    def derivatives(self, function: Function, point: Floats, axes: Any) -> tuple[Floats, Floats]:
        """The gradient and the Hessian along some axes, by differences that stay inside the box."""
        size, h = len(axes), self._differences[axes]
        offsets, weights = _stencil(size)
        inward = np.maximum(self.lower[axes] + 2 * h - point[axes], 0)
        values = function(point + (inward + offsets * h) @ np.eye(len(point))[axes])
        coefficients = weights @ (values - values[0])
        hessian = coefficients[size:].reshape(size, size) / np.outer(h, h)
        return coefficients[:size] / h - hessian @ inward, hessian

    def maximise(self, function: Function, start: Floats, axes: Any) -> Maximum:
        """Projected Newton steps along `axes`. Each is uphill, whatever the Hessian's signs."""
        point, value = start, float(function(start[None])[0])
        for _ in range(_MOST_STEPS):
            gradient, hessian = self.derivatives(function, point, axes)
            if not np.isfinite(hessian).all():
                break
            free = (point > self.lower)[axes] | (gradient > 0)
            curvatures, vectors = np.linalg.eigh(hessian[free][:, free])
            lengths = np.clip(gradient[free] @ vectors / (abs(curvatures) + 1e-300), -2, 2)
            step = vectors @ lengths @ np.eye(len(point))[axes[free]]
            trials = self._inside(point + _STEP_LENGTHS * step)
            values = np.nan_to_num(function(trials), nan=-np.inf)
            best = int(values.argmax())
            if values[best] < value + self.noise:
                # The values can tell no more, but the last full step still gains digits.
                if values[0] > value - self.noise:
                    point, value = trials[0], float(values[0])
                break
            point, value = trials[best], float(values[best])
        return Maximum(point, value)

    def best(self, function: Function, near: Floats | None = None) -> Maximum:
        """The best law: a point mass, unless a Beta law is plainly better."""
        size = len(self.lower)
        start = np.array([self._centre, 0, 0.7][:size]) if near is None else near.copy()
        start[1] = 0
        axes = np.arange(size)
        limit = self.maximise(function, start, axes[axes != 1])
        if size == 3 and not limit.point[2]:
            limit = self.maximise(function, limit.point, axes[:1])
        dispersions = [(0.1, 0.6), (1.0, 2.0)] if near is None or size == 3 else []
        starts = [np.array([start[0], *pair][:size]) for pair in dispersions]
        starts += [] if near is None else [near]
        found = max([self.maximise(function, x, axes) for x in starts], key=lambda x: x.loglik)
        return found if found.loglik > limit.loglik + 1e-7 + 100 * self.noise else limit

    def dimension(self, point: Floats) -> int:
        """The number of parameters that are not at an edge.

        r and β can be exchanged, so r = β is an edge too.
        """
        _, beta, r = self.parameters(point[None])
        folded = self.r is None and bool(point[1:].all()) and abs(beta[0, 0] / r[0, 0] - 1) < 1e-3
        return int(np.count_nonzero(point > self.lower) - folded)

    def covariance(self, point: Floats) -> Floats:
        """That of α, β and an unknown r, from the observed information. At a limit it is NaN."""
        size, free = len(point), point > self.lower + 1e-9
        information = -self.derivatives(self.loglik, point, np.flatnonzero(free))[1]
        result = np.full((size, size), np.nan)
        if np.isfinite(information).all() and np.linalg.eigvalsh(information)[0] > 0:
            # A step along the imaginary axis gives a derivative with no cancellation.
            moved = np.hstack(self.parameters(point + 1e-40j * np.eye(size)))
            jacobian = moved.imag[free, :size] * 1e40
            result = jacobian.T @ np.linalg.solve(information, jacobian)
        unknown = ~free[[1, 1, 2][:size]]
        result[unknown], result[:, unknown] = np.nan, np.nan
        return result


class BetaProfile:
    """The range of P(X > k) over the laws whose log-likelihood is within `drop` of the best."""

    def __init__(self, laws: BetaLaws, best: Floats, drop: float) -> None:
        self.laws, self.best, self.drop = laws, best, drop
        self.top = float(laws.loglik(best[None])[0])
        gradient, hessian = laws.derivatives(laws.loglik, best, np.arange(len(best)))
        # About the reach of the region along each axis, which is the optimiser's unit.
        self.scale = 1 / (np.sqrt(abs(hessian.diagonal()) / (2 * drop)) + abs(gradient) / drop + 1)
        self.box = (laws.lower - best) / self.scale, (laws.upper - best) / self.scale

    def _measure(self, moves: Floats, k: float) -> Floats:
        """For each move from the best law, log(-log P(X > k)), and the share of `drop` left."""
        points = np.maximum(self.best + moves * self.scale, self.laws.lower)
        hazard = np.maximum(-self.laws.log_sf(points, np.array([k]))[:, 0], 1e-14)
        return np.array([np.log(hazard), 1 + (self.laws.loglik(points) - self.top) / self.drop])

    def interval(self, k: float) -> tuple[float, float]:
        axes = np.eye(len(self.best))
        probes = np.clip(np.vstack([0 * axes[0], axes / 2, -axes / 2]), *self.box)
        heights = self._measure(probes, k)[0]
        unit = float(np.ptp(heights)) + 1e-9
        low, high = (self._extreme(k, float(heights[0]), sign * unit) for sign in (1, -1))
        return float(np.exp(-np.exp(low))), float(np.exp(-np.exp(high)))

    def _extreme(self, k: float, middle: float, unit: float) -> float:
        """The end of log(-log P(X > k)) on the side of `unit`: the farthest seen in the region."""
        from scipy.optimize import minimize

        size = len(self.best)
        offsets = 1e-4 * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        farthest, where = 0.0, np.zeros(size)

        @cache
        def at(*move: float) -> tuple[Floats, Floats]:
            nonlocal farthest, where
            moves = np.clip(offsets + move, *self.box)
            values = np.nan_to_num(self._measure(moves, k), nan=-1e9, posinf=1e9, neginf=-1e9)
            values[0] = (values[0] - middle) / unit
            if values[1, 0] > -1e-4 and values[0, 0] > farthest:
                farthest, where = values[0, 0], moves[0]
            widths = (moves[1 : size + 1] - moves[size + 1 :]).diagonal()
            return values[:, 0], (values[:, 1 : size + 1] - values[:, size + 1 :]) / widths

        inside = {"type": "ineq", "fun": lambda x: at(*x)[0][1], "jac": lambda x: at(*x)[1][1]}
        # With r unknown the region has two arms, as spread may come from r or from the law.
        arms = [np.array([0, 1, -1.0]), np.array([0, -1, 1.0])] if size == 3 else []
        for start in [where, *[np.clip(arm, *self.box) for arm in arms]]:
            for _ in range(4):
                result = minimize(
                    lambda x: -at(*x)[0][0],
                    start,
                    jac=lambda x: -at(*x)[1][0],
                    method="SLSQP",
                    bounds=list(zip(*self.box, strict=True)),
                    constraints=inside,
                    options={"ftol": 1e-6},
                )
                if result.success:
                    break
                start = (start + 3 * where) / 4 + 0.01
        return middle + farthest * unit
