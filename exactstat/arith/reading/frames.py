"""pandas' objects, whose labels and column types NumPy's view of them would lose.

pandas is never imported here: nobody holds a Series before it is.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from exactstat.arith.errors import DomainError


def is_pandas(given: object, kind: str) -> bool:
    """Whether `given` is a pandas "Series" or "DataFrame"."""
    return isinstance(given, getattr(sys.modules.get("pandas"), kind, ()))


def frame_columns(given: Any) -> list[Any] | None:
    """The columns of a data frame, of pandas or of another library. Anything else has none."""
    if is_pandas(given, "DataFrame"):
        return [column for _, column in given.items()]
    is_frame = hasattr(given, "columns") and len(getattr(given, "shape", ())) == 2
    return (
        [given[name] for name in getattr(given, "column_names", given.columns)]
        if is_frame
        else None
    )


def _disagree(labels: Any, other: Any) -> bool:
    """Whether two axes of one length share a label that they have at different positions."""
    if len(labels) != len(other) or labels.equals(other):
        return False
    labels, other = (x.to_flat_index().astype(object) for x in (labels, other))
    return bool((labels.isin(other) & (labels != other)).any())


def _has_labels(given: Any) -> bool:
    return is_pandas(given, "Series") or is_pandas(given, "DataFrame")


def pandas_copies(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that have labels, for a later `check_aligned`."""
    return {name: x.copy(deep=False) for name, x in arguments.items() if _has_labels(x)}


def check_aligned(arguments: Mapping[str, Any]) -> None:
    """Refuse arguments that pandas would pair up by label, and NumPy otherwise, by position."""
    axes = [
        (name, place, labels)
        for name, given in arguments.items()
        if _has_labels(given)
        for place, labels in enumerate(reversed(given.axes))
    ]
    for i, (name, place, labels) in enumerate(axes):
        for first, own_place, own in axes[:i]:
            if place == own_place and _disagree(labels, own):
                raise DomainError(
                    f"{name} has labels of {first} in another order or place, so it is not clear "
                    "which entries belong together: take both from one DataFrame to pair them by "
                    "label, or use .to_numpy() to pair them by position"
                )


def check_in_order(name: str, given: Any) -> None:
    """Refuse a Series whose order matters, if its labels are its positions in another order."""
    labels = list(given.index) if is_pandas(given, "Series") else []
    if labels != (positions := list(range(len(labels)))) and set(labels) == set(positions):
        raise DomainError(
            f"{name} is labelled 0, 1, 2, … in another order than its entries stand: use "
            ".sort_index() to read it by label, or .to_numpy() to read it by position"
        )


def position_of(name: str, labels: Any, key: Any) -> int:
    """The entry that a number means along a labelled axis, or LookupError if it means none.

    Among labels that are numbers it is a label, unless it is also another entry's position. Among
    any others it is a position.
    """
    is_position = type(key) is int and 0 <= key < len(labels)
    if labels.inferred_type in ("string", "datetime64", "period", "timedelta64") and is_position:
        return int(key)
    (places,) = (labels == key).nonzero()
    if is_position and places.tolist() != [key]:
        raise DomainError(
            f"{name} has the label {labels[key]} at position {key}, so the index {key} is "
            "ambiguous: use .to_dict() to read it by label, or .to_numpy() to read it by position"
        )
    if len(places) > 1:
        raise DomainError(f"{name} has the label {key} more than once")
    return int(places[0])
