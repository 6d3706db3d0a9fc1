"""The sequence w that takes the mixture of a down-set to that of the set with one more law."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Imprecise

# No sequence is longer, which bounds the memory.
LONGEST = 1 << 18


class Weights(NamedTuple):
    """Beta(alpha, beta) above a down-set whose shapes sum to a and b. Estimates take floats.

    w_0 = 1/a, and w_{m+1}/w_m = (p + m)(q + m)/((r + m)(s + m)) for the four `offsets`.
    """

    a: Any
    b: Any
    alpha: Any
    beta: Any

    @property
    def offsets(self) -> tuple[Any, Any, Any, Any]:
        a, b, alpha, beta = self
        return a + b, a + alpha, a + 1, a + b + alpha + beta

    def tail(self, m: int) -> mpq:
        """A bound on (w_m + w_{m+1} + …)/w_m.

        At each step w_m (a + m)(s + m - 1) falls by w_m times the margin, which rises with m.
        """
        a, b, alpha, beta = self
        margin = (beta - 1) * (a + m) - alpha * b
        if margin <= 0:
            raise Imprecise
        bound: mpq = (a + m) * (a + b + alpha + beta + m - 1) / margin
        return bound

    @property
    def peak(self) -> float:
        a, b, alpha, beta = self
        return float(max((alpha - 1) * (b - 1) / (beta + 1) - a - 1, 0))

    @property
    def shortest(self) -> float:
        """A length at which `tail` is of use."""
        a, b, alpha, beta = self
        middle = alpha * b / (beta - 1)
        return float(middle - a + math.sqrt(middle + middle**2 / alpha) / 2 + 2)

    def log_drop(self, start: float, steps: float) -> float:
        """About log(w_start/w_{start+steps})."""
        p, q, r, s = self.offsets
        p, q, r, s, log1p = p + start, q + start, r + start, s + start, math.log1p
        rest = (r + steps) * log1p(steps / r) - (q + steps) * log1p(steps / q)
        rest += (s + steps) * log1p(steps / s) - (p + steps) * log1p(steps / p)
        return float(rest + steps * math.log(r * s / (p * q)))

    def length(self, start: float, bits: int) -> float:
        """About where the tail is 2^-bits of what follows `start`."""
        start, depth = max(start, self.peak), bits * math.log(2) * (1 + 1 / self.beta)
        p, q, r, s = self.offsets
        p, q, r, s = p + start, q + start, r + start, s + start
        gradient, hessian = max(math.log(r * s / (p * q)), 0), abs(1 / r - 1 / q + 1 / s - 1 / p)
        steps = (
            2.2 * depth / (gradient + math.sqrt(gradient**2 + 2 * depth * hessian) + 1 / LONGEST)
        )
        for _ in range(30):
            share = max(self.log_drop(start, steps) / depth, 0.1)
            if 1 <= share < 1.15 or (share < 1 and steps > LONGEST):
                break
            steps *= (1.07 / share) ** 0.7
        return float(start + steps + 2)
