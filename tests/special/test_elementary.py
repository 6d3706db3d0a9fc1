"""The circular and hyperbolic functions, log1p, expm1 and the constants, against Arb."""

import math
import pickle
from fractions import Fraction as F

import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq, mpz
from hypothesis import given
from hypothesis import strategies as st
from sympy.codegen.cfunctions import expm1, log1p

import exactstat as xs
from exactstat.arith.enclosures import circular, via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure
from tests.differential.special import ELEMENTARY
from tests.reference import assert_digits, assert_encloses, ball, ends

SIZES = st.builds(
    lambda x, n, near: near + x * F(10) ** n,
    st.fractions(-10, 10, max_denominator=999).filter(bool),
    st.sampled_from([-200, -30, -7, -1, -1, 0, 0, 1, 3, 7]),
    st.sampled_from([0, 0, 0, 1, -1]),
)


@pytest.mark.parametrize("name", ELEMENTARY)
@given(x=SIZES)
def test_against_arb(name, x):
    with ctx.workprec(2500):
        truth = ELEMENTARY[name](ball(x))
        if abs(x) in (0, 1):
            return
        if not truth.is_finite():
            with pytest.raises(xs.PartError, match="must"):
                xs.evaluate(f"{name}(x)", x=x)
            return
        value = xs.evaluate(f"{name}(x)", x=x)
        assert_encloses(value.node.enclosure(80), truth)
        assert_digits(value, truth)


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tan", "asin", "atan", "sinh", "cosh", "tanh", "asinh", "expm1"]
)
@pytest.mark.parametrize("twos", [-300, -70, -42, -41, -39, -35, -17, 30])
@pytest.mark.parametrize("width", [0, 1 << 20])
def test_a_wide_or_exact_argument(name, twos, width):
    """Only a narrow argument shows a remainder, and only a wide one a slope."""
    low = mpz(0xA5A5A5A5A5)
    x = Enclosure(low, low + width, twos)
    if (name == "asin" and twos > -41) or (width and twos > -30):
        return
    if twos > 0 and name in ("sinh", "cosh", "expm1"):
        return
    with ctx.workprec(3000):
        for end in ends(x):
            result, truth = getattr(circular, name)(x, 64), getattr(end, name)()
            assert_encloses(result, truth)


def test_beyond_the_exponents_of_mpfr():
    with ctx.workprec(400):
        tiny, huge = arb(-(10**12)).exp(), arb(10**12).exp()
        for name in (
            "sin",
            "tan",
            "asin",
            "atan",
            "sinh",
            "tanh",
            "asinh",
            "atanh",
            "expm1",
            "log1p",
        ):
            assert_digits(xs.evaluate(f"{name}(exp(-10^12))"), getattr(tiny, name)())
        assert_digits(xs.evaluate("pi/2 - atan(exp(10^12))"), tiny.atan())
        assert_digits(xs.evaluate("acosh(exp(10^12))"), huge.acosh())
        assert_digits(xs.evaluate("sinh(-10^12)"), -huge / 2)
        assert_digits(xs.evaluate("1 - tanh(10^12/2)"), 2 * tiny)
        assert_digits(xs.evaluate("acos(1 - exp(-10^12))"), (2 * tiny).sqrt())
        assert_digits(xs.evaluate("sin(10^100)"), arb(10**100).sin())
    low, high, twos = circular.tanh(Enclosure(mpz(1), mpz(1), 30), 64)
    assert low < 1 << -twos <= high
    with pytest.raises(xs.TooLarge, match="an angle so large"):
        float(xs.evaluate("sin(exp(10^9))"))


@given(st.integers(-60, 60), st.sampled_from([1, 2, 3, 4, 5, 6, 12]), st.sampled_from([0, 0, 1]))
def test_multiples_of_pi(p, q, rest):
    with ctx.workprec(400):
        for name in "sin", "cos", "tan", "cot":
            truth, text = getattr(arb.pi() * p / q + rest, name)(), f"{name}({p}*pi/{q} + {rest})"
            if not truth.is_finite() or abs(truth) > 1e50:
                with pytest.raises(xs.PartError, match="pole"):
                    xs.evaluate(text)
            elif (2 * truth).contains_integer():
                assert xs.evaluate(text).rational() == F(int((2 * truth).unique_fmpz()), 2)
            else:
                assert_digits(xs.evaluate(text), truth)


@pytest.mark.parametrize(
    "left, right",
    [
        ("sin(pi/6)", "1/2"),
        ("sin(pi/4)^2", "1/2"),
        ("cos(pi/5)", "sin(3*pi/10)"),
        ("cos(2 + pi/2)", "-sin(2)"),
        ("asin(sqrt(3)/2)", "pi/3"),
        ("acos(-1/sqrt(2))", "3*pi/4"),
        ("atan(1/sqrt(3))", "pi/6"),
        ("atan2(-1, -1)", "-3*pi/4"),
        ("atan2(0, -1)", "pi"),
        ("acot(0) + atan(oo)", "pi"),
        ("tan(atan(7)) + cos(acos(1/3))", "22/3"),
        ("sinh(log(2)) + tanh(log(2))", "3/4 + 3/5"),
        ("asinh(sinh(-3)) + acosh(cosh(-3))", "0"),
        ("expm1(1/3) + 1", "exp(1/3)"),
        ("expm1(log1p(1/3))", "1/3"),
        ("atanh(-1)", "-oo"),
        ("sech(oo) + tanh(oo)", "1"),
    ],
)
def test_exact_values(left, right):
    assert xs.evaluate(left) == xs.evaluate(right)


def test_in_sympy():
    x = sympy.Symbol("x")
    with ctx.workprec(400):
        third = ball("1/3")
        assert_digits(xs.evaluate(log1p(x) * expm1(x), x="1/3"), third.log1p() * third.expm1())
        assert_digits(xs.evaluate(sympy.sec(x).diff(x), x="1/3"), third.sec() * third.tan())
        assert_digits(xs.Value(sympy.EulerGamma), arb.const_euler())
        assert_digits(xs.Value(sympy.Catalan), arb.const_catalan())
        assert_digits(xs.evaluate("EulerGamma*pi*E"), arb.const_euler() * arb.pi() * arb(1).exp())
    assert xs.evaluate("EulerGamma").expr is sympy.EulerGamma
    assert xs.evaluate("EulerGamma + sin(1)").latex().count(r"\gamma") == 1
    assert float(pickle.loads(pickle.dumps(xs.evaluate("cos(EulerGamma)")))) == pytest.approx(
        math.cos(0.5772156649015329)
    )
    with pytest.raises(xs.DomainError, match="is a constant"):
        xs.evaluate("EulerGamma", EulerGamma=1)


@given(
    st.fractions(0, 9, max_denominator=99).filter(bool),
    st.integers(1, 60),
    st.integers(-9999, 9999),
)
def test_a_sum_of_powers(start, count, hundredths):
    y = F(hundredths, 7)
    with ctx.workprec(600):
        for first in start, 1:
            truth = sum(ball(first + n) ** ball(y) for n in range(count))
            assert_encloses(via_mpfr.power_sum(mpq(first), count, mpq(y), 64), truth, 60)
