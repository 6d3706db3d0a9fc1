"""Quantiles of -log S(t), a sum of independent terms, bracketed by convolution.

Each term is rounded up to a grid, and also down, and its distribution function is rounded the
matching way to an integer. The two sums that result lie on either side of the true one in
stochastic order, and each convolution is rounded the same way.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.interval import Interval, outward
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.survival.cell import Cell
from exactstat.survival.credible.convolution import convolved, first_reaching
from exactstat.survival.credible.marginals import WHOLE, Marginal, marginals

_BINS_FOR_A_CELL = 1024
_BINS_FOR_A_TERM = 32
_BINS = (2**13, 2**15)
# The first rounds only find the window, with this many times fewer bins.
_ROUGHER = 8
# The units that a convolution moves outward from each tail. Any number keeps the bounds valid.
_STRAY = 4
_FINEST_WIDTH = 2.0**-50
_LEAST_FRACTION = mpq(1, 10**100)
# exp of minus this is below the smallest double.
_UNDERFLOW = 800


class Rounded(NamedTuple):
    """P(X <= (offset + n) · width) >= low[n], and P(X < (offset + n + 1) · width) <= high[n].

    `leak` is to be added to `high`: it bounds the chance of a term below its own offset, and
    the units that were dropped from the start of `high`.
    """

    offset: int
    low: Any
    high: Any
    leak: int


def _rounded(marginal: Marginal, fraction: float, width: float, bins: int) -> Rounded:
    offset = int(marginal.start * fraction / width)
    # Past its end a term has only a few units left. There `low` stays level, and `high` is whole.
    count = int(min(marginal.end * fraction / width - offset + 2, bins))
    low, high = marginal.cdf((float(offset) + np.arange(count + 1)) * width / fraction)
    return Rounded(
        offset,
        np.append(low[:-1], np.full(bins - count, low[-1])),
        np.append(high[1:], np.full(bins - count, WHOLE)),
        int(high[0]) if offset else 0,
    )


def _added(x: Rounded, y: Rounded) -> Rounded:
    low, high = convolved(x.low, y.low, up=False), convolved(x.high, y.high, up=True)
    # Rounding leaves a few units far out in the tails, which would lengthen every later product.
    np.minimum(low, max(low[-1] - _STRAY, 0), out=low)
    high[: high.searchsorted(_STRAY, "right")] = 0
    return Rounded(x.offset + y.offset, low, high, x.leak + y.leak + _STRAY)


def _survival_between(least: mpq, most: mpq | None) -> tuple[mpq, mpq]:
    """Bounds on exp(-x), for x from `least` to `most`."""
    upper = Value(-min(least, mpq(_UNDERFLOW))).exp().bounds(17)[1]
    return mpq(0) if most is None or most > _UNDERFLOW else Value(-most).exp().bounds(17)[0], upper


class Quantiles:
    """The quantiles of one group. Neighbouring times share their sums over whole cells."""

    def __init__(self, cells: int) -> None:
        self._bins = int(np.clip(_BINS_FOR_A_CELL << (cells - 1).bit_length(), *_BINS))
        self._sums: dict[tuple[float, int], tuple[int, Rounded]] = {}
        # The last term at one cut is the next to be added, at a few widths.
        self._term = lru_cache(maxsize=8)(_rounded)

    def _sum(self, whole: Sequence[Marginal], width: float, bins: int) -> Rounded:
        done, total = self._sums.get((width, bins), (math.inf, None))
        if total is None or done > len(whole):
            done, total = 0, Rounded(0, np.full(bins, WHOLE), np.full(bins, WHOLE), 0)
        for count in range(int(done), len(whole)):
            term = self._term(whole[count], 1.0, width, bins)
            total = _added(total, term) if count else term
        self._sums[width, bins] = (len(whole), total)
        return total

    def bracket(self, terms: Sequence[Marginal], fraction: float, p: mpq) -> tuple[mpq, mpq | None]:
        """Bounds on the p-quantile of the sum, of whose last term only `fraction` counts."""
        *whole, last = terms
        span = sum(x.end - x.start for x in whole) + fraction * (last.end - last.start)
        bins = max(self._bins // _ROUGHER, _BINS_FOR_A_TERM * len(terms))
        spare = 2 * len(terms) + 2
        while True:
            width = 2.0 ** math.ceil(math.log2(max(span / (bins - spare), _FINEST_WIDTH)))
            x, y = self._sum(whole, width, bins), self._term(last, fraction, width, bins)
            top = first_reaching(x.low, y.low, p * WHOLE**2)
            if bins >= self._bins:
                break
            span = min(span, (top + 1) * width)
            if 4 * span > bins * width or width == _FINEST_WIDTH:
                bins = max(self._bins, bins)
        target = (p * WHOLE - x.leak - y.leak) * WHOLE
        offset = x.offset + y.offset
        bottom = offset + first_reaching(x.high, y.high, target) if target > 0 else 0
        return bottom * mpq(width), (offset + top) * mpq(width) if top < bins else None


class CredibleIntervals:
    """The intervals of a posterior's cells, each of which is worked on when first needed."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._cells = cells
        self._marginals: dict[int, list[Marginal]] = {}
        self._quantiles = [Quantiles(len(cells)) for _ in cells[0].shapes]

    def interval(self, i: int, j: int, fraction: Real, level: mpq) -> Interval:
        """The equal-tailed interval of S_i, that `fraction` of the way through cell j."""
        if not (j or fraction):
            return Interval(1.0, 1.0, 0.0)
        if fraction < _LEAST_FRACTION:
            raise DomainError("t is within 1e-100 of a cell's start: too near for an interval")
        check_terms(_BINS_FOR_A_TERM * (j + 1) ** 2, what=f"an interval over {j + 1:,} cells")
        for n in range(j + 1):
            if n not in self._marginals:
                self._marginals[n] = marginals(self._cells[n])
        terms = [self._marginals[n][i] for n in range(j + 1)]
        low, high = (
            _survival_between(*self._quantiles[i].bracket(terms, float(fraction), p))
            for p in ((1 + level) / 2, (1 - level) / 2)
        )
        return outward(low, high)
