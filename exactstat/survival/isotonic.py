"""Isotonic regression of hazards under a partial order, for many times at once."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactstat.arith.limits import check_terms
from exactstat.beta.orders import Order

# NumPy takes this many entries in the time that the interpreter takes for one term.
_ENTRIES_IN_A_TERM = 20


def pooled(events: Any, at_risk: Any, order: Order) -> tuple[Any, Any]:
    """The events and the number at risk of the block that each group is pooled into.

    Rows are groups, and each column is fitted by itself. Of the groups still free, the down-set
    with the largest pooled hazard is the next block (Brunk's minimum lower sets). A group with
    nobody at risk gets the least hazard that the order allows. Integers are compared exactly.
    """
    groups, columns = events.shape
    masks = filter(None, order.down_sets())
    sets = np.array([[mask >> i & 1 for i in range(groups)] for mask in masks], dtype=bool)
    check_terms(sets.size * columns // _ENTRIES_IN_A_TERM, what="the isotonic regression")
    deaths, risks = np.zeros_like(events), np.ones_like(at_risk)
    live, free, d, n = np.arange(columns), at_risk > 0, events, at_risk
    while len(going := (free & (d > 0)).any(axis=0).nonzero()[0]):
        live, free = live[going], free.take(going, axis=1)
        d, n = d.take(going, axis=1) * free, n.take(going, axis=1) * free
        best, best_d, best_n = np.zeros_like(live), np.zeros_like(d[0]), np.ones_like(n[0])
        for index, members in enumerate(sets):
            own_d, own_n = d[members].sum(axis=0), n[members].sum(axis=0)
            better = own_d * best_n > best_d * own_n
            best = np.maximum(best, better * index)
            best_d, best_n = np.where(better, own_d, best_d), np.where(better, own_n, best_n)
        for i, in_sets in enumerate(sets.T):
            (places,) = (in_sets[best] & free[i]).nonzero()
            deaths[i][live[places]], risks[i][live[places]] = best_d[places], best_n[places]
            free[i][places] = False
    for i, j in order.pairs:
        lifted = (at_risk[i] == 0) & (deaths[j] * risks[i] > deaths[i] * risks[j])
        deaths[i, lifted], risks[i, lifted] = deaths[j, lifted], risks[j, lifted]
    return deaths, risks
