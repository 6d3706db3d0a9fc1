"""The plot of an MNB distribution."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.errors import Undecided
from exactstat.arith.extras import axes_or_new
from exactstat.arith.functions import Real, floor
from exactstat.arith.reading import refusal

if TYPE_CHECKING:
    from exactstat.mnb.distribution import MNB

_MOST_BARS = 120
_POINTS_ON_A_CURVE = 400
_FARTHEST = 10**300


def _ever(d: MNB) -> Real:
    try:
        return 1 - d.mixing.mass_at_zero()
    except Undecided:
        return mpq(1)


def _window(d: MNB) -> tuple[int, int, bool]:
    """Nearly all of the mass; but of a heavy tail, no more than leaves the body readable.

    The flag says whether a visible share may lie beyond.
    """
    ever = _ever(d)
    with suppress(Undecided):
        # Quantiles are slow where a law is both far out and narrow, and then it needs none.
        if (spread := d.std()).is_finite and 100 * spread < (mean := d.mean()) < _FARTHEST:
            return max(floor(mean - 4 * spread), int(d.least)), floor(mean + 4 * spread) + 4, False
    if not ever:
        return int(d.least), int(d.least) + 4, True
    first, middle = (int(d.ppf(ever * q)) for q in (mpq(1, 1000), mpq(1, 2)))
    last = middle + 6 * (middle - first) + 20
    if d.cdf(last) > ever * mpq(999, 1000):
        last = int(d.ppf(ever * mpq(999, 1000)))
    if last > _FARTHEST:
        raise refusal("mixing", d.mixing, "puts the median past 1e300, which cannot be plotted")
    return first, max(last, first + 4), True


def plot_distribution(d: MNB, ax: Any) -> Any:
    first, last, has_tail = _window(d)
    ax = axes_or_new(ax)
    left = d.sf(last) if has_tail else 0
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
