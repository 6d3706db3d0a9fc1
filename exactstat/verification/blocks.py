"""Many cases of plain numbers, held as columns. A Case is made only when one is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arrays import as_exact_doubles
from exactstat.verification.cases import Case, numbered, own_id

# So many cases share the fixed cost of a pass through NumPy.
BLOCK_LENGTH = 1 << 14


@dataclass(frozen=True)
class Block(Sequence[Case]):
    """`doubles` has a row for each argument, and `whole` marks those that are passed as ints.

    `numbers` counts the cases of a stream from 1. Cases that were drawn have `kinds`, which are
    indices into `names`.
    """

    doubles: Any
    whole: Any
    numbers: range
    kinds: Any = None
    names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            kinds = None if self.kinds is None else self.kinds[i]
            return Block(self.doubles[:, i], self.whole[:, i], self.numbers[i], kinds, self.names)
        number, pairs = (
            self.numbers[i],
            zip(self.doubles[:, i].tolist(), self.whole[:, i].tolist(), strict=True),
        )
        arguments = tuple([int(x) if is_whole else x for x, is_whole in pairs])
        if self.kinds is None:
            return Case(own_id(number), "own", arguments)
        return numbered(self.names[self.kinds[i]], arguments, number)

    def as_floats(self) -> Block:
        """With every argument passed as a float."""
        return replace(self, whole=self.whole & False)


class Blocks(Iterator[Case]):
    """A stream of cases, which can also hand over what is left of it in blocks."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._later = iter(blocks)
        self._block: Any = ()
        self._done = 0

    @default_environment()  # cases are drawn and named on demand
    def peek(self) -> Case | None:
        """The next case, which stays in the stream."""
        if self._done == len(self._block):
            self._block, self._done = next(filter(len, self._later), ()), 0
        return self._block[self._done] if self._block else None

    def __next__(self) -> Case:
        if (case := self.peek()) is None:
            raise StopIteration
        self._done += 1
        return case

    def rest(self) -> Iterator[Block]:
        begun, self._done = self._block[self._done :], len(self._block)
        return filter(len, chain([begun], self._later))

    def first(self, count: int) -> Blocks:
        def cut(left: int) -> Iterator[Block]:
            blocks = self.rest()
            while left > 0 and (block := next(blocks, None)):
                yield block[:left]
                left -= len(block)

        return Blocks(cut(count))


def blocks_of(cases: Any, count: int) -> Iterator[Block] | None:
    """A stream, or a NumPy array with `count` numbers to a row, in blocks. None for other cases."""
    if isinstance(cases, Blocks):
        first = cases.peek()
        return cases.rest() if first and len(first.arguments) == count else None
    if type(cases).__name__ != "ndarray" or cases.shape[1:] != (count,) or cases.dtype == object:
        return None
    import numpy as np

    if (doubles := as_exact_doubles(cases)) is None or not np.isfinite(doubles).all():
        return None
    whole = np.broadcast_to(cases.dtype != float, doubles.shape)
    every = Block(doubles.T, whole.T, range(1, len(cases) + 1))
    return (every[i : i + BLOCK_LENGTH] for i in range(0, len(every), BLOCK_LENGTH))


def columns_of(cases: Sequence[Case]) -> Any | None:
    """A row of doubles for each argument, or None unless they hold every number exactly."""
    import numpy as np

    if isinstance(cases, Block):
        return cases.doubles
    rows = np.array([case.arguments for case in cases], dtype=object)
    doubles = as_exact_doubles(rows) if rows.ndim == 2 else None
    return None if doubles is None else doubles.T
