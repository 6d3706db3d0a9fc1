"""What formulas are written in.

A formula is written once, over `Real`. Fractions stay plain `mpq`, which is quick. A Value
carries an irrational number or a symbol, so the same lines give the number and its closed form.
Write powers with `power`: between two `mpq`, `**` would round.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeGuard, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, hull
from exactstat.arith.enclosures.hypergeometric import rising_product
from exactstat.arith.limits import bits_for, current_limits
from exactstat.arith.tree.algebra import Constant, Infinite, linear
from exactstat.arith.tree.elementary import Pi
from exactstat.arith.tree.gamma import Binomial, gamma_product, gamma_quotient
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.series import OpenSeries, series_node
from exactstat.arith.tree.value import Value

Real = mpq | Value
Operand = Real | int

# Up to this many factors, multiplying them out costs less than a tree of Γ factors.
SHORT_PRODUCT = 48
# A number beyond 2^±this is not written as a fraction, unless it is given as one.
WIDEST_EXPONENT = 20_000
_NEAR_BITS, _FIRST_BITS, _BITS_AT_A_TIE = 60, 72, 1200
PI = Value(Pi())
INFINITY = Value(math.inf)


class Many:
    """The base of arrays of numbers that a formula takes in place of one Real.

    A branch on one raises Imprecise, which tells the caller to take the entries one by one.
    """

    def is_within(self, domain: Any) -> bool:
        """Whether every entry is surely in this Domain."""
        raise NotImplementedError

    def _refuse(self, *_: object) -> Any:
        raise Imprecise

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


def as_node(x: Operand) -> Node:
    if type(x) is mpq:
        return Constant((x,))
    return x.node if isinstance(x, Value) else Constant((mpq(x),))


def as_value(x: Operand) -> Value:
    return x if isinstance(x, Value) else Value(Constant((mpq(x),)))


def as_real(node: Node) -> Real:
    return node.number if type(node) is Constant else Value(node)


def plain(x: Operand) -> Real:
    """x as an `mpq`, if it is one already in all but type."""
    if isinstance(x, Value):
        return as_real(x.node)
    return cast(Real, x) if isinstance(x, Many) else mpq(x)


def is_symbolic(*xs: Operand) -> bool:
    for x in xs:  # noqa: SIM110 (`any` takes three times as long, and every call comes here)
        if isinstance(x, Value) and x.node.symbolic:
            return True
    return False


def is_whole(x: Real) -> TypeGuard[mpq]:
    return type(x) is mpq and x.is_integer()


def floor(x: Real) -> int:
    return int(x.__floor__())


def approximate(x: Real) -> mpq:
    """A fraction near x, for a choice between routes that are all right.

    It has x's sign, or is 0 where that sign is unclear: a comparison would raise Undecided at a
    tie that cannot be proven. A size beyond 2^±20,000 is cut to that, unless x is a fraction.
    """
    if isinstance(x, mpq):
        return x
    if type(node := x.node) is Constant:
        return node.number
    if not x.is_finite:
        return mpq(2) ** WIDEST_EXPONENT * (1 if x > 0 else -1)
    near, bits = mpq(0), _FIRST_BITS
    # A number that is known to be positive is no tie, and so is worth more effort.
    most = bits_for(current_limits().guard_digits) if node.positive else 0
    while bits <= max(most, _BITS_AT_A_TIE):
        with suppress(Imprecise):
            around = node.enclosure(bits)
            if sign := (around.low > 0) - (around.high < 0):
                if abs(size := around.magnitude) > WIDEST_EXPONENT:
                    return sign * mpq(2) ** (WIDEST_EXPONENT if size > 0 else -WIDEST_EXPONENT)
                near = around.bounds()[0]
            if around.is_tight(_NEAR_BITS):
                break
        bits *= 4
    return near


def power(base: Operand, exponent: Operand) -> Value:
    return as_value(base) ** exponent


def add_all(terms: Iterable[Operand]) -> Value:
    """The sum, as one flat node."""
    nodes = [as_node(term) for term in terms]
    if infinite := [Value(node) for node in nodes if type(node) is Infinite]:
        return sum(infinite, Value(0))
    return Value(linear([(mpq(1), node) for node in nodes]))


def gamma_ratio(upper: Sequence[Operand], lower: Sequence[Operand] = ()) -> Value:
    """Π Γ(upper) / Π Γ(lower)."""
    points = [(x, 1) for x in upper if type(x) is mpq] + [(x, -1) for x in lower if type(x) is mpq]
    if len(points) == len(upper) + len(lower):
        return Value(gamma_product(points))
    return Value(gamma_quotient([as_node(x) for x in upper], [as_node(x) for x in lower]))


def beta_function(a: Real, b: Real) -> Value:
    return gamma_ratio([a, b], [a + b])


def short_rising(x: mpq, n: int) -> mpq:
    """(x)_n, worked out now. A negative n gives 1/((x - 1)…(x + n))."""
    if n < 0:
        return 1 / short_rising(x + n, -n)
    return mpq(rising_product(x, n), x.denominator**n)


def rising(x: Real, n: Real) -> Value:
    """The rising factorial (x)_n."""
    x = plain(x)
    if is_whole(x) and x <= 0:
        return power(-1, n) * gamma_ratio([1 - x], [1 - x - n])
    return gamma_ratio([x + n], [x])


def binomial(n: Operand, k: Operand) -> Value:
    """C(n, k), for n > -1."""
    if is_symbolic(n, k):
        return Value(Binomial((), (as_node(n), as_node(k))))
    if type(n) is mpq and type(k) is mpq and k.is_integer() and 0 <= k <= SHORT_PRODUCT:
        return as_value(short_rising(n - k + 1, int(k)) / math.factorial(int(k)))
    return gamma_ratio([n + mpq(1)], [k + mpq(1), n - k + mpq(1)])


def series(
    upper: Iterable[Operand],
    lower: Iterable[Operand],
    z: Operand,
    terms: Operand | None = None,
    bound: tuple[int, bool] | None = None,
) -> Value:
    """Σ z^n Π(upper)_n / Π(lower)_n over n < `terms`. See Series, and BoundedSeries for `bound`."""
    above, below = [as_node(x) for x in upper], [as_node(x) for x in lower]
    if terms is not None and is_symbolic(terms):
        return Value(OpenSeries((len(above),), (as_node(z), *above, *below, as_node(terms))))
    count = None if terms is None else int(terms)
    return Value(series_node(above, below, as_node(z), count, bound))


def enclose_monotone(
    function: Callable[..., Enclosure], arguments: Sequence[Node], rises: Sequence[bool], bits: int
) -> Enclosure:
    """Enclose a function of fractions at irrational arguments, by its values on either side.

    `rises` says in which arguments it increases. It decreases in the rest.
    """
    numbers = [x.number for x in arguments if type(x) is Constant]
    if len(numbers) == len(arguments):
        return function(*numbers)
    ends = [
        (x.number, x.number) if type(x) is Constant else x.enclosure(bits).bounds()
        for x in arguments
    ]
    corners = {
        tuple(end[up == top] for end, up in zip(ends, rises, strict=True)) for top in (False, True)
    }
    return hull([function(*corner) for corner in corners], bits)
