"""Hurwitz's ζ(s, a), by the Euler-Maclaurin formula. `docs/proofs-series.md` has its bound."""

from __future__ import annotations

import math
from functools import cache
from itertools import count, islice, pairwise

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, total
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.operands import (
    Enclosed,
    Operand,
    double,
    enclosed,
    enclosure_of,
    is_positive,
    largest,
)
from exactstat.arith.enclosures.rational_gammas import stirling_coefficients
from exactstat.arith.limits import check_limit, check_terms

_COST_OF_A_POWER = 100


@cache
def _bernoulli_steps(last: int) -> list[mpq]:
    """B_(2k+2)/(2k + 2)! over B_2k/(2k)!, for k = 1, 2, …, last."""
    pairs = enumerate(pairwise(islice(stirling_coefficients(), last + 1)), 1)
    return [mpq(r * q, p * s * 2 * k * (2 * k - 1)) for k, ((p, q), (r, s)) in pairs]


def _bernoulli_step(k: int) -> mpq:
    shift = max(k.bit_length() - 2, 5)  # so that few tables are kept
    return _bernoulli_steps((k >> shift) + 1 << shift)[k - 1]


def _is_short_power(s: Operand, x: Operand, bits: int) -> bool:
    return type(s) is type(x) is mpq and s.is_integer() and abs(s) * height(x) < 8 * bits


def _power(x: Operand, y: Operand, bits: int) -> Enclosure:
    """x^y, for x > 0."""
    if _is_short_power(y, x, bits):
        return enclosure_of(x ** int(y), bits)
    if type(x) is type(y) is mpq and (
        quick := via_mpfr.power_product(mpz(0), 0, [(x, y)], [], bits)
    ):
        return quick
    if type(y) is mpq and y.is_integer() and abs(y) < 1000:
        return enclosure_of(x, bits).power(int(y), bits)
    size = int(max(largest([y]), 0))
    check_limit("guard_digits", size * 3 // 10, "the exponent of this power")
    work = bits + size + 16
    logarithm = via_mpfr.log(enclosure_of(x, work), work)
    return via_mpfr.exp((Enclosed(logarithm, work) * y).around, bits)


def _head(s: Operand, a: Operand, steps: int, bits: int) -> list[Enclosure]:
    """Parts that add up to Σ (a + n)^-s over n < steps."""
    if not (steps and _is_short_power(s, a + steps, bits) and s > 0):
        check_terms(_COST_OF_A_POWER * steps * (1 + bits // 1000), bits, "ζ")
        is_exact = steps and type(s) is type(a) is mpq
        whole = via_mpfr.power_sum(a, steps, -s, bits) if is_exact else None
        return [whole] if whole else [_power(a + n, -s, bits) for n in range(steps)]
    # In fixed point, where the first term has about `bits` bits and each floor loses under 1.
    p, q, order = int(a.numerator), int(a.denominator), int(s)
    check_terms(steps, bits, "ζ")
    point = bits + max(math.ceil(order * (math.log2(p) - math.log2(q))), 0)
    above = mpz(q) ** order << point
    low = sum([above // base**order for base in range(p, p + steps * q, q)], mpz(0))
    return [Enclosure(low, low + steps, -point)]


def _steps(s: float, a: float, least: float, bits: int) -> int:
    """How many terms to sum: until a + n reaches `least`, or sooner if they fall so fast."""
    steps = least - a
    if s > 4 and (fall := (bits + 16 + math.log2(s)) / s) < 20:
        steps = min(steps, a * math.expm1(fall * math.log(2)) + 1)
    return max(math.ceil(steps), 0)


def hurwitz_zeta(s: Operand, a: Operand, bits: int) -> Enclosure:
    """Σ (a + n)^-s for a > 0, continued to any real s. At s = 1 it gives the finite part, -ψ(a)."""
    if not is_positive(a):
        raise Imprecise
    pole = None if type(s) is mpq and s == 1 else 1 / (s - 1)
    near_s, near_a = double(s), double(a)
    is_cheap = _is_short_power(s, a, bits)
    # A longer head spares Bernoulli numbers, which cost the more the higher the precision.
    least = bits / (2 if is_cheap else 5 if bits > 1000 else 7) + abs(near_s) / 3 + 4
    steps = _steps(near_s, near_a, least, bits)
    work = bits + 8 + steps.bit_length()
    if near_s < 1 and steps:
        # The terms rise, and then cancel.
        work += math.ceil((1 - near_s) * math.log2(near_a + steps))
        steps += (work - bits) // 4
    parts, x = _head(s, a, steps, work), a + steps
    first = Enclosed(_power(x, -s, work), work)
    if pole is None:
        parts.append(via_mpfr.log(enclosure_of(x, work), work).negated())
    else:
        parts.append((first * (x * pole)).around)
    parts.append((first / 2).around)
    negligible = max([part.magnitude for part in parts]) - work
    term = (first * (s / (12 * x))).around
    if term.magnitude > negligible or near_s < 0:
        needed = work // max(2 * math.log2(near_a + steps + 1) - 2 * math.log2(work) + 10, 4)
        check_terms(int(needed - min(near_s, 0)) ** 2 // 4, work, "ζ at this precision")
    return total([*parts, _bernoulli_terms(term, s, x, negligible, work)], work)


def _bernoulli_terms(term: Enclosure, s: Operand, x: Operand, unit: int, bits: int) -> Enclosure:
    """The rest of the formula, from its first Bernoulli `term`, in units of 2^unit.

    Once s + 2k > 1, all from the k-th term on is at most twice that term.
    """
    rise, inverse_square = s + 1, 1 / (x * x)
    if type(inverse_square) is mpq and height(inverse_square) > 4 * bits:
        inverse_square = enclosed(inverse_square, bits)
    low = high = mpz(0)
    is_falling = is_positive(rise)
    for k in count(1):
        below, above, _ = term.on_grid(unit)
        if term.is_zero or (is_falling and ((below > -3 and above < 3) or k > bits)):
            rest = 2 * max(-below, above)
            return Enclosure(low - rest, high + rest, unit)
        low, high = low + below, high + above
        step = rise * (rise + 1) * _bernoulli_step(k) * inverse_square
        if type(step) is mpq:
            term = term.scaled(step.numerator, step.denominator, bits)
        else:
            term = term.times(step.around, bits)
        rise += 2
        is_falling = is_falling or is_positive(rise)
    raise AssertionError
