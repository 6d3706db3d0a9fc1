"""Random waiting times. Given u, the failures are Poisson with the rate Gamma(r)·(1 - u)/u."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq

from exactstat.arith.draws import read_rng, read_size
from exactstat.arith.tables import check_table
from exactstat.arith.values import Values
from exactstat.beta.law import log_gamma_draws
from exactstat.mnb.probabilities import Failures

# Above this rate NumPy's Poisson draws lose accuracy, and a normal law is as good as exact.
_LARGEST_POISSON_RATE = 1e12


def _huge_draw(log_rate: float, noise: float) -> int | float:
    if log_rate == math.inf:
        return math.inf
    twos = max(int(log_rate / math.log(2)) - 60, 0)
    rate = int(math.exp(log_rate - twos * math.log(2))) << twos
    return rate + int(mpq(noise) * math.isqrt(rate))


def _by_inversion(x: Failures, size: int, rng: Any) -> Any:
    """For a law that cannot be drawn from, such as one known by its moments."""
    import numpy as np

    levels = rng.random(size)
    span = range(16)
    while True:
        table = x.tail_table(span, upper=False)
        cdf = Values.of(table, np.array(span)) if table else Values([x.cdf(mpq(k)) for k in span])
        if cdf[-1] >= levels.max(initial=0):
            return np.searchsorted(cdf.floats(), levels)
        span = range(2 * len(span))


def draws(x: Failures, least: int, size: Any, rng: Any) -> Any:
    """An int64 array, or an array of Python integers and infinities if a draw does not fit."""
    import numpy as np

    shape, generator = read_size(size), read_rng(rng)
    count = math.prod(shape)
    log_odds = x.law.log_odds_against(count, generator)
    if log_odds is None:
        return _by_inversion(x, count, generator).reshape(shape) + least
    log_rates = log_odds + log_gamma_draws(x.r, count, generator)
    huge = log_rates > math.log(_LARGEST_POISSON_RATE)
    with np.errstate(under="ignore"):
        result = generator.poisson(np.exp(np.where(huge, 0, log_rates)))
    rates = log_rates[huge]
    check_table(1, int(rates[np.isfinite(rates)].sum() * 1.5))
    large = list(map(_huge_draw, rates.tolist(), generator.standard_normal(len(rates)).tolist()))
    if max(large, default=0) >= 2**62 or least >= 2**62:
        result = result.astype(object)
    result[huge] = large
    return result.reshape(shape) + least
