"""The two tails of many laws at once."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.arrays.ball import ONE, Ball
from exactstat.arith.arrays.elementary import log_of_probability
from exactstat.arith.arrays.estimates import Estimate


class Tails(NamedTuple):
    """One tail of each entry, which is not near 1, and a mask of where that is the upper one."""

    known: Ball
    is_upper: Any

    @classmethod
    def by_side(
        cls,
        is_upper: Any,
        lower: Callable[..., Estimate],
        upper: Callable[..., Estimate],
        *arguments: Any,
    ) -> Tails:
        """Each function gets its own entries of the arguments, where all of those are positive."""
        is_upper = np.atleast_1d(is_upper)
        usable = reduce(np.logical_and, [Estimate.of(x).is_positive() for x in arguments])
        known = Ball(np.full(len(is_upper), np.nan)).filled()
        for rows, tail in (usable & ~is_upper, lower), (usable & is_upper, upper):
            if rows.any():
                own = [x[rows] if isinstance(x, Estimate) else x for x in arguments]
                known.put(rows, tail(*own).ball())
        return cls(known, is_upper)

    def swapped(self) -> Tails:
        return Tails(self.known, ~self.is_upper)

    def side(self, upper: bool) -> Ball:
        result, other = Ball(*map(np.array, self.known.filled())), self.is_upper != upper
        result.put(other, ONE.minus(self.known.take(other)))
        return result

    def estimate(self, upper: bool) -> Estimate:
        return Estimate.of_scaled(self.side(upper))

    def logarithm(self, upper: bool) -> Ball:
        return log_of_probability(self.side(upper), self.side(not upper))

    def of_symmetric(self, x: Estimate, *, upper: bool) -> Tails:
        """The tails at x of a law that is symmetric about 0, if this side is P(|X| > |x|)."""
        outer = self.side(upper).times(Ball(0.5))
        return Tails(outer, np.broadcast_to(x.near > 0, outer.high.shape))
