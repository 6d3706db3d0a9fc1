"""A quick part of the measure of the verifier, and the rules by which it scores."""

import inspect
import random

import pytest
from click.testing import CliRunner

from benchmarks.planted import practice, sound
from benchmarks.planted.__main__ import SETS, main
from benchmarks.planted.faults import FAULTS
from benchmarks.planted.measure import Outcome, false_alarms, outcomes, planted


def test_every_fault_is_one_edit_of_the_sound_code():
    source = inspect.getsource(sound)
    for faults, least in zip(SETS.values(), (100, 25), strict=True):
        edits = [(old, new) for x in faults.values() for old, rows in x.items() for new, _ in rows]
        assert len(faults) == 10 and len(set(edits)) == len(edits) >= least
        for old, new in edits:
            assert source.count(old) == 1 and old != new
            compile(source.replace(old, new), "sound.py", "exec")


@pytest.mark.parametrize("name", FAULTS)
def test_the_sound_code_agrees_with_mpmath(name):
    function, cases = planted(name), practice.drawn(name, 20, random.Random(1))
    assert sum(practice.passes(function, *x) for x in cases) >= 19


@pytest.mark.parametrize("name", ["norm_isf", "nb2_var"])
def test_the_faults_of_a_target_are_caught_and_named(name):
    found = list(outcomes({name: FAULTS[name]}, [0]))
    assert all(x.caught and not x.is_wrong for x in found) and not false_alarms(name)
    assert [x.edit for x in found if x.labels and not x.is_right] == []


@pytest.mark.parametrize(
    ("labels", "named", "is_right", "is_wrong"),
    [
        ("clamped:p", "clamped:p", True, False),
        ("clamped", "clamped:p", True, False),
        ("clamped:p", "clamped:r", False, True),
        ("clamped:p", "clamped", False, False),
        ("clamped", "clamped overflow", False, True),
        ("log-gamma", "cancellation:r", False, False),
        ("", "overflow", False, True),
        ("overflow", "", False, False),
    ],
)
def test_the_scoring(labels, named, is_right, is_wrong):
    outcome = Outcome("nb_pmf", "", labels.split(), True, named.split(), 0)
    assert (outcome.is_right, outcome.is_wrong) == (is_right, is_wrong)


def test_the_command():
    result = CliRunner().invoke(main, ["--only", "digamma"], catch_exceptions=False)
    assert "| Faults | 9 | 2 |" in result.output
    assert "must match one of" in CliRunner().invoke(main, ["--only", "none"]).output
