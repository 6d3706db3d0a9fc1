"""Ordered survival curves from right-censored data."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.arguments import deliver, held
from exactstat.arith.extras import import_extra
from exactstat.arith.functions import Real, plain
from exactstat.arith.interval import read_level
from exactstat.arith.reading import refusal
from exactstat.arith.storage import Stored
from exactstat.arith.value import Value
from exactstat.survival.cuts import default_cuts
from exactstat.survival.dirichlet import RestrictedDirichlet, product_of
from exactstat.survival.groups import as_pairs, place_of
from exactstat.survival.moments import MomentsAt, Place, Spreads, delivered
from exactstat.survival.priors import prior_weights, weighs_time_zero
from exactstat.survival.product_limit import step_values
from exactstat.survival.sample import Sample
from exactstat.survival.summary import summary
from exactstat.survival.times import as_text, read_cuts, read_each, read_time

if TYPE_CHECKING:
    from exactstat.survival.credible.intervals import Bands


class Row(NamedTuple):
    """All that a fit says of one group at one time."""

    group: Any
    time: Any
    at_risk: int
    survival: Value
    std: Value
    low: float
    high: float
    slack: float
    kaplan_meier: Value
    mle: Value


class SurvivalFit(Stored, tag="SurvivalFit"):
    """What `ordered_survival` returns. Each `t` may be a number or an array."""

    def __init__(
        self, times: Any, groups: Any, order: Any, events: Any, counts: Any, cuts: Any, prior: Any
    ) -> None:
        self.sample = sample = Sample(times, groups, order, events, counts)
        self.labels, self.order = sample.labels, sample.order
        self._cuts: Sequence[Real] = (
            default_cuts(sample, zero_allowed=weighs_time_zero(prior))
            if cuts is None
            else read_cuts(cuts)
        )
        self._weights = prior_weights(prior, self.labels, self._cuts)
        weights, censored = {}, {}
        for label, (ended, lost) in zip(self.labels, sample.in_cells(self._cuts), strict=True):
            weights[label] = [w + n for w, n in zip(self._weights[label], ended, strict=True)]
            censored[label] = lost
        self.posterior = RestrictedDirichlet(weights, self.order, censored)

    def _arguments(self) -> tuple[Any, ...]:
        times, groups, events, counts = self.sample.as_rows()
        return times, groups, as_pairs(self.order), events, counts, self.cuts, self.prior.weights

    @property
    def cuts(self) -> list[Any]:
        """The k - 1 cuts. Each closes a cell."""
        return list(map(held, self._cuts))

    @cached_property
    def prior(self) -> RestrictedDirichlet:
        return RestrictedDirichlet(self._weights, self.order)

    def _locate(self, given: Any) -> tuple[int, Real]:
        """The cell that holds a time, and the fraction of it that has passed."""
        t = read_time("t", given)
        j = bisect_left(self._cuts, t)
        if j == len(self._cuts):
            rule = f"must be at most the last cut, {as_text(self._cuts[-1])}: the model ends there"
            raise refusal("t", given, rule)
        start, end = self._cuts[j - 1] if j else mpq(0), self._cuts[j]
        return j, mpq(1) if t == end else plain((t - start) / (end - start))

    def _place(self, t: Any) -> Place:
        j, fraction = self._locate(t)
        return (j + 1, mpq(0), 0) if type(fraction) is mpq and fraction == 1 else (j, fraction, 0)

    def survival(self, group: Any, t: Any) -> Any:
        """The posterior mean of the chance of living past t, for t up to the last cut."""
        i, law = place_of(self.labels, group), self.posterior
        places, shape = read_each("t", t, self._place)
        means = MomentsAt(law.survival_moments(i, 1), places)
        return delivered(means, shape, symbolic=law.symbolic)

    def std(self, group: Any, t: Any) -> Any:
        """The posterior standard deviation of that chance."""
        i, law = place_of(self.labels, group), self.posterior
        places, shape = read_each("t", t, self._place)
        first, second = (MomentsAt(law.survival_moments(i, n), places) for n in (1, 2))
        return delivered(Spreads(first, second, root=True), shape, symbolic=law.symbolic)

    @cached_property
    def _bands(self) -> Bands:
        from exactstat.survival.credible.intervals import Bands

        return Bands(self.posterior.cells)

    def interval(self, group: Any, t: Any, level: Any = 0.95) -> Any:
        """The equal-tailed credible Interval of that chance, or for an array a list of them."""
        import numpy as np

        i, share = place_of(self.labels, group), read_level(level)
        places, shape = read_each("t", t, self._locate)
        intervals = np.empty(len(places), dtype=object)
        for n in sorted(range(len(places)), key=lambda n: places[n][0]):
            intervals[n] = self._bands.interval(i, *places[n], share)
        return intervals.reshape(shape).tolist()

    def bayes_factor(self) -> Any:
        """How many times as likely the data are with the order as with no restriction."""
        cells = zip(self.posterior.cells, self.prior.cells, strict=True)
        return deliver(
            product_of(after.probability / before.probability for after, before in cells)
        )

    @cached_property
    def _pooled(self) -> tuple[Any, Any]:
        from exactstat.survival.isotonic import pooled

        # Hazards are compared by cross-multiplying, which must not overflow.
        kind = object if sum(self.sample.sizes) >= 2**31 else int
        return pooled(self.sample.events.astype(kind), self.sample.at_risk.astype(kind), self.order)

    def _steps(self, group: Any, t: Any, events: Any, at_risk: Any) -> Any:
        i = place_of(self.labels, group)
        passed, shape = read_each(
            "t", t, lambda t: self.sample.times.count_up_to(read_time("t", t))
        )
        return step_values(events[i], at_risk[i], passed, shape)

    def kaplan_meier(self, group: Any, t: Any) -> Any:
        """The Kaplan–Meier estimate. It stays level after the group's last time."""
        return self._steps(group, t, self.sample.events, self.sample.at_risk)

    def mle(self, group: Any, t: Any) -> Any:
        """The maximum likelihood estimate under the order, of Dykstra, Kochar and Robertson."""
        return self._steps(group, t, *self._pooled)

    def rows(self, t: Any = None, level: Any = 0.95) -> Iterator[Row]:
        """Every estimate for each group, at the times `t` or else at the cuts."""
        times = self._cuts if t is None else read_each("t", t, partial(read_time, "t"))[0]
        earlier = [self.sample.times.count_up_to(x, closed=False) for x in times]
        for label, risks in zip(self.labels, self.sample.at_risk, strict=True):
            for time, n, mean, std, interval, *steps in zip(
                times,
                earlier,
                self.survival(label, times),
                self.std(label, times),
                self.interval(label, times, level),
                self.kaplan_meier(label, times),
                self.mle(label, times),
                strict=True,
            ):
                at_risk = int(risks[n]) if n < len(risks) else 0
                yield Row(label, held(time), at_risk, mean, std, *interval, *steps)

    def to_pandas(self, t: Any = None, level: Any = 0.95) -> Any:
        """`rows` as a DataFrame of floats."""
        pandas = import_extra("pandas")
        floats = dict.fromkeys(set(Row._fields) - {"group", "at_risk"}, float)
        return (
            pandas.DataFrame(list(self.rows(t, level)), columns=Row._fields, dtype=object)
            .astype(floats)
            .infer_objects()
        )

    def plot(self, ax: Any = None, level: Any = 0.95) -> Any:
        """Draw the curves and their credible bands over the Kaplan–Meier steps."""
        from exactstat.survival.plot import draw

        return draw(self, ax, read_level(level))

    def summary(self) -> str:
        """The Bayes factor and what it means, then the groups and the cuts."""
        return summary(self)

    __repr__ = summary


def ordered_survival(
    times: Any,
    groups: Any,
    order: Any,
    events: Any = None,
    counts: Any = None,
    cuts: Any = None,
    prior: Any = None,
) -> SurvivalFit:
    """Estimate survival curves that obey `order`, in which "a < b" says that a is shorter-lived.

    `events` is 1 where the event was seen at that time and 0 where it came later. `counts` says
    how many subjects a row stands for. k - 1 `cuts` make k cells, each closed on the right.
    `prior` is one weight for every cell (1/k by default), a list of k weights or a BaseMeasure,
    or a dict with one of those for each group.

    >>> import exactstat as xs
    >>> fit = xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b", cuts=[2], prior=1)
    >>> fit.survival("a", 2), fit.survival("b", 2), fit.bayes_factor()
    (Value(13/35), Value(22/35), Value(1))
    """
    return SurvivalFit(times, groups, order, events, counts, cuts, prior)
