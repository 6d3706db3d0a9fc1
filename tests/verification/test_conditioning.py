"""An unstable algorithm or an ill-conditioned problem, and which failure matters most."""

import math

import pytest

import exactstat as xs

LOG = xs.Target("log", ["x"], lambda x: xs.Value(x).log(), [1 + 0.3**n for n in range(30)])
EXPM1 = xs.Target("expm1", ["x"], lambda x: xs.Value(x).exp() - 1, [0.3**n for n in range(1, 30)])


def words(report):
    return " ".join(str(report).split())


def test_an_ill_conditioned_problem():
    """The code is exact at an argument that is one ulp away."""
    report = xs.verify(lambda x: math.log(math.nextafter(x, 2)), LOG, budget=0)
    for result in report.failures:
        assert result.condition == pytest.approx(1 / math.log(*result.arguments), rel=0.05)
    assert f"ill-conditioned at {report.failed} failures" in words(report) and report.failed > 15
    assert "algorithm is at fault" not in words(report) and "No known cause" not in words(report)


def test_an_unstable_algorithm():
    report = xs.verify(lambda x: math.exp(x) - 1, EXPM1, budget=0)
    assert {x.condition for x in report.failures} == {1}
    assert f"algorithm is at fault in {report.failed} failures" in words(report)
    assert "ill-conditioned" not in words(report) and report.failed > 15


def test_the_condition_number_adds_up_the_arguments_that_may_have_been_rounded():
    """For the mean r (1 - p)/p, r gives 1 and p gives 1/(1 - p). A whole r is taken as meant."""
    cases = [(2.5, 0.75), (2, 0.75), (1e20, 0.75)]
    report = xs.verify(lambda r, p: math.nan, "nb_mean", cases=cases, budget=0)
    assert [x.condition for x in report.results] == [5, 4, 5]
    assert "at fault in 3 failures" in words(report) and "no right digit" in words(report)


def test_whole_arguments_are_not_said_to_have_a_condition_number_of_0():
    """That of exp(x) - 1 is about x."""
    report = xs.verify(lambda x: 1.0, EXPM1, cases=[30.0], budget=0)
    assert "ulps at exact arguments" in words(report) and "number of 0" not in words(report)
    assert "<td>exact arguments</td>" in report.to_html()
    flat = xs.verify(lambda x: 1.0, EXPM1, cases=[-30.5], budget=0)  # it is 30.5 exp(-30.5) there
    assert "condition number of about 0" in words(flat)


def test_a_function_that_is_called_wrongly_is_not_blamed_for_its_algorithm():
    report = xs.verify(lambda r: r, "nb_mean", budget=0)
    assert "Check that the code takes (r, p)" in words(report)
    assert "at fault" not in words(report) and "TypeError" in words(report)
    assert "at fault" in words(xs.verify(math.expm1, "gammaln", cases=[1000.5], budget=0))


def test_a_huge_count_is_never_taken_as_rounded():
    """With r = 1 the logarithm is log p + k log(1 - p), about -46 - 3."""
    report = xs.verify(lambda *_: 0.0, "nb_logpmf", cases=[(3e20, 1, 1e-20)], budget=0)
    assert report.worst.condition == pytest.approx(2 / (3 - math.log(1e-20)), rel=0.05)


def test_a_run_that_passes_finds_no_condition_numbers():
    report = xs.verify(math.expm1, EXPM1)
    assert report.passed and {x.condition for x in report.results} == {None}
    with pytest.raises(xs.DomainError, match="only a failed run"):
        report.plot(kind="condition")


def test_the_plot_against_the_condition_number():
    report = xs.verify(lambda x: math.log(math.nextafter(x, 2)), LOG, budget=0)
    ax = report.plot(kind="condition")
    drawn = sorted(x for dots in ax.collections for x, _ in dots.get_offsets())
    assert drawn == sorted(max(x.condition, 1) for x in report.results)
    assert "Error against the condition number" in report.to_html()


def ranked(*pairs):
    """The answers, the worst first, for pairs of a truth and an answer."""
    identity = xs.Target("identity", ["x"], lambda x: x, [truth for truth, _ in pairs])
    report = xs.verify(dict(pairs).get, identity, budget=0)
    assert report.worst == report.failures[0]
    return [x.answer for x in report.failures]


@pytest.mark.parametrize("zero", [0, -1e-300])
def test_a_log_probability_above_0_is_worse_than_a_small_one_for_0(zero):
    assert ranked((zero, -4.8e-7), (-2.58, 12.2)) == [12.2, -4.8e-7]


def test_a_number_that_misleads_is_worse_than_infinity_and_that_than_lost_digits():
    assert ranked((1.5, 1.5000001), (2.5, math.inf), (3.5, 4.0)) == [4.0, math.inf, 1.5000001]


def test_an_unstable_step_is_worse_than_a_larger_error_that_the_problem_explains():
    answers = {1 + 2**-50: 2.0**-50 + 2.0**-53, 2.5: math.log(2.5) * (1 + 1e-9)}
    report = xs.verify(answers.get, LOG, cases=list(answers), budget=0)
    assert [x.arguments for x in report.failures] == [(2.5,), (1 + 2**-50,)]


def test_a_target_with_no_second_route_says_so():
    report = xs.verify(lambda x: math.exp(x) - 1, EXPM1, budget=0)
    assert not report.has_second_route and "confirms" not in words(report)
    assert "has no second route" in words(report) and "has no second route" in report.to_html()
    assert xs.verify(lambda r, p: r / p, "nb_mean", budget=0).has_second_route
