"""What a command prints. One description gives its text, its LaTeX and its JSON."""

from __future__ import annotations

import json
import math
import signal
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce, wraps
from pathlib import Path
from typing import Any, NamedTuple

import click
from gmpy2 import mpq, mpz

from exactstat.arith import files
from exactstat.arith.arrays.tables import check_table
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.limits import bits_for
from exactstat.arith.tree.value import Value, read_digit_count
from exactstat.cli.progress import on_interrupt, working

Cell = Value | str | int | float | None
Command = Callable[..., None]

# JSON carries a fraction that numbers of this many digits can reach.
_JSON_FRACTION_DIGITS = 10_000
# A float is an estimate, not a proven number, so few of its digits mean anything.
_FLOAT_DIGITS = 4
# Text shows a fraction beside the digits only if it is this short.
_SHOWN_FRACTION_BITS = 300
WIDTH = 96
_CONTROLS = ("Cc", "Cs", "Zl", "Zp")


class Style(NamedTuple):
    digits: int
    form: str  # "text", "latex" or "json"


class Note(NamedTuple):
    """A paragraph. JSON lists these under "notes"."""

    text: str


class Grid(NamedTuple):
    """A table. JSON has it under `key`, as a list of objects. `columns` maps keys to headings."""

    key: str
    title: str
    columns: dict[str, str]
    rows: Sequence[Sequence[Cell]]


class Section(NamedTuple):
    """The results for one group. JSON lists these under "groups"."""

    label: str
    blocks: Sequence[Note | Grid]


Block = Note | Grid | Section


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def styled(default_digits: int) -> Callable[[Command], Command]:
    """Give a command --digits, --latex and --json, which it receives as `style`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--digits",
            type=click.IntRange(min=1),
            default=default_digits,
            show_default=True,
            metavar="N",
            help="Significant digits, each correctly rounded.",
        )
        @click.option("--latex", is_flag=True, help="Print LaTeX.")
        @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
        @wraps(command)
        def with_style(digits: int, latex: bool, as_json: bool, **arguments: Any) -> None:
            if latex and as_json:
                raise click.UsageError("--latex and --json cannot be used together")
            form = "latex" if latex else "json" if as_json else "text"
            with working():
                command(style=Style(read_digit_count(digits), form), **arguments)

        return with_style

    return decorate


def short_fraction(value: Value) -> mpq | None:
    """The exact value, if it is a fraction that is short enough to read."""
    exact = value.rational_within(1000)
    return exact if exact is not None and height(exact) <= _SHOWN_FRACTION_BITS else None


def value_json(value: Value, digits: int) -> dict[str, str | None]:
    """Strings, because a JSON number would be read as a double."""
    fraction = value.rational_within(_JSON_FRACTION_DIGITS)
    return {
        "decimal": value.digits(digits),
        "fraction": None if fraction is None else str(fraction),
    }


def _json_text(document: object) -> str:
    return json.dumps(document, indent=2, allow_nan=False)


def echo_json(document: object) -> None:
    click.echo(_json_text(document))


def _cell_json(cell: Cell, digits: int) -> object:
    if isinstance(cell, Value):
        return value_json(cell, digits)
    if isinstance(cell, float) and not math.isfinite(cell):
        return str(cell)
    return mpz(cell).digits() if isinstance(cell, int) and abs(cell) > 2**53 else cell


def _json(blocks: Sequence[Block], digits: int) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for block in blocks:
        if isinstance(block, Note):
            document.setdefault("notes", []).append(block.text)
        elif isinstance(block, Section):
            group = {"group": block.label, **_json(block.blocks, digits)}
            document.setdefault("groups", []).append(group)
        else:
            document[block.key] = [
                {
                    key: _cell_json(cell, digits)
                    for key, cell in zip(block.columns, row, strict=True)
                }
                for row in block.rows
            ]
    return document


def _cell_text(cell: Cell, digits: int) -> str:
    if isinstance(cell, Value):
        return cell.digits(digits)
    if isinstance(cell, float):
        return format(cell, ".0f" if 999 < abs(cell) < 1e12 else f"#.{_FLOAT_DIGITS}g")
    return mpz(cell).digits() if isinstance(cell, int) else _printable(cell or "")


def _printable(text: str) -> str:
    """A label from a file cannot send codes to the terminal."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in _CONTROLS else c for c in text)


def _is_text(grid: Grid) -> list[bool]:
    return [all(isinstance(row[i], str) for row in grid.rows) for i in range(len(grid.columns))]


def _text(blocks: Sequence[Block], digits: int) -> Iterator[str]:
    from tabulate import tabulate

    for block in blocks:
        if isinstance(block, Note):
            yield textwrap.fill(_printable(block.text), WIDTH, break_on_hyphens=False)
        elif isinstance(block, Section):
            yield f"== {_printable(block.label)} =="
            yield from _text(block.blocks, digits)
        else:
            table = tabulate(
                [[_cell_text(cell, digits) for cell in row] for row in block.rows],
                [_printable(heading) for heading in block.columns.values()],
                disable_numparse=True,
                colalign=["left" if text else "right" for text in _is_text(block)]
                if block.rows
                else None,
            )
            yield f"{_printable(block.title)}\n{table}"


def _latex(blocks: Sequence[Block], digits: int) -> Iterator[str]:
    from exactstat.typesetting.displays import LARGEST_WHOLE, decimal_latex
    from exactstat.typesetting.tabular import tabular
    from exactstat.typesetting.text import caption_latex, text_latex

    def cell_latex(cell: Cell) -> str:
        if cell is None or isinstance(cell, str):
            return text_latex(cell or "")
        exact = short_fraction(cell) if isinstance(cell, Value) else None
        if exact is not None and exact.denominator == 1 and abs(exact) <= LARGEST_WHOLE:
            return f"${exact}$"
        return f"${decimal_latex(_cell_text(cell, digits))}$"

    for block in blocks:
        if isinstance(block, Note):
            yield rf"\noindent {text_latex(block.text)}"
        elif isinstance(block, Section):
            yield rf"\subsection*{{{text_latex(block.label)}}}"
            yield from _latex(block.blocks, digits)
        else:
            table = tabular(
                [caption_latex(heading) for heading in block.columns.values()],
                [[cell_latex(cell) for cell in row] for row in block.rows],
                "".join("l" if text else "r" for text in _is_text(block)),
            )
            title = rf"\textbf{{{text_latex(block.title)}}} \\*[1ex]"
            yield "\n".join([r"\begin{center}", title, table, r"\end{center}"])


def _cells(blocks: Sequence[Block]) -> int:
    grids = sum(len(x.rows) * len(x.columns) for x in blocks if isinstance(x, Grid))
    return grids + sum(_cells(x.blocks) for x in blocks if isinstance(x, Section))


def rendered(blocks: Sequence[Block], style: Style) -> str:
    """The whole output. Print it only once it is complete, so that an error leaves no half."""
    check_table(_cells(blocks), 4 * bits_for(style.digits))
    if style.form == "json":
        return _json_text(_json(blocks, style.digits))
    return "\n\n".join((_latex if style.form == "latex" else _text)(blocks, style.digits))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """`files.replacing`, in which Ctrl-C raises, so that the scratch folder is removed."""
    with on_interrupt(signal.default_int_handler), files.replacing(path) as scratch:
        yield scratch
