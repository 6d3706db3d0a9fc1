"""The built-in targets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.limits import check_limit
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import (
    Arguments,
    Case,
    Kind,
    default_cases,
    is_plain,
    mapped,
    random_cases,
)
from exactstat.verification.target import Formula, Target, Truth, certain
from exactstat.verification.targets import distribution_kinds, kinds, references, second_routes

_LISTS = ("values", "alphas", "betas", "shorter", "longer")
_SCALES = {
    **dict.fromkeys(["pmf", "cdf", "sf"], "probability"),
    **dict.fromkeys(["logpmf", "logcdf", "logsf"], "log"),
    **dict.fromkeys(["ppf", "isf"], "quantile"),
}


class BuiltIn(Target, tag="targets"):
    """A target of ours, which pickles as its name."""

    fractional = ("p", "q", "theta")

    def __init__(self, name: str) -> None:
        arguments, first, self._second, self.kinds, self.scale = _DEFINITIONS[name]
        super().__init__(name, arguments.split(), first)
        self.family, _, self.function = name.partition("_")
        self._has_lists = self.arguments[0] in _LISTS

    def _arguments(self) -> tuple[Any, ...]:
        return (self.name,)

    def _exact(self, arguments: Sequence[Any]) -> Iterable[Any]:
        return [mapped(mpq, x) for x in arguments] if self._has_lists else map(mpq, arguments)

    def second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        return {name: certain(x) for name, x in self._second(*self._exact(arguments)).items()}

    def _read_case(self, given: Any, index: int) -> Case:
        fits = type(given) is Case and not self._has_lists and is_plain(given)
        if fits and len(given.arguments) == len(self.arguments):
            return cast(Case, given)
        case = super()._read_case(given, index)
        for name, x in zip(self.arguments, case.arguments, strict=True):
            if isinstance(x, tuple) != (name in _LISTS):
                rule = "must be a list" if name in _LISTS else "must be one number"
                raise refusal(f"{name} of cases[{index}]", x, rule)
        return case

    def _is_defined(self, case: Case) -> bool:
        """The moments share their cases, and some have no shape."""
        try:
            if self.function in references.MOMENTS:
                self.evaluate(self.formula, case.arguments)
        except DomainError:
            return False
        return True

    def _default_cases(self) -> Iterable[Case]:
        return filter(self._is_defined, default_cases(self.kinds))

    def random_cases(self, count: int, seed: int = 0) -> Iterator[Case]:
        check_limit("entries", size := read_int("count", count), "this many cases")
        stream = iter(random_cases(self.kinds, size, read_int("seed", seed)))
        return iter(default_environment()(lambda: next(stream, None)), None)

    def step(self, k: int, arguments: Arguments) -> Value:
        tail = partial(references.at_first, "cdf" if self.function == "ppf" else "sf")
        return Value(self.evaluate(tail, (k, *arguments[1:])))

    def count(self, arguments: Arguments) -> Any:
        if self.scale != "quantile":
            return super().count(arguments)
        try:
            return self.evaluate(self.formula, arguments)
        except ExactStatError:
            return 0  # the case stays, to be reported as having no reference


Definition = tuple[str, Formula, Formula, Sequence[Kind], str]


def _distribution(family: str, parameters: str) -> Iterator[tuple[str, Definition]]:
    mixed = family == "bnb"
    for name, scale in _SCALES.items():
        first, second = partial(references.at_first, name), partial(second_routes.at, name)
        if scale == "quantile":
            x, cases = "q", distribution_kinds.quantiles(mixed=mixed, upper=name == "isf")
        else:
            x, cases = "k", distribution_kinds.BNB if mixed else distribution_kinds.NB
        yield f"{family}_{name}", (f"{x} {parameters}", first, second, cases, scale)
    for order, name in enumerate(references.MOMENTS, 1):
        first = partial(references.moment_first, name)
        second = partial(second_routes.moment, name)
        cases = distribution_kinds.bnb_moments(order) if mixed else distribution_kinds.NB_MOMENTS
        yield f"{family}_{name}", (parameters, first, second, cases, "number")


_DEFINITIONS: dict[str, Definition] = {
    "kinv": ("a b c d", references.kinv_first, second_routes.kinv, kinds.KINV, "number"),
    "prob_less": (
        "alpha1 beta1 alpha2 beta2",
        references.less_first,
        second_routes.less,
        kinds.PROB_LESS,
        "probability",
    ),
    "prob_best": (
        "alphas betas",
        references.best_first,
        second_routes.best,
        kinds.PROB_BEST,
        "probability",
    ),
    "pointwise_cdf": (
        "shorter longer t",
        references.pointwise_first,
        second_routes.pointwise,
        kinds.POINTWISE_CDF,
        "probability",
    ),
    **dict(_distribution("bnb", "r alpha beta")),
    **dict(_distribution("nb", "r p")),
    "mixing_moment": (
        "values r t",
        references.mixing_moment_first,
        second_routes.mixing_moment,
        kinds.MIXING_MOMENT,
        "number",
    ),
    "mixing_cdf": (
        "values theta order",
        references.mixing_cdf_first,
        second_routes.mixing_cdf,
        kinds.MIXING_CDF,
        "number",
    ),
}


class UnknownTarget(DomainError, KeyError):
    """There is no built-in target of this name."""

    __str__ = DomainError.__str__


class _Targets(Mapping[str, Target]):
    def __getitem__(self, name: str) -> Target:
        if not isinstance(name, str) or name not in _DEFINITIONS:
            close = get_close_matches(str(name), _DEFINITIONS, 1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            raise UnknownTarget(f"target = {shown(name)}{hint}: must be one of {', '.join(self)}")
        return BuiltIn(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_DEFINITIONS)

    def __len__(self) -> int:
        return len(_DEFINITIONS)

    def __repr__(self) -> str:
        return f"<targets: {', '.join(self)}>"


targets = _Targets()
"""The built-in targets, by name."""


def read_target(given: Any) -> Target:
    return given if isinstance(given, Target) else targets[given]
