import json
from fractions import Fraction

import pytest

from tests.tex import compiled, needs_tex

FECUNDABILITY = ["--value", "cycles", "--count", "women", "--event", "pregnant", "--group", "group"]
HOSTILE = "Lev+5FU & 50%_a $x^ \\input{/etc/passwd} [1]"


def numbers(rows, key):
    return [float(row[key]["decimal"]) for row in rows]


def test_the_smokers(run, shared_data):
    result = run(
        "waiting", shared_data("fecundability.csv"), *FECUNDABILITY, "--json", "--digits", 9
    )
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
    text = run("waiting", "-", stdin="2\n2\n2\n1\n9\n").output
    places = [text.index(part) for part in ("NPMLE", "Beta", "Observed", "lambda_t", "F(theta)")]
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
        (["--plot", "fits.doc"], "1\n", "must end in .png"),
        (["--plot", "no/such/fits.png"], "1\n", "there is no folder"),
    ],
)
def test_bad_input_exits_with_2(run, words, content, message):
    result = run("waiting", "-", *words, stdin=content)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_a_label_stays_text_in_a_plot(run, tmp_path):
    content = f"g;y\n{HOSTILE} $;1\n{HOSTILE} $;4\nb;2\n"
    run("waiting", "-", "--value", "y", "--group", "g", "--plot", tmp_path / "p.svg", stdin=content)
    assert [path.name for path in tmp_path.iterdir()] == ["p.svg"]
    assert "input{/etc/passwd}" in (tmp_path / "p.svg").read_text()


@needs_tex
def test_the_latex_compiles_with_a_hostile_label(run, tmp_path):
    content = f"g;y\n{HOSTILE};1\n{HOSTILE};4\n{HOSTILE};30\n"
    body = run("waiting", "-", "--value", "y", "--group", "g", "--latex", stdin=content).output
    body += run("mnb", "--beta", 2, 3, "--latex").output
    assert "passwd" not in compiled(tmp_path, body)
