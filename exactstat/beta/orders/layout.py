"""Where the trapezoid rule puts its points. Only the length of a step is proven here.

`docs/orders.md` defines E, the exponent in the error of the rule, under "The trapezoid rule".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.beta.orders.estimates import (
    Bump,
    Fractions,
    bumps,
    check_shapes,
    pooled,
    reach,
)

# Each has a margin far above the rounding of the few operations in `_decay`.
_BELOW_TWO_PI = 6.28
_ABOVE_LOG_TWO = 0.6932
_LONGEST_STEP = mpq(1, 8)
# A handover lets the step grow about this many times.
_WIDENING = 6
# A law of this spread allows the longest step.
_WIDEST = 0.4
_MOST_HANDOVERS = 20


class Window(NamedTuple):
    """The range of t that holds an arm's integral."""

    low: float
    high: float
    arm: int


class Stretch(NamedTuple):
    """One grid, for windows that overlap. The laws at `passed` have F = 1 all along it.

    A window that goes on past `end` is faded out by 1 - F of the law `handover`. Later stretches
    have that law as one more arm, and so give the rest.
    """

    shapes: Fractions
    passed: frozenset[int]
    step: mpq
    windows: Sequence[Window]
    end: float
    handover: tuple[mpq, mpq] | None = None

    @property
    def points(self) -> int:
        return int((self.end - self.windows[0].low) / float(self.step)) + 6


def _decay(frequency: float, size: float) -> float:
    """At most ωθ + size·log cos θ, for one θ in (0, 1)."""
    z = min(frequency / size, 1000)
    angle = z / math.hypot(1, z)
    return frequency * angle - size * angle**2 / (2 - angle**2)


def longest_step(law: Bump, bits: int) -> float:
    """A δ with E >= (bits + 2) log 2 at every ω above 2π/δ, for shapes up to those of `law`."""
    depth = (bits + 2) * _ABOVE_LOG_TWO
    step = min(6.27 * law.spread / math.sqrt(2 * depth), 13 / depth)
    while True:
        frequency = _BELOW_TWO_PI / step
        decay = _decay(frequency, law.alpha) + _decay(frequency, law.beta)
        if decay >= depth:
            return step
        step *= 0.995 * (decay / depth) ** 0.7


def shortened(step: float) -> mpq:
    """A fraction of 7 bits, and no larger."""
    mantissa, exponent = math.frexp(step)
    return min(mpq(int(mantissa * 128), 128 << -exponent) if step < 1 else mpq(1), _LONGEST_STEP)


def _step(shapes: Fractions, bits: int) -> mpq:
    """A short δ such that the rule with h = log(1 + δ) has a relative error below 2^-bits."""
    return shortened(longest_step(pooled(bumps(shapes)), bits))


@lru_cache(maxsize=1)
def _likely_top(laws: tuple[Bump, ...]) -> float:
    return max([law.top(math.log(2 * len(laws))) for law in laws])


def _window(laws: Sequence[Bump], arm: int, depth: float) -> Window:
    """An arm wins where it meets those that it must overtake."""
    own = meeting = laws[arm]
    rivals = sorted([(law.mode, law) for i, law in enumerate(laws) if i != arm], reverse=True)
    for mode, law in rivals:
        if mode > meeting.mode:
            meeting = pooled([meeting, law])
    peak = meeting.mode

    def fall(t: float) -> float:
        return own.fall(t) + sum([law.fall(t) for mode, law in rivals if t < mode])

    # e^-fall overstates each F, and less so further right.
    slack = sum(
        math.log(2 + 4 * math.sqrt(max(law.fall(min(peak, mode)), 0)) + 1 / law.beta)
        for mode, law in rivals
        if mode > peak - law.spread
    )
    low = reach(fall, peak, -meeting.spread, depth)
    high = reach(fall, peak, meeting.spread, depth + slack)
    if slack > depth:
        # Where every rival is likely to be beaten, the arm's own tail alone matters.
        clear = _likely_top(tuple(laws))
        high = min(high, reach(own.fall, clear, own.spread, depth + 2))
    return Window(low, high, arm)


def _handover(laws: Sequence[Bump], start: float, depth: float) -> tuple[float, Bump] | None:
    """A point above the laws that make the step short, and a wider law that lies above it."""
    narrow = pooled(laws).spread
    spread = min(_WIDENING * narrow, _WIDEST)
    if spread < 2.5 * narrow:
        return None
    tops = sorted([(law.top(depth), law) for law in laws])
    for k, (top, _) in enumerate(tops[:-1]):
        if pooled([law for _, law in tops[k + 1 :]]).spread > 3 * narrow:
            top = max(top, start)
            gap = spread * math.sqrt(2 * depth)
            while abs(mode := top + gap) < 200:
                law = Bump(
                    *[float(math.ceil((1 + math.exp(t)) / spread**2)) for t in (mode, -mode)]
                )
                if law.mode > top and law.fall(top) > 1.3 * depth:
                    return top, law
                gap *= 1.1
            break
    return None


def _stretches(
    shapes: Fractions, arms: Sequence[int], bits: int, handovers: int
) -> Iterator[Stretch]:
    laws, depth = bumps(shapes), bits * math.log(2)
    sure = depth + 3 + math.log(len(laws))
    groups: list[list[Window]] = []
    end = -math.inf
    for window in sorted([_window(laws, arm, depth) for arm in arms]):
        if window.low > end:
            groups.append([])
        groups[-1].append(window)
        end = max(end, window.high)
    for windows in groups:
        start, end = windows[0].low, max([window.high for window in windows])
        passed = frozenset(
            i for i, law in enumerate(laws) if law.mode < start and law.fall(start) > sure
        ) - {window.arm for window in windows}
        active = [law for i, law in enumerate(shapes) if i not in passed]
        whole = Stretch(shapes, passed, _step(active, bits), windows, end)
        long = whole.points > 6 * bits
        found = _handover(bumps(active), start, sure) if long and handovers else None
        if found is None or (stop := found[1].top(sure + 30)) > (start + end) / 2:
            yield whole
            continue
        top, wider = found[0], (mpq(found[1].alpha), mpq(found[1].beta))
        early = [window for window in windows if window.low <= top]
        yield Stretch(shapes, passed, _step([*active, wider], bits), early, stop, wider)
        unfinished = [window.arm for window in early if window.high > stop]
        yield from _stretches((*shapes, wider), unfinished, bits, handovers - 1)
        late = [window.arm for window in windows if window.low > top]
        yield from _stretches(shapes, late, bits, handovers - 1)


def layout(shapes: Fractions, arms: Sequence[int], bits: int) -> list[Stretch]:
    """The grids for the wanted `arms`."""
    check_shapes(shapes)
    return list(_stretches(shapes, arms, bits, _MOST_HANDOVERS))


def cost(stretches: Sequence[Stretch], bits: int) -> int:
    """In terms of a series. A law costs little past its top, or where all its steps are alike."""
    terms = 0.0
    for stretch in stretches:
        start, short = stretch.windows[0].low, stretch.points <= 6 * bits
        active = {law for i, law in enumerate(stretch.shapes) if i not in stretch.passed}
        for law in bumps(list(active)):
            length = max((stretch.end if short else min(law.top(bits), stretch.end)) - start, 0)
            steps = length / float(stretch.step)
            varied = min(steps, 2 * bits / float(stretch.step))
            terms += (varied + 30) * (bits // 2) + 10 * (steps - varied) + stretch.points
    return int(terms)
