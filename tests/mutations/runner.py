"""Run tests on a temporary copy of the project, with one file changed. It needs `os.fork`."""

import importlib
import multiprocessing
import os
import re
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
SECONDS = 120
# Imported once, before any fork. exactstat is not among them, as each child needs its own copy.
LIBRARIES = ["flint", "hypothesis", "matplotlib.pyplot", "pandas", "scipy.stats", "sympy"]


class Outcome(NamedTuple):
    code: int
    log: str

    @property
    def is_killed(self):
        # Weakened code that no longer runs shows nothing about the bound.
        is_broken = re.search("(Name|UnboundLocal|Type|Attribute)Error", self.log)
        return self.code == pytest.ExitCode.TESTS_FAILED and not is_broken


def workers(jobs):
    """A pool of processes that are ready to call `run_tests`."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg", COLUMNS="200")
    for library in LIBRARIES:
        importlib.import_module(library)
    from hypothesis import HealthCheck, Phase, settings

    # As the seeded profile, but the first failing example is enough.
    settings.register_profile(
        "unshrunk",
        derandomize=True,
        max_examples=60,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate],
    )
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"))


def run_tests(tests, change=None):
    """The outcome of the test files. `change` is the path of a file and its new text."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("exactstat", "tests", "examples"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        if change:
            (copy / change[0]).write_text(change[1], "utf-8")
        if not (pid := os.fork()):
            try:
                os._exit(_pytest_in(copy, tests))
            finally:
                os._exit(pytest.ExitCode.INTERNAL_ERROR)  # a child must not return to the pool
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        note = f"Stopped after {SECONDS} s." if code == -signal.SIGALRM else ""
        return Outcome(code, (copy / "log").read_text("utf-8") + note)


def _pytest_in(copy, tests):
    os.dup2(os.open(copy / "log", os.O_WRONLY | os.O_CREAT), 1)
    signal.alarm(SECONDS)
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]
    options = ["-qx", "--tb=no", "--assert=plain", "--hypothesis-profile=unshrunk"]
    code = pytest.main([*options, *tests])
    sys.stdout.flush()
    return code
