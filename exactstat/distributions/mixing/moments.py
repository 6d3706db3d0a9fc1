"""A law that is known only by its moments."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.enclosures.transforms import BinomialTransform
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, Undecided
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import held
from exactstat.arith.reading.types import Number, Numbers
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    negated,
    restricted,
    whole,
)
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
    binomial,
    is_symbolic,
    is_whole,
    plain,
    power,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.distributions.mixing.law import MixingLaw, stay_positive

# A formula that the function gives for a symbol is compared with its numbers at these orders.
_ORDERS_COMPARED = range(-4, 8)


def read_moment(name: str, given: Any) -> Real:
    """One moment. It must be exact: alternating sums would magnify a rounding error."""
    exact = (numbers.Rational, Decimal, Value)
    if bridge.is_sympy(given):
        rounded = any(atom.is_Float for atom in given.atoms())
    else:
        rounded = isinstance(given, numbers.Real) and not isinstance(given, exact)
    if rounded and given != float("inf"):
        raise refusal(name, given, "must be exact, such as Fraction(1, 3) or '1/3', not a float")
    return read_real(name, given, infinite=True)


class Moments(MixingLaw, tag="Moments"):
    """The mixing law that is known only by its moments λ_k = E[u^k].

    Parameters
    ----------
    moments : function or sequence
        λ_k is `moments(k)`, or `moments[k]` from λ_0 = 1 on. They must be exact, not floats.
    finite_above : negative number, optional
        Moments are infinite at and below this order, and the function gives those above it.
        Without it, a negative moment is Undecided.

    Examples
    --------
    >>> from fractions import Fraction
    >>> law = xs.Moments(lambda k: Fraction(2, k + 2), finite_above=-2)
    >>> law.moment([-2, -1, 3])
    Values([inf, 2, 2/5])
    """

    @default_environment()
    def __init__(
        self, moments: Callable[[Any], Any] | Numbers, finite_above: Number | None = None
    ) -> None:
        self._function: Callable[[Any], Any] | None = None
        self._listed: list[Real] = []
        if is_array(moments):
            self._listed = [
                read_moment(f"moments[{k}]", x) for k, x in enumerate(listed("moments", moments))
            ]
        elif callable(moments):
            self._function = moments
        if not (self._listed or self._function):
            raise refusal("moments", moments, "must be a function of k, or a sequence λ_0, λ_1, …")
        self._finite_above: Real | None = None
        if finite_above is not None:
            edge = read_real("finite_above", finite_above, position=True, infinite=True)
            if not numeric("finite_above", edge) < 0:
                raise refusal("finite_above", finite_above, "must be negative, as λ_0 is 1")
            self._finite_above = edge
        first = self._at(mpq(0))
        self._symbolic = is_symbolic(first, *(self._listed or [self._at(mpq(1))]))
        if not is_symbolic(first) and first != 1:
            raise refusal("λ_0", first, "must be 1: the moments start at k = 0")

    @property
    def _given(self) -> Callable[[Any], Any] | list[Any]:
        return self._function or [held(x) for x in self._listed]

    def _arguments(self) -> tuple[Any, ...]:
        return self._given, self._finite_above

    def _at(self, k: Real) -> Real:
        if is_symbolic(k):
            return self._formula(k)
        if k < 0 and self._finite_above is not None and k <= self._finite_above:
            return INFINITY
        if k < 0 and (self._finite_above is None or not self._function):
            raise Undecided(
                f"the moment of order {shown(k)} is not known: give Moments a function, and "
                "finite_above, the order at and below which its moments are infinite"
            )
        if self._function:
            moment = read_moment(f"λ_{k}", self._function(int(k) if is_whole(k) else held(k)))
        elif is_whole(k) and k < len(self._listed):
            moment = self._listed[int(k)]
        else:
            raise DomainError(
                f"λ_{k} is needed, but only λ_0 to λ_{len(self._listed) - 1} are given"
            )
        bounds = [at_least(moment, 0), at_least(1, moment)] if k >= 0 else [at_least(moment, 1)]
        if (possible := all_of(bounds)) is False:
            raise refusal(f"λ_{k}", moment, "is no moment of a law on [0, 1]")
        return moment if possible is True else restricted(moment, possible)

    def _formula(self, k: Real) -> Real:
        """λ_k from the function, if it takes a symbol, and otherwise as an indexed λ."""
        edge = self._finite_above
        orders = [i for i in _ORDERS_COMPARED if i >= 0 or (edge is not None and i > edge)]
        return read_real("λ_k", bridge.moment_formula(self._function, as_value(k).expr, orders))

    def _expectation(self, j: Real, k: Real) -> Value:
        if not is_symbolic(k) and not (is_whole(k) and k >= 0):
            raise refusal("k", k, "must be a whole number, at least 0, for a law given by moments")
        if not is_symbolic(j) and not (first := as_value(self._at(j))).is_finite:
            return first
        if not is_symbolic(j, k) and (transform := self._differences(j, int(k) + 1)):
            return checked_difference(j, int(k), transform.at(int(k)))
        moment = summation(lambda i: power(-1, i) * binomial(k, i) * self._at(plain(j + i)), k + 1)
        is_checked = self._symbolic and not is_symbolic(j, k) and k > 0
        return restricted(moment, not is_checked or at_least(moment, 0))

    def _known_orders(self, j: Real, k: Real) -> Condition:
        is_negative_known = self._finite_above is not None and self._function is not None
        is_infinite = self._finite_above is not None and negated(self._converges(j, k))
        known = any_of([is_negative_known, at_least(j, 0), is_infinite])
        return all_of([known, whole(k), at_least(k, 0)])

    def _converges(self, j: Real, k: Real) -> Condition:
        edge = self._finite_above
        return edge is None or edge == -INFINITY or stay_positive((-edge, j))

    def _mass_at_zero(self) -> Real:
        if self._finite_above is None:
            raise Undecided(
                "these moments do not show whether the law has an atom at 0: give finite_above"
            )
        return mpq(0)

    def _differences(self, j: Real, count: int) -> BinomialTransform | None:
        """What gives m(j, k) for k below `count`, if the moments are fractions."""
        check_terms(50 * count, 4 * count, "a sum over the moments")
        moments = {i: self._at(j + i) for i in range(count)}
        fractions = {i: x for i, x in moments.items() if isinstance(x, mpq)}
        return BinomialTransform(fractions) if len(fractions) == count else None


def checked_difference(j: Real, k: int, difference: mpq) -> Value:
    if difference < 0:
        raise DomainError(
            f"these moments belong to no law: they give E[u^{j} (1-u)^{k}] = "
            f"{shown(difference)}, which must not be negative"
        )
    return Value(difference)
