"""The integral over any order, as Σ_S L_S(x) R_{S^c}(x) over its down-sets S.

L_S(x) = x^A (1-x)^B Σ t_j is the integral over S with every variable below x, where
(A + j) t_j = x (A + B + j - 1) t_{j-1} + Σ_{i maximal in S} t_j of S without i.
R is the mirror image. Every term is positive, and is rounded down.

`docs/proofs-orders.md` derives the bounds on the rounding and on the tail, under "The series".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from operator import add
from typing import NamedTuple, TypeVar

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, ZERO, Enclosure, Imprecise, total
from exactstat.arith.enclosures.hypergeometric import log2
from exactstat.arith.limits import check_terms
from exactstat.beta.orders.estimates import (
    Fractions,
    LogitBeta,
    check_shapes,
    dyadic_odds,
    logit_betas,
)
from exactstat.beta.orders.laws import kernel, mirrored
from exactstat.beta.orders.order import Lattice, Order, numbered

Number = TypeVar("Number", int, float, mpq)
# A positive number, as (mantissa, exponent of 2).
Scaled = tuple[int, int]

# The terms of a block share one exponent.
_BLOCK = 64
_FARTHEST_LOGIT = 300.0


def shape_sums(
    shapes: Sequence[tuple[Number, Number]], lattice: Lattice, zero: Number
) -> list[tuple[Number, Number]]:
    """A and B for each down-set."""
    sums = [(zero, zero)]
    for _, ((i, smaller), *_) in lattice[1:]:
        sums.append((sums[smaller][0] + shapes[i][0], sums[smaller][1] + shapes[i][1]))
    return sums


class _Sums:
    """Σ t_j for every down-set, worked out block by block."""

    def __init__(self, shapes: Fractions, lattice: Lattice, x: mpq, bits: int) -> None:
        self.lattice, self.bits = lattice, bits
        self.unit = unit = math.lcm(*[int(shape.denominator) for pair in shapes for shape in pair])
        self.sums = shape_sums([(int(a * unit), int(b * unit)) for a, b in shapes], lattice, 0)
        self.top, self.bottom = int(x.numerator), int(x.denominator)
        self.count = 1
        first = [ONE]
        for (_, steps), (a, _) in zip(lattice[1:], self.sums[1:], strict=True):
            source = total([first[smaller] for _, smaller in steps], bits + 8)
            first.append(source.scaled(mpz(unit), mpz(a), bits + 8))
        self.last = [(int(t.low), t.exponent) for t in first]
        self.totals = self.last.copy()

    def _advance(self) -> None:
        unit, top, bottom, j = self.unit, self.top, self.bottom, self.count
        rise, run = top * unit, bottom * unit
        blocks: list[tuple[list[int], int]] = [([0] * _BLOCK, 0)]
        for place in range(1, len(self.lattice)):
            a, b = self.sums[place]
            n, d = top * (a + b) + (j - 1) * rise, bottom * a + j * run
            above, below = range(n, n + _BLOCK * rise, rise), range(d, d + _BLOCK * run, run)
            # The ratio is monotone, so this leaves each term of the block with `bits` bits.
            decay = max(math.log2(d) - math.log2(n), math.log2(below[-1]) - math.log2(above[-1]), 0)
            t, exponent = self.last[place]
            shift = t.bit_length() - self.bits - 3 - math.ceil(_BLOCK * decay)
            t, exponent = t >> shift if shift > 0 else t << -shift, exponent + shift
            sources = blocks[0][0]
            for _, smaller in self.lattice[place][1]:
                if smaller:
                    terms, own = blocks[smaller]
                    factor, down = run << max(own - exponent, 0), max(exponent - own, 0)
                    part = [s * factor >> down for s in terms]
                    sources = part if sources is blocks[0][0] else list(map(add, sources, part))
            terms = [t := (t * n + s) // d for n, d, s in zip(above, below, sources, strict=True)]
            blocks.append((terms, exponent))
            self.last[place] = t, exponent
            self.totals[place] = added(self.totals[place], (sum(terms), exponent), self.bits)
        self.count += _BLOCK

    def _tails(self) -> Iterator[int | None]:
        """For each set after the empty one, an m with 2^m above its tail, or None if none is."""
        unit, top, bottom, j = self.unit, self.top, self.bottom, self.count
        tails = [ZERO]
        for place in range(1, len(self.lattice)):
            a, b = self.sums[place]
            margin = mpz((bottom - top) * (a + j * unit) - top * b)
            if margin <= 0:
                yield None
                return
            t, exponent = self.last[place]
            head = mpz(2 * t * top * (a + b + (j - 1) * unit))  # twice, for the rounding in t
            parts = [Enclosure(head, head, exponent)]
            for _, smaller in self.lattice[place][1]:
                _, high, own = tails[smaller]
                parts.append(Enclosure(mpz(0), high * bottom * unit, own))
            tails.append(total(parts, 16).scaled(mpz(1), margin, 16))
            yield tails[-1].magnitude

    def enclosures(self, terms: int, accuracy: int) -> list[Enclosure]:
        """The sums, from `terms` terms or as many more as a relative 2^-accuracy takes."""
        while True:
            check_terms(terms * len(self.lattice), self.bits, "this order")
            while self.count < terms:
                self._advance()
            if all(
                tail is not None and tail < exponent + s.bit_length() - accuracy
                for tail, (s, exponent) in zip(self._tails(), self.totals[1:], strict=False)
            ):
                break
            terms = self.count + 1 + self.count // 8
        size = self.lattice[-1][0].bit_length()
        roundings = 2 * (size + 4) * (self.count + size)
        return [ONE] + [
            Enclosure(mpz(s), mpz(s + (s >> accuracy) + (s * roundings >> self.bits) + 2), exponent)
            for s, exponent in self.totals[1:]
        ]


def added(x: Scaled, y: Scaled, bits: int) -> Scaled:
    """The sum, less at most a relative 2^-bits."""
    (a, a_exponent), (b, b_exponent) = x, y
    exponent = max(a_exponent + a.bit_length(), b_exponent + b.bit_length()) - bits - 2
    a = a << a_exponent - exponent if a_exponent > exponent else a >> exponent - a_exponent
    b = b << b_exponent - exponent if b_exponent > exponent else b >> exponent - b_exponent
    return a + b, exponent


class Plan(NamedTuple):
    """Where to split, and the terms below and above. A side with none is only bounded."""

    cost: int
    logit: float
    below: int
    above: int


def _terms(sums: Sequence[tuple[float, float]], t: float, depth: float) -> int:
    """About how many terms L needs at logit t: the peak, a bell's width and a geometric tail."""
    odds = math.exp(min(max(t, -_FARTHEST_LOGIT), _FARTHEST_LOGIT))
    width = 2 * depth * (1 + odds)
    most = 0.0
    for a, b in sums:
        peak, square = odds * b - a, min(width * odds * b, 1e300)
        if peak > 0:
            most = max(most, peak + math.sqrt(square))
        elif peak < 0 or square:
            most = max(most, square / (math.hypot(peak, math.sqrt(square)) - peak))
    return int(most + depth / math.log1p(1 / odds)) + 2


def plan(shapes: Fractions, order: Order, bits: int) -> Plan:
    check_shapes(shapes)
    laws, lattice, depth = logit_betas(shapes), order.lattice(), (bits + 4) * math.log(2)
    lower = shape_sums(laws, lattice, 0.0)[1:]
    upper = shape_sums(mirrored(laws), order.reversed().lattice(), 0.0)[1:]
    low, high = min(0, *[law.mode for law in laws]) - 1, max(0, *[law.mode for law in laws]) + 1
    splits = []
    # One side lengthens as the other shortens, so the least cost is near where they are equal.
    for _ in range(60):
        t = (low + high) / 2
        below, above = _terms(lower, t, depth), _terms(upper, -t, depth)
        splits.append((t, below, above))
        if abs(below - above) < (below + above) // 8 + _BLOCK:
            break
        low, high = (t, high) if below < above else (low, t)
    if min(below + above for _, below, above in splits) > 8 * depth:
        if lower[-1][0] < lower[-1][1]:
            t = max([law.upper_quantile(depth + 2) for law in laws])
            splits.append((t, _terms(lower, t, depth), 0))
        else:
            t = -max([LogitBeta(b, a).upper_quantile(depth + 2) for a, b in laws])
            splits.append((t, 0, _terms(upper, -t, depth)))
    return min(Plan((split[1] + split[2]) * len(lattice), *split) for split in splits)


def _side(shapes: Fractions, order: Order, x: mpq, terms: int, bits: int) -> dict[int, Enclosure]:
    """L_S(x) / (x^A (1-x)^B) for each down-set."""
    lattice = order.lattice()
    if terms:
        work = bits + (64 * len(shapes) * (terms + 4096)).bit_length()
        sums = _Sums(shapes, lattice, x, work).enclosures(terms, bits)
    else:
        # x is below every mean, where ∫_0^x is at most x^α (1-x)^β / (α - (α + β) x).
        sums = [ONE]
        for _, ((i, smaller), *_) in lattice[1:]:
            gradient = shapes[i][0] - sum(shapes[i]) * x
            if gradient <= 0:
                raise Imprecise
            bound = sums[smaller].scaled(gradient.denominator, gradient.numerator, bits)
            sums.append(bound._replace(low=mpz(0)))
    return {mask: part for (mask, _), part in zip(lattice, sums, strict=True)}


def sum_below(alpha: mpq, beta: mpq, x: mpq, bits: int) -> Enclosure | None:
    """∫_0^x for one variable, over x^α (1-x)^β, if its series is a short one."""
    logit = log2(x / (1 - x)) * math.log(2)
    terms = _terms(logit_betas([(alpha, beta)]), logit, bits * math.log(2))
    if terms > 20 * bits:
        return None
    return _side([(alpha, beta)], numbered(1, ()), x, terms, bits)[1]


def enclose_by_series(shapes: Fractions, order: Order, chosen: Plan, bits: int) -> Enclosure:
    check_terms(chosen.cost, bits, "this order")
    a, b = (sum(column, mpq(0)) for column in zip(*shapes, strict=True))
    odds = dyadic_odds(chosen.logit, int(min(a, b)).bit_length() // 2 + 4)
    x = odds / (1 + odds)
    left = _side(shapes, order, x, chosen.below, bits)
    right = _side(mirrored(shapes), order.reversed(), 1 - x, chosen.above, bits)
    whole = (1 << len(shapes)) - 1
    parts = [part.times(right[whole ^ mask], bits + 4) for mask, part in left.items()]
    return total(parts, bits + 4).times(kernel(a, b, x, bits + 4), bits + 4)
