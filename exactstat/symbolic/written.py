"""A number that shows a formula, where SymPy's `evalf` of that formula would not be right."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.arith.value import Value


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

    def _sympystr(self, printer: Any) -> str:
        text = str(printer._print(self.formula))
        return f"({text})" if self.formula.is_Add else text

    def _latex(self, printer: Any) -> str:
        text = str(printer._print(self.formula))
        return text if self.formula.is_Atom else rf"\left({text}\right)"
