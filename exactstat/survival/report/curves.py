"""The part of a fit that gives curves, their intervals, and the model behind them."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any, Literal, overload

from exactstat.arith.arrays.values import Values, labelled
from exactstat.arith.environment import default_environment
from exactstat.arith.interval import Interval, read_level
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.arrays import as_array, is_array
from exactstat.arith.reading.results import deliver, held
from exactstat.arith.reading.types import Number, Numbers
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.estimators.model import Model
from exactstat.survival.groups import place_of
from exactstat.survival.moments import Dispersion, delivered
from exactstat.survival.product_limit import step_values
from exactstat.survival.times import read_each, read_time

Kind = Literal["confidence", "credible"]
KINDS = ("confidence", "credible")


def _held(t: Any) -> Any:
    """Times that can be read twice: for a curve, and for the labels of its table."""
    return as_array("t", t) if is_array(t) else t


def tail_of(level: Number) -> float:
    return float((1 - read_level(level)) / 2)


class FittedCurves:
    _model: Model

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The groups, with the shorter-lived first.

        Examples
        --------
        >>> xs.ordered_survival([2, 1], ["b", "a"], "a < b").labels
        ('a', 'b')
        """
        return self._model.sample.labels

    @property
    def cuts(self) -> list[Real]:
        """The k - 1 cuts. Each closes a cell, and by default the last is the end of follow-up.

        Examples
        --------
        >>> print(xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b").cuts[-1])
        5
        """
        return list(map(held, self._model.cuts))

    @cached_property
    def prior(self) -> RestrictedDirichlet:
        """Oh's prior on the probabilities of the k cells.

        Examples
        --------
        >>> xs.ordered_survival([1, 3, 5], cuts=[2]).prior.mean("all")
        Values([1/2, 1/2])
        """
        return RestrictedDirichlet(self._model.weights, self._model.sample.order)

    @property
    @default_environment()
    def posterior(self) -> RestrictedDirichlet:
        """Oh's posterior on the probabilities of the k cells.

        Examples
        --------
        >>> xs.ordered_survival([1, 3, 5], cuts=[2], prior=1).posterior.mean("all")
        Values([2/5, 3/5])
        """
        return self._model.posterior

    @overload
    def survival(self, group: Hashable, t: Number) -> Value: ...
    @overload
    def survival(self, group: Hashable, t: Numbers) -> Values: ...
    @default_environment()
    def survival(self, group: Hashable, t: Any) -> Any:
        """The estimate of S(t), the chance of living past t.

        It is the isotonic estimate by default, and Oh's posterior mean with `cuts` or a `prior`.

        Parameters
        ----------
        group : label
        t : number or array
            Times up to the last cut, which by default is the end of follow-up.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> fit = xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b")
        >>> fit.survival("a", 2) < fit.survival("b", 2)
        True
        >>> xs.ordered_survival([1, 3, 3, 5], cuts=[2, 4], prior=1).survival("all", [2, 4])
        Values([5/7, 2/7])
        """
        model, i = self._model, place_of(self.labels, group)
        times, shape = read_each("t", t := _held(t), model.time)
        if model.estimator(i) == "kaplan_meier":
            passed = list(map(model.sample.times.count_up_to, times))
            curve = step_values(model.sample.events[i], model.sample.at_risk[i], passed, shape)
        else:
            curve = delivered(model.estimates(i, times), shape, model.formula_domain)
        return labelled(curve, {"t": t})

    @overload
    def std(self, group: Hashable, t: Number, kind: Kind | None = None) -> Value: ...
    @overload
    def std(self, group: Hashable, t: Numbers, kind: Kind | None = None) -> Values: ...
    @default_environment()
    def std(self, group: Hashable, t: Any, kind: Kind | None = None) -> Any:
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

        Examples
        --------
        >>> xs.ordered_survival(range(1, 101)).std("all", 50).digits(2)
        '0.050'
        """
        model, i = self._model, place_of(self.labels, group)
        chosen = KINDS[model.has_given_cuts] if kind is None else read_choice("kind", kind, KINDS)
        times, shape = read_each("t", t := _held(t), model.time)
        if chosen == "credible":
            table = Dispersion(model.moments(i, times, 1), model.moments(i, times, 2), root=True)
            return labelled(delivered(table, shape, model.formula_domain), {"t": t})
        is_plain = model.estimator(i) == "kaplan_meier" or model.symbolic
        estimates = None if is_plain else model.estimates(i, times)
        errors = model.beta_product(i).standard_errors(times, estimates)
        return labelled(delivered(errors, shape, None), {"t": t})

    @overload
    def interval(
        self, group: Hashable, t: Number, level: Number = ..., kind: Kind = ...
    ) -> Interval: ...
    @overload
    def interval(
        self, group: Hashable, t: Numbers, level: Number = ..., kind: Kind = ...
    ) -> list[Interval]: ...
    @default_environment(scipy=True)
    def interval(
        self, group: Hashable, t: Any, level: Number = 0.95, kind: Kind = "confidence"
    ) -> Any:
        """A pointwise, equal-tailed interval for S(t).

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

        Examples
        --------
        >>> low, high, slack = xs.ordered_survival(range(1, 101)).interval("all", 50)
        >>> round(low, 3), round(high, 3)
        (0.398, 0.602)
        """
        import numpy as np

        model, i, share = self._model, place_of(self.labels, group), read_level(level)
        times, shape = read_each("t", t := _held(t), model.time)
        intervals = np.empty(len(times), dtype=object)
        if read_choice("kind", kind, KINDS) == "credible":
            places = [model.locate(i, x) for x in times]
            for n in sorted(range(len(places)), key=lambda n: places[n][0]):
                intervals[n] = model.credible.interval(i, *places[n], share)
        elif times:
            low, high = model.beta_product(i).ends(times, tail_of(share))
            if not model.symbolic:
                means = self.survival(group, times).floats()
                low, high = np.minimum(low, means), np.maximum(high, means)
            for n, ends in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
                intervals[n] = Interval(*ends, 0.0)
        return intervals.reshape(shape).tolist()

    @default_environment()
    def bayes_factor(self) -> Value:
        """How many times as likely the data are with the order as without it, in these cells.

        It depends heavily on the cuts and the prior. `evidence` depends on neither.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.ordered_survival([1, 3], ["a", "b"], "a < b", cuts=[2], prior=1).bayes_factor()
        Value(5/3)
        """
        cells = zip(self.posterior._cells, self.prior._cells, strict=True)
        factor = math.prod(after.probability / before.probability for after, before in cells)
        return deliver(factor, self.posterior._domain)  # type: ignore[no-any-return]

    def _steps(self, group: Hashable, t: Any, events: Any, at_risk: Any) -> Any:
        i, times = place_of(self.labels, group), self._model.sample.times
        passed, shape = read_each(
            "t", t := _held(t), lambda t: times.count_up_to(read_time("t", t))
        )
        return labelled(step_values(events[i], at_risk[i], passed, shape), {"t": t})

    @overload
    def kaplan_meier(self, group: Hashable, t: Number) -> Value: ...
    @overload
    def kaplan_meier(self, group: Hashable, t: Numbers) -> Values: ...
    @default_environment()
    def kaplan_meier(self, group: Hashable, t: Any) -> Any:
        """The Kaplan–Meier estimate of S(t). It stays level after the group's last time.

        Parameters
        ----------
        group : label
        t : number or array

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.ordered_survival([1, 2, 3, 4], events=[1, 0, 1, 0]).kaplan_meier("all", [1, 3])
        Values([3/4, 3/8])
        """
        return self._steps(group, t, self._model.sample.events, self._model.sample.at_risk)

    @overload
    def mle(self, group: Hashable, t: Number) -> Value: ...
    @overload
    def mle(self, group: Hashable, t: Numbers) -> Values: ...
    @default_environment()
    def mle(self, group: Hashable, t: Any) -> Any:
        """The maximum likelihood estimate under the order, of Dykstra, Kochar and Robertson.

        It is consistent only where times are discrete. With few ties it overstates the gaps.

        Parameters
        ----------
        group : label
        t : number or array

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.ordered_survival([2, 3, 1, 3], ["a", "a", "b", "b"], "a < b").mle("a", [1, 2])
        Values([3/4, 3/8])
        """
        return self._steps(group, t, *self._model.pooled_hazards)
