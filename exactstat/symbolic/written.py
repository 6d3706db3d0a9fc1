"""A number that shows a formula, where the formula alone would not prove its digits."""

from __future__ import annotations

from typing import Any

from exactstat.arith.value import Value
from exactstat.symbolic.fitted import NamedNumber


class WrittenNumber(NamedNumber):
    """It prints as `formula`, and evaluates as `value`, whose tree knows a bound on the tail."""

    def __new__(cls, value: Value, formula: Any) -> Any:
        self = super().__new__(cls, value)
        self.formula = formula
        return self

    def __getnewargs__(self) -> Any:
        return self.value, self.formula

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.formula))

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.formula)}\right)"
