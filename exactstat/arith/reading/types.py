"""The types of arguments, by which an editor tells a Value from Values and from a formula."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, Protocol, TypeAlias

from gmpy2 import mpq, mpz

from exactstat.arith.tree.value import Value


class _NumPyNumber(Protocol):
    def is_integer(self) -> bool: ...
    def item(self) -> Any: ...


class Expression(Protocol):
    """A SymPy expression. SymPy ships no types, so any of its other attributes is allowed."""

    @property
    def free_symbols(self) -> Any: ...
    def subs(self, *arguments: Any, **options: Any) -> Any: ...


Number: TypeAlias = int | float | str | Fraction | Decimal | mpz | mpq | Value | _NumPyNumber
Numbers: TypeAlias = Iterable[Any]
