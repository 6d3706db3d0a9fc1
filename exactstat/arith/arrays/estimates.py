"""A formula at many points at once: the reader that takes a Description to balls.

NaN marks each point that is outside a function's domain, or that has no useful bound. It spreads
through every step, so at any other point the formula is sure to have a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays import sums
from exactstat.arith.arrays.ball import ONE, UNDERFLOW, Ball, Floats, ball_of
from exactstat.arith.arrays.decimals import as_printed
from exactstat.arith.arrays.elementary import exp, log
from exactstat.arith.arrays.gammas import log_gamma
from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.sums import HypergeometricSum
from exactstat.arith.reading.domains import Domain
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Many, Operand, as_node, as_value

# A number within 2^±this, its reciprocal and their rounding errors neither overflow nor underflow.
_RANGE = 900
_WHOLE_POWERS = range(1, 17)
_BITS = 120
# Above this, the logarithm of Γ has too few places left for a quotient to be rounded from it.
_HUGE = 2.0**16


def in_range(x: Ball) -> Ball:
    """NaN unless the size is in range and the sign is sure, with many bits to spare."""
    size = np.abs(x.high)
    usable = (size < 2.0**_RANGE) & (size > 2.0**-_RANGE) & (x.error < size * 2.0**-40)
    return x if np.all(usable) else x.where(usable, Ball(np.nan))


@dataclass(frozen=True)
class Estimate(Many):
    """factor·e^power for plain balls, so that a ratio of Γ factors cannot overflow.

    It mixes with fractions and Values, so the formula for one point serves for many.
    """

    factor: Ball = ONE
    power: Ball | None = None
    # Indexing would otherwise make it iterable, and so an array to the readers of arguments.
    __iter__ = None

    @classmethod
    def of(cls, x: Estimate | Operand) -> Estimate:
        """Raises Imprecise for a number that is out of range."""
        if isinstance(x, Estimate):
            return x
        if isinstance(x, int | mpq) and -(2**53) < x < 2**53 and int(x) == x:
            return cls() if x == 1 else cls(Ball(float(x)))
        enclosure = as_node(x).enclosure(_BITS) if as_value(x).is_finite else None
        if enclosure is None or abs(enclosure.magnitude) > _RANGE:
            raise Imprecise
        return cls(ball_of(enclosure))

    @classmethod
    def exact(cls, doubles: Floats) -> Estimate:
        return cls(Ball(doubles))

    @classmethod
    def printed(cls, doubles: Floats) -> Estimate:
        """The decimals that these doubles print as."""
        usable = (abs(doubles) > 2.0**-_RANGE) & (abs(doubles) < 2.0**_RANGE)
        decimals = as_printed(np.where(usable, doubles, 1))
        return cls(decimals.where(usable, Ball(np.where(doubles == 0, 0, np.nan))))

    @classmethod
    def of_scaled(cls, x: Ball) -> Estimate:
        """For a ball with an exponent."""
        return cls(x._replace(exponent=0), _product(Ball(x.exponent * 1.0), log(Ball(2.0))))

    @property
    def near(self) -> Any:
        """Doubles near the entries, for a choice between routes that are all right."""
        return self.plain().high

    def __getitem__(self, rows: Any) -> Estimate:
        """Some entries. A single number stands for all of them."""
        return Estimate(self.plain().take(rows))

    def only(self, usable: Any) -> Estimate:
        """With NaN in the other entries."""
        return self if np.all(usable) else Estimate(self.plain().where(usable, Ball(np.nan)))

    def is_positive(self) -> Any:
        high, _, error, _ = self.plain()
        return high > 2 * error

    def is_whole(self) -> Any:
        high, low, error, _ = self.plain()
        return (high % 1 == 0) & (low == 0) & (error == 0)

    def is_just(self, number: int) -> bool:
        """Whether this is that one number, and no array."""
        return self.power is None and not np.ndim(self.factor.high) and self.factor == Ball(number)

    def is_within(self, domain: Domain) -> bool:
        x, low, error, _ = self.plain()
        # A float that must be whole is read as it prints, which from 2^53 on may be another number.
        if np.any(low) or np.any(error) or (domain.whole and np.any(abs(x) >= 2**53)):
            raise Imprecise
        ends = [mpq(end) for end in (x.min(), x.max()) if np.isfinite(end)]
        is_whole = not domain.whole or bool(self.is_whole().all())
        return len(ends) == 2 and domain.poles and is_whole and all(map(domain.holds, ends))

    def ball(self, *, signed: bool = True) -> Ball:
        """A result that rounds to 0 still has a sign, which is sure if the ball is `signed`."""
        if self.power is None:
            return self.factor
        has_sign = (abs(self.factor.high) > 2 * self.factor.error) | (not signed)
        return exp(self.power).times(self.factor.where(has_sign, Ball(np.nan)))

    def plain(self) -> Ball:
        return self.factor if self.power is None else self.ball().in_units()

    def logarithm(self) -> Ball:
        if self.factor is ONE and self.power is not None:
            return self.power
        return log(self.factor) if self.power is None else log(self.factor).plus(self.power)

    def exp(self) -> Estimate:
        return Estimate(ONE, self.plain())

    def log(self) -> Estimate:
        return Estimate(self.logarithm())

    def __neg__(self) -> Estimate:
        return Estimate(self.factor.negated(), self.power)

    def __add__(self, other: Estimate | Operand) -> Estimate:
        x, y = self.plain(), Estimate.of(other).plain()
        # Two doubles add up to a double-double with no rounding, so 1 - x is exact beside 1.
        total, is_exact = x.plus(y), (x.low == 0) & (y.low == 0)
        return Estimate(
            total._replace(error=np.where(is_exact, x.error + y.error, total.error)[()])
        )

    def __sub__(self, other: Estimate | Operand) -> Estimate:
        return self + -other

    def __rsub__(self, other: Operand) -> Estimate:
        return -self + other

    def __mul__(self, other: Estimate | Operand) -> Estimate:
        both = self, Estimate.of(other)
        factors = [x.factor for x in both if x.factor is not ONE] or [ONE]
        powers = [x.power for x in both if x.power is not None]
        factor = _product(*factors) if len(factors) > 1 else factors[0]
        return Estimate(factor, reduce(Ball.plus, powers) if powers else None)

    __radd__, __rmul__ = __add__, __mul__

    def reciprocal(self) -> Estimate:
        factor = ONE if self.factor is ONE else in_range(self.factor).reciprocal()
        return Estimate(factor, self.power and self.power.negated())

    def __truediv__(self, other: Estimate | Operand) -> Estimate:
        return self * Estimate.of(other).reciprocal()

    def __rtruediv__(self, other: Operand) -> Estimate:
        return self.reciprocal() * other

    def __pow__(self, exponent: Estimate) -> Estimate:
        y = exponent.plain()
        if isinstance(y.high, float) and not (y.low or y.error) and abs(y.high) in _WHOLE_POWERS:
            base = self if y.high > 0 else self.reciprocal()
            return reduce(Estimate.__mul__, [base] * int(abs(y.high)))
        return Estimate(ONE, _product(self.logarithm(), y))

    def gamma(self) -> Estimate:
        return _gamma_product([(self, 1)])


def _gamma_product(points: Sequence[tuple[Estimate, int]]) -> Estimate:
    """Π Γ(x)^n, where each n is ±1."""
    balls = [in_range(x.only(x.near > 0).plain()) for x, _ in points]
    largest = reduce(np.maximum, [x.high for x in balls])
    is_huge = len(points) > 1 and np.any(largest > _HUGE)
    # The scale is at least 2^-80, so its product with a raised argument cannot underflow.
    scale = Ball(1 / np.clip(largest, 1, 2.0**80)) if is_huge else None
    result, exponent = Estimate(), Estimate.of(0)
    for x, (_, n) in zip(balls, points, strict=True):
        high = np.broadcast_to(x.high, np.shape(largest)) if is_huge else x.high
        power, divisor, own = log_gamma(x._replace(high=np.atleast_1d(high)), scale)
        above = Estimate(ONE, power) if n > 0 else Estimate(divisor, power.negated())
        result *= above / Estimate(divisor) if n > 0 else above
        if scale:
            exponent += Estimate(own.negated() if n > 0 else own)
    return result * Estimate(scale) ** exponent if scale else result


def _product(x: Ball, y: Ball) -> Ball:
    """Of any size. An overflow leaves NaN by itself."""
    product = x.times(y)
    return product._replace(error=product.error + UNDERFLOW)


def estimate(formula: Description) -> Estimate:
    """A formula, some of whose numbers are Estimates."""
    varying, gammas = [Estimate.of(formula.factor)], formula.all_gammas()
    if points := [(x, n) for x, n in gammas if isinstance(x, Estimate)]:
        varying.append(_gamma_product(points))
    fixed = [
        (x, n) for x, n in gammas if not isinstance(x, Estimate) and not (type(x) is mpq and x == 1)
    ]
    powers = [(x, y) for x, y in formula.powers if isinstance(y, Estimate) or y]
    varying += [Estimate.of(x) ** Estimate.of(y) for x, y in powers]
    if fixed:
        # The constant may be far out of range, so it joins as a logarithm.
        constant = Description(gammas=fixed).value().node.enclosure(200)
        varying.append(Estimate(ONE, ball_of(via_mpfr.log(constant, 200))))
    if formula.sum:
        varying.append(Estimate(_summed(formula.sum)))
    return reduce(Estimate.__mul__, varying)


def _summed(terms: HypergeometricSum) -> Ball:
    """A sum with a Bound, or with no upper parameter, or else an expansion by parts."""

    def balls(numbers: Any) -> list[Ball]:
        return [Estimate.of(x).plain() for x in numbers]

    ratios = [sums.Ratios(balls(x.upper), balls(x.lower), *balls([x.z])) for x in terms.ratios]
    if terms.bound:
        return sums.bounded_sums(ratios, cast("Any", terms.bound.factor))
    (ratio,) = ratios
    size = max([np.size(x.high) for x in (*ratio.upper, *ratio.lower, ratio.z)])
    return (sums.sums_by_parts if ratio.upper else sums.falling_sums)(ratio, size)
