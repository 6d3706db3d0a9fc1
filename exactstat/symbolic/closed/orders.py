"""The integral over an order at symbols, for powers and for equal laws."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy

from exactstat.symbolic.cases import relation, within
from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.gathering import beta_of, collected, gathered
from exactstat.symbolic.closed.kinv import finiteness

_MOST_LAWS = 6


def _of_powers(shapes: Sequence[Any], pairs: list[tuple[int, int]], facts: Facts) -> Any:
    """The integral of Π u^(α-1). Each variable in turn is the largest, and scales the others."""

    @cache
    def over(left: frozenset[int]) -> Any:
        if not left:
            return sympy.S.One
        tops = left - {i for i, j in pairs if j in left}
        rest = collected(sympy.Add(*[over(left - {i}) for i in tops]), facts)
        return gathered(rest / sum(shapes[i] for i in left), facts)

    return over(frozenset(range(len(shapes))))


def closed_order(integral: Any, facts: Facts) -> Any:
    size = integral.args[0]
    if not size.is_Integer or size > _MOST_LAWS:
        return integral
    shapes, ends = integral.args[1 : 2 * size + 1], integral.args[2 * size + 1 :]
    if not all(end.is_Integer and 1 <= end <= size for end in ends) or len(ends) % 2:
        return integral
    pairs = [(int(i) - 1, int(j) - 1) for i, j in zip(ends[::2], ends[1::2], strict=True)]
    alphas, betas = shapes[::2], shapes[1::2]
    domain = [relation(">", x) for x in shapes] + finiteness(shapes, facts)
    inside = facts.given(*domain)
    if set(betas) == {1}:
        formula = _of_powers(alphas, pairs, inside)
    elif set(alphas) == {1}:
        formula = _of_powers(betas, [(j, i) for i, j in pairs], inside)
    elif len(set(alphas)) == len(set(betas)) == 1:
        formula = beta_of(*shapes[:2]) ** size * _of_powers([sympy.S.One] * size, pairs, inside)
    else:
        return integral
    return within(formula, facts.open(*domain)) if formula else integral
