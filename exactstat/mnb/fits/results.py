"""The two fits, as users get them."""

from __future__ import annotations

import math
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge
from exactstat.arith.interval import read_level
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import shown
from exactstat.arith.storage import Stored
from exactstat.arith.tree.value import Value
from exactstat.distributions.beta import Beta
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits import plots
from exactstat.mnb.fits.likelihood import LogLikelihood, loglik_by_terms
from exactstat.mnb.inference.results import Forecast, GoodnessOfFit
from exactstat.mnb.sample import Tally, shifted

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Floats

_COST_OF_A_FORECAST = 5000


class StandardErrors(NamedTuple):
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
    """A `mixing` law fitted to `data`, and the `distribution` of the waiting time that it gives."""

    name: ClassVar[str]
    # What a verdict calls one of the laws that the fit chose from.
    family: ClassVar[str]
    r_is_estimated = False

    def __init__(self, data: Any, r: Any, mixing: Any, count: str = "trials") -> None:
        self.data, self.r, self.mixing, self.count = Tally(*data), r, mixing, count
        self.distribution = MNB(r, mixing, count)
        self.least: int = r if count == "trials" else 0

    @cached_property
    @default_environment()
    def loglik(self) -> Value:
        """Σ log P(Y = y) over the events, plus Σ log P(Y > y) over the censored values."""
        # Only at these two laws can a probability be 0 or 1, which no enclosure would show.
        if self.mixing._parts() == [(1, PointMass(0))]:
            return Value(-math.inf if any(self.data.events) else 0)
        if self.mixing._parts() == [(1, PointMass(1))]:
            rows = zip(*shifted(self.data, -self.least), strict=True)
            return Value(-math.inf if any(k or censored for k, _, censored in rows) else 0)
        if isinstance(self.r, int):
            trials = shifted(self.data, self.r - self.least)
            return Value(LogLikelihood((self.r, self.mixing, *map(tuple, trials))))
        return loglik_by_terms(self.distribution, self.data)

    @default_environment(scipy=True)
    def goodness_of_fit(self) -> GoodnessOfFit:
        """Test whether any law of the fit's family describes the data.

        The statistic is Pearson's χ² for the data's life table, in cells that each expect at
        least 5 events. For the NPMLE, a small p-value says that no mixture fits at all.

        Returns
        -------
        GoodnessOfFit
            `.statistic`, `.df` and an asymptotic `.pvalue`, with a `.verdict` in words.

        Examples
        --------
        >>> import exactstat as xs
        >>> w = xs.WaitingTimes([1, 2, 3, 4, 5], counts=[50, 200, 500, 200, 50])
        >>> w.npmle().goodness_of_fit().verdict
        'No mixture fits these data (p < 0.0001).'
        """
        from exactstat.mnb.inference.fitted import goodness_of_fit

        return goodness_of_fit(self)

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
        >>> import exactstat as xs
        >>> fit = xs.WaitingTimes.from_survivors([1000, 631, 468, 382, 326]).fit_beta()
        >>> [round(x, 3) for x in fit.forecast(12)]
        [0.16, 0.128, 0.193]
        """
        from exactstat.mnb.inference.fitted import forecasts

        given = listed("y", y) if is_array(y) else [y]
        check_terms(_COST_OF_A_FORECAST * len(given), what="forecasting at this many y")
        ys = [read_int(f"y[{i}]" if is_array(y) else "y", x) for i, x in enumerate(given)]
        _check_at_most("y", max(ys, default=0), 15)
        check_size(self.data, None if self.r_is_estimated else self.r)
        found: list[Forecast] = forecasts(self, ys, read_level(level))
        return found if is_array(y) else found[0]

    @default_environment(scipy=True)
    def plot(self, ax: Any = None, until: Any = None, level: Any = 0.95) -> Any:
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
        """
        return plots.plot_survival(self, ax, until, level)

    @default_environment(scipy=True)
    def plot_mixing(self, ax: Any = None) -> Any:
        """Draw the distribution function of the fitted mixing law."""
        return plots.plot_mixing(self, ax)


class NPMLE(Fit, tag="NPMLE"):
    """The best of all mixing laws: no law has a log-likelihood above `loglik` + `gap`."""

    name, family = "NPMLE", "mixture"

    def __init__(
        self, data: Any, r: int, mixing: Discrete, gap: float, count: str = "trials"
    ) -> None:
        super().__init__(data, r, mixing, count)
        self.gap = gap

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(self.data), self.r, self.mixing, self.gap, self.count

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
    """The best Beta law, with the shapes `alpha` and `beta`, their `stderr` and their `cov`.

    Where no Beta law is best, `note` says why, `mixing` is the limit that the likelihood rises
    towards, and the shapes and their errors are NaN. Otherwise `note` is empty.
    """

    name, family = "Beta fit", "Beta mixture"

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
        self.stderr, self.note, self.r_is_estimated = StandardErrors(*stderr), note, r_is_estimated
        shapes = mixing._shapes if isinstance(mixing, Beta) else (math.nan, math.nan)
        self.alpha, self.beta = map(float, shapes)

    def _arguments(self) -> tuple[Any, ...]:
        fitted = tuple(self.data), self.r, self.mixing, tuple(self.stderr), self.note
        return *fitted, self.count, self.r_is_estimated

    @cached_property
    @default_environment(scipy=True)
    def cov(self) -> Floats:
        """The covariance matrix of α, β and, if it was estimated, r, as an array of floats.

        It is the inverse of the observed information. The shapes are strongly correlated, so
        the error of anything that is made of both needs this, and not `stderr`.
        """
        import numpy as np

        if self.note and not self.r_is_estimated:
            return np.full((2, 2), np.nan)
        if isinstance(self.r, int):
            from exactstat.mnb.fits.shapes import covariance_at

            trials = shifted(self.data, self.r - self.least)
            return covariance_at(trials, self.r, self.alpha, self.beta)
        from exactstat.mnb.inference.fitted import covariance

        return covariance(self)

    @property
    @default_environment()
    def r_stderr(self) -> float:
        """The standard error of an estimated r. It is 0 for an r that was given."""
        return math.sqrt(self.cov[2, 2]) if self.r_is_estimated else 0.0

    def estimates(self) -> list[tuple[str, Any, float]]:
        """The name, value and standard error of each parameter that has a finite estimate."""
        shapes = () if self.note else self.mixing._shapes
        rows = list(zip(self.stderr._fields, shapes, self.stderr, strict=False))
        return rows + [("r", self.r, self.r_stderr)] * (self.r_stderr > 0)

    @default_environment()
    def __repr__(self) -> str:
        parts = [repr(self.mixing)] if self.note else []
        parts += [f"{name} {float(x):.5g} ± {error:.3g}" for name, x, error in self.estimates()]
        if not self.r_stderr > 0:
            parts.append(f"r = {float(self.r):.3g}" if self.r_is_estimated else f"r = {self.r}")
        note = f". {self.note}" if self.note else ""
        return f"<BetaFit: {', '.join(parts)}, loglik {self.loglik.digits(10)}{note}>"
