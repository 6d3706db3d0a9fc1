"""Kinv, and stand-ins for SymPy's functions at arguments where their `evalf` loses digits."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pycode import SymPyPrinter

from exactstat.arith.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.kinv import kinv, read_exponents


def proven_evalf(self: Any, prec: int) -> Any:
    """SymPy's `_eval_evalf`, by way of a Value."""
    if self.free_symbols:
        return None
    return sympy.Float(Value(self)._mpmath_(prec, "n"), precision=prec)


def bracketed_power(text: str, exp: str | None) -> str:
    return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class Kinv(sympy.Function):  # type: ignore[misc]
    """K⁻¹(a, b, c, d), as a SymPy function.

    It stays as it is written. `doit` gives its closed form, and `evalf` its proven digits.
    `rewrite` takes `Integral`, `hyper`, and `Sum` where b or c is known to be 0, 1, 2, …

    >>> import exactstat as xs
    >>> from sympy.abc import a
    >>> xs.Kinv(a, 3, 4, 5).subs(a, 2).doit()
    157/21621600
    """

    nargs = 4

    @classmethod
    def eval(cls, *exponents: Any) -> None:
        if all(exponent.is_number for exponent in exponents):
            read_exponents(*exponents)

    def doit(self, deep: bool = True, **hints: Any) -> Any:
        exponents = [x.doit(deep=deep, **hints) if deep else x for x in self.args]
        if all(exponent.is_number for exponent in exponents):
            return kinv(*exponents).expr
        return self.func(*exponents)

    _eval_evalf = proven_evalf

    def _eval_is_positive(self) -> bool | None:
        return True if self.is_number else None

    def _eval_rewrite_as_Integral(self, a: Any, b: Any, c: Any, d: Any, **hints: Any) -> Any:
        u, v = sympy.symbols("u v", cls=sympy.Dummy)
        return sympy.Integral(u**a * (1 - u) ** b * v**c * (1 - v) ** d, (u, 0, v), (v, 0, 1))

    def _eval_rewrite_as_hyper(self, a: Any, b: Any, c: Any, d: Any, **hints: Any) -> Any:
        return ordered_integral(read_exponents(a, b, c, d), "mpmath").expr

    def _eval_rewrite_as_Sum(self, *exponents: Any, **hints: Any) -> Any:
        for a, b, c, d in (exponents, exponents[::-1]):
            if b.is_integer and b.is_nonnegative:
                # With a symbol in it, the sum is written and not worked out.
                count = sympy.Dummy(integer=True, nonnegative=True)
                form = ordered_integral(read_exponents(a, count, c, d), "alternating")
                return form.expr.xreplace({count: b})
        return None

    def _code(self, printer: Any, function: str = "exactstat.kinv") -> str:
        return f"{printer._module_format(function)}({', '.join(map(printer._print, self.args))})"

    def _pythoncode(self, printer: Any) -> str:
        if isinstance(printer, SymPyPrinter):
            return self._code(printer, "exactstat.Kinv")
        return f"float({self._code(printer)})"

    _lambdacode = _pythoncode

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.asarray')}({self._code(printer)}, float)[()]"

    def _mpmathcode(self, printer: Any) -> str:
        return f"{printer._module_format('mpmath.mpmathify')}({self._code(printer)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"K^{{-1}}\left({', '.join(map(printer._print, self.args))}\right)"
        return bracketed_power(text, exp)


# SymPy's printers find a function by the name of its class, so these keep the names they replace.


class gamma(sympy.gamma):  # type: ignore[misc]
    """Γ of a large number. SymPy's own would round it first, or expand it into a factorial."""

    @classmethod
    def eval(cls, x: Any) -> None:
        return None

    _eval_evalf = proven_evalf


class hyper(sympy.hyper):  # type: ignore[misc]
    """A series that mpmath would round the parameters of, or give up on and extrapolate."""

    _eval_evalf = proven_evalf


class log(sympy.log):  # type: ignore[misc]
    """The logarithm of a number so near 1 that SymPy's own would round it to 1 first."""

    @classmethod
    def eval(cls, *arguments: Any) -> None:
        return None

    _eval_evalf = proven_evalf


class HeldPower(sympy.Function):  # type: ignore[misc]
    """A power with a fraction in its base, which SymPy would take too long to work out."""

    nargs = 2
    precedence = PRECEDENCE["Pow"]
    _eval_evalf = proven_evalf

    def _eval_is_extended_real(self) -> bool | None:
        return True if self.is_number else None

    def fdiff(self, argindex: int = 1) -> Any:
        base, power = self.args
        return power * self / base if argindex == 1 else self * sympy.log(base)

    def doit(self, **hints: Any) -> Any:
        return sympy.Pow(*self.args)

    def _sympystr(self, printer: Any) -> str:
        return "({})**({})".format(*map(printer._print, self.args))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        base, power = self.args
        root = "" if power.q == 1 else f"/{printer._print(power.denominator * sympy.S.One)}"
        text = rf"\left({printer._print(base)}\right)^{{{printer._print(power * power.q)}{root}}}"
        return bracketed_power(text, exp)
