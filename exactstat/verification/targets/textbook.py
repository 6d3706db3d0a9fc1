"""Log densities and log masses as sums of logarithms, for a second route.

They share no formula with the families, and take each Γ by the duplication formula. They hold
strictly inside the domains of the parameters.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gmpy2 import mpq

from exactstat.arith.tree.functions import Real, as_value
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import Distribution
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.special.record import FUNCTIONS

_HALF = mpq(1, 2)


def _log(x: Real) -> Value:
    return as_value(x).log()


def _log_gamma(x: mpq) -> Value:
    (by_duplication,) = FUNCTIONS["loggamma"].second_routes(x).values()
    return as_value(by_duplication if x not in (1, 2) else 0)


def log_beta(a: mpq, b: mpq) -> Value:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


def _ways(k: mpq, rest: mpq) -> Value:
    """log C(k + rest, k). Where that is 0, a sum of logarithms could not be proven to be."""
    if not k or not rest:
        return Value(0)
    return _log_gamma(k + rest + 1) - _log_gamma(k + 1) - _log_gamma(rest + 1)


def _gamma(a: mpq, y: mpq) -> Value:
    """The log density of log y, where y is a Gamma variable with the shape a."""
    return a * _log(y) - y - _log_gamma(a)


def _ratio(a: mpq, b: mpq, y: mpq) -> Value:
    """The same for a ratio of two, with the shapes a and b."""
    return a * _log(y) - (a + b) * _log(1 + y) - log_beta(a, b)


def _wait(k: mpq, r: mpq, odds: Real) -> Value:
    """With these odds against a success."""
    return _ways(k, r - 1) - r * _log(1 + odds) - k * _log(1 + 1 / odds)


def _mixed(successes: mpq, failures: mpq, a: mpq, b: mpq) -> Value:
    return log_beta(a + successes, b + failures) - log_beta(a, b)


# By the prefix of a family's targets. Each takes the arguments of the target.
_FORMULAS: dict[str, Callable[..., Value]] = {
    "beta": lambda x, a, b: _ratio(a, b, x / (1 - x)) - _log(x * (1 - x)),
    "gamma": lambda x, a: _gamma(a, x) - _log(x),
    "chi2": lambda x, df: _gamma(df / 2, x / 2) - _log(x),
    "f": lambda x, m, n: _ratio(m / 2, n / 2, x * m / n) - _log(x),
    "t": lambda x, df: (
        -(df + 1) / 2 * _log(1 + x * x / df) - _log(df) / 2 - log_beta(_HALF, df / 2)
    ),
    "norm": lambda x: -x * x / 2 - _log(mpq(2)) / 2 - _log_gamma(_HALF),
    "poisson": lambda k, mean: _gamma(k + 1, mean) - _log(mean) if k else Value(-mean),
    "binom": lambda k, n, p: _ways(k, n - k) + k * _log(p) + (n - k) * _log(1 - p),
    "betabinom": lambda k, n, a, b: _ways(k, n - k) + _mixed(k, n - k, a, b),
    "hypergeom": lambda k, total, marked, drawn: (
        _ways(k, marked - k)
        + _ways(drawn - k, total - marked - drawn + k)
        - _ways(drawn, total - drawn)
    ),
    "nb": lambda k, r, p: _wait(k, r, (1 - p) / p),
    "nb2": lambda k, mu, phi: _wait(k, phi, mu / phi),
    "nb_logit": lambda k, r, logit: _wait(k, r, as_value(-logit).exp()),
    "bnb": lambda k, r, a, b: _ways(k, r - 1) + _mixed(r, k, a, b),
}


def log_density(prefix: str, law: Distribution, x: mpq, *parameters: Any) -> Value | None:
    """None off the support, at an end of a continuous one, and for a law that is one point."""
    low, high = law._support()
    if isinstance(law, DiscreteDistribution):
        applies = x.is_integer() and low <= x <= high and bool(law.var())
    else:
        applies = low < x < high
    return _FORMULAS[prefix](x, *parameters) if applies and prefix in _FORMULAS else None
