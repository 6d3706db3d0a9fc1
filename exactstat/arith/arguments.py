"""The edge of the library: users' arguments in, and a Value or a formula out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.algebra import Constant, Infinite
from exactstat.arith.conditions import (
    Argument,
    Condition,
    at_least,
    finite,
    greater,
    restricted,
    whole,
)
from exactstat.arith.deferred import Deferred
from exactstat.arith.errors import DomainError
from exactstat.arith.frames import check_aligned, check_in_order, frame_columns
from exactstat.arith.functions import Operand, Real, as_value, is_symbolic, is_whole
from exactstat.arith.limits import check_limit, counted, range_length
from exactstat.arith.reading import not_a_number, read_number, refusal
from exactstat.arith.tables import Listed
from exactstat.arith.value import Value, node_of
from exactstat.arith.values import Values

# A Value given as an argument is used as a fraction if it is one of about this size or less.
_FRACTION_DIGITS = 10_000
MOST_AXES = 30
_PLAIN = frozenset([float, Fraction])
_SCALARS = frozenset([*_PLAIN, int, str, mpq, Value])


def read_real(name: str, given: Any, *, position: bool = False, infinite: bool = False) -> Real:
    """Read one argument. A float is exact, or as a `position` the decimal that it prints as."""
    if type(given) is int or type(given) is mpq:
        return mpq(given)
    if type(given) in _PLAIN and type(number := read_number(given, position=position)) is mpq:
        return number
    node = node_of(given, name, position=position)
    if type(node) is Constant:
        return node.number
    if type(node) is Infinite and not infinite:
        raise refusal(name, given, "must be finite")
    value = Value(node)
    if node.symbolic:
        value = given if type(given) is Argument else value
        return value if infinite else Argument(value, finite(value), finite(-value))
    fraction = value.rational_within(_FRACTION_DIGITS)
    return value if fraction is None else fraction


def may_exceed(x: Real, bound: int, *, or_equal: bool = False) -> bool:
    """Whether x > bound. A formula passes unless its symbols' assumptions rule that out."""
    if isinstance(x, Value) and x.node.symbolic:
        excess = (x - bound).expr
        return (excess.is_nonnegative if or_equal else excess.is_positive) is not False
    return x >= bound if or_equal else x > bound


def required(x: Real, *conditions: Condition) -> Real:
    """x, which if it is a formula now carries these conditions as well."""
    return Argument(as_value(x), *conditions) if is_symbolic(x) else x


def read_positive(name: str, given: Any, *, position: bool = False) -> Real:
    x = read_real(name, given, position=position)
    if not may_exceed(x, 0):
        raise refusal(name, given, "must be greater than 0")
    return x if type(x) is mpq else required(x, greater(x, 0))


def read_probability(name: str, given: Any, *, position: bool = False) -> Real:
    x = read_real(name, given, position=position)
    if not (may_exceed(x, 0, or_equal=True) and may_exceed(1 - x, 0, or_equal=True)):
        raise refusal(name, given, "must lie between 0 and 1")
    return x if type(x) is mpq else required(x, at_least(x, 0), at_least(1, x))


def read_whole(name: str, given: Any, least: int | None = 0) -> Real:
    """A whole number from `least` up, or a formula that may be one."""
    x = read_real(name, given, position=True)
    may_be_whole = as_value(x).expr.is_integer is not False if is_symbolic(x) else is_whole(x)
    if not may_be_whole or (least is not None and not may_exceed(x, least, or_equal=True)):
        floor = "" if least is None else f", at least {least}"
        raise refusal(name, given, f"must be a whole number{floor}")
    return x if type(x) is mpq else required(x, whole(x), least is None or at_least(x, least))


def read_int(name: str, given: Any, least: int | None = 0) -> int:
    return int(numeric(name, read_whole(name, given, least)))


def numeric(name: str, x: Real) -> Real:
    """x, for a use that has no formula."""
    if is_symbolic(x):
        raise refusal(name, as_value(x).expr, "must be a number here, not a formula")
    return x


def read_choice(name: str, given: object, choices: Sequence[str]) -> str:
    if not isinstance(given, str) or given not in choices:
        raise refusal(name, given, f"must be one of {', '.join(map(repr, choices))}")
    return given


def deliver(x: Operand, domain: Condition = True) -> Any:
    """A result as users get it: a Value, or a SymPy expression that holds within `domain`."""
    value = restricted(x, domain)
    return value if type(value) is Deferred or not value.node.symbolic else value.expr


def held(x: Real) -> Any:
    """A parameter as users get it back: an `mpq`, a Value or a SymPy expression."""
    return x if isinstance(x, mpq) else deliver(x)


def is_array(given: object) -> bool:
    """Whether `given` holds several numbers: a sequence, an array, a column or an iterator."""
    if type(given) in _SCALARS:
        return False
    return (
        isinstance(given, Iterable)
        and not isinstance(given, (str, bytes, Mapping, set, frozenset))
        and getattr(given, "shape", None) != ()
    )


def listed(name: str, given: Any) -> list[Any]:
    """The items of an array or an iterator, whose order matters. Anything else has none."""
    check_in_order(name, given)
    if not is_array(given):
        return []
    return list(as_array(name, given)) if _has_array(given) else counted(name, given)


def _has_array(given: object) -> bool:
    return hasattr(given, "__array__") and not bridge.is_sympy(given)


def _check_nesting(name: str, given: Any) -> None:
    """NumPy would build all of a nested list before anything could be counted."""
    size = 1
    for _ in range(MOST_AXES + 1):
        if not isinstance(given, (list, tuple, range)) and getattr(given, "shape", ()) == ():
            return
        size *= range_length(given) if isinstance(given, range) else len(given)
        check_limit("entries", size, name)
        if not size:
            return
        given = next(iter(given))
    raise DomainError(f"{name} must have at most {MOST_AXES} dimensions")


def _boxed(array: Any) -> Any:
    """An array of objects with the same entries.

    NumPy's own `astype` would turn a duration into an integer, and a float32 into a double that
    prints as another decimal.
    """
    import numpy as np

    if array.dtype.kind in "biuO" or array.dtype == float:
        return array.astype(object)
    return np.fromiter(array.flat, object, array.size).reshape(array.shape)


def _with_arrays_boxed(name: str, items: Sequence[Any], depth: int = 0) -> Sequence[Any]:
    """A nested list, in which each array has been read as it would be by itself."""
    if depth > MOST_AXES or set(map(type, items)) <= _SCALARS:
        return items
    return [
        _with_arrays_boxed(name, item, depth + 1)
        if isinstance(item, (list, tuple))
        else _boxed(as_array(name, item))
        if is_array(item) and _has_array(item)
        else item
        for item in items
    ]


def as_array(name: str, given: Any) -> Any:
    """A NumPy array with the very entries given: none is converted to suit the others."""
    import numpy as np

    if isinstance(given, range):
        check_limit("entries", range_length(given), name)
        if max(abs(given.start), abs(given.stop), abs(given.step)) < 2**62:
            return np.arange(given.start, given.stop, given.step)
    if isinstance(given, Values):
        return np.array(given.tolist(), dtype=object).reshape(given.shape)
    if isinstance(given, np.ndarray) and hasattr(given, "mask") and np.ma.is_masked(given):
        first = int(np.ma.getmaskarray(given).argmax())
        raise not_a_number(entry_name(name, first, given.shape), np.ma.masked)
    if columns := frame_columns(given):
        check_limit("entries", math.prod(given.shape), name)
        parts = [as_array(name, column) for column in columns]
        is_mixed = len({part.dtype for part in parts}) > 1
        array = np.stack(list(map(_boxed, parts)) if is_mixed else parts, axis=1)
    elif _has_array(given):
        array = np.asarray(given)
    elif is_array(given):
        _check_nesting(name, given := counted(name, given))
        try:
            array = np.array(_with_arrays_boxed(name, given), dtype=object)
        except ValueError as error:
            if isinstance(error, DomainError):
                raise
            raise DomainError(f"{name} must have rows of one shape") from None
    else:
        array = np.array(given, dtype=object)
    if array.ndim > MOST_AXES:
        raise DomainError(f"{name} must have at most {MOST_AXES} dimensions")
    check_limit("entries", array.size, name)
    # A date may be a label. Where a number belongs, each is refused as it would be alone.
    return _boxed(array) if array.dtype.kind in "mM" else array


def as_integers(array: Any) -> Any | None:
    """The array in int64, if it plainly holds whole numbers of modest size."""
    import numpy as np

    if not array.size:
        return None
    if array.dtype == object and set(map(type, array.flat)) == {int}:
        array = np.array(array.tolist())
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        return None
    # Up to here, a float of this type prints as the whole number that it is.
    reach = 2 ** min(np.finfo(array.dtype).nmant, 61) if array.dtype.kind == "f" else 2**61
    if not -reach < int(array.min()) <= int(array.max()) < reach:
        return None
    whole = array.astype(np.int64)
    return whole if array.dtype.kind != "f" or (whole == array).all() else None


def as_doubles(array: Any) -> Any | None:
    """The array in float64, if each of its entries is a double."""
    is_doubles = array.dtype == float or (
        array.dtype == object and set(map(type, array.flat)) == {float}
    )
    return array.astype(float, copy=False) if is_doubles else None


def entry_name(name: str, flat_index: int, shape: tuple[int, ...]) -> str:
    """How a message names one entry of an array, such as y[2, 0]."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    index = [flat_index // stride % length for stride, length in zip(strides, shape, strict=True)]
    return f"{name}[{', '.join(map(str, index))}]"


def elementwise(
    function: Callable[..., Operand], domain: Condition = True, /, **arguments: Any
) -> Any:
    """Deliver `function` of the arguments, which it reads. Arrays among them are broadcast."""
    if not any(map(is_array, arguments.values())):
        return deliver(function(*arguments.values()), domain)
    arrays = broadcast(arguments)
    rows = zip(*[array.flat for array in arrays], strict=True)
    shape = arrays[0].shape
    return deliver_all(at_rows(function, enumerate(rows), shape), shape, domain)


def broadcast(arguments: Mapping[str, Any]) -> list[Any]:
    """The arguments as arrays of one shape."""
    import numpy as np

    check_aligned(arguments)
    arrays = [as_array(name, given) for name, given in arguments.items()]
    try:
        shape = np.broadcast_shapes(*[array.shape for array in arrays])
    except ValueError:
        shapes = ", ".join(f"{n} {a.shape}" for n, a in zip(arguments, arrays, strict=True))
        raise DomainError(f"the shapes {shapes} must broadcast together") from None
    check_limit("entries", math.prod(shape), "the result")
    return [np.broadcast_to(array, shape) for array in arrays]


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
