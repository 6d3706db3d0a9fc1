"""The checker of certificates. It trusts nothing that the search has found.

Let D(n) be left - right, with the parameters in general position. A certificate gives a recurrence
Σ aᵢ(n) D(n + i) = 0. The checker finds an n from which that holds and can be solved for its last
term, and shows that D is 0 at each n before the recurrence takes over. So D(n) is 0 for almost all
parameters, and by continuity (see `reading`) wherever both sides have a value.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.shifts import reduced
from exactstat.symbolic.sums.terms import (
    NoProof,
    Polynomial,
    Term,
    cancels,
    canonical,
    constant,
    floor,
    has_whole_slopes,
    is_whole,
    varies,
)

MOST_INITIAL_VALUES = 64


@dataclass(frozen=True)
class Certificate:
    """The symbol `variable` is n + offset, where n >= first. Without one, the terms just cancel.

    Each summand F has a mate G with Σ operator[i] F(n + i, k) = G(n, k + 1) - G(n, k). That is used
    for all k but the `margin` at each end of the sum, where G may have a pole.
    """

    variable: str | None = None
    offset: Any = 0
    first: int = 0
    operator: tuple[Polynomial, ...] = ()
    mates: tuple[Term, ...] = ()
    margin: int = 0


class Findings(NamedTuple):
    """The n from which the recurrence is used, and what its operator leaves there.

    The first group of terms comes from what is outside the sums, and the others from one sum each.
    """

    start: int = 0
    groups: tuple[list[Term], ...] = ()


class PoleInRange(NoProof):
    """A term may be infinite where it is used. A wider margin can cure that."""


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise NoProof(fault)


class _Threshold:
    """The least n from which all that has been required so far is true."""

    def __init__(self, n: Polynomial, first: int) -> None:
        self.n, self.start = n, first

    def positive(self, line: Polynomial) -> None:
        slope, offset = line.coeff(self.n), constant(line)
        if slope < 0 or (slope == 0 and offset <= 0):
            raise PoleInRange("a term has a pole within the range")
        if slope:
            self.start = max(self.start, floor(-offset / slope) + 1)

    def finite(self, term: Term) -> None:
        """Require that a term in n alone has no pole."""
        for line in filter(is_whole, term.above):
            self.positive(line)

    def vanishes(self, term: Term) -> bool:
        """Whether a Γ below the line is at a pole for all large n, which is then required."""
        for line in filter(is_whole, term.below):
            if line.coeff(self.n) < 0:
                self.positive(1 - line)
                return True
        return False

    def nonzero(self, polynomial: Polynomial) -> None:
        for factor, _ in polynomial.factor_list()[1]:
            slope = factor.coeff(self.n)
            if slope and factor == self.n * slope + constant(factor):
                root = -constant(factor) / slope
                if root.denominator == 1:
                    self.positive(self.n - root)


def _boundary(term: Term, mate: Term, certificate: Certificate, large: _Threshold) -> list[Term]:
    """The terms in n alone that are left when the operator is applied to one sum."""
    k, n = term.coefficient.ring.gens[:2]
    slope, margin = int(term.last.coeff(n)), certificate.margin
    _require(
        slope > 0 and constant(term.last) + slope * certificate.first >= -1, "a sum runs backwards"
    )
    _require(slope <= 8, "a sum grows by more than 8 terms a step")
    lines = (*mate.above, *mate.below, *[line for _, line in mate.powers])
    _require(
        all(map(has_whole_slopes, lines))
        and all(base and not varies(base) for base, _ in mate.powers)
        and not mate.shapes,
        "the certificate is not a hypergeometric term",
    )
    low, high = k.ring(margin), term.last - margin
    large.positive(high - low + 1)
    shifted = [term.at(n, n + i).scaled(a) for i, a in enumerate(certificate.operator)]
    relation = [*shifted, mate.at(k, k + 1).scaled(-1), mate]
    _require(cancels(relation), "the certificate does not telescope")
    # A line that is positive at both ends of the range is positive throughout.
    for part in relation:
        large.finite(part.at(k, low))
        large.finite(part.at(k, high))
    left = [mate.at(k, high + 1), mate.at(k, low).scaled(-1)]
    for i, part in enumerate(shifted):
        left += [part.at(k, j) for j in range(margin)]
        left += [part.at(k, high + 1 + j) for j in range(margin + slope * i)]
    return left


def _cancel(terms: list[Term]) -> bool:
    return cancels(terms) or cancels(map(canonical, terms))


def _is_zero(terms: list[Term]) -> bool:
    """For terms with neither k nor n. `cancels` refuses a Γ at a pole."""
    _require(all(term.last is None for term in terms), "a sum is left")
    return _cancel(reduced(terms))


def check(sides: tuple[Any, Any], domain: Domain, certificate: Certificate) -> Findings:
    """Raise NoProof unless the identity follows."""
    if certificate.variable is None:
        _require(_is_zero(Reader(domain, None).difference(sides)), "the sides do not cancel")
        return Findings()
    reader = Reader(domain, certificate.variable, certificate.offset)
    n, first, operator = reader.n, certificate.first, certificate.operator
    _require(reader.is_positive(n - first + 1), "the domain starts before the induction")
    _require(
        operator and operator[-1] and all(a.degree(0) <= 0 for a in operator),
        "the recurrence is empty, or depends on the index",
    )
    terms = reader.difference(sides)
    sums = [term for term in terms if term.last is not None]
    _require(len(sums) == len(certificate.mates), "a sum has no certificate")
    _require(certificate.margin >= 0, "the margin is negative")
    large = _Threshold(n, first)
    closed = [term for term in terms if term.last is None]
    groups = [reduced([x.at(n, n + i).scaled(a) for x in closed for i, a in enumerate(operator)])]
    for term, mate in zip(sums, certificate.mates, strict=True):
        groups.append(_boundary(term, mate, certificate, large))
    for term in chain(*groups):
        large.finite(term)
    groups = [[term for term in group if not large.vanishes(term)] for group in groups]
    _require(_cancel([*chain(*groups)]), "the boundary terms do not cancel")
    large.nonzero(operator[-1])
    initial = range(first, large.start + len(operator) - 1)
    _require(len(initial) <= MOST_INITIAL_VALUES, "too many initial values are needed")
    for value in initial:
        _require(
            _is_zero(reader.difference(sides, value)), f"the sides do not cancel at {n} = {value}"
        )
    return Findings(large.start, tuple(groups))
