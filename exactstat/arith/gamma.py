"""Products of Γ factors: exact where arguments differ by whole steps, and enclosed anywhere."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import gmpy2
from gmpy2 import mpq, mpz

from exactstat.arith import via_mpfr
from exactstat.arith.algebra import Constant, PointProduct, Sum, constant, linear, product
from exactstat.arith.elementary import Pi
from exactstat.arith.enclosure import ONE, Enclosure, Imprecise, enclose_fraction, total, within
from exactstat.arith.errors import DomainError
from exactstat.arith.hypergeometric import Ratio, enclose_sum, height, rising_product
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.node import Node
from exactstat.arith.short_gammas import MOST_BITS, enclose_short_gammas

Points = Sequence[tuple[mpq, int]]
Powers = Sequence[tuple[mpq, mpq]]
Risings = list[tuple[mpq, int, int]]

_HALF = mpq(1, 2)
# Above this precision, it pays to multiply out the whole steps between arguments.
HIGH_PRECISION = 700
# In a closed form that keeps Γ factors anyway, only steps this short are multiplied out.
_SHORT_REACH = 32


class GammaProduct(PointProduct, tag="gamma-product"):
    """Π Γ(x)^power over positive fractions x."""

    __slots__ = ()

    @property
    def is_elementary(self) -> bool:
        """Whether it is a fraction times a power of √π."""
        classes = _residue_classes(self.data)
        return all(members[0][0].denominator <= 2 or _balances(members) for members in classes)

    def enclose(self, bits: int) -> Enclosure:
        return enclose_gammas(self.data, bits)

    def reduce(self, children: Sequence[Node]) -> Node:
        risings: Risings = []
        left: list[tuple[mpq, int]] = []
        reach = math.inf if self.is_elementary else _SHORT_REACH
        for members in _residue_classes(self.data):
            steps, rest = _step_down(members, reach)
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


def _residue_classes(points: Points) -> Iterable[Points]:
    classes: dict[tuple[mpz, mpz], list[tuple[mpq, int]]] = {}
    for x, power in points:
        classes.setdefault((x.numerator % x.denominator, x.denominator), []).append((x, power))
    return classes.values()


def _balances(members: Points) -> bool:
    return not sum(power for _, power in members)


def _step_down(members: Points, reach: float) -> tuple[Risings, list[tuple[mpq, int]]]:
    """Apply Γ(x + n) = (x)_n Γ(x) from the top of a sorted class, for steps within `reach`.

    Gives the rising factorials as (x, n, power), and the Γ factors that are left.
    """
    lowest = members[0][0]
    below = [lowest + (-lowest.numerator // lowest.denominator) + 1, *[x for x, _ in members]]
    risings, left, carried = [], [], 0
    for (x, power), base in zip(reversed(members), reversed(below[:-1]), strict=True):
        carried += power
        if carried and x - base > reach:
            left.append((x, carried))
            carried = 0
        elif carried and x > base:
            risings.append((base, int(x - base), carried))
    if carried:
        left.append((below[0], carried))
    return risings, left


def enclose_gammas(points: Points, bits: int, powers: Powers = ()) -> Enclosure:
    """Π Γ(x)^n over `points`, times Π x^y over `powers`, for x > 0."""
    if bits < HIGH_PRECISION or not points:
        return _by_logarithms(points, bits, powers)
    work = bits + 24 + max(abs(power) for _, power in points).bit_length()
    result, far = ONE, []
    for members in _residue_classes(sorted(points)):
        risings, left = _step_down(members, 8 * bits if bits > MOST_BITS else bits // 8)
        for x, n, power in risings:
            result = result.times(_enclose_rising(x, n, work).power(power, work), work)
        for x, power in left:
            if x == _HALF:
                result = result.times(via_mpfr.pi(work).square_root(work).power(power, work), work)
            elif x < 1 and bits > MOST_BITS and height(x) < bits // 8:
                result = result.times(_enclose_small_gamma(x, work).power(power, work), work)
            elif x != 1:
                far.append((x, power))
    return result.times(_by_logarithms(far, bits, powers), bits + 2) if far or powers else result


def _by_logarithms(points: Points, bits: int, powers: Powers) -> Enclosure:
    """So that no factor need be in MPFR's range."""
    if bits <= MOST_BITS and (quick := enclose_short_gammas(points, bits, powers)):
        return quick
    return via_mpfr.exp(via_mpfr.log_gamma_sum(points, bits + 3, powers), bits)


def _enclose_rising(x: mpq, n: int, bits: int) -> Enclosure:
    block = max(bits // height(x + n), 1)
    check_terms(n // block, 8 * bits)
    result = ONE
    for start in range(0, n, block):
        size = min(block, n - start)
        result = result.scaled(rising_product(x + start, size), x.denominator**size, bits)
    return result


@lru_cache(maxsize=64)
def _enclose_small_gamma(x: mpq, bits: int) -> Enclosure:
    """Γ(x) for 0 < x < 1, as M^x e^-M Σ M^n/(x)_{n+1} and the integral beyond M.

    That integral is below e^-M, and Γ(x) is above 1.
    """
    cut = mpq(bits * 7 // 10 + 1)  # so that e^-M < 2^-bits
    series = enclose_sum(Ratio((), (x + 1,), cut), None, bits)
    work = bits + bits.bit_length()
    log_power = via_mpfr.log(enclose_fraction(cut, work), work)
    exponent = [log_power.scaled(x.numerator, x.denominator, work), enclose_fraction(-cut, work)]
    head = via_mpfr.exp(total(exponent, work), bits).times(series, bits)
    return total([head.scaled(x.denominator, x.numerator, bits), within(-bits)], bits)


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

    def as_gammas(self) -> Node:
        n, k = self.children
        one = mpq(1)
        lower = [linear([(one, k)], 1), linear([(one, n), (-one, k)], 1)]
        return gamma_quotient([linear([(one, n)], 1)], lower)
