"""∫|F₁ - F₂| for two Beta laws that cross, by Newton's method. See `docs/distances.md`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.gammas import enclose_gammas
from exactstat.mnb.distances.bounds import times
from exactstat.special.incomplete_beta import beta_cdf

_FIRST_BITS = 96
_FARTHEST_LOGIT = 100


def _log_odds(a: float, b: float, t: float) -> tuple[float, float]:
    """About logit F at the logit t, and its derivative, by the continued fraction of F."""
    x = 1 / (1 + math.exp(-t))
    if x * (a + b + 2) > a + 1:
        a, b, t, x, sign = b, a, -t, 1 / (1 + math.exp(t)), -1
    else:
        sign = 1
    c, d = 1.0, 1 - (a + b) * x / (a + 1)
    fraction = d
    for m in range(1, 1000):
        n = a + 2 * m
        even, odd = m * (b - m) * x / ((n - 1) * n), (a + m) * (a + b + m) * x / (n * (n + 1))
        c, d = 1 + even / c, 1 + even / d
        fraction *= d / c
        c, d = 1 - odd / c, 1 - odd / d
        fraction *= d / c
        if abs(d / c - 1) < 1e-14:
            break
    log = a * t - (a + b) * math.log1p(math.exp(t)) - math.log(a * fraction)
    log += math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    rest = -math.expm1(log)
    return sign * (log - math.log(rest)), a * fraction / rest


def _guess(a: float, b: float, c: float, d: float, leaning: int) -> float:
    """The logit of the crossing. In logits on both axes, F is nearly a straight line."""
    low: float = -_FARTHEST_LOGIT
    high: float = _FARTHEST_LOGIT
    first, second = math.sqrt(a * b / (a + b)), math.sqrt(c * d / (c + d))
    t = (first * math.log(a / b) - second * math.log(c / d)) / (first - second)
    for _ in range(60):
        t = t if low < t < high else (low + high) / 2
        (f, f_slope), (g, g_slope) = _log_odds(a, b, t), _log_odds(c, d, t)
        low, high = (t, high) if (f - g) * leaning > 0 else (low, t)
        t -= (step := (f - g) / (f_slope - g_slope))
        if abs(step) * f_slope < 1e-6:
            return t
    return (low + high) / 2


def area_from(
    laws: Sequence[tuple[mpq, mpq]], leaning: int, x: mpq, bits: int
) -> tuple[Enclosure | None, mpq]:
    """The distance, if the crossing is shown to be near x, and Newton's next x."""
    areas, masses, slopes = [], [], []
    for a, b in laws:
        mass, mean = beta_cdf(a, b, x).node.enclosure(bits), a / (a + b)
        slope = enclose_gammas([(a + b, 1), (a, -1), (b, -1)], bits, [(x, a), (1 - x, b)])
        # Twice ∫F up to x, less ∫F up to 1 but for a constant.
        terms = [(mass, 2 * (x - mean)), (slope, 2 / (a + b))]
        parts = [times(y, factor, bits) for y, factor in terms]
        areas.append(total([*parts, enclose_fraction(mean, bits)], bits))
        masses.append(mass.on_grid(-bits))
        slopes.append(slope.on_grid(-bits))
    height = max(masses[0].high - masses[1].low, masses[1].high - masses[0].low)
    least = max(slopes[0].low - slopes[1].high, slopes[1].low - slopes[0].high)
    if least <= 0:
        return None, x
    following = x - x * (1 - x) * (masses[0].low - masses[1].low) / (slopes[0].low - slopes[1].low)
    if 8 * max(*laws[0], *laws[1]) * height * (slopes[0].high + slopes[1].high) > least * least:
        return None, following
    first, second = areas[::leaning]
    missed = Enclosure(mpz(0), height * height // least + 1, -bits)
    return total([first, second.negated(), missed], bits), following


def crossing_area(laws: Sequence[tuple[mpq, mpq]], leaning: int, bits: int) -> Enclosure | None:
    """The distance to within 2^-bits, if this route finds it. F₁ - F₂ starts with that sign."""
    try:
        a, b, c, d = map(float, (*laws[0], *laws[1]))
        t = _guess(a, b, c, d, leaning)
        x = mpq(1 / (1 + math.exp(abs(t))))
    except (ArithmeticError, ValueError):  # the shapes are beyond floats
        return None
    x, work = x if t < 0 else 1 - x, min(_FIRST_BITS, bits + 12)
    for _ in range(bits.bit_length()):
        found, following = area_from(laws, leaning, x, work)
        if found and (found.high - found.low).bit_length() + found.exponent <= -bits:
            return found
        work = min(2 * work - 16, bits + 12)
        unit = mpz(1) << work // 2 + 16 + int(1.5 * abs(t))
        x, before = mpq((following * unit).__floor__(), unit), x
        if following == before or not 0 < x < 1:
            break
    return None
