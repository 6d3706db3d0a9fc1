"""The choice of a sum for I(α, β, γ, δ) at positive fractions, to enclose it with no tree built."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.arith.enclosures.rational_gammas import MOST_BITS
from exactstat.arith.enclosures.sums import SHORT_SUM, is_short
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import is_whole
from exactstat.beta.forms import finite_forms
from exactstat.beta.series import altham_sum, positive_sum, quarter_series
from exactstat.beta.shapes import Shapes

_SPARE_BITS, _LONGEST_LEAD = 24, 12
# Above this precision, a finite form may be the shorter way.
_MANY_BITS = 500
# Beyond this N the series may be long, and its cost has to be predicted first.
_LARGEST_SIZE = 10**8


def _enclosed(
    formula: Description, shapes: Shapes, normalised: bool, bits: int
) -> Enclosure | None:
    return (formula.over_gammas(shapes.square()) if normalised else formula).enclose_quickly(bits)


def _by_short_sum(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    """The positive sum for a small whole γ or β, or its complement for a small whole α or δ."""
    whole = [i for i in (2, 1, 0, 3) if is_whole(shapes[i]) and shapes[i] <= SHORT_SUM]
    if not whole:
        return None
    # Mirror and complement bring that shape into γ's place.
    side = Shapes(*[shapes[i ^ whole[0] ^ 2] for i in range(4)])
    if whole[0] in (1, 2):
        return _enclosed(positive_sum(side), side, normalised, bits)
    other = _enclosed(positive_sum(side), side, True, work := bits + _SPARE_BITS)
    rest = other and total([ONE, other.negated()], work)
    if rest is None or not rest.is_tight(bits - 4):
        return None
    return rest if normalised else rest.times(shapes.square().enclose(bits), bits)


def _on_the_small_side(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    """For αδ >= βγ. Altham's sum is the shorter, if it ends or has room to die out."""
    least = min(shapes.beta, shapes.gamma)
    may_do = is_whole(least) or least > bits // 4 + 3
    found = _enclosed(altham_sum(shapes), shapes, normalised, bits) if may_do else None
    return found or _enclosed(quarter_series(shapes, 0), shapes, normalised, bits)


def enclose_quickly(numbers: Sequence[mpq], normalised: bool, bits: int) -> Enclosure | None:
    """I, or P(U < V) if `normalised`; None where the general routes must serve."""
    if bits > MOST_BITS or not is_short(numbers, bits) or min(numbers) <= 0:
        return None
    shapes = Shapes(*numbers)
    if short := _by_short_sum(shapes, normalised, bits):
        return short
    alpha, beta, gamma, delta = numbers
    size, product = alpha + beta + gamma + delta, beta * gamma
    is_finite = bits > _MANY_BITS and any(form.terms < bits for form in finite_forms(shapes))
    if size > _LARGEST_SIZE or is_finite:
        return None
    if alpha * delta >= product:
        return _on_the_small_side(shapes, normalised, bits)
    if normalised:
        return None
    # A few more terms cost less than the Γ factors of the complement.
    if size < 2 * bits and (alpha + _LONGEST_LEAD) * (delta + _LONGEST_LEAD) > product:
        lead = next(n for n in count(1) if (alpha + n) * (delta + n) >= product)
        return quarter_series(shapes, lead).enclose_quickly(bits)
    other = _on_the_small_side(shapes.swapped(), False, bits)
    return other and total([shapes.square().enclose(bits), other.negated()], bits)
