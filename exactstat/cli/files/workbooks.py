"""The sheets of an xlsx workbook: their cells as text, their formulas and their merged ranges."""

from __future__ import annotations

import io
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import import_extra
from exactstat.arith.limits import check_limit
from exactstat.cli.files.cells import tidy

# The built-in formats of East Asian and Thai dates and times, which openpyxl takes for numbers.
_LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}
_DAMAGED = (OSError, LookupError, TypeError, ValueError, SyntaxError, EOFError, zlib.error)


class Span(NamedTuple):
    """A range of cells. Rows count from 1, and columns from 0."""

    name: str
    top: int
    bottom: int
    columns: range


def _span(name: str) -> Span:
    left, top, right, bottom = import_extra("openpyxl.utils").range_boundaries(name)
    return Span(name, top, bottom, range(left - 1, right))


def cell_name(number: int, place: int) -> str:
    return f"{import_extra('openpyxl.utils').get_column_letter(place + 1)}{number}"


def _text(value: object) -> str:
    """Dates and times are in ISO 8601, and a duration is hours:minutes:seconds."""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours}{str(rest)[1:]}"
    return tidy(str(value))


class Page:
    """One sheet. `rows` holds only the cells with content, by row number and then by column."""

    def __init__(self, parser: Any, calculated: bool) -> None:
        self.rows: dict[int, dict[int, str]] = {}
        self.uncalculated: set[tuple[int, int]] = set()
        self._calculated, self._parse_cell = calculated, parser.parse_cell
        self._arrays: list[tuple[Span, str]] = []
        parser.parse_cell = self._read_cell
        for _ in parser.parse():
            check_limit("entries", len(self.rows), "the sheet")
        self._numbers = sorted(self.rows)
        merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
        self.merged = [_span(cells.ref) for cells in merged]
        for span, formula in self._arrays:
            for number in self.numbers(span.top, span.bottom):
                for place in span.columns:
                    self._lacks_result(number, place, formula)

    def _read_cell(self, element: Any) -> None:
        cell = self._parse_cell(element)
        number, place, value = cell["row"], cell["column"] - 1, cell["value"]
        namespace = element.tag[:-1]
        formula = element.find(namespace + "f")
        if formula is not None:
            is_empty_text = element.get("t") == "str" and element.find(namespace + "v") is not None
            if self._calculated and (value is not None or is_empty_text):
                self.rows.setdefault(number, {})[place] = "" if value is None else _text(value)
                return
            self._lacks_result(number, place, text := tidy(f"={formula.text or '…'}"))
            # Only the first cell of an array holds its formula.
            if formula.get("t") in ("array", "dataTable"):
                self._arrays.append((_span(formula.get("ref")), text))
        elif value is not None and (text := _text(value)):
            self.rows.setdefault(number, {})[place] = text

    def _lacks_result(self, number: int, place: int, formula: str) -> None:
        self.rows.setdefault(number, {})[place] = formula
        self.uncalculated.add((number, place))

    def numbers(self, first: int, last: int | None = None) -> list[int]:
        """The rows with content, from `first` to `last`."""
        end = None if last is None else bisect_right(self._numbers, last)
        return self._numbers[bisect_left(self._numbers, first) : end]

    def cell(self, number: int, place: int) -> str:
        return self.rows.get(number, {}).get(place, "")

    def top(self, last: int) -> Iterator[tuple[int, list[str]]]:
        """The first rows, among which is the header. A cell that is merged downward is repeated."""
        merged = [span for span in self.merged if span.top < last]
        for number in self.numbers(1, last):
            cells = self.rows[number] | {
                span.columns[0]: self.cell(span.top, span.columns[0])
                for span in merged
                if span.top < number <= span.bottom
            }
            yield number, [cells.get(place, "") for place in range(max(cells) + 1)]


def _is_calculated(workbook_xml: bytes) -> bool:
    """Whether stored results can be trusted. XlsxWriter stores 0, and asks for a calculation."""
    # openpyxl's own reading of these settings has fullCalcOnLoad on wherever it is left out.
    element = import_extra("openpyxl.xml.functions").fromstring(workbook_xml).find("{*}calcPr")
    settings = {} if element is None else element.attrib
    off = ("0", "false")
    return (
        settings.get("fullCalcOnLoad", "0") in off
        and settings.get("calcCompleted") not in off
        and not (settings.get("calcMode") == "manual" and settings.get("calcOnSave") in off)
    )


def read_pages(data: bytes) -> dict[str, Page]:
    """The sheets by name.

    openpyxl's streaming interface gives no merged ranges, and either a formula or its result. The
    parser beneath it gives all three in one pass.
    """
    excel, sheets = map(import_extra, ("openpyxl.reader.excel", "openpyxl.worksheet._reader"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they concern styles, and saving the file again
            reader = excel.ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
            reader.read()
            book = reader.wb
            calculated = _is_calculated(reader.archive.read(reader.parser.workbook_part_name))
            dates = set(book._date_formats) | {
                i for i, x in enumerate(book._cell_styles) if x.numFmtId in _LOCAL_DATE_FORMATS
            }
            settings = reader.shared_strings, True, book.epoch, dates, book._timedelta_formats
            return {
                sheet.title: Page(
                    sheets.WorkSheetParser(sheet._get_source(), *settings), calculated
                )
                for sheet in book.worksheets
            }
    except (*_DAMAGED, zipfile.BadZipFile) as error:
        cause = error.__cause__ or error
        raise DomainError(f"the file is not an xlsx workbook ({cause}): save it as one") from None
