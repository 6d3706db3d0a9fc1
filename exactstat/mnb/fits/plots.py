"""Plots of a fit, and of the fits of several groups. They are drawn in floats."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.extras import axes_or_new, import_extra, plot_text
from exactstat.arith.interval import read_level
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import shown
from exactstat.distributions.families.beta import Beta
from exactstat.mnb.product_limit import survivors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactstat.mnb.fits.results import Fit

Groups = Mapping[Hashable, Sequence["Fit"]]

MOST_GROUPS = 20
_LONGEST_LINEAR_AXIS = 60
_POINTS_ON_A_CURVE, _POINTS_ON_A_BAND = 120, 14
_GREY = "0.25"


def _name(fit: Fit) -> str:
    return fit.name + (" (its limit)" if getattr(fit, "note", "") else "")


def _dashes(fit: Fit) -> str:
    return "-" if fit.name == "NPMLE" else "--"


def _data_name(fits: Sequence[Fit]) -> str:
    return "Data (Kaplan–Meier)" if any([any(fit._data.censored) for fit in fits]) else "Data"


def _lay_out(ax: Any, fits: Sequence[Fit], until: Any) -> list[int]:
    """Set the scales and labels, and give the y at which curves are drawn."""
    import numpy as np

    least = fits[0]._least
    if until is None:
        ends = [fit._data.values[-1] * (2 if fit._data.censored[-1] else 1) for fit in fits]
        last = max(min(max(ends), 10**15), least)
    else:
        last = read_int("until", until, least)
    if (farthest := max(last, *[fit._data.values[-1] for fit in fits])) > 10**15:
        raise TooLarge(f"y of {shown(farthest)} is past 10**15, the most for a plot of a fit")
    if last - least < _LONGEST_LINEAR_AXIS:
        y: Any = np.arange(max(least - 1, 0), last + 1)
        if ax.get_xscale() == "linear":
            ax.locator_params(axis="x", integer=True)
    elif last > 30 * max(least, 5):
        y = np.geomspace(max(least, 1), float(last), _POINTS_ON_A_CURVE)
        ax.set(xscale="log", yscale="log")
    else:
        y = np.linspace(least, last, _POINTS_ON_A_CURVE)
    ax.set(xlabel=f"{fits[0].count} y", ylabel="still waiting, P(Y > y)")
    return sorted({round(x) for x in y.tolist()})


def _draw_data(ax: Any, fit: Fit, last: int, **style: Any) -> None:
    import numpy as np

    left, values = survivors(fit._data), np.array(fit._data.values, dtype=float)
    shares = np.array(left[1:]) / left[0]
    if ax.get_yscale() == "log":
        shares[(shares == 0) | (values == 0)] = np.nan
    size = 5 if len(shares) <= _LONGEST_LINEAR_AXIS else 2.5
    ax.plot(values[values <= last], shares[values <= last], "o", ms=size, **style)


def _draw_curve(ax: Any, fit: Fit, y: list[int], level: Any, **style: Any) -> Any:
    """A curve that goes past the data has a band, unless `level` is None. Gives the band."""
    import numpy as np

    heights = [float(fit.distribution.sf(x)) for x in y]
    (line,) = ax.plot(y, heights, linestyle=_dashes(fit), **style)
    if level is None or y[-1] <= fit._data.values[-1]:
        return None
    # The band's points are closest where it curves: at first, or on logarithmic axes at the end.
    steps = np.linspace(0, 1, _POINTS_ON_A_BAND) ** (1.7 if ax.get_yscale() == "linear" else 0.6)
    picks = np.rint(steps * (len(y) - 1)).astype(int)
    places = np.unique(picks)
    _, low, high = np.array(fit.forecast([y[i] for i in places], level)).T
    # Between them, the band keeps its distance from the curve, and so has the curve's shape.
    ends = [
        np.clip(heights + np.interp(range(len(y)), places, end - np.take(heights, places)), 0, 1)
        if ax.get_yscale() == "linear"
        else np.exp(np.interp(range(len(y)), places, np.log(np.maximum(end, 1e-300))))
        for end in (low, high)
    ]
    return ax.fill_between(y, *ends, color=line.get_color(), alpha=0.16, linewidth=0)


def _band_name(fit: Fit, level: Any) -> str:
    return f"{fit.name}, {float(100 * read_level(level)):g}% intervals"


def _set_heights(ax: Any, fits: Sequence[Fit]) -> None:
    if ax.get_yscale() == "log":
        n = max([sum(fit._data.events) + sum(fit._data.censored) for fit in fits])
        ax.set_ylim(max(ax.dataLim.minposy / 1.3, 0.1 / n), 1.3)
    else:
        ax.set_ylim(-0.03, 1.03)


def plot_survival(fit: Fit, ax: Any, until: Any, level: Any) -> Axes:
    band_name, ax = _band_name(fit, level), axes_or_new(ax)
    y = _lay_out(ax, [fit], until)
    name = f"data-{hash(tuple(map(tuple, fit._data)))}"
    if not any(line.get_gid() == name for line in ax.lines):
        _draw_data(ax, fit, y[-1], color=_GREY, label=_data_name([fit]), gid=name, zorder=3)
    if band := _draw_curve(ax, fit, y, level, label=_name(fit)):
        band.set_label(band_name)
    _set_heights(ax, [fit])
    ax.legend()
    return cast("Axes", ax)


def _colours(groups: Groups) -> list[Any]:
    if len(groups) > MOST_GROUPS:
        raise DomainError(f"a plot takes at most {MOST_GROUPS} groups, not {len(groups)}")
    pairs = import_extra("matplotlib").colormaps["tab20"].colors
    return [*pairs[::2], *pairs[1::2]][: len(groups)]


def _legend(ax: Any, groups: Groups, more: dict[str, Any]) -> None:
    """A colour for each group, and a grey sample of each kind of mark."""
    line = import_extra("matplotlib.lines").Line2D
    kinds = {fit.name: _dashes(fit) for fits in groups.values() for fit in fits}
    handles = [line([], [], color=colour, linewidth=5) for colour in _colours(groups)]
    handles += [line([], [], color=_GREY, linestyle=dashes) for dashes in kinds.values()]
    labels = [*map(plot_text, groups), *kinds, *more]
    columns = 1 + len(labels) // 12
    ax.legend([*handles, *more.values()], labels, fontsize="small", ncols=columns)


@default_environment(scipy=True)
def plot_groups(groups: Groups, ax: Any, until: Any, level: Any) -> Axes:
    """All the groups on one Axes. The last fit of each has the band."""
    lasts, colours = [fits[-1] for fits in groups.values()], _colours(groups)
    band_name, ax = _band_name(lasts[0], level), axes_or_new(ax)
    y = _lay_out(ax, lasts, until)
    dot = import_extra("matplotlib.lines").Line2D([], [], color=_GREY, marker="o", linestyle="")
    marks = {_data_name(lasts): dot}
    for fits, colour in zip(groups.values(), colours, strict=True):
        _draw_data(ax, fits[0], y[-1], color=colour, zorder=3)
        for fit in fits:
            if _draw_curve(ax, fit, y, level if fit is fits[-1] else None, color=colour):
                marks[band_name] = import_extra("matplotlib.patches").Patch(color="0.85")
    _set_heights(ax, lasts)
    _legend(ax, groups, marks)
    return cast("Axes", ax)


def _draw_mixing(ax: Any, fit: Fit, **style: Any) -> None:
    import numpy as np
    from scipy.special import betainc

    if isinstance(fit.mixing, Beta):
        alpha, beta = map(float, fit.mixing._shapes)
        u = np.unique([*np.linspace(0, 1, 400), *np.geomspace(1e-17, 1, 1500)])
        ax.plot(u, betainc(alpha, beta, u), linestyle=_dashes(fit), **style)
    else:
        parts: Any = fit.mixing._parts()
        atoms = [0, *[float(part.p) for _, part in parts], 1]
        levels = np.cumsum([0, *[float(weight) for weight, _ in parts], 0])
        ax.plot(atoms, levels, drawstyle="steps-post", linestyle=_dashes(fit), **style)
    # Where the typical chance is tiny, a linear axis would show only a jump at 0.
    middle = np.searchsorted(np.cumsum(fit._data.events), sum(fit._data.events) / 2)
    if any(fit._data.events) and fit._data.values[middle] > 30 * fit.r:
        left = 0.1 * float(fit.r) / fit._data.values[-1]
        left = min(left, ax.get_xlim()[0]) if ax.get_xscale() == "log" else left
        ax.set(xscale="log", xlim=(left, 1))
    ax.set(xlabel="chance of success θ", ylabel="mixing law, P(u ≤ θ)", ylim=(-0.03, 1.03))


def plot_mixing(fit: Fit, ax: Any) -> Axes:
    ax = axes_or_new(ax)
    _draw_mixing(ax, fit, label=_name(fit))
    ax.legend()
    return cast("Axes", ax)


@default_environment(scipy=True)
def plot_groups_mixing(groups: Groups, ax: Any) -> None:
    for fits, colour in zip(groups.values(), _colours(groups), strict=True):
        for fit in fits:
            _draw_mixing(ax, fit, color=colour)
    _legend(ax, groups, {})
