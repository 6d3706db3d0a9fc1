"""The short decimals that a fit has for its parameters."""

from __future__ import annotations

from gmpy2 import mpq


def short_decimal(x: float, digits: int = 12) -> mpq:
    return mpq(f"{x:.{digits - 1}e}")


def short_probability(a: float, b: float, digits: int = 12) -> mpq:
    """a/(a + b). Its distance from the nearer of 0 and 1 is what keeps the digits."""
    smaller = short_decimal(min(a, b) / (a + b), digits)
    return smaller if a < b else 1 - smaller
