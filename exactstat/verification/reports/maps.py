"""Where the failures lie: a grid over the two arguments that best part them from the passes."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import accumulate, combinations
from typing import NamedTuple

from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import LEAST_EVIDENCE
from exactstat.verification.judging import Result
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.running.judge import FIRST_KEPT

# With fewer cases than this, a list says more than a map.
_LEAST_CASES = 12
# So many of an axis's edges follow the failures. The others share out the cases evenly.
_TELLING_EDGES = 2


class Axis(NamedTuple):
    """Each edge starts a band, and one more band lies below the first edge."""

    name: str
    edges: list[float]

    @property
    def bands(self) -> range:
        return range(len(self.edges) + 1)

    def label(self, band: int) -> str:
        if not self.edges:
            return "any" * bool(self.name)
        return f">={edge_text(self.edges[band - 1])}" if band else f"<{edge_text(self.edges[0])}"


class Map(NamedTuple):
    """The counts are by the band across and the band up. With one argument, `up` has no name."""

    across: Axis
    up: Axis
    failed: Counter[tuple[int, int]]
    checked: Counter[tuple[int, int]]

    @property
    def title(self) -> str:
        up = f" and {self.up.name} (up)" * bool(self.up.name)
        return f"Failed/checked by {self.across.name}{' (across)' * bool(up)}{up}"

    def text(self, cell: tuple[int, int]) -> str:
        return f"{self.failed[cell]}/{self.checked[cell]}" * bool(self.checked[cell])


def edge_text(x: float) -> str:
    if 0.999 < x < 1:
        return f"1-{edge_text(float(1 - Decimal(repr(x))))}"
    exact = Decimal(repr(x)).normalize()
    return format(exact, "f" if 0.001 <= abs(x) < 1e4 or not x else "e").replace("e+", "e")


def _roundest(low: float, high: float) -> float:
    """The shortest number that is above `low`, and is at most `high`."""
    if low < 0 <= high:
        return 0.0
    exact = Decimal(repr(high))
    power = Decimal(1 if high > 0 else -10).scaleb(exact.adjusted())
    cut = (Context(digits, ROUND_FLOOR).plus(exact) for digits in range(1, 18))
    return next(x for x in map(float, (power, *cut)) if low < x <= high)


def _impurity(failed: int, checked: int) -> float:
    """Gini's measure of how mixed a group is. One more of each sort keeps a tiny group modest."""
    return checked * (failed + 1) * (checked - failed + 1) / (checked + 2) ** 2


def _edges(values: Sequence[float], failed: Sequence[bool], count: int) -> list[float]:
    pairs = sorted(zip(values, failed, strict=True))
    sums = [0, *accumulate(flag for _, flag in pairs)]
    free = [i for i in range(1, len(pairs)) if pairs[i - 1][0] < pairs[i][0]]
    cuts = [0, len(pairs)]

    def worth(cut: int) -> tuple[float, int]:
        start, stop = cuts[(after := bisect_right(cuts, cut)) - 1], cuts[after]
        whole, left, right = (
            _impurity(sums[j] - sums[i], j - i)
            for i, j in ((start, stop), (start, cut), (cut, stop))
        )
        gain = max(whole - left - right, 0) * (len(cuts) - 2 < _TELLING_EDGES)
        return gain, min(cut - start, stop - cut)

    edges = set()
    while free and len(cuts) - 2 < count:
        free.remove(best := max(free, key=worth))
        gain, room = worth(best)
        # An edge that only shares out the cases may move a little, to a rounder number.
        slack = 0 if gain else room // 4
        edges.add(_roundest(pairs[best - 1 - slack][0], pairs[best + slack][0]))
        cuts = sorted([*cuts, best])
    return sorted(edges)


def axis_name(findings: Findings, results: Sequence[Result], place: int) -> str:
    is_list = bool(results) and isinstance(results[0].arguments[place], tuple)
    return "largest of " * is_list + findings.arguments[place]


def failure_map(findings: Findings, bands: int) -> Map | None:
    """None, unless some cases passed and some failed. Only the start of a sweep is mapped."""
    results = [
        x
        for x in measured(findings.results[:FIRST_KEPT])
        if not x.known and all([math.isfinite(size(y)) for y in x.arguments])
    ]
    failed = [x.failed for x in results]
    if len(results) < _LEAST_CASES or not LEAST_EVIDENCE <= sum(failed) < len(failed):
        return None
    axes = []
    for place in range(len(findings.arguments)):
        values = [size(x.arguments[place]) for x in results]
        edges = _edges(values, failed, min(bands, math.isqrt(len(results))) - 1)
        axis = Axis(axis_name(findings, results, place), edges)
        axes.append((axis, [bisect_right(edges, x) for x in values]))
    lone = Axis("", []), [0] * len(results)

    def grid(across: tuple[Axis, list[int]], up: tuple[Axis, list[int]] = lone) -> Map:
        cells = list(zip(across[1], up[1], strict=True))
        failures = Counter(cell for cell, flag in zip(cells, failed, strict=True) if flag)
        return Map(across[0], up[0], failures, Counter(cells))

    def mixture(found: Map) -> float:
        return sum(_impurity(found.failed[cell], n) for cell, n in found.checked.items())

    # The argument that says most by itself goes across.
    axes.sort(key=lambda axis: mixture(grid(axis)))
    return min([grid(*pair) for pair in combinations(axes, 2)] or [grid(axes[0])], key=mixture)
