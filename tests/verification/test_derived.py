"""A family or a record gives its targets, with their cases and second routes, by being declared."""

import math
import pickle
from fractions import Fraction

import mpmath
import pytest
from gmpy2 import mpq
from scipy import stats

import exactstat as xs
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.domains import REAL, WHOLE, whole_from
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import INFINITY, as_value, floor
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.special.record import FUNCTIONS, Function
from exactstat.verification.cases import default_cases
from tests.verification.test_targets import HAND_MADE


def always_wrong(target, **options):
    return xs.verify(lambda *_: math.nan, target, budget=0, **options)


class Shifted(DiscreteDistribution):
    """`start` plus the failures before a success of chance good/total, for good < total."""

    _parameters = {"start": whole_from(None), "good": whole_from(1), "total": whole_from(2)}

    def __init__(self, *given):
        super().__init__(*given)
        self._start, good, total = self._values
        if good >= total:
            raise xs.DomainError("good must be below total")
        self._miss = 1 - good / total

    def _support(self):
        return self._start, INFINITY

    def _mass_formula(self, k):
        return Description(powers=[(1 - self._miss, mpq(1)), (self._miss, k)])

    def _tails(self, k):
        upper = as_value(self._miss) ** (k + 1)
        return 1 - upper, upper

    def _second_tails(self, x):
        count = floor(x - self._start) + 1
        check_terms(5000 * count)
        return {"sum": as_value(sum((1 - self._miss) * self._miss**k for k in range(count)))}

    def _moment_about(self, centre, order):
        """X is 0, or after a miss 1 more than a copy of itself."""
        raw, odds = [mpq(1)], self._miss / (1 - self._miss)
        for n in range(1, order + 1):
            raw.append(odds * sum(math.comb(n, i) * raw[i] for i in range(n)))
        shift = self._start - centre
        return sum(math.comb(order, i) * x * shift ** (order - i) for i, x in enumerate(raw))


class Excess(Function):
    """(1 + x)^n - 1, which is refused below x = -1, and is too large for a long power."""

    arguments, target = {"n": WHOLE, "x": REAL}, "toy_excess"

    def value(self, n, x):
        if x < -1:
            raise xs.DomainError("x must be at least -1")
        check_terms(1000 * int(n))
        return (1 + x) ** int(n) - 1

    def second_routes(self, n, x):
        return {"binomial": sum(math.comb(int(n), i) * x**i for i in range(1, int(n) + 1))}


@pytest.fixture
def toys(monkeypatch):
    monkeypatch.setitem(CONVENTIONS, "toy_wait", Convention(Shifted, Shifted._parameters, Shifted))
    monkeypatch.setitem(FUNCTIONS, "excess", Excess())


def test_a_new_record_is_a_target(toys):
    target = pickle.loads(pickle.dumps(xs.targets["toy_excess"]))
    cases = [*target.cases(), *target.random_cases(30)]
    assert {"n-at-0", "x-tiny", "x-huge", "n-large-x-tiny"} <= {case.kind for case in cases}
    assert all(n <= 30 and x >= -1 for _, _, (n, x) in cases)
    assert xs.verify(lambda n, x: (1 + Fraction(x)) ** n - 1, target, cases=cases).passed
    report = xs.verify(lambda n, x: (1 + x) ** n - 1, target, where=lambda x: x < 10)
    assert report.failed and all(x.confirmed for x in report.failures)
    assert report.causes[0].name in ("cancellation", "absorption")


def test_a_new_family_gives_a_target_for_each_method(toys):
    methods = ["pmf", "logpmf", "cdf", "sf", "logcdf", "logsf", "ppf", "isf"]
    methods += ["mean", "var", "std", "skewness", "kurtosis"]
    assert [x for x in xs.targets if x.startswith("toy_wait")] == [f"toy_wait_{x}" for x in methods]
    for method in methods:
        target = xs.targets[f"toy_wait_{method}"]
        assert target.arguments[-3:] == ("start", "good", "total")
        report = always_wrong(target)
        assert not report.problems and sum(x.confirmed for x in report.results) >= 25, method
        assert all(x.arguments[-2] < x.arguments[-1] for x in report.results)
        assert {x.arguments[-3] < 0 for x in report.results} == {False, True}

    def sf(k, start, good, total):
        return (1 - Fraction(good) / Fraction(total)) ** int(k - start + 1)

    few = {"where": lambda k, start: k - start < 3000}
    assert xs.verify(sf, "toy_wait_sf", **few).passed
    report = xs.verify(lambda *x: 1 - float(1 - sf(*x)), "toy_wait_sf", **few)
    assert report.causes[0].name == "one-minus-cdf"
    for method in "cdf", "isf":
        target = xs.targets[f"toy_wait_{method}"]
        assert max(abs(target._count(x.arguments)) for x in target.cases()) <= 2000


def test_a_law_with_no_parameters_has_no_moment_to_check(monkeypatch):
    monkeypatch.setitem(CONVENTIONS, "toy_flat", Convention(xs.Beta, {}, lambda: xs.Beta(1, 1)))
    assert "toy_flat_mean" not in xs.targets
    assert xs.verify(float, "toy_flat_cdf", ulps=0).passed


def test_the_cases_do_not_depend_on_the_users_limits():
    kinds = xs.targets["gammaln"]._definition.kinds()
    with xs.limits(terms=1, guard_digits=1):
        assert list(default_cases(kinds)) == xs.targets["gammaln"].cases()


DERIVED = [name for name in xs.targets if name not in HAND_MADE]


@pytest.mark.parametrize("name", DERIVED)
def test_every_derived_target_has_references_that_no_second_route_contradicts(name):
    """A few kinds each, and other ones for each method, so that a new family costs little."""
    target = xs.targets[name]
    ordinary, *others = target._definition.kinds()
    step = 13 if target._method else 5
    kinds = [ordinary, *others[DERIVED.index(name) % step :: step]]
    report = always_wrong(
        target, cases=default_cases([x._replace(drawn=min(x.drawn, 1)) for x in kinds])
    )
    assert report.checked and not report.problems


def _regularised(x, a, b):
    """I_x(a, b) by its power series, on the side where that converges."""
    if x * (a + b + 2) > a + 1:
        return 1 - _regularised(1 - x, b, a)
    return x**a * (1 - x) ** b / (a * mpmath.beta(a, b)) * mpmath.hyp2f1(a + b, 1, a + 1, x)


@pytest.mark.parametrize(
    ("name", "function", "where"),
    [
        ("digamma", mpmath.digamma, None),
        ("gammaln", mpmath.loggamma, None),
        ("beta_cdf", _regularised, lambda alpha, beta: alpha + beta < 3000),
        ("beta_var", lambda a, b: a * b / (a + b) ** 2 / (a + b + 1), None),
    ],
)
def test_mpmath_passes(name, function, where):
    with mpmath.workdps(60):
        report = xs.verify(lambda *x: function(*map(mpmath.mpf, x)), name, "1e-25", where=where)
    assert report.passed and report.checked > 30, report


@pytest.mark.parametrize("name", ["digamma", "gammaln"])
def test_a_plot_shows_arguments_from_the_whole_range_of_doubles(name):
    report = always_wrong(name)
    low, high = report.plot().get_xlim()
    assert all(low < x.arguments[0] < high for x in report.results) and high > 1e20


def test_the_points_reach_the_far_tails():
    for name in "beta_cdf", "beta_sf":
        tails = [float(row.reference) for row in xs.reference_table(name, 5)]
        assert any(0 < x < 1e-100 for x in tails) and any(0.3 < x < 0.7 for x in tails)


def test_a_continuous_quantile_is_judged_as_a_number(monkeypatch):
    cases = [(q, 1, 2) for q in (0.25, 1e-7, 1e-9, 1e-10, 1e-11, 1e-13, 1e-15, 1e-40)]
    assert xs.verify(lambda q, *_: 1 - math.sqrt(q), "beta_isf", cases=cases).passed
    report = xs.verify(lambda q, *_: 1 - math.sqrt(q) + 1e-9, "beta_isf", cases=cases, budget=0)
    assert report.failed == 8 and all(x.confirmed for x in report.failures)
    table = xs.reference_table("beta_isf", 5, cases=cases[:1])
    assert table.rows[0].reference == "0.50000" and "WHOLE = False" in table.text("pytest")

    tails = [(10.0**-n, 2, 50) for n in range(12, 17)]
    report = xs.verify(lambda q, *x: stats.beta.ppf(1 - q, *x), "beta_isf", cases=tails, budget=0)
    assert report.causes[0].name == "one-minus-cdf"

    sound = xs.Beta.isf
    for factor in "0.999999999999999999999999", "1.000000000000000000000001":
        monkeypatch.setattr(xs.Beta, "isf", lambda law, q, c=factor: sound(law, q) * xs.Value(c))
        assert "disagree" in always_wrong("beta_isf", cases=cases[:1]).problems[0]
