import json
from fractions import Fraction

import pytest

from tests.conftest import ROOT
from tests.survival.routes import chain_mean
from tests.tex import compiled, needs_tex

TRIAL = ["survival", ROOT / "examples" / "remission.csv", "--time", "weeks", "--group", "arm"]
TRIAL += ["--event", "relapsed"]
RIGHT = [*TRIAL, "--order", "placebo < 6-MP"]
PIPED = ["survival", "-", "--time", "t", "--group", "g", "--order", "a < b"]


def curves(result):
    return {group["group"]: group["curve"] for group in json.loads(result.output)["groups"]}


def test_the_output_leads_with_the_bayes_factor(run):
    for order, verdict in (("placebo < 6-MP", "support"), ("6-MP < placebo", "AGAINST")):
        head = "\n".join(run(*TRIAL, "--order", order).output.splitlines()[:6])
        assert "Bayes factor" in head and verdict in head


def test_json_has_exact_fractions(run):
    data = "t,g,n\n1,a,3\n3,a,1\n2,b,1\n5,b,4\n"
    result = run(*PIPED, "--count", "n", "--cuts", "2", "--prior", "1", "--json", stdin=data)
    (row,) = curves(result)["b"]
    assert Fraction(row["survival"]["fraction"]) == chain_mean([(2, 4), (5, 2)], 1)
    assert (row["at_risk"], row["kaplan_meier"]["fraction"]) == (5, "4/5")


def test_printed_intervals_are_rounded_outward(run):
    (row,) = curves(run(*RIGHT, "--at", "10", "--json"))["6-MP"]
    line = run(*RIGHT, "--at", "10", "--digits", "2").output.split("\n\n")[-2].splitlines()[-1]
    low, high, slack = map(float, line.split()[4:7])
    assert low <= row["low"] and row["low"] + row["slack"] <= low + slack
    assert row["high"] <= high and high - slack <= row["high"] - row["slack"]


def test_the_coding_of_r_and_a_missing_value(run, shared_data):
    lung = ["survival", shared_data("lung.csv"), "--time", "time", "--event", "status"]
    by_sex = [*lung, "--group", "sex", "--order", "1 < 2"]
    assert "--event-value 2" in run(*by_sex).output
    sample = json.loads(run(*by_sex, "--event-value", "2", "--json").output)["sample"]
    assert [(x["n"], x["events"]) for x in sample] == [(138, 112), (90, 53)]
    by_score = [*lung, "--event-value", "2", "--group", "ph.ecog", "--order", "3 < 2 < 1 < 0"]
    assert "row 15, column 'ph.ecog'" in run(*by_score).output
    assert "missing cell: 1 (15)" in run(*by_score, "--drop-missing").output


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,a\n-2,b", [], "row 3, column 't'"),
        ("1,a\n,b", [], "row 3, column 't'"),
        ("1,a\n2,b\n3,c", [], "leaves out the group 'c'"),
        ("1,a\n2,b", ["--at", "9"], "at most the last cut"),
        ("1,a\n2,b", ["--cuts", "1,x"], "cuts[1]"),
        ("1,a\n2,b", ["--level", "95"], "level"),
    ],
)
def test_bad_input(run, tmp_path, rows, options, message):
    result = run(*PIPED, *options, "--plot", tmp_path / "p.png", stdin=f"t,g\n{rows}\n")
    assert result.exit_code == 2 and message in result.output
    assert not list(tmp_path.iterdir())


def test_a_plot_is_saved(run, tmp_path):
    assert run(*RIGHT, "--plot", tmp_path / "curves.pdf").exit_code == 0
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


@needs_tex
def test_the_latex_compiles(run, tmp_path):
    compiled(tmp_path, run(*RIGHT, "--latex").output)
