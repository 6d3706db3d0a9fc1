"""One subject's mixing law, given how long it has waited."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.errors import DomainError, Undecided
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import may_exceed, read_real
from exactstat.arith.reading.columns import read_events
from exactstat.arith.reading.domains import read_whole
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import deliver, held
from exactstat.arith.tree.conditions import all_of, at_least, domain_of, greater
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    as_value,
    binomial,
    is_symbolic,
    is_whole,
    plain,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.mixture import Composite, Mixture, draw_from
from exactstat.distributions.mixing.moments import Moments
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.distributions.mixing.slice import Slice
from exactstat.mnb.failures import Failures

if TYPE_CHECKING:
    from exactstat.mnb.distribution import MNB

# c, i and j, for c·u^i (1 - u)^j.
Term = tuple[Real, Real, Real]

_ZERO, _ONE = mpq(0), mpq(1)
_COST_OF_A_TERM = 2000


class Observation:
    """Either X = k, for an `event`, or X > k, where X is the failures before success r."""

    def __init__(self, r: Real, k: Real, event: bool) -> None:
        self.r, self.k, self.event = r, k, event

    def probability(self, law: MixingLaw) -> Real:
        """Its probability under a law, but for a factor that is the same for all laws."""
        if self.event:
            return plain(law._expectation(self.r, self.k))
        if isinstance(law, Discrete | Mixture):
            return plain(add_all(w * self.probability(part) for w, part in law._components))
        if isinstance(law, Beta | PointMass) and not (law._symbolic or is_symbolic(self.r, self.k)):
            return plain(Failures(self.r, law)._tail(self.k, True))
        return plain(add_all(c * law._expectation(i, j) for c, i, j in self.terms()))

    def terms(self) -> list[Term]:
        """The same as a function of u. Only for a censored value and a real r is a c negative."""
        r, k = self.r, self.k
        if self.event:
            return [(_ONE, r, k)]
        if is_whole(r):
            check_terms(_COST_OF_A_TERM * int(r), what="this posterior")
            successes = map(mpq, range(int(r)))
            return [(plain(binomial(plain(k + r), i)), i, plain(k + r - i)) for i in successes]
        if is_symbolic(k):
            rule = "must be a number for a censored wait, unless r is a whole number"
            raise refusal("the number of failures", as_value(k).expr, rule)
        check_terms(_COST_OF_A_TERM * int(k), what="this posterior")
        failures = map(mpq, range(int(k) + 1))
        return [(_ONE, _ZERO, _ZERO), *[(plain(-binomial(r + j - 1, j)), r, j) for j in failures]]


class Posterior(Composite, tag="Posterior"):
    """The law `prior`, reweighted by the chance of an event at k failures, or of none by then.

    The prior is a Beta law or a density, whose parts keep their kind under each term.
    """

    def __init__(self, prior: MixingLaw, r: Any, k: Any, event: bool) -> None:
        self._prior, self._seen = prior, Observation(read_real("r", r), read_real("k", k), event)
        self._terms, self._total = self._seen.terms(), self._seen.probability(prior)
        super().__init__(
            [
                _tilted(plain(weight * c / self._total), part, i, j)
                for weight, part in prior._parts()
                for c, i, j in self._terms
            ],
            prior._domain,
        )

    def _arguments(self) -> tuple[Any, ...]:
        return self._prior, held(self._seen.r), held(self._seen.k), self._seen.event

    def _expectation(self, j: Real, k: Real) -> Value:
        """From the prior's own, which knows where its terms diverge."""
        moments = [
            (c, self._prior._expectation(plain(j + more), plain(k + rest)))
            for c, more, rest in self._terms
        ]
        if any(not moment.is_finite and not may_exceed(c, 0) for c, moment in moments) and k < 0:
            raise Undecided("the terms of this moment diverge one by one at u = 1, and may cancel")
        if infinite := [moment for _, moment in moments if not moment.is_finite]:
            return infinite[0]
        return add_all(c * moment for c, moment in moments) / self._total

    def _log_odds_against(self, size: int, rng: Any) -> Any | None:
        """With terms of both signs it cannot be drawn from, and a wait is drawn by inversion."""
        masses = [(w * law._expectation(_ZERO, _ZERO), law) for w, law in self._components]
        if any(mass < 0 for mass, _ in masses):
            return None
        return draw_from([(float(mass), law) for mass, law in masses], size, rng)


def _tilted(weight: Real, part: MixingLaw, i: Real, j: Real) -> tuple[Real, MixingLaw]:
    """weight·u^i (1 - u)^j times a part, as a weight and a part."""
    if isinstance(part, Slice):
        return weight, Slice(plain(part.a + i), plain(part.b + j), part.low, part.high)
    assert isinstance(part, Beta)
    alpha, beta = part._shapes
    return plain(weight * part._expectation(i, j)), Beta(alpha + i, beta + j)


class PosteriorMoments(Moments, tag="PosteriorMoments"):
    """The same for a prior that is known only by its moments."""

    def __init__(self, prior: Moments, r: Any, k: Any, event: bool) -> None:
        self._prior, self._seen = prior, Observation(read_real("r", r), read_real("k", k), event)
        self._terms, self._total = self._seen.terms(), self._seen.probability(prior)
        edge = prior._finite_above
        if edge is not None and event:
            edge = None if is_symbolic(self._seen.r) else plain(edge - self._seen.r)
        super().__init__(self._moment, edge)

    def _arguments(self) -> tuple[Any, ...]:
        return self._prior, held(self._seen.r), held(self._seen.k), self._seen.event

    def _moment(self, order: Any) -> Any:
        if _is_zero(t := read_real("k", order)):
            return 1
        total = add_all(c * self._prior._expectation(plain(t + i), j) for c, i, j in self._terms)
        return deliver(total / self._total)


def _is_zero(x: Real) -> bool:
    return not is_symbolic(x) and not x


def _updated(law: MixingLaw, seen: Observation) -> MixingLaw:
    """The posterior in its simplest kind, for a law under which `seen` can happen."""
    if isinstance(law, PointMass):
        return law
    if isinstance(law, Discrete | Mixture):
        weighted = [(plain(w * seen.probability(part)), part) for w, part in law._components]
        if isinstance(law, Discrete):
            return Discrete([(p, w) for p, (w, _) in zip(law.atoms, weighted, strict=True)])
        possible = [(w, _updated(part, seen)) for w, part in weighted if not _is_zero(w)]
        return Mixture(possible) if len(possible) > 1 else possible[0][1]
    if isinstance(law, Moments):
        return PosteriorMoments(law, seen.r, seen.k, seen.event)
    if isinstance(law, Beta) and (seen.event or is_whole(seen.r)):
        parts = [_tilted(c, law, i, j) for c, i, j in seen.terms()]
        return Mixture(parts) if len(parts) > 1 else parts[0][1]
    return Posterior(law, seen.r, seen.k, seen.event)


def posterior(d: MNB, y: Any, event: Any) -> MixingLaw:
    """The law of u given Y = y, or given Y > y where there was no `event`."""
    try:
        ended = bool(read_events("event", [event])[0])
    except DomainError:
        raise refusal("event", event, "must be True, or False for a censored wait") from None
    wait = read_whole("y", y)
    seen = Observation(d._r, plain(wait - d._least), ended)
    is_early = not may_exceed(seen.k, 0, or_equal=True)
    if is_early and not ended:
        return d.mixing
    if is_early or _is_zero(chance := seen.probability(d.mixing)):
        outcome = f"Y {'=' if ended else '>'} {shown(y)}"
        raise DomainError(f"{outcome} cannot happen under {d!r}, so it has no posterior")
    law = _updated(d.mixing, seen)
    if is_symbolic(wait, seen.r) or d.mixing._symbolic:
        # A formula of the posterior has no value where this call would refuse the numbers.
        law, has_atoms = copy(law), any(isinstance(x, PointMass) for _, x in d.mixing._parts())
        possible = [at_least(seen.k, 0 if ended else -1), not has_atoms or greater(chance, 0)]
        law._domain = all_of([law._domain, d.mixing._domain, domain_of(wait, seen.r), *possible])
    return law
