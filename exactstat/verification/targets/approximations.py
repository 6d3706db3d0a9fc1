"""Second routes that have no bound on their error, such as a difference quotient."""

from __future__ import annotations

from collections.abc import Callable

from gmpy2 import mpq

from exactstat.arith.tree.value import Value

_AGREED_DIGITS = 24


def agree(x: Value, y: Value) -> bool:
    if not x.is_finite or not y.is_finite or not x or not y:
        return bool(x == y)
    low, high = (x / y).bounds(_AGREED_DIGITS + 1)
    return bool(max(1 - low, high - 1) < mpq(1, 10**_AGREED_DIGITS))


def checked_by(
    name: str, reference: Value, approximation: Callable[[int], Value]
) -> dict[str, Value]:
    """The reference itself, if an approximation with an effort of 1 or 3 agrees with it.

    They contradict it only if they agree with each other.
    """
    if agree(first := approximation(1), reference) or agree(second := approximation(3), reference):
        return {name: reference}
    return {name: second} if agree(first, second) else {}
