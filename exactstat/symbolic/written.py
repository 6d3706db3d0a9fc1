"""Numbers that show a formula or a letter, where SymPy's `evalf` of that would not be right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE, precedence

from exactstat.arith.tree.value import Value


class WrittenNumber(sympy.AtomicExpr):  # type: ignore[misc]
    """It prints as `formula`, and evaluates as `value`."""

    is_number = is_real = is_commutative = True

    def __new__(cls, value: Value, formula: Any) -> Any:
        self = super().__new__(cls)
        self.value, self.formula = value, formula
        return self

    def __getnewargs__(self) -> tuple[Value, Any]:
        return self.value, self.formula

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.value.node.digest, self.formula

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WrittenNumber) and self.value.node == other.value.node

    __hash__ = sympy.AtomicExpr.__hash__

    def _eval_evalf(self, prec: int) -> Any:
        return sympy.Float(self.value._mpmath_(prec, "n"), precision=prec)

    def _shown(self, printer: Any) -> Any:
        if not self.formula.is_Symbol:
            return self.formula
        # SymPy's own printers get their record of letters here.
        return vars(printer).setdefault("letters", Letters()).of(self)

    def _sympystr(self, printer: Any) -> str:
        text = str(printer._print(self._shown(printer)))
        return f"({text})" if precedence(self.formula) <= PRECEDENCE["Pow"] else text

    def _latex(self, printer: Any) -> str:
        text = str(printer._print(self._shown(printer)))
        return text if self.formula.is_Symbol else rf"\left({text}\right)"


class Letters:
    """The letters of the numbers in one piece of text, so that no two things share a letter.

    With the `parts` of the text known beforehand, a shared letter is numbered from its first use.
    """

    def __init__(self, parts: Iterable[Any] = ()) -> None:
        atoms = {x for x in parts if isinstance(x, (WrittenNumber, sympy.Symbol))}
        self._taken = {x.name for x in atoms if x.is_Symbol}
        self._uses = Counter(x.formula for x in atoms if not x.is_Symbol)
        self._given: dict[Any, Any] = {}

    @property
    def numbered(self) -> dict[Any, Any]:
        """The numbers so far whose letters were changed, which a reader needs told apart."""
        return {x: letter for x, letter in self._given.items() if letter != x.formula}

    def of(self, number: WrittenNumber) -> Any:
        if number not in self._given:
            name = number.formula.name
            names = (f"{name}_{n}" for n in count(1 if self._uses else 2))
            if self._uses[number.formula] > 1 or name in self._taken:
                name = next(x for x in names if x not in self._taken)
            self._taken.add(name)
            self._given[number] = sympy.Symbol(name)
        return self._given[number]
