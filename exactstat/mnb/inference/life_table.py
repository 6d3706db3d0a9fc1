"""Numbers at risk, and the life table that groups waiting times into cells."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.arrays.ball import Floats
from exactstat.mnb.sample import Tally


class LifeTable(NamedTuple):
    """Cell j runs up to `cuts[j]`. Of its `at_risk` subjects, `events` end their wait in it."""

    cuts: Floats
    at_risk: Floats
    events: Floats

    def loglik(self, log_sf: Floats) -> Any:
        """The binomial log-likelihood, from log P(X > cut) along the last axis."""
        falls = np.minimum(np.diff(log_sf, prepend=0), -1e-300)
        return np.log(-np.expm1(falls)) @ self.events + falls @ (self.at_risk - self.events)

    def pearson(self, log_sf: Floats) -> float:
        """Pearson's χ², from log P(X > cut). A cell with a hazard of 0 or 1 adds nothing."""
        falls = np.diff(log_sf, prepend=0)
        expected = self.at_risk * -np.expm1(falls)
        variances = expected * np.exp(falls)
        return float(np.sum((self.events - expected) ** 2 / variances, where=variances > 0))


class RiskSets:
    """The distinct numbers of failures `k`, with their `events`, `censored` and `at_risk`."""

    def __init__(self, failures: Tally) -> None:
        self.k, self.events, self.censored = (np.array(x, dtype=np.float64) for x in failures)
        self.at_risk = (self.events + self.censored)[::-1].cumsum()[::-1]
        self._log_stay = np.log1p(-self.events / self.at_risk)
        # The product-limit estimate, before each value and after the last.
        self._sf = np.exp(np.append(0, self._log_stay.cumsum()))

    def followed(self, k: Floats) -> Any:
        """How many subjects would have been followed as far as k, had none succeeded."""
        place = np.minimum(self.k.searchsorted(k), len(self.k) - 1)
        return self.at_risk[place] / self._sf[place]

    def life_table(self, cuts: Floats) -> LifeTable:
        """The cells that anyone entered. No cut may lie past the end of follow-up.

        A cell's hazard is the product-limit one. Where subjects are censored inside it, its
        number at risk is the effective one: that of a binomial share with Greenwood's variance.
        """
        cells, size = cuts.searchsorted(self.k), len(cuts)
        variances = self.events / (self.at_risk * (self.at_risk - self.events))
        log_stay, variance = (
            np.bincount(cells, x, size + 1)[:size] for x in (self._log_stay, variances)
        )
        entering = np.exp(np.append(0, log_stay.cumsum())[:size])
        effective = np.expm1(-log_stay) / variance
        at_risk = np.where(np.isfinite(effective), effective, self.followed(cuts) * entering)
        used = entering > 0
        return LifeTable(cuts[used], at_risk[used], (at_risk * -np.expm1(log_stay))[used])
