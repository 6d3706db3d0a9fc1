"""The headings, labels and entries of a table. Users' text in them stays text."""

from __future__ import annotations

import re
from decimal import Decimal
from numbers import Number
from typing import Any

import numpy as np
import sympy

from exactstat.arith.tree.value import Value, read_digit_count
from exactstat.symbolic.written import WrittenNumber
from exactstat.typesetting.displays import (
    DIGITS_OF_A_LETTER,
    Symbols,
    decimal_latex,
    number_latex,
    one_line,
)
from exactstat.typesetting.glyphs import GREEK
from exactstat.typesetting.printer import Printer
from exactstat.typesetting.text import label_lines, probability_latex

MISSING = r"\text{--}"
_GREEK = "|".join([*GREEK, *GREEK.values()])
_VARIABLE = re.compile(rf"(?:[A-Za-z]|{_GREEK})(?:_[A-Za-z0-9])?")
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?")


def label_latex(label: Any) -> str:
    """A user's label, as text inside mathematics. A long one is stacked."""
    lines = [rf"\text{{{line}}}" for line in label_lines(str(label))]
    stacked = " \\\\ ".join(lines)
    return lines[0] if len(lines) == 1 else rf"\begin{{array}}{{c}}{stacked}\end{{array}}"


def _as_typed(decimal: str) -> str:
    return decimal_latex(re.sub(r"e([-+]?)0+(?=.)", r"e\1", decimal))


def number_side(x: Any, digits: int | None) -> Any:
    """As `number_latex`, but a number that has only a letter for a formula is a decimal."""
    side = number_latex(x, digits)
    written = side.atoms(WrittenNumber) if isinstance(side, sympy.Expr) and side.is_number else ()
    if any(y.formula.is_Symbol for y in written):
        return number_latex(x, DIGITS_OF_A_LETTER)
    return side


def entry_side(x: Any, digits: int | None) -> Any:
    """An entry of a data frame. A float is a measured decimal there, and not a fraction."""
    if x is None or (isinstance(x, (float, np.floating)) and np.isnan(x)):
        return MISSING
    if isinstance(x, (float, np.floating, Decimal)):
        if digits is None:
            return _as_typed(str(x).lower().replace("infinity", "inf"))
        return decimal_latex(Value(x).digits(read_digit_count(digits)))
    if isinstance(x, (Number, Value, sympy.Basic)) and not isinstance(x, (bool, np.timedelta64)):
        return number_side(x, digits)
    return label_latex(x)


def key_latex(label: Any, symbols: Symbols) -> str:
    """The label of a row. It is never rounded."""
    if isinstance(label, str) and label in (renamed := Printer(symbols).renamed):
        return renamed[label]
    if isinstance(label, (float, np.floating)) and _DECIMAL.fullmatch(str(label)):
        return _as_typed(str(label).removesuffix(".0"))
    if isinstance(label, tuple):
        return r",\ ".join(key_latex(part, symbols) for part in label)
    return one_line(entry_side(label, None), symbols)


def argument_latex(given: Any, symbols: Symbols) -> str:
    """An argument of a function, where text stands for a number."""
    if not isinstance(given, str):
        return key_latex(given, symbols)
    return _as_typed(given) if _DECIMAL.fullmatch(given) else key_latex(Value(given), symbols)


def heading_latex(heading: Any, symbols: Symbols) -> str:
    """A heading is text, unless it is one letter or a plain probability such as P(Y <= y)."""
    printer = Printer(symbols)
    if isinstance(heading, str):
        if heading in printer.renamed or _VARIABLE.fullmatch(heading):
            return printer.name(heading)
        if event := probability_latex(heading, printer.name):
            return event
        if not heading:
            return ""
    return key_latex(heading, symbols)
