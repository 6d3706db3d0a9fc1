"""The difference of two formulas, as a list of terms.

The reader guarantees two things. For integers k and n, and parameters in general position, the
terms equal the formula wherever the Γ above their lines are finite. And the formula is continuous
in the parameters at each point of the domain where it has a value.

A power xᵐ, with an integer parameter m, is a constant of its own: m moves to general position in
the rest of the formula alone, and then x does. Each eᵗ is a positive parameter of its own.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import Any

import sympy
from sympy.polys.rings import ring

from exactstat.identities.domain import Domain, exponent_of
from exactstat.symbolic.functions import record_of
from exactstat.symbolic.parts import named
from exactstat.symbolic.sums.terms import (
    LONGEST_SHIFT,
    NoProof,
    Polynomial,
    Term,
    constant,
    expanded,
    factorised,
    has_whole_slopes,
    is_whole,
    looks_positive,
    slope,
    times,
    varies,
)

Fact = tuple[Polynomial, bool]  # line >= 0, or line > 0 if the flag is set
Bound = dict[Any, Polynomial]
_MOST_TERMS = 400
_HIGHEST_DEGREE = 100


def _is_impossible(facts: list[Fact]) -> bool:
    """Whether Fourier-Motzkin elimination shows that no real point meets all the facts."""
    for place in range(facts[0][0].ring.ngens):
        slopes = [(slope(y, place), y, strict) for y, strict in facts]
        rising = [(y.mul_ground(1 / c), strict) for c, y, strict in slopes if c > 0]
        falling = [(y.mul_ground(-1 / c), strict) for c, y, strict in slopes if c < 0]
        if len(rising) * len(falling) > _MOST_TERMS:
            return False
        facts = [(y, strict) for c, y, strict in slopes if not c]
        facts += [(y + z, one or other) for y, one in rising for z, other in falling]
    return any(constant(y) < 0 or (strict and not y) for y, strict in facts)


def _fresh(wanted: str, taken: list[str]) -> str:
    return next(x for x in (wanted, *"mjil", wanted + "_" + "".join(taken)) if x not in taken)


def _from_better_end(term: Term, last: Polynomial) -> Term:
    """The summand, or its mirror image if fewer Γ then hold n. That has a shorter certificate."""
    slopes = [(slope(line, 0), slope(line, 1)) for line in term.above + term.below]
    if sum(bool(n + k * slope(last, 1)) - bool(n) for k, n in slopes) >= 0:
        return term
    k = last.ring.gens[0]
    return replace(term.at(k, last - k), divisor=term.divisor)


class Reader:
    """Reads with n + offset in the place of the symbol `variable`, if there is one."""

    def __init__(self, domain: Domain, variable: str | None, offset: Any = sympy.S.Zero) -> None:
        others = [name for name in domain.names if name != variable]
        n = variable if variable and offset == 0 else _fresh("n", domain.names)
        names = [_fresh("k", [*domain.names, n]), n, *others]
        rates = [name for name in others if name in domain.rates and name not in domain.integers]
        growths = [sympy.exp(sympy.Symbol(name)) for name in rates] + [sympy.E] * domain.has_exp
        self.ring, self.k, self.n, *parameters = ring(
            [*map(sympy.Symbol, names), *growths], sympy.QQ
        )
        self.symbols = dict(zip(others, parameters, strict=False))
        # Each parameter t that stands in an exponential, and then 1, with its eᵗ.
        self.growths = list(
            zip(
                [*map(self.symbols.get, rates), self.ring.one],
                parameters[len(others) :],
                strict=False,
            )
        )
        self.integers = [self.k, self.n, *[self.symbols[x] for x in others if x in domain.integers]]
        self.variable = variable
        self.divisor: tuple[Polynomial, ...] = ()
        self.value: int | None = None
        self.last: Polynomial = None
        if variable:
            shift = self.line(offset, {})
            if variable not in domain.integers or not self.is_integer(shift):
                raise NoProof(f"{variable} is not an integer")
            self.symbols[variable] = self.n + shift
        self.facts: list[Fact] = [(growth, True) for _, growth in self.growths]
        for x in domain.conditions:
            if isinstance(x, (sympy.Gt, sympy.Ge, sympy.Lt, sympy.Le)):
                try:
                    gap = self.line(x.gts, {}) - self.line(x.lts, {})
                except NoProof:
                    continue  # Without this condition, more is proven than was asked.
                strict = isinstance(x, (sympy.Gt, sympy.Lt))
                self.facts.append(
                    (gap - 1, False) if strict and self.is_integer(gap) else (gap, strict)
                )

    def difference(self, sides: tuple[Any, Any], value: int | None = None) -> list[Term]:
        """left - right, times any `divisor`. At a given value of n, its sums are written out."""
        self.value, self.last = value, None
        left, right = (self.terms(side, {}) for side in sides)
        terms = left + [term.scaled(-1) for term in right]
        # Where the formula has a value, a K⁻¹ below its line is finite and not 0.
        self.divisor = next((term.divisor for term in terms if term.divisor), ())
        if not self.divisor:
            return terms
        if self.variable or any(term.divisor not in ((), self.divisor) for term in terms):
            raise NoProof("a division by Kinv is covered only for one Kinv, and with no sum")
        common = Term(self.ring.one, shapes=self.divisor)
        return [replace(term, divisor=()) if term.divisor else term * common for term in terms]

    def is_integer(self, line: Polynomial) -> bool:
        rest = line - sum(x * line.coeff(x) for x in self.integers)
        return bool(rest.is_ground) and all(c.denominator == 1 for c in line.values())

    def is_positive(self, line: Polynomial, *more: Fact) -> bool:
        """Whether the line is shown to be positive throughout the domain."""
        return bool(line.is_linear) and _is_impossible([(-line, False), *self.facts, *more])

    def fraction(self, x: Any, bound: Bound) -> tuple[Polynomial, Polynomial] | None:
        """A numerator and a denominator, if x is a rational function."""
        one = self.ring.one
        if isinstance(x, sympy.UnevaluatedExpr):
            return self.fraction(x.args[0], bound)
        if x.is_Rational:
            return self.ring.ground_new(sympy.QQ(x.p, x.q)), one
        if x.is_Symbol:
            if x in bound:
                return bound[x], one
            if x.name not in self.symbols:
                return None
            line = self.symbols[x.name]
            return (line if self.value is None else line.compose(self.n, self.value)), one
        if (powers := self.exponential(x, bound)) is not None:
            if not all(line.is_ground and is_whole(line) for _, line in powers):
                return None
            counts = {base: int(constant(line)) for base, line in powers}
            if sum(map(abs, counts.values())) > _HIGHEST_DEGREE:
                raise NoProof(f"the power {named(x)} is past the limit")
            return expanded(one, counts), expanded(one, {y: -e for y, e in counts.items()})
        if not (x.is_Add or x.is_Mul or x.is_Pow):
            return None
        parts = []
        for argument in x.args:
            if (part := self.fraction(argument, bound)) is None:
                return None
            parts.append(part)
        (top, bottom), *rest = parts
        for p, q in rest:
            if x.is_Add:
                top, bottom = times(top, q) + times(p, bottom), times(bottom, q)
            elif x.is_Mul:
                top, bottom = times(top, p), times(bottom, q)
            elif q == 1 and p.is_ground and is_whole(p):
                count = int(constant(p))
                size = max(
                    (sum(m) + len(str(c)) // 50 for y in (top, bottom) for m, c in y.items())
                )
                if abs(count) > LONGEST_SHIFT or abs(count) * size > _HIGHEST_DEGREE:
                    raise NoProof(f"the power {named(x)} is past the limit")
                pair = (top, bottom) if count > 0 else (bottom, top)
                top, bottom = (expanded(one, {y: abs(count)}) for y in pair)
            else:
                return None
        if not bottom:
            raise NoProof(f"{named(x)} divides by 0")
        return (top / bottom.LC, one) if bottom.is_ground else (top, bottom)

    def exponential(self, x: Any, bound: Bound) -> list[tuple[Polynomial, Polynomial]] | None:
        """If x is an exponential, the power of each eᵗ in it."""
        if not self.growths or (exponent := exponent_of(x)) is None:
            return None
        if (found := self.fraction(exponent, bound)) is None or found[1] != 1:
            raise NoProof(f"{named(x)} is not of a kind that is covered")
        powers, rest = [], found[0]
        for rate, growth in self.growths:
            line, rest = rest.div(rate)
            if not has_whole_slopes(line):
                raise NoProof(f"{named(x)} is not a power with a linear exponent")
            powers.append((growth, line))
        return powers

    def line(self, x: Any, bound: Bound) -> Polynomial:
        found = self.fraction(x, bound)
        if found is None or found[1] != 1 or not has_whole_slopes(found[0]):
            raise NoProof(f"{named(x)} is not linear, with integer slopes")
        return found[0]

    def terms(self, x: Any, bound: Bound, sign: int = 1) -> list[Term]:
        """x, or 1/x if the sign is -1."""
        if isinstance(x, sympy.UnevaluatedExpr):
            return self.terms(x.args[0], bound, sign)
        if (found := self.fraction(x, bound)) is not None:
            top, bottom = found[::sign]
            return [Term(top).divided(bottom, self.last)]
        if (growing := self.exponential(x, bound)) is not None:
            return [Term(self.ring.one, powers=tuple((y, line * sign) for y, line in growing))]
        if x is sympy.pi or (x.is_Pow and x.args[0] is sympy.pi):
            twice = self.line(x.args[1] if x.args else sympy.S.One, bound) * (2 * sign)
            if twice.is_ground and is_whole(twice) and abs(count := int(constant(twice))) <= 20:
                root = (self.ring.one / 2,)  # Γ(1/2) is √π
                return [Term(self.ring.one, root * count, root * -count)]
        if x.is_Mul:
            return self.product([self.terms(y, bound, sign) for y in x.args])
        if x.is_Add and sign > 0:
            return [term for y in x.args for term in self.terms(y, bound)]
        if x.is_Pow:
            exponent = self.line(x.args[1], bound) * sign
            if (base := self.fraction(x.args[0], bound)) is not None:
                return [self.power(base[0], exponent) * self.power(base[1], -exponent)]
            if exponent.is_ground and is_whole(exponent) and 0 < abs(constant(exponent)) <= 20:
                count = int(constant(exponent))
                return self.product(
                    [self.terms(x.args[0], bound, count // abs(count))] * abs(count)
                )
        elif isinstance(x, sympy.Sum) and sign > 0:
            return self.summed(x.args[0], x.args[1:], bound)
        elif (record := record_of(x)) is not None and record.name in _FUNCTIONS:
            term = self.function(record.name, [self.line(y, bound) for y in x.args])
            if sign > 0:
                return [term]
            if term.shapes:
                return [Term(self.ring.one, divisor=term.shapes)]
            # 1/Γ is 0 at a pole. Any other function must be finite before it is inverted.
            kept = () if record.is_one_gamma else term.above
            powers = tuple((base, -line) for base, line in term.powers)
            return [Term(self.ring.one, term.below + kept, term.above + kept, powers)]
        elif isinstance(x, sympy.harmonic) and len(x.args) == 1 and sign > 0:
            index = sympy.Dummy()
            return self.summed(1 / index, [(index, sympy.S.One, x.args[0])], bound)
        raise NoProof(f"{named(x)} is not of a kind that is covered")

    def product(self, sums: list[list[Term]]) -> list[Term]:
        def multiply(left: list[Term], right: list[Term]) -> list[Term]:
            if len(left) * len(right) > _MOST_TERMS:
                raise NoProof("a product has too many terms")
            return [x * y for x in left for y in right]

        return reduce(multiply, sums)

    def power(self, base: Polynomial, exponent: Polynomial) -> Term:
        if not base or varies(base):
            raise NoProof("the base of a power is 0, or varies with its exponent")
        scale, factors = factorised(base)
        powers = []
        for factor, count in factors:
            sign = self.is_positive(factor) - self.is_positive(-factor)
            if not sign and not self.is_integer(exponent):
                raise NoProof(f"{factor}, the base of a power, is not known to be positive")
            if (sign or constant(factor)) < 0:
                factor, scale = -factor, scale * (-1) ** count
            powers.append((factor, exponent * count))
        if scale < 0:
            if not self.is_integer(exponent):
                raise NoProof("a negative number has an exponent that may not be an integer")
            powers.append((-self.ring.one, exponent))
        for number, sign in ((abs(int(scale.numerator)), 1), (int(scale.denominator), -1)):
            primes = sympy.factorint(number) if number < 10**12 else {number: 1}
            powers += [(self.ring(int(p)), exponent * (sign * int(e))) for p, e in primes.items()]
        return Term(self.ring.one, powers=tuple(powers))

    def function(self, name: str, lines: list[Polynomial]) -> Term:
        one, x, y = self.ring.one, lines[0], lines[-1]
        if name == "Kinv":
            return Term(one, shapes=tuple(line + 1 for line in lines))
        if name in ("gamma", "factorial"):
            return Term(one, (x if name == "gamma" else x + 1,))
        if name == "beta":
            return Term(one, (x, y), (x + y,))
        # The rest are Γ(top)/Γ(top - y), which a binomial divides by y!.
        top = x + y if name == "RisingFactorial" else x + 1
        below = (y + 1,) if name == "binomial" else ()
        if name == "binomial" and y.is_ground and is_whole(y) and constant(y) < 0:
            return Term(one, below=below)  # which is 0, whatever x is
        if not is_whole(y):
            # Where top is a pole and y is an integer, the function has a value, and a jump.
            inside = [] if self.last is None else [(self.k, False), (self.last - self.k, False)]
            if self.value is None and not self.is_positive(top, *inside):
                raise NoProof(f"{top} is not known to be positive, as {name} needs")
        elif not looks_positive(x if name == "RisingFactorial" else top, self.last):
            return Term(one, (1 + y - top,), (1 - top, *below), ((-one, y),))
        return Term(one, (top,), (top - y, *below))

    def summed(self, summand: Any, limits: Any, bound: Bound) -> list[Term]:
        if not limits:
            return self.terms(summand, bound)
        *inner, (index, *ends) = limits
        if any(end.has(sympy.oo, -sympy.oo) for end in ends):
            raise NoProof("an infinite sum is not covered")
        low, high = (self.line(end, bound) for end in ends)
        last = high - low
        if not is_whole(last) or not self.is_integer(low):
            raise NoProof("the lengths of the sums do not follow one integer")
        if last.is_ground:
            if not -1 <= constant(last) < _MOST_TERMS:
                raise NoProof("a sum runs backwards, or is too long to write out")
            terms = []
            for j in range(int(constant(last)) + 1):
                terms += self.summed(summand, inner, bound | {index: low + j})
                if len(terms) > _MOST_TERMS:
                    raise NoProof("a sum is too long to write out")
            return terms
        if self.last is not None:
            raise NoProof("a sum within a sum is not covered")
        self.last = last
        terms = self.summed(summand, inner, bound | {index: low + self.k})
        self.last = None
        return [_from_better_end(term, last) * Term(self.ring.one, last=last) for term in terms]


_FUNCTIONS = {
    "Kinv",
    "gamma",
    "factorial",
    "beta",
    "binomial",
    "RisingFactorial",
    "FallingFactorial",
}
