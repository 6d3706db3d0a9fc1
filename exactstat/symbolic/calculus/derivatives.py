"""SymPy's Derivative at numbers.

SymPy applies the rules for sums, products and compositions, to a copy of the formula in which
each function is a stand-in. What is left are partial derivatives of single functions, and
those come from the records.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, cast

import sympy
from gmpy2 import mpq

from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.tree import reals
from exactstat.arith.tree.algebra import Symbol
from exactstat.arith.tree.functions import Real, as_node, as_value, plain
from exactstat.arith.tree.node import bottom_up
from exactstat.arith.tree.value import Value
from exactstat.special.partials import Partial
from exactstat.special.record import FUNCTIONS, Function
from exactstat.symbolic.cases import first_case
from exactstat.symbolic.expressions import Parts, convert
from exactstat.symbolic.functions import HeldPower, record_of, sympy_class
from exactstat.symbolic.parts import Structure, check_depth, named
from exactstat.symbolic.sums.uniform import uniformity
from exactstat.symbolic.unevaluated import bare, unwrapped
from exactstat.symbolic.written import WrittenNumber

if TYPE_CHECKING:
    from exactstat.symbolic.trees import Scope, Walk

_HIGHEST_ORDER = 6


class StandIn(sympy.Function):  # type: ignore[misc]
    """A record's function, differentiated in the arguments `wrt`, that SymPy cannot simplify.

    SymPy's own notation, with Subs, loses a variable where two arguments are equal.
    """

    record: Function
    wrt: tuple[int, ...]

    def fdiff(self, argindex: int = 1) -> Any:
        return _stand_in(self.record.name, tuple(sorted([*self.wrt, argindex - 1])))(*self.args)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.record.name}({printer.stringify(self.args, ', ')})"

    def at(self, *numbers: Real) -> Real:
        return partial_of(self.record, self.wrt, numbers) if self.wrt else self.record(*numbers)


@cache
def _stand_in(name: str, wrt: tuple[int, ...] = ()) -> Any:
    return type(f"{name}{wrt}", (StandIn,), {"record": FUNCTIONS[name], "wrt": wrt})


class PowerStandIn(StandIn):
    """The n-th derivative of base**exponent in its base.

    SymPy would cancel the powers in the derivatives of √(x²), and so hide the kink at 0.
    """

    def fdiff(self, argindex: int = 1) -> Any:
        base, exponent, n = self.args
        if argindex == 1:
            return self.func(base, exponent, n + 1)
        t = sympy.Dummy()
        return (sympy.expand_func(sympy.ff(t, n)) * base ** (t - n)).diff(t).subs(t, exponent)

    def _sympystr(self, printer: Any) -> str:
        base, exponent, n = self.args
        return str(printer._print(sympy.Pow(base, exponent - n, evaluate=False)))

    def at(self, *numbers: Real) -> Real:
        base, exponent, n = numbers
        factor = FUNCTIONS["FallingFactorial"](exponent, n)
        return factor and reals.multiply(factor, reals.power(base, plain(exponent - n)))


class Uniformity(StandIn):
    """A factor of 1 beside a series, which has a value where that converges uniformly."""

    series: Any
    check: Callable[..., None]

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.S.Zero

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.series))

    def at(self, *numbers: Real) -> Real:
        type(self).check(*numbers)
        return mpq(1)


def _uniformities(series: Any, limits: Any, variables: frozenset[Any]) -> Iterator[Any]:
    index, *ends = limits
    ways = [way for way, end in zip((-1, 1), ends, strict=True) if end.is_infinite]
    for way, term in product(ways, sympy.Add.make_args(unwrapped(series.function))):
        parts, check = uniformity(term, index, way, variables)
        if parts:
            yield type("Uniformity", (Uniformity,), {"series": series, "check": check})(*parts)


def _meijer_shape(g: Any) -> Any | None:
    """The a of G(; 1, …, 1; 0, …, 0, a; | x), which is how SymPy differentiates Γ(a, x) in a."""
    lower = [b for b in g.bm if b != 0] or [sympy.S.Zero]
    is_other = g.an or g.bother or set(g.aother) - {1} or len(g.bm) != len(g.aother) + 1
    return None if is_other or len(lower) > 1 else lower[0]


def _slope_in_shape(a: Any, x: Any, order: int) -> Any:
    return _stand_in("uppergamma", (0,) * order)(a, x)


def _from_meijer(g: Any, slope: Callable[[Any, Any, int], Any] = _slope_in_shape) -> Any:
    """With k ones, that G is x^a (Γ(a, x)/x^a)^(k-1)/(k - 1)!, in a, by Leibniz's rule."""
    if (a := _meijer_shape(g)) is None:
        raise DomainError("meijerg is known only as a derivative of an incomplete Gamma function")
    n, x = len(g.aother) - 1, g.argument
    if n < 0:
        return x**a * sympy.exp(-x)
    terms = [
        sympy.binomial(n, j) * (-sympy.log(x)) ** (n - j) * slope(a, x, j) for j in range(n + 1)
    ]
    return sympy.Add(*terms) / sympy.factorial(n)


def without_meijer(formula: Any) -> Any:
    """For display, SymPy's derivatives of the incomplete Gammas as ∂Γ(a, x)/∂a."""

    def slope(a: Any, x: Any, order: int) -> Any:
        if not order:
            return sympy.uppergamma(a, x)
        if a.is_Symbol and not x.has(a):
            return sympy.Derivative(sympy.uppergamma(a, x), (a, order))
        xi = sympy.Symbol("xi")
        return sympy.Subs(sympy.Derivative(sympy.uppergamma(xi, x), (xi, order)), xi, a)

    known = [g for g in formula.atoms(sympy.meijerg) if _meijer_shape(g) is not None]
    if not known:
        return formula
    formula = formula.xreplace({g: _from_meijer(g, slope) for g in known})
    return formula.replace(lambda x: x.is_Add and x.has(sympy.Derivative), sympy.expand_mul)


def _with_stand_ins(x: Any, variables: frozenset[Any]) -> Any:
    """x with a stand-in for each function of the variables."""
    if not x.has(*variables) or isinstance(x, sympy.logic.boolalg.Boolean):
        return x
    if not (x := bare(x)).args:
        return x
    if isinstance(x, sympy.meijerg):
        return _with_stand_ins(_from_meijer(x), variables)
    if isinstance(x, (sympy.Derivative, sympy.Subs)):
        inner = _with_stand_ins(x.expr, variables | frozenset(x.variables))
        if isinstance(x, sympy.Derivative):
            return sympy.diff(inner, *x.variable_count)
        points = [_with_stand_ins(point, variables) for point in x.point]
        return inner.xreplace(dict(zip(x.variables, points, strict=True)))
    parts = [_with_stand_ins(part, variables) for part in x.args]
    if isinstance(x, sympy.hyper):
        upper, lower, z = parts
        return _stand_in("hyper_of_parameters")(len(upper), *upper, *lower, z)
    if isinstance(x, (HeldPower, sympy.Pow)):
        if parts[0].has(*variables) and not parts[1].is_Integer:
            return PowerStandIn(*parts, 0)
        return sympy.Pow(*parts, evaluate=not isinstance(x, HeldPower))
    if isinstance(x, sympy.Sum) and any(limit.has(sympy.oo, -sympy.oo) for limit in x.limits):
        # A series needs its powers as they were, for the ratio of its terms to be read.
        term = parts[0].replace(PowerStandIn, lambda b, y, n: sympy.ff(y, n) * b ** (y - n))
        for limits, own in zip(x.limits, parts[1:], strict=True):
            term = sympy.Mul(x.func(term, own), *_uniformities(x, limits, variables))
        return term
    if (record := record_of(x)) is not None:
        return _stand_in(record.name)(*parts)
    return x.func(*parts)


@lru_cache(maxsize=256)
def _expanded(derivative: Any) -> Structure:
    """The derivative by SymPy's rules. It holds a Derivative only where they fail."""
    if sum(count for _, count in derivative.variable_count) > _HIGHEST_ORDER:
        raise TooLarge(f"a derivative may be of order {_HIGHEST_ORDER} at most")
    check_depth(derivative, lambda part: part.args)
    formula = _with_stand_ins(derivative.expr, frozenset(derivative.variables))
    return Structure(sympy.diff(formula, *derivative.variable_count))


def derivative_at(walk: Walk, x: Any, scope: Scope) -> Real:
    """A Derivative, a Subs or a meijerg."""
    if isinstance(x, sympy.meijerg):
        return _anew(walk, Structure(_from_meijer(x)), scope)
    if isinstance(x, sympy.Subs):
        points = [walk.number(point, scope) for point in x.point]
        return cast(
            Real, walk.number(x.expr, {**scope, **dict(zip(x.variables, points, strict=True))})
        )
    if not all(v.is_Symbol and n.is_Integer and n >= 0 for v, n in x.variable_count):
        raise DomainError("it must be in symbols, and of a whole order")
    structure = _expanded(x)
    if isinstance(structure.root, sympy.Derivative):
        raise DomainError(f"{named(x.expr)} has no derivative that exactstat knows")
    # SymPy's rules would drop a part that has no value, or cancel it.
    if not as_value(walk.number(x.expr, scope)).is_finite:
        raise DomainError(f"{named(x.expr)} is infinite there")
    _refuse_borders(walk, x, scope)
    return _anew(walk, structure, scope)


def _anew(walk: Walk, structure: Structure, scope: Scope) -> Real:
    return cast(Real, type(walk)(structure, walk.data).number(structure.root, scope))


def _refuse_borders(walk: Walk, x: Any, scope: Scope) -> None:
    """SymPy differentiates each case alone, which is wrong where two cases meet."""
    for choice in x.expr.atoms(sympy.Piecewise):
        # A lone case states a domain. It has one-sided derivatives, unless it holds only at points.
        for border in choice.atoms(sympy.Rel if len(choice.args) > 1 else sympy.Eq):
            if not border.has(*x.variables):
                continue
            if border.free_symbols - scope.keys():
                raise DomainError(f"{named(border)} depends on both a variable and an index")
            if walk.number(border.lhs, scope) == walk.number(border.rhs, scope):
                raise DomainError(f"the point is on the border of the case {named(border)}")
            # The condition can also change where one of its sides jumps.
            for side, variable in product(border.args, set(x.variables)):
                _anew(walk, _expanded(sympy.Derivative(side, variable)), scope)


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
        result = derivative_of(formula, wrt, numbers, fixed)
        # Where no closed form comes of it, it is written as a derivative of this function.
        is_open = any(type(node) is Partial for node, _ in bottom_up(as_node(result)))
        if record.has_monotone_partials or any(x is not None for x in fixed) or not is_open:
            return result
        return Value(Partial((record.name, wrt), tuple(map(as_node, numbers))))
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
    variables = {i: sympy.Symbol(f"xi_{i + 1}" if len(set(wrt)) > 1 else "xi") for i in wrt}
    arguments = [variables.get(i, part) for i, part in enumerate(parts)]
    name, written = FUNCTIONS[name].written_as(*arguments)
    call = sympy_class(name)(*written)
    derivative = sympy.Derivative(call, *[variables[i] for i in wrt])
    at = sympy.Subs(derivative, list(variables.values()), [parts[i] for i in variables])
    return WrittenNumber(Value(node), at)
