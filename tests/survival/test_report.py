"""Confidence intervals, medians, means, contrasts and the plot."""

import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import integrate, stats

import exactstat as xs
from benchmarks import cells
from tests.survival.test_fit import TRIAL, remission


def by_r(data, horizon):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    script = ["Rscript", Path(__file__).with_name("reference.R"), str(horizon)]
    done = subprocess.run(script, input=data.to_csv(), text=True, capture_output=True)
    if "no package called" in done.stderr:
        pytest.skip("R's package survival is not installed")
    assert done.returncode == 0, done.stderr
    lines = map(str.split, done.stdout.replace("NA", "inf").splitlines())
    return {name: np.array(numbers, float) for name, *numbers in lines}


@pytest.mark.parametrize("case", ["trial", "distinct", "tied", "entry"])
def test_against_r(case):
    rng = np.random.default_rng(0)
    times, groups, events = cells.trial(rng, "rising", 1.3, 400)
    entry, horizon = 0, 1
    if case == "trial":
        times, groups, events, horizon = TRIAL.weeks, TRIAL.arm == "6-MP", TRIAL.relapsed, 20
    elif case == "tied":
        times = np.ceil(times * 4) / 4
    elif case == "entry":
        entry = rng.uniform(-1, 1, 800).clip(0)
    data = pd.DataFrame({"time": times, "event": events * 1, "group": groups * 1, "entry": entry})
    data = data[data.entry < data.time]
    fit = xs.ordered_survival(data.time, data.group, "0 < 1", data.event, entry=data.entry)
    r, table, (contrast,) = by_r(data, horizon), fit.to_pandas([horizon]), fit.contrasts(horizon)
    means = np.array([fit.restricted_mean(x, horizon, ordered=False) for x in (0, 1)])
    assert np.allclose(table.kaplan_meier, r["survival"], 1e-12)
    assert np.allclose([fit.median(x, ordered=False).estimate for x in (0, 1)], r["median"], 1e-12)
    assert np.allclose(means[:, 0], r["mean"], 1e-12)
    assert np.allclose(contrast.hazard_ratio, r["ratio"], 1e-7)
    assert np.allclose(contrast.survival_difference.estimate, np.diff(r["survival"]), 1e-12)
    assert np.allclose(contrast.restricted_mean_difference.estimate, np.diff(r["mean"]), 1e-10)
    assert np.allclose(fit.evidence()[0].pvalue, r["pvalue"], 1e-8, 0)
    assert table.at_risk.tolist() == r["at_risk"].tolist()
    # Our intervals allow for an event that was not seen, so they meet R's only as n grows.
    near, z = 0.2 if case == "trial" else 0.06, 2 * 1.959964
    spreads = np.maximum(abs(table.survival - r["survival"]), r["greenwood"])
    assert np.allclose(table["std"], spreads, near)
    assert np.allclose((table.high - table.low) / z, r["greenwood"], near)
    assert np.allclose((means[:, 2] - means[:, 1]) / z, r["mean_se"], near)
    _, low, high = contrast.restricted_mean_difference
    assert np.allclose((high - low) / z, math.hypot(*r["mean_se"]), near)


@given(st.integers(0, 40), st.integers(1, 10**6), st.sampled_from([0.5, 0.95, 0.999]))
def test_with_no_censoring_the_interval_is_clopper_and_pearsons(dead, alive, level):
    fit = xs.ordered_survival([*np.linspace(0, 1, dead), 3], counts=[1] * dead + [alive])
    exact = stats.binomtest(alive, dead + alive).proportion_ci(level)
    assert fit.interval("all", 2, level)[:2] == pytest.approx(exact, abs=1e-9)


def test_the_intervals_and_the_standard_deviation_against_draws_of_the_beta_product():
    fit, rng = remission(None), np.random.default_rng(0)
    # The times, events and numbers at risk of the 6-MP arm, of which 8 are at risk after week 20.
    times, d, n = np.array([[6, 7, 10, 13, 16], [3, 1, 1, 1, 1], [21, 17, 15, 12, 11]])
    upper = rng.beta(n - d + 1, d, (200_000, 5)).cumprod(axis=1)
    lower = upper[:, -1] * rng.beta(8, 1, len(upper))
    ends = np.quantile(lower, 0.025), np.quantile(upper[:, -1], 0.975)
    assert fit.interval("6-MP", 20)[:2] == pytest.approx(ends, abs=0.005)
    std = fit.std("6-MP", 20)
    assert float(std) == pytest.approx(np.std([lower, upper[:, -1]]), rel=0.005)
    assert std.digits(30) == xs.Value(std.node).digits(30)
    area = 6 + upper @ np.diff(times, append=20)
    ends = np.quantile(area * rng.beta(21, 1, len(area)), 0.025), np.quantile(area, 0.975)
    assert fit.restricted_mean("6-MP", 20)[1:] == pytest.approx(ends, abs=0.06)


@pytest.mark.parametrize("label", ["placebo", "6-MP"])
def test_under_a_wrong_order_the_standard_deviation_shows_the_bias(label):
    fit = remission("6-MP < placebo")
    gap = abs(fit.survival(label, 20) - fit.kaplan_meier(label, 20))
    assert gap > remission(None).std(label, 20)
    assert fit.std(label, 20).digits(25) == gap.digits(25) == (fit.std(label, 20) + 0).digits(25)


@given(st.integers(6, 60))
def test_with_no_censoring_the_median_has_the_interval_of_the_sign_test(n):
    rank = int(stats.binom.ppf(0.025, n, 0.5))
    assert xs.ordered_survival(range(1, n + 1)).median("all") == ((n + 1) / 2, rank, n + 1 - rank)


@pytest.mark.parametrize("label", ["placebo", "6-MP"])
def test_the_median_and_the_mean_are_those_of_the_exact_curve(label):
    fit = remission()
    heights = fit.survival(label, range(35)).floats()
    assert fit.restricted_mean(label, 35).estimate == pytest.approx(heights.sum(), rel=2e-6)
    assert fit.median(label).estimate == (heights <= 0.5).argmax()
    fit = remission(cuts=[10, 30])
    area = sum(
        integrate.fixed_quad(lambda t: fit.survival(label, t).floats(), *span, n=12)[0]
        for span in ((0, 10), (10, 27))
    )
    assert fit.restricted_mean(label, 27).estimate == pytest.approx(area, rel=2e-6)
    assert float(fit.survival(label, fit.median(label).estimate)) == pytest.approx(0.5, abs=2e-6)


def test_a_hazard_ratio_with_no_events_on_one_side():
    fit = xs.ordered_survival([1, 2, 2], [*"aab"], "a < b", [1, 0, 0], [1, 9, 10])
    # One event among ten and ten has the likelihood 1/(1 + ratio).
    end = math.expm1(stats.chi2.ppf(0.95, 1) / 2)
    assert fit.hazard_ratio("b", "a") == pytest.approx((0, 0, end))
    assert fit.hazard_ratio("a", "b") == pytest.approx((math.inf, 1 / end, math.inf))
    nothing = xs.ordered_survival([1, 2], [*"ab"], "a < b", [0, 0])
    assert math.isnan(nothing.hazard_ratio("a", "b").estimate)


@settings(max_examples=6)
@given(st.sampled_from([10**4, 10**7, 10**10, 10**12]))
def test_vast_counts(scale):
    counts = [scale * n for n in (36, 28, 36, 20, 20, 60)]
    fit = xs.ordered_survival([1, 2, 3] * 2, [*"aaabbb"], None, [1, 1, 0] * 2, counts)
    low, high, _ = fit.interval("a", 2)
    assert high - low == pytest.approx(2 * 1.96 * 0.48 / math.sqrt(100 * scale), rel=0.01)
    # The curve of a is the square of that of b. Efron's rule would give 1.98.
    assert fit.hazard_ratio("a", "b").estimate == pytest.approx(2, abs=1e-4)
    assert fit.restricted_mean("a", 3) == pytest.approx([2] * 3, abs=scale**-0.5)


def test_a_prior_with_a_symbol_has_formulas_and_the_plain_intervals():
    w = sympy.Symbol("w", positive=True)
    fit = remission(cuts=[10], prior=w)
    assert fit.survival("6-MP", 10).free_symbols == {w} and "supported" in repr(fit)
    assert fit.interval("6-MP", 10) == remission(None).interval("6-MP", 10)
    with pytest.raises(xs.DomainError, match="the prior has symbols"):
        fit.median("6-MP")


def drawn(fit, **options):
    ax = fit.plot(Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax, {line.get_label(): line for line in ax.lines}


def test_the_plot_draws_the_curves_and_keeps_labels_as_text():
    fit = xs.ordered_survival([1, 2, 3, 4], ["_a", "_a", r"$\b$", r"$\b$"], [("_a", r"$\b$")])
    ax, lines = drawn(fit)
    assert [text.get_text() for text in ax.get_legend().texts][:2] == [r"\$\b\$", "_a"]
    assert lines[r"\$\b\$"].get_ydata()[-1] == pytest.approx(float(fit.survival(r"$\b$", 4)))


@pytest.mark.parametrize("cuts", [None, [10, 35]])
@pytest.mark.parametrize("kind", ["confidence", "credible"])
def test_the_plot_counts_those_at_risk_and_marks_where_nobody_is(cuts, kind):
    fit = remission(cuts=cuts)
    ax, lines = drawn(fit, kind=kind)
    counts = [(TRIAL.weeks[TRIAL.arm == "placebo"] >= t).sum() for t in ax.get_xticks()]
    assert [x.get_text() for x in ax.texts][-len(counts) - 1 :] == ["placebo", *map(str, counts)]
    x, y = lines["placebo"].get_data()
    assert x[~np.isnan(y)].max() == 23
    assert "nobody at risk" in [text.get_text() for text in ax.get_legend().texts]
    (outline,) = ax.collections[0].get_paths()
    low, high, _ = fit.interval("6-MP", 14.5, kind=kind)
    heights = [low - 0.01, low + 0.01, high - 0.01, high + 0.01]
    assert [outline.contains_point((14.5, y)) for y in heights] == [False, True, True, False]


def test_colours_follow_the_group():
    fits = [remission(order) for order in ("placebo < 6-MP", "6-MP < placebo", None)]
    assert len({drawn(fit)[1]["placebo"].get_color() for fit in fits}) == 1
    assert drawn(fits[0], colours={"placebo": "red"})[1]["placebo"].get_color() == "red"
    with pytest.raises(xs.DomainError, match=r"colours\['placebo'\] = 'rad'"):
        drawn(fits[0], colours={"placebo": "rad"})
