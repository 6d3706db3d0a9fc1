"""Slow and plain ways to each quantity, in fractions. They call nothing else of exactstat."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import comb, prod
from typing import Any

import sympy

Joint = Callable[[int, int], Fraction]


def _binomial_terms(power: Any) -> list[tuple[int, int]]:
    """(1 - u)^power as its degrees and coefficients."""
    return [(i, (-1) ** i * comb(int(power), i)) for i in range(int(power) + 1)]


def kinv(a: Any, b: Any, c: Any, d: Any) -> Fraction:
    """K⁻¹ term by term, where b and d are whole, or else a and c."""
    a, b, c, d = map(Fraction, (a, b, c, d))
    if b.denominator > 1 or d.denominator > 1:
        a, b, c, d = d, c, b, a
    terms = itertools.product(_binomial_terms(b), _binomial_terms(d))
    return Fraction(sum(p * q / ((a + i + 1) * (a + c + i + j + 2)) for (i, p), (j, q) in terms))


def beta_integral(p: Any, q: Any, end: Any = 1) -> Fraction:
    """The integral of u^p (1 - u)^q from 0 to `end`, for a whole q."""
    terms = _binomial_terms(q)
    scale = Fraction(end) ** p if end != 1 else 1
    return Fraction(scale * sum(x * Fraction(end) ** (i + 1) / (p + i + 1) for i, x in terms))


def stick_breaking(k: int) -> tuple[list[Any], list[Any], Any]:
    """k - 1 variables, the k cell probabilities that they make, and the Jacobian of that map."""
    variables = sympy.symbols(f"u1:{k}")
    cells, left = [], sympy.S.One
    for variable in variables:
        cells.append(left - left * variable)
        left *= variable
    determinant = sympy.Matrix(cells).jacobian(variables).det()
    return variables, [*cells, left], (-1) ** (k - 1) * determinant


def ordered_dirichlet(a: Sequence[int], b: Sequence[int]) -> Fraction:
    """The integral of Π p_j^a_j q_j^b_j over the ordered region, monomial by monomial."""
    variables, cells, jacobian = stick_breaking(len(a))
    first, second = (
        sympy.Poly(jacobian * prod(map(pow, cells, powers)), *variables).terms()
        for powers in (a, b)
    )
    return Fraction(
        sum(
            int(x * z) * prod(map(kinv, low, [0] * len(a), high, [0] * len(a)))
            for (low, x), (high, z) in itertools.product(first, second)
        )
    )


def down_set_coefficients(shapes: Mapping[int, tuple[int, int]], count: int) -> list[Any]:
    """The e_j of the variables in `shapes`, of which the first lies below each of the others."""
    x, u = sympy.symbols("x u")
    lowest, *others = [sympy.Poly(u ** (p - 1) * (1 - u) ** (q - 1), u) for p, q in shapes.values()]
    for density in others:
        below = density.integrate().as_expr()
        lowest *= sympy.Poly(below.subs(u, x) - below, u)
    powers, rest = map(sum, zip(*shapes.values(), strict=True))
    integral = sympy.Poly(lowest.integrate().as_expr().subs(u, x), x)
    series = [integral.nth(powers + j) for j in range(count)]
    for _ in range(rest):
        series = list(itertools.accumulate(series))  # divides by 1 - x
    return series


def discrete(atoms: Mapping[str, int]) -> Joint:
    """E[u^j (1 - u)^k] under the law with these atoms and weights."""
    law = [(Fraction(u), Fraction(w, sum(atoms.values()))) for u, w in atoms.items()]
    return lambda j, k: Fraction(sum(w * u**j * (1 - u) ** k for u, w in law))


def beta(alpha: Any, beta: int) -> Joint:
    """E[u^j (1 - u)^k] under a Beta law, for a whole β."""
    p, q = Fraction(alpha) - 1, beta - 1
    return lambda j, k: beta_integral(p + j, q + k) / beta_integral(p, q)


def chance(law: Joint, trials: int, event: Callable[[tuple[int, ...]], Any]) -> Fraction:
    """The probability of an event, over every run of successes (1) and failures (0)."""
    runs = filter(event, itertools.product((0, 1), repeat=trials))
    return Fraction(sum(law(sum(run), trials - sum(run)) for run in runs))


def waits(law: Joint, r: int, y: int) -> Fraction:
    """P(Y = y)."""
    return chance(law, y, lambda run: sum(run) == r and run[-1])


def outlasts(law: Joint, r: int, y: int) -> Fraction:
    """P(Y > y)."""
    return chance(law, y, lambda run: sum(run) < r)


def mean_of(function: Callable[[int], Any], law: Joint, r: int, last: int = 200) -> Any:
    """E[f(Y)], where what lies past `last` is far below the digits that are compared."""
    return sum(function(y) * (comb(y - 1, r - 1) * law(r, y - r)) for y in range(r, last + 1))


def bounded_mean(function: Callable[[int], Any], law: Joint, r: int, last: int) -> Any:
    """E[f(Y)], for an f that is constant past `last`."""
    head = sum(function(y) * waits(law, r, y) for y in range(r, last + 1))
    return head + function(last + 1) * outlasts(law, r, last)
