"""Tests, forecasts and comparisons of waiting times, against R, SciPy and exact arithmetic."""

import math
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import optimize, special, stats

import exactstat as xs
from benchmarks import waiting_calibration as calibration
from benchmarks.fits import has_r_packages
from exactstat.mnb.fits import observed_and_expected
from exactstat.mnb.inference.goodness import scan
from exactstat.mnb.inference.life_table import RiskSets
from exactstat.mnb.inference.probabilities import log_pmf, log_sf
from tests.conftest import ROOT

W = xs.WaitingTimes
# The NPMLE's lower end has two degrees of freedom.
DROP, LOWER_DROP = stats.chi2.ppf(0.95, [1, 2]) / 2
SURVIVORS = [1000, 631, 468, 382, 326, 289, 262, 241]
HUMP = W([1, 2, 3, 4, 5], counts=[50, 200, 500, 200, 50])


def in_r(job, **columns):
    if not has_r_packages("survival", "MASS"):
        pytest.skip("needs R with survival and MASS")
    command = ["Rscript", Path(__file__).with_name("waiting_reference.R"), job]
    text = pd.DataFrame(columns).to_csv(index=False)
    return list(map(float, subprocess.check_output(command, input=text, text=True).split()))


def staggered(seed, n, alpha, beta, last):
    rng = np.random.default_rng(seed)
    y, end = rng.geometric(rng.beta(alpha, beta, n)), rng.integers(1, last + 1, n)
    return np.minimum(y, end), (y <= end).astype(int)


def retention(shared_data):
    rows = pd.read_csv(shared_data("retention.csv")).groupby("segment")
    return {name: W(x.year, counts=x.customers, events=x.left) for name, x in rows}


def beta_loglik(sample, alpha, beta, r):
    """For counts of failures, straight from log Γ."""
    k = np.arange(sample._tally.values[-1] + 1)
    logs = special.betaln(alpha + r, beta + k) - special.betaln(alpha, beta)
    logs += special.gammaln(r + k) - special.gammaln(r) - special.gammaln(k + 1)
    k, events, censored = map(np.array, sample._tally)
    tails = 1 - np.exp(logs).cumsum()[k]
    return events @ logs[k] + special.xlogy(censored, tails).sum()


def hessian(function, x):
    steps = np.diag(3e-4 * np.array(x))
    signs = [(s, t) for s in (1, -1) for t in (1, -1)]
    return np.array(
        [
            [
                sum(s * t * function(*(x + s * a + t * b)) for s, t in signs)
                / (4 * a.sum() * b.sum())
                for a in steps
            ]
            for b in steps
        ]
    )


# Probabilities in floats

SHAPES = st.floats(-1, 3).map(lambda e: round(10**e, 3))


@given(SHAPES, SHAPES, st.sampled_from([0.3, 1, 2.5, 4, 60]), st.integers(0, 3000), st.booleans())
def test_float_probabilities_against_exact_ones(alpha, beta, r, k, near_a_point):
    alpha, beta = (mpq(str(x)) * 10 ** (12 * near_a_point) for x in (alpha, beta))
    d = xs.MNB(mpq(str(r)), xs.Beta(alpha, beta), "failures")
    columns = [np.array([[float(x)]]) for x in (alpha, beta, r)]
    k = k % 50 if near_a_point else k
    with np.errstate(all="ignore"):
        found = [f(*columns, np.array([float(k)]))[0, 0] for f in (log_pmf, log_sf)]
    assert found[0] == pytest.approx(float(d.logpmf(k)), rel=1e-12, abs=1e-11)
    tail = 1 - sum(d.pmf(range(k + 1))) if near_a_point else d.sf(k)
    assert found[1] == pytest.approx(float(tail.log()), abs=1e-6)


def test_a_cell_has_the_product_limit_estimate_and_greenwoods_variance():
    y, event = staggered(1, 400, 2, 30, 40)
    *sf, a, b, c = in_r("life_table", y=y, event=event)
    table = RiskSets(W(y, events=event)._tally).life_table(np.array([3.0, 10, 25]))
    stay = 1 - table.events / table.at_risk
    assert stay.cumprod() == pytest.approx(sf, rel=1e-12)
    errors = sf * np.sqrt(((1 - stay) / (stay * table.at_risk)).cumsum())
    assert errors == pytest.approx([a, b, c], rel=1e-12)


# Goodness of fit


def test_the_beta_fit_its_test_and_its_interval_against_a_glm():
    y, event = staggered(2, 4000, 1, 3, 8)
    alpha, beta, pearson, df = in_r("beta", y=y, event=event)
    fit = W(y, events=event).fit_beta()
    test = fit.goodness_of_fit()
    assert (fit.alpha, fit.beta, test.statistic) == pytest.approx((alpha, beta, pearson), rel=1e-6)
    assert test.df == df == 6 and test.cuts == tuple(range(1, 9))
    assert test.pvalue == pytest.approx(stats.chi2.sf(pearson, df), rel=1e-6)
    assert fit.forecast(1)[1:] == pytest.approx(in_r("profile", y=y, event=event), abs=1e-5)


def test_no_mixture_fits_a_hump():
    at_risk, events = np.array([1000, 950, 750, 250, 50]), np.array(HUMP._tally.events)
    pearson = ((events - at_risk / 3) ** 2 / (at_risk * 2 / 9)).sum()
    for fit in (HUMP.npmle(), HUMP.fit_beta()):
        test = fit.goodness_of_fit()
        assert test.statistic == pytest.approx(pearson) and test.df == 4 and test.pvalue < 1e-200
        assert test.verdict == f"No {fit._family} fits these data (p < 0.0001)."


@pytest.mark.parametrize("value", [5, 500, 10**9])
def test_a_gap_in_the_data_is_seen(value):
    sample = W([value], counts=[200])
    assert sample.npmle().goodness_of_fit().pvalue < 1e-9
    assert sample.fit_beta().goodness_of_fit().pvalue < 1e-9


def test_a_mixture_that_is_no_beta_mixture(shared_data):
    sample = retention(shared_data)["High End"]
    best = sample.npmle()
    test, beta = best.goodness_of_fit(), sample.fit_beta().goodness_of_fit()
    at_risk = np.array([1000, 869, 743, 653, 593, 551, 517])
    hazards = best.distribution.pmf(range(1, 8)).floats() / best.distribution.sf(range(7)).floats()
    expected = at_risk * hazards
    pearson = ((sample._tally.events - expected) ** 2 / (expected * (1 - hazards))).sum()
    # The atom at 0 has only its weight to fit.
    assert test.statistic == pytest.approx(pearson, rel=1e-4) and test.df == 7 - 2
    assert "consistent" in test.verdict and "some evidence that no Beta" in beta.verdict


@pytest.mark.parametrize(
    "sample",
    [W([1, 2, 7]), W([1, 9], counts=[300, 100], events=[1, 0]), W.from_survivors([1000, 631, 468])],
)
def test_what_cannot_be_tested_has_no_p_value(sample):
    for fit in (sample.npmle(), sample.fit_beta()):
        test = fit.goodness_of_fit()
        assert np.isnan([test.statistic, test.pvalue]).all() and not test.df
        assert test.verdict.startswith("Nothing was tested")


@pytest.mark.parametrize(
    "sample",
    [
        W([20, 20], counts=[12, 1000], events=[1, 0]),
        W([20, 20], counts=[6, 1000], events=[1, 0]),
        W([18, 19, 20, 20], counts=[3, 2, 3, 1000], events=[1, 1, 1, 0]),
        W([5] * 14),
        W([12] * 9, r=3),
        W(7 * np.random.default_rng(0).geometric(0.02, 500)),
    ],
)
def test_cells_hide_no_cluster(sample):
    for fit in (sample.npmle(), sample.fit_beta()):
        test = fit.goodness_of_fit()
        assert test.pvalue < 0.01 and test.verdict.startswith("No ")


@pytest.mark.parametrize(("r", "share"), [(1, 1 / 5), (3, 15 / 35)])
def test_the_p_value_of_a_cluster_by_hand(r, share):
    """The other 13 waits all have 4 failures of 0 to 4, for each of 14 waits and 2 widths."""
    test = W([4] * 14, r, count="failures").fit_beta().goodness_of_fit()
    assert test.pvalue == pytest.approx(28 * share**13) and "end at 4" in test.verdict


@pytest.mark.parametrize("r", [1, 3])
def test_the_scan_holds_its_level_where_it_is_least_safe(r):
    """That is where u is near 0, so that P(X = k)/C(k + r - 1, k) is constant."""
    rng, chances = np.random.default_rng(r), special.comb(np.arange(12) + r - 1, r - 1)
    draws = rng.multinomial(15, chances / chances.sum(), 500)
    samples = [W(range(12), r, counts, count="failures")._tally for counts in draws]
    with np.errstate(all="ignore"):
        pvalues = np.array([scan(RiskSets(sample), r)[0] for sample in samples])
    assert 0 < (pvalues < 0.5).mean() < 0.5 and (pvalues < 0.05).mean() < 0.05


def test_the_table_of_counts_shows_a_gap():
    fit = W([20, 20], counts=[12, 1000], events=[1, 0]).fit_beta()
    rows = [(x.label, x.observed) for x in observed_and_expected([fit])]
    assert rows == [("1-19", 0), ("20", 12), ("21+", 1000)]


# The covariance, and a real r


def test_the_covariance_mends_the_error_of_a_forecast(shared_data):
    fit = retention(shared_data)["High End"].fit_beta()
    i = np.arange(12)
    both = (1 / (fit.alpha + fit.beta + i)).sum()
    gradient = fit.forecast(12).estimate * np.array([-both, (1 / (fit.beta + i)).sum() - both])
    error = math.sqrt(gradient @ fit.cov @ gradient)
    assert np.hypot(*gradient * fit.stderr) / error > 3.5
    assert fit.forecast(12).high - fit.forecast(12).low == pytest.approx(3.92 * error, rel=0.01)


@pytest.mark.parametrize("r", [2, 2.5, None])
@pytest.mark.parametrize("last", [15, 10**6])
def test_the_fit_is_the_maximum_and_its_covariance_the_inverse_information(r, last):
    rng = np.random.default_rng(3)
    k = rng.negative_binomial(2.5, rng.beta(4, 12, 20_000))
    sample = W(np.minimum(k, last), r, events=k <= last, count="failures")
    fit = sample.fit_beta()
    x = np.array([fit.alpha, fit.beta, float(fit.r)][: len(fit.cov)])

    def loglik(alpha, beta, r=r):
        return beta_loglik(sample, alpha, beta, r)

    start, options = [4, 12, 2.5][: len(x)], {"xatol": 1e-7, "fatol": 1e-9, "maxiter": 5000}
    best = optimize.minimize(lambda x: -loglik(*x), start, method="Nelder-Mead", options=options)
    assert x == pytest.approx(best.x, rel=1e-4) and len(x) == 2 + (r is None)
    assert float(fit.loglik) == pytest.approx(-best.fun, abs=1e-6)
    assert np.linalg.inv(fit.cov) == pytest.approx(-hessian(loglik, x), rel=1e-3)
    assert [*fit.stderr, fit.r_stderr] == pytest.approx([*np.sqrt(fit.cov.diagonal()), 0][:3])


def test_the_negative_binomial_is_the_limit_for_the_school_absences(shared_data):
    days = pd.read_csv(shared_data("quine.csv")).days_absent
    fit = W(days, r=None, count="failures").fit_beta()
    found = float(fit.r), float(fit.distribution.mean()), float(fit.loglik)
    assert found == pytest.approx((1.066784583, 16.458904110, -559.133481349), rel=1e-8)
    assert isinstance(fit.mixing, xs.PointMass) and "negative binomial" in fit.note
    assert math.isnan(fit.alpha) and np.isnan(fit.cov[:2]).all()


def test_the_negative_binomial_against_mass():
    k = np.random.default_rng(2).negative_binomial(3.3, 0.2, 300)
    fit = W(k, r=None, count="failures").fit_beta()
    found = float(fit.r), fit.r_stderr, float(fit.distribution.mean()), float(fit.loglik)
    assert found == pytest.approx(in_r("negative_binomial", y=k), rel=1e-5)


def test_r_is_the_smaller_of_the_two_that_can_be_exchanged():
    rng = np.random.default_rng(4)
    fit = W(rng.negative_binomial(12, rng.beta(5, 2, 50_000)), None, count="failures").fit_beta()
    assert abs(fit.r - 2) < 3 * fit.r_stderr and abs(fit.beta - 12) < 3 * fit.stderr.beta


def test_the_poisson_law_is_the_limit_for_counts_with_little_spread():
    k = np.random.default_rng(5).binomial(10, 0.5, 300)
    fit = W(k, None, count="failures").fit_beta()
    assert "Poisson" in fit.note and math.isnan(fit.r_stderr)
    assert float(fit.loglik) == pytest.approx(stats.poisson.logpmf(k, k.mean()).sum(), abs=1e-7)
    assert fit.forecast(8).estimate == pytest.approx(stats.poisson.sf(8, k.mean()), rel=1e-7)


# Forecasts


@pytest.mark.parametrize("y", [3, 12, 200])
@pytest.mark.parametrize("survivors", [SURVIVORS, [60, 42, 27, 17, 9]], ids=["Beta", "point"])
def test_a_beta_interval_is_the_range_over_the_likelihood_region(survivors, y):
    """The hazard is p/(1 + θ(y - 1)). For each θ the region is an interval of p."""
    left = np.array(survivors)

    def hazards(p, theta, size):
        return p / (1 + theta * np.arange(size))

    def loglik(p, theta):
        h = hazards(p, theta, len(left) - 1)
        return -np.diff(left) @ np.log(h) + left[1:] @ np.log1p(-h)

    fit = W.from_survivors(survivors).fit_beta()
    floor, ends = float(fit.loglik) - DROP, []
    for theta in np.linspace(0, 0.9, 700):
        top = optimize.fminbound(lambda p, theta=theta: -loglik(p, theta), 0.01, 0.99)
        for edge in (0.01, 0.99) if loglik(top, theta) > floor else ():
            p = optimize.brentq(lambda p, theta=theta: loglik(p, theta) - floor, edge, top)
            ends.append(np.prod(1 - hazards(p, theta, y)))
    estimate, low, high = fit.forecast(y)
    assert bool(fit.note) == (survivors[0] == 60)
    assert np.log([low, high]) == pytest.approx(np.log([min(ends), max(ends)]), rel=2e-3)
    assert estimate == pytest.approx(float(fit.distribution.sf(y)), rel=1e-12)


def test_one_trial_gives_a_binomial_interval_and_the_bounds_of_the_moment_problem():
    """P(Y > 1) = s is all that is known. Then P(Y > y) may be anything from s^y to s."""

    def excess(s):
        return (
            stats.binom.logpmf(60, 100, s)
            - stats.binom.logpmf(60, 100, 0.6)
            + (DROP if s > 0.6 else LOWER_DROP)
        )

    low, high = optimize.brentq(excess, 0.1, 0.6), optimize.brentq(excess, 0.6, 0.9)
    first, fifth = W.from_survivors([100, 60]).npmle().forecast([1, 5])
    assert first == pytest.approx((0.6, low, high), rel=1e-4)
    assert fifth[1:] == pytest.approx((low**5, high), rel=2e-3)


def test_an_npmle_interval_against_a_general_optimiser():
    left, stay = np.array(SURVIVORS[:5]), 1 - np.linspace(0, 1, 81)
    tails = stay ** np.arange(len(left))[:, None]
    cells, counts = np.vstack([-np.diff(tails, axis=0), tails[-1]]), [*-np.diff(left), left[-1]]
    fit = W.from_survivors(left).npmle()

    def end(sign, drop):
        floor = float(fit.loglik) - drop
        rules = [
            {"type": "eq", "fun": lambda w: w.sum() - 1},
            {"type": "ineq", "fun": lambda w: (counts @ np.log(cells @ w + 1e-99) - floor) / 100},
        ]
        options = {"bounds": [(0, 1)] * 81, "constraints": rules, "tol": 1e-10}
        return abs(
            optimize.minimize(lambda w: sign * w @ stay**12, np.ones(81) / 81, **options).fun
        )

    ends = end(1, LOWER_DROP), end(-1, DROP)
    assert fit.forecast(12)[1:] == pytest.approx(ends, rel=5e-3)


def test_many_distinct_values_are_grouped_without_moving_the_interval():
    y = np.random.default_rng(6).geometric(np.random.default_rng(7).beta(1, 300, 20_000))
    share = (y > 300).mean()
    estimate, low, high = W(y).npmle().forecast(300)
    error = math.sqrt(share * (1 - share) / len(y))
    assert abs(estimate - share) < error and 1.6 * error < (high - low) / 2 < 2.21 * error


def test_levels_lists_and_waits_that_cannot_have_ended():
    fit = W([3, 4, 6, 9, 30], r=3, counts=[9, 7, 5, 3, 2]).fit_beta()
    assert fit.forecast([2, 7, 0]) == [(1, 1, 1), fit.forecast(7), (1, 1, 1)]
    narrow, wide = fit.forecast(7, 0.5), fit.forecast(7, level="0.999")
    assert wide.low < narrow.low < narrow.estimate < narrow.high < wide.high
    assert fit.forecast([]) == [] and W([1], r=3, events=[0]).npmle().forecast(5) == (1, 0, 1)
    nobody = W([4], counts=[50], events=[0]).fit_beta().forecast(4)
    assert nobody == pytest.approx((1, 0.05 ** (1 / 50), 1), rel=1e-5)


ROWS = st.tuples(st.integers(0, 12) | st.integers(0, 2000), st.integers(1, 10**5), st.booleans())


@given(st.sampled_from([1, 3, 0.4, None]), st.lists(ROWS, max_size=5), st.integers(0, 3000))
@settings(max_examples=30)
def test_any_small_table(r, rows, y):
    k, counts, events = zip((2, 1, True), *rows, strict=True)
    sample = W(k, r, counts, events, "failures")
    for fit in [sample.fit_beta()] + ([sample.npmle()] if isinstance(r, int) else []):
        estimate, low, high = fit.forecast(y)
        assert 0 <= low <= estimate <= high <= 1
        test = fit.goodness_of_fit()
        assert 0 <= test.pvalue <= 1 or test.verdict.startswith("Nothing was tested")
        assert estimate == pytest.approx(float(fit.distribution.sf(y)), rel=1e-6, abs=1e-290)


# Survivors, and counts of failures


def test_survivors_are_waits(shared_data):
    assert W.from_survivors(pd.Series(SURVIVORS))._tally == retention(shared_data)["Regular"]._tally
    assert W.from_survivors([9, 9, 4, 0, 0], r=2)._tally == W([2] * 5 + [3] * 4, r=2)._tally


MONTHS = pd.date_range("2020-01-15", periods=4, freq=pd.DateOffset(months=1))
LABELS = [
    pd.Index([0, 1, 2, 3]),
    pd.Index([2010.0, 2011, 2012, 2013]),
    pd.Index(["8", "9", "10", "11"]),
    pd.MultiIndex.from_product([["a"], range(4)]),
    pd.to_timedelta(range(4), unit="W"),
    MONTHS,
    pd.Index(MONTHS.date),
    MONTHS.to_period("M"),
]


@pytest.mark.parametrize("labels", LABELS)
def test_the_labels_of_survivors_run_in_order_with_no_gap(labels):
    series = pd.Series(SURVIVORS[:4], labels)
    assert W.from_survivors(series)._tally == W.from_survivors(SURVIVORS[:4])._tally
    for picks in ([0, 1, 3], [3, 2, 1], [0, 2, 1], [0, 1, 1]):
        with pytest.raises(xs.DomainError, match="with a gap or out of order"):
            W.from_survivors(pd.Series(SURVIVORS[:3], labels[picks]))


def test_failures_give_what_trials_give():
    k, counts, events = np.array([0, 1, 2, 5, 9, 9]), [40, 30, 25, 30, 9, 12], [1, 1, 1, 1, 1, 0]
    trials, failures = W(k + 3, 3, counts, events), W(k, 3, counts, events, count="failures")
    assert failures.mixing_moment_interval(12) == trials.mixing_moment_interval(12)
    assert (failures.follow_up, trials.follow_up) == (9, 12)
    for method in (W.npmle, W.fit_beta):
        a, b = method(failures), method(trials)
        assert a.mixing == b.mixing and a.loglik.digits(20) == b.loglik.digits(20)
        assert a.distribution.pmf(0) == b.distribution.pmf(3) and a.forecast(20) == b.forecast(23)
        assert a.goodness_of_fit()[:4] == b.goodness_of_fit()[:4]
        bins = zip(observed_and_expected([a]), observed_and_expected([b]), strict=True)
        assert all(x.low + 3 == y.low and x[2:] == y[2:] for x, y in bins)


COUNTS = W([0, 1, 5], None, count="failures")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: W([0, 1]), r"values\[0\] = 0: .*count='failures'"),
        (lambda: W([1, 2], r=None), "r = None: .*count='failures'"),
        (lambda: W([1, 2], r=1.5), "r = 1.5: .*count='failures'"),
        (lambda: W([1, 2], r=0, count="failures"), "r = 0: must be greater than 0"),
        (lambda: W([1, 2], count=[3, 4]), "count = .* must be one of 'trials', 'failures'"),
        (lambda: W(pd.Series([1, 2]), counts=pd.Series([3, 4], [1, 0])), "counts has .*labels"),
        (lambda: W.from_survivors(pd.Series([9, 5], [1, 0])), "survivors is labelled"),
        (lambda: W(pd.to_timedelta([1, 2], unit="D")), r"values\[0\] .*duration"),
        (lambda: W.from_survivors(np.ma.array([9, 5], mask=[0, 1])), r"survivors\[1\] .*masked"),
        (COUNTS.npmle, "r = None: must be a known whole number"),
        (lambda: COUNTS.mixing_moment(2), "r = None: must be a known whole number"),
        (lambda: COUNTS.mixing_cdf(0.5, 2), "r = None: must be a known whole number"),
        (W([0, 0], None, count="failures").fit_beta, "r cannot be estimated"),
        (lambda: W.from_survivors([100]), "at least one trial"),
        (lambda: W.from_survivors([0, 0]), r"survivors\[0\] = 0"),
        (lambda: W.from_survivors([100, 60, 70]), r"survivors\[2\] = 70: must not exceed the 60"),
        (lambda: W.from_survivors([100, 86.9]), r"survivors\[1\] = 86.9: must be a whole"),
        (lambda: W.from_survivors([9, 8, 7], r=2), r"survivors\[1\] = 8: .*before trial r = 2"),
        (lambda: HUMP.fit_beta().forecast([3, 2.5]), r"y\[1\] = 2.5"),
        (lambda: HUMP.fit_beta().forecast(3, level=95), "level = 95"),
        (lambda: HUMP.npmle().plot(Figure().subplots(), until=0), "until = 0"),
        (lambda: W.compare({"a": HUMP}), "two or more"),
        (lambda: W.compare({"a": HUMP, "b": [1]}), r"groups\['b'\] = \[1\]"),
        (lambda: W.compare({"a": HUMP, "b": COUNTS}), r"groups\['b'\] has r = None"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call()


def test_limits():
    with pytest.raises(xs.TooLarge, match=r"10\*\*15"):
        HUMP.npmle().forecast(10**400)
    with pytest.raises(xs.TooLarge, match=r"10\*\*15"):
        HUMP.npmle().plot(Figure().subplots(), until=10**400)
    with pytest.raises(xs.TooLarge, match="this many y"):
        HUMP.npmle().forecast(range(10**5))
    with pytest.raises(xs.TooLarge, match=r"10\*\*6"):
        COUNTS.fit_beta().forecast(10**7)


# Groups


def test_the_log_rank_test_against_survdiff():
    groups = [staggered(i, n, 2, 4 + i, 6 + 9 * i) for i, n in enumerate((40, 300, 90))]
    y, event = (np.concatenate(column) for column in zip(*groups, strict=True))
    statistic, *expected = in_r(
        "logrank", y=y, event=event, group=np.repeat([0, 1, 2], [40, 300, 90])
    )
    found = W.compare({i: W(y, events=event) for i, (y, event) in enumerate(groups)})
    assert (found.statistic, *found.expected.values()) == pytest.approx((statistic, *expected))
    assert found.df == 2 and found.pvalue == pytest.approx(stats.chi2.sf(statistic, 2))


def test_the_likelihood_ratio_for_the_two_segments(shared_data):
    found = W.compare(retention(shared_data))
    both = W([*range(7), 6], 1, [500, 289, 176, 116, 79, 61, 47, 732], [1] * 7 + [0], "failures")
    common = optimize.minimize(lambda x: -beta_loglik(both, *np.exp(x), 1), [0, 1]).fun
    expected = 2 * (common - 1611.158147 - 1680.265188)
    assert found.likelihood_ratio[:2] == pytest.approx((expected, 2), abs=1e-4)
    assert "finds a difference" in found.verdict and found.observed["Regular"] == 759


def test_groups_that_say_nothing():
    early = W([0], events=[0])
    assert W.compare({"a": HUMP, "b": early}).verdict.startswith("The data are too few")
    pair = {"a": HUMP, "b": W.from_survivors(SURVIVORS)}
    three = W.compare({**pair, "c": early})
    assert (three.statistic, three.df) == pytest.approx((W.compare(pair).statistic, 1))


# Plots, pickles and the caller's environment


def test_a_plot_draws_the_forecast_past_the_data():
    fit, ax = W.from_survivors(SURVIVORS).fit_beta(), Figure().subplots()
    fit.plot(ax, until=30, level=0.9)
    corners = ax.collections[0].get_paths()[0].vertices
    for y, slack in ((30, 1e-9), (22, 1e-3)):
        heights = corners[corners[:, 0] == y, 1]
        assert (min(heights), max(heights)) == pytest.approx(fit.forecast(y, 0.9)[1:], abs=slack)
    assert "90% intervals" in ax.get_legend().get_texts()[-1].get_text()
    assert max(fit.plot(Figure().subplots()).lines[-1].get_xdata()) == 14
    assert not fit.plot(Figure().subplots(), until=7).collections


def test_groups_share_one_plot_and_keep_their_colours():
    groups = {"_a": W.from_survivors(SURVIVORS), "$b": W.from_survivors([500, 430, 380, 345])}
    ax = W.compare(groups).plot(Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["_a", r"\$b"]
    colours = [line.get_color() for line in ax.lines]
    assert colours[0] == colours[1] != colours[2] == colours[3] and len(ax.collections) == 2


def test_what_format_1_stored_opens_whole_and_gains_the_new_methods():
    stored = pickle.loads((ROOT / "tests" / "stored" / "waiting-1.pickle").read_bytes())
    for old in stored.values():
        sample, *fits = old["things"]
        assert list(map(repr, old["things"])) == old["reprs"]
        assert list(map(xs.latex, fits)) == old["latex"]
        assert [fit.loglik.digits(30) for fit in fits] == old["logliks"]
        assert np.sqrt(fits[1].cov.diagonal()) == pytest.approx(old["stderr"], nan_ok=True)
        assert fits[1].forecast(40) == pytest.approx(sample.fit_beta().forecast(40))


@pytest.mark.parametrize("r", [2, 2.5, None])
def test_counts_of_failures_are_pickled_and_typeset(r):
    sample = W([0, 1, 2, 4, 9, 60], r, [30, 20, 12, 9, 4, 1], count="failures")
    for thing in [sample, sample.fit_beta()] + ([sample.npmle()] if r == 2 else []):
        copy = pickle.loads(pickle.dumps(thing))
        assert repr(copy) == repr(thing) and copy.count == "failures"
    assert (r"\hat{r}" in xs.latex(sample.fit_beta())) == (r is None)


def test_the_error_settings_of_numpy_and_scipy_change_nothing():
    def everything():
        counts = W([0, 1, 2, 4, 9, 600], None, [30, 20, 12, 9, 4, 1], count="failures")
        groups = {"a": W.from_survivors(SURVIVORS), "b": W([1, 2, 10**9], counts=[50, 30, 1])}
        fits = [counts.fit_beta(), *[f(x) for x in groups.values() for f in (W.npmle, W.fit_beta)]]
        comparison = W.compare(groups)
        comparison.plot(Figure().subplots())
        found = [comparison.pvalue, comparison.likelihood_ratio, fits[0].cov.tolist()]
        found += [fits[2].cov.tolist(), groups["a"].mixing_moment_interval(3)]
        for fit in fits:
            fit.plot_mixing(fit.plot(Figure().subplots(), until=9))
            found += [repr(fit), fit.goodness_of_fit(), fit.forecast(5000)]
            found += [observed_and_expected([fit]), fit.distribution.posterior(3, False)]
        censored = W([1, 2, 3, 4, 6, 6], 1, [40, 15, 8, 5, 4, 28], [1, 1, 1, 1, 1, 0]).npmle()
        crossing = xs.wasserstein(xs.Beta(900, 2000), xs.Beta(9, 19))
        return repr([found, censored.forecast(20), float(crossing)])

    with np.errstate(all="raise"), special.errstate(all="raise"):
        strict = everything()
    assert strict == everything()


# The short form of benchmarks/waiting_calibration.py

RUNS = 60


def test_sizes_power_and_coverage():
    """Each rate is pooled over settings, so that few runs can show a fault."""
    rng = np.random.default_rng(1)
    settings = [calibration.SETTINGS[i] for i in (2, 3, 5, 7, 9)]
    rates = pd.DataFrame([calibration.fit_rates(x, RUNS, rng) for x in settings]).mean()
    assert rates.filter(like="rejected").between(0.015, 0.1).all(), rates
    assert rates[["Beta within", "Beta past", "NPMLE within"]].between(0.91, 0.995).all(), rates
    assert (rates[["NPMLE past", "cov", "r", "moment", "high moment"]] > 0.9).all(), rates
    cured, rising = (calibration.fit_rates(calibration.SETTINGS[i], 20, rng) for i in (-3, -1))
    assert cured["Beta rejected"] > 0.7 > 0.25 > cured["NPMLE rejected"]
    assert rising["NPMLE rejected"] > 0.7


def test_the_size_and_power_of_a_comparison():
    rng = np.random.default_rng(1)
    equal, unequal = (
        pd.DataFrame([calibration.comparison_rates(x, RUNS, rng) for x in groups.values()])
        for groups in (calibration.EQUAL_GROUPS, calibration.UNEQUAL_GROUPS)
    )
    assert equal.mean().between(0.005, 0.09).all(), equal
    assert unequal.iloc[0].min() > 0.65 and unequal["likelihood ratio"].min() > 0.65
