"""Columns of data from lists, arrays or pandas. An error names the row."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import as_array, as_integers, is_array
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal


def read_column(name: str, given: Any) -> Any:
    """A one-dimensional NumPy array of the entries as given."""
    if not is_array(given):
        raise refusal(name, given, "must be a list, an array or a column")
    array = as_array(name, given)
    if array.ndim != 1:
        raise DomainError(f"{name} has the shape {array.shape}: it must have one dimension")
    return array


def read_wholes(name: str, given: Any) -> Any:
    """Whole numbers from 0 up: an int64 array, or one of Python integers."""
    import numpy as np

    array = read_column(name, given)
    whole = as_integers(array)
    if whole is not None and whole.min() >= 0:
        return whole
    return np.array([read_int(f"{name}[{i}]", x) for i, x in enumerate(array)], dtype=object)


def read_events(name: str, given: Any) -> Any:
    """A boolean array from 1 and 0, or True and False."""
    import numpy as np

    array = read_column(name, given)
    if array.dtype == bool or (array.dtype == object and set(map(type, array)) == {bool}):
        return array.astype(bool)
    codes = as_integers(array)
    if codes is None:
        codes = np.array([_code(f"{name}[{i}]", x) for i, x in enumerate(array)], dtype=object)
    wrong = (codes != 0) & (codes != 1)
    if wrong.any():
        row = int(wrong.argmax())
        rule = "must be 1 for an event or 0 for a censored value"
        if set(codes.tolist()) <= {1, 2}:
            rule += f"; if 1 is censored and 2 an event, as R allows, pass {name} == 2"
        raise refusal(f"{name}[{row}]", array[row], rule)
    return codes == 1


def _code(name: str, given: Any) -> int:
    import numpy as np

    try:
        return int(given) if isinstance(given, np.bool_) else read_int(name, given, None)
    except DomainError:
        raise refusal(name, given, "must be 1 for an event or 0 for a censored value") from None


def same_length(**columns: Sized | None) -> None:
    (first, size), *others = [(k, len(v)) for k, v in columns.items() if v is not None]
    for name, length in others:
        if length != size:
            raise DomainError(f"{name} has {length} entries: it must match the {size} of {first}")
