"""The benchmarks run, and their peers agree with us. No time is asserted."""

import inspect
import math
import os
import random
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import gmpy2
import pytest

import exactstat as xs
from benchmarks import fits, headlines, report
from benchmarks.__main__ import SUITES
from benchmarks.harness import Growth, Row
from benchmarks.survey import inputs, measure
from benchmarks.survey.jobs import JOBS, Job
from exactstat.cli.main import main
from tests.public_calls import UNBUILT

# These are only ever handed back, by calls that have jobs.
RESULTS = UNBUILT | {"first_case", "Interval"}


@pytest.mark.parametrize("suite", [suite for suite in SUITES if suite != "survey"])
def test_a_quick_run(suite):
    if suite == "fits" and not fits.has_mixsqp():
        pytest.skip("needs R and its package mixsqp")
    rows = list(import_module(f"benchmarks.{suite}").rows(random.Random(0), True))
    assert rows and len(report.table(rows).splitlines()) == len(rows) + 2


def quickly(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--quick", "--seed", "7", *arguments]
    root, environment = Path(__file__).parent.parent, {**os.environ, "PYTHONUTF8": "1"}
    return subprocess.check_output(command, cwd=root, env=environment, encoding="utf-8")


def test_the_page_and_its_plot_are_written(tmp_path):
    quickly("--page", tmp_path / "speed.md")
    text = (tmp_path / "speed.md").read_text(encoding="utf-8")
    assert "K⁻¹ to 30 digits" in text and all(name in text for name in headlines.LOST)
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")


def test_a_suite_stops_at_its_last_headline():
    rows = iter([Row("a", 1, "Arb"), Row("a", 1, "SciPy"), Row("b", 1), Row("c", 1)])
    assert headlines.picked(rows, ["SciPy", "^b"]) == [Row("a", 1, "SciPy"), Row("b", 1)]
    with pytest.raises(LookupError, match="renamed"):
        headlines.picked(rows, ["renamed"])


def test_a_quick_survey():
    text = quickly("survey")
    assert "## No answer\n\nNone." in text
    for job in JOBS:
        assert all(job.name(form) in text for form in job.forms)
    # A peer that proves its digits must have the same ones.
    proven = re.findall(r"(double|50 digits|1,000 digits) .* \| Arb \|.* (\d+) digits right", text)
    assert proven and all(int(right) >= measure.DIGITS[form] - 2 for form, right in proven)


def test_every_public_name_and_subcommand_has_a_job():
    words = set(re.findall(r"\w+", " ".join(job.call for job in JOBS if "shell" not in job.forms)))
    errors = {
        name
        for name in dir(xs)
        if inspect.isclass(x := getattr(xs, name)) and issubclass(x, Exception)
    }
    assert set(dir(xs)) - errors - RESULTS - words == set()
    commands = {job.call.split()[0] for job in JOBS if "shell" in job.forms}
    assert set(main.list_commands(None)) - commands == set()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_survey_sees_the_memory_of_gmp_and_its_growth(tmp_path, monkeypatch):
    monkeypatch.setitem(measure.NAMES, "mpz", gmpy2.mpz)
    job = Job("(mpz(1) << 8 * n * n).bit_length()", inputs.nothing, (1, 800, 8000), "r")
    *_, last = measure.series(job, "result", 0, tmp_path, False)
    assert 60e6 < last.memory < 200e6 and last.growth.memory > last.growth.most_memory


def test_gaps_are_listed_worst_first():
    rows = [
        Row("close", 1, "peer", 0.9, 2),
        Row("met", 1, "peer", 3, 2, growth=Growth(14, 1, 15, 15)),
        Row("far", 1, "peer", 0.1, 2),
        Row("short", 1, "peer", 1.5, 2, growth=Growth(3, 16, 15, 15)),
        Row("refused", math.inf),
    ]
    found = [[row.job for row in own] for own in report.gaps(rows).values()]
    assert found == [["far", "close"], ["short"], ["short"], ["refused"]]
