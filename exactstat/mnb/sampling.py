"""Random waiting times. Given u, the failures are Poisson with the rate Gamma(r)·(1 - u)/u."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.tree.functions import Real
from exactstat.distributions.draws import log_gamma_draws
from exactstat.distributions.mixing.law import MixingLaw

# Above this rate NumPy's Poisson draws lose accuracy, and a normal law is as good as exact.
_LARGEST_POISSON_RATE = 1e12


def _huge_draw(log_rate: float, noise: float) -> int | float:
    if log_rate == math.inf:
        return math.inf
    twos = max(int(log_rate / math.log(2)) - 60, 0)
    rate = int(math.exp(log_rate - twos * math.log(2))) << twos
    return rate + int(mpq(noise) * math.isqrt(rate))


def draws(r: Real, law: MixingLaw, least: int, count: int, generator: Any) -> Any | None:
    """An int64 array, or one of Python integers and infinities. None if u cannot be drawn."""
    import numpy as np

    if (log_odds := law._log_odds_against(count, generator)) is None:
        return None
    log_rates = log_odds + log_gamma_draws(r, count, generator)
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
