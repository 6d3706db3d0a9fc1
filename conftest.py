"""The examples in docstrings take `xs` as imported, as SciPy's take `np`."""

import os
import sys

import pytest

import exactstat

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(autouse=True)
def _exactstat_as_xs(doctest_namespace):
    doctest_namespace["xs"] = exactstat


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
