"""The part of a fit that gives what a report quotes: verdicts, medians, means and contrasts."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.types import Number
from exactstat.arith.tree.functions import Real
from exactstat.survival.groups import as_pairs, place_of
from exactstat.survival.inference.results import (
    Contrast,
    Estimate,
    Evidence,
    newcombe_difference,
    widened,
)
from exactstat.survival.report.curves import FittedCurves, tail_of
from exactstat.survival.times import round_times


class Quantities(FittedCurves):
    @property
    @default_environment()
    def horizon(self) -> mpq:
        """The last round time at which each group still has a tenth of its most at risk.

        Examples
        --------
        >>> print(xs.ordered_survival(range(1, 101)).horizon)
        80
        """
        sample = self._model.sample
        enough = 10 * sample.at_risk >= sample.at_risk.max(axis=1, keepdims=True)
        end = min(self._model.cuts[-1], sample.times[min(int(x.nonzero()[0][-1]) for x in enough)])
        return round_times(min(sample.origin, end), end)[-1]

    def _time(self, t: Number | None) -> Real:
        return self._model.time(self.horizon if t is None else t)

    def _two(self, group: Hashable, reference: Hashable) -> tuple[int, int]:
        i, j = place_of(self.labels, group), place_of(self.labels, reference, "reference")
        if i == j:
            raise refusal("reference", reference, f"must be another group than {shown(group)}")
        return i, j

    @default_environment(scipy=True)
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
        >>> fit = xs.ordered_survival(range(1, 11), ["a"] * 5 + ["b"] * 5, "a < b")
        >>> [(link.shorter, link.longer, link.verdict) for link in fit.evidence()]
        [('a', 'b', 'supported')]
        """
        from exactstat.survival.inference.log_rank import link_evidence

        sample = self._model.sample
        return [link_evidence(sample, i, j) for i, j in sample.order.covers]

    @default_environment(scipy=True)
    def median(self, group: Hashable, level: Number = 0.95, *, ordered: bool = True) -> Estimate:
        """The time at which the curve reaches one half, and where its confidence limits do.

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
        >>> xs.ordered_survival(range(1, 12)).median("all")
        Estimate(estimate=6.0, low=2.0, high=10.0)
        """
        i = place_of(self.labels, group)
        curve = self._model.curve(i, None if ordered else "kaplan_meier")
        return widened(curve.median(), *self._model.beta_product(i).median_ends(tail_of(level)))

    @default_environment(scipy=True)
    def restricted_mean(
        self,
        group: Hashable,
        t: Number | None = None,
        level: Number = 0.95,
        *,
        ordered: bool = True,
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
        >>> xs.ordered_survival([1, 2, 3, 8]).restricted_mean("all", 4).estimate
        2.5
        """
        i, end = place_of(self.labels, group), float(self._time(t))
        curve = self._model.curve(i, None if ordered else "kaplan_meier")
        return widened(curve.area(end), *self._model.beta_product(i).area_ends(end, tail_of(level)))

    @default_environment(scipy=True)
    def difference(
        self,
        group: Hashable,
        reference: Hashable,
        t: Number | None = None,
        level: Number = 0.95,
        of: Literal["survival", "restricted_mean"] = "survival",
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

        Examples
        --------
        >>> fit = xs.ordered_survival([1, 3, 4, 5], ["a", "a", "b", "b"], "a < b")
        >>> fit.difference("b", "a", 2).estimate
        0.5
        """
        quantity, time = read_choice("of", of, ("survival", "restricted_mean")), self._time(t)

        def own(i: int) -> Estimate:
            if quantity == "restricted_mean":
                return self.restricted_mean(self.labels[i], time, level, ordered=False)
            (low,), (high,) = self._model.beta_product(i).ends([time], tail_of(level))
            return widened(float(self._model.curve(i, "kaplan_meier").at(float(time))), low, high)

        return newcombe_difference(*map(own, self._two(group, reference)))

    @default_environment(scipy=True)
    def hazard_ratio(self, group: Hashable, reference: Hashable, level: Number = 0.95) -> Estimate:
        """A group's hazard over that of another, by Cox's model of the two, with no order imposed.

        Parameters
        ----------
        group, reference : labels
        level : number

        Returns
        -------
        Estimate
            Its estimate is NaN if there is no event while both groups are at risk.

        Examples
        --------
        >>> fit = xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b")
        >>> round(fit.hazard_ratio("a", "b").estimate, 3)
        2.562
        """
        from exactstat.survival.inference.cox import hazard_ratio

        return hazard_ratio(self._model.sample, *self._two(group, reference), tail_of(level))

    @default_environment()
    def contrasts(self, t: Number | None = None, level: Number = 0.95) -> list[Contrast]:
        """For each link, both kinds of `difference` and the `hazard_ratio`, longer against shorter.

        Parameters
        ----------
        t : number, optional
            By default `horizon`.
        level : number

        Returns
        -------
        list of Contrast

        Examples
        --------
        >>> (link,) = xs.ordered_survival([1, 3, 4, 5], ["a", "a", "b", "b"], "a < b").contrasts(3)
        >>> link.longer, link.restricted_mean_difference.estimate
        ('b', 1.0)
        """
        time = self._time(t)
        return [
            Contrast(
                shorter,
                longer,
                float(time),
                self.difference(longer, shorter, time, level),
                self.difference(longer, shorter, time, level, "restricted_mean"),
                self.hazard_ratio(longer, shorter, level),
            )
            for shorter, longer in as_pairs(self._model.sample.order)
        ]
