"""Moments, quantiles, the generating function, draws and the plot."""

import math
from decimal import Context, Decimal
from fractions import Fraction

import matplotlib.figure
import numpy as np
import pytest
import scipy.stats
import sympy
from flint import acb, arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy.abc import alpha, beta, p, r, t, u
from sympy.functions.combinatorial.numbers import stirling

import exactstat as xs
from tests.mnb.test_probabilities import failures
from tests.reference import assert_digits, ball, beta_ball, bnb_pmf_fraction, nb_pmf_ball, rounded
from tests.strategies import fractions, shapes, spread


def test_cases_that_other_software_gets_wrong():
    assert failures(1, xs.Beta(1, 1)).ppf("127/128") == 126
    assert xs.MNB(1, xs.Beta("3/2", 1)).mean() == 3
    assert xs.MNB(1, xs.Beta(1, 1)).mean() == xs.MNB(1, xs.Beta(2, 1)).var() == math.inf
    assert xs.MNB(1, xs.Beta(4, 6)).var() == 12
    assert (failures(3, xs.PointMass("1/4")).mean(), xs.MNB(3, xs.PointMass("1/4")).mean()) == (
        9,
        12,
    )


def test_the_four_examples_of_the_talk():
    table = [
        (xs.PointMass(p), r / p, r * (1 - p) / p**2),
        (xs.Density(1), sympy.oo, sympy.oo),
        (xs.Density(2 * u), 2 * r, sympy.oo),
        (xs.Density(4 * u**3), 4 * r / 3, 2 * r**2 / 9 + 2 * r / 3),
    ]
    for law, *expected in table:
        d = xs.MNB(r, law)
        for ours, printed in zip((d.mean(), d.var()), expected, strict=True):
            assert xs.first_case(ours).expand() == printed.expand()


def test_a_formula_for_a_moment_is_infinite_where_the_moment_is():
    d = xs.MNB(1, xs.Beta(alpha, beta))
    assert d.var().subs({alpha: 4, beta: 6}) == 12
    assert d.var().subs({alpha: sympy.Rational(3, 2), beta: 6}) == sympy.oo
    assert d.mean().subs({alpha: sympy.S.Half, beta: 6}) == sympy.oo
    assert d.std().subs({alpha: 4, beta: 6}) == sympy.sqrt(12)


@given(shapes, shapes, shapes)
def test_beta_moments_against_their_textbook_forms(n, a, b):
    a += 4
    d = failures(n, xs.Beta(a, b))
    variance = n * b * (n + a - 1) * (b + a - 1) / ((a - 2) * (a - 1) ** 2)
    assert d.mean() == n * b / (a - 1) and d.var() == variance == d.std() ** 2
    assert d.moment([0, 2]) == [1, variance + (n * b / (a - 1)) ** 2]
    squared = (2 * n + a - 1) ** 2 * (2 * b + a - 1) ** 2 / ((a - 3) ** 2 * variance * (a - 1) ** 2)
    assert d.skewness() > 0 and d.skewness() ** 2 == squared


@given(shapes, fractions("1/12", "11/12"))
def test_negative_binomial_shape(n, chance):
    d = failures(n, xs.PointMass(chance))
    assert d.kurtosis() == 6 / n + chance**2 / (n * (1 - chance))
    assert d.skewness() ** 2 == (2 - chance) ** 2 / (n * (1 - chance))


def test_moments_against_scipy_and_a_brute_force_sum():
    d = failures(5, xs.Beta(9.5, 3))
    ours = [float(x) for x in (d.mean(), d.var(), d.skewness(), d.kurtosis())]
    np.testing.assert_allclose(ours, scipy.stats.betanbinom(5, 9.5, 3).stats("mvsk"), 1e-12)
    with ctx.workprec(300):
        truth = sum(nb_pmf_ball(k, 3, "3/4") * (k + 3) ** 7 for k in range(200))
        assert_digits(xs.MNB(3, xs.PointMass("3/4")).moment(7), truth)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_edge_of_existence(order):
    name = ["mean", "var", "skewness", "kurtosis"][order - 1]
    assert getattr(xs.MNB(2, xs.Beta(order, 3)), name)() == math.inf
    assert 10**10 < getattr(xs.MNB(2, xs.Beta(order + Fraction(1, 10**30), 3)), name)() < math.inf


def test_a_constant_has_no_shape():
    d = xs.MNB(3, xs.PointMass(1))
    assert (d.mean(), d.var(), d.ppf(1), d.isf(0), d.mgf(5).log()) == (3, 0, 3, 3, 15)
    assert d.rvs(3, rng=0).tolist() == [3, 3, 3]
    with pytest.raises(xs.DomainError, match="variance is 0"):
        d.skewness()


@given(
    st.integers(1, 6),
    fractions(1, 9),
    fractions("1/4", 9),
    st.lists(fractions(0, "9/10", 300), max_size=4),
)
def test_quantiles_against_a_walk(n, a, b, levels):
    def walk(q):
        k, below = 0, bnb_pmf_fraction(0, n, a, b)
        mass = below
        while below < q:
            mass *= Fraction(k + n, k + 1) * (b + k) / (a + b + n + k)
            k, below = k + 1, below + mass
        return k

    d = failures(n, xs.Beta(a, b))
    assert d.ppf(levels).rationals() == [walk(q) for q in levels] == [d.isf(1 - q) for q in levels]


@given(
    spread(-5, 20), spread(-3, 20), spread(-5, 20), spread(-200, -1), st.booleans(), st.booleans()
)
def test_a_quantile_lies_between_its_steps(n, a, b, q, upper, point):
    d = failures(n, xs.PointMass(a / (a + b)) if point else xs.Beta(a, b))
    k = d.isf(q) if upper else d.ppf(q)
    level = 1 - q if upper else q
    assert d.cdf(k - 1) < level <= d.cdf(k)


def test_huge_quantiles_on_and_off_a_step():
    d, y = xs.MNB(1, xs.Beta(1, 1)), 10**200
    with xs.limits(terms=20_000):
        assert d.isf(Fraction(1, y + 1)) == y
        assert d.isf(Fraction(1, y + 1) - Fraction(1, y**3)) == y + 1
        assert xs.MNB(1, xs.PointMass("1/2")).isf(xs.Value(2) ** -(10**9) * 1.5) == 10**9
    with pytest.raises(xs.TooLarge, match="quantile"):
        xs.MNB(1, xs.Beta("1e-6", 1)).ppf(0.9)


def test_the_ends_and_the_decimal_reading_of_q():
    d = xs.MNB(1, xs.Beta(1, 1))
    assert d.ppf([0, 0.9, 1]) == d.isf([1, 0.1, 0]) == [1, 9, math.inf]
    for bad in (-0.1, 1.5, math.nan, p):
        with pytest.raises(xs.DomainError, match="q = "):
            d.ppf(bad)


@settings(max_examples=40)
@given(shapes, shapes, shapes, spread(-70, 6))
def test_the_beta_mgf_against_arb(n, a, b, size):
    with ctx.workprec(1500):
        z, flags = (-ball(size)).exp(), {"abc": a.denominator == 1}
        series = acb(z).hypgeom_2f1(ball(n), ball(b), ball(a + b + n), **flags).real
        truth = beta_ball(ball(a + n), ball(b)) / beta_ball(ball(a), ball(b)) * series
        assert_digits(failures(n, xs.Beta(a, b)).mgf(-size), truth, 25)


def test_the_mgf_and_its_domain():
    with ctx.workprec(300):
        z = ball("1/4").exp()
        assert_digits(xs.MNB(3, xs.PointMass("1/4")).mgf("1/4"), (z / (4 - 3 * z)) ** 3)
        # ∫ 2 u z/(1 - z + u z) du over [1/2, 1]
        truth = 1 - 2 * (1 - z) / z * (1 / (1 - z / 2)).log()
        upper_half = xs.Density(sympy.Piecewise((0, 2 * u < 1), (2, True)))
        assert_digits(xs.MNB(1, upper_half).mgf("1/4"), truth, 20)
        assert_digits(xs.MNB(1, xs.Beta(2, 3)).mgf(-(10**12)), arb(-(10**12)).exp() * 2 / 5)
    for law, rule in [
        (xs.Beta(90, 1), "above 0"),
        (xs.PointMass("1/4"), "below ~0.28768"),
        (upper_half, "below ~0.69"),
    ]:
        with pytest.raises(xs.DomainError, match=f"t = 1: must .*{rule}"):
            xs.MNB(1, law).mgf(1)


def test_the_mgf_as_a_formula():
    formula = xs.MNB(r, xs.PointMass(p)).mgf(t)
    assert sympy.simplify(xs.first_case(formula.diff(t).subs(t, 0))) == r / p
    assert formula.diff(t).subs({t: 0, p: 0, r: 1}) is sympy.nan
    formula = xs.MNB(r, xs.Beta(alpha, beta)).mgf(t).subs({r: 2, alpha: 3, beta: 4, t: -1})
    partial_sum = sum(bnb_pmf_fraction(k, 2, 3, 4) * math.exp(-k - 2) for k in range(50))
    assert float(formula) == pytest.approx(partial_sum, rel=1e-13)


def test_draws_never_overflow():
    d = failures("5/2", xs.Beta("1/200", 1))
    sample = d.rvs((50, 100), rng=np.random.default_rng(3))
    assert sample.shape == (50, 100) and all(type(k) is int and k >= 0 for k in sample.flat)
    for k in (10**6, 10**19, 10**100, 10**400):
        assert scipy.stats.binomtest(int((sample > k).sum()), 5000, float(d.sf(k))).pvalue > 1e-3


def test_draws_at_a_large_rate_keep_their_spread():
    d = failures(10**14, xs.PointMass("1/2"))
    scores = (d.rvs(5000, rng=0) - 10**14) / float(d.std())
    assert scipy.stats.kstest(scores, "norm").pvalue > 1e-3


@pytest.mark.parametrize(("size", "rng"), [(-1, 0), (1.5, 0), (3, "seed"), (3, -1)])
def test_bad_draws(size, rng):
    with pytest.raises(xs.DomainError, match=r"size|rng"):
        xs.MNB(1, xs.Beta(1, 1)).rvs(size, rng)


def test_the_plot_shows_the_probabilities():
    ax = matplotlib.figure.Figure().subplots()
    assert xs.MNB(1, xs.Beta(1, 1)).plot(ax) is ax
    assert [bar.get_height() for bar in ax.patches[:3]] == [1 / 2, 1 / 6, 1 / 12]
    assert "not shown" in ax.get_legend().get_texts()[0].get_text()
    wide = xs.MNB(50, xs.PointMass("1/1000")).plot(matplotlib.figure.Figure().subplots())
    y, height = wide.lines[0].get_data()
    assert np.trapezoid(height, y) == pytest.approx(0.998, abs=1e-4)


@pytest.mark.parametrize("count", ["trials", "failures"])
def test_a_moment_of_symbolic_order(count):
    k, d = sympy.Symbol("k"), xs.MNB(2, xs.Beta("7/2", 3), count)
    assert [d.moment(k).subs(k, n).doit() for n in range(5)] == d.moment(range(5))
    assert xs.Beta(2, 3).moment(k).subs(k, sympy.Rational(-5, 2)) == sympy.oo


def test_ties_with_irrational_shapes():
    law = xs.Beta(sympy.pi, 3 * sympy.pi)
    assert law.moment(1).rational() == Fraction(1, 4)
    assert failures(1, law).ppf(0.25) == 0


def test_the_plot_of_a_narrow_law_far_out():
    with xs.limits(terms=100_000):
        ax = xs.MNB(10**12, xs.PointMass(0.5)).plot(matplotlib.figure.Figure().subplots())
    y, height = ax.lines[0].get_data()
    assert np.trapezoid(height, y) == pytest.approx(1, abs=1e-3)


@settings(max_examples=25)
@given(shapes, shapes, shapes, st.lists(st.floats(0, 1), min_size=20, max_size=40), st.booleans())
def test_many_quantiles_are_what_each_is_alone(n, a, b, levels, point):
    d = failures(n, xs.PointMass(a / (a + b)) if point else xs.Beta(a + 1, b))
    levels += [float(d.cdf(2)), float(d.sf(3)), 0.5, 0.25]
    for function in (d.ppf, d.isf):
        assert function(levels) == [function(q) for q in levels]


def test_many_quantiles_on_steps():
    levels = np.array([[0.5, 0.75, 0.8, 0.9], [0.95, 0.96, 0.98, 0.99], [0, 1, 0.3, 0.7]])
    expected = [[1, 3, 4, 9], [19, 24, 49, 99], [1, math.inf, 1, 3]]
    assert xs.MNB(1, xs.Beta(1, 1)).ppf(levels).floats().tolist() == expected


@pytest.mark.parametrize("count", ["trials", "failures"])
@pytest.mark.parametrize("order", [8, 9, 30])
def test_a_high_moment_by_stirling_numbers(order, count):
    a, b = Fraction(95, 3), Fraction(7, 2)
    falling = [Fraction(1)]
    for i in range(order):
        falling.append(falling[-1] * (3 + i) * (b + i) / (a - 1 - i))
    raw = [sum(int(stirling(n, k)) * falling[k] for k in range(n + 1)) for n in range(order + 1)]
    shift = 3 * (count == "trials")
    truth = sum(math.comb(order, n) * shift ** (order - n) * x for n, x in enumerate(raw))
    assert xs.MNB(3, xs.Beta(a, b), count).moment(order) == truth


def test_a_moment_whose_fraction_would_fill_memory():
    # For r = 2 and a tiny p, pY has a Gamma(2) law, whose moment of order n is (n + 1)!.
    digits = xs.MNB(2, xs.PointMass("1e-20000")).moment(500).digits(10)
    assert Decimal(digits) == rounded(Fraction(math.factorial(501)), 10).scaleb(
        10**7, Context(Emax=10**8)
    )
