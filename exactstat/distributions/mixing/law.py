"""What every law of a probability u has in common."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.positions import tabulate
from exactstat.arith.arrays.recurrences import Terms, combined
from exactstat.arith.arrays.tables import Joined, Table
from exactstat.arith.arrays.values import Values, titled
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.hypergeometric import Ratio, height
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import may_exceed, read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    domain_of,
    finite_if,
    greater,
    restricted,
)
from exactstat.arith.tree.description import Description, positive_ratio
from exactstat.arith.tree.functions import INFINITY, Real, as_value, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.distributions.law import IntervalLaw, Law

if TYPE_CHECKING:
    from exactstat.arith.arrays.tails import Tails

_ZERO, _ONE = mpq(0), mpq(1)
# Longer parameters make single steps too costly to take with no prediction of cost.
_SHORT_BITS = 2200


class MixingLaw(Law):
    """A law on [0, 1], which can mix a chance of success."""

    @overload
    def moment(self, k: Number) -> Value: ...
    @overload
    def moment(self, k: Numbers) -> Values: ...
    @overload
    def moment(self, k: Expression) -> Any: ...
    @default_environment()
    def moment(self, k: Any) -> Any:
        """λ_k = E[u^k], for negative and fractional k too. It is infinite where it diverges.

        Parameters
        ----------
        k : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 3).moment([2, -2])
        Values([1/5, inf])
        """
        at, table = partial(self._checked, k=mpq(0)), self._moment_table
        result = tabulate(
            "k", k, read_real, at, table, symbolic=self._symbolic, domain=self._domain
        )
        return titled(bridge.closed(result), "moment")

    @overload
    def joint_moment(self, j: Number, k: Number) -> Value: ...
    @overload
    def joint_moment(self, j: Number | Numbers, k: Number | Numbers) -> Values: ...
    @overload
    def joint_moment(self, j: Expression, k: Any) -> Any: ...
    @overload
    def joint_moment(self, j: Any, k: Expression) -> Any: ...
    @default_environment()
    def joint_moment(self, j: Any, k: Any) -> Any:
        """m(j, k) = E[u^j (1 - u)^k]. It is infinite where it diverges.

        Parameters
        ----------
        j, k : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.PointMass("1/4").joint_moment(1, 2)
        Value(9/64)
        """

        def at(*given: Any) -> Value:
            orders = list(map(read_real, "jk", given))
            return restricted(self._checked(*orders), domain_of(*orders))

        return titled(bridge.closed(elementwise(at, self._domain, j=j, k=k)), "moment")

    def _checked(self, j: Real, k: Real) -> Value:
        moment = self._expectation(j, k)
        if not (self._symbolic or is_symbolic(j, k)):
            return moment
        return restricted(finite_if(moment, self._converges(j, k)), self._known_orders(j, k))

    def _moment_formula(self, j: Real, k: Real) -> Description | None:
        """m(j, k). Where this is None, the law gives `_expectation` itself."""
        return None

    def _expectation(self, j: Real, k: Real) -> Value:
        """m(j, k). As a formula, it holds where `_converges`."""
        is_negative = type(j) is not mpq or type(k) is not mpq or j < 0 or k < 0
        if is_negative and self._converges(j, k) is False:
            return INFINITY
        return cast(Description, self._moment_formula(j, k)).value()

    @cached_property
    def _is_plain(self) -> bool:
        """Whether `_moment_formula` holds only positive fractions of modest height."""
        return False

    def _has_short_values(self) -> bool:
        return all([type(x) is mpq and height(x) < _SHORT_BITS for x in self._values])

    def _converges(self, j: Real, k: Real) -> Condition:
        """Where m(j, k) is finite, and so where a formula from `expectation` holds."""
        raise NotImplementedError

    def _known_orders(self, j: Real, k: Real) -> Condition:
        """Where m(j, k) is known, be it finite or not."""
        return True

    def _parts(self) -> Sequence[tuple[Real, MixingLaw]]:
        """The law as a weighted sum of ones that have no parts."""
        return [(mpq(1), self)]

    @cached_property
    def _moment_ratio(self) -> Ratio | None:
        """λ_{k+1}/λ_k, where it is a positive rational function of k."""
        return None if self._symbolic else positive_ratio(partial(self._moment_formula, k=_ZERO))

    def _moment_table(self, span: range) -> Table | None:
        def entry(law: MixingLaw, start: int, i: int) -> Value:
            return law._expectation(mpq(start + i), mpq(0))

        below = Table(len(range(span.start, min(span.stop, 0))), partial(entry, self, span.start))
        size, start = len(span) - below.size, max(span.start, 0)
        columns: list[tuple[Value, Table]] = []
        for weight, law in self._parts():
            if not size or (ratio := law._moment_ratio) is None:
                return None
            columns.append(
                (as_value(weight), Terms(size, partial(entry, law, start), ratio.shifted(start)))
            )
        table = combined(partial(entry, self, start), columns)
        return Joined([below, table]) if below.size else table

    def _step_ratio(self, j: mpq) -> Ratio | None:
        """m(j, k + 1)/m(j, k), where it is a constant, or (k + a)/(k + b) with 0 < a < b."""
        return None if self._symbolic else positive_ratio(partial(self._moment_formula, j))

    def _exceeds(self, a: Real, b: Real) -> Value | None:
        """P(W < u) for an independent W ~ Beta(a, b), where that needs no sum of moments."""
        return None

    def _estimated_excess(self, a: Any, b: Any) -> Tails:
        """The same as a lower tail, for Estimates. Imprecise says to take them one by one."""
        raise Imprecise

    def _mass_at_zero(self) -> Real:
        return mpq(0)

    def _lowest(self) -> Real:
        """A bound below which the law has no mass."""
        return mpq(0)

    def _log_odds_against(self, size: int, rng: Any) -> Any | None:
        """Draws of log((1 - u)/u), which keep their precision at both ends, where it can draw."""
        return None


class KnownLaw(MixingLaw, IntervalLaw):
    """A mixing law whose distribution function is known."""

    @overload
    def cdf(self, theta: Number) -> Value: ...
    @overload
    def cdf(self, theta: Numbers) -> Values: ...
    @overload
    def cdf(self, theta: Expression) -> Any: ...
    def cdf(self, theta: Any) -> Any:
        """P(u <= θ).

        Parameters
        ----------
        theta : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 3).cdf(0.5)
        Value(11/16)
        """
        return self._tails_at("theta", theta, upper=False)

    def _support(self) -> tuple[Real, Real]:
        return _ZERO, _ONE

    def _mass_up_to(self, theta: Real) -> Real:
        """For θ from 0 to 1."""
        raise NotImplementedError

    def _tail(self, x: Real, upper: bool) -> Real:
        lower = self._mass_up_to(x)
        return 1 - lower if upper else lower


def stay_positive(*pairs: tuple[Real, Real]) -> Condition:
    """Whether shape + order > 0 for each pair, where each shape is positive."""
    return all_of(greater(shape + order, 0) for shape, order in pairs if may_exceed(-order, 0))


def read_law(name: str, given: object) -> MixingLaw:
    if not isinstance(given, MixingLaw):
        raise refusal(name, given, "must be a mixing law, such as Beta(2, 3) or PointMass('1/4')")
    return given


def read_known_law(name: str, given: object) -> KnownLaw:
    law = read_law(name, given)
    if not isinstance(law, KnownLaw):
        raise refusal(name, given, "must have a distribution function, which moments do not give")
    return law
