"""The errata of Oh's paper."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.beta.kinv import kinv
from exactstat.catalogue.erratum import Witness, erratum, witness
from exactstat.catalogue.formula import agree, formulas
from exactstat.catalogue.notation import a, b, c
from exactstat.catalogue.registry import OH
from exactstat.catalogue.works import routes
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.fit import ordered_survival
from exactstat.survival.pointwise import pointwise_cdf
from exactstat.symbolic.evaluation import evaluate

POINT = ("3/2", "5/2", "1/2", "13/4")


def _against_the_integral(printed: Any, point: Any, case: str) -> Witness:
    at = dict(zip("abcd", point, strict=True))
    corrected = formulas["kinv-hypergeometric"].evaluate(**at)
    integral, value = kinv(**at, method="series"), evaluate(printed, **at)
    values = {"as printed": value, "corrected": corrected, "the integral": integral}
    where = f"`(a, b, c, d) = ({', '.join(map(str, point))})`, {case}."
    return witness(where, values, not agree(value, integral), agree(corrected, integral))


@erratum(
    OH,
    "kinv-hypergeometric",
    "The factor before the hypergeometric series has `Γ(a + b + 2)`.",
    "It has `Γ(a + c + 2)`.",
)
def kinv_prefactor(point: Any = POINT) -> Witness:
    right = formulas["kinv-hypergeometric"].expr
    printed = right.xreplace({sympy.gamma(a + c + 2): sympy.gamma(a + b + 2)})
    return _against_the_integral(printed, point, "with rising factorials in the series")


@erratum(
    OH,
    "kinv-hypergeometric",
    "`(a)_k` in the series is defined as the falling factorial.",
    "It is the rising factorial, `a (a + 1) … (a + k − 1)`.",
)
def kinv_pochhammer(point: Any = POINT) -> Witness:
    right = formulas["kinv-hypergeometric"].expr
    (series,) = right.atoms(sympy.hyper)
    # The falling factorial of x is (-1)^k (-x)_k, and each term has five of them.
    falling = sympy.hyper([-z for z in series.ap], [-z for z in series.bq], -1)
    printed = right.xreplace({series: falling})
    return _against_the_integral(printed, point, "with the right factor before the series")


@erratum(
    OH,
    "uniform-order",
    "The introduction has `X` as the larger of the two variables.",
    "Sections 2 and 3 make it the smaller: `u ≤ v`.",
)
def order_direction(prior: Any = ((1, 1), (1, 1))) -> Witness:
    f, g = pointwise_cdf([], [], 1, prior)
    case = "No data, and uniform priors. A larger `X` would have `F̂ ≤ Ĝ`."
    return witness(case, {"`F̂`": f, "`Ĝ`": g}, not f <= g, f >= g)


@erratum(
    OH,
    "survival-estimate",
    "The formula with two cells estimates `F(t)` and `G(t)` under the uniform order.",
    "It imposes only `F(t) ≥ G(t)`, and is no marginal of the law with `k` cells.",
)
def pointwise_marginal(k: int = 3) -> Witness:
    law = RestrictedDirichlet({"X": [1] * k, "Y": [1] * k}, "X < Y")
    whole = [law.cdf(group)[k - 2] for group in "XY"]
    merged = pointwise_cdf([], [], 1, [(k - 1, 1)] * 2)
    values = {f"`F̂` from {k} cells": whole[0], f"`Ĝ` from {k} cells": whole[1]}
    values |= {
        "`F̂` with all but the last merged": merged[0],
        "`Ĝ` with all but the last merged": merged[1],
    }
    flat = [0] * k
    survives = routes.ordered_dirichlet([*flat[1:], 1], flat) / routes.ordered_dirichlet(flat, flat)
    case = f"No data, {k} cells of weight 1, and `t` at the last cut."
    return witness(case, values, whole != list(merged), whole[0] == 1 - survives)


@erratum(
    OH,
    "pointwise-f",
    "The estimates `F̂` and `Ĝ` are restricted to the uniform order.",
    "As functions of `t` they can break it. The estimate from all cells at once keeps it.",
)
def pointwise_order(first: int = 1, second: int = 2) -> Witness:
    f, g = pointwise_cdf([first], [second], [1, 2])
    ratios = [(1 - g[i]) / (1 - f[i]) for i in range(2)]
    fit = ordered_survival([first, second], ["X", "Y"], "X < Y", cuts=[1, 2], prior=1)
    kept = [fit.survival("Y", t) / fit.survival("X", t) for t in (1, 2)]
    values = {f"pointwise, at `t = {t}`": ratio for t, ratio in enumerate(ratios, 1)}
    values |= {f"from three cells, at `t = {t}`": ratio for t, ratio in enumerate(kept, 1)}
    case = (
        f"One observation in each group, `X = {first}` and `Y = {second}`, and unit weights. "
        "`Ŝ_2/Ŝ_1` must not fall."
    )
    return witness(case, values, ratios[1] < ratios[0], kept[1] >= kept[0])
