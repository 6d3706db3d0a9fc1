"""The one reader of numbers: from anything that users hold to an exact fraction."""

from __future__ import annotations

import datetime
import math
import numbers
import re
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any, cast

from gmpy2 import mpfr, mpq, mpz

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.environment import default_environment, unusual_mode
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_fraction, check_limit

_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?![0-9])\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_LONGEST_SHOWN = 60
_BY_A_UNIT = "divide by a unit, such as numpy.timedelta64(1, 'D')"


def _is_numpy(given: object, kind: str) -> bool:
    return isinstance(given, getattr(sys.modules.get("numpy"), kind, ()))


def _printed(given: Any) -> str:
    """`str`, but NumPy's print options do not reach its floats."""
    if not _is_numpy(given, "floating"):
        return str(given)
    np = sys.modules["numpy"]
    if 1e-4 <= abs(given) < 65_000 or not given:
        return str(np.format_float_positional(given, trim="0"))
    return str(np.format_float_scientific(given, trim="-"))


def _is_fraction(given: object) -> bool:
    # NumPy registers its durations as integers.
    return isinstance(given, numbers.Rational) and not _is_numpy(given, "timedelta64")


def shown(given: Any) -> str:
    """A short form of an argument, for a message. It is safe for a number of any size."""
    if _is_fraction(given) and not isinstance(given, bool):
        number = mpq(int(given.numerator), int(given.denominator))
        if height(number) > 100_000:
            return f"a fraction of about {height(number) * 3 // 10:,} digits"
        text = str(number)
    else:
        text = repr(str(given)) if isinstance(given, str) else _printed(given)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:30]}…{text[-20:]}"


def refusal(name: str, given: object, rule: str) -> DomainError:
    """The error that names an argument, its value and the rule that it breaks."""
    return DomainError(f"{name} = {shown(given)}: {rule}")


def not_a_number(name: str, given: object) -> DomainError:
    """The error for an argument that is no real number, with advice for the usual mistakes."""
    kind = type(given).__name__
    if isinstance(given, datetime.timedelta) or kind == "timedelta64":
        rule = f"durations are not numbers: {_BY_A_UNIT}"
    elif isinstance(given, datetime.date) or kind in ("datetime64", "Period"):
        rule = f"dates are not numbers: subtract a start, and {_BY_A_UNIT}"
    elif kind in ("MaskedConstant", "MaskedArray"):
        rule = "is masked: it must be a number"
    else:
        rule = "must be a real number, such as 2, '3/2' or '0.1'"
    return refusal(name, given, rule)


def read_text(text: str) -> mpq | float | None:
    """The number that "3/2", "0.1", "1e-30" or "inf" spells, or None if it spells none."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    above, slash, below = text.partition("/")
    if not slash:
        return float(text) if text.isascii() and _INFINITY.fullmatch(text) else _decimal(text)
    numerator, denominator = _decimal(above.strip()), _decimal(below.strip())
    return numerator / denominator if numerator is not None and denominator else None


def _decimal(text: str) -> mpq | None:
    match = _DECIMAL.fullmatch(text)
    if not match:
        return None
    sign, whole, places, exponent = match.groups()
    is_zero = not (whole + places).strip("0")
    tens = mpz(0) if is_zero else mpz((exponent or "0").lstrip("+")) - len(places)
    check_limit("fraction_digits", len(text) + abs(tens), f"the number {shown(text)}")
    digits = mpz(whole + places)  # only now, as past the limit it would take seconds
    return (-digits if sign == "-" else digits) * mpq(10) ** int(tens)


def _binary(mantissa: mpz, exponent: int) -> mpq:
    check_fraction(abs(exponent), "this floating-point number")
    return mantissa * mpq(2) ** exponent


def read_number(given: Any, *, position: bool = False) -> mpq | float | None:
    """The fraction that a number stands for, a float for ±inf or NaN, and None for the rest.

    A float is its exact binary value, or as a `position` the decimal that it prints as.
    """
    kind = type(given)
    if kind is int or kind is mpq or kind is mpz:
        return mpq(given)
    if unusual_mode():
        with default_environment():
            return read_number(given, position=position)
    if isinstance(given, float) and math.isfinite(given):
        return mpq(float.__repr__(given)) if position else mpq(*given.as_integer_ratio())
    if kind is Fraction or _is_fraction(given):
        return mpq(int(given.numerator), int(given.denominator))
    if isinstance(given, Decimal):
        return math.nan if given.is_nan() else read_text(str(given))
    if isinstance(given, mpfr):
        if not given.is_finite():
            return float(given)
        mantissa, exponent = given.as_mantissa_exp()
        return _multiprecision(_binary(mantissa, int(exponent)), position)
    if hasattr(given, "_mpf_"):
        negative, mantissa, exponent, _ = given._mpf_
        if exponent and not mantissa:
            return float(given)
        return _multiprecision(
            _binary(mpz(-mantissa if negative else mantissa), exponent), position
        )
    if isinstance(given, numbers.Real) and hasattr(given, "as_integer_ratio"):
        if given != given or abs(given) == math.inf:
            return float(given)
        return read_text(_printed(given)) if position else mpq(*given.as_integer_ratio())
    return None


def binary_twin(given: Any) -> mpq | None:
    """The exact binary value of a float, if that is not the decimal that it prints as.

    A position is read as the decimal. But a float that is exactly on a jump is meant to be there.
    """
    if isinstance(given, (int, str, mpq, Fraction)):
        return None
    given = given[()] if type(given).__name__ == "ndarray" else given
    binary = read_number(given)
    is_other = isinstance(binary, mpq) and binary != read_number(given, position=True)
    return cast(mpq, binary) if is_other else None


def _multiprecision(number: mpq, position: bool) -> mpq | float | None:
    # How an mpf prints depends on the caller's precision, so only a double counts as a decimal.
    if position and abs(number) < 2**1023 and mpq(float(number)) == number:
        return read_text(repr(float(number)))
    return number
