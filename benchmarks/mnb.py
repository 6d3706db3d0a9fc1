"""Probabilities and quantiles of the beta negative binomial, and P(U < V) as a double."""

import math
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import sympy
from scipy import integrate, special, stats

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed


def draw(rng):
    return rng.randint(2, 6), rng.uniform(1.5, 4), rng.uniform(2, 9)


def law(r, alpha, beta):
    return xs.MNB(r, xs.Beta(alpha, beta), count="failures")


def worst_digits(theirs, ours):
    error = np.max(np.abs(np.asarray(theirs) / ours - 1))
    assert error < 1e-3
    return f"it has {min(int(-math.log10(error + 1e-17)), 16)} digits at worst"


def doubles(rng, quick):
    jobs = [("pmf", 1000, 1 / 3), ("cdf", 1000, 50), ("sf", 1000, 50)]
    if not quick:
        jobs += [("pmf", 100_000, 1), ("logpmf", 100_000, None)]
    for name, size, target in jobs:
        parameters, k = draw(rng), np.arange(size)
        ours, table = timed(
            lambda n=name, p=parameters, k=k: getattr(law(*p), n)(k).floats(), quick
        )
        theirs, answer = timed(partial(getattr(stats.betanbinom, name), k, *parameters), quick)
        job = f"`{name}` at {size:,} points, as doubles"
        yield Row(job, ours, "SciPy", theirs, target, worst_digits(answer, table))


def quantiles(rng, quick):
    r, alpha, beta = rng.randint(2, 6), rng.uniform(0.9, 1.1), rng.uniform(2, 9)
    for q in [0.999] if quick else [0.999, 0.99999]:
        ours, k = timed(lambda q=q: int(law(r, alpha, beta).ppf(q)), quick)
        theirs, answer = timed(partial(stats.betanbinom.ppf, q, r, alpha, beta), quick)
        assert abs(answer / k - 1) < 1e-3
        note = "it is right" if answer == k else f"it is off by {abs(int(answer) - k)}"
        yield Row(f"`ppf({q})` in a heavy tail, k = {k:,}", ours, "SciPy", theirs, 10, note)


def by_sympy(r, alpha, beta, size):
    k = sympy.Symbol("k", integer=True, nonnegative=True)
    first = sympy.rf(alpha, r) / sympy.rf(alpha + beta, r)
    mass = first * sympy.binomial(k + r - 1, k) * sympy.rf(beta, k) / sympy.rf(alpha + beta + r, k)
    return [mass.subs(k, i) for i in range(size)]


def by_mpmath(r, alpha, beta, size):
    with mpmath.workdps(55):
        a, b = (mpmath.mpf(x.numerator) / x.denominator for x in (alpha, beta))
        scale = 1 / mpmath.beta(a, b)
        return [
            mpmath.nstr(math.comb(k + r - 1, k) * mpmath.beta(a + r, b + k) * scale, 50)
            for k in range(size)
        ]


def many_digits(rng, quick):
    size, r = 50 if quick else 1000, rng.randint(2, 6)
    alpha, beta = Fraction(rng.randrange(8, 28, 7) + 1, 7), Fraction(rng.randrange(7, 27, 3), 3)
    ours, table = timed(lambda: law(r, alpha, beta).pmf(range(size)).rationals(), quick)
    theirs, answer = timed(partial(by_sympy, r, *map(sympy.Rational, (alpha, beta)), size), quick)
    assert [(x.p, x.q) for x in answer] == [x.as_integer_ratio() for x in table]
    yield Row(f"`pmf` at {size:,} points, as fractions", ours, "SymPy `subs`", theirs, 100)

    ours, table = timed(lambda: law(r, alpha, beta).pmf(range(size)).digits(50), quick)
    theirs, answer = timed(partial(by_mpmath, r, alpha, beta, size), quick)
    assert min(map(right_digits, answer, table)) >= 48
    yield Row(f"`pmf` at {size:,} points, to 50 digits", ours, "`mpmath.beta`", theirs, 10)


def by_quadrature(alpha, beta, gamma, delta):
    """Over twelve standard deviations of V, with its density in logarithms."""
    mean = gamma / (gamma + delta)
    reach = 12 * math.sqrt(mean * (1 - mean) / (gamma + delta + 1))
    scale = special.betaln(gamma, delta)

    def integrand(v):
        density = math.exp((gamma - 1) * math.log(v) + (delta - 1) * math.log1p(-v) - scale)
        return density * special.betainc(alpha, beta, v)

    ends = max(mean - reach, 0), min(mean + reach, 1)
    return integrate.quad(integrand, *ends, epsabs=0, epsrel=1e-12)[0]


def probability_of_order(rng, quick):
    for size in [35] if quick else [4, 35, 1000, 10_000]:
        shapes = [size + rng.random() * math.sqrt(size) for _ in range(4)]
        ours, p = timed(
            lambda s=shapes: float(xs.prob_less(xs.Beta(*s[:2]), xs.Beta(*s[2:]))), quick
        )
        theirs, answer = timed(partial(by_quadrature, *shapes), quick)
        job = f"`prob_less` as a double, real shapes near {size:,}"
        yield Row(job, ours, "SciPy `quad`", theirs, 1, worst_digits(answer, p))


def rows(rng, quick):
    for group in (doubles, quantiles, many_digits, probability_of_order):
        yield from group(rng, quick)
