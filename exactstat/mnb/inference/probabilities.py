"""P(X = k) and P(X > k) in floats, for many laws at once.

The parameters are columns and k is a row, so a result has one row for each law. SciPy's
`betanbinom` will not serve: it takes a whole r only, and loses its digits near a point mass.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import betainc, betaincc, gammaln, xlogy

from exactstat.arith.arrays.ball import Floats
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_limit
from exactstat.distributions.families.beta import Beta
from exactstat.mnb.distribution import MNB

LONGEST_SUM = 10**6
# Below this, 1 - P(X <= k) has lost too many digits, and the tail itself is added up.
_SMALL_TAIL = 1e-4
_FIRST_TERMS = 64
_STEP = 0.25
_NODES = np.exp(np.arange(-26, 6.1, _STEP))


def _stirling_remainder(x: Floats) -> Any:
    """log Γ(x) - (x - 1/2) log x + x - log √(2π)."""
    w = 1 / (x * x)
    result = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / x
    is_small = x < 15
    small = x[is_small]
    result[is_small] = (
        gammaln(small) - (small - 0.5) * np.log(small) + small - math.log(2 * math.pi) / 2
    )
    return result


def log_rising_ratio(x: Any, a: Any, k: Any) -> Any:
    """log[(x)_k / (x + a)_k], for a, k >= 0. Stirling's four terms are joined, so none cancels."""
    whole = x + a + k
    points = np.empty((4, *whole.shape))
    points[0], points[1], points[2], points[3] = x + k, x + a, x, whole
    rest = _stirling_remainder(points)
    return (
        (x - 0.5) * np.log1p(a / x * (k / whole))
        - k * np.log1p(a / points[0])
        - a * np.log1p(k / points[1])
        + (rest[0] + rest[1] - rest[2] - rest[3])
    )


def log_pmf(alpha: Floats, beta: Floats, r: Floats, k: Any) -> Any:
    """log P(X = k) under Beta mixing, at any real k >= 0."""
    choices = np.sign(1 - r) * log_rising_ratio(np.minimum(r, 1), np.abs(r - 1), k)
    return choices + log_rising_ratio(alpha, beta, r) + log_rising_ratio(beta, alpha + r, k)


def log_pmf_ratio(alpha: Floats, beta: Floats, r: Floats, k: Floats) -> Any:
    """log[P(X = k + 1) / P(X = k)] under Beta mixing."""
    return np.log1p((r - 1) / (k + 1)) - np.log1p((alpha + r) / (beta + k))


def log_sf(alpha: Floats, beta: Floats, r: Floats, k: Floats) -> Any:
    """log P(X > k) under Beta mixing, for whole k."""
    size, last = float(r[0, 0]), int(k.max())
    is_whole = size.is_integer() and bool((r == size).all())
    if is_whole and (size * len(k) < max(last, 1000) or (last > LONGEST_SUM > size)):
        return _by_successes(alpha, beta, int(size), k)
    if last > LONGEST_SUM:
        raise TooLarge(f"P(Y > {last:,}) is past 10**6, the most for a test or fit with a real r")
    ratios = log_pmf_ratio(alpha, beta, r, np.arange(float(last)))
    logs = np.hstack([log_rising_ratio(alpha, beta, r), ratios]).cumsum(axis=1)
    below = np.exp(logs).cumsum(axis=1)[:, k.astype(np.intp)]
    result = np.log1p(-below)
    laws, places = np.nonzero(below > 1 - _SMALL_TAIL)
    if len(laws):
        result[laws, places] = _far_tail(alpha[laws], beta[laws], r[laws], k[places, None])
    return result


def _by_successes(alpha: Floats, beta: Floats, r: int, k: Floats) -> Any:
    """From P(X > k) = Σ_{i<r} C(k + i, i) m(i, k + 1)."""
    first = log_rising_ratio(beta, alpha, k + 1)
    if r == 1:
        return first
    check_limit("entries", r * len(k), "this test or interval")
    i = np.arange(r - 1.0)[:, None, None]
    ratios = np.log1p(k / (i + 1)) - np.log1p((beta + k + 1) / (alpha + i))
    return np.minimum(first + np.logaddexp.reduce(ratios.cumsum(axis=0), initial=0), 0)


def _far_tail(alpha: Floats, beta: Floats, r: Floats, k: Floats) -> Any:
    """The first terms, and Euler and Maclaurin's integral for the rest, by the trapezoid rule.

    Its variable is s, where the real k is start·exp(exp(s)), so that a power of k dies quickly.
    """
    start = k + _FIRST_TERMS + 0.5
    later = start * np.exp(_NODES)
    logs = log_pmf(alpha, beta, r, np.hstack([k + np.arange(1, _FIRST_TERMS + 2), later]))
    logs[:, _FIRST_TERMS + 1 :] += np.log(later * _NODES * _STEP)
    weights = np.ones(logs.shape[1])
    weights[_FIRST_TERMS - 1 : _FIRST_TERMS + 1] = 23 / 24, 1 / 24
    return logs[:, 0] + np.log(np.exp(logs - logs[:, :1]) @ weights)


def point_log_kernel(odds: Floats, r: float, k: Floats) -> Any:
    """log[u^r (1 - u)^k], for the point masses with these odds (1 - u)/u."""
    falls = np.where(odds > 1, k * -np.log1p(1 / odds), xlogy(k, odds / (1 + odds)))
    return falls - r * np.log1p(odds)


def point_sf(odds: Floats, r: float, k: Floats) -> Any:
    """P(X > k) for the point masses with these odds (1 - u)/u."""
    if r == 1:
        return np.exp((k + 1) * -np.log1p(1 / odds))
    result, is_rare = np.empty((len(odds), len(k))), odds[:, 0] > 1000
    result[is_rare] = betaincc(r, k + 1, 1 / (1 + odds[is_rare]))
    result[~is_rare] = betainc(k + 1, r, 1 / (1 + 1 / odds[~is_rare]))
    return result


def odds_and_weights(d: MNB) -> tuple[Floats, Floats]:
    """The odds (1 - u)/u of the atoms of a discrete mixing law, and their weights."""
    parts: Any = d.mixing._parts()
    odds = [float((1 - part.p) / part.p) if part.p else math.inf for _, part in parts]
    return np.array(odds), np.array([float(weight) for weight, _ in parts])


def fitted_sf(d: MNB, k: Floats) -> Any:
    """P(X > k) for one distribution, whose mixing law is a Beta law or has only atoms."""
    if isinstance(d.mixing, Beta):
        alpha, beta, r = (np.array([[float(x)]]) for x in (*d.mixing._shapes, d.r))
        return np.exp(log_sf(alpha, beta, r, k)[0])
    odds, weights = odds_and_weights(d)
    return np.minimum(weights @ point_sf(odds[:, None], float(d.r), k), 1)
