"""The catalogue: each formula agrees with its route, and stops agreeing when it is broken."""

import math
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.catalogue.formula import Step, agree
from exactstat.catalogue.ordering import arranged
from exactstat.catalogue.works import routes
from tests.conftest import ROOT

every_formula = pytest.mark.parametrize("name", xs.formulas)
DERIVED = [name for name, formula in xs.formulas.items() if formula.steps]
SLIGHTLY_MORE = 1 + sympy.Rational(1, 10**25)


def fails(formula):
    try:
        return not formula.check()
    except xs.ExactStatError:
        return True


@every_formula
def test_each_formula_passes_its_check(name):
    formula = xs.formulas[name]
    assert formula.name == name and formula.source and formula.conditions
    assert len(formula.comparisons()) >= 2 and formula.check() is True


@every_formula
def test_a_slightly_wrong_formula_fails(name):
    formula = xs.formulas[name]
    wrong = formula.written.negated if formula.lhs is None else formula.written * SLIGHTLY_MORE
    assert replace(formula, written=wrong).check() is False


@every_formula
def test_a_formula_with_a_letter_or_an_index_off_by_one_fails(name):
    formula = xs.formulas[name]
    indexed = {base.label for base in formula.expr.atoms(sympy.IndexedBase)}
    letters = {x for x in formula.expr.free_symbols if isinstance(x, sympy.Symbol)} - indexed
    slips = [formula.expr.subs(x, x + 1) for x in letters if x.name != "Q"]
    for entry in formula.expr.atoms(sympy.Indexed):
        moved = entry.base[(entry.indices[0] + 1, *entry.indices[1:])]
        slips.append(formula.expr.xreplace({entry: moved}))
    assert slips
    for slip in slips:
        assert fails(replace(formula, written=slip, steps=())), slip


@pytest.mark.parametrize("name", DERIVED)
def test_each_wrong_step_is_caught(name):
    formula = xs.formulas[name]
    wrong = [Step(step.expr * SLIGHTLY_MORE, step.reason) for step in formula.steps]
    assert replace(formula, steps=wrong).wrong_steps() == wrong
    with pytest.raises(xs.ExactStatError, match="fails its check"):
        replace(formula, steps=[*formula.steps, wrong[0]]).derivation()
    lines = formula.derivation()
    assert lines.startswith(r"\begin{align*}") and lines.count("&=") == len(wrong) + 1


@every_formula
def test_what_is_printed_is_what_is_checked(name):
    def rebuilt(x):
        if isinstance(x, sympy.UnevaluatedExpr):
            return rebuilt(x.args[0])
        plain = not x.args or isinstance(x, sympy.IndexedBase)
        return x if plain else x.func(*map(rebuilt, x.args))

    formula = xs.formulas[name]
    for expr in (formula.written, *[meaning for _, meaning in formula.where]):
        assert rebuilt(arranged(expr)) == expr


def test_statements_are_checked_where_they_hold_and_where_they_do_not():
    for formula in xs.formulas.values():
        if formula.lhs is None:
            assert {row.expected for row in formula.comparisons()} == {True, False}


def test_the_plain_routes_give_published_values():
    assert routes.kinv(2, 3, 4, 5) == Fraction(157, 21621600)
    assert routes.ordered_dirichlet([0] * 3, [0] * 3) == Fraction(1, 16)
    assert routes.waits(routes.beta(1, 1), 1, 9) == Fraction(1, 90)
    assert agree(0, 0) and not agree(0, "1e-99") and not agree(True, 1)


def test_ohs_series_summed_plainly_is_the_integral():
    """`evaluate` knows this series as K⁻¹, so here it is summed by itself. It falls like k^-9."""
    point = dict(zip(sympy.symbols("a:d"), (1.5, 2.5, 0.5, 3.25), strict=True))
    expr = xs.formulas["kinv-hypergeometric"].expr
    (series,) = expr.atoms(sympy.hyper)
    upper, lower = ([float(x.subs(point)) for x in row] for row in (series.ap, series.bq))
    terms = [1.0]
    for k in range(2000):
        terms.append(
            terms[-1] * math.prod(x + k for x in upper) / math.prod(x + k for x in [*lower, 1])
        )
    total = float((expr / series).subs(point)) * math.fsum(terms)
    assert total == pytest.approx(0.000910680895472006299, rel=1e-13)


shapes = st.fractions(Fraction(1, 4), 6, max_denominator=4)


@settings(max_examples=15)
@given(shapes, st.integers(1, 6), st.integers(1, 6), st.integers(1, 6))
def test_the_forms_of_the_integral_hold_away_from_their_cases(alpha, beta, gamma, delta):
    at = {"alpha": alpha, "beta": beta, "gamma": gamma, "delta": delta}
    exponents = dict(zip("abcd", [x - 1 for x in at.values()], strict=True))
    for formula in xs.formulas.values():
        for case in (at, exponents):
            if set(formula.variables) == set(case):
                assert agree(formula.evaluate(**case), formula.route(**case)), formula


@settings(max_examples=15)
@given(st.integers(1, 7), st.fractions(0, Fraction(8, 9), max_denominator=9), shapes, shapes)
def test_fellers_formulas_are_what_the_distribution_gives(m, theta, alpha, beta):
    law = xs.Beta(alpha, beta)
    d, at = xs.MNB(1, law), {"Q": law, "m": m, "theta": theta}
    for name in ("feller-cdf", "feller-cdf-tails"):
        assert xs.formulas[name].evaluate(**at) == d.feller_cdf(theta, m)
    assert xs.formulas["feller-variance"].evaluate(**at) == d.feller_var(theta, m)


def test_the_growth_of_the_second_moment():
    def second(m):
        return xs.formulas["feller-second-moment"].evaluate(Q=xs.Beta(2, 1), m=m, theta="1/2")

    assert second(6) == Fraction(747, 28)
    assert [f"{float(second(m)):.0e}" for m in (10, 20, 40, 80)] == [
        "1e+04",
        "7e+11",
        "4e+28",
        "2e+63",
    ]


def test_expr_is_plain_sympy():
    expr = xs.formulas["kinv-alternating"].expr
    point = {"a": 2, "b": 3, "c": 4, "d": 5}
    assert expr.subs(point).doit() == xs.evaluate(expr, **point).expr == sympy.S(157) / 21621600
    for formula in xs.formulas.values():
        assert pickle.loads(pickle.dumps(formula.expr)) == formula.expr


def test_data_by_function_list_mapping_or_law():
    pmf, uniform = xs.formulas["mnb-pmf-alternating"], lambda k: Fraction(1, k + 1)
    for data in ({"lambda_": uniform}, {"λ": map(uniform, range(61))}, {"Q": xs.Beta(1, 1)}):
        assert pmf.evaluate(r=1, y=60, **data) == Fraction(1, 3660)
    smokers = {"A": {1: 29, 2: 16, 3: 17}, "n": 100, "r": 1}
    assert xs.formulas["moment-estimate"].evaluate(t=3, **smokers) == Fraction(7, 50)


def test_moments_that_diverge():
    assert xs.formulas["mnb-mean"].evaluate(Q=xs.Beta(1, 1), r=2) == math.inf
    assert xs.formulas["mnb-variance"].evaluate(Q=xs.Beta(2, 1), r=2) == math.inf


def test_theta_is_the_decimal_that_it_prints_as():
    feller = xs.formulas["feller-cdf"]
    assert feller.evaluate(Q=xs.Beta(1, 1), m=10, theta=0.3) == Fraction(4, 11)


CELLS = {"k": 2, "a": {1: 0, 2: 0}, "b": {1: 0, 2: 0}}


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        (
            "kinv-alternating",
            {"a": 2, "b": "1/2", "c": 4, "d": 5},
            "b = 1/2: kinv-alternating needs b in",
        ),
        (
            "kinv-alternating",
            {"a": -2, "b": 1, "c": 4, "d": 5},
            "a = -2: kinv-alternating needs a > -1",
        ),
        ("kinv-alternating", {"a": 2, "b": 3}, "c, d must be given"),
        ("kinv-alternating", {"a": 2, "b": 3, "c": 4, "d": 5, "e": 1}, "'e' is a value too many"),
        ("kinv-alternating", {"a": [1, 2], "b": 3, "c": 4, "d": 5}, "must be one number"),
        ("moment-estimate", {"A": [29, 16, 17], "n": 100, "r": 1, "t": 2}, "must map each index"),
        ("moment-estimate", {"A": {1: 29, 2: 16}, "n": 10, "r": 1, "t": 2}, "n = 10, r = 1, t = 2"),
        ("mnb-pmf-alternating", {"lambda_": ["1/2", "1/3"], "r": 1, "y": 1}, "must start at λ_0"),
        (
            "moment-estimate",
            {"A": {1: -5}, "n": 10, "r": 1, "t": 1},
            "A[1] = -5: must be a whole number",
        ),
        ("kinv-alternating", {"a": "inf", "b": 1, "c": 1, "d": 1}, "must be finite"),
        # The formula for the moments of Beta(3/2, 1), carried on past where they diverge.
        (
            "mnb-variance",
            {"lambda_": lambda k: Fraction(3, 2 * k + 3), "r": 1},
            "needs lambda[-2] >=",
        ),
        ("mnb-mean", {"Q": "1/2", "r": 1}, "must be a mixing law"),
        ("mnb-mgf", {"Q": {"1/4": 1}, "r": 2, "t": 1}, "t = 1, u0 = 1/4"),
        ("mnb-mgf", {"Q": xs.Beta(2, 3), "r": 2, "t": -1}, "must be discrete"),
        (
            "dirichlet-density",
            dict(CELLS, p={1: "1/4", 2: "3/4"}, q={1: "1/2", 2: "1/2"}),
            "needs Sum",
        ),
    ],
)
def test_bad_values_are_refused(name, values, message):
    with pytest.raises(xs.DomainError, match=re.escape(message)):
        xs.formulas[name].evaluate(**values)


def test_it_is_a_mapping():
    assert len(xs.formulas) >= 25 and "kinv" not in xs.formulas and xs.formulas.get(3) is None
    with pytest.raises(KeyError, match="the nearest are kinv-alternating"):
        xs.formulas["kinv-alternate"]


def test_latex_renames_and_explains():
    text = xs.latex(xs.formulas["feller-cdf"], symbols={"lambda": r"\mu", "k": "K"})
    assert (
        r"\lambda" not in text and r"\Delta^{m - s} \mu_{s}" in text and r"{where } \Delta" in text
    )
    assert r"\sum_{s=0}^{K}" in text
    assert "y - r" in xs.latex(xs.formulas["mnb-pmf-alternating"])


def test_a_pickle_opens_in_a_fresh_process():
    stored = pickle.dumps([xs.formulas["mnb-mean"], xs.errata["mgf-domain"]])
    assert b"catalogue" not in stored
    script = "import pickle, sys; print([x.name for x in pickle.load(sys.stdin.buffer)])"
    output = subprocess.check_output([sys.executable, "-c", script], input=stored)
    assert output.strip() == b"['mnb-mean', 'mgf-domain']"


def test_the_page_lists_every_name_and_marks_the_derived():
    table = (ROOT / "docs" / "formulas.md").read_text("utf-8").split("## ")[1]
    listed = {name: bool(star) for name, star in re.findall(r"`([a-z-]+)`(\\\*)?", table)}
    assert listed == {name: name in DERIVED for name in xs.formulas}
