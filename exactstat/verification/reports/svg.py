"""A chart as SVG, for the HTML page."""

from __future__ import annotations

import math
from collections.abc import Callable
from html import escape

from exactstat.verification.judging import Result
from exactstat.verification.reports.charts import (
    COLOURS,
    Chart,
    tick_text,
    x_ticks,
)

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 440, 280, 62, 42, 16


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
                text(_LEFT - 6, y + 4, tick_text(10.0**n), 'text-anchor="end"'),
            ]
    for x in x_ticks(data, low, high):
        parts += [
            f'<path class="axis" d="M{across(x)} {base}v4"/>',
            text(across(x), base + 17, tick_text(x)),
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
