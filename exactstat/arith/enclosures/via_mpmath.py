"""Every call to mpmath.

Only its pure functions are used, so no global precision is read or changed, and its
extrapolation is never reached. `docs/proofs.md` derives the error bound of the summation.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import mpmath
from gmpy2 import mpq, mpz
from mpmath import libmp

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.errors import TooLarge


class _Parameter:
    """A rational parameter. The loop of mpmath 1.3 reads `_mpq_`, and that of 1.4 the others."""

    __slots__ = ("_mpq_", "denominator", "numerator")

    def __init__(self, x: mpq) -> None:
        self._mpq_ = self.numerator, self.denominator = x.numerator, x.denominator


@cache
def _summator(upper: int, lower: int) -> Callable[..., Any]:
    # The extra upper parameter is a 1, which cancels the n! that mpmath divides by.
    kinds = ("Q",) * upper + ("Z",) + ("Q",) * lower
    summator: Callable[..., Any] = libmp.make_hyp_summator((upper + 1, lower, kinds, "R"))[1]
    return summator


def sum_positive(ratio: Ratio, tail_factor: int, most_terms: int, bits: int) -> Enclosure:
    """Sum a series of positive terms by mpmath's fixed-point loop.

    `ratio.z` is a power of two. From the second on, no term is less than 1/`tail_factor` of
    the sum of itself and all later ones. Each step floors a term, so the result is never too
    high, and each floor and the first dropped term cost at most `tail_factor` times their size.
    """
    stop_bits = (most_terms + 1).bit_length()
    error_bits = tail_factor.bit_length() + stop_bits + 1
    point = bits + error_bits
    z = libmp.from_man_exp(1, ratio.z.numerator.bit_length() - ratio.z.denominator.bit_length())
    parameters = [*map(_Parameter, ratio.upper), 1, *map(_Parameter, ratio.lower)]
    summator = _summator(len(ratio.upper), len(ratio.lower))
    try:
        # A precision of 0 leaves the fixed-point sum unrounded.
        (_, mantissa, exponent, _), _, _ = summator(
            parameters, z, 0, point, stop_bits, {}, maxterms=most_terms
        )
    except libmp.NoConvergence:
        raise TooLarge(f"the series ran past the limit of {most_terms:,} terms") from None
    low = mpz(mantissa) << exponent + point
    return Enclosure(low, low + (1 << error_bits), -point)


def enclosed_mpf(x: Enclosure, bits: int, rounding: str) -> Any | None:
    """The mpf that all of x rounds to, if there is one."""
    low, high = (libmp.from_man_exp(int(end), x.exponent, bits, rounding) for end in x[:2])
    return mpmath.mp.make_mpf(low) if low == high else None


def exact_mpf(x: mpq | float, bits: int, rounding: str) -> Any:
    """A fraction or an infinity, rounded once to an mpf."""
    if isinstance(x, float):
        return mpmath.mp.make_mpf(libmp.from_float(x))
    numerator, denominator = int(x.numerator), int(x.denominator)
    return mpmath.mp.make_mpf(libmp.from_rational(numerator, denominator, bits, rounding))
