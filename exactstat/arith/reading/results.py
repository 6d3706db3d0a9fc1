"""Results as users get them: a Value, Values, or formulas with their conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Listed
from exactstat.arith.arrays.values import Values, labelled
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import broadcast, entry_name, is_array
from exactstat.arith.tree.conditions import Condition, restricted
from exactstat.arith.tree.deferred import Deferred
from exactstat.arith.tree.functions import Operand, Real, is_symbolic


def deliver(x: Operand, domain: Condition = True) -> Any:
    """A result as users get it: a Value, or a SymPy expression that holds within `domain`."""
    value = restricted(x, domain)
    return value if type(value) is Deferred or not value.node.symbolic else value.expr


def held(x: Real) -> Any:
    """A parameter as users get it back: an `mpq`, a Value or a SymPy expression."""
    return x if isinstance(x, mpq) else deliver(x)


def elementwise(
    function: Callable[..., Operand], domain: Condition = True, /, **arguments: Any
) -> Any:
    """Deliver `function` of the arguments, which it reads. Arrays among them are broadcast."""
    if not any(map(is_array, arguments.values())):
        return deliver(function(*arguments.values()), domain)
    arrays = broadcast(arguments)
    rows = zip(*[array.flat for array in arrays], strict=True)
    shape = arrays[0].shape
    result = deliver_all(at_rows(function, enumerate(rows), shape), shape, domain)
    named = zip(arguments.items(), arrays, strict=True)
    return labelled(result, {name: array for (name, given), array in named if is_array(given)})


def at_rows(
    function: Callable[..., Operand], rows: Iterable[tuple[int, Any]], shape: tuple[int, ...]
) -> list[Operand]:
    """`function` of each row of arguments, which comes with its flat index for an error to name."""
    results = []
    for i, row in rows:
        try:
            results.append(function(*row))
        except DomainError as error:
            raise DomainError(f"{error}, at {entry_name('', i, shape)}") from None
    return results


def deliver_all(
    results: Sequence[Operand], shape: tuple[int, ...], domain: Condition = True
) -> Any:
    """Values, or nested lists of SymPy expressions if any result has free symbols."""
    import numpy as np

    values = [restricted(result, domain) for result in results]
    if is_symbolic(*values):
        return np.array([value.expr for value in values], dtype=object).reshape(shape).tolist()
    return Values.shaped(Listed(values), shape)
