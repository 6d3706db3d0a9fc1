"""Single probabilities of the failures with no tree built, where m(j, k) is a product of Γ factors.

Each gives None where the tree must serve.
"""

from __future__ import annotations

from typing import cast

from gmpy2 import fac, mpq

from exactstat.arith.enclosure import ONE, Enclosure, total
from exactstat.arith.gamma import HIGH_PRECISION
from exactstat.arith.hypergeometric import Ratio, rising_product
from exactstat.arith.short_gammas import enclose_short_gammas
from exactstat.beta.unit_law import UnitLaw

_FEW_SUCCESSES = 24
_SPARE_BITS = 16
_ZERO, _ONE = mpq(0), mpq(1)


def enclose_mass(r: mpq, law: UnitLaw, k: mpq, bits: int) -> Enclosure | None:
    if bits >= HIGH_PRECISION:
        return None
    points, powers = law.gamma_form(r, k)
    if r > _FEW_SUCCESSES or not r.is_integer():
        return enclose_short_gammas([(r + k, 1), (r, -1), (k + 1, -1), *points], bits, powers)
    found = enclose_short_gammas(points, bits, powers)
    return found and found.scaled(rising_product(k + 1, int(r) - 1), fac(int(r) - 1), bits)


def one_more_success(law: UnitLaw, i: int) -> Ratio:
    """In P(X >= n) = Σ_{i<r} C(n + i - 1, i) m(i, n), term i + 1 over term i, as a function of n.

    It uses m(i + 1, n) = m(i, n) - m(i, n + 1), for a law that has a `step_ratio`.
    """
    upper, lower, z = cast(Ratio, law.step_ratio(mpq(i)))
    rest = lower[0] - upper[0] if lower else 1 - z
    return Ratio((mpq(i),), lower, rest / (i + 1))


def enclose_upper_tail(r: mpq, law: UnitLaw, k: mpq, bits: int) -> Enclosure | None:
    """P(X > k) by that sum, for a whole r."""
    if bits >= HIGH_PRECISION:
        return None
    points, powers = law.gamma_form(_ZERO, k + 1)
    if (first := enclose_short_gammas(points, bits, powers)) is None:
        return None
    terms = _ONE
    for i in reversed(range(int(r) - 1)):
        terms = 1 + terms * one_more_success(law, i).at(int(k) + 1)
    return first.scaled(terms.numerator, terms.denominator, bits)


def enclose_lower_tail(r: mpq, law: UnitLaw, k: mpq, bits: int) -> Enclosure | None:
    upper = enclose_upper_tail(r, law, k, bits + _SPARE_BITS)
    return upper and total([ONE, upper.negated()], bits + _SPARE_BITS)
