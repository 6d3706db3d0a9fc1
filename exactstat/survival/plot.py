"""Curves and credible bands, over the Kaplan–Meier steps."""

from __future__ import annotations

from itertools import cycle, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.extras import axes_or_new, import_extra, plot_text
from exactstat.survival.summary import doubts_order

if TYPE_CHECKING:
    from exactstat.survival.fit import SurvivalFit
    from exactstat.survival.sample import Sample

# Okabe and Ito's colours, which readers with a colour vision deficiency can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# The curves can be told apart in grey, too.
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)))
_POINTS = 40
# A step finer than one in this many is drawn as part of the next.
_LEVELS = 4000
# More marks of censoring than this would only thicken the line.
_MOST_MARKS = 100


def _draw_steps(ax: Any, sample: Sample, i: int, colour: str) -> None:
    (rows,) = sample.counts[:, i].any(axis=0).nonzero()
    times = sample.times.near[rows]
    heights = np.cumprod(1 - sample.events[i, rows] / sample.at_risk[i, rows])
    visible = np.diff(np.floor(heights * _LEVELS), prepend=_LEVELS) != 0
    visible[-1] = True
    corners = [0, *times[visible]], [1, *heights[visible]]
    ax.step(*corners, where="post", color=colour, linewidth=0.8)
    lost = sample.censored[i, rows] > 0
    if lost.sum() <= _MOST_MARKS:
        ax.plot(times[lost], heights[lost], "|", color=colour, markersize=5, markeredgewidth=0.8)


def draw(fit: SurvivalFit, ax: Any, level: mpq) -> Any:
    pieces = -(-_POINTS // len(fit.cuts))
    times = [mpq(0)] + [
        start + (end - start) * mpq(n, pieces)
        for start, end in pairwise([mpq(0), *fit.cuts])
        for n in range(1, pieces + 1)
    ]
    near = list(map(float, times))
    curves = [
        (i, fit.survival(label, times), np.array(fit.interval(label, times, level)))
        for i, label in enumerate(fit.labels)
    ]
    ax = axes_or_new(ax)
    handles = []
    # The longest-lived group is on top, in the legend as in the plot.
    for (i, means, band), colour, dashes in zip(curves[::-1], cycle(_COLOURS), cycle(_DASHES)):
        ax.fill_between(near, band[:, 0], band[:, 1], color=colour, alpha=0.14, linewidth=0)
        _draw_steps(ax, fit.sample, i, colour)
        style = {"color": colour, "linestyle": dashes, "linewidth": 2}
        handles += ax.plot(near, means.floats(), label=plot_text(fit.labels[i]), **style)
    handles += [
        import_extra("matplotlib.patches").Patch(
            color="0.85", label=f"{float(100 * level):g}% credible band"
        ),
        import_extra("matplotlib.lines").Line2D(
            [], [], color="0.3", linewidth=0.8, label="Kaplan–Meier"
        ),
    ]
    ax.legend(handles, [handle.get_label() for handle in handles], frameon=False, loc="best")
    factor = fit.bayes_factor()
    warning = ": the data speak against it" * doubts_order(factor)
    title = f"Order {plot_text(fit.order)}\nBayes factor {factor:.3g}{warning}"
    ax.set_title(title, loc="left", fontsize="medium")
    ax.set(xlabel="Time", ylabel="Survival probability", xlim=(0, near[-1] or 1), ylim=(0, 1.02))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
