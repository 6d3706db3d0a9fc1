"""Any formula is a target, which makes its own hard cases."""

import math
import pickle
from functools import cache

import mpmath
import pytest
import sympy
from flint import arb, ctx

import exactstat as xs
from exactstat.symbolic.probes import Formula
from tests.reference import assert_digits
from tests.verification.formulas import FORMULAS, LINE, POSITIVE, softplus


@cache
def target_of(name):
    formula, domains, *_ = FORMULAS[name]
    return xs.Target.from_formula(formula, **domains)


def points(target, *kinds):
    return [x.arguments[0] for x in target.cases() if not kinds or x.kind in kinds]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FORMULAS)
def test_naive_code_fails_and_careful_code_passes(name):
    (*_, naive, careful), target = FORMULAS[name], target_of(name)
    report = xs.verify(careful, target)
    assert report.passed and report.checked > 80, report
    # Their verdicts are all that is needed, and the diagnosis of every failure would cost more.
    wrong = [x for x in target.cases() if differs(naive, careful, x.arguments)]
    report = xs.verify(naive, target, cases=wrong[:5], budget=0)
    assert report.failed and not report.problems and any(x.confirmed for x in report.failures)


def differs(naive, careful, arguments):
    try:
        return not math.isclose(naive(*arguments), careful(*arguments), rel_tol=1e-11)
    except (ArithmeticError, ValueError):
        return True


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("softplus", lambda x: x.exp().log1p()),
        ("log1pmx", lambda x: x.log1p() - x),
        ("xlog1py", lambda x, y: x * y.log1p()),
        ("log-gamma step", lambda x: (x + 0.5).lgamma() - x.lgamma()),
    ],
)
def test_the_references_agree_with_arb(name, truth):
    target = target_of(name)
    cases = [x for _, _, x in target.cases()[::3] if all(0 < abs(y) < 1e15 for y in x)]
    assert len(cases) > 30
    with ctx.workprec(2500):
        for arguments in cases:
            assert_digits(target.reference(*arguments), truth(*map(arb, arguments)), 20)


def test_cases_lie_at_the_edges_and_cover_the_exponents():
    unit = points(target_of("logit"))
    assert {5e-324, 1 - 2**-53} <= set(unit) and all(0 < p < 1 for p in unit)
    line = points(target_of("softplus"))
    for sign in 1, -1:
        exponents = [math.log10(sign * x) for x in line if sign * x > 0]
        assert set(range(-16, 17)) <= set(map(math.floor, exponents))
        assert min(exponents) < -323 and max(exponents) > 308
    beside = [x for x in points(target_of("softplus"), "overflow") if 709 < x < 711]
    assert min(beside) < math.log(2**1024) < max(beside)


@pytest.mark.parametrize(
    ("formula", "domain", "kind", "place"),
    [
        ("digamma(x)", POSITIVE, "zero", float(mpmath.findroot(mpmath.digamma, 1.4))),
        ("1 - cos(x)", (3, 10), "zero", 2 * math.pi),
        ("(exp(x) - 3)/(x - log(3))", LINE, "cancellation", math.log(3)),
        ("sqrt(x^2 - 7)", POSITIVE, "edge", math.sqrt(7)),
    ],
)
def test_cases_approach_zeros_and_places_where_parts_cancel(formula, domain, kind, place):
    gaps = [abs(x / place - 1) for x in points(xs.Target.from_formula(formula, x=domain), kind)]
    assert min(gaps) < 1e-14 and any(1e-8 < gap < 1e-4 for gap in gaps)


def test_a_range_gives_ints():
    target = target_of("at least once")
    counts = [x.arguments[0] for x in [*target.cases(), *target.random_cases(100)]]
    assert {type(n) for n in counts} == {int} and (min(counts), max(counts)) == (1, 10**9 - 1)


def test_random_cases_are_seeded_and_inside_the_domain():
    target = target_of("log1mexp")
    cases = list(target.random_cases(200, seed=3))
    assert cases == list(target.random_cases(200, seed=3)) != list(target.random_cases(200))
    assert all(x < 0 for _, _, (x,) in cases) and len({x.arguments for x in cases}) > 150
    *_, naive, careful = FORMULAS["log1mexp"]
    assert xs.verify(careful, target, cases=cases).passed
    assert not xs.verify(naive, target, cases=cases, budget=0).passed


def test_a_table_a_baseline_and_a_pickle_keep_the_formula(tmp_path):
    target, naive = target_of("logit"), FORMULAS["logit"][2]
    assert pickle.loads(pickle.dumps(target)).cases() == target.cases()
    for name in "table.csv", "table.json":
        (table := xs.reference_table(target, 20)).write(tmp_path / name)
        assert xs.ReferenceTable.read(tmp_path / name) == table
    xs.verify(naive, target, budget=0).to_baseline(tmp_path / "known.json")
    respaced = xs.Target.from_formula("log( p / (1-p) )", p=(0, 1))
    assert xs.verify(naive, respaced, baseline=tmp_path / "known.json").passed


def test_a_sympy_expression_and_a_derivative():
    x = sympy.Symbol("x")
    target = xs.Target.from_formula(sympy.log(1 + sympy.exp(x)), x=(-50, 50))
    assert xs.verify(softplus, target).passed
    assert xs.verify(FORMULAS["expit"][3], target, wrt="x").passed
    assert not xs.verify(softplus, target, wrt="x", budget=0).passed


def test_only_arguments_with_no_value_are_invalid():
    target = xs.Target.from_formula("sqrt(x)", x=(0, 4))
    assert xs.verify(math.sqrt, target, invalid=True).passed
    report = xs.verify(lambda x: math.sqrt(abs(x)), target, invalid=True)
    assert report.failed and all(x.arguments[0] < 0 for x in report.failures)


def test_the_second_route_reaches_far_below_the_doubles_and_can_disagree(monkeypatch):
    def failed():
        return xs.verify(lambda x: 1.0, target_of("expit"), cases=[-3.0, -1e10], budget=0)

    assert [x.confirmed for x in failed().failures] == [True, True]
    sound = Formula.__call__
    monkeypatch.setattr(Formula, "__call__", lambda *x: sound(*x) * xs.Value("1.000000000000001"))
    assert "disagree" in failed().problems[0]


@pytest.mark.parametrize(
    ("formula", "domains", "message"),
    [
        (math.exp, {"x": LINE}, "must be text or a SymPy expression"),
        ("log(x", {"x": LINE}, "cannot be read"),
        ("np.log(x)", {"x": LINE}, "not allowed"),
        ("x + y", {"x": LINE}, "needs a domain for y"),
        ("x", {"x": LINE, "y": LINE}, "y has a domain"),
        ("2", {}, "must have variables"),
        ("A[0] + x", {"x": LINE}, "no data"),
        *[("x", {"x": x}, "two ends") for x in [(1, 0), (1, 1), 3, (0, 1, 2), "01", (0, [1])]],
        ("x", {"x": (0, math.nan)}, "an end of x"),
        *[("x", {"x": x}, "step of 1") for x in [range(0), range(0, 9, 2), range(2**60)]],
        ("log(x)", {"x": (-2, -1)}, "no point of the domain"),
    ],
)
def test_bad_input_is_named(formula, domains, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.Target.from_formula(formula, **domains).cases()


def test_too_many_arguments_are_refused():
    with pytest.raises(xs.TooLarge, match="8 arguments"):
        xs.Target.from_formula("+".join("abcdfghjk"), **dict.fromkeys("abcdfghjk", LINE))
