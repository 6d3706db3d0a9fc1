"""Drawing random cases a block at a time, by the functions that draw one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any
from zlib import crc32

import numpy as np

from exactstat.verification.blocks import BLOCK_LENGTH, Block
from exactstat.verification.cases import LARGEST_INT, Draws, Kind

# Doubles hold these exactly.
_TENS = np.array([float(10**n) for n in range(23)])
# Each kind has a fixed cost, which a long run spreads over so many blocks.
_MOST_BLOCKS = 8


class ArrayDraws(Draws):
    """Each draw is an array of `size` doubles. NaN marks an entry that is left out."""

    def __init__(self, seed: str) -> None:
        # NumPy keeps the streams of this older generator stable.
        self.state = np.random.RandomState(crc32(seed.encode()))
        self.size = 0

    def uniform(self) -> Any:
        return self.state.random_sample(self.size)

    def round(self, x: Any, places: Any = None) -> Any:
        if places is None:
            return np.rint(x)
        x, places = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(places, dtype=int))
        up, down = _TENS[places.clip(0, 22)], _TENS[(-places).clip(0, 22)]
        scaled = x * up / down
        result = np.where(abs(scaled) < 2**52, np.rint(scaled) / up * down, x)
        if (far := abs(places) > 22).any():
            result[far] = list(map(round, x[far].tolist(), places[far].tolist()))
        return result

    def digits(self, x: Any, count: Any) -> Any:
        return self.round(x, count - 1 - np.floor(np.log10(np.where(abs(x) > 0, abs(x), 1))))

    def where(self, condition: Any, one: Any, other: Any) -> Any:
        return np.where(condition, one, other)

    def choice(self, options: Sequence[Any]) -> Any:
        return np.choose((len(options) * self.uniform()).astype(int), options)

    def tidied(self, x: Any) -> Any:
        return x


@np.errstate(all="ignore")
def _drawn(kinds: Sequence[Kind], draws: ArrayDraws, length: int) -> tuple[Any, Any]:
    """About `length` cases in shuffled order, as a row for each argument, and their kinds."""
    total, parts = sum([kind.drawn for kind in kinds]), []
    for kind in kinds:
        draws.size = -(-length * kind.drawn // total)
        draws.integral = draws.uniform() < 0.5
        arguments: Any = (kind.unchecked or kind.draw)(draws)  # type: ignore[misc]
        parts.append(np.array([np.broadcast_to(x, draws.size) for x in arguments], dtype=float))
    doubles = np.hstack(parts)
    indices = np.repeat(np.arange(len(kinds)), [x.shape[1] for x in parts])
    order = draws.state.permutation(np.flatnonzero(np.isfinite(doubles).all(axis=0)))
    return doubles[:, order], indices[order]


def random_blocks(every: Sequence[Kind], seed: int) -> Iterator[Block]:
    """An endless stream, in which each kind has the share that it has of the default cases."""
    kinds = [kind for kind in every if kind.draw]
    names, draws, done = [kind.name for kind in kinds], ArrayDraws(f"random {seed}"), 0
    for turn in count(1):
        # A tenth more makes up for those that are left out, as a rule.
        doubles, indices = _drawn(kinds, draws, min(turn, _MOST_BLOCKS) * BLOCK_LENGTH * 11 // 10)
        whole = (doubles == np.rint(doubles)) & (abs(doubles) <= LARGEST_INT)
        drawn = Block(doubles, whole, range(done + 1, done + 1 + len(indices)), indices, names)
        for end in range(BLOCK_LENGTH, len(drawn) + 1, BLOCK_LENGTH):
            yield drawn[end - BLOCK_LENGTH : end]
            done += BLOCK_LENGTH
