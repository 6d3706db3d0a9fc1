"""By how much the usual formulas magnify one rounding error. These are estimates, in floats."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.beta.kinv import kinv
from exactstat.verification.cases import size
from exactstat.verification.catalogue import BuiltIn
from exactstat.verification.target import Target
from exactstat.verification.targets import references
from exactstat.verification.targets.methods import MOMENTS

_LONGEST_SUM = 400


class Cancellation(NamedTuple):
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
    return terms and truth * terms / float(kinv(*exponents))


def _moment_terms(k: int, r: float, log_moment: Callable[[float], float]) -> float | None:
    """P(X = k) as a k-th difference of the moments of the mixing law."""
    ways = math.lgamma(k + r) - math.lgamma(r) - math.lgamma(k + 1)
    return _binomial_sum(k, lambda j: ways + log_moment(r + j))


def _nb_terms(truth: float, k: int, r: float, p: float) -> float | None:
    return _moment_terms(k, r, lambda n: n * math.log(p))


def _bnb_terms(truth: float, k: int, r: float, alpha: float, beta: float) -> float | None:
    return _moment_terms(k, r, lambda n: _log_beta(alpha + n, beta) - _log_beta(alpha, beta))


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


def _raw_moments(target: BuiltIn) -> Callable[..., float]:
    def absolute(truth: float, *parameters: float) -> float:
        law = target._law(parameters)
        score = abs(float(law.mean())) / float(law.std())
        # What cancels is mean^order, in the units of the result.
        order = MOMENTS[target._method]
        return abs(truth) + score**order * (abs(truth) if order == 2 else 1)

    return absolute


def _log_gammas(target: BuiltIn) -> Callable[..., float]:
    def absolute(truth: float, *arguments: Any) -> float:
        total = 4 + sum([abs(size(x)) for x in arguments])
        # An absolute error in a logarithm is a relative one in the probability.
        return total * math.log(total) * (1 if target._scale == "log" else abs(truth))

    return absolute


def cancellations(target: Target) -> Iterator[Cancellation]:
    if not isinstance(target, BuiltIn):
        return
    alternating: dict[str, Callable[..., float | None]] = {
        "pointwise_cdf": _pointwise_terms,
        "kinv": _oh_terms,
        "bnb_pmf": _bnb_terms,
        "nb_pmf": _nb_terms,
        "mixing_moment": _estimator_terms,
        "mixing_cdf": _feller_terms,
    }
    if target.name in alternating:
        yield Cancellation(
            "alternating-sum", "an alternating sum in floats", alternating[target.name]
        )
    if MOMENTS.get(target._method, 0) > 1:
        yield Cancellation("raw-moments", "a difference of raw moments", _raw_moments(target))
    elif (
        target._scale in ("probability", "log") or target._method == "pdf" or target.name == "kinv"
    ):
        yield Cancellation("log-gamma", "a difference of large log-gammas", _log_gammas(target))
