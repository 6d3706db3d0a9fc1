"""The tree behind a Value, and the two walks over it. Neither recurses far, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar
from zlib import crc32

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.errors import TooLarge

# Below a node of no more than this depth, plain recursion is safe, and quicker than a walk.
_SHALLOW = 12


class Node:
    """One operation: plain `data`, and the `children` that it acts on.

    `symbolic` says that a free symbol lies below, and `positive` that the sign needs no
    evaluation. Nodes are equal when their trees are. A subclass gives a `tag`, which names it
    in pickles, so neither the tag nor the layout of its data and children may change.
    """

    __slots__ = ("_best", "_reduced", "children", "data", "depth", "digest", "positive", "symbolic")
    by_tag: ClassVar[dict[str, type[Node]]] = {}
    tag: ClassVar[str]
    _tag_digest: ClassVar[int]

    def __init_subclass__(cls, tag: str = "") -> None:
        if tag:
            cls.tag, cls._tag_digest = tag, crc32(tag.encode())
            Node.by_tag[tag] = cls

    def __init__(self, data: tuple[Any, ...] = (), children: tuple[Node, ...] = ()) -> None:
        self.data = data
        self.children = children
        key, depth, symbolic = [self._tag_digest, data], 0, False
        for child in children:
            key.append(child.digest)
            symbolic |= child.symbolic
            if child.depth >= depth:
                depth = child.depth + 1
        self.digest: int = hash(tuple(key))
        self.depth: int = depth
        self.symbolic: bool = symbolic
        self.positive = self.is_plainly_positive()
        self._best: tuple[int, Enclosure] | None = None
        self._reduced: Node | None = None

    def __hash__(self) -> int:
        return self.digest

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        if self.digest != other.digest:
            return False
        pending, seen = [(self, other)], set()
        while pending:
            a, b = pending.pop()
            if a is b or (id(a), id(b)) in seen:
                continue
            if a.digest != b.digest or type(a) is not type(b) or a.data != b.data:
                return False
            if len(a.children) != len(b.children):
                return False
            seen.add((id(a), id(b)))
            pending.extend(zip(a.children, b.children, strict=True))
        return True

    def is_plainly_positive(self) -> bool:
        return False

    def enclose(self, bits: int) -> Enclosure:
        """Work out an enclosure that tightens as `bits` grows. Callers use `enclosure`."""
        raise NotImplementedError

    def fraction(self) -> Node | None:
        """The Constant that this node is, where that takes no walk. It only saves time."""
        return None

    def definition(self) -> Node | None:
        """For a named quantity, its closed form in simpler nodes."""
        return None

    def notation(self) -> Node | str:
        """For a named quantity that is left in a closed form: its formula, or a letter for it."""
        raise NotImplementedError(f"{type(self).__name__} has no closed form")

    def over(self, children: Sequence[Node]) -> Node:
        """The same operation on other children."""
        return type(self)(self.data, tuple(children))

    def reduce(self, children: Sequence[Node]) -> Node:
        """The same on reduced children, with all exact arithmetic done. May raise TooLarge."""
        return self.over(children)

    def enclosure(self, bits: int) -> Enclosure:
        """An enclosure at a working precision of `bits`. Each node keeps its best one."""
        best = self._best
        if best is None or best[0] < bits:
            if self.depth > _SHALLOW:
                self._enclose_descendants(bits)
            best = self._best = (bits, self.enclose(bits))
        return best[1] if best[0] == bits else best[1].rounded(bits)

    def _enclose_descendants(self, bits: int) -> None:
        def stale(node: Node) -> list[Node]:
            return [
                child
                for child in node.children
                if child.depth > _SHALLOW and (child._best is None or child._best[0] < bits)
            ]

        for node, _ in bottom_up(self, stale):
            if node is not self:
                node._best = (bits, node.enclose(bits))

    def reduced(self, *, strict: bool = True) -> Node:
        """This tree with names opened and exact arithmetic done: a Constant, if it is rational.

        Unless `strict`, a step that is too large is left undone, where it would raise TooLarge.
        """
        if self._reduced is not None:
            return self._reduced
        if strict and (direct := self.fraction()) is not None:
            self._reduced = None if direct is self else direct
            return direct
        opened: set[int] = set()

        def inputs(node: Node) -> Sequence[Node]:
            if node._reduced is not None:
                return ()
            try:
                definition = node.definition()
            except TooLarge:
                if strict:
                    raise
                definition = None
            if definition is None:
                return node.children
            opened.add(id(node))
            return (definition,)

        # A definition lives only as long as this walk holds it, and so does its id.
        done: dict[int, tuple[Node, Node]] = {}
        for node, sources in bottom_up(self, inputs):
            parts = [done[id(source)][1] for source in sources]
            if node._reduced is not None:
                result = node._reduced
            elif id(node) in opened:
                result = parts[0]
            else:
                try:
                    result = node.reduce(parts)
                except TooLarge:
                    if strict:
                        raise
                    result = node.over(parts)
            if strict and result is not node:
                node._reduced = result
            done[id(node)] = (node, result)
        return result


def bottom_up(
    root: Node, inputs: Callable[[Node], Sequence[Node]] = lambda node: node.children
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each node once, with its inputs, after all of them."""
    sources = inputs(root)
    stack = [(root, sources, iter(sources))]
    seen = {id(root)}
    while stack:
        node, sources, remaining = stack[-1]
        for source in remaining:
            if id(source) not in seen:
                seen.add(id(source))
                below = inputs(source)
                stack.append((source, below, iter(below)))
                break
        else:
            stack.pop()
            yield node, sources
