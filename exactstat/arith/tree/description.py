"""One description a formula: Γ factors × powers × a hypergeometric sum, as data.

A formula is written once, as a function that returns its Description. General readers then give

- its tree, and so its SymPy form and any fraction: `value`, or for a short formula `fraction`;
- its enclosure, with no tree built: `enclose`;
- its doubles for whole arrays: `arrays.estimates.estimate`;
- the ratio of its values at neighbouring indices, and so its sums and tables: `term_ratio`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure
from exactstat.arith.enclosures.gammas import enclose_gammas
from exactstat.arith.enclosures.hypergeometric import Ratio, exact_sum, height
from exactstat.arith.enclosures.sums import SHORT_SUM, HypergeometricSum
from exactstat.arith.tree import operators
from exactstat.arith.tree.algebra import product
from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    equal,
    greater,
    indicator,
)
from exactstat.arith.tree.functions import (
    INFINITY,
    SHORT_PRODUCT,
    Real,
    add_all,
    as_node,
    binomial,
    gamma_ratio,
    is_symbolic,
    is_whole,
    plain,
    power,
    series,
    short_rising,
)
from exactstat.arith.tree.value import Value

_ZERO, _ONE = mpq(0), mpq(1)


class Description(NamedTuple):
    """factor · Π Γ(x)^n · Π (x)_k^n · Π x^y · sum, where (x)_k = Γ(x + k)/Γ(x) and each n is ±1.

    The numbers are of any one kind that can be added: fractions, Values, or arrays of balls.
    """

    gammas: Sequence[tuple[Any, int]] = ()
    risings: Sequence[tuple[Any, Any, int]] = ()
    powers: Sequence[tuple[Any, Any]] = ()
    factor: Any = _ONE
    sum: HypergeometricSum | None = None

    def times(self, other: Description) -> Description:
        """At most one of the two has a sum."""
        return Description(
            (*self.gammas, *other.gammas),
            (*self.risings, *other.risings),
            (*self.powers, *other.powers),
            self.factor if other.factor is _ONE else self.factor * other.factor,
            self.sum or other.sum,
        )

    def over_gammas(self, other: Description) -> Description:
        """This over a product of Γ factors of fractions, of which those that are in both cancel."""
        gammas = list(self.gammas)
        for point in other.gammas:
            if point in gammas:
                gammas.remove(point)
            else:
                gammas.append((point[0], -point[1]))
        return self._replace(gammas=gammas)

    def all_gammas(self) -> list[tuple[Any, int]]:
        """The Γ factors, with those of the rising factorials."""
        gammas = list(self.gammas)
        for x, k, n in self.risings:
            gammas += (x + k, n), (x, -n)
        return gammas

    def converges(self) -> Condition:
        """Where no base of 0 has a negative exponent. The bases are at least 0."""
        return all_of(any_of([greater(x, 0), at_least(y, 0)]) for x, y in self.powers)

    def value(self, *, by_mpmath: bool = False) -> Value:
        """The tree. With `by_mpmath`, a series that has a Bound is summed by mpmath."""
        is_short = all([_is_short(x, k) for x, k, _ in self.risings])
        factor = self.factor * _multiplied_out(self.risings) if is_short else self.factor
        factors = [] if type(factor) is mpq and factor == _ONE else [as_node(factor)]
        if gammas := self.gammas if is_short else self.all_gammas():
            upper, lower = ([x for x, n in gammas if n == side] for side in (1, -1))
            factors.append(gamma_ratio(upper, lower).node)
        if self.powers:
            factors.append(_power_product(self.powers).node)
        if self.sum:
            # A tree takes only a Bound that holds from the start, and for every later term.
            known = self.sum.bound
            holds = known and not known.head and known.steps is None
            bound = (known.factor, by_mpmath) if known and holds else None
            terms = [w * series(*ratio, self.sum.terms, bound) for w, ratio in self.sum.parts()]
            factors.append(add_all(terms).node)
        return Value(reduce(operators.multiply, factors)) if factors else Value(1)

    def fraction(self) -> mpq:
        """For short rising factorials and whole powers of fractions, and a finite sum."""
        result: mpq = self.factor * _multiplied_out(self.risings)
        for x, y in self.powers:
            result *= x ** int(y)
        return result * exact_sum(self.sum.ratios[0], int(self.sum.terms)) if self.sum else result

    def enclose(self, bits: int) -> Enclosure:
        """For positive fractions."""
        return self._times_factors(self.sum.enclose(bits) if self.sum else ONE, bits)

    def enclose_quickly(self, bits: int) -> Enclosure | None:
        """The same, or None unless the sum is short or has a Bound."""
        of_sum = self.sum.enclose_quickly(bits) if self.sum else ONE
        return of_sum and self._times_factors(of_sum, bits)

    def _times_factors(self, x: Enclosure, bits: int) -> Enclosure:
        gammas, factor = list(self.gammas), self.factor
        for base, k, n in self.risings:
            if not k:
                continue
            if _is_short(base, k, SHORT_SUM):
                factor = factor * short_rising(base, int(k)) ** n
            else:
                gammas += (base + k, n), (base, -n)
        if gammas or self.powers:
            factors = enclose_gammas(gammas, bits, [pair for pair in self.powers if pair[1]])
            x = factors if x is ONE else x.times(factors, bits)
        return x if factor is _ONE else x.scaled(factor.numerator, factor.denominator, bits)


def _is_short(x: Any, k: Any, most: int = SHORT_PRODUCT) -> bool:
    """Whether (x)_k is quicker multiplied out."""
    if type(k) is not mpq or type(x) is not mpq or not k.is_integer():
        return False
    return bool(abs(k) <= most and height(x) < 2200)


def _multiplied_out(risings: Sequence[tuple[mpq, mpq, int]]) -> mpq:
    above = below = _ONE
    for x, k, n in risings:
        # (x)_k for k < 0 is 1/(x + k)_{-k}, which may be infinite below the line.
        if steps := int(k):
            product = short_rising(x if steps > 0 else x + k, abs(steps))
            above, below = (above * product, below) if n * steps > 0 else (above, below * product)
    return above / below


def _power_product(powers: Sequence[tuple[Real, Real]]) -> Value:
    if all([type(x) is mpq and type(y) is mpq and x > 0 for x, y in powers]):
        return Value(product([(as_node(x), cast(mpq, y)) for x, y in powers]))
    result = Value(1)
    for x, y in powers:
        if is_symbolic(x) or x:
            result *= power(x, y)
        elif not is_symbolic(y) and y < 0:
            return INFINITY
        else:
            result *= indicator(equal(y, 0))  # SymPy would write 0^-y with a complex infinity
    return result


def binomial_factor(n: Real, k: Real) -> Description:
    """C(n, k), for n > -1. In a formula it keeps its name."""
    if (type(n) is not mpq or type(k) is not mpq) and is_symbolic(n, k):
        return Description(factor=binomial(n, k))
    return Description(risings=((n - k + 1, k, 1), (_ONE, k, -1)))


def term_ratio(first: Description, second: Description, *, cancel: bool = True) -> Ratio | None:
    """t_{n+1}/t_n as a rational function of n, from t_0 and t_1, or None if it is not one.

    This is the one recogniser of hypergeometric terms. Each number in the description must be
    linear in n, so that the two show its slope, and the `factor` must not depend on n.
    """
    rows: tuple[list[Any], list[Any]] = ([], [])
    z: Any = _ONE
    for (x, n), (next_x, _) in zip(first.all_gammas(), second.all_gammas(), strict=True):
        if x is next_x:
            continue
        slope = next_x - x
        if type(slope) is not mpq and type(slope := plain(slope)) is not mpq:
            return None
        if slope == _ONE:
            rows[n < 0].extend([x] * abs(n))
        elif not slope.is_integer():
            return None
        elif slope:
            # Γ(x + s)/Γ(x) has s factors, or for s < 0 the reciprocals of -s.
            z *= slope ** int(slope * n)
            for step in range(min(int(slope), 0), max(int(slope), 0)):
                rows[slope * n < 0].extend([plain((x + step) / slope)] * abs(n))
    for (x, y), (next_x, next_y) in zip(first.powers, second.powers, strict=True):
        slope, rise = next_x - x, next_y - y
        if type(slope) is not mpq or type(rise) is not mpq:
            slope, rise = plain(slope), plain(rise)
        if type(slope) is not mpq or (slope and (rise != 0 or not is_whole(y))):
            return None
        if slope:
            rows[y < 0].extend([plain(next_x / slope)] * abs(int(y)))
            rows[y > 0].extend([plain(x / slope)] * abs(int(y)))
        elif rise != 0:
            z = z * x if rise == _ONE else plain(z * power(x, rise))
    upper, lower = cancelled(*rows) if cancel else rows
    return Ratio(tuple(upper), tuple(lower), z)


def cancelled(upper: Sequence[Real], lower: Sequence[Real]) -> tuple[list[Any], list[Any]]:
    """Both rows of parameters, without those that they share."""
    above, below = [], list(lower)
    keys = [b if type(b) is mpq else as_node(b) for b in lower]
    for a in upper:
        if (key := a if type(a) is mpq else as_node(a)) in keys:
            at = keys.index(key)
            del keys[at], below[at]
        else:
            above.append(a)
    return above, below


def positive_ratio(term: Callable[[mpq], Description | None]) -> Ratio | None:
    """The `term_ratio` of a function of n, if it is one of positive fractions."""
    first = term(_ZERO)
    ratio = first and term_ratio(first, cast(Description, term(_ONE)))
    is_positive = ratio and all([type(x) is mpq and x > 0 for x in (ratio.z, *ratio[0], *ratio[1])])
    return ratio if is_positive else None


def steps_in_a_parameter(term: Callable[[mpq, mpq], Description], count: int) -> list[Ratio]:
    """term(n, i + 1)/term(n, i) for each i < count, as a rational function of n.

    Each parameter of the ratio in i must be fixed, or be n plus a constant.
    """
    here, there = (term_ratio(term(n, _ZERO), term(n, _ONE), cancel=False) for n in (_ZERO, _ONE))
    assert here and there
    both = (here.upper, there.upper), (here.lower, there.lower)
    moving, fixed = (
        [tuple(x for x, y in zip(*rows, strict=True) if (x != y) == moves) for rows in both]
        for moves in (True, False)
    )
    constant = Ratio(fixed[0], fixed[1], here.z)
    return [Ratio(moving[0], moving[1], constant.at(i)).shifted(i) for i in range(count)]


def summed(term: Callable[[mpq], Description], count: Real) -> Description:
    """Σ term(n) over n < count, for a hypergeometric term that is not 0 at the start."""
    first = term(_ZERO)
    if count == 1:
        return first
    ratio = cast(Ratio, term_ratio(first, term(_ONE)))
    return first._replace(sum=HypergeometricSum((ratio,), count))
