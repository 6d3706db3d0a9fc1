"""The built-in targets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.reading.domains import Domain
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree.value import Value
from exactstat.verification.blocks import Blocks
from exactstat.verification.cases import (
    Arguments,
    Case,
    default_cases,
    is_plain,
    mapped,
    random_cases,
)
from exactstat.verification.formula import NAME, FormulaTarget
from exactstat.verification.target import WRT, Formula, Target, Truth, as_truth
from exactstat.verification.targets.definitions import definitions
from exactstat.verification.targets.hard_cases import corners
from exactstat.verification.targets.invalid import invalid_cases

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball


class BuiltIn(Target, tag="targets"):
    """A target of ours, which pickles as its name."""

    def __init__(self, name: str) -> None:
        self._definition = definition = definitions()[name]()
        super().__init__(name, list(definition.domains), definition.reference)
        self._scale, self._method = definition.scale, definition.method
        self._inverse = definition.inverse
        self._lists = [key for key, domain in definition.domains.items() if domain is None]
        self._fractional = [
            key
            for key, domain in definition.domains.items()
            if (domain and (domain.low, domain.high) == (0, 1))
            or (key == "x" and (self._method or name == "log_ndtr"))
        ]

    def _arguments(self) -> tuple[Any, ...]:
        return (self.name,)

    def _exact(self, arguments: Sequence[Any]) -> Iterable[Any]:
        return [mapped(mpq, x) for x in arguments] if self._lists else map(mpq, arguments)

    def _domain(self, argument: str) -> Domain | None:
        return self._definition.domains[argument]

    def _invalid_cases(self) -> list[Case]:
        return invalid_cases(self, self._definition.never)

    def _symbolic(self) -> tuple[Any, Sequence[Any]]:
        from exactstat.symbolic.calculus.slopes import traced

        if self._lists or self._scale == "quantile":
            what = "takes a list" if self._lists else "is a whole number"
            raise DomainError(f"{self.name} {what}, so it has no derivative")
        return traced(self._definition.symbolic or self._formula, self.arguments)

    def _law(self, parameters: Arguments) -> Any:
        """For a method of a distribution, that distribution."""
        return cast(Formula, self._definition.law)(*self._exact(parameters))

    def _second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        routes = self._definition.second_routes(*self._exact(arguments))
        return {name: as_truth(x) for name, x in routes.items()}

    def _read_case(self, given: Any, index: int) -> Case:
        fits = type(given) is Case and not self._lists and is_plain(given)
        if fits and len(given.arguments) == len(self.arguments):
            return cast(Case, given)
        case = super()._read_case(given, index)
        for name, x in zip(self.arguments, case.arguments, strict=True):
            if isinstance(x, tuple) != (name in self._lists):
                rule = "must be a list" if name in self._lists else "must be one number"
                raise refusal(f"{name} of cases[{index}]", x, rule)
        return case

    def _default_cases(self) -> Iterable[Case]:
        return _default_cases(self.name)

    def _random_cases(self, seed: int) -> Iterator[Case]:
        kinds = (self._definition.random_kinds or self._definition.kinds)()
        if not self._has_estimates:
            return random_cases(kinds, seed)
        from exactstat.verification.targets.array_draws import random_blocks

        return Blocks(random_blocks(kinds, seed))

    def _estimate(self, columns: Sequence[Any]) -> Ball | None:
        from exactstat.arith.arrays.estimates import Estimate

        estimate = self._definition.estimate
        return estimate and estimate(*map(Estimate.exact, columns))

    @cached_property
    def _has_estimates(self) -> bool:
        """Whether a family has them is known only when it is asked."""
        if self._definition.estimate is None:
            return False
        from exactstat.verification.running.screen import Screen

        (_, ordinary), *_ = corners(self._definition.domains)
        return Screen.of(self, [Case("", "", ordinary)] * 2, ()) is not None

    def _long_cases(self) -> Iterable[Case]:
        return default_cases(self._definition.long_kinds())

    def _step(self, k: int, arguments: Arguments) -> Value:
        law = self._law(arguments[1:])
        return Value(law.cdf(k) if self._method == "ppf" else law.sf(k))

    def _count(self, arguments: Arguments) -> Any:
        if self._scale != "quantile":
            return super()._count(arguments)
        try:
            return self._evaluate(self._formula, arguments)
        except ExactStatError:
            return 0  # the case stays, to be reported as having no reference


@cache
def _default_cases(name: str) -> tuple[Case, ...]:
    return tuple(default_cases(definitions()[name]().kinds()))


class UnknownTarget(DomainError, KeyError):
    """There is no built-in target of this name.

    Examples
    --------
    >>> xs.targets["nb_maen"]  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    UnknownTarget: target = 'nb_maen' (did you mean nb_mean?)
    """

    __str__ = DomainError.__str__


def _hint(name: str) -> str:
    if "(" in name:
        return " (for a formula, see Target.from_formula)"
    # By its letters alone, SciPy's nbinom is nearest to binom, which is another law.
    ours = name.replace("betanbinom", "bnb").replace("nbinom", "nb")
    close = get_close_matches(ours, definitions(), 1)
    return f" (did you mean {close[0]}?)" if close else ""


class _Targets(Mapping[str, Target]):
    def __getitem__(self, name: str) -> Target:
        if not isinstance(name, str) or name not in definitions():
            hint = _hint(str(name))
            rule = "must be a name in exactstat.targets, which `exactstat table` lists"
            raise UnknownTarget(f"target = {shown(name)}{hint}: {rule}")
        return BuiltIn(name)

    def __iter__(self) -> Iterator[str]:
        return iter(definitions())

    def __len__(self) -> int:
        return len(definitions())

    def __repr__(self) -> str:
        return f"<targets: {', '.join(self)}>"


targets: Mapping[str, Target] = _Targets()
"""The built-in targets, by name: the methods of each family, the special functions, and others.

Examples
--------
>>> xs.targets["beta_sf"]
<Target beta_sf(x, alpha, beta)>
"""


def read_target(given: Any) -> Target:
    """A target, or the one that has this name in a table, a report or a baseline."""
    if isinstance(given, Target):
        return given
    if isinstance(given, str) and WRT in given:
        name, *variables = given.split(WRT)
        return reduce(lambda target, x: target._derivative(x), variables, read_target(name))
    if isinstance(given, str) and (match := NAME.fullmatch(given)):
        return FormulaTarget.from_name(match)
    return targets[given]
