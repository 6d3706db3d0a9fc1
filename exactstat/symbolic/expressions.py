"""From a tree to SymPy."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import singledispatch
from itertools import chain, count
from typing import Any

import sympy
from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import at_most, check_terms
from exactstat.arith.tree.algebra import Constant, Infinite, Product, Sum, Symbol
from exactstat.arith.tree.conditions import Cases, Floor, Logic, Relation
from exactstat.arith.tree.elementary import Exp, Log, Pi, Power
from exactstat.arith.tree.gamma import Binomial, Gamma, GammaProduct
from exactstat.arith.tree.node import Node, bottom_up
from exactstat.arith.tree.series import OpenSeries, Series
from exactstat.arith.tree.summation import Index, Summation
from exactstat.arith.tree.value import Value
from exactstat.special.record import Call
from exactstat.symbolic import cases, functions
from exactstat.symbolic.functions import proven_class, sympy_class
from exactstat.symbolic.parts import check_depth
from exactstat.symbolic.written import WrittenNumber

Parts = Sequence[Any]

# Past this size of argument, SymPy's own Γ and ₚFq lose digits in evalf.
_LARGE = 20
# Γ(x + n)/Γ(x) is written as n factors up to here.
_MOST_FACTORS = 12
# SymPy factorises the base of a root, and works out any power, however long that takes.
_QUICK_POWER = 400
# SymPy's evalf gives up on a sum that cancels by 100 digits, and sums may be nested.
_BITS_THAT_MAY_CANCEL = 120
# Exact arithmetic on more digits takes seconds, so such a part stays a formula.
_LONGEST_FRACTION = 2_000_000


def exactly_reduced(node: Node) -> Node:
    with at_most(fraction_digits=_LONGEST_FRACTION):
        return node.reduced(strict=False)


@default_environment()
def closed_form(node: Node) -> Any:
    """The SymPy expression for a tree, with all exact arithmetic done that is quick."""
    done: dict[int, Any] = {}
    check_depth(reduced := exactly_reduced(node))
    for part, children in bottom_up(reduced):
        expression = done[id(part)] = _converted(part, [done[id(child)] for child in children])
    return expression


def _converted(node: Node, parts: Parts) -> Any:
    """The domains of the parts are gathered around the whole, but not past a case or an index."""
    if not node.symbolic or type(node) is Summation or (type(node) is Cases and len(parts) > 2):
        return convert(node, parts)
    if type(node) is Cases:
        return cases.within(*parts)
    formulas, domains = zip(*map(cases.split_domain, parts), strict=True) if parts else ((), ())
    formula, domain = convert(node, formulas), sympy.And(*domains)
    return domain & formula if type(node) is Relation else cases.within(formula, domain)


def tidied(node: Node) -> Node:
    from exactstat.symbolic.closed.entry import factored

    return factored(node)


def rational(x: mpq) -> Any:
    # SymPy's own gcd would take longer than all the rest.
    return sympy.Rational.from_coprime_ints(int(x.numerator), int(x.denominator))


@singledispatch
def convert(node: Node, parts: Parts) -> Any:
    """One node, given its children as SymPy expressions.

    The kinds of `arith` register here. Any other gives its own notation, in those and in calls.
    """
    notation = node.notation()
    if isinstance(notation, str):
        return WrittenNumber(Value(node), sympy.Symbol(notation))
    formula = closed_form(notation)
    # SymPy's evalf of an infinite Sum extrapolates.
    is_series = not node.symbolic and type(notation) is Summation
    return WrittenNumber(Value(node), formula) if is_series else formula


@convert.register
def _call(node: Call, parts: Parts) -> Any:
    return (sympy_class if node.symbolic else proven_class)(node.data[0])(*parts)


convert.register(Constant, lambda node, _: rational(node.number))
convert.register(Infinite, lambda node, _: node.data[0] * sympy.oo)
convert.register(Symbol, lambda node, _: node.data[0])
convert.register(Pi, lambda *_: sympy.pi)
convert.register(Power, lambda _, parts: sympy.Pow(*parts))
convert.register(Binomial, lambda _, parts: sympy.binomial(*parts))
convert.register(Gamma, lambda _, parts: _gamma(*parts))
convert.register(Relation, lambda node, parts: cases.relation(*node.data, *parts))
convert.register(Logic, lambda node, parts: cases.LOGIC[node.data[0]](*parts))
convert.register(Floor, lambda _, parts: sympy.floor(*parts))
convert.register(Cases, lambda _, parts: cases.piecewise(parts))
convert.register(Index, lambda node, _: sympy.Dummy("i", dummy_index=node.data[0], integer=True))


@convert.register
def _exp(node: Exp, parts: Parts) -> Any:
    """SymPy turns each term c·log(x) into the power x^c, however long that takes."""
    powers, rest = [], []
    for term in sympy.Add.make_args(*parts):
        weight, factor = term.as_coeff_Mul()
        is_power = isinstance(factor, sympy.log) and weight.is_Rational
        if is_power and _is_slow_power(factor.args[0], mpq(weight.p, weight.q), weight.q):
            powers.append(functions.HeldPower(factor.args[0], weight))
        else:
            rest.append(term)
    return sympy.Mul(*powers, sympy.exp(sympy.Add(*rest)))


@convert.register
def _log(node: Log, parts: Parts) -> Any:
    (x,) = parts
    # SymPy would round a number near 1 before it takes the logarithm.
    if not node.symbolic and abs(float(Value(node))) < 1e-3:
        return proven_class("log")(x)
    return sympy.log(x)


@convert.register
def _sum(node: Sum, parts: Parts) -> Any:
    terms = [rational(w) * part for w, part in zip(node.data[1], parts, strict=True)]
    formula = sympy.Add(rational(node.offset), *terms)
    return WrittenNumber(Value(node), formula) if _cancels(node) else formula


def _cancels(node: Sum) -> bool:
    if node.symbolic or node.positive or len(node.children) + bool(node.offset) == 1:
        return False
    try:
        return not node.enclosure(_BITS_THAT_MAY_CANCEL).is_tight(1)
    except (Imprecise, TooLarge):
        return True


@convert.register
def _product(node: Product, parts: Parts) -> Any:
    gammas: Counter[Any] = Counter()
    factors = []
    # SymPy puts all the roots of fractions over one denominator.
    degree = math.lcm(*[int(y.denominator) for x, y in node.factors if type(x) is Constant])
    for (child, power), part in zip(node.factors, parts, strict=True):
        if type(child) is Gamma and isinstance(part, sympy.gamma) and power.is_integer():
            gammas[part.args[0]] += int(power)
        elif _is_slow_power(part, power, degree if type(child) is Constant else 1):
            factors.append(functions.HeldPower(part, rational(power)))
        else:
            factors.append(part ** rational(power))
    factors += cancelled_gammas(gammas)
    return sympy.Mul(*factors, *[_gamma(x) ** power for x, power in gammas.items() if power])


def _is_slow_power(base: Any, power: mpq, degree: int) -> bool:
    """Whether SymPy would factorise or multiply out a long number in the base."""
    if base.is_Rational:
        size, reach = height(mpq(base.p, base.q)), max(int(power.numerator) ** 2, degree)
        return bool(size * reach > _QUICK_POWER)
    # It takes the power of each factor, and the factors of a root may be fractions.
    numbers = [
        x for factor in sympy.Mul.make_args(base) if (x := factor.as_base_exp()[0]).is_Rational
    ]
    reach = int(max(abs(power.numerator), power.denominator))
    return reach > _QUICK_POWER and any(abs(x) != 1 for x in numbers)


def cancelled_gammas(gammas: Counter[Any]) -> list[Any]:
    """Takes each Γ(x + n)/Γ(x) of a small n out of Π Γ(x)^power, and gives its n factors."""
    factors = []
    for steps in range(1, _MOST_FACTORS + 1):
        for x in sorted(gammas, key=sympy.default_sort_key):
            low, high = gammas[x], gammas.get(x + steps, 0)
            if low * high < 0:
                power = min(abs(low), abs(high)) * (1 if high > 0 else -1)
                gammas[x], gammas[x + steps] = low + power, high - power
                factors += [(x + i) ** power for i in range(steps)]
    return factors


def _gamma(x: Any) -> Any:
    return proven_class("gamma")(x) if x.is_number and abs(x) > _LARGE else sympy.gamma(x)


@convert.register
def _gamma_product(node: GammaProduct, _: Parts) -> Any:
    return sympy.Mul(*[_gamma(rational(x)) ** power for x, power in node.data])


def fresh_index(*expressions: Any) -> Any:
    """A summation index whose name is not in use."""
    used = {str(symbol) for x in expressions for symbol in x.atoms(sympy.Symbol)}
    names = chain("ijlns", (f"i_{n}" for n in count(1)))
    return sympy.Symbol(next(name for name in names if name not in used), integer=True)


def _series_term(upper: Parts, lower: Parts, z: Any, i: Any) -> Any:
    def rising(x: Any) -> Any:
        return sympy.factorial(i) if x == 1 else sympy.RisingFactorial(x, i)

    return z**i * sympy.Mul(*map(rising, upper)) / sympy.Mul(*map(rising, lower))


def _finite_series(cut: int, parts: Parts, terms: Any) -> Any:
    i = fresh_index(*parts, terms)
    return sympy.Sum(
        _series_term(parts[1 : cut + 1], parts[cut + 1 :], parts[0], i), (i, 0, terms - 1)
    )


convert.register(
    OpenSeries, lambda node, parts: _finite_series(node.data[0], parts[:-1], parts[-1])
)


@convert.register
def _series(node: Series, parts: Parts) -> Any:
    cut = node.data[0]
    z, upper, lower = parts[0], list(parts[1 : cut + 1]), list(parts[cut + 1 :])
    if node.terms is None:
        if 1 in lower:
            lower.remove(1)
        else:
            upper.append(1)
        plain = node.symbolic or (abs(z) <= 0.5 and all(abs(x) <= _LARGE for x in parts))
        return (sympy.hyper if plain else proven_class("hyper"))(upper, lower, z)
    if node.symbolic:
        return _finite_series(cut, parts, sympy.Integer(node.terms))
    # SymPy's evalf of a Sum stops early or extrapolates, so the terms of a number are written out.
    check_terms(1000 * node.terms**2, what="this closed form")
    return sympy.Add(*[_series_term(upper, lower, z, i) for i in range(node.terms)])


@convert.register
def _summation(node: Summation, parts: Parts) -> Any:
    term, dummy, terms = [*parts, sympy.oo][:3]
    i = fresh_index(term, terms)
    return sympy.Sum(term.xreplace({dummy: i}), (i, 0, terms - 1))
