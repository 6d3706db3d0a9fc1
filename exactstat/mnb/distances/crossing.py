"""∫|F₁ - F₂| for two Beta laws that cross, by Newton's method in the logit of x.

The bound is derived under "Two Beta laws that cross" in docs/proofs-distances.md.
"""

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
def _guess(a: float, b: float, c: float, d: float, first_sign: int) -> float:
    """The logit of the crossing, in floats."""
    from scipy.optimize import brentq
    from scipy.special import betainc, expit

    def difference(t: float) -> float:
        """It has the sign of F₁ - F₂. Past the first law's mean, the upper tails are compared."""
        if t < math.log(a / b):
            return math.log(betainc(a, b, expit(t))) - math.log(betainc(c, d, expit(t)))
        return math.log(betainc(d, c, expit(-t))) - math.log(betainc(b, a, expit(-t)))

    near = math.log(a / b)
    step = math.copysign(math.sqrt(1 / (a + c) + 1 / (b + d)), difference(near) * first_sign)
    while difference(near + step) * first_sign * step > 0:
        near, step = near + step, 1.5 * step
    return float(brentq(difference, near, near + step))


def area_from(
    laws: Sequence[tuple[mpq, mpq]], first_sign: int, x: mpq, bits: int
) -> tuple[Enclosure | None, mpq]:
    """The distance, if the crossing is shown to be near x, and Newton's next x."""
    areas, masses, densities = [], [], []
    for a, b in laws:
        mass, mean = beta_cdf(a, b, x).node.enclosure(bits), a / (a + b)
        density = enclose_gammas([(a + b, 1), (a, -1), (b, -1)], bits, [(x, a), (1 - x, b)])
        # Twice ∫F up to x, less ∫F up to 1 but for a constant.
        terms = [(mass, 2 * (x - mean)), (density, 2 / (a + b))]
        parts = [times(y, factor, bits) for y, factor in terms]
        areas.append(total([*parts, enclose_fraction(mean, bits)], bits))
        masses.append(mass.on_grid(-bits))
        densities.append(density.on_grid(-bits))
    height = max(masses[0].high - masses[1].low, masses[1].high - masses[0].low)
    least = max(densities[0].low - densities[1].high, densities[1].low - densities[0].high)
    if least <= 0:
        return None, x
    following = x - x * (1 - x) * (masses[0].low - masses[1].low) / (
        densities[0].low - densities[1].low
    )
    # If 8S·|H|·(K₁ + K₂) <= s², the crossing is near, and the area is short by at most H²/s.
    if (
        8 * max(*laws[0], *laws[1]) * height * (densities[0].high + densities[1].high)
        > least * least
    ):
        return None, following
    first, second = areas[::first_sign]
    missed = Enclosure(mpz(0), height * height // least + 1, -bits)
    return total([first, second.negated(), missed], bits), following


def crossing_area(laws: Sequence[tuple[mpq, mpq]], first_sign: int, bits: int) -> Enclosure | None:
    """The distance to within 2^-bits, if this route finds it. F₁ - F₂ starts with that sign."""
    try:
        a, b, c, d = map(float, (*laws[0], *laws[1]))
        t = _guess(a, b, c, d, first_sign)
        x = mpq(1 / (1 + math.exp(abs(t))))
    except (ArithmeticError, ValueError):  # the shapes or the tails are beyond floats
        return None
    x, work = x if t < 0 else 1 - x, min(_FIRST_BITS, bits + 12)
    for _ in range(bits.bit_length()):
        found, following = area_from(laws, first_sign, x, work)
        if found and (found.high - found.low).bit_length() + found.exponent <= -bits:
            return found
        work = min(2 * work - 16, bits + 12)
        unit = mpz(1) << work // 2 + 16 + int(1.5 * abs(t))
        x, before = mpq((following * unit).__floor__(), unit), x
        if following == before or not 0 < x < 1:
            break
    return None
