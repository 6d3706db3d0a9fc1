"""Hypergeometric sums whose parameters are arrays, each entry to its own length.

The sum from t_n on, over t_n, obeys s_n = 1 + ρ_n s_(n+1), where ρ_n is the n-th ratio. With
positive ratios that recurrence is stable. It starts far out from a crude bound, runs in plain
doubles while its errors count for little in s_0, and ends in balls. Floats choose where to start
and where to change over, so a bad choice can only widen the result. Here u is 2^-53.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.arrays.ball import ONE, ROUNDING, Ball, Floats

# The recurrence is taken in stretches between these indices. The length of each is a power of two.
_EDGES = [0, 2, 4, *[m << k for k in range(12) for m in (6, 8)]][:-2]
_STRETCHES = [np.arange(*ends, dtype=float)[:, None] for ends in pairwise(_EDGES)]
# Natural logarithms of the weights in s_0 below which doubles will do, and the crude bound will.
_IN_DOUBLES, _NEGLIGIBLE = -13.0, -49.0
# So many numbers stay in the cache from one pass of NumPy to the next.
_IN_CACHE = 1 << 13
# With parameters within 2^±this, no product of a ratio's few factors overflows. A tiny z may
# underflow, and then loses far less than the rounding of 1 + ρs that is counted.
_RANGE = 2.0**200


class Ratios(NamedTuple):
    """A Ratio whose numbers are plain balls. Its n is a column, which broadcasts with them."""

    upper: Sequence[Ball]
    lower: Sequence[Ball]
    z: Ball

    def take(self, rows: Any) -> Ratios:
        upper, lower = ([x.take(rows) for x in side] for side in self[:2])
        return Ratios(upper, lower, self.z.take(rows))

    def is_usable(self, last: Any = 0.0) -> Any:
        """Where no factor up to n = `last` has an error of more than u of itself."""
        usable = (abs(self.z.high) < _RANGE) & (self.z.error <= abs(self.z.high) * ROUNDING / 2)
        for x in *self.upper, *self.lower:
            least = np.minimum(abs(x.high), abs(x.high + last))
            usable = usable & (least > 1 / _RANGE) & (abs(x.high) < _RANGE)
            usable &= x.error <= least * ROUNDING / 2
        return usable

    def in_doubles(self, n: Any) -> Any:
        """To a relative `rounding`. Where x + n cancels it is exact, so the low part is kept."""
        result: Any = 1.0
        for x in self.upper:
            result = result * ((x.high + n) + x.low)
        for x in self.lower:
            result = result / ((x.high + n) + x.low)
        return result * self.z.high

    @property
    def rounding(self) -> float:
        """A factor costs u for its own error, 2u for its sums, and u for its product."""
        return 2 * ROUNDING * (len(self.upper) + len(self.lower) + 1)

    def in_balls(self, n: Any) -> Ball:
        factors = [x.plus(Ball(n)) for x in self.upper]
        if self.lower:
            factors.append(reduce(Ball.times, [x.plus(Ball(n)) for x in self.lower]).reciprocal())
        return reduce(Ball.times, [*factors, self.z])


class Plan(NamedTuple):
    """For each entry, how many stretches are taken in all, and how many of those in balls."""

    stretches: Any
    in_balls: Any
    # The logarithm of the weight in the result of the value from which the recurrence starts.
    weight: Floats

    @property
    def start(self) -> Any:
        return np.take(_EDGES, self.stretches).astype(float)

    def backwards(self) -> Iterator[tuple[Floats, Any, bool]]:
        """The indices of each stretch, some entries that take it, and whether they do in balls."""
        for k in range(self.stretches.max(initial=0) - 1, -1, -1):
            n, is_fine = _STRETCHES[k], self.in_balls > k
            width = max(_IN_CACHE // len(n), 1)
            for rows, in_balls in ((self.stretches > k) & ~is_fine, False), (is_fine, True):
                (places,) = rows.nonzero()
                for first in range(0, len(places), width):
                    yield n, places[first : first + width], in_balls


def _plan(weight: Floats, gain: Callable[[Any, Floats], Any], ends: Any = None) -> Plan:
    """`gain` is about what a stretch adds to the logarithm of the weight, for some entries.

    An entry stops early at its end. The weight of one that does not stop at all is NaN.
    """
    stretches, in_balls = np.zeros((2, len(weight)), np.intp)
    (rows,) = (weight > _NEGLIGIBLE).nonzero()
    for k, n in enumerate(_STRETCHES):
        rows = rows[weight[rows] > _NEGLIGIBLE]
        if ends is not None:
            rows = rows[ends[rows] > _EDGES[k]]
        if not rows.size:
            return Plan(stretches, in_balls, weight)
        stretches[rows] = k + 1
        in_balls[rows[weight[rows] > _IN_DOUBLES]] = k + 1
        weight[rows] += gain(rows, n)
    rows = rows[weight[rows] > _NEGLIGIBLE]
    stretches[rows], in_balls[rows], weight[rows] = 0, 0, np.nan
    return Plan(stretches, in_balls, weight)


def _between(low: Any, high: Any) -> Ball:
    """For 0 < low <= high. The middle and the radius are each rounded by under u of `high`."""
    return Ball((low + high) / 2, np.zeros_like(high), (high - low) / 2 + ROUNDING * high)


def _composed(maps: Sequence[tuple[Any, Any]], plus: Any, times: Any, take: Any) -> tuple[Any, Any]:
    """The maps s -> offset + slope·s of a stretch as one map, by halving.

    Each of `maps` has the offsets and the slopes of one ratio, with a row for each n.
    """

    def compose(outer: Any, inner: Any) -> tuple[Any, Any]:
        return plus(outer[0], times(outer[1], inner[0])), times(outer[1], inner[1])

    both = reduce(compose, maps)
    while len(both[1][0] if isinstance(both[1], Ball) else both[1]) > 1:
        both = compose(*[[take(x, slice(i, None, 2)) for x in both] for i in (0, 1)])
    return take(both[0], 0), take(both[1], 0)


def _run(ratios: Sequence[Ratios], plan: Plan, sums: Ball, ends: Any = None) -> Ball:
    """s_0, from `sums`: s at the start of the plan, or at an entry's end if that comes first."""
    for n, rows, in_balls in plan.backwards():
        own, later = [x.take(rows) for x in ratios], sums.take(rows)
        # Past its end, an entry has the map s -> s.
        counts = np.ones((len(n), 1)) if ends is None else (n < ends[rows]).astype(float)
        if in_balls:
            steps = [x.in_balls(n) for x in own]
            maps = [(Ball(counts), x if ends is None else x.where(counts, ONE)) for x in steps]
            offset, slope = _composed(maps, Ball.plus, Ball.times, Ball.take)
            sums.put(rows, offset.plus(slope.times(later)))
            continue
        rough = [(counts, np.where(counts, x.in_doubles(n), 1.0)) for x in own]
        offset, slope = _composed(rough, np.add, np.multiply, np.ndarray.__getitem__)
        total = offset + slope * later.high
        # Each step adds its ratio's rounding, and at most 2u for a product and a sum. The last
        # map takes 3u with the low part that it drops, and the slope's error passes to its radius.
        relative = len(n) * sum([x.rounding + ROUNDING for x in own]) + 2 * ROUNDING
        sums.put(rows, Ball(total, 0.0, slope * later.error * (1 + relative) + total * relative))
    return sums


def _series_plan(ratios: Sequence[Ratios], usable: Any, ends: Any = None) -> Plan:
    def gain(rows: Any, n: Floats) -> Any:
        count = len(n) if ends is None else np.minimum(len(n), ends[rows] - n[0])
        middle = n[0] + (count - 1) / 2
        return count * sum([np.log(x.take(rows).in_doubles(middle)) for x in ratios])

    return _plan(np.where(usable, 0.0, np.nan), gain, ends)


def _crude(plan: Plan, most: Any) -> Ball:
    """Every s_n is at least 1, which is its first term."""
    return _between(1.0, np.where((most >= 1) & (plan.weight < np.inf), most, np.nan))


def _geometric(ratio: Ratios, n: Any) -> Any:
    """A bound on s_n for ratios that fall. It is doubled, to cover its own rounding."""
    rest = 1 - ratio.in_doubles(n)
    return np.where(rest > 2.0**-40, 2 / rest, np.nan)


def bounded_sums(ratios: Sequence[Ratios], most: Floats) -> Ball:
    """For positive ratios that take turns, where no s_n after the first is above `most`."""
    plan = _series_plan(ratios, reduce(np.logical_and, [x.is_usable() for x in ratios], most > 0))
    return _run(ratios, plan, _crude(plan, most))


def falling_sums(ratio: Ratios, size: int) -> Ball:
    """For a positive ratio with no upper parameter."""
    plan = _series_plan([ratio], np.broadcast_to(ratio.is_usable(), size))
    return _run([ratio], plan, _crude(plan, _geometric(ratio, plan.start)))


def sums_by_parts(ratio: Ratios, size: int) -> Ball:
    """F(c, d) = ₂F₁(1, c; d; z) for z < 0, c < 1 and d > 1, or with no d, its limit ₂F₀(1, c; ; z).

    The ratios are positive, and fall, until c + n reaches 0. What is left there is the same
    function at c + n and d + n, whose terms alternate and may grow, so it is a continued fraction.
    That is at most 1, and so the ratio at any earlier n bounds s_n.
    """
    (c,) = ratio.upper
    ends = np.broadcast_to(np.maximum(np.ceil(-c.high), 0), size)
    # With no positive ratio, c is used only in balls, and may be 0.
    usable = np.where(ends, ratio.is_usable(ends - 1), ratio._replace(upper=()).is_usable())
    plan = _series_plan([ratio], usable, ends)
    sums = _crude(plan, _geometric(ratio, plan.start))
    (rows,) = ((plan.start >= ends) & (plan.weight < np.inf)).nonzero()
    if rows.size:
        upper, lower, z = ratio.take(rows)
        upper, lower = ([x.plus(Ball(ends[rows])) for x in side] for side in (upper, lower))
        sums.put(rows, _gauss_fraction(Ratios(upper, lower, z), plan.weight[rows]))
    return _run([ratio], plan, sums, ends)


def _gauss_fraction(ratio: Ratios, weight: Floats) -> Ball:
    """F(c, d) = 1/(1 + e_1/(1 + e_2/(1 + …))) for -1 < c < 1, by Gauss's continued fraction.

    With w = -z, e_1 = cw/d, and for m >= 0

        e_(2m+2) = w (1 + m)(d - c + m)/((d + 2m)(d + 2m + 1)),
        e_(2m+3) = w (c + 1 + m)(d + m)/((d + 2m + 1)(d + 2m + 2)).

    With no d, each factor that holds it is left out. These are positive, so each level
    v = 1 + e/v' lies between 1 and 1 + e, and falls as the next level rises.
    """
    (c,), lower, z = ratio
    even, odd = Ratios([ONE], [], z.negated()), Ratios([c.plus(ONE)], [], z.negated())
    for d in lower:
        halves = [d.plus(Ball(float(i))).times(Ball(0.5)) for i in range(3)]
        even = Ratios([ONE, d.minus(c)], halves[:2], z.times(Ball(-0.25)))
        odd = Ratios([*odd.upper, d], halves[1:], even.z)
    first = ratio.in_balls(0.0).negated()

    def gain(rows: Any, n: Floats) -> Any:
        """A level with a constant e passes on the share (r - 1)/(r + 1) of a change."""
        roots = [np.sqrt(1 + 4 * x.take(rows).in_doubles(n.mean())) for x in (even, odd)]
        return len(n) * np.log((1 - 2 / (roots[0] + 1)) * (1 - 2 / (roots[1] + 1)))

    usable = even.is_usable() & odd.is_usable()
    plan = _plan(np.where(usable, weight + np.log(abs(first.high)), np.nan), gain)
    levels = _crude(plan, 2 + 2 * even.in_doubles(plan.start))
    for n, rows, in_balls in plan.backwards():
        own, level = (odd.take(rows), even.take(rows)), levels.take(rows)
        if in_balls:
            elements = [x.in_balls(n) for x in own]
            for i in reversed(range(len(n))):
                for e in elements:
                    level = ONE.plus(e.take(i).times(level.reciprocal()))
            levels.put(rows, level)
            continue
        # A level costs the rounding of its element, and u for each of its three operations.
        slack = 1 + np.array([[-1.0], [1.0]]) * (even.rounding + 2 * ROUNDING)
        ends = (level.high + np.outer([-1, 1], level.error + ROUNDING * level.high)) * slack
        for pair in zip(*[x.in_doubles(n[::-1]) for x in own], strict=True):
            for e in pair:
                ends = (1 + e / np.maximum(ends[::-1], 1)) * slack
        levels.put(rows, _between(*ends))
    return ONE.plus(first.times(levels.reciprocal())).reciprocal()
