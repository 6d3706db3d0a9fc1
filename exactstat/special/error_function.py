"""erf, erfc and their inverses."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures import error_function
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import EXTENDED, Domain
from exactstat.arith.tree.algebra import complement
from exactstat.arith.tree.functions import (
    INFINITY,
    PI,
    Real,
    approximate,
    as_node,
    as_value,
    series,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Show, call_latex
from exactstat.special.unary import (
    ODD,
    SIGNED_UNIT,
    Unary,
    as_call,
    is_infinite,
    to_the_units,
)

# From here on erf is held as 1 - erfc, and below it a closed form writes erfc as 1 - erf. So each
# point has one form, in which ties are seen, and a far tail keeps its digits in a difference.
_TAIL = 4
_ONE = mpq(1)


def _slope(x: Real) -> Value:
    """erf'(x)."""
    return 2 * as_value(-x * x).exp() / PI.sqrt()


def _erf_of_inverse(x: Real) -> Real | None:
    match as_call(x):
        case 0, 1 | -1 as sign, "erfinv", y:
            return sign * y
        case 0, 1 | -1 as sign, "erfcinv", q:
            return sign * (1 - q)
    return None


def _inverse_of_erf(y: Real) -> Real | None:
    match as_call(y):
        case 0, 1 | -1 as sign, "erf", x:
            return sign * x
        case 1 | -1 as sign, weight, "erfc", x if weight == -sign:
            return sign * x
    return None


def _enclose_inverse(y: Node, q: Node, bits: int) -> Enclosure:
    """erfinv(y), which is erfcinv(q), from the smaller of y and q = 1 - y."""
    if (around := y.enclosure(bits)).magnitude < 0:
        return error_function.erfinv(around, bits)
    if around.high < 0:
        tail = as_node(1 + Value(y)).enclosure(bits)
        return error_function.erfcinv(tail, bits).negated()
    return error_function.erfcinv(q.enclosure(bits), bits)


class Erf(Unary, name="erf"):
    arguments, parity, at_zero = {"x": EXTENDED}, ODD, 0

    def exact(self, x: Real) -> Real | None:
        if is_infinite(x):
            return _ONE
        # Farther out, not even the exponent of erfc can be written.
        return 1 - erfc(x) if _TAIL <= approximate(x) < 1e300 else _erf_of_inverse(x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return error_function.erf(x.enclosure(bits), bits)

    def is_positive(self, *arguments: Node) -> bool:
        return arguments[0].positive

    def derivative(self, which: int, x: Real) -> Real:
        return _slope(x)


class Erfc(Unary, name="erfc"):
    arguments, at_zero, target = {"x": EXTENDED}, 1, "erfc"

    def value(self, x: Real) -> Real:
        is_plain = 0 < approximate(x) < _TAIL and as_call(x) is None
        return self.call(x) if is_plain else super().value(x)

    def exact(self, x: Real) -> Real | None:
        if approximate(x) < _TAIL:
            return 1 - erf(x)
        if is_infinite(x):
            return mpq(0)
        return None if (y := _erf_of_inverse(x)) is None else 1 - y

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return error_function.erfc(to_the_units(x, bits, 2), bits)

    def is_positive(self, *arguments: Node) -> bool:
        return True

    def derivative(self, which: int, x: Real) -> Real:
        return -_slope(x)

    def second_routes(self, x: mpq) -> dict[str, Real]:
        if abs(x) < 8:
            return {"Kummer's series": 1 - x * _slope(x) * series([], [mpq(3, 2)], x * x)}
        tail = Value(_ByContinuedFraction((), (as_node(abs(x)),)))
        return {"Laplace's continued fraction": tail if x > 0 else 2 - tail}


class _ByContinuedFraction(Node, tag="erfc-by-continued-fraction"):
    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        x = to_the_units(self.children[0], bits, 2)
        return error_function.erfc_by_continued_fraction(x, bits)


class ErfInverse(Unary, name="erfinv"):
    """The x with erf(x) = y. It is ±∞ at ±1."""

    arguments, parity, at_zero = {"y": SIGNED_UNIT}, ODD, 0
    needs_brackets = True

    def exact(self, y: Real) -> Real | None:
        return INFINITY if approximate(y) > 0.5 and y == 1 else _inverse_of_erf(y)

    def enclose(self, bits: int, y: Node) -> Enclosure:
        return _enclose_inverse(y, complement(y), bits)

    def is_positive(self, *arguments: Node) -> bool:
        return arguments[0].positive

    def derivative(self, which: int, y: Real) -> Real:
        return 1 / _slope(self(y))

    def latex(self, show: Show, y: Any) -> str:
        return call_latex(r"\operatorname{erf}^{-1}", show, y)


class ErfcInverse(Unary, name="erfcinv"):
    """The x with erfc(x) = q. It is ∞ at 0, and -∞ at 2."""

    arguments, needs_brackets = {"q": Domain("must lie between 0 and 2", 0, 2)}, True

    def exact(self, q: Real) -> Real | None:
        near = approximate(1 - q)
        if near < 0:
            return -self.value(2 - q)
        if near > 0.5 and not q:
            return INFINITY
        return mpq(0) if type(q) is mpq and q == 1 else _inverse_of_erf(1 - q)

    def enclose(self, bits: int, q: Node) -> Enclosure:
        return _enclose_inverse(complement(q), q, bits)

    def derivative(self, which: int, q: Real) -> Real:
        return -1 / _slope(self(q))

    def latex(self, show: Show, q: Any) -> str:
        return call_latex(r"\operatorname{erfc}^{-1}", show, q)


erf, erfc, erfinv, erfcinv = (FUNCTIONS[name] for name in ("erf", "erfc", "erfinv", "erfcinv"))
