"""Each parameter is tiny, huge and beside each edge, so that faults in a corner are found."""

import math
from itertools import combinations, product

import pytest
from flint import arb, ctx

import exactstat as xs
from tests.reference import assert_digits, nb_pmf_ball, nearest_double


def right_but_for(name, is_wrong, wrong):
    target = xs.targets[name]
    report = xs.verify(
        lambda *x: wrong(*x) if is_wrong(*x) else float(target.reference(*x)), target, budget=0
    )
    return {x.arguments: x for x in report.failures if x.confirmed}


def test_a_tail_as_one_minus_the_first_mass():
    failures = right_but_for("nb_sf", lambda k, r, p: k == 0, lambda k, r, p: 1 - p**r)
    with ctx.workprec(200):
        truth = -(arb(1e-10) * arb(0.5).log()).expm1()
        assert failures[0, 1e-10, 0.5].reference == xs.Value(truth.str(30, radius=False)).digits(20)
        assert_digits(xs.targets["nb_sf"].reference(0, 1e-10, 0.5), truth)


def test_a_geometric_mass_as_a_power():
    failures = right_but_for("nb_pmf", lambda k, r, p: r == 1, lambda k, r, p: p * (1 - p) ** k)
    (failure,) = [x for (k, _, p), x in failures.items() if p == 1e-10 and 9e9 < k < 2e10]
    with ctx.workprec(200):
        assert float(failure.reference) == nearest_double(nb_pmf_ball(*failure.arguments))
    assert 7e-8 < failure.error < 9e-8


def test_a_mean_that_is_turned_into_a_rounded_chance():
    def logpmf(k, mu, phi):
        return float(xs.targets["nb_logpmf"].reference(k, phi, phi / (phi + mu)))

    report = xs.verify(logpmf, "nb2_logpmf", where=lambda k: k == 1, budget=0)
    assert any(x.answer == -math.inf and float(x.reference) > -25 for x in report.failures)


SHAPE = (lambda x: x <= 1e-10, lambda x: x >= 1e9)
CHANCE = (lambda x: 0 < x <= 1e-10, lambda x: 1 - 2e-10 < x < 1)


@pytest.mark.parametrize(
    ("name", "regimes"),
    [
        ("nb_pmf", {1: SHAPE, 2: CHANCE}),
        ("nb_var", {0: SHAPE, 1: CHANCE}),
        ("bnb_logpmf", {1: SHAPE, 2: SHAPE, 3: SHAPE}),
        ("nb2_pmf", {1: SHAPE, 2: SHAPE}),
        ("betaln", {0: SHAPE, 1: SHAPE}),
    ],
)
def test_each_pair_of_extremes_is_met(name, regimes):
    rows = [x.arguments for x in xs.targets[name].cases()]
    for i, j in combinations(regimes, 2):
        for first, second in product(regimes[i], regimes[j]):
            assert any(first(row[i]) and second(row[j]) for row in rows), (i, j)


@pytest.mark.parametrize("name", ["nb_sf", "poisson_cdf", "binom_ppf"])
def test_a_huge_k_comes_only_with_max_k(name):
    target = xs.targets[name]
    default, every = target.cases(), target.cases(max_k=math.inf)
    assert max(target._count(x.arguments) for x in default) <= 2000
    assert every[: len(default)] == default
    assert max(target._count(x.arguments) for x in every) > 10**8
    assert 2000 < max(target._count(x.arguments) for x in target.cases(max_k=10**9)) <= 10**9


@pytest.mark.parametrize("name", ["betabinom_mean", "betabinom_kurtosis"])
def test_a_moment_is_confirmed_where_a_factor_of_the_masses_ratio_cancels(name):
    report = xs.verify(lambda *_: math.nan, name, cases=[(33, 4, 1), (4, 1, 1)], budget=0)
    assert [x.confirmed for x in report.failures] == [True, True]


@pytest.mark.parametrize(
    "target", ["digamma", "hyp1f1", xs.Target.from_formula("sqrt(x^2 - 7)", x=(0, 9))], ids=str
)
def test_a_case_that_float32_rounds_onto_a_pole_or_past_an_edge_is_left_out(target):
    assert len(xs.reference_table(target, 5, dtype="float32").rows) > 30


def test_a_target_with_no_second_route_says_so():
    report = xs.verify(lambda x: 0.0, xs.Target("own", ["x"], abs, [1, 2]), budget=0)
    assert "has no second route" in str(report)


def test_a_law_that_code_loops_over_is_vast_only_on_request():
    target = xs.targets["hypergeom_pmf"]
    assert max(max(x.arguments) for x in target.cases()) < 10**9
    assert max(max(x.arguments) for x in target.cases(max_k=math.inf)) >= 10**9


@pytest.mark.parametrize(
    ("name", "a", "x", "sign"), [("gammainc", 2.5, 3, 1), ("gammaincc", 3, 2.7e10, -1)]
)
def test_the_incomplete_gamma_has_a_derivative_in_its_shape(name, a, x, sign):
    """Against a central difference of Arb's upper tail."""
    with ctx.workprec(400):
        h = arb(2) ** -100
        before, after = (arb(x).gamma_upper(a + k * h, regularized=True) for k in (-1, 1))
        expected = (sign * (before - after) / (2 * h)).str(15, radius=False)
    found = xs.targets[name]._derivative("a").reference(a, x).digits(15)
    assert arb(found).overlaps(arb(expected))


def test_random_cases_with_no_derivative_are_left_out_and_a_users_are_not():
    def score(k, mean):
        return (k - mean) / mean

    cases = list(xs.targets["poisson_logpmf"].random_cases(150, seed=1))
    inside = [x for x in cases if x.arguments[1] > 0]
    assert len(inside) < 150
    report = xs.verify(score, "poisson_logpmf", wrt="mean", cases=cases)
    assert report.passed
    assert report.counts["ok"] == len(inside)
    assert not xs.verify(score, "poisson_logpmf", wrt="mean", cases=[(1, 2), (1, 0)]).passed


def test_the_incomplete_gamma_is_tried_beside_a_huge_shape():
    for name in "gammainc", "gammaincc":
        cases = [x.arguments for x in xs.targets[name].cases()]
        assert any(a >= 1e10 and 0 < abs(x - a) < 10 * math.sqrt(a) for a, x in cases)


def test_a_gradient_at_a_vast_count_has_its_condition_number():
    """The score r/p - k/(1 - p) has the slope -r/p² in p, but for a part in 1e20."""
    k, r, p = 3e20, 3, 1e-20
    report = xs.verify(lambda *_: 1.0, "nb_logpmf", wrt="p", cases=[(k, r, p)], budget=0)
    assert report.worst.condition == pytest.approx(r / p / abs(float(report.worst.reference)), 0.05)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("nbinom_sf", "nb_sf"), ("betanbinom_sf", "bnb_sf"), ("log(x)", "from_formula")],
)
def test_an_unknown_target_gets_a_hint(name, hint):
    with pytest.raises(xs.DomainError, match=rf"[ .]{hint}"):
        xs.targets[name]


def test_no_argument_is_blamed_beside_a_zero():
    report = xs.verify(lambda k, r, p: r / p - k / (1 - p), "nb_logpmf", wrt="p")
    assert not report.passed
    assert not any(cause.argument for cause in report.causes)
