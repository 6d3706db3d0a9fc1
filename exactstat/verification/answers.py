"""What the code under test gave: read from a Python object, or from text."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.arguments import is_array
from exactstat.arith.errors import ExactStatError
from exactstat.arith.reading import read_number, read_text, shown
from exactstat.arith.value import Value
from exactstat.verification.cases import Arguments, Case, as_passed
from exactstat.verification.tolerance import Format

_NAN = re.compile(r"|[-+]?nan|na|n/a|#n/a|#num!|null|none|missing|\.", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"[-+]?0x[0-9a-f.]+(p[-+]?[0-9]+)?", re.IGNORECASE)
# With this many digits or fewer, a decimal stands for the nearest number of the format.
_ROUND_TRIP_DIGITS = {"float64": 17, "float32": 9}
_LONGEST_MESSAGE = 300
_DIGITS_OF_A_VALUE = 60


class Entry(NamedTuple):
    """A float here is NaN or infinite. `exact` marks a fraction, which claims every digit."""

    number: mpq | float
    exact: bool = False


class Answer(NamedTuple):
    """The numbers that came back. With none, `message` is the error, and None is no answer."""

    entries: tuple[Entry, ...] = ()
    message: str | None = None


class Program:
    """Code that answers cases in batches, from outside this process.

    `problems` collects what went wrong with the run as a whole. Unless it is `live`, it knows
    only the cases that it was first given.
    """

    name: str
    live: bool
    problems: list[str]

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        raise NotImplementedError

    def finish(self) -> None:
        """Called once all the cases have been asked for."""


def _raised(message: str) -> Answer:
    return Answer((), message[:_LONGEST_MESSAGE] + "…" * (len(message) > _LONGEST_MESSAGE))


def _entry(given: Any) -> Entry:
    if getattr(given, "shape", None) == () and hasattr(given, "__array__"):
        given = given[()]
    number = read_number(given)
    if number is not None:
        fraction = isinstance(given, numbers.Rational) and not isinstance(given, numbers.Integral)
        return Entry(number, fraction)
    value = Value(given)
    return Entry(value.bounds(_DIGITS_OF_A_VALUE)[0] if value.is_finite else float(value))


def call(function: Callable[..., Any], arguments: Arguments) -> Answer:
    try:
        result = function(*as_passed(arguments))
    except (Exception, SystemExit) as error:
        return _raised(f"{type(error).__name__}: {error}")
    try:
        return Answer(tuple(map(_entry, result if is_array(result) else [result])))
    except Exception:
        return _raised(f"returned {shown(result)}, which is not a real number")


def _text_entry(word: str, format: Format) -> Entry:
    if _NAN.fullmatch(word):
        return Entry(math.nan)
    if _HEXADECIMAL.fullmatch(word):
        return Entry(mpq(float.fromhex(word)))
    word = word.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    number = read_text(word)
    if number is None:
        raise ValueError(word)
    if isinstance(number, float) or "/" in word:
        return Entry(number, isinstance(number, mpq))
    digits = len(re.sub(r"[eE].*|\D", "", word).strip("0"))
    if digits <= _ROUND_TRIP_DIGITS["float64"] and 0 < abs(double := float(word)) < math.inf:
        single = format.nearest(double) if digits <= _ROUND_TRIP_DIGITS[format.name] else double
        return Entry(mpq(single if 0 < abs(single) < math.inf else double))
    return Entry(number)


def read_answer(cell: str, format: Format) -> Answer:
    """A number, or several with spaces between. Any other text is an error's message."""
    try:
        return Answer(tuple([_text_entry(x, format) for x in cell.strip("[]").split() or [""]]))
    except (ValueError, OverflowError, ExactStatError):
        return _raised(cell)
