"""By how much the usual formulas magnify one rounding error. These are estimates, in floats."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.verification.cases import size
from exactstat.verification.catalogue import BuiltIn
from exactstat.verification.target import Target
from exactstat.verification.targets import references

_LONGEST_SUM = 400


class Loss(NamedTuple):
    """`absolute(truth, *arguments)` is the size of what cancels to give the truth, or None."""

    name: str
    text: str
    absolute: Callable[..., float | None]


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _binomial_sum(n: float, log_term: Callable[[int], float]) -> float | None:
    if n != int(n) or not 0 <= n <= _LONGEST_SUM:
        return None
    return sum(math.exp(math.log(math.comb(int(n), j)) + log_term(j)) for j in range(int(n) + 1))


def _oh_terms(truth: float, a: float, b: float, c: float, d: float) -> float | None:
    return _binomial_sum(b, lambda j: _log_beta(a + c + j + 2, d + 1) - math.log(a + j + 1))


def _pointwise_terms(truth: float, shorter: Any, longer: Any, t: float) -> float | None:
    a1, b1 = (sum(x <= t for x in sample) for sample in (shorter, longer))
    exponents = len(shorter) - a1, a1, len(longer) - b1, b1
    terms = _oh_terms(0, *exponents)
    return terms and truth * terms / float(references.kinv_first(*map(mpq, exponents)))


def _moment_terms(truth: float, k: int, r: float, *law: float) -> float | None:
    """P(X = k) as a k-th difference of the moments."""

    def log_moment(j: int) -> float:
        if len(law) == 1:
            return (r + j) * math.log(law[0])
        return _log_beta(law[0] + r + j, law[1]) - _log_beta(*law)

    ways = math.lgamma(k + r) - math.lgamma(r) - math.lgamma(k + 1)
    return _binomial_sum(k, lambda j: ways + log_moment(j))


def _estimator_terms(truth: float, values: Any, r: int, t: int) -> float:
    terms = references.mixing_moment_terms(values, mpq(r), mpq(t))
    return exact_double(sum(map(abs, terms), mpq(0)))


def _feller_terms(truth: float, values: Any, theta: float, m: int) -> float | None:
    if m > _LONGEST_SUM:
        return None
    top = [_estimator_terms(0, values, 1, t) if t else 1 for t in range(m + 1)]
    return sum(
        math.comb(m, s) * math.comb(m - s, j) * top[s + j]
        for s in range(int(m * theta) + 1)
        for j in range(m - s + 1)
    )


def _raw_moments(order: int) -> Callable[..., float]:
    def absolute(truth: float, *law: float) -> float:
        mean, var = (float(references.moment_first(x, *map(mpq, law))) for x in ("mean", "var"))
        return abs(truth) + (mean**2 if order == 2 else (mean / math.sqrt(var)) ** order)

    return absolute


def _log_gammas(target: BuiltIn) -> Callable[..., float]:
    def absolute(truth: float, *arguments: Any) -> float:
        total = 4 + sum(map(size, arguments))
        # An absolute error in a logarithm is a relative one in the probability.
        return total * math.log(total) * (1 if target.scale == "log" else abs(truth))

    return absolute


def losses(target: Target) -> Iterator[Loss]:
    if not isinstance(target, BuiltIn):
        return
    alternating: dict[str, Callable[..., float | None]] = {
        "pointwise_cdf": _pointwise_terms,
        "kinv": _oh_terms,
        "bnb_pmf": _moment_terms,
        "nb_pmf": _moment_terms,
        "mixing_moment": _estimator_terms,
        "mixing_cdf": _feller_terms,
    }
    if target.name in alternating:
        yield Loss("alternating-sum", "an alternating sum in floats", alternating[target.name])
    if target.function in references.MOMENTS[1:]:
        order = references.MOMENTS.index(target.function) + 1
        yield Loss("raw-moments", "a difference of raw moments", _raw_moments(order))
    elif target.scale in ("probability", "log") or target.name == "kinv":
        yield Loss("log-gamma", "a difference of large log-gammas", _log_gammas(target))
