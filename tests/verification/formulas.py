"""Formulas that a maintainer has, each with its domains, naive code and careful code."""

from fractions import Fraction
from math import cos, exp, expm1, hypot, inf, lgamma, log, log1p, sin, sqrt

import mpmath
import numpy as np
from scipy import special

LINE, POSITIVE = (-inf, inf), (0, inf)


def softplus(x):
    return max(x, 0) + log1p(exp(-abs(x)))


def log1pmx(x):
    return log1p(x) - x if abs(x) > 0.1 else -sum((-x) ** n / n for n in range(20, 1, -1))


def exprel(x):
    return expm1(x) / x if x < 700 else exp(x / 2) / x * exp(x / 2)


def log_gamma_step(x):
    if x < 100:
        # Its zero near 1.23 is as hard as that of any special function.
        with mpmath.workdps(50):
            return float(mpmath.loggamma(mpmath.mpf(x) + 0.5) - mpmath.loggamma(x))
    y = 1 / x
    return log(x) / 2 - y / 8 + y**3 / 192 - y**5 / 640


def box_cox(x, power):
    t = power * log(x) if x else -inf * power
    if abs(t) < 1e-17:
        return log(x)
    if t < 700:
        return expm1(t) / power
    return x ** (power / 4) / power * x ** (power / 4) * x ** (power / 4) * x ** (power / 4)


def root(a, b, c):
    return -2 * c / (b + sqrt(Fraction(b) ** 2 - 4 * Fraction(a) * Fraction(c)))


def log_beta(a, b):
    with mpmath.workdps(30 + int(abs(log(a, 10)) + abs(log(b, 10)))):
        a, b = mpmath.mpf(a), mpmath.mpf(b)
        return float(mpmath.loggamma(a) + mpmath.loggamma(b) - mpmath.loggamma(a + b))


FORMULAS = {
    "xlogy": (
        "Piecewise((0, x == 0), (x*log(y), True))",
        {"x": POSITIVE, "y": POSITIVE},
        lambda x, y: x * log(y),
        special.xlogy,
    ),
    "sinc": (
        "sin(pi*x)/(pi*x)",
        {"x": (-1e6, 1e6)},
        np.sinc,
        lambda x: float(mpmath.sincpi(x)),
    ),
    "lbeta": (
        "log(beta(a, b))",
        {"a": (1e-30, 1e30), "b": (1e-30, 1e30)},
        lambda a, b: lgamma(a) + lgamma(b) - lgamma(a + b),
        log_beta,
    ),
    "lchoose": (
        "log(binomial(n, k))",
        {"n": range(10**9), "k": range(10**9)},
        lambda n, k: lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1),
        lambda n, k: -log(n + 1) - log_beta(n - k + 1, k + 1) if 0 < k < n else 0.0,
    ),
    "softplus": ("log(1 + exp(x))", {"x": LINE}, lambda x: log1p(exp(x)), softplus),
    "log1mexp": (
        "log(1 - exp(x))",
        {"x": (-inf, 0)},
        lambda x: log(-expm1(x)),
        lambda x: log(-expm1(x)) if x > -0.7 else log1p(-exp(x)),
    ),
    "logit": (
        "log(p/(1 - p))",
        {"p": (0, 1)},
        lambda p: log(p / (1 - p)),
        lambda p: log1p((2 * p - 1) / (1 - p)) if 0.3 < p < 0.7 else log(p / (1 - p)),
    ),
    "expit": (
        "1/(1 + exp(-x))",
        {"x": LINE},
        lambda x: 1 / (1 + exp(-x)),
        lambda x: exp(min(x, 0)) / (1 + exp(-abs(x))),
    ),
    "log1pmx": ("log1p(x) - x", {"x": (-1, inf)}, lambda x: log1p(x) - x, log1pmx),
    "exprel": ("expm1(x)/x", {"x": LINE}, lambda x: expm1(x) / x, exprel),
    "versine": (
        "1 - cos(x)",
        {"x": (3, 10)},
        lambda x: 1 - cos(x),
        lambda x: 2 * sin(x / 2) ** 2,
    ),
    "logaddexp": (
        "log(exp(a) + exp(b))",
        {"a": LINE, "b": LINE},
        lambda a, b: log(exp(a) + exp(b)),
        np.logaddexp,
    ),
    "hypot": ("sqrt(x^2 + y^2)", {"x": LINE, "y": LINE}, lambda x, y: sqrt(x * x + y * y), hypot),
    "xlog1py": (
        "x*log(1 + y)",
        {"x": LINE, "y": (-1, inf)},
        lambda x, y: x * log(1 + y),
        lambda x, y: x * log1p(y),
    ),
    "log-gamma step": (
        "loggamma(x + 1/2) - loggamma(x)",
        {"x": POSITIVE},
        lambda x: lgamma(x + 0.5) - lgamma(x),
        log_gamma_step,
    ),
    "Box-Cox": (
        "(x^lambda - 1)/lambda",
        {"x": POSITIVE, "lambda_": (-5, 5)},
        lambda x, power: (x**power - 1) / power,
        box_cox,
    ),
    "quadratic root": (
        "(-b + sqrt(b^2 - 4*a*c))/(2*a)",
        {"a": (1e-50, 1e50), "b": (1e-50, 1e50), "c": (-1e50, 1e50)},
        lambda a, b, c: (-b + sqrt(b * b - 4 * a * c)) / (2 * a),
        root,
    ),
    "at least once": (
        "1 - (1 - p)^n",
        {"n": range(1, 10**9), "p": (0, 1)},
        lambda n, p: 1 - (1 - p) ** n,
        lambda n, p: -expm1(special.xlog1py(n, -p)),
    ),
    "score": (
        "(x - mu)/sigma",
        {"x": (-1e100, 1e100), "mu": (-1e100, 1e100), "sigma": (1e-100, 1e100)},
        lambda x, mu, sigma: x / sigma - mu / sigma,
        lambda x, mu, sigma: (x - mu) / sigma,
    ),
}
