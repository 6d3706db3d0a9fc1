"""The SymPy class of each record: SymPy's own, or one of ours where SymPy has none or loses digits.

Pickles of expressions name the classes of this module, so it may not move.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any, ClassVar

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pycode import SymPyPrinter

from exactstat.arith import bridge
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.tree.functions import Real, as_node, as_value
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Function


def proven_evalf(self: Any, prec: int) -> Any:
    """SymPy's `_eval_evalf`, by way of a Value."""
    if self.free_symbols:
        return None
    return sympy.Float(Value(self)._mpmath_(prec, "n"), precision=prec)


def bracketed_power(text: str, exp: str | None) -> str:
    return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


def recorded_latex(record: Function, printer: Any, x: Any, exp: str | None) -> str | None:
    """A call in the notation of its record, if that has one."""

    def show(argument: Any, is_operand: bool = False) -> str:
        if is_operand:
            return str(printer.parenthesize(argument, PRECEDENCE["Atom"], strict=True))
        return str(printer._print(argument))

    text = record.latex(show, *x.args)
    if text is None or exp is None:
        return text
    return bracketed_power(text, exp) if record.needs_brackets else f"{text}^{{{exp}}}"


class Recorded(sympy.Function):  # type: ignore[misc]
    """A function that SymPy lacks, by the name of its record. It stays as it is written."""

    ours: ClassVar[dict[str, type]] = {}
    record: ClassVar[Function]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.record, Recorded.ours[cls.__name__] = FUNCTIONS[cls.__name__], cls

    def _numbers(self) -> list[Real]:
        names = list(self.record.arguments)
        return [
            read_real(names[min(i, len(names) - 1)], x, infinite=True)
            for i, x in enumerate(self.args)
        ]

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        if not cls.record.takes(len(arguments)):
            raise TypeError(f"{cls.__name__} takes {', '.join(cls.record.arguments)}")
        self = super().__new__(cls, *arguments, **options)
        if isinstance(self, cls) and self.is_number and options.get("evaluate", True):
            self.record.check(*self._numbers())
        return self

    def doit(self, deep: bool = True, **hints: Any) -> Any:
        call = self.func(*[x.doit(deep=deep, **hints) if deep else x for x in self.args])
        return as_value(self.record(*call._numbers())).expr if call.is_number else call

    def fdiff(self, argindex: int = 1) -> Any:
        slope = self.record.derivative(argindex - 1, *self._numbers())
        return super().fdiff(argindex) if slope is None else as_value(slope).expr

    _eval_evalf = proven_evalf

    def _eval_is_positive(self) -> bool | None:
        is_known = self.is_number and self.record.is_positive(*map(as_node, self._numbers()))
        return True if is_known else None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = recorded_latex(self.record, printer, self, exp)
        return text or str(printer._print_Function(self, exp))


class Kinv(Recorded):
    """K⁻¹(a, b, c, d), as a SymPy function.

    It stays as it is written. `doit` gives its closed form, and `evalf` its proven digits.
    `rewrite` takes `Integral`, `hyper`, and `Sum` where b or c is known to be 0, 1, 2, …

    Parameters
    ----------
    a, b, c, d : sympy.Expr
        The exponents, as for `kinv`.

    Examples
    --------
    >>> from sympy.abc import a
    >>> xs.Kinv(a, 3, 4, 5).subs(a, 2).doit()
    157/21621600
    """

    def doit(self, deep: bool = True, **hints: Any) -> Any:
        call = super().doit(deep, **hints)
        return bridge.closed(call) if call.free_symbols else call

    def _by_route(self, route: str, *exponents: Any) -> Any:
        numbers = map(read_real, "abcd", exponents)
        return as_value(self.record.by_route(route, *numbers)).expr

    def _eval_rewrite_as_Integral(self, a: Any, b: Any, c: Any, d: Any, **hints: Any) -> Any:
        u, v = sympy.symbols("u v", cls=sympy.Dummy)
        return sympy.Integral(u**a * (1 - u) ** b * v**c * (1 - v) ** d, (u, 0, v), (v, 0, 1))

    def _eval_rewrite_as_hyper(self, *exponents: Any, **hints: Any) -> Any:
        return self._by_route("mpmath", *exponents)

    def _eval_rewrite_as_Sum(self, *exponents: Any, **hints: Any) -> Any:
        for a, b, c, d in (exponents, exponents[::-1]):
            if b.is_integer and b.is_nonnegative:
                # With a symbol in it, the sum is written and not worked out.
                count = sympy.Dummy(integer=True, nonnegative=True)
                return self._by_route("alternating", a, count, c, d).xreplace({count: b})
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


class BetaFunction(sympy.beta):  # type: ignore[misc]
    """B in our own formulas, which acts as its Γ factors do.

    SymPy's stays beta(3, 2) at numbers, and in `lambdify` a symbol named beta hides it.
    """

    @classmethod
    def eval(cls, x: Any, y: Any) -> Any:
        if x.is_number and y.is_number:
            return sympy.gamma(x) * sympy.gamma(y) / sympy.gamma(x + y)
        return None

    def doit(self, deep: bool = True, **hints: Any) -> Any:
        return self.func(*[x.doit(deep=deep, **hints) if deep else x for x in self.args])

    def fdiff(self, argindex: int = 1) -> Any:
        return self * (sympy.digamma(self.args[argindex - 1]) - sympy.digamma(sum(self.args)))

    def _pythoncode(self, printer: Any) -> str:
        return f"({printer._print(self.rewrite(sympy.gamma))})"

    _lambdacode = _numpycode = _mpmathcode = _pythoncode


# SymPy's printers go by this name, and pickles by the qualified one.
BetaFunction.__name__ = "beta"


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


def sympy_class(name: str) -> Any:
    """The class for formulas in the function of this name."""
    if name in Recorded.ours:
        return Recorded.ours[name]
    if not FUNCTIONS[name].arguments:
        return type(getattr(sympy.S, name))
    own = getattr(import_module(FUNCTIONS[name].sympy_module), name, None)
    return own or type(sympy.gamma)(name, (Recorded,), {"__module__": __name__})


@cache
def proven_class(name: str) -> Any:
    """The class for numbers. It prints the same, but is not worked out, and has proven digits.

    SymPy's printers find a function by the name of its class, so that name is kept.
    """
    if issubclass(kind := sympy_class(name), (Recorded, sympy.NumberSymbol)):
        return kind
    members = {"eval": classmethod(lambda *_: None), "_eval_evalf": proven_evalf}
    return type(kind)(name, (kind,), {**members, "__module__": __name__})


def record_of(x: Any) -> Function | None:
    """The record of the function that an expression calls."""
    return _record_of_class(x.__class__)


@cache
def _record_of_class(kind: Any) -> Function | None:
    names = [base.__name__ for base in kind.__mro__ if base.__name__ in FUNCTIONS]
    return next((FUNCTIONS[x] for x in names if issubclass(kind, sympy_class(x))), None)


def __getattr__(name: str) -> Any:
    """How a pickle finds a class that is made on first use."""
    if name not in FUNCTIONS:
        raise AttributeError(name)
    return proven_class(name)
