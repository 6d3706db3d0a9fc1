"""LaTeX that needs only amsmath, amssymb and booktabs, and fits a page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import singledispatch
from numbers import Number
from textwrap import wrap
from typing import Any, NamedTuple

import sympy
from sympy.core.relational import Relational

from exactstat.arith.algebra import Constant
from exactstat.arith.arguments import read_choice
from exactstat.arith.errors import TooLarge
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.arith.values import Values
from exactstat.symbolic.breaking import Breaker, packed
from exactstat.symbolic.parts import Structure, upward
from exactstat.symbolic.printer import Printer, fraction_latex
from exactstat.symbolic.tabular import tabular
from exactstat.symbolic.widths import width

Symbols = Mapping[Any, Any] | None

ENVIRONMENTS = ("inline", "equation", "equation*", "align", "align*")
# The text of LaTeX's article class is 345 points wide.
PAGE = 335.0
DEEPEST = 60
_WIDEST_LEFT, _INDENT = 80.0, 14.0
_DIGITS_A_LINE = 40
_TALLEST_ARRAY = 20
# Past this many lines, a display may break between pages.
_UNBROKEN = 4
_RELATIONS = {"==": "=", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq"}


class Row(NamedTuple):
    """One statement of a display. Each side is LaTeX, a list of lines of it, or an expression."""

    left: Any
    relation: str
    right: Any


def decimal_latex(text: str) -> str:
    """LaTeX for a result of `Value.digits`."""
    mantissa, _, exponent = text.replace("inf", r"\infty").partition("e")
    return rf"{mantissa} \times 10^{{{exponent.lstrip('+')}}}" if exponent else mantissa


def number_latex(x: Any, digits: int | None) -> Any:
    """A side of a Row: a closed form, or with `digits` the decimal of what has no symbols."""
    if isinstance(x, sympy.Basic):
        structure = Structure(x)
        if digits is None or not isinstance(x, sympy.Expr) or structure.symbols or structure.data:
            return x
    value = Value(x)
    if digits is not None:
        mantissa, times, scale = decimal_latex(value.digits(digits)).partition(" ")
        if len(mantissa) <= _DIGITS_A_LINE + 5:
            return mantissa + times + scale
        return [*wrap(mantissa, _DIGITS_A_LINE), *[scale] * bool(scale)]
    node = value.node.reduced(strict=False)
    if type(node) is Constant:
        # A fraction needs no SymPy, which would copy its digits twice.
        text = fraction_latex(node.number.numerator, node.number.denominator)
        if "underbrace" in text and width(text) < PAGE / 2:
            return text
    return Value(node).expr


def _is_as_typed(x: Any) -> bool:
    """Whether x is unevaluated, as a parsed formula is. Sorting its terms would evaluate them."""
    return any(isinstance(part, sympy.UnevaluatedExpr) for part, _ in upward(x, lambda y: y.args))


def _breaker(sides: Iterable[Any], symbols: Symbols) -> Breaker:
    expressions = [side for side in sides if isinstance(side, sympy.Basic)]
    if any(Structure(x).depth > DEEPEST for x in expressions):
        raise TooLarge(f"a formula nested more than {DEEPEST} deep is not typeset: ask for digits")
    return Breaker(Printer(symbols, in_order=any(map(_is_as_typed, expressions))))


def one_line(side: Any, symbols: Symbols = None) -> str:
    """A side of a Row, unbroken."""
    if isinstance(side, sympy.Basic):
        return _breaker([side], symbols).text(side)
    return side if isinstance(side, str) else "".join(side)


def _lines(rows: list[Row], symbols: Symbols) -> list[tuple[str, str]]:
    """What stands before and after the & of each line."""
    breaker = _breaker([side for row in rows for side in (row.left, row.right)], symbols)

    def broken(side: Any, room: float) -> list[str]:
        if isinstance(side, sympy.Basic):
            return breaker.lines(side, room)
        return [side] if isinstance(side, str) else list(side)

    lefts = [broken(row.left or "", PAGE - _INDENT) for row in rows]
    widest = max([width(line) for left in lefts for line in left], default=0)
    if len(rows) == 1 and len(lefts[0]) == 1:
        only = broken(rows[0].right, 1e9)
        if len(only) == 1 and widest + width(f"{rows[0].relation} {only[0]}") <= PAGE:
            return [(lefts[0][0], f"{rows[0].relation} {only[0]}".strip())]
    # A wide left side takes lines of its own.
    beside = widest <= _WIDEST_LEFT and all(len(left) == 1 for left in lefts)
    room = PAGE - _INDENT - max(widest * beside, 25 * any(row.relation for row in rows))
    lines = []
    for left, row in zip(lefts, rows, strict=True):
        first, *rest = broken(row.right, room)
        lines += [("", line) for line in left if line and not beside]
        lines.append((left[0] * beside, f"{row.relation} {first}".strip()))
        lines += [("", rf"\quad {{}}{line}") for line in rest]
    for name, part in breaker.named:
        del breaker.printer.abbreviated[part]
        first, *rest = broken(part, room - 45)
        breaker.printer.abbreviated[part] = name
        lines.append(("", rf"\text{{with }} {name} = {first}"))
        lines += [("", rf"\qquad {{}}{line}") for line in rest]
    return lines


def display(rows: Iterable[Row], env: str | None = None, symbols: Symbols = None) -> str:
    """Statements, aligned at their relations and broken to fit. No `env` gives bare mathematics."""
    if env is not None:
        read_choice("env", env, ENVIRONMENTS)
    lines = _lines(list(rows), symbols)
    aligned = [f"{left} &{right}".strip() for left, right in lines]
    if env in ("align", "align*"):
        unnumbered = r" \notag" * (env == "align")
        end = unnumbered + r" \displaybreak[0]" * (len(lines) > _UNBROKEN) + " \\\\\n"
        return _within(env, end.join(aligned))
    if len(lines) == 1:
        body = " ".join(lines[0]).strip()
    else:
        body = _within("aligned", " \\\\\n".join(aligned))
    return body if env is None else f"${body}$" if env == "inline" else _within(env, body)


def _within(env: str, body: str) -> str:
    return f"\\begin{{{env}}}\n{body}\n\\end{{{env}}}"


@singledispatch
def latex(
    thing: object, digits: int | None = None, env: str | None = None, symbols: Symbols = None
) -> str:
    """LaTeX for a Value, table, expression, distribution, law, fit, formula or erratum.

    `digits` gives decimals in place of closed forms. `env` is "inline", "equation", "equation*",
    "align" or "align*", or for a table "tabular". `symbols` maps names to LaTeX.

    >>> import exactstat as xs
    >>> print(xs.latex(xs.kinv(2, 3, 4, 5), env="inline"))
    $\\frac{157}{21621600}$
    """
    rule = "must be a number, table, SymPy expression, distribution, law, fit, formula or erratum"
    raise refusal("thing", thing, rule)


@latex.register(sympy.Basic)
@latex.register(Number)
@latex.register(Value)
def _expression(
    thing: Any, digits: int | None = None, env: str | None = None, symbols: Symbols = None
) -> str:
    if isinstance(thing, Relational):
        relation = _RELATIONS.get(thing.rel_op, thing.rel_op)
        right = number_latex(thing.rhs, digits)
        rounded = relation == "=" and right is not thing.rhs
        return display([Row(thing.lhs, r"\approx" if rounded else relation, right)], env, symbols)
    return display([Row("", "", number_latex(thing, digits))], env, symbols)


@latex.register(Values)
@latex.register(list)
@latex.register(tuple)
def _table(
    thing: Any, digits: int | None = None, env: str | None = None, symbols: Symbols = None
) -> str:
    entries = {place: number_latex(x, digits) for place, x in _entries(thing, ())}
    grid: dict[tuple[int, ...], list[str]] = {}
    for place, entry in entries.items():
        grid.setdefault(place[:-1] or place, []).append(one_line(entry, symbols))
    rows, columns = list(grid.values()), max(map(len, grid.values()), default=1)
    if env == "tabular":
        cells = [[_subscript(place), *[f"${x}$" for x in row]] for place, row in grid.items()]
        headers = ["", *map(str, range(columns))] if columns > 1 else ["Entry", "Value"]
        return tabular(headers, cells, "r" * (columns + 1))
    lines = [" & ".join(row) for row in rows]
    if len(rows) <= _TALLEST_ARRAY and width(" \\\\ ".join(lines)) <= PAGE - 10:
        body = " \\\\[0.5ex]\n".join(lines)
        array = f"\\begin{{array}}{{{'c' * columns}}}\n{body}\n\\end{{array}}"
        return display([Row("", "", array)], env)
    # What no array can hold is listed entry by entry.
    listed = [Row(f"x_{{{_subscript(place)}}}", "=", x) for place, x in entries.items()]
    pieces = [[rf"{row.left} = {one_line(row.right, symbols)},\quad"] for row in listed]
    if max(width(piece[0]) for piece in pieces) < PAGE / 2:
        pieces[-1][0] = pieces[-1][0].removesuffix(r",\quad")
        listed = [Row("", "", line) for line in packed(pieces, PAGE)]
    return display(listed, env, symbols)


def _subscript(place: tuple[int, ...]) -> str:
    return ",".join(map(str, place))


def _entries(table: Any, place: tuple[int, ...]) -> Iterable[tuple[tuple[int, ...], Any]]:
    for i, entry in enumerate(table):
        if isinstance(entry, (Values, list, tuple)):
            yield from _entries(entry, (*place, i))
        else:
            yield (*place, i), entry
