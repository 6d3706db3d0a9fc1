import itertools
import math

import numpy as np
import pytest
import sympy
from flint import acb, arb, ctx, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, special

import exactstat as xs
from exactstat.survival.credible.convolution import FFT_ERROR, convolved, first_reaching
from exactstat.survival.credible.intervals import Rounded, _added
from exactstat.survival.credible.marginals import WHOLE, _others_in_a_star, marginals
from tests.survival.routes import chain_density, dirichlet_rejection


def credible(fit, *arguments):
    return fit.interval(*arguments, kind="credible")


def chain_fit(rows, cuts=(1,), prior=1):
    """A fit of groups in a chain, in which each row has a group's events in each cell."""
    data = [(j + 1, i, n) for i, row in enumerate(rows) for j, n in enumerate(row)]
    times, groups, counts = zip(*data, strict=True)
    order = list(itertools.pairwise(range(len(rows))))
    return xs.ordered_survival(times, groups, order, counts=counts, cuts=cuts, prior=prior)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 25), st.integers(1, 25)), min_size=2, max_size=4),
    st.sampled_from(["0.5", "0.95", "0.9999"]),
)
def test_each_end_is_outside_the_true_one_and_within_its_slack(rows, level):
    fit, tail = chain_fit(rows), (1 - sympy.Rational(level)) / 2
    for i in range(len(rows)):
        mass = chain_density([(alive + 1, dead + 1) for dead, alive in rows], i).integrate()
        low, high, slack = map(sympy.Rational, credible(fit, i, 1, level))
        assert mass.eval(low) <= tail * mass.eval(1) <= mass.eval(low + slack)
        assert mass.eval(high - slack) <= (1 - tail) * mass.eval(1) <= mass.eval(high)
        assert slack < 1e-3


def test_the_bounds_on_a_tree_hold_its_exact_distribution_function():
    law = xs.RestrictedDirichlet({"c": [2, 6], "a": [5, 3], "b": [1, 4]}, "c < a, c < b")
    # Two leaves are in one order or the other.
    chains = [(6, 2), (3, 5), (4, 1)], [(6, 2), (4, 1), (3, 5)]
    points = np.linspace(0, 3, 40)
    for marginal, places in zip(marginals(law._cells[0]), [(0, 0), (1, 2), (2, 1)], strict=True):
        first, second = (chain_density(*own) for own in zip(chains, places, strict=True))
        mass = (first + second).integrate()
        truth = [float(1 - mass.eval(sympy.Rational(u)) / mass.eval(1)) for u in np.exp(-points)]
        low, high = np.array(marginal.cdf(points)) / WHOLE
        assert (low <= truth).all() and (truth <= high).all() and (high - low).max() < 3e-4


@pytest.mark.parametrize(
    "shapes", [[(6, 2), (3, 5), (4, 1), (1, 2)], [(1, 1), (1, 9), (2, 2), (9, 1)]]
)
def test_the_bounds_on_a_star_hold_its_exact_distribution_function(shapes):
    weights = {i: [beta, alpha] for i, (alpha, beta) in enumerate(shapes)}
    law = xs.RestrictedDirichlet(weights, "0 < 1, 0 < 2, 0 < 3")
    rankings = [(0, *arms) for arms in itertools.permutations([1, 2, 3])]
    points = np.append(np.linspace(0, 3, 20), [6, 12])
    for i, marginal in enumerate(marginals(law._cells[0])):
        first, *rest = (chain_density([shapes[j] for j in r], r.index(i)) for r in rankings)
        mass = sum(rest, first).integrate()
        truth = [float(1 - mass.eval(sympy.Rational(u)) / mass.eval(1)) for u in np.exp(-points)]
        low, high = np.array(marginal.cdf(points)) / WHOLE
        assert (low <= truth).all() and (truth <= high).all() and (high - low).max() < 5e-4


def test_the_arms_of_a_star_count_the_mass_left_of_the_grid():
    # Every f is e^-|z|. For z <= 0 an arm has R = 2 - e^z, and so ∫ f R² = (8 - R³)/3 up to z.
    z = np.linspace(-1, 5, 601)
    densities, shapes = np.tile(-abs(z), (4, 2, 1)), np.ones(4)
    low, high = np.exp(_others_in_a_star(densities, shapes, shapes, np.diff(z), 0)[1][:, :90])
    truth = (8 - (2 - np.exp(z[:90])) ** 3) / 3
    assert (low <= truth).all() and (truth <= high).all() and (high < 1.6 * low).all()


@pytest.mark.parametrize("t", [2, 1.25])
@pytest.mark.parametrize("rows", [[(6, 3, 2), (2, 0, 9)], [(1, 1, 30), (20, 9, 1)]])
def test_two_cells_against_quadrature(rows, t):
    fit = chain_fit(rows, cuts=[1, 2], prior="1/3")
    first, second = (
        [(sum(row[j + 1 :]) + (2 - j) / 3, row[j] + 1 / 3) for row in rows] for j in (0, 1)
    )

    def mass(shapes, top, weight=lambda u: 1):
        (a, b), (c, d) = shapes

        def density(u):
            return u ** (a - 1) * (1 - u) ** (b - 1) * special.betainc(d, c, 1 - u) * weight(u)

        return integrate.quad(density, 0, top, epsabs=0, epsrel=1e-7)[0]

    def cdf(s):
        joint = mass(first, 1, lambda u: mass(second, min(s / u, 1) ** (1 / (t - 1))))
        return joint / mass(first, 1) / mass(second, 1)

    low, high, slack = credible(fit, 0, t, 0.9)
    assert cdf(low) < 0.05 < cdf(low + slack) and cdf(high - slack) < 0.95 < cdf(high)
    assert slack < 5e-4


def test_a_million_subjects_who_contradict_the_order():
    # The two variables are pressed together, so to within 1e-5 each has the pooled law.
    fit = chain_fit([(400_000, 600_000), (600_000, 400_000)])
    low, high, slack = credible(fit, 0, 1)
    pooled = special.betaincinv(10**6, 10**6, [0.025, 0.975])
    assert np.allclose([low, high], pooled, rtol=0, atol=1e-5) and slack < 2e-6


def test_a_long_chain_of_equal_groups_against_order_statistics():
    fit = chain_fit([(20, 30)] * 20)
    low, high, slack = credible(fit, 4, 1)
    ends = special.betaincinv(31, 21, special.betaincinv(5, 16, [0.025, 0.975]))
    assert low < ends[0] < low + slack and high - slack < ends[1] < high and slack < 1e-3
    with pytest.raises(xs.TooLarge, match="at most 30 groups"):
        credible(chain_fit([(20, 30)] * 31), 4, 1)


def test_rare_events_keep_their_digits():
    fit = chain_fit([(4000, 10**9), (40, 10**9)])
    low, high, slack = credible(fit, 1, 1)
    rate = optimize.brentq(lambda r: special.gammainc(41, r) - 0.975, 1, 200) / 1e9
    assert 1 - low == pytest.approx(rate, rel=2e-3) and slack < (high - low) / 100


@pytest.mark.parametrize("prior", ["1e-30", "1e-3", 10**6])
def test_extreme_priors(prior):
    fit = chain_fit([(3, 0, 0), (0, 0, 5), (0, 0, 1)], cuts=[1, 2], prior=prior)
    draws = fit.posterior.rvs(4000, rng=0)
    for i in range(3):
        low, high, slack = credible(fit, i, 2, 0.8)
        ends = np.quantile(draws[i][:, 2], [0.07, 0.13, 0.87, 0.93])
        assert ends[0] <= low + slack and low <= ends[1] and ends[2] <= high <= ends[3] + slack
        assert slack < 2e-3 and low < 1


def test_coverage_under_the_prior():
    rng, inside = np.random.default_rng(0), []
    truths = dirichlet_rejection({0: [1, 1, 1], 1: [1, 1, 1]}, [(0, 1)], 2000, rng)
    for p in zip(truths[0][:200], truths[1], strict=False):
        fit = chain_fit([rng.multinomial(12, own) for own in p], cuts=[1, 2])
        group = len(inside) % 2
        low, high, _ = credible(fit, group, 2, 0.8)
        inside.append(low <= p[group][2] <= high)
    assert abs(np.mean(inside) - 0.8) < 3 * math.sqrt(0.8 * 0.2 / 200)


levels = st.lists(st.sampled_from([0, 1, 5, WHOLE - 2, WHOLE]) | st.integers(0, WHOLE), min_size=9)


@given(levels, levels)
def test_a_trimmed_sum_lies_on_either_side_of_the_plain_convolution(first, second):
    x, y = (np.sort(cdf[:9]) for cdf in (first, second))
    plain = np.convolve(x.astype(object), np.diff(y, prepend=0).astype(object))[:9]
    _, low, high, leak = _added(Rounded(0, x, x, 0), Rounded(0, y, y, 0))
    assert (low * WHOLE <= plain).all() and (plain <= (high + leak) * WHOLE).all()
    assert (np.abs(high - low) <= 2 * leak + 1).all()


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([40, 900, 5000]), st.sampled_from([1, 2**15, 2**22]))
def test_a_convolution_against_flint(seed, bins, grain):
    # Coarse masses put the true sums on whole units, or just off them, where a rounding shows.
    rng = np.random.default_rng(seed)

    def term():
        start, stop = rng.integers(bins // 3), rng.integers(bins // 2, bins)
        steps = np.zeros(bins)
        steps[start:stop] = rng.random(stop - start) ** rng.choice([1, 20])
        cdf = (steps.cumsum() / steps.sum() * WHOLE / grain).astype(np.int64) * grain
        return np.maximum(cdf - rng.integers(2), 0)

    x, y = term(), term()
    product = fmpz_poly(x.tolist()) * fmpz_poly(np.diff(y, prepend=0).tolist())
    exact = np.array([int(product[n]) for n in range(bins)])
    low, high = (convolved(x, y, up=up) for up in (False, True))
    assert (low * WHOLE <= exact).all() and (exact <= high * WHOLE).all()
    assert (high - low).max() <= 2 and low[0] >= 0 and high[-1] <= WHOLE
    assert (np.diff([low, high]) >= 0).all()
    for target in (1, int(exact[bins // 2]) + 1, int(exact[-1]) or 1, WHOLE**2 + 1):
        assert first_reaching(x, y, target) == exact.searchsorted(target)


@pytest.mark.parametrize("size", [640, 3 << 9, 1 << 12])
def test_the_fft_is_as_accurate_as_the_proof_assumes(size):
    x = np.random.default_rng(size).random(size) ** 9
    with ctx.workprec(120):
        spectrum = np.array(list(map(complex, acb.dft(x.tolist()))))[: size // 2 + 1]
    for ours, truth in (np.fft.rfft(x), spectrum), (np.fft.irfft(spectrum), x):
        assert np.linalg.norm(ours - truth) < FFT_ERROR / 50 * np.linalg.norm(truth)


def test_too_many_cells_are_refused_at_once():
    fit = xs.ordered_survival([1, 2], ["a", "b"], "a < b", cuts=range(1, 1301))
    with pytest.raises(xs.TooLarge, match="1,300 cells"):
        credible(fit, "a", 1300)


def test_arrays_of_times():
    fit = chain_fit([(6, 3, 2), (2, 0, 9)], cuts=[1, 2])
    times = [2, 0, 0.5, 1.5]
    alone = [credible(chain_fit([(6, 3, 2), (2, 0, 9)], cuts=[1, 2]), 1, t) for t in times]
    assert credible(fit, 1, times) == alone and alone[1] == (1, 1, 0)


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p"])
def test_numpy_is_as_accurate_as_the_proof_assumes(name):
    points = np.exp(np.random.default_rng(0).uniform(-40, 6, 2000))
    points = -points if name.startswith("exp") else points
    for point, result in zip(points.tolist(), getattr(np, name)(points).tolist(), strict=True):
        assert abs(getattr(arb(point), name)() / result - 1) < 2.0**-50


def test_logaddexp_is_as_accurate_as_the_proof_assumes():
    points = -np.exp(np.random.default_rng(0).uniform(-40, 3, 2000))
    for point, result in zip(points.tolist(), np.logaddexp(0, points).tolist(), strict=True):
        assert abs(arb(point).exp().log1p() - result) < 2.0**-49
