"""The letters of the two works, and the abbreviations that stand for longer expressions."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, ClassVar

import sympy
from sympy import IndexedBase, Sum, binomial, symbols

from exactstat.arith.tree.value import Value, node_of
from exactstat.symbolic.expressions import fresh_index
from exactstat.symbolic.functions import bracketed_power
from exactstat.symbolic.laws import MOMENT

a, b, c, d, g, k, m, n, r, s, t, u, v, x = symbols("a b c d g k m n r s t u v x")
i, j, l, y = symbols("i j l y")  # noqa: E741
alpha, beta, gamma, delta, theta = symbols("alpha beta gamma delta theta")
LOWEST = sympy.Symbol("u0")
LAMBDA, PI, COUNT, JOINT = MOMENT, IndexedBase("pi"), IndexedBase("A"), IndexedBase("m")


class Notation(sympy.Function):  # type: ignore[misc]
    """A name that is printed from a template, in which #1 stands for the first argument."""

    templates: ClassVar[tuple[str, str]]
    letters: ClassVar[tuple[Any, ...]]
    meaning: ClassVar[Callable[..., Any] | None]

    def _filled(self, template: str, printer: Any) -> str:
        return re.sub(r"#(\d)", lambda at: printer._print(self.args[int(at[1]) - 1]), template)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        renamed, template = getattr(printer, "renamed", {}), self.templates[0]
        # `symbols` may rename the letter that it starts with, and any Greek one.
        template = re.sub(
            r"^[A-Za-z](?![A-Za-z])|\\([a-z]+)", lambda x: renamed.get(x[1] or x[0], x[0]), template
        )
        text = self._filled(template, printer)
        if exp is None:
            return text
        return rf"\left({text}\right)^{{{exp}}}" if "^" in text else f"{text}^{{{exp}}}"

    def _sympystr(self, printer: Any) -> str:
        return self._filled(self.templates[1], printer)


def notation(
    latex: str, text: str, letters: tuple[Any, ...], meaning: Callable[..., Any] | None = None
) -> Any:
    """An abbreviation of `meaning`, which is explained in `letters`."""
    members = {"templates": (latex, text), "letters": letters, "meaning": meaning}
    return type(text, (Notation,), members)


def quantity(latex: str, text: str, *letters: Any) -> Any:
    """The name on the left of a formula."""
    return notation(latex, text, letters or (x,))(*letters or (x,))


def spelled_out(expr: Any) -> Any:
    """The expression with each abbreviation replaced by what it means."""
    return expr.replace(
        lambda part: isinstance(part, Notation),
        lambda part: spelled_out(type(part).meaning(*part.args)),
    )


def abbreviations(*expressions: Any) -> list[tuple[Any, Any]]:
    """Each abbreviation that is used, directly or by another, with its meaning."""
    found: dict[Any, Any] = {}
    pending = list(expressions)
    while pending:
        for part in sorted(pending.pop(0).atoms(Notation), key=str):
            kind: Any = type(part)
            if kind.meaning and kind(*kind.letters) not in found:
                pending.append(found.setdefault(kind(*kind.letters), kind.meaning(*kind.letters)))
    return list(found.items())


class OverQ(sympy.Function):  # type: ignore[misc]
    """The integral of its argument, a function of u, under the mixing law Q."""

    nargs = 1

    @property
    def free_symbols(self) -> Any:
        return (self.args[0].free_symbols - {u}) | {sympy.Symbol("Q")}

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\int_0^1 {printer._print(self.args[0])} \, dQ(u)"
        return bracketed_power(text, exp)

    def _sympystr(self, printer: Any) -> str:
        return f"Integral({printer._print(self.args[0])}, Q(u))"


def leaf(expr: Any) -> Value:
    """A formula as the numeric code takes it."""
    return Value(node_of(expr))


def reindexed(expr: Any, index: Any, shift: Any = 0) -> Any:
    """The expression with its one sum over `index`, which is the old index plus `shift`."""
    (old,) = expr.atoms(Sum)
    ((before, low, high),) = old.limits
    term = old.function.xreplace({before: index - shift})
    return expr.xreplace({old: Sum(term, (index, low + shift, high + shift))})


def difference_of(sequence: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    """The forward difference of a sequence, as a function of its order and its place."""

    def difference(order: Any, start: Any) -> Any:
        step = fresh_index(order, start)
        term = (-1) ** (order - step) * binomial(order, step) * sequence(start + step)
        return Sum(term, (step, 0, order))

    return difference


DIFFERENCE = notation(
    r"\Delta^{#1} \lambda_{#2}", "Delta(#1, lambda[#2])", (l, s), difference_of(LAMBDA.__getitem__)
)


class ForEach(sympy.Basic):  # type: ignore[misc]
    """A condition that holds for each j from 1 to its second argument."""

    def _latex(self, printer: Any) -> str:
        return r"{} \; (j \leq {})".format(*map(printer._print, self.args))

    def _sympystr(self, printer: Any) -> str:
        return "{} (j <= {})".format(*map(printer._print, self.args))


def whole(*letters: Any, least: int = 0) -> list[Any]:
    """The conditions that each letter is a whole number, from 0 or from 1 up."""
    numbers = sympy.Naturals if least else sympy.Naturals0
    return [sympy.Contains(letter, numbers) for letter in letters]
