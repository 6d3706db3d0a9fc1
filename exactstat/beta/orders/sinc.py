"""Every arm's chance of being the best, in NumPy, to an absolute error.

It is the trapezoid rule, with each F taken from the samples of its density by sinc interpolation.
`docs/orders.md` derives the bounds.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from exactstat.arith import via_mpfr
from exactstat.arith.enclosure import Enclosure, Imprecise
from exactstat.beta.orders import limbs
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.samples import LIMB, Samples

_CHUNK = 128


def _sine_integral(m: mpq, pi: int, bits: int) -> int:
    """Si(πm)/π to 2^-bits, for whole 2m. It and π are in units of 2^-3bits."""
    work, small = 3 * bits, 1 << 2 * bits - 1
    square = int(pi * m) ** 2 >> work
    if 4 * m < bits:
        term, result, n = int(m * (1 << work)), 0, 1
        while abs(term) > small:
            result += term // n
            term, n = -(term * square >> work) // ((n + 1) * (n + 2)), n + 2
        return result
    # The asymptotic series errs by less than its next term, and its least is below e^-πm.
    inverse, result = (1 << 2 * work) // square, 1 << work - 1
    term, n = (int(m) * inverse, 1) if m.is_integer() else ((inverse << work) // pi, 2)
    term *= 1 if int(m) % 2 else -1
    while abs(term) > small:
        result += term
        term, n = -(term * n * (n + 1) * inverse >> work), n + 2
    return result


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
    squares = [y * y >> bits for y in numbers]
    sums = [(2 << bits) // (2 * terms - 1)] * len(numbers)
    for n in range(2 * terms - 3, 0, -2):
        c = (2 << bits) // n
        sums = [c + (x * y >> bits) for x, y in zip(sums, squares, strict=True)]
    return [x * y >> bits for x, y in zip(sums, numbers, strict=True)]


def _log_densities(shapes: Fractions, grid: Samples) -> Any:
    """2^-20 log2 f at each point, in one more limb, where each law's f is scaled to sum to about 1.

    A step raises log(1 + e^t) by 2 atanh(δ/(2 + δ + 2e^-t)), and t by the same at e^-t = 0. Each
    rise errs by under size/2 of the integers' units, which moves the result by under one of its own.
    """
    step, size, centre, n = grid.step, grid.size, grid.centre, grid.limbs + 1
    sizes = [alpha + beta for alpha, beta in shapes]
    twos = int(max(sizes)).bit_length()
    bits = LIMB * (n - 1) + twos + 2 * size.bit_length() + 2
    top, bottom = int(step.numerator), int(step.denominator)
    ratio, above = top + bottom, (top << 2 * bits) // bottom
    below, r = (top + 2 * bottom << bits) // bottom, int((2 << bits) / grid.first)
    inverses = [r] + [r := r * bottom // ratio for _ in range(size - 2)]
    rises = _twice_atanh([above // (below + r) for r in inverses], bits)
    (h,) = _twice_atanh([above // below], bits)
    # With the tangent at the centre taken out, log f = slope·(k - centre) - (α + β)·bend.
    tangent = rises[centre]
    rises = [rise - tangent for rise in rises]
    bends = list(accumulate(rises, initial=-sum(rises[:centre])))
    # Powers of two bring each factor below 1, in units of 2^-point.
    point = bits + LIMB - twos - 1
    scale = int((1 << point + 4) / limbs.log_of_two())
    weights = [-int(x * scale) >> twos + 5 for x in sizes]
    slopes = [
        int((law[0] * h - x * tangent) * scale) >> point + twos - 5
        for law, x in zip(shapes, sizes, strict=True)
    ]
    if max(bends[0], bends[-1], *map(abs, slopes)) >> point - 1:
        raise Imprecise
    known = limbs.from_integers(bends + weights + slopes, n, point)
    factors = known[:, 0, size:].reshape(n, 2, -1, 1)
    levels = limbs.convolved(factors[:, 0], known[:, :, :size])
    levels += factors[:, 1] * (np.arange(-centre, size - centre) * 2.0**-10)
    # Any constant will do, and `enclose_by_sinc` checks this one.
    logs = levels[:3].sum(axis=0) * 2.0**LIMB
    peak = logs.max(axis=1, keepdims=True)
    total = peak + np.log2(np.exp2(logs - peak).sum(axis=1, keepdims=True))
    levels[0] -= np.rint(total * 2.0**LIMB) * 2.0 ** (-2 * LIMB)
    return limbs.carried(levels)


def _all_but_each(x: Any) -> Any:
    """For each row, the product of the others."""
    n, laws, size = x.shape
    if laws == 2:
        return x[:, ::-1]
    if laws % 2:
        one = np.zeros((n, 1, size))
        one[0] = 1
        x = np.concatenate([x, one], axis=1)
    others = _all_but_each(limbs.times(x[:, ::2], x[:, 1::2]))
    picks = np.arange(laws)
    return limbs.times(others.take(picks >> 1, axis=1), x.take(picks ^ 1, axis=1))


def enclose_by_sinc(shapes: Fractions, grid: Samples) -> list[Enclosure]:
    """An enclosure for each of two or more arms."""
    size, n, bits = grid.size, grid.limbs, LIMB * grid.limbs
    logs = _log_densities(shapes, grid)
    # A log-concave density that has fallen by e^32 on the grid goes on falling at least as fast.
    end = float(logs[0, :, :: size - 1].max()) * 2.0**LIMB + 0.6
    tail = 2.0 ** max(end + bits, 0) * size / 32
    if end > -60 or logs[0].max() >= 0:
        raise Imprecise
    density = limbs.power_of_two(logs)
    kernel = _kernel(n, grid.stride, -(-(size + limbs.BAND) // _CHUNK))
    mass = limbs.filtered(density, kernel, grid.stride, grid.skipped)
    if np.abs(mass[0, :, -1] - 1).max() > 2.0**-18:
        raise Imprecise
    others = _all_but_each(mass)
    sums = limbs.to_integers(limbs.convolved(density[:, :, grid.skipped :], others).sum(axis=2))

    # In units: the errors of a product, of a density, of each F, and of each sum.
    product = n / 3 + 1
    sample = 2 * n + 12 + 0.7 * (product + 4)
    gaps = grid.stride * density[:, :, :: grid.stride].sum(axis=2) - mass[:, :, -1]
    gap = max(map(abs, limbs.to_integers(gaps * 2.0**-LIMB)))
    aliasing = (1 + size / (0.69 * grid.sinc_bits)) * 2.0 ** (bits - grid.sinc_bits - 1)
    error = gap + aliasing + 8 * tail + (size + 1) * (1.6 * sample + 2 * product) + 6
    before = np.abs(others[:, :, 0]).sum(axis=0).max() * 2.0**bits if grid.skipped else 0
    error = len(shapes) * (error + 2 * product) + size * (sample + product) + 2 * tail
    error = 1.05 * (error + before)

    # The true sums, each within a relative 2^-rule_bits of its integral, add up to the scale of all.
    whole, results = sum(sums), []
    for part in sums:
        middle = mpz((part << bits) // whole)
        radius = (int(error) + 2) * (len(sums) * abs(middle) + (1 << bits)) >> bits
        radius += abs(middle) >> grid.rule_bits - 2
        results.append(Enclosure(middle - radius - 2, middle + radius + 2, -bits))
    return results
