"""The named constants. Each is a record of no arguments, by the name of its class in SymPy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import Domain
from exactstat.arith.tree.functions import PI, Real
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Function


class _Constant(Function):
    arguments: ClassVar[Mapping[str, Domain | None]] = {}


class Pi(_Constant, name="Pi"):
    spellings = ("pi",)

    def value(self) -> Real:
        return PI


class E(_Constant, name="Exp1"):
    spellings = ("E",)

    def value(self) -> Real:
        return Value(1).exp()


class EulerGamma(_Constant, name="EulerGamma"):
    def enclose(self, bits: int) -> Enclosure:
        return via_mpfr.zeta(1, bits)

    def is_positive(self, *arguments: Node) -> bool:
        return True


class GoldenRatio(_Constant, name="GoldenRatio"):
    spellings = ()

    def value(self) -> Real:
        return (1 + Value(5).sqrt()) / 2


class Catalan(_Constant, name="Catalan"):
    spellings = ()

    def value(self) -> Real:
        zeta = FUNCTIONS["zeta"]
        return (zeta(mpq(2), mpq(1, 4)) - zeta(mpq(2), mpq(3, 4))) / 16


EULER = FUNCTIONS["EulerGamma"].call()
