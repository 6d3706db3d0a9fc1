"""Tables that fit a page: as an array in mathematics, or in booktabs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from exactstat.arith.arrays.values import Values
from exactstat.arith.errors import TooLarge
from exactstat.typesetting.breaking import packed
from exactstat.typesetting.displays import PAGE, Row, Symbols, display, number_latex, unbroken
from exactstat.typesetting.tabular import tabular
from exactstat.typesetting.widths import width

Place = tuple[int, ...]

_TALLEST = 20
_COLUMN_GAP = 12.0


def booktabs(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table of mathematics, in as many pieces as a page needs. Each has the first column."""
    widths = [max(map(width, cells)) + _COLUMN_GAP for cells in zip(headers, *rows, strict=True)]
    blocks: list[list[int]] = []
    for column in range(1, len(widths)):
        if widths[0] + widths[column] > PAGE:
            raise TooLarge("an entry of this table is wider than a page: ask for fewer digits")
        if not blocks or sum(widths[i] for i in [*blocks[-1], column]) > PAGE:
            blocks.append([0])
        blocks[-1].append(column)

    tall = any(r"\frac" in cell or "brace" in cell for row in rows for cell in row)
    height, strut = (_TALLEST, r"\rule[-1.2ex]{0pt}{3.8ex}") if tall else (2 * _TALLEST, "")

    def piece(block: list[int], start: int) -> str:
        lines = [headers, *rows[start : start + height]]
        top, *body = ([f"${line[i]}$" if line[i] else "" for i in block] for line in lines)
        body = [[strut + first, *rest] for first, *rest in body]
        return "\\noindent\n" + tabular(top, body, "r" * len(block))

    starts = range(0, max(len(rows), 1), height)
    return "\n\n\\medskip\n".join(piece(block, start) for block in blocks for start in starts)


def array(rows: Sequence[Sequence[str]], room: float = PAGE) -> str | None:
    """The rows as an array, if that fits a page."""
    lines = [" & ".join(row) for row in rows]
    if len(rows) > _TALLEST or width(" \\\\ ".join(lines)) > room - _COLUMN_GAP:
        return None
    columns = "c" * max(map(len, rows), default=1)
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
