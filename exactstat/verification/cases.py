"""Cases: their arguments as text, and seeded draws of them."""

from __future__ import annotations

import itertools
import math
import numbers
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from zlib import crc32

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.numbers import read_number, refusal

Number = int | float
Argument = Number | tuple[Number, ...]
Arguments = tuple[Argument, ...]
Option = TypeVar("Option")

# Such a name is plain text in a CSV cell, a Python string and an R string alike.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_. -]{0,99}(?<! )")
_WHOLE = re.compile(r"[-+]?[0-9]{1,300}")
# A larger whole number is drawn as a float: it would not fit R's integers.
LARGEST_INT = 2**31 - 1
# Unless `max_k` asks for it, no tail or quantile is at a larger k, so that a loop over k soon ends.
LONGEST_LOOP = 2000


class Case(NamedTuple):
    """One input of a target.

    Attributes
    ----------
    id : str
        For a default case, its kind and a checksum of its arguments.
    kind : str
        What is hard about it.
    arguments : tuple

    Examples
    --------
    >>> xs.targets["nb_sf"].cases()[0]
    Case(id='ordinary-e4549617', kind='ordinary', arguments=(2, 3, 0.254))
    """

    id: str
    kind: str
    arguments: Arguments


def read_name(name: str, given: object) -> str:
    if not isinstance(given, str) or not _NAME.fullmatch(given):
        raise refusal(name, given, "must be 1 to 100 letters, digits, spaces, '_', '.' or '-'")
    return given


def is_plain(case: Case) -> bool:
    """Whether reading a case of single numbers would change nothing, as for those that we draw."""
    id, kind, arguments = case
    if type(arguments) is not tuple or type(id) is not str or type(kind) is not str:
        return False
    for x in arguments:
        if not ((type(x) is float or type(x) is int) and -1e300 < x < 1e300):
            return False
    return bool(_NAME.fullmatch(id) and _NAME.fullmatch(kind))


def read_argument(name: str, given: Any) -> Argument:
    """The int, the double or the tuple of them that an implementation is to get."""
    if is_array(given):
        return tuple([_read_number(name, entry) for entry in given])
    return _read_number(name, given)


def read_arguments(stored: Iterable[Any]) -> Arguments:
    return tuple([read_argument("arguments", x) for x in stored])


def _read_number(name: str, given: Any) -> Number:
    if type(given) is float and math.isfinite(given):
        return given
    if isinstance(given, (int, numbers.Integral)) and hasattr(given, "__index__"):
        # Python could not print a longer one in a report.
        if int(given).bit_length() > 13_000:
            raise refusal(name, given, "must have fewer than 3,900 digits")
        return int(given)
    number = read_number(given)
    if number is None or not math.isfinite(double := exact_double(number)):
        raise refusal(name, given, "must be a finite int or float")
    return double


def entries(argument: Argument) -> tuple[Number, ...]:
    return argument if isinstance(argument, tuple) else (argument,)


def mapped(function: Callable[[Any], Any], argument: Argument) -> Any:
    return tuple(map(function, argument)) if isinstance(argument, tuple) else function(argument)


def size(argument: Argument) -> float:
    """The place of an argument on an axis: for a list, its largest entry."""
    return exact_double(max(entries(argument), default=0))


def as_passed(arguments: Arguments) -> list[Any]:
    """With fresh lists, which the code that gets them may change."""
    return [list(x) if isinstance(x, tuple) else x for x in arguments]


def cell_text(argument: Argument) -> str:
    """Text that reads back as the same int or double. A list is as in [1 2.5 3]."""
    return f"[{' '.join(map(repr, argument))}]" if isinstance(argument, tuple) else repr(argument)


def read_cell(name: str, cell: str) -> Argument:
    def number(word: str) -> Number:
        try:
            return int(word) if _WHOLE.fullmatch(word) else _read_number(name, float(word))
        except ValueError:
            raise refusal(name, cell, "must be a finite number, or a list as in [1 2 3]") from None

    is_list = cell.startswith("[") and cell.endswith("]")
    return tuple(map(number, cell[1:-1].split())) if is_list else number(cell)


def tidied(x: Number) -> Number:
    """A whole number of modest size as an int, which is what a loop needs."""
    return int(x) if x == int(x) and abs(x) <= LARGEST_INT else float(x)


def named(kind: str, arguments: Arguments) -> Case:
    """The id comes from the arguments, so that an answer to other arguments never joins it."""
    digest = crc32(",".join(map(cell_text, arguments)).encode())
    return Case(f"{kind}-{digest:08x}", kind, arguments)


def numbered(kind: str, arguments: Arguments, number: int) -> Case:
    """A random case. Its id is the same whether a whole argument is passed as an int or a float."""
    return Case(f"{named(kind, tuple(map(_tidied, arguments))).id}-{number}", kind, arguments)


def _tidied(argument: Argument) -> Argument:
    return argument if isinstance(argument, tuple) else tidied(argument)


def own_id(number: int) -> str:
    """Of a user's case that has none."""
    return f"case-{number}"


class Draws:
    """Seeded numbers of three digits, which are the same on every platform and Python.

    A function that draws a case works on numbers through these methods alone, so that with
    `ArrayDraws`, which has its own first six, it draws many.
    """

    integral: Any = False

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)

    def uniform(self) -> float:
        return self._random.random()  # the one method that Python keeps stable

    def round(self, x: float, places: int | None = None) -> Number:
        return round(x, places)

    def digits(self, x: float, count: int) -> float:
        return float(f"{x:.{count}g}")

    def where(self, condition: Any, one: Option, other: Option) -> Option:
        return one if condition else other

    def choice(self, options: Sequence[Option]) -> Option:
        return options[int(len(options) * self.uniform())]

    def tidied(self, x: Number) -> Number:
        return tidied(x)

    def real(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return self.digits(low * (high / low) ** self.uniform(), 3)

    def sign(self) -> int:
        return self.choice([1, -1])

    def whole(self, low: float, high: float) -> int:
        return cast(int, self.round(self.real(low + 1, high + 1))) - 1

    def shape(self, low: float, high: float, less: int = 0) -> Number:
        """Whole in every other case, so that code for integers alone meets each kind."""
        nearest = self.round(x := self.real(low, high))
        whole = self.where(nearest < low, -(-low // 1), nearest)
        return self.tidied(self.where(self.integral, whole - less, self.round(x - less, 12)))

    def several(self, count: int, draw: Callable[[], Number]) -> tuple[Number, ...]:
        return tuple([draw() for _ in range(count)])


class Kind(NamedTuple):
    """One way to be hard: some fixed cases, and then a number of `drawn` ones.

    A draw that gives None is left out. One that tries each case on the reference cannot draw
    arrays, so it comes with its `unchecked` form.
    """

    name: str
    drawn: int
    draw: Callable[[Draws], Arguments | None] | None
    fixed: Iterable[Arguments] = ()
    unchecked: Callable[[Draws], Arguments | None] | None = None


def default_cases(kinds: Sequence[Kind]) -> Iterable[Case]:
    """Two kinds may have one name, and a case that both give comes once."""
    cases: dict[Case, None] = {}
    for kind in kinds:
        draws = Draws(kind.name)
        inputs: list[Arguments | None] = list(kind.fixed)
        for index in range(kind.drawn):
            assert kind.draw
            draws.integral = not index % 2
            inputs.append(kind.draw(draws))
        cases |= dict.fromkeys([named(kind.name, x) for x in inputs if x])
    return list(cases)


def random_cases(kinds: Sequence[Kind], seed: int) -> Iterator[Case]:
    """An endless stream that takes the kinds in turn."""
    drawn = [(kind.name, kind.draw) for kind in kinds if kind.draw]
    draws, numbers = Draws(f"random {seed}"), itertools.count(1)
    while drawn:
        draws.integral = not draws.integral
        for name, draw in drawn:
            if arguments := draw(draws):
                yield numbered(name, arguments, next(numbers))
