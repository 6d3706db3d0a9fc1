"""Hypergeometric terms as balls, by one cumulative product, and their running sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import (
    ROUNDING,
    Ball,
    Floats,
    double_double,
    joined,
    renormalised,
    scaled_ball_of,
    split,
    two_product_error,
    two_sum_error,
)
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.enclosures.hypergeometric import Ratio

_BLOCK = 1 << 13
# So many factors of this size stay within 2^±810, so not even their rounding errors underflow.
_MOST_FACTORS, _WIDEST = 9, 2**90
_UNSCALED = 2.0**200
_TOP_OF_A_SUM = 600


def _short_product_error(a: Any, short: Any, rounded: Any) -> Any:
    """TwoProduct for a factor of at most 26 bits, which needs no splitting."""
    a1, a2 = split(a)
    return (a1 * short - rounded) + a2 * short


def _error_of(bits: int) -> Callable[[Any, Any, Any], Any]:
    return _short_product_error if bits <= 26 else two_product_error


def _side(
    n: Floats, offsets: Sequence[mpq], scale: mpq, drift: Floats, sign: int
) -> tuple[Any, int]:
    """scale·Π(n + offset), rounded, and the bits that it can hold for as long as it is exact.

    Its relative errors, times `sign`, are added to `drift`.
    """
    result: Any = None
    length, add = 0, partial(np.add if sign > 0 else np.subtract, drift, out=drift)
    factors: list[tuple[Any, mpq]] = [(n, offset) for offset in offsets]
    if scale != 1 or not offsets:
        factors.append((0.0, scale))
    for start, offset in factors:
        high, low = double_double(offset)
        factor = start + high
        own = (offset + (len(n) if start is n else 0)).numerator.bit_length()
        if low or own > 53:
            add((two_sum_error(start, high, factor) + low) / factor)
            own = 54  # more than a double holds, so every later product counts as rounded
        if result is not None:
            rounded = result * factor
            if length + own > 53:
                add(_error_of(length)(factor, result, rounded) / rounded)
            factor = rounded
        result, length = factor, length + own
    return result, length


@np.errstate(all="ignore")
def cumulative_terms(ratio: Ratio, size: int, first: Ball) -> Ball:
    """The terms from `first` on, which is one number, for a ratio that `is_modest`.

    The product is formed in doubles, and the relative error of each operation is recovered. If S
    is their running sum, the true term is the computed one times exp(S), but for three things:

    - A step has at most E errors: one for each factor, each product and the quotient. Each is at
      most 2u, so taking δ for log(1 + δ) costs 2u², and working δ out costs 5u². Adding them up
      costs E (E + 1) u². As E >= 3, that is under 4 E² u² a step.
    - The running sum is rounded, by at most u max |S| a step, and so is its product with the term.
    - 1 + S stands for exp(S), which is off by under S².

    The relative error of `first` passes to every term. It is doubled, to cover its products with
    the other errors.
    """
    n = np.arange(size - 1, dtype=np.float64)
    drifts = np.zeros(size)
    drift = drifts[1:]
    above, _ = _side(n, ratio.upper, ratio.z, drift, 1)
    below, bits = _side(n, ratio.lower, mpq(1), drift, -1)
    steps = np.empty(size)
    steps[0], drifts[0] = first.high, first.low / first.high
    quotient = np.divide(above, below, out=steps[1:])
    back = quotient * below
    drift += ((above - back) - _error_of(bits)(quotient, below, back)) / above

    high: Any = np.cumprod(steps)
    exponent: Any = 0
    if not 1 / _UNSCALED < high.min() <= high.max() < _UNSCALED:
        # Powers of two keep the product near 1. How well they are chosen does not affect it.
        exponent = np.rint(np.cumsum(np.log2(steps))).astype(np.intc)
        steps[1:] = np.ldexp(quotient, exponent[:-1] - exponent[1:])
        steps[0] = np.ldexp(steps[0], -exponent[0])
        high = np.cumprod(steps)
    drift += two_product_error(high[:-1], steps[1:], high[1:]) / high[1:]
    correction = np.cumsum(drifts)
    largest = np.abs(correction).max()
    errors = 2 * (len(ratio.upper) + len(ratio.lower)) + 3
    relative = size * ROUNDING * (errors**2 * ROUNDING + largest) + largest**2
    relative += 2 * first.error / first.high
    return renormalised(high, high * correction, high * relative, first.exponent + exponent)


def is_modest(ratio: Ratio) -> bool:
    """Whether a step is positive, and far from overflow and underflow."""
    factors = [*ratio.upper, *ratio.lower, ratio.z]
    return len(factors) <= _MOST_FACTORS and min(factors) * _WIDEST > 1 and max(factors) < _WIDEST


def term_blocks(ratio: Ratio, size: int, enclose: Callable[[int], Enclosure]) -> Iterator[Ball]:
    """Positive terms with a given ratio. Each block starts afresh from `enclose` of its first."""
    for start in range(0, size, _BLOCK):
        anchor = enclose(start) if is_modest(ratio) else None
        if anchor is None or anchor.low <= 0 or not anchor.is_tight(40):
            raise Imprecise
        first = scaled_ball_of(anchor).take(0)
        yield cumulative_terms(ratio.shifted(start), min(_BLOCK, size - start), first)


def all_terms(ratio: Ratio, size: int, enclose: Callable[[int], Enclosure]) -> Ball | None:
    """The same in one array, or None where doubles cannot hold them."""
    with suppress(Imprecise):
        return joined(list(term_blocks(ratio, size, enclose)))
    return None


@np.errstate(all="ignore")
def running_sums(x: Ball) -> Ball:
    """Of entries of any size. Each stretch in which the sums grow by under 2^1024 has its unit."""
    tops = np.maximum.accumulate(x.magnitudes())
    starts = np.flatnonzero(np.diff((tops[-1] - tops) >> 10)) + 1
    stretches: list[Ball] = []
    for start, stop in pairwise([0, *starts.tolist(), len(tops)]):
        carried = [stretch.take(slice(-1, None)) for stretch in stretches[-1:]]
        stretch = joined([*carried, x.take(slice(start, stop))])
        unit = tops[stop - 1] - _TOP_OF_A_SUM
        sums = stretch.in_units(unit).cumsum()._replace(exponent=unit)
        stretches.append(sums.take(slice(len(carried), None)))
    return joined(stretches)
