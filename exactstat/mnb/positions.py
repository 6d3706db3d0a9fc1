"""The probabilities of Y = least + X at any y: off the support, between integers, or infinite."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.arguments import read_real
from exactstat.arith.conditions import (
    Condition,
    all_of,
    at_least,
    cases,
    finite,
    negated,
    restricted,
    rounded_down,
    whole,
)
from exactstat.arith.errors import Undecided
from exactstat.arith.functions import Operand, Real, as_value, floor, is_symbolic, is_whole, plain
from exactstat.arith.positions import tabulate
from exactstat.arith.recurrences import Logarithms
from exactstat.arith.tables import Joined, Table
from exactstat.arith.value import Value
from exactstat.mnb.probabilities import Failures

_read_position = partial(read_real, position=True, infinite=True)


class _Function(NamedTuple):
    """One of the three probabilities, as a function of the failures."""

    at: Callable[[Real], Value]
    table: Callable[[range], Table | None]
    below_support: int
    is_tail: bool


def _function(x: Failures, name: str) -> _Function:
    if name == "pmf":
        return _Function(x.pmf, x.pmf_table, 0, False)
    upper = name == "sf"
    return _Function(x.sf if upper else x.cdf, partial(x.tail_table, upper=upper), upper, True)


def _at(x: Failures, least: Real, name: str, logarithm: bool, y: Real) -> Value:
    function = _function(x, name)

    def shown(probability: Operand) -> Value:
        return as_value(probability).log() if logarithm else as_value(probability)

    def at_infinity() -> Value:
        never = as_value(x.law.mass_at_zero())
        return shown(1 - never if name == "cdf" else never)

    if is_symbolic(y):
        inside = [at_least(y, least), finite(y), function.is_tail or whole(y)]
        k: Real = rounded_down(y) - least if function.is_tail else y - least
        pieces: list[tuple[Value, Condition]] = [(shown(function.at(k)), all_of(inside))]
        outside = shown(function.below_support)
        try:
            if (last := at_infinity()).node != outside.node:
                pieces.append((last, negated(finite(y))))
        except Undecided:
            return restricted(cases(*pieces, (outside, True)), finite(y))
        return cases(*pieces, (outside, True))
    if not is_whole(y):
        if y == math.inf:
            return at_infinity()
        # A Value may be a whole number in another form.
        if y == -math.inf or (not function.is_tail and y != floor(y)):
            return shown(function.below_support)
        y = mpq(floor(y))
    if is_symbolic(k := plain(y - least)):
        return cases((shown(function.at(k)), at_least(k, 0)), (shown(function.below_support), True))
    return shown(function.at(k) if k >= 0 else function.below_support)


def _table(x: Failures, least: Real, name: str, logarithm: bool, span: range) -> Table | None:
    function, shift = _function(x, name), int(least)
    inside = range(max(span.start - shift, 0), span.stop - shift)
    table = function.table(inside) if inside else None
    if table is None:
        return None
    outside = Value(function.below_support)
    if logarithm:
        other = {"cdf": "sf", "sf": "cdf"}.get(name)
        complement = _function(x, other).table(inside) if other else None
        plain_table = table
        table = Logarithms(lambda i: plain_table.entry(i).log(), plain_table, complement)
        outside = outside.log()
    missing = len(span) - len(inside)
    return Joined([Table(missing, lambda _: outside), table]) if missing else table


def probabilities_at(
    x: Failures, least: Real, name: str, y: Any, domain: Condition, *, logarithm: bool
) -> Any:
    """The "pmf", "cdf" or "sf" of Y, at a position or an array of them."""
    at, table = partial(_at, x, least, name, logarithm), partial(_table, x, least, name, logarithm)
    return tabulate("y", y, _read_position, at, table, symbolic=x.symbolic, domain=domain)
