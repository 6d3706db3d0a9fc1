"""Every call to MPFR.

All that is trusted: given an exact binary argument, MPFR rounds its result correctly. Each
call has a private context, and no result is used as an operand outside one.
"""

from __future__ import annotations

import gmpy2
from gmpy2 import mpz

from exactstat.arith.enclosure import ONE, ZERO, Enclosure, Imprecise, hull, total, within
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
    exact = gmpy2.context(precision=max(mantissa.bit_length(), 2))
    argument = gmpy2.mpfr(mantissa, exact.precision, exact)
    if exponent >= 0:
        argument = exact.mul_2exp(argument, exponent)
    else:
        argument = exact.div_2exp(argument, -exponent)
    return _around(getattr(gmpy2.context(precision=bits), function)(argument), bits)


def _monotone(function: str, x: Enclosure, bits: int) -> Enclosure:
    return hull([_at(function, end, x.exponent, bits) for end in {x.low, x.high}], bits)


def pi(bits: int) -> Enclosure:
    return _around(gmpy2.context(precision=bits).const_pi(), bits)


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
    if x.low > 0 or x.high < 0:
        _check_exponent(x.exponent + min(x.low.bit_length(), x.high.bit_length()))
    if x.low != x.high and x.exponent + (x.high - x.low).bit_length() > 0:
        raise Imprecise
    twos = 0
    if magnitude > 24:
        # exp(x) = 2^twos exp(x - twos log 2), with the exponent kept outside MPFR.
        work = bits + magnitude + 8
        twos = int(x.times(_log_of_power_of_two(1, work).reciprocal(work), work).on_grid(0).low)
        x = total([x, _log_of_power_of_two(-twos, work)], work)
    low, high, exponent = _monotone("exp", x.on_grid(-bits - 4), bits)
    return Enclosure(low, high, exponent + twos)


def log(x: Enclosure, bits: int) -> Enclosure:
    if x.low <= 0:
        raise Imprecise
    twos = x.magnitude
    if abs(twos) < _SAFE_MAGNITUDE:
        return _monotone("log", x, bits)
    scaled = _monotone("log", x._replace(exponent=x.exponent - twos), bits)
    return total([scaled, _log_of_power_of_two(twos, bits)], bits)


def log1p(x: Enclosure, bits: int) -> Enclosure:
    """log(1 + x), to full relative precision however small x is."""
    if x.is_zero:
        return ZERO
    if x.magnitude < -bits:
        return total([x, within(2 * x.magnitude)], bits)  # |log(1 + x) - x| <= x²
    if x.magnitude < 0:
        return _monotone("log1p", x, bits)
    return log(total([ONE, x], bits), bits)


def log_gamma_guard(magnitude: int) -> int:
    """The bits before the point in log Γ(x), for x near 2^magnitude."""
    return max(magnitude, 0) + (abs(magnitude) + 1).bit_length() + 2


def log_gamma(x: Enclosure, bits: int) -> Enclosure:
    """log Γ(x) for x > 0, on the grid 2^-bits.

    It is taken at the lower end. The rest of x is covered by |ψ(x)| <= |log x| + 1/x.
    """
    low, high, exponent = x
    if low <= 0:
        raise Imprecise
    smallest, largest = exponent + low.bit_length(), x.magnitude
    _check_exponent(max(largest, -smallest * 10_000 // _SAFE_MAGNITUDE))
    work = bits + log_gamma_guard(largest)
    if work > 2000:
        # MPFR's time goes to the Bernoulli numbers of Stirling's series.
        bernoulli = work // (2 * max(largest - work.bit_length() + 4, 3))
        check_terms(bernoulli**3 // 4000, what="log Γ at this precision")
    below, above, _ = _at("lngamma", low, exponent, work).on_grid(-bits)
    width = high - low
    log_size = max(abs(smallest), abs(largest)) + 1
    drift = Enclosure(width, width * log_size, exponent).on_grid(-bits).high
    drift -= -(width << bits) // low
    return Enclosure(below - drift, above + drift, -bits)
