"""What an implementation may do to an argument before it uses it. The changes are in floats."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from exactstat.verification.cases import Arguments, entries, mapped
from exactstat.verification.diagnosis.evidence import (
    answer_of,
    cheaply,
    is_regular,
    replaced,
    rounded,
    truth_of,
)
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import FORMATS, Format
from exactstat.verification.target import Target, listed


class Substitution(NamedTuple):
    """The implementation is right for the arguments that `change` makes of a case's."""

    name: str
    text: str
    change: Callable[[Arguments], Arguments]
    argument: str = ""
    family: str = "numerical"


# What takes the place of x, the mistake that usually leads there, and the change itself.
_OF_ONE: list[tuple[str, str, Callable[[float], float]]] = [
    ("1/{x}", "a scale for a rate, or a dispersion for a size", lambda x: 1 / x),
    ("sqrt({x})", "a variance for a standard deviation", math.sqrt),
    ("{x}^2", "a standard deviation for a variance", lambda x: x * x),
    ("1/sqrt({x})", "a precision for a standard deviation", lambda x: 1 / math.sqrt(x)),
    ("exp({x})", "a parameter on the log scale", math.exp),
    ("log({x})", "a parameter that is not on the log scale", math.log),
    ("-{x}", "the log odds of the other outcome", lambda x: -x),
    ("1 - {x}", "the chance of the other outcome", lambda x: 1 - x),
    ("2 {x}", "a shape for degrees of freedom", lambda x: 2 * x),
    ("{x}/2", "degrees of freedom for a shape", lambda x: x / 2),
    ("{x} + 1", "a count from 0 for one from 1", lambda x: x + 1),
    ("{x} - 1", "a sample size for degrees of freedom", lambda x: x - 1),
    ("1/(1 + exp(-{x}))", "log odds for a probability", lambda x: 1 / (1 + math.exp(-x))),
    ("log({x}/(1 - {x}))", "a probability for log odds", lambda x: math.log(x / (1 - x))),
    ("{x}/(1 + {x})", "odds for a probability", lambda x: x / (1 + x)),
    ("1/(1 + {x})", "the odds against for a probability", lambda x: 1 / (1 + x)),
]
_OF_TWO: list[tuple[str, str, Callable[[float, float], float]]] = [
    ("{y}/({y} + {x})", "a mean for a probability", lambda x, y: y / (y + x)),
    ("{y} (1 - {x})/{x}", "a probability for a mean", lambda x, y: y * (1 - x) / x),
    ("{x}/{y}", "a mean for a probability or a scale", lambda x, y: x / y),
    ("{y}/{x}", "a mean for a rate, or a variance that is linear in the mean", lambda x, y: y / x),
    ("{x} + {y}", "a part for the total", lambda x, y: x + y),
]

# The small numbers that programmers choose: powers of ten, and the formats' epsilons.
_GUARDS = [float(f"1e-{n}") for n in (300, 100, 30, 20, *range(16, 1, -1))] + [2**-52, 2**-23]


def _at(place: int, change: Callable[[Any], float]) -> Callable[[Arguments], Arguments]:
    return lambda xs: replaced(xs, place, mapped(change, xs[place]))


def _beside(
    place: int, other: int, change: Callable[[Any, Any], float]
) -> Callable[[Arguments], Arguments]:
    return lambda xs: replaced(xs, place, change(xs[place], xs[other]))


def parametrisations(target: Target) -> Iterator[Substitution]:
    names = target.arguments
    # The point or the level of a distribution is no parameter.
    places = range(bool(target._method) and names[0] in ("k", "x", "q"), len(names))

    def found(place: int, new: str, mistake: str, change: Any) -> Substitution:
        text = f"It has {new} where the target has {names[place]}, as with {mistake}."
        return Substitution("parametrisation", text, change, names[place], "convention")

    for i in places:
        for new, mistake, of_one in _OF_ONE:
            yield found(i, new.format(x=names[i]), mistake, _at(i, of_one))
    for i, j in permutations(places, 2):
        for new, mistake, of_two in _OF_TWO:
            yield found(i, new.format(x=names[i], y=names[j]), mistake, _beside(i, j, of_two))


def roundings(target: Target, format: Format) -> Iterator[Substitution]:
    def beside_one(x: float) -> float:
        return float(format.nearest(1.0 + x) - 1)

    for i, name in enumerate(target.arguments):
        for step, change in ("1 -", lambda x: -beside_one(-x)), ("1 +", beside_one):
            text = (
                f"It rounds {step} {name}, which loses a small {name}. Use log1p and expm1, or the "
                f"form of the function that takes {name} itself."
            )
            yield Substitution("absorption", text, _at(i, change), name)
        for how, whole in ("down", math.floor), ("up", math.ceil), ("to the nearest", round):
            text = f"It makes {name} whole, by rounding {how}. If that is meant, use integers."
            yield Substitution("whole-only", text, _at(i, whole), name, "domain")
    if format != (single := FORMATS["float32"]):
        text = "It rounds the arguments to float32. If that is meant, use the dtype float32."
        yield Substitution(
            "single-precision", text, lambda xs: tuple([mapped(single.nearest, x) for x in xs])
        )


def _shift(target: Target, result: Result, place: int) -> float:
    """What must be added to an argument to give the answer, by one step of the secant method."""
    (x,) = entries(result.arguments[place])
    moved = x + (abs(x) or 1) * 2**-20
    other = listed(target._evaluate(target._formula, replaced(result.arguments, place, moved)))
    rise = float(other[result.entry or 0]) - truth_of(result)
    return (answer_of(result) - truth_of(result)) * (moved - x) / rise


def guards(target: Target, results: Sequence[Result]) -> Iterator[Substitution]:
    """The small numbers that keep an argument from 0 or 1. The failures suggest their sizes."""
    failures = sorted([x for x in results if x.failed and is_regular(x)], key=lambda x: x.error)
    slight = [x for x in failures if 1e-10 < x.error < 1e-2][:2]
    for i, name in enumerate(target.arguments):
        shifts = [cheaply(_shift, target, x, i) for x in slight]
        for shift in {rounded(x, 3): None for x in shifts if x and 0 < x < 0.01}:
            text = f"It adds {shift:g} to {name}, which spoils a small {name}."
            yield Substitution("clamped", text, _at(i, shift.__add__), name)
        values = [y for x in failures for y in entries(x.arguments[i])]
        in_unit = all([0 <= y <= 1 for y in values])
        nearest = max([min(y, 1 - y) if in_unit else y for y in values], default=1)
        if not 0 < nearest < 0.01:
            continue
        for low in [x for x in _GUARDS if x > nearest]:
            for high in (math.inf, 1 - low)[: 1 + in_unit]:
                ends = f"at {low:.3g} or more" if high > 1 else f"{low:.3g} away from 0 and from 1"
                yield Substitution("clamped", f"It keeps {name} {ends}.", _clip(i, low, high), name)


def _clip(place: int, low: float, high: float) -> Callable[[Arguments], Arguments]:
    return _at(place, lambda x: min(max(x, low), high))
