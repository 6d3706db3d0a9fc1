"""By how much the usual formulas magnify one rounding error, and whether the errors fit that."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.beta.kinv import kinv
from exactstat.verification.cases import size
from exactstat.verification.catalogue import BuiltIn
from exactstat.verification.diagnosis.evidence import (
    FIT,
    LEAST_EVIDENCE,
    Evidence,
    Fault,
    most,
    trends,
    truth_of,
)
from exactstat.verification.judging import Result
from exactstat.verification.target import Target
from exactstat.verification.targets import references
from exactstat.verification.targets.methods import MOMENTS

_LONGEST_SUM = 400
# Most errors are within this factor of their prediction.
_TYPICAL_FIT = 30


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
        # The errors alone cannot tell the two apart.
        what = "a difference of raw moments, or of 1 - p for a p near 1"
        yield Cancellation("raw-moments", what, _raw_moments(target))
    elif (
        target._scale in ("probability", "log") or target._method == "pdf" or target.name == "kinv"
    ):
        yield Cancellation("log-gamma", "a difference of large log-gammas", _log_gammas(target))


def _largest(target: Target, failures: Sequence[Result]) -> list[str]:
    """The largest log-gamma sets the error, so each failure blames its largest argument.

    The point of a law follows its parameters. So it counts only where it is far larger than they
    are, and it is named last.
    """
    point = target.arguments[0] if target._method else None

    def largest(result: Result) -> str:
        pairs = zip(target.arguments, map(size, result.arguments), strict=True)
        return max(pairs, key=lambda x: abs(x[1]) / (10 if x[0] == point else 1))[0]

    votes = Counter(map(largest, failures)).most_common(2)
    blamed = [name for name, count in votes if count >= len(failures) / 4]
    return sorted(blamed, key=lambda name: name == point)


def cancellation(seen: Evidence, formula: Cancellation) -> Fault | None:
    """The errors must be about what the formula's conditioning predicts, large and small."""
    pairs, lost = [], []
    for x in seen.results:
        if 0 < abs(truth := truth_of(x)) < math.inf:
            with suppress(OverflowError, ValueError, ZeroDivisionError):
                if absolute := formula.absolute(truth, *x.arguments):
                    predicted = seen.unit * (absolute / abs(truth))
                    if x.status in ("ok", "inaccurate"):
                        pairs.append((x, predicted))
                    elif predicted > 1:
                        lost.append(x)

    def bounded(x: Result, predicted: float) -> bool:
        return x.error <= FIT * predicted or predicted > 0.1

    def reached(x: Result, predicted: float) -> bool:
        return x.error >= min(predicted, 1) / FIT

    visible = FIT * max(seen.tolerance.relative / 10, seen.unit)
    # Where an argument is 0 or 1, the large terms may be one and the same, and cancel exactly.
    exposed = [
        (x, p) for x, p in pairs if p > visible and (x.failed or not {0, 1} & {*x.arguments})
    ]
    found = [x for x, p in pairs if x.failed and bounded(x, p) and reached(x, p)]
    ratios = [x.error / min(p, 1) for x, p in pairs if x.failed and bounded(x, p)]
    if (
        len(found) < LEAST_EVIDENCE
        or max(x.error for x in found) < 100 * min(x.error for x in found)
        or not most([ratio > 1 / _TYPICAL_FIT for ratio in ratios], 0.5)
        or not most([bounded(*pair) for pair in pairs], 0.85)
        or not most([reached(*pair) for pair in exposed], 0.6)
    ):
        return None
    names = seen.target.arguments
    if formula.name == "log-gamma":
        blamed = _largest(seen.target, found)
    else:
        trend = trends(names, [x for x, _ in pairs])
        blamed = [max(trend, key=trend.__getitem__)]
    growth = f" that grows with {' and with '.join(blamed)}" * bool(blamed)
    text = f"Cancellation{growth}: the errors are those of {formula.text}."
    return Fault(formula.name, text, found + lost, argument="".join(blamed[:1]))
