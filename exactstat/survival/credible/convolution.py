"""The distribution function of a sum of two independent terms on a grid, rounded one way.

A distribution function is an array of integers, in units of 1/WHOLE. `docs/credible.md` derives
the error bound of the FFT.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from exactstat.survival.credible.marginals import WHOLE

# Up to this many pairs of bins, one product of integers is as quick as an FFT.
_MOST_PAIRS = 300**2
# What is trusted of NumPy's FFT: its relative error in the 2-norm is below this.
FFT_ERROR = 2.0**-44


def _masses(cdf: Any) -> tuple[int, Any]:
    """The first bin with any mass, and the masses from there to the last."""
    first, last = cdf.searchsorted([1, cdf[-1]]).tolist()
    masses = cdf[first : last + 1].astype("<i8")
    masses[1:] -= cdf[first:last]
    return first, masses


def _by_integers(a: Any, b: Any, count: int, up: bool) -> Any:
    """The masses are the digits of two integers, whose product has those of the sum."""
    product = mpz.from_bytes(a.tobytes(), "little") * mpz.from_bytes(b.tobytes(), "little")
    digits = np.frombuffer(product.to_bytes(8 * (len(a) + len(b)), "little"), "<i8", count)
    return (digits.cumsum() + up * (WHOLE - 1)) // WHOLE


def _by_fft(a: Any, b: Any, count: int, up: bool) -> Any:
    size = min(odd << ((len(a) + len(b)) // odd).bit_length() for odd in (1, 3, 5))
    spectrum = np.fft.rfft(a / WHOLE, size)
    spectrum *= np.fft.rfft(b, size)
    sums = np.fft.irfft(spectrum, size)[:count]
    np.maximum(sums, 0, out=sums).cumsum(out=sums)
    # The masses are within 8ε in the 2-norm, and so a sum of n of them within 8ε√n. Its own n + 1
    # roundings each lose less than 2^-52. See "Long terms" in `docs/credible.md`.
    error = WHOLE * (8 * FFT_ERROR * math.sqrt(count) + (count + 1) * 2.0**-52)
    sums += error if up else -error
    return (np.ceil if up else np.floor)(sums, out=sums).clip(0, WHOLE, out=sums)


def convolved(cdf: Any, other: Any, *, up: bool) -> Any:
    """A bound on the distribution function of the sum, from above if `up` and else from below."""
    (i, a), (j, b) = _masses(cdf), _masses(other)
    result = np.zeros(len(cdf), np.int64)
    count = min(len(a) + len(b) - 1, len(cdf) - i - j)
    if count > 0:
        a, b, end = a[:count], b[:count], i + j + count
        route = _by_fft if len(a) * len(b) > _MOST_PAIRS else _by_integers
        result[i + j : end] = route(a, b, count, up)
        result[end:] = result[end - 1]
    return result


def first_reaching(cdf: Any, other: Any, target: mpq) -> int:
    """The first bin at which the exact convolution reaches `target` > 0, or one past the last."""
    (i, a), (j, b) = _masses(cdf), _masses(other)
    start, masses, other = (i, a, other) if len(a) < len(b) else (j, b, cdf)

    def reached(n: int) -> int:
        count = min(n - start + 1, len(masses))
        return int(masses[:count] @ other[n - start :: -1][:count])

    return bisect_left(range(len(cdf)), int(math.ceil(target)), min(i + j, len(cdf)), key=reached)
