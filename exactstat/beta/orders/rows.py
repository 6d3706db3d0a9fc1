"""The running sums of `mixture.py` in NumPy, with each rounding error recovered exactly."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpz

from exactstat.arith.doubles import INFLATION, ROUNDING, product_error, sum_error, two_doubles
from exactstat.arith.enclosure import Enclosure, Imprecise
from exactstat.beta.orders.links import Link

# The terms stop where they pass below this.
_LEAST_TERM = 2.0**-800
_UNDERFLOW = 2.0**-1000


def _terms(link: Link, size: int) -> tuple[Any, Any, float, float]:
    """Up to `size` of w, an S with the true terms near w (1 + S), max |S|, and a relative error.

    S sums the relative errors, of which a step has nine at most. Their second order and their own
    rounding are under 2^-98 a step. The running sum is rounded, and 1 + S stands for exp(S).
    """
    offsets, m = link.offsets, np.arange(size - 1.0)
    steps, drifts = np.empty(size), np.zeros(size)
    steps[0], low = two_doubles(1 / link.a)
    drifts[0], drift = low / steps[0], drifts[1:]
    unit = max([x.denominator for x in link])
    if unit <= 2 and (max(offsets) + size) * unit < 2**26:  # then every product is exact
        p, q, r, s = map(float, offsets)
        above, below = (p + m) * (q + m), (r + m) * (s + m)
    else:
        starts, lows = np.array(list(map(two_doubles, offsets))).T[:, :, None]
        factors = starts + m
        errors = (sum_error(starts, m, factors) + lows) / factors
        above, below = sides = factors[::2] * factors[1::2]
        errors = (
            product_error(factors[::2], factors[1::2], sides) / sides + errors[::2] + errors[1::2]
        )
        drift += errors[0] - errors[1]
    ratios = np.divide(above, below, out=steps[1:])
    back = ratios * below
    drift += ((above - back) - product_error(ratios, below, back)) / above
    w = steps.cumprod()
    drift += product_error(w[:-1], ratios, w[1:]) / w[1:]
    if w[-1] < _LEAST_TERM:
        size = int((w < _LEAST_TERM).argmax())
    correction = drifts[:size].cumsum()
    largest = float(np.abs(correction).max())
    return w[:size], correction, largest, size * (2.0**-98 + ROUNDING * largest) + 2 * largest**2


class Arrays(NamedTuple):
    """Rows high, low and error: c_m is within error of high + low, in units of 2^exponent.

    The last entry stands for all later ones too. An overflow leaves NaN, which `last` refuses.
    """

    sums: Any = np.array([[1.0], [0.0], [0.0]])
    exponent: int = 0

    @property
    def size(self) -> int:
        return len(self.sums[0])

    def _scaled(self, size: int, exponent: int) -> Any:
        """`size` entries in other units."""
        sums, known = np.empty((3, max(size, self.size))), self.size
        np.ldexp(self.sums, max(self.exponent - exponent, -2200), out=sums[:, :known])
        sums[2, :known] += _UNDERFLOW
        sums[:, known:] = sums[:, known - 1 : known]
        return sums

    @property
    def _magnitude(self) -> int:
        return self.exponent + math.frexp(self.sums[0, -1] + self.sums[2, -1])[1]

    @np.errstate(all="ignore")
    def linked(self, link: Link, size: int) -> Arrays:
        """The running sums of c_m w_m. It takes no fewer terms than there are c_m."""
        w, correction, largest, relative = _terms(link, max(size, self.size))
        size, exponent = len(w), self._magnitude
        source = self._scaled(size, exponent)
        c, c_low, c_error = source[:, :size]
        terms = c * w
        # Both low parts are rounded at most four times, and their product is left out.
        drift, carried = terms * correction, c_low * w
        lows = product_error(c, w, terms) + drift + carried
        errors = c_error * w + terms * (relative + 2 * ROUNDING * largest)
        errors += np.abs(carried) * (largest + relative + 2 * ROUNDING)
        high, low, error = sums = np.empty((3, size))
        terms.cumsum(out=high)
        lows[1:] += sum_error(high[:-1], terms[1:], high[1:])
        lows.cumsum(out=low)
        errors += ROUNDING * (np.abs(lows) + np.abs(low)) + _UNDERFLOW
        errors[-1] += float(link.tail(size - 1)) * w[-1] * np.abs(source[:, -1]).sum()
        errors.cumsum(out=error)
        error *= INFLATION
        return Arrays(sums, exponent)

    @np.errstate(all="ignore")
    def plus(self, other: Arrays) -> Arrays:
        size, exponent = max(self.size, other.size), max(self._magnitude, other._magnitude)
        x, y = self._scaled(size, exponent), other._scaled(size, exponent)
        high, low, error = sums = x + y
        error += ROUNDING * np.abs(low)
        low += sum_error(x[0], y[0], high)
        error += ROUNDING * np.abs(low)
        error *= INFLATION
        return Arrays(sums, exponent)

    def last(self) -> Enclosure:
        high, low, error = self.sums[:, -1].tolist()
        if not error < high < math.inf:
            raise Imprecise
        shift = 100 - math.frexp(high)[1]
        high, low, error = [mpz(int(math.ldexp(x, shift))) for x in (high, low, error)]
        return Enclosure(high + low - error - 3, high + low + error + 3, self.exponent - shift)

    def median(self) -> int:
        return int(self.sums[0].searchsorted(self.sums[0, -1] / 2))
