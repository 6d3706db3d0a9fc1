"""Value: a real number whose every shown digit is right."""

from __future__ import annotations

import math
import numbers
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, SupportsIndex, overload

from gmpy2 import mpq, mpz

from exactstat.arith import bridge
from exactstat.arith.enclosures import rounding
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.formatting import DEFAULT_DIGITS, digits_text, formatted
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import (
    DomainError,
    ExactStatError,
    NotRational,
    TooLarge,
    Undecided,
)
from exactstat.arith.limits import at_most, bits_for, check_limit
from exactstat.arith.reading.numbers import not_a_number, read_number, read_text, refusal
from exactstat.arith.storage import FlatTree, Stored
from exactstat.arith.tree import operators
from exactstat.arith.tree.algebra import Constant, Infinite, constant
from exactstat.arith.tree.elementary import exponential, logarithm
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.operators import sign_of
from exactstat.arith.tree.refine import DOUBLE_BITS, Answer, refine, undecided

_SHORT_FRACTION_BITS = 130
_LONG_QUOTIENT_BITS = 3000
_HALF = constant(mpq(1, 2))


def node_of(given: Any, name: str = "value", *, position: bool = False) -> Node:
    """The tree of anything that is read as a number, or a DomainError that names it."""
    if isinstance(given, Value):
        return given.node
    number = read_text(given) if isinstance(given, str) else read_number(given, position=position)
    if isinstance(number, mpq):
        return Constant((number,))
    if number is not None and not math.isnan(number):
        return Infinite((rounding.exact_sign(number),))
    if number is None and bridge.is_sympy(given):
        return bridge.from_sympy(given, name)
    if type(given).__name__ == "ndarray" and not given.ndim:
        return node_of(given[()], name, position=position)
    raise not_a_number(name, given)


def _operand(given: object) -> Node | None:
    """Text is no operand, and a formula is left to SymPy's own operators."""
    if isinstance(given, Value):
        return given.node
    if type(given) is mpq or type(given) is int:
        return constant(given)
    if isinstance(given, numbers.Number) and not isinstance(given, complex):
        return node_of(given, "the other operand")
    if bridge.is_sympy(given) and getattr(given, "is_number", False):
        with suppress(DomainError):
            return node_of(given)
    return None


def _floor_divide(a: Node, b: Node) -> Constant:
    return constant(math.floor(Value(operators.divide(a, b))))


def _remainder(a: Node, b: Node) -> Node:
    quotient = _floor_divide(a, b)
    if height(quotient.number) > _LONG_QUOTIENT_BITS:
        # Enclosures would cancel by as many bits.
        return operators.subtract(a, operators.multiply(b, quotient)).reduced(strict=False)
    return operators.subtract(a, operators.multiply(b, quotient))


Operator = Callable[["Value", Any], "Value"]


def _both_sides(operation: Callable[[Node, Node], Node]) -> tuple[Operator, Operator]:
    def forward(self: Value, other: object) -> Any:
        node = _operand(other)
        return NotImplemented if node is None else Value(operation(self.node, node))

    def reflected(self: Value, other: object) -> Any:
        node = _operand(other)
        return NotImplemented if node is None else Value(operation(node, self.node))

    return forward, reflected


def _comparison(holds: Callable[[int, int], bool]) -> Callable[[Value, Any], bool]:
    def compare(self: Value, other: Any) -> Any:
        if isinstance(other, numbers.Number) and not isinstance(other, Value) and other != other:
            return holds is operator.ne
        theirs = _operand(other)
        if theirs is None:
            return NotImplemented
        ours = self.node
        try:
            return holds(0 if ours == theirs else sign_of(operators.subtract(ours, theirs)), 0)
        except Undecided as error:
            raise undecided("the two sides may be an exact tie", error.enclosure) from None

    return compare


def read_digit_count(n: SupportsIndex) -> int:
    if not isinstance(n, (int, numbers.Integral)) or not hasattr(n, "__index__") or int(n) < 1:
        raise refusal("digits", n, "must be a whole number, at least 1")
    check_limit("digits", int(n), "this request")
    return int(n)


def _finite(x: mpq | float) -> mpq:
    if isinstance(x, float):
        raise NotRational(f"the value is {x}, which no fraction is near")
    return x


class Value(Stored, tag="Value"):
    """A real number, or ±inf, that is worked out only as far as each question needs.

    It is immutable, and a `numbers.Real`. Arithmetic gives another Value, and `float` the nearest
    double. A comparison gives the true answer, or raises Undecided.

    Parameters
    ----------
    number : number
        An integer, fraction, decimal, float or real SymPy constant, or text such as "2/3".
        A float is its exact binary value.

    Examples
    --------
    >>> v = xs.Value("2/3") ** 10_000
    >>> v.digits(10), float(v)
    ('1.222952089e-1761', 0.0)
    >>> (1 - v).log().digits(10)
    '-1.222952089e-1761'
    """

    __slots__ = ("_node",)

    def __init__(self, number: object) -> None:
        if not isinstance(number, Node):
            given, number = number, node_of(number)
            # A Value holds symbols only while a user's reference is traced for its derivative.
            if number.symbolic and not isinstance(given, Value):
                raise refusal("value", given, "must have no free symbols")
        self._node = number

    @property
    def node(self) -> Node:
        return self._node

    def _decide(
        self,
        bits: int,
        enclosed: Callable[[Enclosure], Answer | None],
        exact: Callable[[mpq | float], Answer],
    ) -> Answer:
        return refine(self._node, bits, enclosed, exact)

    def __float__(self) -> float:
        return self._decide(DOUBLE_BITS, rounding.enclosed_double, rounding.exact_double)

    def _significant(self, n: int) -> rounding.Significant | float:
        n = read_digit_count(n)
        return self._decide(
            bits_for(n),
            lambda x: rounding.enclosed_significant(x, n),
            lambda x: rounding.exact_significant(x, n),
        )

    def digits(self, n: int) -> str:
        """The first n significant digits, correctly rounded with ties to even.

        Parameters
        ----------
        n : int
            At least 1.

        Returns
        -------
        str
            A decimal, which `decimal.Decimal` reads.

        Examples
        --------
        >>> xs.Value(2).sqrt().digits(20)
        '1.4142135623730950488'
        """
        return digits_text(self._significant(n), n)

    def bounds(self, n: int) -> tuple[mpq, mpq]:
        """Two fractions that enclose the value, within a relative 10^-n of each other.

        Parameters
        ----------
        n : int
            At least 1.

        Returns
        -------
        tuple of gmpy2.mpq
            The lower bound and the upper one.

        Examples
        --------
        >>> low, high = xs.Value(2).sqrt().bounds(30)
        >>> low**2 < 2 < high**2
        True
        """
        bits = bits_for(read_digit_count(n))
        return self._decide(
            bits, lambda x: x.bounds() if x.is_tight(bits) else None, lambda x: (_finite(x),) * 2
        )

    def bounds_to(self, bits: int) -> tuple[mpq, mpq]:
        """Two fractions that enclose it, within 2^-bits of the larger of its size and 1."""
        check_limit("digits", bits * 3 // 10, "this request")

        def enclosed(x: Enclosure) -> tuple[mpq, mpq] | None:
            coarse = x.on_grid(max(x.magnitude, 0) - bits - 3)
            return coarse.bounds() if coarse.high - coarse.low <= 4 else None

        return self._decide(bits + 3, enclosed, lambda x: (_finite(x),) * 2)

    @default_environment()
    def rational(self) -> mpq:
        """The exact fraction.

        Returns
        -------
        gmpy2.mpq

        Raises
        ------
        NotRational
            If no rational form is known.

        Examples
        --------
        >>> xs.kinv(2, 3, 4, 5).rational()
        mpq(157,21621600)
        """
        reduced = self.node.reduced()
        if type(reduced) is not Constant:
            raise NotRational(f"no rational form is known for {self}; use .digits(n) or .expr")
        return reduced.number

    @default_environment()
    def rational_within(self, digits: int) -> mpq | None:
        """The exact fraction, if there is one that numbers of `digits` digits can reach."""
        with suppress(TooLarge), at_most(fraction_digits=digits):
            reduced = self.node.reduced()
            if type(reduced) is Constant:
                return reduced.number
        return None

    @property
    def is_finite(self) -> bool:
        """False for ±inf."""
        return type(self.node) is not Infinite

    @property
    def expr(self) -> Any:
        """The closed form.

        Returns
        -------
        sympy.Expr

        Examples
        --------
        >>> xs.kinv("1/2", "3/2", "5/2", "1/2").expr
        11/1260 + 5*pi**2/4096
        """
        return bridge.to_sympy(self.node)

    def latex(self, digits: int | None = None) -> str:
        """The closed form in LaTeX.

        Parameters
        ----------
        digits : int, optional
            Write the decimal instead, to so many significant digits.

        Returns
        -------
        str

        Examples
        --------
        >>> print(xs.Value("2/3").latex(), xs.Value("2/3").latex(4))
        \\frac{2}{3} 0.6667
        """
        return bridge.to_latex(self, digits)

    def exp(self) -> Value:
        """e to this power.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Value(-1000).exp().digits(10)
        '5.075958898e-435'
        """
        if not self.is_finite:
            return self if self > 0 else Value(0)
        return Value(exponential(self.node))

    def log(self) -> Value:
        """The natural logarithm, which is -inf at 0.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Value("1e-400").log().digits(10)
        '-921.0340372'
        """
        sign = 1 if self.node.symbolic else sign_of(self.node)
        if sign < 0:
            raise refusal("value", self, "must not be negative under a logarithm")
        if not sign:
            return Value(-math.inf)
        return Value(logarithm(self.node)) if self.is_finite else self

    def sqrt(self) -> Value:
        """The square root.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Value("9/4").sqrt()
        Value(3/2)
        """
        return Value(operators.power(self.node, _HALF))

    __add__, __radd__ = _both_sides(operators.add)
    __sub__, __rsub__ = _both_sides(operators.subtract)
    __mul__, __rmul__ = _both_sides(operators.multiply)
    __truediv__, __rtruediv__ = _both_sides(operators.divide)
    __pow__, _as_exponent = _both_sides(operators.power)
    __floordiv__, __rfloordiv__ = _both_sides(_floor_divide)
    __mod__, __rmod__ = _both_sides(_remainder)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    # Equal values can have different trees, so no hash could agree with ==.
    __hash__ = None  # type: ignore[assignment]

    def __rpow__(self, base: Any) -> Value:
        # Fraction.__pow__ rounds its base to a float before it defers to us, up to Python 3.12.
        # The fraction itself is then still the first argument of that call.
        if type(base) is float and (caller := sys._getframe().f_back) is not None:
            code = caller.f_code
            if code is Fraction.__pow__.__code__:
                base = caller.f_locals[code.co_varnames[0]]
        return self._as_exponent(base)

    def __divmod__(self, other: Any) -> tuple[Value, Value]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Value, Value]:
        return other // self, other % self

    def __neg__(self) -> Value:
        return 0 - self

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return sign_of(self.node) != 0

    def __floor__(self) -> int:
        size = self._decide(DOUBLE_BITS, lambda x: x.magnitude, lambda _: 0)
        if (
            size > _LONG_QUOTIENT_BITS
            and (fraction := self.rational_within(100 * size)) is not None
        ):
            return int(math.floor(fraction))
        check_limit("digits", size * 3 // 10, "the whole part")
        bits = DOUBLE_BITS + max(size, 0)
        return self._decide(bits, rounding.enclosed_floor, lambda x: int(math.floor(_finite(x))))

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __trunc__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __int__ = __trunc__

    @overload
    def __round__(self, places: None = None) -> int: ...
    @overload
    def __round__(self, places: int) -> Value: ...
    def __round__(self, places: int | None = None) -> int | Value:
        if places is not None:
            scale = Value(10) ** places
            return round(self * scale) / scale
        shifted = self + mpq(1, 2)
        nearest = math.floor(shifted)
        return nearest - 1 if nearest % 2 and shifted == nearest else nearest

    @property
    def real(self) -> Value:
        """The value itself, as for any real number."""
        return self

    @property
    def imag(self) -> int:
        """0, as for any real number."""
        return 0

    def conjugate(self) -> Value:
        """The value itself, as for any real number.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Value(2).conjugate()
        Value(2)
        """
        return self

    def __complex__(self) -> complex:
        return complex(float(self))

    def _scaled(self, places: int) -> int:
        check_limit("digits", places, "this format")
        return round(self * mpz(10) ** places)

    @default_environment()
    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if not self.is_finite:
            return format(float(self), spec)
        return formatted(spec, sign_of(self.node), self._significant, self._scaled)

    def __str__(self) -> str:
        """A short fraction in full, or else 17 rounded digits behind a ~."""
        number = self.rational_within(1000)
        if number is not None and height(number) <= _SHORT_FRACTION_BITS:
            return str(number)
        try:
            with at_most(guard_digits=2000, terms=2_000_000, fraction_digits=100_000):
                return f"{'~' * self.is_finite}{self.digits(DEFAULT_DIGITS)}"
        except ExactStatError:
            return "<not settled at a glance: ask for .digits(n)>"

    def __repr__(self) -> str:
        return f"Value({self.expr if self.node.symbolic else self})"

    def _repr_latex_(self) -> str | None:
        with suppress(ExactStatError), at_most(fraction_digits=100_000):
            closed = self.latex()
            if self.rational_within(1000) is not None and "underbrace" not in closed:
                return f"${closed}$"
            return f"${closed} \\approx {self.latex(DEFAULT_DIGITS)}$"
        return None

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        """As NumPy treats any object, but that it would turn a duration into its count."""
        import numpy as np

        for x in operands:
            if getattr(getattr(x, "dtype", None), "kind", "") in ("m", "M"):
                raise not_a_number("the other operand", np.asarray(x).flat[0] if x.size else x)
        boxed = [np.array(x, dtype=object) if isinstance(x, Value) else x for x in operands]
        return getattr(ufunc, method)(*boxed, **options)

    def _sympy_(self) -> Any:
        return self.expr

    def _mpmath_(self, bits: int, mode: str) -> Any:
        from exactstat.arith.enclosures import via_mpmath

        return self._decide(
            bits,
            partial(via_mpmath.enclosed_mpf, bits=bits, rounding=mode),
            partial(via_mpmath.exact_mpf, bits=bits, rounding=mode),
        )

    def _arguments(self) -> tuple[Any, ...]:
        return (FlatTree(self.node),)

    def __copy__(self) -> Value:
        return self

    def __deepcopy__(self, memo: object) -> Value:
        return self


numbers.Real.register(Value)
