"""The default cells. `benchmarks/cells.py` measures their error."""

from __future__ import annotations

from gmpy2 import iroot, mpq

from exactstat.survival.sample import Sample

# A cut's place is this share by time, and the rest by the number of events.
_SHARE_OF_TIME = 1 / 3


def cell_count(events: int) -> int:
    """⌈events^(2/7)⌉. Each cell pushes the curves apart, and too few cannot follow a bend."""
    root, is_exact = iroot(events**2, 7)
    return int(root) + (not is_exact)


def default_cuts(sample: Sample, *, zero_allowed: bool = True) -> list[mpq]:
    """Event times at even steps of (2 · share of the events + share of the time)/3.

    The share of the time shortens the late cells, where quantiles alone would leave one long
    one. The last cut is the end of follow-up. Events at time 0 get a cell of their own.
    """
    import numpy as np

    times, deaths = sample.times, sample.events.sum(axis=0)
    cuts = [mpq(0)] * bool(zero_allowed and deaths[0] and not times[0])
    (rows,) = (deaths * (times.near > 0)).nonzero()
    if len(rows):
        running = deaths[rows].cumsum()
        place = _SHARE_OF_TIME * times.near[rows] / times.near[rows[-1]]
        place += (1 - _SHARE_OF_TIME) * running / running[-1]
        count = cell_count(int(running[-1]))
        picks = np.append(place.searchsorted(np.arange(1, count) / count), len(rows) - 1)
        cuts += [times[row] for row in np.unique(rows[picks]).tolist()]
    end = times[sample.last_seen()]
    # A sliver of a cell with nobody in it would only show the prior, so it joins the one before.
    if cuts and 2 * (end - cuts[-1]) <= cuts[-1] - [mpq(0), *cuts][-2]:
        cuts.pop()
    return [*cuts, end]
