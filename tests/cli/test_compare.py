import json
from fractions import Fraction

import pytest

from tests.beta.test_order_best import by_polynomials
from tests.beta.test_orders import by_sympy


def fractions(result, key):
    cells = [arm[key] for arm in json.loads(result.output)["arms"]]
    return [cell and Fraction(cell["fraction"]) for cell in cells]


def test_text(run):
    lines = run("compare", "0/1", "2/5", "last=4/9", "--digits", 4).output.splitlines()
    assert lines[1].split()[-3:] == ["P(highest)", "P(above", "A)"]
    assert lines[5].split()[:5] == ["last", "4", "9", "0.4545", f"{365 / 884:.4f}"]


@pytest.mark.parametrize("step", [1, -1])
def test_the_prior_and_the_direction(run, step):
    lowest = ["--lowest"] if step < 0 else []
    result = run("compare", "3/10", "0/0", "7/12", "--prior", "2, 5", "--json", *lowest)
    shapes = [law[::step] for law in [(5, 12), (2, 5), (9, 10)]]
    assert fractions(result, "mean") == [Fraction(5, 17), Fraction(2, 7), Fraction(9, 19)]
    assert fractions(result, "prob_best") == by_polynomials(shapes)
    beats = [by_polynomials([shapes[0], law])[1] for law in shapes[1:]]
    assert fractions(result, "prob_beats_first") == [None, *beats]


def test_thirty_equal_arms_under_jeffreys(run):
    result = run("compare", *["40/1e9"] * 30, "--prior", "Jeffreys", "--json")
    assert fractions(result, "prob_best") == [Fraction(1, 30)] * 30
    assert fractions(result, "mean")[0] == Fraction(81, 2 * 10**9 + 2)


def test_an_order(run):
    result = run("compare", "no dose=1/5", "2/5", "4/6", "--order", "C > B > no dose", "--json")
    (row,) = json.loads(result.output)["order"]
    assert (row["order"], row["prior"]["fraction"]) == ("no dose < B < C", "1/6")
    assert Fraction(row["posterior"]["fraction"]) == by_sympy([(2, 5), (3, 4), (5, 3)], "a<b<c")


def test_labels_stay_text_in_latex(run):
    output = run("compare", r"\input{x}=1/5", "5%_off=2/5", "--latex").output
    assert r"\input" not in output and r"5\%\_off" in output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["1/5"], "at least two arms"),
        (["1/5", "0.4"], "SUCCESSES/TRIALS"),
        (["1/5", "6/5"], "'6/5': must not have more successes"),
        (["1/5", "-1/5"], "the successes of '-1/5'"),
        (["1/5", "1/2.5"], "the trials of '1/2.5'"),
        (["1/5", "A=2/5"], "label = 'A'"),
        (["1/5", "2/5", "--prior", "flat"], "--prior = 'flat'"),
        (["1/5", "2/5", "--prior", "1,0"], "the prior's beta"),
        (["1/5", "2/5", "--order", "A < Z"], "names 'Z'"),
    ],
)
def test_bad_input(run, words, message):
    result = run("compare", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
