"""The mutations, by topic. Each makes one error bound false.

Each module's `KILLED_BY` lists its mutations under the test files that should notice them. A test
file goes by its name, in whichever folder it is. A bound has slack, so most rows take a whole term
away.

Copy a new pattern from the source, and widen it, or add `beside`, until no other code has its
shape. Then it is found under any names, and cannot drift to other code when its own is rewritten.
"""

from typing import NamedTuple

from tests.mutations.matcher import Mutation
from tests.mutations.rows import (
    derivatives,
    distances,
    doubles,
    enclosures,
    families,
    identities,
    mnb,
    narrow,
    orders,
    series,
    special,
    survival,
)


class Row(NamedTuple):
    topic: str
    mutation: Mutation
    tests: tuple[str, ...]


TOPICS = [
    enclosures,
    doubles,
    series,
    orders,
    mnb,
    distances,
    survival,
    families,
    narrow,
    special,
    derivatives,
    identities,
]
ROWS = [
    Row(module.__name__.rpartition(".")[2], mutation, tests)
    for module in TOPICS
    for tests, mutations in module.KILLED_BY.items()
    for mutation in mutations
]
