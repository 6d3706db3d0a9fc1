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
from exactstat.verification.cases import Arguments, Case
from exactstat.verification.target import Target, Truth, as_truth, quick_truth

# In a name, as in "nb_logpmf wrt r".
WRT = " wrt "
# A central difference with a relative step of 2^-64 is right to about 38 digits.
_STEP_BITS, _AGREED_DIGITS = 64, 24


class Derivative(Target, tag="Target.derivative"):
    """It has the arguments of `of`, and those of its cases at which there is a derivative."""

    def __init__(self, of: Target, wrt: str) -> None:
        from exactstat.symbolic.slopes import Slope

        super().__init__("derivative", of.arguments, self._slope_at)
        self.name, self._of, self._wrt = f"{of.name}{WRT}{wrt}", of, wrt
        self._fractional, self._place = of._fractional, of.arguments.index(wrt)
        self._function: Target = of._function if isinstance(of, Derivative) else of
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

    def _slope_at(self, *given: Any) -> Any:
        function, numbers = self._function, [plain(Value(x)) for x in given]
        value = as_truth(function._formula(*given))
        if isinstance(value, list) or not value.is_finite:
            raise DomainError(f"{function.name} is not one finite number there")
        domain = function._domain(self._wrt)
        if domain and numbers[self._place] in (domain.low, domain.high):
            raise DomainError(f"there is no derivative at an end of the domain of {self._wrt}")
        if self._traced and not _agree(as_value(self._traced(*numbers)), value):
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

    def _difference(self, arguments: Arguments, bits: int) -> Value:
        numbers, domain = list(self._exact(arguments)), self._domain(self._wrt)
        x = numbers[self._place]
        ends = [0, *([domain.low, domain.high] if domain else [])]
        gaps = [abs(mpq(x) - end) for end in ends if end is not None and end != x]
        # A power of 2 keeps the numbers short.
        least = min([mpq(1), *gaps])
        bits += least.denominator.bit_length() - least.numerator.bit_length()
        step = (mpq if isinstance(x, mpq) else Fraction)(1, 2**bits)

        def at(x: Any) -> Value:
            numbers[self._place] = x
            return cast(Value, as_truth(self._of._formula(*numbers)))

        return (at(x + step) - at(x - step)) / (2 * step)

    def _second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        """The reference, if a central difference agrees with it.

        A difference has no bound on its error, so it contradicts only once a shorter step agrees.
        """
        slope = cast(Value, self._evaluate(self._formula, arguments))
        if _agree(first := self._difference(arguments, _STEP_BITS), slope):
            return {"central difference": slope}
        if _agree(second := self._difference(arguments, 3 * _STEP_BITS), slope):
            return {"central difference": slope}
        return {"central difference": second} if _agree(first, second) else {}

    def _domain(self, argument: str) -> Domain | None:
        return self._of._domain(argument)

    def _invalid_cases(self) -> list[Case]:
        return self._of._invalid_cases()

    def _read_case(self, given: Any, index: int) -> Case:
        return self._of._read_case(given, index)

    def _quick(self, case: Case) -> Truth | None:
        return quick_truth(partial(self._formula, *self._exact(case.arguments)))

    def _default_cases(self) -> Sequence[Case]:
        if self._cases is None:
            cases = list(self._of._default_cases())
            truths = {case.arguments: self._quick(case) for case in cases}
            self._truths = {key: x for key, x in truths.items() if x is not None}
            self._cases = [case for case in cases if case.arguments in self._truths]
        return self._cases

    def _random_cases(self, seed: int) -> Iterator[Case]:
        return (x for x in self._of._random_cases(seed) if self._quick(x) is not None)


def _agree(x: Value, y: Value) -> bool:
    if not x.is_finite or not y.is_finite:
        return False
    if not x or not y:
        return not x and not y
    low, high = (x / y).bounds(_AGREED_DIGITS + 1)
    return bool(max(1 - low, high - 1) < mpq(1, 10**_AGREED_DIGITS))
