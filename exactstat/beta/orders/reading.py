"""Orders as users write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms, counted
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.beta.orders.order import Order, Pair, generated

_FORMS = "must be a text such as 'a < b < c' or 'a < b, a < c', or a list of (lower, higher) pairs"
_SIGN = re.compile(r"(?<!\s)\s*(<=|>=|[<>≤≥,;]|$)\s*")
_MOST_LISTED = 12


def _plain(text: str) -> str:
    """An accent can be typed in two ways."""
    return unicodedata.normalize("NFC", text).strip()


class _Labels:
    def __init__(self, labels: Sequence[Hashable]) -> None:
        self.labels = labels
        self.by_text: dict[str, list[int]] = {}
        for i, label in enumerate(labels):
            self.by_text.setdefault(_plain(str(label)), []).append(i)
            # One missing value makes pandas read a column of whole numbers as floats.
            if isinstance(label, float) and label.is_integer():
                self.by_text.setdefault(f"{label:.0f}", []).append(i)

    def of_text(self, text: str) -> int:
        found = self.by_text.get(_plain(text), [])
        if len(found) == 1:
            return found[0]
        if found:
            both = " or ".join(repr(self.labels[i]) for i in found)
            raise DomainError(
                f"the order names {shown(text)}, which may be {both}: give it as pairs"
            )
        listed = ", ".join(repr(str(label)) for label in self.labels[:_MOST_LISTED])
        more = ", …" * (len(self.labels) > _MOST_LISTED)
        raise DomainError(
            f"the order names {shown(text)}, which is not among the labels {listed}{more}"
        )

    def of_label(self, label: object) -> int:
        if isinstance(label, Hashable) and label in self.labels:
            return self.labels.index(label)
        return self.of_text(str(label))


def _pairs_of_text(order: str, labels: _Labels) -> Iterator[Pair]:
    # A label may hold a sign, as "<50" does, so the longest one that fits is taken.
    known = sorted(filter(None, labels.by_text), key=len, reverse=True)
    text, at = _plain(order), 0
    chains: list[list[tuple[int, str]]] = [[]]
    while at < len(text):
        ends = (at + len(name) for name in known if text.startswith(name, at))
        sign = next(filter(None, (_SIGN.match(text, end) for end in ends)), None)
        sign = sign or _SIGN.search(text, at)
        if sign is None or sign.start() == at:
            raise refusal("order", order, _FORMS)
        chains[-1].append((labels.of_text(text[at : sign.start()]), sign[1]))
        if sign[1] in ("", ",", ";"):
            chains.append([])
        at = sign.end()
    if chains.pop() or not chains or min(map(len, chains)) < 2:
        raise refusal("order", order, _FORMS)
    for chain in chains:
        for (i, between), (j, _) in pairwise(chain):
            yield (i, j) if between[0] in "<≤" else (j, i)


def _pairs_of_list(order: Any, labels: _Labels) -> Iterator[Pair]:
    if not isinstance(order, Iterable) or isinstance(order, (Mapping, bytes)):
        raise refusal("order", order, _FORMS)
    for k, pair in enumerate(order):
        ordered = isinstance(pair, Iterable) and not isinstance(pair, (str, set, frozenset))
        ends = list(pair) if ordered else []
        if len(ends) != 2:
            raise refusal(f"order[{k}]", pair, "must be a pair of labels, the lower one first")
        yield labels.of_label(ends[0]), labels.of_label(ends[1])


def read_order(order: Any, labels: Iterable[Hashable]) -> Order:
    """Read a text such as "a < b < c, a < d", or a list of (lower, higher) pairs of labels."""
    names = tuple(labels)
    check_terms(len(names) ** 3 // 4, what=f"an order on {len(names):,} labels")
    if isinstance(order, Order):
        order = [(order.labels[i], order.labels[j]) for i, j in order.covers]
    read = _pairs_of_text if isinstance(order, str) else _pairs_of_list
    pairs = counted("order", read(order, _Labels(names)))
    graph: TopologicalSorter[int] = TopologicalSorter()
    for i, j in pairs:
        graph.add(j, i)
    try:
        graph.prepare()
    except CycleError as error:
        ring = error.args[1][1:]
        first = ring.index(min(ring))
        cycle = " < ".join(str(names[i]) for i in ring[first:] + ring[: first + 1])
        raise DomainError(f"the order has a cycle: {cycle}") from None
    return generated(names, pairs)
