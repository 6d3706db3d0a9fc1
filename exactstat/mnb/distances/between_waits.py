"""The Hellinger distance between two MNB laws, from the sum of F(y) = √(p₁(y) p₂(y)).

F is smooth, so a long block of the sum follows from a few of its terms. `docs/distances.md` has the
bounds on a block and on the tail.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from gmpy2 import isqrt, mpq, mpz

from exactstat.arith.enclosure import ONE, ZERO, Enclosure, enclose_fraction, hull, total
from exactstat.arith.functions import (
    Real,
    add_all,
    as_node,
    as_value,
    binomial,
    floor,
    gamma_ratio,
    is_whole,
    power,
)
from exactstat.arith.limits import check_terms
from exactstat.arith.node import Node
from exactstat.arith.reading import refusal
from exactstat.arith.transforms import choose
from exactstat.arith.value import Value
from exactstat.beta.law import Beta
from exactstat.mnb.distances.between_mixing_laws import net_parts, read_numeric_law
from exactstat.mnb.distances.power_tail import PowerTail
from exactstat.mnb.distances.walk import Walk
from exactstat.mnb.distribution import MNB
from exactstat.mnb.laws.point_mass import PointMass
from exactstat.mnb.probabilities import Failures

_ROUGH = 48
_PLAIN_BLOCK = 64
_WHAT = "this Hellinger distance"


def _root(x: Enclosure, bits: int) -> Enclosure:
    """The square root of a number that is not negative."""
    if x.high <= 0:
        return ZERO
    low, high, exponent = x.on_grid(2 * (x.magnitude // 2 - bits))
    return Enclosure(isqrt(max(low, mpz(0))), isqrt(high) + 1, exponent // 2)


def _size(x: Enclosure) -> Enclosure:
    """A bound on |x|, as a point."""
    top = max(-x.low, x.high)
    return Enclosure(top, top, x.exponent)


class _Side:
    """One law's p(y) = C(k) m(r, k), where k = y - least counts the failures."""

    def __init__(self, d: MNB, bits: int) -> None:
        self.r, self.least, self.bits = d.failures.r, int(d.least), bits
        self.whole = -floor(-self.r)
        self.is_geometric = isinstance(self.r, mpq) and self.r == 1
        self.parts = [(w, part) for w, part in d.mixing.parts() if part != PointMass(0)]
        self.weights = [as_node(w).enclosure(bits) for w, _ in self.parts]
        self.walks = [Walk(part, self.r, bits) for _, part in self.parts]
        self.probes = [
            (weight, Walk(part, self.r, bits if len(self.parts) > 1 else _ROUGH))
            for weight, (_, part) in zip(self.weights, self.parts, strict=True)
            if part != PointMass(1)
        ]
        # For Beta laws with positive weights, a bound on the powers by which their m(r, k) fall.
        betas = [walk.law for w, walk in self.probes if isinstance(walk.law, Beta) and w.low > 0]
        powers = [floor(law.shapes[0] + self.r) + 1 for law in betas]
        self.decay = max(powers, default=0) if len(betas) == len(self.probes) else 0

    def coefficient(self, k: int, bits: int) -> Enclosure:
        if is_whole(self.r) and self.r < 200:
            return enclose_fraction(mpq(choose(k + self.whole - 1, self.whole - 1)), bits)
        return binomial(self.r + k - 1, self.r - 1).node.enclosure(bits)

    def pmf(self, y: int) -> Enclosure:
        k, bits = y - self.least, self.bits
        pairs = zip(self.weights, self.walks, strict=True)
        parts = [weight.times(walk.at(k), bits) for weight, walk in pairs]
        moment = total(parts, bits) if len(parts) > 1 else parts[0]
        return moment if self.is_geometric else moment.times(self.coefficient(k, bits), bits)

    def shifts(self) -> tuple[list[Real], list[Real]]:
        """For one Beta law, the a and the b of p(y+1)/p(y) = Π (y + a)/(y + b)."""
        ((_, law),) = self.parts
        assert isinstance(law, Beta)
        (alpha, beta), r, least = law.shapes, self.r, self.least
        return [r - least, beta - least], [mpq(1 - least), r + alpha + beta - least]

    def beyond(self, y: int) -> Enclosure:
        """A bound on P(y <= Y < ∞). More successes take longer, so r may be rounded up."""
        k, r = mpq(y - self.least - 1), mpq(self.whole)
        tails = [abs(w) * Failures(r, part).sf(k) for w, part in self.parts]
        return _size(add_all(tails).node.enclosure(_ROUGH))

    def on_disc(self, centre: int, radius: int) -> Enclosure | None:
        """A bound on |p| over a disc in the complex plane, if p is shown to have no zero there."""
        k, bits = centre - self.least, self.bits
        if k - radius < 1:
            return None
        lefts = [weight.times(walk.at(k - radius), bits) for weight, walk in self.probes]
        laws = [walk.law for _, walk in self.probes]
        alone = len(laws) == 1 and isinstance(laws[0], (Beta, PointMass))
        if not alone and not (self.decay and self.decay * radius < 2 * (k - 1)):
            middles = [weight.times(walk.at(k), bits) for weight, walk in self.probes]
            if any(x.low <= 0 <= x.high for x in lefts + middles):
                return None
            atoms = [isinstance(law, PointMass) for law in laws]
            if not _has_no_zero(lefts, middles, atoms, bits):
                return None
        top = self.coefficient(k + radius, _ROUGH)
        if not is_whole(self.r):
            r, n, near, far = self.r, mpq(self.whole), mpq(k - radius), mpq(k + radius)
            top = gamma_ratio([far + n, near + r], [far + 1, near + n, r]).node.enclosure(_ROUGH)
        return total([_size(x) for x in lefts], _ROUGH).times(top, _ROUGH)


def _has_no_zero(
    lefts: list[Enclosure], middles: list[Enclosure], atoms: list[bool], bits: int
) -> bool:
    """Whether m(z), with the decay of its largest atom divided out, stays nearer m(c) than 0 is."""
    growth = [x.times(y.reciprocal(_ROUGH), _ROUGH) for x, y in zip(lefts, middles, strict=True)]
    largest = max(range(len(middles)), key=lambda i: middles[i].magnitude)
    common = growth[largest] if atoms[largest] else ONE
    margin = list(middles)
    for middle, own, is_atom in zip(middles, growth, atoms, strict=True):
        factor = own.times(common, _ROUGH)
        if is_atom:
            ratio = own.times(common.reciprocal(_ROUGH), _ROUGH)
            factor = _size(hull([ratio, ratio.reciprocal(_ROUGH)], _ROUGH))
        margin += [_size(middle), _size(middle).times(factor, bits).negated()]
    return total(margin, bits).low > 0


@lru_cache(maxsize=1024)
def _newton_weights(n: int, h: int) -> list[mpq]:
    """Σ C(i/h, q) over i < nh, for q up to n: the series of ((1+x)^n - 1)/((1+x)^(1/h) - 1)."""
    below = [mpq(1, h)]
    for q in range(1, n + 1):
        below.append(below[-1] * (below[0] - q) / (q + 1))
    weights: list[mpq] = []
    for q in range(n + 1):
        known = sum([w * below[q - i] for i, w in enumerate(weights)], mpq(0))
        weights.append((math.comb(n, q + 1) - known) * h)
    return weights


class _Affinity:
    """Σ F(y) over finite y, to within about 2^-target."""

    def __init__(self, laws: tuple[MNB, ...], target: int) -> None:
        r = max([-floor(-d.failures.r) for d in laws])
        self.target, self.spare = target, 14 + min(2 * r, 60)
        self.bits = 2 * (target + self.spare)
        self.sides = [_Side(d, self.bits) for d in laws]
        self.start = max([side.least for side in self.sides])
        parts = [part for side in self.sides for _, part in side.parts]
        costs = [4 if isinstance(part, PointMass) else 100 for part in parts]
        self.cost = sum(costs) * (1 + (self.bits // 600) ** 2)
        self.per_octave = target * (8 + r) // 12
        self.telescope = None
        if len(parts) == 2 and all([isinstance(part, Beta) for part in parts]):
            first, second = (side.shifts() for side in self.sides)
            self.telescope = PowerTail(first[0] + second[0], first[1] + second[1], target)

    def term(self, y: int) -> Enclosure:
        first, second = self.sides
        return _root(first.pmf(y).times(second.pmf(y), self.bits), self.bits)

    def tail(self, y: int) -> Enclosure:
        """The sum from y on, by the Cauchy–Schwarz inequality."""
        first, second = (side.beyond(y) for side in self.sides)
        return hull([ZERO, _root(first.times(second, _ROUGH), _ROUGH)], _ROUGH)

    def power_tail(self, y: int) -> Enclosure | None:
        """The same for two Beta laws, far more tightly."""
        factor = self.telescope.factor(y, self.bits) if self.telescope else None
        return factor and self.term(y).times(factor, self.bits)

    def end(self) -> tuple[int, Callable[[int], Enclosure | None]]:
        """A y from which one of the two bounds on the tail is tight enough, and that bound."""
        octaves = 1
        while True:
            steps = min(1 << min(octaves, 60), octaves * self.per_octave)
            check_terms(steps * self.cost, what=_WHAT)
            y = self.start + (1 << octaves)
            term = self.term(y)
            small = term.is_zero or term.magnitude + octaves < -self.target
            for bound in [self.power_tail, self.tail][: 1 + small]:
                tail = bound(y)
                if tail and (tail.high - tail.low).bit_length() + tail.exponent < -self.target:
                    return y, bound
            octaves += 1 + octaves // 32

    def block(self, y: int, n: int, h: int) -> Enclosure | None:
        """The sum of nh terms from y, by the polynomial through every h-th, if that is close."""
        first, second = (side.on_disc(y + n * h // 2, 5 * n * h // 2) for side in self.sides)
        if first is None or second is None:
            return None
        top = _root(first.times(second, _ROUGH), _ROUGH)
        error = top.scaled(mpz(n * h * math.factorial(n)), mpz(4 * (2 * n) ** (n + 1)), _ROUGH)
        if error.magnitude > -self.target:
            return None
        grid = -self.target - 2 * n - h.bit_length()
        terms = [self.term(y + i * h).on_grid(grid) for i in range(n + 1)]
        differences, width = [x.low for x in terms], max([x.high - x.low for x in terms])
        middle = doubt = mpq(0)
        for q, weight in enumerate(_newton_weights(n, h)):
            middle += weight * differences[0]
            doubt += abs(weight) * (width << q)
            differences = [b - a for a, b in pairwise(differences)]
        known = Enclosure((middle - doubt).__floor__(), (middle + doubt).__ceil__(), grid)
        return total([known, hull([error, error.negated()], _ROUGH)], self.bits)

    def enclose(self) -> Enclosure:
        end, tail = self.end()
        y, h, steps, blocks = self.start, 1, 0, []
        while y < end:
            wanted = self.term(y).magnitude + h.bit_length() + self.target + self.spare
            n, h, found = 4 * (max(wanted, 0) // 10 + 1), 2 * h, None
            while h > 1 and not (found := self.block(y, n, h)):
                h //= 2
            if not found:
                n = min(_PLAIN_BLOCK, end - y)
                found = total([self.term(y + i) for i in range(n)], self.bits)
            blocks.append(found)
            y, steps = y + n * h, steps + n + 4
            check_terms(steps * self.cost, what=_WHAT)
        return total([*blocks, tail(y) or self.tail(y)], self.bits)


class Hellinger(Node, tag="hellinger"):
    """The distance between the two MNB laws in its data, which both have some finite waits."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        never = math.prod([as_value(d.mixing.mass_at_zero()) for d in self.data], start=Value(1))
        rest = (1 - never.sqrt()).node.enclosure(bits + 24)
        square = total([rest, _Affinity(self.data, bits + 16).enclose().negated()], bits + 24)
        return _root(square, bits)


def _read_waits(name: str, given: object) -> MNB:
    if not isinstance(given, MNB) or given.failures.symbolic:
        raise refusal(name, given, "must be an MNB law with numbers for its parameters")
    read_numeric_law(f"{name}.mixing", given.mixing)
    return given


def hellinger(d1: Any, d2: Any) -> Value:
    """h, where h² = ½ Σ (√p₁(y) - √p₂(y))². Waiting for ever counts as one more value of y.

    >>> import exactstat as xs
    >>> xs.hellinger(xs.MNB(1, xs.Beta(2, 3)), xs.MNB(1, xs.PointMass("1/3"))).digits(10)
    '0.1368182229'
    """
    first, second = _read_waits("d1", d1), _read_waits("d2", d2)
    r = first.failures.r
    alike = r == second.failures.r and first.least == second.least
    if alike and not net_parts(first.mixing, second.mixing):
        return Value(0)
    laws = [[part for _, part in d.mixing.parts()] for d in (first, second)]
    if any(set(parts) <= {PointMass(0), PointMass(1)} for parts in laws):
        # One of them takes no values but its least and infinity.
        places = {first.least, second.least, math.inf}
        affinity = add_all((first.pmf(y) * second.pmf(y)).sqrt() for y in places)
    elif alike and len(points := laws[0] + laws[1]) == 2 and set(map(type, points)) == {PointMass}:
        p, q = (as_value(law.lowest()) for law in points)
        affinity = power((p * q).sqrt() / (1 - ((1 - p) * (1 - q)).sqrt()), r)
    else:
        return Value(Hellinger(tuple(sorted([first, second], key=repr))))
    return (1 - affinity).sqrt()
