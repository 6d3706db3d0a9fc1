"""Integrals of Beta and Gamma kernels, against Arb's quadrature and SymPy's exact integrals."""

from fractions import Fraction as F

import pytest
import sympy
from flint import acb, arb, ctx
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from tests.reference import assert_digits, ball, kinv_ball

u, v, w = sympy.symbols("u v w")
EXPONENTS = st.fractions(-3, 4, max_denominator=3)


def test_the_definition_of_kinv():
    assert xs.evaluate(xs.Kinv(2, 3, 4, 5).rewrite(sympy.Integral)).rational() == F(157, 21621600)
    text = "Integral(u^a*(1 - u)^b*v^c*(1 - v)^d, (v, u, 1), (u, 0, 1))"
    point = {"a": F(3, 2), "b": F(-3, 2), "c": F(1, 2), "d": F(13, 4)}
    assert_digits(xs.evaluate(text, **point), kinv_ball(*point.values()))


@given(EXPONENTS, EXPONENTS, st.integers(0, 3), st.sampled_from([-2, 1, 3]), st.integers(0, 3))
def test_an_interval_against_quadrature(p, q, n, rate, kind):
    text, bases = [
        ("(2*u + 1)^p*(5 - 3*u)^q", lambda x: [2 * x + 1, 5 - 3 * x]),
        ("u^p*(2 + u)^q", lambda x: [x, 2 + x]),
        ("(2 - u)^p*(3 - u)^q", lambda x: [2 - x, 3 - x]),
        ("(3 - u)^p*exp(1 - r*u)", lambda x: [3 - x]),
    ][kind]

    def integrand(x, analytic):
        result = (x - 1) ** n * (x * x + 1) * ((1 - rate * x).exp() if kind == 3 else 1)
        for base, exponent in zip(bases(x), (p, q), strict=False):
            result *= base.pow(ball(exponent), analytic=analytic)
        return result

    if kind == 3 and p < 0 and p.denominator == 1:
        return
    value = xs.evaluate(
        f"Integral({text}*(u - 1)^n*(u^2 + 1), (u, 3/2, 1/4))", p=p, q=q, n=n, r=rate
    )
    with ctx.workprec(160):
        truth = acb.integral(integrand, 1.5, 0.25)
        assert_digits(value, truth.real, 20)


@pytest.mark.parametrize(
    "integrand, limits",
    [
        (u**3, [(u, -1, 2)]),
        (u**2 * sympy.exp(2 * u), [(u, -sympy.oo, 0)]),
        ((u - 3) ** -2 * u, [(u, 0, 1)]),
        (u * v + 1, [(u, 0, 2), (v, -1, 3)]),
        ((v - u) ** 2 * (1 + u), [(u, -1, v), (v, -1, 2)]),
        (u * v**2 * (1 - w), [(u, 0, v), (v, 0, w), (w, 0, 1)]),
        (u * v**2 * (3 - w), [(v, u, w), (u, 1, w), (w, 1, 3)]),
        (u * v**2 * w, [(v, u, w), (w, u, 1), (u, 0, 1)]),
        (u * (v - 2) * w, [(u, 0, w), (v, w, 1), (w, 0, 1)]),
        (u * sympy.exp(-u - 2 * v), [(u, 1, v), (v, 1, sympy.oo)]),
        (u * w * sympy.exp(-u - 2 * v - 3 * w), [(u, 0, v), (v, 0, w), (w, 0, sympy.oo)]),
        (w**2 * sympy.exp(-u - v - w), [(w, v, sympy.oo), (u, 0, v), (v, 0, sympy.oo)]),
    ],
)
def test_against_sympy(integrand, limits):
    truth = xs.Value(sympy.expand(sympy.integrate(integrand, *limits)))
    assert xs.Value(sympy.Integral(integrand, *limits)).digits(40) == truth.digits(40)


@pytest.mark.parametrize(
    "text, truth",
    [
        ("4*u^6*(1 - u)^1000000, (u, 0, 1)", lambda: 4 * 720 / arb(10**6 + 1).rising(7)),
        ("sqrt((1 - u)*(1 + u)), (u, -1, 1)", lambda: arb.pi() / 2),
        ("sqrt(u)/(1 + u)^3, (u, 0, oo)", lambda: arb.pi() / 8),
        (
            "u^(1/3)*exp(-u/2), (u, 2000, oo)",
            lambda: arb(1000).gamma_upper(ball("4/3")) * 2 ** ball("4/3"),
        ),
        ("u^(1/3)*2^-u, (u, 0, oo)", lambda: ball("4/3").gamma() / arb(2).log() ** ball("4/3")),
        ("exp(-u)/u^(3/2), (u, 1, oo)", lambda: arb(1).gamma_upper(-0.5)),
        ("exp(-u - v)/sqrt(u*v), (u, 0, v), (v, 0, oo)", lambda: arb.pi() / 2),
        ("pi*v*Integral(u, (u, 0, v)), (v, 0, 2)", lambda: 2 * arb.pi()),
    ],
)
def test_closed_forms(text, truth):
    with ctx.workprec(400):
        assert_digits(xs.evaluate(f"Integral({text})"), truth())


def test_a_limit_may_have_the_name_of_its_variable():
    assert xs.evaluate("Sum(Integral(x^k, (x, 0, x)), (k, 0, 2))", x=3) == 3 + F(9, 2) + 9


@pytest.mark.parametrize(
    "text, message",
    [
        ("sin(u), (u, 0, 1)", r"sin\(u\) is no Beta or Gamma kernel"),
        ("exp(-u^2), (u, 0, 1)", "is no Beta or Gamma kernel"),
        ("1/(1 + u^2), (u, 0, 1)", "the power -1 of 1 . u..2 is no Beta"),
        ("sqrt(u*(1 - u))*exp(u), (u, 0, 1)", "no Beta or Gamma kernel"),
        ("sqrt(u*u), (u, -1, 1)", "must be positive between the limits"),
        ("sqrt(u^2), (u, -1, 0)", "must be positive between the limits"),
        ("1/u^2, (u, -1, 1)", "pole at 0"),
        ("1/u, (u, 0, 1)", "diverges"),
        ("1/(1 + u), (u, 0, oo)", "diverges"),
        ("exp(u), (u, 0, oo)", "diverges"),
        ("exp(-u)/u, (u, 1, 2)", "exponential integral"),
        ("u, (u, 0, 1 - v), (v, 0, 1)", "must be a number or an outer variable"),
        ("u, (u, 1/2, v), (v, 0, 1)", "must put the variables in an order"),
        ("u, (u, v, w), (v, 0, 1), (w, 0, 1)", "must put the variables in an order"),
        ("u, (u, w, v), (v, 0, w), (w, 0, 1)", "must put the variables in an order"),
    ],
)
def test_the_rest_is_refused_by_name(text, message):
    with pytest.raises(xs.PartError, match=message):
        xs.evaluate(f"Integral({text})")


def test_an_indefinite_integral_is_refused():
    with pytest.raises(xs.DomainError, match="both its limits"):
        xs.evaluate(sympy.Integral(u, u), u=1)
