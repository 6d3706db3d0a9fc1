"""The evidence on one link, from log-rank statistics over all of time and over stretches of it."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from exactstat.survival.inference.results import Evidence
from exactstat.survival.sample import Sample

# Support is what the usual two-sided test at 5% finds, when it points the order's way.
SUPPORTED, CONTRADICTED = 0.025, 0.05
# The test against the order shares its level among stretches of time, which run from one share of
# the events to another. Hazards that cross once are out of order at an end, so the ends get most
# of what the whole leaves. The shares sum to 1, so by Bonferroni's inequality the level holds.
_ENDS = {1 / 2: 0.05, 1 / 3: 0.06, 1 / 5: 0.04, 1 / 10: 0.02, 1 / 20: 0.015}
_STRETCHES = [
    (0, 1, 0.55),
    *[(start, start + size, share) for size, share in _ENDS.items() for start in (0, 1 - size)],
    *[(n / 8, (n + 2) / 8, 0.05 / 5) for n in range(1, 6)],
    *[(n / 16, (n + 2) / 16, 0.03 / 13) for n in range(1, 14)],
]
_FEWEST_EVENTS = 10


def shared_risk_sets(sample: Sample, i: int, j: int) -> tuple[Any, ...]:
    """The times of events with both groups at risk; then the events of each, and those at risk."""
    d, n = sample.events, sample.at_risk
    (rows,) = ((d[i] + d[j] > 0) & (n[i] > 0) & (n[j] > 0)).nonzero()
    return sample.times.near[rows], *(x[rows].astype(float) for x in (d[i], d[j], n[i], n[j]))


def _normal_scores(excess: Any, variance: Any, third: Any) -> Any:
    """Wilson and Hilferty's correction of z for skewness, which groups of unequal size need."""
    z, skewness = excess / np.sqrt(variance), third / variance**1.5
    root = np.cbrt(1 + skewness * z / 2)
    return 3 * z / (root**2 + root + 1) + skewness / 6


def link_evidence(sample: Sample, shorter: int, longer: int) -> Evidence:
    labels = sample.labels[shorter], sample.labels[longer]
    times, d1, d2, n1, n2 = shared_risk_sets(sample, shorter, longer)
    d, n = d1 + d2, n1 + n2
    # Given the margins, and equal hazards, the events of the shorter-lived are hypergeometric.
    variance = d * (n1 / n) * (n2 / n) * (n - d) / (n - 1)
    third = variance * (n2 - n1) / n * (n - 2 * d) / np.maximum(n - 2, 1)
    if not variance.any():
        return Evidence(*labels, "inconclusive", 1.0, 1.0, 1.0, None)
    running = np.zeros((4, len(times) + 1))
    np.cumsum([d, (d1 * n2 - d2 * n1) / n, variance, third], axis=1, out=running[:, 1:])
    events, (first, last, shares) = running[0, -1], np.array(_STRETCHES).T
    starts, stops = running[0].searchsorted(np.rint(events * np.array([first, last])))
    kept = running[0, stops] - running[0, starts] >= min(_FEWEST_EVENTS, events)
    kept &= running[2, stops] > running[2, starts]
    starts, stops, shares = starts[kept], stops[kept], shares[kept]
    scores = _normal_scores(*(running[1:, stops] - running[1:, starts]))
    clearest = int((special.log_ndtr(scores) - np.log(shares)).argmin())
    p_against = min(float(special.ndtr(scores[clearest]) / shares[clearest]), 1.0)
    p_for = float(special.ndtr(-scores[0]))
    pvalue = 2 * float(special.ndtr(-abs(running[1, -1]) / np.sqrt(running[2, -1])))
    if p_against <= CONTRADICTED:
        span = float(times[starts[clearest]]), float(times[stops[clearest] - 1])
        return Evidence(*labels, "contradicted", pvalue, p_for, p_against, span)
    verdict = "supported" if max(p_for, pvalue / 2) <= SUPPORTED else "inconclusive"
    return Evidence(*labels, verdict, pvalue, p_for, p_against, None)
