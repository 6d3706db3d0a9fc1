"""The errata of Peng and Rayner's talk."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from typing import Any

import sympy

from exactstat.arith.tree.value import Value
from exactstat.catalogue import notation
from exactstat.catalogue.erratum import Witness, erratum, witness
from exactstat.catalogue.formula import agree, formulas
from exactstat.catalogue.registry import TALK
from exactstat.catalogue.values import value_at
from exactstat.catalogue.works import routes
from exactstat.catalogue.works.estimators import C
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.hankel import check_moments
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.waiting import WaitingTimes

# The density 2u, for the library and for the plain routes.
LINEAR, PLAIN = Beta(2, 1), routes.beta(2, 1)
CUBIC = Beta(4, 1)


def _at(expr: Any, **values: Any) -> Any:
    return value_at(notation.spelled_out(expr), values)


def _mean(estimate: Any, last: int) -> Any:
    """The mean of an estimate, over every sample of one observation from the density 2u."""
    return routes.bounded_mean(lambda y: estimate(WaitingTimes([y])), PLAIN, 1, last)


def _variance(t: int) -> Any:
    return _mean(lambda w: w.mixing_moment(t) ** 2, t) - _mean(lambda w: w.mixing_moment(t), t) ** 2


@erratum(
    TALK,
    "complete-monotonicity",
    "The condition is `(−1)^k Δ^l λ_k ≥ 0`.",
    "The condition is `(−1)^l Δ^l λ_k ≥ 0`.",
)
def monotone_sign(k: int = 1, order: int = 0) -> Witness:
    right = formulas["complete-monotonicity"].written.lhs
    printed = right.xreplace({(-1) ** notation.l: (-1) ** notation.k})
    wrong, fixed = (_at(side, k=k, l=order, Q=Beta(1, 1)) for side in (printed, right))
    case = f"The uniform law, `λ_k = 1/(k + 1)`, at `k = {k}` and `l = {order}`."
    return witness(case, {"as printed": wrong, "corrected": fixed}, wrong < 0, fixed >= 0)


@erratum(
    TALK,
    "moment-estimate",
    "`λ̂_t` is 0 for `t` above the largest observation, and is unbiased.",
    "It is unbiased only without that rule: the same sum serves every `t ≥ r`.",
)
def moment_truncation(t: int = 3) -> Witness:
    printed = _mean(lambda w: w.mixing_moment(t, as_printed=True), t)
    corrected, moment = _mean(lambda w: w.mixing_moment(t), t), LINEAR.moment(t)
    values = {"the mean of `λ̂_t` with the rule": printed, "without it": corrected, "`λ_t`": moment}
    case = f"The density `2u`, `r = n = 1` and `t = {t}`."
    return witness(case, values, printed != moment, corrected == moment)


@erratum(
    TALK,
    "moment-estimate",
    "`λ̂` maximises the likelihood under complete monotonicity.",
    "It maximises it with no constraint, and may leave `[0, 1]`. "
    "The moments of the NPMLE keep to the constraint.",
)
def moment_constraint(y: int = 2) -> Witness:
    sample = WaitingTimes([y])
    free, kept = sample.mixing_moment([0, 1, 2]), sample.npmle().mixing.moment([0, 1, 2])
    values = {"`λ̂_2`": free[2], "`λ_2` of the NPMLE": kept[2]}
    case = f"The one observation `y = {y}`, with `r = 1`."
    return witness(case, values, not check_moments(free), check_moments(kept))


@erratum(
    TALK,
    "moment-variance",
    "`σ_t² = (1/n) Σ_i c_{t,i}² Var(A_i)`.",
    "That drops the covariances of the counts. "
    "The last form printed is right: `σ_t² = Σ_i c_{t,i}² π_i − λ_t²`.",
)
def variance_middle_term(t: int = 2) -> Witness:
    y, pi = notation.y, notation.PI[notation.y]
    printed = _at(sympy.Sum(C(t, y) ** 2 * pi * (1 - pi), (y, 1, t)), Q=LINEAR, r=1)
    corrected, truth = formulas["moment-variance"].evaluate(Q=LINEAR, r=1, t=t), _variance(t)
    values = {"the middle form": printed, "the last form": corrected, "`n Var λ̂_t`": truth}
    case = f"The density `2u`, `r = 1` and `t = {t}`."
    return witness(case, values, printed != truth, corrected == truth)


@erratum(
    TALK,
    "moment-covariance",
    "The process built from `π̂` has the covariance `C_{st}`.",
    "`C_{st}` is the covariance of the process built from `λ̂`.",
)
def process_covariance(t: int = 2) -> Witness:
    share = routes.waits(PLAIN, 1, t)
    of_pi, of_lambda = share * (1 - share), _variance(t)
    stated = formulas["moment-covariance"].evaluate(Q=LINEAR, r=1, s=t, t=t)
    values = {"`n Var π̂_t`": of_pi, "`n Var λ̂_t`": of_lambda, "`C_{tt}`": stated}
    case = f"The density `2u`, `r = 1` and `s = t = {t}`."
    return witness(case, values, stated != of_pi, stated == of_lambda)


@erratum(
    TALK,
    "moment-variance",
    "`λ̂` is efficient as a process in `ℓ^∞`.",
    "It is efficient coordinate by coordinate. "
    "Its variances are unbounded, so it has no tight limit in `ℓ^∞`.",
)
def efficiency_sup_norm(law: Any = LINEAR) -> Witness:
    d = MNB(1, law)
    variances = {t: d.sampling_cov(t, t) for t in (10, 20, 40)}
    # One term of the sum grows like 4^t, wherever π_y falls only like a power of y.
    floors = {t: sympy.binomial(t - 1, t // 2) ** 2 * d.pmf(t // 2 + 1).expr - 1 for t in variances}
    explodes = all(variances[t] >= Value(floors[t]) > 2 ** (t // 2) for t in variances)
    values = {f"`σ_{{{t}}}²`": variance for t, variance in variances.items()}
    case = "The density `2u`, with `r = 1`. One term of `σ_t²` alone grows like `4^t/t^4`."
    stated = [formulas["moment-variance"].evaluate(Q=law, r=1, t=t) for t in variances]
    return witness(case, values, explodes, stated == list(variances.values()))


@erratum(
    TALK,
    "mixing-cdf-estimate",
    "`F̂` sums from `s = 1`, and is unbiased for `F_m`.",
    "It then falls short by `P(Y > m)`. The sum starts at `s = 0`.",
)
def mixing_cdf_first_term(m: int = 6, theta: str = "1/2") -> Witness:
    printed = _mean(lambda w: w.mixing_cdf(theta, m, as_printed=True), m)
    corrected = _mean(lambda w: w.mixing_cdf(theta, m), m)
    target = formulas["feller-cdf"].evaluate(Q=LINEAR, m=m, theta=theta)
    values = {
        "the mean of `F̂` from `s = 1`": printed,
        "from `s = 0`": corrected,
        "`F_m(θ)`": target,
    }
    holds = corrected == target and target - printed == routes.outlasts(PLAIN, 1, m)
    return witness(
        f"The density `2u`, `m = {m}` and `θ = {theta}`.", values, printed != target, holds
    )


def _chance_of_zero(law: Any, theta: Fraction, n: int, m: int) -> Value:
    """A lower bound on P(F̂ = 0), for n observations and the order m.

    F̂ is the mean of one function of each observation. It is 0 if they all fall where that is.
    """
    last = 0
    while last < m and not WaitingTimes([last + 1]).mixing_cdf(theta, m):
        last += 1
    chance: Value = MNB(1, law).cdf(last) ** n
    return chance


@erratum(
    TALK,
    "mixing-cdf-estimate",
    "`F̂` of order `n`, the size of the sample, is consistent.",
    "It is not: the order must grow far more slowly than `n`.",
)
def mixing_cdf_consistency(theta: Fraction = Fraction(4, 5)) -> Witness:
    truth, d = CUBIC.cdf(theta), MNB(1, CUBIC)
    chances = {n: _chance_of_zero(CUBIC, theta, n, n) for n in (100, 200, 400)}
    # The mean square error at orders that grow like log n.
    slow = {
        m: (d.feller_cdf(theta, m) - truth) ** 2 + d.feller_var(theta, m) / 10**m
        for m in (5, 10, 20)
    }
    values = {"`F(θ)`": truth} | {
        f"a lower bound on `P(F̂ = 0)` at `n = {n}`": p for n, p in chances.items()
    }
    values |= {
        f"the mean square error of order {m} at `n = 10^{{{m}}}`": e for m, e in slow.items()
    }
    stuck = truth > 0 and all(0.99 < p < q for p, q in pairwise(chances.values()))
    case = (
        f"The density `4u^3`, and `θ = {theta}`. "
        "`F̂` is exactly 0 once no observation is above `n (1 − θ)`."
    )
    return witness(case, values, stuck, all(p > q for p, q in pairwise(slow.values())))


@erratum(
    TALK,
    "feller-variance",
    "`F̂` of order `n` is asymptotically normal.",
    "That holds at a fixed order, where `F̂` is a mean of `n` bounded terms.",
)
def mixing_cdf_normality(n: int = 400, m: int = 5) -> Witness:
    theta = Fraction(4, 5)
    growing, fixed = (_chance_of_zero(CUBIC, theta, n, order) for order in (n, m))
    variance = MNB(1, CUBIC).feller_var(theta, m)
    values = {
        "a lower bound on `P(F̂ = 0)` at order `n`": growing,
        f"`V_{{{m}}}`, the variance of one term at order {m}": variance,
    }
    case = f"The density `4u^3`, `θ = {theta}` and `n = {n}`. A normal law has no atom."
    stated = formulas["feller-variance"].evaluate(Q=CUBIC, m=m, theta=theta)
    return witness(case, values, growing > 0.99, fixed < 0.01 and 0 < variance == stated)


@erratum(
    TALK,
    "mnb-mgf",
    "The moment generating function exists around `t = 0`.",
    "For `t > 0` it exists only if `Q` stays away from 0, which no Beta law does.",
)
def mgf_domain(law: Any = LINEAR) -> Witness:
    t, away = Fraction(1, 10), "1/2"
    terms = {y: Value(t * y).exp() * MNB(1, law).pmf(y) for y in (100, 1000, 10000)}
    values = {f"`e^{{ty}} P(Y = y)` at `y = {y}`": term for y, term in terms.items()}
    finite = Value(formulas["mnb-mgf"].evaluate(Q=PointMass(away), r=1, t=t))
    summed = routes.mean_of(lambda y: Value(t * y).exp(), routes.discrete({away: 1}), 1)
    values[f"their sum if all of `Q` is at {away}"] = finite
    case = f"The density `2u`, `r = 1` and `t = {t}`. The terms of the series grow without bound."
    return witness(
        case, values, all(p < q for p, q in pairwise(terms.values())), agree(finite, summed)
    )
