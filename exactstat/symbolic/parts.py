"""The structure of a SymPy expression, found without the recursion that SymPy's own walks use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy
from gmpy2 import mpq
from sympy.core.function import AppliedUndef
from sympy.printing.str import StrPrinter

from exactstat.arith.errors import DomainError, TooLarge
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.numbers import shown
from exactstat.arith.tree.node import bottom_up

LOOPS = (sympy.Sum, sympy.Product)
# These work out only the operands that they need.
CHOICES = (sympy.Piecewise, sympy.And, sympy.Or, sympy.ITE)
_BINDERS = (sympy.Limit, sympy.Subs, sympy.Lambda, sympy.CRootOf)
# SymPy writes the derivatives of the incomplete Gammas in their shape with meijerg.
DERIVATIVES = (sympy.Derivative, sympy.Subs, sympy.meijerg)
MOST_NESTED = 40
DEEPEST_WRITTEN = 64
_LONGEST_NAMED = 120

upward: Callable[..., Iterator[tuple[Any, Sequence[Any]]]] = bottom_up


class PartError(DomainError):
    """A DomainError that names the part of a formula at fault.

    Examples
    --------
    >>> xs.evaluate("1 + log(x)", x=-1)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    exactstat.symbolic.parts.PartError: log(x)...
    """


class _Brief(StrPrinter):  # type: ignore[misc]
    """Prints the top of an expression, however deep it is and however long its numbers are."""

    def _print(self, x: Any, **settings: Any) -> str:
        if self._print_level > 6 and getattr(x, "args", ()):
            return "…"
        if isinstance(x, sympy.Rational):
            return shown(mpq(x.p, x.q))
        return str(super()._print(x, **settings))


def named(part: Any) -> str:
    """A short form of a part, for a message."""
    try:
        text: str = _Brief({"order": "none"}).doprint(part)
    except RecursionError:
        return f"{type(part).__name__}(…)"
    return text if len(text) <= _LONGEST_NAMED else f"{text[: _LONGEST_NAMED - 30]}…{text[-25:]}"


def data_name(x: Any) -> str | None:
    """The name of the data that A[i] or f(i) looks up."""
    if isinstance(x, sympy.Indexed):
        return str(x.base.name)
    return str(x.name) if isinstance(x, AppliedUndef) else None


def is_variable(x: Any) -> bool:
    return isinstance(x, (sympy.Symbol, sympy.Idx))


def _arguments(x: Any) -> Sequence[Any]:
    arguments: Sequence[Any] = () if isinstance(x, sympy.Idx) else x.args
    return arguments[1:] if isinstance(x, sympy.Indexed) else arguments


def check_depth(root: Any, below: Callable[[Any], Any] = lambda node: node.children) -> None:
    """Refuse a tree on which SymPy, which builds and prints by recursion, would overflow."""
    depths: dict[int, int] = {}
    sizes: dict[int, int] = {}
    for x, parts in upward(root, below):
        sizes[id(x)] = 1 + sum([sizes[id(part)] for part in parts])
        depths[id(x)] = 1 + max([depths[id(part)] for part in parts], default=0)
    if depths[id(root)] > DEEPEST_WRITTEN:
        raise TooLarge(
            f"a formula nested more than {DEEPEST_WRITTEN} deep is not written out: ask for digits"
        )
    # A part that the tree shares is written again at each use.
    check_terms(200 * sizes[id(root)], what="writing this formula out")


class Structure:
    """The free `symbols` of an expression, the names of its `data`, and the `nesting` of sums."""

    def __init__(self, expression: Any) -> None:
        self.data: set[str] = set()
        self._free: dict[int, frozenset[Any]] = {}
        self._sizes: dict[int, int] = {}
        # For each part that has been worked out, its steps with their inputs.
        self.orders: dict[int, list[tuple[Any, Sequence[Any]]]] = {}
        self.root = expression  # which keeps each id in use
        nesting: dict[int, int] = {}
        for x, parts in upward(expression, _arguments):
            keys = list(map(id, parts))
            nested = max([nesting[key] for key in keys], default=0)
            if isinstance(x, (*LOOPS, sympy.Integral)):
                free = self.free(parts[0])
                for index, *ends in parts[1:]:
                    free = (free - {index}).union(*map(self.free, ends))
                nested += len(parts) - 1
            elif is_variable(x):
                free = frozenset([x])
            elif isinstance(x, _BINDERS):
                free = frozenset(x.free_symbols)
            else:
                free = frozenset().union(*[self._free[key] for key in keys])
                nested += isinstance(x, sympy.Piecewise)
                if name := data_name(x):
                    self.data.add(name)
            if nested > MOST_NESTED:
                raise TooLarge(
                    f"Sum, Product, Integral and Piecewise may be nested {MOST_NESTED} deep at most"
                )
            self._free[id(x)], nesting[id(x)] = free, nested
        self.symbols = self.free(expression)
        self.nesting = nesting[id(expression)]

    def free(self, part: Any) -> frozenset[Any]:
        return self._free.get(id(part), frozenset())

    def size(self, loop: Any) -> int:
        """The number of steps in a term of a Sum or Product."""
        if id(loop) not in self._sizes:
            steps = sum(bool(parts) for _, parts in upward(loop.function, _arguments))
            self._sizes[id(loop)] = 1 + steps
        return self._sizes[id(loop)]
