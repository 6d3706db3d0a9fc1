"""Domains. Each is declared once, and gives the check, its message and a formula's conditions."""

from __future__ import annotations

from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.conditions import (
    Argument,
    Condition,
    all_of,
    any_of,
    at_least,
    greater,
    negated,
    whole,
)
from exactstat.arith.tree.functions import Many, Real, as_value, is_symbolic, is_whole


class Domain(NamedTuple):
    """The numbers from `low` to `high`, where None is no bound, and the `rule` that says so.

    An end is included unless it is open. `poles` says whether 0, -1, -2, … are included.
    """

    rule: str
    low: int | None = None
    high: int | None = None
    open_low: bool = False
    open_high: bool = False
    whole: bool = False
    poles: bool = True
    infinite: bool = False

    def holds(self, x: Real) -> Condition:
        low, high = self.low, self.high
        if type(x) is mpq and self.poles:
            above = low is None or (x > low if self.open_low else x >= low)
            below = high is None or (x < high if self.open_high else x <= high)
            return above and below and (not self.whole or x.is_integer())
        if isinstance(x, Many):
            return x.is_within(self)
        if not as_value(x).is_finite and not self.infinite:
            return False
        return all_of(
            [
                low is None or (greater if self.open_low else at_least)(x, low),
                high is None or (greater if self.open_high else at_least)(high, x),
                not self.whole or (whole(x) if is_symbolic(x) else is_whole(x)),
                self.poles or greater(x, 0) is True or any_of([greater(x, 0), negated(whole(x))]),
            ]
        )

    def check(self, name: str, x: Real, given: Any = None) -> Real:
        """x, which if it is a formula now carries the conditions of this domain."""
        condition = self.holds(x)
        if condition is True:
            return x
        # A formula passes unless the assumptions on its symbols rule that out.
        if condition is False or bridge.to_sympy(condition) == False:  # noqa: E712 (SymPy's false)
            raise refusal(name, x if given is None else given, self.rule)
        return Argument(as_value(x), condition)

    def read(self, name: str, given: Any, *, position: bool = False) -> Real:
        """One argument, as `read_real` reads it, within this domain."""
        x = read_real(name, given, position=position or self.whole, infinite=self.infinite)
        return self.check(name, x, given)


def whole_from(least: int | None) -> Domain:
    floor = "" if least is None else f", at least {least}"
    return Domain(f"must be a whole number{floor}", least, whole=True)


EXTENDED = Domain("must be a real number or infinite", infinite=True)
REAL = Domain("must be finite")
POSITIVE = Domain("must be greater than 0", 0, open_low=True)
NOT_NEGATIVE = Domain("must not be negative", 0)
UNIT = Domain("must lie between 0 and 1", 0, 1)
WHOLE = whole_from(0)
NO_POLE = Domain("must not be 0, -1, -2, …, where Γ has a pole", poles=False)

read_positive, read_probability = POSITIVE.read, UNIT.read


def read_whole(name: str, given: Any, least: int | None = 0) -> Real:
    """A whole number from `least` up, or a formula that may be one."""
    return (WHOLE if least == 0 else whole_from(least)).read(name, given)


def read_int(name: str, given: Any, least: int | None = 0) -> int:
    return int(numeric(name, read_whole(name, given, least)))
