"""Tails and comparisons at huge shapes: each bound of the Taylor series, and all that uses them."""

import math
import random
from decimal import Decimal
from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest
from flint import arb, arb_poly, arb_series, ctx
from gmpy2 import mpq

import exactstat as xs
from exactstat.arith.arrays.ball import Ball
from exactstat.arith.arrays.estimates import Estimate
from exactstat.arith.arrays.tails import Tails
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.beta.second_routes import second_routes
from exactstat.beta.series import altham_expansion
from exactstat.beta.shapes import Shapes
from exactstat.distributions.quantiles.expansion import from_guess
from exactstat.distributions.quantiles.ratio import ratio_interval
from exactstat.special.incomplete_beta import beta_cdf_by_odds, narrow_beta
from exactstat.special.incomplete_gamma import gamma_tails, narrow_gamma, second_gamma_cdfs
from exactstat.special.narrow import pearson
from exactstat.special.narrow.arrays import narrow_tails
from exactstat.special.narrow.taylor import Taylor
from tests.differential import narrow
from tests.differential.narrow import law_of, less_by_masses, point, tails
from tests.differential.runner import compare
from tests.reference import (
    assert_digits,
    assert_encloses,
    assert_holds,
    ball,
    fraction,
    kinv_ball,
    nearest_double,
    rounded,
)

THIRD = F(1, 3)
SHAPES = [
    (10**6 + THIRD,),
    (10**20,),
    (10**7, 2 * 10**7),
    (10**20 + THIRD, 3 * 10**19),
    (10**6, 10**20 + THIRD),
    (10**40, 10**9),
]


@pytest.fixture(autouse=True)
def precision():
    pearson._kept_cell.cache_clear()
    with ctx.workprec(500):
        yield
    pearson._kept_cell.cache_clear()


def taylor(first, second=(0, 0, 0), kappa=0):
    return Taylor(tuple(map(mpq, first)), tuple(map(mpq, second)), mpq(kappa))


def narrow_law(shapes):
    return (narrow_gamma if len(shapes) == 1 else narrow_beta)(*map(mpq, shapes))


def by_cells(shapes, x):
    """With NaN in the rows that no cell serves."""

    def nothing(rest):
        return Tails(Ball(np.full(len(x.high), np.nan)).filled(), np.zeros(len(x.high), bool))

    return narrow_tails(narrow_law(shapes), Estimate(x), nothing)


@pytest.mark.parametrize(
    ("series", "at_one"),
    [
        (taylor(("1/3", 0, 0)), lambda: ball(THIRD).exp()),
        (taylor(("121/3", 0, 0)), lambda: ball(F(121, 3)).exp()),
        (taylor((0, 0, 0), ("241/3", 0, 0)), lambda: ball(F(241, 6)).exp()),
        (taylor(("1802/9", "1/3", 0)), lambda: arb(1.5) ** ball(F(1802, 3))),
        (
            taylor(("250/3", "1/3", "1/3000"), kappa="1/1000"),
            lambda: ball(THIRD).hypgeom_2f1(500, 500, 1000),
        ),
    ],
)
def test_the_error_of_the_coefficients(series, at_one):
    coefficients, places, error = series.terms(40)
    assert abs(int(sum(coefficients)) - at_one() * 2**places) < int(error) < 2 ** (places - 40)


@pytest.mark.parametrize("series", [taylor((1, "2/5", 0)), taylor((1, 0, "1/5"), kappa="1/2")])
def test_a_series_that_nears_a_singularity_is_not_summed(series):
    with pytest.raises(Imprecise):
        series.terms(40)


@pytest.mark.parametrize("centred", [False, True])
def test_the_mass_beyond_a_short_reach_is_counted(centred):
    """e^(-rw) has the mass 1/r, of which the series sees only a part."""
    assert_encloses(taylor((-2, 0, 0)).mass(100, centred=centred), arb(0.5))
    with pytest.raises(Imprecise):
        taylor(("-1/5", 0, 0)).mass(100, centred=centred)


@pytest.fixture(params=[-1, 1])
def spoil(request, monkeypatch):
    """Make the coefficients as wrong as a far larger bound allows, in short or in long series."""
    honest = Taylor.terms

    def spoiled(long, place=0):
        def terms(self, bits):
            coefficients, _, error = found = honest(self, bits)
            if (abs(self.first[0]) > 8) != long:
                return found
            coefficients = list(coefficients)
            coefficients[place] += request.param * (error << 30)
            return found._replace(coefficients=iter(coefficients), error=(error << 30) + error)

        monkeypatch.setattr(Taylor, "terms", terms)

    return spoiled


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("place", [0, 1])
def test_a_mass_carries_the_error_of_its_series(spoil, centred, place):
    spoil(long=True, place=place)
    assert_encloses(taylor((-100, 0, 0)).mass(80, centred=centred), 1 / arb(100))


def test_a_mass_carries_the_error_of_the_density_at_its_start(spoil):
    """exp(-3w - 10w²) is e⁻⁷ at -1, which is far less than its mass."""
    spoil(long=False, place=1)
    root = arb(10).sqrt()
    truth = (arb(289) / 40).exp() * arb.pi().sqrt() / (2 * root) * (-17 * root / 20).erfc()
    assert_encloses(taylor((-3, 0, 0), (-20, 0, 0)).mass(45, centred=True), truth)


@pytest.mark.parametrize("long", [False, True])
def test_a_cell_carries_the_errors_of_both_series(spoil, long):
    spoil(long)
    shapes = (10**12,)
    law, points = narrow_law(shapes), np.array([float(point(shapes, z)) for z in (-2.2, -1.3, 1.7)])
    truths = [tails(shapes, F(x))[0] for x in points]
    for x, truth in zip(points, truths, strict=True):
        assert_encloses(law.tail(mpq(x), False, 72), truth)
    assert_holds(by_cells(shapes, Ball(points)).side(False), truths)


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_both_tails_at_every_distance(shapes):
    law = law_of(shapes)
    for z in (0, -1e-4, 0.6, -1.1, 4, -25, 300):
        x = point(shapes, z)
        lower, upper = tails(shapes, x)
        for bits in (20, 72, 200):
            assert_encloses(law.cdf(x).node.enclosure(bits), lower, bits - 5)
            assert_encloses(law.sf(x).node.enclosure(bits), upper, bits - 5)


def test_a_thousand_digits():
    """A tail of a symmetric Beta law is one of Student's t, whose series is short."""
    n, gap = 10**20 + THIRD, F(1, 10**10)
    with ctx.workprec(3700):
        a, square = ball(n), ball(4 * gap * gap)
        scale = 2 * ball(gap) * ((a + 0.5).lgamma() - a.lgamma()).exp() / arb.pi().sqrt()
        term, series = arb(1), arb(0)
        for k in range(900):
            series, term = series + term / (2 * k + 1), term * (k + 1 - a) * square / (k + 1)
        assert_digits(xs.Beta(n, n).sf(F(1, 2) + gap), 0.5 - scale * series, 1000)


def test_irrational_shapes_and_points():
    shape, x = xs.Value(2).sqrt() * 10**18, xs.Value(2 * 10**36 + 10**27).sqrt()
    truth = tails((fraction(shape.bounds(80)[0]),), fraction(x.bounds(80)[0]))[1]
    assert_digits(xs.Gamma(shape).sf(x), truth)


@pytest.mark.parametrize("shapes", SHAPES[:5], ids=str)
@pytest.mark.parametrize("upper", [False, True])
def test_many_points(shapes, upper):
    scores = [*np.random.default_rng(0).normal(0, 2, 6), -37, 37]
    x = np.array([float(point(shapes, z)) for z in (*scores, 50)])
    found = by_cells(shapes, Ball(x)).side(upper)
    truths = [tails(shapes, F(y), 150)[upper] for y in x[:-1]]
    assert_holds(found.take(slice(-1)), truths)
    assert found.nearest()[:-1].tolist() == list(map(nearest_double, truths))
    assert np.isnan(found.high[-1])


def test_an_array_of_a_law_whose_mode_rounds_to_1():
    """With so large a numerator, df2/F is χ² to within far less than a double shows."""
    x = np.linspace(0.999, 1.001, 300)
    found = xs.FisherF(10**40, 10**6).cdf(x).floats()
    for i in (0, 150, 299):
        half = F(10**6, 2)
        assert found[i] == nearest_double(tails((half,), half / F(repr(x[i].item())))[1])


def test_a_ball_that_leaves_its_cell_has_no_bound():
    x = Ball(np.array([1e12, 1e12]), 0.0, np.array([0.0, 1e7]))
    assert by_cells((10**12,), x).known.unbounded().tolist() == [1]


@pytest.mark.parametrize("shape", [4000, 30_000, 10**6])
def test_the_rows_that_no_cell_serves_are_passed_on(shape):
    x = np.array([float(point((shape,), z)) for z in (-60, -9, 0.1, 2, 20, 60)])
    found = narrow_tails(narrow_law((shape,)), Estimate.exact(x), partial(gamma_tails, mpq(shape)))
    assert_holds(found.side(True), [arb(y).gamma_upper(shape, regularized=1) for y in x])


@pytest.mark.parametrize("shapes", [(10**7,), (10**7, 2 * 10**7), (10**20, 10**19)], ids=str)
def test_arrays_as_users_ask_for_them(shapes):
    x = np.array([float(point(shapes, z)) for z in np.linspace(-45, 45, 91)])
    found, law = {}, law_of(shapes)
    for method in ("cdf", "sf", "logcdf"):
        found[method] = getattr(law, method)(x).floats()
    digits = law.cdf(x).digits(25)
    for i in range(0, 91, 9):
        lower, upper = tails(shapes, F(repr(x[i].item())))
        log = (-upper).log1p() if upper < 0.5 else lower.log()
        assert [row[i] for row in found.values()] == list(map(nearest_double, (lower, upper, log)))
        assert Decimal(digits[i]) == rounded(lower, 25)


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
@pytest.mark.parametrize("q", ["0.3", "1e-30", "1e-2000"])
def test_quantiles(shapes, q):
    for upper, method in enumerate((law_of(shapes).ppf, law_of(shapes).isf)):
        ends = [tails(shapes, fraction(x))[upper] for x in method(q).bounds(55)]
        assert ends[upper] < ball(F(q)) < ends[1 - upper]


def test_a_quantile_carries_the_error_of_its_series(spoil):
    spoil(long=False)
    low, high = from_guess(
        xs.Beta(7, 1), mpq(10**6 + 1, 3 * 10**6), mpq(1, 3**7), False, 100
    ).bounds()
    assert low < mpq(1, 3) < high


@pytest.mark.parametrize("q", ["0.3", "1e-30", "1e-2000"])
@pytest.mark.parametrize("n", [10**8, 10**20, 10**40])
def test_discrete_quantiles(n, q):
    k = int(xs.Binomial(n, THIRD).ppf(q))
    assert tails((k, n - k + 1), THIRD)[1] < ball(F(q)) < tails((k + 1, n - k), THIRD)[1]
    k = int(xs.Poisson(n).isf(q))
    assert tails((k + 1,), F(n))[0] < ball(F(q)) < tails((k,), F(n))[0]


def test_many_searches_share_their_probes():
    """A geometric law has P(Y <= k) = 1 - (1 - p)^(k+1), and this one is too wide for a table."""
    p, levels = F(1, 10**9), [F(k * 37 % 101, 101) for k in range(1, 41)]
    steps = [(1 - ball(q)).log() / ball(1 - p).log() for q in levels]
    found = xs.NegativeBinomial(1, p).ppf(levels)
    assert list(map(int, found)) == [int(k.floor().unique_fmpz()) for k in steps]


def test_the_interval_of_a_ratio_at_huge_shapes():
    """V/U is then a ratio of two exponential variables, which is below x with chance x/(1 + x)."""
    law = xs.Beta(1, 10**22)
    low, high = ratio_interval(law, law, mpq(1, 2))
    assert (low.digits(8), high.digits(8)) == ("0.33333333", "3.0000000")


@pytest.mark.parametrize("delta", [200_001, 201_000, 210_000, 400_000])
def test_a_comparison_against_the_sum_of_masses(delta):
    shapes = 10**5 + THIRD, 2 * 10**5 + THIRD, 10**5 + THIRD, F(delta)
    first, second, truth = xs.Beta(*shapes[:2]), xs.Beta(*shapes[2:]), less_by_masses(*shapes)
    for bits in (20, 72, 150):
        assert_encloses(xs.prob_less(first, second).node.enclosure(bits), truth, bits - 5)
        assert_encloses(xs.prob_less(second, first).node.enclosure(bits), 1 - truth, bits - 5)


def less_by_polynomials(a, b, c, d):
    """Both densities as Taylor polynomials, over 17 standard deviations each way."""
    centre = F(a + c) / (a + b + c + d)
    x, radius = ball(centre), ball(point((a, b), 17) - point((a, b), 0))
    cap, ctx.cap = ctx.cap, 1200
    try:
        w, densities = arb_series([0, radius]), []
        for p, q in (map(ball, pair) for pair in ((a, b), (c, d))):
            log = (p - 1) * (x + w).log() + (q - 1) * (1 - x - w).log()
            log += (p + q).lgamma() - p.lgamma() - q.lgamma()
            densities.append(arb_poly((radius * log.exp()).coeffs()))
    finally:
        ctx.cap = cap
    below = densities[0].integral()
    both = ((below - below(-1)) * densities[1]).integral()
    return both(1) - both(-1)


@pytest.mark.parametrize("n", [10**12, 9 * 10**19])
def test_a_comparison_of_huge_shapes(n):
    a, b, c, d = n + THIRD, 2 * n, n + 3 * math.isqrt(n), 2 * n + F(1, 7)
    with ctx.workprec(2500):
        truth = less_by_polynomials(a, b, c, d)
        assert_digits(xs.prob_less(xs.Beta(a, b), xs.Beta(c, d)), truth)
        square = sum(ball(x).lgamma() for x in (a, b, c, d))
        square -= ball(a + b).lgamma() + ball(c + d).lgamma()
        exponents = [x - 1 for x in (a, b, c, d)]
        assert_digits(xs.kinv(*exponents).log(), truth.log() + square, 45)
        ((name, second),) = second_routes(Shapes(*map(mpq, (a, b, c, d)))).items()
        assert name == "trapezoids"
        assert_digits(second.log(), truth.log() + square, 40)


@pytest.mark.parametrize("odds", [F(1, 100), 3, 30, 3000])
def test_a_law_next_to_1_with_a_small_shape_there(odds):
    """The series at 1/4 has a ratio of 1 - 1/300 here."""
    a, b, c, d = 300 * odds + F(3001, 3), F(5, 2), 3 * 10**9 + THIRD, 10**7 + THIRD
    by_series = xs.kinv(a - 1, b - 1, c - 1, d - 1, method="series")
    with xs.limits(terms=10_000):
        found = xs.kinv(a - 1, b - 1, c - 1, d - 1).log().digits(40)
    assert found == by_series.log().digits(40)


@pytest.mark.parametrize("shapes", [(30, F(5, 2), F(7, 3), 9), (F(5, 2), 30, 9, F(7, 3))], ids=str)
def test_althams_sum_may_be_cut_anywhere(shapes):
    truth = kinv_ball(*[x - 1 for x in shapes])
    for terms in range(8, 14):
        assert_encloses(altham_expansion(Shapes(*map(mpq, shapes)), terms).enclose(100), truth)


def test_althams_sum_where_its_remainder_is_many_terms():
    shapes = 10**4, 10**4 - THIRD, 10**4 - THIRD, 10**4
    formula = altham_expansion(Shapes(*map(mpq, shapes)), 3)
    found = formula.over_gammas(Shapes(*map(mpq, shapes)).square()).enclose(60)
    assert_encloses(found, less_by_masses(*shapes))


@pytest.mark.parametrize("z", [-200, -1, 0, 0.5, 200])
def test_the_second_routes(z):
    for shapes, routes in (((10**15,), second_gamma_cdfs), ((10**15, 10**9), beta_cdf_by_odds)):
        x = point(shapes, z)
        (lower,) = routes(*map(mpq, (*shapes, x))).values()
        assert_digits(1 - lower if z > 0 else lower, tails(shapes, x)[z > 0])


@pytest.mark.parametrize("family", [narrow.huge_shapes, narrow.huge_comparisons])
def test_random_cases(family):
    rng = random.Random(0)
    for _ in range(10):
        assert all([compare(value, truth, rng) for _, value, truth in family(rng)])


def test_the_work_does_not_grow_with_the_shapes():
    n, root = 10**20, 10**10
    arms = [xs.Beta(n, 2 * n), xs.Beta(n + root, 2 * n)]
    normal = (1 + math.erf(1 / math.sqrt(6))) / 2  # the two differ by 1/√3 standard deviations
    with xs.limits(terms=20_000):
        assert float(xs.prob_less(*arms)) == pytest.approx(normal, abs=1e-9)
        loss = xs.expected_loss(arms)
        assert 0 < float(loss[1]) < float(loss[0]) < 1e-10
        z = (1 + math.erf(math.sqrt(8 / 3))) / 2  # and here the variance is 3n/16
        law = xs.Hypergeometric(4 * n, 2 * n, n)
        assert float(law.cdf(n // 2 + root)) == pytest.approx(z, abs=1e-9)


def test_a_series_past_the_limit_is_refused():
    with xs.limits(terms=100), pytest.raises(xs.TooLarge, match="Taylor series"):
        float(xs.Gamma(10**15).cdf(10**15))
