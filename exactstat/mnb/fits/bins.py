"""Observed against expected counts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple, cast

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import read_int
from exactstat.arith.tree.value import Value
from exactstat.mnb.product_limit import survivors
from exactstat.mnb.sample import Tally

if TYPE_CHECKING:
    from exactstat.mnb.fits.results import Fit


class Bin(NamedTuple):
    """The waiting times from `low` to `high`, both included. The last bin has `high` None.

    `observed` is n times the product-limit probability of the bin. It is an int, the plain count,
    unless someone was censored before the end of the bin. `expected` has one entry for each fit.
    """

    low: int
    high: int | None
    observed: int | float
    expected: tuple[float, ...]

    @property
    def label(self) -> str:
        """The bin as text, such as "3", "4-6" or "7+"."""
        if self.high is None:
            return f"{self.low}+"
        return str(self.low) if self.low == self.high else f"{self.low}-{self.high}"


def _cuts(data: Tally, least: int, left: list[int | float], most: int) -> list[int]:
    """The upper ends of the closed bins."""
    last = data.values[-1] - (not data.censored[-1])
    if last - least + 2 <= most:
        return list(range(least, last + 1))
    # Equal steps in the square root of the survivors give the tail bins of its own.
    depth = list(accumulate(a**0.5 - b**0.5 for a, b in pairwise(left)))
    cuts: list[int] = []
    index, reached = -1, 0.0
    for remaining in range(most - bool(data.censored[-1]), 1, -1):
        index = max(bisect_right(depth, reached + (depth[-1] - reached) / remaining) - 1, index + 1)
        if index >= len(depth) - 1:
            break
        reached = depth[index]
        cuts.append(data.values[index])
    chosen = {cut for cut in cuts + [last] * bool(data.censored[-1]) if cut >= least}
    # Bins that are left over part the commonest values from the gaps before them.
    for _, value in nlargest(most, zip(data.events, data.values, strict=True)):
        if len(chosen) < most - 1 and value > least:
            chosen.add(value - 1)
    return sorted(chosen)


@default_environment()
def observed_and_expected(fits: Sequence[Fit], most: int = 15) -> list[Bin]:
    """The observed count in bins of waiting times, beside the count that each fit expects.

    Parameters
    ----------
    fits : list of fits
        One or more, all to the same data.
    most : int
        The largest number of bins. Together they cover every waiting time.

    Returns
    -------
    list of Bin
        Each has `.label`, `.observed`, and `.expected` with one entry for each fit.

    Examples
    --------
    >>> fit = xs.WaitingTimes([1, 2, 3], counts=[1, 2, 1]).fit_beta()
    >>> [(x.label, x.observed, x.expected) for x in observed_and_expected([fit])]
    [('1', 1, (2.0,)), ('2', 2, (1.0,)), ('3+', 1, (1.0,))]
    """
    if not fits or any((fit._data, fit._least) != (fits[0]._data, fits[0]._least) for fit in fits):
        raise DomainError("fits must be one or more fits to the same waiting times")
    data, least = fits[0]._data, fits[0]._least
    left = survivors(data)
    cuts = [least - 1, *_cuts(data, least, left, read_int("most", most, 2))]
    seen = [left[bisect_right(data.values, cut)] for cut in cuts] + [0]
    tails = [[*map(fit.distribution.sf, cuts), 0] for fit in fits]
    return [
        Bin(
            cut + 1,
            high,
            seen[i] - seen[i + 1],
            tuple(float(left[0] * (tail[i] - cast(Value, tail[i + 1]))) for tail in tails),
        )
        for i, (cut, high) in enumerate(zip(cuts, [*cuts[1:], None], strict=True))
    ]
