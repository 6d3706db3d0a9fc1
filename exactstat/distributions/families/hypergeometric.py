"""The hypergeometric law."""

from __future__ import annotations

from typing import Any

from gmpy2 import mpq

from exactstat.arith.reading.domains import WHOLE
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree.conditions import (
    all_of,
    at_least,
    cases,
    greater,
)
from exactstat.arith.tree.description import Description, binomial_factor, summed
from exactstat.arith.tree.functions import (
    Real,
    floor,
    is_symbolic,
    plain,
)
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import order_probability
from exactstat.beta.shapes import Shapes
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.discrete import DiscreteDistribution, falling
from exactstat.special.record import FUNCTIONS

_ZERO = mpq(0)
# NumPy draws only from fewer items than this.
_MOST_DRAWN = 10**9


class Hypergeometric(DiscreteDistribution, tag="Hypergeometric", scipy="hypergeom"):
    """The marked items among those drawn without replacement. Its tails are Fisher's exact test.

    Parameters
    ----------
    total, marked, drawn : whole number, symbol or array
        Neither `marked` nor `drawn` may exceed `total`.

    Examples
    --------
    >>> xs.Hypergeometric(8, 4, 4).sf(2)
    Value(17/70)
    """

    _parameters = {"total": WHOLE, "marked": WHOLE, "drawn": WHOLE}

    def __init__(self, total: Parameter, marked: Parameter, drawn: Parameter) -> None:
        super().__init__(total, marked, drawn)
        size, *parts = self._values
        for name, part in zip(("marked", "drawn"), parts, strict=True):
            if (fits := at_least(size, part)) is False:
                raise refusal(name, part, f"must be at most total, which is {shown(size)}")
            self._domain = all_of([self._domain, fits])
        self._least = FUNCTIONS["Max"](_ZERO, plain(parts[0] + parts[1] - size))
        self._most = FUNCTIONS["Min"](*parts)

    def _support(self) -> tuple[Real, Real]:
        return self._least, self._most

    def _mass_formula(self, k: Real) -> Description:
        (total, marked, drawn), y = self._values, plain(k + self._least)
        ways = binomial_factor(marked, y).times(binomial_factor(total - marked, drawn - y))
        every = binomial_factor(total, drawn)
        return ways.times(
            Description((), [(x, n, -s) for x, n, s in every.risings], (), 1 / every.factor)
        )

    def _tails(self, k: Real) -> tuple[Value, Value]:
        """By Altham's identity, P(Y > y) is a P(U < V) of Beta laws with whole shapes."""
        (total, marked, drawn), y = self._values, k + self._least
        cells = y + 1, marked - y, drawn - y, total - marked - drawn + y + 1
        upper = order_probability(Shapes(*map(plain, cells)))
        return 1 - upper, upper

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        count = floor(x) + 1 - self._least
        return {"sum of masses": summed(self._mass_formula, count).value()} if self._last else {}

    def _factorial_moment(self, order: Real) -> Real:
        total, marked, drawn = self._values
        if (counts := at_least(total, order)) is False:
            return _ZERO
        moment = falling(marked, order) * falling(drawn, order) / falling(total, order)
        return plain(cases((moment, counts), (0, True)))

    def _central_moments(self, *orders: int) -> list[Real]:
        """In a formula, the variance has its usual form."""
        total, marked, drawn = self._values
        if orders != (2,) or not is_symbolic(total):
            return super()._central_moments(*orders)
        variance = (
            marked * drawn * (total - marked) * (total - drawn) / (total * total * (total - 1))
        )
        return [cases((variance, greater(total, 1)), (0, True))]

    def _draws(self, count: int, rng: Any) -> Any:
        total, marked, drawn = map(int, self._values)
        if total >= _MOST_DRAWN:
            return super()._draws(count, rng)
        return rng.hypergeometric(marked, total - marked, drawn, count)
