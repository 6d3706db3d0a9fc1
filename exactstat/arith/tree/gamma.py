"""Products of Γ factors: exact where arguments differ by whole steps, and enclosed anywhere."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import (
    ONE,
    Enclosure,
    Imprecise,
    total,
)
from exactstat.arith.enclosures.gammas import (
    Points,
    Risings,
    enclose_gammas,
    residue_classes,
    step_down,
)
from exactstat.arith.enclosures.hypergeometric import height, rising_product
from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.tree.algebra import Constant, PointProduct, Sum, constant, linear, product
from exactstat.arith.tree.elementary import Pi
from exactstat.arith.tree.node import Node

_HALF = mpq(1, 2)
# In a closed form that keeps Γ factors anyway, only steps this short are multiplied out.
_SHORT_REACH = 32


class GammaProduct(PointProduct, tag="gamma-product"):
    """Π Γ(x)^power over positive fractions x."""

    __slots__ = ()

    @property
    def is_elementary(self) -> bool:
        """Whether it is a fraction times a power of √π."""
        classes = residue_classes(self.data)
        return all(members[0][0].denominator <= 2 or _balances(members) for members in classes)

    def enclose(self, bits: int) -> Enclosure:
        return enclose_gammas(self.data, bits)

    def reduce(self, children: Sequence[Node]) -> Node:
        risings: Risings = []
        left: list[tuple[mpq, int]] = []
        reach = math.inf if self.is_elementary else _SHORT_REACH
        for members in residue_classes(self.data):
            steps, rest = step_down(members, reach)
            risings += steps
            left += rest
        check_fraction(sum(n * abs(power) * height(x + n) for x, n, power in risings))
        sides = [mpz(1), mpz(1)]
        for x, n, power in risings:
            above = gmpy2.fac(n) if x == 1 else rising_product(x, n)
            sides[power < 0] *= above ** abs(power)
            sides[power > 0] *= x.denominator ** (n * abs(power))
        coefficient = mpq(*sides)
        halves = sum(power for x, power in left if x == _HALF)
        others = gamma_product([point for point in left if point[0] != _HALF])
        return linear([(coefficient, product([(others, mpq(1)), (Pi(), mpq(halves, 2))]))])


def gamma_product(points: Iterable[tuple[mpq, int]]) -> Node:
    """Π Γ(x)^power for any fractions. A pole below the line gives 0."""
    powers: dict[mpq, int] = {}
    sign, vanishes = 1, False
    for x, power in points:
        if x > 0:
            powers[x] = powers.get(x, 0) + power
        elif x.is_integer():
            if power > 0:
                raise DomainError(f"Γ({x}) is not defined: Γ has a pole at 0, -1, -2, …")
            vanishes = True
        else:
            # Γ(f - m) = (-1)^m Γ(f) Γ(1 - f) / Γ(1 - f + m)
            m = -(x.numerator // x.denominator)
            sign *= -1 if m * power % 2 else 1
            for y, factor in ((x + m, 1), (1 - x - m, 1), (1 - x, -1)):
                powers[y] = powers.get(y, 0) + factor * power
    data = tuple(sorted([(x, power) for x, power in powers.items() if power and x not in (1, 2)]))
    if vanishes or not data:
        return constant(0 if vanishes else sign)
    return GammaProduct(data) if sign > 0 else linear([(mpq(-1), GammaProduct(data))])


def _balances(members: Points) -> bool:
    return not sum(power for _, power in members)


class Gamma(Node, tag="gamma"):
    """Γ of an irrational or symbolic child."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return self.children[0].positive

    def enclose(self, bits: int) -> Enclosure:
        x = self.children[0].enclosure(bits)
        rising = ONE
        if x.low <= 0:
            if x.high >= 0:
                raise Imprecise
            check_terms(1 << min(max(x.magnitude, 0), 64), 8 * bits)
            for _ in range(1 - int(x.on_grid(0).low)):
                rising, x = rising.times(x, bits), total([x, ONE], bits)
        return via_mpfr.exp(via_mpfr.log_gamma(x, bits), bits).times(rising.reciprocal(bits), bits)

    def reduce(self, children: Sequence[Node]) -> Node:
        (x,) = children
        if type(x) is Constant:
            return gamma_product([(x.number, 1)]).reduced()
        # Short whole steps are multiplied out, so that Γ(x + 1)/Γ(x) cancels.
        steps = int(x.offset) if type(x) is Sum and x.positive and not x.symbolic else 0
        if not 0 < steps <= _SHORT_REACH:
            return self.over([x])
        factors = [linear([(mpq(1), x)], -step) for step in range(1, steps + 1)]
        return product([(node, mpq(1)) for node in (Gamma((), (factors[-1],)), *factors)])


def gamma_quotient(upper: Sequence[Node], lower: Sequence[Node]) -> Node:
    """Π Γ(upper) / Π Γ(lower)."""
    signed = [(x, 1) for x in upper] + [(x, -1) for x in lower]
    rational = gamma_product([(x.number, power) for x, power in signed if type(x) is Constant])
    others = [(Gamma((), (x,)), mpq(power)) for x, power in signed if type(x) is not Constant]
    return product([(rational, mpq(1)), *others]) if others else rational


class Binomial(Node, tag="binomial"):
    """C(n, k) with a symbol in n or k, which keeps its name in a formula."""

    __slots__ = ()
