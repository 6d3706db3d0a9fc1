"""Values that try a quick enclosure first, and build their trees only if they must."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.environment import default_environment, unusual_mode
from exactstat.arith.storage import Stored
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.refine import FIRST_GUARD_BITS, Answer
from exactstat.arith.tree.value import Value


class Deferred(Value):
    """The number `plainly(key)`. `quickly(key, bits)` encloses it, or gives None."""

    __slots__ = ("_key", "_plain", "_plainly", "_quickly")

    def __init__(
        self,
        plainly: Callable[[Any], Value],
        quickly: Callable[[Any, int], Enclosure | None],
        key: Any,
    ) -> None:
        self._plainly, self._quickly, self._key = plainly, quickly, key
        self._plain: Value | None = None

    def _built(self) -> Value:
        if self._plain is None:
            self._plain = self._plainly(self._key)
        return self._plain

    @property
    def node(self) -> Node:
        return self._built().node

    def _decide(
        self,
        bits: int,
        enclosed: Callable[[Enclosure], Answer | None],
        exact: Callable[[mpq | float], Answer],
    ) -> Answer:
        with_default = default_environment()(self._tried) if unusual_mode() else self._tried
        answer = with_default(bits, enclosed)
        return self._built()._decide(bits, enclosed, exact) if answer is None else answer

    def _tried(self, bits: int, enclosed: Callable[[Enclosure], Answer | None]) -> Answer | None:
        enclosure = self._quickly(self._key, bits + FIRST_GUARD_BITS)
        return None if enclosure is None else enclosed(enclosure)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stored.__reduce__(Value(self.node))
