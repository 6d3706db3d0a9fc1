"""A long run passes most cases from balls, and its report is that of the exact route alone."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from scipy import special, stats

import exactstat as xs
from exactstat.verification.judging import tolerance_for
from exactstat.verification.running import judge
from exactstat.verification.running.screen import Screen
from tests.float_modes import MODES

ESTIMATED = [name for name, target in xs.targets.items() if target._has_estimates]


@pytest.fixture(autouse=True)
def short_start(monkeypatch):
    monkeypatch.setattr(judge, "FIRST_KEPT", 20)
    monkeypatch.setattr("exactstat.verification.running.sweep.FIRST_KEPT", 20)


def both_ways(monkeypatch, function, target, cases, **options):
    """The report, if it is the same with no screen, and how many cases the screen passed."""
    passed, left = [], Screen.left

    def counting(self, answers, tolerance):
        places = left(self, answers, tolerance)
        passed.append(len(answers) - len(places))
        return places

    monkeypatch.setattr(Screen, "left", counting)
    screened = xs.verify(function, target, cases=cases(), budget=0, **options)
    monkeypatch.setattr(judge.Judge, "_screen", lambda *_: None)
    exact = xs.verify(function, target, cases=cases(), budget=0, **options)
    assert screened.to_json() == exact.to_json()
    return screened, sum(passed)


@pytest.mark.parametrize(
    ("function", "name", "options"),
    [
        (special.betainc, "betainc", {}),
        (special.betainc, "betainc", {"ulps": 2}),
        (special.gammaincc, "gammaincc", {"rtol": 1e-14, "atol": 1e-30}),
        (special.gammaln, "gammaln", {"dtype": "float32"}),
        (stats.nbinom.logsf, "nb_logsf", {}),
        (stats.t.logpdf, "t_logpdf", {"where": lambda df: df > 0.01}),
    ],
)
def test_the_screen_changes_no_report(monkeypatch, function, name, options):
    def cases():
        return xs.targets[name].random_cases(600, seed=3)

    _, passed = both_ways(monkeypatch, function, name, cases, vectorized=True, **options)
    assert passed > 200


def test_nor_that_of_calls_one_by_one_on_an_executor(monkeypatch):
    def cases():
        return xs.targets["norm_sf"].random_cases(2500, seed=1)

    with ThreadPoolExecutor(2) as pool:
        report, passed = both_ways(
            monkeypatch, lambda x: 1 - special.ndtr(x), "norm_sf", cases, executor=pool
        )
    assert passed > 500
    assert not report.passed


def test_nor_that_of_a_formula_on_a_users_array(monkeypatch):
    target = xs.Target.from_formula("log(1 + exp(x))/y", x=(-math.inf, math.inf), y=(0, 9))
    rows = np.random.default_rng(1).uniform([-20, 0.1], [30, 9], (500, 2))
    rows[300, 1] = 0

    def naive(x, y):
        with np.errstate(all="ignore"):
            return np.log(1 + np.exp(x)) / y

    report, passed = both_ways(monkeypatch, naive, target, lambda: rows, vectorized=True)
    assert passed > 250
    assert report.counts["skipped"] == 1
    assert "case-301" in report.problems[0]


def test_a_fixed_failure_of_a_baseline_is_still_counted(monkeypatch, tmp_path):
    def cases():
        return xs.targets["norm_sf"].random_cases(400, seed=2)

    old = xs.verify(lambda x: 1 - special.ndtr(x), "norm_sf", cases=cases(), vectorized=True)
    old.to_baseline(path := tmp_path / "known.json")
    options = {"vectorized": True, "baseline": path}
    new, passed = both_ways(monkeypatch, stats.norm.sf, "norm_sf", cases, **options)
    assert passed > 100
    assert new.counts["fixed"] > 50


@pytest.mark.parametrize("side", [1, -1])
def test_an_error_on_either_side_of_the_tolerance(monkeypatch, side):
    """The answers are the doubles next to (1 ± 1e-12) times the truth, which is from Arb."""
    x = np.linspace(0.5, 30, 300)
    with ctx.workprec(120):
        borders = [
            float((-(arb(v) ** 2) / 2 - (2 * arb.pi()).log() / 2) * (1 + side * arb("1e-12")))
            for v in x
        ]
    steps = np.where(np.arange(300) % 2, side, -side) * -np.inf
    answers = dict(zip(x, np.nextafter(borders, steps), strict=True))
    report, _ = both_ways(
        monkeypatch,
        lambda points: np.array([answers.get(v, 0.0) for v in points]),
        "norm_logpdf",
        lambda: x[:, None],
        vectorized=True,
    )
    assert report.counts["inaccurate"] == report.counts["ok"] == 150


def test_a_wide_ball_passes_nothing():
    from exactstat.arith.arrays.ball import Ball

    balls = Ball(np.ones(3), 0.0, np.array([0, 0, 1e-12])).filled()
    tolerance = tolerance_for(xs.targets["betainc"], None, None, "float64", 0)
    assert Screen(balls, np.ones(3, bool)).left([1, 1 + 9e-13, 1], tolerance) == [1, 2]


@pytest.mark.parametrize("name", ESTIMATED)
def test_each_ball_holds_the_reference_and_each_drawn_case_has_one(name):
    target = xs.targets[name]
    cases = list(target.random_cases(24, seed=7))
    balls, bounded = Screen.of(target, cases, ())
    assert bounded.sum() >= 8
    for i, case in enumerate(cases):
        truth = target.reference(*case.arguments)
        truth.digits(20)
        high, low, error, exponent = balls.take(i)
        if bounded[i] and exponent < -1100:
            assert float(truth) == 0, case
        elif bounded[i]:
            unit = Fraction(2) ** int(exponent)
            centre, radius = Fraction(high) + Fraction(low), Fraction(error) * Fraction(1001, 1000)
            least, most = truth.bounds(40)
            assert least <= (centre + radius) * unit, case
            assert most >= (centre - radius) * unit, case


def test_a_stream_does_not_depend_on_its_length_or_on_how_it_is_read():
    target = xs.targets["nb_cdf"]
    stream = target.random_cases(40_000, seed=1)
    first = [next(stream) for _ in range(5)]
    assert first == list(target.random_cases(5, seed=1)) != list(target.random_cases(5, seed=2))
    blocks = list(stream.rest())
    assert sum(map(len, blocks)) == 39_995
    assert blocks[-1][-1].id.endswith("-40000")
    assert blocks[0].as_floats()[0].id == list(target.random_cases(6, seed=1))[-1].id
    assert max(block.doubles[0].max() for block in blocks) <= 2000


def test_only_the_worst_later_failures_are_confirmed():
    cases = xs.targets["norm_pdf"].random_cases(200, seed=1)
    report = xs.verify(lambda x: x * 0 + 2, "norm_pdf", cases=cases, vectorized=True, budget=0)
    assert report.counts["inaccurate"] == 200
    assert sum(x.confirmed for x in report.results) == 20 + judge._MOST_CONFIRMED


@pytest.mark.parametrize(("name", "other"), [("norm_sf", "beta_sf"), ("beta_sf", "norm_sf")])
def test_the_stream_of_a_target_with_other_arguments_is_refused(name, other):
    cases = xs.targets[other].random_cases(200)
    with pytest.raises(xs.DomainError, match=r"cases\[0\] = .*must give x"):
        xs.verify(stats.norm.sf, name, cases=cases, vectorized=True)


@pytest.mark.parametrize("mode", MODES)
def test_a_stream_does_not_depend_on_the_floating_point_mode(float_modes, mode):
    target = xs.targets["gamma_sf"]
    with float_modes(mode):
        found = list(target.random_cases(100))
    assert found == list(target.random_cases(100))
