"""The code under test may change the floating-point mode, and any library's global state."""

import ctypes
import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import gmpy2
import mpmath
import numpy as np
import pytest

import exactstat as xs
from exactstat.arith.errors import FloatingPointModeError
from exactstat.verification.running.modes import Mode
from tests.float_modes import MODES
from tests.verification.test_sweeps import dask_executor
from tests.verification.test_targets import HAND_MADE

SPAWN = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
FLUSHING = MODES[:3]
# Halving is exact here, so only a mode that flushes gets it wrong.
SUBNORMALS = [2.0**-1070, 2.0**-1040, 0.5]


def exact_half(x):
    return x / 2


def halve(x):
    return x / 2


def sets_mode_and_halves(path, mode, x):
    ctypes.CDLL(path).set_mode(MODES.index(mode) + 1)
    return x / 2


def half():
    return xs.Target("half", ["x"], exact_half, SUBNORMALS)


def statuses(report):
    assert [x.arguments for x in report.results] == [(x,) for x in SUBNORMALS]
    assert [x.reference for x in report.results] == [
        mpmath.nstr(mpmath.mpf(x) / 2, 20, strip_zeros=False) for x in SUBNORMALS
    ]
    return [x.status for x in report.results]


def expected(mode):
    return ["inaccurate" if mode in FLUSHING else "ok"] * 2 + ["ok"]


@pytest.mark.parametrize("mode", MODES)
def test_code_runs_in_its_users_mode_and_is_judged_in_the_default(float_modes, mode):
    with ThreadPoolExecutor(1) as older_thread:
        older_thread.submit(int).result()
        with float_modes(mode):
            before = float_modes.get()
            reports = [xs.verify(halve, half(), executor=x) for x in (None, older_thread)]
            assert float_modes.get() == before
        assert older_thread.submit(float_modes.get).result() == 0
    assert statuses(reports[0]) == expected(mode) and reports[0] == reports[1]


@pytest.mark.parametrize("mode", MODES)
def test_a_mode_that_a_call_sets_changes_nothing_of_ours(float_modes, mode):
    target = xs.targets["nb_sf"]
    rounded = {
        repr(x.arguments): float(target.reference(*x.arguments)) for x in target.cases(max_k=900)
    }

    def one_minus_cdf(mode, *arguments):
        float_modes.set(None)
        answer = rounded.get(repr(arguments)) or float(target.reference(*arguments))
        answer = 1 - (1 - answer) if answer > 1e-30 else answer
        float_modes.set(mode)
        return answer

    def texts(mode):
        with float_modes(None):
            report = xs.verify(partial(one_minus_cdf, mode), target, max_k=900, budget=20)
            assert bool(float_modes.get()) == bool(mode)
            table = xs.reference_table(target, 20, where=lambda k: k > 700)
            cases = [*target.cases(dtype="float32"), *target.random_cases(50)]
            written = [str(report), report.to_json(), report.to_html(), report.to_baseline()]
            return [*written, table.text(), table.text("pytest")], cases

    assert texts(mode) == texts(None)


def test_a_mode_that_the_first_call_sets_stays_set(float_modes):
    calls = []

    def loads_a_library(x):
        if not calls:
            float_modes.set("fast-math")
        calls.append(x)
        return x / 2

    with float_modes(None):
        reports = [xs.verify(loads_a_library, half()) for _ in range(2)]
    assert [statuses(x) for x in reports] == [expected("fast-math")] * 2


@pytest.mark.parametrize("pool", ["processes", "dask"])
def test_workers(float_modes, pool, tmp_path):
    with SPAWN(1) if pool == "processes" else dask_executor(tmp_path) as executor:
        assert xs.verify(halve, half(), executor=executor).passed
        with float_modes("fast-math"):
            carried = xs.verify(halve, half(), executor=executor, budget=0)
        assert statuses(carried) == expected("fast-math")
        for mode in MODES:
            function = partial(sets_mode_and_halves, float_modes.path, mode)
            report = xs.verify(function, half(), executor=executor, budget=0)
            assert statuses(report) == expected(mode)


def test_a_mode_is_not_sent_to_another_kind_of_machine(float_modes):
    with float_modes("fast-math"):
        mode = Mode.current()._replace(machine=("other", "other"))
    with pytest.raises(FloatingPointModeError, match="flush-to-zero"), mode.adopted():
        pass


FLUSHES = """
import ctypes
ctypes.CDLL({path!r}).set_mode({mode})
def pmf(k, r, p):
    return p**r * (1 - p) ** k
"""


@pytest.mark.parametrize("jobs", [[], ["--jobs", 2]])
def test_the_command_fails_code_that_flushes_on_import(float_modes, run, tmp_path, jobs):
    (tmp_path / "c.csv").write_text("k,r,p\n0,1040,0.5\n0,1,1e-310\n0,2,0.5\n")
    for mode, wanted in (0, ["ok"] * 3), (3, expected("fast-math")):
        # One name would do for both only if Python's cache of bytecode saw so quick a change.
        (code := tmp_path / f"code{mode}.py").write_text(
            FLUSHES.format(path=float_modes.path, mode=mode)
        )
        words = [f"{code}:pmf", "--cases", tmp_path / "c.csv", "--json", *jobs]
        results = json.loads(run("verify", "nb_pmf", *words).stdout)["results"]
        assert [x["status"] for x in results] == wanted


def test_the_cases_are_the_same_if_a_mode_is_set_before_the_verifier_loads(float_modes):
    names = [*HAND_MADE, "digamma", "beta_pdf"]
    script = f"""if True:
        import ctypes, exactstat as xs
        ctypes.CDLL({float_modes.path!r}).set_mode({MODES.index("upward") + 1})
        print(*[x.id for name in {names} for x in xs.targets[name].cases()])
    """
    ids = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert ids == [x.id for name in names for x in xs.targets[name].cases()]


def underflows(x):
    return np.float64(x) * 1e-300 * 0 + x / 2


def test_code_keeps_its_users_numpy_error_state():
    with ThreadPoolExecutor(1) as thread, np.errstate(all="raise"):
        for executor in None, thread:
            report = xs.verify(underflows, half(), executor=executor, budget=0)
            assert statuses(report) == ["raised", "raised", "ok"]


@pytest.mark.parametrize("name", ["kinv", "prob_best", "bnb_logsf", "nb_ppf", "nb_skewness"])
def test_the_state_of_numpy_mpmath_and_gmpy2_changes_nothing(name):
    def plain(first, *_):
        return [np.float32(1 / 3)] * len(first) if name == "prob_best" else np.float32(1 / 3)

    def meddles(*arguments):
        np.seterr(all="raise")
        np.set_printoptions(legacy="1.13", precision=2)
        mpmath.mp.prec = 5
        gmpy2.set_context(gmpy2.context(precision=3, round=gmpy2.RoundUp, emin=-9, emax=9))
        gmpy2.get_context().trap_inexact = True
        return plain(*arguments)

    options = {"cases": xs.targets[name].cases()[::4], "budget": 20, "name": "f"}
    with np.errstate(), np.printoptions(), mpmath.workprec(53), gmpy2.context():
        report = xs.verify(meddles, name, Fraction(1, 10**9), **options)
        assert np.geterr()["under"] == "raise" and gmpy2.get_context().precision == 3
        page = report.to_html()
    clean = xs.verify(plain, name, Fraction(1, 10**9), **options)
    assert report == clean and page == clean.to_html() and not report.problems
