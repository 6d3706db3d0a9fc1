"""The values that the symbols of an identity may take."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.reading.numbers import refusal
from exactstat.symbolic.evaluation import evaluate
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.parts import Structure
from exactstat.symbolic.unevaluated import bare, raw

_SIGNS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}
_KINDS = ("even", "odd", "prime", "composite", "noninteger", "irrational")
_RULE = "must be conditions, such as 'n >= 1 and 0 < p < 1 and integer(m)'"


def _clauses(where: Any) -> Iterator[Any]:
    """The conditions that must all hold, and the names that are declared to be integers."""
    if isinstance(where, (list, tuple)):
        for part in where:
            yield from _clauses(part)
    elif isinstance(where, sympy.And):
        yield from _clauses(sorted(where.args, key=str))
    elif isinstance(where, str):
        declared = r"(?:^|\band\b)\s*integer\(([\w\s,]+)\)\s*(?=$|and\b)"
        if not re.search(r"\bor\b|\bnot\b", where):
            for names in re.findall(declared, where):
                yield from names.replace(",", " ").split()
            where = re.sub(r"^\s*and\b", "", re.sub(declared, " ", where))
        if where.strip():
            try:
                cases = parse_formula(f"Piecewise((1, {where}))")
            except DomainError:
                raise refusal("where", where, _RULE) from None
            cases = bare(cases)
            if not isinstance(cases, sympy.Piecewise) or len(cases.args) > 1:
                raise refusal("where", where, _RULE)
            yield from _clauses(cases.args[0].args[1])
    elif isinstance(where, sympy.logic.boolalg.Boolean) and not where.is_Symbol:
        yield where
    elif where is not None and where is not True:
        raise refusal("where", where, _RULE)


def exponent_of(x: Any) -> Any:
    """y, if x is e to the y."""
    if x is sympy.E:
        return sympy.S.One
    return x.args[-1] if isinstance(x, sympy.exp) or (x.is_Pow and x.args[0] is sympy.E) else None


def _names(x: Any) -> set[str]:
    return {symbol.name for symbol in Structure(x).symbols}


def _bounds_below(
    condition: Any, name: str, is_bounded: Callable[[str], bool] = lambda _: False
) -> bool:
    """Whether it says where a symbol starts: n + 3 >= 0, Abs(n) < 4, or n >= m for a bounded m."""
    with suppress(ExactStatError):
        if _names(condition) == {name} and evaluate(_truth(condition), **{name: -(10**9)}) == 0:
            return True
    if not isinstance(condition, (sympy.Gt, sympy.Ge, sympy.Lt, sympy.Le)):
        return False
    above = [x for x in sympy.Add.make_args(condition.gts) if _names(x)]
    below = _names(condition.lts)
    return list(map(str, above)) == [name] and name not in below and all(map(is_bounded, below))


def _truth(condition: Any) -> Any:
    """A formula that is 1 where the condition holds, and 0 elsewhere."""
    pair = sympy.functions.elementary.piecewise.ExprCondPair
    cases = raw(pair, sympy.S.One, condition), raw(pair, sympy.S.Zero, sympy.true)
    return raw(sympy.Piecewise, *cases)


class Domain:
    """Real values that meet the symbols' assumptions and `where`. Symbols go by their names."""

    # Whether the sides hold an exponential, and the names in its exponent.
    has_exp: bool = False
    rates: frozenset[str] = frozenset()

    def __init__(self, sides: tuple[Any, Any], where: Any) -> None:
        clauses = list(_clauses(where))
        self.conditions = [x for x in clauses if not isinstance(x, str) and x is not sympy.true]
        found = {x for part in (*sides, *self.conditions) for x in Structure(part).symbols}
        self.symbols = sorted(found, key=lambda x: x.name)
        names = [x.name for x in self.symbols]
        for x in self.symbols:
            if x.is_Dummy and names.count(x.name) > 1:
                raise DomainError(f"two different symbols are named {x.name}: rename one")
            if not x.is_commutative or x.is_real is False:
                raise DomainError(f"the symbol {x.name} must be able to take real values")
        self.names = sorted(set(names))
        self.integers = {x for x in clauses if isinstance(x, str)}
        for name in sorted(self.integers - set(names)):
            raise refusal("where", f"integer({name})", "names no symbol of the identity")
        self.integers |= {x.name for x in self.symbols if x.is_integer}
        for x in self.symbols:
            sign = next((kind for key, kind in _SIGNS.items() if x.assumptions0.get(key)), None)
            if sign:
                self.conditions.append(raw(sign, x, sympy.S.Zero))
        parts = [x for side in sides for x in sympy.preorder_traversal(side)]
        exponents = [y for y in map(exponent_of, parts) if y is not None]
        self.has_exp = bool(exponents)
        self.rates = frozenset().union(*map(_names, exponents))
        loops = [x for x in parts if isinstance(x, (sympy.Sum, sympy.Product))]
        ends = [end for loop in loops for limits in loop.args[1:] for end in limits[1:]]
        ends = [end for end in ends if not end.has(sympy.floor, sympy.ceiling)]
        counts = {name for end in ends for name in _names(end)} & set(names)

        def is_bounded(name: str) -> bool:
            return name in counts or any(_bounds_below(x, name) for x in self.conditions)

        for name in sorted(counts - {x.name for x in self.symbols if x.is_integer}):
            self.integers.add(name)
            if not any(_bounds_below(x, name, is_bounded) for x in self.conditions):
                self.conditions.append(raw(sympy.Ge, sympy.Symbol(name), sympy.S.Zero))

    @cached_property
    def _tests(self) -> list[Any]:
        return list(map(_truth, self.conditions))

    def __contains__(self, point: Mapping[str, Fraction]) -> bool:
        if any(point[name].denominator > 1 for name in self.integers):
            return False
        for x in self.symbols:
            number = sympy.Rational(point[x.name])
            if any(getattr(number, f"is_{key}") != fact for key, fact in x.assumptions0.items()):
                return False
        return all(evaluate(test, **point) == 1 for test in self._tests)

    def __str__(self) -> str:
        kinds = {
            "integer": sorted(self.integers),
            "real": [name for name in self.names if name not in self.integers],
        }
        kinds |= {key: [x.name for x in self.symbols if x.assumptions0.get(key)] for key in _KINDS}
        parts = [f"{kind} {', '.join(names)}" for kind, names in kinds.items() if names]
        return "; ".join(dict.fromkeys([*parts, *map(str, self.conditions)]))
