"""Where an array of laws gets its laws, by their indices: from a list, or from rows of doubles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import as_integers
from exactstat.arith.reading.rows import Rows
from exactstat.distributions.law import Law


class Built(NamedTuple):
    laws: Sequence[Any]

    def one(self, i: int) -> Any:
        return self.laws[i]

    def many(self, picks: Any) -> Any:
        raise Imprecise

    def columns(self, picks: Any) -> dict[str, Any]:
        raise Imprecise


class OnDemand(NamedTuple):
    """The column of a parameter that is itself a law holds indices into its `inner` source."""

    family: type[Law]
    rows: Rows
    inner: Mapping[str, Built | OnDemand]

    def one(self, i: int) -> Any:
        given = self.rows.one(i)
        return self.family(**given | {k: x.one(int(given[k])) for k, x in self.inner.items()})

    def many(self, picks: Any) -> Any:
        """One law whose parameters are Estimates."""
        inner = {k: x.many(self.rows.columns[k][picks].astype(int)) for k, x in self.inner.items()}
        return self.family(**self.rows.many(picks) | inner)

    def takes_every_row(self) -> bool:
        """The first law checks the arguments that are fixed, and one of all the rows the rest."""
        import numpy as np

        with suppress(DomainError, Imprecise), np.errstate(all="ignore"):
            return not (self.one(0)._symbolic or self.many(slice(None))._symbolic)
        return False

    def columns(self, picks: Any) -> dict[str, Any]:
        """The numbers that vary, by name."""
        found = {name: x[picks] for name, x in self.rows.columns.items()}
        found |= {name: whole for name, x in found.items() if (whole := as_integers(x)) is not None}
        for name, source in self.inner.items():
            found |= source.columns(found.pop(name))
        return found
