"""Guesses at the quantiles of laws that are nearly normal. Nothing rests on them but speed."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import TYPE_CHECKING, cast

from gmpy2 import mpq

from exactstat.special.error_function import erfcinv
from exactstat.special.narrow.pearson import LogSlope, density_about

if TYPE_CHECKING:
    from exactstat.distributions.discrete import DiscreteDistribution

_LEAST_DOUBLE, _LEAST_LEVEL = 1e-300, mpq(1, 2**100_000)
_LARGEST_MOMENT = 10**300
# A law is nearly normal if this exceeds 1 over its least shape.
_NEARLY_NORMAL = mpq(1, 10**10)


def normal_score(q: mpq) -> float | None:
    """The standard normal quantile, unless it is very far out."""
    level, sign = (q, 1) if 2 * q < 1 else (1 - q, -1)
    if (near := float(level)) > _LEAST_DOUBLE:
        return sign * NormalDist().inv_cdf(near)
    return -sign * math.sqrt(2) * float(erfcinv(2 * level)) if level > _LEAST_LEVEL else None


def about_the_mode(log_slope: LogSlope, q: mpq) -> mpq | None:
    """For a continuous law with huge shapes, where SciPy's inverses lose their digits."""
    (p0, p1), (q0, q1, q2) = log_slope
    if p1 >= 0 or abs(q2) > -p1 * _NEARLY_NORMAL:
        return None
    mode = -p0 / p1
    if q0 + (q1 + q2 * mode) * mode <= 0:
        return None
    taylor = density_about(log_slope, mode)
    first, second, _ = taylor.scaled(unit := mpq(2) ** taylor.unit())
    if first[1] ** 2 > _NEARLY_NORMAL or (z := normal_score(q)) is None:
        return None
    # At t standard deviations s from the mode, log f has fallen by about t²/2 - b₁s t³/3.
    spread = float(-second[0]) ** -0.5
    return cast(mpq, mode + unit * mpq(spread * (z - float(first[1]) * spread * (z * z + 2) / 3)))


def cornish_fisher(law: DiscreteDistribution, q: mpq) -> int | None:
    """For a discrete law, counted from the start of its support."""
    moments = [law._factorial_moment(mpq(j)) for j in (1, 2, 3)]
    fractions = [x for x in moments if type(x) is mpq and x < _LARGEST_MOMENT]
    if len(fractions) < 3:
        return None
    mean, second, third = fractions
    if (variance := second + mean - mean**2) < 1 or (z := normal_score(q)) is None:
        return None
    skew = float((third + 3 * second + mean - 3 * mean * variance - mean**3) / variance)
    spread, correction = math.sqrt(variance), skew * (z * z - 1) / 6
    if abs(correction) > (abs(z) + 1) * spread:
        return None
    shift = mpq(z * spread + correction - 0.5)
    return int(math.ceil(mean + shift - cast(mpq, law._support()[0])))
