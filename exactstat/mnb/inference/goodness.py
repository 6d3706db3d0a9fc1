"""The goodness of a fit: Pearson's χ² for the life table, and a scan for what its cells hide."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import betainc

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.distribution import MNB
from exactstat.mnb.inference.all_laws import Grid, best_weights
from exactstat.mnb.inference.beta_laws import BetaLaws
from exactstat.mnb.inference.life_table import LifeTable, RiskSets
from exactstat.mnb.inference.probabilities import fitted_sf, log_rising_ratio
from exactstat.mnb.inference.results import (
    SIGNIFICANCE,
    STRONG_SIGNIFICANCE,
    ChiSquaredTest,
    chi_squared_test,
    pvalue_text,
)

_LEAST_EXPECTED = 5
_MOST_CELLS = 24
# A statistic below this is the optimiser's own error.
_EXACT = 1e-5


def cells(sample: RiskSets, fitted: MNB) -> LifeTable:
    """Cells in which the fit expects at least 5 events, and after which it expects 5 to wait.

    The cuts follow the fit and not the counts, so that a gap in the data is seen as one.
    """
    last = sample.k[-1]
    if last < _MOST_CELLS:
        candidates = np.arange(last + 1)
    else:
        spaced = np.append(np.geomspace(1, last + 1, 100) - 1, np.linspace(0, last, 100))
        k = np.unique(np.rint(np.minimum(spaced, last)))
        # Equal steps in the square root of the survivors give the tail cells of its own.
        depth = 1 - np.sqrt(fitted_sf(fitted, k))
        steps = np.linspace(0, depth[-1], _MOST_CELLS + 1)[1:]
        candidates = np.unique(np.rint(np.interp(steps, depth, k)))
    cuts: list[float] = []
    tails = [1.0]
    columns = candidates, fitted_sf(fitted, candidates), sample.followed(candidates)
    for cut, sf, followed in zip(*columns, strict=True):
        if followed * min(tails[-1] - sf, sf) >= _LEAST_EXPECTED:
            cuts.append(cut)
            tails.append(sf)
        elif cut == last and cuts and followed * min(tails[-2] - sf, sf) >= _LEAST_EXPECTED:
            # The last events join the cell before, or they would count as still waiting.
            cuts[-1] = cut
    return sample.life_table(np.array(cuts))


def _pearson_test(table: LifeTable, log_sf: Floats, dimension: int) -> ChiSquaredTest:
    """Only parameters that are free at the best law cost a degree of freedom.

    At an edge of the family the statistic has a mixture of χ² laws. Given which edge the best law
    lies on, it has the one χ² law that is used here.
    """
    statistic = table.pearson(log_sf)
    is_exact = statistic < _EXACT + 1e-13 * table.at_risk[0]
    return chi_squared_test(statistic, max(len(table.cuts) - dimension, 0 if is_exact else 1))


def test_beta_laws(table: LifeTable, laws: BetaLaws, fitted: MNB) -> ChiSquaredTest:
    def loglik(points: Floats) -> Any:
        return table.loglik(laws.log_sf(points, table.cuts))

    best = laws.best(loglik, laws.point_of(fitted)).point
    return _pearson_test(table, laws.log_sf(best[None], table.cuts)[0], laws.dimension(best))


def test_all_laws(table: LifeTable, fitted: MNB) -> ChiSquaredTest:
    grid = Grid(fitted, table.cuts[-1])
    weights, support = best_weights(*grid.table_rows(table), grid.start)
    log_sf = np.log(np.maximum(grid.sf(table.cuts) @ weights, 1e-300))
    return _pearson_test(table, log_sf, grid.dimension(support))


def scan(sample: RiskSets, r: float) -> tuple[float, int, int]:
    """A p-value for a cluster of events that no mixture gives, and the cluster's first and last k.

    Under any mixture, P(X = k)/C(k + r - 1, k) falls with k. So of the events in a window, those
    in its last ninth are at most binomial. docs/proofs-fits.md shows that the test is exact.
    """
    k, events = sample.k[sample.events > 0], sample.events[sample.events > 0]
    widths = 3.0 ** np.arange(math.log(k[-1] + 1, 3) + 2)[:, None]
    # Each window ends at an event, which is left out of its count.
    running = np.append(0, events.cumsum())
    counts = running[1:] - running[k.searchsorted(k - widths, "right")] - 1
    masses = np.where(widths > k, 1, -np.expm1(log_rising_ratio(abs(k - widths) + 1, widths, r)))
    inner, outer, shares = counts[:-2], counts[2:], masses[:-2] / masses[2:]
    # A count within two standard deviations of its mean cannot be significant.
    high = inner > outer * shares + 2 * np.sqrt(outer * shares * (1 - shares))
    pvalues = np.ones(inner.shape)
    pvalues[high] = betainc(inner[high], (outer - inner)[high] + 1, shares[high])
    pvalues *= running[-1] * np.maximum((widths <= k).sum(axis=0), 1)
    i, j = np.unravel_index(pvalues.argmin(), pvalues.shape)
    first = k[k.searchsorted(k[j] - widths[i, 0], "right")]
    return min(float(pvalues[i, j]), 1.0), int(first), int(k[j])


def verdict_of(test: ChiSquaredTest, family: str) -> str:
    """`family` names one of its members, such as "Beta mixture"."""
    p = pvalue_text(test.pvalue)
    if not test.df:
        return f"Nothing was tested: the data say too little to tell whether a {family} fits."
    if test.pvalue < STRONG_SIGNIFICANCE:
        return f"No {family} fits these data ({p})."
    if test.pvalue < SIGNIFICANCE:
        return f"There is some evidence that no {family} fits these data ({p})."
    return f"The data are consistent with a {family} ({p})."
