"""The hyperbolic functions and their inverses, where they are real."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.enclosures import circular
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import EXTENDED, Domain
from exactstat.arith.tree.algebra import affine, complement
from exactstat.arith.tree.functions import INFINITY, Real, approximate, as_value, plain, power
from exactstat.arith.tree.node import Node
from exactstat.special.record import FUNCTIONS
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

_ONE, _HALF = mpq(1), mpq(1, 2)
# From here on tanh is held by its distance from 1, which then keeps its digits.
_TAIL = 32


def _rational_exp(x: Real) -> mpq | None:
    """e^x, if x is the logarithm of a fraction."""
    rise = None if isinstance(x, mpq) else plain(x.exp())
    return rise if isinstance(rise, mpq) else None


class _Hyperbolic(Unary):
    arguments, parity, at_zero = {"x": EXTENDED}, ODD, 0

    def is_positive(self, *arguments: Node) -> bool:
        return self.parity == EVEN or arguments[0].positive


class Sinh(_Hyperbolic, name="sinh"):
    grows = True

    def exact(self, x: Real) -> Real | None:
        if rise := _rational_exp(x):
            return (rise - 1 / rise) / 2
        return x if is_infinite(x) else argument_of("asinh", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.sinh(to_the_units(x, bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return cosh(x)


class Cosh(_Hyperbolic, name="cosh"):
    grows, parity, at_zero = True, EVEN, 1

    def exact(self, x: Real) -> Real | None:
        if rise := _rational_exp(x):
            return (rise + 1 / rise) / 2
        return x if is_infinite(x) else argument_of("acosh", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.cosh(to_the_units(x, bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return sinh(x)


class Tanh(_Hyperbolic, name="tanh"):
    def exact(self, x: Real) -> Real | None:
        if (y := argument_of("atanh", x)) is not None:
            return y
        if is_infinite(x) or _TAIL <= approximate(x) < 1e300 or _rational_exp(2 * x):
            return 1 - 2 / (as_value(2 * x).exp() + 1)
        return None

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.tanh(x.enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return power(cosh(x), -2)


class Coth(Reciprocal, name="coth"):
    arguments, of = {"x": EXTENDED}, "tanh"


class Sech(Reciprocal, name="sech"):
    arguments, of = {"x": EXTENDED}, "cosh"


class Csch(Reciprocal, name="csch"):
    arguments, of = {"x": EXTENDED}, "sinh"


class Asinh(_Hyperbolic, name="asinh"):
    def exact(self, x: Real) -> Real | None:
        return x if is_infinite(x) else argument_of("sinh", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.asinh(x.enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return power(1 + x * x, -_HALF)


class Acosh(Unary, name="acosh"):
    arguments = {"x": Domain("must be at least 1", 1, infinite=True)}

    def exact(self, x: Real) -> Real | None:
        if type(x) is mpq and x == 1:
            return mpq(0)
        if (y := argument_of("cosh", x)) is not None and approximate(y) > 0:
            return y
        return x if is_infinite(x) else None

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.acosh(affine(_ONE, x, -_ONE).enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return power(x * x - 1, -_HALF)


class Atanh(_Hyperbolic, name="atanh"):
    """It is ±∞ at ±1."""

    arguments = {"x": SIGNED_UNIT}

    def exact(self, x: Real) -> Real | None:
        if approximate(x) > 0.5 and not isinstance(x, mpq) and approximate(1 - x) < 1e-20:
            return (as_value(1 + x).log() - as_value(1 - x).log()) / 2
        return INFINITY if type(x) is mpq and x == 1 else argument_of("tanh", x)

    def enclose(self, bits: int, x: Node) -> Enclosure:
        return circular.atanh(x.enclosure(bits), complement(x).enclosure(bits), bits)

    def derivative(self, which: int, x: Real) -> Real:
        return 1 / (1 - x * x)


class Acoth(OfReciprocal, name="acoth"):
    of = "atanh"


class Asech(OfReciprocal, name="asech"):
    arguments = {"x": Domain("must be above 0, and at most 1", 0, 1, open_low=True)}
    of = "acosh"


class Acsch(OfReciprocal, name="acsch"):
    of, rule = "asinh", "must not be 0"


sinh, cosh = FUNCTIONS["sinh"], FUNCTIONS["cosh"]
