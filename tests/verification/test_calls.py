"""The ways to call the code under test: for a gradient, on arrays, and at invalid arguments."""

import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import exactstat as xs
from exactstat.verification.running.isolation import Isolated
from tests.conftest import ROOT

SAME = xs.Target("same", ["x"], lambda x: x, [k / 8 for k in range(1, 41)])


def on_arrays(function, target=SAME, **options):
    return xs.verify(function, target, vectorized=True, **options)


def names(report):
    return [cause.name for cause in report.causes]


def mean(r, p):
    return r * (1 - p) / p


@given(st.fractions(-2, 2), st.floats(-2, 2), st.sampled_from([Fraction(1, 8), 1]))
def test_atol_is_a_second_way_to_pass(truth, answer, atol):
    target = xs.Target("constant", ["x"], lambda x: truth, [0])
    without, report = (xs.verify(lambda x: answer, target, atol=x, budget=0) for x in (0, atol))
    assert report.passed == (without.passed or abs(Fraction(answer) - truth) <= atol)
    assert report.atol == atol


def test_atol_beside_a_truth_far_below_the_doubles():
    target = xs.Target("tiny", ["x"], lambda x: xs.Value(2) ** -(10**9), [0])
    verdicts = [xs.verify(lambda _, x=x: x, target, atol=0.5).passed for x in (0.5, -0.5, math.nan)]
    assert verdicts == [True, False, False]


def test_atol_excuses_no_fraction_and_no_count():
    assert not xs.verify(lambda x: Fraction(x) + Fraction(1, 9), SAME, atol=1).counts["ok"]
    for target, atol in ("nb_ppf", 1), ("nb_mean", -1), ("nb_mean", math.inf), ("nb_mean", "x"):
        with pytest.raises(xs.DomainError, match="atol"):
            xs.verify(mean, target, atol=atol)


def test_a_gradient_gets_its_argument_as_a_float(tmp_path):
    def slope(r, p):
        assert type(r) is float
        return (1 - p) / p

    assert xs.verify(slope, "nb_mean", wrt="r", integers=["r"]).passed
    assert on_arrays(
        lambda r, p: (1 - p) / p * (r.dtype == float), "nb_mean", wrt="r", integers=True
    )
    wrong = xs.verify(lambda r, p: slope(r, p) + 1, "nb_mean", wrt="r")
    assert wrong.failed and wrong.smallest.status == "inaccurate" and wrong.worst.confirmed
    wrong.to_baseline(tmp_path / "known.json")
    with pytest.raises(xs.DomainError, match="was recorded for"):
        xs.verify(mean, "nb_mean", baseline=tmp_path / "known.json")


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_arrays_give_the_verdicts_of_single_calls(dtype):
    report = on_arrays(special.digamma, "digamma", dtype=dtype)
    single = xs.verify(lambda x: special.digamma(np.dtype(dtype).type(x)), "digamma", dtype=dtype)
    assert report.vectorized and report.counts == single.counts
    assert [x[:6] for x in report.results] == [x[:6] for x in single.results]


def test_the_arrays_are_shuffled_typed_and_fresh():
    calls = []

    def spoils(r, p):
        calls.append((r.copy(), p.copy()))
        answer = mean(r, p.astype(float))
        r[:], p[:] = 0, 0
        return answer

    cases = [(r, 0.25) for r in range(1, 31)] + [(1e30, 0.25)]
    for _ in range(2):
        assert on_arrays(spoils, "nb_mean", cases=cases, integers=["r"], dtype="float32").passed
    order = calls[0][0].tolist()
    assert order != sorted(order) == list(range(1, 31)) and order == calls[31][0].tolist()
    assert {(r.dtype.name, p.dtype.name, r.ndim) for r, p in calls} == {("int64", "float32", 1)}


@pytest.mark.parametrize(
    ("function", "note"),
    [
        (lambda x: x + (x.size > 1), "which gives 0.125"),
        (lambda x: x + (x.size == 1), "and gives 0.125"),
        (lambda x: x if x > 0 else -x, "ambiguous"),
        (lambda x: x.sum(), "returned the shape () for arrays of shape (40,)"),
        (lambda x: x[:39], "returned the shape (39,)"),
        (lambda x: x + 0 * x[:, None], "returned more than 1 number"),
        (lambda x: np.ma.masked_where(x < x.mean(), x), "which gives 0.125"),
    ],
)
def test_an_entry_that_differs_from_the_call_alone(function, note):
    report = on_arrays(function)
    assert names(report) == ["array-dependent"] and note in report.results[0].note
    assert len(report.causes[0].cases) == report.failed and "differs" in str(report)


def test_the_last_bits_may_differ():
    def vector_unit(x):
        return np.nextafter(x, 9) if x.size > 1 else x

    assert on_arrays(vector_unit).passed
    strict = on_arrays(vector_unit, ulps=0.5, budget=0)
    assert strict.failed == 40 and "array-dependent" not in names(strict)
    both = on_arrays(lambda x: x + x.size, budget=0)
    assert both.results[0].note == "alone it gives 1.125" and "array-dependent" not in names(both)


def test_one_entry_that_raises_takes_the_blame_alone():
    def fussy(x):
        if (x == 2).any():
            raise ValueError("not 2")
        return x + (x.size > 1) * (x == 3)

    failures = {x.arguments: x.status for x in on_arrays(fussy).failures}
    assert failures == {(2,): "raised", (3,): "inaccurate"}


def test_a_long_stream_is_called_alone_at_its_start_and_at_failures():
    sizes = []

    def late(x):
        sizes.append(x.size)
        return x + (x.size > 1) * (x == 2400)

    report = on_arrays(late, cases=range(1, 2501))
    arrays = [x for x in sizes if x > 1]
    assert sum(arrays) == 2500 and len(arrays) <= 3 and sizes.count(1) == 2001
    assert [x.arguments for x in report.failures] == [(2400,)] and names(report)


def test_the_report_on_arrays_does_not_depend_on_the_executor():
    def first_wins(x):
        return np.where(x == x[0], x, x * (1 + 1e-9 * (x % 100 == 0)))

    options = {"cases": range(1, 1101), "budget": 0}
    with ThreadPoolExecutor(2) as executor:
        shared = on_arrays(first_wins, executor=executor, **options)
    assert shared.failed and shared == on_arrays(first_wins, **options)


def test_rows_of_results_and_what_no_array_can_hold():
    both = xs.Target("both", ["x"], lambda x: [x, -x], [1, 2, 3])
    assert on_arrays(lambda x: np.stack([x, -x], axis=1), both).passed
    assert on_arrays(lambda x: [x, -x], both).counts["raised"] == 3
    with pytest.raises(xs.DomainError, match=r"alphas of case .* must be one number"):
        on_arrays(max, "prob_best")
    with pytest.raises(xs.DomainError, match=r"x of case case-1 .* a float must hold it"):
        on_arrays(abs, cases=[2**53 + 1])
    with pytest.raises(xs.DomainError, match="must be True or False"):
        xs.verify(abs, SAME, vectorized="no")
    assert on_arrays(mean, "nb_mean", cases=[(1, 0.5), (1, 2)]).counts["skipped"] == 1


def test_a_crash_on_arrays_is_traced_to_its_entry(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text("import os\ndef f(x):\n    return os._exit(3) if 2 in x else x\n")
    with Isolated(f"{script}:f", 30) as function:
        (failure,) = on_arrays(function).failures
    assert failure.arguments == (2,) and "exit status 3" in failure.note


@pytest.mark.parametrize("vectorized", [False, True])
def test_invalid_arguments_must_give_nan_or_an_error(vectorized, tmp_path):
    def refuses(r, p):
        if np.any((r <= 0) | (p <= 0) | (p > 1)):
            raise ValueError("no")
        return mean(r, p)

    options = {"invalid": True, "vectorized": vectorized}
    count = len(xs.targets["nb_mean"].cases())
    for function in refuses, stats.nbinom.mean:
        report = xs.verify(function, "nb_mean", **options)
        assert report.passed and report.checked > count
    lax = xs.verify(mean, "nb_mean", **options)
    assert lax.failed == lax.checked - count and names(lax) == ["accepts-invalid"]
    assert "must give NaN or an error" in str(lax) and "<svg" in lax.to_html()
    lax.to_json(tmp_path / "report.json")
    assert xs.Report.read(tmp_path / "report.json") == lax
    lax.to_baseline(tmp_path / "known.json")
    assert xs.verify(mean, "nb_mean", baseline=tmp_path / "known.json", **options).passed


def test_invalid_cases_of_ones_own():
    root = xs.Target("root", ["x"], lambda x: xs.Value(x).sqrt())
    with pytest.raises(xs.DomainError, match="no invalid cases"):
        xs.verify(math.sqrt, root, invalid=True)
    assert xs.verify(math.sqrt, root, cases=[4, -4], invalid=True).counts["ok"] == 2
    assert xs.verify(lambda x: abs(x) ** 0.5, root, cases=[4, -4], invalid=True).failed == 1
    # An end of the domain has no derivative, but it is not invalid.
    edge = xs.verify(lambda r, p: -r / p**2, "nb_mean", wrt="p", cases=[(2, 1)], invalid=True)
    assert edge.results[0].status == "skipped"


def test_the_example_of_automatic_differentiation():
    if not find_spec("jax"):  # to import it here would start its threads
        pytest.skip("JAX is not installed")
    script = ROOT / "examples" / "jax_gradient.py"
    output = subprocess.check_output([sys.executable, script], text=True)
    headlines = re.findall(r"^\w+: d/d(\w) as nb_logpmf\(k, r, p\) wrt (\w)", output, re.M)
    assert headlines == [("r", "r"), ("p", "p")] and "Problem" not in output
    assert all(int(x) > 100 for x in re.findall(r"cases: (\d+) ok", output)) and "ok" in output
