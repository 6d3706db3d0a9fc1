"""What a plot shows: the error against an argument or the condition number, and its scales."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactstat.verification.cases import size
from exactstat.verification.judging import _STABLE_ULPS, Result
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.reports.maps import Map, axis_name
from exactstat.verification.reports.wording import error_text
from exactstat.verification.running.tolerance import FORMATS

COLOURS = {"ok": "#2a7ab0", "inaccurate": "#d1495b", "NaN, infinite or raised": "#222222"}
STABLE = "what rounding the arguments may cause"
MAP_BANDS = 8
_MOST_POINTS = 2500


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
    top = sys.float_info.max  # which an int may pass
    placed = [(min(max(size(x.arguments[place]), -top), top), x) for x in results]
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


def x_ticks(data: Chart, low: float, high: float) -> list[float]:
    _, unit = data.warp()
    if unit is None:
        step = 10.0 ** math.floor(math.log10(high - low))
        step *= 0.5 if (high - low) / step < 3 else 2 if (high - low) / step > 6 else 1
        return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    first, last = round(math.log10(unit)), math.floor(math.log10(max(high, -low)))
    stride = 1 + (last - first) // (3 if low < 0 else 6)
    powers = [10.0**n for n in range(last - last % stride, first + stride // 2 - 1, -stride)]
    return [x for x in (0, *powers, *[-x for x in powers]) if low <= x <= high]


def tick_text(x: float) -> str:
    return (
        format(x, ".0e" if 0 < abs(x) < 1e-3 else ".4g")
        .replace("e+0", "e")
        .replace("e+", "e")
        .replace("e-0", "e-")
    )
