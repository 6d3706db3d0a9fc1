"""The node for I(α, β, γ, δ), and its choice of route."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise
from exactstat.arith.errors import TooLarge
from exactstat.arith.tree.algebra import Constant, complement
from exactstat.arith.tree.functions import (
    Real,
    as_node,
    as_real,
    enclose_monotone,
    is_symbolic,
    is_whole,
)
from exactstat.arith.tree.gamma import GammaProduct
from exactstat.arith.tree.node import Node, bottom_up
from exactstat.arith.tree.value import Value
from exactstat.beta import forms
from exactstat.beta.routes import enclose_quickly, series_terms
from exactstat.beta.shapes import Shapes
from exactstat.beta.whole import whole_integral, working_bits
from exactstat.special.record import FUNCTIONS

# Pickles hold a route's place in this list, so it may only grow at the end.
ROUTES = ("auto", "alternating", "positive", "mpmath", "series")

_ONE = Value(1)
# Up to this size, the exact fraction is the quickest way to any digits.
_QUICK_FRACTION_BITS = 6000
# An irrational finite form with more terms is less use to read than the series.
_LONGEST_IRRATIONAL_FORM = 500


class OrderedBeta(Node, tag="ordered-beta"):
    """I of the four children, with the data (route, normalised). Normalised, it is P(U < V)."""

    __slots__ = ()

    @property
    def shapes(self) -> Shapes:
        return Shapes(*map(as_real, self.children))

    @property
    def route(self) -> str:
        route: str = ROUTES[self.data[0]]
        return route

    @property
    def normalised(self) -> bool:
        return bool(self.data[1])

    def is_plainly_positive(self) -> bool:
        return True

    def _scale(self, shapes: Shapes) -> Value:
        return 1 / shapes.square().value() if self.normalised else _ONE

    def _whole_shapes(self) -> list[int] | None:
        numbers = []
        for child in self.children:
            if type(child) is not Constant or not (child.positive and child.number.is_integer()):
                return None
            numbers.append(int(child.number))
        return None if self.data[0] else numbers

    def _named_form(self, shapes: Shapes) -> Value:
        scale = self._scale(shapes)
        if self.route == "alternating":
            return forms.alternating_form(shapes, scale)
        if self.route != "positive":
            return forms.quarter_form(shapes, scale, by_mpmath=self.route != "series")
        return positive_route(shapes).build(scale)

    def fraction(self) -> Node | None:
        whole = self._whole_shapes()
        return Constant((whole_integral(*whole, normalised=self.data[1]),)) if whole else None

    def definition(self) -> Node | None:
        if (direct := self.fraction()) is not None:
            return direct
        shapes = self.shapes
        if self.route == "auto":
            if self.symbolic:
                return None
            if finite := forms.finite_forms(shapes):
                shortest = min(finite, key=lambda form: (form.terms, form.cancels))
                if closed := _readable(shortest, self._scale(shapes)):
                    return closed
        return self._named_form(shapes).node

    def notation(self) -> Node:
        integral = FUNCTIONS["Kinv"].call(*[shape - 1 for shape in self.shapes])
        return (integral * self._scale(self.shapes)).node

    def enclose(self, bits: int) -> Enclosure:
        # I falls in every shape. P(U < V) rises in β and γ.
        rises = (False, self.normalised, self.normalised, False)
        return enclose_monotone(partial(self._enclose_at, bits), self.children, rises, bits)

    def _enclose_at(self, bits: int, *numbers: mpq) -> Enclosure:
        shapes = Shapes(*numbers)
        if min(numbers) <= 0 and (self.normalised or not shapes.is_finite()):
            raise Imprecise
        if self.data[0]:
            return self._named_form(shapes).node.enclosure(bits)
        whole = self._whole_shapes()
        if whole and working_bits(*whole) < _QUICK_FRACTION_BITS + 30 * bits:
            with suppress(TooLarge):
                return self.reduced().enclosure(bits)
        quick = enclose_quickly(numbers, self.normalised, bits)
        return quick or self._cheapest_form(shapes, bits).enclosure(bits)

    def _cheapest_form(self, shapes: Shapes, bits: int) -> Node:
        if finite := forms.finite_forms(shapes):
            # A form that cancels may have to be summed again at a higher precision.
            cost, build = min(
                ((form.terms * (20 if form.cancels else 1), form.build) for form in finite),
                key=lambda pair: pair[0],
            )
            if cost < bits or cost < series_terms(shapes, bits, cost):
                return build(self._scale(shapes)).node
        return self._named_form(shapes).node


def _readable(form: forms.FiniteForm, scale: Value) -> Node | None:
    """The finite form, unless it is very long and keeps Γ factors."""
    node = form.build(scale).node
    gammas = [part for part, _ in bottom_up(node) if isinstance(part, GammaProduct)]
    short = form.terms <= _LONGEST_IRRATIONAL_FORM
    return node if short or all(part.is_elementary for part in gammas) else None


def positive_route(shapes: Shapes) -> forms.FiniteForm:
    """The form of the route "positive". In a formula, β or γ may be the number of terms."""
    if finite := list(forms.whole_shape_forms(shapes)):
        best = min(finite, key=lambda form: (form.cancels, form.terms))
        if not (best.cancels and is_symbolic(shapes.beta, shapes.gamma)):
            return best
    side = shapes if is_symbolic(shapes.gamma) else shapes.mirrored()
    build, holds = partial(forms.positive_form, side), partial(forms.positive_sum_holds, side)
    return forms.FiniteForm(mpq(0), False, build, holds)


def has_positive_route(shapes: Shapes) -> bool:
    symbolic_length = is_symbolic(shapes.beta, shapes.gamma)
    return symbolic_length or any(True for _ in forms.whole_shape_forms(shapes))


def has_alternating_route(shapes: Shapes) -> bool:
    return is_symbolic(shapes.beta) or (is_whole(shapes.beta) and shapes.beta > 0)


def _canonical(children: tuple[Node, ...]) -> tuple[Node, ...]:
    """Of a point and its mirror, always the same one, so that the two are seen to be equal."""
    a, b, c, d = children
    return children if (a.digest, b.digest) <= (d.digest, c.digest) else (d, c, b, a)


def ordered_integral(shapes: Sequence[Real], route: str = "auto") -> Value:
    """I(α, β, γ, δ), for shapes at which it is finite."""
    children = tuple(map(as_node, shapes))
    if route == "auto" and not (node := OrderedBeta((0, False), _canonical(children))).symbolic:
        return Value(node)
    return Value(OrderedBeta((ROUTES.index(route), False), children))


def order_probability(shapes: Shapes) -> Value:
    """P(U < V), for positive shapes. One above a half is held as 1 - P(V < U)."""
    alpha, beta, gamma, delta = nodes = tuple(map(as_node, shapes))
    if (alpha == gamma and beta == delta) or (alpha == beta and gamma == delta):
        return Value(mpq(1, 2))
    if is_symbolic(*shapes):
        return Value(OrderedBeta((0, True), nodes))
    sides = _canonical(nodes), _canonical((gamma, delta, alpha, beta))
    lean = shapes.lean()
    # With equal means either side will do, so long as both calls choose the same.
    own = lean > 0 if lean else [x.digest for x in sides[0]] <= [x.digest for x in sides[1]]
    smaller = OrderedBeta((0, True), sides[not own])
    return Value(smaller if own else complement(smaller))
