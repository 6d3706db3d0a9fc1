"""A formula at given values. To `evaluate` this adds conditions, a mixing law and integrals."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import sympy

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.catalogue.notation import ForEach, OverQ, j, u, v
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.law import read_law
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.symbolic.evaluation import evaluate

Given = Mapping[str, Any]

SPELLINGS = {"lambda_": "lambda", "λ": "lambda", "π": "pi", "θ": "theta"}
SPELLINGS |= {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta"}
_RELATIONS = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def indexed_names(expr: Any) -> set[str]:
    return {base.name for base in expr.atoms(sympy.IndexedBase)}


def names_in(expr: Any) -> set[str]:
    return {part.name for part in expr.free_symbols if isinstance(part, sympy.Symbol)}


def mixing_law(given: Any) -> Any:
    return Discrete(given) if isinstance(given, Mapping) else read_law("Q", given)


def lowest(given: Any) -> Any:
    """The least point of a mixing law's support."""
    return min(part._lowest() for _, part in mixing_law(given)._parts())


def data_of_law(given: Any, r: Any) -> dict[str, Any]:
    """The λ_k, m(j, k) and π_y of a mixing law."""
    law = mixing_law(given)
    return {"lambda": law.moment, "m": law.joint_moment, "pi": lambda y: MNB(r, law).pmf(y)}


def value_at(expr: Any, given: Given) -> Any:
    """A Value, or the truth of a statement."""
    if isinstance(expr, sympy.Contains):
        number = value_at(expr.args[0], given)
        return number.is_finite and number % 1 == 0 and number >= int(expr.args[1].inf)
    if isinstance(expr, ForEach):
        places = range(1, int(value_at(expr.args[1], given)) + 1)
        return all(value_at(expr.args[0].subs(j, place), given) for place in places)
    if expr.is_Relational:
        return _RELATIONS[expr.rel_op](value_at(expr.lhs, given), value_at(expr.rhs, given))
    if expr.has(OverQ, sympy.Integral):
        expr = _integrated(expr, given)
    needed = names_in(expr)
    if "Q" in given:
        law = data_of_law(given["Q"], given.get("r", 1))
        given = {**given, **{name: law[name] for name in indexed_names(expr) & set(law)}}
    return evaluate(expr, **{name: x for name, x in given.items() if name in needed})


def _integrated(expr: Any, given: Given) -> Any:
    """The expression in numbers, u and v. An integrand must be a sum of powers of its variable."""
    if not expr.has(u, v, OverQ, sympy.Integral):
        return value_at(expr, given).expr
    if isinstance(expr, (sympy.Sum, sympy.Product)):
        ((index, low, high),) = expr.limits
        places = range(int(value_at(low, given)), int(value_at(high, given)) + 1)
        parts = [_integrated(expr.function.subs(index, place), given) for place in places]
        return (sympy.Add if isinstance(expr, sympy.Sum) else sympy.Mul)(*parts)
    if isinstance(expr, sympy.Integral):
        result = _integrated(expr.function, given)
        for variable, *ends in expr.limits:
            result = _by_terms(result, variable, *[_integrated(end, given) for end in ends])
        return result
    parts = [_integrated(part, given) for part in expr.args]
    if isinstance(expr, OverQ):
        return _over_atoms(parts[0], given["Q"])
    return expr.func(*parts) if parts else expr


def _by_terms(integrand: Any, variable: Any, low: Any, high: Any) -> Any:
    total = 0
    for term in sympy.Add.make_args(sympy.expand(integrand)):
        factor, power = term.as_coeff_exponent(variable)
        if factor.has(variable):
            raise DomainError(f"{term} is no power of {variable}, so it cannot be integrated here")
        total += factor * (high ** (power + 1) - low ** (power + 1)) / (power + 1)
    return total


def _over_atoms(integrand: Any, given: Any) -> Any:
    parts = mixing_law(given)._parts()
    if not all(isinstance(part, PointMass) for _, part in parts):
        raise refusal("Q", given, "must be discrete in an integral; MNB(r, Q) takes any law")
    return sum(Value(w).expr * integrand.subs(u, Value(part.p).expr) for w, part in parts)
