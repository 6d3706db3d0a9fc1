"""The error against an argument or the condition number, in SVG and matplotlib, and the map."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import axes_or_new, plot_text
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import trends
from exactstat.verification.judging import _STABLE_ULPS, Result
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.reports.maps import Map, axis_name, edge_text, failure_map
from exactstat.verification.reports.wording import error_text, printable
from exactstat.verification.running.tolerance import FORMATS

COLOURS = {"ok": "#2a7ab0", "inaccurate": "#d1495b", "NaN, infinite or raised": "#222222"}
STABLE = "what rounding the arguments may cause"
MAP_BANDS = 8
_MOST_POINTS = 2500
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 440, 280, 62, 42, 16


class Point(NamedTuple):
    x: float
    error: float
    group: str
    result: Result


class Chart(NamedTuple):
    """Errors are clipped to the range from `floor` to `ceiling`. `stable` is a line to draw."""

    x_label: str
    y_label: str
    points: list[Point]
    limit: float
    floor: float
    ceiling: float
    stable: Sequence[tuple[float, float]] = ()

    def warp(self) -> tuple[Callable[[float], float], float | None]:
        """The x scale, and where it turns from linear to logarithmic, if it does."""
        sizes = [abs(point.x) for point in self.points if point.x]
        if not sizes or max(sizes) < 100 * min(sizes):
            return float, None
        unit = 10.0 ** math.floor(math.log10(max(min(sizes), 1e-300)))
        return lambda x: math.copysign(math.log10(abs(x) + unit) - math.log10(unit), x), unit


def _chart(findings: Findings, x_label: str, placed: Sequence[tuple[float, Result]]) -> Chart:
    unit = FORMATS[findings.dtype].unit
    limit, scale = (findings.rtol, 1.0) if findings.ulps is None else (findings.ulps, 1 / unit)
    floor, ceiling = unit / 100 * scale, 100 * scale
    names = list(COLOURS)
    points = [
        Point(
            place,
            min(max(x.error if findings.ulps is None else x.ulps, floor), ceiling),
            names[x.failed + (x.failed and math.isinf(x.error) and not error_text(findings, x))],
            x,
        )
        for place, x in placed[:_MOST_POINTS]
    ]
    y_label = "relative error" if findings.ulps is None else "error in ulps"
    return Chart(x_label, y_label, points, max(limit or 0, floor), floor, ceiling)


def chart(findings: Findings, place: int) -> Chart:
    results = measured(findings.results)
    placed = [(size(x.arguments[place]), x) for x in results]
    return _chart(findings, axis_name(findings, results, place), placed)


def condition_chart(findings: Findings) -> Chart | None:
    """None, where no case has a condition number."""
    placed = [
        (max(x.condition, 1), x) for x in measured(findings.results) if x.condition is not None
    ]
    if not placed:
        return None
    data = _chart(findings, "condition number (at least 1)", placed)
    # An ulp is at most twice the spacing below 1, relative to the number.
    slope = _STABLE_ULPS * (2 * FORMATS[findings.dtype].unit if findings.ulps is None else 1)
    low, high = min(x.x for x in data.points), max(x.x for x in data.points)
    places = [low * (high / low) ** (i / 40) for i in range(41)]
    return data._replace(stable=[(x, min(slope * x, data.ceiling)) for x in places])


def shade(grid: Map, cell: tuple[int, int]) -> str:
    """Pale blue where all passed, and from pale to full red by the share that failed."""
    if not grid.failed[cell]:
        return f"{COLOURS['ok']}{'26' if grid.checked[cell] else '00'}"
    return f"{COLOURS['inaccurate']}{round(50 + 170 * grid.failed[cell] / grid.checked[cell]):02x}"


def _x_ticks(data: Chart, low: float, high: float) -> list[float]:
    _, unit = data.warp()
    if unit is None:
        step = 10.0 ** math.floor(math.log10(high - low))
        step *= 0.5 if (high - low) / step < 3 else 2 if (high - low) / step > 6 else 1
        return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    first, last = round(math.log10(unit)), math.floor(math.log10(max(high, -low)))
    stride = 1 + (last - first) // (3 if low < 0 else 6)
    powers = [10.0**n for n in range(last - last % stride, first + stride // 2 - 1, -stride)]
    return [x for x in (0, *powers, *[-x for x in powers]) if low <= x <= high]


def _tick_text(x: float) -> str:
    return (
        format(x, ".0e" if 0 < abs(x) < 1e-3 else ".4g")
        .replace("e+0", "e")
        .replace("e+", "e")
        .replace("e-0", "e-")
    )


def svg(data: Chart, title: Callable[[Result], str]) -> str:
    warp, _ = data.warp()
    xs = [point.x for point in data.points]
    low, high = min(xs), max(xs)
    if low == high:
        low, high = sorted([low * 0.5, low * 1.5]) if low else (-1, 1)
    base, right = _HEIGHT - _BOTTOM, _WIDTH - _MARGIN

    def across(x: float) -> float:
        share = (warp(x) - warp(low)) / (warp(high) - warp(low) or 1)
        return round(_LEFT + 8 + share * (right - _LEFT - 16), 1)

    def up(error: float) -> float:
        share = math.log(error / data.floor) / math.log(data.ceiling / data.floor)
        return round(base - 6 - share * (base - _MARGIN - 6), 1)

    def text(x: float, y: float, words: str, attributes: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'

    def rule(y: float, style: str) -> str:
        return f'<path class="{style}" d="M{_LEFT} {y}H{right}"/>'

    parts = []
    for n in range(math.ceil(math.log10(data.floor)), math.floor(math.log10(data.ceiling)) + 1):
        if not n % 4:
            y = up(10.0**n)
            parts += [
                rule(y, "grid"),
                text(_LEFT - 6, y + 4, _tick_text(10.0**n), 'text-anchor="end"'),
            ]
    for x in _x_ticks(data, low, high):
        parts += [
            f'<path class="axis" d="M{across(x)} {base}v4"/>',
            text(across(x), base + 17, _tick_text(x)),
        ]
    parts += [rule(base, "axis"), rule(up(data.limit), "limit")]
    parts += [
        f'<circle cx="{across(p.x)}" cy="{up(p.error)}" r="3" fill="{COLOURS[p.group]}">'
        f"<title>{escape(title(p.result))}</title></circle>"
        for p in data.points
    ]
    if data.stable:
        corners = " ".join(f"{across(x)},{up(error)}" for x, error in data.stable)
        parts.append(f'<polyline class="stable" points="{corners}"/>')
    parts.append(text((_LEFT + right) / 2, _HEIGHT - 6, data.x_label))
    parts.append(text(-base / 2, 12, data.y_label, 'text-anchor="middle" transform="rotate(-90)"'))
    label = escape(f"{data.y_label} against {data.x_label}")
    opening = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">'
    return "".join([opening, *parts, "</svg>"])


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
        ticks = _x_ticks(data, min(xs), max(xs))
        ax.set_xticks(ticks, list(map(_tick_text, ticks)))
    for group, colour in COLOURS.items():
        if points := [point[:2] for point in data.points if point.group == group]:
            ax.scatter(*zip(*points, strict=True), s=16, color=colour, alpha=0.75, label=group)
    ax.axhline(data.limit, color="grey", linestyle="--", label="tolerance")
    if data.stable:
        ax.plot(*zip(*data.stable, strict=True), color="#2e8b57", label=STABLE)
    ax.set(yscale="log", xlabel=data.x_label, ylabel=f"{data.y_label} (clipped)")
    ax.legend()
    return ax
