"""Arrays of fixed-point numbers, each the sum of n doubles along the first axis.

Limb k is a multiple of 2^-20(k+1). The first is below 1.5 in size, and limb k below 0.51·2^-20k.
*Level* k of a product sums the pairs of limbs whose places add to k. It is a multiple of
2^-20(k+2), and below 8·2^-20k for n <= 24. So it is exact in any order, as is a sum of 1,024.
A *unit* is 2^-20n. A product keeps n levels. The first one dropped has n - 1 pairs of under
0.51² units each, and the last one kept is rounded, so it errs by under n/3 + 1 units.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import enclose_fraction
from exactstat.beta.orders.sinc.grid import LIMB

_GUARD = 24
BAND = 32
# A sum of so many levels is exact.
LONGEST_SUM = 1024
# BLAS gives a larger product to several threads, which on a busy machine takes far longer.
_LARGEST_PRODUCT = 1 << 18
_PLACES = 1 << np.arange(LIMB - 1, -1, -1)
_UNITS = 2.0 ** (-LIMB * np.arange(1.0, 40))[:, None, None]
# Adding this and taking it off again rounds to the unit.
_ROUNDERS = 1.5 * 2.0**52 * _UNITS


def product_error(n: int) -> float:
    return n / 3 + 1


def balanced(x: Any) -> Any:
    """The same numbers, in place, with each limb's excess carried to the one before."""
    rounder = _ROUNDERS[: len(x) - 1]
    carries = x[1:] + rounder
    carries -= rounder
    x[1:] -= carries
    x[:-1] += carries
    return x


def from_integers(numbers: Sequence[int], n: int, bits: int) -> Any:
    """One row, from numbers in units of 2^-bits. Each is rounded down to a unit."""
    shift, size, two = bits - LIMB * n, (LIMB * (n + 1) + 7) // 8, 2 << bits
    data = b"".join([(x + two >> shift).to_bytes(size, "big") for x in numbers])
    digits = np.unpackbits(np.frombuffer(data, np.uint8)).reshape(len(numbers), -1)
    whole = (digits[:, -LIMB * (n + 1) :].reshape(-1, n + 1, LIMB) @ _PLACES).T[:, None]
    x = np.multiply(whole[1:], _UNITS[:n], order="C")
    x[0] += whole[0] - 2
    return balanced(x)


def to_integers(levels: Any) -> list[int]:
    """Sums of `convolved` levels, in units of 2^-20 of a unit."""
    numbers = [0] * levels.shape[1]
    for row in (levels / _UNITS[1 : len(levels) + 1, 0]).astype(np.int64).tolist():
        numbers = [(x << LIMB) + y for x, y in zip(numbers, row, strict=True)]
    return numbers


def sums(x: Any) -> list[int]:
    """Of each row, in units."""
    return to_integers(x.sum(axis=2) * 2.0**-LIMB)


def convolved(x: Any, y: Any) -> Any:
    """The levels of the product."""
    n = len(y)
    padded = np.zeros((2 * n - 1, *y.shape[1:]))
    padded[n - 1 :] = y
    step, *rest = padded.strides
    shifted = np.ndarray((n, *y.shape), float, padded, (n - 1) * step, (step, -step, *rest))
    return np.einsum("i...,ki...->k...", x, shifted)


def carried(levels: Any) -> Any:
    rounder = _ROUNDERS[: len(levels)]
    x = levels + rounder
    x -= rounder
    levels -= x
    x[1:] += levels[:-1]
    return balanced(x)


def times(x: Any, y: Any) -> Any:
    return carried(convolved(x, y))


def toeplitz_product(x: Any, kernel: Any, stride: int, first: int) -> Any:
    """stride·Σ x[j] kernel[centre + k - j] at each k >= first, over the multiples j of `stride`.

    The kernel must reach BAND past each k - j.
    """
    size, width = x.shape[2], stride * LONGEST_SUM
    parts = [
        _toeplitz_block(x[:, :, j : j + width : stride], kernel, stride, first - j, size - first)
        for j in range(0, size, width)
    ]
    return balanced(sum(parts)) if parts[1:] else parts[0]


def _toeplitz_block(x: Any, kernel: Any, stride: int, first: int, count: int) -> Any:
    """The same at `count` points, for an x that is already thinned out.

    A band of k is one product of matrices.
    """
    n, laws, taken = x.shape
    rows = np.ascontiguousarray(x).reshape(n * laws, -1)
    bands, skip = -(-count // BAND), BAND // stride
    span, most = skip * (bands - 1), _LARGEST_PRODUCT // (BAND * taken)
    limb, item = kernel.strides
    start = (kernel.shape[1] // 2 + first + span * stride) * item
    steps: tuple[int, ...] = (limb, -stride * item, item)
    strips = np.ndarray((n, span + taken, BAND), float, kernel, start, steps).copy()
    limb, line, item = strips.strides
    steps = (limb, -skip * line, line, item)
    blocks = np.ndarray((n, bands, taken, BAND), float, strips, span * line, steps)
    levels = np.zeros((bands, n * laws, BAND))
    for k, block in enumerate(blocks):
        for row in range(0, (n - k) * laws, most):
            part = levels[:, k * laws + row :][:, :most]
            part += rows[row : row + part.shape[1]] @ block
    return carried(stride * levels.transpose(1, 0, 2).reshape(n, laws, -1)[:, :, :count])


@cache
def log_of_two() -> mpq:
    """To 2^-1000, which is past any precision here."""
    return via_mpfr.log(enclose_fraction(mpq(2), 1002), 1002).bounds()[0]


@cache
def _powers_of_two(n: int) -> tuple[list[Any], Any]:
    """Tables of 2^-j, 2^(-j/2^10) and 2^(-j/2^20), and the Taylor coefficients of 2^x."""
    bits = LIMB * n + _GUARD
    log, tables = int(log_of_two() * (1 << bits)), [[1 << bits >> j for j in range(LIMB * n + 2)]]
    for place in (10, 20):
        exponent = enclose_fraction(mpq(-log, 1 << bits + place), bits)
        ratio, x = int(via_mpfr.exp(exponent, bits).on_grid(-bits).low), 1 << bits
        tables.append([x] + [x := x * ratio >> bits for _ in range(1023)])
    x = 1 << bits
    series = [x] + [x := (x * log >> bits) // k for k in range(1, n)]
    return [from_integers(t, n, bits)[:, 0] for t in tables], from_integers(series, n, bits)


def power_of_two(x: Any) -> Any:
    """2^(2^20 x) for x <= 0, with one limb fewer, n. It errs by under 2n + 12 units.

    The first two limbs pick three factors from tables. The rest is below 2^-20.9, so n terms of its
    series leave out under a unit, and each term needs one limb fewer than the one before.
    The three entries cost a unit each and their products n + 3. Horner's rule shrinks each error
    by 2^-20 a step, so only its last product and coefficient count: under n/3 + 3.
    """
    n = len(x) - 1
    (wholes, coarse, fine), series = _powers_of_two(n)
    index = ((x[0] + x[1]) * -(2.0 ** (2 * LIMB))).astype(np.int64)
    rest = x[2:] * 2.0 ** (2 * LIMB)
    # Plain doubles hold the last two terms to their two limbs.
    last = series[:2, 0, -2].sum() + series[0, 0, -1] * 2.0**-LIMB * rest[0]
    result = (last + _ROUNDERS[:2]) - _ROUNDERS[:2]
    result[1] -= result[0]
    for k in range(2, n):
        step = np.zeros((k + 1, *index.shape))
        levels = convolved(rest[:k], result)
        step[1:] = levels * 2.0**-LIMB
        step += series[: k + 1, :, -k - 1, None]
        result = carried(step)
    for table, picks in (
        (fine, index & 1023),
        (coarse, index >> 10 & 1023),
        (wholes, index >> LIMB),
    ):
        result = times(result, table.take(picks, axis=1, mode="clip"))
    return result
