"""Random draws that several families share."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real


def log_gamma_draws(shape: Real, size: int, rng: Any) -> Any:
    """Logarithms of Gamma(shape) draws. For a small shape the draws themselves would underflow."""
    import numpy as np

    if not mpq(1, 10**300) < shape < 10**300:
        raise refusal("a shape", shape, "must lie between 1e-300 and 1e300 to be sampled")
    near = float(shape)
    if near >= 1:
        return np.log(rng.standard_gamma(near, size))
    return np.log(rng.standard_gamma(near + 1, size)) - rng.standard_exponential(size) / near
