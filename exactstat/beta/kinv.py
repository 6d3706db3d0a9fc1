"""K⁻¹ and P(U < V), as users call them."""

from __future__ import annotations

from functools import partial
from typing import Any

from gmpy2 import mpq

from exactstat.arith.arguments import deliver, elementwise, may_exceed, read_choice, read_real
from exactstat.arith.conditions import (
    all_of,
    at_least,
    cases,
    finite,
    greater,
    restricted,
    whole,
)
from exactstat.arith.environment import default_environment
from exactstat.arith.functions import Real, is_symbolic
from exactstat.arith.reading import refusal
from exactstat.arith.value import Value
from exactstat.beta import forms, integral
from exactstat.beta.law import Beta, read_beta
from exactstat.beta.shapes import Shapes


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
            (value, integral.positive_form(shapes).holds()),
            (integral.ordered_integral(shapes), forms.has_whole_shape(shapes)),
        )
    return restricted(value, all_of(domain))


@default_environment()
def kinv(a: Any, b: Any, c: Any, d: Any, method: str = "auto") -> Any:
    """K⁻¹(a, b, c, d) = ∬ u^a (1-u)^b v^c (1-v)^d du dv over 0 <= u <= v <= 1.

    It is finite when a > -1, d > -1, a + c > -2 and b + d > -2. `method` is "auto",
    "alternating", "positive", "mpmath" or "series". Numbers give a Value, arrays give Values,
    and symbols give a SymPy expression.

    >>> import exactstat as xs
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
    return elementwise(partial(_kinv, method), a=a, b=b, c=c, d=d)


@default_environment()
def prob_less(first: Beta, second: Beta) -> Any:
    """P(U < V), for independent U and V with the laws `first` and `second`.

    >>> import exactstat as xs
    >>> xs.prob_less(xs.Beta(2, 3), xs.Beta(3, 2))
    Value(53/70)
    """
    first, second = read_beta("first", first), read_beta("second", second)
    return deliver(second.exceeds(*first.shapes), all_of([first.domain, second.domain]))
