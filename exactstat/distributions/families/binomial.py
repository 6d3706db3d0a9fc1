"""The binomial law, and its mixtures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.arrays.recurrences import Combination
from exactstat.arith.arrays.tables import Exact, Table
from exactstat.arith.reading.domains import UNIT, WHOLE
from exactstat.arith.reading.results import held
from exactstat.arith.tree.conditions import (
    all_of,
    at_least,
    cases,
    domain_of,
)
from exactstat.arith.tree.description import Description, binomial_factor
from exactstat.arith.tree.functions import (
    Real,
    as_value,
    binomial,
    floor,
    is_symbolic,
    plain,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.discrete import DiscreteDistribution, entry_of, falling
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.moments import Moments
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.distributions.waits import Wait

if TYPE_CHECKING:
    from exactstat.arith.arrays.tails import Tails

_ZERO = mpq(0)
# Above this many trials NumPy's draws lose accuracy.
_MOST_DRAWN = 10**12


class Binomial(DiscreteDistribution, tag="Binomial", scipy="binom"):
    """The successes in n exchangeable trials: P(Y = y) = C(n, y) E[u^y (1 - u)^(n-y)].

    Parameters
    ----------
    n : whole number, symbol or array
    p : number, symbol, mixing law or array
        The chance of success u, from 0 to 1, or the law from which it is drawn, once.
        `Beta` gives the beta-binomial.

    Examples
    --------
    >>> xs.Binomial(10, "1/2").cdf(3)
    Value(11/64)
    >>> xs.Binomial(4, xs.Beta(2, 3)).pmf(range(5))
    Values([3/14, 2/7, 9/35, 6/35, 1/14])
    """

    _parameters = {"n": WHOLE, "p": UNIT}

    def __init__(self, n: Parameter, p: Parameter | MixingLaw) -> None:
        self._n = WHOLE.read("n", n)
        self._law = p if isinstance(p, MixingLaw) else PointMass(p)
        if is_symbolic(self._n) or self._law._symbolic:
            self._symbolic, self._domain = True, all_of([domain_of(self._n), self._law._domain])

    def _arguments(self) -> tuple[Any, ...]:
        return held(self._n), self._law.p if isinstance(self._law, PointMass) else self._law

    def _support(self) -> tuple[Real, Real]:
        return _ZERO, self._n

    def _mass_formula(self, k: Real) -> Description | None:
        moment = self._law._moment_formula(k, plain(self._n - k))
        return moment and binomial_factor(self._n, k).times(moment)

    def _mass(self, k: Real) -> Value:
        if self._law._is_plain:
            return super()._mass(k)
        return binomial(self._n, k) * self._law._expectation(k, plain(self._n - k))

    def _wait(self, k: Real) -> tuple[Wait, Real]:
        """Y > k just if success k + 1 comes after at most n - k - 1 failures."""
        return Wait(k + 1, self._law, whole_r=True), plain(self._n - k - 1)

    def _tail(self, k: Real, upper: bool) -> Value:
        wait, failures = self._wait(k)
        return wait._tail(failures, not upper)

    def _tails(self, k: Real) -> tuple[Value, Value]:
        wait, failures = self._wait(k)
        return wait._tails(failures)[::-1]

    def _estimated_tails(self, k: Any) -> Tails:
        wait, failures = self._wait(k)
        return wait._estimated_tails(failures).swapped()

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        wait, failures = self._wait(mpq(floor(x)))
        if x >= self._n or not self._law._is_plain:
            return {}
        return {name: 1 - p for name, p in wait._second_tails(cast(mpq, failures)).items()}

    def _mass_table(self, span: range) -> Table | None:
        entry, law = entry_of(self._mass, span), self._law
        if isinstance(law, Moments):
            return Exact(len(span), entry, lambda: [entry(i).rational() for i in range(len(span))])
        if isinstance(law, PointMass | Beta):
            return super()._mass_table(span)
        parts = [
            (as_value(w), Binomial(self._n, part)) for w, part in law._parts() if part is not law
        ]
        tables = [
            (weight, part._mass_table(span) or Table(len(span), entry_of(part._mass, span)))
            for weight, part in parts
        ]
        return Combination(entry, tables) if tables else None

    def _factorial_moment(self, order: Real) -> Real:
        # A law may not have the moments past n, and they do not count.
        if (counts := at_least(self._n, order)) is False:
            return _ZERO
        moment = falling(self._n, order) * self._law._expectation(order, _ZERO)
        return plain(cases((moment, counts), (0, True)) if is_symbolic(order) else moment)

    def _draws(self, count: int, rng: Any) -> Any:
        import numpy as np

        n = int(self._n)
        if n > _MOST_DRAWN or (log_odds := self._law._log_odds_against(count, rng)) is None:
            return super()._draws(count, rng)
        # The rarer outcome is drawn, as its chance keeps its digits.
        with np.errstate(under="ignore"):
            rarer = rng.binomial(n, np.exp(-np.logaddexp(0, abs(log_odds))))
        return np.where(log_odds > 0, rarer, n - rarer)


CONVENTIONS["betabinom"] = Convention(
    Binomial, {"n": WHOLE, **Beta._parameters}, lambda n, *shapes: Binomial(n, Beta(*shapes))
)
