"""Enclosures of products of Γ factors and powers at fractions, by the route for each precision."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, total, within
from exactstat.arith.enclosures.hypergeometric import Ratio, enclose_sum, height, rising_product
from exactstat.arith.enclosures.rational_gammas import MOST_BITS, enclose_rational_gammas
from exactstat.arith.limits import check_terms

Points = Sequence[tuple[mpq, int]]
Powers = Sequence[tuple[mpq, mpq]]
Risings = list[tuple[mpq, int, int]]

_HALF = mpq(1, 2)
# Above this precision, it pays to multiply out the whole steps between arguments.
_HIGH_PRECISION = 700


def residue_classes(points: Points) -> Iterable[Points]:
    classes: dict[tuple[mpz, mpz], list[tuple[mpq, int]]] = {}
    for x, power in points:
        classes.setdefault((x.numerator % x.denominator, x.denominator), []).append((x, power))
    return classes.values()


def step_down(members: Points, reach: float) -> tuple[Risings, list[tuple[mpq, int]]]:
    """Apply Γ(x + n) = (x)_n Γ(x) from the top of a sorted class, for steps within `reach`.

    Gives the rising factorials as (x, n, power), and the Γ factors that are left.
    """
    lowest = members[0][0]
    below = [lowest + (-lowest.numerator // lowest.denominator) + 1, *[x for x, _ in members]]
    risings, left, carried = [], [], 0
    for (x, power), base in zip(reversed(members), reversed(below[:-1]), strict=True):
        carried += power
        if carried and x - base > reach:
            left.append((x, carried))
            carried = 0
        elif carried and x > base:
            risings.append((base, int(x - base), carried))
    if carried:
        left.append((below[0], carried))
    return risings, left


def enclose_gammas(points: Points, bits: int, powers: Powers = ()) -> Enclosure:
    """Π Γ(x)^n over `points`, times Π x^y over `powers`, for x > 0."""
    if bits < _HIGH_PRECISION or not points:
        return _by_logarithms(points, bits, powers)
    work = bits + 24 + max(abs(power) for _, power in points).bit_length()
    result, far = ONE, []
    for members in residue_classes(sorted(points)):
        risings, left = step_down(members, 8 * bits if bits > MOST_BITS else bits // 8)
        for x, n, power in risings:
            result = result.times(_enclose_rising(x, n, work).power(power, work), work)
        for x, power in left:
            if x == _HALF:
                result = result.times(via_mpfr.pi(work).square_root(work).power(power, work), work)
            elif x < 1 and bits > MOST_BITS and height(x) < bits // 8:
                result = result.times(_enclose_small_gamma(x, work).power(power, work), work)
            elif x != 1:
                far.append((x, power))
    return result.times(_by_logarithms(far, bits, powers), bits + 2) if far or powers else result


def _by_logarithms(points: Points, bits: int, powers: Powers) -> Enclosure:
    """So that no factor need be in MPFR's range."""
    if bits <= MOST_BITS and (quick := enclose_rational_gammas(points, bits, powers)):
        return quick
    return via_mpfr.exp(via_mpfr.log_gamma_sum(points, bits + 3, powers), bits)


def _enclose_rising(x: mpq, n: int, bits: int) -> Enclosure:
    block = max(bits // height(x + n), 1)
    check_terms(n // block, 8 * bits)
    result = ONE
    for start in range(0, n, block):
        size = min(block, n - start)
        result = result.scaled(rising_product(x + start, size), x.denominator**size, bits)
    return result


@lru_cache(maxsize=64)
def _enclose_small_gamma(x: mpq, bits: int) -> Enclosure:
    """Γ(x) for 0 < x < 1, as M^x e^-M Σ M^n/(x)_{n+1} and the integral beyond M.

    That integral is below e^-M, and Γ(x) is above 1.
    """
    cut = mpq(bits * 7 // 10 + 1)  # so that e^-M < 2^-bits
    series = enclose_sum(Ratio((), (x + 1,), cut), None, bits)
    work = bits + bits.bit_length()
    log_power = via_mpfr.log(enclose_fraction(cut, work), work)
    exponent = [log_power.scaled(x.numerator, x.denominator, work), enclose_fraction(-cut, work)]
    head = via_mpfr.exp(total(exponent, work), bits).times(series, bits)
    return total([head.scaled(x.denominator, x.numerator, bits), within(-bits)], bits)
