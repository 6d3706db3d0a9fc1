"""The tails of a Beta or Gamma law with huge shapes, from Pearson's equation for its density.

The line is cut into cells about a standard deviation wide, and narrower in the tails. One long
Taylor series gives the tail at the centre of a cell, and a short one carries it to any point there.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.tree.description import Description
from exactstat.special.narrow.taylor import TERMS_FOR_A_BIT, Integral, Taylor, with_spare
from exactstat.special.with_exp import enclosed

# f'/f as a line over a quadratic, by rising powers of x.
LogSlope = tuple[tuple[Any, Any], tuple[Any, Any, Any]]

_ZERO = mpq(0)
# Across a cell, a tail changes by a factor of under 2^this.
_SPARE_BITS = 8
# A term of a hypergeometric sum costs more in an array, or at an x of more bits than this.
_LONG_POINT = 300
# There a cell is the quicker from this many terms for each bit.
FEWER_TERMS = 6
# Cells of a higher precision would fill the memory, and are not kept.
_MOST_KEPT_BITS = 4000


def density_about(log_slope: LogSlope, x: mpq) -> Taylor:
    """g(w) = f(x + w)/f(x), which has (1 + b₁w + b₂w²) g' = (a₀ + a₁w) g."""
    (p0, p1), (q0, q1, q2) = log_slope
    scale = q0 + (q1 + q2 * x) * x
    a0, a1, b1, b2 = (p0 + p1 * x) / scale, p1 / scale, (q1 + 2 * q2 * x) / scale, q2 / scale
    return Taylor((a0, -b1, _ZERO), (a1 + b2, -b2, _ZERO))


class Cell(NamedTuple):
    """At centre + w·radius for |w| <= 1, the lower or `upper` tail is scale × the polynomial.

    The radius is negative for the upper tail, so that the polynomial always rises.
    """

    centre: mpq
    radius: mpq
    scale: Enclosure
    polynomial: Integral

    @property
    def upper(self) -> bool:
        return self.radius < 0

    def enclose(self, x: mpq, bits: int) -> Enclosure:
        _, point, error = self.polynomial
        w = (x - self.centre) / self.radius
        found = self.polynomial.at((w.numerator << point) // w.denominator)
        return Enclosure(found - error, found + error, -point).times(self.scale, bits)


class Pearson(NamedTuple):
    """A Beta or Gamma law. Both functions take its parameters first."""

    log_slope: Callable[..., LogSlope]
    density: Callable[..., Description]
    parameters: tuple[mpq, ...]
    least_shape: mpq

    def is_narrow(self, bits: int, terms: int) -> bool:
        """Whether a hypergeometric sum may take more than `terms` for each bit.

        Such shapes are above 1, so the density is log-concave.
        """
        return 3 * self.least_shape > 2 * terms * terms * bits

    def cell(self, x: mpq, bits: int, terms: int) -> Cell | None:
        """The one that holds x, or None if a hypergeometric sum takes under `terms` a bit."""
        if not self.is_narrow(bits, terms):
            return None
        log_slope = self.log_slope(*self.parameters)
        taylor = density_about(log_slope, x)
        # This is about the length of the sum by parts.
        if abs(log_slope[0][1]) * taylor.reach(bits) < terms * bits:
            return None
        radius = mpq(2) ** taylor.unit()
        centre = (2 * (x // (2 * radius)) + 1) * radius
        return (_kept_cell if bits <= _MOST_KEPT_BITS else _cell)(self, centre, radius, bits)

    def tail(self, x: mpq, upper: bool, bits: int) -> Enclosure | None:
        """P(X > x) if `upper`, and else P(X <= x). None is as for `cell`."""
        terms = TERMS_FOR_A_BIT if height(x) < _LONG_POINT else FEWER_TERMS
        if (cell := self.cell(x, bits, terms)) is None:
            return None
        outer = cell.enclose(x, bits + _SPARE_BITS)
        return outer if cell.upper == upper else total([ONE, outer.negated()], bits)


def _cell(law: Pearson, centre: mpq, radius: mpq, bits: int) -> Cell:
    """It holds the tail on the side where the density falls."""
    log_slope, bits = law.log_slope(*law.parameters), bits + _SPARE_BITS
    taylor, work = density_about(log_slope, centre), with_spare(bits)
    inward = 1 if taylor.first[0] > 0 else -1
    coefficients, point, error = taylor.scaled(inward * radius).integral(bits)
    # About the middle of its range, the long series takes under half the terms.
    half = -inward * taylor.reach(work) / 2
    beyond = density_about(log_slope, centre + half).scaled(half).mass(work, centred=True)
    low, high, _ = beyond.times(enclose_fraction(abs(half) / radius, work), work).on_grid(-point)
    polynomial = Integral([*coefficients[:-1], low], point, error + (high - low))
    scale = enclosed(law.density(*law.parameters, centre)._replace(factor=radius), bits)
    return Cell(centre, inward * radius, scale, polynomial)


_kept_cell = lru_cache(maxsize=256)(_cell)
