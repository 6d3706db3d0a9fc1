"""Workbooks as XlsxWriter, openpyxl and spreadsheet programs save them, and cells of any length."""

import csv
import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import exactstat as xs
from tests.cli.test_files import columns, workbook


def written(rows, merged=(), prepare=None, **options):
    """A workbook from XlsxWriter. A tuple is a formula and its stored result."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, **options}) as book:
        sheet = book.add_worksheet()
        for cells in merged:
            sheet.merge_range(cells, "", book.add_format())
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_formula(i, j, cell[0], None, cell[1])
                else:
                    sheet.write(i, j, cell)
        if prepare:
            prepare(book, sheet)
    return data.getvalue()


def edited(content, pattern, replacement):
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(data, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name).decode()))
    return data.getvalue()


def calculated(rows, merged=()):
    """As Excel and LibreOffice save it: no calculation is asked for, and empty text has a type."""
    content = edited(written(rows, merged), ' fullCalcOnLoad="1"', "")
    return edited(content, r'(<c r="\w+")(><f>[^<]*</f><v></v>)', r'\1 t="str"\2')


def refused(content, message, method="wholes", names=("y",), **options):
    with pytest.raises(xs.DomainError, match=message):
        getattr(columns(content, names, **options), method)(names[0])


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_events_that_were_never_calculated(run, tmp_path, engine):
    path = tmp_path / "trial.xlsx"
    table = {"t": [1, 2, 3, 4], "status": ["dead", "alive", "dead", "dead"], "arm": list("aabb")}
    formulas = [f'=IF(B{n}="dead",1,0)' for n in range(2, 6)]
    pd.DataFrame({**table, "e": formulas}).to_excel(path, index=False, engine=engine)
    pd.DataFrame({**table, "e": ["?"] * 4}).to_csv(path.with_suffix(".csv"), index=False)
    options = ["--time", "t", "--group", "arm", "--order", "a < b", "--cuts", "2", "--event"]
    result = run("survival", path, *options, "e", "--drop-missing")
    assert result.exit_code == 2 and "in D2 is a formula that was never calculated" in result.output
    options += ["status", "--event-value", "dead"]
    book, clean = (run("survival", x, *options) for x in (path, path.with_suffix(".csv")))
    assert book.exit_code == 0 and book.output == clean.output


FORMULA = [["y", "x"], [1, 1], ["=A2+1", 1]]


@pytest.mark.parametrize("method", ["wholes", "times", "events", "labels", "cells"])
@pytest.mark.parametrize(
    "content",
    [
        written(FORMULA),
        workbook(a=FORMULA),
        written(FORMULA, prepare=lambda book, _: book.set_calc_mode("manual")),
        edited(written(FORMULA), 'fullCalcOnLoad="1"', 'calcCompleted="false"'),
        edited(workbook(a=FORMULA), "<calcPr[^>]*>", ""),
        edited(calculated(FORMULA), r"(><f>.*</f>)<v>0</v>", r' t="str"\1'),
    ],
    ids=["XlsxWriter", "openpyxl", "manual", "interrupted", "no result", "no text"],
)
def test_no_reading_takes_an_uncalculated_formula(content, method):
    refused(content, "row 3, column 'y': '=A2.1' in A3 .* never calculated", method)


def test_an_uncalculated_array_reaches_other_columns():
    content = written(
        [["x", "y"]], prepare=lambda _, sheet: sheet.write_array_formula("A2:B3", "{=D1:E2}")
    )
    refused(content, "in B2 .* never calculated")


@pytest.mark.parametrize("save", [written, lambda rows: workbook(a=rows)])
def test_uncalculated_formulas_elsewhere_do_no_harm(save):
    rows = [["=TODAY()"], ["y", "x"], [3, "=A3", "=A3"], [4, "=A4"], [None, "=SUM(B3:B4)"]]
    assert columns(save(rows), ["y"]).wholes("y") == [3, 4]


def test_calculated_results_are_read_and_empty_text_is_missing():
    empty = ('=""', "")
    rows = [["y", "x"], [("=1-1", 0), 1], [empty, 1], [("=1+1", 2), 1], [empty, empty]]
    refused(calculated(rows), "row 3, column 'y': '' is missing")
    file = columns(calculated(rows), ["y"], drop_missing=True)
    assert file.wholes("y") == [0, 2] and file.notes[-1].text.endswith(": 1 (3).")
    refused(calculated([["y"], [1], [empty], [2]]), "row 3, .* is missing")


@pytest.mark.parametrize("method", ["wholes", "times", "events", "labels"])
@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#REF!", "#VALUE!", "#NUM!", "#N/A"])
def test_an_error_is_no_number_label_or_event_code(method, error):
    rule = "is missing" if error == "#N/A" else "is a spreadsheet's error"
    for content in (calculated([["y"], [1], [("=X1", error)]]), f"y\n1\n{error}\n"):
        refused(content, f"row 3, column 'y': .* {rule}", method, event_value=("1",))
        assert columns(content, ["y"]).cells("y") == ["1", error]  # an answer, to the verifier


@pytest.mark.parametrize("first", ["#DIV/0!", "#N/A", "=1+1"])
def test_a_lone_column_does_not_lose_a_bad_first_cell(first):
    for content in (workbook(a=[["y"], [first], [2]]), f"y\n{first}\n2\n"):
        with pytest.raises(xs.DomainError, match="row 2, column 'value'"):
            columns(content, [None]).wholes("value")


def merged_by_openpyxl(rows, merged):
    book, data = openpyxl.load_workbook(io.BytesIO(workbook(a=rows))), io.BytesIO()
    for cells in merged:
        book["a"].merge_cells(cells)
    book.save(data)
    return data.getvalue()


@pytest.fixture(params=[written, merged_by_openpyxl])
def merge(request):
    return request.param


def test_each_row_has_its_merged_label(merge):
    rows = [["Trial"], ["arm", "Outcome"], [None, "y", "seen"]]
    rows += [["a", 1, "yes"], [None, 2], [], [10, 3, "no"], [None, 4, "yes"]]
    content = merge(rows, ["A1:C1", "A2:A3", "B2:C2", "A4:A6", "C4:C5", "A7:A8"])
    file = columns(content, ["arm", "y", "seen"], drop_missing=True)
    assert file.labels("arm") == ["a", "a", "10", "10"] and file.wholes("y") == [1, 2, 3, 4]
    assert file.events("seen") == [True, True, False, True] and not file.notes
    assert columns(content, ["arm"]).labels("arm") == ["a", "a", "10", "10"]
    refused(content, "'Outcome' is merged over B2:C2", names=["outcome", "arm"])


@pytest.mark.parametrize("method", ["wholes", "numbers", "times", "cells"])
def test_a_merged_number_is_neither_repeated_nor_dropped(merge, method):
    content = merge([["y", "x"], [12, 1], [None, 2]], ["A2:A3"])
    refused(content, "row 3, column 'y': '12' is merged over A2:A3", method, drop_missing=True)


def test_a_cell_merged_sideways_fills_no_other_column(merge):
    refused(merge([["x", "y"], [1]], ["A2:B2"]), "row 2, .* merged over A2:B2", "events")


def test_cells_merged_only_to_be_larger_count_once(merge):
    rows = [["y", None, "x"], [], [5, None, 1], [], [6, None, 2]]
    file = columns(merge(rows, ["A1:B2", "C1:C2", "A3:B4", "C3:C4", "A5:B5"]), ["y", "x"])
    assert (file.wholes("y"), file.wholes("x")) == ([5, 6], [1, 2])


def test_a_range_costs_only_its_filled_rows():
    content = edited(written([["arm", "y"], ["a", 1], [None, 2]], ["A2:A3"]), "A2:A3", "A2:A999999")
    assert columns(content, ["arm"]).labels("arm") == ["a", "a"]


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize(
    ("cell", "form", "text"),
    [
        (date(2024, 2, 29), "dd/mm/yyyy", "2024-02-29"),
        (date(2024, 2, 29), 14, "2024-02-29"),
        (date(2024, 2, 29), 31, "2024-02-29"),
        (date(2024, 2, 29), 57, "2024-02-29"),
        (datetime(2024, 2, 29, 13, 5), "yyyy-mm-dd hh:mm", "2024-02-29T13:05:00"),
        (time(13, 5), "hh:mm", "13:05:00"),
        (timedelta(hours=36, seconds=5), "[h]:mm:ss", "36:00:05"),
        (timedelta(hours=-36), "[h]:mm", "-36:00:00"),
    ],
)
def test_dates_and_durations_are_text_and_never_numbers(cell, form, text, date_1904):
    def prepare(book, sheet):
        sheet.write(1, 0, cell, book.add_format({"num_format": form}))

    content = written([["y"]], prepare=prepare, date_1904=date_1904)
    # XlsxWriter defines a local format as General, where Excel leaves it undefined.
    content = edited(content, r'<numFmt numFmtId="\d\d" [^>]*>', "")
    assert columns(content, ["y"]).cells("y") == [text]
    for method in ("wholes", "times"):
        refused(content, "row 2, .* not a number, but a date", method)


def test_dates_from_openpyxl():
    content = workbook(a=[["y"], [date(2024, 1, 2)], [datetime(2024, 1, 2)], [timedelta(2)]])
    assert columns(content, ["y"]).cells("y") == ["2024-01-02", "2024-01-02", "48:00:00"]


@pytest.mark.parametrize(
    ("pattern", "replacement"), [("</sheetData>", ""), ("<v>0<", "<v>9<"), ("A1", "?")]
)
def test_a_damaged_workbook_is_refused(pattern, replacement):
    refused(edited(written([["y"], [1]]), pattern, replacement), "not an xlsx workbook")


def test_a_long_cell_is_read_and_the_limit_of_csv_is_put_back(run, tmp_path):
    before, zeros = csv.field_size_limit(), "0" * 85_000
    cases, results = tmp_path / "cases.csv", tmp_path / "results.csv"
    cases.write_text("id,a,b,c,d\none,2,3,4,5\n")
    for above, status in ((157, 0), (158, 1)):
        results.write_text(f"id,value\none,{above}{zeros}/21621600{zeros}\n")
        assert run("verify", "kinv", "--cases", cases, "--results", results).exit_code == status
    refused(f'y\n"1\n{zeros}\n{zeros}\n', "row 2 opens a quote")
    assert csv.field_size_limit() == before < 170_000
