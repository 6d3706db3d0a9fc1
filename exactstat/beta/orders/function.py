"""The record of the integral over an order, by which a formula can hold it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from exactstat.arith.reading.domains import POSITIVE, read_int, read_positive, whole_from
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.node import Node
from exactstat.beta.orders.integral import order_integral
from exactstat.beta.orders.laws import paired
from exactstat.beta.orders.order import Order
from exactstat.beta.orders.reading import read_order
from exactstat.special.record import Function, Show


def _shapes_and_order(arguments: Sequence[Any]) -> tuple[Sequence[Any], Order]:
    size = read_int("g", arguments[0], 1)
    ends = [read_int("an index", end, 1) for end in arguments[2 * size + 1 :]]
    return arguments[1 : 2 * size + 1], read_order(paired(ends), range(1, size + 1))


class OverAnOrder(Function, name="OrderIntegral"):
    """Its arguments are g, the g pairs of shapes, and pairs of indices from 1 that are in order."""

    arguments = {"g": whole_from(1), "shapes": POSITIVE}
    repeats, spellings, has_monotone_partials = True, (), True

    def value(self, *numbers: Real) -> Real:
        shapes, order = _shapes_and_order(numbers)
        return order_integral(paired([read_positive("a shape", x) for x in shapes]), order)

    def is_positive(self, *arguments: Node) -> bool:
        return True

    def latex(self, show: Show, *arguments: Any) -> str:
        shapes, order = _shapes_and_order(arguments)
        used = {str(symbol).rstrip("_0123456789") for x in shapes for symbol in x.free_symbols}
        letter = next((x for x in "uvwxyz" if x not in used), r"\upsilon")
        names = [f"{letter}_{{{label}}}" for label in order.labels]
        region = r" \\ ".join(r" \le ".join(names[i] for i in chain) for chain in order.chains())
        factors = [
            base if shape == 2 else f"{base}^{{{show(shape - 1)}}}"
            for u, law in zip(names, paired(shapes), strict=True)
            for base, shape in zip((u, f"(1 - {u})"), law, strict=True)
            if shape != 1
        ]
        domain = rf"\substack{{[0, 1]^{{{len(names)}}} \\ {region}}}"
        return rf"\left(\int\limits_{{{domain}}} {' '.join(factors)} \, d{letter}\right)"
