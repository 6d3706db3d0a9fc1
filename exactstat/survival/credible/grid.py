"""What sampling and the intervals share: a cell's laws in z = logit u, on a grid, in logarithms.

In z the density of Beta(α, β) is proportional to f(z) = u^α (1 - u)^β, which is log-concave.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from gmpy2 import mpq

from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import numeric
from exactstat.arith.reading.numbers import refusal
from exactstat.beta.orders import Order
from exactstat.survival.cell import Cell
from exactstat.survival.isotonic import pooled

# Past |z| = _FAR + log(α + β), f is an exponential to within a factor of 1 ± e^-_FAR. That is below
# 2^-72, and so is inside the allowance for rounding of `marginals.py`.
_FAR = 50


def log_survivals(z: Any) -> Any:
    """log u."""
    return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))


def log_density(alpha: Any, beta: Any, z: Any) -> Any:
    """log f, as a sum of two terms of one sign."""
    return alpha * log_survivals(z) + beta * log_survivals(-z)


def float_shapes(cell: Cell) -> tuple[Any, Any]:
    """Each group's α, and each group's β."""
    for shape in (x for pair in cell.shapes for x in pair):
        if not mpq(1, 10**100) <= numeric("a weight", shape) <= 10**12:
            rule = "must lie between 1e-100 and 1e12 for a sample or an interval"
            raise refusal("a cell's weight", shape, rule)
    alpha, beta = np.array([[float(x) for x in pair] for pair in cell.shapes]).T
    return alpha, beta


def restricted_modes(alpha: Any, beta: Any, order: Order) -> tuple[Any, Any]:
    """Where the joint density peaks under the order, and roughly its scale there."""
    events, size = (x[:, 0] for x in pooled(beta[:, None], (alpha + beta)[:, None], order))
    survivors = np.maximum(size - events, alpha.min())
    return np.log(survivors / events), np.minimum(np.sqrt(1 / events + 1 / survivors), 1)


def logit_grid(alpha: Any, beta: Any, order: Order, step: float, what: str) -> Any:
    """Points that are `step` standard deviations apart at each restricted mode.

    Away from the modes the spacing grows in proportion to the distance. Past either end there
    is next to no mass, and every f is an exponential to within a factor of 1 ± e^-50.
    """
    modes, scales = np.unique(restricted_modes(alpha, beta, order), axis=1)[:, :, None]
    reach = np.log(2 + (alpha + beta).sum()) + _FAR + _FAR / min(alpha.min(), beta.min())
    # Each mode has a coordinate asinh((z - mode)/scale). The grid is even in their sum.
    ends = np.arcsinh((np.array([-reach, reach]) - modes) / scales)
    rough = np.unique(modes + scales * np.sinh(np.linspace(ends[:, 0], ends[:, 1], 1000, axis=1)))
    coordinate = np.arcsinh((rough - modes) / scales).sum(axis=0)
    count = int((coordinate[-1] - coordinate[0]) / step)
    check_terms(count * sum(len(tops) for _, tops in order.lattice()), what=what)
    return np.unique(
        np.interp(np.linspace(coordinate[0], coordinate[-1], count), coordinate, rough)
    )
