"""Numbers and lists as other programs print them, with exponents of any size."""

from __future__ import annotations

import re

from gmpy2 import mpq, mpz

from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value

# Up to this exponent a number is written out as a fraction, which is faster than a Value.
_LARGEST_EXPONENT = 5000
# The first run of digits is never given back, or a long one that ends badly takes quadratic time.
_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?![0-9])\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")
_HEXADECIMAL = re.compile(
    r"([-+]?)0x(?=\.?[0-9a-f])([0-9a-f]*)(?![0-9a-f])\.?([0-9a-f]*)(?:p([-+]?[0-9]+))?"
)
# Fortran writes 9.0D+00, and leaves out the letter of a long exponent, as in 0.9-100.
_FORTRAN = re.compile(r"^([-+]?[0-9]*[.,][0-9]*)(?:[dDqQ]|(?=[-+][0-9]{3}))|^([-+]?[0-9]+)[dD]")
_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)


def scaled(mantissa: mpq, base: int, exponent: int) -> Real:
    if not mantissa:
        return mantissa
    if abs(exponent) <= _LARGEST_EXPONENT:
        return mantissa * mpq(base) ** exponent
    return Value(base) ** exponent * mantissa


def decimal(text: str) -> Real:
    """Exactly the number that "-1.5e-999999999" spells. Other text is a ValueError."""
    if not (match := _DECIMAL.fullmatch(text)):
        raise ValueError(text)
    sign, whole, places, exponent = match.groups()
    # With one digit before the point, equal numbers get equal trees, whose difference is 0.
    digits = (whole + places).lstrip("0") or "0"
    mantissa = mpq(mpz(digits), mpz(10) ** (len(digits) - 1))
    tens = int(exponent or 0) - len(places) + len(digits) - 1
    return scaled(-mantissa if sign == "-" else mantissa, 10, tens)


def hexadecimal(text: str) -> Real | None:
    if not (match := _HEXADECIMAL.fullmatch(text.lower())):
        return None
    sign, whole, places, exponent = match.groups()
    return scaled(mpq(int(sign + whole + places, 16)), 2, int(exponent or 0) - 4 * len(places))


def respelled(word: str) -> str:
    """With the usual minus sign and the usual letter for the exponent."""
    word = word.replace("\N{MINUS SIGN}", "-")
    return _FORTRAN.sub(r"\1\2e", word)


def list_words(cell: str) -> list[str] | None:
    """The entries of a list in brackets, or None if it has none.

    A comma is a decimal mark only where something else parts the entries, as in [0,25 0,75].
    """
    if not (match := _LIST.fullmatch(cell)):
        return None
    inner = match[match.lastindex or 0].strip()
    has_decimal_commas = re.search(r"[;\s]", inner) and "." not in inner
    words = re.split(r"\s*[;,]\s+|\s*;|\s+" if has_decimal_commas else r"\s*[;,]\s*|\s+", inner)
    return words if inner else []
