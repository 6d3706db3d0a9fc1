"""The command's ways to name a target, and its options for gradients, arrays and bad arguments."""

import json
import shlex
import sys

import pytest

MINE = """
import math
import numpy as np
import exactstat as xs

def softplus(x): return np.logaddexp(0, x)
def shifted(x): return x.max() + np.log(np.exp(-x.max()) + np.exp(x - x.max()))
def naive(x): return math.log(1 + math.exp(x))
def expit(x): return 1 / (1 + math.exp(-x))
def mean(r, p): return r * (1 - p) / p
def triangle(n): return sum(range(n + 1))

OWN = xs.Target("own", ["x"], lambda x: (1 + xs.Value(x).exp()).log(), [-40.0, 1.5, 30.0])
"""
SOFTPLUS = "verify 'log(1 + exp(x))'"


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (f"{SOFTPLUS} mine:softplus --domain x=-inf..inf", 0, "PASSED"),
        (f"{SOFTPLUS} mine:naive --domain x=-inf..inf --random 50", 1, "50 cases"),
        ("verify n*(n+1)/2 mine:triangle --domain n=whole:0..1000", 0, "PASSED"),
        ("verify mine:OWN mine:naive", 1, "2 ok"),
        ("verify mine.py:OWN mine:naive --atol 1e-17", 0, "3 ok"),
        (f"{SOFTPLUS} mine:expit --domain x=-700..700 --wrt x", 0, "PASSED"),
        ("verify mine:OWN mine:expit --wrt x", 0, "3 ok"),
        ("verify mine:OWN mine:shifted --vectorized", 1, "array"),
        ("verify nb_mean mine:mean --invalid", 1, "accepts-invalid"),
    ],
)
def test_targets_and_options(run, words, status, said):
    result = run(*shlex.split(words))
    assert result.exit_code == status and said in result.output, result.output


def test_the_domains_give_the_order_of_the_arguments(run):
    words = "table y-x --domain y=5..6 --domain x=0..1/2 --json"
    rows = [x["arguments"] for x in json.loads(run(*words.split()).stdout)["cases"]]
    assert all(y >= 5 for y, _ in rows) and max(x for _, x in rows) == 0.5


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("log(x)", "needs a --domain"),
        ("log(x) --domain y=0..1", "needs a domain for x"),
        ("log(x --domain x=0..1", "cannot be read"),
        *[(f"x --domain x={x}", "must be as in") for x in ("0", "0...1", "0..y", "0..1/0")],
        ("x --domain x=1..0", "lower end first"),
        ("x --domain x=0..1 --domain x=0..2", "once for a name"),
        *[(f"x --domain x=whole:{x}", "whole numbers, none past") for x in (".2..0.7", "0..1e20")],
        ("'lambda x: x' --domain x=0..1", "cannot be read|not allowed"),
        ("nb_mean --domain r=0..1", "is for a formula"),
        ("mine:OWN --domain x=0..1", "is for a formula"),
        ("mine:naive", "must be an exactstat.Target"),
        ("mine:missing", "cannot be imported"),
        ("mine:OWN --random 3", "has no domains"),
        ("mine:OWN --wrt y", "must be one of x"),
        ("nb_sf --wrt k", "whole number"),
        ("mine:OWN --atol -1", "atol = '-1'"),
        ("mine:OWN --vectorized", "needs a Python function"),
        ("mine:OWN --invalid", "no invalid cases"),
    ],
)
def test_bad_input(run, words, said):
    result = run("verify", *shlex.split(words), "--command", "never-started")
    assert result.exit_code == 2 and any(x in result.output for x in said.split("|")), result.output


def test_a_seed_is_refused_without_random_cases(run):
    result = run("verify", "erfc", "math:erfc", "--seed", 3)
    assert result.exit_code == 2 and "--seed needs --random" in result.stderr
