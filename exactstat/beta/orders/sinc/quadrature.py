"""The probabilities of the best arm and of a tree, by the trapezoid rule on the sinc grid.

Errors are absolute, and are counted in units of the last limb.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import add
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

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


def _arm_sums(
    shapes: Fractions, own_laws: Fractions, grid: SincGrid
) -> tuple[list[int], float, Densities, dict[tuple[mpq, mpq], int]]:
    """The rule's sum for each arm, with its own density from `own_laws`, and their error.

    It also gives the samples, and the row of each law in them.
    """
    places = {law: row for row, law in enumerate(dict.fromkeys([*shapes, *own_laws]))}
    f, product = Densities.on(list(places), grid), limbs.product_error(grid.limbs)
    rows, own_rows = ([places[law] for law in laws] for laws in (shapes, own_laws))
    mass, error = f.integrals(f.values[:, : max(rows) + 1], f.error)
    own = f.values[:, :, grid.skipped :]
    sums, width = [0] * len(rows), min(_MOST_AT_ONCE // len(rows) + 1, limbs.LONGEST_SUM)
    for start in reversed(range(0, mass.shape[2], width)):
        others = _all_but_each(mass[:, :, start : start + width].take(rows, axis=1))
        levels = limbs.convolved(own[:, own_rows, start : start + width], others).sum(axis=2)
        sums = list(map(add, sums, limbs.to_integers(levels)))
    # The product of the other F takes an error and two products from each law, and is weighted by
    # a density that sums to 1. Each point adds the density's error and a product, and each end a
    # tail. The arm's own F is not in the product, which leaves room for the floor above.
    error = len(shapes) * (error + 2 * product) + grid.size * (f.error + product) + 2 * f.tail
    error *= _most_of_scales(len(shapes))
    if grid.skipped:
        # Before the first point taken, the product of the other F is below its value there, which
        # is known to within one more `error`.
        first = np.abs(others[:, :, 0]).sum(axis=0).max()
        error = 2 * error + math.ldexp(first, LIMB * grid.limbs)
    error += grid.rule_error * _most_of_scales(len(shapes))
    return [x >> LIMB for x in sums], error, f, places


@np.errstate(under="ignore")
def enclose_best(shapes: Fractions, grid: SincGrid) -> list[Enclosure]:
    """An enclosure for each of two or more arms."""
    sums, error, _, _ = _arm_sums(shapes, shapes, grid)
    whole = sum(sums)
    return [_ratio(part, whole, error, len(sums) * error, grid) for part in sums]


@np.errstate(under="ignore")
def enclose_raised(shapes: Fractions, grid: SincGrid) -> list[Enclosure]:
    """For each arm, the chance that it is the best once its own α is raised by 1."""
    raised = [(alpha + 1, beta) for alpha, beta in shapes]
    sums, error, f, places = _arm_sums(shapes, raised, grid)
    rows = limbs.sums(f.values)
    plain, lifted = ([rows[places[law]] for law in laws] for laws in (shapes, raised))
    product, shift = math.prod(plain), LIMB * grid.limbs * (len(shapes) - 1)
    wholes = [product // old * new >> shift for old, new in zip(plain, lifted, strict=True)]
    whole_error = _error_of_scales(len(shapes), grid.size * f.error + 2 * f.tail, grid)
    return [_ratio(*pair, error, whole_error, grid) for pair in zip(sums, wholes, strict=True)]


def _most_of_scales(count: int) -> float:
    """Of a product of so many scales, each within 2^-18 of 1."""
    return (1 + 2.0**-18) ** count


def _error_of_scales(count: int, each: float, grid: SincGrid) -> float:
    """Of a product of sums of samples. Each also has the rule's error, and the product a floor."""
    each += 2.0 ** (LIMB * grid.limbs - grid.sinc_bits)
    return _most_of_scales(count) * count * each + 1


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
    # The sum of one row errs by `own` at each point and a tail at each end.
    each = grid.size * own + 2 * f.tail
    whole_error = _error_of_scales(len(shapes), each, grid)
    whole = math.prod(scales) >> bits * (len(shapes) - 1)
    error = inherited[parent] + each + 1.02 * grid.rule_error
    return _ratio(part, whole, error, whole_error, grid)
