"""Estimates of the mixing law from waiting times."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, overload

from gmpy2 import mpq, mpz

from exactstat.arith.arrays.positions import tabulate
from exactstat.arith.arrays.tables import Exact, Table
from exactstat.arith.arrays.values import Values
from exactstat.arith.enclosures.transforms import BinomialTransform, choose
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.interval import Interval, read_level
from exactstat.arith.reading.arguments import numeric, read_choice
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.domains import read_int, read_positive
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.conditions import all_of, at_least, cases, equal, greater, restricted
from exactstat.arith.tree.functions import Real, add_all, binomial, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.mnb.distribution import COUNTS
from exactstat.mnb.fits.fitting import fit_beta, npmle, whole_r
from exactstat.mnb.fits.results import NPMLE, BetaFit
from exactstat.mnb.inference.groups import Comparison
from exactstat.mnb.normal import score_interval
from exactstat.mnb.product_limit import ProductLimit
from exactstat.mnb.sample import Tally, rows_of_survivors, shifted, tally
from exactstat.mnb.weights import (
    estimable,
    feller_weights,
    moment_weight_range,
    moment_weights,
    read_feller,
    read_moment_order,
)


def _read_r(r: Any, count: str) -> Any:
    """An int if it is whole, and otherwise a fraction or None, which need counts of failures."""
    if count == "trials":
        try:
            return read_int("r", r, 1)
        except DomainError as error:
            hint = "count='failures' takes any r > 0, or None to have it estimated"
            raise DomainError(f"{error}; {hint}") from None
    if r is None:
        return None
    size = numeric("r", read_positive("r", r, position=True))
    if not isinstance(size, mpq):
        raise refusal("r", r, "must be a fraction or a decimal")
    return int(size) if size.is_integer() else size


class WaitingTimes(Stored, tag="WaitingTimes"):
    """Observed waits for the r-th success, from which a mixing law is estimated.

    Parameters
    ----------
    values : array of whole numbers
        The waits.
    r : number or None
        The number of successes that was waited for. It is whole for trials. For failures it is
        any positive number, or None, and then `fit_beta` estimates it.
    counts : array of whole numbers, optional
        How often each value was seen.
    events : array, optional
        1 where the event came at the value, and 0 where it came later.
    count : {"trials", "failures"}
        Whether a value counts all the trials, or the failures alone.

    Attributes
    ----------
    n : int
        The number of waits, censored ones included.
    r, count
        As they were given.

    Examples
    --------
    >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
    >>> w.mixing_moment(range(1, 4))
    Values([1/2, 3/10, 1/5])
    >>> w.mixing_moment_stderr(2).digits(5), w.mixing_cdf("1/2", 3)
    ('0.24698', Value(1/2))
    """

    @default_environment()
    def __init__(
        self,
        values: Numbers,
        r: Number | None = 1,
        counts: Numbers | None = None,
        events: Numbers | None = None,
        count: str = "trials",
    ) -> None:
        self.count = read_choice("count", count, COUNTS)
        self.r = _read_r(r, count)
        self._tally = tally(values, self.r if count == "trials" else 0, counts, events)
        self.n: int = sum(self._tally.events) + sum(self._tally.censored)

    @classmethod
    @default_environment()
    def from_survivors(cls, survivors: Numbers, r: Number = 1) -> WaitingTimes:
        """The waiting times of one cohort, from how many were left after each trial.

        Parameters
        ----------
        survivors : array of whole numbers
            The size of the cohort, and then the numbers still waiting after 1, 2, … trials.
            They are counts, not percentages, as every error depends on the cohort's size.
            If a Series has numbers or dates for labels, they must run in order, with no gap.
        r : whole number
            The number of successes that was waited for.

        Returns
        -------
        WaitingTimes
            Those left at the end are censored there.

        Examples
        --------
        >>> xs.WaitingTimes.from_survivors([1000, 631, 468])
        <WaitingTimes: 1000 observations, 468 censored, largest 2, r = 1>
        """
        values, counts, events = rows_of_survivors(survivors, read_int("r", r, 1))
        return cls(values, r, counts, events)

    @property
    def follow_up(self) -> int | None:
        """The last value that the data speak of, if some were still waiting there.

        Returns
        -------
        int or None
            None if the longest wait ended in an event.

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.follow_up
        3
        """
        return self._tally.values[-1] if self._tally.censored[-1] else None

    def _arguments(self) -> tuple[Any, ...]:
        values, events, censored = self._tally
        seen = [1] * len(values) + [0] * len(values)
        return values * 2, self.r, events + censored, seen, self.count

    def __repr__(self) -> str:
        count = ", count='failures'" if self.count == "failures" else ""
        return (
            f"<WaitingTimes: {self.n} observations, {sum(self._tally.censored)} censored, "
            f"largest {self._tally.values[-1]}, r = {self.r}{count}>"
        )

    @cached_property
    def _trials(self) -> Tally:
        """The data in trials, on which the unbiased estimators are defined."""
        r = whole_r(self.r, "the unbiased estimators")
        return shifted(self._tally, r if self.count == "failures" else 0)

    def _check_follow_up(self, name: str, t: int) -> None:
        if self._trials.censored[-1] and t > (last := self._trials.values[-1]):
            rule = f"must be at most {last}, where follow-up ends with some still waiting"
            raise refusal(name, t, rule)

    def _read_t(self, name: str, given: Any, *, as_printed: bool = False) -> Real:
        t = read_moment_order(name, given, whole_r(self.r, "the unbiased estimators"))
        if not is_symbolic(t) and t and not as_printed:
            self._check_follow_up(name, int(t))
        return t

    def _coefficients(self, horizon: int) -> dict[int, mpq]:
        """p̂_y = π̂_y/C(y-1, r-1), by y - r."""
        estimate = ProductLimit(self._trials, horizon)
        return {
            y - self.r: mass / choose(y - 1, self.r - 1) if self.r > 1 else mass
            for y, mass in zip(estimate.values, estimate.masses, strict=False)
        }

    def _moment(self, t: Real, *, as_printed: bool) -> Value:
        largest = self._trials.values[-1]
        if is_symbolic(t):
            terms = self._coefficients(largest).items()
            formula = add_all((-1) ** (k % 2) * p * binomial(t - self.r, k) for k, p in terms)
            inside = all_of([greater(t, 0), not as_printed or at_least(largest, t)])
            followed = bool(as_printed) or self.follow_up is None or at_least(largest, t)
            formula = cases((formula, inside), (1, equal(t, 0)), (0, bool(as_printed)))
            return restricted(formula, all_of([estimable(t, self.r), followed]))
        if not t or (as_printed and t > largest):
            return Value(not t)
        return Value(BinomialTransform(self._coefficients(int(t))).at(int(t) - self.r))

    def _moment_table(self, span: range, *, as_printed: bool) -> Table:
        r = self.r
        stop = min(span.stop, self._trials.values[-1] + 1) if as_printed else span.stop

        def together() -> list[mpq]:
            inside = range(max(span.start, r) - r, stop - r)
            moments = BinomialTransform(self._coefficients(stop - 1)).over(inside) if inside else []
            # Orders between 0 and r only fill the gap: `_read_t` lets none be picked.
            table = [mpq(1)] * (min(r, span.stop) - span.start) + moments
            return table + [mpq(0)] * (len(span) - len(table))

        at = partial(self._moment, as_printed=as_printed)
        return Exact(len(span), lambda i: at(mpq(span[i])), together)

    @overload
    def mixing_moment(self, t: Number, as_printed: bool = False) -> Value: ...
    @overload
    def mixing_moment(self, t: Numbers, as_printed: bool = False) -> Values: ...
    @overload
    def mixing_moment(self, t: Expression, as_printed: bool = False) -> Any: ...
    @default_environment()
    def mixing_moment(self, t: Any, as_printed: bool = False) -> Any:
        """λ̂_t, the unbiased estimate of E[u^t]. It need not lie in [0, 1].

        Parameters
        ----------
        t : whole number, array or symbol
            The order: 0, or from r to the end of follow-up.
        as_printed : bool
            Follow the talk, which makes the estimate 0 above the largest observation.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_moment(range(1, 4))
        Values([1/2, 3/10, 1/5])
        """
        return tabulate(
            "t",
            t,
            partial(self._read_t, as_printed=as_printed),
            partial(self._moment, as_printed=as_printed),
            partial(self._moment_table, as_printed=as_printed),
        )

    def _moment_covariance(self, as_printed: bool) -> Callable[..., Value]:
        """A function of one order or two, which shares the estimate of π between its calls."""
        estimates: dict[int, ProductLimit] = {}

        def covariance(**given: Any) -> Value:
            orders = [
                int(numeric(name, self._read_t(name, order, as_printed=as_printed)))
                for name, order in given.items()
            ]
            if not min(orders) or (as_printed and max(orders) > self._trials.values[-1]):
                return Value(0)
            horizon = 1 << max(orders).bit_length()
            if horizon not in estimates:
                estimates[horizon] = ProductLimit(self._trials, horizon)
            estimate = estimates[horizon]
            rows = [[*moment_weights(estimate.values, self.r, t), mpq(0)] for t in orders]
            return Value(estimate.covariance(rows[0], rows[-1]))

        return covariance

    @overload
    def mixing_moment_cov(self, s: Number, t: Number) -> Value: ...
    @overload
    def mixing_moment_cov(self, s: Number | Numbers, t: Number | Numbers) -> Values: ...
    @default_environment()
    def mixing_moment_cov(self, s: Any, t: Any) -> Any:
        """The estimated covariance of λ̂_s and λ̂_t: Greenwood's, under censoring.

        Parameters
        ----------
        s, t : whole number or array
            The orders.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_moment_cov(1, 2)
        Value(7/200)
        """
        covariance = self._moment_covariance(as_printed=False)
        return elementwise(lambda s, t: covariance(s=s, t=t), s=s, t=t)

    @overload
    def mixing_moment_stderr(self, t: Number, as_printed: bool = False) -> Value: ...
    @overload
    def mixing_moment_stderr(self, t: Numbers, as_printed: bool = False) -> Values: ...
    @default_environment()
    def mixing_moment_stderr(self, t: Any, as_printed: bool = False) -> Any:
        """The standard error of λ̂_t.

        Parameters
        ----------
        t : whole number or array
            The order.
        as_printed : bool
            As for `mixing_moment`.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_moment_stderr(2).digits(5)
        '0.24698'
        """
        covariance = self._moment_covariance(as_printed)
        return elementwise(lambda t: covariance(t=t).sqrt(), t=t)

    @overload
    def mixing_moment_interval(self, t: Number, level: Number = 0.95) -> Interval: ...
    @overload
    def mixing_moment_interval(self, t: Numbers, level: Number = 0.95) -> list[Interval]: ...
    @default_environment()
    def mixing_moment_interval(self, t: Any, level: Any = 0.95) -> Any:
        """A score interval for E[u^t], which is Wilson's for t = r.

        It allows for waits that could have occurred and did not, so it covers where few waits end
        by t. It is not cut to [0, 1].

        Parameters
        ----------
        t : whole number or array
            The order.
        level : number
            The asymptotic coverage.

        Returns
        -------
        Interval, or a list of them

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_moment_interval(1)
        Interval(low=0.23659..., high=0.76340..., slack=...)
        """
        if is_array(t):
            return [self.mixing_moment_interval(order, level) for order in listed("t", t)]
        share = read_level(level)
        order = int(numeric("t", self._read_t("t", t)))
        if not order:
            return Interval(1.0, 1.0, 0.0)
        estimate = ProductLimit(self._trials, order)
        g = [*moment_weights(estimate.values, self.r, order), mpq(0)]
        n = estimate.followed(min(order, self._trials.values[-1]))
        extremes = moment_weight_range(self.r, order)
        return score_interval(estimate.mean(g), estimate.covariance(g, g), n, extremes, share)

    def _feller(self, theta: Any, order: Any, as_printed: bool) -> tuple[ProductLimit, list[mpz]]:
        k, m = read_feller(whole_r(self.r, "Feller's inversion"), theta, order)
        self._check_follow_up("order", m)
        estimate = ProductLimit(self._trials, m)
        return estimate, feller_weights([*estimate.values, m + 1], k, m, as_printed=as_printed)

    @overload
    def mixing_cdf(self, theta: Number, order: Number, as_printed: bool = False) -> Value: ...
    @overload
    def mixing_cdf(
        self, theta: Number | Numbers, order: Number | Numbers, as_printed: bool = False
    ) -> Values: ...
    @default_environment()
    def mixing_cdf(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """F̂(θ), the unbiased estimate of Feller's inversion of the mixing law, for r = 1.

        It need not lie in [0, 1].

        Parameters
        ----------
        theta : number or array
            From 0 to 1.
        order : whole number or array
            The order m of the inversion, at most the end of follow-up.
        as_printed : bool
            Follow the talk, which leaves out the first term.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_cdf("1/2", 3)
        Value(1/2)
        """

        def at(theta: Any, order: Any) -> mpq:
            estimate, h = self._feller(theta, order, as_printed)
            return estimate.mean(h)

        return elementwise(at, theta=theta, order=order)

    @overload
    def mixing_cdf_stderr(
        self, theta: Number, order: Number, as_printed: bool = False
    ) -> Value: ...
    @overload
    def mixing_cdf_stderr(
        self, theta: Number | Numbers, order: Number | Numbers, as_printed: bool = False
    ) -> Values: ...
    @default_environment()
    def mixing_cdf_stderr(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """The standard error of F̂(θ).

        Parameters
        ----------
        theta, order, as_printed
            As for `mixing_cdf`.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
        >>> w.mixing_cdf_stderr("1/2", 3).digits(3)
        '0.292'
        """

        def at(theta: Any, order: Any) -> Value:
            estimate, h = self._feller(theta, order, as_printed)
            return Value(estimate.covariance(h, h)).sqrt()

        return elementwise(at, theta=theta, order=order)

    def npmle(self, gap: Number = 1e-6) -> NPMLE:
        """The nonparametric maximum likelihood estimate: the best of all mixing laws.

        Parameters
        ----------
        gap : number
            No law's log-likelihood will be more than this above the fit's. That is proven.

        Returns
        -------
        NPMLE

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> w.npmle().loglik.digits(7)
        '-1401.369'
        """
        return npmle(self._tally, self.r, gap, self.count)

    def fit_beta(self) -> BetaFit:
        """The maximum likelihood Beta mixing law. If r is None, it is estimated too.

        Returns
        -------
        BetaFit
            Where no Beta law is best, it holds their limit, and its `note` says why.

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> w.fit_beta()
        <BetaFit: alpha 0.7...>
        """
        return fit_beta(self._tally, self.r, self.count)

    @staticmethod
    @default_environment(scipy=True)
    def compare(groups: Mapping[Any, WaitingTimes]) -> Comparison:
        """Test whether groups have the same law of waiting times.

        Parameters
        ----------
        groups : dict
            The WaitingTimes of two or more groups, by label, all with the same `r` and `count`.

        Returns
        -------
        Comparison
            The log-rank test, with `.likelihood_ratio` for the Beta fits, and `.plot()`.

        Examples
        --------
        >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
        >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
        >>> xs.WaitingTimes.compare({"old": old, "new": new}).pvalue
        0.00...
        """
        if not isinstance(groups, Mapping) or len(groups) < 2:
            raise refusal("groups", groups, "must be a dict of two or more WaitingTimes, by label")
        first = next(iter(groups.values()))
        for label, sample in groups.items():
            name = f"groups[{shown(label)}]"
            if not isinstance(sample, WaitingTimes):
                raise refusal(name, sample, "must be a WaitingTimes")
            if (sample.r, sample.count) != (first.r, first.count):
                raise DomainError(
                    f"{name} has r = {sample.r} and counts {sample.count}: it must match the "
                    f"first group, which has r = {first.r} and counts {first.count}"
                )
        return Comparison({label: x._tally for label, x in groups.items()}, first.r, first.count)
