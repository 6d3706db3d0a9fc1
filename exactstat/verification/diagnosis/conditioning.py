"""The condition number of a case: how far a rounding error in its arguments moves the truth."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from gmpy2 import mpq

from exactstat.verification.cases import Argument, Arguments, Number, entries
from exactstat.verification.diagnosis.evidence import cheaply, reference_cost, replaced, truth_of
from exactstat.verification.judging import Result
from exactstat.verification.target import Target, listed

# Each number that is not whole costs two references, and a run gets no more than these.
_MOST_REFERENCES = 400
_STRIDE = 7
# The bounds leave a slope in doubt by 10^-34 / 2^-80, about 1e-10, far below the places kept.
_STEP, _DIGITS, _PLACES = Fraction(1, 2**80), 34, 4
# The slopes on the two sides must agree this closely, or the case is at a kink or a step.
_AGREEMENT = 1e-4


def is_exact(x: Number) -> bool:
    """A whole number is taken as meant, unless it is so large that every double there is whole."""
    return isinstance(x, int) or (x.is_integer() and abs(x) < 2**53)


def _is_count(target: Target, name: str) -> bool:
    function = target._function
    domain = function._domain(name)
    return bool(domain and domain.whole) or (name == "k" and bool(function._method))


def _inexact(target: Target, arguments: Arguments) -> list[tuple[int, int]]:
    return [
        (place, index)
        for place, argument in enumerate(arguments)
        if not _is_count(target, target.arguments[place])
        for index, x in enumerate(entries(argument))
        if not is_exact(x)
    ]


def _scaled(argument: Argument, index: int, factor: Fraction) -> object:
    x = Fraction(entries(argument)[index]) * factor
    return replaced(argument, index, x) if isinstance(argument, tuple) else x


def _condition(target: Target, result: Result) -> float | None:
    """Σ|xᵢ ∂f/∂xᵢ|/|f| to two digits, from differences of the reference on both sides of xᵢ."""

    def truth(arguments: Arguments) -> mpq:
        value = listed(target._evaluate(target._formula, arguments))[result.entry or 0]
        return value.bounds(_DIGITS)[0]

    arguments, total = result.arguments, 0.0
    middle = truth(arguments)
    for place, index in _inexact(target, arguments):
        slopes = []
        for step in _STEP, -_STEP:
            moved = replaced(arguments, place, _scaled(arguments[place], index, 1 + step))
            slopes.append(float(truth(moved) / middle - 1) / float(step))
        if not math.isclose(*slopes, rel_tol=_AGREEMENT, abs_tol=10.0 ** -(_PLACES + 2)):
            return None
        total += abs(sum(slopes)) / 2
    return float(f"{total:.2g}") if total >= 10.0**-_PLACES else 0.0


def conditioned(target: Target, results: Sequence[Result]) -> list[Result]:
    """The results of a failed run, with the condition numbers of as many as are cheap.

    The failures come first, and of those the slightest and the worst in turn.
    """
    found = list(results)
    if target._scale == "quantile" or not any([x.failed and not x.known for x in results]):
        return found
    usable = [
        i
        for i, x in enumerate(results)
        if x.status != "skipped" and 0 < abs(truth_of(x)) < math.inf
    ]
    new = [i for i in usable if results[i].failed and not results[i].known]
    new.sort(key=lambda i: results[i].error)
    in_turn = [i for pair in zip(new, reversed(new), strict=True) for i in pair]
    left = _MOST_REFERENCES // reference_cost(target)
    # The cases of one kind stand together, and a plot wants some of each.
    mixed = sorted(usable, key=lambda i: i % _STRIDE)
    for i in dict.fromkeys(in_turn + mixed):
        if (cost := 1 + 2 * len(_inexact(target, results[i].arguments))) <= left:
            left -= cost
            found[i] = results[i]._replace(condition=cheaply(_condition, target, results[i]))
    return found
