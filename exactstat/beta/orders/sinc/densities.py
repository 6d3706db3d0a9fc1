"""Beta densities on an even grid in t = logit u, and their integrals by sinc interpolation.

The numbers are in `limbs`. `docs/proofs-orders.md` derives the bounds.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.sinc import limbs
from exactstat.beta.orders.sinc.grid import LIMB, SincGrid
from exactstat.beta.orders.sinc.warp import log_samples

_CHUNK, _LAWS_AT_ONCE = 128, 32


def _sine_integral(m: mpq, pi: int, bits: int) -> int:
    """Si(πm)/π to 2^-bits, for whole 2m. It and π are in units of 2^-3bits."""
    work = 3 * bits
    square = int(pi * m) ** 2 >> work
    if 4 * m < bits:
        term, result, n, small = int(m * (1 << work)), 0, 1, 1 << 2 * bits - 1
        while abs(term) > small:
            result += term // n
            term, n = -(term * square >> work) // ((n + 1) * (n + 2)), n + 2
        return result
    # The asymptotic series errs by less than its next term, and its least is below e^-πm.
    short = bits + 30
    inverse, result = (1 << work + short) // square, 1 << short - 1
    term, n = (int(m) * inverse, 1) if m.is_integer() else ((inverse << work) // pi, 2)
    term *= 1 if int(m) % 2 else -1
    while abs(term) > 1 << 29:
        result += term
        term, n = -(term * (n * n + n) * inverse >> short), n + 2
    return result << work - short


@cache
def _kernel(n: int, stride: int, chunks: int) -> Any:
    """1/2 + Si(πm/stride)/π in n limbs, to two units, for |m| up to so many chunks."""
    bits = LIMB * n
    pi, half = int(via_mpfr.pi(3 * bits).on_grid(-3 * bits).low), 1 << 3 * bits - 1
    if not chunks:
        return limbs.from_integers([half], n, 3 * bits)[:, 0]
    places = range((chunks - 1) * _CHUNK + 1, chunks * _CHUNK + 1)
    new = [_sine_integral(mpq(m, stride), pi, bits) for m in places]
    ends = limbs.from_integers([half - x for x in new[::-1]] + [half + x for x in new], n, 3 * bits)
    parts = [ends[:, 0, :_CHUNK], _kernel(n, stride, chunks - 1), ends[:, 0, _CHUNK:]]
    return np.concatenate(parts, axis=1)


def _twice_atanh(numbers: list[int], bits: int) -> list[int]:
    """In units of 2^-bits, for rising numbers below 1/16."""
    terms = int(bits / (bits - math.log2(numbers[-1] + 1)) + 1) // 2
    last, *earlier = [(2 << bits) // n for n in range(2 * terms - 1, 0, -2)]
    results = []
    for y in numbers:
        square, x = y * y >> bits, last
        for c in earlier:
            x = c + (x * square >> bits)
        results.append(x * y >> bits)
    return results


def _log_densities(shapes: Fractions, grid: SincGrid) -> Any:
    """2^-20 log2 f at each point, less a constant for each law, in levels of one more limb.

    A step raises log(1 + e^t) by 2 atanh(δ/(2 + δ + 2e^-t)), and t by the same at e^-t = 0. Each
    increment errs by under size/2 of the integers' units, which moves log2 f by under a unit.
    """
    step, size, centre, n = grid.step, grid.size, grid.centre, grid.limbs + 1
    sizes = [alpha + beta for alpha, beta in shapes]
    twos = int(max(sizes)).bit_length()
    bits = LIMB * (n - 1) + twos + 2 * size.bit_length() + 2
    top, bottom = int(step.numerator), int(step.denominator)
    ratio, above = top + bottom, (top << 2 * bits) // bottom
    below, r = (top + 2 * bottom << bits) // bottom, int((2 << bits) / grid.first)
    inverses = [r] + [r := r * bottom // ratio for _ in range(size - 2)]
    increments = _twice_atanh([above // (below + r) for r in inverses], bits)
    (h,) = _twice_atanh([above // below], bits)
    # Take from log(1 + e^t) its tangent at the centre. Up to a constant, that leaves
    # log f = gradient·(k - centre) - (α + β)·above_tangent.
    at_centre = increments[centre]
    increments = [increment - at_centre for increment in increments]
    above_tangent = list(accumulate(increments, initial=-sum(increments[:centre])))
    # Powers of two bring each factor below 1, in units of 2^-point.
    point = bits + LIMB - twos - 1
    scale = int((1 << point + 4) / limbs.log_of_two())
    weights = [-int(x * scale) >> twos + 5 for x in sizes]
    gradients = [
        int((law[0] * h - x * at_centre) * scale) >> point + twos - 5
        for law, x in zip(shapes, sizes, strict=True)
    ]
    if max(above_tangent[0], above_tangent[-1], *map(abs, gradients)) >> point - 1:
        raise Imprecise
    known = limbs.from_integers(above_tangent + weights + gradients, n, point)
    factors = known[:, 0, size:].reshape(n, 2, -1, 1)
    levels = limbs.convolved(factors[:, 0], known[:, :, :size])
    levels += factors[:, 1] * (np.arange(-centre, size - centre) * 2.0**-10)
    return levels


def _warped_log_densities(shapes: Fractions, grid: SincGrid) -> Any:
    """The same on a warped grid. A sample far below a unit is raised, to fit in the limbs."""
    n, logs = grid.limbs, []
    for row in log_samples(shapes, grid.first, grid.step, grid.size, grid.warp, LIMB * n):
        peak, least = max(row), -2 * LIMB * n << LIMB * n
        logs += [max(x - peak, least) for x in row]
    return limbs.from_integers(logs, n + 1, LIMB * (n + 1)).reshape(n + 1, len(shapes), -1)


def _normalised(levels: Any) -> Any:
    """The logarithms, in limbs, with each law's f scaled to sum to about 1."""
    # Any constant will do, and `Densities.on` checks this one.
    logs = levels[:3].sum(axis=0) * 2.0**LIMB
    peak = logs.max(axis=1, keepdims=True)
    total = peak + np.log2(np.exp2(logs - peak).sum(axis=1, keepdims=True))
    levels[0] -= np.rint(total * 2.0**LIMB) * 2.0 ** (-2 * LIMB)
    return limbs.carried(levels)


class Densities(NamedTuple):
    """Each law's density per step, times a scale within 2^-18 of 1. Errors are in units.

    A value errs by at most `error`. Beyond an end, their sum and the integral are below `tail`.
    """

    grid: SincGrid
    values: Any
    error: float
    tail: float

    @classmethod
    def on(cls, shapes: Fractions, grid: SincGrid) -> Densities:
        size, n = grid.size, grid.limbs
        logs = _normalised((_warped_log_densities if grid.warp else _log_densities)(shapes, grid))
        # The first limb gives log2 f to 0.6. The peak is at least 1/4096, so a density that ends
        # below 2^-60 has fallen by over e^32. Being log-concave, it goes on falling as fast.
        # On a warped grid, `log_samples` has checked the same rate.
        end = float(logs[0, :, :: size - 1].max()) * 2.0**LIMB + 0.6
        if end > -60 or logs[0].max() >= 0:
            raise Imprecise
        blocks = np.split(logs, range(_LAWS_AT_ONCE, len(shapes), _LAWS_AT_ONCE), axis=1)
        values = np.concatenate(list(map(limbs.power_of_two, blocks)), axis=1)
        if np.abs(values[:2].sum(axis=(0, 2)) - 1).max() > 2.0**-19:
            raise Imprecise
        # log2 f errs by a product, by a unit for the increments and each of two factors, and by the
        # gradient's unit for each 1,024 points. That moves an f below 1 by log 2 < 0.7 times as
        # much. The rest is the error of `power_of_two`.
        error = 2 * n + 12 + 0.7 * (limbs.product_error(n) + 3 + max(size / 1024, 1))
        return cls(grid, values, error, 2.0 ** max(end + LIMB * n, 0) * size / 32)

    def integrals(self, ordinates: Any, error: float) -> tuple[Any, float]:
        """The integrals up to each point not skipped, and their error, from the ordinates' own.

        Each row is at most a density. A further error of ε times that density adds 1.6 ε: with M
        the last point, F_k is C_k - C_M plus the plain sum, up to the measured `gap`. The kernel
        lies between -0.09 and 1.09, and is at least 1/2 in C_M, so a point has a weight below 1.6.
        """
        grid, stride, n = self.grid, self.grid.stride, self.grid.limbs
        kernel = _kernel(n, stride, -(-(grid.size + limbs.BAND) // _CHUNK))
        mass = limbs.toeplitz_product(ordinates, kernel, stride, grid.skipped)
        gaps = stride * ordinates[:, :, ::stride].sum(axis=2) - mass[:, :, -1]
        gap = max(map(abs, limbs.to_integers(gaps * 2.0**-LIMB)))
        # This is 2 e^-E (1 + M/E), for E >= (sinc_bits + 2) log 2. With 0.67 for log 2, it also
        # covers the scale.
        aliasing = (1 + grid.size / (0.67 * grid.sinc_bits)) * 2.0 ** (
            LIMB * n - grid.sinc_bits - 1
        )
        # Each point has a product in C_k and one in C_M. The kernel's two units count in each, and
        # two more cover the scale. At each end, a tail counts 1.6 times as points and once as area.
        rounding = (grid.size + 1) * (1.6 * error + 2 * limbs.product_error(n)) + 6
        return mass, gap + aliasing + 8 * self.tail + rounding
