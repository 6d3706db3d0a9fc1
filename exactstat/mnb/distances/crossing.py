"""∫|F₁ - F₂| for two Beta laws that cross, by Newton's method. See `docs/distances.md`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.gammas import enclose_gammas
from exactstat.arith.environment import default_environment
from exactstat.mnb.distances.bounds import times
from exactstat.special.incomplete_beta import beta_cdf

_FIRST_BITS = 96


@default_environment(scipy=True)
def _guess(a: float, b: float, c: float, d: float, leaning: int) -> float:
    """The logit of the crossing, in floats."""
    from scipy.optimize import brentq
    from scipy.special import betainc, expit

    def difference(t: float) -> float:
        """It has the sign of F₁ - F₂. Past the first law's mean, the upper tails are compared."""
        if t < math.log(a / b):
            return math.log(betainc(a, b, expit(t))) - math.log(betainc(c, d, expit(t)))
        return math.log(betainc(d, c, expit(-t))) - math.log(betainc(b, a, expit(-t)))

    near = math.log(a / b)
    step = math.copysign(math.sqrt(1 / (a + c) + 1 / (b + d)), difference(near) * leaning)
    while difference(near + step) * leaning * step > 0:
        near, step = near + step, 1.5 * step
    return float(brentq(difference, near, near + step))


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
    except (ArithmeticError, ValueError):  # the shapes or the tails are beyond floats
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
