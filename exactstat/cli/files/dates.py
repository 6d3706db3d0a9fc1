"""Columns of dates, as people type them, and the time that passes between two of them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.cli.files.columns import Columns
from exactstat.cli.output import Note

ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
DAYS_IN = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, len(name))
}
_TIME_OF_DAY = re.compile(
    r"[t ,]+([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))? ?([ap]m)?"
    r" ?(z|utc|[-+][0-9]{2}(?::?[0-9]{2})?)?$"
)
_FIELD = re.compile(r"([0-9]{1,8})(?:st|nd|rd|th)?|([a-z]+)")
_BETWEEN_FIELDS = re.compile(r"[-/., ]*")
# As in POSIX, a year of two digits is one from 1969 to 2068.
_FIRST_SHORT_YEAR = 1969
_PLACES = 6
_NO_DATE = "is not a date, such as 2021-03-31, 31/03/2021 or 31 Mar 2021"

# A cell's seconds since the year 1, for each order of its fields that gives a date.
Readings = dict[str, float]


def _day(year: str, month: str, day: str) -> int | None:
    if len(year) in (2, 4) and len(day) <= 2 and (len(month) <= 2 or month in _MONTH_OF):
        with suppress(ValueError):
            number = int(year)
            if len(year) == 2:
                number = _FIRST_SHORT_YEAR + (number - _FIRST_SHORT_YEAR) % 100
            return date(number, _MONTH_OF.get(month) or int(month), int(day)).toordinal()
    return None


def _seconds(time: re.Match[str]) -> float:
    """The seconds since midnight, in UTC if there is a time zone."""
    hour, minute, second, half, zone = time.groups()
    if int(hour) > (12 if half else 23):
        raise DomainError("has no such time of day")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    minutes = 60 * hours + int(minute)
    if zone and zone[0] in "+-":
        minutes -= int(zone[:3]) * 60 + int(zone[0] + (zone[3:].lstrip(":") or "0"))
    return 60 * minutes + float(second or 0)


class _Reader:
    """Reads cells, and keeps what they have shown of the file's habits."""

    def __init__(self, order: str | None) -> None:
        self.orders, self._given = [order] if order else list(ORDERS), order
        self.has_short_years = False
        self._has_zones: bool | None = None

    def __call__(self, cell: str) -> Readings:
        text, seconds = cell.casefold(), 0.0
        if time := _TIME_OF_DAY.search(text):
            text, seconds = text[: time.start()], _seconds(time)
            if self._has_zones not in (None, bool(time[5])):
                raise DomainError("cannot be compared with other times: only some have a time zone")
            self._has_zones = bool(time[5])
        fields = [number or word for number, word in _FIELD.findall(text)]
        if text.isdigit() and len(text) == 8:
            fields = [text[:4], text[4:6], text[6:]]
        if len(fields) != 3 or not _BETWEEN_FIELDS.fullmatch(_FIELD.sub("", text)):
            is_count = text.replace(".", "", 1).isdigit()
            raise DomainError(_NO_DATE + "; for a number, use --time" * is_count)
        days = {x: _day(*[fields[x.index(letter)] for letter in "ymd"]) for x in ORDERS}
        readings = {x: 86400.0 * day + seconds for x, day in days.items() if day}
        if not readings:
            raise DomainError(_NO_DATE)
        is_short = not any(len(x) == 4 and x.isdigit() for x in fields)
        self.has_short_years |= is_short
        if not all(map(str.isdigit, fields)) or len(fields[0]) == 4:
            # A month's name, or a long year in front, shows the cell's own order. Only 05-Mar-20
            # is in doubt, and spreadsheets write that with the year last.
            own = self._given if self._given in readings else next(iter(readings))
            return dict.fromkeys(ORDERS, readings[str(own)])
        if not (fitting := [x for x in self.orders if x in readings]):
            why = "as --date-order says" if self._given else "as the dates before it are"
            raise DomainError(f"is not {' or '.join(ORDERS[x] for x in self.orders)}, {why}")
        self.orders = fitting
        return readings


def elapsed(
    columns: Columns, start: str, others: Sequence[str], order: str | None, unit: str
) -> list[Any]:
    """For each of the `others` columns, an array of the time since `start`, to six decimals.

    One order of day, month and year must fit all the columns. Several may, if they agree.
    """
    import numpy as np

    reader, names = _Reader(order), [start, *others]
    readings = [columns.parsed(name, reader) for name in names]
    first, *rivals = reader.orders
    for name, column in zip(names, readings, strict=True):
        for index, cell in enumerate(column if rivals else ()):
            if any(cell[x] != cell[first] for x in rivals):
                options = " or ".join(f"--date-order {x} ({ORDERS[x]})" for x in reader.orders)
                raise columns.refusal(name, index, f"can be read in two ways: pass {options}")
    begun, *ends = (np.array([cell[first] for cell in column]) for column in readings)
    how = f", read as {ORDERS[first]}" * (not rivals)
    short = " A year of two digits is one from 1969 to 2068." * reader.has_short_years
    columns.notes.append(Note(f"Times are {unit} since the dates in {start!r}{how}.{short}"))
    return [((end - begun) / (86400 * DAYS_IN[unit])).round(_PLACES) for end in ends]
