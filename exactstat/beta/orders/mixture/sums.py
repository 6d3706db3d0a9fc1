"""The integral over any order, as nested sums of hypergeometric terms.

With every variable of a down-set S below x, the integral is B(A, B) Σ p_m I_x(A + m, B). Let c_m
be the running sums of p. Then p_m = Σ c'_m w_m over the ways to reach S from a set S' by one more
law, where w holds that law's `Weights`. The whole integral is B(A, B) c_∞. Every term is positive.

`docs/proofs-orders.md` derives the bounds, under "The mixture".
"""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import reduce
from itertools import accumulate, chain, repeat
from operator import add, mul
from typing import Any, NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.enclosures.hypergeometric import log2
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import beta_function
from exactstat.beta.orders.estimates import Fractions, logit_betas
from exactstat.beta.orders.mixture.weights import LONGEST, Weights
from exactstat.beta.orders.order import Lattice
from exactstat.beta.orders.series import shape_sums

# These bound the memory for a wide order, and for long integers.
_MOST_TERMS, _MOST_BITS_IN_A_ROW = 1 << 23, 1 << 28
# These keep the ratios, and the bits that w rises by, well inside the range of doubles.
_WIDEST_SHAPE, _STEEPEST_RISE = 2.0**80, 850


class _IntegerSums(NamedTuple):
    """c_m is from sums[m] to sums[m] (1 + error·2^-bits), in units of 2^exponent.

    The last entry stands for all later ones too.
    """

    bits: int
    sums: list[int]
    exponent: int = 0
    error: int = 0

    def weighted(self, weights: Weights, size: int) -> _IntegerSums:
        """The running sums of c_m w_m."""
        bits, sums, exponent, error = self
        unit = math.lcm(*[int(x.denominator) for x in weights])
        p, q, r, s = [
            range(k := int(x * unit), k + (size - 1) * unit, unit) for x in weights.offsets
        ]
        drop = max(Weights(*map(float, weights)).log_drop(0, size) / math.log(2), 0)
        shift = bits + int(drop + max(log2(weights.a), 0)) + 8
        w = int((1 << shift) / weights.a)
        terms = [w] + [w := w * n // d for n, d in zip(map(mul, p, q), map(mul, r, s), strict=True)]
        # As β > 1, w rises and then falls. So each term has `bits` bits, if these two have.
        if not min(terms[0], w) >> bits:
            raise Imprecise
        cut = (terms[0] * sums[0]).bit_length() - bits - 1
        result = [c >> cut for c in accumulate(map(mul, terms, chain(sums, repeat(sums[-1]))))]
        tail = weights.tail(size - 1) * ((w * sums[-1] << bits + 1 >> cut) + 1) / result[-1]
        # Each floor of w loses a relative 2^-bits, as does the cut of the sums. That is doubled, to
        # turn a loss into a factor above the result, and `int` takes a unit off the tail.
        own = 2 * size + 4 + int(tail)
        return _IntegerSums(
            bits, result, exponent + cut - shift, error + own + (error * own >> bits)
        )

    def plus(self, other: _IntegerSums) -> _IntegerSums:
        coarse, fine = (self, other) if self.exponent > other.exponent else (other, self)
        shift, error = coarse.exponent - fine.exponent, max(self.error, other.error)
        short, long = sorted([coarse.sums, [c >> shift for c in fine.sums]], key=len)
        sums = list(map(add, long, chain(short, repeat(short[-1]))))
        # The shift floors a sum that has at least `bits` bits, and `>>` floors the error itself.
        return coarse._replace(sums=sums, error=error + 2 + (error >> self.bits))

    def last(self) -> Enclosure:
        c = mpz(self.sums[-1])
        return Enclosure(c, c + (c * self.error >> self.bits) + 1, self.exponent)

    def median(self) -> int:
        return bisect_left(self.sums, self.sums[-1] >> 1)


def _length(
    weights: Weights, whole: tuple[float, float], start: float, bits: int, look_ahead: bool
) -> int:
    """How many weights a law needs, where the mixture before it has its mass near `start`.

    A term at a large m is multiplied by the weights of all later laws at an m as large. Together
    they decay like the weights of those laws pooled. To `look_ahead` like that needs an error for
    each entry.
    """
    rest, candidates = (
        Weights(weights.a, weights.b, whole[0] - weights.a, whole[1] - weights.b),
        [weights],
    )
    if look_ahead and rest.alpha >= weights.alpha and rest.beta > 1.5 * weights.beta:
        candidates = [rest] if rest.peak <= start else [rest, weights]
    return int(max(min([x.length(start, bits) for x in candidates]), weights.shortest))


class Mixture(NamedTuple):
    """A plan. The cost is in terms of the series."""

    cost: int
    shapes: Fractions
    lattice: Lattice
    in_arrays: bool

    def enclose(self, bits: int) -> Enclosure:
        check_terms(self.cost, bits, "this order")
        _, shapes, lattice, in_arrays = self
        laws = logit_betas(shapes)
        sums, near = shape_sums(shapes, lattice, mpq(0)), shape_sums(laws, lattice, 0.0)
        if in_arrays:
            from exactstat.beta.orders.mixture.balls import BallSums

            one: Any = BallSums()
        else:
            one = _IntegerSums(bits + (4 * LONGEST * len(shapes)).bit_length(), [1])
        rows: dict[int, Any] = {}
        for place, (_, steps) in enumerate(lattice[1:], 1):
            if not steps[0][1]:
                rows[place] = one
                continue
            parts = []
            for i, k in steps:
                size = _length(
                    Weights(*near[k], *laws[i]), near[-1], rows[k].median(), bits, in_arrays
                )
                if size > 2 * LONGEST:
                    raise Imprecise
                parts.append(rows[k].weighted(Weights(*sums[k], *shapes[i]), size))
            rows[place] = reduce(type(one).plus, parts)
            # Later sets are made from this one's first source, or from later ones.
            for done in range(next(iter(rows)), steps[0][1]):
                del rows[done]
        whole: Enclosure = rows[place].last()
        return whole.times(beta_function(*sums[-1]).node.enclosure(bits + 4), bits + 4)


def plan_mixture(shapes: Fractions, lattice: Lattice, bits: int, arrays: bool) -> Mixture | None:
    """None if the terms are too many. They fall as m^-β in the end, so β must not be small."""
    laws = logit_betas(shapes)
    if max(map(max, laws)) > _WIDEST_SHAPE or min(map(min, laws)) < 1 / _WIDEST_SHAPE:
        return None
    sums, look_ahead = shape_sums(laws, lattice, 0.0), arrays
    # For each set: the last peak so far, its terms, and about how many bits its sums rise by.
    sets = [(0.0, 0, 0.0)]
    count = terms = 0
    for _, steps in lattice[1:]:
        own = [sets[0]]
        for i, smaller in steps:
            if smaller:
                weights, (start, size, rise) = Weights(*sums[smaller], *laws[i]), sets[smaller]
                if weights.beta < 2 + bits / 9:
                    return None
                length = _length(weights, sums[-1], start, bits, look_ahead)
                size = max(size, length) if look_ahead else length
                count, terms = count + 1, terms + size
                climb = -1.5 * weights.log_drop(0, weights.peak)
                look_ahead = look_ahead and climb < _STEEPEST_RISE
                own.append((max(start, weights.peak), size, rise + 4 + climb))
        start, size, rise = own[-1] if len(own) < 3 else map(max, *own)
        sets.append((start, size, rise))
        if size > LONGEST or terms > _MOST_TERMS:
            return None
    # Integers lengthen with the shapes.
    digits = math.log2(sum(sums[-1])) + max(
        [x.denominator.bit_length() for law in shapes for x in law]
    )
    each = 1.1 + (bits + rise / 2) * (bits + 100 + 8 * digits) / 90_000
    in_integers = int(150 * count + terms * each)
    if not arrays:
        fits = max([size * (bits + rise) for _, size, rise in sets]) < _MOST_BITS_IN_A_ROW
        return Mixture(in_integers, shapes, lattice, False) if fits else None
    plans = [Mixture(450 * count + terms // 5, shapes, lattice, True)] if look_ahead else []
    # Integers cannot look ahead, so they take at least these terms, and need a plan of their own.
    if not plans or in_integers * len(shapes) / 3 < plans[0].cost:
        plans += filter(None, [plan_mixture(shapes, lattice, bits, False)])
    return min(plans, key=lambda plan: plan.cost, default=None)
