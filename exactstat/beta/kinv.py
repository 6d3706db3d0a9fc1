"""K⁻¹ as users call it, and its record."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.tables import Estimated
from exactstat.arith.arrays.values import Values, labelled, titled
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import may_exceed, read_choice, read_real
from exactstat.arith.reading.arrays import broadcast, is_array
from exactstat.arith.reading.domains import REAL
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.rows import FEWEST_TOGETHER, Rows
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import (
    all_of,
    at_least,
    cases,
    finite,
    greater,
    restricted,
    whole,
)
from exactstat.arith.tree.functions import Real, add_all, is_symbolic, is_whole
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta import forms, integral
from exactstat.beta import shifted as shifted  # for its record
from exactstat.beta.second_routes import second_routes
from exactstat.beta.series import alternating_term
from exactstat.beta.shapes import Shapes
from exactstat.special.record import Function, Show, call_latex

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate

_LONGEST_DERIVED = 40
_elementwise = default_environment()(elementwise)


def read_exponents(a: Any, b: Any, c: Any, d: Any) -> Shapes:
    """The shapes for four exponents at which K⁻¹ is finite."""
    alpha, beta = read_real("a", a) + 1, read_real("b", b) + 1
    gamma, delta = read_real("c", c) + 1, read_real("d", d) + 1
    rules: tuple[tuple[str, Real, int], ...] = (
        ("a", alpha, 1),
        ("d", delta, 1),
        ("a + c", alpha + gamma, 2),
        ("b + d", beta + delta, 2),
    )
    for name, margin, shift in rules:
        if not may_exceed(margin, 0):
            given = {"a": a, "d": d}.get(name, margin - shift)
            raise refusal(name, given, f"must be greater than -{shift}, or the integral diverges")
    return Shapes(alpha, beta, gamma, delta)


def _kinv(method: str, a: Any, b: Any, c: Any, d: Any) -> Value:
    shapes = read_exponents(a, b, c, d)
    if method == "alternating" and not integral.has_alternating_route(shapes):
        raise refusal("b", b, "must be a whole number, at least 0, for method='alternating'")
    if method == "positive" and not integral.has_positive_route(shapes):
        raise refusal(
            "method", method, "needs b or c to be 0, 1, 2, …, or else a or d with b and c above -1"
        )
    value = integral.ordered_integral(shapes, method)
    # Kinv itself checks its domain. The formula of a route needs it stated.
    if method == "auto" or not is_symbolic(*shapes):
        return value
    alpha, beta, gamma, delta = shapes
    domain = [greater(x, 0) for x in (alpha, delta, alpha + gamma, beta + delta)]
    domain += [finite(x - 1) for x in shapes]
    if method == "alternating":
        domain += [whole(beta - 1), at_least(beta, 1)]
    elif method == "positive":
        value = cases(
            (value, integral.positive_route(shapes).holds()),
            (integral.ordered_integral(shapes), forms.has_whole_shape(shapes)),
        )
    return restricted(value, all_of(domain))


def _by_itself(a: Any, b: Any, c: Any, d: Any) -> Value:
    return _kinv("auto", a, b, c, d)


@default_environment()
def _of_arrays(exponents: dict[str, Any]) -> Any:
    """Where every exponent is above -1 no entry can be refused, so each waits to be asked for."""
    arrays = broadcast(exponents)
    named = zip(exponents.items(), arrays, strict=True)
    varying = {name: array for (name, given), array in named if is_array(given)}
    rows = Rows.of(exponents, arrays) if arrays[0].size >= FEWEST_TOGETHER else None
    if not rows:
        return elementwise(_by_itself, **exponents | varying)
    from exactstat.beta.arrays import estimated_integral

    def shapes(given: dict[str, Any]) -> Shapes:
        return Shapes(*[read_real(name, x) + 1 for name, x in given.items()])

    least = shapes(rows.one(0) | {name: x.min() for name, x in rows.columns.items()})
    if is_symbolic(*least) or min(least) <= 0:
        return elementwise(_by_itself, **exponents | varying)
    table = Estimated(
        arrays[0].size,
        lambda i: integral.ordered_integral(shapes(rows.one(i))),
        lambda picks: estimated_integral(shapes(rows.many(picks))),
    )
    return labelled(Values.shaped(table, arrays[0].shape), varying)


@overload
def kinv(a: Number, b: Number, c: Number, d: Number, method: str = "auto") -> Value: ...
@overload
def kinv(
    a: Number | Numbers,
    b: Number | Numbers,
    c: Number | Numbers,
    d: Number | Numbers,
    method: str = "auto",
) -> Values: ...
@overload
def kinv(
    a: Number | Numbers | Expression,
    b: Number | Numbers | Expression,
    c: Number | Numbers | Expression,
    d: Number | Numbers | Expression,
    method: str = "auto",
) -> Any: ...
def kinv(a: Any, b: Any, c: Any, d: Any, method: str = "auto") -> Any:
    """The ordered-Beta integral K⁻¹(a, b, c, d).

    It is ∬ u^a (1-u)^b v^c (1-v)^d du dv over 0 <= u <= v <= 1.

    Parameters
    ----------
    a, b, c, d : number, array or symbol
        The exponents, with a > -1, d > -1, a + c > -2 and b + d > -2. Arrays are broadcast.
    method : {"auto", "alternating", "positive", "mpmath", "series"}
        Every route gives the same digits. Name one to check another, or to get its formula.

    Returns
    -------
    Value or Values
        With symbols, a SymPy expression.

    Examples
    --------
    >>> xs.kinv(2, 3, 4, 5).rational()
    mpq(157,21621600)
    >>> xs.kinv("3/2", "5/2", "1/2", "13/4").digits(30)
    '0.000910680895472006299077507674708'
    """
    if (
        type(a) is type(b) is type(c) is type(d) is int
        and min(a, b, c, d) >= 0
        and method == "auto"
    ):
        return integral.ordered_integral((mpq(a + 1), mpq(b + 1), mpq(c + 1), mpq(d + 1)))
    read_choice("method", method, integral.ROUTES)
    exponents = {"a": a, "b": b, "c": c, "d": d}
    if method != "auto":
        return titled(_elementwise(partial(_kinv, method), **exponents), "kinv")
    several = any(map(is_array, exponents.values()))
    return bridge.closed(
        titled(_of_arrays(exponents), "kinv") if several else _elementwise(_by_itself, **exponents)
    )


def _written_out(place: int, b: mpq, *exponents: Real) -> Real:
    a, _, c, d = exponents if place == 1 else exponents[::-1]
    shapes = Shapes(a + 1, b + 1, c + 1, d + 1)
    return add_all(alternating_term(shapes, mpq(i)).value() for i in range(int(b) + 1))


class Kinv(Function, name="Kinv"):
    arguments = dict.fromkeys("abcd", REAL)
    target, needs_brackets, has_monotone_partials = "kinv", True, True

    def check(self, *exponents: Real) -> None:
        read_exponents(*exponents)

    def value(self, *exponents: Real) -> Real:
        return self.by_route("auto", *exponents)

    def by_route(self, route: str, *exponents: Real) -> Real:
        return integral.ordered_integral(read_exponents(*exponents), route)

    def finite_formula(self, wrt: tuple[int, ...], *exponents: Real) -> Callable[..., Real] | None:
        """Oh's sum, for a small whole b or c that does not vary."""
        for place in (1, 2):
            if place not in wrt and is_whole(b := exponents[place]) and 0 <= b < _LONGEST_DERIVED:
                return partial(_written_out, place, b)
        return None

    def estimate(self, *exponents: Any) -> Estimate:
        from exactstat.arith.arrays.estimates import Estimate
        from exactstat.beta.arrays import estimated_integral

        return Estimate.of_scaled(estimated_integral(Shapes(*[x + 1 for x in exponents])))

    def is_positive(self, *arguments: Node) -> bool:
        return True

    def latex(self, show: Show, *exponents: Any) -> str:
        return call_latex("K^{-1}", show, *exponents)

    def second_routes(self, *exponents: mpq) -> dict[str, Real]:
        return second_routes(Shapes(*[x + 1 for x in exponents]))
