"""What is particular to each family. `test_conformance.py` has what they share."""

import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import scipy.stats
import sympy
from flint import arb, ctx
from sympy.abc import a, b, k, n, r, u, x

import exactstat as xs
from tests.reference import assert_digits, ball
from tests.tex import compiled, needs_tex


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (xs.Gamma("1/2").sf(10**6), "1.86003704863232337090847e-434298"),
        (xs.Poisson(4.4e-11).sf(1754), "5.23198933283993193044493e-23110"),
        (xs.Normal().logsf(40), "-804.608442013753788166607"),
        (xs.StudentT(3).sf(10**10), "1.10265779084358409898296e-30"),
        (xs.Binomial(200, xs.Beta(1e8, 1e8)).sf(199), "6.22363449806931132315402e-61"),
        (xs.Binomial(1000, xs.Beta(5e18, 5e18)).logpmf(500), "-3.67991899209412939172327"),
        (xs.NegativeBinomial(10**10, mean=1e-8).logpmf(1), "-18.4206807539523654522214"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_values_from_arb(value, expected):
    assert value.digits(24) == expected


def test_the_slope_of_a_negative_binomial_in_r():
    slope = xs.NegativeBinomial(r, "1/4").logpmf(3).diff(r)
    assert xs.evaluate(slope, r="5/2").digits(24) == "-0.478357853183382682326528"


def test_a_rate_a_mean_and_a_deviation():
    at = np.linspace(0.1, 9, 60)
    pairs = [
        (xs.Gamma(2.5, rate=0.7), scipy.stats.gamma(2.5, scale=1 / 0.7)),
        (xs.Gamma(1, rate=3), scipy.stats.expon(scale=1 / 3)),
        (xs.Normal(3, sd=1.5), scipy.stats.norm(3, 1.5)),
    ]
    for law, peer in pairs:
        for method in ("pdf", "logpdf", "cdf", "sf"):
            assert getattr(law, method)(at).floats() == pytest.approx(getattr(peer, method)(at))
        assert law.isf([0.01, 0.7]).floats() == pytest.approx(peer.isf([0.01, 0.7]))
        assert law.moment([1, 2, 5]).floats() == pytest.approx([peer.moment(j) for j in (1, 2, 5)])
        assert scipy.stats.kstest(law.rvs(2000, rng=0), peer.cdf).pvalue > 0.001


def test_moments_that_diverge_or_do_not_exist():
    assert xs.StudentT(2).var() == xs.StudentT(4).kurtosis() == xs.FisherF(3, 2).mean() == math.inf
    assert xs.StudentT(2).mean() == 0 and xs.StudentT(5).moment([2, 3, 4]) == [F(5, 3), 0, 25]
    for call in (xs.StudentT(1).mean, xs.StudentT(3).skewness, lambda: xs.StudentT(4).moment(5)):
        with pytest.raises(xs.DomainError, match="both tails diverge"):
            call()
    with pytest.raises(xs.DomainError, match="a > 1"):
        xs.evaluate(xs.StudentT(a).mean(), a=1)


LAWS = [
    *[xs.Gamma("7/3", 2), xs.ChiSquared(3), xs.Normal(1, 2), xs.StudentT(5), xs.FisherF(3, 10)],
    *[
        xs.Binomial(3, "1/3"),
        xs.Binomial(3, xs.Beta(2, 3)),
        xs.Poisson(3),
        xs.Hypergeometric(4, 2, 3),
    ],
    *[
        xs.NegativeBinomial(3, "1/4"),
        xs.NegativeBinomial(2, mean=3),
        xs.NegativeBinomial(2, logit=1),
    ],
]


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_a_moment_of_any_order_has_a_formula(law):
    formula = law.moment(k)
    for order in (0, 1, 2, 4, 6):
        assert xs.evaluate(formula, k=order).digits(20) == law.moment(order).digits(20)


MIXING = [
    xs.Moments([F(1, j + 1) for j in range(7)]),
    xs.Discrete({0: 1, "1/3": 2, 1: 1}),
    xs.Mixture([(1, xs.PointMass("1/4")), (2, xs.Beta(2, 3))]),
    xs.Density(sympy.Piecewise((2, u > 0.5), (0, True))),
    xs.PointMass(0),
    xs.PointMass(1),
]


@pytest.mark.parametrize("mixing", MIXING, ids=lambda law: type(law).__name__)
def test_a_binomial_takes_any_mixing_law(mixing):
    law, ys = xs.Binomial(6, mixing), range(7)
    masses = [math.comb(6, y) * mixing.joint_moment(y, 6 - y).rational() for y in ys]
    lower = np.cumsum(masses).tolist()
    assert law.pmf(ys).rationals() == masses == [law.pmf(y).rational() for y in ys]
    assert law.cdf(ys).rationals() == lower == [1 - law.sf(y).rational() for y in ys]
    assert law.moment(9) == sum(y**9 * mass for y, mass in enumerate(masses))
    for y, step in enumerate(lower):
        assert not masses[y] or law.ppf(step) == y
    assert law.sf(2) == xs.MNB(3, mixing).cdf(6)
    assert abs(law.rvs(2000, rng=0).mean() - float(law.mean())) < 0.25
    if hasattr(mixing, "cdf"):
        assert xs.evaluate(xs.Binomial(n, mixing).sf(2), n=6) == law.sf(2)


def test_a_long_table_of_a_bounded_law():
    for law in (
        xs.Binomial(20_000, 0.3),
        xs.Binomial(20_000, xs.Beta(0.3, 1)),
        xs.Hypergeometric(10**5, 9000, 20_000),
    ):
        at = np.arange(-1, int(law.ppf(1)) + 2)
        for method in (law.pmf, law.logpmf, law.cdf, law.logsf):
            picks = [*range(0, len(at), 1900), 8192, 8193, 8194, -3, -2, -1]
            assert method(at).floats()[picks].tolist() == [float(method(y)) for y in at[picks]]


def test_the_forms_of_a_negative_binomial_are_exact():
    assert xs.NegativeBinomial("5/2", mean=0.1).mean() == F(0.1)
    assert xs.NegativeBinomial(3, logit=0).sf(4) == xs.NegativeBinomial(3, "1/2").sf(4)
    with ctx.workprec(300):
        odds = arb(-(10**5)).exp()
        assert_digits(xs.NegativeBinomial(3, logit=10**5).logpmf(0), -3 * odds.log1p())
        assert_digits(xs.NegativeBinomial(3, logit=10**5).var(), 3 * odds * (1 + odds))
        assert_digits(xs.NegativeBinomial("5/2", logit=-(10**5)).cdf(0), odds ** ball("5/2"))
    for wrong, text in (({}, "not none"), ({"p": 0.5, "mean": 1}, "not p and mean")):
        with pytest.raises(xs.DomainError, match=text):
            xs.NegativeBinomial(3, **wrong)


def test_laws_of_one_point():
    laws = [
        xs.Poisson(0),
        xs.Binomial(0, 0.3),
        xs.NegativeBinomial(2, mean=0),
        xs.Hypergeometric(5, 0, 3),
    ]
    for law in [*laws, xs.Hypergeometric(0, 0, 0)]:
        assert law.pmf(range(-1, 5)) == [0, 1, 0, 0, 0, 0] and law.sf(range(-1, 5)) == [1, *[0] * 5]
        assert law.ppf([0, 0.5, 1]) == [0, 0, 0] and law.var() == 0 and not law.rvs(3).any()
    with pytest.raises(xs.DomainError, match="drawn = 6: must be at most total, which is 5"):
        xs.Hypergeometric(5, 2, 6)


def test_a_quantile_is_right_on_a_step_far_from_0():
    law, tiny = xs.Binomial(5000, "1/2"), F(1, 10**2000)
    step = law.cdf(2480).rational()
    assert law.ppf([step - tiny, step, step + tiny]) == [2480, 2480, 2481]


def test_parameters_broadcast_as_in_scipy():
    shapes, rates, at = np.array([[1.5], [4]]), [1, 2, 3], np.arange(1, 51).reshape(50, 1, 1) / 8
    laws, peer = xs.Gamma(shapes, rate=rates), scipy.stats.gamma(shapes, scale=1 / np.array(rates))
    assert laws.shape == (2, 3) and laws[1, 2] == xs.Gamma(4, 3) and laws[0].shape == (3,)
    assert laws.sf(at).floats() == pytest.approx(peer.sf(at))
    assert laws.ppf(q=[0.1, 0.5, 0.9]).floats() == pytest.approx(peer.ppf([0.1, 0.5, 0.9]))
    assert laws.var().floats() == pytest.approx(peer.var())
    assert laws.rvs((3000, 2, 3), rng=0).mean(axis=0) == pytest.approx(peer.mean(), rel=0.06)
    assert laws.rvs().shape == (2, 3) and pickle.loads(pickle.dumps(laws)) == laws
    assert len(laws.plot().get_legend().get_texts()) == 6
    assert xs.Poisson([]).pmf(1).shape == (0,)


def test_mixing_laws_broadcast():
    laws = xs.MNB([[1], [2]], xs.Beta([2, 3], 1))
    assert laws.pmf(3)[1] == [xs.MNB(2, xs.Beta(alpha, 1)).pmf(3) for alpha in (2, 3)]
    assert laws.mixing.alpha == [[2, 3], [2, 3]] and laws[0].posterior(3) == xs.Beta([3, 4], 3)
    assert xs.Binomial(2, xs.PointMass(["1/2", "1/4"])).mean() == [1, F(1, 2)]
    assert xs.Binomial(2, [xs.Beta(1, 3), "1/2"]).mean() == [F(1, 2), 1]
    assert xs.first_case(xs.Gamma([a, b]).mean()) == [a, b]
    assert xs.evaluate(xs.Gamma([1, 2]).sf([[1], [x]])[1][0], x=3) == xs.Gamma(1).sf(3)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: xs.Beta([1, -2], 3), r"alpha = -2: must be greater than 0, at \[1\]"),
        (lambda: xs.Beta([1, 2], [1, 2, 3]), r"alpha \(2,\), beta \(3,\) must broadcast"),
        (lambda: xs.Poisson([1, 2]).pmf([1, 2, 3]), r"parameters \(2,\), y \(3,\) must broadcast"),
        (lambda: xs.Poisson([1, 2]).rvs(3), r"size = 3: must be a shape to which"),
        (lambda: xs.StudentT([3, 1]).mean(), r"both tails diverge, at \[1\]"),
        (lambda: xs.Gamma([[1, 2], [3]]), "shape must have rows of one shape"),
        (lambda: 1 / xs.Values([1, 0]), r"zero, at \[1\]"),
        (lambda: xs.Values([1, 0]).sum(1), "axis = 1"),
    ],
)
def test_a_wrong_array_is_named(call, text):
    with pytest.raises(xs.DomainError, match=text):
        call()


def test_values_have_arithmetic_and_sums():
    thirds = xs.Values([[1, 2], [4, 5]]) / 3
    assert 1 - thirds * np.array([3, 6]) == [[0, -3], [-3, -9]]
    assert (abs(-thirds) ** 2)[0] == [F(1, 9), F(4, 9)] == F(1, 3) ** xs.Values([2, 2]) * [1, 4]
    assert thirds.sum() == np.sum(thirds) == 4 and thirds.sum(0) == [F(5, 3), F(7, 3)]
    assert thirds.sum(-1) == [1, 3] and xs.Values([]).sum() == 0
    assert xs.Binomial(30, "1/3").pmf(range(31)).sum() == 1
    counts = np.random.default_rng(0).poisson(30, 5000)
    with ctx.workprec(300):
        truth = sum(y * arb(30).log() - 30 - arb(y + 1).lgamma() for y in counts.tolist())
        assert_digits(xs.Poisson(30).logpmf(counts).sum(), truth)
    assert xs.Poisson(0).logpmf([0, 1]).sum() == -math.inf


def test_notation():
    assert r"\chi^2\left(3\right)" in xs.latex(xs.ChiSquared(3))
    assert r"\mathrm{rate} = b" in xs.Gamma(a, b)._repr_latex_()
    assert "P(Y = y)" in xs.latex(xs.Poisson(a)) and "f(t)" in xs.latex(xs.Gamma(x))


@needs_tex
def test_each_family_is_typeset(tmp_path):
    others = [
        xs.Binomial(10**6, 0.3),
        xs.Hypergeometric(n, a, b),
        xs.Normal(a, b),
        xs.Poisson([1, 2]),
    ]
    laws = [*LAWS, *others, *[xs.Binomial(6, law) for law in MIXING], xs.Beta([1, 2], 3)]
    assert "Overfull" not in compiled(tmp_path, "\n".join(xs.latex(x, env="align*") for x in laws))
