"""LaTeX that needs only amsmath and amssymb."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

import sympy
from gmpy2 import mpz
from sympy.printing.latex import LatexPrinter

from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.arith.values import Values

# A longer integer would run off the page, so only its two ends are shown.
_MOST_DIGITS = 60
_END_DIGITS = 12


def integer_latex(n: int) -> str:
    size = abs(mpz(n))
    length = size.num_digits()  # may be one too many
    if length <= _MOST_DIGITS:
        return mpz(n).digits()
    dropped = length - _END_DIGITS - 1
    head = (size // mpz(10) ** dropped).digits()
    tail = (size % 10**_END_DIGITS).digits().zfill(_END_DIGITS)
    ends = rf"{head[:_END_DIGITS]}\ldots{tail}"
    return rf"{'-' * (n < 0)}\underbrace{{{ends}}}_{{{dropped + len(head)}\text{{ digits}}}}"


class Printer(LatexPrinter):  # type: ignore[misc]
    """SymPy's printer, with the notation of the sources and with integers of any size."""

    def _print_Rational(self, x: Any) -> str:
        if x.q == 1:
            return integer_latex(x.p)
        return rf"{'- ' * (x.p < 0)}\frac{{{integer_latex(abs(x.p))}}}{{{integer_latex(x.q)}}}"

    def _print_RisingFactorial(self, x: Any, exp: str | None = None) -> str:
        base, order = map(self._print, x.args)
        return rf"\left({base}\right)_{{{order}}}" + (f"^{{{exp}}}" if exp else "")

    def _print_hyper(self, x: Any, exp: str | None = None) -> str:
        upper, lower = (", ".join(map(self._print, row)) for row in (x.ap, x.bq))
        text = (
            rf"{{}}_{{{len(x.ap)}}}F_{{{len(x.bq)}}}\left(\genfrac{{}}{{}}{{0pt}}{{}}"
            rf"{{{upper}}}{{{lower}}}; {self._print(x.argument)}\right)"
        )
        return text if exp is None else rf"{{{text}}}^{{{exp}}}"


def decimal_latex(text: str) -> str:
    """LaTeX for a result of `Value.digits`."""
    mantissa, _, exponent = text.replace("inf", r"\infty").partition("e")
    return rf"{mantissa} \times 10^{{{exponent.lstrip('+')}}}" if exponent else mantissa


@singledispatch
def latex(thing: object, digits: int | None = None) -> str:
    """LaTeX for a closed form, or with `digits` for its decimal."""
    raise refusal("thing", thing, "must be a Value, a table of them or a SymPy expression")


@latex.register(sympy.Basic)
def _expression(thing: Any, digits: int | None = None) -> str:
    if digits is not None and not thing.free_symbols:
        return latex(Value(thing), digits)
    text: str = Printer().doprint(thing)
    return text


@latex.register
def _value(thing: Value, digits: int | None = None) -> str:
    return latex(thing.expr) if digits is None else decimal_latex(thing.digits(digits))


@latex.register
def _values(thing: Values, digits: int | None = None) -> str:
    rows = [row if isinstance(row, Values) else [row] for row in thing]
    lines = [" & ".join(latex(entry, digits) for entry in row) for row in rows]
    columns = "c" * max([len(row) for row in rows], default=1)
    body = " \\\\[0.5ex]\n".join(lines)
    return f"\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}"
