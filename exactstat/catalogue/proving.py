"""The proof of a formula of the catalogue, from identities that the checker accepts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import sympy

from exactstat.catalogue.notation import spelled_out
from exactstat.identities.domain import Domain
from exactstat.identities.proof import Proof, prove
from exactstat.symbolic.parts import Structure

Claim = tuple[Any, Any, Sequence[Any]]


class Reduction(NamedTuple):
    """Why a formula follows from some identities.

    `claims` takes the right side as it is written, and gives each identity as its two sides and
    any conditions that it has beside the formula's own.
    """

    reason: str
    claims: Callable[[Any], Iterable[Claim]]


def equals(left: Any, reason: str = "") -> Reduction:
    """For a formula whose left side means `left`."""
    return Reduction(reason, lambda written: [(left, written, ())])


def _names(*parts: Any) -> set[str]:
    return {x.name for part in parts for x in Structure(part).symbols}


def proof_of(claim: Claim, conditions: Sequence[Any]) -> Proof:
    """Raise NoProof unless the claim holds under those conditions that speak of its letters."""
    left, right, more = claim
    sides = spelled_out(sympy.S(left)), spelled_out(sympy.S(right))
    names, where = _names(*sides), []
    for condition in (*conditions, *more):
        if isinstance(condition, sympy.Contains):
            letter, numbers = condition.args
            if letter.name in names:
                where += [f"integer({letter})", letter >= numbers.inf]
        elif _names(condition) <= names:
            where.append(condition)
    return prove(sides, Domain(sides, where))
