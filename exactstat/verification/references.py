"""Two routes to each built-in target. Every argument is an `mpq`, or a tuple of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import read_int, read_positive
from exactstat.arith.columns import same_length
from exactstat.arith.functions import INFINITY, Real, as_value, floor, power, series
from exactstat.arith.limits import check_terms
from exactstat.arith.reading import read_text, refusal
from exactstat.arith.transforms import choose
from exactstat.arith.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.kinv import kinv, prob_less, read_exponents
from exactstat.beta.law import Beta
from exactstat.beta.orders.integral import OrderIntegral
from exactstat.beta.orders.laws import children_of
from exactstat.beta.orders.order import star
from exactstat.beta.orders.probabilities import prob_best
from exactstat.beta.shapes import Shapes
from exactstat.mnb.distribution import MNB
from exactstat.mnb.laws.point_mass import PointMass
from exactstat.mnb.waiting import WaitingTimes
from exactstat.survival.pointwise import pointwise_cdf

MOMENTS = ("mean", "var", "skewness", "kurtosis")
_LONGEST_ALTERNATING_SUM = 300


def kinv_first(a: mpq, b: mpq, c: mpq, d: mpq) -> Value:
    return ordered_integral(read_exponents(a, b, c, d))


def kinv_second(a: mpq, b: mpq, c: mpq, d: mpq) -> Any:
    """Oh's sum where it is short, and otherwise exact partial sums of the series."""
    short = b.is_integer() and 0 <= b <= _LONGEST_ALTERNATING_SUM
    return kinv(a, b, c, d, method="alternating" if short else "series")


def less_first(alpha1: mpq, beta1: mpq, alpha2: mpq, beta2: mpq) -> Any:
    return prob_less(Beta(alpha1, beta1), Beta(alpha2, beta2))


def less_second(*given: mpq) -> Value:
    shapes = Shapes(*given)
    if not shapes.is_small_side():
        return 1 - less_second(*given[2:], *given[:2])
    return ordered_integral(shapes, "series") / shapes.square()


def _arms(alphas: Sequence[mpq], betas: Sequence[mpq]) -> list[Beta]:
    same_length(alphas=alphas, betas=betas)
    return list(map(Beta, alphas, betas))


def best_first(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Any:
    return prob_best(_arms(alphas, betas))


def best_second(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Any:
    """Each by the series over the down-sets of its order."""
    laws, count = children_of(list(zip(alphas, betas, strict=True))), len(alphas)
    return [Value(OrderIntegral((star(count, i).covers, True), laws)) for i in range(count)]


def pointwise_first(shorter: Sequence[mpq], longer: Sequence[mpq], t: mpq) -> Any:
    return pointwise_cdf(shorter, longer, t)


def pointwise_second(shorter: Sequence[mpq], longer: Sequence[mpq], t: mpq) -> list[Value]:
    """Oh's two ratios of K⁻¹."""
    a1, b1 = (mpq(sum(x <= t for x in sample)) for sample in (shorter, longer))
    a2, b2 = len(shorter) - a1, len(longer) - b1
    below = kinv_second(a2, a1, b2, b1)
    return [kinv_second(a2, a1 + 1, b2, b1) / below, kinv_second(a2, a1, b2, b1 + 1) / below]


def distribution(r: mpq, *law: mpq) -> MNB:
    """The law of the failures, from r and either p or α and β."""
    return MNB(r, Beta(*law) if len(law) == 2 else PointMass(read_positive("p", *law)), "failures")


def at_first(function: str, x: mpq, *parameters: mpq) -> Any:
    """A probability at k, its logarithm, or a quantile at q."""
    return getattr(distribution(*parameters), function)(x)


def _cdf_second(k: int, r: mpq, *law: mpq) -> Value:
    """By the series at 1/4 for Beta mixing, and otherwise as the sum of the pmf."""
    if k < 0:
        return Value(0)
    if len(law) == 2:
        return less_second(r, mpq(k + 1), *law)
    return power(law[0], r) * series([r], [1], 1 - law[0], k + 1)


def at_second(function: str, x: mpq, *parameters: mpq) -> Any:
    if function.startswith("log"):
        return at_second(function[3:], x, *parameters).log()
    if function in ("cdf", "sf"):
        lower = _cdf_second(floor(x), *parameters)
        return lower if function == "cdf" else 1 - lower
    cdf = distribution(*parameters).cdf
    if function == "pmf":
        return cdf(x) - cdf(x - 1) if x.is_integer() else 0
    # Walk from the first route's quantile to where the cdf passes q. Infinity has no second route.
    k, q = int(at_first(function, x, *parameters)), x if function == "ppf" else 1 - x
    while k and cdf(k - 1) >= q:
        k -= 1
    while cdf(k) < q:
        k += 1
    return k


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


def moment_second(function: str, *parameters: mpq) -> Any:
    """From the rising moments."""
    return getattr(distribution(*parameters), function)()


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


def mixing_moment_second(values: Sequence[mpq], r: mpq, t: mpq) -> mpq:
    return sum(mixing_moment_terms(values, r, t), mpq(not t))


def mixing_cdf_first(
    values: Sequence[mpq], theta: mpq, order: mpq, as_printed: bool = False
) -> Any:
    decimal = read_text(repr(float(theta)))
    assert isinstance(decimal, mpq)
    if floor(order * theta) != floor(order * decimal):
        raise refusal("theta", decimal, "is on a step, and its double is on the other side")
    return _waits(values).mixing_cdf(theta, order, as_printed)


def mixing_cdf_second(values: Sequence[mpq], theta: mpq, order: mpq) -> mpq:
    """Feller's sum as it is written, over a table of differences."""
    m, k = int(order), floor(order * theta)
    check_terms(10 * m * m)
    row = [mixing_moment_second(values, mpq(1), mpq(t)) for t in range(m + 1)]
    total = mpq(0)
    for s in reversed(range(m + 1)):
        total += choose(m, s) * row[s] if s <= k else 0
        row = [row[j] - row[j + 1] for j in range(s)]
    return total
