"""exp and log. Their nodes are in `arith`, as every Value has them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.reading.domains import EXTENDED, NOT_NEGATIVE, POSITIVE
from exactstat.arith.tree import reals
from exactstat.arith.tree.functions import Real, as_value, plain
from exactstat.special.record import Function, Show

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
