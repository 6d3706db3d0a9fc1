"""The default cases of the `nb_` and `bnb_` targets. As in `kinds`, only add at the end.

No count passes 2,000, but for one of 100,000, and no quantile passes 2,000, so that code which
loops over k soon ends.
"""

from __future__ import annotations

from functools import partial

from gmpy2 import mpq

from exactstat.distributions.base import CONVENTIONS
from exactstat.verification.cases import Arguments, Draws, Kind, size
from exactstat.verification.targets.kinds import RUNGS, Draw, Range, ladder, near
from exactstat.verification.targets.methods import MOMENTS, QUANTILES


def _bnb(k: Range, r: Range, alpha: Range, beta: Range) -> Draw:
    return lambda d: (d.whole(*k), d.whole(*r), d.shape(*alpha), d.shape(*beta))


def _nb(k: Range, r: Range, p: Range) -> Draw:
    return lambda d: (d.whole(*k), d.whole(*r), d.real(*p))


def _nb_peak(d: Draws) -> Arguments:
    mean, p = d.whole(100, 1500), d.real(0.2, 0.9)
    return mean + d.whole(0, 30), d.round(mean * p / (1 - p)), p


def _nb_near_poisson(d: Draws) -> Arguments:
    places = d.whole(3, 9)
    return d.whole(0, 20), 10**places, d.round(1 - d.whole(1, 9) / 10**places, places)


_LOWER_RUNGS = (34, 64, 75, 87, 122, 180, 238, 296, 353, 411, 469, 526, 574, 593, 618)
_UPPER_RUNGS = (44, 83, 98, 114, 160, 236, 312, 388, 463, 539, 615, 690, 753, 779, 811)

BNB = [
    Kind("ordinary", 30, _bnb((1, 30), (1, 8), (0.5, 12), (0.5, 12))),
    Kind(
        "edge",
        4,
        lambda d: (d.whole(0, 5), d.whole(1, 5), d.real(1e-8, 0.1), d.real(1e-8, 0.1)),
        [(0, 1, 1, 1), (0, 3, 2, 3), (0, 1, 1, 1e-10), (3, 2, 1e-10, 1)],
    ),
    Kind("real-r", 8, lambda d: (d.whole(0, 20), d.whole(0, 8) + 0.5, *near(2, 1, 6, 3)(d))),
    Kind("real-r", 0, None, [(1, 2.5, 3, 2)]),
    Kind("alternating", 8, _bnb((15, 100), (1, 3), (1, 3), (1, 3)), [(59, 1, 1, 1)]),
    Kind(
        "upper-tail",
        16,
        _bnb((50, 2000), (1, 5), (4, 50), (1, 5)),
        [(300, 3, 25, 2), (100_000, 1, 5, 1)],
    ),
    Kind("lower-tail", 12, _bnb((0, 5), (10, 200), (1, 5), (5, 60))),
    Kind("far-upper-tail", 6, _bnb((300, 1200), (1, 5), (100, 300), (1, 5))),
    Kind("far-lower-tail", 6, _bnb((0, 5), (150, 550), (1, 5), (150, 550))),
    Kind("narrow-peak", 6, lambda d: (n := d.whole(100, 1500), n, *near(2, 500, 5000, 1.05)(d))),
    Kind("underflow", 4, _bnb((0, 5), (800, 2000), (1, 5), (800, 2000))),
    Kind("underflow-above", 4, _bnb((1000, 2000), (1, 5), (800, 2000), (1, 5))),
    Kind(
        "large-shapes",
        14,
        lambda d: (d.whole(0, 10), d.whole(1, 5), *near(2, 1e3, 1e14, 3)(d)),
        [(2, 3, 1e15, 1e15)],
    ),
    Kind("large-r", 6, _bnb((0, 10), (1e3, 1e6), (2, 8), (2, 20)), [(5, 5_000_000, 5, 20)]),
    ladder("lower-exponents", lambda n: (2, n + 3, 3, n + 3), *RUNGS),
    ladder("upper-exponents", lambda n: (n, 3, n, 2), *RUNGS),
]

NB = [
    Kind("ordinary", 30, _nb((1, 30), (1, 10), (0.1, 0.8))),
    Kind(
        "edge",
        0,
        None,
        [(0, 2.5, 1.0), (0, 1, 1.0), (2, 3, 1.0), (0, 1, 0.5), (0, 3, 0.25), (3, 2, 1 - 2**-20)],
    ),
    Kind("real-r", 8, lambda d: (d.whole(0, 20), d.whole(0, 8) + 0.5, d.real(0.1, 0.8))),
    Kind("small-p", 8, _nb((0, 100), (1, 4), (1e-18, 1e-3))),
    Kind("alternating", 8, _nb((15, 100), (1, 3), (0.1, 0.4))),
    Kind("upper-tail", 16, _nb((40, 500), (1, 5), (0.2, 0.6))),
    Kind("lower-tail", 12, _nb((0, 5), (10, 150), (0.1, 0.6))),
    Kind("narrow-peak", 8, _nb_peak),
    Kind("underflow", 4, _nb((0, 5), (500, 2000), (0.01, 0.2)), [(3, 400, 0.1)]),
    Kind("underflow-above", 4, _nb((1000, 2000), (1, 5), (0.6, 0.95)), [(1040, 1, 0.5)]),
    Kind("large-r", 12, _nb_near_poisson),
    ladder("lower-exponents", lambda r: (2, r, 0.3), *_LOWER_RUNGS),
    ladder("upper-exponents", lambda k: (k, 3, 0.6), *_UPPER_RUNGS),
]

BNB_MOMENTS = [
    Kind("ordinary", 30, lambda d: (d.whole(1, 10), d.shape(5, 30), d.shape(0.5, 20)), [(1, 4, 6)]),
    Kind("edge", 4, lambda d: (d.whole(1, 5), d.shape(5, 10), d.real(1e-10, 1e-2))),
    Kind("real-r", 8, lambda d: (d.whole(0, 8) + 0.5, d.shape(5, 30), d.shape(0.5, 20))),
    Kind("large-shapes", 12, lambda d: (d.whole(1, 5), *near(2, 1e3, 1e14, 3)(d))),
    Kind("large-r", 12, lambda d: (n := d.whole(1e3, 1e9), *near(2, n, 2 * n, 3)(d))),
]


def bnb_moments(order: int) -> list[Kind]:
    """The moment is finite for α above its order."""
    alphas = [order + 1, order + 0.5, order + 2**-20, order, order - 0.25, order - 0.5]
    edge: list[Arguments] = [(r, alpha, r) for alpha in alphas for r in (1, 3)]
    return [*BNB_MOMENTS, Kind("existence", 0, None, edge)]


def nb_moments(order: int) -> list[Kind]:
    """At p = 1 the variance is 0, so there is no skewness or kurtosis."""
    certain: list[Arguments] = [(2.5, 1.0)] if order <= 2 else []
    return [
        Kind("ordinary", 30, lambda d: (d.whole(1, 20), d.real(0.05, 0.9)), [(3, 0.25)]),
        Kind("edge", 6, lambda d: (d.whole(1, 5), round(1 - d.real(1e-6, 1e-2), 12)), certain),
        Kind("real-r", 8, lambda d: (d.whole(0, 8) + 0.5, d.real(0.05, 0.9))),
        Kind("small-p", 8, lambda d: (d.whole(1, 5), d.real(1e-18, 1e-3)), [(1, 1e-200)]),
        Kind("large-r", 14, lambda d: (d.whole(1e3, 1e9), d.real(0.05, 0.9))),
    ]


# P(0) is about 15 times the least double. A sum that starts from it is off by some percent, but it
# does pass 0.3. One that started from 0 would never end.
_NB_FAINT = [(616, 0.3), (929, 0.45), (1452, 0.6), (2080, 0.7)]
_BNB_FAINT = [(1219, 3000, 3000), (1794, 5000, 3000), (1072, 2000, 2500), (3018, 4000, 1500)]


def quantiles(*, mixed: bool, upper: bool) -> list[Kind]:
    """q is never 0, where libraries differ, and no upper tail is below 1e-11.

    Beyond that, a loop that waits for the cdf to reach 1 - q may never end.
    """
    distribution = CONVENTIONS["bnb" if mixed else "nb"].build

    def law(d: Draws, alpha: Range, beta: Range, p: Range) -> Arguments:
        return (d.shape(*alpha), d.shape(*beta)) if mixed else (d.real(*p),)

    def ordinary(d: Draws, half: float = 0) -> Arguments:
        q = round(0.02 + 0.96 * d.uniform(), 3)
        return q, d.whole(1, 10) + half, *law(d, (3, 12), (2, 12), (0.05, 0.7))

    def tail(d: Draws, *, far_side: bool) -> Arguments:
        q = round(1 - d.real(1e-6, 1e-3), 9)
        if far_side == upper:
            q = d.real(1e-10, 1e-6) if upper else d.real(1e-40, 1e-8)
        if far_side:
            return q, d.whole(1, 5), *law(d, (10, 60), (2, 10), (0.1, 0.6))
        return q, d.whole(100, 400), *law(d, (60, 100), (100, 200), (0.2, 0.4))

    def near_a_step(d: Draws) -> Arguments:
        """A tail taken as 1 - cdf is too coarse to tell on which side of the step q lies."""
        parameters = (d.whole(1, 5), *law(d, (10, 60), (2, 10), (0.1, 0.6)))
        exact = distribution(*[mpq(size(x)) for x in parameters])
        return float(exact.sf(exact.isf("1e-9")).digits(9)), *parameters

    def beside_a_step(d: Draws, side: int) -> Arguments:
        """q is a relative 1e-10 from a step, which is a hundred times the default tolerance."""
        q, *parameters = ordinary(d)
        exact, level = distribution(*[mpq(size(x)) for x in parameters]), mpq(size(q))
        step = exact.sf(exact.isf(level)) if upper else exact.cdf(exact.ppf(level))
        return float(f"{float(step) * (1 + side * 1e-10):.13g}"), *parameters

    def large(d: Draws) -> Arguments:
        q, r = ordinary(d)[:2]
        return (q, r, *near(2, 1e3, 1e9, 3)(d)) if mixed else (q, *_nb_near_poisson(d)[1:])

    steps = [2.0**-n if upper else 1 - 2.0**-n for n in (1, 2, 4, 7)]
    geometric = (1, 1, 1) if mixed else (1, 0.5)
    faint = [(0.7 if upper else 0.3, *x) for x in (_BNB_FAINT if mixed else _NB_FAINT)]
    deep = (1146, 3000, 3000) if mixed else (583, 0.3)  # P(0) is about 1e-305
    return [
        Kind("ordinary", 30, ordinary),
        Kind("edge", 0, None, [(0.5, 2, 3, 1e-10) if mixed else (0.5, 2.5, 1.0)]),
        Kind("on-a-step", 0, None, [(q, *geometric) for q in steps]),
        Kind("real-r", 6, lambda d: ordinary(d, 0.5)),
        Kind("upper-tail", 10, lambda d: tail(d, far_side=True)),
        Kind("lower-tail", 8, lambda d: tail(d, far_side=False)),
        *[Kind("near-a-step", 16, near_a_step)] * upper,
        Kind("large-shapes" if mixed else "large-r", 6, large),
        Kind("below-a-step", 6, lambda d: beside_a_step(d, -1)),
        Kind("above-a-step", 6, lambda d: beside_a_step(d, 1)),
        Kind("subnormal-start", 0, None, faint),
        Kind(
            "exponents",
            0,
            None,
            [] if upper else [(float(f"1e-{n}"), *deep) for n in range(30, 301, 30)],
        ),
    ]


def _of_method(mixed: bool, method: str) -> list[Kind]:
    if method in MOMENTS:
        return (bnb_moments if mixed else nb_moments)(MOMENTS[method])
    if method in QUANTILES:
        return quantiles(mixed=mixed, upper=method == "isf")
    return BNB if mixed else NB


# By the prefix of the targets. They take the place of the cases drawn from the family's domains.
BY_FAMILY = {"nb": partial(_of_method, False), "bnb": partial(_of_method, True)}
