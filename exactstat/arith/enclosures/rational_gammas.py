"""Products of Γ factors at fractions, from two series for log Γ that are summed in integers.

Stirling's is log Γ(x) = (x - 1/2) log x - x + log √(2π) + Σ B_2k / (2k (2k-1) x^(2k-1)). For x > 0
it is off by less than its first omitted term, and a small x is first moved up by whole steps.

Taylor's is log Γ(c + f) = log (c - 1)! + Σ (-f)^k z_k / k, where z_k = Σ j^-k over j >= c, and
z_1 = γ - Σ 1/j over j < c. It needs no logarithm, and serves a small x at a low precision.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, count

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import rising_product

# Above these precisions, the constants would cost more than a first call can spare.
MOST_BITS, _MOST_TAYLOR_BITS = 4000, 256
_LEAST_CENTRE, _MOST_CENTRE = 4, 128
_LARGEST_PART = mpz(1) << 400
_HIGHEST_POWER = 4
_FARTHEST = 128
_ONE, _HALF, _TWO = mpz(1), mpq(1, 2), mpq(2)


def stirling_coefficients() -> Iterator[tuple[mpz, mpz]]:
    """Each B_2k / (2k (2k-1)) as two integers, from the tangent numbers in Seidel's triangle."""
    row = [_ONE]
    for k in count(1):
        row = list(accumulate(reversed(row), initial=mpz(0)))
        yield row[-1] if k % 2 else -row[-1], mpz(4**k * (4**k - 1) * (2 * k - 1))
        row = list(accumulate(reversed(row), initial=mpz(0)))


@cache
def _stirling_table(point: int) -> list[mpz]:
    """The coefficients over the even powers of the least x, in units of 2^-point."""
    table: list[mpz] = []
    for k, (above, below) in enumerate(stirling_coefficients()):
        table.append((above << point) // (below * _least(point) ** (2 * k)))
        if abs(table[-1]) <= 1:
            break
    return table


def _least(point: int) -> int:
    return point // 6 + 8


@cache
def _stirling_terms(point: int, twos: int) -> list[mpz]:
    """Those that count for an x² of 2^twos times the least, last first. The next is 2 units."""
    table = _stirling_table(point)
    return table[: next(k for k, term in enumerate(table) if abs(term) <= 1 << twos * k)][::-1]


@cache
def _log_root(point: int) -> mpz:
    return via_mpfr.log_two_pi(point + 8).on_grid(1 - point).low


@cache
def _zeta(k: int, point: int) -> mpz:
    return via_mpfr.zeta(k, point + 8).on_grid(-point).low


@cache
def _taylor_terms(point: int, centre: int) -> list[mpz]:
    """Each z_k/k to within 2 units, last first. For |f| <= 1/2, the rest is under 2 units."""
    fine, terms = point + 8 + -point % 64, []
    for k in count(1):
        z = _zeta(k, fine) - sum([(1 << fine) // j**k for j in range(1, centre)])
        terms.append(z // k >> fine - point)
        if not abs(terms[-1]) >> k:
            break
    return terms[::-1]


def enclose_rational_gammas(
    points: Sequence[tuple[mpq, int]], bits: int, powers: Sequence[tuple[mpq, mpq]]
) -> Enclosure | None:
    """Π Γ(x)^n over `points`, times Π x^y over `powers`; None if a number is too long for it.

    A step of Horner's rule is off by under 3 units. Taylor's halves the earlier errors. Stirling's
    does not enlarge them, and is divided by x after under 4x steps. So a log Γ is off by under 32.
    """
    point = bits + 10 + len(points).bit_length()
    point += -point % (1 << max(point.bit_length() - 4, 3))  # so that few tables are kept
    least, most_centre = _least(point), _MOST_CENTRE * (point <= _MOST_TAYLOR_BITS)
    fractions, logarithm, powers = [], mpz(0), list(powers)
    for x, n in points:
        p, q = x.numerator, x.denominator
        if p > _LARGEST_PART or q > _LARGEST_PART or not -_HIGHEST_POWER <= n <= _HIGHEST_POWER:
            return None
        whole, series = int((2 * p + q) // (2 * q)), mpz(0)
        if q == 1 and whole < 8 * least:
            fractions.append((gmpy2.fac(whole - 1), q, n))
        elif whole < most_centre:
            centre = whole if whole > _LEAST_CENTRE else _LEAST_CENTRE
            minus_f, above, below = whole * q - p, gmpy2.fac(centre - 1), _ONE
            for step in range(centre - whole):
                above, below = above * q, below * (p + step * q)
            for term in _taylor_terms(point, centre):
                series = (series + term) * minus_f // q
            fractions.append((above, below, n))
        elif q == 2 and whole < 4 * least:
            # Γ(m + 1/2) = (2m - 1)!! √(2π) / 2^(m + 1/2)
            fractions.append((gmpy2.double_fac(abs(p - 2)), _ONE, n))
            powers.append((_TWO, -n * x))
            series = _log_root(point)
        else:
            if (steps := least + 1 - whole) > 0:
                fractions.append((q**steps, rising_product(x, steps), n))
                x, p = x + steps, p + steps * q
            above, below = (least * q) ** 2, p * p
            for term in _stirling_terms(point, min((below // above).bit_length() - 1, _FARTHEST)):
                series = series * above // below + term
            series = series * q // p - (p << point) // q + _log_root(point)
            powers.append((x, (x - _HALF) * n))
        logarithm += n * series
    return via_mpfr.power_product(logarithm, point, powers, fractions, bits + 1)
