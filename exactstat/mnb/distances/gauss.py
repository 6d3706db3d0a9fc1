"""Gauss's rule for the mean of N equally spaced terms. See docs/proofs-distances.md.

The terms lie at t = (2i + 1 - N)/N for i < N, and with no N the mean is over all of [-1, 1].
The rule is not trusted: its moments are checked.
"""

from __future__ import annotations

import math
from functools import lru_cache
from operator import mul
from typing import NamedTuple

from gmpy2 import mpq, mpz


class Rule(NamedTuple):
    """Nodes ±t and the weight of each, in units of 2^-bits.

    For any f that is at most 1 in size where |t| <= 13/5, it is within `error` of the mean.
    """

    nodes: list[mpz]
    weights: list[mpz]
    error: mpq


def _rough_nodes(ratios: list[mpq]) -> list[float]:
    """The positive zeros of p_n, where p_(k+1) = t p_k - ratio_k p_(k-1), by Golub and Welsch."""
    import numpy as np

    zeros = np.linalg.eigvalsh(np.diag(np.sqrt([float(x) for x in ratios]), -1))
    return [t for t in zeros.tolist() if t > 0]


def checked(nodes: list[mpz], weights: list[mpz], count: int | None, bits: int) -> Rule:
    """A rule with nodes in [0, 1], and its error, from how far off its even moments are."""
    n, one = 2 * len(nodes), mpz(1) << bits
    squares, terms = [t * t >> bits for t in nodes], weights
    sums: list[mpz] = []
    worst, size = mpz(0), 2 * sum(map(abs, weights))
    for q in range(0, 2 * n, 2):
        if count:
            # Σ (2i + 1 - N)^q, as (x + 1)^(q+1) - (x - 1)^(q+1) telescopes.
            whole = mpz(count) ** (q + 1)
            lower = sum(map(mul, sums, [math.comb(q + 1, j) for j in range(0, q, 2)]))
            sums.append((whole - lower) // (q + 1))
        moment = (sums[-1] << bits) // whole if count else one // (q + 1)
        worst = max(worst, abs(2 * sum(terms) - moment))
        terms = [x * square >> bits for x, square in zip(terms, squares, strict=True)]
    worst += n * (n + (size >> bits) + 1) + 1  # for the floors above
    # The errors of the moments, and the Chebyshev coefficients from 2n on: see "Blocks".
    return Rule(nodes, weights, (3 * worst + mpq(25 * (one + size), 12 * mpz(25) ** n)) / one)


def nodes_for(bits: int) -> int:
    """How many nodes make the error 2^-bits. Each pair gains a factor of 625."""
    return 2 * (max(bits + 2, 0) * 4 // 37 + 1)


def precision_for(n: int) -> int:
    return 5 * n + 2 * n.bit_length() + 8


@lru_cache(maxsize=64)
def gauss_rule(n: int, count: int | None) -> Rule:
    """The rule with n nodes, an even number well below `count`, to `precision_for(n)` bits."""
    bits, fineness = precision_for(n), mpq(1, count) ** 2 if count else mpq(0)
    ratios = [k * k * (1 - k * k * fineness) / (4 * k * k - 1) for k in range(1, n)]
    # The polynomials are about 2^-n in size.
    point = bits + 2 * n + 8
    one, norm = mpz(1) << point, (math.prod(ratios, start=mpq(2) ** (3 * point))).__floor__()
    steps = [(ratio.numerator << point) // ratio.denominator for ratio in ratios]
    nodes, weights = [], []
    for near in _rough_nodes(ratios):
        t = mpz(int(near * 2**60)) << point >> 60
        for _ in range(bits.bit_length()):
            before, p, dp_before, dp = one, t, mpz(0), one
            for step in steps:
                dp_before, dp = dp, p + (t * dp - step * dp_before >> point)
                before, p = p, t * p - step * before >> point
            t -= (change := (p << point) // dp)
            if not abs(change) * n**2 >> point - bits:
                break
        nodes.append(min(abs(t), one) >> point - bits)
        weights.append(norm // abs(before * dp) >> point - bits)
    return checked(nodes, weights, count, bits)
