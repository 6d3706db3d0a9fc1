"""The MNB distribution, as users call it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import (
    as_array,
    as_doubles,
    deliver,
    elementwise,
    held,
    is_array,
    numeric,
    read_choice,
    read_positive,
    read_probability,
    read_real,
    read_whole,
    required,
)
from exactstat.arith.conditions import all_of, domain_of, restricted
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.functions import Real, as_value, is_symbolic, plain
from exactstat.arith.reading import binary_twin
from exactstat.arith.storage import Stored
from exactstat.arith.tables import Listed
from exactstat.arith.value import Value
from exactstat.arith.values import Values
from exactstat.beta.unit_law import UnitLaw, described, read_law
from exactstat.mnb import summaries, theory
from exactstat.mnb.generating import mgf
from exactstat.mnb.plots import plot_distribution
from exactstat.mnb.positions import probabilities_at
from exactstat.mnb.posterior import posterior
from exactstat.mnb.probabilities import Failures
from exactstat.mnb.quantiles import Quantiles
from exactstat.mnb.sampling import draws
from exactstat.mnb.weights import estimable, read_feller, read_moment_order

COUNTS = ("trials", "failures")


class MNB(Stored, tag="MNB"):
    """The trials up to the r-th success, when the chance of success has the law `mixing`.

    `count="failures"` counts the failures alone, as SciPy, R and Stan do, and allows any r > 0.

    >>> import exactstat as xs
    >>> d = xs.MNB(3, xs.Beta(2, 3))
    >>> d.pmf(5), d.sf(10**12).digits(10)
    (Value(4/35), '7.200000000e-23')
    """

    @default_environment()
    def __init__(self, r: Any, mixing: Any, count: str = "trials") -> None:
        self.count = read_choice("count", count, COUNTS)
        self.mixing = read_law("mixing", mixing)
        size = read_positive("r", r)
        if count == "trials":
            try:
                size = required(size, domain_of(read_whole("r", r, 1)))
            except DomainError as error:
                raise DomainError(f"{error}; count='failures' takes any r > 0") from None
        self._domain = all_of([domain_of(size), self.mixing.domain])
        self.failures = Failures(size, self.mixing, whole_r=count == "trials")
        self.least: Real = size if count == "trials" else mpq(0)

    @property
    def r(self) -> Any:
        return held(self.failures.r)

    def _arguments(self) -> tuple[Any, ...]:
        return self.r, self.mixing, self.count

    def __eq__(self, other: object) -> bool:
        return self._arguments() == other._arguments() if isinstance(other, MNB) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.mixing, self.count))

    def __repr__(self) -> str:
        count = ", count='failures'" if self.count == "failures" else ""
        return f"MNB({described(self.r)}, {self.mixing!r}{count})"

    @default_environment()
    def _probability(self, name: str, y: Any, *, logarithm: bool = False) -> Any:
        return probabilities_at(
            self.failures, self.least, name, y, self._domain, logarithm=logarithm
        )

    def pmf(self, y: Any) -> Any:
        """P(Y = y)."""
        return self._probability("pmf", y)

    def cdf(self, y: Any) -> Any:
        """P(Y <= y)."""
        return self._probability("cdf", y)

    def sf(self, y: Any) -> Any:
        """P(Y > y)."""
        return self._probability("sf", y)

    def logpmf(self, y: Any) -> Any:
        """log P(Y = y)."""
        return self._probability("pmf", y, logarithm=True)

    def logcdf(self, y: Any) -> Any:
        """log P(Y <= y)."""
        return self._probability("cdf", y, logarithm=True)

    def logsf(self, y: Any) -> Any:
        """log P(Y > y)."""
        return self._probability("sf", y, logarithm=True)

    def _numeric(self, what: str) -> Failures:
        if self.failures.symbolic:
            raise DomainError(f"{self!r} has free symbols: {what} needs numbers")
        return self.failures

    @default_environment()
    def _quantile(self, q: Any, *, upper: bool) -> Any:
        search = Quantiles(self._numeric("a quantile"))

        def at(given: Any) -> Real:
            level = numeric("q", read_probability("q", given, position=True))
            level = plain(1 - level) if upper else level
            if (binary := binary_twin(given)) is None:
                return self.least + search.at(level)
            return self.least + search.of_float(level, 1 - binary if upper else binary)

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
        ys = [at(left[-1 - k]) if k < 0 else self.least + k for k in distinct.tolist()]
        return Values.of(Listed(list(map(as_value, ys))), picks.reshape(levels.shape))

    def ppf(self, q: Any) -> Any:
        """The least y of the support with P(Y <= y) >= q, or infinity if there is none."""
        return self._quantile(q, upper=False)

    def isf(self, q: Any) -> Any:
        """The least y of the support with P(Y > y) <= q, or infinity if there is none."""
        return self._quantile(q, upper=True)

    @default_environment()
    def mgf(self, t: Any) -> Any:
        """E[exp(tY)]. For t > 0 it exists only if the mixing law stays away from 0."""

        def at(given: Any) -> Value:
            t = read_real("t", given)
            return restricted(mgf(self.failures, self.least, t), domain_of(t))

        return elementwise(at, self._domain, t=t)

    @default_environment()
    def moment(self, k: Any) -> Any:
        """E[Y^k], for a whole k. It is infinite where λ_{-k} is."""

        def at(given: Any) -> Value:
            order = read_whole("k", given)
            if is_symbolic(order):
                formula = summaries.raw_moment_formula(self.failures, self.least, order)
                return restricted(formula, domain_of(order))
            return summaries.raw_moment(self.failures, self.least, int(order))

        return elementwise(at, self._domain, k=k)

    def mean(self) -> Any:
        """E[Y]. It is infinite where λ_{-1} is."""
        return self.moment(1)

    @default_environment()
    def var(self) -> Any:
        """The variance. It is infinite where λ_{-2} is."""
        return deliver(summaries.variance(self.failures), self._domain)

    @default_environment()
    def std(self) -> Any:
        """The standard deviation."""
        return deliver(summaries.standard_deviation(self.failures), self._domain)

    @default_environment()
    def skewness(self) -> Any:
        """The standardised third moment. It is infinite where λ_{-3} is."""
        return deliver(summaries.standardised(self.failures, 3), self._domain)

    @default_environment()
    def kurtosis(self) -> Any:
        """The excess kurtosis. It is infinite where λ_{-4} is."""
        return deliver(summaries.standardised(self.failures, 4, less=3), self._domain)

    @default_environment()
    def rvs(self, size: Any = None, rng: Any = None) -> Any:
        """Random draws, as a NumPy array. `rng` is a seed or a NumPy Generator.

        The array is int64 if every draw fits. Otherwise it holds Python integers, and `inf`
        for a wait that never ends.
        """
        return draws(self._numeric("sampling"), int(self.least), size, rng)

    @default_environment()
    def plot(self, ax: Any = None) -> Any:
        """Draw the probabilities, and return the Axes."""
        self._numeric("a plot")
        return plot_distribution(self, ax)

    @default_environment()
    def posterior(self, y: Any, event: Any = True) -> UnitLaw:
        """One subject's mixing law, exactly, after it has waited y.

        Parameters
        ----------
        y : whole number or symbol
            The wait, in trials or failures, as the distribution counts it.
        event : bool
            True gives the law of u given Y = y, and False that given Y > y.

        Returns
        -------
        A mixing law

        Examples
        --------
        >>> import exactstat as xs
        >>> d = xs.MNB(1, xs.Beta(2, 3))
        >>> d.posterior(4), d.posterior(4, event=False)
        (Beta(3, 6), Beta(2, 7))
        """
        return posterior(self, y, event)

    @default_environment()
    def sampling_cov(self, s: Any, t: Any) -> Any:
        """C_st: n times the covariance of λ̂_s and λ̂_t from n observations of this law."""
        r = read_whole("r", self.r, 1)

        def at(s: Any, t: Any) -> Real:
            orders = read_moment_order("s", s, r), read_moment_order("t", t, r)
            return restricted(
                theory.sampling_cov(self.failures, *orders), all_of(estimable(x, r) for x in orders)
            )

        return elementwise(at, all_of([self._domain, domain_of(r)]), s=s, t=t)

    @default_environment()
    def _feller(self, function: Callable[..., Real], theta: Any, order: Any) -> Any:
        x = self.failures
        return elementwise(
            lambda theta, order: function(x, *read_feller(x.r, theta, order)),
            self._domain,
            theta=theta,
            order=order,
        )

    def feller_cdf(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """F_m(θ), Feller's inversion of order m of the mixing law, for r = 1: the mean of F̂."""
        return self._feller(partial(theory.feller_cdf, as_printed=as_printed), theta, order)

    def feller_var(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """V_m(θ): n times the variance of F̂ from n observations of this law."""
        return self._feller(partial(theory.feller_var, as_printed=as_printed), theta, order)
