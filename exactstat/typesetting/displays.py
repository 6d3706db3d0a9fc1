"""Displays: statements that are aligned at their relations, and broken to fit a page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Any, NamedTuple

import sympy

from exactstat.arith.limits import at_most
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.value import Value
from exactstat.symbolic.expressions import exactly_reduced
from exactstat.symbolic.parts import Structure, check_depth, upward
from exactstat.symbolic.written import Letters, WrittenNumber
from exactstat.typesetting.breaking import Breaker, name_of, reflowed
from exactstat.typesetting.cancelling import cancelled
from exactstat.typesetting.printer import Printer, fraction_latex, usual_number
from exactstat.typesetting.widths import width

Symbols = Mapping[Any, Any] | None

ENVIRONMENTS = ("inline", "equation", "equation*", "align", "align*")
# The text of LaTeX's article class is 345 points wide.
PAGE = 335.0
_WIDEST_LEFT, _INDENT = 80.0, 14.0
_DIGITS_A_LINE, DIGITS_OF_A_LETTER = 40, 10
# Past this many lines, a display may break between pages.
_UNBROKEN = 4
LARGEST_WHOLE = 10**15
# A tail that rounds to 1 is not worth a longer fraction than this, only to learn that it is not 1.
_LONGEST_TRIED = 2000


class Row(NamedTuple):
    """One statement of a display. Each side is LaTeX, a list of lines of it, or an expression."""

    left: Any
    relation: str
    right: Any


def decimal_latex(text: str) -> str:
    """LaTeX for a result of `Value.digits`."""
    mantissa, _, exponent = text.replace("inf", r"\infty").partition("e")
    return rf"{mantissa} \times 10^{{{exponent.lstrip('+')}}}" if exponent else mantissa


def _whole(value: Value, decimal: str) -> Any | None:
    """The integer that a value is known to be, unless that is so long that digits serve better."""
    if abs(near := float(decimal)) > LARGEST_WHOLE or not near.is_integer():
        return None
    with at_most(fraction_digits=_LONGEST_TRIED):
        node = value.node.reduced(strict=False)
    if type(node) is Constant and node.number.denominator == 1:
        return sympy.Integer(int(node.number))
    return None


def number_latex(x: Any, digits: int | None) -> Any:
    """A side of a Row: a closed form, or with `digits` the decimal of what has no symbols."""
    if isinstance(x, sympy.Basic):
        structure = Structure(x)
        if digits is None or not isinstance(x, sympy.Expr) or structure.symbols or structure.data:
            check_depth(x, lambda part: part.args)
            return x if _is_as_typed(x) else cancelled(x)
    value = Value(x)
    if digits is not None:
        if (whole := _whole(value, decimal := value.digits(digits))) is not None:
            return whole
        mantissa, times, scale = decimal_latex(decimal).partition(" ")
        if len(mantissa) <= _DIGITS_A_LINE + 5:
            return mantissa + times + scale
        return [*wrap(mantissa, _DIGITS_A_LINE), *[scale] * bool(scale)]
    node = exactly_reduced(value.node)
    if type(node) is Constant:
        # A fraction needs no SymPy, which would copy its digits twice.
        text = fraction_latex(node.number.numerator, node.number.denominator)
        if "underbrace" in text and width(text) < PAGE / 2:
            return text
    formula = Value(node).expr
    usual = {x: usual_number(x.value.node) for x in formula.atoms(WrittenNumber)}
    return formula.xreplace({x: y for x, y in usual.items() if y is not None})


def _is_as_typed(x: Any) -> bool:
    """Whether x is unevaluated, as a parsed formula is. Sorting its terms would evaluate them."""
    return any(isinstance(part, sympy.UnevaluatedExpr) for part, _ in upward(x, lambda y: y.args))


def _breaker(sides: Iterable[Any], symbols: Symbols) -> Breaker:
    expressions = [side for side in sides if isinstance(side, sympy.Basic)]
    for x in expressions:
        check_depth(x, lambda part: part.args)
    printer = Printer(symbols, in_order=any(map(_is_as_typed, expressions)))
    printer.letters = Letters(y for x in expressions for y in sympy.preorder_traversal(x))
    return Breaker(printer)


def unbroken(sides: Sequence[Any], symbols: Symbols = None) -> list[str]:
    """Sides of a Row that are shown together, each on one line."""
    breaker = _breaker(sides, symbols)
    return [breaker.text(x) if isinstance(x, sympy.Basic) else "".join(x) for x in sides]


def one_line(side: Any, symbols: Symbols = None) -> str:
    return unbroken([side], symbols)[0]


def _lines(rows: list[Row], symbols: Symbols) -> list[tuple[str, str]]:
    """What stands before and after the & of each line."""
    breaker = _breaker([side for row in rows for side in (row.left, row.right)], symbols)

    def broken(side: Any, room: float) -> list[str]:
        if isinstance(side, sympy.Basic):
            return breaker.lines(side, room)
        return reflowed(side, room) if isinstance(side, str) else list(side)

    lefts = [broken(row.left or "", PAGE - _INDENT) for row in rows]
    widest = max([width(line) for left in lefts for line in left], default=0)
    if len(rows) == 1 and len(lefts[0]) == 1:
        only = broken(rows[0].right, 1e9)
        is_whole = len(only) == 1 and not breaker.printer.letters.numbered
        if is_whole and widest + width(f"{rows[0].relation} {only[0]}") <= PAGE:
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
    for place, part in enumerate(breaker.named):
        first, *rest = broken(part, room - 45)
        lines.append(("", rf"\text{{with }} {name_of(place)} = {first}"))
        lines += [("", rf"\qquad {{}}{line}") for line in rest]
    for number, letter in breaker.printer.letters.numbered.items():
        value = decimal_latex(number.value.digits(DIGITS_OF_A_LETTER))
        lines.append(("", rf"\text{{with }} {breaker.text(letter)} \approx {value}"))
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
