"""The arguments of every `rvs`."""

from __future__ import annotations

import math
from typing import Any

from exactstat.arith.limits import check_limit
from exactstat.arith.reading.arrays import MOST_AXES, is_array, listed
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal


def read_size(size: Any, entries_each: int = 1) -> tuple[int, ...]:
    lengths = [] if size is None else listed("size", size) if is_array(size) else [size]
    shape = tuple(read_int("size", length) for length in lengths)
    if len(shape) > MOST_AXES:
        raise refusal("size", size, f"must have at most {MOST_AXES} dimensions")
    check_limit(
        "entries", math.prod(max(n, 1) for n in shape) * entries_each, "a sample of this size"
    )
    return shape


def read_rng(rng: Any) -> Any:
    import numpy as np

    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise refusal("rng", rng, "must be a seed from 0 up, a NumPy Generator or None") from None
