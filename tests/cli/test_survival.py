import json
from datetime import datetime
from fractions import Fraction

import openpyxl
import pytest

from tests.conftest import ROOT
from tests.survival.routes import chain_mean
from tests.tex import compiled, needs_tex

TRIAL = ["survival", ROOT / "examples" / "remission.csv", "--time", "weeks", "--group", "arm"]
TRIAL += ["--event", "relapsed"]
RIGHT = [*TRIAL, "--order", "placebo < 6-MP"]
PIPED = ["survival", "-", "--time", "t", "--group", "g", "--order", "a < b"]
DATED = ["survival", "-", "--start", "from", "--end", "to"]
SPELLS = [
    (datetime(1999, 12, 5), datetime(2000, 3, 1)),
    (datetime(2003, 1, 2), datetime(2003, 4, 25)),
    (datetime(2004, 2, 13), datetime(2004, 3, 4)),
]


def curves(result):
    return {group["group"]: group["curve"] for group in json.loads(result.output)["groups"]}


def test_the_output_leads_with_the_verdict(run):
    for order, verdict in (("placebo < 6-MP", "supported"), ("6-MP < placebo", "contradicted")):
        output = run(*TRIAL, "--order", order).output
        assert verdict in output.splitlines()[3] and "MLE" not in output


def test_the_report_of_the_trial(run):
    report = json.loads(run(*RIGHT, "--horizon", "23", "--json").output)
    # These are the figures of R's survdiff, coxph and survfit.
    assert report["links"][0]["pvalue"] == pytest.approx(4.1688e-5, rel=1e-4)
    assert report["hazard_ratio"][0]["estimate"] == pytest.approx(1 / 4.8169, rel=1e-4)
    assert [x["kaplan_meier"] for x in report["median"]] == [8, 23]
    assert report["median"][1]["high"] == "inf" and "not reached" in run(*RIGHT).output
    gain = report["restricted_mean_difference"][0]["estimate"]
    assert gain == pytest.approx(17.909 - 8.667, abs=1e-3)
    assert "Bayes factor" in run(*RIGHT, "--cuts", "10,20").output


def test_one_group_and_free_groups(run):
    alone = run("survival", "-", "--time", "t", "--at", "2", "--json", stdin="t\n1\n2\n3\n")
    assert curves(alone)["all"][0]["survival"]["fraction"] == "1/3"
    assert "Free of any order: c." in run(*PIPED, stdin="t,g\n1,a\n2,b\n3,c\n").output


def test_delayed_entry(run, shared_data):
    home = ["survival", shared_data("channing.csv"), "--time", "exit_months", "--group", "sex"]
    home += ["--entry", "entry_months", "--event", "died", "--at", "900,1000,1100"]
    assert "row 435" in run(*home).output and "--drop-impossible" in run(*home).output
    result = run(*home, "--drop-impossible", "--json", "--digits", "12")
    women = [row["survival"]["decimal"] for row in curves(result)["Female"]]
    assert women == ["0.823274773930", "0.577334074658", "0.203285492666"]
    assert "impossible: 1 (435)" in result.output and "--after" in result.output
    later = run(*home, "--drop-impossible", "--after", "816", "--json")
    assert float(curves(later)["Male"][0]["survival"]["decimal"]) > 0.5


@pytest.mark.parametrize(
    ("form", "options"),
    [
        *[(form, []) for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y")],
        *[(form, []) for form in ("%d.%m.%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%m/%d/%y")],
        *[(form, []) for form in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M")],
        ("%y-%m-%d", ["--date-order", "ymd"]),
        ("%d/%m/%y", ["--date-order", "dmy"]),
    ],
)
def test_dates_give_the_fit_of_their_durations(run, form, options):
    rows = "".join(f"{a:{form}};{b:{form}}\n" for a, b in SPELLS)
    by_dates = run(*DATED, *options, "--json", stdin=f"from;to\n{rows}")
    days = "".join(f"{(b - a).days}\n" for a, b in SPELLS)
    assert curves(by_dates) == curves(
        run("survival", "-", "--time", "t", "--json", stdin=f"t\n{days}")
    )


def test_dates_in_a_workbook_with_entry_and_a_unit(run, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["from", "to", "seen"])
    for begun, ended, seen in ((1, 15, 8), (3, 24, 1), (2, 30, 17)):
        book.active.append([datetime(2020, 2 + (n > 29), n % 29) for n in (begun, ended, seen)])
    book.save(tmp_path / "dates.xlsx")
    options = [*DATED[2:], "--entry", "seen", "--unit", "weeks", "--at", "2,3,4", "--json"]
    rows = curves(run("survival", tmp_path / "dates.xlsx", *options))["all"]
    assert [(x["at_risk"], x["survival"]["fraction"]) for x in rows] == [
        (2, "1/2"),
        (2, "1/4"),
        (1, "0"),
    ]


@pytest.mark.parametrize(
    ("row", "options", "last"),
    [
        ("01/02/2021,01/03/2021", ["--date-order", "dmy"], "28"),
        ("01/02/2021,01/03/2021", ["--date-order", "mdy"], "1"),
        ("01/01/2021,02/02/2021", [], "32"),
        ("1st Sept 2021,2021-09-03", [], "2"),
        ("2021-03-01 12:00 AM,2021-03-01 12:30 PM", ["--unit", "hours"], "12.5"),
        ("2021-03-01T00:00+01:00,2021-03-01T00:00-0530", ["--unit", "hours"], "6.5"),
        ("1996-01-01,2000-01-01", ["--unit", "years"], "4"),
    ],
)
def test_the_time_between_two_dates(run, row, options, last):
    report = json.loads(run(*DATED, *options, "--json", stdin=f"from,to\n{row}\n").output)
    assert report["sample"][0]["last"] == last


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("01/02/2020,03/04/2020", [], "two ways: pass --date-order dmy"),
        ("13/02/2020,03/14/2020", [], "row 2, column 'to': '03/14/2020' is not day, month"),
        ("13/02/2020,14/03/2020", ["--date-order", "mdy"], "as --date-order says"),
        ("2021-02-01,2021-02-30", [], "'2021-02-30' is not a date"),
        ("44197,44200", [], "use --time"),
        ("2021-02-01,", [], "is missing"),
        ("2021-02-01,2021-01-31", [], "comes before its 'from'"),
        ("2021-02-01 10:00Z,2021-02-02 10:00", [], "time zone"),
        ("2021-02-01 25:00,2021-02-02", [], "no such time"),
        ("2021-02-01,2021-02-02", ["--time", "to"], "either --time"),
    ],
)
def test_bad_dates(run, rows, options, message):
    result = run(*DATED, *options, stdin=f"from,to\n{rows}\n")
    assert result.exit_code == 2 and message in result.output


def test_json_has_exact_fractions(run):
    data = "t,g,n\n1,a,3\n3,a,1\n2,b,1\n5,b,4\n"
    result = run(*PIPED, "--count", "n", "--cuts", "2", "--prior", "1", "--json", stdin=data)
    (row,) = curves(result)["b"]
    assert Fraction(row["survival"]["fraction"]) == chain_mean([(2, 4), (5, 2)], 1)
    assert (row["at_risk"], row["kaplan_meier"]["fraction"]) == (5, "4/5")


def test_printed_intervals_are_rounded_outward(run):
    credible = [*RIGHT, "--at", "10", "--cuts", "6,13", "--kind", "credible"]
    (row,) = curves(run(*credible, "--json"))["6-MP"]
    line = run(*credible, "--digits", "2").output.splitlines()[-1]
    low, high, slack = map(float, line.split()[4:7])
    assert low <= row["low"] and row["low"] + row["slack"] <= low + slack
    assert row["high"] <= high and high - slack <= row["high"] - row["slack"]


def test_the_coding_of_r_and_a_missing_value(run, shared_data):
    lung = ["survival", shared_data("lung.csv"), "--time", "time", "--event", "status"]
    by_sex = [*lung, "--group", "sex", "--order", "1 < 2"]
    assert "--event-value 2" in run(*by_sex).output
    sample = json.loads(run(*by_sex, "--event-value", "2", "--json").output)["sample"]
    assert [(x["n"], x["events"]) for x in sample] == [(138, 112), (90, 53)]
    by_score = [*lung, "--event-value", "2", "--group", "ph.ecog", "--order", "3 < 2 < 1 < 0"]
    assert "row 15, column 'ph.ecog'" in run(*by_score).output
    assert "missing cell: 1 (15)" in run(*by_score, "--drop-missing").output


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,a\n-2,b", [], "row 3, column 't'"),
        ("1,a\n,b", [], "row 3, column 't'"),
        ("1,a\n2,b", ["--horizon", "soon"], "--horizon"),
        ("1,a\n2,b", ["--unit", "years"], "are for dates"),
        ("1,a\n2,b", ["--at", "9"], "at most the last cut"),
        ("1,a\n2,b", ["--cuts", "1,x"], "cuts[1]"),
        ("1,a\n2,b", ["--level", "95"], "level"),
    ],
)
def test_bad_input(run, tmp_path, rows, options, message):
    result = run(*PIPED, *options, "--plot", tmp_path / "p.png", stdin=f"t,g\n{rows}\n")
    assert result.exit_code == 2 and message in result.output
    assert not list(tmp_path.iterdir())


def test_a_plot_is_saved(run, tmp_path):
    assert run(*RIGHT, "--plot", tmp_path / "curves.pdf").exit_code == 0
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


@needs_tex
def test_the_latex_compiles(run, tmp_path):
    unbounded = run(*PIPED, "--latex", stdin="t,g\n1,b\n2,a\n").output
    assert "infinite" in unbounded and "not reached" in unbounded
    compiled(tmp_path, run(*RIGHT, "--latex").output + unbounded)
