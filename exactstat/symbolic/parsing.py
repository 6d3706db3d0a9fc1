"""Reading a formula that a user typed. The text is parsed, and never run.

Nothing is simplified: x/x stays, so that it can be refused at 0.
"""

from __future__ import annotations

import ast
import re
import unicodedata
import warnings
from typing import Any

import sympy
from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.limits import at_most
from exactstat.arith.reading.numbers import read_text, refusal, shown
from exactstat.special.record import FUNCTIONS, ROW
from exactstat.symbolic.expressions import rational
from exactstat.symbolic.functions import sympy_class
from exactstat.symbolic.parts import Structure
from exactstat.symbolic.unevaluated import (
    Part,
    growing,
    joined,
    negated,
    opaque,
    power,
    quotient,
    raw,
)

LONGEST_TEXT = 10_000
DEEPEST = 50
LONGEST_NUMBER = 4000

_LOOPS = {"Sum": sympy.Sum, "Product": sympy.Product, "Integral": sympy.Integral}
_SPELLED = {
    spelling: record
    for name, record in FUNCTIONS.items()
    for spelling in ((name,) if record.spellings is None else record.spellings)
}
_RECORDS = {spelling: record for spelling, record in _SPELLED.items() if record.arguments}
_CONSTANTS = {"oo": sympy.oo, "inf": sympy.oo} | {
    spelling: sympy_class(record.name)()
    for spelling, record in _SPELLED.items()
    if not record.arguments
}
_NAMES = sorted([*_RECORDS, *_LOOPS, "sqrt", "diff", "Derivative", "Piecewise"], key=str.lower)
_RELATIONS = {
    ast.Lt: sympy.Lt,
    ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt,
    ast.GtE: sympy.Ge,
    ast.Eq: sympy.Eq,
    ast.NotEq: sympy.Ne,
}


def parse_formula(text: str) -> Any:
    """The SymPy expression that `text` spells. `docs/evaluate.md` lists what is allowed."""
    if not isinstance(text, str):
        raise refusal("formula", text, "must be text")
    if len(text) > LONGEST_TEXT:
        raise TooLarge(f"the formula has {len(text):,} characters, past the limit of 10,000")
    source = " ".join(text.replace("^", "**").replace("\N{MINUS SIGN}", "-").split())
    source = re.sub(r"\blambda\b", "lambda_", source)
    _names(source)
    try:
        if "#" in source:
            raise SyntaxError("# has no meaning")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError) as error:
        raise refusal("formula", text, f"cannot be read: {error.args[0]}") from None
    except (RecursionError, MemoryError):
        raise TooLarge("the formula has too many operations in a row: use brackets") from None
    return _Reader(source.encode()).number(tree.body, 0).expr


def _names(text: str) -> set[str]:
    """The names in a formula as Python reads them, which is in Unicode's normal form NFKC."""
    spellings: dict[str, str] = {}
    for word in re.findall(r"(?<![\w.])[^\W\d]\w*", text):
        if (other := spellings.setdefault(unicodedata.normalize("NFKC", word), word)) != word:
            raise DomainError(f"{other} and {word} in the formula are read as one name: change one")
    return set(spellings)


def constants_in(text: str) -> set[str]:
    """The names of the constants, such as pi and inf, that a formula's text uses."""
    return _names(text) & _CONSTANTS.keys()


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source

    def text(self, node: ast.expr) -> str:
        return self.source[node.col_offset : node.end_col_offset].decode()

    def refused(self, node: ast.expr, rule: str) -> DomainError:
        return DomainError(f"{shown(self.text(node))} in the formula {rule}")

    def number(self, node: ast.expr, depth: int) -> Part:
        _check_depth(depth)
        depth += 1
        match node:
            case ast.Constant(value=int() | float()):
                with at_most(fraction_digits=LONGEST_NUMBER):
                    x = read_text(self.text(node).replace("_", ""))
                if isinstance(x, mpq):
                    return Part(rational(x), height(x) - 1)
            case ast.Name(id=name):
                if name in _CONSTANTS:
                    return Part(_CONSTANTS[name], 2)
                return Part(_symbol(name), 0)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                operand = self.number(node.operand, depth)
                return negated(operand) if isinstance(node.op, ast.USub) else operand
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                chain = self.chain(node, ast.Add, ast.Sub, depth)
                return joined(sympy.Add, [negated(x) if minus else x for minus, x in chain])
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return quotient(self.chain(node, ast.Mult, ast.Div, depth))
            case ast.BinOp(op=ast.Pow()):
                return power(self.number(node.left, depth), self.number(node.right, depth))
            case ast.Subscript(value=ast.Name(id=name)):
                indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                if indices:
                    parts = [self.number(index, depth).expr for index in indices]
                    return Part(sympy.IndexedBase(_symbol(name))[tuple(parts)], 0)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self.call(node, name, depth)
        raise self.refused(node, "is not allowed where a number belongs")

    def chain(self, node: ast.expr, op: type, inverse: type, depth: int) -> list[tuple[bool, Part]]:
        """The operands of a + b - c or a * b / c, each with whether it is inverted."""
        operands = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, (op, inverse)):
            operands.append((isinstance(node.op, inverse), self.number(node.right, depth)))
            node = node.left
        return [(False, self.number(node, depth)), *reversed(operands)]

    def call(self, node: ast.Call, name: str, depth: int) -> Part:
        match name, node.args:
            case "sqrt", [x]:
                return power(self.number(x, depth), Part(sympy.S.Half, 0))
            case "Sum" | "Product" | "Integral", [term, *limits] if limits:
                ranges = [self.limits(limit, depth) for limit in limits]
                return opaque(raw(_LOOPS[name], self.number(term, depth).expr, *ranges))
            case "diff" | "Derivative", [term, ast.Name(), *_]:
                return opaque(raw(sympy.Derivative, self.number(term, depth).expr, *self.wrt(node)))
            case "Piecewise", [_, *_]:
                pieces = [self.piece(piece, depth) for piece in node.args]
                return opaque(raw(sympy.Piecewise, *pieces))
        if name not in _NAMES:
            hint = "write log" if name == "ln" else f"write {name}*(…) for a product"
            rule = f"is not a function: {hint}, or choose from {', '.join(_NAMES)}"
            raise self.refused(node.func, rule)
        record = _RECORDS.get(name)
        rows = [isinstance(x, (ast.Tuple, ast.List)) for x in node.args]
        wanted = [domain is ROW for domain in record.arguments.values()] if record else []
        if not record or not record.takes(len(rows)) or (any(wanted) and rows != wanted):
            raise self.refused(node, f"does not have the arguments that {name} takes")
        kind = sympy_class(record.name)
        if any(wanted):
            return opaque(raw(kind, *[self.shielded(x, depth) for x in node.args]))
        parts = [self.number(x, depth) for x in node.args]
        return growing(kind, parts) if record.grows else joined(kind, parts)

    def shielded(self, node: ast.expr, depth: int) -> Any:
        """A number or a row of them, which SymPy will leave alone."""
        if isinstance(node, (ast.Tuple, ast.List)):
            return sympy.Tuple(*[self.number(x, depth).shielded().expr for x in node.elts])
        return self.number(node, depth).shielded().expr

    def wrt(self, node: ast.Call) -> list[Any]:
        """The variables of a derivative, each with its order, as in diff(f, x, 2, y)."""
        pairs: list[tuple[Any, int]] = []
        for x in node.args[1:]:
            match x:
                case ast.Name(id=name) if name not in _CONSTANTS:
                    pairs.append((_symbol(name), 1))
                case ast.Constant(value=int(order)) if order > 0 and pairs:
                    pairs[-1] = pairs[-1][0], order
                case _:
                    raise self.refused(x, "must be a variable, or the order of the one before it")
        return [sympy.Tuple(*pair) for pair in pairs]

    def limits(self, node: ast.expr, depth: int) -> Any:
        match node:
            case ast.Tuple([ast.Name(id=name), low, high]) if name not in _CONSTANTS:
                return sympy.Tuple(
                    _symbol(name), *[self.number(x, depth).expr for x in (low, high)]
                )
        raise self.refused(node, "must be limits, such as (k, 0, n)")

    def piece(self, node: ast.expr, depth: int) -> Any:
        match node:
            case ast.Tuple([x, condition]):
                pair = self.number(x, depth).expr, self.condition(condition, depth)
                return raw(sympy.functions.elementary.piecewise.ExprCondPair, *pair)
        raise self.refused(node, "must be a piece, such as (1/x, x > 0)")

    def condition(self, node: ast.expr, depth: int) -> Any:
        _check_depth(depth)
        match node:
            case ast.Constant(value=bool(truth)):
                return sympy.true if truth else sympy.false
            case ast.Compare() if all(type(op) in _RELATIONS for op in node.ops):
                sides = [self.number(x, depth).expr for x in (node.left, *node.comparators)]
                # SymPy cannot tidy a condition that has no symbol, such as 0 < 0.
                if not any(Structure(side).symbols for side in sides):
                    sides = list(map(sympy.UnevaluatedExpr, sides))
                steps = zip(node.ops, sides, sides[1:], strict=False)
                relations = [raw(_RELATIONS[type(op)], x, y) for op, x, y in steps]
                return raw(sympy.And, *relations) if len(relations) > 1 else relations[0]
            case ast.BoolOp():
                kind = sympy.And if isinstance(node.op, ast.And) else sympy.Or
                return raw(kind, *[self.condition(x, depth + 1) for x in node.values])
            case ast.UnaryOp(op=ast.Not()):
                return raw(sympy.Not, self.condition(node.operand, depth + 1))
        raise self.refused(node, "must be a condition, such as x > 0 or True")


def _check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise TooLarge(f"the formula is nested more than {DEEPEST} deep")


def _symbol(name: str) -> Any:
    return sympy.Symbol("lambda" if name == "lambda_" else name)
