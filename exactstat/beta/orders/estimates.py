"""Estimates in floats, in the variable t = logit u. They choose routes, and prove nothing."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import TooLarge

Fractions = Sequence[tuple[mpq, mpq]]

# The routes in NumPy serve requests for up to this many bits.
IN_DOUBLES = 76

_LEAST, _LARGEST = mpq(1, 10**100), mpq(10**100)
_LARGEST_LESSER = 10**20


class Bump(NamedTuple):
    """The density of a Beta law in t, which is log-concave with its mode at log(α/β)."""

    alpha: float
    beta: float

    @property
    def mode(self) -> float:
        return math.log(self.alpha / self.beta)

    def fall(self, t: float) -> float:
        """How far the log density at t is below its peak. The tail there is below e^-fall."""
        d = t - self.mode
        a, b = self if d < 0 else (self.beta, self.alpha)
        d, size = -abs(d), a + b
        if a <= b:
            return size * math.log1p(a / size * math.expm1(d)) - a * d
        if d > -600:
            return size * math.log1p(b / size * math.expm1(-d)) + b * d
        return size * math.log(b / size) - a * d

    @property
    def spread(self) -> float:
        return math.sqrt(1 / self.alpha + 1 / self.beta)

    def top(self, depth: float) -> float:
        """A t with less than e^-depth of the law above it."""
        return reach(self.fall, self.mode, self.spread, depth)


def bumps(shapes: Fractions) -> list[Bump]:
    return [Bump(_clipped(alpha), _clipped(beta)) for alpha, beta in shapes]


def _clipped(x: mpq) -> float:
    return float(_LARGEST if x > _LARGEST else _LEAST if x < _LEAST else x)


def check_shapes(shapes: Fractions) -> None:
    """Refuse laws that these estimates cannot place."""
    if any([max(law) > _LARGEST or min(law) > _LARGEST_LESSER for law in shapes]):
        raise TooLarge(
            "in an order on three or more laws, no shape may pass 1e100, "
            "and the lesser shape of a law may not pass 1e20"
        )


def pooled(parts: Iterable[Bump]) -> Bump:
    """The product of densities."""
    return Bump(*map(sum, zip(*parts, strict=True)))


def surprise(lower: Bump, higher: Bump) -> float:
    """About -log P(lower < higher), or 0 if that is the likely order."""
    if lower.mode <= higher.mode:
        return 0.0
    meeting = pooled([lower, higher]).mode
    return lower.fall(meeting) + higher.fall(meeting)


def reach(fall: Callable[[float], float], start: float, step: float, depth: float) -> float:
    """A point a little past where the convex `fall` has risen by `depth`, going by `step`."""
    base = fall(start)
    step *= math.sqrt(2 * depth)
    for _ in range(400):
        if fall(start + step) - base >= depth:
            break
        step *= 2
    near = 0.0
    for _ in range(60):
        if near / step > 0.95:
            break
        middle = (near + step) / 2
        near, step = (middle, step) if fall(start + middle) - base < depth else (near, middle)
    return start + step


def short_odds(t: float, bits: int) -> mpq:
    """A fraction of about `bits` bits near e^t."""
    twos = math.floor(t / math.log(2)) - bits
    return round(math.exp(t - twos * math.log(2))) * mpq(2) ** twos
