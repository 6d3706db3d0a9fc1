"""The law of a constant."""

from __future__ import annotations

from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.algebra import Constant, product
from exactstat.arith.arguments import held, read_probability
from exactstat.arith.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    domain_of,
    equal,
    greater,
    indicator,
)
from exactstat.arith.environment import default_environment
from exactstat.arith.functions import INFINITY, Real, as_value, is_symbolic, power
from exactstat.arith.gamma import Points, Powers
from exactstat.arith.hypergeometric import Ratio, height
from exactstat.arith.value import Value
from exactstat.beta.incomplete import beta_cdf
from exactstat.beta.unit_law import KnownLaw

_SHORT_BITS = 2200


class PointMass(KnownLaw, tag="PointMass"):
    """All the mass at p, from 0 to 1. It gives the plain negative binomial.

    >>> import exactstat as xs
    >>> xs.PointMass("1/4").joint_moment(1, 2)
    Value(9/64)
    """

    @default_environment()
    def __init__(self, p: Any) -> None:
        self.point = read_probability("p", p)
        self.symbolic = is_symbolic(self.point)
        self.domain = domain_of(self.point)
        self.has_gamma_form = type(p := self.point) is mpq and 0 < p < 1 and height(p) < _SHORT_BITS

    @property
    def p(self) -> Any:
        return held(self.point)

    def _arguments(self) -> tuple[Any, ...]:
        return (self.p,)

    def expectation(self, j: Real, k: Real) -> Value:
        p = self.point
        if type(p) is mpq and type(j) is mpq and type(k) is mpq and 0 < p < 1:
            return Value(product([(Constant((p,)), j), (Constant((1 - p,)), k)]))
        factors = ((p, j), (1 - p, k))
        if any(not is_symbolic(x, order) and order < 0 and not x for x, order in factors):
            return INFINITY
        first, second = (
            # SymPy writes 0^-k with a complex infinity.
            indicator(equal(order, 0)) if not is_symbolic(x) and not x else power(x, order)
            for x, order in factors
        )
        return as_value(first * second)

    def converges(self, j: Real, k: Real) -> Condition:
        factors = ((self.point, j), (1 - self.point, k))
        return all_of(any_of([greater(x, 0), at_least(order, 0)]) for x, order in factors)

    def gamma_form(self, j: mpq, k: mpq) -> tuple[Points, Powers]:
        p = cast(mpq, self.point)
        return (), [(1 - p, k), (p, j)] if j else [(1 - p, k)]

    def mass_up_to(self, theta: Real) -> Real:
        return indicator(at_least(theta, self.point))

    def has_atom_at(self, point: mpq) -> bool:
        return type(self.point) is mpq and self.point == point

    def moment_ratio(self) -> Ratio | None:
        return Ratio((), (), self.point) if isinstance(self.point, mpq) and self.point else None

    def step_ratio(self, j: mpq) -> Ratio | None:
        p = self.point
        return Ratio((), (), 1 - p) if isinstance(p, mpq) and 0 < p < 1 else None

    def exceeds(self, a: Real, b: Real) -> Value:
        return beta_cdf(a, b, self.point)

    def mass_at_zero(self) -> Real:
        return indicator(equal(self.point, 0))

    def lowest(self) -> Real:
        return self.point

    def log_odds_against(self, size: int, rng: Any) -> Any:
        import numpy as np

        return np.full(size, log_odds_against(self.point))


def log_odds_against(u: Real) -> float:
    return float(as_value(1 - u).log() - as_value(u).log())
