"""One operation on many terms at once. A column is a list, and any other argument is repeated.

Columns of fractions of modest size skip the checks on each entry, so that their loops run in C.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import repeat
from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.tree.reals import EAGER_BITS, add, multiply, power
from exactstat.special.record import Function

Column = list[Any]

_numerator = operator.attrgetter("numerator")


def columnwise(operation: Callable[..., Any], arguments: list[Any]) -> Column:
    quick = (
        partial(_by_record, operation) if isinstance(operation, Function) else _QUICK.get(operation)
    )
    if quick and all(set(map(type, _entries(x))) == {mpq} for x in arguments):
        return quick(*arguments) or _plainly(operation, *arguments)
    return _plainly(operation, *arguments)


def _by_record(record: Function, *arguments: Any) -> Column | None:
    size = max(map(len, map(_entries, arguments)))
    return record.on_columns(*[x if type(x) is list else [x] * size for x in arguments])


def _entries(x: Any) -> Column:
    return x if type(x) is list else [x]


def _plainly(operation: Callable[..., Any], *arguments: Any) -> Column:
    rows: list[Iterable[Any]] = [x if type(x) is list else repeat(x) for x in arguments]
    return list(map(operation, *rows))


def _paired(whole: Callable[..., Any], pair: Callable[..., Any], *arguments: Any) -> Column:
    fixed = [x for x in arguments if type(x) is not list]
    columns = [x for x in arguments if type(x) is list]
    joined: Column = reduce(partial(_plainly, pair), [*columns, *[whole(*fixed)] * bool(fixed)])
    return joined


def _integers(x: Any) -> Any:
    """x in `mpz`, or None unless it is whole throughout."""
    if not all(map(mpq.is_integer, _entries(x))):
        return None
    return list(map(_numerator, x)) if type(x) is list else x.numerator


def _powers(base: Any, exponent: Any) -> Column | None:
    bases = _entries(base)
    if (n := _integers(exponent)) is None or not all(bases):
        return None
    reach = max(map(abs, _entries(n)))
    if reach > 1 and reach * max(map(height, bases)) > EAGER_BITS:
        return None
    return _plainly(operator.pow, base, n)


_QUICK: dict[Callable[..., Any], Callable[..., Column | None]] = {
    add: partial(_paired, add, operator.add),
    multiply: partial(_paired, multiply, operator.mul),
    power: _powers,
}
