"""ψ = Γ'/Γ and its derivatives."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import NO_POLE, WHOLE
from exactstat.arith.tree import reals
from exactstat.arith.tree.algebra import constant
from exactstat.arith.tree.functions import Real, as_node, as_real
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Function, Show, call_latex
from exactstat.special.unary import to_the_units
from exactstat.special.zeta import by_whole_steps, enclose_finite_part

# Above this precision MPFR's ψ is slower than the Euler-Maclaurin formula.
_MOST_MPFR_BITS = 600


def _is_between_poles(x: Enclosure) -> bool:
    """There ψ rises."""
    return (
        x.low > 0 or x._replace(low=x.high).on_grid(0).low < x._replace(high=x.low).on_grid(0).high
    )


def _scale(n: mpq) -> Real:
    """ψ^(n)(x) over the finite part of ζ(n + 1, x)."""
    return reals.gamma(n + 1) * (1 if n % 2 else -1)


class Polygamma(Function, name="polygamma"):
    """ψ^(n)(x). SymPy writes ψ(x) as polygamma(0, x)."""

    arguments = {"n": WHOLE, "x": NO_POLE}

    def enclose(self, bits: int, n: Node, x: Node) -> Enclosure:
        order = mpq(int(as_real(n)))
        if not order and bits <= _MOST_MPFR_BITS:
            around = x.enclosure(bits + 16) if x.positive else to_the_units(x, bits + 16)
            if abs(around.magnitude) < 1000 and _is_between_poles(around):
                return via_mpfr.monotone("digamma", around, bits)
        series = enclose_finite_part(constant(order + 1), x, bits)
        return series.times(as_node(_scale(order)).enclosure(bits), bits)

    def closed_form(self, n: mpq, x: Real) -> Real | None:
        series = by_whole_steps(n + 1, x)
        return None if series is None else _scale(n) * series

    def derivative(self, which: int, n: Real, x: Real) -> Real | None:
        return self(n + 1, x) if which else None

    def latex(self, show: Show, n: Any, x: Any) -> str:
        return call_latex(r"\psi" if n == 0 else rf"\psi^{{({show(n)})}}", show, x)


class Digamma(Function, name="digamma"):
    arguments, target = {"x": NO_POLE}, "digamma"

    def value(self, x: Real) -> Real:
        return FUNCTIONS["polygamma"].call(0, x)

    def derivative(self, which: int, x: Real) -> Real:
        return FUNCTIONS["polygamma"](mpq(1), x)

    def latex(self, show: Show, x: Any) -> str:
        return call_latex(r"\psi", show, x)

    def second_routes(self, x: mpq) -> dict[str, Real]:
        """Legendre's duplication formula, which takes ψ at other arguments, and never from MPFR."""
        halves = [Value(_ByStirling((), (as_node(y / 2),))) for y in (x, x + 1)]
        return {"Stirling's series": (halves[0] + halves[1]) / 2 + Value(2).log()}


class _ByStirling(Node, tag="digamma-by-stirling"):
    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        return enclose_finite_part(constant(1), self.children[0], bits).negated()


class Trigamma(Function, name="trigamma"):
    arguments = {"x": NO_POLE}

    def value(self, x: Real) -> Real:
        return FUNCTIONS["polygamma"].call(1, x)

    def derivative(self, which: int, x: Real) -> Real:
        return FUNCTIONS["polygamma"](mpq(2), x)

    def latex(self, show: Show, x: Any) -> str:
        return call_latex(r"\psi^{(1)}", show, x)


digamma = FUNCTIONS["digamma"]
