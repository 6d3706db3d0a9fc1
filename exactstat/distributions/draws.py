"""Random draws that several families share."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real

# Above this rate NumPy's Poisson draws lose accuracy, and a normal law is as good as exact.
_LARGEST_POISSON_RATE = 1e12


def log_gamma_draws(shape: Real, size: int, rng: Any) -> Any:
    """Logarithms of Gamma(shape) draws. For a small shape the draws themselves would underflow."""
    import numpy as np

    if not mpq(1, 10**300) < shape < 10**300:
        raise refusal("a shape", shape, "must lie between 1e-300 and 1e300 to be sampled")
    near = float(shape)
    if near >= 1:
        return np.log(rng.standard_gamma(near, size))
    return np.log(rng.standard_gamma(near + 1, size)) - rng.standard_exponential(size) / near


def _huge_draw(log_rate: float, noise: float) -> int | float:
    if log_rate == math.inf:
        return math.inf
    twos = max(int(log_rate / math.log(2)) - 60, 0)
    rate = int(math.exp(log_rate - twos * math.log(2))) << twos
    return rate + int(mpq(noise) * math.isqrt(rate))


def poisson_draws(log_rates: Any, generator: Any, least: int = 0) -> Any:
    """`least` plus Poisson draws: an int64 array, or one of Python integers and infinities."""
    import numpy as np

    huge = log_rates > math.log(_LARGEST_POISSON_RATE)
    with np.errstate(under="ignore"):
        result = generator.poisson(np.exp(np.where(huge, 0, log_rates)))
    rates = log_rates[huge]
    check_table(1, int(rates[np.isfinite(rates)].sum() * 1.5))
    large = list(map(_huge_draw, rates.tolist(), generator.standard_normal(len(rates)).tolist()))
    if max(large, default=0) >= 2**62 or least >= 2**62:
        result = result.astype(object)
    result[huge] = large
    return result + least
