"""What every law of a probability u has in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.arguments import (
    as_array,
    as_doubles,
    deliver,
    elementwise,
    is_array,
    may_exceed,
    read_real,
)
from exactstat.arith.conditions import (
    Condition,
    all_of,
    at_least,
    cases,
    domain_of,
    finite_if,
    greater,
    restricted,
)
from exactstat.arith.environment import default_environment
from exactstat.arith.functions import Real, as_value, is_symbolic
from exactstat.arith.gamma import Points, Powers
from exactstat.arith.hypergeometric import Ratio
from exactstat.arith.positions import tabulate
from exactstat.arith.reading import binary_twin, refusal, shown
from exactstat.arith.recurrences import Terms, combined
from exactstat.arith.storage import Stored
from exactstat.arith.tables import Estimated, Joined, Table
from exactstat.arith.value import Value
from exactstat.arith.values import Values

if TYPE_CHECKING:
    from exactstat.arith.doubles import Doubles

_FEWEST_TOGETHER = 40


def described(argument: object) -> str:
    """An argument as a repr shows it."""
    if isinstance(argument, dict):
        return f"{{{', '.join(f'{described(k)}: {described(v)}' for k, v in argument.items())}}}"
    if isinstance(argument, (list, tuple)):
        items = [described(item) for item in argument[:6]] + ["…"] * (len(argument) > 6)
        return ("[{}]" if isinstance(argument, list) else "({})").format(", ".join(items))
    if isinstance(argument, mpq) and not argument.is_integer():
        return f"'{shown(argument)}'"
    return repr(argument) if isinstance(argument, Stored) else shown(argument)


class UnitLaw(Stored):
    """A law on [0, 1], which can serve as a mixing law.

    The first two methods are for users. The rest take numbers that are already read, and are
    what a subclass supplies.
    """

    symbolic = has_gamma_form = False
    domain: Condition = True

    @default_environment()
    def moment(self, k: Any) -> Any:
        """λ_k = E[u^k], for negative k too. It is infinite where it diverges."""
        at = partial(self._checked, k=mpq(0))
        return tabulate(
            "k", k, read_real, at, self.moment_table, symbolic=self.symbolic, domain=self.domain
        )

    @default_environment()
    def joint_moment(self, j: Any, k: Any) -> Any:
        """m(j, k) = E[u^j (1 - u)^k]."""

        def at(*given: Any) -> Value:
            orders = list(map(read_real, "jk", given))
            return restricted(self._checked(*orders), domain_of(*orders))

        return elementwise(at, self.domain, j=j, k=k)

    def _checked(self, j: Real, k: Real) -> Value:
        moment = self.expectation(j, k)
        if not (self.symbolic or is_symbolic(j, k)):
            return moment
        return restricted(finite_if(moment, self.converges(j, k)), self.known_orders(j, k))

    def expectation(self, j: Real, k: Real) -> Value:
        """m(j, k)."""
        raise NotImplementedError

    def gamma_form(self, j: mpq, k: mpq) -> tuple[Points, Powers]:
        """m(j, k) for j, k >= 0 as Γ factors and powers of fractions, if `has_gamma_form`."""
        raise NotImplementedError

    def converges(self, j: Real, k: Real) -> Condition:
        """Where m(j, k) is finite, and so where a formula from `expectation` holds."""
        raise NotImplementedError

    def known_orders(self, j: Real, k: Real) -> Condition:
        """Where m(j, k) is known, be it finite or not."""
        return True

    def parts(self) -> Sequence[tuple[Real, UnitLaw]]:
        """The law as a weighted sum of ones that have no parts."""
        return [(mpq(1), self)]

    def moment_ratio(self) -> Ratio | None:
        """λ_{k+1}/λ_k, where it is a positive rational function of k."""
        return None

    def moment_table(self, span: range) -> Table | None:
        def entry(law: UnitLaw, start: int, i: int) -> Value:
            return law.expectation(mpq(start + i), mpq(0))

        below = Table(len(range(span.start, min(span.stop, 0))), partial(entry, self, span.start))
        size, start = len(span) - below.size, max(span.start, 0)
        columns: list[tuple[Value, Table]] = []
        for weight, law in self.parts():
            if not size or (ratio := law.moment_ratio()) is None:
                return None
            columns.append(
                (as_value(weight), Terms(size, partial(entry, law, start), ratio.shifted(start)))
            )
        table = combined(partial(entry, self, start), columns)
        return Joined([below, table]) if below.size else table

    def step_ratio(self, j: mpq) -> Ratio | None:
        """m(j, k + 1)/m(j, k), where it is a constant, or (k + a)/(k + b) with 0 < a < b."""
        return None

    def exceeds(self, a: Real, b: Real) -> Value | None:
        """P(W < u) for an independent W ~ Beta(a, b), where that needs no sum of moments."""
        return None

    def mass_at_zero(self) -> Real:
        return mpq(0)

    def lowest(self) -> Real:
        """A bound below which the law has no mass."""
        return mpq(0)

    def log_odds_against(self, size: int, rng: Any) -> Any | None:
        """Draws of log((1 - u)/u), which keep their precision at both ends, where it can draw."""
        return None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, UnitLaw):
            return NotImplemented
        return type(self) is type(other) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        # An irrational parameter has no hash, and is equal to no fraction.
        return hash((self._tag, *[x for x in self._arguments() if isinstance(x, mpq)]))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(described, self._arguments()))})"


class KnownLaw(UnitLaw):
    """A law whose distribution function is known."""

    @default_environment()
    def cdf(self, theta: Any) -> Any:
        """P(u <= θ)."""

        def at(given: Any) -> Real:
            x = read_real("theta", given, position=True, infinite=True)
            if is_symbolic(x):
                inside = all_of([at_least(x, 0), greater(1, x)])
                return cases((self.mass_up_to(x), inside), (0, greater(0, x)), (1, True))
            if (binary := binary_twin(given)) is not None and self.has_atom_at(binary):
                x = max(x, binary)
            return self.mass_up_to(x) if 0 <= x < 1 else mpq(x >= 1)

        if not is_array(theta):
            return deliver(at(theta), self.domain)
        theta = as_array("theta", theta)
        doubles = as_doubles(theta) if theta.size >= _FEWEST_TOGETHER else None
        estimate = self.cdf_estimator()
        if doubles is None or estimate is None or (doubles != doubles).any():
            return elementwise(at, self.domain, theta=theta)
        flat = doubles.flatten()
        table = Estimated(flat.size, lambda i: as_value(at(flat[i])), lambda i: estimate(flat[i]))
        return Values.shaped(table, theta.shape)

    def cdf_estimator(self) -> Callable[[Any], Doubles] | None:
        """The distribution function for an array of doubles, where that beats single entries."""
        return None

    def has_atom_at(self, point: mpq) -> bool:
        return False

    def mass_up_to(self, theta: Real) -> Real:
        raise NotImplementedError


def stay_positive(*pairs: tuple[Real, Real]) -> Condition:
    """Whether shape + order > 0 for each pair, where each shape is positive."""
    return all_of(greater(shape + order, 0) for shape, order in pairs if may_exceed(-order, 0))


def read_law(name: str, given: object) -> UnitLaw:
    if not isinstance(given, UnitLaw):
        raise refusal(name, given, "must be a mixing law, such as Beta(2, 3) or PointMass('1/4')")
    return given


def read_known_law(name: str, given: object) -> KnownLaw:
    law = read_law(name, given)
    if not isinstance(law, KnownLaw):
        raise refusal(name, given, "must have a distribution function, which moments do not give")
    return law
