"""Gauss's ₂F₁(a, b; c; z) for every real z < 1. `docs/proofs-series.md` has the formulas."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, total, within
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.operands import Operand, double, enclosed, is_positive, largest
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.tree.functions import (
    Real,
    approximate,
    as_node,
    as_real,
    as_value,
    gamma_ratio,
    is_whole,
    plain,
    series,
)
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.reals import ONE, is_pole, multiply, power, settled
from exactstat.arith.tree.series import INFINITE, Series
from exactstat.arith.tree.value import Value
from exactstat.special.polygamma import digamma
from exactstat.special.unary import operand

_VAST = mpq(10**100)
# Farther from 1 than this, the series about 1 is never the quicker.
_NEAR_ONE = 1 / 8
# The Γ factors of the connection formula cost about as much as so many terms.
_COST_OF_CONNECTING = 1000
_COST_OF_A_TERM = 40


def whole_series_node(
    kind: type[Series], upper: Sequence[Real], lower: Sequence[Real], z: Real
) -> Value:
    return Value(kind((len(upper), INFINITE), tuple(map(as_node, (z, *upper, *lower)))))


def _plain_series(a: Real, b: Real, c: Real, z: Real, terms: Real | None = None) -> Real:
    return plain(series([a, b], [c, ONE], z, terms))


def gauss(a: Real, b: Real, c: Real, z: Real) -> Real:
    """For z < 1, where none of a, b and c is 0, -1, -2, …"""
    for x, y in ((a, b), (b, a)):
        if is_pole(end := plain(c - y)):
            # After Pfaff's transformation the series ends.
            return multiply(power(1 - z, -x), _plain_series(x, settled(end), c, z / (z - 1)))
    return whole_series_node(GaussSeries, [a, b], [c, ONE], z)


class GaussSeries(Series, tag="gauss-series"):
    """₂F₁, continued, where neither its series nor a transform of it ends. `lower` is (c, 1)."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        z, a, b, c, _ = map(as_real, self.children)
        factor, y = as_value(1), plain(1 - z)
        if approximate(z) < 0:
            # Pfaff's transformation. Of its two forms, prefer one whose terms have one sign.
            a, b = sorted(
                (a, b), key=lambda x: -abs(approximate(x)) if approximate(x) < 0 else approximate(x)
            )
            if approximate(c - b) < 0 < approximate(c - a):
                a, b = b, a
            factor, b, z, y = as_value(power(y, -a)), plain(c - b), plain(z / (z - 1)), plain(1 / y)
        if _is_too_near(a, b, c, float(min(approximate(y), ONE)), bits):
            return (factor * about_one(a, b, c, y)).node.enclosure(bits)
        if min(approximate(a), approximate(b)) < 0 < min(approximate(c - a), approximate(c - b)):
            # Euler's transformation.
            factor, a, b = factor * power(y, plain(c - a - b)), plain(c - a), plain(c - b)
        return (factor * _plain_series(a, b, c, z)).node.enclosure(bits)


def _is_too_near(a: Real, b: Real, c: Real, y: float, bits: int) -> bool:
    """Whether the series at 1 - y is the longer route. That about 1 cancels as y·|a| grows."""
    if y > _NEAR_ONE:
        return False
    near_a, near_b, near_c = (float(max(min(approximate(x), _VAST), -_VAST)) for x in (a, b, c))
    loss = y * (abs(near_a) + abs(near_b) + abs(near_c))
    most = min(int(_COST_OF_CONNECTING + 4 * bits + 100 * loss**1.5), current_limits().terms)
    if (excess := near_c - near_a - near_b) < 20:
        return y * most < bits
    # Terms that fall like a high power of n end early.
    ratio = Ratio((mpq(abs(near_a)), mpq(abs(near_b))), (mpq(abs(near_c)), ONE), 1 - mpq(y))
    most += int(excess)
    return ratio.predict_terms(bits, most) > most


def about_one(a: Real, b: Real, c: Real, y: Real) -> Real:
    """₂F₁(a, b; c; 1 - y), from series in y. None of a, b, c - a and c - b is a pole of Γ."""
    excess = settled(plain(c - a - b))
    rest_a, rest_b = plain(c - a), plain(c - b)
    if is_whole(excess) and excess < 0:
        return multiply(power(y, excess), about_one(rest_a, rest_b, c, y))
    if type(excess) is mpq and not excess:
        regular: Real = mpq(0)
    else:
        terms = excess if is_whole(excess) else None
        regular = gamma_ratio([c, excess], [rest_a, rest_b])
        regular *= _plain_series(a, b, plain(1 - excess), y, terms)
    if not is_whole(excess):
        singular = gamma_ratio([c, -excess], [a, b]) * _plain_series(rest_a, rest_b, excess + 1, y)
        return regular + power(y, excess) * singular
    start = as_value(y).log() + digamma(rest_a) + digamma(rest_b)
    start -= digamma(ONE) + digamma(excess + 1)
    children = tuple(map(as_node, (rest_a, rest_b, excess + 1, y, start)))
    singular = gamma_ratio([c], [a, b, excess + 1]) * Value(_LogarithmicSeries((), children))
    return regular - power(-y, excess) * singular


class _LogarithmicSeries(Node, tag="logarithmic-series"):
    """Σ t_n h_n, for the terms t_n of ₂F₁(a, b; c; y) with c >= 1.

    The children are a, b, c, y and h_0. From h_n to the next, add 1/(a + n) + 1/(b + n), and
    take away 1/(c + n) + 1/(1 + n).
    """

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        a, b, c, y, first = (operand(x, bits) for x in self.children)
        check_terms(_COST_OF_A_TERM * int(max(-double(a), -double(b), 0)), bits)
        term, weight = enclosed(1, bits + 8), enclosed(first, bits + 8)
        result = weight
        for n in count(1):
            p, q, r = a + (n - 1), b + (n - 1), c + (n - 1)
            term *= p * q / (r * n) * y
            weight += 1 / p + 1 / q - 1 / r - mpq(1, n)
            result += term * weight
            rest = int(largest([term]) + max(largest([weight]), 1) + 2)
            if rest < largest([result]) - bits and _halves(a + n, b + n, c + n, n + 1, y):
                return total([result.around, within(rest)], bits)
            check_terms(_COST_OF_A_TERM * n, bits)
        raise AssertionError


def _halves(a: Operand, b: Operand, c: Operand, d: int, y: Operand) -> bool:
    """Whether from here on each term is at most half the last, and h moves by under 2 a step."""
    if not (is_positive(a - 1) and is_positive(b - 1)):
        return False
    # Each of (a + i)/(c + i) and (b + i)/(d + i) is largest at i = 0, or is at most 1.
    return all(is_positive(1 - 2 * y * x) for x in (1, a / c, b / d, a * b / (c * d)))
