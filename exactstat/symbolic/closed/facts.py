"""What the symbols' declarations, and the conditions around a formula, say of signs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import sympy

from exactstat.symbolic.cases import INEQUALITIES, whole_number_in

_LONGEST_CHAIN = 4


@lru_cache(maxsize=1024)
def _is_whole(x: Any, wholes: frozenset[Any]) -> bool:
    known = [y for y in wholes | x.atoms(sympy.floor) if not y.is_number]
    return bool(x.xreplace({y: sympy.Dummy(integer=True) for y in known}).is_integer)


class Facts(NamedTuple):
    """Conditions that hold. Each answer of True is proven, and False means only "not known"."""

    conditions: frozenset[Any] = frozenset()
    # Each is x, and whether x > 0 or only x >= 0.
    bounds: tuple[tuple[Any, bool], ...] = ()
    wholes: frozenset[Any] = frozenset()
    # SymPy cannot differentiate a rising factorial, so our own formulas get no new one.
    allows_rising: bool = True
    # For a guess that will be proven: no Γ is taken to be at a pole.
    is_generic: bool = False

    def given(self, *conditions: Any) -> Facts:
        new = [x for condition in conditions for x in sympy.And.make_args(condition)]
        bounds = [
            (high - low, "=" not in x.rel_op)
            for x in new
            if isinstance(x, INEQUALITIES) and not x.has(sympy.oo, -sympy.oo)
            for high in (x.gts.args if isinstance(x.gts, sympy.Min) else [x.gts])
            for low in (x.lts.args if isinstance(x.lts, sympy.Max) else [x.lts])
        ]
        wholes = self.wholes | set(map(whole_number_in, new)) - {None}
        return self._replace(
            conditions=self.conditions | set(new), bounds=(*self.bounds, *bounds), wholes=wholes
        )

    def whole(self, x: Any) -> bool:
        return _is_whole(x, self.wholes)

    def positive(self, x: Any) -> bool:
        return self._exceeds(x, True, _LONGEST_CHAIN)

    def nonnegative(self, x: Any) -> bool:
        return self._exceeds(x, False, _LONGEST_CHAIN)

    def regular(self, x: Any) -> bool:
        """Whether Γ(x) is at no pole."""
        return self.is_generic or self.positive(x)

    def holds(self, condition: Any) -> bool:
        if condition is sympy.true or condition in self.conditions:
            return True
        if isinstance(condition, (sympy.And, sympy.Or)):
            return (all if isinstance(condition, sympy.And) else any)(
                map(self.holds, condition.args)
            )
        if (number := whole_number_in(condition)) is not None:
            return self.whole(number)
        if isinstance(condition, sympy.Ne):
            gap = condition.lhs - condition.rhs
            return self.positive(gap) or self.positive(-gap)
        if not isinstance(condition, INEQUALITIES) or condition.has(sympy.oo, -sympy.oo):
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

    def _on_a_floor(self, floor: Any) -> Iterator[tuple[Any, bool]]:
        """The bounds on ⌊y⌋ that follow from those on y."""
        for bound, is_strict in self.bounds:
            weight = bound.as_coefficients_dict().get(floor.args[0], 0)
            rest = bound - weight * floor.args[0]
            if weight < 0 or (weight == 1 and self.whole(rest)):
                yield rest + weight * floor, is_strict and weight < 0

    @lru_cache(maxsize=4096)  # noqa: B019 (the facts are a value, and part of the key)
    def _exceeds(self, x: Any, strictly: bool, depth: int) -> bool:
        """Takes multiples of the bounds from x, a term at a time, until its sign is plain."""
        if x.is_positive if strictly else x.is_nonnegative:
            return True
        if x.is_number or not depth:
            return False
        terms = x.as_coefficients_dict()
        term = min(
            (y for y in terms if y != 1), key=lambda y: (y.is_Symbol, sympy.default_sort_key(y))
        )
        own = [(term, bool(term.is_positive))] if term.is_nonnegative else []
        own += self._on_a_floor(term) if isinstance(term, sympy.floor) else []
        for bound, is_strict in (*self.bounds, *own):
            if (weight := bound.as_coefficients_dict().get(term, 0)) * terms[term] > 0:
                if is_strict and self.whole(bound):
                    bound, is_strict = bound - 1, False
                rest = x - terms[term] / weight * bound
                if self._exceeds(rest, strictly and not is_strict, depth - 1):
                    return True
        return False
