import subprocess
import sys
from fractions import Fraction

import pytest
import sympy
from flint import acb, arb, ctx
from gmpy2 import mpq
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import exactstat as xs
from exactstat.arith.enclosures import via_mpmath
from exactstat.arith.enclosures.hypergeometric import exact_sum
from exactstat.arith.tree.node import bottom_up
from exactstat.arith.tree.series import BoundedSeries
from exactstat.beta import forms
from exactstat.beta.routes import enclose_quickly
from exactstat.beta.shapes import Shapes
from tests.reference import (
    assert_digits,
    ball,
    beta_ball,
    beta_fraction,
    fraction,
    kinv_ball,
    kinv_fraction,
    nearest_double,
)
from tests.strategies import fractions, shapes, spread

whole = st.integers(0, 40)
inner = st.one_of(shapes, shapes, st.integers(-6, 0).map(Fraction), fractions(-8, 0))


@st.composite
def exponents(draw):
    """Any point of the domain, with β and γ below 0 too."""
    beta, gamma = draw(inner), draw(inner)
    alpha, delta = draw(shapes) - min(gamma, 0), draw(shapes) - min(beta, 0)
    return alpha - 1, beta - 1, gamma - 1, delta - 1


def integral(alpha, beta, gamma, delta):
    return xs.kinv(alpha - 1, beta - 1, gamma - 1, delta - 1)


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        (("3/2", "5/2", "1/2", "13/4"), "0.000910680895472006299077507674708"),
        (("-9/10", "-1/2", "1/3", "-7/10"), "31.342931705062505004"),
        (("1000.3", "2000.7", "1040.1", "1990.9"), "2.7944797121807702813e-1680"),
        (("61/2",) * 4, "2.363396009015267499681233e-39"),
        ((599,) * 4, "3.533621107407225939009529e-725"),
    ],
)
@pytest.mark.parametrize("method", ["auto", "mpmath", "series"])
def test_known_values(point, expected, method):
    digits = len(expected.partition("e")[0].replace(".", "").lstrip("0"))
    assert xs.kinv(*point, method=method).digits(digits) == expected


@given(whole, whole, whole, whole)
@example(700, 650, 720, 690)
@example(650, 700, 690, 720)
def test_whole_exponents_match_plain_fractions(a, b, c, d):
    expected = kinv_fraction(a, b, c, d)
    for method in ("auto", "alternating", "positive"):
        assert fraction(xs.kinv(a, b, c, d, method=method).rational()) == expected
    for method in ("auto", "alternating", "positive", "mpmath", "series"):
        assert_digits(xs.kinv(a, b, c, d, method=method), expected)
        assert float(xs.kinv(a, b, c, d, method=method)) == nearest_double(expected)


@given(exponents())
def test_every_route_matches_arb_on_the_whole_domain(point):
    truth = kinv_ball(*point)
    methods = ["auto", "mpmath", "series"]
    if point[1].denominator == 1 and point[1] >= 0:
        methods += ["alternating", "positive"]
    for method in methods:
        assert_digits(xs.kinv(*point, method=method), truth, 40)
    assert float(xs.kinv(*point)) == nearest_double(truth)


@given(exponents())
@example((0, -1, -1, 0))
@example((3, -2, -1, 4))
@example((1, Fraction(-3, 2), Fraction(-6, 5), 2))
@example(tuple(Fraction(n, 3) for n in (1, 5, 10, 2)))
@example(tuple(Fraction(n, 5) for n in (1, 11, 7, 2)))
@example(tuple(Fraction(n, 2) for n in (5, -7, -3, 9)))
def test_every_finite_form_matches_arb(point):
    truth = kinv_ball(*point)
    for form in forms.finite_forms(Shapes(*(mpq(x + 1) for x in point))):
        assert_digits(form.build(xs.Value(1)), truth)


def test_sympy_integrates_small_cases():
    u, v = sympy.symbols("u v", positive=True)
    for a, b, c, d in [(2, 3, 4, 5), (0, 0, 0, 0), (sympy.S.Half, 2, 1, 3), (0, -2, -1, 2)]:
        below = sympy.integrate(u**a * (1 - u) ** b, (u, 0, v)) if b >= 0 else v / (1 - v)
        expected = sympy.integrate(
            sympy.expand(sympy.cancel(below * v**c * (1 - v) ** d)), (v, 0, 1)
        )
        assert xs.kinv(a, b, c, d).expr == expected


def test_large_real_exponents_against_arb_quadrature():
    a, b, c, d = (Fraction(x) for x in ("200.3", "150.7", "190.1", "170.9"))
    with ctx.workprec(300):
        alpha, beta, power, other = ball(a + 1), ball(b + 1), ball(c), ball(d)

        def integrand(v, analytic):
            if not (v.real > 0 and v.real < 1):
                return acb("nan")
            return v.beta_lower(alpha, beta) * v**power * (1 - v) ** other

        # The integrand is below 1e-330 outside these limits, and the value near 1e-214.
        scale = arb(10) ** 214
        truth = acb.integral(
            lambda v, t: scale * integrand(v, t),
            ball("1/8"),
            ball("7/8"),
            rel_tol=arb(2) ** -110,
            abs_tol=arb(2) ** -110,
        )
        assert_digits(xs.kinv(a, b, c, d), truth.real / scale, 20)


def test_half_integers_give_a_form_in_pi_squared():
    value = xs.kinv("1/2", "3/2", "5/2", "1/2")
    assert value.expr == sympy.Rational(11, 1260) + 5 * sympy.pi**2 / 4096
    assert value == sympy.Rational(11, 1260) + 5 * sympy.pi**2 / 4096
    assert xs.kinv(0, -1, -1, 0).expr == sympy.pi**2 / 6


@pytest.mark.parametrize(
    "point", [("1/3", 2, "1/7", 4), (3, "1/3", 2, "-1/3"), (0, -2, -1, 2), ("1/2", 0, 1, 1)]
)
def test_rational_values_at_other_exponents_are_exact(point):
    assert_digits(xs.Value(xs.kinv(*point).rational()), kinv_ball(*point), 40)


@given(*[st.one_of(shapes, spread(-30, 14))] * 4)
def test_the_identities(alpha, beta, gamma, delta):
    value = integral(alpha, beta, gamma, delta)
    assert value == integral(delta, gamma, beta, alpha)
    with ctx.workprec(400):
        a, b, c, d = map(ball, (alpha, beta, gamma, delta))
        assert_digits(
            value + integral(gamma, delta, alpha, beta), beta_ball(a, b) * beta_ball(c, d), 25
        )
        h = beta_ball(a + c, b + d)
    assert_digits(alpha * value - (alpha + beta) * integral(alpha + 1, beta, gamma, delta), h, 25)
    assert_digits(delta * value - (gamma + delta) * integral(alpha, beta, gamma, delta + 1), h, 25)


@given(*[st.one_of(shapes, spread(-40, 11))] * 4, st.integers(8, 200))
def test_the_bound_on_mpmath_holds_against_exact_partial_sums(alpha, beta, gamma, delta, bits):
    value = forms.quarter_form(
        Shapes(*map(mpq, (alpha, beta, gamma, delta))), xs.Value(1), by_mpmath=True
    )
    found = [node for node, _ in bottom_up(value.node) if isinstance(node, BoundedSeries)]
    assert found
    for node in found:
        ratio, factor = node.ratio(), node.data[2]
        terms = ratio.predict_terms(bits + 150, 10**6)
        low, high = via_mpmath.sum_positive(ratio, factor, terms, bits).bounds()
        assert low <= exact_sum(ratio, terms) <= high <= low * (1 + mpq(1, 2**bits))
        for n in (1, 2, 20):
            assert exact_sum(ratio.shifted(n), terms) <= factor


@settings(max_examples=200)
@given(*[st.one_of(shapes, spread(-40, 14), spread(3, 9))] * 4, st.booleans(), st.integers(12, 150))
def test_the_quick_path_encloses_what_the_plain_one_does(a, b, c, d, normalised, bits):
    numbers = [mpq(x) for x in ((a, b, c, d) if a * d >= b * c or not normalised else (c, d, a, b))]
    plain = Shapes(*numbers)
    scale = 1 / plain.square().value() if normalised else xs.Value(1)
    lower, upper = forms.quarter_form(plain, scale, by_mpmath=False).bounds(70)
    low, high = enclose_quickly(numbers, normalised, bits).bounds()
    assert low <= lower <= upper <= high


def test_irrational_exponents():
    root, pi = (lambda: arb(2).sqrt()), arb.pi
    assert_digits(xs.kinv(sympy.sqrt(2), 3, sympy.pi, "1/3"), kinv_ball(root, 3, pi, "1/3"))
    for method in ("auto", "series"):
        value = xs.kinv(sympy.pi, -xs.Value(2).sqrt(), "1/3", sympy.pi, method=method)
        assert_digits(value, kinv_ball(pi, lambda: -root(), "1/3", pi))


def test_the_alternating_route_cannot_cancel():
    with xs.limits(guard_digits=30):
        digits = xs.kinv("1/3", 600, "600.2", "1/7", method="alternating").digits(25)
    assert digits == xs.kinv("1/3", 600, "600.2", "1/7", method="series").digits(25)


def test_a_double_near_a_million_builds_no_fraction():
    n = 10**6
    with xs.limits(fraction_digits=1000, terms=40_000), ctx.workprec(200):
        truth = beta_ball(arb(n + 1), arb(n + 1)) ** 2
        assert_digits(xs.kinv(n, n, n + 1, n) + xs.kinv(n + 1, n, n, n), truth / 2, 16)


def test_thousands_of_digits():
    point = ("1/3", "2/7", "5/3", "1/9")
    assert_digits(xs.kinv(*point), kinv_ball(*point, bits=5100), 1500)


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ((-1, 0, 0, 0), "a = -1: must be greater than -1"),
        ((0, 0, 0, "-3/2"), "d = '-3/2': must be greater than -1"),
        ((0, 0, -2, 0), "a \\+ c = -2: must be greater than -2"),
        ((0, -4, 0, 1), "b \\+ d = -3: must be greater than -2"),
        ((0, 0, 0, 0, "fast"), "method = 'fast': must be one of"),
        ((0, "1/2", 0, 0, "alternating"), "b = '1/2': must be a whole number"),
        (("1/2", "1/2", "1/2", "1/2", "positive"), "method = 'positive': needs"),
    ],
)
def test_bad_arguments(point, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.kinv(*point)


def test_arrays_broadcast():
    table = xs.kinv([[0], [1]], [2, 3], 4, 5)
    assert table.rationals() == [[kinv_fraction(a, b, 4, 5) for b in (2, 3)] for a in (0, 1)]


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((41, 99961, 51, 99951), "0.8528201322890910172887006"),
        ((60001, 40001, 40001, 60001), "5.23066723398863582046614e-1752"),
    ],
)
def test_known_probabilities(point, expected):
    digits = len(expected.partition("e")[0].replace(".", "").lstrip("0"))
    assert xs.prob_less(xs.Beta(*point[:2]), xs.Beta(*point[2:])).digits(digits) == expected


def test_known_fractions():
    assert xs.prob_less(xs.Beta(2, 3), xs.Beta(3, 2)).rational() == Fraction(53, 70)
    assert xs.prob_less(xs.Beta(1, 2), xs.Beta(5, 7)).rational() == Fraction(25, 39)
    assert xs.kinv(2, 3, 4, 5).rational() == Fraction(157, 21621600)


@given(shapes, shapes, shapes, shapes)
def test_probabilities_against_arb(alpha, beta, gamma, delta):
    first, second = xs.Beta(alpha, beta), xs.Beta(gamma, delta)
    with ctx.workprec(500):
        a, b, c, d = map(ball, (alpha, beta, gamma, delta))
        truth = (
            kinv_ball(alpha - 1, beta - 1, gamma - 1, delta - 1) / beta_ball(a, b) / beta_ball(c, d)
        )
    assert_digits(xs.prob_less(first, second), truth)
    assert xs.prob_less(first, second) + xs.prob_less(second, first) == 1


@given(*[st.integers(1, 30)] * 4)
def test_altham_identity(a, b, c, d):
    p = xs.prob_less(xs.Beta(a, b + 1), xs.Beta(c + 1, d))
    assert float(p) == pytest.approx(
        fisher_exact([[a, b], [c, d]], alternative="greater")[1], 1e-11
    )
    assert p.rational() == kinv_fraction(a - 1, b, c, d - 1) / beta_fraction(
        a, b + 1
    ) / beta_fraction(c + 1, d)


def test_equal_and_symmetric_laws_tie_exactly():
    root = sympy.sqrt(2)
    assert xs.prob_less(xs.Beta(root, 0.3), xs.Beta(root, 0.3)).rational() == Fraction(1, 2)
    assert xs.prob_less(xs.Beta(root, root), xs.Beta(1e15, 1e15)).rational() == Fraction(1, 2)


def test_a_complemented_sum_does_not_serve_the_digits():
    first, second = xs.Beta(1000, "1/2"), xs.Beta("1/2", "1000000.5")
    with xs.limits(guard_digits=10):
        assert xs.prob_less(first, second).digits(2) == "7.8e-3437"


def test_prob_less_takes_only_beta_laws():
    with pytest.raises(xs.DomainError, match=r"first = .*: must be a Beta law"):
        xs.prob_less((1, 2), xs.Beta(1, 2))
    with pytest.raises(xs.DomainError, match="beta = 0: must be greater than 0"):
        xs.Beta(1, 0)


def test_numbers_load_neither_sympy_nor_scipy():
    script = """
import sys, exactstat as xs
xs.kinv(2, 3, 4, 5).rational(); repr(xs.kinv(1.5, 2.5, 0.5, 3.25))
xs.kinv(2, 9, 4, 5, method="alternating").digits(9)
assert "numpy" not in sys.modules
xs.MNB(3, xs.Beta(2, 3)).sf(range(9)).floats(); xs.WaitingTimes([1, 2]).mixing_moment(2)
print(sorted({"sympy", "scipy", "matplotlib", "pandas", "flint"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@given(shapes, shapes, fractions("1/50", "49/50", 50))
@example(23, 3 + Fraction(1, 2**100), Fraction(13, 15))
@example(23, 3 - Fraction(1, 2**70), Fraction(13, 15))
def test_the_beta_distribution_function_against_arb(a, b, x):
    assume(a != b or x != Fraction(1, 2))
    with ctx.workprec(1500):
        truth = ball(x).beta_lower(ball(a), ball(b), regularized=True)
        value = xs.Beta(a, b).cdf(x)
        low, high = value.bounds(40)
        assert not truth < ball(low) and not truth > ball(high)
        low, high = (1 - value).bounds(40)
        assert not 1 - truth < ball(low) and not 1 - truth > ball(high)
