"""Series summed term by term in integers: the quickest way to a modest precision.

Each step floors a term. The later terms pass that loss on in proportion, so where no tail is more
than K times its first term, a floor costs the sum under K units.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from gmpy2 import mpq, mpz

from exactstat.arith.enclosure import Enclosure
from exactstat.arith.hypergeometric import Ratio, Steps, enclose_sum, height
from exactstat.arith.limits import current_limits

# Above this precision, binary splitting is the quicker, unless z is as long as the answer.
_MOST_BITS = 6000
_LONG = 400
_LONGEST_HEAD, _LARGEST_TAIL = 2000, 256
_ONE = mpq(1)


def is_short(numbers: Iterable[mpq], bits: int) -> bool:
    """Whether a step with these parameters is cheap enough to take with no prediction of cost."""
    return sum(map(height, numbers)) < 16 * bits + 2000


def sum_in_fixed_point(steps: Steps, tail_factor: int, most: int, bits: int) -> Enclosure | None:
    """Sum positive terms, or give None if they are not negligible within `most` steps.

    From t_1 on, no tail may exceed `tail_factor` times its first term. That bounds the terms
    left out, too.
    """
    stop_bits = most.bit_length()
    error_bits = tail_factor.bit_length() + stop_bits + 1
    stop = mpz(1) << stop_bits
    partial_sum = term = mpz(1) << bits + error_bits
    for p, q in islice(steps, most):
        term = term * p // q
        partial_sum += term
        if term < stop:
            return Enclosure(partial_sum, partial_sum + (1 << error_bits), -bits - error_bits)
    return None


def _geometric_from(ratio: Ratio) -> tuple[int, int] | None:
    """An early n after which the terms fall geometrically, and a whole tail factor there."""
    n = max(1 - int(min(ratio.lower, default=_ONE)), 2)
    while n < _LONGEST_HEAD:
        if (factor := ratio.geometric_tail(n)) is not None and factor < _LARGEST_TAIL:
            return n, int(factor) + 2
        n = 3 * n + 2
    return None


def sum_geometric(ratio: Ratio, bits: int) -> Enclosure | None:
    """A whole series with terms of any sign, or None unless they soon fall geometrically.

    Until they do, the error of each term is carried along with it.
    """
    z, shift = ratio.z.numerator, ratio.z.denominator.bit_length() - 1
    # A long binary z is applied by a shift, which spares a long division.
    is_apart = shift > _LONG and ratio.z.denominator == 1 << shift and abs(ratio.z) < 1
    if bits > _MOST_BITS and not is_apart:
        return None
    if not is_short((*ratio.upper, *ratio.lower, ratio.z), bits):
        return None
    if (found := _geometric_from(ratio)) is None:
        return None
    head, tail_factor = found
    most = 4 * (tail_factor * (bits + 64) + head)
    if most * (1 + bits // 1000) > current_limits().terms:
        return None
    stop_bits = most.bit_length()
    point = bits + tail_factor.bit_length() + stop_bits + 6
    partial_sum = size = term = mpz(1) << point
    steps, error, errors = (ratio._replace(z=_ONE) if is_apart else ratio).steps(), mpz(0), mpz(0)
    for p, q in islice(steps, head):
        if is_apart:
            p, q = p * z, q << shift
        term, error = term * p // q, abs(error * p // q) + 2
        partial_sum, size, errors = partial_sum + term, size + abs(term), errors + error
    # Under 2^stop_bits more steps lose under 2 units each, and the last term is below that size.
    errors += tail_factor * (error + (3 << stop_bits))
    if errors << bits > size:
        return None  # the terms dipped and rose again, so their errors grew
    for p, q in islice(steps, most):
        term = term * p // q * z >> shift if is_apart else term * p // q
        partial_sum += term
        if term.bit_length() <= stop_bits:
            return Enclosure(partial_sum - errors, partial_sum + errors, -point)
    return None


def enclose_series(ratio: Ratio, bits: int) -> Enclosure:
    """A whole series, by the quicker of the two ways."""
    return sum_geometric(ratio, bits) or enclose_sum(ratio, None, bits)
