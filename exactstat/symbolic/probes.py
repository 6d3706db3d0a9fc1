"""Looking inside a user's formula: the sign and the size of each of its parts at a point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy
from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.errors import DomainError, TooLarge, Undecided
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import as_node
from exactstat.arith.tree.value import Value
from exactstat.symbolic.evaluation import estimated, evaluate
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.parts import DERIVATIVES, LOOPS, Structure, upward
from exactstat.symbolic.trees import Scope, Walk
from exactstat.symbolic.unevaluated import raw

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

_BITS = 96
# Sizes are cut off here, far outside the doubles.
_VAST = 10**6
_MOST_TERMS = 4
_OPAQUE = (*LOOPS, *DERIVATIVES, sympy.Integral)
# mpmath's time for the others has no bound that we know.
_QUICK_IN_MPMATH = (
    sympy.Piecewise,
    sympy.beta,
    sympy.binomial,
    sympy.polygamma,
    sympy.atan2,
    sympy.Mod,
)


class Size(NamedTuple):
    """A sign, and log₂ of the absolute value. The sign is 0 where 96 bits do not tell it."""

    sign: int
    log2: float


_UNKNOWN = Size(0, -math.inf)


def _size(x: Any) -> Size | None:
    if isinstance(x, Value) and not x.is_finite:
        return None
    try:
        low, high, exponent = as_node(x).enclosure(_BITS)
    except (Imprecise, DomainError, TooLarge, Undecided):
        return _UNKNOWN
    if low <= 0 <= high:
        return _UNKNOWN
    return Size(1 if low > 0 else -1, math.log2(abs(int(low))) + max(min(exponent, _VAST), -_VAST))


def _below(x: Any) -> Any:
    return () if isinstance(x, _OPAQUE) else x.args


def _gaps(x: Any) -> list[Any]:
    """Numbers that change sign where a part has a kink or a border, or where two terms cancel."""
    if isinstance(x, (sympy.Rel, sympy.Min, sympy.Max)):
        pairs = combinations(x.args[:_MOST_TERMS], 2)
        return [raw(sympy.Add, a, raw(sympy.Mul, sympy.S.NegativeOne, b)) for a, b in pairs]
    if isinstance(x, sympy.Add) and len(x.args) > 2:
        return [raw(sympy.Add, *pair) for pair in combinations(x.args[:_MOST_TERMS], 2)]
    return []


class _Recording(Walk):
    """A walk at one point, that keeps the values of these parts."""

    def __init__(self, structure: Structure, parts: Sequence[Any]) -> None:
        super().__init__(structure)
        self.wanted = set(map(id, parts))
        self.found: dict[int, Any] = {}

    def _step(self, x: Any, arguments: list[Any], scope: Scope) -> Any:
        if id(x) in self.found:
            return self.found[id(x)]
        result = super()._step(x, arguments, scope)
        if id(x) in self.wanted:
            self.found[id(x)] = result
        return result


class Formula:
    """Text or a SymPy expression, as a function of the symbols with these names."""

    def __init__(self, given: Any, names: Sequence[str]) -> None:
        if not isinstance(given, (str, sympy.Expr)):
            raise refusal("formula", given, "must be text or a SymPy expression")
        self._given, self._names = given, names
        self.expr = parse_formula(given) if isinstance(given, str) else given
        self._structure = structure = Structure(self.expr)
        if structure.data:
            raise refusal("formula", str(given), f"must hold no data, as {min(structure.data)} is")
        by_name = {x.name: x for x in structure.symbols}
        spelled = ["lambda" if x == "lambda_" and x not in by_name else x for x in names]
        if missing := sorted(by_name.keys() - set(spelled)):
            raise DomainError(f"the formula needs a domain for {', '.join(missing)}")
        if unused := [x for x in spelled if x not in by_name]:
            raise DomainError(f"{unused[0]} has a domain, and is no variable of the formula")
        if not by_name or len(by_name) < len(structure.symbols):
            raise refusal("formula", str(given), "must have variables, each with a name of its own")
        self.symbols = [by_name[x] for x in spelled]
        every = [x for x, _ in upward(self.expr, _below) if structure.free(x)]
        inner = [x for x in every if isinstance(x, sympy.Expr) and x.args and x is not self.expr]
        self._gaps = [gap for x in every for gap in _gaps(x)]
        # The formula itself comes first.
        self._parts = [self.expr, *inner, *self._gaps]
        places = {id(x): i for i, x in enumerate(self._parts)}
        # By the place of each sum among the parts, those of its terms.
        self.sums = {
            i: [places[id(term)] for term in x.args if id(term) in places]
            for i, x in enumerate(self._parts)
            if isinstance(x, sympy.Add)
        }

    def __call__(self, *numbers: Any) -> Any:
        return evaluate(self._given, **dict(zip(self._names, numbers, strict=True)))

    def estimate(self, columns: Sequence[Any]) -> Ball | None:
        """The formula on an array of doubles for each symbol, or None if it cannot say."""
        if self._structure.nesting:
            return None
        flat = {x.name: column for x, column in zip(self.symbols, columns, strict=True)}
        return estimated(Walk(self._structure), self.expr, flat, list(flat))

    def sizes(self, numbers: Sequence[Any]) -> list[Size | None]:
        """Of each part, or None for one that is not reached, or has no finite value."""
        walk = _Recording(self._structure, self._parts)
        scope = dict(zip(self.symbols, map(mpq, numbers), strict=True))
        missing = None
        for root in self.expr, *self._gaps:
            try:
                walk.number(root, scope)
            except DomainError:
                continue
            except (TooLarge, Undecided):
                missing = _UNKNOWN
        found = walk.found
        return [_size(found[id(x)]) if id(x) in found else missing for x in self._parts]

    def lost_digits(self, numbers: Sequence[Any]) -> float:
        """About the most that can cancel in floats, from the sizes of the parts."""
        logs = [abs(x.log2) for x in self.sizes(numbers) if x and x.sign]
        return 0.7 * max([0, *logs, *[abs(math.log2(abs(x))) for x in numbers if x]])

    def approximately(self, numbers: Sequence[Any], digits: int) -> Value:
        """By SymPy and mpmath in long floats, with no bound on the error."""
        others = [x for x in self.expr.atoms(sympy.Function) if len(x.args) > 1]
        if self.expr.has(*_OPAQUE) or not all([isinstance(x, _QUICK_IN_MPMATH) for x in others]):
            raise DomainError("this formula has no second route")
        floats = [sympy.Float(sympy.Rational(x), digits) for x in numbers]
        try:
            result = self.expr.xreplace(dict(zip(self.symbols, floats, strict=True)))
            result = result.doit().evalf(digits)
            if not isinstance(result, sympy.Float):
                return Value(result)
            # As a fraction, a number such as exp(-1e10) would be far too long.
            negative, mantissa, exponent, _ = result._mpf_
            return Value(int(-mantissa if negative else mantissa) * Value(2) ** exponent)
        except (TypeError, ArithmeticError) as error:
            raise DomainError(f"there is no second route here: {error}") from None
