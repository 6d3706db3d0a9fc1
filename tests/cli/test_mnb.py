import json

import pytest


def document(run, *words):
    return json.loads(run("mnb", *words, "--json").output)


def test_the_overview(run):
    result = document(run, "--beta", 4, 6)
    (moments,) = result["moments"]
    assert [moments[name]["fraction"] for name in ("mean", "var")] == ["3", "12"]
    assert moments["kurtosis"] == {"decimal": "inf", "fraction": None}
    assert [row["y"] for row in result["probabilities"]] == list(range(1, 11))
    assert result["probabilities"][0]["pmf"]["fraction"] == "2/5"
    assert result["quantiles"][2] == {"q": "0.5", "y": 2}


def test_chosen_values_and_quantiles(run):
    words = [
        "-r",
        400,
        "--p",
        "1/10",
        "--count",
        "failures",
        "--at",
        "2..3",
        "--log",
        "--digits",
        25,
    ]
    assert (
        document(run, *words)["probabilities"][1]["logcdf"]["decimal"]
        == "-905.1516967667977319113530"
    )
    rows = document(
        run, "--beta", 1, 1, "--quantile", "127/128", "--quantile", "0." + "9" * 30, "--quantile", 1
    )
    assert [row["y"] for row in rows["quantiles"]] == [127, "9" * 30, "inf"]


def test_letters_give_formulas(run):
    assert "P(Y = y) = r/(y*(y + 1))" in run("mnb", "-r", "r", "--beta", 1, 1).output
    assert list(document(run, "--p", "y")) == ["mean", "var", "pmf(y1)"]
    assert "P(Y = 2) = p*(1 - p)" in run("mnb", "--p", "p", "--at", "1..2").output
    assert r"\log P(Y = k)" in run("mnb", "--p", 0.5, "--at", "k", "--log", "--latex").output


def test_atoms_a_constant_and_the_plot(run, tmp_path):
    result = document(run, "--atom", 0, 1, "--atom", "1/2", 3, "--plot", tmp_path / "law.png")
    assert result["probabilities"][0]["pmf"]["fraction"] == "3/8"
    assert (tmp_path / "law.png").read_bytes().startswith(b"\x89PNG")
    assert list(document(run, "--p", 1)["moments"][0]) == ["mean", "var", "std"]
    assert run("mnb", "--p", 0, "--plot", tmp_path / "never.png").exit_code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "one of --beta, --p and --atom"),
        (["--p", 0.5, "--beta", 1, 1], "one of --beta, --p and --atom"),
        (["--beta", 1, -1], "beta = '-1': must be greater than 0"),
        (["--p", 0.5, "-r", 2.5], "failures"),
        (["--p", "p", "--quantile", 0.5], "need numbers"),
        (["--p", "p", "--at", "1..100000"], "past the limit"),
        (["--p", 0.5, "--at", "9..3"], "must run upward"),
        (["--p", 0.5, "--at", "1..1e30"], "past the limit"),
        (["--p", 0.5, "--quantile", 95], "q = '95': must lie between 0 and 1"),
    ],
)
def test_bad_input_exits_with_2(run, words, message):
    result = run("mnb", *words)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout
