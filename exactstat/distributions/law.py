"""What distributions and mixing laws share: parameters, and the tails of a law on an interval.

A name with a leading underscore is for the package and its families, which take numbers that
are already read. All the others are for users.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Estimated
from exactstat.arith.arrays.values import Values, labelled, titled
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.arrays import as_array, as_doubles, is_array
from exactstat.arith.reading.domains import Domain
from exactstat.arith.reading.numbers import binary_twin, shown
from exactstat.arith.reading.results import deliver, elementwise, held
from exactstat.arith.storage import Stored
from exactstat.arith.tree.algebra import Product, Sum
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    at_least,
    cases,
    domain_of,
    finite,
    greater,
    negated,
)
from exactstat.arith.tree.functions import INFINITY, Operand, Real, as_node, as_value, is_symbolic
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball
    from exactstat.arith.arrays.points import Points

_FEWEST_TOGETHER = 40
MINUS_INFINITY = -INFINITY


def described(argument: object) -> str:
    """An argument as a repr shows it."""
    if isinstance(argument, dict):
        return f"{{{', '.join(f'{described(k)}: {described(v)}' for k, v in argument.items())}}}"
    if isinstance(argument, (list, tuple)):
        items = [described(item) for item in argument[:6]] + ["…"] * (len(argument) > 6)
        return ("[{}]" if isinstance(argument, list) else "({})").format(", ".join(items))
    if isinstance(argument, mpq) and not argument.is_integer():
        # A float that is no short fraction is shown as the float, which reads back as itself.
        is_float = argument.denominator > 2**20 and exact_double(argument) == argument
        return repr(float(argument)) if is_float else f"'{shown(argument)}'"
    return repr(argument) if isinstance(argument, Stored) else shown(argument)


def log_of(probability: Operand) -> Value:
    """The logarithm. That of a lone power is a multiple, as its base may be very near 1."""
    node = as_node(probability)
    if type(node) is Product and len(node.children) == 1 and not node.symbolic:
        (base,), (exponent,) = node.children, node.data
        if type(base) is Sum and base.offset == 1 and Value(base) > 0:
            return cast(Value, Value(base).log() * exponent)
    return Value(node).log()


class Law(Stored):
    """A law, with the `_values` of the `_parameters` that its class declares.

    It is `_symbolic` if they hold a symbol, and `_domain` is then what those must obey.
    """

    _parameters: ClassVar[Mapping[str, Domain]] = {}
    _values: tuple[Real, ...] = ()
    _symbolic = False
    _domain: Condition = True

    def __init__(self, *given: Any) -> None:
        self._values = tuple(map(Domain.read, self._parameters.values(), self._parameters, given))
        if is_symbolic(*self._values):
            self._symbolic, self._domain = True, domain_of(*self._values)

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(map(held, self._values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Law):
            return NotImplemented
        return type(self) is type(other) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        # An irrational parameter has no hash, and is equal to no fraction.
        return hash((self._tag, *[x for x in self._arguments() if isinstance(x, mpq)]))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(described, self._arguments()))})"


class IntervalLaw(Law):
    """A law on an interval of the real line, whose tails are known."""

    def _support(self) -> tuple[Real, Real]:
        """Its two ends: fractions, INFINITY or MINUS_INFINITY."""
        raise NotImplementedError

    def _tail(self, x: Real, upper: bool) -> Real:
        """P(X > x) if `upper`, and else P(X <= x), for x from the lower end to before the upper."""
        raise NotImplementedError

    def _estimated_tail(self, x: Points, upper: bool) -> Ball:
        """The same at many points inside the support. Imprecise says to take them one by one."""
        raise Imprecise

    @cached_property
    def _jumps(self) -> Container[mpq | None]:
        """The fractions at which it has mass."""
        return ()

    def _within(self, x: Real, *, closed: bool) -> Condition:
        """Whether x is in the support. Its upper end counts if that is `closed` and finite."""
        low, high = self._support()
        if type(x) is mpq:
            is_above = low is MINUS_INFINITY or low <= x
            return is_above and (high is INFINITY or x < high or (closed and x == high))
        has_begun = at_least(x, low) if as_value(low).is_finite else finite(-x)
        if not as_value(high).is_finite:
            return all_of([has_begun, finite(x)])
        return all_of([has_begun, (at_least if closed else greater)(high, x)])

    def _tail_at(self, name: str, upper: bool, logarithm: bool, given: Any) -> Real:
        x = read_real(name, given, position=True, infinite=True)
        if self._jumps and type(x) is mpq and (binary := binary_twin(given)) in self._jumps:
            x = max(x, cast(mpq, binary))
        show = (lambda p: as_value(p).log()) if logarithm else as_value
        if (inside := self._within(x, closed=False)) is True:
            return show(self._tail(x, upper))
        low = self._support()[0]
        is_below = greater(low, x) if as_value(low).is_finite else negated(finite(-x))
        pieces = [(show(self._tail(x, upper)), inside)] if inside is not False else []
        return cases(*pieces, (show(int(upper)), is_below), (show(int(not upper)), True))

    @default_environment()
    def _tails_at(self, name: str, given: Any, *, upper: bool, logarithm: bool = False) -> Any:
        """A tail at a position, or at an array of them."""
        at = partial(self._tail_at, name, upper, logarithm)
        tails = self._at_points(name, given, at, partial(self._estimated_tails, upper, logarithm))
        event = "log " * logarithm + ("P(X > x)" if upper else "P(X <= x)")
        return titled(tails, event) if name == "x" else tails

    def _at_points(
        self, name: str, given: Any, at: Callable[[Any], Real], estimate: Callable[[Any], Ball]
    ) -> Any:
        """Deliver `at` for a position or an array of them. `estimate` takes many doubles."""
        if not is_array(given):
            return deliver(at(given), self._domain)
        array = as_array(name, given)
        doubles = as_doubles(array) if array.size >= _FEWEST_TOGETHER else None
        if doubles is None or self._symbolic or (doubles != doubles).any():
            return elementwise(at, self._domain, **{name: array})
        import numpy as np

        flat = doubles.flatten()
        quietly = np.errstate(all="ignore")(lambda picks: estimate(flat[picks]))
        table = Estimated(flat.size, lambda i: as_value(at(flat[i])), quietly)
        return labelled(Values.shaped(table, array.shape), {name: array})

    def _estimated(self, x: Any, within: Callable[[Points], Ball], beyond: Sequence[float]) -> Ball:
        """At the decimals that doubles print as. `beyond` has the values on the support's sides."""
        import numpy as np

        from exactstat.arith.arrays.ball import Ball
        from exactstat.arith.arrays.decimals import as_printed
        from exactstat.arith.arrays.points import Points

        low, high = map(float, self._support())
        # Rounding keeps order, so a double beyond a rounded end stands for a decimal beyond it.
        inside = (x > low) & (x < high) & (abs(x) > 2.0**-390) & (abs(x) < 2.0**390)
        result = Ball(np.where(x > high, beyond[1], np.where(x < low, beyond[0], np.nan))).filled()
        if inside.any():
            result.put(inside, within(Points(as_printed(x[inside]))))
        return result

    def _estimated_tails(self, upper: bool, logarithm: bool, x: Any) -> Ball:
        from exactstat.arith.arrays.elementary import log_of_probability

        def tails(upper: bool) -> Ball:
            within = partial(self._estimated_tail, upper=upper)
            return self._estimated(x, within, (float(upper), float(not upper)))

        return log_of_probability(tails(upper), tails(not upper)) if logarithm else tails(upper)


def modest(shape: Real) -> mpq:
    """A shape for `_estimated_tail`, which needs a fraction well in the range of doubles."""
    if not (isinstance(shape, mpq) and 2.0**-80 < shape < 2.0**80):
        raise Imprecise
    return shape
