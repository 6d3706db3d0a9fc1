"""The test, the forecasts and the covariance of a fit, each by the method for its family."""

from __future__ import annotations

import math

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.fits.results import BetaFit, Fit, has_late_event
from exactstat.mnb.inference import goodness
from exactstat.mnb.inference.all_laws import AllLawsProfile
from exactstat.mnb.inference.beta_laws import BetaLaws, BetaProfile
from exactstat.mnb.inference.life_table import RiskSets
from exactstat.mnb.inference.probabilities import fitted_sf
from exactstat.mnb.inference.results import (
    STRONG_SIGNIFICANCE,
    Forecast,
    GoodnessOfFit,
    chi_squared_test,
    loglik_drop,
    pvalue_text,
)
from exactstat.mnb.sample import shifted


def _sample(fit: Fit) -> RiskSets:
    return RiskSets(shifted(fit._data, -fit._least))


def _beta_laws(fit: Fit) -> BetaLaws:
    return BetaLaws(_sample(fit), None if fit._r_is_estimated else float(fit.r))


@np.errstate(all="ignore")
def covariance(fit: BetaFit) -> Floats:
    laws = _beta_laws(fit)
    return laws.covariance(laws.point_of(fit.distribution))


@np.errstate(all="ignore")
def goodness_of_fit(fit: Fit) -> GoodnessOfFit:
    """Pearson's test, unless the scan rejects the family and Pearson's test does not."""
    d, sample, test = fit.distribution, _sample(fit), chi_squared_test(0, 0)
    if not has_late_event(fit._data, fit._least):
        return GoodnessOfFit(*test, goodness.verdict_of(test, fit._family), ())
    table = goodness.cells(sample, d)
    # Every family can reproduce a table of one cut.
    if len(table.cuts) > 1 and isinstance(fit, BetaFit):
        test = goodness.test_beta_laws(table, _beta_laws(fit), d)
    elif len(table.cuts) > 1:
        test = goodness.test_all_laws(table, d)
    if not test.pvalue < STRONG_SIGNIFICANCE:
        pvalue, first, last = goodness.scan(sample, float(fit.r))
        if pvalue < STRONG_SIGNIFICANCE:
            where = f"at {last + fit._least}"
            where = where if first == last else f"from {first + fit._least} to {last + fit._least}"
            why = f"too many waits end {where} (an exact test, {pvalue_text(pvalue)})"
            return GoodnessOfFit(
                math.nan, 0, pvalue, f"No {fit._family} fits these data: {why}.", ()
            )
    cuts = tuple(int(cut) + fit._least for cut in table.cuts)
    return GoodnessOfFit(*test, goodness.verdict_of(test, fit._family), cuts)


@np.errstate(all="ignore")
def forecasts(fit: Fit, ys: list[int], level: mpq) -> list[Forecast]:
    """The interval holds each value that a likelihood ratio test at 1 - level would accept."""
    d, sample, miss = fit.distribution, _sample(fit), float(1 - level)
    ks = sorted({y - fit._least for y in ys if y >= fit._least})
    found = {}
    if ks and not len(sample.k):
        found = {k: Forecast(1.0, 0.0, 1.0) for k in ks}
    elif ks:
        profile: BetaProfile | AllLawsProfile
        # With no late event, the best Beta law lies at infinity, and is the best of all laws.
        if isinstance(fit, BetaFit) and has_late_event(fit._data, fit._least):
            laws = _beta_laws(fit)
            profile = BetaProfile(laws, laws.point_of(d), loglik_drop(miss, 1))
        else:
            profile = AllLawsProfile(sample, d, ks[-1], miss)
        for k, estimate in zip(ks, fitted_sf(d, np.array(ks, dtype=float)).tolist(), strict=True):
            low, high = profile.interval(float(k))
            found[k] = Forecast(estimate, min(low, estimate), max(high, estimate))
    return [found.get(y - fit._least, Forecast(1.0, 1.0, 1.0)) for y in ys]
