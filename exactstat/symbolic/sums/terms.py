"""Hypergeometric terms on SymPy's sparse polynomials, and the test that some add up to 0.

In every ring the first generator is the index k of a sum, the second is the variable n of the
induction, and the rest are parameters. A *line* is a polynomial of degree at most 1. It is *whole*
if it has no parameter and integer coefficients, and only then can it be a pole of Γ for all values
of the parameters.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

Polynomial = Any
Factors = dict[Polynomial, int]
LONGEST_SHIFT = 300
_MOST_WORK, _MOST_WORK_WITH_KINV = 400_000, 4_000_000
_MOST_FACTORISED, _HIGHEST_FACTORISED = 1000, 40


class NoProof(Exception):
    """A step cannot be established, or would take too long. The message says which."""


def times(x: Polynomial, y: Polynomial) -> Polynomial:
    if len(x) * len(y) > _MOST_WORK:
        raise NoProof("the polynomials grow past the limit")
    return x * y


def expanded(start: Polynomial, factors: Factors) -> Polynomial:
    for factor, exponent in factors.items():
        for _ in range(exponent):
            start = times(start, factor)
    return start


def factorised(x: Polynomial) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """A number and the irreducible factors. SymPy takes very long over large ones."""
    if x.is_ground:
        return x.LC, []
    is_mixed = sum(map(bool, x.degrees())) > 1 and len(x) > 1
    if is_mixed and (len(x) > _MOST_FACTORISED or max(map(sum, x)) > _HIGHEST_FACTORISED):
        raise NoProof("a polynomial is too large to factorise")
    scale, factors = x.factor_list()
    return scale, factors


def constant(x: Polynomial) -> Any:
    return x.get(x.ring.zero_monom, x.ring.domain.zero)


def slope(line: Polynomial, place: int) -> Any:
    """The coefficient of the generator in this place."""
    return line.get(line.ring.monomial_basis(place), line.ring.domain.zero)


def plus(x: Polynomial, number: Any) -> Polynomial:
    """x + number, without SymPy's conversions, which take most of the time."""
    total = x.copy()
    if value := total.pop(x.ring.zero_monom, 0) + x.ring.domain.one * number:
        total[x.ring.zero_monom] = value
    return total


def floor(x: Any) -> int:
    return int(x.numerator // x.denominator)


def varies(x: Polynomial) -> bool:
    """Whether it depends on k or n."""
    return any(monomial[0] or monomial[1] for monomial in x)


def has_whole_slopes(x: Polynomial) -> bool:
    """Whether it is a line that moves by integers as k and n do."""
    return bool(x.is_linear) and all(c.denominator == 1 for m, c in x.items() if m[0] or m[1])


def is_whole(line: Polynomial) -> bool:
    return all(c.denominator == 1 and not any(m[2:]) for m, c in line.items())


def looks_positive(line: Polynomial, last: Polynomial) -> bool:
    """Its sign in the middle of a long sum. This only chooses between forms that are valid."""
    if not is_whole(line):
        return True
    k, n = line.ring.gens[:2]
    middle = line.ring.zero if last is None else last / 2
    return bool(constant(line.compose(k, middle).compose(n, 10**6)) > 0)


@dataclass(frozen=True)
class Term:
    """coefficient · Π Γ(above) / Π Γ(below) · Π base^line, where no base has k or n in it.

    With `shapes`, it is multiplied by K⁻¹ at those shapes less 1, and with `divisor` it is divided
    by one. With `last`, it is summed over k = 0, …, last. Nothing is cancelled, so a line both
    above and below says that the term stands for its formula only where that Γ is finite.
    """

    coefficient: Polynomial
    above: tuple[Polynomial, ...] = ()
    below: tuple[Polynomial, ...] = ()
    powers: tuple[tuple[Polynomial, Polynomial], ...] = ()
    shapes: tuple[Polynomial, ...] = ()
    last: Polynomial = None
    divisor: tuple[Polynomial, ...] = ()

    def __mul__(self, other: Term) -> Term:
        several = sum(bool(x.shapes) + (x.last is not None) for x in (self, other)) > 1
        if several or (self.divisor and other.divisor):
            raise NoProof("a product of sums or of Kinv is not covered")
        if len(self.above + self.below + other.above + other.below) > LONGEST_SHIFT:
            raise NoProof("a product has too many factors")
        return Term(
            times(self.coefficient, other.coefficient),
            self.above + other.above,
            self.below + other.below,
            self.powers + other.powers,
            self.shapes + other.shapes,
            other.last if self.last is None else self.last,
            self.divisor + other.divisor,
        )

    def scaled(self, factor: Any) -> Term:
        return replace(self, coefficient=self.coefficient * factor)

    def over(self, line: Polynomial) -> Term:
        """The term divided by a line, as Γ(line)/Γ(line + 1)."""
        if not line:
            raise NoProof("a denominator is 0")
        if line.is_ground:
            return self.scaled(1 / constant(line))
        return replace(self, above=(*self.above, line), below=(*self.below, line + 1))

    def divided(self, denominator: Polynomial, last: Polynomial) -> Term:
        """The term over a polynomial, within a sum up to `last` if that is not None."""
        if denominator.is_ground:
            return self.over(denominator)
        ring = denominator.ring
        scale, factors = factorised(denominator)
        term = self.scaled(1 / scale)
        for factor, count in factors:
            if not varies(factor):
                term *= Term(ring.one, powers=((factor, ring(-count)),))
            elif factor.is_linear:
                multiple, line = factor.clear_denoms()
                sign = 1 if looks_positive(line, last) else -1
                for _ in range(count):
                    term = term.over(sign * line).scaled(sign * multiple)
            else:
                raise NoProof("a denominator is not a product of linear factors")
        return term

    def at(self, variable: Polynomial, value: Any) -> Term:
        """The summand, with a line in the place of k or n."""
        value = variable.ring(value)

        def moved(lines: Iterable[Polynomial]) -> tuple[Polynomial, ...]:
            return tuple(x + (value - variable) * x.coeff(variable) for x in lines)

        bases, exponents = zip(*self.powers, strict=True) if self.powers else ((), ())
        return Term(
            self.coefficient.compose(variable, value),
            moved(self.above),
            moved(self.below),
            tuple(zip(bases, moved(exponents), strict=True)),
            moved(self.shapes),
        )


def split(term: Term) -> tuple[Any, Polynomial, Factors]:
    """A term as kernel · polynomial · Π factor^exponent, by Γ(x + 1) = x Γ(x).

    Terms with the same kernel have a rational ratio. The factors are monic.
    """
    ring = term.coefficient.ring
    scale = ring.domain.one
    gammas: Factors = defaultdict(int)
    factors: Factors = defaultdict(int)

    def multiply(x: Polynomial, exponent: int) -> None:
        nonlocal scale
        scale *= x.LC**exponent
        if not x.is_ground:
            factors[x.monic()] += exponent

    for lines, sign in ((term.above, 1), (term.below, -1)):
        for line in lines:
            if abs(steps := floor(constant(line))) > LONGEST_SHIFT:
                raise NoProof(f"Γ is shifted by more than {LONGEST_SHIFT}")
            if base := line - steps:
                gammas[base] += sign
                for j in range(min(steps, 0), max(steps, 0)):
                    multiply(plus(base, j), sign if steps > 0 else -sign)
            elif steps > 0:
                scale *= ring.domain(math.factorial(steps - 1)) ** sign
            elif sign > 0:
                raise NoProof("Γ is at a pole")
            else:
                scale *= 0
    powers: dict[Polynomial, Polynomial] = defaultdict(lambda: ring.zero)
    for base, line in term.powers:
        powers[base] = powers[base] + line
    for base, line in powers.items():
        if abs(steps := floor(constant(line))) > LONGEST_SHIFT:
            raise NoProof(f"an exponent is past {LONGEST_SHIFT}")
        multiply(base, steps)
        # The reader lets only integers into an exponent of -1.
        even = [x * (floor(line.coeff(x) / 2) * 2) for x in ring.gens if base == -1]
        powers[base] = line - steps - sum(even)
    kernel = [frozenset(item for item in x.items() if item[1]) for x in (gammas, powers)]
    return (*kernel, term.shapes), term.coefficient * scale, factors


class Budget:
    """Multiplies polynomials, until so many products of coefficients have been taken."""

    def __init__(self, products: int, fault: str = "the polynomials grow past the limit") -> None:
        self.left, self.fault = products, fault

    def times(self, x: Polynomial, y: Polynomial) -> Polynomial:
        self.left -= len(x) * len(y)
        if self.left < 0:
            raise NoProof(self.fault)
        return x * y


def over_common_factor(
    parts: list[tuple[Polynomial, Factors]], budget: Budget | None = None
) -> tuple[list[Polynomial], Factors]:
    """Each polynomial · Π factor^exponent as a polynomial, times a product that they all share."""
    everything = dict.fromkeys(x for _, factors in parts for x in factors)
    common = {x: min([factors.get(x, 0) for _, factors in parts]) for x in everything}
    polynomials, budget = [], budget or Budget(_MOST_WORK)
    for polynomial, factors in parts:
        product = polynomial
        for x, least in common.items():
            for _ in range(factors.get(x, 0) - least):
                product = budget.times(product, x)
        polynomials.append(product)
    return polynomials, common


def _rewritten(term: Term, rule: Callable[[Polynomial], Term | None]) -> Term:
    """The term with each Γ(line) replaced by what the rule gives for it, if anything."""
    one = term.coefficient.ring.one
    result = Term(one)
    for line in term.above:
        result *= rule(line) or Term(one, (line,))
    for line in term.below:
        part = rule(line) or Term(one, (line,))
        result *= Term(one, part.below, part.above, tuple((x, -y) for x, y in part.powers))
    return replace(term, above=(), below=()) * result


def _reflection(line: Polynomial) -> Term | None:
    """Γ(c - m) = (-1)^m Γ(c) Γ(1 - c)/Γ(1 - c + m), for an integer m and a c that is none."""
    ring = line.ring
    if is_whole(line) or (slope(line, 0) or slope(line, 1)) >= 0:
        return None
    m = -sum(ring.gens[i] * slope(line, i) for i in (0, 1))
    return Term(ring.one, (line + m, 1 - line - m), (1 - line,), ((-ring.one, m),))


def _duplication(line: Polynomial) -> Term | None:
    """Legendre's Γ(2x) = 2^(2x - 1) Γ(x) Γ(x + 1/2)/Γ(1/2)."""
    ring, x = line.ring, line / 2
    if x.is_ground or any(c.denominator > 1 for m, c in x.items() if any(m)):
        return None
    return Term(ring.one, (x, x + ring.one / 2), (ring.one / 2,), ((ring(2), line - 1),))


def canonical(term: Term) -> Term:
    """The same term at integers k and n, after the reflection and duplication formulas."""
    return _rewritten(_rewritten(term, _reflection), _duplication)


def _total(parts: list[tuple[Polynomial, Factors]], budget: Budget) -> tuple[Polynomial, Factors]:
    """Their sum, by halves, since neighbours share most of their factors."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    halves = [_total(parts[:half], budget), _total(parts[half:], budget)]
    (x, y), common = over_common_factor(halves, budget)
    return x + y, common


def by_kernel(terms: Iterable[Term]) -> Iterator[tuple[Term, Polynomial, Factors]]:
    """For each kernel, a term that has it, and the sum of all that do over that kernel."""
    groups, members = defaultdict(list), {}
    for term in terms:
        kernel, polynomial, factors = split(term)
        if polynomial:
            groups[kernel].append((polynomial, factors))
            members[kernel] = term
    # Each step of a K⁻¹ brings a term with a denominator of its own.
    most = _MOST_WORK_WITH_KINV if any(x.shapes for x in members.values()) else _MOST_WORK
    for kernel, parts in groups.items():
        total, common = _total(parts, Budget(most))
        if total:
            yield members[kernel], total, common


def cancels(terms: Iterable[Term]) -> bool:
    """Whether the terms add up to 0 at each point where all the Γ above their lines are finite.

    The test is an identity of polynomials, and so of meromorphic functions. Each term is
    continuous at such a point, since 1/Γ is entire.
    """
    return not any(by_kernel(terms))
