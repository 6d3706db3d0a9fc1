"""Discrete quantiles, by a secant search whose every step is a proven comparison."""

from __future__ import annotations

from bisect import bisect_left, insort
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from gmpy2 import isqrt, mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Imprecise, enclose_fraction
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.errors import Undecided
from exactstat.arith.limits import check_limit, one_of
from exactstat.arith.tree.algebra import product
from exactstat.arith.tree.elementary import logarithm
from exactstat.arith.tree.functions import INFINITY, Real, as_value, is_whole
from exactstat.arith.tree.value import Value
from exactstat.distributions.quantiles.guesses import cornish_fisher

if TYPE_CHECKING:
    from exactstat.distributions.discrete import DiscreteDistribution

_LONGEST_WALK, _WALK_BITS = 1200, 100
# About this many steps of a search are near the answer, where a tail costs the most.
_COSTLY_PROBES = 10
_MOST_CORRECTIONS = 3
# So many earlier probes on each side of a level may narrow its search.
_NEIGHBOURS = 40
_FEWEST_FOR_A_TABLE = 8
_ROWS_TO_A_SEARCH = 4000
_LONGEST_TABLE = 10**6


class _Probe(NamedTuple):
    """What is known at k. Heavy tails are nearly straight in these two coordinates."""

    k: int
    cdf: Value
    log_position: mpq
    log_odds: tuple[mpq, mpq]


def _log_odds(p: Value, rest: Value, digits: int) -> tuple[mpq, mpq]:
    """Bounds on log(p/rest), to about that many places. Both are known to be positive."""
    odds = product([(p.node, mpq(1)), (rest.node, mpq(-1))])
    return Value(logarithm(odds)).bounds_to(max(digits * 10 // 3, 50))


def _digits(k: int) -> int:
    return mpz(k).num_digits() + 8


class QuantileSearch:
    """The least k with P(X <= k) >= q. Searches for several q share what they learn."""

    def __init__(self, x: DiscreteDistribution) -> None:
        self._x = x
        self._probes: dict[int, _Probe] = {}
        self._in_order: list[_Probe] = []
        steps = int(x._last) if is_whole(x._last) else _LONGEST_WALK
        self._longest_walk = min(steps, _LONGEST_WALK)

    def _tail(self, k: mpq, upper: bool = False) -> Value:
        return (
            self._x._tail(k, upper)
            if not is_whole(end := self._x._last) or k < end
            else Value(not upper)
        )

    def _probe(self, k: int) -> _Probe:
        if k not in self._probes:
            check_limit("guard_digits", _digits(k), "this quantile")
            cdf, sf = self._x._tails(mpq(k))
            bits = 4 * _digits(k)
            position = via_mpfr.log(enclose_fraction(mpq(k + 1), bits), bits).bounds()[0]
            self._probes[k] = _Probe(k, cdf, position, _log_odds(cdf, sf, _digits(k)))
            insort(self._in_order, self._probes[k], key=lambda probe: probe.k)
        return self._probes[k]

    @cached_property
    def _cdf_at_zero(self) -> Value:
        return self._tail(mpq(0))

    @cached_property
    def _start(self) -> tuple[Ratio, mpq, mpq] | None:
        """The ratio of neighbouring terms and bounds on P(0), where a walk may pay."""
        if (ratio := self._x._mass_ratio) is None:
            return None
        try:
            first = self._x._mass(mpq(0)).node.enclosure(_WALK_BITS - 20)
        except Imprecise:  # its exponent alone has more bits than that
            return None
        if first.low <= 0 or first.magnitude < -_LONGEST_WALK:
            return None
        return ratio, *first.bounds()

    def _by_walking(self, low_q: mpq, high_q: mpq) -> int | None:
        """The quantile of both levels by a running sum, or None if it is far out or near a step.

        The terms P(k)/P(0) are held in fixed point, once rounded down and once rounded up.
        """
        if self._start is None:
            return None
        ratio, least, most = self._start
        low = high = total_low = total_high = mpz(1) << _WALK_BITS
        surely, perhaps = high_q * low // least + 1, low_q * low // most
        for k, (above, below) in enumerate(islice(ratio.steps(), self._longest_walk)):
            if total_high >= perhaps:
                return k if total_low >= surely else None
            most_left = high * (_LONGEST_WALK - k)
            if not k % 32 and abs(above) < abs(below) and total_high + most_left < perhaps:
                return None  # the terms fall, and even at this size they would not get there
            low, high = low * above // below, high * above // below + 1
            total_low, total_high = total_low + low, total_high + high
        return None

    def at(self, q: Real, binary: mpq | None = None) -> Real:
        """The quantile of q. For a float's decimal, a step that is exactly `binary` is meant."""
        if isinstance(q, mpq) and 0 < q < 1:
            near = self._by_walking(*sorted([q, q if binary is None else binary]))
            if near is not None:
                return mpq(near)
        with one_of(_COSTLY_PROBES, "the search for this quantile"):
            guess = cornish_fisher(self._x, q) if isinstance(q, mpq) and 0 < q < 1 else None
            if guess is None or not _MOST_CORRECTIONS < guess < self._x._last - 1:
                k = self._by_search(q, None)
            else:
                k = self._by_guessing(q, guess) or self._by_search(q, guess)
        if binary is None or not isinstance(k, mpq):
            return k
        is_same = (not k or self._tail(k - 1) < binary) if binary < q else self._tail(k) >= binary
        if is_same or not isinstance(other := self.at(binary), mpq):
            return k
        return other if self._tail(other) == binary else k

    def _by_guessing(self, q: Real, guess: int) -> Real | None:
        """The quantile, if it is next to the guess."""
        k = mpq(guess)
        is_past = self._tail(k) >= q
        for _ in range(_MOST_CORRECTIONS):
            k += -1 if is_past else 1
            if (self._tail(k) >= q) != is_past:
                return k + 1 if is_past else k
        return None

    def _by_search(self, q: Real, guess: int | None) -> Real:
        if self._cdf_at_zero >= q:
            return mpq(0)
        if is_whole(end := self._x._last) and self._tail(end - 1) < q:
            return end
        with suppress(Undecided):  # then a level past the total mass meets a limit
            if q == 1 or q >= 1 - self._x._mass_at_infinity():
                return INFINITY
        level, rest = as_value(q), as_value(1 - q)
        low = self._probe(0)
        high = self._probe(int(end) - 1) if is_whole(end) else None
        rough = _log_odds(level, rest, _digits(0))
        nearby = [] if guess is None else [self._probe(guess - 1), self._probe(guess)]
        if not nearby and (centre := self._x._centre()) is not None:
            self._probe(centre)  # which shows at once whether the search is too costly
        place = bisect_left(self._in_order, rough[0], key=lambda probe: probe.log_odds[0])
        for probe in self._in_order[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]:
            if probe.log_odds[1] < rough[0] and probe.k > low.k:
                low = probe
            elif probe.log_odds[0] > rough[1] and (high is None or probe.k < high.k):
                high = probe
        (before, last), target = nearby or (low, high or low), rough
        strides: list[int] = []
        while high is None or high.k - low.k > 1:
            k = _next(low.k, high and high.k, _secant(before, last, target[0]), last.k, strides)
            strides.append(abs(k - last.k))
            before, last = last, self._probe(k)
            target = _log_odds(level, rest, _digits(k)) if k > 10**6 else rough
            apart = last.log_odds[1] < target[0] or last.log_odds[0] > target[1]
            if last.log_odds[0] > target[1] if apart else last.cdf >= q:
                high = last
            else:
                low = last
        return mpq(high.k)

    def of_doubles(self, levels: Any, *, upper: bool) -> Any:
        """The quantiles that one table of doubles settles, and -1 for the rest.

        Rounding keeps order, so a rounded tail that differs from a level shows on which side
        the true tail lies. With `upper`, the levels are those of the upper tail.
        """
        import numpy as np

        result = np.full(levels.shape, -1)
        inside = levels[(levels > 0) & (levels < 1)]
        if inside.size < _FEWEST_FOR_A_TABLE:
            return result
        start = self.at(1 - mpq(inside.max()) if upper else mpq(inside.min()))
        if not isinstance(start, mpq) or start > 2**60:
            return result
        first = max(int(start) - 1, 0)
        tail, sign = partial(self._tail, upper=upper), -1 if upper else 1
        # The table grows while a search for each level beyond it would cost more.
        length = 64
        while length < _LONGEST_TABLE:
            beyond = (sign * inside >= sign * float(tail(mpq(first + length)))).sum()
            if beyond * _ROWS_TO_A_SEARCH <= 8 * length:
                break
            length *= 8
        if is_whole(self._x._last):
            length = min(length, int(self._x._last) - 1 - first)
        table = self._x._tail_table(range(first, first + max(length + 1, 0)), upper)
        if table is None or not table.has_doubles:
            return result
        tails = sign * table.floats(np.arange(table.size))
        left, right = (np.searchsorted(tails, sign * levels, side) for side in ("left", "right"))
        settled = (left == right) & (left < table.size) & ((left > 0) | (first == 0))
        return np.where(settled & (levels > 0) & (levels < 1), left + first, -1)


def _secant(a: _Probe, b: _Probe, target: mpq) -> int | None:
    rise = b.log_odds[0] - a.log_odds[0]
    if not rise:
        return None
    position = b.log_position + (target - b.log_odds[0]) * (b.log_position - a.log_position) / rise
    farthest = 2 * max(a.log_position, b.log_position) + 5
    bits = 8 * _digits(max(a.k, b.k))
    clipped = max(min(position, farthest), mpq(0))
    return int(via_mpfr.exp(enclose_fraction(clipped, bits), bits).on_grid(0).low)


def _next(low: int, high: int | None, guess: int | None, last: int, strides: list[int]) -> int:
    """The guess, kept inside the bracket, or a bisection when guesses have stopped converging."""
    if high is None:
        return max(guess or 0, low + 1 + (low if len(strides) % 3 == 2 else 0))
    if guess is not None and low <= guess <= high + 1:
        guess = min(max(guess, low + 1), high - 1)
        if len(strides) < 3 or 2 * abs(guess - last) <= strides[-3]:
            return guess
    return int(isqrt((low + 1) * high)) if high > 4 * (low + 1) else (low + high) // 2
