"""Random waiting times. Given u, the failures are Poisson with the rate Gamma(r)·(1 - u)/u."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import read_int
from exactstat.arith.functions import INFINITY
from exactstat.arith.limits import check_limit
from exactstat.arith.reading import refusal
from exactstat.arith.tables import check_table
from exactstat.arith.values import Values
from exactstat.beta.law import log_gamma_draws
from exactstat.mnb.probabilities import Failures
from exactstat.mnb.quantiles import Quantiles

# Above this rate NumPy's Poisson draws lose accuracy, and a normal law is as good as exact.
_LARGEST_POISSON_RATE = 1e12


def read_size(size: Any) -> tuple[int, ...]:
    lengths = size if isinstance(size, (tuple, list)) else [size]
    shape = tuple(read_int("size", length) for length in lengths)
    check_limit("entries", math.prod(shape), "size")
    return shape


def read_rng(rng: Any) -> Any:
    import numpy as np

    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise refusal("rng", rng, "must be a seed from 0 up, a NumPy Generator or None") from None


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
    last = Quantiles(x).at(mpq(levels.max(initial=0)))
    if last is INFINITY:
        raise refusal("mixing", x.law, "cannot be sampled: it mixes moments with an atom at 0")
    span = range(int(last) + 1)
    table = x.tail_table(span, upper=False)
    cdf = Values.of(table, np.array(span)) if table else Values([x.cdf(mpq(k)) for k in span])
    return np.searchsorted(cdf.floats(), levels)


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
