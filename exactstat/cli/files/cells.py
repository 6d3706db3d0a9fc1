"""One column of a file as text, and the decimal marks that its numbers show."""

from __future__ import annotations

import re
import unicodedata
from itertools import filterfalse

PLAIN = {mark: re.compile(rf"[0-9]+(?:[{mark}][0-9]+|)") for mark in ".,"}
_NUMBER_LIKE = re.compile(r"[-+]?[0-9.,'’ ]+([eE][-+]?[0-9]+)?")
OTHER_MARK = {".": ",", ",": "."}
COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# #DIV/0!, #NAME? and their translations, and LibreOffice's Err:502. #N/A counts as missing.
ERROR_VALUE = re.compile(r"#[¡¿]?[A-ZÀ-ÝА-Я][A-ZÀ-ÝА-Я/0]+[!?]|#GETTING_DATA|Err:[0-9]{3}")
DATE_OR_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|-?[0-9]+:[0-9]{2}")


def tidy(cell: str) -> str:
    cell = cell.strip()
    return cell if cell.isascii() else unicodedata.normalize("NFC", " ".join(cell.split()))


class Column:
    """A column's cells, and the distinct ones in the order in which they first appear."""

    def __init__(self, cells: list[str]) -> None:
        self.cells, self.distinct = cells, list(dict.fromkeys(cells))
        self._odd: dict[str, list[str]] = {}

    def odd(self, mark: str) -> list[str]:
        """The distinct cells that are more than digits, with at most this decimal mark inside."""
        if mark not in self._odd:
            self._odd[mark] = list(filterfalse(PLAIN[mark].fullmatch, self.distinct))
        return self._odd[mark]

    def marks(self) -> set[str]:
        """The decimal marks that its numbers show."""
        usual = "," if "," in "".join(self.distinct) else "."
        marks = set(map(evident_mark, filter(_NUMBER_LIKE.fullmatch, self.odd(usual))))
        # Cells that are plain with a mark can show no other, so one that does is enough.
        marked = (cell for cell in self.distinct if usual in cell)
        if any(map(evident_mark, filter(PLAIN[usual].fullmatch, marked))):
            marks.add(usual)
        return set(filter(None, marks))


def evident_mark(cell: str) -> str | None:
    """The decimal mark, where a cell allows only one reading."""
    last = max(".,", key=cell.rfind)
    if last not in cell or COULD_BE_THOUSANDS.fullmatch(cell):
        return None
    return OTHER_MARK[last] if cell.count(last) > 1 else last
