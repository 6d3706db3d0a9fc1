"""The plot of an MNB distribution."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.extras import axes_or_new
from exactstat.arith.reading import refusal

if TYPE_CHECKING:
    from exactstat.mnb.distribution import MNB

_MOST_BARS = 120
_POINTS_ON_A_CURVE = 400
_FARTHEST = 10**300


def _window(d: MNB) -> tuple[int, int]:
    """Nearly all of the mass; but of a heavy tail, no more than leaves the body readable."""
    ever = 1 - d.mixing.mass_at_zero()
    if not ever:
        return int(d.least), int(d.least) + 4
    first, middle = (int(d.ppf(ever * q)) for q in (mpq(1, 1000), mpq(1, 2)))
    last = middle + 6 * (middle - first) + 20
    if d.cdf(last) > ever * mpq(999, 1000):
        last = int(d.ppf(ever * mpq(999, 1000)))
    if last > _FARTHEST:
        raise refusal("mixing", d.mixing, "puts the median past 1e300, which cannot be plotted")
    return first, max(last, first + 4)


def plot_distribution(d: MNB, ax: Any) -> Any:
    first, last = _window(d)
    ax = axes_or_new(ax)
    left = d.sf(last)
    label = repr(d) + (f"\nP(Y > {last:.6g}) = {left:.3g}, not shown" if left > mpq(1, 200) else "")
    if last - first < _MOST_BARS:
        ys = list(range(first, last + 1))
        ax.bar(ys, d.pmf(ys).floats(), label=label)
        ax.xaxis.get_major_locator().set_params(integer=True)
    else:
        steps = range(_POINTS_ON_A_CURVE + 1)
        ys = sorted({first + (last - first) * i // _POINTS_ON_A_CURVE for i in steps})
        ax.plot(list(map(float, ys)), d.pmf(ys).floats(), label=label)
    ax.set_xlabel(f"{d.count} {'up to' if d.count == 'trials' else 'before'} success {d.r}, y")
    ax.set_ylabel("P(Y = y)")
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False)
    return ax
