"""Text for rounded numbers: `digits`, and the format mini-language as floats have it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from gmpy2 import mpz

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.rounding import Significant, enclosed_significant
from exactstat.arith.reading.numbers import refusal

_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ]?)(?P<z>z?)(?P<alternate>#?)(?P<zero>0?)"
    r"(?P<width>[0-9]{0,7})(?P<grouping>[,_]?)(?:\.(?P<precision>[0-9]{1,12}))?(?P<kind>[eEfFgG%]?)",
    re.DOTALL,
)
DEFAULT_DIGITS = 17
_FARTHEST = 8000


def _pointed(digits: str, places: int) -> str:
    digits = digits.rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}" if places else digits


def _exponent_text(exponent: int | None, width: int) -> str:
    if exponent is None:
        return ""
    return ("e-" if exponent < 0 else "e+") + mpz(abs(exponent)).digits().zfill(width)


def _layout(exponent: int, n: int, scientific: bool = False) -> tuple[str, int, str, int | None]:
    """What goes before n digits, how many go before the point, the point, and any exponent."""
    if scientific or not -4 <= exponent < n:
        return "", 1, "." * (n > 1), exponent
    if exponent < 0:
        return "0." + "0" * (-1 - exponent), 0, "", None
    return "", exponent + 1, "." * (exponent < n - 1), None


def _split(rounded: Significant, n: int, scientific: bool) -> tuple[str, int | None]:
    """The unsigned digits with their point, and the exponent if one is to be shown."""
    start, cut, point, exponent = _layout(rounded.exponent, n, scientific)
    digits = abs(rounded.digits).digits().zfill(n)
    return f"{start}{digits[:cut]}{point}{digits[cut:]}", exponent


def digits_text(rounded: Significant | float, n: int) -> str:
    """All n digits, trailing zeros too, with an exponent below 1e-4 and from 10^n up."""
    if isinstance(rounded, float):
        return str(rounded)
    if not rounded.digits:
        return "0"
    body, exponent = _split(rounded, n, scientific=False)
    return "-" * (rounded.digits < 0) + body + _exponent_text(exponent, 1)


def enclosed_texts(enclosures: Iterable[Enclosure | None], n: int) -> list[str | None]:
    """The n digits of each enclosure, or None where it does not settle them.

    Neighbours in a table seldom differ in their power of ten, so each tries that of the last.
    """
    texts: list[str | None] = []
    # In halves of the last place. One unit less at the lower end leaves a tie unsettled.
    least, most, scale = 2 * mpz(10) ** (n - 1), 2 * mpz(10) ** n - 1, mpz(0)
    start, cut, point, end = "", 0, "", ""
    for x in enclosures:
        if x and -_FARTHEST < (twos := x[2]) < 0:
            halves = x[0] * scale - 1 >> ~twos
            if least <= halves < most and halves == x[1] * scale >> ~twos:
                digits = (halves + 1 >> 1).digits()
                texts.append(f"{start}{digits[:cut]}{point}{digits[cut:]}{end}")
                continue
        rounded = enclosed_significant(x, n) if x else None
        texts.append(digits_text(rounded, n) if rounded else None)
        if rounded and -_FARTHEST // 4 < rounded.exponent < n:
            scale = mpz(10) ** (n - 1 - rounded.exponent)
            start, cut, point, exponent = _layout(rounded.exponent, n)
            end = _exponent_text(exponent, 1)
    return texts


def formatted(
    spec: str,
    sign: int,
    significant: Callable[[int], Significant | float],
    scaled: Callable[[int], int],
) -> str:
    """Lay out a finite number as `format` does a float.

    `significant(n)` is the number to n digits, and `scaled(k)` the integer nearest 10^k times it.
    """
    match = _SPEC.fullmatch(spec)
    if not match:
        raise refusal("format", spec, "must be a float's format, such as '.30e' or '.5f'")
    kind = match["kind"].lower() or "g"
    precision = int(match["precision"] or (6 if match["kind"] else DEFAULT_DIGITS))
    exponent = None
    if kind in "f%":
        body = _pointed(mpz(abs(scaled(precision + 2 * (kind == "%")))).digits(), precision)
    else:
        n = precision + 1 if kind == "e" else max(precision, 1)
        rounded = significant(n)
        assert isinstance(rounded, Significant)
        body, exponent = _split(rounded, n, scientific=kind == "e")
        if kind == "g" and not match["alternate"] and "." in body:
            body = body.rstrip("0").rstrip(".")
    whole, point, places = body.partition(".")
    rest = ("." if match["alternate"] else point) + places + _exponent_text(exponent, 2)
    rest = (rest.upper() if match["kind"].isupper() else rest) + "%" * (kind == "%")
    prefix = (
        "-" if sign < 0 and (body.strip("0.") or not match["z"]) else match["sign"].replace("-", "")
    )
    return _padded(match, prefix, whole, rest)


def _padded(match: re.Match[str], prefix: str, whole: str, rest: str) -> str:
    width = int(match["width"] or 0)
    fill = match["fill"] or match["zero"] or " "
    align = match["align"] or ("=" if match["zero"] else ">")
    room = width - len(prefix) - len(rest)
    if separator := match["grouping"]:
        if fill == "0" and align == "=":
            whole = whole.zfill(3 * room // 4 + 1)
        whole = separator.join(re.findall(".{1,3}", whole[::-1]))[::-1]
    if align == "=":
        return prefix + whole.rjust(room, fill) + rest
    return format(prefix + whole + rest, f"{fill}{align}{width or ''}")
