"""The closed forms of I(α, β, γ, δ). `docs/kinv.md` states each.

Each takes a `scale` that multiplies every term, so that the Γ factors of a probability cancel
term by term.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.conditions import Condition, all_of, any_of, at_least, greater, negated, whole
from exactstat.arith.functions import (
    PI,
    Real,
    add_all,
    approximate,
    beta_function,
    binomial,
    gamma_ratio,
    is_symbolic,
    is_whole,
    plain,
    power,
    rising,
    series,
)
from exactstat.arith.hypergeometric import Ratio
from exactstat.arith.summation import hypergeometric_sum
from exactstat.arith.value import Value
from exactstat.beta.shapes import Shapes

Form = Callable[[Value], Value]
Parameters = tuple[tuple[Any, ...], tuple[Any, ...]]

_ALPHA, _BETA, _GAMMA, _DELTA = range(4)
QUARTER = mpq(1, 4)


def alternating_sum(shapes: Shapes, scale: Value) -> Value:
    """Oh's sum, for a whole b = β - 1."""
    a, b, c, d = (shape - 1 for shape in shapes)

    def term(i: Real) -> Value:
        gammas = gamma_ratio([a + b + c - i + 2, d + 1], [a + b + c + d - i + 3])
        return power(-1, b - i) * binomial(b, i) / (a + b - i + 1) * gammas

    return scale * hypergeometric_sum(term, b + 1, longest_written=0)


def positive_sum(shapes: Shapes, scale: Value) -> Value:
    """γ positive terms, for a whole γ."""
    alpha, beta, gamma, delta = shapes
    first = scale * beta_function(gamma, delta) * beta_function(alpha, beta + delta)
    return first * series([alpha, delta], [1, alpha + beta + delta], 1, gamma)


def _complemented(form: Callable[[Shapes, Value], Value], shapes: Shapes, scale: Value) -> Value:
    return scale * shapes.square() - form(shapes.swapped(), scale)


def _raising(shapes: Shapes, which: int, steps: mpq) -> tuple[Value, Value]:
    """I(shapes) = head + factor · I(shapes with one of them raised by `steps`).

    It applies x I = ±H + (x + partner) I(x + 1) over and over, with + for α and δ.
    """
    x, pair, side = (
        shapes[which],
        shapes[which] + shapes[which ^ 1],
        shapes[which] + shapes[which ^ 2],
    )
    sign = 1 if which in (_ALPHA, _DELTA) else -1
    terms = series([pair, side], [x + 1, sum(shapes, mpq(0))], 1, steps)
    return sign * shapes.diagonal() / x * terms, rising(pair, steps) / rising(x, steps)


def _walk(shapes: Shapes, moves: list[tuple[int, mpq]], then: Form, scale: Value) -> Value:
    """Move shapes by whole steps, to a point where the integral is `then`."""
    terms = []
    for which, steps in moves:
        moved = shapes.moved(which, steps)
        if steps > 0:
            head, factor = _raising(shapes, which, steps)
            terms.append(scale * head)
            scale = scale * factor
        elif steps < 0:
            head, factor = _raising(moved, which, -steps)
            scale = scale / factor
            terms.append(-scale * head)
        shapes = moved
    return add_all([*terms, then(scale) if scale else 0])


def quarter_ratio(shapes: Shapes) -> Ratio:
    """T_{n+1}/T_n of the series at 1/4, roughly if the shapes are irrational."""
    upper, lower = _quarter_parameters(shapes)
    return Ratio(tuple(map(approximate, upper)), tuple(map(approximate, lower)), QUARTER)


def _quarter_parameters(shapes: Shapes) -> tuple[list[Real], list[Real]]:
    alpha, beta, gamma, delta = shapes
    half = (alpha + beta + gamma + delta) / 2
    upper = [alpha + beta, gamma + delta, alpha + gamma, beta + delta]
    return upper, [alpha, delta, half, half + mpq(1, 2)]


def quarter_parts(shapes: Shapes) -> tuple[Parameters, Parameters, Real]:
    """The upper and lower parameters of each series, and the weight of the second."""
    (ab, cd, ac, bd), (alpha, delta, half, half_up) = _quarter_parameters(shapes)
    return (
        ((ab, cd, ac, bd), (alpha + 1, delta, half, half_up)),
        ((ab + 1, cd, ac + 1, bd), (alpha + 1, delta + 1, half + 1, half_up)),
        ab * ac / (2 * delta * half),
    )


def quarter_series(shapes: Shapes, scale: Value, *, by_mpmath: bool) -> Value:
    """Two ₅F₄ at 1/4, for any shapes. Numbers are first moved to where the terms are positive."""
    again = partial(quarter_series, by_mpmath=by_mpmath)
    bound = None
    if not is_symbolic(*shapes):
        for side in (shapes, shapes.mirrored()):
            if (pair := approximate(plain(side.alpha + side.beta))) < 0:
                steps = mpq(math.ceil(-pair))
                then = partial(again, side.moved(_BETA, steps))
                return _walk(side, [(_BETA, steps)], then, scale)
        if not shapes.is_small_side():
            return _complemented(again, shapes, scale)
        # No tail exceeds N + 3 times its first term: see docs/proofs.md.
        bound = (int(math.ceil(sum(map(approximate, shapes), mpq(3)))), by_mpmath)
    one, other, weight = quarter_parts(shapes)
    first, second = (series(*parameters, QUARTER, bound=bound) for parameters in (one, other))
    return scale * shapes.diagonal() / shapes.alpha * (first + weight * second)


class FiniteForm(NamedTuple):
    terms: mpq
    cancels: bool
    build: Form
    holds: Callable[[], Condition] = lambda: True


def _is_pole(x: Real) -> bool:
    return is_whole(x) and x <= 0


def whole_shape_forms(shapes: Shapes) -> Iterator[FiniteForm]:
    """The positive sums, and their complements, that a whole shape gives."""
    for side in (shapes, shapes.mirrored()):
        alpha, beta, gamma, delta = side
        if is_whole(gamma) and gamma > 0:
            yield FiniteForm(gamma, False, partial(positive_sum, side))
        if is_whole(alpha) and not any(map(_is_pole, [beta, gamma, plain(beta + gamma + delta)])):
            yield FiniteForm(
                alpha,
                True,
                partial(_complemented, positive_sum, side),
                partial(complement_holds, side),
            )


def _is_no_pole(x: Real) -> Condition:
    return any_of([greater(x, 0), negated(whole(x))])


def positive_sum_holds(shapes: Shapes) -> Condition:
    return all_of([whole(shapes.gamma - 1), at_least(shapes.gamma, 1)])


def complement_holds(shapes: Shapes) -> Condition:
    """Both sides of the complement are analytic, so it holds wherever it has no pole."""
    alpha, beta, gamma, delta = shapes
    return all_of([whole(alpha - 1), *map(_is_no_pole, [beta, gamma, beta + gamma + delta])])


def has_whole_shape(shapes: Shapes) -> Condition:
    """Where `whole_shape_forms` has a form."""
    sides = shapes, shapes.mirrored()
    return any_of(holds(x) for holds in (positive_sum_holds, complement_holds) for x in sides)


def _anchored_forms(shapes: Shapes) -> Iterator[FiniteForm]:
    """The forms that lead by whole steps to a point where the integral is known."""
    alpha, beta, gamma, delta = numbers = [approximate(shape) for shape in shapes]

    def toward(anchor: list[mpq], order: list[int], then: Form) -> FiniteForm:
        moves = [(which, anchor[which] - numbers[which]) for which in order]
        steps = sum([abs(steps) for _, steps in moves], mpq(0))
        return FiniteForm(steps, True, partial(_walk, shapes, moves, then))

    for side in (shapes, shapes.mirrored()):
        if _is_pole(pair := approximate(side.alpha + side.beta)):
            moves = [(_BETA, 1 - pair)]
            yield FiniteForm(1 - pair, False, partial(_walk, side, moves, lambda zero: zero))
            return
    if _is_pole(beta) and _is_pole(gamma) and alpha.is_integer() and delta.is_integer():
        anchor = [mpq(1), mpq(0), mpq(0), mpq(1)]
        yield toward(anchor, [_BETA, _GAMMA, _ALPHA, _DELTA], lambda scale: scale * PI**2 / 6)
    if _is_pole(beta) or _is_pole(gamma):
        return
    # P(U < V) is 1/2 for equal laws, and for two symmetric ones.
    for partner in (2, 1):
        if all((numbers[i] - numbers[i ^ partner]).is_integer() for i in range(4)):
            anchor = [max(numbers[i], numbers[i ^ partner]) for i in range(4)]
            half = Shapes(*anchor).square() / 2
            yield toward(anchor, [_ALPHA, _BETA, _GAMMA, _DELTA], half.__mul__)


def finite_forms(shapes: Shapes) -> list[FiniteForm]:
    """Every finite form of numeric shapes. Irrational ones get only those that cannot cancel."""
    forms = list(whole_shape_forms(shapes))
    if all(isinstance(shape, mpq) for shape in shapes):
        return forms + list(_anchored_forms(shapes))
    return [form for form in forms if not form.cancels]
