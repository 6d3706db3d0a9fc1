"""`check_identity`, and its result."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import sympy

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, TooLarge, Undecided
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.types import Expression, Number
from exactstat.arith.tree.value import Value
from exactstat.identities.domain import Domain
from exactstat.identities.proof import Proof, prove
from exactstat.identities.sampling import DIGITS, Sampler
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.parts import Structure
from exactstat.symbolic.sums.terms import NoProof

_POINTS_BEFORE_PROOF, _POINTS_AFTER = 12, 188
_TURNING_POINTS, _LARGEST_AFTER_PROOF = 100, 30
_MOST_SYMBOLS = 26


@dataclass(frozen=True, repr=False)
class IdentityCheck:
    """What `check_identity` found. It is true if proven, and false if refuted.

    Attributes
    ----------
    status : {"proven", "refuted", "tested"}
        For "tested", `bool` raises Undecided.
    domain : str
        The values of the symbols that the answer speaks of.
    points, digits : int
        At how many points the sides were seen to agree, and to how many digits at least.
    counterexample : dict or None
        For "refuted", the value of each symbol by its name.
    values : tuple of Value, or None
        For "refuted", the two sides there.
    proof : Proof or None
        For "proven". `xs.latex` writes it out.
    reason : str or None
        For "tested", why no proof was found.
    gap : tuple of str and dict, or None
        For "proven", a side ("left" or "right") and a point of the domain at which that side has
        no value though the other has one, if such a point was seen.
    """

    status: Literal["proven", "refuted", "tested"]
    domain: str
    points: int
    digits: int = DIGITS
    counterexample: dict[str, int | Fraction] | None = None
    values: tuple[Value, Value] | None = None
    proof: Proof | None = None
    reason: str | None = None
    gap: tuple[str, dict[str, int | Fraction]] | None = None

    def __bool__(self) -> bool:
        if self.status == "tested":
            raise Undecided(f"the identity is neither proven nor refuted: {self.reason}")
        return self.status == "proven"

    def __repr__(self) -> str:
        if self.values:
            point = _point_text(self.counterexample or {})
            left, right = map(_shown, self.values)
            gap = f", which differ by {(self.values[0] - self.values[1]).digits(3)}"
            close = self.values[0].digits(12) == self.values[1].digits(12)
            return (
                f"refuted{' at ' * bool(point)}{point}: left = {left}, right = {right}{gap * close}"
            )
        domain = f" for {self.domain}" * bool(self.domain)
        if self.status == "proven":
            claim = f"proven{domain}, wherever both sides have a value"
            if self.gap:
                return f"{claim}. The {self.gap[0]} side has none at {_point_text(self.gap[1])}"
            return claim
        points = f"{self.points} point{'s' * (self.points != 1)}"
        return (
            f"tested{domain}: the sides agree to {self.digits} digits at {points}. "
            f"No proof was found: {self.reason}"
        )


def _point_text(point: dict[str, int | Fraction]) -> str:
    return ", ".join(f"{name} = {x}" for name, x in point.items())


def _plain(point: dict[str, Fraction]) -> dict[str, int | Fraction]:
    return {name: int(x) if x.denominator == 1 else x for name, x in point.items()}


def _shown(value: Value) -> str:
    exact = value.rational_within(200)
    return str(exact) if exact is not None and len(str(exact)) <= 30 else value.digits(20)


def _side(name: str, given: Any) -> Any:
    if isinstance(given, str):
        return parse_formula(given)
    if not isinstance(given, sympy.Basic):
        return Value(read_real(name, given)).expr
    if not isinstance(given, sympy.Expr):
        raise refusal(name, type(given).__name__, "must be an expression; of an Eq, take each side")
    return given


@default_environment()
def check_identity(
    left: Number | Expression, right: Number | Expression, where: object = None
) -> IdentityCheck:
    """Prove that two formulas are equal, or find where they differ.

    The claim is that they are equal at each point of the domain where both have a value.

    Parameters
    ----------
    left, right : sympy.Expr, str or number
        Text is parsed, and never run. Symbols are real, and as their assumptions say. One in a
        limit of a sum that is not declared an integer is 0, 1, 2, …, or starts where `where` says.
    where : str, SymPy condition, or a list of them, optional
        More conditions, such as "n >= 1 and 0 < p < 1 and integer(m)".

    Returns
    -------
    IdentityCheck
        Its `status` is "proven", "refuted" or "tested".

    Examples
    --------
    >>> xs.check_identity("Sum(binomial(n, k)^2, (k, 0, n))", "binomial(2*n, n)")
    proven for integer n; n >= 0, wherever both sides have a value
    >>> xs.check_identity("Sum((-1)^k * binomial(n, k), (k, 0, n))", 0)
    refuted at n = 0: left = 1, right = 0
    """
    sides = _side("left", left), _side("right", right)
    for name in sorted({x for side in sides for x in Structure(side).data}):
        raise DomainError(f"{name} is indexed data, which an identity cannot hold")
    try:
        return _checked(sides, Domain(sides, where))
    except RecursionError:
        raise TooLarge("the identity is nested too deeply") from None


def _checked(sides: tuple[Any, Any], domain: Domain) -> IdentityCheck:
    if len(domain.names) > _MOST_SYMBOLS:
        raise TooLarge(f"the identity has {len(domain.names)} symbols, past the limit of 26")
    sampler, proof, reason = Sampler(sides, domain), None, None
    sampler.run(_POINTS_BEFORE_PROOF)
    if sampler.values is None:
        try:
            proof = prove(sides, domain)
        except NoProof as fault:
            reason = str(fault)
        if proof is None or not sampler.agreed:
            sampler.run(_POINTS_AFTER)
        sampler.run_turning_points(_TURNING_POINTS, _LARGEST_AFTER_PROOF if proof else math.inf)
    sampler.shrink()
    if sampler.counterexample is not None:
        point = _plain(sampler.counterexample)
        return IdentityCheck("refuted", str(domain), sampler.agreed, DIGITS, point, sampler.values)
    # Agreement at no point at all says nothing, and neither does a proof about an empty domain.
    if not sampler.agreed:
        raise sampler.error or DomainError(f"no point was found in the domain: {domain}")
    if proof is None:
        return IdentityCheck("tested", str(domain), sampler.agreed, reason=reason)
    gap = (sampler.gap[0], _plain(sampler.gap[1])) if sampler.gap else None
    return IdentityCheck("proven", str(domain), sampler.agreed, proof=proof, gap=gap)
