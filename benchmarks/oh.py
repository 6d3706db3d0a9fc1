"""Oh's two formulas for K⁻¹, written as one would from the paper, with its misprints put right."""

import math

import mpmath


def sum_in_floats(a, b, c, d):
    def term(i):
        logs = math.lgamma(a + b + c - i + 2) + math.lgamma(d + 1)
        ratio = math.exp(logs - math.lgamma(a + b + c + d - i + 3))
        return (-1) ** (b - i) * math.comb(b, i) / (a + b - i + 1) * ratio

    return math.fsum(map(term, range(b + 1)))


def sum_in_mpmath(a, b, c, d, digits=50):
    with mpmath.workdps(digits):
        a, c, d = map(mpmath.mpf, (a, c, d))
        return mpmath.fsum(
            (-1) ** (b - i)
            * math.comb(b, i)
            / (a + b - i + 1)
            * mpmath.beta(a + b + c - i + 2, d + 1)
            for i in range(b + 1)
        )


def series_in_floats(a, b, c, d):
    """Term by term, until a term no longer changes the sum, or for a million terms."""
    logs = math.lgamma(a + c + 2) + math.lgamma(d + 1) - math.lgamma(a + c + d + 3)
    term = total = 1.0
    for k in range(10**6):
        term *= (a + 1 + k) * (k - b) * (a + c + 2 + k)
        term /= (a + 2 + k) * (a + c + d + 3 + k) * (k + 1)
        if total + term == total or not math.isfinite(term):
            break
        total += term
    return math.exp(logs) / (a + 1) * total


def series_in_mpmath(a, b, c, d, digits=30):
    with mpmath.workdps(digits):
        a, b, c, d = map(mpmath.mpf, (a, b, c, d))
        series = mpmath.hyp3f2(a + 1, -b, a + c + 2, a + 2, a + c + d + 3, 1)
        return mpmath.beta(a + c + 2, d + 1) / (a + 1) * series
