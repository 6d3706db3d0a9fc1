"""The benchmarks run, and their peers agree with us. No time is asserted."""

import random
from importlib import import_module

import pytest

from benchmarks.__main__ import SUITES
from benchmarks.harness import markdown


@pytest.mark.parametrize("suite", SUITES)
def test_a_quick_run(suite):
    rows = list(import_module(f"benchmarks.{suite}").rows(random.Random(0), True))
    assert rows and all(markdown(row).count(" | ") == 6 for row in rows)
