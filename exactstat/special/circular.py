"""The circular functions and their inverses, with SymPy's branches."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.enclosures import circular
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import EXTENDED, REAL
from exactstat.arith.tree.algebra import Sum, affine, complement
from exactstat.arith.tree.functions import PI, Real, approximate, as_node, plain, power
from exactstat.arith.tree.node import Node
from exactstat.special.record import FUNCTIONS, Function
from exactstat.special.unary import (
    EVEN,
    ODD,
    SIGNED_UNIT,
    OfReciprocal,
    Reciprocal,
    Unary,
    argument_of,
    is_infinite,
    to_the_units,
)

_ZERO, _ONE, _HALF, _QUARTER = mpq(0), mpq(1), mpq(1, 2), mpq(1, 4)
# sin²(qπ) for each q up to 1/2 at which it is rational. By Niven's theorem there are no others.
_SQUARED_SINES = {
    mpq(q): mpq(square)
    for q, square in [("0", "0"), ("1/6", "1/4"), ("1/4", "1/2"), ("1/3", "3/4"), ("1/2", "1")]
}
_ANGLES = {square: q for q, square in _SQUARED_SINES.items()}


def _half_turns(x: Real) -> tuple[mpq, Real]:
    """q and the rest, where x = qπ + rest."""
    node = as_node(x)
    for weight, child in node.terms if type(node) is Sum else [(_ONE, node)]:
        if child == PI.node:
            return weight, plain(x - weight * PI)
    return _ZERO, x


def _root(square: mpq) -> Real:
    """The square root, with a whole number under it, as people write √3/2."""
    return plain(power(square * square.denominator**2, _HALF) / square.denominator)


def _sine_of_half_turns(q: mpq) -> Real:
    """sin(qπ), in terms of an angle of at most π/4."""
    sign, q = (-1 if q % 2 >= 1 else 1), min(q % 1, 1 - q % 1)
    if q in _SQUARED_SINES:
        return sign * _root(_SQUARED_SINES[q])
    return sign * (sin.call(q * PI) if q < _QUARTER else cos.call((_HALF - q) * PI))


def _turned_sine(q: mpq, rest: Real) -> Real | None:
    """sin(qπ + rest), if there is no rest or q is a whole number of quarter turns."""
    if type(rest) is mpq and not rest:
        return _sine_of_half_turns(q)
    if not (2 * q).is_integer():
        return None
    return (-1 if q % 2 >= 1 else 1) * (sin if q.is_integer() else cos).value(rest)


class Sin(Unary, name="sin"):
    parity, at_zero = ODD, 0

    def closed_form(self, x: Real) -> Real | None:
        q, rest = _half_turns(x)
        return _turned_sine(q, rest) if q else super().closed_form(x)

    def exact(self, x: Real) -> Real | None:
        return argument_of("asin", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.sin(to_the_units(x, bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return cos(x)


class Cos(Unary, name="cos"):
    parity, at_zero = EVEN, 1

    def closed_form(self, x: Real) -> Real | None:
        q, rest = _half_turns(x)
        return _turned_sine(q + _HALF, rest) if q else super().closed_form(x)

    def exact(self, x: Real) -> Real | None:
        return argument_of("acos", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.cos(to_the_units(x, bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return -sin(x)


class Tan(Unary, name="tan"):
    parity, at_zero = ODD, 0

    def closed_form(self, x: Real) -> Real | None:
        q, rest = _half_turns(x)
        if not q:
            return super().closed_form(x)
        if type(rest) is not mpq or rest:
            return self.value(rest) if q.is_integer() else None
        if (q := q % 1) >= _HALF:
            if q == _HALF:
                raise DomainError("tan has a pole at each odd multiple of π/2")
            return -self.value((1 - q) * PI)
        if (square := _SQUARED_SINES.get(q)) is not None:
            return _root(square / (1 - square))
        return self.call(q * PI) if q < _QUARTER else 1 / self.call((_HALF - q) * PI)

    def exact(self, x: Real) -> Real | None:
        return argument_of("atan", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.tan(to_the_units(x, bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return 1 / power(cos(x), 2)


class Cot(Unary, name="cot"):
    def exact(self, x: Real) -> Real:
        if not (below := sin.value(x)):
            raise DomainError("cot has a pole at each multiple of π")
        return tan.value(PI / 2 - x) if _half_turns(x)[0] else cos.value(x) / below

    def derivative(self, which: int, x: Real) -> Real:
        return -1 / power(sin(x), 2)


class Sec(Reciprocal, name="sec"):
    of = "cos"


class Csc(Reciprocal, name="csc"):
    of = "sin"


def _square(x: Real) -> mpq | None:
    """x², if x is a fraction or a multiple of the square root of one."""
    square = None if as_node(x).depth > 2 else plain(x * x)
    return square if isinstance(square, mpq) else None


class Asin(Unary, name="asin"):
    arguments, parity, at_zero = {"x": SIGNED_UNIT}, ODD, 0

    def exact(self, x: Real) -> Real | None:
        square = _square(x)
        return _ANGLES[square] * PI if square is not None and square in _ANGLES else None

    def enclose(self, bits: int, x: Node) -> Enclosure:
        if (around := x.enclosure(bits)).magnitude < 0:
            return circular.asin(around, bits)
        sign = -_ONE if around.high < 0 else _ONE
        gap = affine(-sign, x, _ONE).enclosure(bits)
        size = circular.quarter_turn_less(circular.acos_near_one(gap, bits), bits)
        return size if sign > 0 else size.negated()

    def derivative(self, which: int, x: Real) -> Real:
        return power(1 - x * x, -_HALF)


class Acos(Unary, name="acos"):
    arguments = {"x": SIGNED_UNIT}

    def exact(self, x: Real) -> Real | None:
        if approximate(x) < 0:
            return PI - self.value(-x)
        return PI / 2 - asin.value(x) if _square(x) in _ANGLES else None

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.acos_near_one(complement(x).enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return -power(1 - x * x, -_HALF)


class Atan(Unary, name="atan"):
    arguments, parity, at_zero = {"x": EXTENDED}, ODD, 0

    def exact(self, x: Real) -> Real | None:
        if is_infinite(x):
            return PI / 2
        square = _square(x)
        q = None if square is None else _ANGLES.get(square / (1 + square))
        if q is not None:
            return q * PI
        # So π/2 - atan(x), a tail of Cauchy's law, keeps its digits however far out it is.
        return PI / 2 - self.call(1 / x) if approximate(x) > 1000 else None

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.atan(x.enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return 1 / (1 + x * x)


class Acot(OfReciprocal, name="acot"):
    """atan(1/x), and π/2 at 0."""

    of = "atan"

    def check(self, x: Real) -> None:
        pass

    def exact(self, x: Real) -> Real:
        return super().exact(x) if x else PI / 2

    def derivative(self, which: int, x: Real) -> Real:
        return -1 / (1 + x * x)

    def step_partial(self, wrt: tuple[int, ...], x: Real) -> None:
        if not x:
            raise DomainError("acot has a jump there")


class Asec(OfReciprocal, name="asec"):
    of = "acos"


class Acsc(OfReciprocal, name="acsc"):
    of = "asin"


class Atan2(Function, name="atan2"):
    """The angle of the point (x, y), above -π and up to π."""

    arguments, grows = {"y": REAL, "x": REAL}, False

    def value(self, y: Real, x: Real) -> Real:
        if x > 0:
            return atan.value(y / x)
        if not (x or y):
            raise DomainError("the point (0, 0) has no angle")
        half_turn = -PI if y < 0 else PI
        return half_turn + atan.value(y / x) if x else half_turn / 2

    def derivative(self, which: int, y: Real, x: Real) -> Real:
        return (-y if which else x) / (x * x + y * y)

    def step_partial(self, wrt: tuple[int, ...], y: Real, x: Real) -> None:
        if 0 in wrt and not y and x < 0:
            raise DomainError("atan2 has a jump there")


sin, cos, tan, asin, atan = (FUNCTIONS[name] for name in ("sin", "cos", "tan", "asin", "atan"))
