"""Building SymPy expressions that SymPy neither simplifies nor works out to huge numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy

from exactstat.symbolic.parts import LOOPS, Structure

# An operand is shielded from SymPy if the result could have more bits than this.
_MOST_BITS = 20_000


class Part(NamedTuple):
    """An expression, and a bound on the bits of any number that SymPy could make of it."""

    expr: Any
    bits: int

    def shielded(self) -> Part:
        return Part(sympy.UnevaluatedExpr(self.expr), 0) if self.bits else self


def bare(x: Any) -> Any:
    """x without the shields around it."""
    while isinstance(x, sympy.UnevaluatedExpr):
        x = x.args[0]
    return x


def unwrapped(x: Any) -> Any:
    """x without the shields anywhere in it, so SymPy may work out what they held."""
    return x.replace(sympy.UnevaluatedExpr, bare)


def raw(kind: Any, *arguments: Any) -> Any:
    """An expression as it stands. Even with evaluate=False, some of SymPy's classes simplify."""
    made = sympy.Basic.__new__(kind, *arguments)
    if kind in (sympy.Add, sympy.Mul, sympy.Pow, sympy.Integral, *LOOPS):
        made.is_commutative = True
    if kind in (sympy.Min, sympy.Max, sympy.And, sympy.Or):
        made._argset = frozenset(arguments)
    return made


def joined(kind: Any, parts: list[Part]) -> Part:
    return Part(raw(kind, *[x.expr for x in parts]), sum(x.bits for x in parts) + 1)


def negated(x: Part) -> Part:
    if x.expr.is_Number:
        return Part(-x.expr, x.bits)
    first, *rest = x.expr.args if x.expr.is_Mul else [x.expr]
    factors = [-first, *rest] if first.is_Rational else [sympy.S.NegativeOne, first, *rest]
    return Part(raw(sympy.Mul, *factors), x.bits)


def power(base: Part, exponent: Part) -> Part:
    bits = max(base.bits, 1) << min(exponent.bits, 64)
    if bits > _MOST_BITS or (base.bits > 64 and not exponent.expr.is_Integer):
        base, exponent, bits = base.shielded(), exponent.shielded(), 0
    return Part(raw(sympy.Pow, base.expr, exponent.expr), bits)


def growing(kind: Any, parts: list[Part]) -> Part:
    """A function such as Γ, whose result may have far more bits than its arguments."""
    largest = max(x.bits for x in parts)
    if (bits := (largest + 2) << min(largest, 64)) > _MOST_BITS:
        parts, bits = [x.shielded() for x in parts], 0
    return Part(joined(kind, parts).expr, bits)


def opaque(expr: Any) -> Part:
    """A part of unknown size. SymPy would work it out just to learn its sign or its symbols."""
    return (
        Part(expr, _MOST_BITS) if Structure(expr).symbols else Part(sympy.UnevaluatedExpr(expr), 0)
    )


def quotient(chain: list[tuple[bool, Part]]) -> Part:
    factors: list[Part] = []
    for inverted, x in chain:
        if inverted and x.expr.is_Rational and x.expr and factors[-1].expr.is_Rational:
            last = factors.pop()
            factors.append(Part(last.expr / x.expr, last.bits + x.bits))
        else:
            factors.append(
                Part(raw(sympy.Pow, x.expr, sympy.S.NegativeOne), x.bits) if inverted else x
            )
    factors = [x for x in factors if x.expr is not sympy.S.One] or factors[:1]
    return joined(sympy.Mul, factors) if len(factors) > 1 else factors[0]
