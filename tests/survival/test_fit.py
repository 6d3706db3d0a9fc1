import itertools
import json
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
from lifelines import CoxPHFitter, KaplanMeierFitter
from matplotlib.figure import Figure
from scipy import optimize, special, stats

import exactstat as xs
from benchmarks import cells
from exactstat.arith.arrays.decimals import decimal_sums, shortest_decimals
from exactstat.survival.estimators import selection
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
    cuts = np.quantile(data[time][seen], [0.25, 0.5, 0.75, 1], method="higher").tolist()
    fit = xs.ordered_survival(data[time], data[group], pairs, seen, cuts=cuts)
    rng = np.random.default_rng(0)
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
        low, high, slack = fit.interval(label, times[-1], kind="credible")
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
        assert (np.diff(longer / shorter) >= -1e-15 * (longer / shorter)[1:]).all() and (
            np.diff(longer) <= 0
        ).all()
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
        early, late = (partial(cell.ratio, i) for cell in law._cells)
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
        for part in ("weights", "censored", "entered"):
            ours, expected = (list(getattr(x.posterior, part).values()) for x in (fit, exact))
            assert ours == expected


def test_events_at_time_zero_no_events_and_a_group_that_runs_out():
    fit = xs.ordered_survival([0, 0, 0, 1, 5, 9], [*"aaaabb"], "a < b", [1, 1, 1, 1, 0, 0])
    assert fit.cuts[-1] == 9
    assert fit.kaplan_meier("a", [0, 1, 20]).rationals() == [F(1, 4), 0, 0]
    assert fit.kaplan_meier("b", 9) == 1 and 0.2 < fit.survival("a", 0) < 0.4
    assert fit.to_pandas([0, 1, 9]).at_risk.tolist() == [4, 1, 0, 2, 2, 1]
    nothing = xs.ordered_survival([3, 3], [*"ab"], "a < b", [0, 0], prior=1)
    assert nothing.survival("b", 3) == chain_mean([(2, 1), (2, 1)], 1)
    assert nothing.bayes_factor() == 1


def test_the_forms_of_a_prior():
    measure = xs.BaseMeasure(6, lambda t: t / (10 + t))
    fit = remission(cuts=[10, 20], prior={"placebo": measure, "6-MP": [1, 2, 3]})
    assert fit.prior.weights == {"placebo": [3, 1, 2], "6-MP": [1, 2, 3]}
    assert fit.posterior.weights["placebo"] == [3 + 13, 1 + 6, 2 + 2]
    assert remission(cuts=[10, 20]).prior.weights["6-MP"] == [F(1, 3)] * 3
    early = [0, 1, 2] * 2, [*"aaabbb"], "a < b", None, [900, 50, 50, 10, 500, 490]
    assert xs.ordered_survival(*early).cuts[0] == 0
    assert xs.ordered_survival(*early, prior=measure).cuts[0] > 0


def test_a_wrong_order_is_seen():
    right, wrong = remission(), remission("6-MP < placebo")
    assert 1 < right.bayes_factor() <= 2 ** len(right.cuts) and wrong.bayes_factor() < 0.01
    assert repr(right).startswith("placebo < 6-MP: supported")
    assert "CONTRADICT 6-MP < placebo" in repr(wrong).splitlines()[1]
    assert "Contradicted" in wrong.plot(Figure().subplots()).get_title("left")


def test_the_default_curves_are_those_of_coxs_model_where_the_order_does_not_bind():
    times, groups, events = cells.trial(np.random.default_rng(0), "rising", 3, 200)
    cox = CoxPHFitter().fit(pd.DataFrame({"t": times, "g": groups, "e": events}), "t", "e")
    at = np.sort(times[events])[::20]
    expected = cox.predict_survival_function(pd.DataFrame({"g": [0, 1]}), at).to_numpy().T
    fit = xs.ordered_survival(times, groups, "0 < 1", events)
    assert np.allclose([fit.survival(x, at).floats() for x in (0, 1)], expected, 0, 1e-3)


def test_groups_that_break_the_order_share_the_pooled_nelson_aalen_curve():
    fit = xs.ordered_survival([1, 2, 3, 4, 5, 6], [*"bbabaa"], "a < b", [1, 1, 1, 0, 1, 0])
    expected = np.exp(-np.cumsum([1 / 6, 1 / 5, 1 / 4, 0, 1 / 2]))
    assert np.allclose(fit.survival("a", [1, 2, 3, 4, 5]).floats(), expected, 0, 1e-8)
    assert fit.survival("a", 5) == fit.survival("b", 5)


def test_a_ratio_with_no_finite_estimate_is_not_carried_past_a_groups_last_time():
    fit = xs.ordered_survival([1, 2, 3, 4], [*"aabb"], "a < b", [1, 0, 1, 0])
    curves = [fit.survival(x, [1, 3]).floats() for x in "ab"]
    assert np.allclose(curves, np.exp([[-1 / 2, -1], [0, -1 / 2]]), 0, 1e-8)


@settings(max_examples=40)
@given(samples(), st.sampled_from([None, 1]))
def test_no_curve_steps_where_there_is_no_event(sample, prior):
    fit = xs.ordered_survival(*sample, prior=prior)
    times, _, _, events = sample
    for t in set(times) - set(itertools.compress(times, events)) - {0}:
        for label in fit.labels:
            before, after = fit.survival(label, [t - F(1, 1024), t]).floats()
            assert before - after < (0.01 if prior else 1e-300)


def test_with_no_events_the_default_curves_stay_at_one():
    fit = xs.ordered_survival([1, 2, 3, 4], [*"aabb"], "a < b", [0] * 4)
    assert fit.survival("a", [1, 2, 4]).rationals() == [1, 1, 1]


def test_with_a_prior_the_curves_are_the_means_of_the_posterior():
    fit = remission(prior=1)
    draws = fit.posterior.rvs(20_000, rng=0)
    for label in fit.labels:
        curve = 1 - draws[label].cumsum(axis=1)[:, :-1]
        assert agrees(curve, fit.survival(label, fit.cuts).floats())


def test_no_change_of_the_scale_of_time_alters_the_default_fit():
    times, groups, events = cells.trial(np.random.default_rng(1), "falling", 1.5, 300)
    at = np.sort(times)[::60]
    fit, bent = (xs.ordered_survival(x, groups, "0 < 1", events) for x in (times, times**3))
    assert fit.survival(0, at).digits(20) == bent.survival(0, at**3).digits(20)


def test_a_free_group_gets_its_own_curve_and_leaves_the_others_alone():
    other = pd.DataFrame({"weeks": [2, 3, 9, 30], "arm": "other", "relapsed": [1, 0, 1, 1]})
    data = pd.concat([other, TRIAL])
    fit = xs.ordered_survival(data.weeks, data.arm, "placebo < 6-MP", data.relapsed)
    assert fit.survival("other", [2, 9, 30]).rationals() == [F(3, 4), F(3, 8), 0]
    assert fit.survival("6-MP", [7, 20]).digits(15) == remission().survival("6-MP", [7, 20]).digits(
        15
    )
    assert "Free of any order: other" in repr(fit) and len(fit.evidence()) == 1


@pytest.mark.parametrize("groups", [None, [*"aaaa"], [*"aaaabb"]])
def test_with_no_order_given_cuts_give_the_plain_dirichlet_posterior(groups):
    times = [1, 3, 3, 5, 1, 2][: len(groups or "1234")]
    fit = xs.ordered_survival(times, groups, cuts=[2, 4], prior=1)
    label = fit.labels[0]
    assert fit.survival(label, [2, 4]).rationals() == [F(5, 7), F(2, 7)]
    assert fit.std(label, 4) ** 2 == F(2 * 5, 7 * 7 * 8) and fit.evidence() == []
    ends = fit.interval(label, 4, kind="credible")[:2]
    assert ends == pytest.approx(stats.beta(2, 5).interval(0.95), abs=1e-3)


def test_an_entrant_counts_for_the_part_of_a_cell_that_was_seen():
    times, entry, events = [1, 4, 4, 3, 4, 5], [0, 0, 1, 2, 3, 4.5], [1, 0, 0, 1, 0, 1]
    fit = xs.ordered_survival(times, None, None, events, cuts=[2, 4], prior=1, entry=entry)
    first, second = (2 + F(3, 2), 1 + 1), (1 + F(5, 2), 1 + 1)
    assert [cell.shapes[0] for cell in fit.posterior._cells] == [first, second]
    assert [row.at_risk for row in fit.rows([0, 1, 2, 2.5, 4])] == [2, 2, 2, 3, 3]
    with pytest.raises(xs.DomainError, match=r"entered\['a'\] is too large"):
        xs.RestrictedDirichlet({"a": [1, 1]}, None, entered={"a": [1]})


def test_after_is_entry_at_that_time_for_those_who_outlive_it():
    late = TRIAL[TRIAL.weeks > 6]
    entered = xs.ordered_survival(
        late.weeks, late.arm, "placebo < 6-MP", late.relapsed, entry=[6] * len(late)
    )
    assert remission(after=6).to_pandas().equals(entered.to_pandas())
    ratio = remission().kaplan_meier("6-MP", 20) / remission().kaplan_meier("6-MP", 6)
    assert entered.kaplan_meier("6-MP", 20) == ratio


def everything(fit):
    """All that a fit reports, as text."""
    means = [(fit.median(x), fit.restricted_mean(x)) for x in fit.labels]
    tables = [fit.to_pandas(kind=kind).to_csv() for kind in ("confidence", "credible")]
    return repr((fit, means, tables, fit.evidence(), fit.contrasts(), fit.bayes_factor()))


@settings(max_examples=25)
@given(samples(ORDERS[:3]), st.data())
def test_any_small_sample_has_a_whole_report_that_a_pickle_keeps(sample, data):
    times, groups, pairs, events = sample
    entries = st.tuples(*[st.sampled_from([0, F(t, 3), t // 2]) for t in times])
    options = {"entry": st.none() | entries, "cuts": st.sampled_from([None, None, [2, 5]])}
    options["prior"] = st.sampled_from([None, None, 1])
    options["counts"] = st.sampled_from([None, [1000] * len(times)])
    kept = pairs[: data.draw(st.sampled_from([0, 1, 9, 9]))]
    fit = xs.ordered_survival(
        times, groups, kept, events, **data.draw(st.fixed_dictionaries(options))
    )
    estimates = [f(x) for x in fit.labels for f in (fit.median, fit.restricted_mean)]
    estimates += [x for link in fit.contrasts() for x in link[3:5]]
    estimates += [(float(row.survival), row.low, row.high) for row in fit.rows()]
    assert all(low <= middle <= high for middle, low, high in estimates)
    assert everything(pickle.loads(pickle.dumps(fit))) == everything(fit)


def test_a_pickle_holds_the_cells_that_were_chosen(monkeypatch):
    fit = remission()
    stored = pickle.dumps(fit)
    monkeypatch.setattr(selection, "_LONGEST", 0.3)
    assert remission().cuts != fit.cuts
    assert everything(pickle.loads(stored)) == everything(fit)


def test_fits_of_format_1_keep_their_digits():
    stored = ROOT / "tests" / "stored"
    fits = pickle.loads((stored / "survival-1.pickle").read_bytes())
    digits = json.loads((stored / "survival-digits-1.json").read_text())
    assert fits.keys() == digits.keys()
    for name, fit in fits.items():
        times = digits[name]["times"]
        assert fit.bayes_factor().digits(20) == digits[name]["bayes_factor"]
        for label, old in zip(fit.labels, digits[name]["groups"], strict=True):
            for method in ("survival", "std", "kaplan_meier", "mle"):
                assert getattr(fit, method)(label, times).digits(20) == old[method]
            assert np.allclose(
                fit.interval(label, times, kind="credible"), old["interval"], 0, 1e-9
            )


def test_rows_of_format_1_open_whole():
    (row,) = pickle.loads((ROOT / "tests" / "stored" / "survival-rows-1.pickle").read_bytes())[:1]
    # By the time 2, the two groups have lost 1 of 4, pooled, and then a has lost 1 of 2.
    assert (row.group, row.at_risk, row.kaplan_meier, row.mle) == ("a", 2, F(1, 2), F(3, 8))


def test_scipys_error_state_changes_nothing(shared_data):
    data = pd.read_csv(shared_data("colon.csv"))

    def results():
        fit = xs.ordered_survival(data.days, data.arm, "Obs < Lev", data.died)
        bands = [x.get_paths()[0].vertices.tobytes() for x in fit.plot().collections]
        far = xs.ordered_survival([1, 2], [*"ab"], "b < a", counts=[10**6] * 2)
        return everything(fit), bands, fit.interval("Obs", range(500)), far.evidence()

    with special.errstate(all="raise"):
        strict = results()
    assert strict == results()


@pytest.mark.parametrize("cuts", [None, [0.5, 2]])
def test_the_callers_floating_point_errors_change_nothing(cuts):
    times, groups, events = cells.trial(np.random.default_rng(0), "constant", 2, 100)

    def results():
        fit = xs.ordered_survival(times, groups, "0 < 1", events, cuts=cuts, entry=times // 2)
        lines = [x.get_ydata().tobytes() for x in fit.plot(Figure().subplots()).lines]
        return everything(fit), lines, fit.posterior.rvs(5, rng=0)[0].tolist()

    with np.errstate(all="raise"), special.errstate(all="raise"):
        strict = results()
    assert strict == results()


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
        ({"order": "a < c"}, "'c'"),
        ({"order": 5}, "order = 5"),
        ({"entry": [0, 3, 1]}, r"entry\[1\] = 3 and times\[1\] = 2"),
        ({"entry": [0, 2, 1]}, "an event must come after entry"),
        ({"entry": [0, None, 1]}, r"entry\[1\] = None: is missing"),
        ({"entry": [0, 1]}, "entry has 2 entries"),
        ({"after": 1}, "group 'a' has no time after 1"),
        ({"times": pd.Series([1, 2, 3]), "entry": pd.Series([0, 0, 1])[::-1]}, "another order"),
        ({"events": [1, 0, 3]}, r"events\[2\] = 3"),
        ({"counts": [1, 0, 0]}, "group 'b' has counts that are all 0"),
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
    with pytest.raises(xs.DomainError, match="kind = 'exact'"):
        fit.interval("6-MP", 1, kind="exact")
    with pytest.raises(xs.DomainError, match="must be another group"):
        fit.hazard_ratio("6-MP", "6-MP")
    with pytest.raises(xs.DomainError, match="of = 'median'"):
        fit.difference("6-MP", "placebo", of="median")
    with pytest.raises(xs.DomainError, match="group = 'drug'"):
        fit.mle("drug", 1)


def test_whole_labels_held_as_floats_and_a_table_of_no_times():
    fit = xs.ordered_survival([1, 2, 3, 4], [1.0, 1.0, 0.0, 0.0], "1 < 0")
    assert fit.survival(1, 2) < fit.survival(0, 2)
    assert fit.to_pandas([]).shape == (0, 9)
