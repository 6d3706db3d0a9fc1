"""Whether groups share one law of waiting times."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactstat.arith.environment import default_environment
from exactstat.arith.limits import check_limit
from exactstat.arith.reading.types import Number
from exactstat.mnb.fits import plots
from exactstat.mnb.fits.fitting import fit_beta
from exactstat.mnb.fits.results import BetaFit, check_size
from exactstat.mnb.inference.results import (
    SIGNIFICANCE,
    ChiSquaredTest,
    chi_squared_test,
    pvalue_text,
)
from exactstat.mnb.sample import Tally, pooled

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def log_rank(samples: list[Tally]) -> tuple[ChiSquaredTest, list[float]]:
    """The log-rank test, with the hypergeometric variance for ties, and the expected events."""
    import numpy as np

    times = np.unique(np.concatenate([sample.values for sample in samples]))
    check_limit("entries", len(samples) * max(len(times), len(samples)), "comparing these groups")
    events, leaving = np.zeros((2, len(samples), len(times)))
    for i, sample in enumerate(samples):
        places = times.searchsorted(sample.values)
        events[i, places], leaving[i, places] = sample.events, sample.censored
    at_risk = (events + leaving)[:, ::-1].cumsum(axis=1)[:, ::-1]
    n, d = at_risk.sum(axis=0), events.sum(axis=0)
    shares, ties = at_risk / n, d * (n - d) / np.maximum(n - 1, 1)
    expected = shares @ d
    products = (shares * ties) @ shares.T
    np.fill_diagonal(products, 0)
    # A group that was never at risk beside another says nothing. Of the rest, one is redundant.
    variances = products.sum(axis=1)
    used = np.flatnonzero(variances)
    used = used[np.argsort(variances[used])][:-1]
    excess, covariance = (events.sum(axis=1) - expected)[used], np.diag(variances) - products
    statistic = excess @ np.linalg.solve(covariance[used][:, used], excess)
    return chi_squared_test(statistic, len(used)), expected.tolist()


class Comparison:
    """Tests that several groups have the same law of waiting times.

    `WaitingTimes.compare` makes one.

    Attributes
    ----------
    statistic, df, pvalue
        The log-rank test, which needs no model. Where the data allow none, `df` is 0 and the
        others are NaN.
    observed, expected : dict
        Each group's events, and those that it would expect if the groups were alike.

    Examples
    --------
    >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
    >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
    >>> both = xs.WaitingTimes.compare({"old": old, "new": new})
    >>> both.observed
    {'old': 134, 'new': 103}
    """

    def __init__(self, groups: Mapping[Hashable, Tally], r: Any, count: str) -> None:
        self._groups, self._r, self._count = dict(groups), r, count
        for data in groups.values():
            check_size(data, None)
        test, expected = log_rank(list(groups.values()))
        self.statistic, self.df, self.pvalue = test
        self.observed = {label: sum(data.events) for label, data in groups.items()}
        self.expected = dict(zip(groups, expected, strict=True))

    def __repr__(self) -> str:
        test = f"log-rank chi-squared {self.statistic:.4g} on {self.df} df"
        return f"<Comparison of {len(self._groups)} groups: {test}. {self.verdict}>"

    @property
    def verdict(self) -> str:
        """The outcome of the log-rank test at the 5% level, in words.

        Returns
        -------
        str

        Examples
        --------
        >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
        >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
        >>> both = xs.WaitingTimes.compare({"old": old, "new": new})
        >>> both.verdict
        'The log-rank test finds a difference in how long the groups wait (p = 0.00...).'
        """
        if not self.df:
            return "The data are too few to compare the groups."
        found = "a" if self.pvalue < SIGNIFICANCE else "no"
        return (
            f"The log-rank test finds {found} difference in how long the groups wait "
            f"({pvalue_text(self.pvalue)})."
        )

    @cached_property
    def fits(self) -> dict[Hashable, BetaFit]:
        """The Beta fit of each group.

        Returns
        -------
        dict of BetaFit, by label

        Examples
        --------
        >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
        >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
        >>> both = xs.WaitingTimes.compare({"old": old, "new": new})
        >>> both.fits["new"].forecast(6).estimate > both.fits["old"].forecast(6).estimate
        True
        """
        return {label: fit_beta(data, self._r, self._count) for label, data in self._groups.items()}

    @cached_property
    @default_environment(scipy=True)
    def likelihood_ratio(self) -> ChiSquaredTest:
        """The test of one Beta law for all groups against one for each.

        Unlike the log-rank test, it finds groups that differ in spread, whose hazards cross.

        Returns
        -------
        ChiSquaredTest

        Examples
        --------
        >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
        >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
        >>> both = xs.WaitingTimes.compare({"old": old, "new": new})
        >>> both.likelihood_ratio.pvalue < 0.01
        True
        """
        common = fit_beta(pooled(list(self._groups.values())), self._r, self._count)
        gain = sum([float(fit.loglik) for fit in self.fits.values()]) - float(common.loglik)
        return chi_squared_test(2 * gain, (len(self.fits) - 1) * (3 if self._r is None else 2))

    def plot(
        self, ax: Axes | None = None, until: Number | None = None, level: Number = 0.95
    ) -> Axes:
        """Draw each group's data and Beta fit, in a colour of its own.

        Parameters
        ----------
        ax, until, level
            As for `Fit.plot`.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> old = xs.WaitingTimes.from_survivors([200, 120, 85, 66])
        >>> new = xs.WaitingTimes.from_survivors([200, 150, 118, 97])
        >>> both = xs.WaitingTimes.compare({"old": old, "new": new})
        >>> ax = both.plot(until=8)
        """
        groups = {label: [fit] for label, fit in self.fits.items()}
        return plots.plot_groups(groups, ax, until, level)
