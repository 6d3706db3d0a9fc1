"""The integral over an order, as a SymPy function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy

from exactstat.arith.arguments import read_int, read_positive
from exactstat.arith.value import Value
from exactstat.beta.orders import Order, best, integral, read_order
from exactstat.beta.orders.laws import OfLaws, normaliser, paired
from exactstat.beta.orders.order import star
from exactstat.symbolic import functions, trees
from exactstat.symbolic.expressions import Parts, closed_form, convert


def _parts(arguments: Sequence[Any]) -> tuple[Sequence[Any], Order]:
    """The shapes and the order."""
    size = read_int("g", arguments[0], 1)
    ends = [read_int("an index", end, 1) for end in arguments[2 * size + 1 :]]
    return arguments[1 : 2 * size + 1], read_order(paired(ends), range(1, size + 1))


def _value(*arguments: Any) -> Value:
    shapes, order = _parts(arguments)
    return integral.order_integral(paired([read_positive("a shape", x) for x in shapes]), order)


class OrderIntegral(sympy.Function):  # type: ignore[misc]
    """OrderIntegral(g, α_1, β_1, …, α_g, β_g, i, j, k, l, …), with indices from 1 to g.

    It is the integral of Π u^(α-1) (1-u)^(β-1) over u_i <= u_j, u_k <= u_l, … in the unit cube.
    At numbers, `doit` gives the fraction where there is one, and `evalf` proven digits.
    """

    _eval_evalf = functions.proven_evalf

    def doit(self, deep: bool = True, **hints: Any) -> Any:
        arguments = [x.doit(deep=deep, **hints) if deep else x for x in self.args]
        numeric = all(x.is_number for x in arguments)
        return _value(*arguments).expr if numeric else self.func(*arguments)

    def _eval_is_positive(self) -> bool | None:
        return True if self.is_number else None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        shapes, order = _parts(self.args)
        letter = next((x for x in "uvwxyz" if not self._uses(x)), r"\upsilon")
        names = [f"{letter}_{{{label}}}" for label in order.labels]
        region = r" \\ ".join(r" \le ".join(names[i] for i in chain) for chain in order.chains())
        factors = [
            base if shape == 2 else f"{base}^{{{printer._print(shape - 1)}}}"
            for u, law in zip(names, paired(shapes), strict=True)
            for base, shape in zip((u, f"(1 - {u})"), law, strict=True)
            if shape != 1
        ]
        domain = rf"\substack{{[0, 1]^{{{len(names)}}} \\ {region}}}"
        text = rf"\left(\int\limits_{{{domain}}} {' '.join(factors)} \, d{letter}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _uses(self, letter: str) -> bool:
        return any(str(symbol).rstrip("_0123456789") == letter for symbol in self.free_symbols)


def _formula(node: OfLaws, parts: Parts, order: Order, normalised: bool) -> Any:
    whole = OrderIntegral(
        len(order.labels), *parts, *[i + 1 for pair in order.covers for i in pair]
    )
    return whole * closed_form(normaliser(node.laws).node) if normalised else whole


@convert.register
def _order_integral(node: integral.OrderIntegral, parts: Parts) -> Any:
    return _formula(node, parts, node.order, node.normalised)


@convert.register
def _best_arm(node: best.BestArm, parts: Parts) -> Any:
    return _formula(node, parts, star(len(parts) // 2, node.data[0]), True)


trees.OPERATIONS[OrderIntegral] = _value
