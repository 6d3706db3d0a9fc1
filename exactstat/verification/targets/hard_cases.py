"""Hard cases from the declared domains, for a target that has none chosen by hand.

Each argument is drawn from its ordinary range or from one of its extreme regimes, alone and in
pairs. A draw is dropped if the core refuses it, so a constraint between arguments needs no word.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import combinations, product
from typing import Any

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, TooLarge, Undecided
from exactstat.arith.limits import Limits, limits
from exactstat.arith.reading.domains import Domain
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.verification.cases import LONGEST_LOOP, Draws, Kind, Number, tidied
from exactstat.verification.target import Formula, as_truth, listed
from exactstat.verification.targets.methods import MOMENTS, QUANTILES

Draw = Callable[[Draws], float]
Numbers = tuple[Number, ...]
Domains = Mapping[str, Domain | None]

# A case must have its reference within these limits, whatever those of the user are.
_QUICK = Limits(terms=30_000, guard_digits=1000, fraction_digits=20_000)._asdict()
_REFUSED = (DomainError, TooLarge, Undecided)
_DIGITS = 22
_TRIES = 6
# About how many cases have no argument in an extreme regime, how many one, and how many two.
_ORDINARY, _SINGLES, _PAIRS = 24, 24, 24
# The probability beyond a point, and whether that is above it.
_TAILS = {
    "lower-tail": (1e-20, 1e-3, False),
    "upper-tail": (1e-20, 1e-3, True),
    "far-lower-tail": (1e-307, 1e-20, False),
    "far-upper-tail": (1e-307, 1e-20, True),
}
# Below this q, a loop that waits for the cdf to reach 1 - q may never end.
_LEAST_UPPER_LEVEL = 1e-11


def _sign(d: Draws) -> int:
    return 1 if d.uniform() < 0.5 else -1


def _inward(domain: Domain, low: float, high: float, d: Draws) -> float:
    """A number whose distance from the domain's end, or else from 0, is between these two."""
    gap = (
        d.whole(low, high)
        if domain.whole
        else d.shape(low, high)
        if low > 0.1
        else d.real(low, high)
    )
    if domain.low is not None:
        return domain.low + gap
    return _sign(d) * gap if domain.high is None else domain.high - gap


def _ordinary(domain: Domain, d: Draws) -> float:
    if domain.low is None or domain.high is None:
        return _inward(domain, 2, 40, d) if domain.whole else _inward(domain, 0.5, 10, d)
    x = domain.low + (domain.high - domain.low) * (0.05 + 0.9 * d.uniform())
    return round(x, 0 if domain.whole else 3)


def _beside(centre: int, side: int, d: Draws) -> float:
    """With a side of 0, on either side."""
    gap = (side or _sign(d)) * d.real(1e-12, 1e-2)
    return round(centre + gap, 14) if centre else gap


def _constant(x: int, d: Draws) -> int:
    return x


def _regimes(domain: Domain, *, alone: bool, whole_range: bool) -> Iterator[tuple[str, Draw]]:
    """The extreme regimes. With `whole_range`, they reach nearly to the ends of the doubles."""
    ends = (domain.low, 1, domain.open_low), (domain.high, -1, domain.open_high)
    edges = [edge for edge in ends if edge[0] is not None] or [(0, 0, not domain.poles)]
    for end, side, is_open in edges:
        assert end is not None
        if domain.whole:
            yield f"near-{end}", partial(_constant, end + (side or 1))
        else:
            yield f"near-{end}" if end else "tiny", partial(_beside, end, side)
        if alone and not is_open:
            yield f"at-{end}", partial(_constant, end)
        if alone and whole_range and not end and not domain.whole:
            yield "near-underflow", partial(_inward, domain, 1e-307, 1e-20)
    if domain.low is None or domain.high is None:
        yield "large", partial(_inward, domain, 20, 2000)
        yield "huge", partial(_inward, domain, 1e4, 1e9 if domain.whole else 1e15)
        if alone and not domain.whole:
            yield "near-1", partial(_beside, 1, 0)
        if alone and whole_range and not domain.whole:
            yield "near-overflow", partial(_inward, domain, 1e20, 1e300)
    if not domain.poles:
        yield "near-a-pole", lambda d: _beside(-d.whole(1, 100), 0, d)


def _settings(
    given: Domains, *, whole_range: bool = False
) -> Iterator[tuple[str, int, Callable[[Draws], Numbers]]]:
    """The name of each kind of case, how many it has, and what draws its arguments."""
    domains = {name: domain for name, domain in given.items() if domain}

    def extremes(name: str, alone: bool) -> list[tuple[str, str, Draw]]:
        regimes = _regimes(domains[name], alone=alone, whole_range=whole_range)
        return [(name, *regime) for regime in regimes]

    def draw(extreme: Mapping[str, Draw], d: Draws) -> Numbers:
        draws = (extreme.get(name, partial(_ordinary, x)) for name, x in domains.items())
        return tuple([tidied(x(d)) for x in draws])

    singles = [(x,) for name in domains for x in extremes(name, True)]
    pairs = [
        pair
        for names in combinations(domains, 2)
        for pair in product(*[extremes(name, False) for name in names])
    ]
    yield "ordinary", _ORDINARY, partial(draw, {})
    for group, total in (singles, _SINGLES), (pairs, _PAIRS):
        for chosen in group:
            label = "-".join(f"{name}-{regime}" for name, regime, _ in chosen)
            extreme = {name: regime for name, _, regime in chosen}
            yield label, max(total // len(group), 1), partial(draw, extreme)


def _kind(
    reference: Formula, name: str, count: int, draw: Callable[[Draws], Numbers | None]
) -> Kind:
    def with_a_quick_reference(d: Draws) -> Numbers | None:
        for _ in range(_TRIES):
            with suppress(*_REFUSED), limits(**_QUICK):
                if (arguments := draw(d)) is not None:
                    for value in listed(as_truth(reference(*map(mpq, arguments)))):
                        value.digits(_DIGITS)
                    return arguments
        return None

    return Kind(name, count, with_a_quick_reference)


def of_function(domains: Domains, reference: Formula) -> list[Kind]:
    return [_kind(reference, *setting) for setting in _settings(domains, whole_range=True)]


@lru_cache(4096)  # the methods of a family share their points
def _quantile(build: Formula, parameters: Numbers, level: float, upper: bool) -> Number | None:
    """As an int or a double. It is None if it is costly, or rounds to an end of the support."""
    law = build(*map(mpq, parameters))
    with suppress(TooLarge, Undecided):
        x = float((law.isf if upper else law.ppf)(mpq(level)))
        if isinstance(law, DiscreteDistribution):
            return tidied(x) if abs(x) < 2**53 else None
        low, high = map(float, law._support())
        return x if low < x < high else None
    return None


def _level(tail: str | None, d: Draws) -> tuple[float, bool]:
    """In that tail, or for any other name in the bulk. With None, in any of these."""
    if tail is None:
        tail = ["", "", *_TAILS][int(6 * d.uniform())]
    if tail not in _TAILS:
        return round(0.01 + 0.49 * d.uniform(), 3), d.uniform() < 0.5
    low, high, upper = _TAILS[tail]
    return d.real(low, high), upper


def _at_a_level(
    build: Formula, method: str, tail: str | None, draw: Callable[[Draws], Numbers], d: Draws
) -> Numbers | None:
    """Parameters, with a quantile of their law as the point, or with its level as q.

    Where the quantile is costly or no double, the mean stands in for it as a point.
    """
    parameters, (level, upper) = draw(d), _level(tail, d)
    law, x = build(*map(mpq, parameters)), _quantile(build, parameters, level, upper)
    discrete = isinstance(law, DiscreteDistribution)
    if x is None and method not in QUANTILES and math.isfinite(mean := float(law.mean())):
        x = tidied(round(mean)) if discrete else mean
    if x is None or (discrete and abs(x) > LONGEST_LOOP and "pmf" not in method):
        return None
    if method not in QUANTILES:
        # At the last point a tail is 0 or 1, which is an edge and no tail.
        return x - (discrete and "pmf" not in method and x == law._support()[1]), *parameters
    if upper != (method == "isf") and level < _LEAST_UPPER_LEVEL:
        return None
    # Code that adds up the masses would never end from a first one of 0.
    if discrete and (
        (upper and level < _LEAST_UPPER_LEVEL) or not float(law.pmf(law._support()[0]))
    ):
        return None
    return level if upper == (method == "isf") else round(1 - level, 14), *parameters


def _at_an_end(build: Formula, draw: Callable[[Draws], Numbers], d: Draws) -> Numbers | None:
    parameters = draw(d)
    end = float(build(*map(mpq, parameters))._support()[d.uniform() < 0.5])
    return (tidied(end), *parameters) if math.isfinite(end) else None


def _one_of(draws: Sequence[Callable[[Draws], Numbers]], d: Draws) -> Numbers:
    return draws[int(len(draws) * d.uniform())](d)


def of_method(domains: Domains, build: Formula, method: str, reference: Formula) -> list[Kind]:
    settings: list[Any] = list(_settings(domains))
    if method not in MOMENTS:
        at, (_, count, ordinary) = partial(_at_a_level, build, method), settings[0]
        # An ordinary law on a finite support has no far tail.
        wide = [
            ordinary,
            *[draw for name, _, draw in settings if name.partition("-")[2] == "large"],
        ]
        settings = [
            ("ordinary", count, partial(at, "", ordinary)),
            *[("edge", 4, partial(_at_an_end, build, ordinary))] * (method not in QUANTILES),
            *[(tail, 6, partial(at, tail, partial(_one_of, wide))) for tail in _TAILS],
            *[(name, count, partial(at, None, draw)) for name, count, draw in settings[1:]],
        ]
    return [_kind(reference, *setting) for setting in settings]
