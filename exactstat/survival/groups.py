"""Groups by their labels: finding one, reading something for each, and their order."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.frames import check_aligned
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.beta.orders import Order, read_order

Labels = Sequence[Hashable]


def listed(labels: Labels) -> str:
    return ", ".join([*map(shown, labels[:8]), *["…"] * (len(labels) > 8)])


def place_of(labels: Labels, label: Any, name: str = "group") -> int:
    """The index of a label. As in an order, a number may be given as its text."""
    for key in (lambda x: x, str):
        if isinstance(label, Hashable) and key(label) in (keys := list(map(key, labels))):
            return keys.index(key(label))
    raise refusal(name, label, f"must be one of the groups {listed(labels)}")


def for_each_group(name: str, given: Any, labels: Labels) -> list[Any]:
    """The entries of a mapping that has one for each label."""
    if not isinstance(given, Mapping):
        raise refusal(name, given, f"must be a dict with the keys {listed(labels)}")
    entries = {place_of(labels, key, f"a key of {name}"): entry for key, entry in given.items()}
    if missing := [label for i, label in enumerate(labels) if i not in entries]:
        raise DomainError(f"{name} has no entry for the group {listed(missing)}")
    check_aligned({f"{name}[{shown(labels[i])}]": entry for i, entry in entries.items()})
    return [entries[i] for i in range(len(labels))]


def read_group_order(order: Any, labels: Labels) -> Order:
    """An order on the groups. Those that it does not name are free, and None names none."""
    is_empty = order is None or (isinstance(order, str) and not order.strip())
    return read_order([] if is_empty else order, labels)


def as_pairs(order: Order) -> list[tuple[Any, Any]]:
    """The order as (shorter, longer) labels, from which it can be read again."""
    return [(order.labels[i], order.labels[j]) for i, j in order.covers]
