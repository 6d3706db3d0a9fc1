import json
import os
import signal
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy

import exactstat as xs
from tests.reference import kinv_fraction


def test_text(run):
    assert run("kinv", 2, 3, 4, 5, "--digits", 5).output.split() == [
        *("Kinv(2,", "3,", "4,", "5)"),
        *("=", "157/21621600", "~", "7.2613e-6"),
    ]


@pytest.mark.parametrize(
    "words",
    [["--digits", 20, "-9/10", "-.5", "1/3", "-7e-1"], ["--", "-0.9", "-1/2", "1/3", "-0.7"]],
)
def test_negative_exponents_are_not_options(run, words):
    assert run("kinv", *words).output.endswith("~ 31.342931705062505004\n")


def test_json_latex_and_the_whole_fraction(run):
    document = json.loads(run("kinv", 2, 3, 4, 5, "--json", "--digits", 3).output)
    assert (document["fraction"], document["decimal"]) == ("157/21621600", "7.26e-6")
    assert (
        r"= \frac{11}{1260} + \frac{5 \pi^{2}}{4096} \approx"
        in run("kinv", 0.5, 1.5, 2.5, 0.5, "--latex").output
    )
    assert Fraction(run("kinv", 300, 200, 310, 190, "--fraction").output) == kinv_fraction(
        300, 200, 310, 190
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-1", 0, 0, 0], "a = '-1': must be greater than -1"),
        ([1, "x+", 0, 0], "'x+': cannot be read"),
        ([1, "nan", 0, 0], "b = 'nan'"),
        ([1, "x", 0, 0, "--fraction"], "needs numbers"),
        (["a", 0, 0, -2], "d = '-2': must be greater than -1"),
        ([1, "1 1/2", 0, 0], "b = '1 1/2': must be a real number"),
        ([1, 2, 3], "takes 4 values"),
        ([1, 2, 3, 4, "--digits", 0], "--digits"),
        ([1, 2, 3, 4, "--digits", "-3"], "--digits"),
        ([1, 2, 3, 4, "--digits", 10**9], "past the limit"),
        ([1, 2, 3, 4, "--json", "--latex"], "cannot be used together"),
        ([0.3, 0.4, 0.6, 0.1, "--fraction"], "no rational form"),
        (["1e999999999999", 1, 1, 1], "past the limit"),
    ],
)
def test_bad_input_exits_with_2(run, words, message):
    result = run("kinv", *words)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_latex_does_not_equate_the_integral_with_itself(run):
    output = run("kinv", "1e20", "1e20", "1e20", "2e20", "--latex").output
    assert output.count("K^{-1}") == 1 and "=" not in output and r"\approx" in output


def test_letters_give_a_formula(run):
    assert "= 1/((a + 1)*(a + c + 2))" in run("kinv", "a", 0, "c", 0).output
    assert r"K^{-1}\left(a, b, a, b\right) =" in run("kinv", *"abab", "--latex").output
    formula = json.loads(run("kinv", "a+1", 1, "c", "1/2", "--json").output)["formula"]
    assert xs.evaluate(sympy.sympify(formula), a=1, c=3) == xs.kinv(2, 1, 3, "1/2")


def test_the_command_starts_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "exactstat", "kinv", "2", "3", "4", "5"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "157/21621600" in result.stdout
    assert not {"sympy", "numpy", "scipy", "mpmath"} & set(result.stderr.split())


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_long_work_shows_on_a_terminal_and_ctrl_c_stops_it():
    terminal, its_end = os.openpty()
    exponents = [f"{10**12 + i}.3" for i in (1, 2, 3)] + ["1000000000000.7"]
    command = [sys.executable, "-m", "exactstat", "kinv", *exponents, "--digits", "20000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end) as process:
        os.close(its_end)
        assert b"Working for" in os.read(terminal, 100)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT and not process.stdout.read()
    os.close(terminal)
