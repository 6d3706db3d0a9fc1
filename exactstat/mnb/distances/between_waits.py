"""The Hellinger distance between two MNB laws, from the sum of F(y) = √(p₁(y) p₂(y)).

F is smooth, so a long block of the sum follows from a few of its terms. The bounds on a block and
on the tail are derived in docs/proofs-distances.md.
"""

from __future__ import annotations

import math
from operator import mul

from gmpy2 import isqrt, mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, ZERO, Enclosure, hull, total
from exactstat.arith.environment import default_environment
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import (
    add_all,
    as_value,
    floor,
    power,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distances.between_mixing_laws import net_parts, read_numeric_law
from exactstat.mnb.distances.bounds import ROUGH, either_way, root, times
from exactstat.mnb.distances.far_tail import FarTail
from exactstat.mnb.distances.gauss import gauss_rule, nodes_for, precision_for
from exactstat.mnb.distances.pmf import WHAT, Pmf
from exactstat.mnb.distances.power_tail import PowerTail
from exactstat.mnb.distribution import MNB

_RUN = 64


class _Affinity:
    """Σ F(y) over finite y, to within about 2^-target."""

    def __init__(self, laws: tuple[MNB, ...], target: int) -> None:
        r = max([-floor(-d._r) for d in laws])
        self.target, self.bits = target, 2 * (target + 20)
        self.pmfs = [Pmf(d, self.bits) for d in laws]
        self.start = max([pmf._least for pmf in self.pmfs])
        parts = [part for pmf in self.pmfs for _, part in pmf.parts]
        costs = [4 if isinstance(part, PointMass) else 100 for part in parts]
        self.cost = sum(costs) * (1 + (self.bits // 600) ** 2)
        self.per_octave = target * (8 + r) // 12
        self.is_positive = all([pmf.is_positive for pmf in self.pmfs])
        # A node of a block costs as much as this many terms of a run.
        self.node_cost = 32 if all([pmf.has_ratios for pmf in self.pmfs]) else 4
        self.telescope = None
        if len(parts) == 2 and all([isinstance(part, Beta) for part in parts]):
            first, second = (pmf.shifts() for pmf in self.pmfs)
            self.telescope = PowerTail(first[0] + second[0], first[1] + second[1], target)

    def term(self, y: int | mpq, bits: int) -> Enclosure:
        first, second = self.pmfs
        return root(first.at(y, bits).times(second.at(y, bits), bits), bits)

    def tail(self, y: int) -> Enclosure:
        """The sum from y on, by the Cauchy–Schwarz inequality."""
        first, second = (pmf.beyond(y) for pmf in self.pmfs)
        return hull([ZERO, root(first.times(second, ROUGH), ROUGH)], ROUGH)

    def power_tail(self, y: int) -> Enclosure | None:
        """The same for two Beta laws, far more tightly."""
        factor = self.telescope.factor(y, self.bits) if self.telescope else None
        return factor and self.term(y, self.bits).times(factor, self.bits)

    def _is_small(self, octaves: int) -> bool:
        term = self.term(self.start + (1 << octaves), ROUGH if self.is_positive else self.bits)
        return term.is_zero or term.magnitude + octaves < -self.target

    def end(self) -> tuple[int, Enclosure]:
        """A y from which the rest of the sum is known well enough, and that rest."""
        far = None
        if all([any([isinstance(part, Beta) for _, part in pmf.parts]) for pmf in self.pmfs]):
            far = FarTail(self.pmfs, self.start, self.target, self.cost)
        octaves, next_far = 3, far.least.bit_length() + 3 if far else math.inf
        while True:
            steps = min(1 << min(octaves, 60), octaves * self.per_octave)
            check_terms(steps * self.cost, what=WHAT)
            y = self.start + (1 << octaves)
            for bound in [self.power_tail, self.tail][: 1 + self._is_small(octaves)]:
                tail = bound(y)
                if tail and (tail.high - tail.low).bit_length() + tail.exponent < -self.target:
                    return y, tail
            if far and octaves >= next_far:
                # If the terms soon vanish, more blocks are quicker.
                if not self._is_small(octaves + 8) and (tail := far.sum_from(y)):
                    return y, tail
                next_far = octaves + 1 + octaves // 8
            octaves += 1 + octaves // 32

    def run(self, y: int, count: int) -> Enclosure:
        """The sum of `count` terms from y, one by one, by |√a - √b| <= √|a - b|."""
        (first, one), (second, other) = (pmf.run(y, count) for pmf in self.pmfs)
        found = sum([isqrt(x) for x in map(abs, map(mul, first, second))], mpz(0))
        largest = [max(map(abs, terms)) for terms in (first, second)]
        # The 2 covers the floors of two roots: that of each term, and that of this bound.
        error = count * (isqrt(largest[0] * other + largest[1] * one + one * other) + 2)
        return Enclosure(found - error, found + error, -self.bits)

    def on_disc(self, y: int, count: int) -> Enclosure | None:
        """A bound on F, if it is analytic, out to 13/5 times the half length of a block."""
        bounds = []
        for pmf in self.pmfs:
            if (bound := pmf.on_disc(y + count // 2, 13 * count // 10 + 2)) is None:
                return None
            bounds.append(bound)
        return root(bounds[0].times(bounds[1], ROUGH), ROUGH)

    def block(self, y: int, count: int, n: int, top: Enclosure) -> Enclosure:
        """The sum of `count` terms from y, by Gauss's rule. `top` is from `on_disc`."""
        bits = precision_for(n)
        rule, centre, terms = gauss_rule(n, count), y + mpq(count - 1, 2), []
        work = bits if self.is_positive else self.bits
        for node, weight in zip(rule.nodes, rule.weights, strict=True):
            step = mpq(node * count, mpz(2) << bits)
            pair = total([self.term(centre - step, work), self.term(centre + step, work)], bits)
            terms.append(pair.times(Enclosure(weight, weight, -bits), bits))
        mean = total([*terms, either_way(times(top, rule.error, ROUGH))], bits)
        return times(mean, mpq(count), bits)

    def _nodes(self, top: Enclosure, count: int) -> int:
        return nodes_for(top.magnitude + count.bit_length() + self.target)

    def enclose(self) -> Enclosure:
        end, tail = self.end()
        y, count, n, work, blocks = self.start, _RUN, self._nodes(ONE, 1), 0, []
        while y < end:
            count, found = max(2 * count, 2 * n * self.node_cost), None
            count = min(count, y - self.start, end - y)
            while not found and count > n * self.node_cost:
                top = self.on_disc(y, count)
                needed = self._nodes(top, count) if top else count
                # Where F is steep, a wide disc has a bound far above it.
                if top and needed <= min(n + n // 2 + 4, count // 4):
                    found, n = self.block(y, count, needed, top), needed
                    work += n + n * n // 64 + 4
                else:
                    count, work = count // 2, work + 4
            if not found:
                count = min(max(n * self.node_cost // 2, _RUN), end - y)
                found = self.run(y, count)
                n = self._nodes(found, 1)
                work += count // self.node_cost + 4
            blocks.append(found)
            y += count
            check_terms(work * self.cost, what=WHAT)
        return total([*blocks, tail], self.bits)


class Hellinger(Node, tag="hellinger"):
    """The distance between the two MNB laws in its data, which both have some finite waits."""

    __slots__ = ()

    def notation(self) -> str:
        return "h"

    def enclose(self, bits: int) -> Enclosure:
        never = math.prod([as_value(d.mixing._mass_at_zero()) for d in self.data], start=Value(1))
        rest = (1 - never.sqrt()).node.enclosure(bits + 24)
        square = total([rest, _Affinity(self.data, bits + 8).enclose().negated()], bits + 24)
        return root(square, bits)


def _read_waits(name: str, given: object) -> MNB:
    if not isinstance(given, MNB) or given._symbolic:
        raise refusal(name, given, "must be an MNB law with numbers for its parameters")
    read_numeric_law(f"{name}.mixing", given.mixing)
    return given


@default_environment()
def hellinger(d1: MNB, d2: MNB) -> Value:
    """Hellinger's distance h between two laws of waiting times: h² = ½ Σ (√p₁(y) - √p₂(y))².

    Waiting for ever counts as one more value of y.

    Parameters
    ----------
    d1, d2 : MNB
        Their parameters must be numbers, and neither may be mixed by `Moments`.

    Returns
    -------
    Value
        From 0, for equal laws, to 1.

    Examples
    --------
    >>> xs.hellinger(xs.MNB(1, xs.Beta(2, 3)), xs.MNB(1, xs.PointMass("1/3"))).digits(10)
    '0.1368182229'
    """
    first, second = _read_waits("d1", d1), _read_waits("d2", d2)
    r = first._r
    alike = r == second._r and first._least == second._least
    if alike and not net_parts(first.mixing, second.mixing):
        return Value(0)
    laws = [[part for _, part in d.mixing._parts()] for d in (first, second)]
    if any(set(parts) <= {PointMass(0), PointMass(1)} for parts in laws):
        # One of them takes no values but its least and infinity.
        places = {first._least, second._least, math.inf}
        affinity = add_all((first.pmf(y) * second.pmf(y)).sqrt() for y in places)
    elif alike and len(points := laws[0] + laws[1]) == 2 and set(map(type, points)) == {PointMass}:
        p, q = (as_value(law._lowest()) for law in points)
        affinity = power((p * q).sqrt() / (1 - ((1 - p) * (1 - q)).sqrt()), r)
    else:
        return Value(Hellinger(tuple(sorted([first, second], key=repr))))
    return (1 - affinity).sqrt()
