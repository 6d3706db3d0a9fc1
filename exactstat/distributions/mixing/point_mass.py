"""The law of a constant."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.reading.domains import UNIT
from exactstat.arith.reading.results import held
from exactstat.arith.tree.conditions import (
    Condition,
    at_least,
    equal,
    indicator,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, as_value, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import Broadcasting, Parameter
from exactstat.distributions.mixing.law import KnownLaw
from exactstat.special.incomplete_beta import beta_cdf, beta_tails

if TYPE_CHECKING:
    from exactstat.arith.arrays.tails import Tails


class PointMass(KnownLaw, Broadcasting, tag="PointMass"):
    """All the mass at p. It gives the plain negative binomial.

    Parameters
    ----------
    p : number, symbol or array
        From 0 to 1.

    Examples
    --------
    >>> xs.MNB(2, xs.PointMass("1/4")).mean()
    Value(8)
    """

    _parameters = {"p": UNIT}

    def __init__(self, p: Parameter) -> None:
        super().__init__(p)
        (self._point,) = self._values

    @classmethod
    def _at(cls, p: Real) -> PointMass:
        """For a p that is known to lie from 0 to 1, however near an end."""
        law = object.__new__(cls)
        law._point, law._values, law._symbolic = p, (p,), is_symbolic(p)
        return law

    @property
    def p(self) -> mpq | Value:
        """Where the mass is."""
        return cast("mpq | Value", held(self._point))

    def _moment_formula(self, j: Real, k: Real) -> Description:
        return Description(powers=((self._point, j), (1 - self._point, k)))

    @cached_property
    def _is_plain(self) -> bool:
        return self._has_short_values() and 0 < self._point < 1

    def _converges(self, j: Real, k: Real) -> Condition:
        return self._moment_formula(j, k).converges()

    def _mass_up_to(self, theta: Real) -> Real:
        return indicator(at_least(theta, self._point))

    @cached_property
    def _jumps(self) -> list[mpq | None]:
        return [self._point] if isinstance(self._point, mpq) else []

    def _exceeds(self, a: Real, b: Real) -> Value:
        return beta_cdf(a, b, self._point)

    def _estimated_excess(self, a: Any, b: Any) -> Tails:
        return beta_tails(a, b, self._point, 1 - self._point)

    def _mass_at_zero(self) -> Real:
        return indicator(equal(self._point, 0))

    def _lowest(self) -> Real:
        return self._point

    def _log_odds_against(self, size: int, rng: Any) -> Any:
        import numpy as np

        return np.full(size, log_odds_against(self._point))


def log_odds_against(u: Real) -> float:
    return float(as_value(1 - u).log() - as_value(u).log())
