"""A tail at huge shapes from the equation of another variable, and with no cell, to confirm it."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.tree.functions import as_node, as_real
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.narrow.pearson import LogSlope, density_about

# From this shape on, the other second routes take too many terms.
HUGE_SHAPE = 10**7


class _MassBelow(Node, tag="narrow-mass-below"):
    """The children are x and the five coefficients of Pearson's equation."""

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        numbers: list[Any] = list(map(as_real, self.children))
        x, p0, p1, q0, q1, q2 = numbers
        return density_about(((p0, p1), (q0, q1, q2)), x).scaled(mpq(-1)).mass_onward(bits)


def mass_below(log_slope: LogSlope, x: mpq) -> Value:
    """F(x)/f(x) up to about the mode, for a variable whose logarithm has a log-concave density."""
    return Value(_MassBelow((), tuple(map(as_node, (x, *log_slope[0], *log_slope[1])))))
