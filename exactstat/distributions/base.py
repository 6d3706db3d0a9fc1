"""The one base for distributions.

A family declares its `_parameters`, and supplies its support, its density or pmf, its tails and
its moments. This base and its discrete and continuous kinds give all that users call,
and the verifier derives its targets from them. `beta.py` is a model of a new family.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.values import Values, titled
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import numeric
from exactstat.arith.reading.domains import Domain, read_whole
from exactstat.arith.reading.draws import read_rng, read_size
from exactstat.arith.reading.results import deliver, elementwise
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import (
    Condition,
    any_of,
    domain_of,
    finite_if,
    restricted,
    whole,
)
from exactstat.arith.tree.functions import (
    INFINITY,
    Operand,
    Real,
    add_all,
    as_node,
    as_real,
    as_value,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import Broadcasting
from exactstat.distributions.plots import plot_distribution

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

# Factorising the formula of a higher moment can take minutes.
_TIDY_ORDER = 4


def tidied(moment: Operand) -> Real:
    """A formula as a table would print it."""
    return as_real(bridge.tidied(as_node(moment))) if is_symbolic(moment) else plain(moment)


class Convention(NamedTuple):
    """How other software gives a family's parameters: their domains, and the law that they mean."""

    family: type[Distribution]
    parameters: Mapping[str, Domain]
    build: Callable[..., Any]


# By the prefix of its targets in the verifier, which is SciPy's name for it where there is one.
CONVENTIONS: dict[str, Convention] = {}


class Distribution(Broadcasting):
    """A law of one real variable. With a symbol among its parameters, each result is a formula."""

    def __init_subclass__(cls, tag: str = "", scipy: str = "") -> None:
        super().__init_subclass__(tag)
        if scipy:
            CONVENTIONS[scipy] = Convention(cls, cls._parameters, cls)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters by name, as the class takes them."""
        return self._named()

    def _named(self) -> dict[str, Any]:
        return dict(zip(self._parameters, self._arguments(), strict=True))

    def _support(self) -> tuple[Real, Real]:
        """Its two ends, which may be infinite."""
        raise NotImplementedError

    def _moment_about(self, centre: Real, order: int) -> Real:
        """E[(X - centre)^order], where it is finite. A family gives this or `_raw_moment`."""
        raw = [self._raw_moment(mpq(k)) for k in range(order + 1)]
        return add_all(choose(order, k) * x * power(-centre, order - k) for k, x in enumerate(raw))

    def _raw_moment(self, order: Real) -> Real:
        """E[X^order], where it is finite, for a whole order or a symbol."""
        return self._moment_about(mpq(0), int(numeric("k", order)))

    def _has_moment(self, order: Real) -> Condition:
        """Where the moment of this order is finite."""
        return True

    def _quantiles(self, q: Any, *, upper: bool) -> Any:
        raise NotImplementedError

    def _draws(self, count: int, rng: Any) -> Any:
        """A flat array of draws: quantiles of uniform ones, unless a family knows better."""
        return self._quantiles(rng.random(count), upper=False).floats()

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        """P(X <= x) inside the support by algorithms other than the usual one, each by its name."""
        return {}

    def _mass_at_infinity(self) -> Real:
        return mpq(0)

    def _axis_label(self) -> str:
        return "x"

    def _need_numbers(self, what: str) -> None:
        if self._symbolic:
            raise DomainError(f"{self!r} has free symbols: {what} needs numbers")

    def _summary(self, order: Real, formula: Callable[[], Real]) -> Value:
        """A formula in the moments up to `order`. It is infinite where the last of them is.

        But an odd moment that diverges in both tails does not exist.
        """
        if not is_symbolic(order):
            check_terms(int(order) ** 2, 20 * int(order), "this moment")
        converges = self._has_moment(order)
        exists: Condition = True
        if converges is not True and not as_value(self._support()[0]).is_finite:
            exists = any_of([converges, whole(order / 2)])
        if exists is False:
            raise DomainError(f"{self!r} has no moment of order {order}: both tails diverge")
        moment = INFINITY if converges is False else finite_if(formula(), converges)
        return restricted(moment, exists)

    def _central_moments(self, *orders: int) -> list[Real]:
        mean = plain(self._raw_moment(mpq(1)))
        return [tidied(self._moment_about(mean, order)) for order in orders]

    def _standardised(self, order: int, less: int) -> Any:
        def formula() -> Real:
            variance, central = self._central_moments(2, order)
            if not is_symbolic(variance) and not variance:
                raise DomainError(f"{self!r}: the variance is 0, so the shape is undefined")
            return central / power(variance, mpq(order, 2)) - less

        return bridge.closed(deliver(self._summary(mpq(order), formula), self._domain))

    def _moment_at(self, given: Any) -> Value:
        order = read_whole("k", given)
        if is_symbolic(order):
            return restricted(
                self._summary(order, partial(self._raw_moment, order)), domain_of(order)
            )
        tidy = tidied if order <= _TIDY_ORDER else plain
        return self._summary(order, lambda: tidy(self._raw_moment(order)))

    @overload
    def ppf(self, q: Number) -> Value: ...
    @overload
    def ppf(self, q: Numbers) -> Values: ...
    def ppf(self, q: Any) -> Any:
        """The quantile: the least x of the support with P(X <= x) >= q, or ∞ if there is none.

        Parameters
        ----------
        q : number or array
            From 0 to 1. A float is the decimal that it prints as.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Beta(2, 1).ppf("1/4"), xs.MNB(1, xs.PointMass("1/2")).ppf(0.9)
        (Value(1/2), Value(4))
        """
        return titled(self._quantiles(q, upper=False), "ppf")

    @overload
    def isf(self, q: Number) -> Value: ...
    @overload
    def isf(self, q: Numbers) -> Values: ...
    def isf(self, q: Any) -> Any:
        """The upper quantile: the least x of the support with P(X > x) <= q, or ∞.

        Parameters
        ----------
        q : number or array
            From 0 to 1. A float is the decimal that it prints as.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).isf("1e-30")
        Value(100)
        """
        return titled(self._quantiles(q, upper=True), "isf")

    @overload
    def moment(self, k: Number) -> Value: ...
    @overload
    def moment(self, k: Numbers) -> Values: ...
    @overload
    def moment(self, k: Expression) -> Any: ...
    @default_environment()
    def moment(self, k: Any) -> Any:
        """The raw moment E[X^k]. It is infinite where it diverges.

        An odd moment that diverges in both tails does not exist, and is a DomainError.

        Parameters
        ----------
        k : whole number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).moment([1, 2])
        Values([2, 6])
        """
        return titled(bridge.closed(elementwise(self._moment_at, self._domain, k=k)), "moment")

    @default_environment()
    def mean(self) -> Value:
        """The mean. It is infinite where it diverges.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Beta(2, 1).mean()
        Value(2/3)
        """
        return cast(Value, bridge.closed(deliver(self._moment_at(1), self._domain)))

    @default_environment()
    def var(self) -> Value:
        """The variance. It is infinite where the second moment is.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.Beta(2, 1).var()
        Value(1/18)
        """
        variance = self._summary(mpq(2), lambda: self._central_moments(2)[0])
        return cast(Value, bridge.closed(deliver(variance, self._domain)))

    @default_environment()
    def std(self) -> Value:
        """The standard deviation.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).std().expr
        sqrt(2)
        """
        root = self._summary(mpq(2), lambda: power(self._central_moments(2)[0], mpq(1, 2)))
        return cast(Value, bridge.closed(deliver(root, self._domain)))

    @default_environment()
    def skewness(self) -> Value:
        """The standardised third moment. It is infinite where the third moment is.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).skewness().expr
        3*sqrt(2)/2
        """
        return cast(Value, self._standardised(3, less=0))

    @default_environment()
    def kurtosis(self) -> Value:
        """The excess kurtosis. It is infinite where the fourth moment is.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).kurtosis()
        Value(13/2)
        """
        return cast(Value, self._standardised(4, less=3))

    @default_environment()
    def rvs(self, size: Any = None, rng: Any = None) -> NDArray[Any]:
        """Random draws. They are made in floats.

        Parameters
        ----------
        size : int or tuple of int, optional
        rng : int or numpy.random.Generator, optional
            A seed, or the generator to draw from.

        Returns
        -------
        numpy.ndarray
            Doubles, or for a discrete law int64. If a draw does not fit that, it holds Python
            integers, and `inf` for a wait that never ends.

        Examples
        --------
        >>> xs.Beta(2, 1).rvs((2, 3), rng=0).shape
        (2, 3)
        """
        self._need_numbers("sampling")
        shape = read_size(size)
        draws: NDArray[Any] = self._draws(math.prod(shape), read_rng(rng)).reshape(shape)
        return draws if shape else draws[()]

    @default_environment()
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the probabilities or the density.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> xs.Beta(2, 3).plot().get_ylabel()
        'density'
        """
        self._need_numbers("a plot")
        return cast("Axes", plot_distribution(self, ax))
