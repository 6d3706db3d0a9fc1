"""Sound code in doubles. Each fault is an edit of this file's text, and may use all it imports."""

# ruff: noqa: F401
from fractions import Fraction

from numpy import (
    arange,
    clip,
    cumprod,
    exp,
    expm1,
    float32,
    float64,
    floor,
    inf,
    log,
    log1p,
    log10,
    nan,
    pi,
    polyval,
    sqrt,
    tan,
)
from scipy.special import (
    beta,
    betainc,
    betaincc,
    betaln,
    binom,
    erf,
    erfcx,
    erfinv,
    gamma,
    gammaincc,
    gammaln,
    log_ndtr,
    ndtr,
    ndtri,
    xlog1py,
    xlogy,
    zeta,
)

LOG_ROOT_2PI = 0.9189385332046728
STIRLING = [1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12]
BERNOULLI = [1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12]
ROOT, ROOT_REST = 1.4616321449683622, 9.549995429965697e-17  # of the digamma function
ABOUT_ROOT = [(-1) ** n * zeta(n, ROOT) for n in range(22, 1, -1)]


def single(x):
    return float64(float32(x))


def stirling_rest(x):
    """log x! less Stirling's formula."""
    if x < 10:
        return gammaln(x + 1) - (x + 0.5) * log(x) + x - LOG_ROOT_2PI
    return polyval(STIRLING, 1 / x / x) / x


def deviance(x, log_mean, excess):
    """x log(x/m) + m − x, given log m and x − m, as in Loader's binomial density."""
    if abs(excess) > x / 2:
        mean = x - excess
        usable = 1e-300 < mean / x < 1e300 and excess < 0.99 * x
        return x * (log(x / mean) if usable else log(x) - log_mean) - excess
    v = excess / x / (2 - excess / x)
    return excess * v + x * (2 * sum(v**j / j for j in range(3, 41, 2)))


def nb_logpmf(k, r, p):
    if k < 0 or k != floor(k):
        return -inf
    if p == 1:
        return -inf if k else 0.0
    if k == 0:
        return r * log(p)
    return saddle_point(k, r, p)


def saddle_point(k, r, p):
    n = k + r
    excess = float(Fraction(r) - (Fraction(k) + Fraction(r)) * Fraction(p))  # as fused operations
    rests = stirling_rest(n) - stirling_rest(r) - stirling_rest(k)
    deviances = deviance(r, log(n) + log(p), excess) + deviance(k, log(n) + log1p(-p), -excess)
    return rests - deviances + (log(r) - log(n) - log(k)) / 2 - LOG_ROOT_2PI


def nb_pmf(k, r, p):
    if k < 0 or k != floor(k) or p == 1:
        return float(k == 0)
    return exp(nb_logpmf(k, r, p))


def nb_sf(k, r, p):
    k = floor(k)
    if k < 0 or p == 1:
        return float(k < 0)
    return betaincc(r, k + 1, p)


def poisson_pmf(k, mean):
    if k == 0:
        return exp(-mean)
    return exp(-stirling_rest(k) - deviance(k, log(mean), k - mean) - log(k) / 2 - LOG_ROOT_2PI)


def poisson_cdf(k, mean):
    k = floor(k)
    if k < 0 or mean == 0:
        return float(k >= 0)
    if mean > 1e9:
        return gammaincc(k + 1, mean)
    steps = arange(int(10 * sqrt(mean)) + 40)
    if k < mean:
        return poisson_pmf(k, mean) * (1 + cumprod((k - steps[steps < k]) / mean).sum())
    return 1 - poisson_pmf(k, mean) * cumprod(mean / (k + 1 + steps)).sum()


def t_logpdf(x, df):
    a = df / 2
    if a < 10:
        constant = gammaln(a + 0.5) - gammaln(a + 1) + (log(df) - log(4 * pi)) / 2
    else:
        constant = stirling_rest(a + 0.5) - stirling_rest(a) + a * log1p(0.5 / a) - 0.5
        constant -= LOG_ROOT_2PI
    z = abs(x) / sqrt(df)
    kernel = log1p(z * z) if z < 1e100 else 2 * log(abs(x)) - log(df)
    return constant - (a + 0.5) * kernel


def norm_isf(q):
    if q > 0.5:
        return -norm_isf(1 - q)
    if q in (0, 0.5):
        return 0.0 if q else inf
    return upper_quantile(q)


def upper_quantile(q):
    t = sqrt(-2 * log(q))
    x = t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t)
    for _ in range(5):
        if q > 0.25:
            x += (0.5 - q - erf(x / sqrt(2)) / 2) * exp(x * x / 2 + LOG_ROOT_2PI)
        else:
            x += (log_ndtr(-x) - log(q)) * erfcx(x / sqrt(2)) * sqrt(pi / 2)
    return x


def digamma(x):
    if x < 0:
        return digamma(1 - x) - pi / tan(pi * (x - round(x)))
    if abs(x - ROOT) < 0.2:
        gap = x - ROOT - ROOT_REST
        return gap * polyval(ABOUT_ROOT, gap)
    total = 0.0
    while x < 10:
        total, x = total - 1 / x, x + 1
    return total + log(x) - 0.5 / x - polyval(BERNOULLI, 1 / x / x) / x / x


def nb2_var(mean, r):
    return mean + mean * (mean / r)


def softplus(x):
    return max(x, 0) + log1p(exp(-abs(x)))


def normal_logpdf(x, mu, sigma):
    z = (x - mu) / sigma
    return -(z / 2) * z - log(sigma) - LOG_ROOT_2PI
