"""A formula at many points at once: the reader that takes a Description to balls.

NaN marks each point that is outside a function's domain, or that has no useful bound. It spreads
through every step, so at any other point the formula is sure to have a value.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from exactstat.arith.arrays.ball import ONE, UNDERFLOW, Ball, ball_of
from exactstat.arith.arrays.elementary import exp, log
from exactstat.arith.arrays.gammas import log_gamma
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Operand, as_node, as_value

# The product of two numbers within 2^±this, and its rounding error, neither overflow nor underflow.
_RANGE = 400
_WHOLE_POWERS = range(1, 17)
_BITS = 120


def in_range(x: Ball) -> Ball:
    """NaN unless the size is in range and the sign is sure, with many bits to spare."""
    size = np.abs(x.high)
    usable = (size < 2.0**_RANGE) & (size > 2.0**-_RANGE) & (x.error < size * 2.0**-40)
    return x if np.all(usable) else x.where(usable, Ball(np.nan))


@dataclass(frozen=True)
class Estimate:
    """factor·e^power for plain balls, so that a ratio of Γ factors cannot overflow."""

    factor: Ball = ONE
    power: Ball | None = None

    @classmethod
    def of(cls, x: Estimate | Operand) -> Estimate:
        """Raises Imprecise for a number that is out of range."""
        if isinstance(x, Estimate):
            return x
        if type(x) is int and x == 1:
            return cls()
        enclosure = as_node(x).enclosure(_BITS) if as_value(x).is_finite else None
        if enclosure is None or abs(enclosure.magnitude) > _RANGE:
            raise Imprecise
        return cls(in_range(ball_of(enclosure)))

    def ball(self) -> Ball:
        return self.factor if self.power is None else exp(self.power).times(self.factor)

    def plain(self) -> Ball:
        return self.factor if self.power is None else in_range(self.ball().in_units())

    def logarithm(self) -> Ball:
        if self.factor is ONE and self.power is not None:
            return self.power
        return log(self.factor) if self.power is None else log(self.factor).plus(self.power)

    def exp(self) -> Estimate:
        return Estimate(ONE, self.plain())

    def log(self) -> Estimate:
        return Estimate(in_range(self.logarithm()))

    def __rsub__(self, other: Operand) -> Estimate:
        return Estimate.of(other) - self

    def __add__(self, other: Estimate | Operand) -> Estimate:
        return Estimate(self.plain().plus(Estimate.of(other).plain()))

    def __sub__(self, other: Estimate | Operand) -> Estimate:
        return Estimate(self.plain().minus(Estimate.of(other).plain()))

    def checked(self) -> Estimate:
        """A sum may pass through 0 on its way. Any other step needs its operands in range."""
        return self if self.factor is ONE else Estimate(in_range(self.factor), self.power)

    def __mul__(self, other: Estimate) -> Estimate:
        factors = [x.factor for x in (self, other) if x.factor is not ONE] or [ONE]
        powers = [x.power for x in (self, other) if x.power is not None]
        factor = in_range(reduce(Ball.times, factors)) if len(factors) > 1 else factors[0]
        return Estimate(factor, reduce(Ball.plus, powers) if powers else None)

    def reciprocal(self) -> Estimate:
        factor = ONE if self.factor is ONE else self.factor.reciprocal()
        return Estimate(factor, self.power and self.power.negated())

    def __pow__(self, exponent: Estimate) -> Estimate:
        y = exponent.plain()
        if isinstance(y.high, float) and not (y.low or y.error) and abs(y.high) in _WHOLE_POWERS:
            base = self if y.high > 0 else self.reciprocal()
            return reduce(Estimate.__mul__, [base] * int(abs(y.high)))
        power = self.logarithm().times(y)  # which needs no relative accuracy, but may underflow
        return Estimate(ONE, power._replace(error=power.error + UNDERFLOW))

    def gamma(self) -> Estimate:
        high, low, error, _ = self.checked().plain()
        power, divisor = log_gamma(
            Ball(np.atleast_1d(np.where(high > 0, high, np.nan)), low, error)
        )
        return Estimate(ONE if divisor is ONE else in_range(divisor.reciprocal()), power)


def estimate(formula: Description) -> Estimate:
    """The factors of a formula, some of whose numbers are Estimates. Its sum is not taken."""
    varying, fixed = [], []
    for x, n in formula.all_gammas():
        if isinstance(x, Estimate):
            varying += [x.gamma() if n > 0 else x.gamma().reciprocal()] * abs(n)
        else:
            fixed.append((x, n))
    varying += [Estimate.of(x).checked() ** Estimate.of(y) for x, y in formula.powers if y]
    if fixed or formula.factor != 1:
        # The constant may be far out of range, so it joins as a logarithm.
        constant = Description(gammas=fixed, factor=formula.factor).value().node.enclosure(200)
        varying.append(Estimate(ONE, ball_of(via_mpfr.log(constant, 200))))
    return reduce(Estimate.__mul__, varying)
