"""Tables, test files and reports, and the stored ones of earlier releases."""

import csv
import io
import json
import math
import os
import pickle
import re
import shutil
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.verification.reports.suites import accepted
from exactstat.verification.running.isolation import Isolated
from exactstat.verification.running.tolerance import read_tolerance
from tests.conftest import ROOT
from tests.verification import implementations as right

STORED = ROOT / "tests" / "stored"
HOSTILE = '</td></title><script>document.title="run"</script><img src=x>]]>&\x1b[2J\0\ud800$_$'
ARMS = [((1, 3, 5), (2, 4, 6)), ((0.5,), (0.1,))]

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
needs_cpp = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def flawed(k, r, p):
    if k == 0:
        raise ValueError(HOSTILE)
    return math.nan if k == 1 else 1 - right.cdf(k, r, p)


def stored_report(**options):
    cases = [(k, 2, 0.3) for k in (0, 1, 2, 40, 50, 60, 70, 200)] + [(1, 2, 3.0)]
    return xs.verify(flawed, "nb_sf", cases=cases, **options)


@pytest.fixture(scope="module")
def report():
    return xs.verify(flawed, "nb_sf", name=HOSTILE)


def test_a_table_reads_back(tmp_path):
    for name in "nb_logsf", "pointwise_cdf", "bnb_ppf":
        dtype = "float32" if name == "nb_logsf" else "float64"
        table = xs.reference_table(name, 25, dtype=dtype)
        for path in tmp_path / "t.csv", tmp_path / "t.json":
            table.write(path)
            back = xs.ReferenceTable.read(path)
            assert repr(back.rows) == repr(table.rows) and back.dtype == dtype
            assert back.cases() == xs.targets[name].cases(dtype=dtype)
    for row in csv.DictReader(io.StringIO(xs.reference_table("nb_sf").text())):
        assert float(row["reference"]) == right.sf(*[float(row[x]) for x in "krp"])


def test_format_1_opens():
    fresh = xs.reference_table("prob_best", 20, cases=ARMS)
    assert fresh.rows[0].reference[2] == xs.Value("365/884").digits(20)
    for format in "csv", "json":
        path = STORED / f"verifier-table-1.{format}"
        assert xs.ReferenceTable.read(path) == fresh
        assert path.read_bytes() == fresh.text(format).encode()
    old, new = xs.Report.read(STORED / "verifier-report-1.json"), stored_report()
    assert old.counts == new.counts
    for before, now in zip(old.results, new.results, strict=True):
        assert repr(before[:6]) == repr(now[:6]) and before.error == pytest.approx(now.error, 1e-3)
    assert old.causes[0].name == "one-minus-cdf" and "<svg" in old.to_html()
    baseline = STORED / "verifier-baseline-1.json"
    assert stored_report(baseline=baseline, where=lambda p: p <= 1).passed
    report, table, built_in, own = pickle.loads((STORED / "verifier-1.pickle").read_bytes())
    assert (report, table, built_in.name) == (old, fresh, "kinv") and xs.verify(abs, own).passed


def test_other_files_are_refused_clearly(tmp_path):
    path = tmp_path / "file"
    readers = {
        "table": xs.ReferenceTable.read,
        "report": xs.Report.read,
        "baseline": lambda path: stored_report(baseline=path),
    }
    for kind, read in readers.items():
        text = (STORED / f"verifier-{kind}-1.json").read_text()
        path.write_text(text.replace('"version": 1', '"version": 2'))
        with pytest.raises(xs.ExactStatError, match="newer exactstat"):
            read(path)
        for broken in "", "[]", "{}", text[:-30], text.replace(kind, "other"):
            path.write_text(broken)
            with pytest.raises(xs.DomainError, match=f"not an exactstat {kind}"):
                read(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "test_it.py"
    path.write_text("old")
    with pytest.raises(xs.DomainError, match="function's name"):
        xs.reference_table("nb_mean").write(path, function="os:system('x')")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@given(
    st.fractions(-10, 10),
    st.sampled_from([0, -130, -150, -1022, -1070, -1080, 1020]),
    st.sampled_from([(1e-12, None), (0.9, None), (None, 1), (None, 1000)]),
    st.sampled_from(["float64", "float32"]),
    st.sampled_from([0, 0, 1e-30, 3]),
)
def test_a_test_file_has_the_same_rule(x, exponent, limits, dtype, atol):
    truth = x * Fraction(2) ** exponent
    target = xs.Target("constant", ["x"], lambda x: truth, [0])
    low, high = accepted(target, None, xs.Value(truth), read_tolerance(*limits, dtype, atol))

    def passes(answer):
        options = {"rtol": limits[0], "ulps": limits[1], "dtype": dtype, "budget": 0}
        return xs.verify(lambda x: answer, target, atol=atol, **options).passed

    number = np.dtype(dtype).type
    if math.isinf(low):
        assert low > high or passes(low)
    else:
        assert passes(low) and passes(high) and (number(low), number(high)) == (low, high)
        for end, side in (low, -1), (high, 1):
            beyond = np.nextafter(number(end), number(side * math.inf))
            assert abs(beyond) >= np.finfo(number).max or not passes(beyond)
    assert low <= high or (dtype, limits) == ("float32", (1e-12, None))


def test_the_pytest_file_fails_where_verify_does(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sys\nsys.modules['exactstat'] = None\n"
        "def pmf(k, r, p):\n    return k + r + p if k == 2 else p * (1 - p) ** k\n"
        "def ppf(q, r, a, b):\n    return 3\n"
        "def best(alphas, betas):\n    return [0.5, 0.5]\n"
    )
    for name, target, cases in [
        ("pmf", "nb_pmf", [(1, 1, 0.3), (2, 1, 0.3), (1040, 1, 0.5), (2000, 1, 0.5)]),
        ("ppf", "bnb_ppf", [(0.75, 1, 1, 1), (0.7, 1, 1, 1)]),
        ("best", "prob_best", [([1, 1], [2, 2]), ([1, 2], [2, 2])]),
    ]:
        table = xs.reference_table(target, cases=cases)
        table.write(tmp_path / f"test_{name}.py", function=f"mine:{name}")
    output = execute(sys.executable, "-m", "pytest", "-q", folder=tmp_path)
    assert "3 failed, 5 passed" in output.stdout
    assert set(re.findall(r"^FAILED \S+\[(.*?)\]", output.stdout, re.M)) == {"case-2"}


@needs_r
def test_the_testthat_file_and_the_doubles_that_r_reads(tmp_path):
    xs.reference_table("nb_cdf").write(tmp_path / "test-a.R", function="stats::pnbinom")
    xs.reference_table("nb_ppf").write(tmp_path / "test-b.R", function="qnbinom")
    tiny = xs.reference_table("nb_pmf", cases=[(1040, 1, 0.5), (2000, 1, 0.5), (1010, 1, 0.5)])
    tiny.write(tmp_path / "test-c.R", function="dnbinom", rtol=1e-9)
    xs.reference_table("nb_sf", cases=[(1, 2, 0.3)]).write(
        tmp_path / "test-d.R", function="pnbinom"
    )
    arguments = {
        x for name in ("bnb_sf", "nb_sf", "nb_isf", "bnb_ppf", "kinv", "prob_less", "nb_var")
        for case in xs.targets[name].cases() for x in case.arguments
    }  # fmt: skip
    (tmp_path / "x.csv").write_text("x\n" + "".join(f"{x!r}\n" for x in arguments))
    script = """
        if (!requireNamespace("testthat")) quit(status = 7)
        r <- as.data.frame(testthat::test_dir(".", reporter = "silent", stop_on_failure = FALSE))
        cat(nrow(r), r$file[r$failed > 0 | r$error], "\n", sprintf("%a", read.csv("x.csv")$x))
    """
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True)
    if done.returncode == 7:
        pytest.skip("R's testthat is not installed")
    verdict, doubles = done.stdout.split("\n")
    total = sum(len(xs.targets[name].cases()) for name in ("nb_cdf", "nb_ppf")) + 4
    assert verdict.split() == [str(total), "test-d.R"]
    assert list(map(float.fromhex, doubles.split())) == list(arguments)


# What a function of k gives in two releases, where the truth is k + 1/2, and k < 0 is invalid.
RELEASES = {
    1: ("1.5", "1.5"),
    2: ("2.5", "2.6"),  # a new failure
    3: ("3.6", "3.5"),  # fixed
    4: ("4.501", "4.502"),  # about as bad
    5: ("5.501", "5.6"),  # far worse
    6: ("nan", "error"),  # no number either way
    7: ("error", "7.6"),  # another failure
    8: ("inf", "8.6"),
    9: ("9.5000001", "9.5000001"),  # within atol
    10: ("10.6", "nan"),  # another failure
    11: ("crash", "crash"),
    -1: ("nan", "error"),
    -2: ("error", "0"),  # a new failure
    -3: ("0", "nan"),  # fixed
}
FLAGGED = {2: "", 3: "fixed", 5: "not the known", 7: "not the known", 10: "not the known"}
FLAGGED |= {-2: "", -3: "fixed"}


def half_more(k):
    if k < 0:
        raise ValueError("k must be at least 0")
    return k + Fraction(1, 2)


def execute(*command, folder):
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def python_of(answers):
    words = {"error": "1 / 0", "crash": "os._exit(1)"}
    lines = [f"    if k == {k}: return {words.get(x, x)}\n" for k, x in answers.items()]
    return "import os\nfrom math import inf, nan\ndef fits(k):\n" + "".join(lines)


def in_pytest(table, answers, folder, **options):
    (folder / "mine.py").write_text(python_of(answers))
    table.write(folder / "test_it.py", function="mine:fits", **options)
    done = execute(sys.executable, "-B", "-m", "pytest", "-q", "--tb=short", folder=folder)
    found = re.findall(r"^_+ test_accuracy\[(.*?)\] _.*?^E +(.*?)$", done.stdout, re.M | re.S)
    assert done.returncode == bool(found) and " passed" in done.stdout
    return dict(found)


def in_testthat(table, answers, folder, **options):
    words = {"error": "stop()", "crash": "quit(status = 9)", "nan": "sqrt(-1)", "inf": "Inf"}
    lines = [f"if (k == {k}) return({words.get(x, x)})\n" for k, x in answers.items()]
    (folder / "helper-mine.R").write_text("fits <- function(k) {\n" + "".join(lines) + "}\n")
    table.write(folder / "test-it.R", function="fits", **options)
    script = """
        if (!requireNamespace("testthat")) quit(status = 7)
        for (test in testthat::test_dir(".", reporter = "silent", stop_on_failure = FALSE))
          for (x in test$results) cat(class(x)[1], "|", test$test, "|", x$message, "\\n")
    """
    done = execute("Rscript", "-e", script, folder=folder)
    if done.returncode == 7:
        pytest.skip("R's testthat is not installed")
    assert not done.returncode and "_success" in done.stdout and "_warning" not in done.stdout
    return dict(re.findall(r"_(?:failure|error) \| \S+ (\S+) \| (.*)", done.stdout))


def compiled(table, header, folder, **options):
    (folder / "mine.hpp").write_text(
        "#include <cmath>\n#include <cstdlib>\n#include <vector>\n" + header
    )
    table.write(folder / "it.cpp", header="mine.hpp", **options)
    flags = ["-std=c++17", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    done = execute("g++", *flags, "it.cpp", "-o", "it", folder=folder)
    assert not done.returncode, done.stderr
    return str(folder / "it")


def in_cpp(table, answers, folder, **options):
    words = {"error": "throw 1", "crash": "std::abort()", "nan": "return NAN"}
    words["inf"] = "return INFINITY"
    lines = [f"if (k == {k}) {words.get(x, f'return {x}')};\n" for k, x in answers.items()]
    header = "inline double fits(int k) {\n" + "".join(lines) + "return 0;}\n"
    done = execute(compiled(table, header, folder, function="fits", **options), folder=folder)
    found = re.findall(r"^(case-\d+): (.*)", done.stdout, re.M)
    assert done.returncode == bool(found) and f"{len(found)} failed" in done.stdout
    return dict(found)


@pytest.fixture(scope="module")
def with_baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    target = xs.Target("half", ["k"], half_more, list(RELEASES))
    options = {"cases": list(RELEASES), "invalid": True}
    (folder / "old.py").write_text(python_of({k: x[0] for k, x in RELEASES.items()}))
    with Isolated(f"{folder / 'old.py'}:fits", 30) as function:
        xs.verify(function, target, atol=1e-6, **options).to_baseline(folder / "known.json")
    return xs.reference_table(target, **options), folder / "known.json"


@pytest.mark.parametrize(
    "runner",
    [in_pytest, pytest.param(in_testthat, marks=needs_r), pytest.param(in_cpp, marks=needs_cpp)],
)
def test_a_file_with_a_baseline_flags_only_what_changed(runner, with_baseline, tmp_path):
    table, baseline = with_baseline
    before, after = (
        runner(
            table, {k: x[i] for k, x in RELEASES.items()}, tmp_path, baseline=baseline, atol=1e-6
        )
        for i in (0, 1)
    )
    assert not before
    ks = {row.id: row.arguments[0] for row in table}
    words = {ks[id]: "".join(re.findall("fixed|not the known", x)) for id, x in after.items()}
    assert words == FLAGGED


@needs_cpp
def test_the_cpp_file_gives_its_answers_for_a_baseline(tmp_path, run):
    header = "inline float erfc32(float x) { return 1 - std::erf(x); }\n"
    table = xs.reference_table("erfc", dtype="float32")
    program = compiled(table, header, tmp_path, function="erfc32")
    flagged = subprocess.run([program], capture_output=True, text=True)
    (answers := tmp_path / "answers.csv").write_bytes(
        subprocess.check_output([program, "--answers"])
    )
    known, file = tmp_path / "known.json", tmp_path / "other.cpp"
    run("verify", "erfc", "--dtype=float32", f"--results={answers}", f"--write-baseline={known}")
    ids = [x["id"] for x in json.loads(known.read_text())["failures"]]
    assert flagged.returncode == 1 and re.findall(r"^(\S+): failed", flagged.stdout, re.M) == ids
    options = ["--function=erfc32", "--header=mine.hpp", f"--baseline={known}", f"-o{file}"]
    run("table", "erfc", "--dtype=float32", *options)
    program = compiled(table, header, tmp_path, function="erfc32", baseline=known)
    assert file.read_text() == (tmp_path / "it.cpp").read_text()
    assert f"{len(ids)} known, 0 failed" in subprocess.check_output([program], text=True)


@needs_cpp
@pytest.mark.parametrize(
    ("target", "cases", "header"),
    [
        (
            "prob_best",
            [([1, 1], [2, 2]), ([1, 2], [2, 2]), ([1, 1, 1], [2, 2, 2])],
            "template <class T> T f(const T& a, const T&) { return T(a.size(), 1.0 / a.size()); }",
        ),
        (
            "bnb_ppf",
            [(0.75, 1, 1, 1), (0.75, 1.0000000000000002, 1, 1), (0.75, 1, 1, 1.0)],
            "inline double f(double, double r, double, double) { return r > 1 ? 2.5 : 3; }",
        ),
    ],
)
def test_lists_and_counts_in_cpp(target, cases, header, tmp_path):
    table = xs.reference_table(target, cases=cases)
    done = execute(compiled(table, header, tmp_path, function="f"), folder=tmp_path)
    assert done.stdout.startswith("case-2: failed") and "2 passed, 0 known, 1 failed" in done.stdout


def test_a_table_of_a_derivative_with_invalid_rows(tmp_path):
    table = xs.reference_table("nb_mean", 5, wrt="r", invalid=True, cases=[(3, 0.25)])
    first, *rest = table.rows
    assert repr(first[2:]) == "((3.0, 0.25), '3.0000')" and {x.reference for x in rest} == {"nan"}
    for path in tmp_path / "t.csv", tmp_path / "t.json":
        table.write(path)
        back = xs.ReferenceTable.read(path)
        assert back.rows == table.rows and back.text("pytest") == table.text("pytest")
    again = xs.verify(lambda r, p: (1 - p) / p, back.target, cases=back.cases(), invalid=True)
    assert (again.checked, again.failed) == (len(table), len(rest))


def test_the_command_writes_a_test_of_a_formulas_derivative(tmp_path, run):
    (tmp_path / "implementation.py").write_text(
        "def f(x):\n    assert type(x) is float and x >= 0\n    return 1 / (1 + x) - 1e-20\n"
    )
    target = ["table", "log(1 + x)", "--domain=x=0..inf", "--wrt=x", "--invalid"]
    run(*target, f"-o{tmp_path / 'test_loose.py'}", "--atol=2e-20")
    run(*target, f"-o{tmp_path / 'table.json'}")
    table = xs.ReferenceTable.read(tmp_path / "table.json")
    table.write(tmp_path / "test_strict.py")
    assert (tmp_path / "test_loose.py").read_text() == table.text("pytest", atol=2e-20)
    output = execute(sys.executable, "-m", "pytest", "-q", "--tb=no", folder=tmp_path).stdout
    assert set(re.findall(r"^FAILED (\w+)", output, re.M)) == {"test_strict"}
    assert "nan" in [row.reference for row in table]


@pytest.mark.parametrize("format", ["pytest", "testthat", "cpp"])
def test_only_names_get_into_a_test_file(format, tmp_path):
    table = xs.reference_table("nb_mean", cases=[(3, 0.25)])
    for name in "function", "header":
        for text in HOSTILE, "a:b\n", "f(1)", 'a"', "", 3:
            with pytest.raises(xs.DomainError, match=name):
                table.text(format, **{name: text})
    (path := tmp_path / "t.json").write_text(table.text("json").replace("case-1", r"\", 1, \""))
    with pytest.raises(xs.DomainError, match="id = "):
        xs.ReferenceTable.read(path).text(format)
    with pytest.raises(xs.DomainError, match="was recorded for 'nb_sf'"):
        table.text(format, baseline=STORED / "verifier-baseline-1.json")


def test_what_a_file_cannot_hold_is_refused():
    table = xs.reference_table("nb_mean", cases=[(2**53 + 1, 0.25)])
    for format in "testthat", "cpp":
        with pytest.raises(xs.DomainError, match="that a double holds"):
            table.text(format)
    for name in "atol", "baseline", "header":
        with pytest.raises(xs.DomainError, match=f"{name} = .* only to a test file"):
            table.text("csv", **{name: "1"})


def test_json_and_junit(report, tmp_path):
    report.to_json(tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail)
    assert document["passed"] is False and len(document["results"]) == report.checked
    assert xs.Report.read(tmp_path / "r.json") == report == pickle.loads(pickle.dumps(report))
    report.to_junit(tmp_path / "r.xml")
    (suite,) = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert int(suite.get("failures")) + int(suite.get("errors")) == report.failed
    assert len(suite.findall("testcase/error")) == report.counts["raised"] > 0
    assert "<script>" in suite.find("testcase/error").text
    assert all(line.isprintable() for line in str(report).splitlines())
    empty = xs.verify(flawed, "nb_sf", cases=[])
    assert 'errors="1"' in empty.to_junit() and "No case was checked" in empty.to_html()


def test_the_plot(report):
    ax = report.plot(argument="k")
    ax.figure.savefig(io.BytesIO())
    assert ax.get_xlabel() == "k"
    assert sum(len(dots.get_offsets()) for dots in ax.collections) == report.checked


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_in_a_browser(report, tmp_path):
    page = tmp_path / "report.html"
    assert not re.search(r"<script|<link|<img|https?:", report.to_html(page))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=60
    ).stdout
    assert "<title>FAILED: &lt;/td&gt;" in dom and not re.search("<script|<img", dom)
    rated = sum(x.condition is not None for x in report.results)
    assert dom.count("<svg") == 4 and dom.count("<circle") == 3 * report.checked + rated
    assert "one-minus-cdf" in dom and "ValueError: &lt;/td&gt;" in dom
