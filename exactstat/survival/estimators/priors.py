"""The forms that the `prior` of a fit may take."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import may_exceed
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.columns import read_column
from exactstat.arith.reading.domains import read_positive
from exactstat.arith.reading.numbers import shown
from exactstat.arith.tree.functions import Real
from exactstat.survival.groups import Labels, for_each_group
from exactstat.survival.measure import BaseMeasure
from exactstat.survival.times import as_text


def weighs_time_zero(prior: Any) -> bool:
    """Whether a cell that holds the time 0 alone would have a positive weight."""
    parts = prior.values() if isinstance(prior, Mapping) else [prior]
    return all(may_exceed(x._of_cells([mpq(0)])[0], 0) for x in parts if isinstance(x, BaseMeasure))


def _weights(name: str, prior: Any, cuts: Sequence[Real]) -> list[Real]:
    k = len(cuts) + 1
    if isinstance(prior, BaseMeasure):
        weights = prior._of_cells(cuts)
        for j, weight in enumerate(weights):
            if not may_exceed(weight, 0):
                cell = f"up to {as_text(cuts[j])}" if j < k - 1 else f"after {as_text(cuts[-1])}"
                raise DomainError(
                    f"{name} gives no weight to the cell {cell}: its cdf must rise in every cell"
                )
        return weights
    if not is_array(prior):
        return [mpq(1, k) if prior is None else read_positive(name, prior)] * k
    entries = read_column(name, prior)
    if len(entries) != k:
        raise DomainError(
            f"{name} has {len(entries)} weights: it must have one for each of the {k} cells, "
            f"which the cuts {', '.join(map(as_text, cuts))} make"
        )
    return [read_positive(f"{name}[{j}]", weight) for j, weight in enumerate(entries)]


def prior_weights(prior: Any, labels: Labels, cuts: Sequence[Real]) -> dict[Hashable, list[Real]]:
    """Each group's k weights."""
    if not isinstance(prior, Mapping):
        return dict.fromkeys(labels, _weights("prior", prior, cuts))
    own = zip(labels, for_each_group("prior", prior, labels), strict=True)
    return {label: _weights(f"prior[{shown(label)}]", given, cuts) for label, given in own}
