"""A negative binomial tail with a common fault, to try the verifier on.

exactstat verify nb_sf examples/nb_tail.py:sf
"""


def sf(k, r, p):
    """P(more than k failures before the r-th success)."""
    term = cdf = p**r
    for j in range(k):
        term *= (r + j) / (j + 1) * (1 - p)
        cdf += term
    return 1 - cdf
