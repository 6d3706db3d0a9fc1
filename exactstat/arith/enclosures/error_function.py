"""Enclosures of erf, erfc and their inverses. `docs/proofs-series.md` derives each bound."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import (
    ONE,
    Enclosure,
    Imprecise,
    enclose_fraction,
    hull,
    total,
    within,
)
from exactstat.arith.enclosures.rounding import enclosed_double
from exactstat.arith.limits import check_terms

_FIRST_NEWTON_BITS = 128


@lru_cache(maxsize=64)
def _half_root_pi(bits: int) -> Enclosure:
    root = via_mpfr.pi(bits).square_root(bits)
    return root._replace(exponent=root.exponent - 1)


def _is_far(x: Enclosure, bits: int) -> bool:
    """Whether x² > bits throughout. Then erfc(x) < 2^-bits, and its expansion falls that low."""
    size = x.exponent + x.low.bit_length()
    return x.low > 0 and size > 0 and (size > 40 or x.on_grid(0).low ** 2 > bits)


def _from_mpfr(function: str, x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude > 14:
        raise Imprecise
    # MPFR sums Taylor's series, of about as many terms as bits, with a long product in each.
    check_terms(bits * (1 + bits // 4000), bits, "erf at this precision")
    # MPFR 4.2 never returns if a partial sum cancels to 0, as at √3 given to more bits than it
    # works in. So it is made to work in many more bits than its argument has.
    known = bits + 2 * max(x.magnitude, 0) + 4
    return via_mpfr.monotone(function, x.rounded(known), known + 40).rounded(bits)


def erf(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude < -bits:
        # |erf(x) - 2x/√π| <= |x|³
        linear = x.times(_half_root_pi(bits).reciprocal(bits), bits)
        return total([linear, within(3 * x.magnitude)], bits)
    if x.high < 0:
        return erf(x.negated(), bits).negated()
    return total([ONE, within(-bits)], bits) if _is_far(x, bits) else _from_mpfr("erf", x, bits)


def erfc(x: Enclosure, bits: int) -> Enclosure:
    if x.low <= 0 or x.magnitude < 0:
        return total([ONE, erf(x, bits).negated()], bits)
    if not _is_far(x, bits + 8):
        return _from_mpfr("erfc", x, bits)
    # e^-x²/(x√π) Σ (1/2)_n (-1/x²)^n is off by less than its next term, and needs no MPFR exponent.
    work = bits + bits.bit_length()
    square = x.times(x, 2 * x.high.bit_length())
    step, term = square.reciprocal(work).negated(), ONE
    terms: list[Enclosure] = []
    check_terms(bits // 2, bits, "erfc at this precision")
    while term.magnitude > -bits and len(terms) < bits:
        terms.append(term)
        term = term.times(step, work).scaled(mpz(2 * len(terms) - 1), mpz(2), work)
    series = total([*terms, within(term.magnitude)], work)
    below = x.times(_half_root_pi(work), work).reciprocal(work)
    result = via_mpfr.exp(square.negated(), work).times(below, work).times(series, bits)
    return result._replace(exponent=result.exponent - 1)


def erfc_by_continued_fraction(x: Enclosure, bits: int, depth: int = 0) -> Enclosure:
    """Laplace's e^-x²/√π / (x + (1/2)/(x + 1/(x + (3/2)/(x + …)))), for x >= 2.

    Every part is positive, so the k-th denominator lies between x and x + k/(2x).
    """
    depth = depth or bits // (2 * x.magnitude - 2) + (bits**2 >> min(2 * x.magnitude + 1, 200)) + 2
    check_terms(8 * depth, bits, "the continued fraction")

    def level(k: int, deeper: Enclosure) -> Enclosure:
        return total([x, deeper.reciprocal(bits).scaled(mpz(k), mpz(2), bits)], bits)

    below = hull([x, level(depth, x)], bits)
    for k in range(depth - 1, 0, -1):
        below = level(k, below)
    below = below.times(_half_root_pi(bits), bits).scaled(mpz(2), mpz(1), bits)
    weight = via_mpfr.exp(x.times(x, 2 * x.high.bit_length()).negated(), bits)
    return weight.times(below.reciprocal(bits), bits)


def _lower_end(x: Enclosure) -> Enclosure:
    return x._replace(high=x.low)


def _root(shortfall: Callable[[Enclosure, int], Enclosure], x: Enclosure, bits: int) -> Enclosure:
    """Where erf reaches a target, given the target less erf(x), by Newton's method from x.

    With a step d for which |d|(|x| + 1) <= 1/8, the root is within 8d²(|x| + 1) of x + d.
    """
    precision = _FIRST_NEWTON_BITS
    for _ in range(bits.bit_length() + 8):
        precision, size = min(precision, bits + 4), max(x.magnitude, 0) + 1  # |x| + 1 <= 2^size
        x = _lower_end(x.rounded(precision + 2 * size))
        square = x.times(x, 2 * x.high.bit_length())
        flatness = via_mpfr.exp(square, precision).times(_half_root_pi(precision), precision)
        step = shortfall(x, precision).times(flatness, precision)
        if step.magnitude + size > -3:
            raise Imprecise
        error = within(2 * step.magnitude + size + 3)
        x = total([x, step, error], precision + 2 * size)
        if precision > bits and (error.exponent < x.magnitude - bits or step.low <= 0 <= step.high):
            break
        precision *= 2
    return x


def _normal_quantile(q: Enclosure) -> Enclosure:
    """A first guess at erfcinv(q), in doubles."""
    from statistics import NormalDist

    near = enclosed_double(_lower_end(q)) or 1.0
    return enclose_fraction(mpq(NormalDist(0, 0.5**0.5).inv_cdf(near / 2)), 56).negated()


def erfinv(y: Enclosure, bits: int) -> Enclosure:
    """For |y| <= 3/4."""
    guess = y.times(_half_root_pi(bits), bits)
    if y.magnitude < -bits:
        return total([guess, within(3 * y.magnitude)], bits)  # |erfinv(y) - y√π/2| <= |y|³
    if y.magnitude > 0:
        raise Imprecise
    if y.magnitude > -18:
        guess = _normal_quantile(total([ONE, y.negated()], 64))
    return _root(lambda x, work: total([y, erf(x, work).negated()], work), guess, bits)


def erfcinv(q: Enclosure, bits: int) -> Enclosure:
    """For 0 < q <= 3/4, however small."""
    if q.low <= 0 or q.magnitude > 0 or not q.is_tight(4):
        raise Imprecise
    if q.magnitude > -1000:
        guess = _normal_quantile(q)
    else:
        # x² is near L - log(πL)/2, for L = -log q.
        work = 64 + q.magnitude.bit_length()
        depth = via_mpfr.log(q, work).negated()
        excess = via_mpfr.log(depth.times(via_mpfr.pi(work), work), work)
        guess = total([depth, excess.scaled(mpz(-1), mpz(2), work)], work).square_root(work)
    return _root(lambda x, work: total([erfc(x, work), q.negated()], work), guess, bits)
