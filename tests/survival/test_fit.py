import itertools
import math
import pickle
from decimal import Decimal
from fractions import Fraction as F
from functools import partial

import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import KaplanMeierFitter
from matplotlib.figure import Figure
from scipy import optimize

import exactstat as xs
from benchmarks import cells
from exactstat.arith.decimals import decimal_sums, shortest_decimals
from tests.conftest import ROOT
from tests.survival.routes import agrees, chain_mean, life_table_draws

TRIAL = pd.read_csv(ROOT / "examples" / "remission.csv", comment="#")
STUDIES = {
    "gehan": ("weeks", "arm", "relapsed", [("placebo", "6-MP")]),
    "aml": ("weeks", "arm", "relapsed", [("nonmaintained", "maintained")]),
    "larynx": ("years", "stage", "died", [("IV", "III"), ("III", "II"), ("II", "I")]),
    "colon": ("days", "arm", "died", [("Obs", "Lev"), ("Obs", "Lev+5FU")]),
    "lung": ("time", "sex", "status", [(1, 2)]),
}
ORDERS = [["ab"], ["ab", "bc"], ["ab", "ac"], ["ac", "bc"], ["ab", "ac", "bd", "cd"]]


@st.composite
def samples(draw, orders=ORDERS):
    pairs = list(map(tuple, draw(st.sampled_from(orders))))
    subjects = st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=6)
    labels = sorted(set(sum(pairs, ())))
    rows = [(t, label, seen) for label in labels for t, seen in draw(subjects)]
    times, groups, events = map(list, zip(*draw(st.permutations(rows)), strict=True))
    return times, groups, pairs, events


def remission(order="placebo < 6-MP", **options):
    return xs.ordered_survival(TRIAL.weeks, TRIAL.arm, order, TRIAL.relapsed, **options)


@pytest.mark.parametrize("name", STUDIES)
def test_real_data_against_a_sampler_and_lifelines(name, shared_data):
    time, group, event, pairs = STUDIES[name]
    data = pd.read_csv(shared_data(f"{name}.csv"))
    seen = data[event] == data[event].max()
    fit = xs.ordered_survival(data[time], data[group], pairs, seen)
    cuts, rng = list(map(float, fit.cuts)), np.random.default_rng(0)
    columns = data[time].to_numpy(), data[group].to_numpy(), seen.to_numpy()
    draws, shares = zip(*life_table_draws(*columns, cuts, pairs, 100_000, rng), strict=True)
    size = min(len(cell[fit.labels[0]]) for cell in draws)
    for label in fit.labels:
        u = np.array([cell[label][:size] for cell in draws])
        between = u[0] * u[1] ** 0.25
        curves = np.array([*u.cumprod(axis=0), between]).T
        times = [*fit.cuts, (3 * fit.cuts[0] + fit.cuts[1]) / 4]
        means = fit.survival(label, times).floats()
        assert agrees(curves, means)
        assert agrees((curves - means) ** 2, fit.std(label, times).floats() ** 2)
        low, high, slack = fit.interval(label, times[-1])
        assert agrees(between < low, 0.025) and agrees(between > high, 0.025) and slack < 1e-3
        own = data[group] == label
        steps = KaplanMeierFitter().fit(data[time][own], seen[own])
        expected = steps.survival_function_at_times(data[time])
        assert np.allclose(fit.kaplan_meier(label, data[time]).floats(), expected, atol=1e-12)
    # With equal priors, each of the groups' g! rankings is as likely as any other.
    rankings = list(itertools.permutations(fit.labels))
    chance = np.mean([all(r.index(a) < r.index(b) for a, b in pairs) for r in rankings])
    assert float(fit.bayes_factor()) == pytest.approx(np.prod(np.array(shares) / chance), rel=0.1)


def test_the_coding_of_r_and_a_missing_label(shared_data):
    lung = pd.read_csv(shared_data("lung.csv"))
    with pytest.raises(xs.DomainError, match=r"events\[0\] = 2.*as R allows"):
        xs.ordered_survival(lung.time, lung.sex, "1 < 2", lung.status)
    with pytest.raises(xs.DomainError, match=r"groups\[13\] = nan: is missing"):
        xs.ordered_survival(lung.time, lung["ph.ecog"], "3 < 2 < 1 < 0", lung.status == 2)


def test_the_example_is_the_published_trial(shared_data):
    published = pd.read_csv(shared_data("gehan.csv"))
    assert TRIAL[published.columns].equals(published)


def test_a_time_at_a_cut_falls_in_the_cell_that_it_closes():
    times = [0, 0.3, 0.3, 0.6, 0.7, 0.3, 0.45, 0.45, 0.6]
    events = [1, 1, 0, 1, 0, 0, 0, 0, 1]
    fit = xs.ordered_survival(times, [*"aaaaabbbb"], "a < b", events, cuts=["0.3", 0.6], prior=1)
    first, second = [(5, 3), (6, 1)], [(2, 2), (2, 2)]
    for i, label in enumerate("ab"):
        at_first = chain_mean(first, i)
        expected = [1, at_first, at_first * chain_mean(second, i)]
        assert fit.survival(label, [0, 0.3, 0.6]).rationals() == expected
    assert fit.std("a", 0) == 0


@settings(max_examples=25)
@given(samples(ORDERS[:4]))
def test_fitted_curves_obey_the_order(sample):
    fit = xs.ordered_survival(*sample)
    times = [F(n, 5) * max(sample[0]) for n in range(6)]
    assert fit.cuts[-1] == max(sample[0])
    for a, b in sample[2]:
        shorter, longer = (fit.survival(x, times).floats() for x in (a, b))
        assert (np.diff(longer / shorter) >= 0).all() and (np.diff(longer) <= 0).all()
        shorter, longer = ([1, *fit.mle(x, range(8)).rationals()] for x in (a, b))
        assert all(longer[t + 1] * shorter[t] >= shorter[t + 1] * longer[t] for t in range(8))


@settings(max_examples=30)
@given(samples())
def test_the_mle_against_an_optimiser(sample):
    times, groups, pairs, events = sample
    fit, rows = xs.ordered_survival(*sample), list(zip(times, groups, events, strict=True))
    labels = list(fit.labels)
    curves = np.array([[1, *fit.mle(x, range(7)).floats()] for x in labels])
    slopes = np.array([[(x == a) - (x == b) for x in labels] for a, b in pairs], dtype=float)
    for t in range(7):
        n = np.array([sum(g == x and y >= t for y, g, _ in rows) for x in labels])
        d = np.array([rows.count((t, x, True)) for x in labels])
        best = optimize.minimize(
            lambda h, n=n, d=d: -(d * np.log(h) + (n - d) * np.log1p(-h)).sum(),
            np.full(len(labels), 0.5),
            method="SLSQP",
            bounds=[(1e-7, 1 - 1e-7)] * len(labels),
            constraints=optimize.LinearConstraint(slopes, 0),
            tol=1e-10,
        ).x
        assert np.allclose((curves[:, t] * (1 - best))[n > 0], curves[n > 0, t + 1], atol=1e-3)


@settings(max_examples=30)
@given(st.lists(st.integers(1, 10**6), min_size=6, max_size=6), st.sampled_from([1, 100, 10**4]))
def test_the_table_of_means_agrees_with_their_trees(counts, divisor):
    counts = [n // divisor + 1 for n in counts]
    fit = xs.ordered_survival([1, 2, 3] * 2, [*"aaabbb"], "a < b", counts=counts, cuts=[1, 2])
    for label in "ab":
        assert fit.survival(label, 2).digits(25) == (1 - fit.posterior.cdf(label)[1]).digits(25)


@given(st.lists(st.floats(0, 1e16) | st.floats(0, 9).map(lambda x: round(x, 3)), min_size=1))
def test_sums_of_decimals(doubles):
    counts = np.arange(1, len(doubles) + 1)
    edges = [0, 0, len(doubles) // 3, len(doubles), len(doubles)]
    totals, left = decimal_sums(np.array(doubles), counts, edges)
    rows = zip(doubles, counts.tolist(), left, strict=True)
    terms = [0 if is_left else F(repr(x)) * n for x, n, is_left in rows]
    assert totals == [sum(terms[a:b]) for a, b in itertools.pairwise(edges)]


def test_fractions_that_share_a_double_stay_apart():
    times = [mpq(1) + mpq(k, 10**30) for k in (2, 0, 1, 0)]
    fit = xs.ordered_survival([*times, mpq(5)], ["a", "a", "a", "a", "b"], "a < b")
    assert fit.kaplan_meier("a", sorted(set(times))).rationals() == [F(1, 2), F(1, 4), 0]


@settings(max_examples=20)
@given(
    st.lists(st.integers(1, 3000), min_size=6, max_size=6),
    st.sampled_from([1, F(1, 3)]),
    st.sampled_from(["0 < 1", "1 < 0"]),
)
def test_moments_from_running_enclosures_are_ratios_of_integrals(counts, prior, order):
    fit = xs.ordered_survival([1, 2, 3] * 2, [0, 0, 0, 1, 1, 1], order, None, counts, [1, 2], prior)
    law = fit.posterior
    for i, group in enumerate(law.labels):
        early, late = (partial(cell.ratio, i) for cell in law.cells)
        curve, cell = (
            [early(mpq(n)) * late(mpq(n * a), n * b) for n in (1, 2)]
            for a, b in ((F(1, 2), 0), (0, 1))
        )
        assert fit.survival(group, 1.5).digits(20) == curve[0].digits(20)
        assert fit.std(group, 1.5).digits(20) == (curve[1] - curve[0] ** 2).sqrt().digits(20)
        assert law.mean(group).floats()[1] == float(cell[0])
        variance = law.var(group)[1]
        assert float(variance) == float(xs.Value(variance.node)) == float(cell[1] - cell[0] ** 2)


def test_shortest_decimals_are_those_that_python_prints():
    edges = np.array([*2.0 ** np.arange(-25, 53), *10.0 ** np.arange(-7, 16)])
    spread = np.exp(np.random.default_rng(0).uniform(-13, 34, 30_000))
    x = np.concatenate([spread, spread.round(2) + 0.1, edges, *np.nextafter(edges, [[0], [1e99]])])
    digits, places, sure = shortest_decimals(x)
    assert sure.mean() > 0.9
    for double, m, p in zip(*(part[sure].tolist() for part in (x, digits, places)), strict=True):
        assert Decimal(repr(double)) == Decimal(m).scaleb(-p)


@pytest.mark.parametrize("places", [0, 1, 3, 17])
def test_every_form_of_the_same_data_gives_the_same_fit(places):
    times, groups, events = cells.trial(np.random.default_rng(0), "constant", 2, 400)
    times = times.round(places)
    frame = pd.DataFrame({"t": times, "g": groups, "e": events})
    counted = frame.value_counts().reset_index()
    forms = [
        ([F(repr(t)) for t in times.tolist()], groups.tolist(), "0 < 1", events.tolist()),
        (times, groups, "0 < 1", events),
        (times.tolist(), groups.astype(str), "0 < 1", events.astype(int)),
        (frame.t.astype("Float64"), frame.g.astype("category"), [(0, 1)], frame.e),
        (counted.t, counted.g, "0 < 1", counted.e, counted["count"]),
        *[(times.astype(np.float32), groups, "0 < 1", events)] * (places < 7),
    ]
    exact, *others = [xs.ordered_survival(*form) for form in forms]
    for fit in [*others, pickle.loads(pickle.dumps(others[0]))]:
        assert fit.cuts == exact.cuts
        for part in ("weights", "censored"):
            ours, expected = (list(getattr(x.posterior, part).values()) for x in (fit, exact))
            assert ours == expected


def test_events_at_time_zero_no_events_and_a_group_that_runs_out():
    fit = xs.ordered_survival([0, 0, 0, 1, 5, 9], [*"aaaabb"], "a < b", [1, 1, 1, 1, 0, 0])
    assert fit.cuts == [0, 1, 9]
    assert fit.kaplan_meier("a", [0, 1, 20]).rationals() == [F(1, 4), 0, 0]
    assert fit.kaplan_meier("b", 9) == 1 and 0.2 < fit.survival("a", 0) < 0.4
    assert fit.to_pandas().at_risk.tolist() == [4, 1, 0, 2, 2, 1]
    nothing = xs.ordered_survival([3, 3], [*"ab"], "a < b", [0, 0], prior=1)
    assert nothing.survival("b", 3) == chain_mean([(2, 1), (2, 1)], 1)
    assert nothing.bayes_factor() == 1


def test_the_forms_of_a_prior():
    measure = xs.BaseMeasure(6, lambda t: t / (10 + t))
    fit = remission(cuts=[10, 20], prior={"placebo": measure, "6-MP": [1, 2, 3]})
    assert fit.prior.weights == {"placebo": [3, 1, 2], "6-MP": [1, 2, 3]}
    assert fit.posterior.weights["placebo"] == [3 + 13, 1 + 6, 2 + 2]
    assert remission(cuts=[10, 20]).prior.weights["6-MP"] == [F(1, 3)] * 3
    assert xs.ordered_survival([0, 2], [*"ab"], "a < b", prior=measure).cuts == [2]


def test_a_wrong_order_is_seen():
    right, wrong = remission(), remission("6-MP < placebo")
    assert 3 < right.bayes_factor() <= 2 ** len(right.cuts) and wrong.bayes_factor() < 1e-4
    assert repr(right).startswith("Bayes factor") and "data support the order" in repr(right)
    assert "AGAINST THE ORDER" in repr(wrong).splitlines()[1]
    assert "against" in wrong.plot(Figure().subplots()).get_title("left")


def test_the_plot_draws_the_curves_and_keeps_labels_as_text():
    fit = xs.ordered_survival([1, 2, 3, 4], ["_a", "_a", r"$\b$", r"$\b$"], [("_a", r"$\b$")])
    ax = fit.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().texts][:2] == [r"\$\b\$", "_a"]
    (line,) = [line for line in ax.lines if line.get_label() == "_a"]
    assert line.get_ydata()[-1] == float(fit.survival("_a", 4))


def test_the_error_of_the_default_cells_shrinks():
    rng = np.random.default_rng(0)
    small, large = (cells.errors(rng, "constant", 2, n, 4)[-1] for n in (30, 1000))
    assert large < min(small / 2.5, 0.025)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"times": [1, -2, 3]}, r"times\[1\] = -2: must not be negative"),
        ({"times": np.array([1, 2, np.nan])}, r"times\[2\] = nan: is missing"),
        ({"times": [None, 2, 3]}, r"times\[0\] = None: is missing"),
        ({"times": pd.Series([1, None, 3], dtype="Int64")}, r"times\[1\] .* is missing"),
        ({"times": [1, math.inf, 3]}, r"times\[1\] = inf: must be finite"),
        ({"times": [1, "two", 3]}, r"times\[1\] = 'two'"),
        ({"times": pd.to_timedelta([1, 2, 3], unit="D")}, "durations"),
        ({"times": [1, 2]}, "groups has 3 entries"),
        ({"times": [], "groups": []}, "times is empty"),
        ({"groups": ["a", None, "b"]}, r"groups\[1\] = None: is missing"),
        ({"groups": pd.Series(["a", "b", None], dtype="string")}, r"groups\[2\] .* is missing"),
        ({"groups": ["a", "b", "c"]}, "leaves out the group 'c'"),
        ({"order": "a < c"}, "'c'"),
        ({"order": None}, "order = None"),
        ({"events": [1, 0, 3]}, r"events\[2\] = 3"),
        ({"counts": [1, 0, 0]}, "group 'b' are all 0"),
        ({"counts": [1, 0.5, 1]}, r"counts\[1\]"),
        ({"cuts": [2, 2]}, r"cuts\[1\] .* after the cut before it"),
        ({"cuts": []}, "cuts is empty"),
        ({"prior": 0}, "prior = 0"),
        ({"prior": [1, 1, 1], "cuts": [2]}, "each of the 2 cells"),
        ({"prior": xs.BaseMeasure(1, lambda t: min(t, 1)), "cuts": [2]}, "cell after 2"),
    ],
)
def test_bad_data_is_refused_by_name(change, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.ordered_survival(**{"times": [1, 2, 3], "groups": [*"abb"], "order": "a < b", **change})


def test_bad_questions_are_refused_by_name():
    fit = remission()
    with pytest.raises(xs.DomainError, match=r"t = 36: must be at most the last cut, 35.*\[1\]"):
        fit.survival("6-MP", [1, 36])
    with pytest.raises(xs.DomainError, match="level = 95"):
        fit.interval("6-MP", 1, 95)
    with pytest.raises(xs.DomainError, match="group = 'drug'"):
        fit.mle("drug", 1)


def test_whole_labels_held_as_floats_and_a_table_of_no_times():
    fit = xs.ordered_survival([1, 2, 3, 4], [1.0, 1.0, 0.0, 0.0], "1 < 0")
    assert fit.survival(1, 2) < fit.survival(0, 2)
    assert fit.to_pandas([]).shape == (0, 10)
