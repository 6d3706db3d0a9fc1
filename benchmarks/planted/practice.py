"""Today's practice: log-uniform random cases, checked against mpmath at 50 digits."""

import math
import sys

import mpmath
from mpmath import mp

RTOL = 1e-12


def count(rng):
    return int(10 ** rng.uniform(0, 5)) - 1


def positive(rng):
    return 10 ** rng.uniform(-8, 8)


def unit(rng):
    return 10 ** rng.uniform(-8, 0)


def real(rng):
    return rng.choice([-1, 1]) * positive(rng)


def nb_logpmf(k, r, p):
    ways = mp.loggamma(k + r) - mp.loggamma(r) - mp.loggamma(k + 1)
    return ways + r * mp.log(p) + k * mp.log1p(-p)


def nb_sf(k, r, p):
    if r * p > 1000 and k * p < r * (1 - p) / 2:  # mpmath takes minutes to find that this is 1
        raise mp.NoConvergence
    return mp.betainc(k + 1, r, 0, 1 - p, regularized=True)


def t_logpdf(x, df):
    constant = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(df * mp.pi) / 2
    return constant - (df + 1) / 2 * mp.log1p(x * x / df)


# For each target: its reference, and how each argument is drawn.
PRACTICE = {
    "nb_logpmf": (nb_logpmf, count, positive, unit),
    "nb_pmf": (lambda *x: mp.exp(nb_logpmf(*x)), count, positive, unit),
    "nb_sf": (nb_sf, count, positive, unit),
    "poisson_cdf": (lambda k, m: mp.gammainc(k + 1, m, regularized=True), count, positive),
    "t_logpdf": (t_logpdf, real, positive),
    "norm_isf": (lambda q: mp.sqrt(2) * mp.erfinv(1 - 2 * q), unit),
    "digamma": (mp.digamma, real),
    "nb2_var": (lambda mean, r: mean + mean**2 / r, positive, positive),
    "softplus": (lambda x: mp.log1p(mp.exp(x)), real),
    "normal_logpdf": (lambda *x: mp.log(mp.npdf(*x)), real, real, positive),
}


def drawn(name, size, rng):
    """Cases with their references. One that mpmath gives up on is drawn again."""
    reference, *draws = PRACTICE[name]
    cases = []
    while len(cases) < size:
        arguments = [draw(rng) for draw in draws]
        try:
            with mp.workdps(50):
                cases.append((arguments, float(reference(*map(mpmath.mpf, arguments)))))
        except (mp.NoConvergence, ValueError):
            continue
    return cases


def passes(function, arguments, truth):
    try:
        answer = function(*arguments)
    except (ArithmeticError, ValueError):
        return False
    return math.isclose(answer, truth, rel_tol=RTOL, abs_tol=RTOL * sys.float_info.min)
