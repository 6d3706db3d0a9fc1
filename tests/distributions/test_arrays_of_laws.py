"""Arrays in which every argument varies, against Arb and against each entry taken by itself."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq

import exactstat as xs
from exactstat.arith.arrays import sums
from exactstat.arith.arrays.ball import Ball
from exactstat.arith.arrays.elementary import exp
from exactstat.arith.arrays.estimates import Estimate
from exactstat.beta.arrays import estimated_integral, order_tails
from exactstat.beta.shapes import Shapes
from exactstat.special.incomplete_beta import beta_tails
from exactstat.special.incomplete_gamma import gamma_tails
from exactstat.special.record import FUNCTIONS
from tests.test_bounds import assert_holds

SIZE = 60


@pytest.fixture(autouse=True)
def precise():
    with ctx.workprec(600):
        yield


def spread(rng, low, high, size=SIZE):
    """Log-uniform, and whole or a half in one entry of three."""
    x = np.exp(rng.uniform(np.log(low), np.log(high), size))
    return np.where(rng.random(size) < 1 / 3, np.ceil(2 * x) / 2, x)


def counts(rng, high):
    return np.floor(spread(rng, 0.3, high)).astype(int)


def shapes(rng, count):
    return [spread(rng, 1e-3, 3e3) for _ in range(count)]


LAWS = {
    "beta": lambda g: xs.Beta(*shapes(g, 2)),
    "beta, one fixed": lambda g: xs.Beta("7/3", *shapes(g, 1)),
    "gamma": lambda g: xs.Gamma(*shapes(g, 2)),
    "chi2": lambda g: xs.ChiSquared(*shapes(g, 1)),
    "normal": lambda g: xs.Normal(g.normal(size=SIZE), *shapes(g, 1)),
    "t": lambda g: xs.StudentT(*shapes(g, 1)),
    "f": lambda g: xs.FisherF(*shapes(g, 2)),
    "poisson": lambda g: xs.Poisson(*shapes(g, 1)),
    "binomial": lambda g: xs.Binomial(counts(g, 3000), g.random(SIZE)),
    "beta-binomial": lambda g: xs.Binomial(counts(g, 300), xs.Beta(*shapes(g, 2))),
    "nb": lambda g: xs.NegativeBinomial(*shapes(g, 1), g.random(SIZE)),
    "nb by mean": lambda g: xs.NegativeBinomial(*shapes(g, 1), mean=spread(g, 0.1, 300)),
    "nb by logit": lambda g: xs.NegativeBinomial(*shapes(g, 1), logit=g.normal(size=SIZE)),
    "trials": lambda g: xs.MNB(1 + counts(g, 9), xs.Beta(spread(g, 2, 30), spread(g, 0.1, 30))),
}
# These are worked out one by one.
SINGLY = {
    "hypergeometric": lambda g: xs.Hypergeometric(100, counts(g, 90), counts(g, 90)),
    "mixture": lambda g: xs.MNB(1 + counts(g, 9), xs.Discrete({"1/3": 1, "1/2": 1})),
}


@pytest.mark.parametrize("name", LAWS | SINGLY)
def test_every_method_gives_the_doubles_of_single_calls(name):
    rng = np.random.default_rng(len(name))
    laws = (LAWS | SINGLY)[name](rng)
    density = "pmf" if hasattr(laws, "pmf") else "pdf"
    x = np.nan_to_num(laws.rvs(rng=rng).astype(float), posinf=1.0).clip(-1e6, 1e6)
    x[:5] = 0, -1, 1, 2.5, 40
    for method in density, "cdf", "sf", f"log{density}", "logcdf", "logsf":
        together = getattr(laws, method)(x)
        alone = [float(getattr(law, method)(y)) for law, y in zip(laws, x.tolist(), strict=True)]
        assert together.floats().tolist() == alone
        if name in LAWS:
            with np.errstate(all="ignore"):
                settled = together._table._estimate(np.arange(SIZE)).nearest()
            assert np.isfinite(settled).mean() > 0.5


def test_an_array_of_laws_is_still_its_laws():
    alphas = np.arange(1, 61)
    laws = xs.Beta(alphas, [[1], [2.5]])
    cdfs = laws.cdf("1/2")
    alphas[:] = 7
    assert laws[1, 3] == xs.Beta(4, 2.5) and laws[0, 5:][1] == xs.Beta(7, 1)
    assert cdfs[0].rationals() == [mpq(1, 2**n) for n in range(1, 61)]
    assert cdfs.floats()[0].tolist() == [0.5**n for n in range(1, 61)]
    assert laws[0, ::-1].cdf(0.5).floats().tolist() == [0.5**n for n in range(60, 0, -1)]
    assert pickle.loads(pickle.dumps(laws)) == laws
    assert r"\alpha" in cdfs[0, :3].latex() and "3.0" not in cdfs[0, :3].latex()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: xs.Beta(x - 0.5, 1), r"alpha = -0.5: must be greater than 0, at \[0\]"),
        (lambda x: xs.Binomial(x / 2, 0.5), r"n = 0.5: must be a whole number.*at \[1\]"),
        (lambda x: xs.Binomial(3, x / 58), r"p = 1.01.*: must lie between 0 and 1, at \[59\]"),
        (lambda x: xs.Poisson(np.where(x == 7, np.nan, x)), r"mean = nan.*at \[7\]"),
        (lambda x: xs.Poisson(x).cdf(np.where(x == 7, np.nan, x)), r"y = nan.*at \[7\]"),
        (lambda x: xs.kinv(5 - x, 1, 1, 1), r"a = -1.0: must be greater than -1.*at \[6\]"),
        (lambda x: xs.evaluate("betainc_regularized(2, 3, 0, x)", x=x / 58), r"at \[59\]"),
        (lambda x: xs.evaluate("betainc_regularized(a, 3, 0, 0.1)", a=x - 0.5), r"at \[0\]"),
        (lambda x: xs.evaluate("lowergamma(a, 3)", a=x - 0.5), r"at \[0\]"),
    ],
)
def test_a_wrong_entry_is_named(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call(np.arange(60.0))


@pytest.mark.parametrize(
    "formula",
    [
        "betainc_regularized(a, b, 0, x)",
        "betainc_regularized(a, b, x, 1)",
        "betainc(a, b, 0.2, x)",
        "betainc(2, 3, 0.2, x)",
        "lowergamma(a, b)/gamma(a)",
        "uppergamma(a, b*x)",
        "Kinv(a, b, x, 2)",
    ],
)
def test_a_formula_gives_the_doubles_of_single_calls(formula):
    rng = np.random.default_rng(3)
    a, b, x = spread(rng, 0.01, 100), spread(rng, 0.01, 100), rng.random(SIZE)
    together = xs.evaluate(formula, a=a, b=b, x=x)
    alone = [float(xs.evaluate(formula, a=p, b=q, x=y)) for p, q, y in zip(a, b, x, strict=True)]
    assert together.floats().tolist() == alone
    assert np.isfinite(together._table._estimate(np.arange(SIZE)).nearest()).mean() > 0.5


def test_kinv_gives_the_doubles_of_single_calls():
    exponents = [x - 1 for x in shapes(np.random.default_rng(4), 4)]
    alone = [float(xs.kinv(*row)) for row in zip(*exponents, strict=True)]
    assert xs.kinv(*exponents).floats().tolist() == alone


@pytest.fixture(params=[None, (-13.0, -13.0), (-4.0, -9.0), (1.0, -70.0), (-90.0, -90.0)])
def any_plan(request, monkeypatch):
    """So that the part left out, the part in doubles and the part in balls each set the error."""
    if request.param:
        monkeypatch.setattr(sums, "_IN_DOUBLES", request.param[0])
        monkeypatch.setattr(sums, "_NEGLIGIBLE", request.param[1])
    with np.errstate(all="ignore"):
        yield


def assert_mostly_holds(found, truths):
    bounded = np.setdiff1d(np.arange(len(truths)), found.unbounded())
    assert len(bounded) > len(truths) / 2
    assert_holds(found.take(bounded), [truths[i] for i in bounded])


def test_the_balls_of_the_incomplete_beta_function_hold(any_plan):
    rng = np.random.default_rng(5)
    a, b = spread(rng, 1e-3, 300, 150), spread(rng, 1e-3, 300, 150)
    x = rng.beta(a / 3 + 1, b / 3 + 1)
    point = Estimate.exact(x)
    found = beta_tails(Estimate.exact(a), Estimate.exact(b), point, 1 - point)
    rows = zip(a, b, x, strict=True)
    assert_mostly_holds(found.side(False), [arb(y).beta_lower(p, q, True) for p, q, y in rows])


def test_the_balls_of_the_incomplete_gamma_function_hold(any_plan):
    rng = np.random.default_rng(6)
    a = spread(rng, 1e-3, 300, 150)
    x = 3 * rng.gamma(a / 3 + 1)
    found = gamma_tails(Estimate.exact(a), Estimate.exact(x)).side(True)
    assert_mostly_holds(found, [arb(y).gamma_upper(p, True) for p, y in zip(a, x, strict=True)])


def test_the_balls_of_the_ordered_integral_hold(any_plan):
    """With a whole γ, the inner integral is a polynomial in u times (1 - u)^δ."""
    rng = np.random.default_rng(7)
    rows = [
        spread(rng, 0.01, 90),
        spread(rng, 0.01, 90),
        1.0 + counts(rng, 60),
        spread(rng, 0.01, 90),
    ]

    def beta(p, q):
        return p.gamma() * q.gamma() / (p + q).gamma()

    def probability(a, b, c, d):
        terms = [d.rising(i) / arb.fac_ui(i) * beta(a + i, b + d) for i in range(int(float(c)))]
        return sum(terms) / beta(a, b)

    exact = [list(map(arb, row)) for row in zip(*rows, strict=True)]
    given = Shapes(*map(Estimate.exact, rows))
    assert_mostly_holds(order_tails(given).side(False), [probability(*x) for x in exact])
    integrals = [probability(*x) * beta(*x[:2]) * beta(*x[2:]) for x in exact]
    assert_mostly_holds(estimated_integral(given), integrals)


def test_a_shape_just_above_a_whole_number_keeps_its_last_ratio():
    b, x = mpq(3) + mpq(1, 3 * 10**9), np.linspace(0.5, 0.85, 40)
    ratio = sums.Ratios([Estimate.of(1 - b).plain()], [], Ball(-x))
    truths = [arb(y) / (3 * 10**9) for y in x.tolist()]
    assert_holds(Ball(step := ratio.in_doubles(2.0), 0.0, step * ratio.rounding), truths)


@np.errstate(all="ignore")
def test_a_reciprocal_near_underflow_has_a_true_bound_or_none():
    x = 1.1 * 2.0 ** np.arange(700, 1000)
    assert_mostly_holds((1 / Estimate.exact(x)).ball(), [1 / arb(y) for y in x.tolist()])


@np.errstate(all="ignore")
def test_huge_gamma_factors_cancel_without_loss():
    rng = np.random.default_rng(8)
    a, b = spread(rng, 1e-3, 1e13), spread(rng, 1e-3, 100)
    found = FUNCTIONS["beta"].estimate(Estimate.exact(a), Estimate.exact(b)).logarithm()
    pairs = zip(map(arb, a), map(arb, b), strict=True)
    assert_holds(found, [p.lgamma() + q.lgamma() - (p + q).lgamma() for p, q in pairs])
    assert found.error.max() < 2.0**-50


def test_a_sum_is_exact_only_for_two_doubles():
    x = Estimate.exact(np.array([1 - 2.0**-53, 1e-40]))
    assert not (1 - x).factor.error.any()
    # 1 + 1e-20 + 1e-40 needs three doubles.
    high, low, error, _ = (Estimate.exact(np.array([1e-20])) + 1 + x[1:]).factor
    truth = 1 + Fraction(1e-20) + Fraction(1e-40)
    assert 0 < abs(Fraction(high[0]) + Fraction(low[0]) - truth) <= error[0]


def test_a_power_far_below_the_doubles_is_still_bounded():
    with np.errstate(all="ignore"):
        ball = exp(Ball(np.array([-1e200, -3e11, -1e5, -5.0]), 0.0, np.array([1e180, 0, 2e5, 1])))
    assert ball.unbounded().tolist() == [2, 3]
    assert ball.nearest()[:2].tolist() == [0, 0]
    tails = xs.Gamma(np.full(100, 2.5)).cdf(np.full(100, 1e15))
    assert (tails.floats() == 1).all()


def test_a_huge_count_is_the_number_that_it_prints_as():
    """The double 1e23 is 10^23 - 2^23."""
    p = np.linspace(0.1, 0.9, SIZE)
    found = xs.Binomial(np.full(SIZE, 1e23), p).logpmf(0).floats()
    assert found.tolist() == [float(10**23 * (1 - arb(x)).log()) for x in p.tolist()]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_point_that_cancels_is_on_its_own_side_of_the_support(sign):
    two, three, six = (xs.Value(n).log() for n in (2, 3, 6))
    alphas, point = np.arange(1, SIZE + 1) / 128, two + three - six + Fraction(sign, 10**60)
    truths = [float((arb(10) ** -60) ** a) if sign > 0 else 0 for a in alphas.tolist()]
    assert xs.Beta(alphas, 1).cdf(point).floats().tolist() == truths
    assert xs.Beta(1, alphas).sf(1 - point).floats().tolist() == truths


def test_a_fixed_zero_may_be_the_base_of_a_power():
    n = np.arange(SIZE)
    assert xs.Binomial(n, 0).pmf(0).floats().tolist() == [1] * SIZE
    assert xs.Binomial(n, 1).pmf(3).floats().tolist() == (n == 3).tolist()
    assert xs.NegativeBinomial(n + 1, 1).logpmf(0).floats().tolist() == [0] * SIZE
    assert xs.evaluate("a**n", a=0, n=n).floats().tolist() == (n == 0).tolist()


def test_a_fixed_parameter_may_be_a_symbol():
    m, n = sympy.Symbol("m", positive=True), np.arange(1, SIZE + 1)
    assert sympy.simplify(xs.NegativeBinomial(n, mean=m).pmf(0)[1] - (2 / (2 + m)) ** 2) == 0
    assert sympy.simplify(xs.NegativeBinomial(m, mean=n).pmf(0)[1] - (m / (m + 2)) ** m) == 0


@pytest.mark.parametrize(
    "call", [lambda x: xs.Beta(xs.Beta(x, 1), 1), lambda x: xs.MNB(2, xs.Gamma(x))]
)
def test_laws_in_the_wrong_place_are_refused(call):
    with pytest.raises(xs.DomainError, match=r"must be a .*at \[0\]"):
        call(np.arange(1, SIZE + 1))


@pytest.mark.filterwarnings("error")
def test_extreme_parameters_give_no_warning():
    extremes = np.geomspace(1e-300, 1e308, SIZE)
    assert xs.NegativeBinomial(2, logit=-extremes).shape == (SIZE,)
    assert xs.NegativeBinomial(extremes, mean=extremes).shape == (SIZE,)
    assert xs.FisherF(extremes, 1).shape == (SIZE,)


def test_the_heading_does_not_depend_on_the_number_of_laws():
    for count in 2, SIZE:
        laws = xs.Poisson(np.arange(count) + 1)
        assert "P(Y" in laws.cdf([[1], [2]])[0, :2].latex()
        assert "cdf" in laws.cdf(1)[:2].latex()


@pytest.mark.parametrize("name", ["beta", "beta, one fixed", "gamma", "chi2", "normal", "t", "f"])
@pytest.mark.parametrize("method", ["ppf", "isf"])
def test_quantiles_together_are_those_taken_alone(name, method):
    rng = np.random.default_rng(5)
    law, q = LAWS[name](rng), rng.random(SIZE)
    q[:6] = 0, 1, 0.5, 1e-30, 1 - 1e-15, 0.975
    for quantiles in getattr(law, method)(q), getattr(law, method)(0.025):
        with np.errstate(all="ignore"):
            balls = quantiles._table._estimate(np.arange(SIZE))
        assert len(balls.unbounded()) < 0.7 * SIZE
        for i, x in enumerate(balls.enclosures()):
            if x:
                (low, high), (least, most) = x.bounds(), quantiles._table.entry(i).bounds(30)
                assert low <= least <= most <= high


def test_many_quantiles_of_one_law():
    """The cdf of Beta(3, 1) is x³."""
    q = np.random.default_rng(1).integers(1, 10**6, 300) / 10**6
    roots = [float(arb(repr(x)).root(3)) for x in q.tolist()]
    assert xs.Beta(3, 1).ppf(q).floats().tolist() == roots
    for law in xs.Beta(3, 1), xs.Beta(np.full(300, 3), 1):
        with pytest.raises(xs.DomainError, match=r"1\.5"):
            law.ppf(np.where(np.arange(300) == 77, 1.5, q))


def test_a_poor_guess_proves_no_quantile(monkeypatch):
    q, near = np.linspace(0.01, 0.99, 50), xs.Gamma._near_quantile
    expected = [float(-(1 - arb(repr(x))).log()) for x in q.tolist()]
    for error in 1e-3, 1e-7, 1e-8, -1e-8:
        monkeypatch.setattr(xs.Gamma, "_near_quantile", lambda *x, e=error: near(*x) * (1 + e))
        assert xs.Gamma(1).ppf(q).floats().tolist() == expected


def test_a_log_likelihood_is_summed_from_balls():
    x = np.random.default_rng(2).integers(1, 10**6, 500) / 10**6
    x[7] = 0.5  # where the density is 1, which no ball settles
    truth = sum((2 * arb(repr(v))).log() for v in x.tolist())
    logs = xs.Beta(2, 1).logpdf(x)
    assert logs.sum().digits(15) == truth.str(15, radius=False)
    assert logs._table._enclosures[1]
    assert logs.sum().digits(30) == truth.str(30, radius=False)
    assert xs.Beta(2, 1).logpdf(np.append(x, 2)).sum().digits(15) == "-inf"


def test_an_array_with_no_axes_may_be_changed_after_the_call():
    n, one, half = np.arange(1, SIZE + 1), np.array(1), np.array(0.5)
    cdfs, integrals = xs.Beta(n, one).cdf(half), xs.kinv(n, 0, 0, one)
    before = [float(xs.kinv(a, 0, 0, 1)) for a in n]
    one[()], half[()] = 7, 0.1
    assert cdfs.floats().tolist() == (0.5**n).tolist() and cdfs[1] == mpq(1, 4)
    assert integrals.floats().tolist() == before


def test_a_point_is_not_paired_with_a_parameter_of_another_label():
    a = pd.Series([1, 2, 3], index=list("uvw"))
    x = pd.Series([0.5, 0.5, 0.25], index=list("wvu"))
    with pytest.raises(xs.DomainError, match="has labels of alpha"):
        xs.Beta(a, 1).cdf(x)
    with pytest.raises(xs.DomainError, match="labels of"):
        xs.Binomial(a[::-1], xs.Beta(a, 1))
    assert xs.Beta(a, 1).cdf(x.sort_index()) == [0.25, 0.25, 0.125]


def test_a_flat_density_at_many_points():
    x = np.linspace(-0.5, 1.5, 101)
    is_inside = (x >= 0) & (x <= 1)
    assert (xs.Beta(1, 1).pdf(x).floats() == is_inside).all()
    assert (xs.Beta(1, 1).logpdf(x).floats() == np.where(is_inside, 0, -np.inf)).all()
