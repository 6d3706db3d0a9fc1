"""log Γ of arrays, and hypergeometric terms at scattered positions, by Stirling's series."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import ONE, Ball, ball_of, joined, renormalised, stacked
from exactstat.arith.arrays.elementary import exp, log
from exactstat.arith.arrays.terms import all_terms, is_modest
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.rational_gammas import stirling_coefficients

_LEAST = 12
# The first scattered position that is not read from a table of all the terms.
_FIRST = 128
_LARGEST = 2**52
_BLOCK = 1 << 11
_BITS = 120
_HALF, _TWELFTH = Ball(0.5), ball_of(mpq(1, 12))


@cache
def _later_coefficients(terms: int) -> list[float]:
    pairs = zip(range(terms), stirling_coefficients(), strict=False)
    return [float(mpq(*pair)) for _, pair in pairs][:0:-1]


def _stirling_rest(inverse: Ball, terms: int) -> Ball:
    """log Γ(x) - (x - 1/2) log x + x - log √(2π), from 1/x, for x >= 12.

    The terms after the first are summed in plain doubles. Their sum is negative, and is close to
    -1/(360 x³), which takes 3u from the missing low part of 1/x and 6u from rounding: under 16u.
    They vary less over the ball than the first term does, so its error is counted twice.
    The first one left out, B_2k/(2k (2k-1) x^(2k-1)), is below 2^-78 after 5 terms at x >= 128, and
    after 13 at x >= 12. That margin also covers any underflow in a sum that holds this.
    """
    first = inverse.times(_TWELFTH)
    square, later = inverse.high * inverse.high, 0.0
    for coefficient in _later_coefficients(terms):
        later = (later + coefficient) * square
    later *= inverse.high
    return renormalised(
        first.high, first.low + later, 2 * first.error + 2.0**-78 - 2.0**-49 * later
    )


@cache
def _log_root() -> Ball:
    return ball_of(via_mpfr.log_two_pi(_BITS)).times(_HALF)


def _raised(x: Ball) -> tuple[Ball, Ball]:
    """y >= 12 and R with Γ(x) = Γ(y)/R."""
    if not (small := np.flatnonzero(x.high < _LEAST)).size:
        return x, ONE
    # x (x + 1) … (x + 11) is the product of y + j (11 - j) over j < 6, for y = x (x + 11).
    near = x.take(small)
    y = near.times(near.plus(Ball(11.0)))
    pairs = y.plus(Ball(np.array([[0.0], [10], [18], [24], [28], [30]])))
    triple = pairs.take(slice(3)).times(pairs.take(slice(3, 6)))
    divisor = Ball(np.ones_like(x.high), np.zeros_like(x.high), np.zeros_like(x.high))
    divisor.put(small, reduce(Ball.times, _rows(triple)))
    return x.plus(Ball(_LEAST * (x.high < _LEAST).astype(float))), divisor


def log_gamma(x: Ball, scale: Ball | None = None) -> tuple[Ball, Ball, Ball]:
    """L, R and p with Γ(x) = e^L / (R scale^p), for a flat array of x > 0 in tight balls.

    A scale near 1/x keeps L small. Two huge Γ that share a scale then lose little as they cancel.
    """
    x, divisor = _raised(x)
    exponent = x.minus(_HALF)
    main = exponent.times(log(x if scale is None else x.times(scale))).minus(x)
    return main.plus(_stirling_rest(x.reciprocal(), 13).plus(_log_root())), divisor, exponent


def _rows(x: Ball) -> list[Ball]:
    return [x.take(i) for i in range(len(x.high))]


def _column(numbers: Sequence[mpq]) -> Ball:
    return stacked(list(map(ball_of, numbers))).take((slice(None), None))


def _log_ratios(n: Ball, pairs: Sequence[tuple[mpq, mpq]]) -> Ball:
    """Σ log Γ(n + a) - log Γ(n + b) + a - b, in a form in which nothing large cancels.

    With s = (a - b)/(n + b), Stirling's series gives (a - b) log(n + b) + (n + a - 1/2) log(1 + s),
    and the difference of the two rests.
    """
    of_a, of_b = slice(len(pairs)), slice(len(pairs), None)
    both = n.plus(_column([a for a, _ in pairs] + [b for _, b in pairs]))
    inverses, gap = both.reciprocal(), _column([a - b for a, b in pairs])
    step = gap.times(inverses.take(of_b))
    log_y, log_step = _rows(log(stacked([both.take(of_b), ONE.plus(step)])))
    # For a tiny step s, 1 + s would lose its last digits. The rest of log(1 + s), about -s²/2,
    # takes 2u from the missing low part, 5u from rounding and 2^-66 from the terms left out: under
    # 16u. The error of s is at least 16u² |s|, so twice it also covers rounding its low part.
    rest = step.high * step.high * (step.high / 3 - 0.5 - step.high * step.high / 4)
    series = renormalised(step.high, step.low + rest, 2 * step.error + np.abs(rest) * 2.0**-49)
    log_step = series.where(np.abs(step.high) < 2.0**-22, log_step)
    main = gap.times(log_y).plus(both.take(of_a).minus(_HALF).times(log_step))
    rests = _stirling_rest(inverses, 5)
    return reduce(Ball.plus, _rows(main.plus(rests.take(of_a).minus(rests.take(of_b)))))


@np.errstate(all="ignore")
def terms_at(ratio: Ratio, positions: Any, enclose: Callable[[int], Enclosure]) -> Ball | None:
    """The terms at increasing whole `positions`, for as many upper as lower parameters.

    `enclose` gives single terms, which fix the constant factor.
    """
    parameters = [*ratio.upper, *ratio.lower]
    near = all_terms(ratio, _FIRST + 1, enclose)
    if near is None or len(ratio.upper) != len(ratio.lower) or max(parameters, default=0) > 2**30:
        return None
    pairs = list(zip(sorted(ratio.upper), sorted(ratio.lower), strict=True))
    log_z = ball_of(via_mpfr.log(enclose_fraction(ratio.z, 2 * _BITS), _BITS))

    def unscaled(block: Any) -> Ball:
        n = Ball(np.where(block < _LARGEST, block, math.nan))
        if not pairs:
            return exp(n.times(log_z))
        logs = _log_ratios(n, pairs)
        return exp(logs if ratio.z == 1 else n.times(log_z).plus(logs))

    cut = int(np.searchsorted(positions, _FIRST))
    far = np.concatenate([[_FIRST], positions[cut:]])
    shape = joined([unscaled(far[i : i + _BLOCK]) for i in range(0, len(far), _BLOCK)])
    # The first entry of each is a scalar, which is quicker than an array of one.
    scale = near.take(_FIRST).times(shape.take(0).reciprocal())
    return joined([near.take(positions[:cut]), shape.take(slice(1, None)).times(scale)])


@np.errstate(all="ignore")
def nested_sums(ratios: Sequence[Ratio], positions: Any) -> Ball | None:
    """1 + ρ_0 (1 + ρ_1 (1 + …)) at each position, for positive ratios of one form."""
    if not all(map(is_modest, ratios)):
        return None
    n = Ball(np.where(positions < _LARGEST, positions, math.nan))

    def side(start: Ball, parameters: list[tuple[mpq, ...]]) -> Ball:
        factors = [n.plus(_column(column)) for column in zip(*parameters, strict=True)]
        return reduce(Ball.times, factors, start)

    steps = side(_column([x.z for x in ratios]), [x.upper for x in ratios])
    if ratios[0].lower:
        steps = steps.times(side(ONE, [x.lower for x in ratios]).reciprocal())
    result = ONE
    for step in reversed(_rows(steps)):
        result = ONE.plus(step.times(result))
    # An overflow has left NaN. The units keep a later product from one.
    twos = result.magnitudes().astype(np.int64)
    return result.in_units(twos)._replace(exponent=twos)
