"""The description of a hypergeometric sum, and the choice among the ways to enclose it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.arith.enclosures.hypergeometric import (
    Ratio,
    Steps,
    TailFactor,
    enclose_sum,
    height,
    split,
)
from exactstat.arith.limits import current_limits

SHORT_SUM = 24
# Above this precision, binary splitting is quicker than fixed point.
_MOST_BITS = 6000
# Fixed point takes no more steps than these without a prediction of cost.
_MOST_STEPS, _MOST_STEPS_ON_SPEC = 10**6, 5000
_LARGEST_TAIL = 10**5


def is_short(numbers: Iterable[mpq], bits: int) -> bool:
    """Whether a step with these parameters is cheap enough to take with no prediction of cost."""
    return sum(map(height, numbers)) < 16 * bits + 2000


class Bound(NamedTuple):
    """The terms are positive, and no tail after t_head exceeds `factor` times its first term.

    With `steps`, that is known for so many steps only, and the sum is of no use unless its terms
    are negligible by then.
    """

    factor: int
    head: int = 0
    steps: int | None = None


class HypergeometricSum(NamedTuple):
    """Σ t_n over n < terms, or over all n, where t_0 = 1.

    The steps t_{n+1}/t_n are those of one ratio, or of two that take turns. With a `remainder`,
    the sum stands for the quantity that its terms are an expansion of: see `enclose_sum`.
    """

    ratios: tuple[Ratio, ...]
    terms: Any = None
    bound: Bound | None = None
    remainder: TailFactor | None = None

    def steps(self) -> Steps:
        if len(self.ratios) == 1:
            return self.ratios[0].steps()
        return chain.from_iterable(zip(*[ratio.steps() for ratio in self.ratios], strict=False))

    def parts(self) -> list[tuple[Any, Ratio]]:
        """The sum as sums of one ratio each, with their first terms: the even and the odd terms."""
        if len(self.ratios) == 1:
            return [(mpq(1), self.ratios[0])]
        first, second = self.ratios
        return [(mpq(1), first.times(second)), (first.at(0), first.shifted(1).times(second))]

    def enclose(self, bits: int) -> Enclosure:
        """For one ratio."""
        (ratio,), terms = self.ratios, self.terms and int(self.terms)
        return self.enclose_quickly(bits) or enclose_sum(ratio, terms, bits, self.remainder)

    def enclose_quickly(self, bits: int) -> Enclosure | None:
        """A short sum exactly, or positive terms in fixed point. None for any other."""
        if self.remainder or bits > _MOST_BITS:
            return None
        if self.terms is not None and self.terms <= SHORT_SUM:
            _, below, partial_sum = split(self.steps(), int(self.terms) - 1)
            return ONE.scaled(below + partial_sum, below, bits)
        if self.terms is not None or (bound := self.bound or self._geometric_bound(bits)) is None:
            return None
        steps, most = self.steps(), min(current_limits().terms, _MOST_STEPS)
        most = most if bound.steps is None else min(most, bound.steps)
        if not bound.head:
            return sum_in_fixed_point(steps, bound.factor, most, bits)
        last, below, partial_sum = split(steps, bound.head)
        rest = sum_in_fixed_point(steps, bound.factor, most, bits)
        head = ONE.scaled(below + partial_sum - last, below, bits)
        return rest and total([head, rest.scaled(last, below, bits)], bits)

    def _geometric_bound(self, bits: int) -> Bound | None:
        """For positive terms that fall from the start, and soon enough to be worth a try."""
        if len(self.ratios) > 1:
            return None
        upper, lower, z = ratio = self.ratios[0]
        most = _MOST_STEPS_ON_SPEC + 16 * bits
        if min([z, *upper, *lower]) <= 0 or not is_short((z, *upper, *lower), bits):
            return None
        if len(upper) >= len(lower) and (1 - z) * most < 4 * bits:
            return None
        # This factor leaves out the first term of a tail, which adds 1, and `int` rounds down.
        factor = ratio.geometric_tail(1)
        return Bound(int(factor) + 2, 0, most) if factor and factor < _LARGEST_TAIL else None


def sum_in_fixed_point(steps: Steps, tail_factor: int, most: int, bits: int) -> Enclosure | None:
    """Sum positive terms in integers, or give None if they are not negligible within `most` steps.

    From t_1 on, no tail may exceed K = `tail_factor` times its first term. Each step floors a
    term, and the later terms pass that loss on in proportion, so it costs the sum under K units.
    There are under 2^s steps, and the sum stops at a term below 2^s: in all, under 2K·2^s units.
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
