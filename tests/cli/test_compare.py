import json
from fractions import Fraction
from functools import partial

import pytest
from scipy.stats import beta

from tests.beta.test_losses import losses_by_polynomials
from tests.beta.test_order_best import by_polynomials
from tests.beta.test_orders import by_sympy
from tests.beta.test_shifted import by_polynomials as shifted_by_polynomials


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


def decimals(result, table, key):
    return [row[key] and float(row[key]["decimal"]) for row in json.loads(result.output)[table]]


@pytest.mark.parametrize("step", [1, -1])
def test_intervals_losses_and_lifts(run, step):
    result = run("compare", "3/10", "7/12", "--level", "0.9", "--json", *["--lowest"] * (step < 0))
    shapes = [(4, 8), (8, 6)]
    losses = losses_by_polynomials([law[::step] for law in shapes])
    close = partial(pytest.approx, rel=1e-5)
    assert decimals(result, "rates", "expected_loss") == close(list(map(float, losses)))
    assert decimals(result, "lifts", "lift") == close([5 / 7])
    for key, tail in (("low", 0.05), ("high", 0.95)):
        assert decimals(result, "rates", key) == close([beta.ppf(tail, *law) for law in shapes])
        (lift,) = decimals(result, "lifts", key)
        assert float(shifted_by_polynomials(4, 8, 8, 6, 1 + lift, 0)) == close(1 - tail)


def test_a_lift_that_is_exactly_zero(run):
    """P(V < U) is 1/40 for a uniform U and V ~ Beta(39, 1)."""
    (row,) = json.loads(run("compare", "0/0", "38/38", "--json").output)["lifts"]
    assert row["low"]["fraction"] == "0"


def test_the_prior_is_shown_only_when_it_decides(run):
    result = run("compare", "old=300/100000", "new=0/50", "--json")
    # The pooled prior is Beta(0.006, 1.994), and the old rate is all but known.
    expected = beta.sf(0.003, 0.006, 51.994)
    assert decimals(result, "prior_check", "prob_best_pooled")[1] == pytest.approx(expected, 0.01)
    text = run("compare", "old=300/100000", "new=0/50").output
    assert "The prior drives this result. P(highest) of new is 0.86" in text
    assert max(map(len, text.splitlines())) <= 96
    assert "prior_check" not in json.loads(run("compare", "40/1000", "55/1000", "--json").output)


@pytest.mark.parametrize(
    "words", [["1/1e400", "2/1e400"], ["0/50", "3/60", "--prior", "1e-9,1e-9"], ["1/5"] * 31]
)
def test_what_costs_too_much_is_left_out(run, words):
    result = run("compare", *words)
    assert result.exit_code == 0
    assert "too long to prove" in result.output or "at most 30 arms" in result.output


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("arm,won\nb,1\na,0\na,yes\nb,1\na,0\n", "--event won"),
        ("Arm;Won;N\nb;1;2\na;0;2\na;1;1\n", "--event won --trials n"),
        ("arm,k,n\nb,1,1\na,1,3\nb,1,1\n", "--successes k --trials n"),
    ],
)
def test_files(run, tmp_path, text, options):
    (path := tmp_path / "arms.csv").write_text(text)
    result = run("compare", path, "--group", "arm", "--control", "a", *options.split())
    assert (result.exit_code, result.output) == (0, run("compare", "a=1/3", "b=2/2").output)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,1,3\nb,4,3", "--trials n", "row 3, column 'k': '4' is more than the row's 3 trials"),
        ("a,1,3\na,1,3", "--trials n", "is the only arm"),
        ("a,1,3\nb,1,3\nTotal,2,6", "--trials n", "is the total"),
        ("a,1,3\nb,1,3", "", "both --successes and --trials"),
        ("a,1,3\nb,1,3", "--trials n --control c", "--control = 'c'"),
    ],
)
def test_bad_files(run, tmp_path, rows, options, message):
    (path := tmp_path / "arms.csv").write_text(f"arm,k,n\n{rows}\n")
    result = run("compare", path, "--group", "arm", "--successes", "k", *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_plot_keeps_labels_as_text(run, tmp_path):
    result = run("compare", r"$\bad{$=1/5", "2/5", "--plot", tmp_path / "arms.svg")
    assert result.exit_code == 0
    assert "95% interval" in (tmp_path / "arms.svg").read_text()
