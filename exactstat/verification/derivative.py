"""The partial derivative of a target, as a target."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import Domain
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import as_value, plain
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Arguments, Case, is_ours
from exactstat.verification.target import WRT, Target, Truth, as_truth, quick_limits, quick_truth
from exactstat.verification.targets.approximations import agree, checked_by

# A central difference with a relative step of 2^-64 is right to about 38 digits.
_STEP_BITS = 64


class Derivative(Target, tag="Target.derivative"):
    """It has the arguments of `of`, and those of its cases at which there is a derivative."""

    def __init__(self, of: Target, wrt: str) -> None:
        from exactstat.symbolic.calculus.slopes import Slope

        super().__init__("derivative", of.arguments, self._slope_at)
        self.name, self._of, self._wrt = f"{of.name}{WRT}{wrt}", of, wrt
        self._fractional, self._place = of._fractional, of.arguments.index(wrt)
        self._places: list[int] = [*(of._places if isinstance(of, Derivative) else ()), self._place]
        formula = self._function._symbolic()
        domain = of._domain(wrt)
        if (domain and domain.whole) or (wrt == "k" and self._function._method):
            raise refusal("wrt", wrt, "is a whole number, so there is no derivative in it")
        self._slope = Slope(*formula, self._places, self._function._inverse)
        # A user's reference may branch on a number, where it does not on a symbol.
        self._traced = Slope(*formula, ()) if domain is None else None
        self._truths: dict[Arguments, Truth] = {}
        self._cases: list[Case] | None = None

    def _arguments(self) -> tuple[Any, ...]:
        return self._of, self._wrt

    @property
    def _function(self) -> Target:
        return self._of._function

    def _slope_at(self, *given: Any) -> Any:
        function, numbers = self._function, [plain(Value(x)) for x in given]
        value = as_truth(function._formula(*given))
        if isinstance(value, list) or not value.is_finite:
            raise DomainError(f"{function.name} is not one finite number there")
        domain = function._domain(self._wrt)
        if domain and numbers[self._place] in (domain.low, domain.high):
            raise DomainError(f"there is no derivative at an end of the domain of {self._wrt}")
        if self._traced and not agree(as_value(self._traced(*numbers)), value):
            raise DomainError("the reference takes another branch there than at symbols")
        if function._inverse is not None:
            numbers[function._inverse] = plain(value)
        if not (slope := as_value(self._slope(*numbers))).is_finite:
            raise DomainError("the derivative is infinite there")
        return slope

    def _exact(self, arguments: Arguments) -> Iterable[Any]:
        return self._of._exact(arguments)

    def _evaluate(self, formula: Any, arguments: Arguments) -> Truth:
        if formula == self._formula and arguments in self._truths:
            return self._truths[arguments]
        return super()._evaluate(formula, arguments)

    def _difference(self, arguments: Arguments, effort: int) -> Value:
        numbers, domain = list(self._exact(arguments)), self._domain(self._wrt)
        x = numbers[self._place]
        ends = [0, *([domain.low, domain.high] if domain else [])]
        gaps = [abs(mpq(x) - end) for end in ends if end is not None and end != x]
        # A power of 2 keeps the numbers short.
        least = min([mpq(1), *gaps])
        bits = effort * _STEP_BITS + least.denominator.bit_length() - least.numerator.bit_length()
        step = (mpq if isinstance(x, mpq) else Fraction)(1, 2**bits)

        def at(x: Any) -> Value:
            numbers[self._place] = x
            return cast(Value, as_truth(self._of._formula(*numbers)))

        return (at(x + step) - at(x - step)) / (2 * step)

    def _second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        slope = cast(Value, self._evaluate(self._formula, arguments))
        return {**checked_by("central difference", slope, partial(self._difference, arguments))}

    def _domain(self, argument: str) -> Domain | None:
        return self._of._domain(argument)

    def _invalid_cases(self) -> list[Case]:
        return self._of._invalid_cases()

    def _read_case(self, given: Any, index: int) -> Case:
        return self._of._read_case(given, index)

    def _read_cases(self, cases: Any) -> Iterator[Case]:
        """One of the function's own cases is left out if it has no derivative. A user's stays."""
        read = super()._read_cases(cases)
        return (x for x in read if not is_ours(x) or self._quick(x) is not None)

    def _quick(self, case: Case) -> Truth | None:
        return quick_truth(partial(self._formula, *self._exact(case.arguments)))

    def _those_with_one(self, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            if (truth := self._quick(case)) is not None:
                self._truths[case.arguments] = truth
                yield case

    def _default_cases(self) -> Sequence[Case]:
        if self._cases is None:
            given = list(self._of._default_cases())
            cases = list(self._those_with_one(given))
            if given and not cases:  # this raises the reason
                with quick_limits():
                    self._slope_at(*self._exact(given[0].arguments)).digits(20)
            self._cases = cases
        return self._cases

    def _long_cases(self) -> Iterable[Case]:
        return self._those_with_one(self._of._long_cases())

    def _random_cases(self, seed: int) -> Iterator[Case]:
        stream = self._of._random_cases(seed)
        self._default_cases()  # with none of these, the stream would never give one
        return (x for x in stream if self._quick(x) is not None)
