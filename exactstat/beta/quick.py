"""I(α, β, γ, δ) for positive fractions, with no tree built.

Both series have positive terms, and no tail exceeds N + 3 times its first term
(`docs/proofs.md`).
"""

from __future__ import annotations

from itertools import chain, count

from gmpy2 import mpq

from exactstat.arith.enclosure import ONE, Enclosure, total
from exactstat.arith.fixed_point import is_short, sum_in_fixed_point
from exactstat.arith.gamma import enclose_gammas
from exactstat.arith.hypergeometric import Ratio, split
from exactstat.arith.limits import current_limits
from exactstat.arith.short_gammas import MOST_BITS
from exactstat.beta.forms import finite_forms
from exactstat.beta.shapes import Shapes

_SHORT_SUM, _SPARE_BITS, _LONGEST_LEAD = 24, 24, 12
# Above this precision, a finite form may be the shorter way.
_MANY_BITS = 500
# Beyond this N the series may be long, and its cost has to be predicted first.
_LARGEST_SIZE = 10**8
_MOST_TERMS = 10**6
_ONE, _HALF = mpq(1), mpq(1, 2)


def _small_side(shapes: list[mpq], bits: int) -> Enclosure | None:
    """I/H, for αδ >= βγ."""
    alpha, beta, gamma, delta = shapes
    size = alpha + beta + gamma + delta
    tail_factor, most = int(size) + 4, min(current_limits().terms, _MOST_TERMS)
    # Altham's sum holds for real shapes too. It is the shorter if it ends, or dies out in time.
    least = min(beta, gamma)
    room = int(least) if least.is_integer() else int(least) - 2
    if room > bits // 4 or least.is_integer():
        steps = Ratio((1 - beta, 1 - gamma), (alpha + 1, delta + 1), _ONE).steps()
        if found := sum_in_fixed_point(steps, tail_factor, min(room, most), bits):
            first = (size - 1) / (alpha * delta)
            return found.scaled(first.numerator, first.denominator, bits)
    return _at_a_quarter(shapes, 0, bits)


def _at_a_quarter(shapes: list[mpq], lead: int, bits: int) -> Enclosure | None:
    """I/H by the two series at 1/4, whose terms take turns, for (α + lead)(δ + lead) >= βγ.

    After `lead` terms of each, which are summed exactly, they are the series at those shapes.
    """
    alpha, beta, gamma, delta = shapes
    size, most = alpha + beta + gamma + delta, min(current_limits().terms, _MOST_TERMS)
    raise_alpha = Ratio((alpha + beta, alpha + gamma), (delta, size / 2), _HALF)
    raise_delta = Ratio((gamma + delta, beta + delta), (alpha + 1, size / 2 + _HALF), _HALF)
    steps = chain.from_iterable(zip(raise_alpha.steps(), raise_delta.steps(), strict=False))
    last, below, partial = split(steps, 2 * lead)
    found = sum_in_fixed_point(steps, int(size) + 2 * lead + 4, most, bits)
    if found and lead:
        head = ONE.scaled(below + partial - last, below, bits)
        found = total([head, found.scaled(last, below, bits)], bits)
    return found and found.scaled(alpha.denominator, alpha.numerator, bits)


def _by_short_sum(shapes: list[mpq], normalised: bool, bits: int) -> Enclosure | None:
    """The positive sum for a small whole γ or β, or its complement for a small whole α or δ."""
    whole = [i for i in (2, 1, 0, 3) if shapes[i].is_integer() and shapes[i] <= _SHORT_SUM]
    if not whole:
        return None
    # Mirror and complement bring that shape into γ's place.
    alpha, beta, gamma, delta = [shapes[i ^ whole[0] ^ 2] for i in range(4)]
    three, work = alpha + beta + delta, bits + _SPARE_BITS * (whole[0] in (0, 3))
    _, below, partial = split(Ratio((alpha, delta), (_ONE, three), _ONE).steps(), int(gamma) - 1)
    first = [(beta + delta, 1), (alpha + beta, 1), (three, -1), (beta, -1)]
    result = enclose_gammas(first, work).scaled(below + partial, below, work)
    if work > bits:
        result = total([ONE, result.negated()], work)
        if not result.is_tight(bits - 4):
            return None
    return result if normalised else result.times(enclose_gammas(_square(shapes), bits), bits)


def _square(shapes: list[mpq]) -> list[tuple[mpq, int]]:
    alpha, beta, gamma, delta = shapes
    return [*[(x, 1) for x in shapes], (alpha + beta, -1), (gamma + delta, -1)]


def enclose_quickly(shapes: list[mpq], normalised: bool, bits: int) -> Enclosure | None:
    """I, or P(U < V) if `normalised`; None where the general routes must serve."""
    if bits > MOST_BITS or not is_short(shapes, bits) or min(shapes) <= 0:
        return None
    if short := _by_short_sum(shapes, normalised, bits):
        return short
    alpha, beta, gamma, delta = shapes
    size, product = alpha + beta + gamma + delta, beta * gamma
    small = alpha * delta >= product
    if size > _LARGEST_SIZE:
        return None
    if (normalised and not small) or (
        bits > _MANY_BITS and any(form.terms < bits for form in finite_forms(Shapes(*shapes)))
    ):
        return None
    # A few more terms cost less than the Γ factors of the complement.
    if (
        not small
        and size < 2 * bits
        and (alpha + _LONGEST_LEAD) * (delta + _LONGEST_LEAD) > product
    ):
        lead = next(n for n in count(1) if (alpha + n) * (delta + n) >= product)
        side, small = _at_a_quarter(shapes, lead, bits), True
    else:
        side = _small_side(shapes if small else [gamma, delta, alpha, beta], bits)
    if side is None:
        return None
    diagonal = [(alpha + gamma, 1), (beta + delta, 1), (size, -1)]
    if normalised:
        diagonal += [(x, -power) for x, power in _square(shapes)]
    side = side.times(enclose_gammas(diagonal, bits), bits)
    return side if small else total([enclose_gammas(_square(shapes), bits), side.negated()], bits)
