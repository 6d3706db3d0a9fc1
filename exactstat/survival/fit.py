"""Ordered survival curves, and what a report says of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from exactstat.arith.environment import default_environment
from exactstat.arith.extras import import_extra
from exactstat.arith.interval import Interval, read_level
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import deliver, held
from exactstat.arith.storage import Stored
from exactstat.arith.tree.value import Value
from exactstat.survival.dirichlet import RestrictedDirichlet, product_of
from exactstat.survival.groups import as_pairs, place_of
from exactstat.survival.inference.results import Contrast, Estimate, Evidence
from exactstat.survival.model import Model
from exactstat.survival.moments import Spreads, delivered
from exactstat.survival.product_limit import step_values
from exactstat.survival.sample import Sample
from exactstat.survival.summary import summary
from exactstat.survival.times import read_each, read_time, round_times

KINDS = ("confidence", "credible")
_QUANTITIES = ("survival", "restricted_mean")


def _tail(level: Any) -> float:
    return float((1 - read_level(level)) / 2)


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


class SurvivalFit(Stored, tag="SurvivalFit"):
    """What `ordered_survival` returns.

    Curves are exact `Value`s, and their `t` may be a number or an array. What rests on an
    asymptotic argument is a float: confidence intervals, p-values, and each `Estimate`.
    """

    @default_environment()
    def __init__(
        self,
        times: Any,
        groups: Any,
        order: Any,
        events: Any,
        counts: Any,
        cuts: Any,
        prior: Any,
        entry: Any = None,
        after: Any = None,
        clock: Any = None,
    ) -> None:
        self.sample = Sample(times, groups, order, events, counts, entry, after)
        self._model = model = Model(self.sample, cuts, prior, clock)
        self.labels, self.order = self.sample.labels, self.sample.order
        self.has_given_cuts, self.posterior = model.has_given_cuts, model.posterior

    @default_environment()
    def _arguments(self) -> tuple[Any, ...]:
        times, groups, events, counts, entry = self.sample.as_rows()
        order, prior, clock = as_pairs(self.order), self.prior.weights, self._model.stored_clock()
        return times, groups, order, events, counts, self.cuts, prior, entry, None, clock

    @property
    def cuts(self) -> list[Any]:
        """The k - 1 cuts. Each closes a cell."""
        return list(map(held, self._model.cuts))

    @property
    def times(self) -> list[Any]:
        """The times of a table: the cuts if they were given, and else a few round times."""
        return (
            self.cuts
            if self.has_given_cuts
            else round_times(self.sample.origin, self._model.cuts[-1])
        )

    @property
    @default_environment()
    def horizon(self) -> Any:
        """The last round time at which each group still has a tenth of its most at risk."""
        sample = self.sample
        enough = 10 * sample.at_risk >= sample.at_risk.max(axis=1, keepdims=True)
        end = min(self._model.cuts[-1], sample.times[min(int(x.nonzero()[0][-1]) for x in enough)])
        return held(round_times(min(sample.origin, end), end)[-1])

    @cached_property
    def prior(self) -> RestrictedDirichlet:
        return RestrictedDirichlet(self._model.weights, self.order)

    @default_environment()
    def survival(self, group: Any, t: Any) -> Any:
        """The estimate of the chance of living past t, which is the posterior mean.

        Parameters
        ----------
        group : label
        t : number or array
            Times up to the last cut, which by default is the end of follow-up.

        Returns
        -------
        Value or Values
        """
        i = place_of(self.labels, group)
        times, shape = read_each("t", t, self._model.time)
        if self._model.is_product_limit(i):
            passed = list(map(self.sample.times.count_up_to, times))
            return step_values(self.sample.events[i], self.sample.at_risk[i], passed, shape)
        return delivered(self._model.moments(i, times, 1), shape, self.posterior.formula_domain)

    @default_environment()
    def std(self, group: Any, t: Any, kind: str | None = None) -> Any:
        """The standard deviation that goes with `survival`.

        Parameters
        ----------
        group : label
        t : number or array
        kind : {"confidence", "credible"}, optional
            That of the laws behind the confidence interval, which is near Greenwood's standard
            error, and is raised if need be to the estimate's distance from Kaplan and Meier's;
            or that of the posterior. The default is "credible" if cuts were given.

        Returns
        -------
        Value or Values
        """
        i = place_of(self.labels, group)
        kind = KINDS[self.has_given_cuts] if kind is None else read_choice("kind", kind, KINDS)
        times, shape = read_each("t", t, self._model.time)
        if kind == "confidence":
            is_plain = self._model.is_product_limit(i) or self.posterior.symbolic
            means = None if is_plain else self._model.moments(i, times, 1)
            return delivered(self._model.beta_product(i).spreads(times, means), shape, None)
        spreads = Spreads(
            self._model.moments(i, times, 1), self._model.moments(i, times, 2), root=True
        )
        return delivered(spreads, shape, self.posterior.formula_domain)

    @default_environment()
    def interval(self, group: Any, t: Any, level: Any = 0.95, kind: str = "confidence") -> Any:
        """An equal-tailed interval for the chance of living past t.

        Parameters
        ----------
        group : label
        t : number or array
        level : number
        kind : {"confidence", "credible"}
            The group's beta product interval, widened if need be to hold the estimate; or the
            interval of Oh's posterior, which takes the order and the cells for granted.

        Returns
        -------
        Interval, or for an array a list of them
            The `slack` of a credible interval bounds the error of its ends. A confidence
            interval has no such bound, and its `slack` is 0.
        """
        import numpy as np

        i, share = place_of(self.labels, group), read_level(level)
        times, shape = read_each("t", t, self._model.time)
        intervals = np.empty(len(times), dtype=object)
        if read_choice("kind", kind, KINDS) == "credible":
            places = [self._model.locate(i, x) for x in times]
            for n in sorted(range(len(places)), key=lambda n: places[n][0]):
                intervals[n] = self._model.bands.interval(i, *places[n], share)
        elif times:
            low, high = self._model.beta_product(i).ends(times, _tail(share))
            if not self.posterior.symbolic:
                means = self.survival(group, times).floats()
                low, high = np.minimum(low, means), np.maximum(high, means)
            for n, ends in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
                intervals[n] = Interval(*ends, 0.0)
        return intervals.reshape(shape).tolist()

    @default_environment()
    def evidence(self) -> list[Evidence]:
        """What the data say of each link of the order. Neither cuts nor a prior have a say in it.

        Returns
        -------
        list of Evidence
            Each has `shorter`, `longer` and a `verdict`. It is "contradicted" if the longer-lived
            group has the larger hazard, overall or for a while, at the 5% level. If not, it is
            "supported" if the two-sided log-rank test at 5% points the order's way, and else
            "inconclusive".

        Examples
        --------
        >>> import exactstat as xs
        >>> fit = xs.ordered_survival(range(1, 11), ["a"] * 5 + ["b"] * 5, "a < b")
        >>> [(link.shorter, link.longer, link.verdict) for link in fit.evidence()]
        [('a', 'b', 'supported')]
        """
        from exactstat.survival.inference.log_rank import link_evidence

        return [link_evidence(self.sample, i, j) for i, j in self.order.covers]

    @default_environment()
    def median(self, group: Any, level: Any = 0.95, *, ordered: bool = True) -> Estimate:
        """The time at which the curve reaches one half, and where its confidence band does.

        Parameters
        ----------
        group : label
        level : number
        ordered : bool
            If false, the curve is Kaplan and Meier's.

        Returns
        -------
        Estimate
            What is not reached is infinite.

        Examples
        --------
        >>> import exactstat as xs
        >>> xs.ordered_survival(range(1, 12)).median("all")
        Estimate(estimate=6.0, low=2.0, high=10.0)
        """
        i = place_of(self.labels, group)
        ends = self._model.beta_product(i).median_ends(_tail(level))
        return Estimate.holding(self._model.curve(i, ordered).median(), *ends)

    @default_environment()
    def restricted_mean(
        self, group: Any, t: Any = None, level: Any = 0.95, *, ordered: bool = True
    ) -> Estimate:
        """The mean of min(lifetime, t), which is the area under the curve up to t.

        Parameters
        ----------
        group : label
        t : number, optional
            By default `horizon`.
        level : number
        ordered : bool
            If false, the curve is Kaplan and Meier's.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> import exactstat as xs
        >>> xs.ordered_survival([1, 2, 3, 8]).restricted_mean("all", 4).estimate
        2.5
        """
        i, end = (
            place_of(self.labels, group),
            float(self._model.time(self.horizon if t is None else t)),
        )
        ends = self._model.beta_product(i).area_ends(end, _tail(level))
        return Estimate.holding(self._model.curve(i, ordered).area(end), *ends)

    def _two(self, group: Any, reference: Any) -> tuple[int, int]:
        i, j = place_of(self.labels, group), place_of(self.labels, reference, "reference")
        if i == j:
            raise refusal("reference", reference, f"must be another group than {shown(group)}")
        return i, j

    @default_environment()
    def difference(
        self, group: Any, reference: Any, t: Any = None, level: Any = 0.95, of: str = "survival"
    ) -> Estimate:
        """A group's survival at t, or its restricted mean up to t, less that of another.

        It compares the Kaplan–Meier curves, since under the order it could have only one sign.

        Parameters
        ----------
        group, reference : labels
        t : number, optional
            By default `horizon`.
        level : number
        of : {"survival", "restricted_mean"}

        Returns
        -------
        Estimate
        """
        quantity, tail = read_choice("of", of, _QUANTITIES), _tail(level)
        time = self._model.time(self.horizon if t is None else t)

        def own(i: int) -> Estimate:
            if quantity == "restricted_mean":
                return self.restricted_mean(self.labels[i], time, level, ordered=False)
            (low,), (high,) = self._model.beta_product(i).ends([time], tail)
            return Estimate.holding(float(self._model.curve(i, False).at(float(time))), low, high)

        first, second = map(own, self._two(group, reference))
        return first.minus(second)

    @default_environment()
    def hazard_ratio(self, group: Any, reference: Any, level: Any = 0.95) -> Estimate:
        """A group's hazard over that of another, by Cox's model of the two, with no order imposed.

        Parameters
        ----------
        group, reference : labels
        level : number

        Returns
        -------
        Estimate
            Its estimate is NaN if there is no event while both groups are at risk.
        """
        from exactstat.survival.inference.cox import hazard_ratio

        return hazard_ratio(self.sample, *self._two(group, reference), _tail(level))

    @default_environment()
    def contrasts(self, t: Any = None, level: Any = 0.95) -> list[Contrast]:
        """For each link, both kinds of `difference` and the `hazard_ratio`, longer against shorter.

        Parameters
        ----------
        t : number, optional
            By default `horizon`.
        level : number

        Returns
        -------
        list of Contrast
        """
        time = self._model.time(self.horizon if t is None else t)
        return [
            Contrast(
                shorter,
                longer,
                float(time),
                self.difference(longer, shorter, time, level),
                self.difference(longer, shorter, time, level, "restricted_mean"),
                self.hazard_ratio(longer, shorter, level),
            )
            for shorter, longer in as_pairs(self.order)
        ]

    @default_environment()
    def bayes_factor(self) -> Any:
        """How many times as likely the data are with the order as without it, in these cells.

        It depends heavily on the cuts and the prior. `evidence` depends on neither.
        """
        cells = zip(self.posterior.cells, self.prior.cells, strict=True)
        factor = product_of(after.probability / before.probability for after, before in cells)
        return deliver(factor, self.posterior.domain)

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

    @default_environment()
    def kaplan_meier(self, group: Any, t: Any) -> Any:
        """The Kaplan–Meier estimate. It stays level after the group's last time."""
        return self._steps(group, t, self.sample.events, self.sample.at_risk)

    @default_environment()
    def mle(self, group: Any, t: Any) -> Any:
        """The maximum likelihood estimate under the order, of Dykstra, Kochar and Robertson.

        It is consistent only where times are discrete. With few ties it overstates the gaps.
        """
        return self._steps(group, t, *self._pooled)

    def rows(self, t: Any = None, level: Any = 0.95, kind: str = "confidence") -> Iterator[Row]:
        """Each group's estimates and intervals, at the times `t` or else at `times`."""
        rows = []
        with default_environment():
            times = self.times if t is None else read_each("t", t, self._model.time)[0]
            for i, label in enumerate(self.labels):
                for time, interval, mean, std, step in zip(
                    times,
                    self.interval(label, times, level, kind),
                    self.survival(label, times),
                    self.std(label, times, kind if kind == "credible" else None),
                    self.kaplan_meier(label, times),
                    strict=True,
                ):
                    at_risk = self.sample.at_risk_at(i, time)
                    low, high, slack = interval
                    rows.append(Row(label, held(time), at_risk, mean, std, low, high, slack, step))
        return iter(rows)

    @default_environment()
    def to_pandas(self, t: Any = None, level: Any = 0.95, kind: str = "confidence") -> Any:
        """`rows` as a DataFrame of floats."""
        pandas = import_extra("pandas")
        floats = dict.fromkeys(set(Row._fields) - {"group", "at_risk"}, float)
        return (
            pandas.DataFrame(list(self.rows(t, level, kind)), columns=Row._fields, dtype=object)
            .astype(floats)
            .infer_objects()
        )

    @default_environment()
    def plot(
        self, ax: Any = None, level: Any = 0.95, kind: str = "confidence", colours: Any = None
    ) -> Any:
        """Draw the curves and their pointwise bands, with the numbers at risk below.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        level : number
        kind : {"confidence", "credible"}
        colours : dict, optional
            Colours by group. The others get theirs by the alphabetical order of the labels.

        Returns
        -------
        matplotlib Axes
        """
        from exactstat.survival.plot import draw

        kind = read_choice("kind", kind, KINDS)
        return draw(self, self._model, ax, read_level(level), kind, colours)

    @default_environment()
    def summary(self) -> str:
        """The verdict on each link and what it means, then the groups and the cuts."""
        return summary(self)

    __repr__ = summary


def ordered_survival(
    times: Any,
    groups: Any = None,
    order: Any = None,
    events: Any = None,
    counts: Any = None,
    cuts: Any = None,
    prior: Any = None,
    entry: Any = None,
    after: Any = None,
) -> SurvivalFit:
    """Estimate survival curves whose hazards obey an order.

    Parameters
    ----------
    times : array
        Each row's time of the event or of censoring, from 0 up.
    groups : array, optional
        Each row's label. Without it there is one group, "all".
    order : str or list of pairs, optional
        "a < b" says that a is the shorter-lived. A group that it does not name is free.
    events : array, optional
        1 where the event was seen at that time, and 0 where it came later. By default all are 1.
    counts : array, optional
        How many subjects each row stands for.
    cuts : array, optional
        k - 1 increasing times, for Oh's model on k cells, each closed on the right. By default
        the data choose a few cells, in each of which the hazards are proportional.
    prior : number, list, BaseMeasure or dict, optional
        One weight for every cell (1/k by default), a list of k weights or a BaseMeasure, or a
        dict with one of those for each group.
    entry : array, optional
        The time after which each row was under observation, on the same scale as `times`.
    after : number, optional
        Estimate the survival of those who live past this time.

    Returns
    -------
    SurvivalFit

    Examples
    --------
    >>> import exactstat as xs
    >>> fit = xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b", cuts=[2], prior=1)
    >>> fit.survival("a", 2), fit.survival("b", 2), fit.evidence()[0].verdict
    (Value(13/35), Value(22/35), 'inconclusive')
    """
    return SurvivalFit(times, groups, order, events, counts, cuts, prior, entry, after)
