"""Every family is held to its identities, to Arb, and to SciPy's conventions at the edges.

A new family needs one entry in FAMILIES.
"""

import math
import pickle
from fractions import Fraction as F
from typing import Any, NamedTuple

import numpy as np
import pytest
import scipy.stats
import sympy
from flint import arb, ctx
from gmpy2 import mpq

import exactstat as xs
from exactstat.distributions.base import CONVENTIONS
from tests.reference import assert_digits, ball


class Family(NamedTuple):
    """SciPy's law, parameters to try, and in Arb the density or pmf at (x, *parameters)."""

    scipy: Any
    parameters: list
    density: Any
    cdf: Any = None


def log_beta(a, b):
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def ways(k, r):
    return ((k + r).lgamma() - r.lgamma() - (k + 1).lgamma()).exp()


def gamma_density(x, a):
    return x ** (a - 1) * (-x - a.lgamma()).exp()


def nb_mass(k, r, p):
    return ways(k, r) * p**r * (1 - p) ** k


def choose(n, k):
    return ways(k, n - k + 1)


def t_cdf(x, df):
    outer = (df / (df + x * x)).beta_lower(df / 2, 0.5, regularized=True) / 2
    return outer if x < 0 else 1 - outer


def f_density(x, m, n):
    share = m * x / (m * x + n)
    return share ** (m / 2) * (1 - share) ** (n / 2) / x / log_beta(m / 2, n / 2).exp()


FAMILIES = {
    "gamma": Family(
        scipy.stats.gamma,
        [(3,), (F(7, 3),), (F(1, 2),), (1,), (F(1, 20),), (F(4001, 3),)],
        gamma_density,
        lambda x, a: x.gamma_lower(a, regularized=1),
    ),
    "chi2": Family(
        scipy.stats.chi2,
        [(5,), (F(5, 2),), (200,)],
        lambda x, df: gamma_density(x / 2, df / 2) / 2,
        lambda x, df: (x / 2).gamma_lower(df / 2, regularized=1),
    ),
    "norm": Family(
        scipy.stats.norm,
        [()],
        lambda x: (-x * x / 2).exp() / (2 * arb.pi()).sqrt(),
        lambda x: (-x / arb(2).sqrt()).erfc() / 2,
    ),
    "t": Family(
        scipy.stats.t,
        [(5,), (F(13, 3),), (300,)],
        lambda x, df: (
            (1 + x * x / df) ** (-(df + 1) / 2) / (df.sqrt() * log_beta(df / 2, arb(0.5)).exp())
        ),
        t_cdf,
    ),
    "f": Family(
        scipy.stats.f,
        [(3, 10), (F(1, 2), F(28, 3)), (2, 200)],
        f_density,
        lambda x, m, n: (m * x / (m * x + n)).beta_lower(m / 2, n / 2, regularized=True),
    ),
    "binom": Family(
        scipy.stats.binom,
        [(10, F(1, 3)), (1, F(9, 10)), (900, F(7, 10))],
        lambda k, n, p: choose(n, k) * p**k * (1 - p) ** (n - k),
    ),
    "betabinom": Family(
        scipy.stats.betabinom,
        [(10, 2, 3), (7, F(1, 2), F(1, 3)), (200, F(11, 2), 1)],
        lambda k, n, a, b: choose(n, k) * (log_beta(a + k, b + n - k) - log_beta(a, b)).exp(),
    ),
    "poisson": Family(
        scipy.stats.poisson,
        [(3,), (F(1, 20),), (F(4001, 3),)],
        lambda k, mean: gamma_density(mean, k + 1),
    ),
    "hypergeom": Family(
        scipy.stats.hypergeom,
        [(20, 7, 12), (20, 15, 12), (2000, 700, 300)],
        lambda k, total, marked, drawn: (
            choose(marked, k) * choose(total - marked, drawn - k) / choose(total, drawn)
        ),
    ),
    "nb2": Family(
        lambda mean, r: scipy.stats.nbinom(r, r / (r + mean)),
        [(9, 3), (F(1, 10), F(5, 2)), (200, 40)],
        lambda k, mean, r: nb_mass(k, r, r / (r + mean)),
    ),
    "nb_logit": Family(
        lambda r, logit: scipy.stats.nbinom(r, 1 / (1 + math.exp(-logit))),
        [(3, -1), (F(5, 2), F(3, 2))],
        lambda k, r, logit: nb_mass(k, r, 1 / (1 + (-logit).exp())),
    ),
    "beta": Family(
        scipy.stats.beta,
        [(2, 3), (F(1, 2), F(1, 2)), (1, F(7, 3)), (F(301, 2), 40), (F(1, 20), 90)],
        lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / log_beta(a, b).exp(),
        lambda x, a, b: x.beta_lower(a, b, regularized=True),
    ),
    "nb": Family(
        scipy.stats.nbinom,
        [(3, F(1, 4)), (F(5, 2), F(9, 10)), (40, F(1, 3))],
        nb_mass,
    ),
    "bnb": Family(
        scipy.stats.betanbinom,
        [(3, 9, 2), (1, F(11, 2), F(1, 3))],
        lambda k, r, a, b: ways(k, r) * (log_beta(a + r, b + k) - log_beta(a, b)).exp(),
    ),
}
LAWS = [(name, given) for name, family in FAMILIES.items() for given in family.parameters]
LEVELS = ["1e-12", "0.01", "0.3", "0.5", "0.9", "0.999"]

each_law = pytest.mark.parametrize(("name", "given"), LAWS, ids=str)


def ours(name, given):
    return CONVENTIONS[name].build(*given)


def theirs(name, given):
    return FAMILIES[name].scipy(*map(float, given))


def density_of(law, prefix=""):
    return getattr(law, f"{prefix}pmf" if hasattr(law, "pmf") else f"{prefix}pdf")


def points(law):
    return [F(x.digits(12)) for x in law.ppf(LEVELS)]


def test_every_family_is_here():
    assert set(FAMILIES) == set(CONVENTIONS)


@each_law
def test_against_arb(name, given):
    law, family = ours(name, given), FAMILIES[name]
    with ctx.workprec(600):
        shapes = list(map(ball, given))
        for x in points(law):
            density = family.density(ball(x), *shapes)
            if family.cdf:
                lower = family.cdf(ball(x), *shapes)
            else:
                ks = range(int(law.ppf(0)), int(x) + 1)
                lower = sum(family.density(arb(k), *shapes) for k in ks)
            truths = {"cdf": lower, "sf": 1 - lower, density_of(law).__name__: density}
            for method, truth in truths.items():
                if truth > 0 and not truth.contains(1):
                    assert_digits(getattr(law, method)(x), truth)
                    assert_digits(getattr(law, f"log{method}")(x), truth.log())


@each_law
def test_a_quantile_inverts_its_tail(name, given):
    law = ours(name, given)
    for q in map(F, [*LEVELS, "1e-40"]):
        for x, tail, sign in ((law.ppf(q), law.cdf, 1), (law.isf(q), law.sf, -1)):
            below, above = (x - 1, x) if hasattr(law, "pmf") else x.bounds(100)
            assert sign * tail(below) <= sign * q <= sign * tail(above)
            assert not hasattr(law, "pmf") or tail(below) != q


@each_law
def test_the_second_tails_agree(name, given):
    law = ours(name, given)
    for x in points(law):
        if x < law.ppf(1):
            others = law._second_tails(mpq(x))
            assert {p.digits(30) for p in others.values()} == {law.cdf(x).digits(30)}


@each_law
def test_parameters_broadcast(name, given):
    other = FAMILIES[name].parameters[0]
    laws, at = ours(name, [[[a], [b]] for a, b in zip(given, other, strict=True)]), [0.5, 1, 2, 3]
    expected = [ours(name, own).sf(at).digits(20) for own in (given, other)]
    assert laws.sf(at).digits(20) == (expected if given else expected[0])


@pytest.mark.parametrize("name", FAMILIES)
def test_logarithms_have_derivatives_in_each_real_parameter(name):
    parameters, given = CONVENTIONS[name].parameters, FAMILIES[name].parameters[:2][-1]
    symbols, h = sympy.symbols(list(parameters)), F(1, 10**20)
    general, x = ours(name, symbols), points(ours(name, given))[2]
    method = density_of(general, "log").__name__
    for i, symbol in enumerate(symbols):
        if not parameters[symbol.name].whole:
            slope = getattr(general, method)(x).diff(symbol)
            laws = [ours(name, [*given[:i], given[i] + step, *given[i + 1 :]]) for step in (-h, h)]
            below, above = (getattr(law, method)(x) for law in laws)
            found = xs.evaluate(slope, **dict(zip(parameters, given, strict=True)))
            assert found.digits(15) == ((above - below) / (2 * h)).digits(15)
            assert general.logcdf(x).diff(symbol).has(symbol)


@each_law
def test_the_edges_are_as_in_scipy(name, given):
    law, peer = ours(name, given), theirs(name, given)
    low, high = map(float, peer.support())
    edges = [low - 1, low, low + 0.5, high, high + 1, 0]
    for method in ("cdf", "sf", "logcdf", "logsf", density_of(law).__name__):
        # SciPy's pmf at an infinite point, and its tails between whole numbers, vary by family.
        at = [x for x in edges if abs(x) < math.inf and (x % 1 == 0 or not hasattr(law, "pmf"))]
        with np.errstate(all="ignore"):
            expected = getattr(peer, method)(at)
        found = getattr(law, method)(at).floats()
        # SciPy takes the logarithm of a probability that has underflowed.
        found[found < -745] = expected[expected < -745] = -math.inf
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-14)
    assert law.cdf([-math.inf, math.inf]) == [0, 1] and law.sf([-math.inf, math.inf]) == [1, 0]
    assert density_of(law)([-math.inf, math.inf]) == [0, 0]
    # For a discrete law SciPy's ppf(0) is one below the support.
    assert law.ppf([0, 1]) == law.isf([1, 0]) == [low, high]


@each_law
def test_the_moments_are_scipys(name, given):
    law = ours(name, given)
    found = [float(f()) for f in (law.mean, law.var, law.skewness, law.kurtosis)]
    assert found == pytest.approx(theirs(name, given).stats("mvsk"), rel=1e-9, abs=1e-12)
    assert float(law.std()) ** 2 == pytest.approx(found[1])
    assert float(law.moment(2)) == pytest.approx(found[1] + found[0] ** 2)


@each_law
def test_an_array_gives_what_each_entry_does(name, given):
    law = ours(name, given)
    first, *_, last = map(float, points(law))
    at = (
        np.arange(int(first) - 2, int(first) + 150)
        if hasattr(law, "pmf")
        else np.linspace(first, last, 120)
    )
    for method in (
        "cdf",
        "sf",
        "logcdf",
        "logsf",
        density_of(law).__name__,
        density_of(law, "log").__name__,
    ):
        function = getattr(law, method)
        assert function(at).floats()[::7].tolist() == [float(function(x)) for x in at[::7]]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_formula_means_what_the_call_means(name):
    parameters = CONVENTIONS[name].parameters
    x, general = sympy.Symbol("x"), ours(name, sympy.symbols(list(parameters)))
    for method in ("cdf", "logsf", density_of(general).__name__, "mean", "var", "skewness"):
        takes_a_point = method not in ("mean", "var", "skewness")
        formula = getattr(general, method)(*[x] * takes_a_point)
        for given in FAMILIES[name].parameters[:2]:
            law, values = ours(name, given), dict(zip(parameters, given, strict=True))
            for point in [*points(law)[1:4], -1, 0, 1, math.inf] if takes_a_point else [0]:
                direct = getattr(law, method)(*[point] * takes_a_point)
                assert xs.evaluate(formula, x=point, **values).digits(20) == direct.digits(20)
            for parameter, domain in parameters.items():
                if domain.low is not None:
                    with pytest.raises(xs.DomainError, match=parameter):
                        xs.evaluate(formula, x=point, **values | {parameter: domain.low - 1})


@pytest.mark.parametrize("name", FAMILIES)
def test_a_parameter_outside_its_domain_is_named(name):
    parameters, given = CONVENTIONS[name].parameters, FAMILIES[name].parameters[0]
    for i, (parameter, domain) in enumerate(parameters.items()):
        for wrong in [math.nan, math.inf, *[domain.low - 1 for _ in [0] if domain.low is not None]]:
            with pytest.raises(xs.DomainError, match=f"{parameter} = .*: must"):
                ours(name, [*given[:i], wrong, *given[i + 1 :]])


@each_law
def test_draws_plots_and_pickles(name, given):
    law = ours(name, given)
    draws, middle = law.rvs(4000, rng=1), law.ppf("0.4")
    share = float(law.cdf(F(middle.digits(17))))
    assert abs((draws <= float(middle)).mean() - share) < 4 * math.sqrt(0.25 / 4000)
    assert law.plot().get_legend().get_texts()[0].get_text().startswith(repr(law))
    assert pickle.loads(pickle.dumps(law)) == law
    assert pickle.loads(pickle.dumps(middle)).digits(30) == middle.digits(30)


@each_law
def test_a_law_shows_only_what_users_call(name, given):
    law = ours(name, given)
    methods = [getattr(law, x) for x in dir(law) if x[0] != "_" and callable(getattr(law, x))]
    assert all("Examples" in method.__doc__ for method in methods)


def test_a_continuous_quantile_that_is_a_fraction_is_known_to_be():
    assert xs.Beta(2, 1).ppf("1/4").rational() == F(1, 2)
    assert xs.Beta(F(7, 3), F(7, 3)).ppf(0.5) == F(1, 2)
    # From Arb.
    assert xs.Beta(41, 961).ppf("0.975").digits(24) == "0.0540190752502188235772463"
