"""Series just inside the edge of their convergence, against Arb."""

import pickle
from fractions import Fraction as F

import pytest
from flint import acb, arb, ctx
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction
from exactstat.arith.enclosures.near_one import NearOne, factorial_series
from exactstat.arith.enclosures.operands import Enclosed
from exactstat.arith.enclosures.slow_series import SlowSeries
from exactstat.arith.polynomials import with_offsets
from tests.differential.special import gauss_ball
from tests.reference import assert_digits, assert_encloses, ball, ends, middle

PARAMETERS = st.fractions(-12, 12, max_denominator=12).filter(lambda x: x > 0 or x % 1)
GAPS = st.sampled_from([F(1, 40), F(1, 10**3), F(1, 2**20), F(1, 10**12), F(1, 10**30)])
EDGES = ["0.999", "0.999999", 1 - 2.0**-50, 1 - F(1, 10**30), "-0.999999", F(1, 10**30) - 1]


@pytest.fixture(autouse=True)
def quick_and_precise():
    """No sum here may take as many as 1/(1 - z) terms."""
    with ctx.workprec(1000), xs.limits(terms=300_000):
        yield


@pytest.mark.parametrize("x", EDGES)
@pytest.mark.parametrize(
    "text, truth",
    [
        ("Sum(x^k/k, (k, 1, oo))", lambda x: -(1 - x).log()),
        ("Sum(x^k/k^2, (k, 1, oo))", lambda x: acb(x).polylog(2).real),
        ("hyper([1, 1, 1, 1], [2, 2, 2], x)", lambda x: acb(x).polylog(3).real / x),
        ("hyper([1/2, 1/2, 1/2], [1, 1], x)", lambda x: x.hypgeom_2f1(0.25, 0.25, 1) ** 2),
        (
            "Sum(x^k*(k^3 - 7)/(k^2 + 1), (k, 0, oo))",
            lambda x: x / (1 - x) ** 2 - ((1 + 7j) / acb(1j) * gauss_at_i(x)).real,
        ),
    ],
)
def test_whole_series(text, truth, x):
    assert_digits(xs.evaluate(text, x=x), truth(ball(x)))


def gauss_at_i(x):
    """i Σ x^k/(k + i)."""
    return acb(x).hypgeom_2f1(1, 1j, 1 + 1j, abc=True)


@settings(max_examples=60)
@given(PARAMETERS, PARAMETERS, PARAMETERS, PARAMETERS, st.integers(-9, 9), GAPS)
def test_a_series_that_is_two_of_gauss(a, b, c, e, steps, y):
    """The factor (e + n)/e takes a derivative. A whole excess gives a logarithm."""
    c, z = a + b + steps if abs(steps) < 4 else c, 1 - y
    if c > 0 or c % 1:
        truth = ball(z * a * b / (c * e)) * gauss_ball(a + 1, b + 1, c + 1, z)
        truth += gauss_ball(a, b, c, z)
        value = xs.evaluate("hyper([a, b, e + 1], [c, e], z)", a=a, b=b, c=c, e=e, z=z)
        assert_digits(value, truth)


@settings(max_examples=60)
@given(PARAMETERS, PARAMETERS, PARAMETERS, GAPS, st.sampled_from([2, 6, 12, 24, 64]))
def test_the_enclosure_at_low_precisions(a, b, c, y, bits):
    """Its seed is exact to far more bits, so that only the expansion errs."""
    alpha, z = a + b - c - 1, 1 - y

    def seed(m, j, work):
        near = middle(gauss_ball(F(1), m + alpha, F(m + j), z))
        low, high, exponent = enclose_fraction(mpq(near), work)
        return Enclosed(Enclosure(low - 1, high + 1, exponent), work)

    rows = (with_offsets(map(mpq, row)) for row in ((a, b), (c, 1)))
    series = SlowSeries(*rows, [mpq(1)], mpq(z))
    found = NearOne(series, mpq(y), mpq(alpha), seed).enclose(bits)
    assert_encloses(found, gauss_ball(a, b, c, z))


@pytest.mark.parametrize(
    "upper, lower, start",
    [((0.5, 0.25), (1, 2.5), 40), ((0, 0), (-40, 40), 90), ((-40, 40), (0, 0), 130)],
)
def test_the_relative_error_of_every_late_term(upper, lower, start):
    """In the last two cases the terms drift far from their power of m."""
    alpha = sum(upper) - sum(lower)
    series = SlowSeries(*[with_offsets(map(mpq, row)) for row in (upper, lower)], [mpq(1)], mpq(1))
    for bits in (30, 50):
        coefficients, error = factorial_series(series, mpq(alpha), start, start, bits)
        assert error < 12 - bits
        held = [sum(ends(c.around)) / 2 * arb(start).rising(j) for j, c in enumerate(coefficients)]

        def quotient(m, held=held):
            expansion = sum(c / arb(m).rising(j) for j, c in enumerate(held))
            logs = [(arb(m) + x).lgamma() for x in (alpha, *lower)]
            logs += [-(arb(m) + x).lgamma() for x in (0, *upper)]
            return expansion * sum(logs).exp()

        for m in (start + 1, 2 * start, 10**9):
            assert abs(quotient(m) / quotient(start) - 1) < arb(2) ** error


def test_the_error_of_the_expansion_joins_the_tail(monkeypatch):
    """With the expansion cut after two terms, that error is all."""

    def shortened(*arguments):
        return factorial_series(*arguments)[0][:2], -6

    monkeypatch.setattr("exactstat.arith.enclosures.near_one.factorial_series", shortened)
    value = xs.evaluate("Sum(x^k/k^2, (k, 1, oo))", x="0.9999")
    assert_encloses(value.node.enclose(64), acb(ball("0.9999")).polylog(2).real)


def test_irrational_numbers():
    """Clausen's formula, at a z that only a high precision tells from 1."""
    a, b, z = arb(2).sqrt(), arb.pi(), (-(arb(10) ** -25)).exp()
    text = "hyper([2*a, 2*b, a + b], [2*a + 2*b, a + b + 1/2], exp(-10^-25))"
    value = xs.evaluate(text, a=xs.evaluate("sqrt(2)"), b=xs.evaluate("pi"))
    assert_digits(value, z.hypgeom_2f1(a, b, a + b + 0.5) ** 2)
    assert pickle.loads(pickle.dumps(value)).digits(20) == value.digits(20)


def test_an_excess_that_is_nearly_whole():
    a, b, c, z = F(1, 3), F(2, 3), 2 + F(1, 10**40), 1 - F(1, 10**9)
    truth = gauss_ball(a, b, c, z) + ball(z * a * b / (c * 5)) * gauss_ball(a + 1, b + 1, c + 1, z)
    assert_digits(xs.evaluate("hyper([1/3, 2/3, 6], [c, 5], z)", c=c, z=z), truth)


def test_many_digits():
    x = 1 - F(1, 10**9)
    with xs.limits(terms=10**7):
        value = xs.evaluate("Sum(x^k/k^3, (k, 1, oo))", x=x)
        assert_digits(value, acb(ball(x)).polylog(3).real, 250)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("gap", [7, 9, 10, 11, 12, 30])
def test_long_finite_sums(power, sign, gap):
    x, n = sign * (1 - F(1, 10**gap)), 10**12
    value = xs.evaluate(f"Sum(x^k/k^{power}, (k, 1, n - 1))", x=x, n=n)
    with ctx.workprec(260):
        # Euler and Maclaurin's formula, for Σ e^(-ck)/k^power over even or odd k from m on.
        c = -abs(ball(x)).log()

        def every_second(m):
            term = (-c * m).exp() / arb(m) ** power
            area = (c * m).expint(power) * arb(m) ** (1 - power) / 2
            slope = c + arb(power) / m
            # The rest is about the third derivative.
            return area + term * (0.5 + slope / 6 + arb(0, 1) * (3 * slope) ** 3)

        rest = every_second(n) + sign * every_second(n + 1)
        assert_digits(value, acb(ball(x)).polylog(power).real - rest, 20)


@pytest.mark.parametrize("z", ["-0.9998", "-0.8", "0.96", "0.97", "0.999", "0.999999"])
def test_terms_that_rise_like_a_high_power(z):
    """The power is about 150, which is more than the bits of a first try."""
    a, b, c, z = F(90), F(163, 2), F(88, 5), F(z)
    with ctx.workprec(2500):
        truth = ball(z * a * b / (c * 7)) * gauss_ball(a + 1, b + 1, c + 1, z)
        truth += gauss_ball(a, b, c, z)
    assert_digits(xs.evaluate("hyper([a, b, 8], [c, 7], z)", a=a, b=b, c=c, z=z), truth, 15)
