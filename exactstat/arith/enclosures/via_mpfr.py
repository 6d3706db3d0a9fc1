"""Every call to MPFR.

All that is trusted: given an exact binary argument, MPFR rounds its result correctly. Each
call has a private context, and where an argument has to be rounded, that error is carried.
gmpy2 hands over an integer exactly, and rounds a fraction once, to the precision of the context.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import (
    ONE,
    ZERO,
    Enclosure,
    Imprecise,
    hull,
    total,
    within,
)
from exactstat.arith.limits import check_limit, check_terms

# Arguments are brought within 2^±this, well inside MPFR's own exponent range.
_SAFE_MAGNITUDE = 1 << 28


def _around(result: gmpy2.mpfr, bits: int) -> Enclosure:
    """The true value lies within a unit in the last place of a correctly rounded one."""
    mantissa, exponent = result.as_mantissa_exp()
    if not mantissa:
        return ZERO
    padding = bits - mantissa.bit_length()
    mantissa <<= padding
    return Enclosure(mantissa - 1, mantissa + 1, int(exponent) - padding)


def _at(function: str, mantissa: mpz, exponent: int, bits: int) -> Enclosure:
    exact = gmpy2.context(precision=mantissa.bit_length() + 2)
    if exponent >= 0:
        argument = exact.mul_2exp(mantissa, exponent)
    else:
        argument = exact.div_2exp(mantissa, -exponent)
    return _around(getattr(gmpy2.context(precision=bits), function)(argument), bits)


def _logarithm(function: str, x: Enclosure, least: int, bits: int) -> Enclosure:
    """log or log1p, whose slope over x is at most 2^-least."""
    low, high, exponent = x
    result = _at(function, low, exponent, bits)
    if low == high:
        return result
    shift = exponent - least - result.exponent
    if not result.low or shift + (high - low).bit_length() > bits // 2:
        return hull([result, _at(function, high, exponent, bits)], bits)
    rise = (high - low) << shift if shift >= 0 else ((high - low) >> -shift) + 1
    return Enclosure(result.low, result.high + rise, result.exponent)


def monotone(function: str, x: Enclosure, bits: int) -> Enclosure:
    """One of MPFR's functions, by its name in gmpy2, over an x on which it is monotone."""
    ends = [_at(function, end, x.exponent, bits) for end in {x.low, x.high}]
    return hull(ends, bits)


def pi(bits: int) -> Enclosure:
    return _around(gmpy2.context(precision=bits).const_pi(), bits)


def log_two_pi(bits: int) -> Enclosure:
    half_turn = pi(bits)
    return log(half_turn._replace(exponent=half_turn.exponent + 1), bits)


def zeta(k: int, bits: int) -> Enclosure:
    """ζ(k), and for k = 1 Euler's constant."""
    context = gmpy2.context(precision=bits)
    return _around(context.zeta(k) if k > 1 else context.const_euler(), bits)


def _log_of_power_of_two(n: int, bits: int) -> Enclosure:
    log2 = _around(gmpy2.context(precision=bits).const_log2(), bits)
    return Enclosure(mpz(n), mpz(n), 0).times(log2, bits)


def _check_exponent(magnitude: int) -> None:
    # To know exp(x) at all, x is needed down to its units.
    check_limit("guard_digits", magnitude * 3 // 10, "the exponent of this number")


def exp(x: Enclosure, bits: int) -> Enclosure:
    if x.is_zero:
        return ONE
    magnitude = x.magnitude
    if magnitude > 24 and (x.low > 0 or x.high < 0):
        _check_exponent(x.exponent + min(x.low.bit_length(), x.high.bit_length()))
    if x.low != x.high and x.exponent + (x.high - x.low).bit_length() > 0:
        raise Imprecise
    twos = 0
    if magnitude > 24:
        # exp(x) = 2^twos exp(x - twos log 2), with the exponent kept outside MPFR.
        work = bits + magnitude + 8
        twos = int(x.times(_log_of_power_of_two(1, work).reciprocal(work), work).on_grid(0).low)
        x = total([x, _log_of_power_of_two(-twos, work)], work)
    start, stop, grid = x.on_grid(-bits - 4)
    low, high, exponent = _at("exp", start, grid, bits + 2)
    # The width w of x is below 5/4, so exp(w) < 1 + 2w.
    return Enclosure(low, high - (-high * (stop - start) >> -grid - 1), exponent + twos)


def log(x: Enclosure, bits: int) -> Enclosure:
    if x.low <= 0:
        raise Imprecise
    twos = x.magnitude
    if abs(twos) < _SAFE_MAGNITUDE:
        return _logarithm("log", x, x.exponent + x.low.bit_length() - 1, bits)
    scaled = log(x._replace(exponent=x.exponent - twos), bits)
    return total([scaled, _log_of_power_of_two(twos, bits)], bits)


def log1p(x: Enclosure, bits: int) -> Enclosure:
    """log(1 + x), to full relative precision however small x is."""
    if x.is_zero:
        return ZERO
    if x.magnitude < -bits:
        return total([x, within(2 * x.magnitude)], bits)  # |log(1 + x) - x| <= x²
    if x.magnitude < 0:
        return _logarithm("log1p", x, -1, bits)
    return log(total([ONE, x], bits), bits)


def power_product(
    logarithm: mpz,
    point: int,
    powers: Sequence[tuple[mpq, mpq]],
    fractions: Sequence[tuple[mpz, mpz, int]],
    bits: int,
) -> Enclosure | None:
    """e^L Π x^y Π (p/q)^n, for L within 2^-(bits + 2) of logarithm·2^-point, and modest p, q, n.

    Let S bound |L| + Σ (|y| + 1)(|log x| + 1). Each rounding, relative in the product or absolute
    in its logarithm, is at most 2^-precision S, and the powers' own come to three times that.
    """
    size, longest = abs(logarithm >> point) + 2, 0
    for x, y in powers:
        length = x.numerator.bit_length() + x.denominator.bit_length()
        size += (abs(int(y)) + 2) * length
        longest |= length
    if size >> 520 or longest >> 20:
        return None
    spare = (size * (len(powers) + 2 * len(fractions) + 8)).bit_length() + 1
    context = gmpy2.context(precision=bits + spare)
    result = context.div_2exp(logarithm, point)
    for x, y in powers:
        result = context.fma(context.log(x), y, result)
    twos = mpz(0)
    if size >> 28:
        mantissa, exponent = context.div(result, context.const_log2()).as_mantissa_exp()
        twos = Enclosure(mantissa, mantissa, int(exponent)).on_grid(0).low
        result = context.fma(context.const_log2(), -twos, result)
    result = context.exp(result)
    for p, q, n in fractions:
        if n != 1:
            p, q = (p**n, q**n) if n >= 0 else (q**-n, p**-n)
        result = context.div(context.mul(result, p), q)
    mantissa, exponent = result.as_mantissa_exp()
    shift = mantissa.bit_length() - bits
    mantissa >>= shift
    return Enclosure(mantissa - 1, mantissa + 2, int(exponent + twos) + shift)


def log_gamma_sum(
    points: Sequence[tuple[mpq, int]], bits: int, powers: Sequence[tuple[mpq, mpq]] = ()
) -> Enclosure:
    """Σ power·log Γ(x) over `points`, plus Σ power·log x over `powers`, to within 2^-bits.

    For x between 2^-m and 2^M, both |log Γ(x)| and |x ψ(x)| are below G = 2^M (max(m, M) + 2).
    So rounding x, rounding log Γ and rounding the running sum each cost a term at most
    2^-precision G Σ|power|. A logarithm is smaller, and has its power rounded too.
    """
    # MPFR is slow below 1, and at a high precision can take minutes next to 0, 1 and 2.
    least = 3 if bits > 1000 else 1
    if small := [(x * (x + 1) * (x + 2), mpq(-n)) for x, n in points if x < least]:
        powers, points = [*powers, *small], [(x + 3 if x < least else x, n) for x, n in points]
    bases = [x for x, _ in points] + [x for x, _ in powers]
    sizes = [x.numerator.bit_length() - x.denominator.bit_length() for x in bases]
    largest, smallest = max(*sizes, 0) + 1, min(sizes) - 1
    _check_exponent(max(largest, -smallest * 10_000 // _SAFE_MAGNITUDE))
    weight = sum([abs(n) for _, n in points]) + sum([int(abs(y)) + 1 for _, y in powers])
    roundings = 4 * len(bases) * weight
    work = bits + largest + (roundings * (max(largest, -smallest) + 2)).bit_length() + 1
    if work > 2000:
        # MPFR's time goes to the Bernoulli numbers of Stirling's series.
        bernoulli = work // (
            2 * max(min(sizes[: len(points)], default=work) - work.bit_length() + 3, 3)
        )
        check_terms(bernoulli**3 // 4000, what="log Γ at this precision")
    context = gmpy2.context(precision=work)
    result = gmpy2.mpfr(0, work, context)
    for x, power in points:
        result = context.fma(context.lngamma(gmpy2.mpfr(x, work, context)), power, result)
    for x, exact_power in powers:
        base, factor = (gmpy2.mpfr(y, work, context) for y in (x, exact_power))
        result = context.fma(context.log(base), factor, result)
    mantissa, exponent = result.as_mantissa_exp()
    low, high, _ = Enclosure(mantissa, mantissa, int(exponent)).on_grid(-bits)
    return Enclosure(low - 1, high + 1, -bits)


def log_gamma(x: Enclosure, bits: int) -> Enclosure:
    """log Γ(x) for x > 0: at the lower end, and over the rest by |ψ(x)| <= |log x| + 1/x."""
    low, high, exponent = x
    if low <= 0:
        raise Imprecise
    below, above, _ = log_gamma_sum([(x.bounds()[0], 1)], bits)
    width = high - low
    log_size = max(abs(exponent + low.bit_length()), abs(x.magnitude)) + 1
    drift = Enclosure(width, width * log_size, exponent).on_grid(-bits).high
    drift -= -(width << bits) // low
    return Enclosure(below - drift, above + drift, -bits)


def with_slope(function: str, x: Enclosure, steepest: int, bits: int) -> Enclosure:
    """One of MPFR's functions, over an x on which its slope is at most 2^steepest in size."""
    start = _at(function, x.low, x.exponent, bits)
    if x.low == x.high:
        return start
    return total([start, within(x.exponent + (x.high - x.low).bit_length() + steepest)], bits)


def near_identity(function: str, x: Enclosure, bits: int) -> Enclosure:
    """A monotone function that is within x² of a small x, which may lie below MPFR's range."""
    if x.magnitude < -bits and not x.is_zero:
        return total([x, within(2 * x.magnitude)], bits)
    return monotone(function, x, bits)


def power_sum(start: mpq, count: int, y: mpq, bits: int) -> Enclosure | None:
    """Σ (start + n)^y over 0 <= n < count, for start > 0; None if a term may leave MPFR's range.

    Let S bound (|y| + 1)(|log x| + 1) for each base x. The five roundings in a term cost it under
    5S·2^-precision of its size, and each addition costs the sum 2^-precision of its own. A whole
    base is multiplied together from its factors, whose errors come to under twice as much.
    """
    length = (start + count).numerator.bit_length() + start.denominator.bit_length()
    size = (abs(int(y)) + 2) * length
    if size >> 26:
        return None
    context = gmpy2.context(precision=bits + (10 * size + count).bit_length() + 2)
    exponent, log, exp = gmpy2.mpfr(y, context.precision, context), context.log, context.exp
    terms: list[gmpy2.mpfr] = []
    primes = (2, 3, 5, 7, 11, 13) if start == 1 else ()
    for n in range(1, count + 1):
        if prime := next((p for p in primes if p < n and not n % p), 0):
            terms.append(context.mul(terms[prime - 1], terms[n // prime - 1]))
        else:
            terms.append(exp(context.mul(log(start + (n - 1)), exponent)))
    mantissa, twos = reduce(context.add, terms).as_mantissa_exp()
    shift = mantissa.bit_length() - bits
    return Enclosure((mantissa >> shift) - 1, (mantissa >> shift) + 2, int(twos) + shift)
