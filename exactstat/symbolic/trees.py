"""From SymPy to a tree: the one path, for constants and for users' formulas alike.

The walk uses no recursion, save into a Sum, Product, Integral or Piecewise. Within a sum, a part
that depends on the index is worked out for many terms at once, as a column: a list of numbers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import sympy
from gmpy2 import mpq
from sympy.core.function import AppliedUndef

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree import reals
from exactstat.arith.tree.algebra import Symbol
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import INFINITY, Real, as_node, is_whole, plain
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.reals import ONE, ZERO, add, multiply
from exactstat.arith.tree.value import Value
from exactstat.special.record import Function
from exactstat.symbolic.calculus import integrals
from exactstat.symbolic.calculus.derivatives import StandIn, derivative_at
from exactstat.symbolic.cases import whole_number_in
from exactstat.symbolic.columnwise import columnwise
from exactstat.symbolic.functions import HeldPower, record_of
from exactstat.symbolic.parts import (
    CHOICES,
    DERIVATIVES,
    LOOPS,
    PartError,
    Structure,
    data_name,
    is_variable,
    named,
    upward,
)
from exactstat.symbolic.sums import rational, ratios
from exactstat.symbolic.written import WrittenNumber

Scope = Mapping[Any, Any]

_COLUMN = 1024
# A shorter sum is quicker term by term than its ratio is to read.
_SHORT_SUM = 24
# A longer one is worth writing as the difference of two series.
_LONG_SUM = 10_000
# What a term costs, for each of its parts, in terms of a series: as a fraction, and as a tree.
_COST_OF_A_PART, _COST_OF_A_TREE = 4, 100
_COST_OF_A_RATIO = 3000
_CONSTANTS: dict[type, Any] = {
    type(sympy.oo): INFINITY,
    type(-sympy.oo): -INFINITY,
    type(sympy.true): True,
    type(sympy.false): False,
}
# The syntax of a formula. Each function has a record instead.
_OPERATORS: dict[type, Callable[..., Any]] = {
    sympy.Add: add,
    sympy.Mul: multiply,
    sympy.Pow: reals.power,
    HeldPower: reals.power,
    sympy.UnevaluatedExpr: plain,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.Not: operator.not_,
    sympy.Tuple: lambda *parts: parts,
}


def tree_of(expression: Any, name: str) -> Node:
    """The tree of a real constant. A formula is kept whole, as one leaf."""
    if not isinstance(expression, sympy.Expr):
        raise refusal(name, expression, "must be a real number or a formula")
    structure = Structure(expression)
    if structure.symbols or structure.data:
        return Symbol((expression,))
    try:
        return as_node(Walk(structure).number(expression, {}))
    except DomainError as error:
        raise refusal(name, named(expression), f"must be a real number, but {error}") from None


def _operation(x: Any) -> Callable[..., Any] | None:
    for base in type(x).__mro__:
        if base in _OPERATORS:
            return _OPERATORS[base]
    return x.at if isinstance(x, StandIn) else record_of(x)


def _is_gamma(x: Any) -> bool:
    return (record := record_of(x)) is not None and record.is_one_gamma


def _divisors(x: Any) -> list[Any]:
    """The factors below the line, if a Γ is among them: 1/Γ is 0 at a pole, so it is one step."""
    if not (x.is_Pow and x.exp.is_Integer and x.exp.p < 0):
        return []
    factors, pending = [], [x.base]
    while pending:
        if (y := pending.pop()).is_Mul:
            pending += y.args
        else:
            factors.append(y)
    return factors if any(_is_gamma(y) for y in factors) else []


def _inputs(x: Any) -> Any:
    if isinstance(x, sympy.Indexed):
        return x.args[1:]
    if divisors := _divisors(x):
        return (x.exp, *[y.args[0] if _is_gamma(y) else y for y in divisors])
    return x.args if _operation(x) or isinstance(x, AppliedUndef) else ()


class Walk:
    """Works out the parts of one formula. `data` has a function for each indexed name."""

    def __init__(
        self, structure: Structure, data: Mapping[str, Callable[..., Real]] | None = None
    ) -> None:
        self.structure, self.data = structure, data or {}
        self.repeats = 1
        self.orders = structure.orders

    def number(self, root: Any, scope: Scope) -> Any:
        """A part's number, or its column if it depends on a symbol that `scope` gives one."""
        if id(root) not in self.orders:
            self.orders[id(root)] = list(upward(root, _inputs))
        done: dict[int, Any] = {}
        for x, inputs in self.orders[id(root)]:
            try:
                result = done[id(x)] = self._step(x, [done[id(y)] for y in inputs], scope)
            except PartError:
                raise
            except DomainError as error:
                raise PartError(f"{named(x)} cannot be evaluated: {error}") from None
        return result

    def _step(self, x: Any, arguments: list[Any], scope: Scope) -> Any:
        if is_variable(x):
            return scope[x]
        if x.is_Rational:
            return mpq(x.p, x.q) if x.q == 1 else plain(Value(x))
        if x.is_Float:
            return plain(Value(x))
        if isinstance(x, WrittenNumber):
            return x.value
        if type(x) in _CONSTANTS:
            return _CONSTANTS[type(x)]
        if isinstance(x, (*LOOPS, *CHOICES, *DERIVATIVES, sympy.Integral)):
            return self._by_rows(x, scope)
        operation = self.data[name] if (name := data_name(x)) else _operation(x)
        if operation is None:
            raise PartError(f"{named(x)} is not a part that exactstat can prove digits of")
        if divisors := _divisors(x):
            operation = partial(_divided, divisors)
        if any([type(argument) is list for argument in arguments]):
            return columnwise(operation, arguments)
        return operation(*arguments)

    def _by_rows(self, x: Any, scope: Scope) -> Any:
        for symbol in self.structure.free(x):
            if type(scope[symbol]) is list:
                return [self._by_rows(x, {**scope, symbol: y}) for y in scope[symbol]]
        if isinstance(x, LOOPS):
            return self._loop(x, len(x.args) - 1, scope)
        if isinstance(x, DERIVATIVES):
            return derivative_at(self, x, scope)
        if isinstance(x, sympy.Integral):
            return integrals.integral(x, self.structure.free, partial(self.number, scope=scope))
        if isinstance(x, (sympy.And, sympy.Or)):
            return self._decided(x, scope, isinstance(x, sympy.Or))
        if isinstance(x, sympy.ITE):
            return self.number(x.args[1 if self.number(x.args[0], scope) else 2], scope)
        for piece, condition in (pair.args for pair in x.args):
            if self.number(condition, scope):
                return self.number(piece, scope)
        if len(x.args) > 1:
            raise DomainError("none of its conditions holds")
        raise PartError(self._outside(x.args[0].cond, scope))

    def _decided(self, x: Any, scope: Scope, decisive: bool) -> bool:
        """An And or an Or. One decisive operand settles it, even if another has no value.

        SymPy sorts the operands, so their order cannot say which one guards which.
        """
        errors = []
        for operand in x.args:
            try:
                if bool(self.number(operand, scope)) == decisive:
                    return decisive
            except ExactStatError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return not decisive

    def _outside(self, domain: Any, scope: Scope) -> str:
        """Which condition of a formula's domain its values break."""
        broken = domain
        # The structure knows parts by identity, and `make_args` may give equal copies of them.
        for condition in domain.args if isinstance(domain, sympy.And) else [domain]:
            with suppress(ExactStatError):
                broken = broken if self.number(condition, scope) else condition
        symbols = sorted(self.structure.free(broken), key=str)
        values = ", ".join(f"{symbol} = {shown(scope[symbol])}" for symbol in symbols)
        number = whole_number_in(broken)
        rule = named(broken) if number is None else f"{named(number)} is a whole number"
        return f"{values}{': ' * bool(values)}the formula holds only where {rule}"

    def _loop(self, x: Any, level: int, scope: Scope) -> Real:
        """A Sum or Product over its first `level` limits, of which the last is the outermost."""
        low, high = (self._end(end, scope) for end in x.args[level][1:])
        is_sum = isinstance(x, sympy.Sum)
        if is_whole(low) and high == low - 1:
            return ZERO if is_sum else ONE
        if high < low:
            # Karr's convention, which SymPy follows, keeps Σ_a^b + Σ_{b+1}^c = Σ_a^c.
            total = self._between(x, level, scope, add(high, ONE), add(low, -ONE))
            return -total if is_sum else reals.power(total, -ONE)
        return self._between(x, level, scope, low, high)

    def _end(self, end: Any, scope: Scope) -> Real:
        x: Real = self.number(end, scope)
        if isinstance(x, Value) and not x.is_finite:
            return x
        if not is_whole(x := reals.settled(x)):
            raise DomainError(f"its limit {named(end)} is {x}, and must be a whole number")
        return x

    def _between(self, x: Any, level: int, scope: Scope, low: Real, high: Real) -> Real:
        run = partial(self._run, x, level, scope)
        if is_whole(low):
            return run(int(low), 1, int(high - low) + 1 if is_whole(high) else None)
        if is_whole(high):
            return run(int(high), -1, None)
        if low == high:
            raise DomainError("its limits are the same infinity")
        return add(run(0, 1, None), run(-1, -1, None))

    def _run(
        self, x: Any, level: int, scope: Scope, first: int, step: int, count: int | None
    ) -> Real:
        """Over the `count` indices first, first + step, …, or over all of them for None."""
        index, combine = x.args[level][0], add if isinstance(x, sympy.Sum) else multiply
        parts: list[Real] = []
        left = [(0, count)]
        if combine is add and level == 1 and (count is None or count > _SHORT_SUM):

            def fixed(part: Any) -> Any:
                return None if index in self.structure.free(part) else self.number(part, scope)

            check_terms(self.repeats * _COST_OF_A_RATIO, what=f"the Sum over {index.name}")
            summand = ratios.Summand(index, ratios.Line(mpq(step), mpq(first)), fixed)
            whole = rational.summed(summand, x.function, count, last_resort=False)
            if whole is None:
                parts, left = ratios.summed(summand, x.function, count)
                if any(n is None or n > _LONG_SUM for _, n in left):
                    whole = rational.summed(summand, x.function, count, last_resort=True)
            if whole is not None:
                return whole
        for start, n in left:
            if n is None:
                raise DomainError("no bound on its tail is known: its terms need a rational ratio")
            begin = first + step * start
            parts += self._terms(x, level, scope, range(begin, begin + step * n, step), combine)
        return combine(*parts)

    def _terms(
        self, x: Any, level: int, scope: Scope, indices: range, combine: Callable[..., Real]
    ) -> Iterator[Real]:
        """The terms one by one, combined a column at a time."""
        index, outer = x.args[level][0], self.repeats
        repeats = outer * abs(indices.stop - indices.start)
        cost, what = repeats * self.structure.size(x), f"the {type(x).__name__} over {index.name}"
        check_terms(cost * _COST_OF_A_PART, what=what)
        self.repeats, bits = repeats, 0
        try:
            for start in range(0, len(indices), _COLUMN):
                column = list(map(mpq, indices[start : start + _COLUMN]))
                if level > 1:
                    terms: Any = [self._loop(x, level - 1, {**scope, index: i}) for i in column]
                else:
                    terms = self.number(x.function, {**scope, index: column})
                terms = terms if type(terms) is list else [terms] * len(column)
                if type(terms[-1]) is Value:
                    check_terms(cost * _COST_OF_A_TREE, what=what)
                total = combine(*terms)
                bits += height(total) if type(total) is mpq else 0
                check_fraction(bits, what)
                yield total
        finally:
            self.repeats = outer


def _divided(divisors: list[Any], exponent: mpq, *numbers: Real) -> Real:
    reciprocals = []
    for divisor, x in zip(divisors, numbers, strict=True):
        if _is_gamma(divisor):
            record = cast(Function, record_of(divisor))
            record.check(x)
            ((argument, _),) = cast(Description, record.description(x)).gammas
            reciprocals.append(reals.reciprocal_gamma(plain(argument)))
        else:
            reciprocals.append(reals.power(x, -ONE))
    return reals.power(multiply(*reciprocals), -exponent)
