"""Other algorithms for each built-in target, to confirm its reference. Arguments are `mpq`.

The reference takes whichever route the library finds cheapest, so nothing here leaves the choice
to the library. Each function returns its results by the name of the algorithm:

- one, if the library never takes that algorithm for the target;
- two, if it may take either, since one at least is then not the reference's;
- none, if there is no other algorithm for these arguments.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
    beta_function,
    floor,
    is_whole,
    power,
    series,
)
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.orders.named import ROUTES, best_by
from exactstat.beta.shapes import Shapes
from exactstat.verification.targets.references import MOMENTS, at_first

Routes = dict[str, Any]

_LONGEST_ALTERNATING_SUM = 300
# Past this x, a power series in x is too slow.
_NEAR_ONE = mpq(99, 100)


def _integral(shapes: Shapes) -> Routes:
    """The library takes neither Oh's sum nor the series over down-sets for two laws."""
    for side in shapes, shapes.mirrored():
        if is_whole(side.beta) and 0 <= side.beta - 1 <= _LONGEST_ALTERNATING_SUM:
            return {"alternating sum": ordered_integral(side, "alternating")}
    if min(shapes) <= 0:
        return {}
    return {"series": less(*shapes)["series"] * shapes.square().value()}


def kinv(*exponents: mpq) -> Routes:
    return _integral(Shapes(*[x + 1 for x in exponents]))


def less(*shapes: Any) -> Routes:
    return {"series": best_by("series", (shapes[:2], shapes[2:]), 1)}


def best(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Routes:
    laws = tuple(zip(alphas, betas, strict=True))
    routes = {1: (), 2: ("series",)}.get(len(laws), ROUTES)
    return {route: [best_by(route, laws, arm) for arm in range(len(laws))] for route in routes}


def pointwise(shorter: Sequence[mpq], longer: Sequence[mpq], t: mpq) -> Routes:
    """The reference gets both estimates from one integral, by a recurrence."""
    ended = [sum(x <= t for x in sample) for sample in (shorter, longer)]
    counts = len(shorter) - ended[0], ended[0], len(longer) - ended[1], ended[1]
    shapes = Shapes(*[mpq(n + 1) for n in counts])
    (below,) = _integral(shapes).values()
    above = [x for which in (1, 3) for x in _integral(shapes.moved(which, mpq(1))).values()]
    return {"ratios of integrals": [x / below for x in above]}


def _cdf_by_series(r: mpq, law: Sequence[mpq], k: int) -> Value:
    """The series at 1/4 for Beta mixing, and otherwise the power series of I_p(r, k + 1)."""
    if k < 0:
        return Value(0)
    n = mpq(k + 1)
    if len(law) == 2:
        shapes = Shapes(r, n, *law)
        if shapes.is_small_side():
            return ordered_integral(shapes, "series") / shapes.square().value()
        return 1 - ordered_integral(shapes.swapped(), "series") / shapes.square().value()

    def incomplete(a: mpq, b: mpq, x: mpq) -> Value:
        first = power(x, a) * power(1 - x, b) / (a * beta_function(a, b))
        return first * series([a + b], [a + 1], x)

    (p,) = law
    if p <= _NEAR_ONE and (p * n <= (1 - p) * r or 1 - p > _NEAR_ONE):
        return incomplete(r, n, p)
    return 1 - incomplete(n, r, 1 - p)


def _cdf_by_masses(r: mpq, law: Sequence[mpq], k: int) -> Value:
    if k < 0:
        return Value(0)
    if len(law) == 1:
        return power(law[0], r) * series([r], [1], 1 - law[0], k + 1)
    alpha, beta = law
    first = beta_function(alpha + r, beta) / beta_function(alpha, beta)
    return first * series([r, beta], [1, alpha + beta + r], 1, k + 1)


def _crossing(cdf: Callable[[int], Value], q: mpq, k: int) -> int:
    """Where the cdf passes q. If that is not at k, a step toward it is enough to disagree."""
    return k - 1 if k and cdf(k - 1) >= q else k + (cdf(k) < q)


def at(function: str, x: mpq, r: mpq, *law: mpq) -> Routes:
    """A probability at k, its logarithm, or a quantile at q."""
    if function.startswith("log"):
        return {name: p.log() for name, p in at(function[3:], x, r, *law).items()}
    by_series = partial(_cdf_by_series, r, law)
    if function == "pmf":
        if not x.is_integer():
            return {}
        return {"difference of series": by_series(int(x)) - by_series(int(x) - 1)}
    cdfs = {"series": by_series, "sum of masses": partial(_cdf_by_masses, r, law)}
    if function in ("cdf", "sf"):
        lower = {name: cdf(floor(x)) for name, cdf in cdfs.items()}
        return {name: p if function == "cdf" else 1 - p for name, p in lower.items()}
    k, q = Value(at_first(function, x, r, *law)), x if function == "ppf" else 1 - x
    return {name: _crossing(cdf, q, int(k)) for name, cdf in cdfs.items() if k.is_finite}


def moment(function: str, r: mpq, *law: mpq) -> Routes:
    """The reference is a closed form. This starts from A(k + 1) P(k + 1) = B(k) P(k).

    Summed over k with the weight (k + 1)^j, that is E[(X + 1)^j B(X) - X^j A(X)] = 0, which
    gives each raw moment from those before it. Polynomials are lists, from the constant term up.
    """
    order, zero = MOMENTS.index(function) + 1, mpq(0)
    if len(law) == 2:
        a, b = [zero, sum(law, r - 1), mpq(1)], [r * law[1], r + law[1], mpq(1)]
    else:
        a, b = [zero, mpq(1)], [r * (1 - law[0]), 1 - law[0]]
    raw = [mpq(1)]
    for j in range(order):
        difference = [y - x for x, y in zip(a, b, strict=True)]
        if difference[j + 1] >= 0:
            return {"recurrence": INFINITY}
        known = sum([c * m for c, m in zip(difference, raw, strict=False)], zero)
        raw.append(-known / difference[j + 1])
        a, b = [zero, *a], [x + y for x, y in zip([zero, *b], [*b, zero], strict=True)]

    def central(n: int) -> mpq:
        return sum([choose(n, i) * raw[i] * (-raw[1]) ** (n - i) for i in range(n + 1)], zero)

    result: Real = raw[1] if order == 1 else central(order)
    if order > 2:
        result = result / as_value(central(2)) ** mpq(order, 2) - 3 * (order == 4)
    return {"recurrence": result}


def _mixing_moments(values: Sequence[mpq], r: int, t: int) -> list[mpq]:
    """λ̂_r, …, λ̂_t, by m(j + 1, k) = m(j, k) - m(j, k + 1) for m(j, k) = E[u^j (1 - u)^k]."""
    counts = Counter([int(y) - r for y in values if y <= t])
    width = max(counts, default=0) + 1
    check_terms(10 * (t - r + 1) * width)
    row = [mpq(counts[k], len(values) * choose(k + r - 1, k)) for k in range(width)]
    moments = []
    for _ in range(t - r + 1):
        moments.append(row[0])
        row = [x - y for x, y in zip(row, [*row[1:], mpq(0)], strict=True)]
    return moments


def mixing_moment(values: Sequence[mpq], r: mpq, t: mpq) -> Routes:
    """The reference is one sum with binomial weights."""
    return {"differences": _mixing_moments(values, int(r), int(t))[-1]} if t else {}


def mixing_cdf(values: Sequence[mpq], theta: mpq, order: mpq) -> Routes:
    """The reference weights each observation. This is Feller's sum as it is written."""
    m, k = int(order), floor(order * theta)
    check_terms(10 * m * m)
    row, total = [mpq(1), *_mixing_moments(values, 1, m)], mpq(0)
    for s in reversed(range(m + 1)):
        total += choose(m, s) * row[s] if s <= k else 0
        row = [row[j] - row[j + 1] for j in range(s)]
    return {"differences": total}
