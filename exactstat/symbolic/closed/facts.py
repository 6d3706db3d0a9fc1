"""What the symbols' declarations, and the conditions around a formula, say of signs."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy

from exactstat.symbolic.cases import whole_number_in

_LONGEST_CHAIN = 4
_INEQUALITIES = (sympy.Gt, sympy.Ge, sympy.Lt, sympy.Le)


class Facts(NamedTuple):
    """Conditions that hold. Each answer of True is proven, and False means only "not known"."""

    conditions: frozenset[Any] = frozenset()
    # Each is x, and whether x > 0 or only x >= 0.
    bounds: tuple[tuple[Any, bool], ...] = ()
    wholes: frozenset[Any] = frozenset()

    def given(self, *conditions: Any) -> Facts:
        new = [x for condition in conditions for x in sympy.And.make_args(condition)]
        bounds = [
            (x.gts - x.lts, "=" not in x.rel_op)
            for x in new
            if isinstance(x, _INEQUALITIES) and not x.has(sympy.oo, -sympy.oo)
        ]
        wholes = self.wholes | set(map(whole_number_in, new)) - {None}
        return Facts(self.conditions | set(new), (*self.bounds, *bounds), wholes)

    def whole(self, x: Any) -> bool:
        integers = {y: sympy.Dummy(integer=True) for y in self.wholes if not y.is_number}
        return bool(x.xreplace(integers).is_integer)

    def positive(self, x: Any) -> bool:
        return self._exceeds(x, True, _LONGEST_CHAIN)

    def holds(self, condition: Any) -> bool:
        if condition is sympy.true or condition in self.conditions:
            return True
        if isinstance(condition, sympy.Ne):
            gap = condition.lhs - condition.rhs
            return self.positive(gap) or self.positive(-gap)
        if not isinstance(condition, _INEQUALITIES) or condition.has(sympy.oo, -sympy.oo):
            return False
        gap = condition.gts - condition.lts
        return self._exceeds(gap, "=" not in condition.rel_op, _LONGEST_CHAIN)

    def open(self, *conditions: Any) -> Any:
        """The conjunction of those conditions that are not known to hold."""
        left = list(dict.fromkeys(x for x in conditions if not self.holds(x)))
        for x in left[::-1]:
            if self.given(*[y for y in left if y != x]).holds(x):
                left.remove(x)
        return sympy.And(*left)

    def _exceeds(self, x: Any, strictly: bool, depth: int) -> bool:
        """Takes multiples of the bounds from x, a term at a time, until its sign is plain."""
        if x.is_positive if strictly else x.is_nonnegative:
            return True
        if x.is_number or not depth:
            return False
        terms = x.as_coefficients_dict()
        term = min((y for y in terms if y != 1), key=sympy.default_sort_key)
        own = [(term, bool(term.is_positive))] if term.is_nonnegative else []
        for bound, is_strict in (*self.bounds, *own):
            if (weight := bound.as_coefficients_dict().get(term, 0)) * terms[term] > 0:
                if is_strict and self.whole(bound):
                    bound, is_strict = bound - 1, False
                rest = x - terms[term] / weight * bound
                if self._exceeds(rest, strictly and not is_strict, depth - 1):
                    return True
        return False
