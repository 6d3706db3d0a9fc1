"""The fraction, where every β or every α is whole."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.hypergeometric import height
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.beta.orders.estimates import Fractions
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.series import mirrored, shape_sums

# A step on fractions, with its gcd, costs about this many terms.
_TERMS_OF_A_STEP = 40


def whole_length(shapes: Fractions) -> int | None:
    """The number of terms in the longest polynomial, if every β is whole."""
    if all(beta.is_integer() for _, beta in shapes):
        return 1 + sum(int(beta) - 1 for _, beta in shapes)
    return None


def _by_polynomials(shapes: Fractions, order: Order, length: int) -> mpq:
    """L_S(x) = Σ_{j<=m} w_j x^(A+j) (1-x)^(m-j), where m = Σ(β - 1). At 1 it is w_m."""
    size = len(shapes) + sum(alpha + beta for alpha, beta in shapes)
    bits = length * len(shapes) * height(mpq(size))
    check_fraction(bits)
    lattice = order.lattice()
    check_terms(_TERMS_OF_A_STEP * length * len(lattice), bits // 8, "the exact fraction")
    sums = shape_sums([(alpha, beta - 1) for alpha, beta in shapes], lattice, mpq(0))
    polynomials = {0: [mpq(1)]}
    for place, (_, steps) in enumerate(lattice[1:], 1):
        a, m = sums[place]
        sources = [polynomials[smaller] for _, smaller in steps]
        w, row = mpq(0), []
        for j in range(int(m) + 1):
            w = sum([s[j] for s in sources if j < len(s)], (m + 1 - j) * w) / (a + j)
            row.append(w)
        polynomials[place] = row
        # Later sets are made from this one's first source, or from later ones.
        for done in range(next(iter(polynomials)), steps[0][1]):
            del polynomials[done]
    return row[-1]


def exact_integral(shapes: Fractions, order: Order) -> mpq | None:
    sides = [(shapes, order), (mirrored(shapes), order.reversed())]
    finite = [(*side, length) for side in sides if (length := whole_length(side[0]))]
    return _by_polynomials(*min(finite, key=lambda side: side[2])) if finite else None
