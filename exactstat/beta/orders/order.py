"""Partial orders. A set of variables is a bit mask."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import current_limits

Pair = tuple[int, int]
# For each down-set in turn, from the empty one: its mask, and (i, the place of the set without i)
# for each maximal i.
Lattice = tuple[tuple[int, tuple[Pair, ...]], ...]

# A down-set costs at least this many terms.
_TERMS_OF_A_DOWN_SET = 1000


def members(mask: int) -> list[int]:
    return [i for i, digit in enumerate(bin(mask)[:1:-1]) if digit == "1"]


class Branch(NamedTuple):
    """A cover of a tree, from its end further from the root, which may be `below` or not."""

    child: int
    parent: int
    below: bool


class Order(NamedTuple):
    """u_i <= u_j for each (i, j) of `pairs`, which are sorted and transitively closed.

    `covers` are the pairs that no others imply, and `mentioned` the indices that were named.
    """

    labels: tuple[Hashable, ...]
    pairs: tuple[Pair, ...]
    covers: tuple[Pair, ...]
    mentioned: tuple[int, ...]

    def chains(self) -> list[list[int]]:
        """Rising chains that hold each of the covers once."""
        chains: list[list[int]] = []
        depth = {j: sum(j == k for _, k in self.pairs) for j in self.mentioned}
        for i, j in sorted(self.covers, key=lambda pair: depth[pair[0]]):
            chain = next((chain for chain in chains if chain[-1] == i), None)
            if chain is None:
                chains.append([i, j])
            else:
                chain.append(j)
        return chains

    def __str__(self) -> str:
        return ", ".join(" < ".join(str(self.labels[i]) for i in chain) for chain in self.chains())

    def __repr__(self) -> str:
        return f"Order({str(self)!r})"

    def down_sets(self) -> tuple[int, ...]:
        """Each set that holds all that is below its members, by increasing size."""
        return tuple([mask for mask, _ in self.lattice()])

    def lattice(self) -> Lattice:
        most = current_limits().terms // _TERMS_OF_A_DOWN_SET
        lattice = _lattice(len(self.labels), self.covers, most)
        if lattice is None:
            text = str(self)
            raise TooLarge(
                f"the order {text if len(text) < 80 else text[:76] + ' …'!r} has more than "
                f"{most:,} down-sets, a thousandth of the limit on terms; "
                "exactstat.limits(terms=...) changes it"
            )
        return lattice

    def layers(self) -> list[list[Branch]]:
        """For covers that form a tree, its leaves, taken off layer by layer down to a root."""
        neighbours: dict[int, dict[int, bool]] = {i: {} for i in self.mentioned}
        for i, j in self.covers:
            neighbours[i][j], neighbours[j][i] = True, False
        layers = []
        while len(neighbours) > 1:
            leaves = [i for i, others in neighbours.items() if len(others) == 1]
            layer = [Branch(i, *neighbours.pop(i).popitem()) for i in leaves[: len(neighbours) - 1]]
            for child, parent, _ in layer:
                del neighbours[parent][child]
            layers.append(layer)
        return layers

    def reversed(self) -> Order:
        """The order of the variables 1 - u."""
        return generated(self.labels, tuple([(j, i) for i, j in self.covers]))

    def among(self, indices: Sequence[int]) -> Order:
        """The order on some of the variables, which are numbered afresh."""
        place = {i: k for k, i in enumerate(indices)}
        given = self.covers if len(place) == len(self.labels) else self.pairs
        kept = [(place[i], place[j]) for i, j in given if i in place and j in place]
        return generated(tuple([self.labels[i] for i in indices]), tuple(kept))

    def components(self) -> list[list[int]]:
        """The indices of each connected part."""
        parts = [[i] for i in range(len(self.labels))]
        for i, j in self.covers:
            if parts[i] is not parts[j]:
                small, large = sorted([parts[i], parts[j]], key=len)
                large += small
                for k in small:
                    parts[k] = large
        return [sorted(part) for part in {id(part): part for part in parts}.values()]


def generated(labels: tuple[Hashable, ...], pairs: Iterable[Pair]) -> Order:
    """The order that `pairs` imply. They must hold no cycle."""
    return Order(labels, *_closure(len(labels), tuple(pairs)))


def numbered(size: int, pairs: Iterable[Pair]) -> Order:
    return generated(tuple(range(size)), pairs)


def star(size: int, top: int) -> Order:
    """One variable above all the others."""
    return numbered(size, [(i, top) for i in range(size) if i != top])


@lru_cache(maxsize=256)
def _closure(
    size: int, given: tuple[Pair, ...]
) -> tuple[tuple[Pair, ...], tuple[Pair, ...], tuple[int, ...]]:
    above = [0] * size
    for i, j in given:
        above[i] |= 1 << j
    named = sorted({i for pair in given for i in pair})
    for k in named:
        bit, higher = 1 << k, above[k]
        above = [mask | higher if mask & bit else mask for mask in above]
    pairs = [(i, j) for i in named for j in members(above[i])]
    implied = [0] * size
    for i, j in given:
        implied[i] |= above[j]
    covers = sorted({(i, j) for i, j in given if not implied[i] >> j & 1})
    return tuple(pairs), tuple(covers), tuple(named)


@lru_cache(maxsize=32)
def _lattice(size: int, covers: tuple[Pair, ...], most: int) -> Lattice | None:
    below = [0] * size
    for i, j in covers:
        below[j] |= 1 << i
    masks, everything = [0], (1 << size) - 1
    steps: dict[int, list[Pair]] = {0: []}
    for place, mask in enumerate(masks):
        rest = everything ^ mask
        free = [i for i in members(rest) if not below[i] & rest]
        # Any choice of the free variables may join the set.
        if max(len(masks), 1 << len(free)) > most:
            return None
        for i in free:
            larger = mask | 1 << i
            if larger not in steps:
                masks.append(larger)
            steps.setdefault(larger, []).append((i, place))
    return tuple([(mask, tuple(steps[mask])) for mask in masks])
