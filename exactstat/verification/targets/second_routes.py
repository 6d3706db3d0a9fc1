"""Other algorithms for each built-in target, to confirm its reference. Arguments are `mpq`.

The reference takes whichever route the library finds cheapest, so nothing here leaves the choice
to the library. Each function returns its results by the name of the algorithm:

- one, if the library never takes that algorithm for the target;
- two, if it may take either, since one at least is then not the reference's;
- none, if there is no other algorithm for these arguments.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.limits import at_most, check_terms
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    as_value,
    floor,
    is_whole,
    power,
)
from exactstat.arith.tree.value import Value
from exactstat.beta.orders.named import ROUTES, best_by
from exactstat.beta.second_routes import second_probabilities
from exactstat.beta.second_routes import second_routes as of_integral
from exactstat.beta.shapes import Shapes
from exactstat.distributions.base import Distribution
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.families.negative_binomial import NegativeBinomial
from exactstat.verification.target import QUICK_DIGITS, Formula
from exactstat.verification.targets import textbook
from exactstat.verification.targets.approximations import agree
from exactstat.verification.targets.methods import MOMENTS, QUANTILES

Routes = dict[str, Any]

_ZERO = mpq(0)
# A continuous quantile is confirmed to this many digits.
_BRACKET_DIGITS = 28
# A run whose every case fails must stay quick, so a dearer tail confirms nothing.
_TAIL_TERMS, _SERIES_TERMS = 30_000, 300_000
_LARGEST_LOGIT, _ODDS_DIGITS = 1000, 60


def less(*shapes: Any) -> Routes:
    with at_most(terms=_SERIES_TERMS):
        ((name, route),) = second_probabilities(Shapes(*shapes)).items()
        (value := as_value(route)).digits(QUICK_DIGITS)
    return {name: value}


def best(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Routes:
    laws = tuple(zip(alphas, betas, strict=True))
    routes = {1: (), 2: ("series",)}.get(len(laws), ROUTES)
    return {route: [best_by(route, laws, arm) for arm in range(len(laws))] for route in routes}


def pointwise(shorter: Sequence[mpq], longer: Sequence[mpq], t: mpq) -> Routes:
    """The reference gets both estimates from one integral, by a recurrence."""
    ended = [sum(x <= t for x in sample) for sample in (shorter, longer)]
    counts = len(shorter) - ended[0], ended[0], len(longer) - ended[1], ended[1]
    shapes = Shapes(*[mpq(n + 1) for n in counts])
    (below,) = of_integral(shapes).values()
    above = [x for which in (1, 3) for x in of_integral(shapes.moved(which, mpq(1))).values()]
    return {"ratios of integrals": [x / below for x in above]}


def _cdfs(law: Distribution, *points: mpq) -> dict[str, list[Real]]:
    """P(X <= x) at each point, by each of the law's other algorithms that serves them all."""
    low, high = law._support()
    has_atom = isinstance(law, DiscreteDistribution)
    inside = {
        x: law._second_tails(x) for x in points if low < x < high or (has_atom and low == x < high)
    }
    return {
        name: [inside[x][name] if x in inside else mpq(x >= high) for x in points]
        for name in next(iter(inside.values()), ())
        if all([name in tails for tails in inside.values()])
    }


def _mass(law: DiscreteDistribution, k: mpq) -> Routes:
    """Differences of the cdf. Of two algorithms for that, one at most adds up the masses."""
    cdfs = _cdfs(law, k - 1, k) if k.is_integer() else {}
    if len(cdfs) == 1:
        cdfs["cdf"] = [law.cdf(k - 1), law.cdf(k)]
    return {f"difference: {name}": after - before for name, (before, after) in cdfs.items()}


def _quantile(law: Distribution, method: str, q: mpq, x: Value) -> Routes:
    """The reference, if the cdf brackets q there. If not, a step toward q is enough to disagree."""
    level = q if method == "ppf" else 1 - q
    if not x.is_finite or not 0 < q < 1:
        return {}
    if isinstance(law, DiscreteDistribution):
        step, ends = mpq(1), (x.rational() - 1, x.rational())
    else:
        low, high = x.bounds(_BRACKET_DIGITS + 1)
        step = abs(low) / 1000
        ends = low - abs(low) / 10**_BRACKET_DIGITS, high + abs(high) / 10**_BRACKET_DIGITS
    return {
        f"bracket: {name}": x - step if before >= level else x + step if after < level else x
        for name, (before, after) in (_cdfs(law, *ends) if step else {}).items()
    }


def _times(polynomial: Sequence[mpq], c: mpq | int) -> list[mpq]:
    """The product with X + c. A polynomial is a list, from the constant term up."""
    return [x + c * y for x, y in zip([_ZERO, *polynomial], [*polynomial, _ZERO], strict=True)]


def _raw_by_masses(law: DiscreteDistribution, order: int) -> list[mpq] | None:
    """From A(k + 1) P(k + 1) = B(k) P(k) with A(0) = 0, where X counts from the support's start.

    Summed over k with the weight (k + 1)^j, that is E[(X + 1)^j B(X) - X^j A(X)] = 0. Where this
    polynomial has the degree j + 1, it gives each raw moment from those before it.
    """
    ratio, is_finite = law._mass_ratio, is_whole(law._last)
    if ratio is None:
        return None
    common = [] if 1 in ratio.lower else [mpq(1)]
    # On a finite support, B must also be 0 at the last point. That factor may have cancelled.
    if is_finite and -law._last not in ratio.upper:
        common.append(-cast(mpq, law._last))
    a = reduce(_times, [c - 1 for c in (*ratio.lower, *common)], [mpq(1)])
    b = reduce(_times, [*ratio.upper, *common], [ratio.z])
    raw = [mpq(1)]
    for j in range(order):
        difference = [y - x for x, y in zip_longest(a, b, fillvalue=_ZERO)]
        leading = difference[j + 1]
        if any(difference[j + 2 :]) or (not leading and is_finite):
            return None
        if leading >= 0 and not is_finite:
            break
        raw.append(-sum([c * m for c, m in zip(difference, raw, strict=False)], _ZERO) / leading)
        a, b = _times(a, 0), _times(b, 1)
    return raw


def _raw_by_slope(law: ContinuousDistribution, order: int) -> list[mpq] | None:
    """From Pearson's equation Q f' = P f, by which the derivative of x^j Q f integrates to 0."""
    if (slope := law._log_slope()) is None:
        return None
    (p0, p1), (q0, q1, q2) = cast("tuple[tuple[mpq, ...], ...]", slope)
    raw = [mpq(1)]
    for j in range(order):
        if (leading := p1 + (j + 2) * q2) >= 0:
            break
        raw.append(-((p0 + (j + 1) * q1) * raw[j] + j * q0 * raw[j - 1]) / leading)
    return raw


def _moment(law: Any, method: str) -> Routes:
    """From the raw moments, whose list ends before the first that diverges."""
    order, is_discrete = MOMENTS[method], isinstance(law, DiscreteDistribution)
    if (raw := (_raw_by_masses if is_discrete else _raw_by_slope)(law, order)) is None:
        return {}
    if len(raw) <= order:
        return {"recurrence": INFINITY}

    def central(n: int) -> mpq:
        return sum([choose(n, i) * raw[i] * (-raw[1]) ** (n - i) for i in range(n + 1)], _ZERO)

    result: Real = (
        raw[1] + (law._support()[0] if is_discrete else 0) if order == 1 else central(order)
    )
    if order > 2:
        result = result / power(central(2), mpq(order, 2)) - 3 * (order == 4)
    return {"recurrence": power(result, mpq(1, 2)) if method == "std" else result}


def _by_cumulants(method: str, r: mpq, logit: mpq) -> Routes:
    """The moments of a negative binomial law whose p is irrational, which the recurrence lacks."""
    odds = as_value(-logit).exp()
    variance = r * odds * (1 + odds)
    moments = {
        "mean": r * odds,
        "var": variance,
        "std": variance.sqrt(),
        "skewness": (1 + 2 * odds) / variance.sqrt(),
        "kurtosis": 6 / r + 1 / variance,
    }
    return {"cumulants": moments[method]}


def log_beta(a: mpq, b: mpq) -> Routes:
    return {"duplication": textbook.log_beta(a, b)}


def of_method(
    prefix: str, method: str, law: Distribution, reference: Formula, *numbers: mpq
) -> Routes:
    """The routes to any method of any family, at the arguments of its target."""
    if method in MOMENTS:
        return _by_cumulants(method, *numbers) if prefix == "nb_logit" else _moment(law, method)
    if (
        method[-3:] in ("pdf", "pmf")
        and (x := textbook.log_density(prefix, law, *numbers)) is not None
    ):
        return {"textbook formula": x if method.startswith("log") else x.exp()}
    # Series are slow at an irrational p, and a fraction beside it tests other code as well.
    if is_rounded := prefix == "nb_logit" and abs(numbers[2]) < _LARGEST_LOGIT:
        odds, _ = as_value(-numbers[2]).exp().bounds(_ODDS_DIGITS)
        law = NegativeBinomial(numbers[1], 1 / (1 + odds))
    with at_most(terms=_TAIL_TERMS):
        if method in QUANTILES:
            return _quantile(law, method, numbers[0], reference(*numbers))
        routes = {name: as_value(x) for name, x in _at_a_point(law, method, numbers[0]).items()}
        for route in routes.values():
            route.digits(QUICK_DIGITS)
    if is_rounded:
        truth = reference(*numbers)
        return {name: truth if agree(x, truth) else x for name, x in routes.items()}
    return routes


def _at_a_point(law: Distribution, method: str, x: mpq) -> Routes:
    if method.startswith("log"):
        return {name: as_value(p).log() for name, p in _at_a_point(law, method[3:], x).items()}
    if method in ("cdf", "sf"):
        return {name: p if method == "cdf" else 1 - p for name, (p,) in _cdfs(law, x).items()}
    return _mass(law, x) if isinstance(law, DiscreteDistribution) else {}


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
