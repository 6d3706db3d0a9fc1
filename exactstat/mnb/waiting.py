"""Estimates of the mixing law from waiting times."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.arrays.positions import tabulate
from exactstat.arith.arrays.tables import Exact, Table
from exactstat.arith.enclosures.transforms import BinomialTransform, choose
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.interval import Interval, read_level
from exactstat.arith.reading.arguments import numeric, read_choice
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.domains import read_int, read_positive
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import elementwise
from exactstat.arith.storage import Stored
from exactstat.arith.tree.conditions import all_of, at_least, cases, equal, greater, restricted
from exactstat.arith.tree.functions import Real, add_all, binomial, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.mnb import fits
from exactstat.mnb.distribution import COUNTS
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

    Examples
    --------
    >>> import exactstat as xs
    >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
    >>> w.mixing_moment(range(1, 4))
    Values([1/2, 3/10, 1/5])
    >>> w.mixing_moment_stderr(2).digits(5), w.mixing_cdf("1/2", 3)
    ('0.24698', Value(1/2))
    """

    @default_environment()
    def __init__(
        self, values: Any, r: Any = 1, counts: Any = None, events: Any = None, count: str = "trials"
    ) -> None:
        self.count = read_choice("count", count, COUNTS)
        self.r = _read_r(r, count)
        self.tally = tally(values, self.r if count == "trials" else 0, counts, events)
        self.n = sum(self.tally.events) + sum(self.tally.censored)

    @classmethod
    @default_environment()
    def from_survivors(cls, survivors: Any, r: Any = 1) -> WaitingTimes:
        """The waiting times of one cohort, from how many were left after each trial.

        Parameters
        ----------
        survivors : array of whole numbers
            The size of the cohort, and then the numbers still waiting after 1, 2, … trials.
            They are counts, not percentages, as every error depends on the cohort's size.
        r : whole number
            The number of successes that was waited for.

        Returns
        -------
        WaitingTimes
            Those left at the end are censored there.

        Examples
        --------
        >>> import exactstat as xs
        >>> xs.WaitingTimes.from_survivors([1000, 631, 468])
        <WaitingTimes: 1000 observations, 468 censored, largest 2, r = 1>
        """
        values, counts, events = rows_of_survivors(survivors, read_int("r", r, 1))
        return cls(values, r, counts, events)

    @property
    def follow_up(self) -> int | None:
        """The last value that the data speak of, or None if the longest wait ended in an event."""
        return self.tally.values[-1] if self.tally.censored[-1] else None

    def _arguments(self) -> tuple[Any, ...]:
        values, events, censored = self.tally
        seen = [1] * len(values) + [0] * len(values)
        return values * 2, self.r, events + censored, seen, self.count

    def __repr__(self) -> str:
        count = ", count='failures'" if self.count == "failures" else ""
        return (
            f"<WaitingTimes: {self.n} observations, {sum(self.tally.censored)} censored, "
            f"largest {self.tally.values[-1]}, r = {self.r}{count}>"
        )

    @cached_property
    def _trials(self) -> Tally:
        """The data in trials, on which the unbiased estimators are defined."""
        r = fits.whole_r(self.r, "the unbiased estimators")
        return shifted(self.tally, r if self.count == "failures" else 0)

    def _check_follow_up(self, name: str, t: int) -> None:
        if self._trials.censored[-1] and t > (last := self._trials.values[-1]):
            rule = f"must be at most {last}, where follow-up ends with some still waiting"
            raise refusal(name, t, rule)

    def _read_t(self, name: str, given: Any, *, as_printed: bool = False) -> Real:
        t = read_moment_order(name, given, fits.whole_r(self.r, "the unbiased estimators"))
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

    @default_environment()
    def mixing_moment(self, t: Any, as_printed: bool = False) -> Any:
        """λ̂_t, the unbiased estimate of E[u^t], for t >= r. An array of t is one transform.

        `as_printed` follows the talk, which makes it 0 above the largest observation.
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

    @default_environment()
    def mixing_moment_cov(self, s: Any, t: Any) -> Any:
        """The estimated covariance of λ̂_s and λ̂_t: Greenwood's, under censoring."""
        covariance = self._moment_covariance(as_printed=False)
        return elementwise(lambda s, t: covariance(s=s, t=t), s=s, t=t)

    @default_environment()
    def mixing_moment_stderr(self, t: Any, as_printed: bool = False) -> Any:
        """The standard error of λ̂_t."""
        covariance = self._moment_covariance(as_printed)
        return elementwise(lambda t: covariance(t=t).sqrt(), t=t)

    @default_environment()
    def mixing_moment_interval(self, t: Any, level: Any = 0.95) -> Any:
        """λ̂_t ± z standard errors, an asymptotic confidence Interval; for several t, a list."""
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
        k, m = read_feller(fits.whole_r(self.r, "Feller's inversion"), theta, order)
        self._check_follow_up("order", m)
        estimate = ProductLimit(self._trials, m)
        return estimate, feller_weights([*estimate.values, m + 1], k, m, as_printed=as_printed)

    @default_environment()
    def mixing_cdf(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """F̂(θ), the unbiased estimate of Feller's inversion of that order, for r = 1.

        It need not lie in [0, 1]. `as_printed` follows the talk, which leaves out the first term.
        """

        def at(theta: Any, order: Any) -> mpq:
            estimate, h = self._feller(theta, order, as_printed)
            return estimate.mean(h)

        return elementwise(at, theta=theta, order=order)

    @default_environment()
    def mixing_cdf_stderr(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """The standard error of F̂(θ)."""

        def at(theta: Any, order: Any) -> Value:
            estimate, h = self._feller(theta, order, as_printed)
            return Value(estimate.covariance(h, h)).sqrt()

        return elementwise(at, theta=theta, order=order)

    def npmle(self, gap: Any = 1e-6) -> fits.NPMLE:
        """The best of all mixing laws, to within a proven `gap` in log-likelihood."""
        return fits.npmle(self.tally, self.r, gap, self.count)

    def fit_beta(self) -> fits.BetaFit:
        """The best Beta mixing law, or the limit of Beta laws where none is best.

        If r is None, it is estimated too.
        """
        return fits.fit_beta(self.tally, self.r, self.count)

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
        >>> import exactstat as xs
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
        return Comparison({label: x.tally for label, x in groups.items()}, first.r, first.count)
