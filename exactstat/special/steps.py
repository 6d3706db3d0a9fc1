"""Functions with kinks and jumps. Each is decided exactly, or raises Undecided."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from gmpy2 import mpq

from exactstat.arith.reading.domains import EXTENDED, REAL, Domain
from exactstat.arith.tree.functions import Real, as_value, floor, plain
from exactstat.special.record import ROW, Function, Show


class _Step(Function):
    arguments: ClassVar[Mapping[str, Domain | None]] = {"x": EXTENDED}
    grows = False


class Abs(_Step, name="Abs"):
    spellings = "Abs", "abs"

    def value(self, x: Real) -> Real:
        return -x if x < 0 else x


class Sign(_Step, name="sign"):
    def value(self, x: Real) -> Real:
        return mpq((x > 0) - (x < 0))


class Floor(_Step, name="floor"):
    arguments = {"x": REAL}

    def value(self, x: Real) -> Real:
        return mpq(floor(x))


class Ceiling(_Step, name="ceiling"):
    arguments = {"x": REAL}

    def value(self, x: Real) -> Real:
        return -mpq(floor(-x))


class Mod(_Step, name="Mod"):
    arguments = {"x": REAL, "modulus": REAL}

    def value(self, x: Real, modulus: Real) -> Real:
        return plain(as_value(x) % modulus)

    def latex(self, show: Show, x: Any, modulus: Any) -> str:
        # Without brackets, -Mod(a, b) would read as Mod(-a, b).
        return rf"\left({show(x, True)} \bmod {show(modulus, True)}\right)"


class Min(_Step, name="Min"):
    arguments = {"x": EXTENDED, "y": EXTENDED}
    spellings, repeats = ("Min", "min"), True

    def value(self, *numbers: Real) -> Real:
        return min(numbers)


class Max(Min, name="Max"):
    spellings = "Max", "max"

    def value(self, *numbers: Real) -> Real:
        return max(numbers)


class KroneckerDelta(_Step, name="KroneckerDelta"):
    arguments = {"i": EXTENDED, "j": EXTENDED, "ends": ROW}
    spellings, optional = (), 1

    def value(self, i: Real, j: Real, ends: tuple[Real, Real] | None = None) -> Real:
        return mpq(i == j and (not ends or ends[0] <= i <= ends[1]))


class Heaviside(_Step, name="Heaviside"):
    arguments = {"x": EXTENDED, "at_zero": EXTENDED}
    spellings = ()

    def value(self, x: Real, at_zero: Real) -> Real:
        return mpq(x > 0) if x else at_zero
