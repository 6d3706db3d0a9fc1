"""One subject's posterior, against Bayes' rule by quadrature and by exact identities."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sympy.abc import alpha, beta, u

import exactstat as xs
from tests.tex import compiled, needs_tex

HALF = sympy.S.Half
# Each law, with its density and its atoms.
LAWS = {
    "Beta": (xs.Beta("3/2", 3), stats.beta(1.5, 3).pdf, {}),
    "point": (xs.PointMass("1/4"), None, {0.25: 1}),
    "atoms": (xs.Discrete({0: 1, "1/4": 2, 1: 1}), None, {0: 0.25, 0.25: 0.5, 1: 0.25}),
    "signed density": (xs.Density(3 * (1 - u**2) / 2), lambda x: 1.5 * (1 - x * x), {}),
    "pieces": (
        xs.Density(sympy.Piecewise((HALF, u < HALF), (2 * u, True))),
        lambda x: 0.5 if x < 0.5 else 2 * x,
        {},
    ),
    "moments": (xs.Moments(lambda k: 2 / (xs.Value(k) + 2), -2), lambda x: 2 * x, {}),
    "mixture": (
        xs.Mixture([(1, xs.Discrete({0: 1, 1: 1})), (2, xs.Beta(2, 1)), (1, xs.Density(3 * u**2))]),
        lambda x: x + 0.75 * x * x,
        {0: 0.125, 1: 0.125},
    ),
}


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("r", [1, 3, 2.5])
@pytest.mark.parametrize("event", [True, False])
def test_bayes_rule_by_quadrature(name, r, event):
    prior, density, atoms = LAWS[name]

    def weighted(g, top=1):
        def f(x):
            law = stats.nbinom
            return g(x) * ((law.pmf if event else law.sf)(4, r, x) if x else not event)

        smooth = density and integrate.quad(lambda x: f(x) * density(x), 0, top, points=[0.5])[0]
        return (smooth or 0) + sum(w * f(x) for x, w in atoms.items() if x <= top)

    law, total = xs.MNB(r, prior, "failures").posterior(4, event), weighted(lambda x: 1)
    assert law.moment(0).digits(20) == xs.Value(1).digits(20)
    assert float(law.joint_moment(2, 1)) == pytest.approx(
        weighted(lambda x: x * x * (1 - x)) / total
    )
    next_wait = weighted(lambda x: 1 - x * x * (3 - 2 * x)) / total
    assert float(xs.MNB(2, law).sf(3)) == pytest.approx(next_wait)
    assert xs.MNB(2, law).sf(range(2, 60)).floats()[1] == pytest.approx(next_wait)
    if name != "moments":
        assert float(law.cdf(0.7)) == pytest.approx(weighted(lambda x: 1, 0.7) / total)
        copy = pickle.loads(pickle.dumps(law))
        assert copy.moment(3).digits(30) == law.moment(3).digits(30)


@given(st.sampled_from(sorted(LAWS)), st.integers(1, 3), st.integers(0, 4))
def test_the_posteriors_average_to_the_prior_exactly(name, r, more):
    d, last = xs.MNB(r, LAWS[name][0]), r + more
    total = sum(d.pmf(y) * d.posterior(y).moment(2) for y in range(r, last + 1))
    total += d.sf(last) * d.posterior(last, event=False).moment(2)
    assert total.rational() == d.mixing.moment(2).rational()


@pytest.mark.parametrize("name", LAWS)
def test_a_posterior_serves_as_a_prior(name):
    d = xs.MNB(1, LAWS[name][0])
    twice = xs.MNB(1, d.posterior(3, event=False)).posterior(2)
    assert twice.moment(1).rational() == d.posterior(5).moment(1).rational()


def test_each_kind_stays_as_simple_as_it_can():
    d = xs.MNB(2, xs.Beta(2, 3))
    assert d.posterior(10**30) == xs.Beta(4, 10**30 + 1) and d.posterior(1, False) is d.mixing
    assert d.posterior(3, 0) == xs.Mixture([(1, xs.Beta(2, 6)), ("6/5", xs.Beta(3, 5))])
    atoms = xs.MNB(1, LAWS["atoms"][0])
    assert atoms.posterior(1) == xs.Discrete({"1/4": 1, 1: 2})
    assert atoms.posterior(1, np.False_) == xs.Discrete({0: 2, "1/4": 3})
    cure = xs.Mixture([(1, xs.PointMass(0)), (1, xs.Beta(2, 3))])
    assert xs.MNB(1, cure).posterior(2) == xs.Beta(3, 4)


def test_symbols():
    y = sympy.Symbol("y", integer=True, positive=True)
    d = xs.MNB(1, xs.Beta(alpha, beta))
    assert d.posterior(y) == xs.Beta(alpha + 1, beta + y - 1)
    mean = d.posterior(y, False).moment(1)
    assert mean.subs({alpha: 2, beta: 3, y: 4}) == sympy.Rational(2, 9)
    assert mean.subs({alpha: 2, beta: -1, y: 4}) is sympy.nan
    assert xs.MNB(3, xs.Beta(2, 3)).posterior(y).moment(1).subs(y, 2) is sympy.nan
    p = sympy.Symbol("p", positive=True)
    mean = xs.MNB(2, xs.Discrete({p: 1, "1/2": 1})).posterior(3, False).moment(1)
    known = xs.MNB(2, xs.Discrete({"1/5": 1, "1/2": 1})).posterior(3, False).moment(1)
    assert mean.subs(p, sympy.Rational(1, 5)) == known.expr


def test_a_list_of_moments_and_moments_that_diverge():
    uniform = xs.Moments([Fraction(1, k + 1) for k in range(6)], finite_above=-1)
    law = pickle.loads(pickle.dumps(xs.MNB(1, uniform).posterior(3)))
    assert law.moment([1, 2]) == xs.Beta(2, 3).moment([1, 2])
    with pytest.raises(xs.DomainError, match="λ_6 is needed"):
        law.moment(3)
    for prior in (LAWS["moments"][0], xs.Density(2 * u)):
        d = xs.MNB(1, prior)
        assert d.posterior(3).moment([-2, -3]) == xs.Beta(3, 3).moment([-2, -3])
        assert d.posterior(3, False).moment([-1, -2]) == xs.Beta(2, 4).moment([-1, -2])
    real = xs.MNB("1/2", xs.Beta(1, 1), "failures").posterior(2, False)
    assert real.moment(-2) == math.inf
    with pytest.raises(xs.Undecided, match="cancel"):
        real.joint_moment(0, -1)


@pytest.mark.parametrize(("name", "r"), [("pieces", 2), ("signed density", 1), ("Beta", 2.5)])
def test_draws_and_distances(name, r):
    law = xs.MNB(r, LAWS[name][0], "failures").posterior(1, event=name != "Beta")
    d = xs.MNB(1, law)
    share = float(d.cdf(2))
    assert stats.binomtest(int((d.rvs(300, rng=1) <= 2).sum()), 300, share).pvalue > 1e-3
    assert float(xs.wasserstein(law, xs.PointMass(0))) == pytest.approx(float(law.moment(1)))


@pytest.mark.parametrize(
    ("law", "y", "event", "message"),
    [
        (xs.Beta(2, 3), 1, True, "Y = 1 cannot happen"),
        (xs.PointMass(0), 5, True, "Y = 5 cannot happen"),
        (xs.PointMass(1), 2, False, "Y > 2 cannot happen"),
        (xs.Discrete({0: 1, 1: 1}), 3, True, "Y = 3 cannot happen"),
        (xs.Beta(2, 3), 2.5, True, "y = 2.5: must be a whole number"),
        (xs.Beta(2, 3), 4, "no", "event = 'no'"),
    ],
)
def test_bad_input(law, y, event, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.MNB(2, law).posterior(y, event)


def test_too_many_terms_are_refused_at_once():
    with pytest.raises(xs.TooLarge):
        xs.MNB(10**9, xs.Beta(2, 3)).posterior(10**10, False)
    with pytest.raises(xs.TooLarge):
        xs.MNB(0.5, xs.Beta(2, 3), "failures").posterior(10**10, False)


@needs_tex
def test_the_latex_compiles(tmp_path):
    laws = [xs.MNB(2, prior).posterior(5, False) for prior, _, _ in LAWS.values()]
    counts = xs.WaitingTimes([0, 1, 2, 4, 9], None, [30, 20, 12, 9, 4], count="failures").fit_beta()
    texts = [xs.latex(thing, env="align*") for thing in [*laws, counts]]
    assert r"\propto" in texts[4]
    compiled(tmp_path, "\n".join([*texts, xs.latex(counts, env="tabular")]))
