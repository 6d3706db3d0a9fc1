import json

import pytest
import scipy.stats

from tests.tex import compiled, needs_tex


def document(run, words):
    return json.loads(run("dist", *words.split(), "--json").output)


@pytest.mark.parametrize(
    ("words", "peer"),
    [
        ("beta 2 3", scipy.stats.beta(2, 3)),
        ("Gamma 5/2 4", scipy.stats.gamma(2.5, scale=0.25)),
        ("chi-squared 3", scipy.stats.chi2(3)),
        ("normal -1 2", scipy.stats.norm(-1, 2)),
        ("t 5", scipy.stats.t(5)),
        ("F 3 10", scipy.stats.f(3, 10)),
        ("binom 10 0.3", scipy.stats.binom(10, 0.3)),
        ("betabinom 10 2 3", scipy.stats.betabinom(10, 2, 3)),
        ("nbinom 3 1/4", scipy.stats.nbinom(3, 0.25)),
        ("nb2 9 3", scipy.stats.nbinom(3, 0.25)),
        ("nb_logit 3 0", scipy.stats.nbinom(3, 0.5)),
        ("poisson 3", scipy.stats.poisson(3)),
        ("hypergeom 20 7 12", scipy.stats.hypergeom(20, 7, 12)),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_each_family(run, words, peer):
    result = document(run, f"{words} --cdf -1..2 --isf 0.1 --moments --moment 2")
    found = [float(row["value"]["decimal"]) for row in result["cdf"]]
    assert found == pytest.approx(peer.cdf([-1, 0, 1, 2]))
    x = result["isf"][0]["value"]
    assert (x if isinstance(x, int) else float(x["decimal"])) == pytest.approx(peer.isf(0.1))
    assert float(result["moments"][0]["var"]["decimal"]) == pytest.approx(peer.var())
    assert float(result["moment"][0]["value"]["decimal"]) == pytest.approx(peer.moment(2))


def test_logarithms_digits_and_missing_moments(run):
    (row,) = document(run, "norm --sf 40 --log --digits 24")["logsf"]
    assert row["value"]["decimal"] == "-804.608442013753788166607"
    overview = document(run, "t 1")
    assert overview["moments"][0]["mean"] == "undefined"
    assert overview["ppf"][4] == {
        "q": "0.75",
        "value": {"decimal": "1.0000000000000000", "fraction": "1"},
    }


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("cauchy 1", "there is no family 'cauchy'"),
        ("gamma", "write gamma SHAPE [RATE]"),
        ("gamma -1", "shape = '-1': must be greater than 0"),
        ("gamma 1 --fs 3", "--fs"),
        ("gamma 1 --pmf 3", "use --pdf"),
        ("gamma 1 --sf x", "--sf = 'x'"),
        ("gamma 1 --ppf 2", "q = '2'"),
        ("gamma 1 --ppf 0.5 --log", "--log needs"),
        ("poisson 1 --pmf 0..1e20", "past the limit"),
    ],
)
def test_bad_input(run, words, text):
    result = run("dist", *words.split())
    assert result.exit_code == 2 and text in result.output


@needs_tex
def test_latex_and_a_plot(run, tmp_path):
    result = run("dist", "binom", 10, "1/3", "--latex", "--plot", tmp_path / "law.png")
    compiled(tmp_path, result.output)
    assert (tmp_path / "law.png").read_bytes().startswith(b"\x89PNG")
