"""The search for the best Beta law, in floats."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, zeta

from exactstat.arith.doubles import Floats
from exactstat.mnb.fits.rows import Rows

# With both shapes past this, doubles cannot tell a Beta law from a point mass.
_LARGEST_SHAPE = 1e8
_STIRLING_FROM = 20
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66)
_STIRLING = np.array([[1 / (n * (n - 1)), -1 / n, 1] for n in (2, 4, 6, 8, 10)]).T * _BERNOULLI


class Shapes(NamedTuple):
    loglik: float
    shapes: Floats
    stderr: Floats


def _stirling(x: Floats) -> Any:
    """What Stirling's series adds to its first terms, for log Γ, ψ and ψ'."""
    inverse = 1 / x
    square = inverse * inverse
    total = _STIRLING @ np.vander(square, 5, increasing=True).T
    return total * np.array([inverse, square, square * inverse])


def _log_rising(x: Any, d: Any) -> Floats:
    """log Γ(x + d) - log Γ(x) and its two derivatives in x, without cancellation for a large x."""
    x, d = np.broadcast_arrays(np.atleast_1d(x), d)
    z, log = x + d, np.log1p(d / x)
    gap = d / x / z
    leading = [(x - 0.5) * log + d * (np.log(z) - 1), log + gap / 2, -gap * (1 + 0.5 / x + 0.5 / z)]
    result: Floats = np.array(leading) + (_stirling(z) - _stirling(x))
    x, z = x[small := x < _STIRLING_FROM], z[small]
    result[:, small] = [gammaln(z) - gammaln(x), digamma(z) - digamma(x), zeta(2, z) - zeta(2, x)]
    return result


def _log_never(alpha: float, beta: float, k: Floats) -> Any:
    """log m(0, k) = log (β)_k/(α + β)_k, and its two derivatives in β. It is symmetric in α, k."""
    d, e = np.minimum(alpha, k), np.maximum(alpha, k)
    if beta < _STIRLING_FROM:
        return _log_rising(beta, d) - _log_rising(beta + e, d)
    points = [np.array([beta]), beta + d, beta + e, beta + d + e]
    _, x, y, z = points
    cross = d * e / (beta * z)
    log, bend = np.log1p(cross), cross * (1 / x + 1 / y)
    value = (beta - 0.5) * log - e * np.log1p(d / y) - d * np.log1p(e / x)
    squares = d * ((beta + x) / (beta * x) ** 2 - (y + z) / (y * z) ** 2)
    first, second, third, fourth = map(_stirling, points)
    leading = np.array([value, log + bend / 2, -bend - squares / 2])
    return leading + ((second - first) - (fourth - third))


def _shares(rows: Rows, logs: Floats) -> tuple[float, Floats]:
    """The log-likelihood from the logarithms of the terms, and each term's share of its row."""
    top = logs[: len(rows.y)].copy()
    if rows.open:
        top[rows.events :] = logs[rows.events :].reshape(rows.r, -1).max(axis=0)
    terms = np.exp(logs - rows.by_term(top))
    sums = rows.by_row(terms)
    return float(rows.counts @ (top + np.log(sums))), terms / rows.by_term(sums)


def _likelihood(rows: Rows, shapes: Floats) -> tuple[float, Floats, Floats]:
    """ℓ, and its gradient and Hessian in (α, β)."""
    (alpha, beta), j, k = shapes, rows.j, rows.k
    # m(j, k) = (α)_j/(α + β + k)_j · (β)_k/(α + β)_k
    own = _log_rising(alpha, np.arange(rows.r + 1.0))[:, j.astype(np.intp)]
    far, both = _log_rising(alpha + beta + k, j), _log_rising(alpha + beta, k)
    rest = _log_never(alpha, beta, k)
    loglik, shares = _shares(rows, rows.log_c + own[0] - far[0] + rest[0])
    scores = np.array([own[1] - far[1] - both[1], rest[1] - far[1]])
    weights = shares * rows.by_term(rows.counts)
    means = rows.by_row(shares * scores)
    mixed = -(far[2] + both[2]) @ weights
    hessian = np.array([[own[2] @ weights + mixed, mixed], [mixed, (rest[2] - far[2]) @ weights]])
    if rows.open and rows.r > 1:
        hessian += (scores * weights) @ scores.T - (means * rows.counts) @ means.T
    return loglik, means @ rows.counts, hessian


def _climb(rows: Rows, shapes: Floats, known: Shapes | None = None) -> Shapes | None:
    """Newton's method in log α and log β. None if it nears a point mass, or a `known` maximum."""
    loglik, gradient, hessian = _likelihood(rows, shapes)
    noise, last = 1e-14 * rows.n * (10 + np.abs(rows.log_c).max()), math.inf
    for _ in range(200):
        slope = gradient * shapes
        sizes, axes = np.linalg.eigh(hessian * np.outer(shapes, shapes) + np.diag(slope))
        step = axes @ np.clip(slope @ axes / (np.abs(sizes) + 1e-300), -2, 2)
        length = np.abs(step).max()
        if length < 1e-13 or last / 2 < length < 1e-4:
            break
        for _ in range(30):
            if (trial := _likelihood(rows, shapes * np.exp(step)))[0] > loglik - noise:
                break
            step /= 2
        else:
            break
        shapes, (loglik, gradient, hessian), last = shapes * np.exp(step), trial, length
        if shapes.min() > _LARGEST_SHAPE or (known and abs(shapes / known.shapes - 1).max() < 0.01):
            return None
    (aa, ab), (_, bb) = -hessian
    return Shapes(loglik, shapes, np.sqrt(np.array([bb, aa]) / (aa * bb - ab * ab)))


def _point_likelihood(rows: Rows, p: float) -> tuple[float, float]:
    """ℓ for a point mass, and its derivative in logit p."""
    loglik, shares = _shares(rows, rows.log_c + rows.j * np.log(p) + rows.k * np.log1p(-p))
    return loglik, float(rows.counts @ rows.by_row(shares * (rows.j * (1 - p) - rows.k * p)))


def best_point(rows: Rows) -> mpq:
    """The best point mass, for data with an event after r. Its ℓ is concave in logit p."""
    counts = [int(count) for count in rows.counts]
    trials = sum([count * int(y) for count, y in zip(counts, rows.y, strict=True)])
    least = mpq(rows.r * sum(counts[: rows.events]), trials)
    if rows.r == 1 or not rows.open:
        return least
    most = float(least + mpq((rows.r - 1) * sum(counts[rows.events :]), trials))
    ends = float(least) * (1 - 1e-9), min(most * (1 + 1e-9), (1 + most) / 2)
    return mpq(f"{brentq(lambda p: _point_likelihood(rows, p)[1], *ends, xtol=1e-300):.11e}")


@np.errstate(all="ignore")
def best_shapes(rows: Rows, p: float) -> Shapes | None:
    """The best Beta law, or None if none is better than the point mass at p."""
    binned = rows.binned()
    odds = np.exp(np.average(np.log((binned.y + 0.5) / rows.r - 1), weights=binned.counts))
    starts = [size * np.array([1, odds]) / min(odds, 1) for size in (0.3, 10.0 * rows.r)]
    first = _climb(binned, starts[0])
    found = filter(None, [first, _climb(binned, starts[1], first)])
    best = max(found, key=lambda fit: fit.loglik, default=None)
    if binned is not rows:
        best = _climb(rows, best.shapes if best else starts[-1])
    noise = 1e-15 * rows.n * (20 + np.abs(rows.log_c).max())
    if best is None or not np.isfinite(best.stderr).all():
        return None
    return best if best.loglik > _point_likelihood(rows, p)[0] + noise else None
