"""The default cases of each target. A change here changes users' tables: only add at the end.

No count passes 2,000, but for one of 100,000, and no quantile passes 10,000, so that code which
loops over k soon ends.
"""

from __future__ import annotations

from collections.abc import Callable

from gmpy2 import mpq

from exactstat.verification.cases import Arguments, Draws, Kind
from exactstat.verification.references import distribution

Range = tuple[float, float]
Draw = Callable[[Draws], Arguments]


def _shapes(*ranges: Range, less: int = 0) -> Draw:
    return lambda d: tuple([d.shape(*span, less) for span in ranges])


def _near(count: int, low: float, high: float, spread: float = 1.2, less: int = 0) -> Draw:
    """Shapes of about one size."""

    def draw(d: Draws) -> Arguments:
        centre = d.real(low, high)
        return _shapes(*[(centre, spread * centre)] * count, less=less)(d)

    return draw


def _rare_events(d: Draws) -> Arguments:
    trials = d.real(1e3, 1e5)
    return _shapes(*[(20, 80), (trials, 1.1 * trials)] * 2)(d)


KINV = [
    Kind("ordinary", 30, _shapes(*[(1, 8)] * 4, less=1), [(2, 3, 4, 5), (1.5, 2.5, 0.5, 3.25)]),
    Kind(
        "edge",
        6,
        lambda d: tuple([round(d.real(0.001, 0.9) - 1, 12) for _ in range(4)]),
        [(0, 0, 0, 0), (0, -1, -1, 0), (2, -1.5, 1, 3), (1, 2, -2, 1), (-0.5, -0.5, -0.5, -0.5)],
    ),
    Kind("alternating", 20, _near(4, 5, 40, 1.5), [(n, n, n, n) for n in (10, 20, 30, 40)]),
    Kind("slow-series", 0, None, [(x, x, x, x) for x in (10.5, 20.5, 30.5)]),
    Kind("overflow", 10, _near(4, 50, 200)),
    Kind("narrow-peak", 8, _rare_events, [(40, 99960, 50, 99950)]),
    Kind("lopsided", 10, _shapes((20, 200), (1, 4), (1, 4), (20, 200))),
    Kind("underflow", 4, _near(4, 300, 1000), [(599, 599, 599, 599), (258, 258, 258, 258)]),
]

PROB_LESS = [
    Kind("ordinary", 30, _shapes(*[(1, 15)] * 4), [(2, 3, 3, 2)]),
    Kind(
        "edge",
        6,
        lambda d: d.several(4, lambda: d.real(0.001, 0.9)),
        [(1, 2, 5, 7), (1, 1, 1, 1), (0.5, 0.5, 1.5, 0.5), (1, 1001, 2, 1000)],
    ),
    Kind("narrow-peak", 12, _rare_events, [(41, 99961, 51, 99951)]),
    Kind("overflow", 12, _near(4, 50, 2000)),
    Kind("lower-tail", 16, _shapes((10, 100), (1, 5), (1, 5), (10, 100))),
    Kind("far-lower-tail", 6, _shapes((150, 550), (1, 5), (1, 5), (150, 550))),
    Kind("upper-tail", 6, _shapes((1, 5), (10, 100), (10, 100), (1, 5))),
    Kind("underflow", 4, _shapes((700, 2000), (1, 5), (1, 5), (700, 2000))),
]


def _arms(count: Range, alpha: Range, beta: Range) -> Draw:
    def draw(d: Draws) -> Arguments:
        arms = d.whole(*count)
        return d.several(arms, lambda: d.shape(*alpha)), d.several(arms, lambda: d.shape(*beta))

    return draw


def _one_far_behind(d: Draws) -> Arguments:
    few, many = (1, 5), (15, 60)
    return tuple(
        [tuple([d.shape(*x) for x in arms]) for arms in ((few, many, many), (many, few, few))]
    )


PROB_BEST = [
    Kind("ordinary", 20, _arms((2, 4), (1, 12), (1, 12)), [((1, 3, 5), (2, 4, 6))]),
    Kind(
        "edge",
        0,
        None,
        [((1, 5), (2, 7)), ((1, 1, 1), (1, 1, 1)), ((0.5, 1.5, 2.5), (10.5, 9.5, 8.5))],
    ),
    Kind("narrow-peak", 6, _arms((2, 3), (30, 60), (1e4, 1.1e4)), [((41, 51), (99961, 99951))]),
    Kind("overflow", 4, _arms((2, 3), (100, 130), (100, 130))),
    Kind("lower-tail", 8, _one_far_behind),
    Kind("many-arms", 2, _arms((6, 8), (2, 12), (10, 30))),
]


def _samples(count: Range, first: Range, second: Range, t: Range) -> Draw:
    def draw(d: Draws) -> Arguments:
        shorter = d.several(d.whole(*count), lambda: d.shape(*first))
        return shorter, d.several(d.whole(*count), lambda: d.shape(*second)), d.shape(*t)

    return draw


POINTWISE_CDF = [
    Kind("ordinary", 20, _samples((2, 7), (1, 20), (2, 30), (3, 15))),
    Kind(
        "edge",
        0,
        None,
        [((), (), 1), ((1,), (2,), 1), ((1,), (2,), 2), ((3, 4), (5,), 1), ((2, 2), (2,), 2)],
    ),
    Kind(
        "ties", 8, lambda d: (*[d.several(6, lambda: d.whole(1, 4)) for _ in "xy"], d.whole(1, 3))
    ),
    Kind("alternating", 10, _samples((15, 80), (1, 20), (2, 30), (4, 12))),
    Kind("wrong-order", 4, _samples((20, 60), (8, 30), (1, 10), (8, 10))),
    Kind("underflow", 2, _samples((600, 700), (1, 20), (1, 25), (4, 5))),
]


def _bnb(k: Range, r: Range, alpha: Range, beta: Range) -> Draw:
    return lambda d: (d.whole(*k), d.whole(*r), d.shape(*alpha), d.shape(*beta))


def _nb(k: Range, r: Range, p: Range) -> Draw:
    return lambda d: (d.whole(*k), d.whole(*r), d.real(*p))


def _nb_peak(d: Draws) -> Arguments:
    mean, p = d.whole(100, 1500), d.real(0.2, 0.9)
    return mean + d.whole(0, 30), round(mean * p / (1 - p)), p


def _nb_near_poisson(d: Draws) -> Arguments:
    places = d.whole(3, 9)
    return d.whole(0, 20), 10**places, round(1 - d.whole(1, 9) / 10**places, places)


BNB = [
    Kind("ordinary", 30, _bnb((1, 30), (1, 8), (0.5, 12), (0.5, 12))),
    Kind(
        "edge",
        4,
        lambda d: (d.whole(0, 5), d.whole(1, 5), d.real(1e-8, 0.1), d.real(1e-8, 0.1)),
        [(0, 1, 1, 1), (0, 3, 2, 3), (0, 1, 1, 1e-10), (3, 2, 1e-10, 1)],
    ),
    Kind("real-r", 8, lambda d: (d.whole(0, 20), d.whole(0, 8) + 0.5, *_near(2, 1, 6, 3)(d))),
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
    Kind("narrow-peak", 6, lambda d: (n := d.whole(100, 1500), n, *_near(2, 500, 5000, 1.05)(d))),
    Kind("underflow", 4, _bnb((0, 5), (800, 2000), (1, 5), (800, 2000))),
    Kind("underflow-above", 4, _bnb((1000, 2000), (1, 5), (800, 2000), (1, 5))),
    Kind(
        "large-shapes",
        14,
        lambda d: (d.whole(0, 10), d.whole(1, 5), *_near(2, 1e3, 1e14, 3)(d)),
        [(2, 3, 1e15, 1e15)],
    ),
    Kind("large-r", 6, _bnb((0, 10), (1e3, 1e6), (2, 8), (2, 20)), [(5, 5_000_000, 5, 20)]),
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
]

BNB_MOMENTS = [
    Kind("ordinary", 30, lambda d: (d.whole(1, 10), d.shape(5, 30), d.shape(0.5, 20)), [(1, 4, 6)]),
    Kind("edge", 4, lambda d: (d.whole(1, 5), d.shape(5, 10), d.real(1e-10, 1e-2))),
    Kind("real-r", 8, lambda d: (d.whole(0, 8) + 0.5, d.shape(5, 30), d.shape(0.5, 20))),
    Kind("large-shapes", 12, lambda d: (d.whole(1, 5), *_near(2, 1e3, 1e14, 3)(d))),
    Kind("large-r", 12, lambda d: (n := d.whole(1e3, 1e9), *_near(2, n, 2 * n, 3)(d))),
]


def bnb_moments(order: int) -> list[Kind]:
    """The moment is finite for α above its order."""
    alphas = [order + 1, order + 0.5, order + 2**-20, order, order - 0.25, order - 0.5]
    edge: list[Arguments] = [(r, alpha, r) for alpha in alphas for r in (1, 3)]
    return [*BNB_MOMENTS, Kind("existence", 0, None, edge)]


NB_MOMENTS = [
    Kind("ordinary", 30, lambda d: (d.whole(1, 20), d.real(0.05, 0.9)), [(3, 0.25)]),
    Kind("edge", 6, lambda d: (d.whole(1, 5), round(1 - d.real(1e-6, 1e-2), 12)), [(2.5, 1.0)]),
    Kind("real-r", 8, lambda d: (d.whole(0, 8) + 0.5, d.real(0.05, 0.9))),
    Kind("small-p", 8, lambda d: (d.whole(1, 5), d.real(1e-18, 1e-3)), [(1, 1e-200)]),
    Kind("large-r", 14, lambda d: (d.whole(1e3, 1e9), d.real(0.05, 0.9))),
]


def quantiles(*, mixed: bool, upper: bool) -> list[Kind]:
    """q is never 0, where libraries differ, and no upper tail is below 1e-11.

    Beyond that, a loop that waits for the cdf to reach 1 - q may never end.
    """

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
        exact = distribution(*map(mpq, parameters))
        return float(exact.sf(exact.isf("1e-9")).digits(9)), *parameters

    def large(d: Draws) -> Arguments:
        q, r = ordinary(d)[:2]
        return (q, r, *_near(2, 1e3, 1e9, 3)(d)) if mixed else (q, *_nb_near_poisson(d)[1:])

    steps = [2.0**-n if upper else 1 - 2.0**-n for n in (1, 2, 4, 7)]
    geometric = (1, 1, 1) if mixed else (1, 0.5)
    return [
        Kind("ordinary", 30, ordinary),
        Kind("edge", 0, None, [(0.5, 2, 3, 1e-10) if mixed else (0.5, 2.5, 1.0)]),
        Kind("on-a-step", 0, None, [(q, *geometric) for q in steps]),
        Kind("real-r", 6, lambda d: ordinary(d, 0.5)),
        Kind("upper-tail", 10, lambda d: tail(d, far_side=True)),
        Kind("lower-tail", 8, lambda d: tail(d, far_side=False)),
        *[Kind("near-a-step", 16, near_a_step)] * upper,
        Kind("large-shapes" if mixed else "large-r", 6, large),
    ]


def _waits(count: Range, longest: float, orders: Range, r: Range = (1, 1)) -> Draw:
    def draw(d: Draws) -> Arguments:
        least = d.whole(*r)
        values = d.several(d.whole(*count), lambda: least + d.whole(0, longest))
        return values, least, least + d.whole(*orders)

    return draw


MIXING_MOMENT = [
    Kind("ordinary", 24, _waits((5, 25), 8, (0, 6), (1, 3))),
    Kind("edge", 0, None, [((1,), 1, 1), ((2,), 1, 2), ((3, 3), 3, 3), ((4, 9), 1, 2)]),
    Kind("past-the-data", 12, _waits((3, 15), 4, (6, 20), (1, 3))),
    Kind("alternating", 12, _waits((20, 40), 60, (20, 80))),
    Kind(
        "cancelling",
        0,
        None,
        [((*range(1, n + 1), 1), 1, n) for n in (7, 13, 21, 27, 35, 43, 49, 55, 63)],
    ),
    Kind("overflow", 6, _waits((5, 15), 150, (180, 400), (1, 3))),
]


def _feller(count: Range, longest: float, orders: Range) -> Draw:
    # θ is a multiple of 1/16, so that ⌊mθ⌋ is the same for the double and for its decimal.
    return lambda d: (
        d.several(d.whole(*count), lambda: d.whole(1, longest)),
        (1 + int(15 * d.uniform())) / 16,
        d.whole(*orders),
    )


MIXING_CDF = [
    Kind("ordinary", 24, _feller((5, 25), 12, (2, 8))),
    Kind("edge", 0, None, [((1, 2, 7), 0.0, 4), ((1, 2, 7), 1.0, 4), ((1,), 0.5, 1)]),
    Kind("past-the-data", 8, _feller((3, 15), 6, (7, 14))),
    Kind("alternating", 20, _feller((15, 40), 60, (12, 60))),
]
