"""The audit of other software: its use of Arb, its rules, and its page."""

import shutil
import sys
from contextlib import closing
from importlib.util import find_spec

import pytest

if not find_spec("tomllib") or sys.platform != "linux":
    pytest.skip("the audit needs Linux and Python 3.11", allow_module_level=True)

from benchmarks.audit import faults, page, running
from benchmarks.audit.libraries import LIBRARIES
from benchmarks.audit.serving import HANG, Server
from tests.conftest import ROOT

SCIPY = LIBRARIES[0]


@pytest.fixture(scope="module")
def arb(tmp_path_factory):
    with closing(running.Arb(tmp_path_factory.mktemp("arb"))) as arb:
        yield arb


def test_arb_confirms_a_right_reference_and_no_other(arb):
    assert arb.confirms(SCIPY, "beta_cdf", (0.5, 2, 3), "0.6875")
    assert arb.confirms(SCIPY, "beta_cdf", (0.5, 1e20, 1e20), "0.5")
    assert not arb.confirms(SCIPY, "gammaln", (0.5, 0.5), "1")
    with pytest.raises(AssertionError, match="Arb has"):
        arb.confirms(SCIPY, "beta_cdf", (0.5, 2, 3), "0.68750000000000001")


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda x: x.name)
def test_the_page_has_each_fault_with_the_truth_that_arb_gives(library, arb):
    text = (ROOT / "docs" / "audit.md").read_text("utf-8")
    for fault in faults.faults(library):
        (row,) = [x for x in text.splitlines() if x.startswith(f"| {fault.label} |")]
        *words, _, truth, cause = row.strip("| ").split(" | ")
        assert words == [fault.label, fault.text, f"`{fault.reproducer}`"] and cause == fault.cause
        exact = arb.value(library, *fault.call())
        assert float(truth) == pytest.approx(float(exact), rel=5e-3, abs=0)
    assert "unlisted" not in text


def test_a_failure_is_a_convention_a_fault_or_unlisted():
    def failure(arguments, answer, truth):
        names = "arguments", "answer", "reference", "error", "note"
        return dict(zip(names, (arguments, answer, truth, 1.0, ""), strict=True))

    assert not faults.attributed(SCIPY, "t_var", [failure([1], None, "inf")])
    ((_, fault),) = faults.attributed(SCIPY, "f_isf", [failure([1e-20, 6, 30], 0.0, "130")])
    assert "1 - q" in fault.cause
    assert faults.attributed(SCIPY, "erfc", [failure([1], 0.0, "0.157")])[0][1] is None


def test_a_reproducer_that_gives_the_truth_is_refused():
    fault = next(x for x in faults.faults(SCIPY) if x.case.startswith("gamma_logsf at 1000, 3"))
    assert faults.judged(SCIPY, fault, "-inf").failed
    with pytest.raises(AssertionError):
        faults.judged(SCIPY, fault, "-986.8756366239292")  # log(501001) - 1000


def test_a_hang_costs_one_case():
    script = "print(1); print('f')\nwhile 1: print(sum(range(int(input()[2:]))))"
    with closing(Server(sys.executable, "-uc", script, seconds=0.2)) as server:
        assert [server.ask("f", [n]) for n in (4, 10**12, 5)] == ["6", HANG, "10"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_gets_the_very_doubles(tmp_path):
    library = next(x for x in LIBRARIES if x.name == "R")
    with closing(library.start(tmp_path)) as server:
        outcome = running.outcome(library, server, "norm_logsf")
        tiny = float.fromhex(server.ask("gammainc", [1, 2.0**-1030]))
    assert outcome["checked"] > 50 and not outcome["failures"]
    assert tiny == pytest.approx(2.0**-1030, rel=1e-9, abs=0)


def test_two_numbers_are_shown_until_they_differ():
    assert page.apart("0.149361199", "0.149361205") == ("0.149361199", "0.149361205")
    assert page.apart("-inf", "-986.8756") == ("-inf", "-987")
