"""Right implementations, in mpmath and fractions. They share no code with exactstat."""

import math
import operator
from fractions import Fraction
from functools import cache, reduce, wraps

import mpmath

from tests.reference import kinv_ball, kinv_fraction

mp = mpmath.mp.clone()
mp.dps = 80


def precise(function):
    """Work at 80 digits from the exact arguments, and round once."""
    return cache(wraps(function)(lambda *xs: float(function(*map(mp.mpf, xs)))))


def _ratio(k, r, *law):
    """P(X = k + 1)/P(X = k)."""
    rest = 1 - law[0] if len(law) == 1 else (law[1] + k) / (law[0] + law[1] + r + k)
    return (r + k) / (k + 1) * rest


def _pmf(k, r, *law):
    if k < 0:
        return mp.zero
    ways = mp.binomial(k + r - 1, k)
    if len(law) == 1:
        return ways * law[0] ** r * (1 - law[0]) ** k
    return ways * mp.beta(law[0] + r, law[1] + k) / mp.beta(*law)


def _cdf(k, r, *law):
    term, total = _pmf(0, r, *law), mp.zero
    for j in range(int(k) + 1):
        total += term
        term *= _ratio(j, r, *law)
    return total


@cache
def _tails(k, r, *law):
    """For a short whole r, the upper tail is P(fewer than r successes in k + r trials)."""
    if k < 0 or r != int(r) or r > 10:
        lower = _cdf(k, r, *law)
        if 1 - lower > 1e-50:
            return lower, 1 - lower
        with mp.workdps(400):
            lower = _cdf(k, r, *law)
            return lower, 1 - lower
    trials, upper = k + r, mp.zero
    for j in range(int(r)):
        if len(law) == 1:
            upper += mp.binomial(trials, j) * law[0] ** j * (1 - law[0]) ** (trials - j)
        else:
            upper += (
                mp.binomial(trials, j) * mp.beta(law[0] + j, law[1] + trials - j) / mp.beta(*law)
            )
    return (1 - upper if upper < 1 - 1e-30 else _cdf(k, r, *law)), upper


def _log(p, rest):
    return mp.log(p) if p < 0.5 else mp.log1p(-rest)


def _quantile(q, r, *law):
    term = total = _pmf(0, r, *law)
    k = 0
    while total < q:
        term *= _ratio(k, r, *law)
        k, total = k + 1, total + term
    return k


def _moment(order, r, *law):
    """From E[X(X-1)…(X-n+1)] = (r)_n E[((1-u)/u)^n]."""
    if len(law) == 2 and law[0] <= order:
        return mp.inf

    def factorial_moment(n):
        if len(law) == 1:
            return mp.rf(r, n) * ((1 - law[0]) / law[0]) ** n
        return mp.rf(r, n) * mp.rf(law[1], n) / mp.ff(law[0] - 1, n)

    f = [factorial_moment(n) if n <= order else 0 for n in range(5)]
    m1, m2, m3, m4 = f[1], f[2] + f[1], f[3] + 3 * f[2] + f[1], f[4] + 6 * f[3] + 7 * f[2] + f[1]
    if order <= 2:
        return m1 if order == 1 else m2 - m1**2
    third = m3 - 3 * m1 * m2 + 2 * m1**3
    fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    return third / (m2 - m1**2) ** 1.5 if order == 3 else fourth / (m2 - m1**2) ** 2 - 3


pmf = precise(_pmf)
cdf = precise(lambda *xs: _tails(*xs)[0])
sf = precise(lambda *xs: _tails(*xs)[1])
logpmf = precise(lambda *xs: mp.log(_pmf(*xs)))
logcdf = precise(lambda *xs: _log(*_tails(*xs)))
logsf = precise(lambda *xs: _log(*_tails(*xs)[::-1]))
ppf = precise(_quantile)
isf = precise(lambda q, *xs: _quantile(1 - q, *xs))
mean = precise(lambda *xs: _moment(1, *xs))
var = precise(lambda *xs: _moment(2, *xs))
skewness = precise(lambda *xs: _moment(3, *xs))
kurtosis = precise(lambda *xs: _moment(4, *xs))


@cache
def kinv(a, b, c, d):
    """A fraction for whole exponents, and otherwise from Arb."""
    if all(isinstance(x, int) and x >= 0 for x in (a, b, c, d)):
        return kinv_fraction(a, b, c, d)
    ball = kinv_ball(a, b, c, d, bits=80)
    return float(ball)


def _polynomial_cdf(alpha, beta):
    """The coefficients of the distribution function of a Beta law with whole shapes."""
    scale = alpha * math.comb(alpha + beta - 1, alpha)
    terms = [Fraction((-1) ** j * scale * math.comb(beta - 1, j), alpha + j) for j in range(beta)]
    return [0] * alpha + terms


def _times(first, second):
    product = [0] * (len(first) + len(second) - 1)
    for i, x in enumerate(first):
        for j, y in enumerate(second if x else ()):
            product[i + j] += x * y
    return product


def prob_best(alphas, betas):
    cdfs = list(map(_polynomial_cdf, alphas, betas))
    chances = []
    for arm, own in enumerate(cdfs):
        integrand = [n * x for n, x in enumerate(own)][1:]
        for other in cdfs[:arm] + cdfs[arm + 1 :]:
            integrand = _times(integrand, other)
        chances.append(sum(Fraction(x, n + 1) for n, x in enumerate(integrand)))
    return chances


@precise
def prob_less(alpha1, beta1, alpha2, beta2):
    """The finite sum for a whole alpha2."""
    term, total = mp.beta(alpha1, beta1 + beta2) / mp.beta(alpha1, beta1), 0
    for i in range(int(alpha2)):
        total += term
        term *= (alpha1 + i) * (beta2 + i) / ((i + 1) * (alpha1 + beta1 + beta2 + i))
    return total


def pointwise_cdf(shorter, longer, t, integral=kinv_fraction):
    a1, b1 = (sum(x <= t for x in sample) for sample in (shorter, longer))
    a2, b2 = len(shorter) - a1, len(longer) - b1
    below = integral(a2, a1, b2, b1)
    return integral(a2, a1 + 1, b2, b1) / below, integral(a2, a1, b2, b1 + 1) / below


def _in_turn(terms):
    """Add one by one. From Python 3.12, `sum` makes up for the rounding of floats."""
    return reduce(operator.add, terms, 0)


def mixing_moment(values, r, t, number=Fraction):
    return _in_turn(
        number((-1) ** (y - r) * math.comb(t - r, y - r)) / math.comb(y - 1, r - 1) / len(values)
        for y in values
        if y <= t
    ) + number(0)


def mixing_cdf(values, theta, order, first=0, number=Fraction):
    moments = [number(1)] + [mixing_moment(values, 1, t, number) for t in range(1, order + 1)]
    return number(0) + _in_turn(
        math.comb(order, s) * (-1) ** j * math.comb(order - s, j) * moments[s + j]
        for s in range(first, math.floor(order * theta) + 1)
        for j in range(order - s + 1)
    )
