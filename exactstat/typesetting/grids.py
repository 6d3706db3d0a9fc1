"""Tables that fit a page: as an array in mathematics, or in booktabs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from exactstat.arith.arrays.values import Values
from exactstat.arith.errors import TooLarge
from exactstat.arith.reading.numbers import refusal
from exactstat.typesetting.breaking import packed
from exactstat.typesetting.cells import MISSING
from exactstat.typesetting.displays import PAGE, Row, Symbols, display, number_latex, unbroken
from exactstat.typesetting.tabular import tabular
from exactstat.typesetting.widths import width

Place = tuple[int, ...]

_TALLEST = 20
_COLUMN_GAP = 12.0


def refuse_labels(headings: Any, labels: Any) -> None:
    for name, given in (("headings", headings), ("labels", labels)):
        if given is not None:
            raise refusal(name, given, "is for Values, lists, dicts and data frames")


def _alignment(rows: Sequence[Sequence[str]], column: int) -> str:
    """Words are set to the left, and numbers to the right."""
    cells = [row[column] for row in rows if row[column] not in ("", MISSING)]
    is_text = cells and all(cell.startswith((r"\text{", r"\begin{array}")) for cell in cells)
    return "l" if is_text else "r"


def booktabs(headers: Sequence[str], rows: Sequence[Sequence[str]], keys: int = 1) -> str:
    """A table of mathematics, in as many pieces as a page needs. Each has `keys` first columns."""
    widths = [max(map(width, cells)) + _COLUMN_GAP for cells in zip(headers, *rows, strict=True)]
    blocks = [list(range(keys))]
    for column in range(len(widths)):
        if sum(widths[:keys]) + widths[column] * (column >= keys) > PAGE:
            raise TooLarge("an entry of this table is wider than a page: ask for fewer digits")
    for column in range(keys, len(widths)):
        if sum(widths[i] for i in [*blocks[-1], column]) > PAGE:
            blocks.append(list(range(keys)))
        blocks[-1].append(column)

    tall = any(r"\frac" in cell or "brace" in cell for row in rows for cell in row)
    height, strut = (_TALLEST, r"\rule[-1.2ex]{0pt}{3.8ex}") if tall else (2 * _TALLEST, "")

    def piece(block: list[int], start: int) -> str:
        lines = [headers, *rows[start : start + height]]
        top, *body = ([f"${line[i]}$" if line[i] else "" for i in block] for line in lines)
        body = [[strut + first, *rest] for first, *rest in body]
        return "\\noindent\n" + tabular(top, body, "".join(_alignment(rows, i) for i in block))

    starts = range(0, max(len(rows), 1), height)
    return "\n\n\\medskip\n".join(piece(block, start) for block in blocks for start in starts)


def array(
    rows: Sequence[Sequence[str]], room: float = PAGE, *, is_headed: bool = False
) -> str | None:
    """The rows as an array, if that fits a page."""
    lines = [" & ".join(row) for row in rows]
    if len(rows) > _TALLEST + is_headed or width(" \\\\ ".join(lines)) > room - _COLUMN_GAP:
        return None
    columns = "c" * max(map(len, rows), default=1)
    if is_headed and len(lines) > 1:
        lines[1] = rf"\hline \rule{{0pt}}{{2.8ex}} {lines[1]}"
    body = " \\\\[0.5ex]\n".join(lines) or "{}"
    return f"\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}"


def numbers_latex(
    thing: Any, digits: int | None = None, env: str | None = None, symbols: Symbols = None
) -> str:
    """A table of numbers or formulas. What no array can hold is listed entry by entry."""
    entries = {place: number_latex(x, digits) for place, x in _entries(thing, ())}
    texts = dict(zip(entries, unbroken(list(entries.values()), symbols), strict=True))
    grid: dict[Place, list[str]] = {}
    for place, text in texts.items():
        grid.setdefault(place[:-1] or place, []).append(text)
    if env == "tabular":
        columns = max(map(len, grid.values()), default=1)
        headers = ["", *map(str, range(columns))] if columns > 1 else ["i", "x_{i}"]
        rows = [[_subscript(at), *row, *[""] * (columns - len(row))] for at, row in grid.items()]
        return booktabs(headers, rows)
    if whole := array(list(grid.values())):
        return display([Row("", "", [whole])], env)
    pieces = [rf"x_{{{_subscript(place)}}} = {text},\quad" for place, text in texts.items()]
    if max(map(width, pieces)) < PAGE / 2:
        lines = packed([[piece] for piece in pieces], PAGE)
        lines[-1] = lines[-1].removesuffix(r",\quad")
        return display([Row("", "", [line]) for line in lines], env)
    listed = [Row(f"x_{{{_subscript(place)}}}", "=", x) for place, x in entries.items()]
    return display(listed, env, symbols)


def _subscript(place: Place) -> str:
    return ",".join(map(str, place))


def _entries(table: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    for i, entry in enumerate(table):
        if isinstance(entry, (Values, list, tuple)):
            yield from _entries(entry, (*place, i))
        else:
            yield (*place, i), entry
