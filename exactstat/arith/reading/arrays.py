"""Users' arguments that hold several numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_limit, counted, range_length
from exactstat.arith.reading.frames import check_aligned, check_in_order, frame_columns
from exactstat.arith.reading.numbers import not_a_number
from exactstat.arith.storage import Stored
from exactstat.arith.tree.value import Value

MOST_AXES = 30
_SCALARS = frozenset([float, Fraction, int, str, mpq, Value])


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
    if isinstance(given, Stored) and _has_array(given):  # Values, whose entries NumPy would round
        return np.array(given, dtype=object)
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


def as_exact_doubles(array: Any) -> Any | None:
    """The same, where a whole number below 2^53 may also stand for its double."""
    if array.dtype == object and set(map(type, array.flat)) <= {int, float}:
        is_exact = all([type(x) is float or abs(x) < 2**53 for x in array.flat])
    else:
        is_exact = array.dtype.kind in "iu" and (abs(array.astype(float)) < 2**53).all()
    return array.astype(float) if is_exact else as_doubles(array)


def entry_name(name: str, flat_index: int, shape: tuple[int, ...]) -> str:
    """How a message names one entry of an array, such as y[2, 0]."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    index = [flat_index // stride % length for stride, length in zip(strides, shape, strict=True)]
    return f"{name}[{', '.join(map(str, index))}]"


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
