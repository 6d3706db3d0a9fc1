"""`exactstat formula`."""

import json
import shlex

import pytest

import exactstat as xs
from tests.tex import compiled_file, needs_tex


def test_the_list_has_every_name(run):
    listed = json.loads(run("formula", "--json").output)["formulas"]
    assert [row["name"] for row in listed] == list(xs.formulas)


@pytest.mark.parametrize("name", xs.formulas)
def test_each_formula_prints(run, name):
    assert run("formula", name).output.startswith(xs.formulas[name].title)
    assert run("formula", name, "--latex").output.startswith(r"\begin{align*}")
    assert json.loads(run("formula", name, "--json").output)["variables"]


@pytest.mark.parametrize(
    ("words", "fraction"),
    [
        ("kinv-alternating a=2 b=3 c=4 d=5", "157/21621600"),
        ("prob-less α=2 beta=3 gamma=3 delta=sqrt(4)", "53/70"),
        ("moment-estimate A=1:29,2:16,3:17 n=100 r=1 t=3", "7/50"),
        ("mnb-pmf-alternating lambda=1/(k+1) r=1 y=60", "1/3660"),
        ("mnb-pmf-alternating lambda=1,1/2,1/3 r=1 y=2", "1/6"),
        ("mnb-mean Q=1/4:1 r=3", "12"),
        ("feller-cdf lambda=2/(k+2) m=6 theta=0.5", "5/14"),
        ("kinv-product k=3 a=0 b=0", "1/16"),
        ("'Sum((-1)^k * binomial(n, k) / (k + 2), (k, 0, n))' n=59", "1/3660"),
        ("'Sum(y * A[y], (y, 1, 2))' 'A=1:binomial(4, 2),2:0.5'", "7"),
        ("a-b a=1 b=0.1", "9/10"),
    ],
)
def test_values(run, words, fraction):
    assert json.loads(run("formula", *shlex.split(words), "--json").output)["fraction"] == fraction
    assert run("formula", *shlex.split(words)).output.startswith(f"= {fraction}\n~ ")


def test_latex_of_a_long_sum_needs_no_closed_form(run):
    words = ["formula", "Sum(1/k^2, (k, 1, n))", "--latex", "--digits", 12]
    assert run(*words, "n=2").output == "\\frac{5}{4} \\approx 1.25000000000\n"
    # π²/6 - 1/n + 1/(2n²), by Euler and Maclaurin.
    assert run(*words, "n=3000000").output == "\\approx 1.64493373351\n"


def test_a_statement_is_true_or_false(run):
    words = ["formula", "complete-monotonicity", "k=0", "l=2"]
    assert run(*words, "lambda=1,1/2,1/3").output == "True\n"
    assert run(*words, "lambda=1,0.9,0.1").output == "False\n"


def test_checks_and_their_exit_status(run, monkeypatch):
    assert run("formula", "mnb-mean", "--check").exit_code == 0
    monkeypatch.setitem(vars(xs.formulas["mnb-mean"]), "route", lambda **_: 0)
    result = run("formula", "mnb-mean", "--check")
    assert result.exit_code == 1 and "FAILS" in result.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("kinv-alternate", "the nearest are kinv-alternating"),
        ("kinv-alternating a=2 b=1/2 c=4 d=5", "b = 1/2: kinv-alternating needs b in {0, 1, ...}"),
        ("kinv-alternating a=2", "b, c, d must be given"),
        ("kinv-alternating 2 3 4 5", "must have the form name=value"),
        ("kinv-alternating a=2 a=3", "given twice"),
        ("kinv-alternating z=2", "'z' is not in the formula"),
        ("kinv-alternating a=two", "a = 'two': must be a number"),
        ("moment-estimate A=29,16 n=100 r=1 t=1", "must map each index"),
        ("moment-estimate A=1:2,1:3 n=100 r=1 t=1", "has the key 1 twice"),
        ("mnb-mean lambda=j+k r=1", "in one letter"),
        ("mnb-mean Q=0.5 r=1", "must be pairs"),
        ("x+1", "needs a value for x"),
        ("--derivation", "needs a NAME"),
        ("--document thesis.pdf", "ends in .tex"),
        ("--document nowhere/all.tex", "there is no folder"),
        ("\"open('made', 'w')\"", "is not a function"),
        ("mnb-mean r=1 \"lambda=open('made', 'w')\"", "is not a function"),
    ],
)
def test_bad_input(run, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("formula", *shlex.split(words))
    assert result.exit_code == 2 and message in result.output
    assert not list(tmp_path.iterdir())


@needs_tex
def test_the_document_compiles_with_no_overfull_line(run, tmp_path):
    path = tmp_path / "formulas.tex"
    assert run("formula", "--document", path).exit_code == 0
    text = path.read_text("ascii")
    assert all(rf"\texttt{{{name}}}" in text for name in [*xs.formulas, *xs.errata])
    compiled_file(path)
    log = path.with_suffix(".log").read_text("latin-1")
    assert "Overfull" not in log and "Missing character" not in log
