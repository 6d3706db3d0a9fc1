"""SymPy's Derivative at numbers.

SymPy applies the rules for sums, products and compositions, to a copy of the formula in which
each function is an undefined one. What is left are partial derivatives of single functions, and
those come from the records.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, cast

import sympy
from sympy.core.function import AppliedUndef

from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.tree.algebra import Symbol
from exactstat.arith.tree.functions import Real, as_node, as_value
from exactstat.arith.tree.value import Value
from exactstat.special.partials import Partial
from exactstat.special.record import FUNCTIONS, Function
from exactstat.symbolic.cases import first_case
from exactstat.symbolic.expressions import Parts, convert
from exactstat.symbolic.functions import HeldPower, record_of, sympy_class
from exactstat.symbolic.parts import MARK, Structure, check_depth, named
from exactstat.symbolic.written import WrittenNumber

if TYPE_CHECKING:
    from exactstat.symbolic.trees import Scope, Walk

_HIGHEST_ORDER = 6


def undefined_record(x: Any) -> Function | None:
    """The record that an undefined function stands for, if it does."""
    is_marked = isinstance(x, AppliedUndef) and x.name.endswith(MARK)
    return FUNCTIONS.get(x.name[:-1]) if is_marked else None


def _undefined(x: Any, variables: frozenset[Any]) -> Any:
    """x with an undefined function for each function of the variables."""
    if not x.args or not x.has(*variables) or isinstance(x, sympy.logic.boolalg.Boolean):
        return x
    if isinstance(x, sympy.UnevaluatedExpr):
        return _undefined(x.args[0], variables)
    if isinstance(x, (sympy.Derivative, sympy.Subs)):
        inner = variables | frozenset(x.variables)
        return x.func(_undefined(x.args[0], inner), *[_undefined(y, variables) for y in x.args[1:]])
    parts = [_undefined(part, variables) for part in x.args]
    if isinstance(x, sympy.hyper):
        upper, lower, z = parts
        return sympy.Function(f"hyper_of_parameters{MARK}")(len(upper), *upper, *lower, z)
    if isinstance(x, HeldPower):
        return sympy.Pow(*parts, evaluate=False)
    if (record := record_of(x)) is not None:
        return sympy.Function(record.name + MARK)(*parts)
    return x.func(*parts)


@lru_cache(maxsize=256)
def _expanded(derivative: Any) -> Structure:
    """The derivative by SymPy's rules. It holds Derivative only of single undefined functions."""
    if sum(count for _, count in derivative.variable_count) > _HIGHEST_ORDER:
        raise TooLarge(f"a derivative may be of order {_HIGHEST_ORDER} at most")
    check_depth(derivative, lambda part: part.args)
    formula = _undefined(derivative.expr, frozenset(derivative.variables))
    return Structure(sympy.diff(formula, *derivative.variable_count))


def derivative_at(walk: Walk, x: Any, scope: Scope) -> Real:
    """A Derivative or a Subs."""
    if isinstance(x, sympy.Subs):
        points = [walk.number(point, scope) for point in x.point]
        return cast(
            Real, walk.number(x.expr, {**scope, **dict(zip(x.variables, points, strict=True))})
        )
    if not all(v.is_Symbol and n.is_Integer and n >= 0 for v, n in x.variable_count):
        raise DomainError("it must be in symbols, and of a whole order")
    if (record := undefined_record(x.expr)) is not None:
        wrt = tuple(sorted(x.expr.args.index(variable) for variable in x.variables))
        return partial_of(record, wrt, [walk.number(part, scope) for part in x.expr.args])
    structure = _expanded(x)
    if structure.root == x:
        raise DomainError(f"{named(x.expr)} has no derivative that exactstat knows")
    return cast(Real, type(walk)(structure, walk.data).number(structure.root, scope))


def partial_of(record: Function, wrt: tuple[int, ...], numbers: Sequence[Real]) -> Real:
    """The derivative of one function in some of its arguments, at numbers."""
    record(*numbers)  # which must have a value there
    if (known := record.step_partial(wrt, *numbers)) is not None:
        return known
    fixed = _fixed(record, numbers)
    for i, which in enumerate(wrt):
        if (formula := _slope(record, which, fixed)) is not None:
            return derivative_of(formula, wrt[:i] + wrt[i + 1 :], numbers, fixed)
    if (formula := record.local_formula(*numbers)) is not None:
        return derivative_of(formula, wrt, numbers, fixed)
    if not record.has_monotone_partials or any(fixed[which] is not None for which in wrt):
        names = [*record.arguments, *[list(record.arguments)[-1]] * len(numbers)]
        raise DomainError(f"no derivative of {record.name} in {names[wrt[0]]} is known")
    return Value(Partial((record.name, wrt), tuple(map(as_node, numbers))))


def _fixed(record: Function, numbers: Sequence[Real]) -> tuple[Any, ...]:
    """The arguments that must be whole, which stay numbers in a formula, and None for the rest."""
    domains = [*record.arguments.values(), *[None] * len(numbers)]
    return tuple(x if d and d.whole else None for x, d in zip(numbers, domains, strict=False))


@cache
def _dummy(place: int) -> Any:
    return sympy.Dummy(f"x{place}")


def _symbols(fixed: Sequence[Any]) -> list[Real]:
    return [Value(Symbol((_dummy(i),))) if x is None else x for i, x in enumerate(fixed)]


@lru_cache(maxsize=256)
def _slope(record: Function, which: int, fixed: tuple[Any, ...]) -> Callable[..., Real] | None:
    """The record's formula for one derivative, if it has one."""
    formula = record.derivative(which, *_symbols(fixed))
    return None if formula is None else lambda *_: formula


@lru_cache(maxsize=256)
def _differentiated(
    formula: Callable[..., Real], wrt: tuple[int, ...], fixed: tuple[Any, ...]
) -> Structure:
    expression = first_case(as_value(formula(*_symbols(fixed))).expr)
    if not wrt:
        return Structure(expression)
    return _expanded(sympy.Derivative(expression, *map(_dummy, wrt)))


def derivative_of(
    formula: Callable[..., Real],
    wrt: tuple[int, ...],
    numbers: Sequence[Real],
    fixed: tuple[Any, ...] | None = None,
) -> Real:
    """The derivative of a formula in some of its arguments, at numbers."""
    from exactstat.symbolic.trees import Walk

    structure = _differentiated(formula, wrt, fixed or (None,) * len(numbers))
    scope: Mapping[Any, Real] = {_dummy(i): x for i, x in enumerate(numbers)}
    return cast(Real, Walk(structure).number(structure.root, scope))


@convert.register
def _partial(node: Partial, parts: Parts) -> Any:
    """SymPy's own evalf of a Derivative takes differences, with no bound on their error."""
    name, wrt = node.data
    variables = {i: sympy.Symbol(f"xi_{i + 1}") for i in wrt}
    arguments = [variables.get(i, part) for i, part in enumerate(parts)]
    if name == "hyper_of_parameters":
        p = int(parts[0]) + 1
        call = sympy.hyper(arguments[1:p], arguments[p:-1], arguments[-1])
    else:
        call = sympy_class(name)(*arguments)
    derivative = sympy.Derivative(call, *[variables[i] for i in wrt])
    at = sympy.Subs(derivative, list(variables.values()), [parts[i] for i in variables])
    return WrittenNumber(Value(node), at)
