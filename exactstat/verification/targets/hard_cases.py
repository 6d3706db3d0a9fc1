"""Hard cases from the declared domains.

Some are drawn by the `recipes`. The others are corners, where one or two parameters are 1e-10, 1e10
or the like. A case is dropped if the core refuses it, so a constraint between arguments needs no
word.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import combinations, product
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, TooLarge, Undecided
from exactstat.arith.reading.domains import Domain
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.verification.cases import LONGEST_LOOP, Draws, Kind, Number, mapped, tidied
from exactstat.verification.target import Formula, quick_limits, quick_truth
from exactstat.verification.targets.methods import QUANTILES, methods
from exactstat.verification.targets.recipes import (
    GUESSES,
    PLACES,
    Guess,
    Numbers,
    Recipe,
    Regimes,
    crossed,
    placed,
    recipes,
)

Domains = Mapping[str, Domain | None]
Draw = Callable[[Draws], Numbers | None]

_TRIES = 6
_HALF_THE_LEAST, _OVERFLOW = mpq(1, 2**1075), mpq(2**1024)
_DECADES = [float(f"2.7e{n}") for n in range(-16, 17, 2)]
_TAILS = [place for place in PLACES if place != "ordinary"]
# Below this q, a loop that waits for the cdf to reach 1 - q may never end.
_LEAST_UPPER_LEVEL = 1e-11
# For these methods, common code loops over the whole support or population, or waits for a cdf
# that huge shapes have spoiled. At a parameter of 1e9, SciPy 1.17 takes minutes or gigabytes.
_AS_LONG_AS_THE_LAW = {"hypergeom": methods(discrete=True), "betabinom": QUANTILES, "bnb": ["isf"]}
_LARGEST_LAW = 10**8


def is_quick(reference: Formula, arguments: Sequence[Any]) -> bool:
    return quick_truth(lambda: reference(*[mapped(mpq, x) for x in arguments])) is not None


def _kind(
    admits: Callable[[Numbers], bool], name: str, count: int, draw: Draw, tries: int = _TRIES
) -> Kind:
    def admitted(d: Draws) -> Numbers | None:
        for _ in range(tries):
            with suppress(DomainError, TooLarge, Undecided), quick_limits():
                if (arguments := draw(d)) is not None and admits(arguments):
                    return arguments
        return None

    return Kind(name, count, admitted, unchecked=draw)


def of_function(domains: Domains, reference: Formula, whole_range: bool = True) -> list[Kind]:
    admits = partial(is_quick, reference)
    return [_kind(admits, *x[:2], x.draw) for x in recipes(domains, whole_range=whole_range)]


def _corner_values(domain: Domain, place: int) -> Regimes:
    low, high = domain.low, domain.high
    paired: list[tuple[str, float]]
    if domain.whole:
        paired = [("near-0", (low or 0) + 1), ("huge", 10**9)]
        return Regimes(30 // (place + 1), [*paired, ("large", 1900), ("huge", 10**10)], paired)
    if low is None:  # a logarithm, as a rule: e^40 absorbs 1, and e^750 overflows
        paired = [("large", -40), ("huge", 750)]
        return Regimes(0.5, [("tiny", 1e-10), ("large", 40), ("huge", -750), *paired], paired)
    label = f"near-{low}" if low else "tiny"
    paired, alone = [(label, low + 1e-10)], [(label, low + 1e-20)] * (not low)
    if high is None:
        paired += [(f"at-{low + 1}", low + 1), ("huge", 1e10)]
        alone += [("large", 1700), ("huge", 1e20)]
    else:
        paired.append((f"near-{high}", high - 1e-10))
        alone.append((f"near-{high}", high - 2**-53))
    ordinary = (3, 2.5, 5, 4)[place % 4] if high is None else (low + high) / 2
    return Regimes(ordinary, paired + alone, paired)


def corners(domains: Domains) -> list[tuple[str, Numbers]]:
    """Each parameter tiny, huge and beside each edge, alone and in pairs. The first is ordinary."""
    values = {name: _corner_values(x, i) for i, (name, x) in enumerate(domains.items()) if x}
    return [(kind, tuple(map(tidied, row))) for kind, _, row in crossed(values)]


def _decades(domains: Domains) -> Iterator[tuple[str, Numbers]]:
    """Code that switches to a series is often wrong only within a decade or two of the switch."""
    _, ordinary = corners(domains)[0]
    for i, (name, domain) in enumerate(domains.items()):
        for x in _DECADES if domain else ():
            if domain and domain.holds(mpq(y := (domain.low or 0) + x)):
                yield f"{name}-decades", (*ordinary[:i], tidied(y), *ordinary[i + 1 :])


def _vast_pairs(domains: Domains) -> Iterator[tuple[str, Numbers]]:
    """A product of two of these leaves the doubles, where the result need not."""
    _, ordinary = corners(domains)[0]
    free = [name for name, x in domains.items() if x and x.low == 0 and not x.whole]
    for pair, size in product(combinations(free, 2), (1e-170, 1e160)):
        given = dict(zip(pair, (size, 2 * size), strict=True))
        row = [given.get(name, x) for name, x in zip(domains, ordinary, strict=True)]
        yield "-".join([*pair, "vast" if size > 1 else "minute"]), tuple(row)


def at_corners(domains: Domains, reference: Formula) -> list[Kind]:
    rows = [*corners(domains)[1:], *_decades(domains), *_vast_pairs(domains)]
    return [Kind(kind, 0, None, filter(partial(is_quick, reference), [row])) for kind, row in rows]


def _rounds_to_an_end(law: Any, level: mpq, upper: bool) -> bool:
    """Whether a quantile does, for an end that is 0, 1 or infinite. Two tails settle that."""
    low, high = law._support()
    first = _HALF_THE_LEAST if low == 0 else -_OVERFLOW
    last = 1 - mpq(1, 2**54) if high == 1 else _OVERFLOW
    below, above = (1 - level, level) if upper else (level, 1 - level)
    with suppress(TooLarge, Undecided):
        return bool(law.cdf(first) > below or law.sf(last) > above)
    return False


@lru_cache(4096)  # the methods of a family share their points
def _quantile(build: Formula, parameters: Numbers, level: float, upper: bool) -> Number | None:
    """As an int or a double. It is None if it is costly, or rounds to an end of the support."""
    law = build(*map(mpq, parameters))
    discrete = isinstance(law, DiscreteDistribution)
    if not discrete and _rounds_to_an_end(law, mpq(level), upper):
        return None
    with suppress(TooLarge, Undecided):
        x = float((law.isf if upper else law.ppf)(mpq(level)))
        if discrete:
            return tidied(x) if abs(x) < 2**53 else None
        low, high = map(float, law._support())
        return x if low < x < high else None
    return None


def _level(tail: str | None, d: Draws) -> tuple[float, bool]:
    """In that tail, or for any other name in the bulk. With None, in any of these."""
    if tail is None:
        tail = d.choice(["", "", *_TAILS])
    if tail not in _TAILS:
        return round(0.01 + 0.49 * d.uniform(), 3), d.uniform() < 0.5
    return PLACES[tail][1].draw(d), "upper" in tail


class OfMethod(NamedTuple):
    """The cases of one method of a family, which takes a point or a level q."""

    prefix: str
    parameters: Domains
    build: Formula
    method: str
    reference: Formula
    discrete: bool

    def _law(self, parameters: Numbers) -> Any:
        return self.build(*map(mpq, parameters))

    def _guess(self, *parameters: Number) -> Guess:
        if self.prefix in GUESSES:
            return GUESSES[self.prefix](*parameters)
        law = self._law(parameters)
        low, high = map(float, law._support())
        if self.discrete:
            return Guess("count", max(low, min(high, 0)) + 3, 9, low, high)
        return Guess("sinh" if low < 0 else "odds" if high == 1 else "log", 1, 1)

    def _is_long(self, arguments: Numbers) -> bool:
        """Whether code that adds up the masses would not soon end."""
        is_looped = self.method in _AS_LONG_AS_THE_LAW.get(self.prefix, ())
        if is_looped and max(arguments) > _LARGEST_LAW:
            return True
        if not self.discrete or "pmf" in self.method:
            return False
        if self.method not in QUANTILES:
            return abs(arguments[0]) > LONGEST_LOOP
        q, law = arguments[0], self._law(arguments[1:])
        if (q if self.method == "isf" else 1 - q) < _LEAST_UPPER_LEVEL:
            return True
        # A sum that starts from a mass of 0 never rises.
        if not float(law.pmf(first := law._support()[0])) or abs(first) > LONGEST_LOOP:
            return True
        return bool(law.sf(LONGEST_LOOP) > (mpq(q) if self.method == "isf" else 1 - mpq(q)))

    def _admits(self, arguments: Numbers, long: bool = False) -> bool:
        with suppress(DomainError, TooLarge, Undecided), quick_limits():
            if self._is_long(arguments) != long:
                return False
            if self.method in QUANTILES and not self.discrete and 0 < arguments[0] < 1:
                law = self._law(arguments[1:])
                if _rounds_to_an_end(law, mpq(arguments[0]), self.method == "isf"):
                    return False
            return is_quick(self.reference, arguments)
        return False

    def _at_a_level(self, tail: str | None, among: Sequence[Recipe], d: Draws) -> Numbers | None:
        """Parameters, with a quantile of their law as the point, or with its level as q.

        Where the quantile is costly or no double, the mean stands in for it as a point.
        """
        method, discrete = self.method, self.discrete
        parameters = (d.choice(among) if tail else among[0]).draw(d)
        level, upper = _level(tail, d)
        law, x = self._law(parameters), _quantile(self.build, parameters, level, upper)
        if x is None and method not in QUANTILES and math.isfinite(mean := float(law.mean())):
            x = tidied(round(mean)) if discrete else mean
        if x is None or (discrete and abs(x) > LONGEST_LOOP and "pmf" not in method):
            return None
        if method not in QUANTILES:
            # At the last point a tail is 0 or 1, which is an edge and no tail.
            return x - (discrete and "pmf" not in method and x == law._support()[1]), *parameters
        if level < _LEAST_UPPER_LEVEL and (upper != (method == "isf") or (discrete and upper)):
            return None
        if discrete and not float(law.pmf(law._support()[0])):
            return None
        return level if upper == (method == "isf") else round(1 - level, 14), *parameters

    def _at_an_end(self, recipe: Recipe, d: Draws) -> Numbers | None:
        parameters = recipe.draw(d)
        end = float(self._law(parameters)._support()[d.uniform() < 0.5])
        return (tidied(end), *parameters) if math.isfinite(end) else None

    def at_quantiles(self) -> list[Kind]:
        ordinary, *extreme = recipes(self.parameters)
        # An ordinary law on a finite support has no far tail.
        wide = [ordinary, *[x for x in extreme if x.kind.partition("-")[2] == "large"]]
        settings: list[tuple[str, int, Draw]] = [
            (ordinary.kind, ordinary.drawn, partial(self._at_a_level, "", [ordinary])),
            *[("edge", 4, partial(self._at_an_end, ordinary))] * (self.method not in QUANTILES),
            *[(tail, 6, partial(self._at_a_level, tail, wide)) for tail in _TAILS],
            *[(x.kind, x.drawn, partial(self._at_a_level, None, [x])) for x in extreme],
        ]
        return [_kind(partial(is_quick, self.reference), *setting) for setting in settings]

    def _far_points(self, ordinary: Numbers) -> Sequence[float]:
        if self.method in QUANTILES:
            levels = [1e-300, 1e-10, 1 - 1e-10]
            return levels if self.discrete else [*levels, 0, 1, 0.5 - 1.3e-6, 0.5 + 1.3e-12]
        guess = self._guess(*ordinary)
        if self.discrete:
            return [x for x in (10**4, 10**6, 10**10) if x < guess.last]
        sizes = [1e-300, 1e-100, *_DECADES, 1e100, 1e150, 1e200]
        if guess.link == "odds":
            return [*[x for x in sizes if x < 1], 1 - 1e-5, 1 - 1e-10, 1 - 2**-53]
        return sizes + [-x for x in sizes if guess.link == "sinh"]

    def _points(self, parameters: Numbers, is_corner: bool) -> Sequence[float]:
        if self.method in QUANTILES:
            return [0.3, 1e-10][: is_corner * (1 + self.discrete)]
        guess = self._guess(*parameters)
        point = partial(guess.point, d=Draws(""))
        if not is_corner:
            return [point(1.5)]
        if not self.discrete:
            return [0.75, point(0.5), point(-5)]
        first = [x for x in (guess.first, guess.first + 1) if x <= guess.last]
        return [*first, point(0), point(5)]

    def at_corners(self, long: bool = False) -> list[Kind]:
        """With `long`, those that are otherwise left out for the sake of code that loops."""

        def kind(name: str, row: Numbers, points: Callable[[Numbers], Sequence[float]]) -> Kind:
            cases = []
            with suppress(DomainError):  # the parameters may break a constraint between them
                cases = [(x, *row) for x in dict.fromkeys(map(tidied, points(row)))]
            return Kind(name, 0, None, (x for x in cases if self._admits(x, long)))

        (_, ordinary), *extreme = corners(self.parameters)
        return [
            kind("far-point", ordinary, self._far_points),
            *[kind(*x, partial(self._points, is_corner=True)) for x in extreme],
            *[kind(*x, partial(self._points, is_corner=False)) for x in _decades(self.parameters)],
        ]

    def _placed(self, recipe: Recipe, d: Draws) -> Numbers:
        x, *parameters = placed(self._guess, self.method, recipe, d)
        if self.discrete and self.method.endswith(("cdf", "sf")) and self.method not in QUANTILES:
            x = d.where(abs(x) > LONGEST_LOOP, d.whole(0, LONGEST_LOOP), x)
        return x, *parameters

    def at_random(self) -> list[Kind]:
        ordinary, *extreme = recipes(self.parameters)
        every = [ordinary, *[Recipe(tail, 6, ordinary.spreads) for tail in _TAILS], *extreme]
        return [_kind(self._admits, *x[:2], partial(self._placed, x), 1) for x in every]
