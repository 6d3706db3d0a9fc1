"""The base of the families on the whole numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.positions import tabulate
from exactstat.arith.arrays.recurrences import Logarithms, RunningSums, Terms
from exactstat.arith.arrays.tables import Joined, Listed, Table
from exactstat.arith.arrays.values import Values, labelled, titled
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import Undecided
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.arrays import as_array, as_doubles, is_array
from exactstat.arith.reading.domains import read_probability
from exactstat.arith.reading.numbers import binary_twin
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    at_least,
    cases,
    finite,
    greater,
    negated,
    restricted,
    rounded_down,
    whole,
)
from exactstat.arith.tree.description import Description, positive_ratio
from exactstat.arith.tree.functions import (
    INFINITY,
    Operand,
    Real,
    add_all,
    as_value,
    binomial,
    floor,
    gamma_ratio,
    is_symbolic,
    is_whole,
    plain,
    power,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import Distribution
from exactstat.distributions.finite import FiniteTerms, finite_ratio
from exactstat.distributions.law import log_of
from exactstat.distributions.quantiles.discrete import QuantileSearch
from exactstat.special.with_exp import deferred

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball
    from exactstat.arith.arrays.estimates import Estimate

_read_position = partial(read_real, position=True, infinite=True)


class DiscreteDistribution(Distribution):
    """A law on consecutive whole numbers Y.

    A family supplies `_support`, `_mass_formula`, `_tails` and its moments. In those k is Y less
    the lower end of the support: a whole number from 0 to `_last`, or a formula.
    """

    def _mass_formula(self, k: Real) -> Description | None:
        """P(Y = y). Where this is None, the family gives `_mass` itself."""
        raise NotImplementedError

    def _mass(self, k: Real) -> Value:
        return deferred(cast(Description, self._mass_formula(k)))

    def _log_mass(self, k: Real) -> Value:
        return log_of(self._mass(k))

    def _factorial_moment(self, order: Real) -> Real | None:
        """E[Y (Y - 1) … (Y - order + 1)]. Where this is None, the family gives other moments."""
        return None

    def _raw_moment(self, order: Real) -> Real:
        if self._factorial_moment(mpq(0)) is None:
            return super()._raw_moment(order)
        return from_factorial_moments(cast("Callable[[Real], Real]", self._factorial_moment), order)

    def _tails(self, k: Real) -> tuple[Value, Value]:
        """P(Y <= y) and P(Y > y) before the last point. The larger is 1 less the smaller."""
        raise NotImplementedError

    def _tail(self, k: Real, upper: bool) -> Value:
        return self._tails(k)[upper]

    def _estimated_density(self, k: Any) -> Estimate:
        from exactstat.arith.arrays.estimates import estimate

        if (formula := self._mass_formula(k)) is None:
            raise Imprecise
        return estimate(formula)

    def _estimate(self, method: str, y: Estimate) -> Ball:
        """Off the support, a Γ factor or a shape is not positive, which leaves NaN."""
        y, low = y.only(y.is_whole()), self._support()[0]
        return super()._estimate(method, y if type(low) is mpq and not low else y - low)

    def _centre(self) -> int | None:
        """For a law whose tails may be costly in its middle, about where that is."""
        return None

    @cached_property
    def _last(self) -> Real:
        low, high = self._support()
        return high if high is INFINITY else plain(high - low)

    @cached_property
    def _mass_ratio(self) -> Ratio | None:
        """The mass at k + 1 over that at k, where it is a positive rational function of k."""
        if self._symbolic or not is_whole(last := self._last):
            return None if self._symbolic else positive_ratio(self._mass_formula)
        return finite_ratio(self._mass_formula, last)

    def _mass_table(self, span: range) -> Table | None:
        """The masses for a range of k, where a table beats one entry at a time."""
        ratio = self._mass_ratio
        kind = FiniteTerms if is_whole(self._last) else Terms
        return ratio and kind(len(span), entry_of(self._mass, span), ratio.shifted(span.start))

    def _scattered_tails(self, span: range, upper: bool) -> Table | None:
        """The same table as `_tail_table`, in a form that serves entries far apart."""
        return None

    def _tail_table(self, span: range, upper: bool) -> Table | None:
        steps = self._mass_table(span[1:]) if len(span) > 1 else None
        entry = entry_of(partial(self._tail, upper=upper), span)
        direct = partial(self._scattered_tails, span, upper)
        return steps and RunningSums(entry, steps, direct, falling=upper)

    def _axis_label(self) -> str:
        return "y"

    def _at(self, upper: bool | None, logarithm: bool, y: Real) -> Value:
        """The mass at any y, or if `upper` is a bool that tail."""
        low, high = self._support()

        def within(k: Real) -> Value:
            if upper is None:
                return self._log_mass(k) if logarithm else self._mass(k)
            return log_of(self._tail(k, upper)) if logarithm else self._tail(k, upper)

        is_usual = type(y) is type(low) is mpq and y.is_integer() and y >= low
        if is_usual and (high is INFINITY or (type(high) is mpq and y < high)):
            return within(y - low)
        is_tail, is_bounded = upper is not None, as_value(high).is_finite

        def show(probability: Operand) -> Value:
            return as_value(probability).log() if logarithm else as_value(probability)

        def beyond() -> Value:
            rest = self._mass_at_infinity()
            return show(1 - rest if upper is False else rest)

        if not is_symbolic(y) and not is_whole(y):
            if y == math.inf:
                return beyond()
            # A Value may be a whole number in another form.
            if y == -math.inf or (not is_tail and y != floor(y)):
                return show(bool(upper))
            y = mpq(floor(y))
        is_before_end = (greater if is_tail else at_least)(high, y) if is_bounded else finite(y)
        inside = all_of([at_least(y, low), is_before_end, is_tail or whole(y)])
        pieces: list[tuple[Value, Condition]] = []
        if inside is not False:
            value = within(plain((rounded_down(y) if is_tail else y) - low))
            if inside is True:
                return value
            pieces.append((value, inside))
        below = show(bool(upper))
        try:
            if is_before_end is not True and (last := beyond()).node != below.node:
                pieces.append((last, negated(is_before_end)))
        except Undecided:
            return restricted(cases(*pieces, (below, True)), is_before_end)
        return cases(*pieces, (below, True))

    def _table(self, upper: bool | None, logarithm: bool, span: range) -> Table | None:
        low, high = self._support()
        start, stop = span.start - int(low), span.stop - int(low)
        end = int(self._last) + (upper is None) if is_whole(high) else stop
        if not (inside := range(max(start, 0), min(stop, end))):
            return None
        plainly = self._mass_table(inside) if upper is None else self._tail_table(inside, upper)
        if (table := plainly) is None:
            return None
        if logarithm:
            complement = None if upper is None else self._tail_table(inside, not upper)
            table = Logarithms(lambda i: cast(Table, plainly).entry(i).log(), table, complement)
        if len(inside) == len(span):
            return table
        first, last = (self._at(upper, logarithm, mpq(y)) for y in (span[0], span[-1]))
        before, after = inside.start - start, stop - inside.stop
        return Joined([Table(before, lambda _: first), table, Table(after, lambda _: last)])

    @default_environment()
    def _probabilities(self, y: Any, upper: bool | None, *, logarithm: bool = False) -> Any:
        at, table = partial(self._at, upper, logarithm), partial(self._table, upper, logarithm)
        result = tabulate(
            "y", y, _read_position, at, table, symbolic=self._symbolic, domain=self._domain
        )
        relation = "=" if upper is None else ">" if upper else "<="
        return titled(bridge.closed(result), "log " * logarithm + f"P(Y {relation} y)")

    @default_environment()
    def _quantiles(self, q: Any, *, upper: bool) -> Any:
        self._need_numbers("a quantile")
        search, low = QuantileSearch(self), self._support()[0]

        def at(given: Any) -> Real:
            level = numeric("q", read_probability("q", given, position=True))
            binary = binary_twin(given)
            if upper:
                level, binary = plain(1 - level), binary and 1 - binary
            return low + search.at(level, binary)

        q = as_array("q", q) if is_array(q) else q
        levels = as_doubles(q) if is_array(q) else None
        if levels is None or not ((levels >= 0) & (levels <= 1)).all():
            return elementwise(at, q=q)
        import numpy as np

        found = search.of_doubles(levels, upper=upper)
        # Each level that the table left gets a negative key of its own.
        left, keys = np.unique(levels[found < 0], return_inverse=True)
        found[found < 0] = -1 - keys
        distinct, picks = np.unique(found, return_inverse=True)
        ys = [at(left[-1 - k]) if k < 0 else low + k for k in distinct.tolist()]
        values = Values.of(Listed(list(map(as_value, ys))), picks.reshape(levels.shape))
        return labelled(values, {"q": levels})

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        found = self._quantiles(rng.random(count), upper=False)
        doubles = found.floats()
        if (abs(doubles) < 2**53).all():
            return doubles.astype(np.int64)
        return np.array([int(y) if y.is_finite else math.inf for y in found], dtype=object)

    @overload
    def pmf(self, y: Number) -> Value: ...
    @overload
    def pmf(self, y: Numbers) -> Values: ...
    @overload
    def pmf(self, y: Expression) -> Any: ...
    def pmf(self, y: Any) -> Any:
        """P(Y = y). It is 0 off the support.

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).pmf([1, 2, 2.5])
        Values([1/2, 1/4, 0])
        """
        return self._probabilities(y, None)

    @overload
    def logpmf(self, y: Number) -> Value: ...
    @overload
    def logpmf(self, y: Numbers) -> Values: ...
    @overload
    def logpmf(self, y: Expression) -> Any: ...
    def logpmf(self, y: Any) -> Any:
        """log P(Y = y).

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).logpmf(10**9).digits(12)
        '-693147180.560'
        """
        return self._probabilities(y, None, logarithm=True)

    @overload
    def cdf(self, y: Number) -> Value: ...
    @overload
    def cdf(self, y: Numbers) -> Values: ...
    @overload
    def cdf(self, y: Expression) -> Any: ...
    def cdf(self, y: Any) -> Any:
        """P(Y <= y).

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).cdf(2)
        Value(3/4)
        """
        return self._probabilities(y, False)

    @overload
    def sf(self, y: Number) -> Value: ...
    @overload
    def sf(self, y: Numbers) -> Values: ...
    @overload
    def sf(self, y: Expression) -> Any: ...
    def sf(self, y: Any) -> Any:
        """P(Y > y), to as many digits however small it is.

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).sf(10**4).digits(3)
        '5.01e-3011'
        """
        return self._probabilities(y, True)

    @overload
    def logcdf(self, y: Number) -> Value: ...
    @overload
    def logcdf(self, y: Numbers) -> Values: ...
    @overload
    def logcdf(self, y: Expression) -> Any: ...
    def logcdf(self, y: Any) -> Any:
        """log P(Y <= y).

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).logcdf(100).digits(3)
        '-7.89e-31'
        """
        return self._probabilities(y, False, logarithm=True)

    @overload
    def logsf(self, y: Number) -> Value: ...
    @overload
    def logsf(self, y: Numbers) -> Values: ...
    @overload
    def logsf(self, y: Expression) -> Any: ...
    def logsf(self, y: Any) -> Any:
        """log P(Y > y).

        Parameters
        ----------
        y : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).logsf(1).expr
        -log(2)
        """
        return self._probabilities(y, True, logarithm=True)


def falling(n: Real, order: Real) -> Real:
    """n (n - 1) … (n - order + 1), for a whole n >= 0."""
    if is_symbolic(order):
        return binomial(n, order) * gamma_ratio([order + 1])
    return math.prod([n - i for i in range(int(order))], start=mpq(1))


def from_factorial_moments(moment: Callable[[Real], Real], order: Real) -> Real:
    """E[Y^order] = Σ S(order, j) moment(j), with Stirling's numbers of the second kind."""
    if is_symbolic(order):

        def term(j: Real) -> Real:
            difference = summation(
                lambda i: power(-1, j - i) * binomial(j, i) * power(i, order), order + 1
            )
            return difference / gamma_ratio([j + 1]) * moment(j)

        return summation(term, order + 1)
    row = [1]
    for _ in range(int(order)):
        row = [j * a + b for j, (a, b) in enumerate(zip([*row, 0], [0, *row], strict=True))]
    return add_all(count * moment(mpq(j)) for j, count in enumerate(row) if count)


def entry_of(function: Callable[[Real], Value], span: range) -> Callable[[int], Value]:
    return lambda i: function(mpq(span.start + i))
