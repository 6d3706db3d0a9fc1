"""The choice of a sum for I(α, β, γ, δ) at positive fractions, to enclose it with no tree built."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import cast

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.arith.enclosures.rational_gammas import MOST_BITS
from exactstat.arith.enclosures.sums import SHORT_SUM, HypergeometricSum, is_short
from exactstat.arith.limits import current_limits
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import is_whole
from exactstat.beta.forms import finite_forms
from exactstat.beta.narrow import over_the_diagonal
from exactstat.beta.series import (
    altham_expansion,
    altham_ratio,
    altham_sum,
    positive_sum,
    quarter_series,
)
from exactstat.beta.shapes import Shapes

_SPARE_BITS, _LONGEST_LEAD = 24, 12
# Above this precision, a finite form may be the shorter way.
_MANY_BITS = 500
# With more terms than this for each bit, the series at 1/4 is worth avoiding.
_LONG_SERIES = 8


def _scaled(formula: Description, shapes: Shapes, normalised: bool) -> Description:
    return formula.over_gammas(shapes.square()) if normalised else formula


def _enclosed(
    formula: Description, shapes: Shapes, normalised: bool, bits: int
) -> Enclosure | None:
    return _scaled(formula, shapes, normalised).enclose_quickly(bits)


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


def _by_altham(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    """For αδ >= βγ, if the sum ends or has room to die out."""
    least = min(shapes.beta, shapes.gamma)
    may_do = is_whole(least) or least > bits // 4 + 3
    return _enclosed(altham_sum(shapes), shapes, normalised, bits) if may_do else None


def _by_odds_ratio(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    share = over_the_diagonal(cast("Sequence[mpq]", shapes), bits)
    return share and share.times(_scaled(shapes.diagonal(), shapes, normalised).enclose(bits), bits)


def _by_expansion(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    """Altham's sum with its remainder, on either side, where the series at 1/4 would be long.

    That is where a law is very near an end, and has a small shape there.
    """
    most = min(series_terms(shapes, bits, current_limits().terms), current_limits().terms)
    if most < _LONG_SERIES * bits:
        return None
    if (terms := altham_ratio(shapes).predict_terms(2 * bits, most)) < most:
        return _scaled(altham_expansion(shapes, terms + 1), shapes, normalised).enclose(bits)
    # The complement loses the bits that the probability is below 1. Its first term shows them.
    first = _scaled(altham_expansion(shapes, 1)._replace(sum=None), shapes, True).enclose(20)
    work = bits + _SPARE_BITS + min(max(-first.magnitude, 0), 16 * bits)
    other = shapes.swapped()
    if (terms := altham_ratio(other).predict_terms(2 * work, most)) >= most:
        return None
    rest = _scaled(altham_expansion(other, terms + 1), other, True).enclose(work)
    rest = total([ONE, rest.negated()], work)
    return rest if normalised else rest.times(shapes.square().enclose(bits), bits)


def _on_the_small_side(shapes: Shapes, normalised: bool, bits: int) -> Enclosure | None:
    """For αδ >= βγ."""
    is_large = sum(shapes) > _LONG_SERIES * bits
    found = _by_odds_ratio(shapes, normalised, bits) if is_large else None
    found = found or _by_altham(shapes, normalised, bits)
    found = found or (_by_expansion(shapes, normalised, bits) if is_large else None)
    return found or _enclosed(quarter_series(shapes, 0), shapes, normalised, bits)


def series_terms(shapes: Shapes, bits: int, most: mpq | int) -> int:
    """About how many terms the series at 1/4 takes; past `most`, any more."""
    if min(shapes.alpha + shapes.beta, shapes.gamma + shapes.delta) <= 0:
        return int(most) + 1  # it would start with a finite sum of its own
    side = shapes if shapes.is_small_side() else shapes.swapped()
    terms = cast(HypergeometricSum, quarter_series(side).sum)
    return 2 * terms.parts()[0][1].predict_terms(bits, int(most))


def enclose_quickly(numbers: Sequence[mpq], normalised: bool, bits: int) -> Enclosure | None:
    """I, or P(U < V) if `normalised`; None where the general routes must serve."""
    if not is_short(numbers, bits) or min(numbers) <= 0:
        return None
    shapes = Shapes(*numbers)
    if bits > MOST_BITS and sum(numbers) < _LONG_SERIES * bits:
        return None
    if short := _by_short_sum(shapes, normalised, bits):
        return short
    alpha, beta, gamma, delta = numbers
    size, product = alpha + beta + gamma + delta, beta * gamma
    is_finite = bits > _MANY_BITS and any(form.terms < bits for form in finite_forms(shapes))
    if is_finite:
        return None
    if alpha * delta >= product:
        return _on_the_small_side(shapes, normalised, bits)
    if normalised:
        # Irrational shapes may have a corner on this side.
        other = _on_the_small_side(shapes.swapped(), True, bits)
        return other and total([ONE, other.negated()], bits)
    # A few more terms cost less than the Γ factors of the complement.
    if size < 2 * bits and (alpha + _LONGEST_LEAD) * (delta + _LONGEST_LEAD) > product:
        lead = next(n for n in count(1) if (alpha + n) * (delta + n) >= product)
        return quarter_series(shapes, lead).enclose_quickly(bits)
    other = _on_the_small_side(shapes.swapped(), False, bits)
    return other and total([shapes.square().enclose(bits), other.negated()], bits)
