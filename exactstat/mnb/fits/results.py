"""The two fits, as users get them."""

from __future__ import annotations

import math
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, overload

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge
from exactstat.arith.interval import read_level
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import shown
from exactstat.arith.reading.types import Number, Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.law import KnownLaw
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits import plots
from exactstat.mnb.fits.likelihood import LogLikelihood, loglik_by_terms
from exactstat.mnb.inference.results import Forecast, GoodnessOfFit
from exactstat.mnb.sample import Tally, shifted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactstat.arith.arrays.ball import Floats

_COST_OF_A_FORECAST = 5000


class StandardErrors(NamedTuple):
    """The standard errors of a Beta fit's two shapes.

    Examples
    --------
    >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
    >>> round(w.fit_beta().stderr.alpha, 3)
    0.097
    """

    alpha: float
    beta: float


def _check_at_most(name: str, size: Any, digits: int) -> None:
    if size > 10**digits:
        raise TooLarge(f"{name} of {shown(size)} is past 10**{digits}, the most for a fit")


def check_size(data: Tally, r: Any) -> None:
    """Refuse what doubles cannot hold. An r of None is not checked."""
    _check_at_most("a value", data.values[-1], 15)
    _check_at_most("n", sum(data.events) + sum(data.censored), 15)
    if r is not None:
        _check_at_most("r", r, 5)
        _check_at_most("1/r", 1 // r, 5)


def has_late_event(data: Tally, least: int) -> bool:
    """Whether any event came after a failure. If none did, the best law has atoms 0 and 1 alone."""
    return any(data.events[bisect_right(data.values, least) :])


class Fit(Stored):
    """A mixing law fitted to waiting times: what `NPMLE` and `BetaFit` have in common.

    Attributes
    ----------
    mixing : MixingLaw
        The fitted law of the chance of success.
    distribution : MNB
        The law of the waiting time that it gives.
    r, count
        Those of the data, but that an r of None has become its estimate.
    name : str
        "NPMLE" or "Beta fit", for a legend or a table.

    Examples
    --------
    >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
    >>> w.fit_beta().distribution.sf(12).digits(2)
    '0.16'
    """

    name: ClassVar[str]
    # What a verdict calls one of the laws that the fit chose from.
    _family: ClassVar[str]
    _r_is_estimated = False

    def __init__(self, data: Any, r: Any, mixing: Any, count: str = "trials") -> None:
        self._data, self.r, self.count = Tally(*data), r, count
        self.mixing: KnownLaw = mixing
        self.distribution = MNB(r, mixing, count)
        self._least: int = r if count == "trials" else 0

    @cached_property
    @default_environment()
    def loglik(self) -> Value:
        """Σ log P(Y = y) over the events, plus Σ log P(Y > y) over the censored values.

        Returns
        -------
        Value
            It is exact for the fitted law.

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> w.fit_beta().loglik.digits(7)
        '-1401.559'
        """
        # Only at these two laws can a probability be 0 or 1, which no enclosure would show.
        laws = [part for _, part in self.mixing._parts()]
        if laws == [PointMass(0)]:
            return Value(-math.inf if any(self._data.events) else 0)
        if laws == [PointMass(1)]:
            rows = zip(*shifted(self._data, -self._least), strict=True)
            return Value(-math.inf if any(k or censored for k, _, censored in rows) else 0)
        if isinstance(self.r, int):
            trials = shifted(self._data, self.r - self._least)
            return Value(LogLikelihood((self.r, self.mixing, *map(tuple, trials))))
        return loglik_by_terms(self.distribution, self._data)

    @default_environment(scipy=True)
    def goodness_of_fit(self) -> GoodnessOfFit:
        """Test whether any law of the fit's family describes the data.

        The statistic is Pearson's χ² for the data's life table, in cells that each expect at
        least 5 events. An exact test then looks for a cluster of waits that those cells hide.
        For the NPMLE, a small p-value says that no mixture fits at all.

        Returns
        -------
        GoodnessOfFit
            `.statistic`, `.df` and `.pvalue`, with a `.verdict` in words.

        Examples
        --------
        >>> w = xs.WaitingTimes([1, 2, 3, 4, 5], counts=[50, 200, 500, 200, 50])
        >>> w.npmle().goodness_of_fit().verdict
        'No mixture fits these data (p < 0.0001).'
        """
        from exactstat.mnb.inference.fitted import goodness_of_fit

        return goodness_of_fit(self)

    @overload
    def forecast(self, y: Number, level: Number = 0.95) -> Forecast: ...
    @overload
    def forecast(self, y: Numbers, level: Number = 0.95) -> list[Forecast]: ...
    @default_environment(scipy=True)
    def forecast(self, y: Any, level: Any = 0.95) -> Any:
        """P(Y > y), the share still waiting after y, with a profile likelihood interval.

        The interval is over the fit's family. Past the data, that of the Beta fit trusts the
        Beta shape, and that of the NPMLE allows for every mixing law.

        Parameters
        ----------
        y : whole number, or a list of them
            It may lie past the data.
        level : float
            The asymptotic coverage of the interval.

        Returns
        -------
        Forecast, or a list of them
            The floats `.estimate`, `.low` and `.high`.

        Examples
        --------
        >>> fit = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326]).fit_beta()
        >>> [round(x, 3) for x in fit.forecast(12)]
        [0.16, 0.128, 0.193]
        """
        from exactstat.mnb.inference.fitted import forecasts

        given = listed("y", y) if is_array(y) else [y]
        check_terms(_COST_OF_A_FORECAST * len(given), what="forecasting at this many y")
        ys = [read_int(f"y[{i}]" if is_array(y) else "y", x) for i, x in enumerate(given)]
        _check_at_most("y", max(ys, default=0), 15)
        check_size(self._data, None if self._r_is_estimated else self.r)
        found: list[Forecast] = forecasts(self, ys, read_level(level))
        return found if is_array(y) else found[0]

    @default_environment(scipy=True)
    def plot(
        self, ax: Axes | None = None, until: Number | None = None, level: Number = 0.95
    ) -> Axes:
        """Draw P(Y > y), fitted and observed. A second fit on the same Axes adds only its curve.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        until : whole number, optional
            The last y. By default, twice the end of follow-up if some were still waiting there,
            and otherwise the largest value. A curve that goes past the data has a band of
            forecast intervals.
        level : float
            The coverage of the band at each y.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> ax = w.npmle().plot(w.fit_beta().plot(until=12), until=12)
        """
        return plots.plot_survival(self, ax, until, level)

    @default_environment(scipy=True)
    def plot_mixing(self, ax: Axes | None = None) -> Axes:
        """Draw the distribution function of the fitted mixing law.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> ax = w.npmle().plot_mixing(w.fit_beta().plot_mixing())
        """
        return plots.plot_mixing(self, ax)


class NPMLE(Fit, tag="NPMLE"):
    """The best of all mixing laws, from `WaitingTimes.npmle`. It has all that a `Fit` has.

    Attributes
    ----------
    mixing : Discrete
        It may have an atom at 0, for those who never succeed.
    gap : float
        A proven bound: no law has a log-likelihood above `loglik` + `gap`.

    Examples
    --------
    >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
    >>> w.npmle().gap <= 1e-6
    True
    """

    name, _family = "NPMLE", "mixture"
    mixing: Discrete

    def __init__(
        self, data: Any, r: int, mixing: Discrete, gap: float, count: str = "trials"
    ) -> None:
        super().__init__(data, r, mixing, count)
        self.gap = gap

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(self._data), self.r, self.mixing, self.gap, self.count

    @default_environment()
    def __repr__(self) -> str:
        pairs = list(zip(self.mixing.atoms, self.mixing.weights, strict=True))
        atoms = [f"{float(u):.5g}: {float(w):.5g}" for u, w in pairs[:6]]
        atoms += [f"… {len(pairs)} in all"] * (len(pairs) > 6)
        return (
            f"<NPMLE: atoms and weights {{{', '.join(atoms)}}}, r = {self.r}, "
            f"loglik {self.loglik.digits(10)}, gap {self.gap!r}>"
        )


class BetaFit(Fit, tag="BetaFit"):
    """The best Beta mixing law, from `WaitingTimes.fit_beta`. It has all that a `Fit` has.

    Attributes
    ----------
    alpha, beta : float
        The shapes.
    stderr : StandardErrors
        Their standard errors, from the observed information.
    note : str
        Empty, or why no Beta law is best. Then `mixing` is the limit that the likelihood rises
        towards, and the shapes and their errors are NaN.

    Examples
    --------
    >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
    >>> fit = w.fit_beta()
    >>> round(fit.alpha, 2), round(fit.beta, 2), fit.note
    (0.76, 1.3, '')
    """

    name, _family = "Beta fit", "Beta mixture"

    def __init__(
        self,
        data: Any,
        r: Any,
        mixing: Any,
        stderr: Any = (math.nan, math.nan),
        note: str = "",
        count: str = "trials",
        r_is_estimated: bool = False,
    ) -> None:
        super().__init__(data, r, mixing, count)
        self.stderr, self.note, self._r_is_estimated = StandardErrors(*stderr), note, r_is_estimated
        shapes = mixing._shapes if isinstance(mixing, Beta) else (math.nan, math.nan)
        self.alpha, self.beta = map(float, shapes)

    def _arguments(self) -> tuple[Any, ...]:
        fitted = tuple(self._data), self.r, self.mixing, tuple(self.stderr), self.note
        return *fitted, self.count, self._r_is_estimated

    @cached_property
    @default_environment(scipy=True)
    def cov(self) -> Floats:
        """The covariance matrix of α, β and, if it was estimated, r.

        It is the inverse of the observed information. The shapes are strongly correlated, so
        the error of anything that is made of both needs this, and not `stderr`.

        Returns
        -------
        array of floats

        Examples
        --------
        >>> w = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326])
        >>> w.fit_beta().cov.round(3).tolist()
        [[0.009, 0.019], [0.019, 0.044]]
        """
        import numpy as np

        if self.note and not self._r_is_estimated:
            return np.full((2, 2), np.nan)
        if isinstance(self.r, int):
            from exactstat.mnb.fits.shapes import covariance_at

            trials = shifted(self._data, self.r - self._least)
            return covariance_at(trials, self.r, self.alpha, self.beta)
        from exactstat.mnb.inference.fitted import covariance

        return covariance(self)

    @property
    @default_environment()
    def r_stderr(self) -> float:
        """The standard error of an estimated r.

        Returns
        -------
        float
            It is 0 for an r that was given.

        Examples
        --------
        >>> counts = [31, 34, 27, 22, 14, 10, 6, 4, 2]
        >>> w = xs.WaitingTimes(range(9), None, counts, count="failures")
        >>> round(w.fit_beta().r_stderr, 3)
        0.772
        """
        return math.sqrt(self.cov[2, 2]) if self._r_is_estimated else 0.0

    def _estimates(self) -> list[tuple[str, Any, float]]:
        """The name, value and standard error of each parameter that has a finite estimate."""
        shapes = self.mixing._shapes if isinstance(self.mixing, Beta) else ()
        rows = list(zip(self.stderr._fields, shapes, self.stderr, strict=False))
        return rows + [("r", self.r, self.r_stderr)] * (self.r_stderr > 0)

    @default_environment()
    def __repr__(self) -> str:
        parts = [repr(self.mixing)] if self.note else []
        parts += [f"{name} {float(x):.5g} ± {error:.3g}" for name, x, error in self._estimates()]
        if not self.r_stderr > 0:
            parts.append(f"r = {float(self.r):.3g}" if self._r_is_estimated else f"r = {self.r}")
        note = f". {self.note}" if self.note else ""
        return f"<BetaFit: {', '.join(parts)}, loglik {self.loglik.digits(10)}{note}>"
