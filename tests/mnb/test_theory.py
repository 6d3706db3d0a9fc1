"""The talk's theory, against every sample of a small size and against simulation."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
import scipy.stats
import sympy
from flint import ctx
from sympy.abc import u

import exactstat as xs
from tests.mnb.test_waiting import feller_by_differences, moment_by_sum
from tests.reference import ball, bnb_pmf_fraction, rising

SHAPES = [(2, 1), (Fraction(1, 2), Fraction(7, 3))]


def samples(n, r, shapes, last):
    """Every sample of size n with its probability. All waits past `last` count alike."""
    masses = {y: bnb_pmf_fraction(y - r, r, *shapes) for y in range(r, last + 1)}
    masses[last + 1] = 1 - sum(masses.values())
    for values in product(masses, repeat=n):
        yield xs.WaitingTimes(values, r), prod(masses[y] for y in values)


def beta_moment(shapes):
    return lambda k: rising(shapes[0], k) / rising(sum(shapes), k)


@pytest.mark.parametrize("shapes", SHAPES)
@pytest.mark.parametrize(("n", "r"), [(1, 1), (3, 1), (2, 3)])
def test_moments_are_unbiased_with_the_stated_covariance(n, r, shapes):
    s, t, moment = r + 1, r + 4, beta_moment(shapes)
    rows = [
        (*w.mixing_moment([s, t]).rationals(), w.mixing_moment_cov(s, t).rational(), chance)
        for w, chance in samples(n, r, shapes, t)
    ]
    assert sum(x * chance for x, _, _, chance in rows) == moment(s)
    assert sum(y * chance for _, y, _, chance in rows) == moment(t)
    d = xs.MNB(r, xs.Beta(*shapes))
    covariance = sum(x * y * chance for x, y, _, chance in rows) - moment(s) * moment(t)
    assert d.sampling_cov(s, t) == d.sampling_cov(t, s) == n * covariance
    assert d.sampling_cov(t, t) == n * (
        sum(y * y * chance for _, y, _, chance in rows) - moment(t) ** 2
    )
    assert sum(estimate * chance for _, _, estimate, chance in rows) == covariance * (n - 1) / n


@pytest.mark.parametrize("shapes", SHAPES)
@pytest.mark.parametrize("theta", [0, Fraction(1, 2), Fraction(4, 5), 1])
@pytest.mark.parametrize("as_printed", [False, True])
def test_the_mixing_cdf_is_unbiased_with_the_stated_variance(theta, shapes, as_printed):
    n, m, d = 2, 5, xs.MNB(1, xs.Beta(*shapes))
    rows = [(w.mixing_cdf(theta, m, as_printed).rational(), p) for w, p in samples(n, 1, shapes, m)]
    mean = feller_by_differences(beta_moment(shapes), theta, m, int(as_printed))
    assert sum(x * p for x, p in rows) == mean == d.feller_cdf(theta, m, as_printed)
    assert n * (sum(x * x * p for x, p in rows) - mean**2) == d.feller_var(theta, m, as_printed)


@pytest.mark.parametrize("law", [xs.Density(2 * u), xs.Moments(lambda k: Fraction(2, k + 2))])
def test_figures_for_the_density_2u(law):
    d = xs.MNB(1, law)
    assert d.sampling_cov(2, 2) == Fraction(7, 12) and round(d.sampling_cov(10, 10)) == 891
    assert (d.feller_cdf(0.5, 6), d.feller_cdf(0.5, 6, True)) == (Fraction(5, 14), Fraction(9, 28))
    assert d.feller_var(0.5, 6, True) + Fraction(9, 28) ** 2 == Fraction(747, 28)


def test_fellers_inversion_tends_to_the_mixing_law():
    law = xs.Beta(2.5, 3.5)
    assert abs(xs.MNB(1, law).feller_cdf(0.3, 10**9) - law.cdf(0.3)) < 1e-8


def test_the_theory_as_formulas():
    s, t, r, p = sympy.symbols("s t r p")
    expected = xs.MNB(2, xs.PointMass("1/3")).sampling_cov(6, 4)
    formula = xs.MNB(r, xs.PointMass(p)).sampling_cov(s, t)
    assert formula.subs({s: 6, t: 4, r: 2, p: sympy.Rational(1, 3)}).doit() == expected
    assert sympy.expand(xs.first_case(xs.MNB(1, xs.PointMass(p)).feller_var(0, 2))) == sympy.expand(
        (1 - p) ** 2 - (1 - p) ** 4
    )


@pytest.mark.parametrize("censored", [False, True])
def test_asymptotic_normality_and_coverage(censored):
    rng, n, t, shapes = np.random.default_rng(5), 1500, 3, (2, 3)
    truth = float(beta_moment(shapes)(t))
    scores, covered = [], 0
    for _ in range(300):
        waits = rng.geometric(rng.beta(*shapes, n))
        ends = rng.integers(1, 7, n) if censored else waits
        w = xs.WaitingTimes(np.minimum(waits, ends), events=waits <= ends)
        scores.append((float(w.mixing_moment(t)) - truth) / float(w.mixing_moment_stderr(t)))
        low, high, _ = w.mixing_moment_interval(t, level=0.9)
        covered += low < truth < high
    assert scipy.stats.kstest(scores, "norm").pvalue > 0.01
    assert scipy.stats.binomtest(covered, 300, 0.9).pvalue > 0.01


@pytest.mark.parametrize("level", ["0.95", "1e-9", "0.999999999999999999999999"])
def test_the_interval_is_rounded_outward(level):
    w = xs.WaitingTimes([1, 1, 1, 2, 5])
    low, high, slack = w.mixing_moment_interval(1, level)
    with ctx.workprec(300):
        # Wilson's interval for 3 of 5.
        z = ball(level).erfinv() * ball(2).sqrt()
        centre, reach = (3 + z * z / 2) / (5 + z * z), z * (ball("6/5") + z * z / 4).sqrt()
        reach /= 5 + z * z
        assert 0 < centre - reach - ball(low) < ball(slack) < 1e-15
        assert 0 < ball(high) - centre - reach < ball(slack)
    assert w.mixing_moment_interval([1, 2], level)[0] == (low, high, slack)
    with pytest.raises(xs.DomainError, match="level = 95"):
        w.mixing_moment_interval(1, 95)


@pytest.mark.parametrize(("r", "t"), [(1, 2), (1, 5), (1, 6), (3, 4), (3, 8), (2, 9)])
def test_each_end_of_the_interval_is_z_standard_errors_away_under_its_own_law(r, t):
    """That law moves a share of the sample to the wait with the most extreme weight."""
    values = np.array([r, r, r + 1, t + 3, t + 3, t + 4])
    weights = np.array([float(moment_by_sum({y: 1}, r, t)) for y in range(r, t + 5)])
    g, interval = weights[values - r], xs.WaitingTimes(values, r).mixing_moment_interval(t)
    for end, extreme in zip(interval, (weights.min(), weights.max()), strict=False):
        share = (end - g.mean()) / (extreme - g.mean())
        variance = (1 - share) * (g * g).mean() + share * extreme**2 - end**2
        assert abs(end - g.mean()) == pytest.approx(1.959963985 * (variance / 6) ** 0.5)


def test_the_interval_covers_where_few_waits_end():
    """The exact coverage, from the counts at y = 5 and 6, of which 9 are expected."""
    n, chances, covered = 2000, scipy.stats.nbinom.pmf([0, 1], 5, 0.25), 0
    for counts in product(range(10), range(22)):
        counts = [*counts, n - sum(counts)]
        low, high, _ = xs.WaitingTimes([5, 6, 7], 5, counts).mixing_moment_interval(6)
        chance = scipy.stats.multinomial.pmf(counts, n, [*chances, 1 - chances.sum()])
        covered += chance * (low < 0.25**6 < high)
    assert covered > 0.95


def test_the_interval_counts_only_those_who_were_followed():
    w = xs.WaitingTimes([0, 1, 1], counts=[90, 3, 7], events=[0, 1, 0])
    wilson = scipy.stats.binomtest(3, 10).proportion_ci(method="wilson")
    assert w.mixing_moment_interval(1)[:2] == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("r", [1, 8, 9])
def test_draws_by_either_route_follow_the_law(r):
    d, n = xs.MNB(r, xs.Beta("1.5", "0.7")), 40_000
    observed = np.bincount(np.minimum(d.rvs(n, rng=2) - r, 15))
    expected = [*d.pmf(range(r, r + 15)).floats(), float(d.sf(r + 14))]
    assert scipy.stats.chisquare(observed, n * np.array(expected)).pvalue > 1e-3
