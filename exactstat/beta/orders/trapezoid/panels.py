"""Where the trapezoid rule puts its points. Only the length of a step is proven here.

`docs/proofs-orders.md` defines E, the exponent in the error of the rule, under "The trapezoid rule".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.beta.orders.estimates import (
    Fractions,
    LogitBeta,
    check_shapes,
    level_crossing,
    logit_betas,
    pooled,
)

# Each has a margin far above the rounding of the few operations in `_decay`.
_BELOW_TWO_PI = 6.28
_ABOVE_LOG_TWO = 0.6932
_LONGEST_STEP = mpq(1, 8)
# From one panel to the next, the step grows by about this factor.
_WIDENING = 6
# A law with this standard deviation allows the longest step.
_WIDEST = 0.4
_MOST_CUTOFFS = 20


class Window(NamedTuple):
    """The range of t that holds an arm's integral."""

    low: float
    high: float
    arm: int


class Panel(NamedTuple):
    """One grid, for windows that overlap. The `saturated` laws have F = 1 all along it.

    A window that goes on past `end` is split by a smooth partition of unity, 1 = (1 - F) + F, with
    the F of the Beta law `cutoff`. This panel takes the first part. Later panels have that law as
    one more arm, and so give the second.
    """

    shapes: Fractions
    saturated: frozenset[int]
    step: mpq
    windows: Sequence[Window]
    end: float
    cutoff: tuple[mpq, mpq] | None = None

    @property
    def points(self) -> int:
        return int((self.end - self.windows[0].low) / float(self.step)) + 6


def _decay(frequency: float, size: float) -> float:
    """At most ωθ + size·log cos θ, for one θ in (0, 1)."""
    z = min(frequency / size, 1000)
    angle = z / math.hypot(1, z)
    return frequency * angle - size * angle**2 / (2 - angle**2)


def longest_step(law: LogitBeta, bits: int) -> float:
    """A δ with E >= (bits + 2) log 2 at every ω above 2π/δ, for shapes up to those of `law`."""
    depth = (bits + 2) * _ABOVE_LOG_TWO
    step = min(6.27 * law.laplace_sd / math.sqrt(2 * depth), 13 / depth)
    while True:
        frequency = _BELOW_TWO_PI / step
        decay = _decay(frequency, law.alpha) + _decay(frequency, law.beta)
        if decay >= depth:
            return step
        step *= 0.995 * (decay / depth) ** 0.7


def dyadic_step(step: float) -> mpq:
    """A fraction of 7 bits, and no larger."""
    mantissa, exponent = math.frexp(step)
    return min(mpq(int(mantissa * 128), 128 << -exponent) if step < 1 else mpq(1), _LONGEST_STEP)


def _step(shapes: Fractions, bits: int) -> mpq:
    """A short δ such that the rule with h = log(1 + δ) has a relative error below 2^-bits."""
    return dyadic_step(longest_step(pooled(logit_betas(shapes)), bits))


@lru_cache(maxsize=1)
def _likely_top(laws: tuple[LogitBeta, ...]) -> float:
    return max([law.upper_quantile(math.log(2 * len(laws))) for law in laws])


def _window(laws: Sequence[LogitBeta], arm: int, depth: float) -> Window:
    """The integrand peaks near the mode of this law pooled with those that lie above it."""
    own = meeting = laws[arm]
    others = sorted([(law.mode, law) for i, law in enumerate(laws) if i != arm], reverse=True)
    for mode, law in others:
        if mode > meeting.mode:
            meeting = pooled([meeting, law])
    peak = meeting.mode

    def log_drop(t: float) -> float:
        return own.log_drop(t) + sum([law.log_drop(t) for mode, law in others if t < mode])

    # e^-log_drop overstates each F, and less so further right.
    slack = sum(
        math.log(2 + 4 * math.sqrt(max(law.log_drop(min(peak, mode)), 0)) + 1 / law.beta)
        for mode, law in others
        if mode > peak - law.laplace_sd
    )
    low = level_crossing(log_drop, peak, -meeting.laplace_sd, depth)
    high = level_crossing(log_drop, peak, meeting.laplace_sd, depth + slack)
    if slack > depth:
        # Where every other arm is likely to be beaten, the arm's own tail alone matters.
        clear = _likely_top(tuple(laws))
        high = min(high, level_crossing(own.log_drop, clear, own.laplace_sd, depth + 2))
    return Window(low, high, arm)


def _cutoff(
    laws: Sequence[LogitBeta], start: float, depth: float
) -> tuple[float, LogitBeta] | None:
    """A point above the laws that make the step short, and a wider law that lies above it."""
    narrow = pooled(laws).laplace_sd
    laplace_sd = min(_WIDENING * narrow, _WIDEST)
    if laplace_sd < 2.5 * narrow:
        return None
    tops = sorted([(law.upper_quantile(depth), law) for law in laws])
    for k, (top, _) in enumerate(tops[:-1]):
        if pooled([law for _, law in tops[k + 1 :]]).laplace_sd > 3 * narrow:
            top = max(top, start)
            gap = laplace_sd * math.sqrt(2 * depth)
            while abs(mode := top + gap) < 200:
                law = LogitBeta(
                    *[float(math.ceil((1 + math.exp(t)) / laplace_sd**2)) for t in (mode, -mode)]
                )
                if law.mode > top and law.log_drop(top) > 1.3 * depth:
                    return top, law
                gap *= 1.1
            break
    return None


def _panels(shapes: Fractions, arms: Sequence[int], bits: int, cutoffs: int) -> Iterator[Panel]:
    laws, depth = logit_betas(shapes), bits * math.log(2)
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
        saturated = frozenset(
            i for i, law in enumerate(laws) if law.mode < start and law.log_drop(start) > sure
        ) - {window.arm for window in windows}
        active = [law for i, law in enumerate(shapes) if i not in saturated]
        whole = Panel(shapes, saturated, _step(active, bits), windows, end)
        long = whole.points > 6 * bits
        found = _cutoff(logit_betas(active), start, sure) if long and cutoffs else None
        if found is None or (stop := found[1].upper_quantile(sure + 30)) > (start + end) / 2:
            yield whole
            continue
        top, wider = found[0], (mpq(found[1].alpha), mpq(found[1].beta))
        early = [window for window in windows if window.low <= top]
        yield Panel(shapes, saturated, _step([*active, wider], bits), early, stop, wider)
        unfinished = [window.arm for window in early if window.high > stop]
        yield from _panels((*shapes, wider), unfinished, bits, cutoffs - 1)
        late = [window.arm for window in windows if window.low > top]
        yield from _panels(shapes, late, bits, cutoffs - 1)


def plan_panels(shapes: Fractions, arms: Sequence[int], bits: int) -> list[Panel]:
    """The grids for the wanted `arms`."""
    check_shapes(shapes)
    return list(_panels(shapes, arms, bits, _MOST_CUTOFFS))


def cost(panels: Sequence[Panel], bits: int) -> int:
    """In terms of a series. A law costs little past its top, or where all its steps are alike."""
    terms = 0.0
    for panel in panels:
        start, short = panel.windows[0].low, panel.points <= 6 * bits
        active = {law for i, law in enumerate(panel.shapes) if i not in panel.saturated}
        for law in logit_betas(list(active)):
            length = max(
                (panel.end if short else min(law.upper_quantile(bits), panel.end)) - start, 0
            )
            steps = length / float(panel.step)
            varied = min(steps, 2 * bits / float(panel.step))
            terms += (varied + 30) * (bits // 2) + 10 * (steps - varied) + panel.points
    return int(terms)
