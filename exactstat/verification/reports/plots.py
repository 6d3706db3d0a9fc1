"""A chart or the map of the failures, in matplotlib."""

from __future__ import annotations

import math
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import axes_or_new, plot_text
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.diagnosis.evidence import trends
from exactstat.verification.reports.charts import (
    COLOURS,
    MAP_BANDS,
    STABLE,
    Chart,
    chart,
    condition_chart,
    shade,
    tick_text,
    x_ticks,
)
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.reports.maps import Map, edge_text, failure_map
from exactstat.verification.reports.wording import printable


def plot(findings: Findings, ax: Any, argument: str | None, kind: str | None) -> Any:
    names = findings.arguments
    if kind is not None:
        kind = read_choice("kind", kind, ["error", "map", "condition"])
    if argument is not None and kind not in (None, "error"):
        raise refusal("argument", argument, 'needs the kind "error"')
    wants_map = kind == "map" or (kind is None and argument is None and len(names) > 1)
    if wants_map and (grid := failure_map(findings, MAP_BANDS)):
        ax = _draw_map(grid, axes_or_new(ax))
    elif kind == "map":
        raise DomainError("a map needs a dozen cases, with a pass and three failures among them")
    elif kind == "condition":
        if not (data := condition_chart(findings)):
            raise DomainError("no case has a condition number: only a failed run finds them")
        ax = _draw_chart(data, axes_or_new(ax))
    else:
        if argument is None:
            trend = trends(names, measured(findings.results))
            argument = max(trend, key=lambda name: abs(trend[name]))
        data = chart(findings, names.index(read_choice("argument", argument, names)))
        ax = _draw_chart(data, axes_or_new(ax))
    ax.set_title(plot_text(printable(f"{findings.implementation} as {findings.target}")))
    return ax


def _draw_map(grid: Map, ax: Any) -> Any:
    for i, j in grid.checked:
        ax.fill_between([i, i + 1], j, j + 1, facecolor=shade(grid, (i, j)), edgecolor="white")
        ax.text(i + 0.5, j + 0.5, grid.text((i, j)), ha="center", va="center", fontsize="small")
    for axis, drawn in (grid.across, ax.xaxis), (grid.up, ax.yaxis):
        drawn.set_ticks(axis.bands[1:], list(map(edge_text, axis.edges)))
    ax.set(xlim=(0, len(grid.across.bands)), ylim=(0, len(grid.up.bands)), ylabel=grid.up.name)
    ax.set_xlabel(f"{grid.across.name}\nEach cell has its failed/checked cases.")
    return ax


def _draw_chart(data: Chart, ax: Any) -> Any:
    warp, unit = data.warp()
    if unit is not None:
        import numpy as np

        def unwarp(y: Any) -> Any:
            return np.sign(y) * (10 ** np.minimum(abs(y) + math.log10(unit), 308) - unit)

        # The scales of matplotlib overflow on arguments that span the range of doubles.
        ax.set_xscale("function", functions=(np.vectorize(warp, [float]), unwarp))
        xs = [point.x for point in data.points]
        ticks = x_ticks(data, min(xs), max(xs))
        ax.set_xticks(ticks, list(map(tick_text, ticks)))
    for group, colour in COLOURS.items():
        if points := [point[:2] for point in data.points if point.group == group]:
            ax.scatter(*zip(*points, strict=True), s=16, color=colour, alpha=0.75, label=group)
    ax.axhline(data.limit, color="grey", linestyle="--", label="tolerance")
    if data.stable:
        ax.plot(*zip(*data.stable, strict=True), color="#2e8b57", label=STABLE)
    ax.set(yscale="log", xlabel=data.x_label, ylabel=f"{data.y_label} (clipped)")
    ax.legend()
    return ax
