"""Every arm's chance of being the best, in NumPy, to an absolute error near 2^-84.

It is the trapezoid rule, with each F taken from the samples of its density by sinc interpolation.
`docs/orders.md` derives the bounds.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate, count
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from exactstat.arith import via_mpfr
from exactstat.arith.doubles import product_error, sum_error
from exactstat.arith.enclosure import Enclosure, Imprecise
from exactstat.beta.orders import pairs
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.layout import MOST_SAMPLES, RULE_BITS, SINC_BITS, Samples
from exactstat.beta.orders.pairs import Pair, on_grid

# Results and constants are integers in units of 2^-this.
_UNIT = 160
_UNDERFLOW = 2.0**-800
_BAND = 32


def _ripple(m: int, pi: int) -> int:
    """Si(πm)/π - 1/2, to 2^-110, for π in units of 2^-2_UNIT. Both series alternate."""
    bits = 2 * _UNIT
    square, result = (pi * m) ** 2 >> bits, 0
    if m < 26:
        term, result = m << bits, -1 << bits - 1
        for n in count(1, 2):
            result += term // n
            term = -(term * square >> bits) // ((n + 1) * (n + 2))
            if not abs(term) >> _UNIT:
                break
    else:
        # The asymptotic series errs by less than its next term, and its least is below e^-πm.
        term = (-1) ** (m + 1) * (m << 2 * bits) // square
        for n in count(1, 2):
            result += term
            term = -(term * n * (n + 1) << bits) // square
            if not abs(term) >> bits - 112:
                break
    return result >> _UNIT


@cache
def _ripples() -> Any:
    """At [i, MOST_SAMPLES + j, k], part i of the ripple at k - j, for a band of k."""
    pi = int(via_mpfr.pi(2 * _UNIT).on_grid(-2 * _UNIT).low)
    right = [_ripple(m, pi) for m in range(1, MOST_SAMPLES + _BAND)]
    high, low = pairs.from_integers([0, *right, *[-x for x in reversed(right)]], _UNIT)
    first, both = on_grid(high, 25), on_grid(high, 50)
    lags = np.arange(_BAND) - np.arange(-MOST_SAMPLES, MOST_SAMPLES)[:, None]
    return np.array([first, both - first, (high - both) + low]).take(lags, axis=1)


def _log_densities(shapes: Fractions, grid: Samples) -> tuple[Pair, float]:
    """α t - (α + β) log(1 + e^t) at each point, less a constant for each law, and its error.

    A step raises log(1 + e^t) by 2 atanh(δ/(2 + δ + 2e^-t)), and t by the same at e^-t = 0.
    In integers each rise errs by under size/2 units, which moves the result by under 2^-99.
    """
    first, step, size, centre = grid
    sizes = [alpha + beta for alpha, beta in shapes]
    bits = 100 + int((max(sizes) + 1) * size**2).bit_length()
    top, bottom = int(step.numerator), int(step.denominator)
    ratio, above = top + bottom, (top << 2 * bits) // bottom
    below, r = (top + 2 * bottom << bits) // bottom, int((2 << bits) / first)
    inverses = [r] + [r := r * bottom // ratio for _ in range(size - 2)]
    rises = _twice_atanh([above // (below + r) for r in inverses], bits)
    (h,) = _twice_atanh([above // below], bits)
    # The tangent at the centre is taken out, so that little cancels in the doubles.
    tangent = rises[centre]
    bends = [rise - tangent for rise in rises]
    numbers = list(accumulate(bends, initial=-sum(bends[:centre])))
    numbers += [int(-n * (1 << bits)) for n in sizes]
    numbers += [int(law[0] * h - n * tangent) for law, n in zip(shapes, sizes, strict=True)]
    known = pairs.from_integers(numbers, bits)
    points = np.zeros((2, 2, 1, size))
    points[:, 0, 0], points[0, 1, 0] = known[:, :size], np.arange(-centre, size - centre)
    parts, lows = pairs.times(known[:, size:].reshape(2, 2, -1, 1), points)
    largest = float(np.abs(parts).max())
    if not largest < 2.0**18:
        raise Imprecise
    logs = parts[0] + parts[1]
    # Any constant will do, and this one brings the sum of the samples near 1.
    peak = logs.max(axis=1, keepdims=True)
    scale = -peak - np.log(np.exp(logs - peak).sum(axis=1, keepdims=True))
    high = logs + scale
    low = lows[0] + lows[1] + sum_error(parts[0], parts[1], logs) + sum_error(logs, scale, high)
    return (high, low), (largest + 8) * 2.0**-99


def _twice_atanh(numbers: list[int], bits: int) -> list[int]:
    """In units of 2^-bits, for rising numbers below 1/8."""
    terms = int(bits / (bits - math.log2(numbers[-1] + 1)) + 1) // 2
    squares = [y * y >> bits for y in numbers]
    sums = [(2 << bits) // (2 * terms - 1)] * len(numbers)
    for n in range(2 * terms - 3, 0, -2):
        c = (2 << bits) // n
        sums = [c + (x * y >> bits) for x, y in zip(sums, squares, strict=True)]
    return [x * y >> bits for x, y in zip(sums, numbers, strict=True)]


def _running_integrals(density: Pair) -> Pair:
    """Σ_j f_j (1/2 + Si(π(k - j))/π) at each k, to size² 2^-101, where Σ f is about 1.

    The parts are multiples of 2^-25 and 2^-50, and the ripples sum to under 1.6 in size. So `top`
    and `middle` are exact, in any order of summation.
    """
    high, low = density
    size = high.shape[1]
    parts = np.empty((3, *high.shape))
    both = on_grid(high + low, 50)
    parts[0] = on_grid(both, 25)
    parts[1], parts[2] = both - parts[0], (high - both) + low
    # products[i, j] is part j of the density times part i of the ripples.
    rows, ripples, products = (
        parts.reshape(-1, size),
        _ripples(),
        np.empty((3, 3 * len(high), size)),
    )
    for k in range(0, size, _BAND):
        band = ripples[:, MOST_SAMPLES - k : MOST_SAMPLES - k + size, : size - k]
        np.matmul(rows, band, out=products[:, :, k : k + _BAND])
    products = products.reshape(3, *parts.shape)
    steps = parts.cumsum(axis=2) - 0.5 * parts
    top = steps[0] + steps[1] + products[0, 0]
    middle = products[0, 1] + products[1, 0]
    rest = steps[2] + products[0, 2] + products[1, 1] + products[1, 2] + products[2].sum(axis=0)
    whole = top + middle
    rest += sum_error(top, middle, whole)
    high = whole + rest
    return high, sum_error(whole, rest, high)


def _units(high: float, low: float = 0.0) -> mpz:
    return mpz(math.ldexp(high, _UNIT)) + mpz(math.ldexp(low, _UNIT))


@np.errstate(all="ignore")
def enclose_by_sinc(shapes: Fractions, grid: Samples) -> list[Enclosure]:
    """An enclosure for each arm."""
    logs, relative = _log_densities(shapes, grid)
    f, f_low = density = pairs.exp(*logs)
    mass, mass_low = _running_integrals(density)
    size = grid.size
    # A log-concave density that has fallen by e^32 on the grid goes on falling at least as fast.
    tails = (f[:, :: size - 1] + 2.0**-200) * (size / 32)
    tail = float(tails.max())
    if not (tail < 2.0**-60 and np.abs(mass[:, -1] - 1).max() < 2.0**-20):
        raise Imprecise
    error = 1.01 * float(np.abs(mass[:, 0]).max()) + 4 * tail + size * 2.0 ** (-SINC_BITS - 6)
    error += 2.4 * (relative + pairs.EXP_ERROR) + size**2 * 2.0**-100

    # Π F by one cumulative product, corrected by the sum of its exact rounding errors.
    drifts = np.where(mass > error, mass_low / mass, 0)
    mass = np.maximum(mass, error)
    running = np.maximum(mass.cumprod(axis=0), _UNDERFLOW)
    lost = product_error(running[:-1], mass[1:], running[1:]) / running[1:]
    product = running[-1], running[-1] * (drifts.sum(axis=0) + lost.sum(axis=0))
    ratio = f / mass
    back = ratio * mass
    ratio_low = ((f - back) - product_error(ratio, mass, back) + f_low) / mass - ratio * drifts
    heights, heights_low = pairs.times((ratio, ratio_low), product)
    coarse = on_grid(heights, 50)
    highs, lows = coarse.sum(axis=1), ((heights - coarse) + heights_low).sum(axis=1)

    # Π (F + error) - Π F is at most Π (F + error) · Σ error/F.
    shares = error / mass
    radii = heights @ (shares.sum(axis=0) * (1 + shares).prod(axis=0)) + tails[:, 1]
    radii += highs * (2.0**-RULE_BITS + 3 * len(shapes) * error) + size**2 * 2.0**-102
    if not radii.max() < 1:
        raise Imprecise
    whole = _units(product[0][-1], product[1][-1])
    results = []
    for high, low, radius in zip(highs.tolist(), lows.tolist(), radii.tolist(), strict=True):
        middle, reach = (_units(high, low) << _UNIT) // whole, _units(1.1 * radius)
        results.append(Enclosure(middle - reach, middle + reach, -_UNIT))
    return results
