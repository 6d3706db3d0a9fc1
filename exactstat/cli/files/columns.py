"""From the text in a file's columns to numbers, events and labels. Errors name row and column."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import compress, filterfalse
from typing import Any, BinaryIO, NamedTuple, TypeVar

import click
from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import read_text, shown
from exactstat.cli.files.cells import (
    COULD_BE_THOUSANDS,
    DATE_OR_TIME,
    ERROR_VALUE,
    OTHER_MARK,
    PLAIN,
    Column,
    evident_mark,
    tidy,
)
from exactstat.cli.files.sheets import MISSING, read_sheet
from exactstat.cli.output import Command, Note, together

Parsed = TypeVar("Parsed")

_EVENT_WORDS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n"], False),
}
# A decimal of this many digits is what its nearest double prints as.
_SURE_DIGITS = 15
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")
_TOTALS = {"total", "totals", "grand total", "sum"}
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'’ ])[0-9]{3}(\1[0-9]{3})*(?![0-9])")


class Source(NamedTuple):
    """A file, and the options that settle how it is read."""

    file: BinaryIO
    encoding: str
    sheet: str | None
    decimal: str | None
    event_value: tuple[str, ...]
    censored_value: tuple[str, ...]
    label_case: str | None
    drop_missing: bool


READING_OPTIONS = [
    click.option(
        "--event-value", multiple=True, metavar="CODE", help="What marks an event, if not 1 or yes."
    ),
    click.option(
        "--censored-value", multiple=True, metavar="CODE", help="What marks a censored row."
    ),
    click.option("--drop-missing", is_flag=True, help="Leave out rows with an empty or NA cell."),
    click.option(
        "--label-case",
        type=click.Choice(["merge", "keep"]),
        help="What to do with labels that differ only in case or a full stop.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt."),
    click.option("--encoding", default="utf-8", metavar="NAME", help="The encoding, if not UTF-8."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several fit."),
]


def reads_file(command: Command) -> Command:
    """Give a command FILE and the options for reading it, which it receives as `source`."""

    @wraps(command)
    def with_source(**arguments: Any) -> None:
        source = Source(*[arguments.pop(name) for name in Source._fields])
        command(source=source, **arguments)

    return together(click.argument("file", type=click.File("rb")), *READING_OPTIONS)(with_source)


class Columns:
    """The named columns of a file. With no name at all, its lone column is called "value"."""

    def __init__(self, source: Source, names: Sequence[str | None]) -> None:
        wanted = [name for name in names if name is not None]
        self._source = source
        self._sheet = sheet = read_sheet(source.file.read(), wanted, source.encoding, source.sheet)
        self._used = used = [sheet.place(name) for name in wanted or ["value"]]
        self._columns: dict[int, Column] = {}
        self.notes: list[Note] = []
        if unused := [x for i, x in enumerate(sheet.headings) if x and i not in used]:
            self.notes.append(Note(f"Columns not used: {', '.join(unused)}."))
        for name in wanted or ["value"]:
            self._refuse_doubts(name, as_labels=True)
        if source.drop_missing:
            self._drop_missing()
        self._refuse_totals(wanted)

    def _refuse_totals(self, names: Sequence[str]) -> None:
        """A last row that is called a total, and is one, would count every subject twice."""
        if _TOTALS.isdisjoint(tidy(x).casefold().rstrip(":") for x in self._sheet.rows[-1]):
            return
        for name in names:
            try:
                *above, last = self.numbers(name)
            except DomainError:
                continue
            if len(above) > 1 and last > 0 and abs(sum(above) - last) <= last / 10**9:
                raise self.refusal(name, -1, "is the total of the rows above: delete its row")

    def _drop_missing(self) -> None:
        gaps: set[int] = set()
        for column in map(self._column, self._used):
            if missing := {cell for cell in column.odd(".") if cell.casefold() in MISSING}:
                gaps.update(compress(self._sheet.numbers, map(missing.__contains__, column.cells)))
        if len(gaps) == len(self._sheet.rows):
            raise DomainError("every row has a missing cell")
        if gaps:
            which = ", ".join(map(str, sorted(gaps)[:20])) + ", ..." * (len(gaps) > 20)
            self.notes.append(Note(f"Rows left out for a missing cell: {len(gaps)} ({which})."))
            self._sheet = self._sheet.only([n not in gaps for n in self._sheet.numbers])
            self._columns.clear()

    def _column(self, place: int) -> Column:
        if place not in self._columns:
            self._columns[place] = Column(self._sheet.column(place))
        return self._columns[place]

    def has(self, name: str) -> bool:
        return bool(self._sheet.places(name))

    def _named(self, name: str, *, as_labels: bool = False) -> Column:
        self._refuse_doubts(name, as_labels=as_labels)
        return self._column(self._sheet.place(name))

    def _refuse_doubts(self, name: str, *, as_labels: bool) -> None:
        """A merged label holds for each of its rows, but a merged number may be their total."""
        if doubts := self._sheet.doubts.get(self._sheet.place(name)):
            for index, doubt in enumerate(map(doubts.get, self._sheet.numbers)):
                if doubt and not (as_labels and doubt.serves_as_label):
                    raise self.refusal(name, index, doubt.reason)

    def cells(self, name: str, *, as_labels: bool = False) -> list[str]:
        """A column's text. Only `as_labels` does a cell that is merged downward fill its rows."""
        return self._named(name, as_labels=as_labels).cells

    def row_number(self, index: int) -> int:
        return self._sheet.numbers[index]

    def refusal(self, name: str, index: int, rule: str) -> DomainError:
        """The error for the entry at `index` of a column."""
        number, cell = self._sheet.numbers[index], self._sheet.rows[index][self._sheet.place(name)]
        return DomainError(f"row {number}, column {name!r}: {shown(tidy(cell))} {rule}")

    def parsed(
        self, name: str, parse: Callable[[str], Parsed], *, as_labels: bool = False
    ) -> list[Parsed]:
        """Parse each distinct cell once. `parse` raises a DomainError that states the rule."""
        column = self._named(name, as_labels=as_labels)
        return list(map(self._readings(name, column.distinct, parse).__getitem__, column.cells))

    def _readings(
        self, name: str, distinct: Sequence[str], parse: Callable[[str], Parsed]
    ) -> dict[str, Parsed]:
        results = {}
        for cell in distinct:
            try:
                if cell.casefold() in MISSING:
                    raise DomainError("is missing: fill it in, or pass --drop-missing")
                if ERROR_VALUE.fullmatch(cell):
                    raise DomainError("is a spreadsheet's error: mend the formula, or clear it")
                results[cell] = parse(cell)
            except DomainError as error:
                index = self.cells(name, as_labels=True).index(cell)
                raise self.refusal(name, index, str(error)) from None
        return results

    def _number_reader(
        self, name: str, *, whole: bool = False
    ) -> tuple[Callable[[str], mpq], str | None]:
        """The reader of a column's cells, and the mark that plain ones have, unless in doubt."""
        mark, separator = self._source.decimal, self._sheet.separator
        if mark is None and separator:
            marks = self._column(self._sheet.place(name)).marks() or set().union(
                *[self._column(place).marks() for place in self._used]
            )
            mark = marks.pop() if len(marks) == 1 else None
        # Points may part thousands in a file with semicolons, and in counts if commas are free.
        points_in_doubt = separator == ";" or (whole and separator not in ",")
        plain = mark or (None if points_in_doubt else ".")

        def number(cell: str) -> mpq:
            cell = cell if cell.isascii() else cell.translate(_FULL_WIDTH)
            if plain and PLAIN[plain].fullmatch(cell):
                return mpq(cell.replace(",", "."))
            if DATE_OR_TIME.match(cell):
                raise DomainError("is not a number, but a date, a time of day or a duration")
            own = mark or evident_mark(cell) or "."
            in_doubt = "," in cell or points_in_doubt
            if not mark and in_doubt and COULD_BE_THOUSANDS.fullmatch(cell):
                raise DomainError(
                    "could be a decimal or thousands: pass --decimal . or --decimal , to say "
                    "which mark is the decimal one"
                )
            if (grouped := _GROUPED.match(cell)) and grouped[1] != own:
                cell = grouped[0].replace(grouped[1], "") + cell[grouped.end() :]
            result = None if OTHER_MARK[own] in cell else read_text(cell.replace(own, "."))
            if not isinstance(result, mpq) or "/" in cell:  # 1/2 may be a date
                raise DomainError(
                    "is not a number" + f" with the decimal mark {own!r}" * bool(mark)
                )
            if result < 0:
                raise DomainError("must not be negative")
            return result

        return number, plain

    def numbers(self, name: str) -> list[mpq]:
        """Exact decimals, from 0 up."""
        return self.parsed(name, self._number_reader(name)[0])

    def times(self, name: str) -> Any:
        """`numbers`, or an array of doubles if each prints as the very number in its cell."""
        import numpy as np

        number, mark = self._number_reader(name)
        column = self._named(name)
        odd = self._readings(name, column.odd(mark), number) if mark else {}
        spelled = {cell: repr(exact_double(x)) for cell, x in odd.items()}
        if mark and all(read_text(spelled[cell]) == x for cell, x in odd.items()):
            texts = column.cells if mark == "." else [x.replace(",", ".") for x in column.cells]
            texts = list(map(spelled.get, column.cells, texts)) if odd else texts
            doubles = list(map(float, texts))
            if max(doubles) < 10**_SURE_DIGITS and all(
                mpq(repr(x)) == mpq(text)
                for x, text in zip(doubles, texts, strict=True)
                if len(text) > _SURE_DIGITS + 1 and repr(x) != text
            ):
                return np.array(doubles)
        return self.parsed(name, number)

    def wholes(self, name: str) -> list[int]:
        number, _ = self._number_reader(name, whole=True)

        def whole(cell: str) -> int:
            if not (result := number(cell)).is_integer():
                raise DomainError("must be a whole number")
            return int(result)

        return self.parsed(name, whole)

    def events(self, name: str) -> list[bool]:
        distinct = self._column(self._sheet.place(name)).distinct
        given = filterfalse(ERROR_VALUE.fullmatch, distinct)
        present = list(dict.fromkeys(_code(x) for x in given if x.casefold() not in MISSING))
        named = {_code(x): False for x in self._source.censored_value}
        named |= {_code(x): True for x in self._source.event_value}
        codes = named or _EVENT_WORDS
        rule = "is not an event code: use 1/0, TRUE/FALSE or yes/no, or pass --event-value"
        if named:
            others = [code for code in present if code not in named]
            rule = (
                f"is not a code that was named: sort {', '.join(others[:8])} with "
                "--event-value and --censored-value"
            )
            # With one kind named, a single other code is the other kind. Alone, it may be a typo.
            if len(set(named.values())) == 1 and len(others) == 1 < len(present):
                codes = {**named, others[0]: not next(iter(named.values()))}
        elif set(present) <= {"1", "2"}:
            rule = (
                "is not 1 or 0: if 1 is censored and 2 an event, as R allows, pass --event-value 2"
            )

        def event(cell: str) -> bool:
            if _code(cell) not in codes:
                raise DomainError(rule)
            return codes[_code(cell)]

        return self.parsed(name, event, as_labels=True)

    def labels(self, name: str) -> list[str]:
        first_spelling: dict[str, str] = {}

        def label(cell: str) -> str:
            first = first_spelling.setdefault(_bare(cell), cell)
            if first != cell and self._source.label_case is None:
                how = "case" if first.casefold() == cell.casefold() else "how it is typed"
                raise DomainError(
                    f"differs only in {how} from {first!r}: pass --label-case merge or keep"
                )
            return cell if self._source.label_case == "keep" else first

        return self.parsed(name, label, as_labels=True)


def _bare(label: str) -> str:
    """A label less what a slip of typing adds: case, width, unseen characters and a full stop."""
    seen = filter(str.isprintable, unicodedata.normalize("NFKC", " ".join(label.split())))
    return "".join(seen).casefold().rstrip(".,;")


def _code(cell: str) -> str:
    return re.sub(r"(?<=[0-9])[.,]0+$", "", tidy(cell).casefold())
