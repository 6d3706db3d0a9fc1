"""Where a formula is hard, found by moving one argument while the others stay put.

Along such a line each part of the formula is watched, for a zero, a pole or an end of its domain,
and for sizes at which it leaves a float format or absorbs a 1. The search counts its steps and
reads enclosures, so it finds the same on every machine.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from exactstat.verification.cases import Number

if TYPE_CHECKING:
    from exactstat.symbolic.probes import Formula, Size

# Each is log₂ of a size: the ends of doubles and of singles, and where 1 + x is 1 or x.
_LEVELS = {"overflow": (1024, 128), "underflow": (-1074, -1022, -149), "absorption": (53, -53)}
_EXPONENTS = [*range(-16, 17), *[sign * n for n in (20, 30, 50, 100, 200, 300) for sign in (1, -1)]]
_MODERATE = (0.3, 0.7, 0.9, 1.3, 1.7, 2.3, 4.3, 5.3, 7.3, 10.3, 15.3, 20.3, 25.3, 50.3, 101.3)
_ROUND = (0, 1, 2, 0.5)
_DISTANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-9, 1e-12, 1e-15)
# Beside a zero that moves with the other arguments, the rounding of any step is magnified by the
# reciprocal of the distance. No code in doubles is accurate much nearer than this.
_SAFE_DISTANCES = (1e-1, 1e-2)
_MOST_OF_A_SORT = 4
# A threshold is found to about three digits: to this many doubles.
_COARSE = 2**42
_CANCELLED_BITS = 30


class Interval(NamedTuple):
    """The domain of an argument, with its ends."""

    low: float
    high: float
    whole: bool = False

    def number(self, x: float) -> Number | None:
        """x as the code under test gets it, or None if it is outside."""
        if not math.isfinite(x) or not self.low <= x <= self.high:
            return None
        return round(x) if self.whole else float(x) + 0.0

    def ladder(self) -> list[Number]:
        """Its ends and their neighbours, and numbers of every size."""
        sizes = [5e-324, 3.7e-310, 1.3e308, *_MODERATE, *[float(f"3.1e{n}") for n in _EXPONENTS]]
        points = [sign * x for x in (*sizes, *_ROUND) for sign in (1, -1)]
        if math.isfinite(width := self.high - self.low):
            points += [self.low + width * share for share in (0.13, 0.37, 0.61, 0.87)]
        for end in filter(math.isfinite, self[:2]):
            points += [end, *_around(end, _DISTANCES, self.whole, min(abs(end), width))]
        return sorted({x for x in map(self.number, points) if x is not None})


def _around(x: float, distances: Sequence[float], whole: bool, scale: float = 0) -> list[float]:
    if whole:
        return [x - 1, x + 1]
    near = [x + side * 1.3 * gap * (scale or abs(x) or 1) for gap in distances for side in (-1, 1)]
    return near + [math.nextafter(x, side * math.inf) for side in (-1, 1) if min(distances) < 1e-14]


def _rank(x: float) -> int:
    """The place of a double among the doubles."""
    place: int = struct.unpack("q", struct.pack("d", abs(x)))[0]
    return place if x > 0 else -place


def _between(low: float, high: float, share: float = 0.5) -> float:
    """Among the doubles, so that a search ends in 64 steps at any scale."""
    place = _rank(low) + int((_rank(high) - _rank(low)) * share)
    return math.copysign(struct.unpack("d", struct.pack("q", abs(place)))[0], place)


class Line:
    """The points at which all arguments but the one at `place` are those of `base`."""

    def __init__(
        self, formula: Formula, base: Sequence[Number], place: int, interval: Interval
    ) -> None:
        self._formula, self._base, self._place, self._interval = formula, base, place, interval
        self._sizes = cache(lambda x: formula.sizes(self.at(x)))
        self._ladder = interval.ladder()

    def at(self, x: float) -> tuple[Number, ...]:
        number = round(x) if self._interval.whole else x
        return *self._base[: self._place], number, *self._base[self._place + 1 :]

    def _change(self, state: Callable[[float], Any], low: float, high: float, width: int) -> Any:
        """Two points, at most `width` doubles apart, in whose states a change lies."""
        first = state(low)
        while _rank(high) - _rank(low) > width and high - low > self._interval.whole / 2:
            middle = _between(low, high)
            low, high = (middle, high) if state(middle) == first else (low, middle)
        return low, high

    def _changes(self, state: Callable[[float], Any], width: int = 1) -> list[tuple[float, float]]:
        """The few that are nearest to ordinary numbers. A state of None is not known."""
        steps = [
            (a, b)
            for a, b in pairwise(self._ladder)
            if state(a) != state(b) and None not in (state(a), state(b))
        ]
        steps.sort(key=lambda step: abs(_rank(abs(step[0])) - _rank(1)))
        return [self._change(state, *step, width) for step in steps[:_MOST_OF_A_SORT]]

    def _sign(self, part: int, x: float) -> int | None:
        size = self._sizes(x)[part]
        return (size and size.sign) or None

    def _exceeds(self, part: int, level: int, x: float) -> bool | None:
        size = self._sizes(x)[part]
        return size.log2 >= level if size and size.sign else None

    def _left(self, part: int, x: float) -> float:
        """log₂ of what is left of a sum, over its largest term."""
        sizes = self._sizes(x)
        terms: list[Size] = list(filter(None, [sizes[i] for i in self._formula.sums[part]]))
        size, largest = sizes[part], max([x.log2 for x in terms if x.sign], default=None)
        return 0 if size is None or largest is None else size.log2 - largest

    def _touches(self, part: int) -> Iterator[float]:
        """Zeros of a sum at which it keeps its sign, as 1 - cos x does at 2π."""
        left, ladder = partial(self._left, part), [x for x in self._ladder if 0.1 < abs(x) < 8]
        for low, middle, high in zip(ladder, ladder[1:], ladder[2:], strict=False):
            is_even = len({self._sign(part, x) for x in (low, middle, high)}) == 1
            if is_even and -math.inf < left(middle) < min(left(low), left(high), 0) - 0.5:
                while _rank(high) - _rank(low) > 3:
                    a, b = _between(low, high, 0.45), _between(low, high, 0.55)
                    low, high = (low, b) if left(a) < left(b) or a == low else (a, high)
                if left(low) < -_CANCELLED_BITS:
                    yield low

    def _is_singular(self, x: float) -> bool:
        """Whether a part is 0 at this very double, or has no value, and not so beside it."""
        beside = [y for y in _around(x, [1e-3], self._interval.whole) if self._has(y)]
        parts = range(len(self._sizes(x)))
        return any(not self._sign(i, x) and self._sign(i, y) for y in beside for i in parts)

    def _has(self, x: float) -> bool:
        return self._interval.number(x) is not None

    def _points(self, kind: str, xs: Sequence[float]) -> Iterator[tuple[str, tuple[Number, ...]]]:
        return ((kind, self.at(x + 0.0)) for x in xs if self._has(x))

    def _approach(self, x: float, is_exact: bool) -> Iterator[tuple[str, tuple[Number, ...]]]:
        """Code can subtract a zero that is a double, and can hold one that never moves."""
        whole, is_fair = self._interval.whole, is_exact or len(self._base) == 1
        near = _around(x, _DISTANCES if is_fair else _SAFE_DISTANCES, whole)
        sizes = [self._sizes(y)[0] if self._has(y) else None for y in _around(x, [1e-9], whole)]
        far = [self._sizes(y)[0] for y in _around(x, [1e-3], whole) if self._has(y)]
        if None in sizes:
            kind = "edge"
        else:
            drop = max([y.log2 for y in filter(None, far)], default=0) - 10
            kind = "zero" if all([y and y.log2 < drop for y in sizes]) else "cancellation"
        # Where only parts cancel, the formula itself is well conditioned.
        if kind == "cancellation" and not is_fair:
            near = _around(x, _DISTANCES[:5], whole)
        return self._points(kind, [x] * is_fair + near)

    def beside(self, anchors: Sequence[float]) -> Iterator[tuple[str, tuple[Number, ...]]]:
        """The approaches to those of these numbers at which something happens."""
        for x in dict.fromkeys(anchors):
            if self._has(x) and self._is_singular(x):
                yield from self._approach(x, is_exact=True)

    def cases(self) -> Iterator[tuple[str, tuple[Number, ...]]]:
        parts, whole = range(len(self._sizes(self._ladder[0]))), self._interval.whole
        others = [x for i, x in enumerate(self._base) if i != self._place]
        anchors = [sign * x for x in (*_ROUND, *others) for sign in (1, -1)]
        yield from self.beside(anchors)
        states = [partial(self._sign, i) for i in parts]
        zeros = [x for state in states for _, x in self._changes(state)]
        zeros += [x for _, x in self._changes(lambda x: self._sizes(x)[0] is None)]
        zeros += [x for i in self._formula.sums if not whole for x in self._touches(i)]
        for x in sorted(zeros):
            if not any([math.isclose(x, y, rel_tol=1e-9, abs_tol=1e-300) for y in anchors]):
                anchors.append(x)
                yield from self._approach(x, self._is_singular(x) and self._is_round(x))
        for kind, levels in _LEVELS.items():
            for state in [partial(self._exceeds, i, level) for i in parts for level in levels]:
                for ends in self._changes(state, _COARSE):
                    yield from self._points(kind, [float(f"{x:.5g}") for x in ends])
        yield from self._points("exponents", self._ladder)

    def _is_round(self, x: float) -> bool:
        """One of 53 bits is a zero only by the chance of the other arguments."""
        return self._interval.whole or float(f"{x:.6g}") == x
