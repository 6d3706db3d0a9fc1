"""From a CSV, TSV or xlsx file to the text in the columns that were asked for."""

from __future__ import annotations

import csv
import io
import threading
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress, count, islice
from operator import itemgetter
from typing import NamedTuple

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_limit
from exactstat.arith.reading.numbers import read_text
from exactstat.cli.files.cells import ERROR_VALUE, tidy
from exactstat.cli.files.workbooks import Page, cell_name, read_pages

Row = tuple[int, list[str]]
# Tuples of text, which the garbage collector soon stops visiting.
Records = Sequence[tuple[str, ...]]

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "."}
_SEPARATORS = ";,\t| "
_LINES_ABOVE_A_HEADER = 100
_FIELD_LIMIT_LOCK = threading.Lock()
_UNCALCULATED = (
    "is a formula that was never calculated: recalculate the workbook and save it (Ctrl+Alt+F9 in "
    "Excel; Ctrl+Shift+F9 in LibreOffice, where saving alone is not enough)"
)


class Doubt(NamedTuple):
    """Why a cell of a workbook cannot be read, unless perhaps as a label."""

    reason: str
    serves_as_label: bool = False


class Sheet(NamedTuple):
    """The rows below the header, and their line numbers. A row has a cell for each heading."""

    headings: list[str]
    numbers: Sequence[int]
    rows: Records
    separator: str
    doubts: Mapping[int, Mapping[int, Doubt]] = {}  # by column, and then by row number

    def column(self, place: int) -> list[str]:
        cells = list(map(itemgetter(place), self.rows))
        if "".join(cells).isascii():
            return list(map(str.strip, cells))
        tidied = {cell: tidy(cell) for cell in set(cells)}
        return list(map(tidied.__getitem__, cells))

    def only(self, kept: Sequence[bool]) -> Sheet:
        return self._replace(
            numbers=list(compress(self.numbers, kept)), rows=list(compress(self.rows, kept))
        )

    def places(self, name: str) -> list[int]:
        """The columns of this name. Letter case counts only where it must."""
        exact = [i for i, heading in enumerate(self.headings) if heading == tidy(name)]
        return exact or [
            i for i, heading in enumerate(self.headings) if _key(heading) == _key(name)
        ]

    def place(self, name: str) -> int:
        places = self.places(name)
        if len(places) > 1:
            raise DomainError(f"{len(places)} columns are called {name!r}: rename all but one")
        return places[0]


def _key(name: str) -> str:
    return " ".join(tidy(name).casefold().split())


def read_sheet(data: bytes, wanted: Sequence[str], encoding: str, tab: str | None) -> Sheet:
    """Find the header that has the `wanted` columns. With none wanted, there is one column."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        return _from_workbook(data, wanted, tab)
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise DomainError(
            f"the file cannot be read as {encoding} text ({error}): name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16"
        ) from None
    lines = list(io.StringIO(text.lstrip("\ufeff"), newline=""))
    check_limit("entries", len(lines), "the file")
    try:
        with _cells_up_to(len(text)):
            return _from_lines(lines, wanted)
    except csv.Error as error:
        raise DomainError(f"the file is not a table of text: {error}") from None


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is raised only for a while."""
    with _FIELD_LIMIT_LOCK:
        before = csv.field_size_limit()
        csv.field_size_limit(max(before, min(length, 2**31 - 1)))  # a C long, on Windows too
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _from_lines(lines: list[str], wanted: Sequence[str]) -> Sheet:
    top = [(n, line) for n, line in enumerate(lines[:_LINES_ABOVE_A_HEADER], 1) if line.strip()]
    readings = {
        separator: [(n, [tidy(x) for x in next(_split([line], separator))]) for n, line in top]
        for separator in _SEPARATORS
    }
    # A title can hold a column's name as a word, so spaces separate only as a last resort.
    for separators in (_SEPARATORS[:-1], " " if wanted else ""):
        found = [(row, s) for s in separators if (row := _header(readings[s], wanted))]
        if found:
            (number, headings), separator = max(found, key=lambda pair: len(pair[0][1]))
            numbers, rows = _records(lines, number, separator)
            if _has_row_names(lines[number - 1 :], headings, rows):
                headings = ["", *headings]
            return _squared(Sheet(headings, numbers, rows, separator), wanted)
    raise _not_found([readings[separator] for separator in _SEPARATORS[:-1]], wanted)


def _has_row_names(lines: list[str], headings: list[str], rows: Records) -> bool:
    """R's `write.table` starts each row with its name, in quotes, and gives that no heading."""
    names = set()
    for cells in filter(_is_filled, rows):
        if len(cells) != len(headings) + 1 or not cells[-1].strip() or tidy(cells[0]) in names:
            return False
        names.add(tidy(cells[0]))
    return all(line.startswith('"') for line in lines if line.strip())


def _is_filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip())


def _records(lines: list[str], start: int, separator: str) -> tuple[Sequence[int], Records]:
    """The rows after line `start`, untidied, and the line on which each begins."""
    rows = list(map(tuple, _split(islice(lines, start, None), separator)))
    numbers: Sequence[int] = range(start + 1, len(lines) + 1)
    if len(rows) != len(numbers):
        numbers = list(_first_lines(lines, start, separator))
    for i in compress(count(), map(("",).__eq__, rows)):
        if '"' in lines[numbers[i] - 1]:
            rows[i] = ("NA",)  # in a file of one column, this is how pandas writes a missing value
    return numbers, rows


def _first_lines(lines: list[str], start: int, separator: str) -> Iterator[int]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start
    for _ in reader:
        end = start + reader.line_num
        if end > line + 1:
            # A quote that is never closed would swallow the rows below it.
            try:
                list(_split(lines[line:end], separator, strict=True))
            except csv.Error:
                raise DomainError(f"row {line + 1} opens a quote that it does not close") from None
        yield line + 1
        line = end


def _from_workbook(data: bytes, wanted: Sequence[str], tab: str | None) -> Sheet:
    tabs = read_pages(data)
    chosen = {name: page for name, page in tabs.items() if tab is None or _key(name) == _key(tab)}
    if not chosen:
        raise DomainError(f"there is no sheet {tab!r}; the sheets are {_listed(tabs)}")
    tops = {name: list(page.top(_LINES_ABOVE_A_HEADER)) for name, page in chosen.items()}
    found = {name: row for name, top in tops.items() if (row := _header(top, wanted))}
    if len(found) > 1:
        raise DomainError(f"the sheets {_listed(found)} all fit: choose one with --sheet")
    if not found:
        raise _not_found(list(tops.values()), wanted)
    ((name, (number, headings)),) = found.items()
    return _squared(_below(chosen[name], number, headings, wanted), wanted)


def _below(page: Page, header: int, headings: list[str], wanted: Sequence[str]) -> Sheet:
    """The rows below a header, in which each row of a merged label has that label."""
    width, keys = len(headings), set(map(_key, wanted or ["value"]))
    used = {place for place, heading in enumerate(headings) if _key(heading) in keys}
    start = _header_end(page, header, used) + 1 if wanted else header + 1
    rows: dict[int, list[str]] = {}
    doubts: dict[int, dict[int, Doubt]] = {}
    is_lone = sum(map(bool, headings)) == 1
    for number in page.numbers(start):
        cells = page.rows[number]
        # With no column named, a cell further right shows that there is more than one.
        row = [cells.get(place, "") for place in range(width if wanted else max(width, *cells) + 1)]
        for place, cell in cells.items():
            if (number, place) in page.uncalculated and place < len(row):
                reason = f"in {cell_name(number, place)} {_UNCALCULATED}"
                doubts.setdefault(place, {})[number] = Doubt(reason)
                row[place] = cell if place in used else ""
            elif is_lone and not cell and place in used:
                row[place] = "NA"  # a formula gave empty text, and the row is not an empty one
        if _is_filled(row):
            rows[number] = row
    for span in page.merged:
        left = span.columns[0]
        shown = page.cell(span.top, left)
        reason = f"is merged over {span.name}: unmerge it, and give each cell its own value"
        for number in filter(rows.__contains__, page.numbers(span.top, span.bottom)):
            for place in range(left + (number == span.top), min(span.columns.stop, width)):
                rows[number][place] = shown
                if shown:
                    doubt = Doubt(reason, serves_as_label=place == left and span.top >= start)
                    doubts.setdefault(place, {})[number] = doubt
    return Sheet(headings, list(rows), list(map(tuple, rows.values())), "", doubts)


def _header_end(page: Page, header: int, used: set[int]) -> int:
    """The last row of a header whose cells may be merged."""
    ends = dict.fromkeys(used, header)
    for span in page.merged:
        if span.top <= header <= span.bottom and span.columns[0] in used:
            ends[span.columns[0]] = span.bottom
            others = span.columns[1:]
            below = page.numbers(span.bottom + 1) if others else []
            if any(place in others for number in below for place in page.rows[number]):
                raise DomainError(
                    f"the heading {page.cell(span.top, span.columns[0])!r} is merged over "
                    f"{span.name}, and so over several columns: name one by its own heading"
                )
    return min(ends.values())


def _header(top: Sequence[Row], wanted: Sequence[str]) -> Row | None:
    """The header's line and cells."""
    if not wanted:
        return _lone_header(top)
    keys = set(map(_key, wanted))
    return next((row for row in top if keys <= set(map(_key, row[1]))), None)


def _lone_header(top: Sequence[Row]) -> Row | None:
    """A lone column starts at its first number, below at most one line that is plainly a name."""
    above: list[Row] = []
    for number, cells in top:
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and _is_entry(filled[0]):
            names = [cell for n, row in above if n >= above[-1][0] - 1 for cell in row if cell]
            if len(names) > 1 or any(x.casefold() in MISSING or not x[0].isalpha() for x in names):
                return None
            return number - 1, ["value" if cell else "" for cell in cells]
        if filled and not filled[0].startswith("#"):
            above.append((number, cells))
    return None


def _is_entry(cell: str) -> bool:
    """Whether a cell is a number, or what a spreadsheet leaves in the place of one."""
    is_formula = cell.startswith("=") and bool(cell.strip("= "))
    is_error = cell.casefold() == "#n/a" or bool(ERROR_VALUE.fullmatch(cell))
    return is_formula or is_error or read_text(cell) is not None


def _squared(sheet: Sheet, wanted: Sequence[str]) -> Sheet:
    """The sheet with its rows cut or padded to the header's width, less the empty ones."""
    width, rows = len(sheet.headings), list(sheet.rows)
    for i in compress(count(), map(width.__ne__, map(len, sheet.rows))):
        if _is_filled(rows[i][width:]):
            cause = (
                "a cell that holds the separator, as 1,5 does, needs quotes, and row names need "
                "a heading"
                if wanted
                else "name the column with --value"
            )
            raise DomainError(
                f"row {sheet.numbers[i]} has more cells than the {width} above it: {cause}"
            )
        rows[i] = (rows[i] + ("",) * width)[:width]
    filled = list(map(bool, map(str.strip, map("".join, rows))))
    if not any(filled):
        raise DomainError("the file has a header but no rows of data")
    sheet = sheet._replace(rows=rows)
    return sheet if all(filled) else sheet.only(filled)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in islice(filter(None, names), 30))


def _not_found(readings: Sequence[Sequence[Row]], wanted: Sequence[str]) -> DomainError:
    """The error that lists the columns of the row that looks most like a header."""
    keys = set(map(_key, wanted))

    def likeness(pair: tuple[Row, Row]) -> tuple[int, bool, int, int]:
        (number, cells), (_, below) = pair
        has_numbers = any(read_text(cell) is not None for cell in below)
        return len(keys & set(map(_key, cells))), has_numbers, sum(map(bool, cells)), -number

    pairs = [pair for top in readings for pair in zip(top, [*top[1:], (0, [])], strict=False)]
    headings = max(pairs, key=likeness)[0][1] if pairs else []
    if not any(headings):
        return DomainError("the file is empty")
    if any("\0" in heading for heading in headings):
        return DomainError("the file is not UTF-8 text: try --encoding utf-16-le")
    missing = [name for name in wanted if _key(name) not in map(_key, headings)]
    problem = f"there is no column {_listed(missing)}" if wanted else "name the column with --value"
    return DomainError(f"{problem}; the columns are {_listed(headings)}")
