"""The ordered-Beta integral: its forms, its identities and the means that it gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import sympy
from sympy import Integral, Sum, binomial, factorial, oo, rf

from exactstat.beta.integral import order_probability, ordered_integral
from exactstat.beta.kinv import kinv
from exactstat.beta.shapes import Shapes
from exactstat.catalogue.formula import Formula, Step, formulas
from exactstat.catalogue.notation import (
    a,
    alpha,
    b,
    beta,
    c,
    d,
    delta,
    gamma,
    i,
    leaf,
    n,
    notation,
    quantity,
    spelled_out,
    u,
    v,
    whole,
    x,
)
from exactstat.catalogue.proving import equals
from exactstat.catalogue.registry import OH, OURS
from exactstat.catalogue.works import routes
from exactstat.survival.cell import pair_mean
from exactstat.symbolic.cases import first_case
from exactstat.symbolic.functions import Kinv

entry = formulas.section("The ordered-Beta integral")

GREEK = (alpha, beta, gamma, delta)
SHAPES = Shapes(*map(leaf, GREEK))

I = notation(  # noqa: E741
    "I(#1, #2, #3, #4)", "I(#1, #2, #3, #4)", GREEK, lambda *p: Kinv(*[z - 1 for z in p])
)
N = notation("N", "N", GREEK, sympy.Add)(*GREEK)
H = notation("H", "H", GREEK, lambda *_: sympy.beta(alpha + gamma, beta + delta))(*GREEK)
T = notation(
    "T_{#1}",
    "T(#1)",
    (n,),
    lambda n: (
        H
        * (rf(alpha + beta, n) * rf(gamma + delta, n) * rf(alpha + gamma, n) * rf(beta + delta, n))
        / (rf(alpha, n) * rf(delta, n) * rf(N, 2 * n))
    ),
)

K = Kinv(a, b, c, d)
FINITE = [a > -1, d > -1, a + c > -2, b + d > -2]
FINITE_SHAPES = [alpha > 0, delta > 0, alpha + gamma > 0, beta + delta > 0]
AS_IT_STANDS = equals(I(*GREEK))
POSITIVE = [shape > 0 for shape in GREEK]
# Integrals are checked where their integrands are sums of powers: at whole b and d.
WHOLE_B = [(2, 3, 4, 5), (Fraction(1, 2), 2, Fraction(-4, 3), 1)]
WHOLE_C = [(1, Fraction(5, 2), 2, Fraction(13, 4))]


def ordered(a: Any, b: Any, c: Any, d: Any) -> Any:
    """K⁻¹ as the integral that defines it."""
    return Integral(u**a * (1 - u) ** b * v**c * (1 - v) ** d, (u, 0, v), (v, 0, 1))


def _exponents(points: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip("abcd", point, strict=True)) for point in points]


def _shapes(points: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    return [{str(z): p + 1 for z, p in zip(GREEK, point, strict=True)} for point in points]


def _integral(alpha: Any, beta: Any, gamma: Any, delta: Any) -> Fraction:
    return routes.kinv(alpha - 1, beta - 1, gamma - 1, delta - 1)


def _abbreviated(expr: Any) -> Any:
    """What the numeric code gives for the four shapes, in I, H and N."""
    expr = expr.replace(Kinv, lambda *exponents: I(*[z + 1 for z in exponents]))
    total = spelled_out(N)
    return expr.subs([(SHAPES.diagonal().value().expr, H), (total / 2, N / 2)])


def _in_exponents(name: str, title: str, written: Any, conditions: Any, **rest: Any) -> Formula:
    cases = _exponents(WHOLE_B)
    return Formula(
        name, title, OH, rest.pop("lhs", K), written, conditions, routes.kinv, cases, **rest
    )


def _in_shapes(name: str, title: str, written: Any, conditions: Any, **rest: Any) -> Formula:
    fields = {
        "lhs": I(*GREEK),
        "route": _integral,
        "cases": _shapes([(2, 3, 4, 5), (Fraction(1, 2), 1, 3, 2)]),
        "further": _shapes(WHOLE_C),
    }
    return Formula(name, title, OURS, written=written, conditions=conditions, **fields | rest)


@entry
def kinv_definition(name: str) -> Formula:
    lhs, further = ordered(a, b, c, d), _exponents(WHOLE_C)
    return _in_exponents(name, "The ordered-Beta integral", K, FINITE, lhs=lhs, further=further)


@entry
def kinv_alternating(name: str) -> Formula:
    sign, top = (-1) ** (b - i) * binomial(b, i), a + b - i + 1
    outer = v**c * (1 - v) ** d
    inner = Integral(outer * u ** (top - 1), (u, 0, v), (v, 0, 1))
    steps = [
        Step(ordered(a, b, c, d), "by definition"),
        Step(Sum(sign * inner, (i, 0, b)), "expand `(1 − u)^b`"),
        Step(
            Sum(sign / top * Integral(v ** (top + c) * (1 - v) ** d, (v, 0, 1)), (i, 0, b)),
            "integrate over `u`",
        ),
        Step(Sum(sign / top * sympy.beta(top + c + 1, d + 1), (i, 0, b)), "integrate over `v`"),
    ]
    written, conditions = (
        first_case(kinv(a, b, c, d, method="alternating")),
        [*FINITE[:3], *whole(b)],
    )
    return _in_exponents(
        name, "Oh's alternating sum", written, conditions, steps=steps, reduction=equals(K)
    )


@entry
def kinv_hypergeometric(name: str) -> Formula:
    first = sympy.gamma(a + c + 2) * sympy.gamma(d + 1) / ((a + 1) * sympy.gamma(a + c + d + 3))
    written = first * sympy.hyper([a + 1, -b, a + c + 2], [a + 2, a + c + d + 3], 1)
    upper = rf(a + 1, i) * rf(-b, i) * rf(a + c + 2, i)
    lower = rf(a + 2, i) * rf(a + c + d + 3, i) * factorial(i)
    term = rf(-b, i) / (factorial(i) * (a + i + 1)) * sympy.beta(a + c + i + 2, d + 1)
    steps = [
        Step(ordered(a, b, c, d), "by definition"),
        Step(Sum(term, (i, 0, oo)), "integrate the binomial series of `(1 − u)^b` term by term"),
        Step(first * Sum(upper / lower, (i, 0, oo)), "`Γ(x + i) = Γ(x) (x)_i`"),
    ]
    remark = "`(x)_i = x (x + 1) … (x + i − 1)` is the rising factorial."
    further = _exponents(WHOLE_C)
    title = "Oh's hypergeometric form"
    return _in_exponents(name, title, written, FINITE, steps=steps, further=further, remark=remark)


@entry
def kinv_mirror(name: str) -> Formula:
    written = ordered_integral(SHAPES.mirrored()).expr
    return _in_shapes(
        name, "The mirror symmetry", _abbreviated(written), FINITE_SHAPES, reduction=AS_IT_STANDS
    )


@entry
def kinv_complement(name: str) -> Formula:
    written = SHAPES.square().value() - ordered_integral(SHAPES.swapped())
    return _in_shapes(
        name, "The complement", _abbreviated(written.expr), POSITIVE, reduction=AS_IT_STANDS
    )


def _mean(which: int) -> Any:
    return _abbreviated(pair_mean(SHAPES, which, ordered_integral(SHAPES)).expr)


def _raised(place: int) -> Callable[..., Fraction]:
    def mean(**shapes: Any) -> Fraction:
        raised = [shapes[str(z)] + (index == place) for index, z in enumerate(GREEK)]
        return _integral(*raised) / _integral(**shapes)

    return mean


def _recurrence() -> Any:
    """I from I(α + 1) = I E[u], which is linear in I."""
    (solution,) = sympy.solve(x * _mean(0).xreplace({I(*GREEK): x}) - n, x)
    return sympy.collect(solution, n).xreplace({n: I(alpha + 1, beta, gamma, delta)})


@entry
def kinv_recurrence_alpha(name: str) -> Formula:
    outer = notation("w(#1)", "w(#1)", (v,), lambda v: v ** (gamma - 1) * (1 - v) ** (delta - 1))(v)
    derivative = u ** (alpha - 1) * (1 - u) ** (beta - 1) * (alpha - (alpha + beta) * u)
    slope = notation("g(#1)", "g(#1)", (u,), lambda _: derivative)(u)
    rest = (alpha + beta) * I(alpha + 1, beta, gamma, delta)
    along = Integral(outer * v**alpha * (1 - v) ** beta, (v, 0, 1))
    steps = [
        Step(
            Integral(outer * slope, (u, 0, v), (v, 0, 1)) / alpha + rest / alpha, "add and subtract"
        ),
        Step(
            along / alpha + rest / alpha,
            "`g(u)` is the derivative of `u^α (1 − u)^β`",
        ),
    ]
    return _in_shapes(
        name,
        "The recurrence in the first shape",
        _recurrence(),
        FINITE_SHAPES,
        steps=steps,
        reduction=AS_IT_STANDS,
    )


@entry
def kinv_recurrence_delta(name: str) -> Formula:
    mirror = dict(zip(GREEK, GREEK[::-1], strict=True))
    written = _recurrence().xreplace({**mirror, H: H}).replace(I, lambda *p: I(*p[::-1]))
    return _in_shapes(
        name, "The recurrence in the last shape", written, FINITE_SHAPES, reduction=AS_IT_STANDS
    )


@entry
def kinv_positive(name: str) -> Formula:
    above = rf(delta, i) / factorial(i) * sympy.beta(gamma, delta)
    inner = Integral(u ** (alpha + i - 1) * (1 - u) ** (beta + delta - 1), (u, 0, 1))
    steps = [
        Step(ordered(*[z - 1 for z in GREEK]), "by definition"),
        Step(Sum(above * inner, (i, 0, gamma - 1)), "integrate over `v` from `u` to 1, by parts"),
        Step(
            Sum(above * sympy.beta(alpha + i, beta + delta), (i, 0, gamma - 1)),
            "integrate over `u`",
        ),
    ]
    written = ordered_integral(SHAPES, "positive").expr
    conditions = [*FINITE_SHAPES[:2], FINITE_SHAPES[3], *whole(gamma, least=1)]
    return _in_shapes(
        name,
        "A finite sum of positive terms",
        written,
        conditions,
        steps=steps,
        reduction=AS_IT_STANDS,
    )


@entry
def kinv_series(name: str) -> Formula:
    pair = (alpha + beta + n) * (alpha + gamma + n) / ((delta + n) * (N + 2 * n))
    term = T(n) * (1 + pair) / (alpha + n)
    rest = (alpha + beta) * (gamma + delta) / (alpha * delta) * I(alpha + 1, beta, gamma, delta + 1)
    steps = [
        Step(_recurrence(), "the recurrence in `α`"),
        Step(term.subs(n, 0).xreplace({T(0): H}) + rest, "the recurrence in `δ`"),
        Step(Sum(term, (n, 0, oo)), "repeat both, and the remainder tends to 0"),
    ]
    written = _abbreviated(ordered_integral(SHAPES, "series").expr)
    for z, series in enumerate(sorted(written.atoms(sympy.hyper), key=sympy.count_ops), 1):
        named = notation(f"S_{z}", f"S{z}", GREEK, lambda *_, series=series: series)
        written = written.xreplace({series: named(*GREEK)})
    remark = "For positive shapes with `αδ ≥ βγ` the terms are positive and fall quickly."
    title = "Two series at 1/4, for any real shapes"
    return _in_shapes(name, title, written, FINITE_SHAPES, steps=steps, remark=remark)


@entry
def prob_less(name: str) -> Formula:
    def route(alpha: Any, beta: Any, gamma: Any, delta: Any) -> Fraction:
        below = _integral(alpha, beta, gamma, delta)
        return below / (below + _integral(gamma, delta, alpha, beta))

    written = _abbreviated(order_probability(SHAPES).expr)
    remark = "`U` has the Beta law with the shapes `α` and `β`, and `V` that with `γ` and `δ`."
    lhs, title = quantity("P(U < V)", "P(U < V)"), "One Beta variable below another"
    reduction = equals(
        I(*GREEK) / (sympy.beta(alpha, beta) * sympy.beta(gamma, delta)),
        "The left side of this identity is the integral of the joint density over `u < v`.",
    )
    return _in_shapes(
        name, title, written, POSITIVE, lhs=lhs, route=route, remark=remark, reduction=reduction
    )


def _restricted_mean(name: str, title: str, which: int) -> Formula:
    letter, place = "UV"[which], 2 * which
    return _in_shapes(
        name,
        title,
        _mean(which),
        POSITIVE,
        lhs=quantity(rf"E[{letter} \mid U < V]", f"E[{letter} | U < V]"),
        route=_raised(place),
        reduction=equals(
            I(*[z + int(index == place) for index, z in enumerate(GREEK)]) / I(*GREEK),
            f"A factor `{letter.lower()}` in the integrand raises one shape by 1, so the mean is "
            "the left side of this identity.",
        ),
    )


@entry
def restricted_mean_u(name: str) -> Formula:
    return _restricted_mean(name, "The mean of the smaller", 0)


@entry
def restricted_mean_v(name: str) -> Formula:
    return _restricted_mean(name, "The mean of the larger", 1)
