"""Functions with kinks and jumps. Each is decided exactly, or raises Undecided."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import EXTENDED, REAL, WHOLE, Domain
from exactstat.arith.tree.functions import Real, as_value, floor, plain
from exactstat.special.record import ROW, Function, Show


class _Step(Function):
    arguments: ClassVar[Mapping[str, Domain | None]] = {"x": EXTENDED}
    grows = False

    def is_kink(self, *numbers: Any) -> bool:
        return bool(numbers[0] == 0)

    def slope(self, which: int, *numbers: Any) -> Real:
        return mpq(0)

    def step_partial(self, wrt: tuple[int, ...], *numbers: Any) -> Real:
        if self.is_kink(*numbers):
            raise DomainError(f"{self.name} has a kink or a jump there")
        return self.slope(wrt[0], *numbers) if len(wrt) == 1 else mpq(0)


class Abs(_Step, name="Abs"):
    spellings = "Abs", "abs"

    def value(self, x: Real) -> Real:
        return -x if x < 0 else x

    def slope(self, which: int, x: Real) -> Real:
        return mpq(-1 if x < 0 else 1)


class RealPart(_Step, name="re"):
    """SymPy's derivative of Abs holds this and `im`, unless the symbol is declared real."""

    spellings = ()

    def value(self, x: Real) -> Real:
        return x

    def step_partial(self, wrt: tuple[int, ...], *numbers: Any) -> Real:
        return mpq(len(wrt) == 1 and self.name == "re")


class ImaginaryPart(RealPart, name="im"):
    def value(self, x: Real) -> Real:
        return mpq(0)


class DiracDelta(_Step, name="DiracDelta"):
    """SymPy's derivative of a jump. It has a value only away from the jump."""

    arguments = {"x": EXTENDED, "order": WHOLE}
    spellings, optional = (), 1

    def value(self, *numbers: Real) -> Real:
        return self.step_partial((0, 0), *numbers)


class Sign(_Step, name="sign"):
    def value(self, x: Real) -> Real:
        return mpq((x > 0) - (x < 0))


class Floor(_Step, name="floor"):
    arguments = {"x": REAL}

    def value(self, x: Real) -> Real:
        return mpq(floor(x))

    def is_kink(self, x: Real) -> bool:
        return x == floor(x)


class Ceiling(Floor, name="ceiling"):
    def value(self, x: Real) -> Real:
        return -mpq(floor(-x))


class Mod(_Step, name="Mod"):
    arguments = {"x": REAL, "modulus": REAL}

    def value(self, x: Real, modulus: Real) -> Real:
        return plain(as_value(x) % modulus)

    def is_kink(self, x: Real, modulus: Real) -> bool:
        return not self.value(x, modulus)

    def slope(self, which: int, x: Real, modulus: Real) -> Real:
        return mpq(-floor(x / modulus) if which else 1)

    def latex(self, show: Show, x: Any, modulus: Any) -> str:
        # Without brackets, -Mod(a, b) would read as Mod(-a, b).
        return rf"\left({show(x, True)} \bmod {show(modulus, True)}\right)"


class Min(_Step, name="Min"):
    arguments = {"x": EXTENDED, "y": EXTENDED}
    spellings, repeats = ("Min", "min"), True

    def value(self, *numbers: Real) -> Real:
        return min(numbers)

    def is_kink(self, *numbers: Real) -> bool:
        return numbers.count(self.value(*numbers)) > 1

    def slope(self, which: int, *numbers: Real) -> Real:
        return mpq(numbers[which] == self.value(*numbers))


class Max(Min, name="Max"):
    spellings = "Max", "max"

    def value(self, *numbers: Real) -> Real:
        return max(numbers)


class KroneckerDelta(_Step, name="KroneckerDelta"):
    arguments = {"i": EXTENDED, "j": EXTENDED, "ends": ROW}
    spellings, optional = (), 1

    def value(self, i: Real, j: Real, ends: tuple[Real, Real] | None = None) -> Real:
        return mpq(i == j and (not ends or ends[0] <= i <= ends[1]))

    def is_kink(self, *numbers: Any) -> bool:
        return bool(numbers[0] == numbers[1])


class Heaviside(_Step, name="Heaviside"):
    arguments = {"x": EXTENDED, "at_zero": EXTENDED}
    spellings = ()

    def value(self, x: Real, at_zero: Real) -> Real:
        return mpq(x > 0) if x else at_zero
