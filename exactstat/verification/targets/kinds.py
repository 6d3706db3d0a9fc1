"""The cases that were chosen by hand. Users' tables depend on them, so only add at the end."""

from __future__ import annotations

from collections.abc import Callable

from exactstat.verification.cases import Arguments, Draws, Kind, tidied

Range = tuple[float, float]
Draw = Callable[[Draws], Arguments]


def _shapes(*ranges: Range, less: int = 0) -> Draw:
    return lambda d: tuple([d.shape(*span, less) for span in ranges])


def near(count: int, low: float, high: float, spread: float = 1.2, less: int = 0) -> Draw:
    """Shapes of about one size."""

    def draw(d: Draws) -> Arguments:
        centre = d.real(low, high)
        return _shapes(*[(centre, spread * centre)] * count, less=less)(d)

    return draw


def ladder(name: str, case: Callable[[int], Arguments], *rungs: int) -> Kind:
    """Results near 10^-n, for n = 15, 30, 36, 42, 60, 90, …, 270, 295, 305 and 318.

    So each format has some in every part of its range, its last normal and subnormal ones included.
    """
    return Kind(name, 0, None, list(map(case, rungs)))


# For probabilities that fall as 4^-n.
RUNGS = (33, 59, 69, 80, 110, 161, 212, 262, 312, 363, 413, 463, 505, 521, 543)


def _rare_events(d: Draws) -> Arguments:
    trials = d.real(1e3, 1e5)
    return _shapes(*[(20, 80), (trials, 1.1 * trials)] * 2)(d)


KINV = [
    Kind("ordinary", 30, _shapes(*[(1, 8)] * 4, less=1), [(2, 3, 4, 5), (1.5, 2.5, 0.5, 3.25)]),
    Kind(
        "edge",
        6,
        lambda d: tuple([d.round(d.real(0.001, 0.9) - 1, 12) for _ in range(4)]),
        [(0, 0, 0, 0), (0, -1, -1, 0), (2, -1.5, 1, 3), (1, 2, -2, 1), (-0.5, -0.5, -0.5, -0.5)],
    ),
    Kind("alternating", 20, near(4, 5, 40, 1.5), [(n, n, n, n) for n in (10, 20, 30, 40)]),
    Kind("slow-series", 0, None, [(x, x, x, x) for x in (10.5, 20.5, 30.5)]),
    Kind("overflow", 10, near(4, 50, 200)),
    Kind("narrow-peak", 8, _rare_events, [(40, 99960, 50, 99950)]),
    Kind("lopsided", 10, _shapes((20, 200), (1, 4), (1, 4), (20, 200))),
    Kind("underflow", 4, near(4, 300, 1000), [(599, 599, 599, 599), (258, 258, 258, 258)]),
]


def _beside(*zeros: float) -> list[Kind]:
    gaps = [side * 1.3 * float(f"1e-{n}") for n in (3, 6, 9, 12, 15) for side in (-1, 1)]
    return [Kind("zero", 0, None, [(tidied(x + gap),) for x in zeros for gap in (0, *gaps)])]


# By the name of a target of one argument. A zero is given by the double nearest to it.
ZEROS = {"gammaln": _beside(1, 2), "digamma": _beside(1.4616321449683622, -0.5040830082644554)}

PROB_LESS = [
    Kind("ordinary", 30, _shapes(*[(1, 15)] * 4), [(2, 3, 3, 2)]),
    Kind(
        "edge",
        6,
        lambda d: d.several(4, lambda: d.real(0.001, 0.9)),
        [(1, 2, 5, 7), (1, 1, 1, 1), (0.5, 0.5, 1.5, 0.5), (1, 1001, 2, 1000)],
    ),
    Kind("narrow-peak", 12, _rare_events, [(41, 99961, 51, 99951)]),
    Kind("overflow", 12, near(4, 50, 2000)),
    Kind("lower-tail", 16, _shapes((10, 100), (1, 5), (1, 5), (10, 100))),
    Kind("far-lower-tail", 6, _shapes((150, 550), (1, 5), (1, 5), (150, 550))),
    Kind("upper-tail", 6, _shapes((1, 5), (10, 100), (10, 100), (1, 5))),
    Kind("underflow", 4, _shapes((700, 2000), (1, 5), (1, 5), (700, 2000))),
    ladder("exponents", lambda n: (n, 2, 3, n), *RUNGS),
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
    ladder("exponents", lambda n: ((2, n), (n, 3)), *RUNGS),
    *[
        Kind(
            name,
            0,
            None,
            [((x, 2), (3, 4)), ((3, 2), (x, 4)), ((x, 2 * x), (3, 4)), ((3, 2), (x, 2 * x))],
        )
        for name, x in (("tiny-shapes", 1e-10), ("huge-shapes", 1e10))
    ],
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
    # In single precision, or under a tolerance for ties, these times would be equal.
    Kind(
        "near-ties",
        0,
        None,
        [((x, 3 * x), (x * (1 + 2**-40), 2 * x), x) for x in (1e-200, 1, 1e200)],
    ),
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
    Kind("huge-wait", 0, None, [((1, 2, 10**9), 1, 3), ((10**9, 10**9 + 1), 10**9, 10**9 + 2)]),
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
    Kind("near-an-edge", 0, None, [((1, 2, 7), x, 4) for x in (1e-10, 1 - 1e-10)]),
    Kind("huge-wait", 0, None, [((1, 2, 10**9), 0.5, 4)]),
]
