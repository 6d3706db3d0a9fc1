"""Curves and their bands over the Kaplan–Meier steps, with the numbers at risk below."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.extras import axes_or_new, import_extra, plot_text
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import approximate
from exactstat.survival.groups import Labels, place_of
from exactstat.survival.report.summary import link_text
from exactstat.survival.times import round_times

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactstat.survival.estimators.model import Model
    from exactstat.survival.fit import SurvivalFit
    from exactstat.survival.sample import Sample

# Okabe and Ito's colours, which readers with a colour vision deficiency can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
# The curves can be told apart in grey, too. Dots are kept for where nobody is at risk.
_DASHES = ("-", (0, (5, 1.2)), (0, (5, 1, 1, 1)))
_UNSEEN = {"linestyle": (0, (1, 2)), "linewidth": 1.2}
_POINTS, _CREDIBLE_POINTS = 1500, 40
# More marks of censoring than this would only thicken the line, and more bands hide each other.
_MOST_MARKS, _DARK_BANDS = 100, 3
# Distances below the axes, in points.
_TABLE_TOP, _TABLE_ROW = 38, 12
_LONGEST_LABEL = 24


def figure_size(groups: int) -> tuple[float, float]:
    """Inches that leave room for the numbers at risk."""
    return 6.8, 4.7 + groups * _TABLE_ROW / 72


def _styles(labels: Labels, colours: Any) -> list[tuple[Any, Any]]:
    """Each group's colour and dashes, which depend on neither the order nor that of the rows."""
    if not isinstance(colours, Mapping | None):
        raise refusal("colours", colours, "must be a dict of colours by group")
    given = {place_of(labels, key, "a key of colours"): x for key, x in (colours or {}).items()}
    for i, colour in given.items():
        if not import_extra("matplotlib.colors").is_color_like(colour):
            raise refusal(f"colours[{labels[i]!r}]", colour, "must be a colour of matplotlib's")
    ranks = np.argsort(np.argsort(list(map(str, labels)))).tolist()
    return [
        (given.get(i, _COLOURS[rank % len(_COLOURS)]), _DASHES[rank % len(_DASHES)])
        for i, rank in enumerate(ranks)
    ]


def _grid(model: Model, start: float, end: float) -> Any:
    """Where to draw: at enough of the sample's times, and wherever a group comes or goes."""
    sample, near = model.sample, model.sample.times.near
    (changes,) = np.diff(sample.at_risk > 0, axis=1).any(axis=0).nonzero()
    times = [near[:: len(near) // _POINTS + 1], near[changes], list(map(float, model.cuts))]
    if model.has_given_cuts or len(near) > _POINTS:
        times.append(np.linspace(start, end, _POINTS))
    return np.unique(np.concatenate([[start], *times]).clip(start, end))


def _band(model: Model, i: int, times: Any, heights: Any, level: mpq, kind: str) -> Any:
    if kind == "confidence":
        low, high = model.beta_product(i).band(times, float((1 - level) / 2))
        return np.minimum(low, heights), np.maximum(high, heights)
    pieces = -(-_CREDIBLE_POINTS // len(model.cuts))
    knots = [mpq(0)] + [
        start + (end - start) * mpq(n, pieces)
        for start, end in pairwise([mpq(0), *model.cuts])
        for n in range(1, pieces + 1)
    ]
    # Between the knots, each end moves as the posterior mean does.
    mean = model.curve(i, "posterior")
    levels, heights = -mean.at(np.array(list(map(float, knots)))), mean.at(times)
    ends = np.array([model.credible.interval(i, *model.locate(i, t), level) for t in knots]).T[:2]
    return [np.interp(-heights, levels, end) for end in ends]


def _pieces(times: Any, heights: Any, stepped: bool, kept: Any) -> tuple[Any, Any]:
    """A line's corners, with a gap over each span between two times that is not `kept`."""
    x = np.column_stack([times[:-1], times[1:], times[1:]])
    y = np.column_stack([heights[:-1], heights[:-1] if stepped else heights[1:], heights[1:]])
    return x.ravel(), np.where(kept[:, None], y, np.nan).ravel()


def _draw_group(
    ax: Any, model: Model, i: int, times: Any, level: mpq, kind: str, style: tuple[Any, Any]
) -> tuple[Any, bool]:
    """The group's line, and whether there is a span of it with nobody at risk."""
    sample, curve, steps = model.sample, model.curve(i), model.curve(i, "kaplan_meier")
    (colour, dashes), heights = style, curve.at(times)
    seen = np.append(sample.at_risk[i], 0)[sample.times.near.searchsorted(times[1:])] > 0
    (x, low), (_, high) = (
        _pieces(times, end, curve.stepped or kind == "confidence", seen)
        for end in _band(model, i, times, heights, level, kind)
    )
    shade = 0.14 * min(_DARK_BANDS / len(sample.labels), 1)
    ax.fill_between(x, low, high, color=colour, alpha=shade, linewidth=0)
    if steps is not curve:
        ax.plot(*_pieces(times, steps.at(times), True, seen), color=colour, linewidth=0.7)
    lost = sample.times.near[sample.censored[i] > 0]
    if 0 < len(lost) <= _MOST_MARKS:
        ax.plot(lost, steps.at(lost), "|", color=colour, markersize=6, markeredgewidth=0.8)
    if not seen.all():
        ax.plot(*_pieces(times, heights, curve.stepped, ~seen), color=colour, **_UNSEEN)
    (line,) = ax.plot(
        *_pieces(times, heights, curve.stepped, seen),
        label=plot_text(sample.labels[i]),
        color=colour,
        linestyle=dashes,
        linewidth=2,
    )
    return line, not seen.all()


def _draw_numbers_at_risk(ax: Any, sample: Sample, ticks: list[mpq], colours: list[Any]) -> None:
    def write(text: str, row: int, at: float, shift: float = 0, **style: Any) -> None:
        place = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points"}
        offset = shift, -_TABLE_TOP - _TABLE_ROW * row
        style = {"va": "top", "fontsize": "small", "annotation_clip": False, **style}
        ax.annotate(text, (at, 0), offset, **place, **style)

    def number(i: int, t: mpq) -> str:
        # Those who enter at the origin are at risk from just after it.
        is_origin = t and t == sample.origin and len(sample.times) > 1
        return f"{sample.at_risk[i, 1] if is_origin else sample.at_risk_at(i, t):,}"

    left, groups = ax.get_xlim()[0], range(len(sample.labels))
    marginal = -8 - 2.7 * max(len(number(i, ticks[0])) for i in groups)
    write("At risk", 0, left, marginal, ha="right", fontweight="bold")
    for row, i in enumerate(reversed(groups), 1):
        name = str(sample.labels[i])
        name = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
        write(plot_text(name), row, left, marginal, ha="right", color=colours[i])
        for t in ticks:
            write(number(i, t), row, float(t), ha="center", color=colours[i])


def _title(fit: SurvivalFit) -> str:
    links = fit.evidence()
    lines = [
        f"{verdict.capitalize()}: {', '.join(own)}"
        for verdict in ("contradicted", "supported", "inconclusive")
        if (own := [link_text(link) for link in links if link.verdict == verdict])
    ]
    return plot_text("\n".join(textwrap.fill(line, 64) for line in lines))


def draw(fit: SurvivalFit, ax: Any, level: mpq, kind: str, colours: Any) -> Axes:
    model, sample, styles = fit._model, fit._model.sample, _styles(fit.labels, colours)
    origin = min(sample.origin, approximate(fit.cuts[-1]))
    start, end = float(origin), float(fit.cuts[-1])
    times = _grid(model, start, end)
    if ax is None:
        ax = axes_or_new(None)
        ax.figure.set_size_inches(figure_size(len(fit.labels)))
    # The longest-lived group is on top, in the legend and the table as in the plot.
    groups = range(len(fit.labels))[::-1]
    drawn = [_draw_group(ax, model, i, times, level, kind, styles[i]) for i in groups]
    line = import_extra("matplotlib.lines").Line2D
    band = f"{float(100 * level):g}% {kind}, pointwise"
    handles = [handle for handle, _ in drawn]
    handles.append(import_extra("matplotlib.patches").Patch(color="0.85", label=band))
    if any(model.curve(i) is not model.curve(i, "kaplan_meier") for i in groups):
        handles.append(line([], [], color="0.3", linewidth=0.7, label="Kaplan–Meier"))
    if any(unseen for _, unseen in drawn):
        handles.append(line([], [], color="0.3", label="nobody at risk", **_UNSEEN))
    names = [handle.get_label() for handle in handles]
    ax.legend(handles, names, frameon=False, fontsize="small", ncols=1 + (len(names) > 8))
    ax.set_title(_title(fit), loc="left", fontsize="medium")
    ticks = round_times(origin, fit.cuts[-1])
    if len(ticks) == 1 or 2 * (ticks[0] - origin) >= ticks[1] - ticks[0]:
        ticks.insert(0, origin)
    ax.set(xlabel="Time", ylabel="Survival probability", ylim=(0, 1.02))
    ax.set(xticks=list(map(float, ticks)), xlim=(start, end if end > start else start + 1))
    ax.spines[["top", "right"]].set_visible(False)
    _draw_numbers_at_risk(ax, sample, ticks, [colour for colour, _ in styles])
    return ax  # type: ignore[no-any-return]
