"""Factors and partial fractions of polynomials in the index of a sum."""

from __future__ import annotations

from typing import Any

import sympy
from gmpy2 import mpq
from sympy.polys.rings import ring

from exactstat.arith.polynomials import Polynomial, divided, times
from exactstat.arith.tree.functions import Real, plain
from exactstat.special.sums.rational import PartialFraction

_RING, _ = ring("n", sympy.QQ)


def tidied(p: Polynomial) -> list[Real]:
    """Without leading zeros, so that the polynomial 0 is empty."""
    coefficients = [plain(x) for x in p]
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    return coefficients


def _in_ring(p: Polynomial) -> Any:
    return _RING.from_list([sympy.QQ(int(x.numerator), int(x.denominator)) for x in p[::-1]])


def _from_ring(p: Any) -> list[mpq]:
    return [mpq(int(x.numerator), int(x.denominator)) for x in p.to_dense()[::-1]]


def factorised(q: Polynomial) -> list[tuple[Polynomial, int]]:
    """Monic factors with their orders. They are irreducible if the coefficients are fractions."""
    if len(q) <= 2 or not all(isinstance(x, mpq) for x in q):
        return [(q, 1)] * (len(q) > 1)
    return [(_from_ring(f.monic()), order) for f, order in _in_ring(q).factor_list()[1]]


def partial_fractions(
    p: Polynomial, q: Polynomial, factors: list[tuple[Polynomial, int]]
) -> list[PartialFraction]:
    """Those of a proper fraction P/Q."""
    parts = []
    for factor, order in factors:
        own = p
        if len(factors) > 1:
            # Its share is P over the other factors, modulo its own power.
            modulus = _in_ring(factor) ** order
            inverse = (_in_ring(q) // modulus).half_gcdex(modulus)[0]
            own = divided(times(p, _from_ring(inverse)), _from_ring(modulus))[1]
        for lower in range(order, 0, -1):
            own, numerator = divided(own, factor)
            if numerator := tidied(numerator):
                parts.append(PartialFraction(numerator, factor, lower))
    return parts
