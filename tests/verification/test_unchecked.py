"""The verifier never passes, or calls confirmed, what it did not check."""

import csv
import itertools
import math
from decimal import Decimal
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

import exactstat as xs
from exactstat.beta import forms
from exactstat.beta.orders import best, named, routes
from exactstat.verification.running.answers import read_answer
from exactstat.verification.running.tolerance import FORMATS
from exactstat.verification.target import listed
from tests.conftest import ROOT
from tests.verification import implementations as right
from tests.verification.test_rule import judged
from tests.verification.test_targets import HAND_MADE, RELEASED_COUNTS


@pytest.mark.parametrize(
    ("target", "function", "good", "bad", "why"),
    [
        ("nb_mean", right.mean, (3, 0.25), (1, 2.0), "p = 2"),
        ("mixing_cdf", lambda *_: 1, ([1], 1.0, 2), ([1, 2], 0.3, 10), "on a step"),
        ("mixing_moment", lambda *_: 1, ([1], 1, 1), ([10**9], 1, 2 * 10**9), "past the limit"),
    ],
)
def test_a_case_with_no_reference_fails_unless_it_is_left_out(target, function, good, bad, why):
    report = xs.verify(function, target, cases=[good, bad])
    (problem,) = report.problems
    assert not report.passed and report.counts["ok"] == report.counts["skipped"] == 1
    assert "case-2" in problem and why in problem and "where=" in problem
    assert 'errors="1"' in report.to_junit()
    with pytest.raises(xs.ExactStatError, match="cannot be a baseline"):
        report.to_baseline()
    assert xs.verify(function, target, cases=[good, bad], where=lambda *xs: xs != bad).passed


@pytest.mark.parametrize(
    "fault",
    [
        lambda: 1 // 0,
        lambda: math.exp(1000),
        lambda: int("x"),
        lambda: {}["x"],
        lambda: None + 1,
        lambda: None,
        lambda: math.nan,
        list,
    ],
)
def test_a_reference_that_fails_on_five_cases_of_six(fault):
    target = xs.Target("t", ["x"], lambda x: x if x == 1 else fault(), range(1, 7))
    report = xs.verify(float, target)
    assert not report.passed and report.counts["skipped"] == 5
    assert "case-2" in report.problems[0] and "4 more cases" in report.problems[0]
    with pytest.raises(xs.ExactStatError, match="case case-2"):
        xs.reference_table(target)


def test_the_search_may_try_cases_at_which_the_reference_raises():
    target = xs.Target("t", ["x"], lambda x: {7: 1, 900: 2}[x], [7, 900])
    assert xs.verify(float, target).failed == 2


@pytest.mark.parametrize("name", [*HAND_MADE, "beta_sf"])
def test_our_own_cases_have_references_in_float32_too(name):
    target = xs.targets[name]
    cases = [*target.cases(), *target.random_cases(20, seed=2)]
    assert len(xs.reference_table(target, 5, cases=cases, dtype="float32")) > 50


def test_a_stored_report_keeps_its_skipped_case():
    report = xs.Report.read(ROOT / "tests" / "stored" / "verifier-report-1.json")
    assert report.counts["skipped"] == 1 and not report.problems
    assert "skipped: no reference: p = 3" in str(report)


@pytest.mark.parametrize(
    ("answer", "truth", "status"),
    [
        (np.ma.masked, 0, "nan"),
        (np.ma.log(np.float64(-1)), 0, "nan"),
        (np.ma.array(0.5, mask=True), Fraction(1, 2), "nan"),
        (np.ma.array([1.0, 0.0], mask=[False, True]), [1, 0], "nan"),
        (np.ma.array([1.0, 0.0], mask=False), [1, 0], "ok"),
        (np.ma.array(0.5, mask=False), Fraction(1, 2), "ok"),
    ],
)
def test_a_masked_answer_is_nan(answer, truth, status):
    assert judged(answer, truth).status == status


@pytest.mark.parametrize("unit", ["ns", "D", "generic"])
def test_a_duration_is_no_number(unit):
    three = np.timedelta64(3, unit)
    for answer, truth in (three, 3), (np.array(three), 3), (np.array([three, three]), [3, 3]):
        assert judged(answer, truth).status == "raised"
    with pytest.raises(xs.DomainError, match="r of cases"):
        xs.verify(right.mean, "nb_mean", cases=[(three, 0.5)])


@pytest.mark.parametrize(
    "answer",
    [
        itertools.count,
        lambda: itertools.repeat(1.0),
        lambda: [itertools.count()],
        lambda: range(10**30),
        lambda: np.broadcast_to(1.0, 10**12),
        lambda: [1.0] * 10**7,
        lambda: [[[1.0] * 10**5] * 10**5],
        lambda: dict.fromkeys(range(1000), [1.0] * 10**6),
        lambda: "1" * 10**8,
        lambda: "1e29999999",
        lambda: Decimal("1" * (10**7 + 1)),
        lambda: 1 << 10**8,
        lambda: Fraction(1, 1 << 10**8),
        lambda: gmpy2.mpfr(1, 10**8),
    ],
)
def test_an_answer_of_unbounded_size_is_raised(answer):
    for truth in 1, [1, 1]:
        result = judged(answer(), truth)
        assert result.status == "raised" and len(result.note) < 100


def test_a_users_case_is_not_dropped_for_how_float32_rounds_it():
    def wrong_at_zero(k, r, p):
        return 1.0 if p == 0 else 0.25

    cases = [(1, 1, 0.5), (1, 1, 1e-60)]
    assert not xs.verify(wrong_at_zero, "nb_pmf", dtype="float32", cases=cases).passed
    with pytest.raises(xs.DomainError, match="case case-1 is past the range of float32"):
        xs.verify(wrong_at_zero, "nb_pmf", dtype="float32", cases=[(1, 1e60, 0.5)])


def test_long_cells(tmp_path):
    truth = Fraction(3**178_000, 2**282_000)
    cell = f"{gmpy2.mpz(truth.numerator)}/{gmpy2.mpz(truth.denominator)}"
    assert len(cell) > 169_000
    assert read_answer(cell, FORMATS["float64"]).entries == ((truth, True),)
    for junk in (
        "1" * 170_000 + "x",
        "1" * 170_000 + "x/3",
        "0x" + "1" * 170_000 + "x",
        "1" * 10**7 + "1",
    ):
        assert not read_answer(junk, FORMATS["float64"]).entries
    limit, path = csv.field_size_limit(), tmp_path / "long.csv"
    xs.reference_table("prob_best", 50_000, cases=[([1, 1, 1], [1, 1, 1])]).write(path)
    assert xs.ReferenceTable.read(path).rows[0].reference == ("0." + "3" * 50_000,) * 3
    assert csv.field_size_limit() == limit


def test_a_table_that_was_saved_again_with_quotes(tmp_path):
    table, path = xs.reference_table("nb_mean", 9), tmp_path / "quoted.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(csv.reader(table.text().splitlines()))
    assert xs.ReferenceTable.read(path) == table


def wrong_everywhere(target, **options):
    return xs.verify(lambda *_: math.nan, target, budget=0, **options)


@pytest.mark.parametrize("name", ["kinv", "prob_less", "pointwise_cdf", "prob_best"])
def test_for_two_laws_the_reference_never_takes_the_second_route(name, monkeypatch):
    for module in routes, named:
        monkeypatch.setattr(module, "enclose_by_series", None)
    monkeypatch.setattr(forms, "alternating_form", None)
    target = xs.targets[name]
    two_laws = (lambda alphas: len(alphas) == 2) if name == "prob_best" else None
    for case in target.cases(where=two_laws)[: RELEASED_COUNTS[name]]:
        assert all(x.digits(22) for x in listed(target.reference(*case.arguments)))
        if case.kind != "edge":
            with pytest.raises(TypeError, match="not callable"):
                (second,) = target._second_routes(case.arguments).values()
                listed(second)[0].digits(22)


@pytest.mark.parametrize("algorithm", ["enclose_by_series", "enclose_by_trapezoids"])
def test_a_fault_in_an_algorithm_does_not_confirm_itself(algorithm, monkeypatch):
    """The library is made to take the faulty algorithm, which is one of the second routes too."""
    sound = getattr(named, algorithm)

    def faulty(*arguments):
        found, bits = sound(*arguments), arguments[-1]
        if isinstance(found, dict):
            return {arm: x.scaled(1001, 1000, bits) for arm, x in found.items()}
        return found.scaled(1001, 1000, bits)

    def by_the_faulty_route(shapes, arms, bits):
        route = algorithm.removeprefix("enclose_by_")
        return {arm: named.best_by(route, shapes, arm).node.enclosure(bits) for arm in arms}

    monkeypatch.setattr(named, algorithm, faulty)
    monkeypatch.setattr(named, "_by_trapezoids", named._by_trapezoids.__wrapped__)
    monkeypatch.setattr(best, "_enclosures", by_the_faulty_route)
    report = wrong_everywhere("prob_best", cases=[([0.5, 1.5, 2.5], [10.5, 9.5, 8.5])])
    assert not report.failures and "disagree" in report.problems[0]


@pytest.mark.parametrize("name", ["nb_ppf", "bnb_isf"])
@pytest.mark.parametrize("step", [-1, 1])
def test_a_wrong_quantile_is_not_confirmed(name, step, monkeypatch):
    method = name.partition("_")[2]
    sound = getattr(xs.MNB, method)
    monkeypatch.setattr(xs.MNB, method, lambda law, q: sound(law, q) + step)
    case = (0.4, 6, 0.25) if name == "nb_ppf" else (0.4, 6, 2.5, 7.5)
    assert "disagree" in wrong_everywhere(name, cases=[case]).problems[0]


@pytest.mark.parametrize(
    ("target", "case"),
    [
        ("kinv", (0, -1, -1, 0)),
        ("prob_best", ([1], [2])),
        ("beta_pdf", (0, 1, 3)),
        (xs.Target("t", ["x"], abs, confirm=abs), 1),
        (xs.Target("t", ["x"], abs, confirm=lambda x: xs.Value(-x).sqrt()), 1),
    ],
)
def test_a_case_with_no_other_algorithm_is_not_confirmed(target, case):
    report = wrong_everywhere(target, cases=[case])
    assert report.failed == 1 and not report.worst.confirmed and not report.problems
    assert "no second route" in str(report).lower()


def test_a_second_route_that_is_broken_is_a_problem():
    report = wrong_everywhere(xs.Target("t", ["x"], abs, [1], confirm=lambda x: x // 0))
    assert "second route raised an error: ZeroDivisionError" in report.problems[0]
