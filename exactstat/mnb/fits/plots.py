"""Plots of a fit. They are drawn in floats."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exactstat.arith.extras import axes_or_new
from exactstat.beta.law import Beta
from exactstat.mnb.product_limit import survivors

if TYPE_CHECKING:
    from exactstat.mnb.fits.results import Fit

_LONGEST_LINEAR_AXIS = 60


def _style(fit: Fit) -> dict[str, str]:
    label = fit.name + (" (its limit)" if getattr(fit, "note", "") else "")
    return {"label": label, "linestyle": "-" if fit.name == "NPMLE" else "--"}


def _atoms(fit: Fit) -> tuple[list[float], list[float]]:
    parts = fit.mixing.parts()
    return [float(part.p) for _, part in parts], [float(weight) for weight, _ in parts]


def plot_survival(fit: Fit, ax: Any) -> Any:
    import numpy as np

    ax, data = axes_or_new(ax), fit.data
    left = survivors(data)
    first, last = fit.r - 1, max(data.values[-1], fit.r)
    if last - first > _LONGEST_LINEAR_AXIS:
        first = fit.r
        spacing = np.geomspace if last > 30 * first else np.linspace
        y = np.unique(np.rint(spacing(first, last, 120))).astype(np.int64)
        if spacing is np.geomspace:
            ax.set(xscale="log", yscale="log")
    else:
        y = np.arange(first, last + 1)
        if ax.get_xscale() == "linear":
            ax.locator_params(axis="x", integer=True)
    name = f"data-{hash(tuple(map(tuple, data)))}"
    if not any(line.get_gid() == name for line in ax.lines):
        shown = np.array(left[1:]) / left[0]
        if ax.get_yscale() == "log":
            shown[shown == 0] = np.nan
        label = "Data (Kaplan–Meier)" if any(data.censored) else "Data"
        size = 5 if len(shown) <= _LONGEST_LINEAR_AXIS else 2.5
        ax.plot(data.values, shown, "o", color="0.25", ms=size, label=label, gid=name)
    ax.plot(y, [float(fit.distribution.sf(x)) for x in y.tolist()], **_style(fit))
    ax.set(xlabel="trials y", ylabel="still waiting, P(Y > y)")
    if ax.get_yscale() == "log":
        ax.set_ylim(max(ax.get_ylim()[0], 0.1 / left[0]), 1.3)
    ax.legend()
    return ax


def plot_mixing(fit: Fit, ax: Any) -> Any:
    import numpy as np
    from scipy.special import betainc

    ax = axes_or_new(ax)
    if isinstance(fit.mixing, Beta):
        alpha, beta = map(float, fit.mixing.shapes)
        u = np.unique([*np.linspace(0, 1, 400), *np.geomspace(1e-17, 1, 1500)])
        ax.plot(u, betainc(alpha, beta, u), **_style(fit))
    else:
        atoms, weights = _atoms(fit)
        levels = np.cumsum([0, *weights, 0])
        ax.plot([0, *atoms, 1], levels, drawstyle="steps-post", **_style(fit))
    # Where the typical chance is tiny, a linear axis would show only a jump at 0.
    middle = np.searchsorted(np.cumsum(fit.data.events), sum(fit.data.events) / 2)
    if any(fit.data.events) and fit.data.values[middle] > 30 * fit.r:
        ax.set(xscale="log", xlim=(0.1 * fit.r / fit.data.values[-1], 1))
    ax.set(xlabel="chance of success θ", ylabel="mixing law, P(u ≤ θ)", ylim=(-0.03, 1.03))
    ax.legend()
    return ax
