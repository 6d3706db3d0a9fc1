"""Broadcast arguments that are plain doubles, so that one formula can take all their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from exactstat.arith.reading.arrays import as_exact_doubles, is_array

# With fewer rows than this, single ones are the quicker.
FEWEST_TOGETHER = 48


class Rows:
    """Each argument is one number for all the rows, or is among the flat `columns` of doubles.

    Those are copies, as rows are worked out on demand, and the caller may change its arrays.
    """

    def __init__(self, arguments: Mapping[str, Any], columns: Mapping[str, Any]) -> None:
        self._fixed = {name: None if name in columns else x for name, x in arguments.items()}
        self.columns = columns

    @classmethod
    def of(cls, arguments: Mapping[str, Any], arrays: Sequence[Any]) -> Rows | None:
        """`arrays` are the arguments, broadcast. None unless those that vary are finite doubles."""
        import numpy as np

        columns, kept = {}, dict(arguments)
        for (name, given), array in zip(arguments.items(), arrays, strict=True):
            if not is_array(given):
                kept[name] = array.flat[0]  # an array with no axes can be changed too
                continue
            if (doubles := as_exact_doubles(array)) is None or not np.isfinite(doubles).all():
                return None
            columns[name] = doubles.flatten()
        return cls(kept, columns)

    def one(self, i: int) -> dict[str, Any]:
        return self._fixed | {name: x.item(i) for name, x in self.columns.items()}

    def many(self, picks: Any) -> dict[str, Any]:
        """With an Estimate for each column."""
        from exactstat.arith.arrays.estimates import Estimate

        return self._fixed | {name: Estimate.exact(x[picks]) for name, x in self.columns.items()}
