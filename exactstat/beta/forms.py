"""The closed forms of I(α, β, γ, δ). `docs/proofs-kinv.md` states each.

Each takes a `scale` that multiplies every term, so that the Γ factors of a probability cancel
term by term.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.tree.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    greater,
    negated,
    whole,
)
from exactstat.arith.tree.description import summed
from exactstat.arith.tree.functions import (
    PI,
    Real,
    add_all,
    approximate,
    is_symbolic,
    is_whole,
    plain,
    rising,
    series,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.beta.series import alternating_term, positive_sum, quarter_series
from exactstat.beta.shapes import Shapes

Form = Callable[[Value], Value]

_ALPHA, _BETA, _GAMMA, _DELTA = range(4)


def alternating_form(shapes: Shapes, scale: Value) -> Value:
    """Oh's sum, for a whole β."""
    term = partial(alternating_term, shapes)
    if is_symbolic(*shapes):
        return scale * summation(lambda i: term(i).value(), shapes.beta, longest_written=0)
    return scale * summed(term, shapes.beta).value()


def positive_form(shapes: Shapes, scale: Value) -> Value:
    return scale * positive_sum(shapes).value()


def _complemented(form: Callable[[Shapes, Value], Value], shapes: Shapes, scale: Value) -> Value:
    return scale * shapes.square().value() - form(shapes.swapped(), scale)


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
    return sign * shapes.diagonal().value() / x * terms, rising(pair, steps) / rising(x, steps)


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


def quarter_form(shapes: Shapes, scale: Value, *, by_mpmath: bool) -> Value:
    """Two ₅F₄ at 1/4, for any shapes. Numbers are first moved to where the terms are positive."""
    again = partial(quarter_form, by_mpmath=by_mpmath)
    if not is_symbolic(*shapes):
        for side in (shapes, shapes.mirrored()):
            if (pair := plain(side.alpha + side.beta)) < 0:
                steps = max(mpq(math.ceil(-approximate(pair))), mpq(1))
                then = partial(again, side.moved(_BETA, steps))
                return _walk(side, [(_BETA, steps)], then, scale)
        if not shapes.is_small_side():
            return _complemented(again, shapes, scale)
    formula = quarter_series(shapes, None if is_symbolic(*shapes) else 0)
    return scale * formula.value(by_mpmath=by_mpmath)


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
            yield FiniteForm(gamma, False, partial(positive_form, side))
        if is_whole(alpha) and not any(map(_is_pole, [beta, gamma, plain(beta + gamma + delta)])):
            yield FiniteForm(
                alpha,
                True,
                partial(_complemented, positive_form, side),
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
            half = Shapes(*anchor).square().value() / 2
            yield toward(anchor, [_ALPHA, _BETA, _GAMMA, _DELTA], half.__mul__)


def finite_forms(shapes: Shapes) -> list[FiniteForm]:
    """Every finite form of numeric shapes. Irrational ones get only those that cannot cancel."""
    forms = list(whole_shape_forms(shapes))
    if all(isinstance(shape, mpq) for shape in shapes):
        return forms + list(_anchored_forms(shapes))
    return [form for form in forms if not form.cancels]
