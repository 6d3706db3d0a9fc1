"""What the code under test gave: read from a Python object, or from text."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, TypeVar, cast

from gmpy2 import mpfr, mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import ExactStatError, TooLarge
from exactstat.arith.limits import at_most, bits_for
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.numbers import read_number, read_text, shown
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case, as_passed
from exactstat.verification.running.numerals import (
    decimal,
    hexadecimal,
    list_words,
    respelled,
    scaled,
)
from exactstat.verification.running.tolerance import FORMATS, Format

# How the message starts if the process of the code under test crashed or was stopped.
DIED = "its process"
# A run is given up at this many such calls. Each costs a new process, and perhaps a whole time-out.
MOST_DEATHS = 4

T = TypeVar("T")

_NAN = re.compile(r"|[-+]?nan|na|n/a|#n/a|#num!|null|none|missing|\.", re.IGNORECASE)
# With this many digits or fewer, a decimal stands for the nearest number of the format.
_ROUND_TRIP_DIGITS = {"float64": 17, "float32": 9}
_LONGEST_MESSAGE = 300
_DIGITS_OF_A_VALUE = 60
# In digits, or in characters. The exponent of a floating-point number may have any size.
_LONGEST_ANSWER = 10_000_000
_TOO_LONG = f"a number or a text of more than {_LONGEST_ANSWER:,} digits"


class Entry(NamedTuple):
    """A float here is NaN or infinite, and a Value is far outside the range of doubles.

    `exact` marks a fraction, which claims every digit.
    """

    number: Real | float
    exact: bool = False


class Answer(NamedTuple):
    """The numbers that came back. With none, `message` is the error, and None is no answer."""

    entries: tuple[Entry, ...] = ()
    message: str | None = None

    @property
    def died(self) -> bool:
        return (self.message or "").startswith(DIED)

    @property
    def double(self) -> float:
        """The answer, if it is just one double, and otherwise NaN."""
        number, exact = self.entries[0] if len(self.entries) == 1 else (None, True)
        is_double = not exact and isinstance(number, mpq) and exact_double(number) == number
        return float(cast(mpq, number)) if is_double else math.nan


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


class Proxy:
    """Stands for a function in another process."""

    def __call__(self, caller: Callable[..., T], *arguments: Any) -> T | Answer:
        """`caller(function, *arguments)` in that process, or the Answer that it died."""
        raise NotImplementedError


def where_it_lives(
    caller: Callable[..., T], function: Callable[..., Any], *arguments: Any
) -> T | Answer:
    """`caller(function, *arguments)`, in the process that has the function."""
    if isinstance(function, Proxy):
        return function(caller, *arguments)
    return caller(function, *arguments)


def _raised(message: str) -> Answer:
    return Answer((), message[:_LONGEST_MESSAGE] + "…" * (len(message) > _LONGEST_MESSAGE))


def _check_length(*integers: Any) -> None:
    if sum([x.bit_length() for x in integers]) >= bits_for(_LONGEST_ANSWER):
        raise TooLarge


def _entry(given: Any) -> Entry:
    if isinstance(given, float) and math.isfinite(given):
        return Entry(mpq(given))
    if getattr(given, "shape", None) == () and hasattr(given, "__array__"):
        if getattr(given, "mask", False):  # what lies under a mask is not the answer
            return Entry(math.nan)
        given = given.__array__()[()]
    if isinstance(given, (Decimal, str)):
        if len(text := str(given)) > _LONGEST_ANSWER:
            raise TooLarge
        if isinstance(given, Decimal):
            return _text_entry(text, None)
    elif _is_collection(given):
        raise TypeError
    if isinstance(given, mpfr) and given.is_finite():
        mantissa, exponent = given.as_mantissa_exp()
        _check_length(mantissa)
        return Entry(scaled(mpq(mantissa), 2, int(exponent)))
    if hasattr(given, "denominator"):  # FLINT's numbers are not registered as Rational
        # NumPy registers a duration as Integral, though it is no index.
        if isinstance(given, numbers.Integral) and not hasattr(given, "__index__"):
            raise TypeError
        terms = int(given.numerator), int(given.denominator)
        _check_length(*terms)
        return Entry(mpq(*terms), not hasattr(given, "__index__"))
    if hasattr(given, "_mpf_") and given._mpf_[1]:
        negative, mantissa, exponent, _ = given._mpf_
        _check_length(mantissa)
        return Entry(scaled(mpq(-mantissa if negative else mantissa), 2, int(exponent)))
    if (plain := read_number(given)) is not None:
        return Entry(plain)
    with at_most(fraction_digits=_LONGEST_ANSWER):
        value = Value(given)
    return Entry(decimal(value.digits(_DIGITS_OF_A_VALUE)) if value.is_finite else float(value))


def _is_collection(given: object) -> bool:
    return is_array(given) or (isinstance(given, Sized) and not isinstance(given, str))


def _read(items: list[Any]) -> Answer:
    entries = []
    for item in items:
        try:
            entries.append(_entry(item))
        except TooLarge:
            return _raised(f"returned {_TOO_LONG}")
        except Exception:
            what = f"an object of type {type(item).__name__}"
            with suppress(Exception):  # a collection may be too long to print
                what = what if _is_collection(item) else shown(item)
            return _raised(f"returned {what}, which is not a real number")
    return Answer(tuple(entries))


def error_of(error: BaseException) -> Answer:
    return _raised(f"{type(error).__name__}: {error}")


def answer_of(result: Any, count: int) -> Answer:
    """What a function returned, which should hold `count` numbers."""
    try:
        # An iterator runs the code under test, and may never end.
        items = list(islice(result, count + 1)) if is_array(result) else [result]
    except (Exception, SystemExit) as error:
        return error_of(error)
    if len(items) > count:
        return _raised(f"returned more than {count} number{'s' * (count > 1)}")
    with default_environment():
        return _read(items)


def call(function: Callable[..., Any], arguments: Arguments, count: int) -> Answer:
    """The answer to one case. The function runs in the caller's mode."""
    try:
        result = function(*as_passed(arguments))
    except (Exception, SystemExit) as error:
        return error_of(error)
    return answer_of(result, count)


def _printed(word: str, number: mpq, format: Format) -> mpq:
    """The number of the format, or else the double, that prints as this word, if there is one."""
    digits = len(re.sub(r"[eE].*|\D", "", word).strip("0"))
    for candidate in format, FORMATS["float64"]:
        x = candidate.nearest(float(word))
        if 0 < abs(x) < math.inf and (
            digits <= _ROUND_TRIP_DIGITS[candidate.name] or decimal(f"{x:.{digits - 1}e}") == number
        ):
            return mpq(x)
    return number


def _text_entry(word: str, format: Format | None) -> Entry:
    """With no format, a decimal stands for itself."""
    if _NAN.fullmatch(word):
        return Entry(math.nan)
    if (number := hexadecimal(word)) is not None:
        return Entry(number)
    word = respelled(word).replace(",", ".")
    if "/" in word or word.lstrip("+-").isalpha():
        if (other := read_text(word)) is None:
            raise ValueError(word)
        return Entry(other, isinstance(other, mpq))
    number = decimal(word)
    return Entry(_printed(word, number, format) if format and isinstance(number, mpq) else number)


def read_answer(cell: str, format: Format) -> Answer:
    """A number, or a list with or without its brackets. Any other text is an error's message."""
    if len(cell) > _LONGEST_ANSWER:
        return _raised(f"printed {_TOO_LONG}")
    words = list_words(cell)
    if words is None:
        words = list_words(f"[{cell}]") if " " in cell else [cell]
    try:
        return Answer(tuple([_text_entry(x, format) for x in words or [""]]))
    except (ValueError, OverflowError, ExactStatError):
        return _raised(cell)
