"""Estimates of the mixing law from waiting times."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.arguments import (
    elementwise,
    is_array,
    listed,
    numeric,
    read_int,
)
from exactstat.arith.conditions import all_of, at_least, cases, equal, greater, restricted
from exactstat.arith.functions import Real, add_all, binomial, is_symbolic
from exactstat.arith.interval import outward, read_level
from exactstat.arith.positions import tabulate
from exactstat.arith.reading import refusal
from exactstat.arith.storage import Stored
from exactstat.arith.tables import Exact, Table
from exactstat.arith.transforms import BinomialTransform, choose
from exactstat.arith.value import Value
from exactstat.mnb import fits
from exactstat.mnb.normal import two_sided_quantile
from exactstat.mnb.product_limit import ProductLimit
from exactstat.mnb.sample import tally
from exactstat.mnb.weights import (
    estimable,
    feller_weights,
    moment_weights,
    read_feller,
    read_moment_order,
)


class WaitingTimes(Stored, tag="WaitingTimes"):
    """Observed numbers of trials up to the r-th success.

    `counts` says how often each value was seen. `events` is 1 where the event came at the value,
    and 0 where it came later.

    >>> import exactstat as xs
    >>> w = xs.WaitingTimes([1, 2, 3, 3], counts=[5, 2, 1, 2], events=[1, 1, 1, 0])
    >>> w.mixing_moment(range(1, 4))
    Values([1/2, 3/10, 1/5])
    >>> w.mixing_moment_stderr(2).digits(5), w.mixing_cdf("1/2", 3)
    ('0.24698', Value(1/2))
    """

    def __init__(self, values: Any, r: Any = 1, counts: Any = None, events: Any = None) -> None:
        self.r = read_int("r", r, 1)
        self.tally = tally(values, self.r, counts, events)
        self.n = sum(self.tally.events) + sum(self.tally.censored)

    @property
    def follow_up(self) -> int | None:
        """The last t that the data speak of, or None if the longest wait ended in an event."""
        return self.tally.values[-1] if self.tally.censored[-1] else None

    def _arguments(self) -> tuple[Any, ...]:
        values, events, censored = self.tally
        return values * 2, self.r, events + censored, [1] * len(values) + [0] * len(values)

    def __repr__(self) -> str:
        return (
            f"<WaitingTimes: {self.n} observations, {sum(self.tally.censored)} censored, "
            f"largest {self.tally.values[-1]}, r = {self.r}>"
        )

    def _check_follow_up(self, name: str, t: int) -> None:
        if self.follow_up is not None and t > self.follow_up:
            rule = f"must be at most {self.follow_up}, where follow-up ends with some still waiting"
            raise refusal(name, t, rule)

    def _read_t(self, name: str, given: Any, *, as_printed: bool = False) -> Real:
        t = read_moment_order(name, given, self.r)
        if not is_symbolic(t) and t and not as_printed:
            self._check_follow_up(name, int(t))
        return t

    def _coefficients(self, horizon: int) -> dict[int, mpq]:
        """p̂_y = π̂_y/C(y-1, r-1), by y - r."""
        estimate = ProductLimit(self.tally, horizon)
        return {
            y - self.r: mass / choose(y - 1, self.r - 1) if self.r > 1 else mass
            for y, mass in zip(estimate.values, estimate.masses, strict=False)
        }

    def _moment(self, t: Real, *, as_printed: bool) -> Value:
        largest = self.tally.values[-1]
        if is_symbolic(t):
            terms = self._coefficients(largest).items()
            formula = add_all((-1) ** (k % 2) * p * binomial(t - self.r, k) for k, p in terms)
            inside = all_of([greater(t, 0), not as_printed or at_least(largest, t)])
            followed = bool(as_printed) or self.follow_up is None or at_least(self.follow_up, t)
            formula = cases((formula, inside), (1, equal(t, 0)), (0, bool(as_printed)))
            return restricted(formula, all_of([estimable(t, self.r), followed]))
        if not t or (as_printed and t > largest):
            return Value(not t)
        return Value(BinomialTransform(self._coefficients(int(t))).at(int(t) - self.r))

    def _moment_table(self, span: range, *, as_printed: bool) -> Table:
        r = self.r
        stop = min(span.stop, self.tally.values[-1] + 1) if as_printed else span.stop

        def together() -> list[mpq]:
            inside = range(max(span.start, r) - r, stop - r)
            moments = BinomialTransform(self._coefficients(stop - 1)).over(inside) if inside else []
            # Orders between 0 and r only fill the gap: `_read_t` lets none be picked.
            table = [mpq(1)] * (min(r, span.stop) - span.start) + moments
            return table + [mpq(0)] * (len(span) - len(table))

        at = partial(self._moment, as_printed=as_printed)
        return Exact(len(span), lambda i: at(mpq(span[i])), together)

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
            if not min(orders) or (as_printed and max(orders) > self.tally.values[-1]):
                return Value(0)
            horizon = 1 << max(orders).bit_length()
            if horizon not in estimates:
                estimates[horizon] = ProductLimit(self.tally, horizon)
            estimate = estimates[horizon]
            rows = [[*moment_weights(estimate.values, self.r, t), mpq(0)] for t in orders]
            return Value(estimate.covariance(rows[0], rows[-1]))

        return covariance

    def mixing_moment_cov(self, s: Any, t: Any) -> Any:
        """The estimated covariance of λ̂_s and λ̂_t: Greenwood's, under censoring."""
        covariance = self._moment_covariance(as_printed=False)
        return elementwise(lambda s, t: covariance(s=s, t=t), s=s, t=t)

    def mixing_moment_stderr(self, t: Any, as_printed: bool = False) -> Any:
        """The standard error of λ̂_t."""
        covariance = self._moment_covariance(as_printed)
        return elementwise(lambda t: covariance(t=t).sqrt(), t=t)

    def mixing_moment_interval(self, t: Any, level: Any = 0.95) -> Any:
        """λ̂_t ± z standard errors, an asymptotic confidence Interval; for several t, a list."""
        if is_array(t):
            return [self.mixing_moment_interval(order, level) for order in listed("t", t)]
        share = read_level(level)
        errors = self.mixing_moment_stderr(t).bounds(20)
        least, most = (
            z * error for z, error in zip(two_sided_quantile(share), errors, strict=True)
        )
        estimate = self.mixing_moment(t).rational()
        return outward((estimate - most, estimate - least), (estimate + least, estimate + most))

    def _feller(self, theta: Any, order: Any, as_printed: bool) -> tuple[ProductLimit, list[mpz]]:
        k, m = read_feller(self.r, theta, order)
        self._check_follow_up("order", m)
        estimate = ProductLimit(self.tally, m)
        return estimate, feller_weights([*estimate.values, m + 1], k, m, as_printed=as_printed)

    def mixing_cdf(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """F̂(θ), the unbiased estimate of Feller's inversion of that order, for r = 1.

        It need not lie in [0, 1]. `as_printed` follows the talk, which leaves out the first term.
        """

        def at(theta: Any, order: Any) -> mpq:
            estimate, h = self._feller(theta, order, as_printed)
            return estimate.mean(h)

        return elementwise(at, theta=theta, order=order)

    def mixing_cdf_stderr(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """The standard error of F̂(θ)."""

        def at(theta: Any, order: Any) -> Value:
            estimate, h = self._feller(theta, order, as_printed)
            return Value(estimate.covariance(h, h)).sqrt()

        return elementwise(at, theta=theta, order=order)

    def npmle(self, gap: Any = 1e-6) -> fits.NPMLE:
        """The best of all mixing laws, to within a proven `gap` in log-likelihood."""
        return fits.npmle(self.tally, self.r, gap)

    def fit_beta(self) -> fits.BetaFit:
        """The best Beta mixing law, or the limit of Beta laws where none is best."""
        return fits.fit_beta(self.tally, self.r)
