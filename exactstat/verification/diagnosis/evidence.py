"""What counts as a pattern among results: enough cases, a large share, or a trend."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from exactstat.arith.limits import at_most
from exactstat.verification.cases import size
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import Format, Tolerance
from exactstat.verification.target import Target

# Fewer cases than this are no pattern.
LEAST_EVIDENCE = 3
# An error fits a prediction if it is within this factor of it.
FIT = 1000
# Up to this error, the cases beside a failure still have much the same truth.
SLIGHT = 1e-3
# No reference that the diagnosis or the search makes up is dearer than these caps.
CHEAP = {"terms": 100_000, "guard_digits": 1000, "fraction_digits": 100_000}

T = TypeVar("T")


class Fault(NamedTuple):
    """A Cause in the making, with the failures themselves."""

    name: str
    text: str
    failures: list[Result]
    family: str = "numerical"
    argument: str = ""


class Evidence(NamedTuple):
    """The results of a run, less the failures that have been explained."""

    target: Target
    tolerance: Tolerance
    results: Sequence[Result]

    @property
    def failures(self) -> list[Result]:
        return [x for x in self.results if x.failed]

    @property
    def format(self) -> Format:
        return self.tolerance.format

    @property
    def unit(self) -> float:
        return self.format.unit


def reference_cost(target: Target) -> int:
    """What one reference counts for in a budget. That of a continuous inverse finds a root."""
    function = target._function
    return 4 if function._inverse is not None and function._scale != "quantile" else 1


def truth_of(result: Result) -> float:
    return float(result.reference)


def answer_of(result: Result) -> float:
    return math.nan if result.answer is None else result.answer


def is_regular(result: Result) -> bool:
    """Whether the answer and the truth are both finite, and neither is 0."""
    return 0 < abs(answer_of(result)) < math.inf and 0 < abs(truth_of(result)) < math.inf


def cheaply(work: Callable[..., T], *arguments: Any) -> T | None:
    """None where the work is dear or fails: a reference owes nothing to a case that we made up."""
    try:
        with at_most(**CHEAP):
            return work(*arguments)
    except Exception:
        return None


def replaced(items: tuple[Any, ...], place: int, new: Any) -> tuple[Any, ...]:
    return (*items[:place], new, *items[place + 1 :])


def rounded(x: float, digits: int) -> float:
    return float(f"{x:.{digits}g}")


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of the items, evenly spaced, and starting with the first."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def most(flags: Sequence[bool], share: float) -> bool:
    return sum(flags) >= share * len(flags)


def rank_correlation(xs: Sequence[float], ys: Sequence[float]) -> float:
    def centred_ranks(values: Sequence[float]) -> list[float]:
        order = sorted(values)
        last = {x: i for i, x in enumerate(order)}
        first = {x: len(order) - 1 - i for i, x in enumerate(reversed(order))}
        return [(first[x] + last[x] - len(order) + 1) / 2 for x in values]

    a, b = centred_ranks(xs), centred_ranks(ys)
    scale = math.sqrt(sum(x * x for x in a) * sum(y * y for y in b))
    return sum(x * y for x, y in zip(a, b, strict=True)) / scale if scale else 0


def trends(names: Sequence[str], results: Sequence[Result]) -> dict[str, float]:
    """How closely the error follows each argument, from -1 to 1."""
    errors = [x.error for x in results]
    return {
        name: rank_correlation([abs(size(x.arguments[i])) for x in results], errors)
        for i, name in enumerate(names)
    }
