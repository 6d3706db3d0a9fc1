"""ζ, ψ and the harmonic numbers, against Arb and exact sums."""

from fractions import Fraction as F

import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq, mpz
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures import hurwitz
from exactstat.arith.enclosures.enclosure import ZERO, enclose_fraction
from exactstat.arith.enclosures.operands import enclosed
from tests.reference import assert_digits, assert_encloses, ball

ORDERS = st.one_of(
    st.fractions(-40, 300, max_denominator=20),
    st.integers(2, 300).map(F),
    st.fractions(0, 2, max_denominator=999),
).filter(lambda s: s > 1 or s % 1)
SHIFTS = st.builds(
    lambda x, n: x * F(10) ** n,
    st.fractions(0, 10, max_denominator=99).filter(bool),
    st.sampled_from([-20, 0, 0, 0, 1, 2, 20]),
)


@given(ORDERS, SHIFTS, st.sampled_from([30, 72, 300]))
def test_hurwitz(s, a, bits):
    with ctx.workprec(2000):
        truth = ball(s).zeta(ball(a))
        assert_encloses(hurwitz.hurwitz_zeta(mpq(s), mpq(a), bits), truth)
        wide = (enclosed(mpq(x), bits + 40) for x in (s, a))
        assert_encloses(hurwitz.hurwitz_zeta(*wide, bits), truth)
        assert_digits(xs.evaluate("zeta(s, a)", s=s, a=a), truth)
        riemann = xs.evaluate("zeta(s)", s=s)
        assert_encloses(riemann.node.enclosure(bits), ball(s).zeta())
        assert_digits(riemann, ball(s).zeta())


def test_the_remainder_where_the_expansion_is_cut_short():
    """With few bits the loop stops at a term that is far above its unit."""
    s, x = mpq(3), mpq(2)
    first = enclose_fraction(s / 12 / x**4, 200)
    with ctx.workprec(400):
        truth = arb(3).zeta(arb(2)) - ball(1 / (2 * x**2) + 1 / (2 * x**3))
        assert_encloses(hurwitz._bernoulli_terms(first, s, x, -200, 20), truth)
        assert_encloses(hurwitz._bernoulli_terms(first, s, x, -5, 20), truth)
    assert hurwitz._bernoulli_terms(ZERO, s, x, -5, 20).is_zero


def test_a_wide_argument_near_the_pole():
    value = xs.evaluate("zeta(101/100 + 10^6*(sin(1)^2 + cos(1)^2 - 1))")
    with ctx.workprec(400):
        assert_encloses(value.node.enclosure(100), ball("101/100").zeta())


def test_the_head_in_fixed_point():
    (head,) = hurwitz._head(mpq(2), mpq(1, 3), 50, 64)
    low, high = head.bounds()
    assert low <= sum(mpq(3, mpz(3 * n + 1)) ** 2 for n in range(50)) <= high


@pytest.mark.parametrize(
    "text, truth",
    [
        ("zeta(pi, sqrt(2))", lambda: arb.pi().zeta(arb(2).sqrt())),
        ("zeta(1 + 1e-40)", lambda: (1 + ball("1e-40")).zeta()),
        ("zeta(-2001)", lambda: arb(-2001).zeta()),
        ("zeta(-100000.5)", lambda: arb(-100000.5).zeta()),
        (
            "zeta(3, -7/3)",
            lambda: arb(3).zeta(ball("2/3")) - sum(ball(F(3, k)) ** 3 for k in (1, 4, 7)),
        ),
        ("digamma(-1e300 - 1/3)", lambda: (-ball("1e300") - ball("1/3")).digamma()),
        ("digamma(-1e400 - 1/3)", lambda: (-ball("1e400") - ball("1/3")).digamma()),
        ("digamma(-3 + 1e-60)", lambda: (ball("1e-60") - 3).digamma()),
        ("digamma(exp(10^12))", lambda: arb(10**12).exp().digamma()),
        ("trigamma(-10^30 - 1/2)", lambda: arb.pi() ** 2 - arb(2).zeta(ball(10**30 + F(3, 2)))),
        (
            "polygamma(10^6, 3)",
            lambda: -arb.fac_ui(10**6) * sum(arb(k) ** -(10**6 + 1) for k in (3, 4)),
        ),
        ("harmonic(10^12)", lambda: arb(10**12 + 1).digamma() + arb.const_euler()),
        ("harmonic(-5/2, 2)", lambda: arb(2).zeta() - arb(2).zeta(arb(0.5)) - 4 - ball("4/9")),
        ("harmonic(50, 1/2)", lambda: sum(arb(k).rsqrt() for k in range(1, 51))),
    ],
)
def test_far_and_awkward_arguments(text, truth):
    with ctx.workprec(2000):
        assert_digits(xs.evaluate(text), truth())


@given(st.integers(0, 120), st.integers(-4, 4))
def test_harmonic_numbers_are_exact(n, m):
    truth = sum(F(k) ** -m for k in range(1, n + 1))
    value = xs.evaluate("harmonic(n, m)", n=n, m=m)
    assert not n or value.digits(30) == xs.Value(truth).digits(30)
    assert value.rational() == truth


@pytest.mark.parametrize(
    "left, right",
    [
        ("zeta(4)", "pi^4/90"),
        ("zeta(0) + zeta(-1) + zeta(-1000)", "-7/12"),
        ("zeta(-1, 1/3)", "-(1/9 - 1/3 + 1/6)/2"),
        ("zeta(3, 1/2)", "7*zeta(3)"),
        ("zeta(3, 4/3) + 27", "-polygamma(2, 1/3)/2"),
        ("digamma(1)", "-EulerGamma"),
        ("harmonic(1/2)", "2 - 2*log(2)"),
        ("harmonic(oo, 2)", "pi^2/6"),
        ("harmonic(oo)", "oo"),
    ],
)
def test_exact_values(left, right):
    assert xs.evaluate(left) == xs.evaluate(right)


@pytest.mark.parametrize(
    "text, message",
    [
        ("zeta(1, 2)", "pole at s = 1"),
        ("zeta(2, -3)", "a = -3: must not be 0, -1"),
        ("zeta(5/2, -1/2)", "a = -1/2: must be greater than 0"),
        ("harmonic(-2)", "n = -2: must not be -1, -2"),
        ("harmonic(-3/2, 1/2)", "n = -3/2: must be above -1"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(xs.PartError, match=message):
        xs.evaluate(text)


def test_the_derivatives_that_sympy_writes():
    x = sympy.Symbol("x")
    with ctx.workprec(400):
        slope = xs.evaluate(sympy.harmonic(x, 2).diff(x), x="1/3")
        assert_digits(slope, 2 * arb(3).zeta(ball("4/3")))
        assert_digits(xs.evaluate(sympy.zeta(2, x).diff(x), x="4/3"), -2 * arb(3).zeta(ball("4/3")))


@pytest.mark.parametrize("s", ["-81/2", -3, 0, "1e-30", "0.999999", "1.000001", 2, "9/2", 4000])
@pytest.mark.parametrize("a", ["1e-30", "1/3", 1, "41/2", "1e30"])
def test_hurwitz_at_low_precisions(s, a):
    with ctx.workprec(2500):
        truth = ball(s).zeta(ball(a))
        for bits in (2, 5, 12):
            assert_encloses(hurwitz.hurwitz_zeta(mpq(F(s)), mpq(F(a)), bits), truth)
