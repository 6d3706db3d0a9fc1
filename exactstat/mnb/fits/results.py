"""The two fits, as users get them."""

from __future__ import annotations

import math
from bisect import bisect_right
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from gmpy2 import mpq

from exactstat.arith.arguments import numeric, read_positive
from exactstat.arith.errors import TooLarge
from exactstat.arith.functions import approximate
from exactstat.arith.interval import float_above
from exactstat.arith.reading import shown
from exactstat.arith.storage import Stored
from exactstat.arith.value import Value
from exactstat.beta.law import Beta
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits import plots
from exactstat.mnb.fits.likelihood import LogLikelihood
from exactstat.mnb.laws.discrete import Discrete
from exactstat.mnb.laws.point_mass import PointMass
from exactstat.mnb.sample import Tally


class StandardErrors(NamedTuple):
    alpha: float
    beta: float


class Fit(Stored):
    """A `mixing` law fitted to `data`, and the `distribution` of the waiting time that it gives."""

    name: ClassVar[str]

    def __init__(self, data: Any, r: int, mixing: Any) -> None:
        self.data, self.r, self.mixing = Tally(*data), r, mixing
        self.distribution = MNB(r, mixing)

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(self.data), self.r, self.mixing

    @cached_property
    def loglik(self) -> Value:
        """Σ log P(Y = y) over the events, plus Σ log P(Y > y) over the censored values."""
        # Only at these two laws can a probability be 0 or 1, which no enclosure would show.
        if self.mixing.parts() == [(1, PointMass(0))]:
            return Value(-math.inf if any(self.data.events) else 0)
        if self.mixing.parts() == [(1, PointMass(1))]:
            rows = zip(*self.data, strict=True)
            late = any(y > self.r or (y == self.r and censored) for y, _, censored in rows)
            return Value(-math.inf if late else 0)
        return Value(LogLikelihood((self.r, self.mixing, *map(tuple, self.data))))

    def plot(self, ax: Any = None) -> Any:
        """Draw P(Y > y), fitted and observed. A second fit on the same Axes adds only its curve."""
        return plots.plot_survival(self, ax)

    def plot_mixing(self, ax: Any = None) -> Any:
        """Draw the distribution function of the fitted mixing law."""
        return plots.plot_mixing(self, ax)


class NPMLE(Fit, tag="NPMLE"):
    """The best of all mixing laws: no law has a log-likelihood above `loglik` + `gap`."""

    name = "NPMLE"

    def __init__(self, data: Any, r: int, mixing: Discrete, gap: float) -> None:
        super().__init__(data, r, mixing)
        self.gap = gap

    def _arguments(self) -> tuple[Any, ...]:
        return *super()._arguments(), self.gap

    def __repr__(self) -> str:
        pairs = list(zip(self.mixing.atoms, self.mixing.weights, strict=True))
        atoms = [f"{float(u):.5g}: {float(w):.5g}" for u, w in pairs[:6]]
        atoms += [f"… {len(pairs)} in all"] * (len(pairs) > 6)
        return (
            f"<NPMLE: atoms and weights {{{', '.join(atoms)}}}, r = {self.r}, "
            f"loglik {self.loglik.digits(10)}, gap {self.gap!r}>"
        )


class BetaFit(Fit, tag="BetaFit"):
    """The best Beta law, with the `stderr` of its shapes.

    Where no Beta law is best, `note` says why, `mixing` is the limit that the likelihood rises
    towards, and the standard errors are NaN. Otherwise `note` is empty.
    """

    name = "Beta fit"

    def __init__(
        self, data: Any, r: int, mixing: Any, stderr: Any = (math.nan, math.nan), note: str = ""
    ) -> None:
        super().__init__(data, r, mixing)
        self.stderr, self.note = StandardErrors(*stderr), note

    def _arguments(self) -> tuple[Any, ...]:
        return *super()._arguments(), tuple(self.stderr), self.note

    def __repr__(self) -> str:
        rest = f"r = {self.r}, loglik {self.loglik.digits(10)}"
        if self.note:
            return f"<BetaFit: {self.mixing!r}, {rest}. {self.note}>"
        shapes = zip(self.stderr._fields, self.mixing.shapes, self.stderr, strict=True)
        listed = ", ".join(f"{name} {float(x):.5g} ± {error:.3g}" for name, x, error in shapes)
        return f"<BetaFit: {listed}, {rest}>"


def _check_size(data: Tally, r: int) -> None:
    n = sum(data.events) + sum(data.censored)
    for name, size, digits in (("a value", data.values[-1], 15), ("n", n, 15), ("r", r, 5)):
        if size > 10**digits:
            raise TooLarge(f"{name} of {shown(size)} is past 10**{digits}, the most for a fit")


def _at_the_ends(data: Tally, r: int) -> Discrete | None:
    """The best law, if no event came after trial r. It gives each outcome its observed share."""
    if any(data.events[bisect_right(data.values, r) :]):
        return None
    waiting = sum([count for y, count in zip(data.values, data.censored, strict=True) if y >= r])
    return Discrete({0: waiting, 1: sum(data.events)} if any(data.events) else {0: 1})


def npmle(data: Tally, r: int, gap: Any = 1e-6) -> NPMLE:
    """The nonparametric maximum likelihood estimate of the mixing law, to within a proven `gap`."""
    asked = approximate(numeric("gap", read_positive("gap", gap)))
    if law := _at_the_ends(data, r):
        return NPMLE(data, r, law, 0.0)
    from exactstat.mnb.fits.rows import Rows
    from exactstat.mnb.fits.search import best_law

    _check_size(data, r)
    limit = max(-float_above(-min(asked, mpq(10**9))), 1e-300)
    atoms, weights, bound = best_law(Rows(r, *data), limit)
    # Two digits, rounded up, so that the bound still holds as it is printed.
    unit = mpq(10) ** (math.floor(math.log10(max(bound, 1e-300))) - 1)
    short = float((math.floor(mpq(bound) / unit) + 1) * unit)
    return NPMLE(data, r, Discrete(list(zip(atoms, weights, strict=True))), min(short, limit))


def fit_beta(data: Tally, r: int) -> BetaFit:
    """The maximum likelihood Beta mixing law, or the limit of Beta laws where none is best."""
    mixing: Any
    if ends := _at_the_ends(data, r):
        if len(ends.atoms) == 2:
            mixing, why = ends, "every event came at once, so the limit has mass at 0 and 1 alone"
        else:
            mixing = PointMass(ends.atoms[0])
            why = "every event came at once" if mixing.p else "no event was seen"
            why += f", so the limit is the point mass at {mixing.p}"
        return BetaFit(data, r, mixing, note=f"No Beta law is best: {why}.")
    from exactstat.mnb.fits.shapes import Shapes, best_beta

    _check_size(data, r)
    if isinstance(best := best_beta(data, r), Shapes):
        return BetaFit(data, r, Beta(*[mpq(f"{x:.11e}") for x in best.shapes]), best.stderr)
    note = "No Beta law is best: the data have too little spread, so the limit is a point mass."
    return BetaFit(data, r, PointMass(best), note=note)
