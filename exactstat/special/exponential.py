"""exp, log, expm1 and log1p. The nodes of exp and log are in `arith`, as every Value has them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.enclosures import circular
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import EXTENDED, NOT_NEGATIVE, POSITIVE, Domain
from exactstat.arith.tree import reals
from exactstat.arith.tree.functions import Real, approximate, as_value, plain
from exactstat.arith.tree.node import Node
from exactstat.special.record import Function, Show, call_latex

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate


class Exp(Function, name="exp"):
    arguments = {"x": EXTENDED}

    def value(self, x: Real) -> Real:
        return plain(as_value(x).exp())

    def estimate(self, x: Estimate) -> Estimate:
        return x.exp()

    def derivative(self, which: int, x: Real) -> Real:
        return self(x)


class Log(Function, name="log"):
    """The natural logarithm, or that to a base. It is -∞ at 0."""

    arguments = {"x": NOT_NEGATIVE._replace(infinite=True), "base": POSITIVE}
    optional, grows, needs_brackets = 1, False, True

    def value(self, x: Real, base: Real | None = None) -> Real:
        natural = plain(as_value(x).log())
        return natural if base is None else reals.divide(natural, self.value(base))

    def estimate(self, x: Estimate, base: Estimate | None = None) -> Estimate | None:
        return x.log() if base is None else None

    def derivative(self, which: int, x: Real, base: Real | None = None) -> Real | None:
        return mpq(1) / x if base is None else None

    def latex(self, show: Show, x: Any, base: Any = None) -> str:
        # SymPy's own drops the base.
        below = "" if base is None else f"_{{{show(base)}}}"
        return rf"\log{below}{{\left({show(x)} \right)}}"


class Expm1(Function, name="expm1"):
    """e^x - 1."""

    arguments, sympy_module = {"x": EXTENDED}, "sympy.codegen.cfunctions"

    def value(self, x: Real) -> Real:
        closed = self.closed_form(x)
        return closed if isinstance(closed, mpq) or abs(approximate(x)) >= 1 else self.call(x)

    def closed_form(self, x: Real) -> Real:
        return plain(as_value(x).exp() - 1)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.expm1(x.enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return as_value(x).exp()

    def latex(self, show: Show, x: Any) -> str:
        return call_latex(r"\operatorname{expm1}", show, x)


class Log1p(Function, name="log1p"):
    """log(1 + x). The node of a logarithm finds the distance from 1 exactly."""

    arguments = {"x": Domain("must be at least -1", -1, infinite=True)}
    grows, sympy_module = False, "sympy.codegen.cfunctions"

    def value(self, x: Real) -> Real:
        return plain(as_value(1 + x).log())

    def derivative(self, which: int, x: Real) -> Real:
        return 1 / (1 + x)

    def latex(self, show: Show, x: Any) -> str:
        return call_latex(r"\operatorname{log1p}", show, x)
