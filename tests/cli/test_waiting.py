import json
import subprocess
import sys
from fractions import Fraction

import pytest
from scipy import stats

from tests.conftest import ROOT
from tests.tex import compiled, needs_tex

FECUNDABILITY = ["--value", "cycles", "--count", "women", "--event", "pregnant", "--group", "group"]
HOSTILE = "Lev+5FU & 50%_a $x^ \\input{/etc/passwd} [1]"


def numbers(rows, key):
    return [float(row[key]["decimal"]) for row in rows]


def test_the_smokers(run, shared_data):
    words = [*FECUNDABILITY, "--json", "--digits", 9, "--order", 4]
    result = run("waiting", shared_data("fecundability.csv"), *words)
    smokers, others = json.loads(result.output)["groups"]
    assert (smokers["group"], others["group"]) == ("smokers", "nonsmokers")
    moments = [row["estimate"]["fraction"] for row in smokers["moments"]]
    assert moments == ["29/100", "13/100", "7/50", "7/25", "27/50", "17/20"]
    assert smokers["mixing_cdf"][2]["estimate"]["fraction"] == "32/25"
    assert numbers(smokers["npmle"], "atom") == pytest.approx([0.17151, 0.54377], abs=2e-5)
    assert numbers(smokers["beta"], "estimate") == pytest.approx([3.018959918, 7.942154658])
    assert numbers(smokers["fits"], "loglik") == [-218.460626, -218.771856]
    assert [row["observed"] for row in smokers["counts"]] == [
        29,
        16,
        17,
        4,
        3,
        9,
        4,
        5,
        1,
        1,
        1,
        3,
        7,
    ]
    assert sum(row["beta"] for row in smokers["counts"]) == pytest.approx(100)


def test_the_text_leads_with_the_fits_and_explains_a_wild_estimate(run):
    assert "F(theta)" not in run("waiting", "-", stdin="2\n2\n2\n1\n9\n").output
    text = run("waiting", "-", "--order", 4, stdin="2\n2\n2\n1\n9\n").output
    places = [
        text.index(part) for part in ("NPMLE", "Beta fit", "Observed", "lambda_t", "F(theta)")
    ]
    assert places == sorted(places)
    assert "-0.400000" in text and "lambda_t outside [0, 1] is no error" in text


def test_r_the_last_moment_and_the_printed_formulas(run):
    words = ["waiting", "-", "-r", 2, "--moments", 5, "--json"]
    for flags, last in (([], Fraction(-1, 4)), (["--as-printed"], 0)):
        document = json.loads(run(*words, *flags, stdin="2\n3\n").output)
        assert [row["t"] for row in document["moments"]] == [2, 3, 4, 5]
        assert Fraction(document["moments"][-1]["estimate"]["fraction"]) == last
        assert "mixing_cdf" not in document


def test_short_follow_up_and_data_that_cannot_be_fitted(run):
    text = run("waiting", "-", "--value", "y", "--event", "e", stdin="y,e\n1,1\n2,0\n").output
    assert "Follow-up ends at 2" in text and "No Beta law is best" in text
    text = run("waiting", "-", stdin="1\n1e20\n").output
    assert "was not fitted" in text and "lambda_t" in text


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        (["-r", 3], "y\n4\n\n2\n", "row 4, column 'value': '2' must be at least r = 3"),
        ([], "y,n\n1,2\n", "name the column with --value; the columns are 'y', 'n'"),
        (["--count", "n"], "y,n\n1,2\n", "--value"),
        (["--value", "y", "--count", "n"], "y,n\n1,0\n", "counts are all 0"),
        (
            ["--value", "y", "--event", "e", "--order", 9],
            "y,e\n3,0\n",
            "order = 9: must be at most 3",
        ),
        (["-r", 2, "--order", 3], "2\n", "r = 2: must be 1"),
        (["-r", 3, "--moments", 2], "3\n", "at least r = 3"),
        ([], "0\n3\n", "--failures counts the failures alone"),
        (["-r", "estimate"], "1\n", "needs --failures"),
        (["-r", "2.5"], "3\n", "needs --failures"),
        (["-r", "0"], "3\n", "r = '0': must be greater than 0"),
        (["-r", "two"], "3\n", "r = 'two'"),
        (["--failures", "-r", "estimate"], "0\n0\n", "r cannot be estimated"),
        (["--failures", "-r", "estimate", "--moments", 3], "1\n", "whole number for --moments"),
        (["--failures", "-r", "0.5", "--order", 3], "1\n", "whole number for --order"),
        (["--level", "95"], "1\n", "level = '95'"),
        (["--forecast", 5], "1\n1e20\n", "past 10**15"),
        (["--survivors"], "n\n100\n60\n70\n", "row 4, column 'value': '70' must not exceed the 60"),
        (["--survivors"], "n\n100\n86.9\n", "row 3, column 'value': '86.9' must be a whole"),
        (["--survivors"], "n\n100\n", "stands alone"),
        (["--survivors", "n", "--value", "t"], "t,n\n1,90\n2,60\n", "'1' stands where 0 is due"),
        (["--survivors", "n", "--value", "t"], "t,n\n0,9\n1,6\n3,5\n", "'3' stands where 2 is due"),
        (["--survivors", "n", "--event", "t"], "t,n\n0,9\n1,6\n", "cannot go with"),
        (["--plot", "fits.doc"], "1\n", "must end in .png"),
        (["--plot", "no/such/fits.png"], "1\n", "there is no folder"),
    ],
)
def test_bad_input_exits_with_2(run, words, content, message):
    result = run("waiting", "-", *words, stdin=content)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_a_bad_fit_is_called_bad_before_any_estimate(run):
    content = "y,n\n1,50\n2,200\n3,500\n4,200\n5,50\n"
    text = run("waiting", "-", "--value", "y", "--count", "n", stdin=content).output
    assert text.index("No mixture fits these data") < text.index("NPMLE")
    assert "Do not rely" in text and "no error" not in text


def test_the_verdicts_forecasts_and_posteriors_of_the_two_segments(run, shared_data):
    words = ["--value", "year", "--count", "customers", "--event", "left", "--group", "segment"]
    words += ["--forecast", 12, "--posterior", 3, "--json"]
    document = json.loads(run("waiting", shared_data("retention.csv"), *words).output)
    assert [(row["test"], row["df"]) for row in document["comparison"]] == [
        ("log-rank", 1),
        ("one Beta law for all", 2),
    ]
    high_end, regular = document["groups"]
    assert "no Beta mixture fits" in high_end["notes"][1] and "consistent" in regular["notes"][1]
    alpha, beta = 0.7040772985, 1.182043026
    best, by_beta = regular["forecasts"]
    assert by_beta["estimate"] == pytest.approx(stats.betanbinom.sf(11, 1, alpha, beta))
    assert best["low"] < by_beta["low"] < by_beta["estimate"] < by_beta["high"] < best["high"]
    means = [(alpha + 1) / (alpha + beta + 3), alpha / (alpha + beta + 3)]
    assert numbers(regular["posteriors"][1::2], "mean") == pytest.approx(means, rel=1e-5)
    assert regular["covariance"][1]["beta"] == pytest.approx(regular["beta"][1]["stderr"] ** 2)


@pytest.mark.parametrize(
    ("words", "content"),
    [
        (["--survivors"], "1000\n631\n468\n382\n"),
        (["--survivors", "left"], "Left\n1000\n631\n468\n382\n"),
        (["--survivors", "--value", "left"], "left\n1000\n631\n468\n382\n"),
        (["--survivors", "n", "--value", "t"], "t;n\n3;382\n0;1000\n2;468\n1;631\n"),
    ],
)
def test_a_table_of_survivors_gives_what_its_waits_give(run, words, content):
    waits = "y,n,e\n1,369,1\n2,163,1\n3,86,1\n3,382,0\n"
    expected = run("waiting", "-", "--value", "y", "--count", "n", "--event", "e", stdin=waits)
    assert run("waiting", "-", *words, stdin=content).output == expected.output
    assert "Still waiting after" in expected.output


def test_r_is_estimated_from_counts_of_failures(run, shared_data):
    words = ["--failures", "-r", "estimate", "--json", "--digits", 8]
    document = json.loads(run("waiting", shared_data("quine.csv"), *words).output)
    assert numbers(document["beta"], "estimate") == [1.0667846] and "npmle" not in document
    assert numbers(document["fits"], "loglik") == [-559.13348]
    assert document["counts"][0]["failures"] == "0-1"


def test_a_wait_that_a_fit_rules_out_has_no_posterior(run):
    document = json.loads(run("waiting", "-", "--posterior", 2, "--json", stdin="1\n1\n").output)
    assert [row["mean"] for row in document["posteriors"]] == [None] * 4


def test_the_simulated_survivors_come_from_their_script():
    script = ROOT / "examples" / "simulate_subscribers.py"
    output = subprocess.check_output([sys.executable, script], text=True)
    assert output == (ROOT / "examples" / "subscribers.csv").read_text()


def test_a_label_stays_text_in_a_plot(run, tmp_path):
    content = f"g;y\n{HOSTILE} $;1\n{HOSTILE} $;4\nb;2\n"
    run("waiting", "-", "--value", "y", "--group", "g", "--plot", tmp_path / "p.svg", stdin=content)
    assert [path.name for path in tmp_path.iterdir()] == ["p.svg"]
    assert "input{/etc/passwd}" in (tmp_path / "p.svg").read_text()


@needs_tex
def test_the_latex_compiles_with_a_hostile_label(run, tmp_path):
    content = f"g;y\n{HOSTILE};1\n{HOSTILE};4\n{HOSTILE};30\nb;2\n"
    body = run("waiting", "-", "--value", "y", "--group", "g", "--latex", stdin=content).output
    body += run("mnb", "--beta", 2, 3, "--latex").output
    assert "passwd" not in compiled(tmp_path, body)


def test_events_that_all_come_late_get_no_reassuring_words(run):
    words = ["waiting", "-", "--value", "y", "--count", "n", "--event", "e"]
    text = run(*words, stdin="y,n,e\n20,12,1\n20,1000,0\n").output
    assert "No mixture fits" in text and "1-19" in text
    untested = json.loads(run(*words, "--json", stdin="y,n,e\n20,2,1\n20,1000,0\n").output)
    assert [row["pvalue"] for row in untested["goodness_of_fit"]] == [None, None]
