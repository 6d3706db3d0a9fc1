"""I_x(a, b) for an array of x, by the power series on each side of the mean."""

from __future__ import annotations

from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith import doubles
from exactstat.arith.balls import ONE, Ball, ball_of
from exactstat.arith.decimals import as_printed
from exactstat.arith.double_series import power_series
from exactstat.arith.doubles import ROUNDING, Doubles
from exactstat.beta.incomplete import first_factor

# With fewer on a side, single entries are the quicker.
_FEWEST = 24
_LEAST, _SLOWEST = 2.0**-500, 0.99


def _small_side(a: mpq, b: mpq, x: Ball, rest: Ball, negligible: int) -> Doubles:
    """For x up to (a + 1)/(a + b + 2), where the series lies between 1 and a + b + 2.

    That bound serves where it is too slow, and where the result is below 2^negligible anyway.
    """
    powers = x.log().times(ball_of(a)).plus(rest.log().times(ball_of(b))).exp()
    first = doubles.multiplied(powers, doubles.single(first_factor(a, b, 100)))
    series = Ball(*np.outer([1, 0, float(a + b + 2)], np.ones_like(x.high)))
    rows = np.log2(first.high * series.error) + first.exponent >= negligible
    # The largest x sets the length of the series, which only many entries make worth while.
    rows &= x.high < min(1 - 8 / (rows.sum() + 1), _SLOWEST)
    if rows.sum() >= _FEWEST and (sums := power_series((a + b,), (a + 1,), x.take(rows))):
        doubles.put(series, rows, sums)
    return doubles.multiplied(first, series.as_doubles())


@np.errstate(all="ignore")
def estimate_cdf(a: mpq, b: mpq, thetas: Any) -> Doubles:
    """At the decimals that the doubles `thetas` print as, for shapes from 2^-80 to 2^80."""
    edge = float((a + 1) / (a + b + 2))
    # Next to the edge, a double and its decimal may lie on different sides.
    inside = (thetas > _LEAST) & (thetas < 1) & (np.abs(thetas - edge) > 4 * ROUNDING * edge)
    x = as_printed(np.where(inside, thetas, 0.5))
    rest, is_low = ONE.minus(x), thetas < edge
    edges = np.where(thetas >= 1, 1.0, np.where(thetas <= 0, 0.0, np.nan))
    result = Doubles(edges, np.zeros_like(edges), np.zeros_like(edges), np.zeros(len(edges), int))
    if (rows := inside & is_low).any():
        doubles.put(result, rows, _small_side(a, b, x.take(rows), rest.take(rows), -1080))
    if (rows := inside & ~is_low).any():
        above = _small_side(b, a, rest.take(rows), x.take(rows), -60)
        doubles.put(result, rows, doubles.added(ONE.as_doubles(), above.negated()))
    return result
