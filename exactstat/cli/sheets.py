"""From a CSV, TSV or xlsx file to the text in the columns that were asked for."""

from __future__ import annotations

import csv
import io
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, islice
from operator import itemgetter
from typing import NamedTuple

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import import_extra
from exactstat.arith.limits import check_limit
from exactstat.arith.reading import read_text

Row = tuple[int, list[str]]
# Tuples of text, which the garbage collector soon stops visiting.
Records = Sequence[tuple[str, ...]]

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "."}
_SEPARATORS = ";,\t| "
_LINES_ABOVE_A_HEADER = 100


class Sheet(NamedTuple):
    """The rows below the header, and their line numbers. A row has a cell for each heading."""

    headings: list[str]
    numbers: Sequence[int]
    rows: Records
    separator: str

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


def tidy(cell: str) -> str:
    cell = cell.strip()
    return cell if cell.isascii() else unicodedata.normalize("NFC", " ".join(cell.split()))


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
        return _from_lines(lines, wanted)
    except csv.Error as error:
        raise DomainError(f"the file is not a table of text: {error}") from None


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


def _cell(computed: object, written: object) -> str:
    """A formula that was never worked out shows as itself, not as an empty cell."""
    cell = written if computed is None else computed
    return "" if cell is None else tidy(str(cell))


def _from_workbook(data: bytes, wanted: Sequence[str], tab: str | None) -> Sheet:
    openpyxl = import_extra("openpyxl")
    tabs: dict[str, list[Row]] = {}
    try:
        books = [
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
            for computed in (True, False)
        ]
        for pages in zip(*books, strict=True):
            for page in pages:
                page.reset_dimensions()  # some programs state a wrong size, which would drop rows
            rows = zip(*[page.iter_rows(values_only=True) for page in pages], strict=True)
            tabs[pages[0].title] = [(n, list(map(_cell, *row))) for n, row in enumerate(rows, 1)]
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise DomainError(f"the file is not an xlsx workbook ({error}): save it as one") from None
    chosen = {name: rows for name, rows in tabs.items() if tab is None or _key(name) == _key(tab)}
    if not chosen:
        raise DomainError(f"there is no sheet {tab!r}; the sheets are {_listed(tabs)}")
    tops = {name: rows[:_LINES_ABOVE_A_HEADER] for name, rows in chosen.items()}
    found = {name: row for name, top in tops.items() if (row := _header(top, wanted))}
    if len(found) > 1:
        raise DomainError(f"the sheets {_listed(found)} all fit: choose one with --sheet")
    if not found:
        raise _not_found(list(tops.values()), wanted)
    ((name, (number, headings)),) = found.items()
    below = chosen[name][number:]
    sheet = Sheet(headings, [n for n, _ in below], [tuple(cells) for _, cells in below], "")
    return _squared(sheet, wanted)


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
        if len(filled) == 1 and read_text(filled[0]) is not None:
            names = [cell for n, row in above if n >= above[-1][0] - 1 for cell in row if cell]
            if len(names) > 1 or any(x.casefold() in MISSING or not x[0].isalpha() for x in names):
                return None
            return number - 1, ["value" if cell else "" for cell in cells]
        if filled and not filled[0].startswith("#"):
            above.append((number, cells))
    return None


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
