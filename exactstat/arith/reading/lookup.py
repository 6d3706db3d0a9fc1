"""Indexed data in a formula: the entry that A[i] or A[i, j] means."""

from __future__ import annotations

from typing import Any

from exactstat.arith.reading.frames import is_pandas, position_of


def entry_at(name: str, data: Any, keys: tuple[Any, ...]) -> Any:
    """The entry of a sequence, array, mapping or pandas object. Raises LookupError if none."""
    if is_pandas(data, "DataFrame"):
        if len(keys) != 2:
            raise IndexError
        row, column = (position_of(name, *pair) for pair in zip(data.axes, keys, strict=True))
        return data.iat[row, column]
    if is_pandas(data, "Series") and data.index.nlevels == 1:
        entry = data.iloc[position_of(name, data.index, keys[0])]
    elif hasattr(data, "keys"):
        if len(keys) > 1 and keys in data:
            return data[keys]
        entry = data[keys[0]]
    else:
        together = len(getattr(data, "shape", ())) == len(keys)
        # A negative index must not count from the end.
        if isinstance(data, str) or not all(
            type(key) is int and key >= 0 for key in (keys if together else keys[:1])
        ):
            raise IndexError
        if together and len(keys) > 1:
            return data[keys]
        entry = data[keys[0]]
    return entry_at(name, entry, keys[1:]) if len(keys) > 1 else entry
