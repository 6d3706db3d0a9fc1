"""The one refinement loop."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import TooLarge, Undecided
from exactstat.arith.limits import at_most, bits_for, current_limits
from exactstat.arith.tree.algebra import Constant, Infinite
from exactstat.arith.tree.node import Node

Answer = TypeVar("Answer")

DOUBLE_BITS = 56
FIRST_GUARD_BITS = 16


def undecided(cause: str, last: Enclosure | None) -> Undecided:
    return Undecided(
        f"undecided with {current_limits().guard_digits:,} guard digits: {cause}; "
        "exactstat.limits(guard_digits=...) looks further",
        last,
    )


@default_environment()
def refine(
    node: Node,
    bits: int,
    enclosed: Callable[[Enclosure], Answer | None],
    exact: Callable[[mpq | float], Answer],
) -> Answer:
    """Answer a question about a number, which a precision of `bits` would usually settle.

    `enclosed` answers it for a whole enclosure, or gives None. `exact` answers it for a fraction
    or an infinity. No enclosure settles a tie, so between rounds the exact value is tried, with
    an effort that grows in step with the precision.
    """
    if type(node) is Infinite:
        return exact(math.copysign(math.inf, node.data[0]))
    guard, last, reduced = FIRST_GUARD_BITS, None, None
    while type(node) is not Constant:
        try:
            last = node.enclosure(bits + guard)
        except Imprecise:
            pass
        else:
            if (answer := enclosed(last)) is not None:
                return answer
        cap = bits_for(current_limits().guard_digits)
        if reduced is None:
            effort = current_limits().fraction_digits if guard >= cap else 100 * guard
            with suppress(TooLarge), at_most(fraction_digits=effort):
                reduced = node.reduced()
        if type(reduced) is Constant:
            node = reduced
        elif guard >= cap:
            if last is not None and last.is_tight(bits):
                raise undecided("this may be an exact tie between two roundings", last)
            raise undecided("terms cancel by more than that, and may sum to exactly 0", last)
        guard = min(4 * guard, cap)
    return exact(node.number)
