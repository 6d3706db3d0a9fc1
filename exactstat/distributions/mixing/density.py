"""A law given by a density in SymPy."""

from __future__ import annotations

from contextlib import suppress
from itertools import groupby
from typing import Any

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import Undecided
from exactstat.arith.limits import at_most, check_terms
from exactstat.arith.reading.arguments import may_exceed, read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.types import Expression, Number
from exactstat.arith.tree.conditions import Condition, all_of, at_least, domain_of
from exactstat.arith.tree.functions import (
    INFINITY,
    Real,
    add_all,
    as_node,
    as_value,
    is_symbolic,
    plain,
    power,
)
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.mixture import Composite, draw_from
from exactstat.distributions.mixing.slice import Slice

_ZERO = mpq(0)


class Density(Composite, tag="Density"):
    """The mixing law with a density that is, piece by piece, a sum of terms c·u^p (1 - u)^q.

    Parameters
    ----------
    density : SymPy expression
        It must integrate to 1 over [0, 1], and may hold `Piecewise`, `Abs`, `Min` and `Max`.
    variable : SymPy symbol, optional
        Which symbol is u, if there are several and none is called u.

    Examples
    --------
    >>> from sympy.abc import u
    >>> xs.Density(4 * u**3).moment([-1, 1, -4])
    Values([4/3, 4/5, inf])
    """

    @default_environment()
    def __init__(self, density: Expression | Number, variable: Expression | None = None) -> None:
        self._expression, self._variable, terms = bridge.density_terms(density, variable)
        self._terms: list[tuple[Real, Slice]] = []
        domain = []
        for term in terms:
            c, p, q, low, high = parts = [read_real("a part of the density", x) for x in term]
            domain += [domain_of(*parts[1:])]
            self._terms.append((c, Slice(plain(p + 1), plain(q + 1), low, high)))
        if self._diverges(_ZERO, _ZERO):
            raise refusal("density", density, "must integrate to 1, but its integral diverges")
        masses = [read_real("mass", c * part._expectation(_ZERO, _ZERO)) for c, part in self._terms]
        total = _checked_total(density, add_all(masses))
        components: list[tuple[Real, MixingLaw]] = [
            (plain(mass / total), Beta(part.a, part.b))
            if part.low == 0 and part.high == 1
            else (plain(c / total), part)
            for mass, (c, part) in zip(masses, self._terms, strict=True)
        ]
        pieces = groupby(self._terms, lambda term: as_node(term[1].low))
        domain += [_not_negative(list(piece)) for _, piece in pieces]
        super().__init__(components, all_of(domain))

    def _arguments(self) -> tuple[Any, ...]:
        return self._expression, self._variable

    def __repr__(self) -> str:
        return f"Density({self._expression})"

    def _diverges(self, j: Real, k: Real) -> bool:
        """At each end, the terms of the lowest order decide: they may differ in sign."""
        at_zero = [(part.a + j, c) for c, part in self._terms if part.low == 0]
        at_one = [(part.b + k, c) for c, part in self._terms if part.high == 1]
        for terms in (at_zero, at_one):
            if orders := [order for order, _ in terms if not may_exceed(order, 0)]:
                if is_symbolic(*[x for term in terms for x in term]):
                    # A term with a symbol for its coefficient may be absent.
                    return any(not (is_symbolic(c) or may_exceed(order, 0)) for order, c in terms)
                if add_all(c for order, c in terms if order == min(orders)):
                    return True
                raise Undecided(
                    f"terms of the density {self._expression} diverge one by one, and cancel; "
                    "write it as a sum of terms that do not"
                )
        return False

    def _expectation(self, j: Real, k: Real) -> Value:
        return INFINITY if self._diverges(j, k) else super()._expectation(j, k)

    def _log_odds_against(self, size: int, rng: Any) -> Any:
        """Draw from the positive terms, and keep each draw with the share that the rest leave."""
        import numpy as np

        masses = [(float(w * law._expectation(_ZERO, _ZERO)), law) for w, law in self._components]
        positive = [(mass, law) for mass, law in masses if mass > 0]
        effort = sum(mass for mass, _ in positive)
        check_terms(int(size * min(effort - 1, 1e30)), what="sampling a density whose terms cancel")
        kept = np.empty(0)
        while len(kept) < size:
            x: Any = draw_from(positive, min(int((size - len(kept)) * effort) + 1, 10**6), rng)
            if len(positive) < len(masses):
                above, below = (self._log_sum(x, sign) for sign in (1, -1))
                x = x[rng.random(len(x)) >= np.exp(below - above)]
            kept = np.concatenate([kept, x])
        return kept[:size]

    def _log_sum(self, x: Any, sign: int) -> Any:
        import numpy as np

        terms = [(as_value(sign * c), part) for c, part in self._terms if sign * c > 0]
        return np.logaddexp.reduce([float(c.log()) + part.log_density(x) for c, part in terms])


def _not_negative(piece: list[tuple[Real, Slice]]) -> Condition:
    """What the symbols in one piece must obey. Numbers were checked when it was read.

    Two terms in a monotone ratio need only be checked at the ends. Of more, none may be negative.
    """
    if not is_symbolic(*[c for c, _ in piece]):
        return True
    if len(piece) == 2:
        (c, first), (d, second) = piece
        rise, shift = plain(second.a - first.a), plain(second.b - first.b)
        if isinstance(rise, mpq) and isinstance(shift, mpq) and rise * shift <= 0:
            if rise < 0 or shift > 0:
                c, d, rise, shift = d, c, -rise, -shift
            ends = first.low, first.high
            return all_of(at_least(c * power(1 - u, -shift) + d * power(u, rise), 0) for u in ends)
    return all_of(at_least(c, 0) for c, _ in piece if is_symbolic(c))


def _checked_total(density: Any, total: Value) -> Real:
    """What to divide by: 1, or a total that agrees with 1 to 200 digits but is not proven to."""
    if total.node.symbolic:
        is_one = total.expr.simplify() == 1
    else:
        is_one = None
        with suppress(Undecided), at_most(guard_digits=200):
            is_one = total == 1
    if is_one is False:
        found = total.expr if total.node.symbolic else total
        raise refusal("density", density, f"must integrate to 1 over [0, 1], not to {found}")
    return mpq(1) if is_one else total
