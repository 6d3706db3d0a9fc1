"""The test, the forecasts and the covariance of a fit, each by the method for its family."""

from __future__ import annotations

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.fits.results import BetaFit, Fit, has_late_event
from exactstat.mnb.inference import goodness
from exactstat.mnb.inference.all_laws import AllLawsProfile
from exactstat.mnb.inference.beta_laws import BetaLaws, BetaProfile
from exactstat.mnb.inference.life_table import RiskSets
from exactstat.mnb.inference.probabilities import fitted_sf
from exactstat.mnb.inference.results import Forecast, GoodnessOfFit, chi_squared_test, loglik_drop
from exactstat.mnb.sample import shifted


def _sample(fit: Fit) -> RiskSets:
    return RiskSets(shifted(fit.data, -fit.least))


def _beta_laws(fit: Fit) -> BetaLaws:
    return BetaLaws(_sample(fit), None if fit.r_is_estimated else float(fit.r))


@np.errstate(all="ignore")
def covariance(fit: BetaFit) -> Floats:
    laws = _beta_laws(fit)
    return laws.covariance(laws.point_of(fit.distribution))


@np.errstate(all="ignore")
def goodness_of_fit(fit: Fit) -> GoodnessOfFit:
    d = fit.distribution
    table = goodness.cells(_sample(fit), d) if has_late_event(fit.data, fit.least) else None
    if table is None or not len(table.cuts):
        return goodness.with_verdict(chi_squared_test(0, 0), fit.family, [])
    if isinstance(fit, BetaFit):
        test = goodness.test_beta_laws(table, _beta_laws(fit), d)
    else:
        test = goodness.test_all_laws(table, d)
    return goodness.with_verdict(test, fit.family, [int(cut) + fit.least for cut in table.cuts])


@np.errstate(all="ignore")
def forecasts(fit: Fit, ys: list[int], level: mpq) -> list[Forecast]:
    """The interval holds each value that a likelihood ratio test at 1 - level would accept."""
    d, sample, miss = fit.distribution, _sample(fit), float(1 - level)
    ks = sorted({y - fit.least for y in ys if y >= fit.least})
    found = {}
    if ks and not len(sample.k):
        found = {k: Forecast(1.0, 0.0, 1.0) for k in ks}
    elif ks:
        profile: BetaProfile | AllLawsProfile
        # With no late event, the best Beta law lies at infinity, and is the best of all laws.
        if isinstance(fit, BetaFit) and has_late_event(fit.data, fit.least):
            laws = _beta_laws(fit)
            profile = BetaProfile(laws, laws.point_of(d), loglik_drop(miss, 1))
        else:
            profile = AllLawsProfile(sample, d, ks[-1], miss)
        for k, estimate in zip(ks, fitted_sf(d, np.array(ks, dtype=float)).tolist(), strict=True):
            low, high = profile.interval(float(k))
            found[k] = Forecast(estimate, min(low, estimate), max(high, estimate))
    return [found.get(y - fit.least, Forecast(1.0, 1.0, 1.0)) for y in ys]
