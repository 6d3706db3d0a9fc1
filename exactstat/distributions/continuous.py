"""The base of the continuous families."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from gmpy2 import mpq

from exactstat.arith.arrays.values import Values, titled
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.arrays import as_array, is_array
from exactstat.arith.reading.domains import read_probability
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    cases,
    finite_if,
    greater,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, is_symbolic, plain
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import Distribution
from exactstat.distributions.law import MINUS_INFINITY, QUANTILES, IntervalLaw, are_levels
from exactstat.distributions.quantiles.continuous import continuous_quantile
from exactstat.special.with_exp import deferred, log_tree, tree

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball
    from exactstat.arith.arrays.estimates import Estimate


class ContinuousDistribution(IntervalLaw, Distribution):
    """A law with a density. A family supplies `_support`, `_density`, `_tail` and its moments."""

    def _density(self, x: Any) -> Description:
        """The density at a point of the support, which may also be an Estimate."""
        raise NotImplementedError

    def _log_slope(self) -> tuple[tuple[Real, Real], tuple[Real, Real, Real]] | None:
        """f'/f as a line over a quadratic, by rising powers of x: Pearson's equation.

        The quadratic must be 0 at each finite end of the support.
        """
        return None

    def _near_quantile(self, special: Any, near: Any, q: Any, upper: bool) -> Any:
        """A guess from `scipy.special`, on which nothing rests but speed.

        `near` gives a double for a parameter, or an array of them if q is one.
        """
        return q * math.nan

    def _quantile(self, q: Real) -> Real:
        """For 0 < q < 1."""
        return continuous_quantile(self, q)

    def _density_at(self, logarithm: bool, given: Any) -> Value:
        x = read_real("x", given, position=True, infinite=True)
        outside = MINUS_INFINITY if logarithm else Value(0)
        if (inside := self._within(x, closed=True)) is False:
            return outside
        formula = self._density(x)
        if not (self._symbolic or is_symbolic(x)):
            return (log_tree if logarithm else deferred)(formula)
        density = (log_tree if logarithm else tree)(formula)
        return cases((finite_if(density, self._is_finite_at(x)), inside), (outside, True))

    def _is_finite_at(self, x: Real) -> Condition:
        """A density is infinite only at an end, where a base of 0 has a negative exponent."""
        low, high = self._support()
        conditions = []
        for end, above, below in ((low, x, low), (high, high, x)):
            if isinstance(end, mpq):
                zeros = [
                    y
                    for base, y in self._density(end).powers
                    if type(plain(base)) is mpq and not base
                ]
                conditions += [any_of([greater(above, below), at_least(y, 0)]) for y in zeros]
        return all_of(conditions)

    @default_environment()
    def _densities(self, x: Any, *, logarithm: bool) -> Any:
        return self._at_points(
            "x", x, partial(self._density_at, logarithm), "log" * logarithm + "pdf"
        )

    def _estimated_density(self, x: Estimate) -> Estimate:
        from exactstat.arith.arrays.estimates import estimate

        return estimate(self._density(x))

    @default_environment()
    def _quantiles(self, q: Any, *, upper: bool) -> Any:
        self._need_numbers("a quantile")

        def at(given: Any) -> Real:
            level = numeric("q", read_probability("q", given, position=True))
            if not level or not 1 - level:
                return self._support()[bool(level) != upper]
            return self._quantile(plain(1 - level) if upper else level)

        if is_array(q) and are_levels(q := as_array("q", q)):
            return self._at_points("q", q, at, "isf" if upper else "ppf")
        return elementwise(at, q=q)

    def _estimate(self, method: str, x: Estimate) -> Ball:
        if method not in QUANTILES:
            return super()._estimate(method, x)
        from exactstat.distributions.quantiles.arrays import estimated_quantiles

        return estimated_quantiles(self, x, upper=method == "isf")

    @overload
    def pdf(self, x: Number) -> Value: ...
    @overload
    def pdf(self, x: Numbers) -> Values: ...
    @overload
    def pdf(self, x: Expression) -> Any: ...
    def pdf(self, x: Any) -> Any:
        """The density. It is 0 off the support, and may be infinite at an end.

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).pdf([0.25, 2])
        Values([1/2, 0])
        """
        return titled(self._densities(x, logarithm=False), "pdf")

    @overload
    def logpdf(self, x: Number) -> Value: ...
    @overload
    def logpdf(self, x: Numbers) -> Values: ...
    @overload
    def logpdf(self, x: Expression) -> Any: ...
    def logpdf(self, x: Any) -> Any:
        """The logarithm of the density.

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).logpdf(1).expr
        log(2)
        """
        return titled(self._densities(x, logarithm=True), "logpdf")

    @overload
    def cdf(self, x: Number) -> Value: ...
    @overload
    def cdf(self, x: Numbers) -> Values: ...
    @overload
    def cdf(self, x: Expression) -> Any: ...
    def cdf(self, x: Any) -> Any:
        """P(X <= x).

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).cdf(0.5)
        Value(1/4)
        """
        return self._tails_at("x", x, upper=False)

    @overload
    def sf(self, x: Number) -> Value: ...
    @overload
    def sf(self, x: Numbers) -> Values: ...
    @overload
    def sf(self, x: Expression) -> Any: ...
    def sf(self, x: Any) -> Any:
        """P(X > x), to as many digits however small it is.

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).sf(0.5)
        Value(3/4)
        """
        return self._tails_at("x", x, upper=True)

    @overload
    def logcdf(self, x: Number) -> Value: ...
    @overload
    def logcdf(self, x: Numbers) -> Values: ...
    @overload
    def logcdf(self, x: Expression) -> Any: ...
    def logcdf(self, x: Any) -> Any:
        """log P(X <= x).

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).logcdf(0.5).expr
        -log(4)
        """
        return self._tails_at("x", x, upper=False, logarithm=True)

    @overload
    def logsf(self, x: Number) -> Value: ...
    @overload
    def logsf(self, x: Numbers) -> Values: ...
    @overload
    def logsf(self, x: Expression) -> Any: ...
    def logsf(self, x: Any) -> Any:
        """log P(X > x).

        Parameters
        ----------
        x : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).logsf("1e-20").digits(3)
        '-1.00e-40'
        """
        return self._tails_at("x", x, upper=True, logarithm=True)
