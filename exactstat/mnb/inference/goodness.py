"""The goodness of a fit: Pearson's χ² for the data's life table, at the family's best law."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.distribution import MNB
from exactstat.mnb.inference.all_laws import Grid, best_weights
from exactstat.mnb.inference.life_table import LifeTable, RiskSets
from exactstat.mnb.inference.probabilities import fitted_sf
from exactstat.mnb.inference.results import (
    SIGNIFICANCE,
    STRONG_SIGNIFICANCE,
    ChiSquaredTest,
    GoodnessOfFit,
    chi_squared_test,
    pvalue_text,
)

if TYPE_CHECKING:
    from exactstat.mnb.inference.beta_laws import BetaLaws

_LEAST_EXPECTED = 5
_MOST_CELLS = 24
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
    cuts, before = [], 1.0
    columns = candidates, fitted_sf(fitted, candidates), sample.followed(candidates)
    for cut, sf, followed in zip(*columns, strict=True):
        if followed * min(before - sf, sf) >= _LEAST_EXPECTED:
            cuts.append(cut)
            before = sf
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


def with_verdict(test: ChiSquaredTest, family: str, cuts: list[int]) -> GoodnessOfFit:
    """`family` names one of its members, such as "Beta mixture"."""
    p = pvalue_text(test.pvalue)
    if not cuts:
        verdict = f"The data are too few to test whether a {family} fits."
    elif not test.df:
        verdict = f"A {family} reproduces all {len(cuts) + 1} cells, which leaves nothing to test."
    elif test.pvalue < STRONG_SIGNIFICANCE:
        verdict = f"No {family} fits these data ({p})."
    elif test.pvalue < SIGNIFICANCE:
        verdict = f"There is some evidence that no {family} fits these data ({p})."
    else:
        verdict = f"The data are consistent with a {family} ({p})."
    return GoodnessOfFit(*test, verdict, tuple(cuts))
