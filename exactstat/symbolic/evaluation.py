"""`evaluate`: a user's formula, at the user's numbers and data."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from keyword import iskeyword
from typing import TYPE_CHECKING, Any, overload

import sympy
from gmpy2 import mpq

from exactstat.arith.arrays.tables import FEWEST_ESTIMATED, Estimated
from exactstat.arith.arrays.values import Values, labelled
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import numeric, read_real
from exactstat.arith.reading.arrays import as_exact_doubles, broadcast, is_array
from exactstat.arith.reading.lookup import entry_at
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import at_rows, elementwise
from exactstat.arith.reading.types import Expression, Number
from exactstat.arith.tree.functions import Real, as_value, is_whole
from exactstat.arith.tree.reals import settled
from exactstat.arith.tree.value import Value
from exactstat.symbolic.parsing import constants_in, parse_formula
from exactstat.symbolic.parts import PartError, Structure
from exactstat.symbolic.trees import Walk

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball


def _is_integer(x: Real) -> bool:
    return (isinstance(x, mpq) or x.is_finite) and is_whole(settled(x))


# SymPy simplifies a formula by what its symbols are declared to be, so a value must be that too.
_ASSUMPTIONS: dict[str, Callable[[Real], bool]] = {
    "integer": _is_integer,
    "noninteger": lambda x: not _is_integer(x),
    "positive": lambda x: x > 0,
    "negative": lambda x: x < 0,
    "nonnegative": lambda x: x >= 0,
    "nonpositive": lambda x: x <= 0,
    "nonzero": lambda x: x != 0,
    "zero": lambda x: x == 0,
    "even": lambda x: _is_integer(x / 2),
    "odd": lambda x: _is_integer((x + 1) / 2),
    "finite": lambda x: isinstance(x, mpq) or x.is_finite,
}


@lru_cache(maxsize=64)
def _read_text(text: str) -> tuple[Any, Structure, set[str]]:
    """The formula, its structure and its constants. A loop would read the same text each time."""
    formula = parse_formula(text)
    return formula, Structure(formula), constants_in(text)


@overload
def evaluate(expr: Number | Expression, /, **values: Number) -> Value: ...
@overload
def evaluate(expr: Number | Expression, /, **values: object) -> Value | Values: ...
@default_environment()
def evaluate(expr: Any, /, **values: Any) -> Any:
    """The value of a formula at the given numbers and data, with proven digits.

    Parameters
    ----------
    expr : sympy.Expr or str
        Text is parsed, and never run.
    **values : number, array, mapping or function
        A number or an array for each symbol, by its name; `lambda_` stands for `lambda`. A float
        is its exact binary value. Indexed data takes a sequence, a mapping or a function.

    Returns
    -------
    Value or Values
        Values if a symbol is given an array. Arrays are broadcast.

    Raises
    ------
    PartError
        If a part of the formula has no value there, or is of a kind that is not known.

    Examples
    --------
    >>> xs.evaluate("Sum((-1)**k * binomial(n, k) / (k + 2), (k, 0, n))", n=59)
    Value(1/3660)
    >>> xs.evaluate("Sum(y * A[y], (y, 1, 3))", A={1: 29, 2: 16, 3: 17})
    Value(112)
    """
    if isinstance(expr, str):
        expr, structure, constants = _read_text(expr)
        for name in sorted(constants & values.keys()):
            raise refusal(name, values[name], "is a constant in a formula: use another name")
    elif not isinstance(expr, sympy.Basic):
        return Value(read_real("expr", expr, infinite=True))
    elif not isinstance(expr, sympy.Expr):
        raise refusal("expr", type(expr).__name__, "must be an expression; of an Eq, take .rhs")
    else:
        structure = Structure(expr)
    given = {name[:-1] if _is_escaped(name) else name: x for name, x in values.items()} | values
    names = sorted({symbol.name for symbol in structure.symbols})
    if missing := sorted({*names, *structure.data} - set(given)):
        raise DomainError(f"the formula needs a value for {', '.join(missing)}")
    walk = Walk(structure, {name: _lookup(name, given[name]) for name in structure.data})

    def at(*numbers: Any) -> Any:
        by_name = dict(zip(names, numbers, strict=True))
        return walk.number(expr, {x: _read(x, by_name[x.name]) for x in structure.symbols})

    arguments = {name: given[name] for name in names}
    varying = [name for name in names if is_array(given[name])]
    if not varying:
        return elementwise(at, **arguments)
    arrays = dict(zip(names, broadcast(arguments), strict=True))
    shape = arrays[varying[0]].shape
    # Entries will be worked out on demand, so they must not depend on what can change meanwhile:
    # the caller's data and arrays, and the count that the walk keeps within a sum.
    if math.prod(shape) < FEWEST_ESTIMATED or structure.data or structure.nesting:
        return elementwise(at, **arrays)
    flat = {name: array.flatten() for name, array in arrays.items()}
    found = estimated(walk, expr, flat, varying)
    if found is None:
        return elementwise(at, **arrays)

    def row(i: int) -> list[Any]:
        return [column[i] for column in flat.values()]

    doubtful = found.unbounded().tolist()
    early = dict(zip(doubtful, at_rows(at, ((i, row(i)) for i in doubtful), shape), strict=True))
    table = Estimated(
        len(found.high), lambda i: as_value(early[i] if i in early else at(*row(i))), found.take
    )
    return labelled(Values.shaped(table, shape), {name: arrays[name] for name in varying})


def estimated(walk: Walk, expr: Any, flat: dict[str, Any], varying: list[str]) -> Ball | None:
    """Balls for all the points, if the arrays hold doubles that are as declared."""
    from exactstat.symbolic.estimates import estimate_formula

    arrays, fixed = {}, {}
    for symbol in walk.structure.symbols:
        column = flat[symbol.name]
        if symbol.name not in varying:
            try:
                fixed[symbol] = _read(symbol, column[0])
            except DomainError:
                return None
            continue
        if (doubles := as_exact_doubles(column)) is None:
            return None
        # Any other rule holds throughout if it does at both ends and nearest to 0.
        declared = {name for name in _ASSUMPTIONS if symbol.assumptions0.get(name)}
        if not (abs(doubles) < math.inf).all() or declared & {"noninteger", "even", "odd"}:
            return None
        if "integer" in declared and (doubles % 1).any():
            return None
        ends = doubles.min(), doubles.max(), doubles[abs(doubles).argmin()]
        if not all(_ASSUMPTIONS[name](mpq(float(end))) for name in declared for end in ends):
            return None
        arrays[symbol] = doubles
    return estimate_formula(walk, expr, fixed, arrays)


def _is_escaped(name: str) -> bool:
    """`lambda_` stands for `lambda`, which Python does not allow as an argument."""
    return name.endswith("_") and iskeyword(name[:-1])


def _number(name: str, given: Any) -> Real:
    return numeric(name, read_real(name, given, infinite=True))


def _read(symbol: Any, given: Any) -> Real:
    x = _number(symbol.name, given)
    declared = symbol.assumptions0
    for assumption, holds in _ASSUMPTIONS.items():
        if declared.get(assumption) and not holds(x):
            raise refusal(symbol.name, given, f"must be {assumption}, as its symbol is declared")
    return x


def _key(x: Real) -> Any:
    if isinstance(x, Value) and isinstance(x := settled(x), Value):
        return x
    return int(x) if x.is_integer() else Fraction(int(x.numerator), int(x.denominator))


def _lookup(name: str, data: Any) -> Callable[..., Real]:
    if isinstance(data, str) or not (callable(data) or hasattr(data, "__getitem__")):
        raise refusal(name, data, "is indexed, so it must be a sequence, a mapping or a function")

    def look_up(*indices: Real) -> Real:
        keys = tuple(map(_key, indices))
        if callable(data):
            entry = data(*keys)
        else:
            try:
                entry = entry_at(name, data, keys)
            except (LookupError, TypeError):
                raise PartError(f"{name}{list(keys)} is needed, and is not in the data") from None
        return mpq(entry) if type(entry) is int else _number(f"{name}{list(keys)}", entry)

    return look_up
