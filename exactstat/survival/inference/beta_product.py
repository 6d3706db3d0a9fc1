"""One group's confidence intervals, by the beta product of Fay, Brittain and Proschan (2013).

The upper end for S(t) is a quantile of Π Beta(n - d + 1, d) over the event times so far, with d
events among n at risk. The lower end allows for one more event, with a factor Beta(m, 1) for the
m now at risk. Each law is replaced by the Beta law with its first two moments. With no censoring
that is no approximation, and the interval is Clopper and Pearson's.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from scipy import special

from exactstat.arith.arrays.tables import Table
from exactstat.arith.tree.functions import Real
from exactstat.survival.inference.standard_errors import MixtureErrors, WidenedErrors
from exactstat.survival.product_limit import step_table
from exactstat.survival.sample import Sample


def _quantile(log_mean: Any, squared_cv: Any, tail: float, *, upper: bool) -> Any:
    """A quantile of the Beta law with this mean and squared coefficient of variation."""
    mean, rest = np.exp(log_mean), -np.expm1(log_mean)
    varies = (squared_cv > 0) & (mean > 1e-280) & (rest > 0)
    size = np.maximum(rest / np.where(varies, mean * squared_cv, 1) - 1, 1e-9)
    inverse = special.betainccinv if upper else special.betaincinv
    return np.where(varies, inverse(mean * size, rest * size, tail), mean)


def _factors(d: Any, n: Any) -> tuple[Any, Any]:
    """log E[B] and log(E[B²]/E[B]²), for B of the law Beta(n - d + 1, d)."""
    return np.log1p(-d / (n + 1.0)), np.log1p(d / (n - d + 1.0) / (n + 2.0))


def _area_moments(widths: Any, log_means: Any, log_spreads: Any) -> tuple[float, float]:
    """The mean and variance of the area under a product of independent factors.

    Each factor starts to count at the left of its own width. The variance is the sum of those
    of the martingale's steps, one for each factor.
    """
    later = (widths * np.exp(log_means.cumsum()))[::-1].cumsum()[::-1]
    steps = np.exp(log_spreads.cumsum() - log_spreads) * np.expm1(log_spreads)
    return float(later[0]), float(steps @ later**2)


class BetaProduct:
    """A state of the curve is the number of the sample's times that have passed, with its m."""

    def __init__(self, sample: Sample, i: int) -> None:
        self._sample, self._i = sample, i
        self._events, self._at_risk = sample.events[i], sample.at_risk[i]
        (self._rows,) = self._events.nonzero()
        self._steps = _factors(self._events[self._rows], self._at_risk[self._rows])
        self._log_means, self._log_spreads = (np.append(0, x.cumsum()) for x in self._steps)
        # With delayed entry the risk set may once have been smaller, and an event that was missed
        # then would count for more. The chances to miss one are the events of the linked groups.
        (self._chances,) = sample.linked_events(i).nonzero()
        self._fewest = np.minimum.accumulate(np.append(np.inf, self._at_risk[self._chances]))

    def _between(self, passed: Any) -> Any:
        """m just after some times have passed."""
        last = len(self._at_risk) - 1
        now = np.where(passed > last, 0, self._at_risk[np.minimum(passed, last)])
        return np.minimum(now, self._fewest[self._chances.searchsorted(passed)])

    def _state(self, t: Real) -> tuple[int, float]:
        """At the origin, m is infinite: nothing can have been missed."""
        times = self._sample.times
        passed = times.count_up_to(t)
        if t <= self._sample.origin and not self._chances.searchsorted(passed):
            return passed, math.inf
        if not passed or times[passed - 1] != t:
            return passed, float(self._between(passed))
        left = self._at_risk[passed - 1] - self._events[passed - 1]
        return passed, float(min(left, self._fewest[self._chances.searchsorted(passed)]))

    def _lower(self, passed: Any, m: Any, tail: float) -> Any:
        steps, size = self._rows.searchsorted(passed), np.maximum(m, 1)
        log_mean = self._log_means[steps] - np.log1p(1 / size)
        spread = np.expm1(self._log_spreads[steps] + np.log1p(1 / size / (size + 2)))
        return np.where(np.greater(m, 0), _quantile(log_mean, spread, tail, upper=False), 0.0)

    def _upper(self, passed: Any, tail: float) -> Any:
        steps = self._rows.searchsorted(passed)
        spread = np.expm1(self._log_spreads[steps])
        return _quantile(self._log_means[steps], spread, tail, upper=True)

    def ends(self, times: list[Real], tail: float) -> tuple[Any, Any]:
        passed, m = map(np.array, zip(*map(self._state, times), strict=True))
        return self._lower(passed, m, tail), self._upper(passed, tail)

    def band(self, times: Any, tail: float) -> tuple[Any, Any]:
        """The two ends just after each of some times, which are floats."""
        passed = self._sample.times.near.searchsorted(times, "right")
        return self._lower(passed, self._between(passed), tail), self._upper(passed, tail)

    def median_ends(self, tail: float) -> tuple[float, float]:
        """Where each end of the band first reaches one half."""
        starts = np.concatenate([[0], self._sample.times.near, [np.inf]])
        first = int((self._at_risk > 0).argmax())
        if self._sample.entered is not None and len(self._chances):
            first = max(first, int(self._chances[0]))
        states = range(len(starts) - 1)
        low = bisect_left(
            states, True, first, key=lambda n: self._lower(n, self._between(n), tail) <= 0.5
        )
        high = bisect_left(states, True, key=lambda n: self._upper(n, tail) < 0.5)
        return float(starts[low] if low > first else self._sample.origin), float(starts[high])

    def area_ends(self, t: float, tail: float) -> tuple[float, float]:
        """The ends for the area up to t. The one more event comes where it takes the most away."""
        sample, origin = self._sample, float(self._sample.origin)
        if t <= origin:
            return t, t
        near = sample.times.near
        chances = self._chances[: self._chances.searchsorted(near.searchsorted(t))]
        starts = np.append(origin, near[chances])
        log_means, log_spreads = (
            np.append(0, x) for x in _factors(self._events[chances], self._at_risk[chances])
        )

        def end(stop: float, upper: bool) -> float:
            widths = np.diff(np.minimum(np.append(starts, t), stop)) / (t - origin)
            mean, variance = _area_moments(widths, log_means, log_spreads)
            if mean < 1e-150:
                return origin
            share = _quantile(min(math.log(mean), 0), variance / mean**2, tail, upper=upper)
            return origin + (t - origin) * float(share)

        high = end(t, upper=True)
        # Once nobody is at risk, the curve may drop to 0.
        stop = min(t, float(sample.last_time(self._i)))
        widths = np.diff(np.minimum(np.append(starts, t), stop))
        later = (widths * np.exp(log_means.cumsum()))[::-1].cumsum()[::-1]
        at_first = self._at_risk[chances[0]] if len(chances) else self._at_risk.max()
        sizes = np.append(at_first, (self._at_risk - self._events)[chances]).astype(float)
        worst = int((later / (sizes + 1)).argmax())
        if not sizes[worst]:
            return end(starts[worst], upper=False), high
        log_mean, log_spread = _factors(1, sizes[worst])
        log_means[worst] += log_mean
        log_spreads[worst] += log_spread
        return end(stop, upper=False), high

    def standard_errors(self, times: list[Real], estimates: Table | None) -> Table:
        """The standard deviations at some times, which go with `estimates` if there are any."""
        states = list(map(self._state, times))
        own = MixtureErrors(self._events, self._at_risk, states)
        if estimates is None:
            return own
        steps, picks = step_table(self._events, self._at_risk, [passed for passed, _ in states])
        return WidenedErrors(own, estimates, steps, picks.tolist())
