"""Feller's inversion, its estimate, and the variance of that."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from math import floor
from typing import Any

import sympy
from sympy import Sum, binomial

from exactstat.catalogue.formula import Formula, Step, formulas
from exactstat.catalogue.notation import (
    COUNT,
    DIFFERENCE,
    JOINT,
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
    reindexed,
    s,
    t,
    theta,
    u,
    whole,
    y,
)
from exactstat.catalogue.proving import Claim, Reduction
from exactstat.catalogue.registry import OURS, TALK
from exactstat.catalogue.works import routes
from exactstat.catalogue.works.estimators import (
    COUNTS,
    SAMPLE,
    UNBIASED,
    expected,
    sample_of,
    spread,
)
from exactstat.catalogue.works.mixtures import (
    INSIDE,
    LINEAR,
    AnyLaw,
    at_point_mass,
    of_law,
    under_laws,
)
from exactstat.mnb.failures import Failures
from exactstat.mnb.waiting import WaitingTimes

entry = formulas.section("Estimating the mixing law")

K = notation("k", "k", (m, theta), lambda m, theta: sympy.floor(m * theta))(m, theta)
BEYOND = notation("P(Y > #1)", "P(Y > #1)", (j,), lambda j: 1 - Sum(PI[y], (y, 1, j)))
SEEN_BEYOND = notation(
    r"\hat{P}(Y > #1)", "P_hat(Y > #1)", (m,), lambda m: 1 - Sum(COUNT[y], (y, 1, m)) / n
)
FELLER = [*whole(m, least=1), theta >= 0, theta < 1]
F = quantity("F_{#1}(#2)", "F(#1, #2)", m, theta)
AT_THETA = under_laws({"m": 6, "theta": Fraction(1, 2)}, {"m": 7, "theta": Fraction(5, 8)})


def _at_most(law: routes.Joint, m: int, theta: Fraction) -> Fraction:
    return routes.chance(law, m, lambda run: sum(run) <= floor(m * theta))


# F at a point mass, where k is the floor of mθ: the chance of at most k successes in m trials.
_AT_MOST = Sum(binomial(m, s) * u**s * (1 - u) ** (m - s), (s, 0, k))
_MEANING = "There `F_m(θ)` is the chance of at most `k` successes in `m` trials. "


@entry
def feller_cdf(name: str) -> Formula:
    def claims(written: Any) -> list[Claim]:
        total = written.xreplace({K: k})
        if not isinstance(total, Sum) or total.limits != _AT_MOST.limits:
            return []
        return [(_AT_MOST.function, at_point_mass(total.function), [*INSIDE, *whole(s), s <= m])]

    # Success k + 1 comes after trial m.
    tail = Failures(leaf(k + 1), AnyLaw(), whole_r=True)._tail(leaf(m - k - 1), True).expr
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
        remark="It tends to the distribution function of `Q` at each point of continuity. "
        "`λ_0 = 1`.",
        steps=[Step(mixed, "the chance of at most `k` successes in `m` trials")],
        reduction=Reduction(LINEAR + _MEANING + "The sums are equal term by term.", claims),
    )


@entry
def feller_cdf_tails(name: str) -> Formula:
    def claims(written: Any) -> list[Claim]:
        total = written.xreplace({K: k, BEYOND(j): (1 - u) ** j})
        return [
            (at_point_mass(BEYOND(j), 1), (1 - u) ** j, [*INSIDE, *whole(j)]),
            (_AT_MOST, total, [*INSIDE, *whole(k), k < m]),
        ]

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
        reduction=Reduction(LINEAR + _MEANING + "The first identity gives `P(Y > j)`.", claims),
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
    ]

    def claims(written: Any) -> list[Claim]:
        sums = [x for x in written.args if isinstance(x, Sum) and x.limits == ((s, 1, K),)]
        if len(sums) != 1:
            return []
        later = at_point_mass(sums[0].function.replace(difference, DIFFERENCE))
        return [
            (u**t, expected(moment(t), 1), [*INSIDE, *whole(t, least=1)]),
            (_AT_MOST.function.subs(s, 0), expected(written - sums[0], 1), INSIDE),
            (_AT_MOST.function, later, [*INSIDE, *whole(s, least=1), s <= m]),
        ]

    reason = (
        "The first identity gives the mean of `λ̂_t`. The second is the term `s = 0` of that "
        "chance, and the third is each later term."
    )
    return Formula(
        name,
        "The unbiased estimate of Feller's inversion",
        TALK,
        quantity(r"\hat{F}_{#1}(#2)", "F_hat(#1, #2)", m, theta),
        SEEN_BEYOND(m) + Sum(term, (s, 1, K)),
        [*whole(n, least=1), *feller_cdf().conditions, Sum(COUNT[y], (y, 1, m)) <= n],
        lambda A, n, m, theta: sample_of(A).mixing_cdf(theta, m),
        cases,
        remark="Here `r = 1`. "
        + COUNTS
        + " The share of them above `m` is the term `s = 0`, which the talk leaves out.",
        reduction=Reduction(UNBIASED + _MEANING + reason, claims),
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
        remark="Here `r = 1`. "
        "It is the mean square of `F̂` from one observation, without the term `s = 0`.",
    )


def _by_name(formula: Formula) -> Any:
    latex, text = formula.lhs.templates
    return notation(latex, text, (m, theta), lambda *_: formula.written)(m, theta)


@entry
def feller_variance(name: str) -> Formula:
    def route(law: routes.Joint, m: int, theta: Fraction) -> Any:
        estimate = partial(_feller_estimate, m, theta)
        return spread(estimate, estimate, law, 1, m)

    second, mean = _by_name(feller_second_moment()), _by_name(feller_cdf_tails())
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
