"""Many points at once, in a form that the formula for one point can take."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.arrays.ball import Ball
from exactstat.arith.arrays.estimates import Estimate, estimate, in_range
from exactstat.arith.tree.description import Description


def _ball(x: Any) -> Ball:
    if isinstance(x, Points):
        return x.ball
    return Ball(0.0) if type(x) in (int, mpq) and not x else Estimate.of(x).plain()


class Points:
    """A plain ball that mixes with fractions and Values. NaN marks a result out of range."""

    def __init__(self, ball: Ball) -> None:
        self.ball = in_range(ball)

    def __add__(self, other: Any) -> Points:
        return Points(self.ball.plus(_ball(other)))

    def __sub__(self, other: Any) -> Points:
        return Points(self.ball.minus(_ball(other)))

    def __rsub__(self, other: Any) -> Points:
        return Points(_ball(other).minus(self.ball))

    def __neg__(self) -> Points:
        return Points(self.ball.negated())

    def __mul__(self, other: Any) -> Points:
        return Points(self.ball.times(_ball(other)))

    def __truediv__(self, other: Any) -> Points:
        return Points(self.ball.times(_ball(other).reciprocal()))

    def __rtruediv__(self, other: Any) -> Points:
        return Points(self.ball.reciprocal().times(_ball(other)))

    __radd__, __rmul__ = __add__, __mul__

    @staticmethod
    def estimate(formula: Description) -> Estimate:
        """A formula that has Points among its powers."""
        powers = [
            tuple(Estimate(x.ball) if isinstance(x, Points) else x for x in pair)
            for pair in formula.powers
        ]
        return estimate(formula._replace(powers=powers))  # type: ignore[arg-type]
