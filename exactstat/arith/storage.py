"""Pickles that outlive the layout of the code.

A pickle names only the two `load_` functions of this module, a format version, and tags.
"""

from __future__ import annotations

import sys
from typing import Any, ClassVar

from exactstat.arith import bridge
from exactstat.arith.errors import ExactStatError
from exactstat.arith.tree.node import Node, bottom_up

FORMAT = 1

Records = list[tuple[str, tuple[Any, ...], tuple[int, ...]]]


class Stored:
    """An object that is made again by calling its class with `_arguments()`.

    A subclass gives the `tag` that names it in pickles.
    """

    __slots__ = ()
    _by_tag: ClassVar[dict[str, type[Stored]]] = {}
    _tag: ClassVar[str]

    def __init_subclass__(cls, tag: str = "") -> None:
        if tag:
            cls._tag = tag
            Stored._by_tag[tag] = cls

    def _arguments(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _repr_latex_(self) -> str | None:
        return bridge.notebook_latex(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_object, (FORMAT, self._tag, self._arguments())


class FlatTree:
    """Pickles as a flat list, and comes back as the tree. A linked one would overflow pickle."""

    def __init__(self, root: Node) -> None:
        self.root = root

    def __reduce__(self) -> tuple[Any, ...]:
        places: dict[int, int] = {}
        records: Records = []
        for node, children in bottom_up(self.root):
            places[id(node)] = len(records)
            records.append((node.tag, node.data, tuple(places[id(child)] for child in children)))
        return load_tree, (FORMAT, records)


def _check_format(version: int) -> None:
    if version > FORMAT:
        raise ExactStatError(f"this pickle has format {version}: it needs a newer exactstat")


def load_object(version: int, tag: str, arguments: tuple[Any, ...]) -> Stored:
    _check_format(version)
    if tag not in Stored._by_tag:
        # A class that loads on use has a public name as its tag.
        getattr(sys.modules["exactstat"], tag)
    return Stored._by_tag[tag](*arguments)


def load_tree(version: int, records: Records) -> Node:
    _check_format(version)
    nodes: list[Node] = []
    for tag, data, children in records:
        nodes.append(Node.by_tag[tag](data, tuple(nodes[place] for place in children)))
    return nodes[-1]
