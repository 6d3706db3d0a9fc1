"""I(α, β, γ, δ) for four positive integers, as a count of tables.

By Altham's identity P(U < V) is a hypergeometric tail. Its terms are integers, so the sum needs
one exact division where the general one needs a gcd of numbers several times as long.
"""

from __future__ import annotations

from itertools import islice

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.hypergeometric import split
from exactstat.arith.enclosures.transforms import binomial_bits, choose
from exactstat.arith.limits import check_fraction
from exactstat.beta.series import altham_ratio

# Up to here, a loop over the terms beats binary splitting.
_LONGEST_LOOP = 300
_SURELY_SMALL = 100


def _tail(alpha: int, beta: int, gamma: int, delta: int) -> mpz:
    """Σ_{i<γ} C(α+β-1, α+i) C(γ+δ-1, γ-1-i), in which only i < β count."""
    term = choose(alpha + beta - 1, alpha) * choose(gamma + delta - 1, delta)
    if not (count := min(beta, gamma) - 1):
        return term
    steps = altham_ratio((alpha, beta, gamma, delta)).steps()
    if count > _LONGEST_LOOP:
        _, denominator, partial = split(steps, count)
        return term + term * partial // denominator
    tail = term
    for above, below in islice(steps, count):
        term = term * above // below
        tail += term
    return tail


def working_bits(alpha: int, beta: int, gamma: int, delta: int) -> int:
    """About the size of the integers that `whole_integral` works with."""
    size = alpha + beta + gamma + delta
    answer = 2 * binomial_bits(size, min(alpha + gamma, beta + delta))
    return answer + 4 * min(alpha, beta, gamma, delta) * size.bit_length()


def whole_integral(alpha: int, beta: int, gamma: int, delta: int, *, normalised: bool) -> mpq:
    """I, or P(U < V) if `normalised`."""
    if alpha + beta + gamma + delta > _SURELY_SMALL:
        check_fraction(working_bits(alpha, beta, gamma, delta))
    tables = choose(alpha + beta + gamma + delta - 2, alpha + gamma - 1)
    if min(alpha, beta, gamma, delta) in (beta, gamma):
        tail = _tail(alpha, beta, gamma, delta)
    else:
        tail = tables - _tail(gamma, delta, alpha, beta)
    if not normalised:
        tables *= alpha * choose(alpha + beta - 1, alpha) * gamma * choose(gamma + delta - 1, gamma)
    return mpq(tail, tables)
