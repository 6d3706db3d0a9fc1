"""What distributions and mixing laws share: parameters, and the tails of a law on an interval.

A name with a leading underscore is for the package and its families, which take numbers that
are already read. All the others are for users.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.tables import Estimated
from exactstat.arith.arrays.values import Values, labelled, titled
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.arrays import as_array, as_exact_doubles, is_array
from exactstat.arith.reading.domains import Domain
from exactstat.arith.reading.numbers import binary_twin, shown
from exactstat.arith.reading.results import deliver, elementwise, held
from exactstat.arith.reading.rows import FEWEST_TOGETHER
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
    from exactstat.arith.arrays.estimates import Estimate
    from exactstat.arith.arrays.tails import Tails

POINTWISE = {log + name for log in ("", "log") for name in ("pdf", "pmf", "cdf", "sf")}
QUANTILES = ("ppf", "isf")
MINUS_INFINITY = -INFINITY


def are_levels(given: Any) -> bool:
    """Whether these are all doubles from 0 to 1, so that no quantile has an error to raise."""
    doubles = as_exact_doubles(given)
    return doubles is not None and bool(((doubles >= 0) & (doubles <= 1)).all())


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

    def _estimated_tails(self, x: Estimate) -> Tails:
        """Both tails at many points. Imprecise says to take them one by one."""
        raise Imprecise

    def _estimated_density(self, x: Estimate) -> Estimate:
        """The same for the density or the mass."""
        raise Imprecise

    def _estimate(self, method: str, x: Estimate) -> Ball:
        """One of the POINTWISE methods at many points. The parameters may be Estimates too."""
        logarithm, upper = method.startswith("log"), method.endswith("sf")
        if method.endswith(("cdf", "sf")):
            tails = self._estimated_tails(x)
            return tails.logarithm(upper) if logarithm else tails.side(upper)
        density = self._estimated_density(x)
        return density.logarithm() if logarithm else density.ball()


class IntervalLaw(Law):
    """A law on an interval of the real line, whose tails are known."""

    def _support(self) -> tuple[Real, Real]:
        """Its two ends: fractions, INFINITY or MINUS_INFINITY."""
        raise NotImplementedError

    def _tail(self, x: Real, upper: bool) -> Real:
        """P(X > x) if `upper`, and else P(X <= x), for x from the lower end to before the upper."""
        raise NotImplementedError

    def _estimate(self, method: str, x: Estimate) -> Ball:
        import numpy as np

        from exactstat.arith.arrays.ball import Ball

        # The ends are doubles, so a point lies on the same side of one as its nearest double.
        low, high = map(float, self._support())
        is_inside = (x.near > low) & (x.near < high)
        found = super()._estimate(method, x.only(is_inside))
        # A flat density does not hold x, so it has neither its shape nor its NaNs.
        result = found._replace(high=np.where(is_inside, found.high, np.nan)).filled()
        outside = {"cdf": (0, 1), "sf": (1, 0), "pdf": (0, 0)}.get(method, ())
        # The ball of a Value that cancels may reach far past an end, though the Value does not.
        reach = 2 * x.plain().error
        sides = x.near + reach < low, x.near - reach > high
        for rows, number in zip(sides, outside, strict=False):
            result.put(np.broadcast_to(rows, result.high.shape), Ball(float(number)))
        return result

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
        tails = self._at_points(name, given, at, "log" * logarithm + ("sf" if upper else "cdf"))
        event = "log " * logarithm + ("P(X > x)" if upper else "P(X <= x)")
        return titled(tails, event if name == "x" else "cdf of u")

    def _at_points(self, name: str, given: Any, at: Callable[[Any], Real], method: str) -> Any:
        """Deliver `at`, which is this method, for a position or an array of them."""
        if not is_array(given):
            return bridge.closed(deliver(at(given), self._domain))
        array = as_array(name, given)
        doubles = as_exact_doubles(array) if array.size >= FEWEST_TOGETHER else None
        if doubles is None or self._symbolic or (doubles != doubles).any():
            return bridge.closed(elementwise(at, self._domain, **{name: array}))
        from exactstat.arith.arrays.estimates import Estimate

        flat = doubles.flatten()
        table = Estimated(
            flat.size,
            lambda i: as_value(at(flat[i])),
            lambda picks: self._estimate(method, Estimate.printed(flat[picks])),
        )
        return labelled(Values.shaped(table, array.shape), {name: array})
