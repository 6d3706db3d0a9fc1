"""The error across one argument: the points, and their plot in SVG and in matplotlib."""

from __future__ import annotations

import math
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from exactstat.arith.extras import axes_or_new, plot_text
from exactstat.arith.reading.arguments import read_choice
from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import trends
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.reports.findings import Findings
from exactstat.verification.reports.wording import error_text, printable
from exactstat.verification.running.tolerance import FORMATS

COLOURS = {"ok": "#2a7ab0", "inaccurate": "#d1495b", "NaN, infinite or raised": "#222222"}
_MOST_POINTS = 2500
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 440, 280, 62, 42, 16


class Point(NamedTuple):
    x: float
    error: float
    group: str
    result: Result


class Chart(NamedTuple):
    """Errors are clipped to the range from `floor` to `ceiling`."""

    x_label: str
    y_label: str
    points: list[Point]
    limit: float
    floor: float
    ceiling: float

    def warp(self) -> tuple[Callable[[float], float], float | None]:
        """The x scale, and where it turns from linear to logarithmic, if it does."""
        sizes = [abs(point.x) for point in self.points if point.x]
        if not sizes or max(sizes) < 100 * min(sizes):
            return float, None
        unit = 10.0 ** math.floor(math.log10(max(min(sizes), 1e-300)))
        return lambda x: math.copysign(math.log10(abs(x) + unit) - math.log10(unit), x), unit


def chart(findings: Findings, place: int) -> Chart:
    checked = not_skipped(findings.results)[:_MOST_POINTS]
    unit = FORMATS[findings.dtype].unit
    limit, scale = (findings.rtol, 1.0) if findings.ulps is None else (findings.ulps, 1 / unit)
    floor, ceiling = unit / 100 * scale, 100 * scale
    names = list(COLOURS)
    points = [
        Point(
            size(x.arguments[place]),
            min(max(x.error if findings.ulps is None else x.ulps, floor), ceiling),
            names[x.failed + (x.failed and math.isinf(x.error) and not error_text(findings, x))],
            x,
        )
        for x in checked
    ]
    is_list = bool(checked) and isinstance(checked[0].arguments[place], tuple)
    x_label = "largest of " * is_list + findings.arguments[place]
    y_label = "relative error" if findings.ulps is None else "error in ulps"
    return Chart(x_label, y_label, points, max(limit or 0, floor), floor, ceiling)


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


def svg(data: Chart, titles: list[str]) -> str:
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
        f"<title>{escape(title)}</title></circle>"
        for p, title in zip(data.points, titles, strict=True)
    ]
    parts.append(text((_LEFT + right) / 2, _HEIGHT - 6, data.x_label))
    parts.append(text(-base / 2, 12, data.y_label, 'text-anchor="middle" transform="rotate(-90)"'))
    label = escape(f"{data.y_label} against {data.x_label}")
    opening = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">'
    return "".join([opening, *parts, "</svg>"])


def plot(findings: Findings, ax: Any, argument: str | None) -> Any:
    names = findings.arguments
    if argument is None:
        trend = trends(names, not_skipped(findings.results))
        argument = max(trend, key=lambda name: abs(trend[name]))
    data = chart(findings, names.index(read_choice("argument", argument, names)))
    ax = axes_or_new(ax)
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
    title = plot_text(printable(f"{findings.implementation} as {findings.target}"))
    ax.set(yscale="log", xlabel=data.x_label, ylabel=f"{data.y_label} (clipped)", title=title)
    ax.legend()
    return ax
