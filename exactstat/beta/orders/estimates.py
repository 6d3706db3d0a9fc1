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


class LogitBeta(NamedTuple):
    """The logit-Beta density e^(αt) (1 + e^t)^-(α+β) / B(α, β), which is log-concave."""

    alpha: float
    beta: float

    @property
    def mode(self) -> float:
        return math.log(self.alpha / self.beta)

    def log_drop(self, t: float) -> float:
        """log f(mode) - log f(t). By Chernoff's bound, the tail beyond t is below e^-this."""
        d = t - self.mode
        a, b = self if d < 0 else (self.beta, self.alpha)
        d, size = -abs(d), a + b
        if a <= b:
            return size * math.log1p(a / size * math.expm1(d)) - a * d
        if d > -600:
            return size * math.log1p(b / size * math.expm1(-d)) + b * d
        return size * math.log(b / size) - a * d

    @property
    def laplace_sd(self) -> float:
        """The standard deviation of the Laplace approximation."""
        return math.sqrt(1 / self.alpha + 1 / self.beta)

    def upper_quantile(self, depth: float) -> float:
        """A t with less than e^-depth of the law above it."""
        return level_crossing(self.log_drop, self.mode, self.laplace_sd, depth)


def logit_betas(shapes: Fractions) -> list[LogitBeta]:
    return [LogitBeta(_clipped(alpha), _clipped(beta)) for alpha, beta in shapes]


def _clipped(x: mpq) -> float:
    return float(_LARGEST if x > _LARGEST else _LEAST if x < _LEAST else x)


def check_shapes(shapes: Fractions) -> None:
    """Refuse laws that these estimates cannot place."""
    if any([max(law) > _LARGEST or min(law) > _LARGEST_LESSER for law in shapes]):
        raise TooLarge(
            "in an order on three or more laws, no shape may pass 1e100, "
            "and the lesser shape of a law may not pass 1e20"
        )


def pooled(parts: Iterable[LogitBeta]) -> LogitBeta:
    """The product of densities, which is a multiple of that with the shapes summed."""
    return LogitBeta(*map(sum, zip(*parts, strict=True)))


def neg_log_prob_less(lower: LogitBeta, higher: LogitBeta) -> float:
    """About -log P(lower < higher), or 0 if that is the likely order."""
    if lower.mode <= higher.mode:
        return 0.0
    meeting = pooled([lower, higher]).mode
    return lower.log_drop(meeting) + higher.log_drop(meeting)


def level_crossing(
    log_drop: Callable[[float], float], start: float, step: float, depth: float
) -> float:
    """A point a little past where the convex `log_drop` has risen by `depth`, going by `step`."""
    base = log_drop(start)
    step *= math.sqrt(2 * depth)
    for _ in range(400):
        if (rise := log_drop(start + step) - base) >= depth:
            break
        step *= 2
    near = 0.0
    # A narrow law far from the start is a wall, so closeness is judged by the rise.
    for _ in range(60):
        if rise < 1.08 * depth:
            break
        middle = (near + step) / 2
        if (less := log_drop(start + middle) - base) < depth:
            near = middle
        else:
            step, rise = middle, less
    return start + step


def dyadic_odds(t: float, bits: int) -> mpq:
    """A dyadic fraction of about `bits` bits near e^t."""
    twos = math.floor(t / math.log(2)) - bits
    return round(math.exp(t - twos * math.log(2))) * mpq(2) ** twos
