"""The plot of a distribution."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, Undecided
from exactstat.arith.extras import axes_or_new
from exactstat.arith.tree.functions import Real, approximate, as_value, floor

if TYPE_CHECKING:
    from exactstat.distributions.base import Distribution

_MOST_BARS = 120
_POINTS_ON_A_CURVE = 400
_FARTHEST = 10**300


def _window(d: Distribution, spare: int) -> tuple[Real, Real, bool]:
    """Nearly all of the mass; but of a heavy tail, no more than leaves the body readable.

    The flag says whether a visible share may lie beyond. `spare` is the least width.
    """
    low, high = d._support()
    ever: Real = mpq(1)
    with suppress(Undecided):
        ever = 1 - d._mass_at_infinity()
        # Quantiles are slow where a law is both far out and narrow, and then it needs none.
        if (spread := d.std()).is_finite and 100 * spread < abs(mean := d.mean()) < _FARTHEST:
            return max(mean - 4 * spread, low), min(mean + 4 * spread + spare, high), False
    if not ever:
        return low, low + spare, True
    first, middle = (approximate(d.ppf(ever * q)) for q in (mpq(1, 1000), mpq(1, 2)))
    first = max(first, middle - 15 * (middle - approximate(d.ppf(ever / 4))) - 5 * spare)
    last = middle + 6 * (middle - first) + 5 * spare
    if not spare and (spread := d.std()).is_finite:
        last = max(last, middle + 4 * approximate(spread))
    if cast(Any, d).cdf(last) > ever * mpq(999, 1000):
        last = max(approximate(d.ppf(ever * mpq(999, 1000))), first + (last - first) / 10**9)
    if not as_value(low).is_finite:
        last = 2 * middle - first
    if max(last, -first) > _FARTHEST:
        raise DomainError(f"{d!r} has its median past 1e300, which cannot be plotted")
    # A density may have a pole at an end. The end itself is not drawn, but a point by it would be.
    near = 0 if spare else (last - first) / 20
    start = low if first - low < near else first
    stop = high if high - last < near else max(last, first + spare)
    return start, min(stop, high), True


def plot_distribution(d: Any, ax: Any) -> Any:
    is_lattice = hasattr(d, "pmf")
    start, stop, has_tail = _window(d, 4 if is_lattice else 0)
    first, last = (mpq(floor(x)) if is_lattice else approximate(x) for x in (start, stop))
    ax = axes_or_new(ax)
    left = d.sf(last) if has_tail else 0
    unseen = f"\nP({'XY'[is_lattice]} > {float(last):.6g}) = {left:.3g}, not shown"
    label = repr(d) + unseen * (left > mpq(1, 200))
    steps = range(_POINTS_ON_A_CURVE + 1)
    points = [first + (last - first) * i / _POINTS_ON_A_CURVE for i in steps]
    if is_lattice:
        points = sorted({mpq(floor(y)) for y in points})
    heights = (d.pmf if is_lattice else d.pdf)(points).floats()
    if is_lattice and last - first < _MOST_BARS:
        ax.bar(list(map(int, points)), heights, label=label)
        ax.xaxis.get_major_locator().set_params(integer=True)
    else:
        ax.plot(list(map(float, points)), heights, label=label)
    ax.set_xlabel(d._axis_label())
    ax.set_ylabel("P(Y = y)" if is_lattice else "density")
    ax.margins(y=0.25)  # room for the legend
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, loc="upper right")
    return ax
