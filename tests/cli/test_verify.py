import concurrent.futures
import json
import math
import os
import shlex
import shutil
import subprocess
import sys
import time
from fractions import Fraction
from types import SimpleNamespace

import gmpy2
import numpy as np
import pytest

import exactstat as xs
from exactstat.cli.files import programs
from exactstat.verification.running import workers
from exactstat.verification.running.answers import read_answer
from exactstat.verification.running.isolation import stop
from exactstat.verification.running.tolerance import FORMATS
from tests.conftest import ROOT

MEAN = "def mean(r, p):\n    print('noise')\n    return r * (1 - p) / p\n"
PROGRAM = """
import csv, os, subprocess, sys, time
print("id,value", flush=True)
for n, row in enumerate(csv.DictReader(sys.stdin)):
    r, p = float(row["r"]), float(row["p"])
    value = r * (1 - p) / p
    {}
    print(row["id"], value.hex(), sep=",", flush=True)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def command(run, folder):
    def check(change, *options):
        (folder / "my program.py").write_text(PROGRAM.format(change))
        words = shlex.join([sys.executable, "-S", "my program.py"])
        return run("verify", "nb_mean", "--command", words, *options)

    return check


def answers():
    cases = xs.targets["nb_mean"].cases()
    return [f"{id},{r * (1 - p) / p!r}" for id, _, (r, p) in cases]


def test_table(run, folder):
    assert "bnb_sf(k, r, alpha, beta)" in run("table").output
    assert run("table", "nb_mean", "-o", "t.csv", "--digits", 12).exit_code == 0
    expected = xs.reference_table("nb_mean", 12).text().encode()
    assert (folder / "t.csv").read_bytes() == expected
    assert run("table", "nb_mean", "--digits", 12).stdout_bytes == expected
    assert run("table", "nb_mean", "--digits", 12, "--cases", "t.csv").stdout_bytes == expected
    options = ["--where", "k >= 3", "--where", "p<0.5", "--max-k", 9, "--integers", "--json"]
    cases = [x["arguments"] for x in json.loads(run("table", "nb_sf", *options).output)["cases"]]
    assert cases and all(3 <= k <= 9 and p < 0.5 and type(r) is int for k, r, p in cases)
    assert "test_that" in run("table", "nb_mean", "--random", 3, "--format", "testthat").output


def test_a_function_and_its_reports(run, folder):
    (folder / "right_mean.py").write_text(MEAN)
    result = run("verify", "nb_mean", "right_mean:mean", "--json")
    assert result.exit_code == 0 and json.loads(result.stdout)["counts"]["ok"] == len(answers())
    (folder / "wrong_mean.py").write_text(MEAN.replace("(1 - p)", "1"))
    wrong = ["verify", "nb_mean", folder / "wrong_mean.py:mean"]
    files = [
        "--html",
        "r.html",
        "--junit",
        "r.xml",
        "--plot",
        "r.png",
        "--write-baseline",
        "b.json",
    ]
    result = run(*wrong, *files)
    assert result.exit_code == 1 and "Cause, trials" in result.stdout
    assert all((folder / name).stat().st_size > 1000 for name in files[1::2])
    assert run(*wrong, "--jobs", 2).stdout == result.stdout
    assert run(*wrong, "--baseline", "b.json").exit_code == 0


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (lambda rows: rows[::-1], 0, "PASSED"),
        (lambda rows: rows[1:], 1, "missing rows: 1 (ordinary-"),
        (lambda rows: rows + rows[:2], 1, "repeated rows: 2"),
        (lambda rows: [*rows, "other,1"], 1, "unknown id: 1 (other)"),
        (lambda rows: [rows[0].split(",")[0] + ",NA", *rows[1:]], 1, "1 NaN"),
        (lambda rows: [rows[0].split(",")[0] + ",no luck", *rows[1:]], 1, "fails with 'no luck'"),
        (lambda rows: [], 2, "no rows"),
    ],
)
def test_results(run, folder, change, status, said):
    (folder / "mine.csv").write_text("\n".join(["id,value", *change(answers())]))
    result = run("verify", "nb_mean", "--results", "mine.csv")
    assert result.exit_code == status and said in result.output


def test_results_from_a_european_spreadsheet_for_some_cases(run):
    text = "\n".join(["ID,mean", *answers()]).replace(",", ";").replace(".", ",")
    options = ["--results", "-", "--column", "mean", "--where", "r < 5"]
    assert run("verify", "nb_mean", *options, stdin=text).exit_code == 0


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("Inf", [math.inf]),
        ("-Infinity", [-math.inf]),
        ("0x1.8p-1", [0.75]),
        ("0x0.0000000000001p-1022", [5e-324]),
        ("0.1", [0.1]),
        ("1.0000000000000001E-01", [0.1]),
        ("0.100000000000000000001", [Fraction(10**20 + 1, 10**21)]),
        ("1e-725", [Fraction(1, 10**725)]),
        ("1/3", [Fraction(1, 3)]),
        ("[0.5 0x1p-2]", [0.5, 0.25]),
        ("1e99999999999", [xs.Value(10) ** 99999999999]),
        ("-0x1.8p-2000", [Fraction(-3, 2**2001)]),
        ("4.940656458412465442e-324", [5e-324]),
        ("4.940656458412465441e-324", [Fraction(4940656458412465441, 10**342)]),
        ("1.000000000000000056e-01", [0.1]),
        ("9.0D+00", [9]),
        ("0.25-100", [0.25e-100]),
        ("0,5", [0.5]),
        *[
            (text, [0.25, 0.75])
            for text in (
                "[0.25, 0.75]",
                "[0.25,0.75]",
                "(0.25, 0.75)",
                "c(0.25, 0.75)",
                "{0.25; 0.75}",
                "[ 0,25 0,75 ]",
                "[0,25;0,75]",
                "0.25 0.75",
                "0.25, 0.75",
                "[2.5d-1, 3/4]",
            )
        ],
        ("[0.25,, 0.75]x", []),
        ("2027-01", []),
    ],
)
def test_numbers_in_text(cell, numbers):
    assert [x.number for x in read_answer(cell, FORMATS["float64"]).entries] == numbers


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ("pass", 0, "PASSED"),
        ("value += r", 1, "Simplest: my program.py(1, "),
        ("if n == 3: continue", 1, "missing rows: 1"),
        ("if n == 3: sys.exit('out of luck')", 1, "exit status 1. It said: out of luck"),
        ("if n == 3: os.kill(os.getpid(), 9)", 1, "signal 9"),
        ("if n == 3: print('a,b,c')", 1, "no table of answers"),
    ],
)
def test_a_command(command, change, status, said):
    result = command(change)
    assert result.exit_code == status and said in " ".join(result.output.split())


@pytest.mark.parametrize(
    "flood",
    ["os.write(1, b'1' * 10**6)", "os.write(1, b'y\\n' * 10**6)", "os.write(2, b'?' * 10**6)"],
)
def test_endless_output_is_raised(command, flood):
    result = command(f"while n == 5: {flood}", "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1 and "printed more than 100 MB" in report["problems"][0]
    assert (report["counts"]["ok"], report["counts"]["raised"]) == (5, len(answers()) - 5)


def test_an_endless_answer_of_a_function_is_raised(run, folder):
    (folder / "endless.py").write_text("import itertools\ndef mean(r, p): return itertools.count()")
    result = run("verify", "nb_mean", "endless:mean")
    assert result.exit_code == 1 and "returned more than 1 number" in result.output


def test_a_case_with_no_reference(run, folder):
    (folder / "right_mean.py").write_text(MEAN)
    (folder / "c.csv").write_text("r,p\n3,0.25\n1,2\n")
    words = ["verify", "nb_mean", "right_mean:mean", "--cases", "c.csv"]
    result = run(*words)
    assert result.exit_code == 1 and "--where" in result.output and "p = 2" in result.output
    assert run(*words, "--write-baseline", "b.json").exit_code == 2
    assert not (folder / "b.json").exists()
    assert run("table", "nb_mean", "--cases", "c.csv").exit_code == 2
    assert run(*words, "--where", "p <= 1").exit_code == 0


def test_a_long_fraction_in_the_results(run, folder):
    (folder / "c.csv").write_text("id,k,r,p\na,0,5200,0.3\n")
    truth = gmpy2.mpq(0.3) ** 5200
    assert len(str(truth)) > 166_000
    for answer, status in (truth, 0), (truth * (1 + truth), 1):
        words = ["verify", "nb_pmf", "--cases", "c.csv", "--results", "-"]
        assert run(*words, stdin=f"id,value\na,{answer}").exit_code == status


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    assert programs.split_command(r"a\ b 'c d' #e") == ["a b", "c d", "#e"]
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    words = programs.split_command(r'"C:\Program Files\R\Rscript.exe" \\host\new\sf.R "D:\out\"')
    assert words == [r"C:\Program Files\R\Rscript.exe", r"\\host\new\sf.R", "D:\\out\\"]


@pytest.mark.parametrize(("platform", "processes"), [("win32", 61), ("linux", 64)])
def test_windows_gets_at_most_61_processes(run, folder, monkeypatch, platform, processes):
    sizes = []

    def pool(size):
        sizes.append(size)
        return concurrent.futures.ThreadPoolExecutor(1)

    (folder / "mine.csv").write_text("\n".join(["id,value", *answers()]))
    assert workers.ProcessPoolExecutor is concurrent.futures.ProcessPoolExecutor  # and stays real
    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", pool)
    monkeypatch.setattr("exactstat.cli.commands.verify.sys", SimpleNamespace(platform=platform))
    assert run("verify", "nb_mean", "--results", "mine.csv", "--jobs", 64).exit_code == 0
    assert sizes == [processes]


def test_a_process_is_ended_though_its_group_answers_eperm(monkeypatch):
    def refuses(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuses, raising=False)
    words = [sys.executable, "-S", "-c", "import time; time.sleep(20)"]
    process = subprocess.Popen(words, start_new_session=True)
    stop(process)
    assert process.returncode


def test_a_hang_is_stopped_with_what_it_started(command, folder):
    child = "import time; time.sleep(1.5); open('alive', 'w')"
    result = command(
        f"if n == 5: subprocess.run([sys.executable, '-c', {child!r}])", "--timeout", 1
    )
    assert result.exit_code == 1 and "timed out" in result.output and "5 ok" in result.output
    time.sleep(1.5)
    assert not (folder / "alive").exists()


def test_a_function_that_hangs(run, folder):
    (folder / "stuck.py").write_text(MEAN.replace("print('noise')", "while p == 1: pass"))
    result = run("verify", "nb_mean", "stuck:mean", "--timeout", 0.3)
    assert result.exit_code == 1 and "1 raised" in result.output and "after 0.3 s" in result.output


@pytest.mark.skipif(sys.platform == "win32", reason="it calls the C library of Unix")
@pytest.mark.parametrize(
    ("deed", "said", "jobs"),
    [
        ("ctypes.CDLL(None).exit(0)", "ended early, with exit status 0", []),
        ("ctypes.string_at(0)", "crashed, on signal 11", ["--jobs", 2]),
        ("sum(range(10**12))", "timed out", []),
    ],
)
def test_a_call_that_never_returns_fails_alone(run, folder, deed, said, jobs):
    text = "import ctypes\n" + MEAN.replace("print('noise')", f"if p == 1: {deed}")
    (folder / "native.py").write_text(text)
    result = run("verify", "nb_mean", "native.py:mean", "--timeout", 1, "--json", *jobs)
    (failure,) = [x for x in json.loads(result.stdout)["results"] if x["status"] != "ok"]
    assert result.exit_code == 1 and failure["status"] == "raised" and said in failure["note"]


def test_a_function_that_always_ends_is_given_up(run, folder):
    (folder / "ends.py").write_text("import os\ndef mean(r, p): os._exit(0)")
    result = run("verify", "nb_mean", "ends:mean")
    assert result.exit_code == 1 and "given up after 4 calls" in result.output
    (folder / "ends.py").write_text("import os\nos._exit(0)")
    result = run("verify", "nb_mean", "ends.py:mean")
    assert result.exit_code == 2 and "cannot import ends.py:mean" in result.output


@pytest.mark.parametrize("name", ["my-impl.py", "numbers.py"])
def test_a_file_is_loaded_by_its_path_and_its_output_is_kept_apart(run, folder, capfd, name):
    (folder / "sub").mkdir()
    (folder / "sub" / "beside.py").write_text(MEAN.replace("print('noise')", "os.write(1, b'C')"))
    (folder / "sub" / name).write_text("import os, beside\nbeside.os = os\nmean = beside.mean")
    assert json.loads(run("verify", "nb_mean", f"sub/{name}:mean", "--json").stdout)["passed"]
    assert capfd.readouterr() == ("", "C" * len(answers()))


@pytest.mark.parametrize(
    ("dtype", "spec", "k"), [("float64", ".18e", 1070), ("float32", ".12e", 145)]
)
def test_subnormals_printed_with_spare_digits(run, folder, dtype, spec, k):
    (folder / "c.csv").write_text(f"id,k,r,p\na,{k},2,0.5\n")
    rounded = float(getattr(np, dtype)(float(Fraction(k + 1, 2 ** (k + 2)))))
    options = ["--cases", "c.csv", "--results", "-", "--dtype", dtype]
    for factor, status in (1, 0), (1.01, 1):
        text = f"id,value\na,{rounded * factor:{spec}}"
        assert run("verify", "nb_pmf", *options, stdin=text).exit_code == status


@pytest.mark.parametrize(
    ("target", "text", "options", "row"),
    [
        ("nb_mean", "ID;R;p\nmine;3;0,5", [], "mine,own,3,0.5,"),
        ("nb_mean", "r;p\n1.000;0,5", [], "case-1,own,1000,0.5,"),
        ("nb_mean", "r,p\n3,5.0D-1", [], "case-1,own,3,0.5,"),
        ("nb_mean", "r;p\n1,500;1", ["--decimal", ","], "case-1,own,1.5,1,"),
        ("nb_mean", "r,p\nNA,1\n3.0,1e-1", ["--drop-missing"], "case-1,own,3.0,0.1,"),
        ("nb_mean", "r,p,größe\n3,1,2", ["--encoding", "cp1252"], "case-1,own,3,1,"),
        ("kinv", "a;b;c;d\n-0,5;0;-1;2", [], "case-1,own,-0.5,0,-1,2,"),
        ("prob_best", 'alphas,betas\n"[1, 2.5]",[3 4]', [], "case-1,own,[1 2.5],[3 4],"),
    ],
)
def test_cases_as_people_write_them(run, folder, target, text, options, row):
    (folder / "c.csv").write_text(text, "cp1252")
    words = ["table", target, "--cases", "c.csv"]
    assert run(*words, *options).stdout.splitlines()[1].startswith(row)
    if options:
        refused = run(*words)
        assert refused.exit_code == 2 and options[0] in refused.output


def test_a_sheet_is_chosen(run, folder):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, value in ("right", 9), ("wrong", 12):
        sheet = book.create_sheet(name)
        sheet.append(["id", "r", "p", "value"])
        sheet.append(["a", 3, 0.25, value])
    book.save(folder / "b.xlsx")
    words = ["verify", "nb_mean", "--cases", "b.xlsx", "--results", "b.xlsx"]
    assert "--sheet" in run(*words).output
    assert [run(*words, "--sheet", name).exit_code for name in ("right", "wrong")] == [0, 1]


def test_a_command_meets_no_shell(command, run, folder):
    words = shlex.join([sys.executable, "-c", "pass"]) + " ; touch a $(touch b) > c"
    assert run("verify", "nb_mean", "--command", words).exit_code == 1
    assert not list(folder.iterdir())


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_example(run):
    words = shlex.join(["Rscript", str(ROOT / "examples" / "nb_sf.R")])
    assert run("verify", "nb_sf", "--command", words).exit_code == 0
    result = run("verify", "nb_cdf", "--command", words, "--budget", 0, "--jobs", 2)
    assert result.exit_code == 1 and "it is nb_sf" in result.output


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("verify nb_mean", "give one of"),
        ("verify nb_meen math:pow", "did you mean nb_mean"),
        ("verify nb_mean math.pow", "module:function"),
        ("verify nb_mean math:nothing", "cannot import"),
        ("verify nb_mean math:pi", "not a function"),
        ("verify nb_mean math:pow --rtol x", "rtol"),
        ("verify nb_mean math:pow --where 'z>1'", "one of r, p"),
        ("verify nb_mean math:pow --html no/such.html", "no folder"),
        ("verify nb_mean math:pow --baseline cases.csv", "not an exactstat baseline"),
        ("verify nb_mean math:pow --cases cases.csv", "row 3, column 'p'"),
        ("verify nb_mean --results cases.csv", "no column 'id'"),
        ("verify nb_mean --command no-such-program", "cannot run"),
        ('verify nb_mean --command "\'open"', "no closing quotation"),
        ("verify nb_mean --command x --encoding hex", "not a text encoding"),
        ("table nb_mean -o t.txt", "must end in"),
        ("table nb_mean --rtol 1e-3", "only to a test file"),
        ("table nb_mean --where 'r<0'", "no case is left"),
    ],
)
def test_bad_input(run, folder, words, said):
    (folder / "cases.csv").write_text("r,p\n1,0.5\n1,half\n")
    result = run(*shlex.split(words))
    assert result.exit_code == 2 and said in result.output
