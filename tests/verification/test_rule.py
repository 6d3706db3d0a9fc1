"""The pass rule, the baseline and the search."""

import math
from decimal import Decimal
from fractions import Fraction

import flint
import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.verification.cases import Case
from exactstat.verification.diagnosis.search import complexity
from exactstat.verification.reports.charts import COLOURS
from exactstat.verification.reports.suites import accepted
from exactstat.verification.running.tolerance import read_tolerance
from tests.verification import implementations as right

THIRD = Fraction(1, 3)
LEAST = Fraction(1, 2**1074)
TINY = xs.Value(2) ** -(10**9)
TINY_MPF = mpmath.ldexp(1, -(10**9))


def judged(answer, truth, **options):
    target = xs.Target("constant", ["x"], lambda x: truth, [0])
    return xs.verify(lambda x: answer, target, budget=0, **options).results[0]


@pytest.mark.parametrize(
    ("answer", "truth", "options", "status"),
    [
        (1 / 3, THIRD, {}, "ok"),
        (1 / 3 + 1e-12, THIRD, {}, "inaccurate"),
        (1 / 3, THIRD, {"rtol": 0}, "inaccurate"),
        (1.5, 1, {"rtol": 0.5}, "ok"),
        (0.5, xs.MNB(1, xs.Beta("1/3", "1/3")).pmf(1), {"rtol": 0}, "ok"),
        (1 / 3, THIRD, {"ulps": 0.5}, "ok"),
        (math.nextafter(1 / 3, 1), THIRD, {"ulps": 0.5}, "inaccurate"),
        (np.float32(1 / 3), THIRD, {}, "inaccurate"),
        (np.float32(1 / 3), THIRD, {"dtype": "float32", "ulps": 0.5}, "ok"),
        (THIRD, THIRD, {}, "ok"),
        (THIRD + LEAST**2, THIRD, {"rtol": 0.1}, "inaccurate"),
        (Fraction(0), LEAST / 9, {}, "inaccurate"),
        (Fraction(math.e), xs.Value(1).exp(), {}, "ok"),
        (0.0, LEAST * 9 / 10, {}, "ok"),
        (0, xs.Value(2) ** -(10**9), {}, "ok"),
        (0.0, LEAST, {"rtol": 0.99}, "inaccurate"),
        (0.0, LEAST * 2, {"ulps": 100}, "inaccurate"),
        (0.0, Fraction(1, 10**50), {}, "inaccurate"),
        (0.0, Fraction(1, 10**50), {"dtype": "float32"}, "ok"),
        (float(LEAST * 3), LEAST * 10 / 3, {}, "ok"),
        (float(LEAST * 5), LEAST * 10 / 3, {}, "inaccurate"),
        (-float(LEAST), LEAST / 9, {"ulps": 4}, "inaccurate"),
        (1e-300, LEAST / 9, {}, "inaccurate"),
        (mpmath.mpf("1e-725"), Fraction(1, 10**725), {}, "ok"),
        (Decimal("1e-400"), Fraction(1, 10**725), {}, "inaccurate"),
        (Decimal("1e-400"), Fraction(1, 10**725), {"ulps": 4}, "inaccurate"),
        (5e-324, 0, {"ulps": 4}, "inaccurate"),
        (-0.0, 0, {}, "ok"),
        (math.inf, 2**1024, {}, "ok"),
        (math.inf, 10**308, {}, "inaccurate"),
        (math.inf, 10**39, {"dtype": "float32"}, "ok"),
        (-math.inf, math.inf, {}, "inaccurate"),
        (1e308, math.inf, {}, "inaccurate"),
        (-math.inf, -math.inf, {}, "ok"),
        (math.nan, math.inf, {}, "nan"),
        (np.array(0.5), Fraction(1, 2), {}, "ok"),
        (xs.Value(2).sqrt(), xs.Value(8).sqrt() / 2, {}, "ok"),
        (0.5, TINY, {}, "inaccurate"),
        (0.5, 1 / TINY, {"ulps": 4}, "inaccurate"),
        (Fraction(1, 2), TINY, {}, "inaccurate"),
        (5e-324, TINY, {}, "ok"),
        (1e-323, TINY, {}, "inaccurate"),
        (TINY_MPF, TINY, {}, "ok"),
        (TINY_MPF, TINY, {"ulps": 1}, "ok"),
        (TINY, TINY, {}, "ok"),
        (1 / TINY_MPF, 1 / TINY, {"ulps": 1}, "ok"),
        (TINY_MPF * (1 + 1e-11), TINY, {}, "inaccurate"),
        (-TINY_MPF, TINY, {}, "inaccurate"),
        (TINY_MPF, THIRD, {}, "inaccurate"),
        (1 / TINY_MPF, 0, {}, "inaccurate"),
        (Decimal("10e-1000000001"), xs.Value(10) ** -(10**9), {}, "ok"),
        (gmpy2.mpfr(2) ** -(10**9), TINY, {}, "ok"),
        (gmpy2.mpfr("nan"), 1, {}, "nan"),
        (gmpy2.mpfr("-inf"), -math.inf, {}, "ok"),
        (mpmath.inf, math.inf, {}, "ok"),
        (Decimal("Infinity"), math.inf, {}, "ok"),
        (flint.fmpq(1, 3), THIRD, {"rtol": 0}, "ok"),
        (flint.fmpq(10**20 + 1, 3 * 10**20), THIRD, {}, "inaccurate"),
        (flint.fmpz(3), 3, {}, "ok"),
        (flint.arb(1) / 3, THIRD, {}, "ok"),
        (None, 1, {}, "raised"),
        (1j, 1, {}, "raised"),
        ([], 1, {}, "raised"),
        ([1, 1], 1, {}, "raised"),
        ([1], [1, 2], {}, "raised"),
        ([1, math.nan], [1, 2], {}, "nan"),
        (np.array([1.0, 2.0]), [1, 2], {}, "ok"),
    ],
    ids=lambda x: repr(x)[:20] if isinstance(x, (float, str)) else type(x).__name__,
)
def test_the_rule(answer, truth, options, status):
    assert judged(answer, truth, **options).status == status


@given(st.floats(1e-300, 1e300), st.integers(-40, 40), st.integers(0, 40))
def test_ulps_count_doubles(x, steps, allowed):
    truth = Fraction(x) + Fraction(math.ulp(x)) / 4
    answer = x + steps * math.ulp(x)
    distance = abs(Fraction(answer) - truth) / Fraction(math.ulp(x))
    result = judged(answer, truth, ulps=allowed)
    assert result.ulps == distance and result.failed == (distance > allowed)


def test_an_answer_beyond_the_doubles_is_shown_in_full():
    assert judged(Decimal("-2e-400"), LEAST**2).note == "in full -2.0000000000000000e-400"


def test_runs_that_prove_nothing_fail():
    def stops(*arguments):
        raise SystemExit(0)

    for function, options in [
        (lambda r, p: math.nan, {}),
        (stops, {}),
        (right.mean, {"cases": []}),
        (right.mean, {"where": lambda r: False}),
        (right.mean, {"cases": [(1, 2.0)]}),
    ]:
        assert not xs.verify(function, "nb_mean", budget=0, **options)


@pytest.mark.parametrize(
    ("q", "passing"),
    [(0.75, [2, 3]), (0.75 + 1e-14, [2, 3]), (0.75 + 1e-9, [3]), (0.75 - 1e-9, [2]), (0.1, [0])],
)
def test_a_quantile_may_be_a_neighbour_only_at_a_step(q, passing):
    # With r = 1 and a uniform law, the cdf at k is (k + 1)/(k + 2).
    for target, level in ("bnb_ppf", q), ("bnb_isf", 1 - q):
        assert passing == [
            k
            for k in (-1, 0, 1, 2, 2.5, 3, 4)
            if xs.verify(lambda *_, k=k: k, target, cases=[(level, 1, 1, 1)], budget=0)
        ]


def test_a_huge_quantile_gets_the_tolerance():
    case = (0.5, 1, 1e-18)
    k = right.mp.ceil(right.mp.log(0.5) / right.mp.log1p(-right.mp.mpf(1e-18))) - 1
    for answer, passes in (float(k), True), (int(k), True), (float(k) * (1 + 1e-11), False):
        assert xs.verify(lambda *_, x=answer: x, "nb_ppf", cases=[case], budget=0).passed == passes
    target, tolerance = xs.targets["nb_ppf"], read_tolerance(None, None, float)
    ends = accepted(target, Case("", "", case), xs.Value(int(k)), tolerance)
    assert [(x - int(k)) / int(k) for x in ends] == pytest.approx([-1e-12, 1e-12], 1e-3, 0)


def test_an_answer_is_never_skipped_in_a_run_that_passes():
    cases = [(0, 1, 0.5), (0, 10**8, 0.5), (0, 2e9, 0.5)]
    assert xs.verify(lambda k, r, p: 0.5, "nb_pmf", cases=cases).counts["inaccurate"] == 2
    assert xs.verify(lambda k, r, p: mpmath.mpf(p) ** r, "nb_pmf", cases=cases).counts["ok"] == 3
    # No enclosure shows that this is exactly 1, as a tolerance of 0 asks.
    root = xs.Value(2).sqrt()
    target = xs.Target("one", ["x"], lambda x: (3 + 2 * root).sqrt() - root if x else 1, [0, 2])
    with xs.limits(guard_digits=100):
        report = xs.verify(lambda x: 1.0, target, rtol=0)
    assert not report.passed and "could not be compared" in report.problems[0]


@pytest.mark.parametrize(
    ("answer", "options", "size"),
    [(0.5, {}, "5e+899"), (Decimal("3e900"), {}, "3e+1800"), (0.5, {"ulps": 1}, "1e+323")],
)
def test_an_error_beyond_the_doubles_has_its_size(answer, options, size):
    target = xs.Target("constant", ["x"], lambda x: Fraction(1, 10**900), [0])
    page = xs.verify(lambda x: answer, target, **options).to_html()
    assert f"<span>{size}</span>" in page and f'fill="{COLOURS["inaccurate"]}"' in page


def test_a_failure_stands_only_if_the_second_route_agrees():
    agreed = xs.verify(lambda x: 0.0, xs.Target("t", ["x"], abs, [0.5], confirm=lambda x: x))
    assert agreed.worst.confirmed and "at 1 of 1 failures" in str(agreed)
    assert not xs.verify(lambda x: 0.0, xs.Target("t", ["x"], abs, [0.5])).worst.confirmed
    wrong = xs.Target("t", ["x"], lambda x: x * x, [1, 0.5], confirm=abs)
    report = xs.verify(abs, wrong)
    assert not report.passed and not report.failures and "disagree" in report.problems[0]


def one_minus_cdf(*arguments):
    return 1 - right.cdf(*arguments)


def test_a_baseline_fails_on_new_failures_alone(tmp_path):
    path = tmp_path / "known.json"
    first = xs.verify(one_minus_cdf, "nb_sf", budget=0)
    first.to_baseline(path)
    again = xs.assert_accurate(one_minus_cdf, "nb_sf", baseline=path)
    assert again.counts["known"] == first.failed > 0 and again.to_baseline() == path.read_text()
    assert xs.verify(right.sf, "nb_sf", baseline=path).counts["fixed"] == first.failed
    mild, fine = first.failures[-1], next(x for x in first.results if not x.failed)
    for case, answer in (mild, 0.5), (mild, math.nan), (fine, 2.0):

        def worse(*arguments, case=case, answer=answer):
            return answer if arguments == case.arguments else one_minus_cdf(*arguments)

        report = xs.verify(worse, "nb_sf", baseline=path, budget=0)
        assert [x.id for x in report.failures] == [case.id] == [report.worst.id]
    with pytest.raises(xs.DomainError, match="recorded for 'nb_sf'"):
        xs.verify(right.cdf, "nb_cdf", baseline=path)


def test_the_search_keeps_to_its_budget_and_to_the_restrictions():
    calls = []

    def function(*arguments):
        calls.append(arguments)
        return one_minus_cdf(*arguments)

    options = {"integers": True, "max_k": 400, "where": lambda alpha, beta: beta < alpha < 100}
    report = xs.verify(function, "bnb_sf", budget=150, **options)
    assert report.checked < len(calls) <= report.checked + 150
    assert all(k <= 400 and b < a < 100 and type(a) is type(b) is int for k, r, a, b in calls)
    small = report.smallest
    assert complexity(small.arguments) < min(complexity(x.arguments) for x in report.failures)
    assert all(len(str(x).strip("0")) <= 1 for x in small.arguments) and small.confirmed
    assert abs(one_minus_cdf(*small.arguments) / right.sf(*small.arguments) - 1) >= 1e-3


def test_the_search_climbs():
    target = xs.Target("one", ["x"], lambda x: 1, [1.0, 20.0, 1000.0])
    report = xs.verify(lambda x: 1 + 1e-6 / (1 + abs(x - 60)), target)
    assert report.found.error > 10 * report.worst.error


def test_a_list_shrinks():
    def drops_sevens(values, r, t):
        return right.mixing_moment([8 if y == 7 else y for y in values], r, t)

    values, _, _ = xs.verify(drops_sevens, "mixing_moment").smallest.arguments
    assert values == (7,)


def test_the_failure_message_is_enough_by_itself():
    with pytest.raises(AssertionError) as caught:
        xs.assert_accurate(one_minus_cdf, "bnb_sf", rtol=1e-10)
    message = str(caught.value)
    for part in "bnb_sf(k, r, alpha, beta)", "rtol 1e-10", "1 - cdf", "the true value is":
        assert part in " ".join(message.split())
    call, _, rest = message.partition("Simplest:\n")[2].strip().partition(" gives ")
    assert repr(eval(call)) == rest.partition(";")[0] and len(message.splitlines()) < 25
