"""How cases are drawn from domains, as plain data.

A `Recipe` has a `Spread` for each argument: an ordinary one, or an extreme one for one or two of
them. The point of a law is then placed by a `Guess` in floats. Nothing here works out a reference.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.reading.domains import Domain
from exactstat.verification.cases import Draws, Number
from exactstat.verification.targets.methods import QUANTILES

Numbers = tuple[Number, ...]

# About how many default cases have no argument in an extreme regime, how many one, and two.
_ORDINARY, _SINGLES, _PAIRS = 24, 24, 24
_LARGEST_EXPONENT = 690


class Spread(NamedTuple):
    """The numbers origin + side · gap, with log(gap) uniform for a gap from `low` to `high`.

    A side of 0 is either sign. The `form` is one of:

    - "real", "whole", "shape": the gap has three digits, is whole, or is whole in every other case;
    - "beside": as "real", with the sum rounded to 14 places;
    - "pole": as "beside", with an origin from -1 to -100;
    - "flat", "flat-whole": uniform over the middle nine tenths of `low` to `high`;
    - "fixed": the origin itself.
    """

    form: str
    low: float = 0
    high: float = 0
    origin: float = 0
    side: int = 1

    def draw(self, d: Draws) -> float:
        form, low, high, origin, side = self
        if form == "fixed":
            return origin
        if form.startswith("flat"):
            x = low + (high - low) * (0.05 + 0.9 * d.uniform())
            places = 3 - min(math.floor(math.log10(high - low)), 0)
            return d.round(x, places if form == "flat" else 0)
        if form in ("beside", "pole"):
            origin = -d.whole(1, 100) if form == "pole" else origin
            gap = (side or d.sign()) * d.real(low, high)
            return d.round(origin + gap, 14) if form == "pole" or origin else gap
        gap = {"real": d.real, "whole": d.whole, "shape": d.shape}[form](low, high)
        return origin + (side or d.sign()) * gap


class Recipe(NamedTuple):
    """A kind of case, and how many of it are among the default ones."""

    kind: str
    drawn: int
    spreads: tuple[Spread, ...]

    def draw(self, d: Draws) -> Numbers:
        return tuple([d.tidied(x.draw(d)) for x in self.spreads])


class Regimes(NamedTuple):
    """Of one argument. The extreme ones have names; `paired` meet those of another argument."""

    ordinary: Any
    alone: Sequence[tuple[str, Any]]
    paired: Sequence[tuple[str, Any]]


def crossed(arguments: Mapping[str, Regimes]) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    """All arguments ordinary, then each extreme regime alone, then each pair of them.

    Each comes with a name, and with its share of the default cases.
    """
    singles = [{name: x} for name, regimes in arguments.items() for x in regimes.alone]
    pairs = [
        dict(zip(names, pair, strict=True))
        for names in combinations(arguments, 2)
        for pair in product(*[arguments[name].paired for name in names])
    ]
    yield "ordinary", _ORDINARY, tuple([x.ordinary for x in arguments.values()])
    for group, total in (singles, _SINGLES), (pairs, _PAIRS):
        for chosen in group:
            kind = "-".join(f"{name}-{label}" for name, (label, _) in chosen.items())
            row = [
                chosen[name][1] if name in chosen else x.ordinary for name, x in arguments.items()
            ]
            yield kind, max(total // len(group), 1), tuple(row)


def _inward(domain: Domain, low: float, high: float) -> Spread:
    """The gap is the distance from the domain's end, or else from 0."""
    form = "whole" if domain.whole else "shape" if low > 0.1 else "real"
    if domain.low is not None:
        return Spread(form, low, high, domain.low)
    return Spread(form, low, high, domain.high or 0, 0 if domain.high is None else -1)


def _ordinary(domain: Domain) -> Spread:
    if domain.low is None or domain.high is None:
        return _inward(domain, 2, 40) if domain.whole else _inward(domain, 0.5, 10)
    return Spread("flat-whole" if domain.whole else "flat", domain.low, domain.high)


def _extremes(domain: Domain, *, alone: bool, whole_range: bool) -> Iterator[tuple[str, Spread]]:
    """With `whole_range`, they reach nearly to the ends of the doubles."""
    ends = (domain.low, 1, domain.open_low), (domain.high, -1, domain.open_high)
    edges = [edge for edge in ends if edge[0] is not None] or [(0, 0, not domain.poles)]
    for end, side, is_open in edges:
        assert end is not None
        if domain.whole:
            yield f"near-{end}", Spread("fixed", origin=end + (side or 1))
        else:
            yield f"near-{end}" if end else "tiny", Spread("beside", 1e-12, 1e-2, end, side)
        if alone and not is_open:
            yield f"at-{end}", Spread("fixed", origin=end)
        if alone and whole_range and not end and not domain.whole:
            yield "near-underflow", _inward(domain, 1e-307, 1e-20)
    if domain.low is None or domain.high is None:
        yield "large", _inward(domain, 20, 2000)
        yield "huge", _inward(domain, 1e4, 1e9 if domain.whole else 1e15)
        if alone and not domain.whole:
            yield "near-1", Spread("beside", 1e-12, 1e-2, 1, 0)
        if alone and whole_range and not domain.whole:
            yield "near-overflow", _inward(domain, 1e20, 1e300)
    if not domain.poles:
        yield "near-a-pole", Spread("pole", 1e-12, 1e-2, side=0)


def recipes(domains: Mapping[str, Domain | None], *, whole_range: bool = False) -> list[Recipe]:
    """For a built-in target. The ids of default cases come from these, so they must not change."""

    def regimes(domain: Domain) -> Regimes:
        both = [list(_extremes(domain, alone=x, whole_range=whole_range)) for x in (True, False)]
        return Regimes(_ordinary(domain), *both)

    return [Recipe(*x) for x in crossed({k: regimes(x) for k, x in domains.items() if x})]


def of_interval(low: float, high: float, whole: bool) -> Regimes:
    """For an argument of a formula. A draw may fall outside the interval, and is then dropped."""
    form, alone, paired = "whole" if whole else "real", [], []
    for sign, prefix in (1, ""), (-1, "minus-"):
        least, most = sorted([sign * low, sign * high])
        for label, first, last, is_paired in _SIZES:
            first, last = max(first, least, whole), min(last, most)
            if first < last:
                alone.append((prefix + label, Spread(form, first, last, 0, sign)))
                paired += alone[-1:] * is_paired
    for label, end, side in ("low", low, 1), ("high", high, -1):
        if math.isfinite(end):
            ends = [(f"at-{label}", Spread("fixed", origin=end))]
            if whole or end:
                scale = min(abs(end), high - low)
                near, far = (1, 3) if whole else [max(x * scale, 5e-324) for x in (1e-16, 1e-2)]
                ends.append((f"near-{label}", Spread(form, near, far, end, side)))
            alone, paired = alone + ends, paired + ends
    reach = 40 if whole else 10
    first, last = max(low, min(-reach, high - reach)), min(high, max(reach, low + reach))
    if last - first < 1e-3 * abs(first):  # the interval lies far from 0
        first, last = sorted([first, min(max(2 * first, low), high)])
    return Regimes(Spread("flat-whole" if whole else "flat", first, last), alone, paired)


# Squares leave the doubles near 1e±154, and exponentials near 710.
_SIZES = [
    ("near-underflow", 1e-307, 1e-160, True),
    ("minute", 1e-160, 1e-20, False),
    ("tiny", 1e-20, 1e-6, True),
    ("small", 1e-6, 0.5, False),
    ("moderate", 10, 750, False),
    ("large", 750, 1e4, True),
    ("huge", 1e4, 1e20, True),
    ("vast", 1e20, 1e160, False),
    ("near-overflow", 1e160, 1e307, True),
]


class Guess(NamedTuple):
    """Roughly where a law lies. The `link` says what is about normal:

    - "count": the point, which is whole, with this centre and variance;
    - "log", "odds": the logarithm of the point or of its odds, over that centre;
    - "sinh": asinh(x/centre).

    A count lies from `first` to `last`. For another link, points or odds past `last` are alike:
    the point rounds to 1, or its tail to 0.
    """

    link: str
    centre: float
    variance: float
    first: float = 0
    last: float = math.inf

    def within_reach(self, z: float, d: Draws) -> float:
        """A z past the ends is drawn again, or most points of a wide law would be the same two."""
        link, centre, variance, first, last = self
        if link == "count":
            ends = [(x - centre) / np.sqrt(variance + 1.0) for x in (first, last)]
        else:
            top = np.log(np.minimum(last, 1e300)) - np.log(centre)
            bottom = -top if link == "sinh" else -_LARGEST_EXPONENT - np.log(centre)
            ends = [x / np.sqrt(variance) for x in (bottom, top)]
        end = np.clip(z, *ends)
        return d.where(end == z, z, end * d.uniform())

    def point(self, z: float, d: Draws) -> Number:
        """About z standard deviations from the centre, with the digits that this takes."""
        link, centre, variance, first, last = self
        with np.errstate(all="ignore"):
            if link == "count":
                x = np.rint(centre + z * np.sqrt(variance + 1.0))
                return d.tidied(np.clip(x, first * 1.0, last * 1.0))
            t = np.clip(z * np.sqrt(variance), -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
            if link == "sinh":
                return d.digits(np.clip(centre * np.sinh(t), -1e300, 1e300), 3)
            digits = np.clip(3 + np.rint(-np.log10(variance) / 2), 3, 12).astype(int)
            x = d.digits(np.clip(centre * np.exp(t), 1e-300, 1e300), digits)
        return d.where(x < 2**50, x / (1 + x), 1 - 2**-50) if link == "odds" else x


def _of_log_gamma(shape: float) -> float:
    """About ψ'(shape), the variance of the logarithm of a Gamma variable."""
    return 1 / shape + 1 / shape**2


def _gamma(shape: float, scale: float = 1) -> Guess:
    last = scale * (shape + 40 * shape**0.5 + 800)
    return Guess("log", scale * shape, _of_log_gamma(shape), last=last)


def _failures(r: float, odds: float, mixing: float = 0) -> Guess:
    """`mixing` is the relative variance of the odds."""
    mean = r * odds
    return Guess("count", mean, mean + mean * mean * (1 / r + mixing))


def _successes(n: float, p: float, correlation: float = 0, first: float = 0) -> Guess:
    return Guess("count", n * p, n * p * (1 - p) * (1 + n * correlation), first, n)


def _marked(total: float, marked: float, drawn: float) -> Guess:
    few, many = sorted([marked, drawn])
    return _successes(few, min(many / (total or 1), 1), first=max(few + many - total, 0))


# By the prefix of a family's targets.
GUESSES: dict[str, Callable[..., Guess]] = {
    "beta": lambda a, b: Guess("odds", a / b, _of_log_gamma(a) + _of_log_gamma(b), last=2.0**50),
    "gamma": _gamma,
    "chi2": lambda df: _gamma(df / 2, 2),
    "f": lambda m, n: Guess("log", 1, _of_log_gamma(m / 2) + _of_log_gamma(n / 2)),
    "t": lambda df: Guess("sinh", df**0.5, _of_log_gamma(df)),
    "norm": lambda: Guess("sinh", 1e4, 1e-8),
    "poisson": lambda mean: Guess("count", mean, mean),
    "binom": _successes,
    "betabinom": lambda n, a, b: _successes(n, a / (a + b), 1 / (a + b + 1)),
    "hypergeom": _marked,
    "nb": lambda r, p: _failures(r, (1 - p) / p),
    "nb2": lambda mu, phi: _failures(phi, mu / phi),
    "nb_logit": lambda r, logit: _failures(r, np.exp(np.minimum(-logit, 200))),
    "bnb": lambda r, a, b: _failures(r, b / a, np.minimum(1 / a + 1 / b, 10)),
}

# For each place in a law, the z of a `Guess`, and the probability that lies beyond a quantile.
PLACES = {
    "ordinary": (Spread("flat", -2.5, 2.5), Spread("flat", 0, 1)),
    "lower-tail": (Spread("real", 3, 9, 0, -1), Spread("real", 1e-20, 1e-3)),
    "upper-tail": (Spread("real", 3, 9), Spread("real", 1e-20, 1e-3)),
    "far-lower-tail": (Spread("real", 9, 100, 0, -1), Spread("real", 1e-307, 1e-20)),
    "far-upper-tail": (Spread("real", 9, 100), Spread("real", 1e-307, 1e-20)),
}


def placed(guess: Callable[..., Guess], method: str, recipe: Recipe, d: Draws) -> Numbers:
    """Parameters, after a point or a level q. A kind that names no place takes any."""
    parameters, is_quantile = recipe.draw(d), method in QUANTILES

    def at(place: str) -> float:
        x = PLACES[place][is_quantile].draw(d)
        is_complement = is_quantile and ("upper" in place) != (method == "isf")
        return d.round(1 - max(x, 1e-14), 14) if is_complement else x

    x = at(recipe.kind) if recipe.kind in PLACES else d.choice([*map(at, ["ordinary", *PLACES])])
    if is_quantile:
        return x, *parameters
    law = guess(*parameters)
    return law.point(law.within_reach(x, d), d), *parameters
