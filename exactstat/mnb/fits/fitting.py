"""From data to a fit: the cases that need no search, and the choice of a search for the rest."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.interval import float_above
from exactstat.arith.reading.arguments import numeric
from exactstat.arith.reading.domains import read_positive
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import approximate
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits.decimals import short_decimal, short_probability
from exactstat.mnb.fits.results import NPMLE, BetaFit, check_size, has_late_event
from exactstat.mnb.sample import Tally, shifted

_NO_SPREAD = "No Beta law is best: the data have too little spread, so the limit is a point mass."
_NEGATIVE_BINOMIAL = (
    "No Beta law is best: the limit is a point mass, which gives the negative binomial."
)
_POISSON = (
    "No Beta law and no r is best: the counts spread no more than a Poisson law's, which is the "
    "limit as r grows. A huge r stands in for it."
)


def whole_r(r: Any, purpose: str) -> int:
    if not isinstance(r, int):
        raise refusal("r", r, f"must be a known whole number for {purpose}; fit_beta takes any r")
    return r


def _at_the_ends(data: Tally, least: int) -> Discrete | None:
    """The best law, if no event came after a failure. It gives each outcome its observed share."""
    if has_late_event(data, least):
        return None
    waiting = sum(shifted(data, -least).censored)
    return Discrete({0: waiting, 1: sum(data.events)} if any(data.events) else {0: 1})


@default_environment()
def npmle(data: Tally, r: Any, gap: Any = 1e-6, count: str = "trials") -> NPMLE:
    """The nonparametric maximum likelihood estimate of the mixing law, to within a proven `gap`."""
    r = whole_r(r, "the NPMLE")
    least = r if count == "trials" else 0
    asked = approximate(numeric("gap", read_positive("gap", gap)))
    if law := _at_the_ends(data, least):
        return NPMLE(data, r, law, 0.0, count)
    from exactstat.mnb.fits.rows import Rows
    from exactstat.mnb.fits.search import best_law

    check_size(data, r)
    limit = max(-float_above(-min(asked, mpq(10**9))), 1e-300)
    atoms, weights, bound = best_law(Rows(r, *shifted(data, r - least)), limit)
    # Two digits, rounded up, so that the bound still holds as it is printed.
    unit = mpq(10) ** (math.floor(math.log10(max(bound, 1e-300))) - 1)
    short = float((math.floor(mpq(bound) / unit) + 1) * unit)
    law = Discrete(list(zip(atoms, weights, strict=True)))
    return NPMLE(data, r, law, min(short, limit), count)


@default_environment(scipy=True)
def fit_beta(data: Tally, r: Any, count: str = "trials") -> BetaFit:
    """The maximum likelihood Beta mixing law, or the limit of Beta laws where none is best."""
    least = r if count == "trials" else 0
    mixing: Any
    if ends := _at_the_ends(data, least):
        if r is None:
            raise DomainError("r cannot be estimated, as no uncensored count is above 0: give r")
        if len(ends.atoms) == 2:
            mixing, why = ends, "every event came at once, so the limit has mass at 0 and 1 alone"
        else:
            mixing = PointMass(ends.atoms[0])
            why = "every event came at once" if mixing.p else "no event was seen"
            why += f", so the limit is the point mass at {mixing.p}"
        return BetaFit(data, r, mixing, note=f"No Beta law is best: {why}.", count=count)
    check_size(data, r)
    if not isinstance(r, int):
        return _with_real_r(data, r)
    from exactstat.mnb.fits.shapes import Shapes, best_beta

    if isinstance(best := best_beta(shifted(data, r - least), r), Shapes):
        errors = [best.covariance[i][i] ** 0.5 for i in (0, 1)]
        return BetaFit(data, r, Beta(*map(short_decimal, best.shapes)), errors, count=count)
    return BetaFit(data, r, PointMass(best), note=_NO_SPREAD, count=count)


def _with_real_r(data: Tally, given: mpq | None) -> BetaFit:
    """For counts of failures, with an r that is not whole or not known."""
    import numpy as np

    from exactstat.mnb.inference.beta_laws import BetaLaws
    from exactstat.mnb.inference.life_table import RiskSets

    with np.errstate(all="ignore"):
        laws = BetaLaws(RiskSets(data), None if given is None else float(given))
        point = laws.best(laws.loglik).point
        alpha, beta, size = (float(x[0, 0]) for x in laws.parameters(point[None]))
        if given is None and point[1]:
            # The law of the counts is the same with r and β exchanged.
            size, beta = sorted([size, beta])
        r, estimated = short_decimal(size) if given is None else given, given is None
        if point[1]:
            law = Beta(short_decimal(alpha), short_decimal(beta))
            errors = np.sqrt(laws.covariance(laws.point_of(MNB(r, law, "failures"))).diagonal())
            return BetaFit(data, r, law, errors[:2].tolist(), "", "failures", estimated)
    limit = PointMass(short_probability(alpha, beta))
    note = _NO_SPREAD if not estimated else _NEGATIVE_BINOMIAL if point[2] else _POISSON
    return BetaFit(data, r, limit, note=note, count="failures", r_is_estimated=estimated)
