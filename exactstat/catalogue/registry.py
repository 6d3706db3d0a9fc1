"""A mapping of named entries, each built when it is first asked for."""

from __future__ import annotations

import difflib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import shown

Entry = TypeVar("Entry")

OH = "Oh, Bayesian Estimation of Uniformly Stochastically Ordered Distributions with Square Loss"
TALK = "Peng and Rayner, Efficient Inference in the Mixture of Negative Binomial Distributions"
OURS = "exactstat, as an addition to the two works"


class UnknownName(DomainError, KeyError):
    """No entry has this name."""

    __str__ = DomainError.__str__  # KeyError would put the message in quotes


class Catalogue(Mapping[str, Entry]):
    """The entries that users find as `exactstat.<attribute>`."""

    def __init__(self, attribute: str) -> None:
        self._attribute = attribute
        self.topics: dict[str, str] = {}
        self._builders: dict[str, Callable[[], Entry]] = {}

    def section(self, topic: str) -> Callable[[Callable[[str], Entry]], Callable[[], Entry]]:
        """A decorator that enters what a function gives for its own name, spelt with hyphens."""

        def enter(build: Callable[[str], Entry]) -> Callable[[], Entry]:
            name = build.__name__.replace("_", "-")
            self.topics[name], self._builders[name] = topic, cache(lambda: build(name))
            return self._builders[name]

        return enter

    def __getitem__(self, name: str) -> Entry:
        if name not in self._builders:
            near = difflib.get_close_matches(str(name), self, cutoff=0.5)
            hint = f"; the nearest are {', '.join(near)}" if near else ""
            raise UnknownName(f"name = {shown(name)}: must be one of the {self._attribute}{hint}")
        return self._builders[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)

    def __repr__(self) -> str:
        return f"<{len(self)} {self._attribute}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Only public names go into a pickle, and opening it imports the catalogue.
        return pkgutil.resolve_name, (f"exactstat:{self._attribute}",)
