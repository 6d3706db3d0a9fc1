"""The probabilities of the best arm and of a tree, by the trapezoid rule on the sinc grid.

Errors are absolute, and are counted in units of the last limb.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gmpy2 import mpz

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.order import Branch
from exactstat.beta.orders.sinc import limbs
from exactstat.beta.orders.sinc.densities import Densities
from exactstat.beta.orders.sinc.grid import LIMB, SincGrid

# Products are formed for this many laws and points at a time, which bounds the memory.
_MOST_AT_ONCE = 1 << 14


def _all_but_each(x: Any) -> Any:
    """For each row, the product of the others."""
    n, laws, size = x.shape
    if laws == 2:
        return x[:, ::-1]
    if laws % 2:
        one = np.zeros((n, 1, size))
        one[0] = 1
        x = np.concatenate([x, one], axis=1)
    others = _all_but_each(limbs.times(x[:, ::2], x[:, 1::2]))
    picks = np.arange(laws)
    return limbs.times(others.take(picks >> 1, axis=1), x.take(picks ^ 1, axis=1))


def _ratio(part: int, whole: int, error: float, whole_error: float, grid: SincGrid) -> Enclosure:
    """Of two sums of the trapezoid rule. The whole is the densities' scale, which is near 1.

    As the whole is at least 24/25, the ratio P errs by under 1.05 (error + P whole_error), and by
    4 units for four floors. The rule's relative error counts for the part, for the whole, and for
    the scale of a tree's root: under 4 times in all.
    """
    bits = LIMB * grid.limbs
    if 25 * whole < 24 << bits:
        raise Imprecise
    middle = mpz((part << bits) // whole)
    radius = int(1.05 * error) + (int(1.05 * whole_error) * abs(middle) >> bits) + 4
    radius += abs(middle) >> grid.rule_bits - 2
    return Enclosure(middle - radius, middle + radius, -bits)


@np.errstate(under="ignore")
def enclose_best(shapes: Fractions, grid: SincGrid) -> list[Enclosure]:
    """An enclosure for each of two or more arms."""
    places = {law: row for row, law in enumerate(dict.fromkeys(shapes))}
    f, product = Densities.on(list(places), grid), limbs.product_error(grid.limbs)
    mass, error = f.integrals(f.values, f.error)
    rows = [places[law] for law in shapes]
    own, width = f.values[:, :, grid.skipped :], _MOST_AT_ONCE // len(rows) + 1
    levels = np.zeros((grid.limbs, len(rows)))
    for start in reversed(range(0, mass.shape[2], width)):
        others = _all_but_each(mass[:, :, start : start + width].take(rows, axis=1))
        levels += limbs.convolved(own[:, rows, start : start + width], others).sum(axis=2)
    sums = [x >> LIMB for x in limbs.to_integers(levels)]
    # The product of the other F takes an error and two products from each law, and is weighted by
    # a density that sums to 1. Each point adds the density's error and a product, and each end a
    # tail. The arm's own F is not in the product, which leaves room for the floor above.
    error = len(shapes) * (error + 2 * product) + grid.size * (f.error + product) + 2 * f.tail
    if grid.skipped:
        # Before the first point taken, the product of the other F is below its value there, which
        # is known to within one more `error`.
        first = np.abs(others[:, :, 0]).sum(axis=0).max()
        error = 2 * error + math.ldexp(first, LIMB * grid.limbs)
    whole = sum(sums)
    return [_ratio(part, whole, error, len(sums) * error, grid) for part in sums]


@np.errstate(under="ignore")
def enclose_tree(
    shapes: Fractions, layers: Sequence[Sequence[Branch]], grid: SincGrid
) -> Enclosure:
    """Each branch multiplies its parent's density by its own integral, from below or from above."""
    f, product = Densities.on(shapes, grid), limbs.product_error(grid.limbs)
    ordinates = f.values.copy()
    # An ordinate errs by at most its `inherited` times the density, plus `own`.
    # A factor is at most the product of its branch's scales, each within 2^-18 of 1. A tree has
    # under 320 laws, as each costs the grid 1.5 of its 480 bits, so all factors together enlarge
    # an error by under 1.02. An integral enlarges an inherited one by 1.6, and 1.02·1.6 < 1.7.
    inherited, own = [0.0] * len(shapes), f.error + len(shapes) * product
    for layer in layers:
        mass, error = f.integrals(ordinates[:, [branch.child for branch in layer]], 1.02 * own)
        for row, (child, parent, below) in enumerate(layer):
            factor = mass[:, row : row + 1]
            if not below:
                factor = limbs.balanced(factor[:, :, -1:] - factor)
            ordinates[:, parent : parent + 1] = limbs.times(
                ordinates[:, parent : parent + 1], factor
            )
            inherited[parent] += 1.02 * error + 1.7 * inherited[child]
    (part,), scales = limbs.sums(ordinates[:, parent : parent + 1]), limbs.sums(f.values)
    bits = LIMB * grid.limbs
    # The sum of one row errs by `own` at each point and a tail at each end. Each scale also has the
    # error of the trapezoid rule, and their product is floored.
    each = grid.size * own + 2 * f.tail
    whole_error = len(shapes) * (each + 2.0 ** (bits - grid.sinc_bits)) + 1
    whole = math.prod(scales) >> bits * (len(shapes) - 1)
    return _ratio(part, whole, inherited[parent] + each, whole_error, grid)
