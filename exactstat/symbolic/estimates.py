"""A user's formula at many points at once."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from exactstat.arith.arrays.ball import Ball, joined
from exactstat.arith.arrays.estimates import Estimate
from exactstat.arith.arrays.tables import BLOCK
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.errors import ExactStatError
from exactstat.arith.tree.functions import Real
from exactstat.symbolic.functions import HeldPower, record_of
from exactstat.symbolic.parts import is_variable, upward
from exactstat.symbolic.trees import Walk


def _operation(x: Any) -> Callable[..., Estimate | None] | None:
    if x.is_Add:
        return lambda *terms: reduce(operator.add, terms)
    if x.is_Mul:
        return lambda *factors: reduce(operator.mul, factors)
    if x.is_Pow or isinstance(x, HeldPower):
        return operator.pow
    return None if (record := record_of(x)) is None else record.estimate


@np.errstate(all="ignore")
def estimate_formula(
    walk: Walk, root: Any, fixed: Mapping[Any, Real], arrays: Mapping[Any, Any]
) -> Ball | None:
    """The formula where its symbols are `fixed` or have flat `arrays`; None if it cannot say."""

    def varies(x: Any) -> bool:
        return not walk.structure.free(x).isdisjoint(arrays)

    done: dict[int, Estimate] = {}
    steps = []
    for x, parts in upward(root, lambda x: x.args if varies(x) and _operation(x) else ()):
        if varies(x):
            if not (parts or is_variable(x)):
                return None
            steps.append((x, parts))
            continue
        try:
            done[id(x)] = Estimate.of(walk.number(x, fixed))
        except (Imprecise, ExactStatError, TypeError):  # the last for a row or a condition
            return None
    blocks = []
    for start in range(0, len(next(iter(arrays.values()))), BLOCK):
        for x, parts in steps:
            if operation := _operation(x):
                result = operation(*[done[id(part)] for part in parts])
            else:
                result = Estimate.exact(arrays[x][start : start + BLOCK])
            if result is None:
                return None
            done[id(x)] = result
        blocks.append(done[id(root)].ball())
    return joined(blocks)
