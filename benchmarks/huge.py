"""Huge shapes: the slowest size up to 10²⁰ beside the same job at 10³, and many points at once."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import special

import exactstat as xs
from benchmarks.harness import Row, timed

THIRD = Fraction(1, 3)
# No size may take more than this many times as long as 10³.
MOST = 20


def _beta(n):
    return xs.Beta(n + THIRD, 2 * n + THIRD)


def _arms(n):
    return [_beta(n), xs.Beta(n + math.isqrt(n) + THIRD / 2, 2 * n + THIRD / 2)]


JOBS = {
    "Beta.cdf": lambda n: _beta(n).cdf(THIRD - Fraction(1, 7 * math.isqrt(n))),
    "Beta.logsf, 30 sd out": lambda n: _beta(n).logsf(THIRD + Fraction(8, math.isqrt(n))),
    "Beta(5.5, n).sf": lambda n: xs.Beta(5.5, n + THIRD).sf(Fraction(8, n)),
    "Gamma.cdf": lambda n: xs.Gamma(n + THIRD).cdf(n + math.isqrt(n)),
    "prob_less": lambda n: xs.prob_less(*_arms(n)),
    "expected_loss": lambda n: xs.expected_loss(_arms(n)),
    "Beta.ppf": lambda n: _beta(n).ppf(0.3),
    "Gamma.isf": lambda n: xs.Gamma(n + THIRD).isf("1e-30"),
    "Binomial.ppf": lambda n: xs.Binomial(n, THIRD).ppf(0.3),
    "Hypergeometric.cdf": lambda n: xs.Hypergeometric(4 * n, 2 * n, n).cdf(n // 2 + math.isqrt(n)),
}
# At 10³ this is a short fraction, so its many digits are no measure of a series.
_FRACTIONS = {"Hypergeometric.cdf"}


def _digits(job, n, digits):
    return job(n).digits(digits)


def points(rng, quick):
    scores = np.linspace(-3, 3, 50 if quick else 1000)
    for law, x, peer in (
        (xs.Beta(1e7, 2e7), 1 / 3 + 8.6e-5 * scores, partial(special.betainc, 1e7, 2e7)),
        (xs.Gamma(1e7), 1e7 + 3162 * scores, partial(special.gammainc, 1e7)),
    ):
        tails, job = partial(law.cdf, x), f"{law}.cdf at {len(x):,} points"
        seconds, doubles = timed(lambda tails=tails: tails().floats(), quick)
        scipy, rough = timed(partial(peer, x), quick)
        assert np.allclose(doubles, rough, rtol=1e-7)
        yield Row(f"{job}, doubles", seconds, "SciPy, unproven", scipy)
        yield Row(f"{job}, 30 digits", timed(lambda tails=tails: tails().digits(30), quick)[0])


def rows(rng, quick):
    for digits in (15,) if quick else (15, 1000):
        for name, job in JOBS.items():
            if digits > 15 and name in _FRACTIONS:
                continue
            # Constants that are worked out once would count against 10³, and flatter the ratio.
            _digits(job, 10**3, digits)
            times = {
                power: timed(partial(_digits, job, 10**power, digits), quick, 0.05)[0]
                for power in ((3, 20) if quick else range(3, 21))
            }
            base = times.pop(3)
            worst = max(times, key=times.get)
            note = f"slowest at 1e{worst}: {times[worst] / base:.1f} times as long"
            yield Row(f"{name}, {digits} digits", times[worst], "at 1e3", base, 1 / MOST, note)
    yield from points(rng, quick)
