"""The talk's estimates of the moments and of the mixing law, and their variances."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import comb, floor
from typing import Any

import sympy
from sympy import Sum, binomial

from exactstat.arith.functions import Real, as_value
from exactstat.arith.value import Value
from exactstat.mnb import theory
from exactstat.mnb.probabilities import Failures
from exactstat.mnb.waiting import WaitingTimes
from exactstat.symbolic.catalogue import routes
from exactstat.symbolic.catalogue.formula import Formula, Step, formulas
from exactstat.symbolic.catalogue.mixtures import MOMENTS, AnyLaw, of_law, under_laws
from exactstat.symbolic.catalogue.notation import (
    COUNT,
    DIFFERENCE,
    JOINT,
    LAMBDA,
    PI,
    OverQ,
    difference_of,
    i,
    j,
    k,
    l,
    leaf,
    m,
    n,
    notation,
    quantity,
    r,
    reindexed,
    s,
    t,
    theta,
    u,
    whole,
    y,
)
from exactstat.symbolic.catalogue.registry import OURS, TALK

entry = formulas.section("Estimating the moments and the mixing law")

C = notation(
    "c_{#1,#2}", "c(#1, #2)", (t, y), lambda t, y: binomial(t - r, y - r) / binomial(y - 1, r - 1)
)
K = notation("k", "k", (m, theta), lambda m, theta: sympy.floor(m * theta))(m, theta)
BEYOND = notation("P(Y > #1)", "P(Y > #1)", (j,), lambda j: 1 - Sum(PI[y], (y, 1, j)))
SEEN_BEYOND = notation(
    r"\hat{P}(Y > #1)", "P_hat(Y > #1)", (m,), lambda m: 1 - Sum(COUNT[y], (y, 1, m)) / n
)
ORDER = [*whole(r, t, least=1), t >= r]
FELLER = [*whole(m, least=1), theta >= 0, theta < 1]
F = quantity("F_{#1}(#2)", "F(#1, #2)", m, theta)
PROBABILITIES = "`π_y = P(Y = y)`. " + MOMENTS
COUNTS = "Of `n` waiting times, `A_y` are equal to `y`."
AT_T = under_laws({"r": 3, "t": 6}, {"r": 1, "t": 4})
AT_THETA = under_laws({"m": 6, "theta": Fraction(1, 2)}, {"m": 7, "theta": Fraction(5, 8)})
SAMPLE = {"A": {3: 5, 4: 2, 6: 3, 7: 1, 9: 2}, "n": 13}


class AnyFailures(Failures):
    """Failures whose probabilities are only known by their name, π."""

    def pmf(self, k: Real) -> Value:
        return leaf(PI[as_value(self.r + k).expr])


def _sample(A: dict[int, int], r: int = 1) -> WaitingTimes:
    return WaitingTimes(list(A), r, counts=list(A.values()))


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
    )


@entry
def p_estimate(name: str) -> Formula:
    def route(A: dict[int, int], n: int, r: int, y: int) -> Any:
        moments = _sample(A, r).mixing_moment(range(r, y + 1))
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
        lambda A, n, r, t: _sample(A, r).mixing_moment(t),
        [{**SAMPLE, "r": 3, "t": 7}, {**SAMPLE, "r": 1, "t": 12}],
        remark=COUNTS + " It holds past the largest of them too.",
    )


def _covariance(first: Any) -> Any:
    expr = theory.sampling_cov(AnyFailures(leaf(r), AnyLaw()), leaf(first), leaf(t))
    expr = reindexed(as_value(expr).expr, y, r)
    below = binomial(y - 1, y - r)
    return expr.xreplace({binomial(z - r, y - r): C(z, y) * below for z in (first, t)})


def _spread(
    first: Callable[[int], Any], second: Callable[[int], Any], law: routes.Joint, r: int, last: int
) -> Any:
    """The covariance of two estimates, over every sample of one observation."""
    mean = partial(routes.bounded_mean, law=law, r=r, last=last)
    return mean(lambda y: first(y) * second(y)) - mean(first) * mean(second)


def _moment_spread(law: routes.Joint, r: int, t: int, s: int | None = None) -> Any:
    def estimate(order: int, y: int) -> Any:
        return WaitingTimes([y], r).mixing_moment(order)

    return _spread(partial(estimate, s or t), partial(estimate, t), law, r, max(s or t, t))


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
    )


def _at_most(law: routes.Joint, m: int, theta: Fraction) -> Fraction:
    return routes.chance(law, m, lambda run: sum(run) <= floor(m * theta))


@entry
def feller_cdf(name: str) -> Formula:
    # Success k + 1 comes after trial m.
    tail = Failures(leaf(k + 1), AnyLaw(), whole_r=True).sf(leaf(m - k - 1)).expr
    tail = reindexed(tail, s).xreplace({k: K})
    written = tail.xreplace({JOINT[s, m - s]: (-1) ** (m - s) * DIFFERENCE(m - s, s)})
    mixed = tail.xreplace({JOINT[s, m - s]: OverQ(u**s * (1 - u) ** (m - s))})
    return Formula(
        name,
        "Feller's inversion",
        TALK,
        F,
        written,
        [*FELLER[:2], theta <= 1],
        of_law(_at_most),
        AT_THETA,
        remark="It tends to the distribution function of `Q` at each point of continuity. `λ_0 = 1`.",
        steps=[Step(mixed, "the chance of at most `k` successes in `m` trials")],
    )


@entry
def feller_cdf_tails(name: str) -> Formula:
    weight = (-1) ** (j - m + K) * binomial(j - 1, m - K - 1) * binomial(m, j)
    return Formula(
        name,
        "Feller's inversion, from the probabilities",
        OURS,
        F,
        Sum(weight * BEYOND(j), (j, m - K, m)),
        FELLER,
        of_law(_at_most),
        AT_THETA,
        remark="Here `r = 1`, and `π_y = P(Y = y)`.",
    )


@entry
def mixing_cdf_estimate(name: str) -> Formula:
    moment = notation(
        r"\hat{\lambda}_{#1}",
        "lambda_hat[#1]",
        (t,),
        lambda order: Sum(
            (-1) ** (y - 1) * binomial(order - 1, y - 1) * COUNT[y] / n, (y, 1, order)
        ),
    )
    difference = notation(
        r"\Delta^{#1} \hat{\lambda}_{#2}",
        "Delta(#1, lambda_hat[#2])",
        (l, s),
        difference_of(moment),
    )
    term = feller_cdf().written.function.replace(DIFFERENCE, difference)
    cases = [
        {"A": {1: 4, **SAMPLE["A"]}, "n": 17, "m": z["m"], "theta": z["theta"]} for z in AT_THETA
    ]  # type: ignore[dict-item]
    return Formula(
        name,
        "The unbiased estimate of Feller's inversion",
        TALK,
        quantity(r"\hat{F}_{#1}(#2)", "F_hat(#1, #2)", m, theta),
        SEEN_BEYOND(m) + Sum(term, (s, 1, K)),
        [*whole(n, least=1), *feller_cdf().conditions, Sum(COUNT[y], (y, 1, m)) <= n],
        lambda A, n, m, theta: _sample(A).mixing_cdf(theta, m),
        cases,
        remark="Here `r = 1`. "
        + COUNTS
        + " The share of them above `m` is the term `s = 0`, which the talk leaves out.",
    )


def _feller_estimate(m: int, theta: Fraction, y: int, as_printed: bool = False) -> Any:
    return WaitingTimes([y]).mixing_cdf(theta, m, as_printed)


@entry
def feller_second_moment(name: str) -> Formula:
    def route(law: routes.Joint, m: int, theta: Fraction) -> Any:
        return routes.bounded_mean(lambda y: _feller_estimate(m, theta, y, True) ** 2, law, 1, m)

    inner = Sum((-1) ** s * binomial(m, s) * binomial(s - 1, m - i), (s, m - i + 1, K))
    return Formula(
        name,
        "The talk's second moment, A",
        TALK,
        quantity("A_{#1}(#2)", "A(#1, #2)", m, theta),
        Sum(PI[i] * inner**2, (i, m - K + 1, m)),
        FELLER,
        of_law(route),
        AT_THETA,
        remark="Here `r = 1`. It is the mean square of `F̂` from one observation, without the term `s = 0`.",
    )


@entry
def feller_variance(name: str) -> Formula:
    def route(law: routes.Joint, m: int, theta: Fraction) -> Any:
        return _spread(*[partial(_feller_estimate, m, theta)] * 2, law, 1, m)  # type: ignore[call-arg]

    second, mean = (
        notation(*formula.lhs.templates, (m, theta), lambda *_, z=formula: z.written)(m, theta)
        for formula in (feller_second_moment(), feller_cdf_tails())
    )
    return Formula(
        name,
        "The variance of the estimate, V",
        TALK,
        quantity("V_{#1}(#2)", "V(#1, #2)", m, theta),
        second + BEYOND(m) - mean**2,
        FELLER,
        of_law(route),
        AT_THETA,
        remark="Here `r = 1`. It is `n Var F̂_m(θ)`, for every `n`, with the term `s = 0` restored.",
    )
