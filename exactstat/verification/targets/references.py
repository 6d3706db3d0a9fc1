"""The reference of each built-in target. Every argument is an `mpq`, or a tuple of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.reading.columns import same_length
from exactstat.arith.reading.domains import read_int, read_positive
from exactstat.arith.reading.numbers import read_text, refusal
from exactstat.arith.tree.functions import INFINITY, Real, as_value, floor
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.kinv import read_exponents
from exactstat.distributions.beta import Beta
from exactstat.distributions.comparisons import prob_best, prob_less
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.waiting import WaitingTimes
from exactstat.survival.pointwise import pointwise_cdf

MOMENTS = ("mean", "var", "skewness", "kurtosis")


def kinv_first(a: mpq, b: mpq, c: mpq, d: mpq) -> Value:
    return ordered_integral(read_exponents(a, b, c, d))


def less_first(alpha1: mpq, beta1: mpq, alpha2: mpq, beta2: mpq) -> Any:
    return prob_less(Beta(alpha1, beta1), Beta(alpha2, beta2))


def _arms(alphas: Sequence[mpq], betas: Sequence[mpq]) -> list[Beta]:
    same_length(alphas=alphas, betas=betas)
    return list(map(Beta, alphas, betas))


def best_first(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Any:
    return prob_best(_arms(alphas, betas))


def pointwise_first(shorter: Sequence[mpq], longer: Sequence[mpq], t: mpq) -> Any:
    return pointwise_cdf(shorter, longer, t)


def distribution(r: mpq, *law: mpq) -> MNB:
    """The law of the failures, from r and either p or α and β."""
    return MNB(r, Beta(*law) if len(law) == 2 else PointMass(read_positive("p", *law)), "failures")


def at_first(function: str, x: mpq, *parameters: mpq) -> Any:
    """A probability at k, its logarithm, or a quantile at q."""
    return getattr(distribution(*parameters), function)(x)


def moment_first(function: str, r: mpq, *law: mpq) -> Real:
    """The closed forms, which have no cancellation."""
    for name, x in zip(("r", "alpha", "beta") if law[1:] else "rp", (r, *law), strict=True):
        if x <= 0 or (name == "p" and x > 1):
            raise refusal(name, x, "must be greater than 0" + " and at most 1" * (name == "p"))
    order = MOMENTS.index(function) + 1
    return _bnb_moment(order, r, *law) if law[1:] else _nb_moment(order, r, *law)


def _nb_moment(order: int, r: mpq, p: mpq) -> Real:
    spread = r * (1 - p)
    if order <= 2:
        return spread / p**order
    if not spread:
        raise refusal("p", p, "makes the variance 0, so the shape is undefined")
    return (2 - p) / as_value(spread).sqrt() if order == 3 else 6 / r + p * p / spread


def _bnb_moment(order: int, r: mpq, alpha: mpq, beta: mpq) -> Real:
    if order > 2 >= alpha:
        raise refusal("alpha", alpha, "makes the variance infinite, so the shape is undefined")
    if alpha <= order:
        return INFINITY
    a = alpha - 1
    if order == 1:
        return r * beta / a
    spread = r * beta * (r + a) * (beta + a) / (a - 1)
    if order == 2:
        return spread / (a * a)
    if order == 3:
        return (2 * r + a) * (2 * beta + a) / (a - 2) / as_value(spread).sqrt()
    u, v = r * (r + a), beta * (beta + a)
    fourth = a**3 * (a + 1) + 6 * a * a * (u + v) + 3 * (a + 6) * u * v
    return fourth / ((a - 2) * (a - 3) * spread) - 3


def mixing_moment_first(values: Sequence[mpq], r: mpq, t: mpq, as_printed: bool = False) -> Any:
    return _waits(values, r).mixing_moment(t, as_printed)


def _waits(values: Sequence[mpq], r: mpq | int = 1) -> WaitingTimes:
    return WaitingTimes([read_int("values", y) for y in values], r)


def mixing_moment_terms(values: Sequence[mpq], r: mpq, t: mpq) -> list[mpq]:
    """The terms of λ̂_t, one for each distinct observation."""
    return [
        mpq((-1) ** k * count * choose(int(t - r), k), len(values) * choose(k + int(r) - 1, k))
        for k, count in Counter([int(y - r) for y in values if y <= t]).items()
    ]


def mixing_cdf_first(
    values: Sequence[mpq], theta: mpq, order: mpq, as_printed: bool = False
) -> Any:
    decimal = read_text(repr(float(theta)))
    assert isinstance(decimal, mpq)
    if floor(order * theta) != floor(order * decimal):
        raise refusal("theta", decimal, "is on a step, and its double is on the other side")
    return _waits(values).mixing_cdf(theta, order, as_printed)
