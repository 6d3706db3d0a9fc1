"""The defaults do not mislead: on real data, and in a short form of `benchmarks/cells.py`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import exactstat as xs
from benchmarks import cells

SETTINGS = {setting.name: setting for setting in cells.SETTINGS}
VERDICTS = {setting.name: setting for setting, _, _ in cells.VERDICTS}


def could_be(share, runs, *, least=0.0, most=1.0):
    """Whether chance, at the 1% level, lets a share come from a rate within these bounds."""
    count = round(share * runs)
    return min(stats.binom.cdf(count, runs, least), stats.binom.sf(count - 1, runs, most)) > 0.01


@pytest.mark.parametrize(
    ("name", "n", "runs"),
    [
        ("constant, ratio 1", 1000, 50),
        ("chain of four, equal", 200, 30),
        ("falling, ratio 2", 1000, 40),
        ("delayed effect of 2", 10_000, 25),
        ("coarsely tied times, ratio 2", 10_000, 25),
        ("no censoring, ratio 5", 1000, 25),
        ("delayed entry, ratio 2", 1000, 25),
        ("cure, ratio 1.25", 50, 50),
        ("hazards 10, 1, 1", 100, 50),
        ("chain, sizes 10 to 0.3, 0.3, 0.3", 50, 40),
        ("chain, a tiny short-lived group", 50, 40),
        ("control and seven arms, equal", 100, 30),
    ],
)
def test_the_curves_are_close_and_the_intervals_cover(name, n, runs):
    result = cells.study(SETTINGS[name], n, runs)
    assert result.worst_curve < cells.MOST_ERROR and not result.disorders
    # This is the least of many ratios, each with a standard error of about 1/√(2 runs).
    assert result.std > 1 - 3 / (2 * runs) ** 0.5
    assert all(could_be(x, runs, least=cells.LEAST_COVERAGE) for x in result.coverage.values())
    assert could_be(result.contradicted, runs, most=cells.MOST_CONTRADICTED)


@pytest.mark.parametrize("name", ["equal", "equal, sizes 1 to 0.05"])
def test_equal_groups_seldom_get_a_verdict(name):
    shares = cells.verdicts(VERDICTS[name], 200, 500)
    assert could_be(shares["contradicted"], 500, most=cells.MOST_CONTRADICTED)
    assert shares["supported"] <= cells.MOST_SUPPORTED


@pytest.mark.parametrize(
    ("name", "n"), [("reversed, ratio 2, constant", 50), ("crossing, ratio 2 then 0.5", 400)]
)
def test_a_wrong_order_is_contradicted(name, n):
    assert cells.verdicts(VERDICTS[name], n, 100)["contradicted"] >= cells.LEAST_POWER


def test_where_hazards_cross_is_named():
    setting = VERDICTS["crossing, ratio 0.5 then 2"]
    (link,) = setting.fit(np.random.default_rng(0), 2000).evidence()
    assert link.verdict == "contradicted" and link.span[1] < 1.5 * cells.CHANGE


@pytest.mark.parametrize("arms", [15, 30])
def test_a_control_is_not_dragged_down_by_many_equal_arms(arms):
    setting = cells.Setting("star", (1,) * (arms + 1), order=[(0, i + 1) for i in range(arms)])
    rng = np.random.default_rng(0)
    fits = [setting.fit(rng, 100) for _ in range(40)]
    ours, steps = np.array([(x.survival(0, 1), x.kaplan_meier(0, 1)) for x in fits], float).T
    errors = np.linalg.norm(np.array([ours, steps]) - np.exp(-1), axis=1)
    assert errors[0] < cells.MOST_ERROR * errors[1]


def test_lung_one_short_lived_patient_leaves_the_other_curves_alone(shared_data):
    data = pd.read_csv(shared_data("lung.csv")).dropna()
    fits = [
        xs.ordered_survival(own.time, own["ph.ecog"], order, own.status == 2)
        for own, order in ((data, "3 < 2 < 1 < 0"), (data[data["ph.ecog"] < 3], "2 < 1 < 0"))
    ]
    whole, without = (fit.to_pandas([180, 365, 730]).tail(9) for fit in fits)
    assert np.allclose(whole.survival, without.survival, 0, 0.005)
    assert whole.survival.iloc[-1] == pytest.approx(whole.kaplan_meier.iloc[-1], abs=0.05)


def test_larynx_the_median_of_stage_one_is_reached(shared_data):
    data = pd.read_csv(shared_data("larynx.csv"))
    fit = xs.ordered_survival(data.years, data.stage, "IV < III < II < I", data.died)
    # R's survfit has these.
    medians = [fit.median(stage).estimate for stage in fit.labels]
    assert medians == pytest.approx([1.5, 5, 7, 6.5], abs=0.51)


def test_colon_two_arms_that_are_alike_stay_close(shared_data):
    data = pd.read_csv(shared_data("colon.csv")).query("arm != 'Lev+5FU'")
    fit = xs.ordered_survival(data.days, data.arm, "Obs < Lev", data.died)
    table = fit.to_pandas([1826])
    assert np.allclose(table.kaplan_meier, [0.526, 0.535], atol=5e-4)
    assert np.allclose(table.survival, table.kaplan_meier, atol=0.02)
    assert fit.evidence()[0].pvalue == pytest.approx(0.81, abs=0.005)
    assert "mle" not in table


def test_colon_each_link_has_its_own_verdict(shared_data):
    data = pd.read_csv(shared_data("colon.csv"))
    fit = xs.ordered_survival(data.days, data.arm, "Obs < Lev < Lev+5FU", data.died)
    assert [link.verdict for link in fit.evidence()] == ["inconclusive", "supported"]
    assert "neither support nor contradict Obs < Lev" in repr(fit)


def test_rotterdam_the_first_year(shared_data):
    data = pd.read_csv(shared_data("rotterdam.csv"))
    fit = xs.ordered_survival(data.days, data.grade, "3 < 2", data.died)
    low, high, _ = fit.interval(3, 365)
    assert float(fit.survival(3, 365)) == pytest.approx(0.976, abs=0.003) and low < 0.976 < high


def test_larynx_the_verdict_does_not_depend_on_the_cuts(shared_data):
    data = pd.read_csv(shared_data("larynx.csv"))
    default, yearly = (
        xs.ordered_survival(data.years, data.stage, "IV < III < II < I", data.died, cuts=cuts)
        for cuts in (None, range(1, 12))
    )
    assert [x.verdict for x in default.evidence()] == ["supported", *["inconclusive"] * 2]
    assert repr(default).splitlines()[:5] == repr(yearly).splitlines()[:5]
