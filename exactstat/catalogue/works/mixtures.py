"""The mixture of negative binomials: its probabilities, moments and generating function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from math import prod
from typing import Any

import sympy
from sympy import binomial

from exactstat.arith.tree.functions import Real, as_value
from exactstat.arith.tree.value import Value
from exactstat.catalogue.formula import Formula, Step, formulas
from exactstat.catalogue.notation import (
    DIFFERENCE,
    JOINT,
    LAMBDA,
    LOWEST,
    PI,
    OverQ,
    alpha,
    beta,
    i,
    j,
    k,
    l,
    leaf,
    quantity,
    r,
    reindexed,
    spelled_out,
    t,
    u,
    whole,
    y,
)
from exactstat.catalogue.proving import Claim, Reduction, equals
from exactstat.catalogue.registry import OURS, TALK
from exactstat.catalogue.works import routes
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.moments import Moments
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.symbolic.cases import first_case

entry = formulas.section("Mixtures of negative binomials")

LAWS = [{"1/2": 1, "4/5": 2}, {"5/9": 3, "2/3": 1, "6/7": 2}]
SIZE = whole(r, least=1)
SUPPORT = [*whole(r, y, least=1), y >= r]
PMF = quantity("P(Y = #1)", "P(Y = #1)", y)
MGF = quantity("E[e^{#1 Y}]", "E[exp(#1*Y)]", t)
MOMENTS = "`λ_k` is the mean of `u^k` under the mixing law `Q`."
JOINTS = "`m_{j,k}` is the mean of `u^j (1 − u)^k` under the mixing law `Q`."


class AnyLaw(MixingLaw):
    """A law of which nothing is known, so that the numeric code gives formulas in λ and m."""

    _symbolic = True

    def _expectation(self, j: Real, k: Real) -> Value:
        first, second = as_value(j).expr, as_value(k).expr
        return leaf(LAMBDA[first] if second == 0 else JOINT[first, second])

    def _converges(self, j: Real, k: Real) -> bool:
        return True  # λ and m may themselves be infinite


ANY = MNB(r, AnyLaw())


def under_laws(*points: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"Q": LAWS[index % 2], **point} for index, point in enumerate(points)]


def of_law(route: Callable[..., Any]) -> Callable[..., Any]:
    """The route for a case that has a discrete Q."""
    return lambda Q, **rest: route(routes.discrete(Q), **rest)


AT_Y = under_laws({"r": 3, "y": 7}, {"r": 1, "y": 4})
AT_R = under_laws({"r": 3}, {"r": 1})


LINEAR = (
    "Both sides are linear in the mixing law `Q`, and polynomials at a point mass `u`. So it is "
    "enough to take one with `0 < u < 1`. "
)
INSIDE = [u > 0, u < 1]


def waits(y: Any, r: Any = r) -> Any:
    """P(Y = y) at a point mass u, which defines the law."""
    return binomial(y - 1, r - 1) * u**r * (1 - u) ** (y - r)


def at_point_mass(expr: Any, r: Any = r) -> Any:
    """A formula in λ, m and π, for the mixing law that is all at u."""
    meanings: dict[Any, Callable[..., Any]] = {
        LAMBDA: lambda k: u**k,
        JOINT: lambda j, k: u**j * (1 - u) ** k,
        PI: lambda y: waits(y, r),
    }
    return spelled_out(expr).replace(
        lambda x: isinstance(x, sympy.Indexed), lambda x: meanings[x.base](*x.indices)
    )


def by_linearity(left: Any) -> Reduction:
    """For a formula whose left side is `left` at a point mass."""
    return Reduction(LINEAR, lambda written: [(left, at_point_mass(written), INSIDE)])


def _pmf_integral() -> Any:
    return binomial(y - 1, r - 1) * OverQ(first_case(PointMass(u).joint_moment(r, y - r)))


@entry
def mnb_pmf(name: str) -> Formula:
    return Formula(
        name,
        "The probabilities",
        TALK,
        PMF,
        first_case(ANY.pmf(y)),
        SUPPORT,
        of_law(routes.waits),
        AT_Y,
        remark="`Y` counts the trials up to success number `r`, and the chance of success `u` is "
        "drawn once. " + JOINTS,
        steps=[Step(_pmf_integral(), "the last trial succeeds, and so do `r − 1` of the others")],
        reduction=by_linearity(waits(y)),
    )


@entry
def mnb_pmf_alternating(name: str) -> Formula:
    written = reindexed(first_case(MNB(r, Moments(LAMBDA.__getitem__)).pmf(y)), k)
    expanded = written.xreplace({LAMBDA[r + k]: OverQ(u ** (r + k))})
    return Formula(
        name,
        "The probabilities, from the moments",
        TALK,
        PMF,
        written,
        SUPPORT,
        of_law(routes.waits),
        AT_Y,
        remark=MOMENTS,
        steps=[Step(_pmf_integral(), "by definition"), Step(expanded, "expand `(1 − u)^{y − r}`")],
        reduction=by_linearity(waits(y)),
    )


@entry
def mnb_sf(name: str) -> Formula:
    def claims(written: Any) -> list[Claim]:
        tail = at_point_mass(written)
        return [(tail.subs(y, r - 1), 1, INSIDE), (tail.subs(y, y - 1) - tail, waits(y), INSIDE)]

    reason = "The tail is 1 at `y = r − 1`, and falls by `P(Y = y)` at each later `y`."
    return Formula(
        name,
        "The upper tail, in positive terms",
        OURS,
        quantity("P(Y > #1)", "P(Y > #1)", y),
        reindexed(first_case(ANY.sf(y)).replace(sympy.floor, sympy.Id), j),
        SUPPORT,
        of_law(routes.outlasts),
        AT_Y,
        remark=JOINTS,
        reduction=Reduction(LINEAR + reason, claims),
    )


@entry
def moment_differences(name: str) -> Formula:
    return Formula(
        name,
        "Joint moments as differences",
        TALK,
        JOINT[j, k],
        reindexed(first_case(Moments(LAMBDA.__getitem__).joint_moment(j, k)), i),
        whole(j, k),
        of_law(lambda law, j, k: law(j, k)),
        under_laws({"j": 2, "k": 3}, {"j": 0, "k": 4}),
        remark=JOINTS,
        reduction=by_linearity(at_point_mass(JOINT[j, k])),
    )


@entry
def complete_monotonicity(name: str) -> Formula:
    def route(k: int, l: int, lambda_: list[Fraction]) -> bool:  # noqa: E741
        for _ in range(l):
            lambda_ = [before - after for before, after in pairwise(lambda_)]
        return lambda_[k] >= 0

    sequence = [Fraction(z, 100) for z in (100, 50, 40, 20, 19, 10)]
    cases = [{"k": k, "l": l, "lambda_": sequence} for k in range(3) for l in range(4)]  # noqa: E741
    return Formula(
        name,
        "Complete monotonicity",
        TALK,
        None,
        (-1) ** l * DIFFERENCE(l, k) >= 0,
        whole(k, l),
        route,
        cases,
        remark="An infinite sequence with `λ_0 = 1` holds the moments of some law on `[0, 1]` "
        "exactly when this is true for every `k` and `l` (Hausdorff).",
    )


@entry
def mnb_mgf(name: str) -> Formula:
    def route(law: routes.Joint, r: int, t: Any) -> Any:
        return routes.mean_of(lambda y: Value(t * y).exp(), law, r, 90)

    lead, given_u = sympy.exp(r * t), first_case(MNB(r, PointMass(u)).mgf(t))
    return Formula(
        name,
        "The moment generating function",
        TALK,
        MGF,
        lead * OverQ(given_u / lead),
        [*SIZE, (1 - LOWEST) * sympy.exp(t) < 1],
        of_law(route),
        under_laws({"r": 3, "t": -1}, {"r": 1, "t": Fraction(-2, 3)}),
        remark="`u_0` is the least point of the support of `Q`. "
        "If that is 0, the mean is infinite for every `t > 0`.",
    )


@entry
def mnb_rising_moment(name: str) -> Formula:
    def route(law: routes.Joint, r: int, k: int) -> Any:
        return routes.mean_of(lambda y: prod(range(y, y + k)), law, r)

    return Formula(
        name,
        "The rising moments",
        OURS,
        quantity("E[(Y)_{#1}]", "E[RisingFactorial(Y, #1)]", k),
        sympy.rf(r, k) * LAMBDA[-k],
        [*SIZE, *whole(k), LAMBDA[-k] >= 1],
        of_law(route),
        under_laws({"r": 3, "k": 4}, {"r": 1, "k": 2}),
        remark="`(x)_k` is the rising factorial. `λ_{−k}`, the mean of `u^{−k}`, may be infinite.",
    )


@entry
def mnb_mean(name: str) -> Formula:
    return Formula(
        name,
        "The mean",
        TALK,
        quantity("E[Y]", "E[Y]"),
        first_case(ANY.mean()),
        [*SIZE, LAMBDA[-1] >= 1],
        of_law(lambda law, r: routes.mean_of(int, law, r)),
        AT_R,
        remark="`λ_{−1}`, the mean of `1/u`, may be infinite.",
    )


@entry
def mnb_variance(name: str) -> Formula:
    def route(law: routes.Joint, r: int) -> Any:
        mean = routes.mean_of(int, law, r)
        return routes.mean_of(lambda y: (y - mean) ** 2, law, r)

    given_u = MNB(r, PointMass(u))
    mean, variance = first_case([given_u.mean(), given_u.var()])
    total = OverQ(variance) + OverQ(mean**2) - OverQ(mean) ** 2
    written = sympy.collect(
        sympy.expand(first_case(ANY.var())), [LAMBDA[-2], LAMBDA[-1]], sympy.factor
    )
    return Formula(
        name,
        "The variance",
        TALK,
        quantity(r"\operatorname{Var} Y", "Var(Y)"),
        written,
        [*SIZE, LAMBDA[-1] >= 1, LAMBDA[-1] < sympy.oo, LAMBDA[-2] >= LAMBDA[-1] ** 2],
        of_law(route),
        AT_R,
        remark="It is infinite where `λ_{−2}` is.",
        steps=[Step(total, "the law of total variance, given `u`")],
    )


def _under_beta(
    name: str, title: str, lhs: Any, written: Any, conditions: Any, route: Any, **at: Any
) -> Formula:
    cases = [
        {"alpha": 2, "beta": 3, "r": 3, **at},
        {"alpha": Fraction(5, 2), "beta": 1, "r": 2, **at},
    ]
    return Formula(
        name,
        title,
        OURS,
        lhs,
        written,
        [alpha > 0, beta > 0, *conditions],
        lambda alpha, beta, **rest: route(routes.beta(alpha, beta), **rest),
        cases,
        remark="`Q` is the Beta law with the shapes `α` and `β`.",
    )


@entry
def beta_pmf(name: str) -> Formula:
    written = first_case(MNB(r, Beta(alpha, beta)).pmf(y))
    alternating = mnb_pmf_alternating().written.xreplace(
        {LAMBDA[r + k]: sympy.beta(alpha + r + k, beta) / sympy.beta(alpha, beta)}
    )
    reason = (
        "The probabilities are an alternating sum of the moments, which is proven for any "
        "mixing law. The Beta law has `λ_k = B(α + k, β)/B(α, β)`."
    )
    formula = _under_beta(
        name, "The probabilities under Beta mixing", PMF, written, SUPPORT, routes.waits, y=6
    )
    return replace(formula, reduction=equals(alternating, reason))


@entry
def beta_mgf(name: str) -> Formula:
    def route(law: routes.Joint, r: int, t: int) -> Any:
        return routes.mean_of(lambda y: Value(t * y).exp(), law, r, 50)

    written = first_case(MNB(r, Beta(alpha, beta)).mgf(t))
    return _under_beta(
        name, "The generating function under Beta mixing", MGF, written, [*SIZE, t < 0], route, t=-2
    )
