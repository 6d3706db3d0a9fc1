"""λ̂_t and F̂_m are each the mean of one function of the waiting time. These are the functions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.arrays.tables import check_table
from exactstat.arith.enclosures.transforms import binomial_bits, binomial_row, choose
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.domains import read_int, read_whole
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.conditions import Condition, all_of, any_of, at_least, domain_of, equal
from exactstat.arith.tree.functions import Real, floor, is_symbolic


def read_feller(r: Real | int, theta: Any, order: Any) -> tuple[int, int]:
    """k = ⌊mθ⌋ and m, for Feller's inversion of order m at θ."""
    if is_symbolic(r) or r != 1:
        raise refusal("r", r, "must be 1 for Feller's inversion")
    m = read_int("order", order, 1)
    x = numeric("theta", read_real("theta", theta, position=True))
    if not 0 <= x <= 1:
        raise refusal("theta", theta, "must lie between 0 and 1")
    return floor(m * x), m


def read_moment_order(name: str, given: Any, r: Real | int) -> Real:
    t = read_whole(name, given)
    if not is_symbolic(t, r) and 0 < t < r:
        raise refusal(name, given, f"must be at least r = {r}: no lower moment can be estimated")
    return t


def estimable(t: Real, r: Real | int) -> Condition:
    """Where λ_t has an estimate, for a t that `read_moment_order` has read."""
    return all_of([domain_of(t), any_of([equal(t, 0), at_least(t, r)])])


def moment_weights(values: Sequence[int], r: int, t: int) -> list[mpq]:
    """(-1)^(y-r) C(t-r, y-r)/C(y-1, r-1) for each y in increasing order. It is 0 for y > t."""
    inside = [y - r for y in values if y <= t]
    check_table(len(inside), binomial_bits(t - r, max(inside, default=0)))
    row = binomial_row(t - r, inside)
    weights = [
        mpq(-c if k % 2 else c, choose(k + r - 1, k)) for k, c in zip(inside, row, strict=True)
    ]
    return weights + [mpq(0)] * (len(values) - len(inside))


def moment_weight_range(r: int, t: int) -> tuple[mpq, mpq]:
    """The least and the largest of `moment_weights` over every y, observed or not."""
    # The signs alternate, and the size grows from y to y + 1 for as long as t - y >= y.
    peak = max(t // 2 + 1, r)
    weights = [mpq(0), *moment_weights(range(max(peak - 1, r), peak + 2), r, t)]
    return min(weights), max(weights)


def feller_weights(values: Sequence[int], k: int, m: int, *, as_printed: bool) -> list[mpz]:
    """h(y) for each y, where F_m(θ) = E[h(Y)] and k = ⌊mθ⌋ lies from 0 to m.

    h(y) sums (-1)^(j-m+k) C(j-1, m-k-1) C(m, j) over m - k <= j < y, and is 1 for every y > m.
    The talk leaves out the term s = 0 of Feller's sum, which is P(Y > m).
    """
    first = m - k
    last = max([y - 1 for y in values if y <= m], default=-1)
    terms = []
    if first and last >= first:
        check_terms(last - first, 2 * binomial_bits(m, last))
        check_table(last - first, 2 * binomial_bits(m, last))
        terms = [choose(m, first)]
        for j in range(first, last):
            terms.append(-terms[-1] * (j * (m - j)) // ((j - first + 1) * (j + 1)))
    partial = list(accumulate(terms, initial=mpz(0)))
    return [
        mpz(not as_printed) if y > m else partial[max(y - first, 0)] if first else mpz(1)
        for y in values
    ]
