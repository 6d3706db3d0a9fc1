"""A formula and its domains, as a target that makes its own cases."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice, permutations
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.limits import at_most, range_length
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.domains import Domain
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import (
    Arguments,
    Case,
    Draws,
    Kind,
    Number,
    named,
    random_cases,
    read_argument,
)
from exactstat.verification.target import Target, Truth, quick_limits, quick_truth
from exactstat.verification.targets.approximations import checked_by
from exactstat.verification.targets.invalid import invalid_cases, outside
from exactstat.verification.targets.landmarks import Interval, Line
from exactstat.verification.targets.recipes import Numbers, Recipe, crossed, of_interval

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

# As in "f(a;b) = log(exp(a)+exp(b))". It is plain text in a CSV cell and in a string of any code.
NAME = re.compile(r"f\(([\w;]+)\) = ([\w.;()\[\]<>=!+*/^ -]+)")
_LONGEST_NAME = 200
_MOST_ARGUMENTS = 8
# Of each kind, and for all arguments together.
_MOST_CASES = 160
_TRIES = 8
_SPARE_DIGITS, _MOST_LOST_DIGITS = 50, 700


def _read_interval(name: str, given: Any) -> Interval:
    if isinstance(given, range):
        if given.step != 1 or not range_length(given) or max(-given.start, given.stop) > 2**53:
            raise refusal(name, given, "must have a step of 1, and some numbers, none past 2**53")
        return Interval(given.start, given.stop - 1, whole=True)
    rule = "must be two ends with the lower first, as in (0, inf), or a range of whole numbers"
    if not is_array(given) or len(ends := list(islice(given, 3))) != 2:
        raise refusal(name, given, rule)
    ends = [
        x if x in (math.inf, -math.inf) else read_argument(f"an end of {name}", x) for x in ends
    ]
    if (
        any([isinstance(x, tuple) or 1.8e308 < abs(x) < math.inf for x in ends])
        or ends[0] >= ends[1]
    ):
        raise refusal(name, given, rule)
    return Interval(float(ends[0]), float(ends[1]))


def _name(text: str, arguments: Sequence[str]) -> str:
    """Baselines are matched by it, so spaces and the spelling of a power do not count."""
    words = " ".join(text.replace("**", "^").replace("\N{MINUS SIGN}", "-").split())
    short = re.sub(r"(?<!\w) | (?!\w)", "", words).replace(",", ";")
    name = f"f({';'.join(arguments)}) = {short}"
    fits = NAME.fullmatch(name) and len(name) <= _LONGEST_NAME
    return name if fits else named("formula", tuple(name.encode())).id


def _thinned(cases: Sequence[Any], most: int) -> Sequence[Any]:
    return cases if len(cases) <= most else [cases[i * len(cases) // most] for i in range(most)]


class FormulaTarget(Target, tag="Target.from_formula"):
    """It pickles as the formula and the domains that it was given."""

    def __init__(self, formula: Any, domains: Mapping[str, Any]) -> None:
        from exactstat.symbolic.probes import Formula

        self._intervals = {name: _read_interval(name, x) for name, x in domains.items()}
        self._given, self._parsed = formula, Formula(formula, list(domains))
        if len(domains) > _MOST_ARGUMENTS:
            raise TooLarge(f"a formula may have {_MOST_ARGUMENTS} arguments at most")
        super().__init__("formula", list(domains), self._parsed)
        self.name = _name(str(formula), self.arguments)
        self._fractional = [k for k, x in self._intervals.items() if x.high - x.low <= 1 - x.whole]

    @classmethod
    def from_name(cls, name: re.Match[str]) -> FormulaTarget:
        """A name holds no domains, so each is the whole line. The text is parsed, and never run."""
        domains = dict.fromkeys(name[1].split(";"), (-math.inf, math.inf))
        return cls(name[2].replace(";", ","), domains)

    def _arguments(self) -> tuple[Any, ...]:
        return self._given, {
            name: range(int(x.low), int(x.high) + 1) if x.whole else (x.low, x.high)
            for name, x in self._intervals.items()
        }

    def _exact(self, arguments: Arguments) -> Iterable[Any]:
        return map(mpq, cast(Numbers, arguments))

    def _read_case(self, given: Any, index: int) -> Case:
        case = super()._read_case(given, index)
        for name, x in zip(self.arguments, case.arguments, strict=True):
            if isinstance(x, tuple):
                raise refusal(f"{name} of cases[{index}]", x, "must be one number")
        return case

    def _domain(self, argument: str) -> Domain:
        low, high, whole = self._intervals[argument]
        ends: list[Any] = [mpq(x) if math.isfinite(x) else None for x in (low, high)]
        return Domain(f"must lie between {low} and {high}", ends[0], ends[1], whole=whole)

    def _estimate(self, columns: Sequence[Any]) -> Ball | None:
        return self._parsed.estimate(columns)

    @property
    def _has_estimates(self) -> bool:
        return True

    def _symbolic(self) -> tuple[Any, Sequence[Any]]:
        return self._parsed.expr, self._parsed.symbols

    def _second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        truth = cast(Value, self._evaluate(self._formula, arguments))
        lost = self._parsed.lost_digits(arguments)
        digits = _SPARE_DIGITS + int(min(lost, _MOST_LOST_DIGITS))
        routes = checked_by(
            "mpmath", truth, lambda n: self._parsed.approximately(arguments, n * digits)
        )
        # With too few digits, two approximations may agree and both be wrong.
        return {k: x for k, x in routes.items() if x is truth or lost < _MOST_LOST_DIGITS}

    def _invalid_cases(self) -> list[Case]:
        """A domain may be narrower than that of the formula, so these must also have no value."""
        values = outside({name: self._domain(name) for name in self.arguments})
        cases = invalid_cases(self, {k: list(map(float, x)) for k, x in values.items()})
        return [case for case in cases if self._refusal(case.arguments)]

    def _admits(self, arguments: Numbers) -> bool:
        """A result past the doubles is left out: code may as well raise an error as give ∞."""
        truth = quick_truth(partial(self._formula, *self._exact(arguments)))
        return truth is not None and math.isfinite(float(cast(Value, truth)))

    def _inside(self, recipe: Recipe, d: Draws) -> Numbers | None:
        pairs = zip(self._intervals.values(), recipe.spreads, strict=True)
        numbers = tuple([interval.number(spread.draw(d)) for interval, spread in pairs])
        return None if None in numbers else cast(Numbers, numbers)

    def _draw(self, recipe: Recipe, d: Draws) -> Numbers | None:
        draws = (self._inside(recipe, d) for _ in range(_TRIES))
        return next((x for x in draws if x and self._admits(x)), None)

    @cached_property
    def _recipes(self) -> list[Recipe]:
        """Their kinds number the arguments whose names an id cannot hold."""
        regimes = {
            name if re.fullmatch(r"\w{1,20}", name, re.ASCII) else f"x{i + 1}": of_interval(*x)
            for i, (name, x) in enumerate(self._intervals.items())
        }
        return [Recipe(*x) for x in crossed(regimes)]

    def _drawn(self) -> Iterator[tuple[str, Numbers]]:
        ordinary, *extreme = self._recipes
        for recipe in ordinary, *_thinned(extreme, _MOST_CASES):
            draws = Draws(recipe.kind)
            found = (self._draw(recipe, draws) for _ in range(recipe.drawn))
            yield from ((recipe.kind, x) for x in found if x)

    def _landmarks(self, base: Numbers) -> Iterator[tuple[str, Numbers]]:
        intervals = list(self._intervals.values())
        for place, interval in enumerate(intervals):
            yield from Line(self._parsed, base, place, interval).cases()
        # Two arguments that cancel do most harm where both are large, or both small.
        for place, other in permutations(range(len(base)), 2):
            for size in 1.3e8, 1.3e-8, -1.3e8:
                if x := intervals[other].number(size):
                    far = (*base[:other], x, *base[other + 1 :])
                    yield from Line(self._parsed, far, place, intervals[place]).beside([x, -x])

    @cached_property
    def _cases(self) -> list[Case]:
        drawn = {x: kind for kind, x in reversed(list(self._drawn()))}
        if not drawn:
            ordinary = (self._inside(self._recipes[0], Draws(str(i))) for i in range(100))
            why = self._refusal(next(filter(None, ordinary))) or "it overflows, or is too dear"
            raise DomainError(f"no point of the domain was found at which it can be checked: {why}")
        cases = [named(kind, x) for x, kind in reversed(drawn.items())]
        # A base with a 0 or a 1 in it would hide a part.
        base = min(reversed(drawn), key=lambda x: len({0, 1, -1} & set(x)))
        by_kind: dict[str, list[Numbers]] = {}
        with quick_limits(), at_most(guard_digits=100):
            for kind, x in self._landmarks(base):
                if x not in drawn:
                    drawn[x] = kind
                    by_kind.setdefault(kind, []).append(x)
        for kind, found in by_kind.items():
            most = _MOST_CASES if kind == "exponents" else _MOST_CASES // 2
            cases += [named(kind, x) for x in _thinned(found, most) if self._admits(x)]
        return cases

    def _default_cases(self) -> Iterable[Case]:
        return self._cases

    def _beside(self, among: Sequence[Case], d: Draws) -> Numbers | None:
        """A default case with each argument moved a little, or not at all."""
        numbers = cast(Numbers, d.choice(among).arguments)
        moved = [x * (1 + d.choice([0, 1, -1]) * d.real(1e-16, 1e-3)) for x in numbers]
        found = tuple(map(Interval.number, self._intervals.values(), moved))
        inside = cast("tuple[Number, ...]", found)
        return inside if None not in found and self._admits(inside) else None

    def _random_cases(self, seed: int) -> Iterator[Case]:
        known = {case.kind for case in self._cases}
        kinds = [Kind(x.kind, 0, partial(self._draw, x)) for x in self._recipes if x.kind in known]
        for kind in "zero", "cancellation", "overflow", "underflow", "absorption":
            if among := [case for case in self._cases if case.kind == kind]:
                kinds.append(Kind(kind, 0, partial(self._beside, among)))
        return random_cases(kinds, seed)
