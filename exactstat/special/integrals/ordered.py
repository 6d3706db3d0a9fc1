"""Integrals of Beta and Gamma kernels over a region in which the variables are in an order.

K⁻¹ and the integral over an order are reached by their records, as their package lies below.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import Real, as_node, as_real, plain
from exactstat.arith.tree.reals import ONE, ZERO, add, divide, gamma, multiply, power
from exactstat.special.incomplete_beta import beta_integral
from exactstat.special.integrals.kernels import (
    COST_OF_A_TERM,
    DIVERGES,
    Kernel,
    Line,
    expanded,
    exponential,
    is_natural,
    oriented,
)
from exactstat.special.record import FUNCTIONS
from exactstat.special.unary import is_infinite

# (i, j) says that the i-th variable is at most the j-th.
Link = tuple[int, int]
_NO_KERNEL = "over an ordered region, each factor must be a Beta or Gamma kernel or a polynomial"


def _monomials(kernel: Kernel, low: Real, high: Real) -> list[tuple[Real, Real, Real]]:
    """The kernel as terms (c, p, q), which stand for c (u - low)^p (high - u)^q e^(-rate·u)."""
    sign, exponents = oriented(kernel, low, high)
    left = Line(as_node(low), 1)
    p, q = (exponents.pop(line, ZERO) for line in (left, Line(as_node(high), -1)))
    if not all(map(is_natural, exponents.values())):
        raise DomainError(_NO_KERNEL)
    return [(multiply(sign, c), plain(p + n), q) for n, c in expanded(exponents, left)]


def ordered_integral(kernels: Sequence[Kernel], links: list[Link], low: Real, high: Real) -> Real:
    """Of the product of the kernels, where the variables keep the links between low and high."""
    rates = [as_real(kernel.rate) for kernel in kernels]
    if is_infinite(low) or not all(rate > 0 if is_infinite(high) else not rate for rate in rates):
        raise DomainError(
            "over an ordered region, Beta kernels need finite limits, and Gamma kernels a "
            "positive rate and the limit oo"
        )
    factors = [_monomials(kernel, low, high) for kernel in kernels]
    check_terms(10 * COST_OF_A_TERM * math.prod(map(len, factors)), what="this integral")
    terms = []
    for choice in product(*factors):
        weights, ps, qs = zip(*choice, strict=True)
        if is_infinite(high):
            laws = {
                i: (add(p, ONE), rate) for i, (p, rate) in enumerate(zip(ps, rates, strict=True))
            }
            scale, part = exponential(multiply(-low, add(*rates))), _of_gammas(laws, set(links))
        else:
            scale = power(add(high, -low), add(*ps, *qs, mpq(len(ps))))
            part = _of_betas(ps, qs, links)
        terms.append(multiply(*weights, scale, part))
    return add(*terms)


def _of_betas(ps: Sequence[Real], qs: Sequence[Real], links: list[Link]) -> Real:
    if len(ps) == 2:
        ((i, j),) = links
        return FUNCTIONS["Kinv"](ps[i], qs[i], ps[j], qs[j])
    shapes = [add(x, ONE) for pair in zip(ps, qs, strict=True) for x in pair]
    ends = [mpq(end + 1) for link in links for end in link]
    return FUNCTIONS["OrderIntegral"](mpq(len(ps)), *shapes, *ends)


def _of_gammas(laws: dict[int, tuple[Real, Real]], links: set[Link]) -> Real:
    """Of Π u^(shape-1) e^(-rate·u), for each variable's (shape, rate)."""
    if len(laws) == 2:
        ((i, j),) = links
        (a, r), (b, s) = laws[i], laws[j]
        if a <= 0 or add(a, b) <= 0:
            raise DomainError(DIVERGES)
        # The sum ru + sv is independent of the share of ru in it.
        share = plain(beta_integral(a, b, ZERO, divide(r, add(r, s))))
        return multiply(gamma(add(a, b)), power(r, -a), power(s, -b), share)
    for i, (shape, rate) in laws.items():
        own = [link for link in links if i in link]
        if len(own) > 1 or not is_natural(add(shape, -ONE)):
            continue
        # From v up, the integral is Γ(shape) rate^-shape times a Poisson cdf, of mean rate·v.
        ((below, above),) = own
        j, rest = below + above - i, {k: law for k, law in laws.items() if k != i}
        check_terms(10 * COST_OF_A_TERM * int(shape) ** (len(laws) - 2), what="this integral")
        terms = []
        for n in map(mpq, range(int(shape))):
            merged = {**rest, j: (add(laws[j][0], n), add(laws[j][1], rate))}
            part = _of_gammas(merged, links - set(own))
            terms.append(divide(multiply(power(rate, n), part), gamma(n + 1)))
        share = add(*terms) if i == above else add(_of_gammas(rest, links - set(own)), -add(*terms))
        return multiply(gamma(shape), power(rate, -shape), share)
    raise DomainError("in an order of Gamma kernels, all but two neighbours need whole exponents")
