"""The talk's estimates of the moments, and their variances."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import comb
from typing import Any

from sympy import Indexed, Sum, binomial

from exactstat.arith.tree.functions import Real, as_value
from exactstat.arith.tree.value import Value
from exactstat.catalogue.formula import Formula, Step, formulas
from exactstat.catalogue.notation import (
    COUNT,
    LAMBDA,
    PI,
    OverQ,
    a,
    b,
    i,
    leaf,
    n,
    notation,
    quantity,
    r,
    reindexed,
    s,
    spelled_out,
    t,
    u,
    whole,
    y,
)
from exactstat.catalogue.proving import Claim, Reduction
from exactstat.catalogue.registry import TALK
from exactstat.catalogue.works import routes
from exactstat.catalogue.works.mixtures import (
    INSIDE,
    LINEAR,
    MOMENTS,
    AnyLaw,
    at_point_mass,
    by_linearity,
    of_law,
    under_laws,
    waits,
)
from exactstat.mnb import theory
from exactstat.mnb.failures import Failures
from exactstat.mnb.waiting import WaitingTimes
from exactstat.symbolic.cases import first_case

entry = formulas.section("Estimating the moments")

C = notation(
    "c_{#1,#2}", "c(#1, #2)", (t, y), lambda t, y: binomial(t - r, y - r) / binomial(y - 1, r - 1)
)
ORDER = [*whole(r, t, least=1), t >= r]
PROBABILITIES = "`π_y = P(Y = y)`. " + MOMENTS
COUNTS = "Of `n` waiting times, `A_y` are equal to `y`."
AT_T = under_laws({"r": 3, "t": 6}, {"r": 1, "t": 4})
SAMPLE: dict[str, Any] = {"A": {3: 5, 4: 2, 6: 3, 7: 1, 9: 2}, "n": 13}
UNBIASED = (
    "The formula defines an estimate, and the claim is that it is unbiased. The mean of `A_y` is "
    "`n π_y`, so each side of an identity below is a mean. " + LINEAR
)


class AnyFailures(Failures):
    """Failures whose probabilities are only known by their name, π."""

    def _mass(self, k: Real) -> Value:
        return leaf(PI[as_value(self._r + k).expr])


def sample_of(A: dict[int, int], r: int = 1) -> WaitingTimes:
    return WaitingTimes(list(A), r, counts=list(A.values()))


def expected(estimate: Any, r: Any = r) -> Any:
    """The mean of an estimate that is linear in the counts, at a point mass u."""
    means = spelled_out(estimate).replace(
        lambda x: isinstance(x, Indexed) and x.base == COUNT, lambda x: n * PI[x.indices]
    )
    return at_point_mass(means, r)


def _unbiased_for(target: Any) -> Reduction:
    return Reduction(UNBIASED, lambda written: [(target, expected(written), INSIDE)])


@entry
def moments_from_pmf(name: str) -> Formula:
    signed = (-1) ** (y - r) * binomial(t - r, y - r)
    steps = [
        Step(OverQ(u**t), "by definition"),
        Step(
            Sum(signed * OverQ(u**r * (1 - u) ** (y - r)), (y, r, t)),
            "expand `u^{t − r}` in powers of `1 − u`",
        ),
    ]
    return Formula(
        name,
        "The moments, from the probabilities",
        TALK,
        LAMBDA[t],
        Sum((-1) ** (y - r) * C(t, y) * PI[y], (y, r, t)),
        ORDER,
        of_law(lambda law, r, t: law(t, 0)),
        AT_T,
        remark="`π_y = P(Y = y)`. This inverts the sum that gives `π` from `λ`.",
        steps=steps,
        reduction=by_linearity(u**t),
    )


@entry
def p_estimate(name: str) -> Formula:
    def route(A: dict[int, int], n: int, r: int, y: int) -> Any:
        moments = sample_of(A, r).mixing_moment(range(r, y + 1))
        return sum((-1) ** i * comb(y - r, i) * moment for i, moment in enumerate(moments))

    return Formula(
        name,
        "The estimate of a joint moment",
        TALK,
        quantity(r"\hat{p}_{#1}", "p_hat[#1]", y),
        COUNT[y] / (n * binomial(y - 1, r - 1)),
        [*whole(n, r, y, least=1), y >= r],
        route,
        [{**SAMPLE, "r": 3, "y": 7}, {**SAMPLE, "r": 2, "y": 4}],
        remark=COUNTS + " It estimates the mean of `u^r (1 − u)^{y − r}`.",
        reduction=_unbiased_for(u**r * (1 - u) ** (y - r)),
    )


@entry
def moment_estimate(name: str) -> Formula:
    written = moments_from_pmf().written.xreplace({PI[y]: COUNT[y] / n})
    return Formula(
        name,
        "The unbiased estimate of a moment",
        TALK,
        quantity(r"\hat{\lambda}_{#1}", "lambda_hat[#1]", t),
        written,
        [*whole(n, least=1), *ORDER, Sum(COUNT[y], (y, r, t)) <= n],
        lambda A, n, r, t: sample_of(A, r).mixing_moment(t),
        [{**SAMPLE, "r": 3, "t": 7}, {**SAMPLE, "r": 1, "t": 12}],
        remark=COUNTS + " It holds past the largest of them too.",
        reduction=_unbiased_for(u**t),
    )


def _covariance(first: Any) -> Any:
    expr = theory.sampling_cov(AnyFailures(leaf(r), AnyLaw()), leaf(first), leaf(t))
    expr = reindexed(first_case(as_value(expr).expr), y, r)
    below = binomial(y - 1, y - r)
    return expr.xreplace({binomial(z - r, y - r): C(z, y) * below for z in (first, t)})


def _by_one_observation(first: Any) -> Reduction:
    """For the covariance of the estimates of the orders `first` and t."""

    def claims(written: Any) -> list[Claim]:
        sums = [x for x in written.args if isinstance(x, Sum) and x.limits == ((y, r, t),)]
        if len(sums) != 1:
            return []
        weight = spelled_out(moment_estimate().written.function).xreplace({COUNT[y]: 1, n: 1})
        both = weight.xreplace({t: first}) * weight * waits(y)
        rest = (written - sums[0]).xreplace({LAMBDA[s]: a, LAMBDA[t]: b})
        return [
            (both, at_point_mass(sums[0].function), [*INSIDE, *whole(y), y >= r, y <= t]),
            (-(b if first == t else a) * b, rest, ()),
        ]

    reason = (
        "An estimate is a mean over `n` independent waiting times, so it is enough to take one. "
        "The covariance is then the mean of the product, less the product of the means. The first "
        "identity is the term for `Y = y` of that mean, which is linear in `Q`, at a point mass "
        "`u`. Past `y = t` the estimate of `λ_t` is 0. The estimates are proven to be unbiased, "
        "and in the second identity `a` stands for `λ_s` and `b` for `λ_t`."
    )
    return Reduction(reason, claims)


def spread(
    first: Callable[[int], Any], second: Callable[[int], Any], law: routes.Joint, r: int, last: int
) -> Any:
    """The covariance of two estimates, over every sample of one observation."""
    mean = partial(routes.bounded_mean, law=law, r=r, last=last)
    return mean(lambda y: first(y) * second(y)) - mean(first) * mean(second)


def _moment_spread(law: routes.Joint, r: int, t: int, s: int | None = None) -> Any:
    def estimate(order: int, y: int) -> Any:
        return WaitingTimes([y], r).mixing_moment(order)

    return spread(partial(estimate, s or t), partial(estimate, t), law, r, max(s or t, t))


@entry
def moment_variance(name: str) -> Formula:
    squares = Sum(C(t, y) ** 2 * PI[y] * (1 - PI[y]), (y, r, t))
    others = Sum((-1) ** (i + y) * C(t, i) * C(t, y) * PI[i] * PI[y], (i, r, y - 1), (y, r, t))
    return Formula(
        name,
        "The variance of an estimated moment",
        TALK,
        quantity(r"\sigma_{#1}^2", "sigma2[#1]", t),
        _covariance(t),
        ORDER,
        of_law(_moment_spread),
        AT_T,
        remark="It is `n Var λ̂_t`, for every `n`. " + PROBABILITIES,
        steps=[
            Step(
                squares - 2 * others, "the variances and the covariances of the multinomial counts"
            )
        ],
        reduction=_by_one_observation(t),
    )


@entry
def moment_covariance(name: str) -> Formula:
    return Formula(
        name,
        "The covariance of two estimated moments",
        TALK,
        quantity("C_{#1 #2}", "C[#1, #2]", s, t),
        _covariance(s),
        [*whole(s, least=1), *ORDER, s >= r],
        of_law(_moment_spread),
        under_laws({"r": 3, "s": 5, "t": 7}, {"r": 1, "s": 4, "t": 2}),
        remark="It is `n Cov(λ̂_s, λ̂_t)`, for every `n`. " + PROBABILITIES,
        reduction=_by_one_observation(s),
    )
