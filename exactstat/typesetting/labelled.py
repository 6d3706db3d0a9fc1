"""Tables with headings and row labels: from Values, lists, dicts and data frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.values import Values
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import as_array, is_array, listed
from exactstat.arith.reading.frames import frame_columns, is_pandas
from exactstat.arith.reading.numbers import refusal
from exactstat.typesetting.breaking import packed
from exactstat.typesetting.cells import (
    argument_latex,
    entry_side,
    heading_latex,
    key_latex,
    number_side,
)
from exactstat.typesetting.displays import PAGE, Row, Symbols, display, unbroken
from exactstat.typesetting.grids import array, booktabs, numbers_latex
from exactstat.typesetting.widths import width

# The heading of entries that come with no name.
_VALUE = "Value"
_SHORT_DENOMINATOR = 2**20
# The headings of results, by the title that they carry. Any other title is a heading as it stands.
_TITLES = {
    "pdf": "f(x)",
    "logpdf": r"\log f(x)",
    "ppf": r"\text{Quantile}",
    "isf": r"\text{Upper quantile}",
    "moment": r"\text{Moment}",
    "mgf": "E[e^{tY}]",
    "sampling_cov": "C_{st}",
    "feller_cdf": r"F_m(\theta)",
    "feller_var": r"V_m(\theta)",
    "kinv": "K^{-1}(a, b, c, d)",
    "cdf of u": r"P(u \leq \theta)",
    "mean": r"\text{Mean}",
    "var": r"\text{Variance}",
    "std": r"\text{Standard deviation}",
    "skewness": r"\text{Skewness}",
    "kurtosis": r"\text{Excess kurtosis}",
}


class Sheet(NamedTuple):
    """`keys` are the LaTeX of each row's labels, and `entries` are sides of a Row.

    `headings` has one for each column of either. `across` is the argument whose values head the
    columns of entries, if there is one.
    """

    headings: list[str]
    keys: list[list[str]]
    entries: list[list[Any]]
    key_count: int
    across: str = ""


def is_table(thing: object) -> bool:
    """Whether this is an array, a column, a data frame or a dict."""
    has_axes = (isinstance(thing, np.ndarray) and thing.ndim > 0) or is_pandas(thing, "Series")
    return isinstance(thing, Mapping) or has_axes or frame_columns(thing) is not None


def _title(thing: Any, symbols: Symbols) -> str:
    title = getattr(thing, "_title", "") or _VALUE
    return _TITLES.get(title) or heading_latex(title, symbols)


def _column(column: Any, digits: int | None) -> list[Any]:
    if not is_pandas(column, "Series"):
        return [entry_side(x, digits) for x in as_array("thing", column)]
    # Its own array keeps the integers of a column with gaps, and the digits of a float32.
    cells = zip(column.array, column.isna(), strict=True)
    return [entry_side(None if is_missing else x, digits) for x, is_missing in cells]


def _frame(frame: Any, digits: int | None, symbols: Symbols) -> Sheet:
    columns = [_column(column, digits) for column in frame_columns(frame) or []]
    names, levels = [], []
    if is_pandas(frame, "DataFrame"):
        index = frame.index
        # Row numbers that pandas made up say nothing.
        if index.name is not None or list(index) != list(range(len(index))):
            names = ["" if name is None else name for name in index.names]
            levels = [index.get_level_values(i) for i in range(index.nlevels)]
            levels = [x.astype(str) if x.dtype.kind == "M" else x for x in levels]
    names += list(getattr(frame, "column_names", frame.columns))
    keys = [[key_latex(level[i], symbols) for level in levels] for i in range(len(frame))]
    entries = [[column[i] for column in columns] for i in range(len(frame))]
    return Sheet([heading_latex(name, symbols) for name in names], keys, entries, len(levels))


def _mapping(named: Mapping[Any, Any], digits: int | None, symbols: Symbols) -> Sheet:
    """A dict of columns, or of single entries."""
    if not any(map(is_array, named.values())):
        keys = [[key_latex(label, symbols)] for label in named]
        entries = [[entry_side(x, digits)] for x in named.values()]
        return Sheet(["", heading_latex(_VALUE, symbols)], keys, entries, 1)
    columns = [listed(f"thing[{name!r}]", column) for name, column in named.items()]
    for (name, given), column in zip(named.items(), columns, strict=True):
        if not is_array(given) or len(column) != len(columns[0]) or any(map(is_array, column)):
            rule = "must be a column of single entries, as long as the others"
            raise refusal(f"thing[{name!r}]", given, rule)
    entries = [[entry_side(x, digits) for x in row] for row in zip(*columns, strict=True)]
    return Sheet(
        [heading_latex(name, symbols) for name in named], [[] for _ in entries], entries, 0
    )


def _each(function: Callable[[Any], Any], items: Any) -> Any:
    return np.fromiter(map(function, items.flat), object, items.size).reshape(items.shape)


def _as_given(parameters: Any) -> Any:
    """A law keeps the float 0.1 as its exact fraction, which is no label for a reader."""
    numbers = list(parameters.flat)
    if not all(type(x) is mpq and abs(x) < 2**53 and float(x) == x for x in numbers):
        return parameters
    has_floats = any(x.denominator > _SHORT_DENOMINATOR for x in numbers)
    return _each(float, parameters) if has_floats else parameters


def _arguments(values: Values, symbols: Symbols) -> Iterator[tuple[str, Any]]:
    """The name of each argument, and its LaTeX at every entry. Laws stand for their parameters."""
    for name, given in values._given.items():
        columns = {name: given}
        if parameters := getattr(given.flat[0], "parameters", None):
            columns = {
                key: _as_given(_each(lambda law, key=key: law.parameters.get(key), given))  # type: ignore[misc]
                for key in parameters
            }
        for key, column in columns.items():
            texts = _each(lambda x: argument_latex(x, symbols), column)
            yield heading_latex(key, symbols), np.broadcast_to(texts, values.shape)


def _by_arguments(values: Values, digits: int | None, symbols: Symbols) -> Sheet:
    """A grid if one argument runs down and one across, or else a row for each entry."""
    every = list(_arguments(values, symbols))
    varying = [(name, texts) for name, texts in every if len(set(texts.flat)) > 1] or every
    sides = [number_side(x, digits) for x in values._flat()]
    if len(values.shape) == len(varying) == 2 and min(values.shape) > 1:
        for (down, left), (across, top) in (varying, varying[::-1]):
            if (left == left[:, :1]).all() and (top == top[:1]).all():
                n = values.shape[1]
                entries = [sides[i : i + n] for i in range(0, len(sides), n)]
                return Sheet([down, *top[0]], left[:, :1].tolist(), entries, 1, across)
    keys = [list(row) for row in zip(*[texts.flat for _, texts in varying], strict=True)]
    headings = [name for name, _ in varying] + [_title(values, symbols)]
    return Sheet(headings, keys, [[side] for side in sides], len(varying))


def _plain(thing: Any, digits: int | None) -> Sheet:
    """A list of entries or of rows, which has no labels of its own."""
    rows = [listed("thing", row) if is_array(row) else [row] for row in listed("thing", thing)]
    if len(set(map(len, rows))) > 1 or any(is_array(x) for row in rows for x in row):
        raise DomainError("with headings or labels, thing must be a list, or rows of one length")
    entries = [[entry_side(x, digits) for x in row] for row in rows]
    return Sheet([""] * max(map(len, rows), default=1), [[] for _ in rows], entries, 0)


def _relabelled(sheet: Sheet, headings: Any, labels: Any, symbols: Symbols) -> Sheet:
    if labels is not None:
        given = listed("labels", labels)
        if not is_array(labels) or len(given) != len(sheet.entries):
            raise refusal("labels", labels, f"must list one for each of {len(sheet.entries)} rows")
        keys = [[key_latex(label, symbols)] for label in given]
        sheet = sheet._replace(
            headings=["", *sheet.headings[sheet.key_count :]], keys=keys, key_count=1
        )
    if headings is not None:
        texts = [heading_latex(x, symbols) for x in listed("headings", headings)]
        most = len(sheet.headings)
        fewest = most - sheet.key_count
        if not is_array(headings) or len(texts) not in (fewest, most):
            rule = f"must list {fewest}, one for each column"
            rule += f", or {most} with those of the labels first" * (most > fewest)
            raise refusal("headings", headings, rule)
        sheet = sheet._replace(headings=sheet.headings[: most - len(texts)] + texts, across="")
    return sheet


def _one_by_one(sheet: Sheet, texts: list[list[str]], env: str | None, symbols: Symbols) -> str:
    """A table that no array can hold: each entry, after its labels."""
    names, tops = sheet.headings[: sheet.key_count], sheet.headings[sheet.key_count :]
    rows, pieces = [], []
    for i, keys in enumerate(sheet.keys):
        where = [f"{name} = {key}" if name else key for name, key in zip(names, keys, strict=True)]
        for j, top in enumerate(tops):
            place = r",\ ".join([*(where or [str(i)]), *[top or str(j)] * (len(tops) > 1)])
            rows.append(Row(f"({place})", r"\mapsto", sheet.entries[i][j]))
            pieces.append(rf"({place}) \mapsto {texts[i][j]},\quad")
    if max(map(width, pieces), default=PAGE) < PAGE / 2:
        lines = packed([[piece] for piece in pieces], PAGE)
        lines[-1] = lines[-1].removesuffix(r",\quad")
        rows = [Row("", "", [line]) for line in lines]
    title = [Row("", "", tops[0])] if len(tops) == 1 and tops[0] else []
    return display([*title, *rows], env, symbols)


def _written(sheet: Sheet, env: str | None, symbols: Symbols) -> str:
    if sheet.across:
        tops = [f"{sheet.across} = {top}" for top in sheet.headings[1:]]
        sheet = sheet._replace(headings=[sheet.headings[0], *tops])
    flat = iter(unbroken([side for row in sheet.entries for side in row], symbols))
    texts = [[next(flat) for _ in row] for row in sheet.entries]
    rows = [[*keys, *row] for keys, row in zip(sheet.keys, texts, strict=True)]
    if env == "tabular":
        return booktabs(sheet.headings, rows, sheet.key_count or 1)
    if whole := array([sheet.headings, *rows], is_headed=True):
        return display([Row("", "", [whole])], env)
    return _one_by_one(sheet, texts, env, symbols)


def table_latex(
    thing: Any,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    """Any table, with the labels that it has or is given."""
    if is_pandas(thing, "Series"):
        thing = thing.to_frame(_VALUE if thing.name is None else thing.name)
    if isinstance(thing, np.ndarray):
        thing = as_array("thing", thing)
    if frame_columns(thing) is not None:
        sheet, env = _frame(thing, digits, symbols), env or "tabular"
    elif isinstance(thing, Values) and hasattr(thing, "to_dict"):
        sheet = _mapping(thing.to_dict(), digits, symbols)._replace(
            headings=["", _title(thing, symbols)]
        )
    elif isinstance(thing, Mapping):
        sheet = _mapping(thing, digits, symbols)
    elif isinstance(thing, Values) and thing._given and all(thing.shape):
        sheet = _by_arguments(thing, digits, symbols)
    elif headings is None and labels is None:
        nested = thing.tolist() if isinstance(thing, np.ndarray) else thing
        return numbers_latex(nested, digits, env, symbols)
    else:
        sheet = _plain(thing, digits)
    if len(sheet.headings) == sheet.key_count:
        raise DomainError("thing has no columns: a table needs at least one")
    return _written(_relabelled(sheet, headings, labels, symbols), env, symbols)
