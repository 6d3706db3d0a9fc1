"""The references that no family or record gives. Each argument is an `mpq`, or a tuple of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.reading.columns import same_length
from exactstat.arith.reading.domains import POSITIVE, read_int
from exactstat.arith.reading.numbers import read_text, refusal
from exactstat.arith.tree.functions import beta_function, floor
from exactstat.beta.shapes import Shapes
from exactstat.distributions.comparisons import prob_best, prob_less
from exactstat.distributions.families.beta import Beta
from exactstat.mnb.waiting import WaitingTimes
from exactstat.special.record import FUNCTIONS


def less(alpha1: mpq, beta1: mpq, alpha2: mpq, beta2: mpq) -> Any:
    return prob_less(Beta(alpha1, beta1), Beta(alpha2, beta2))


def many_less(*shapes: Any) -> Any:
    from exactstat.beta.arrays import order_tails

    return order_tails(Shapes(*shapes)).side(upper=False)


def log_betas(a: Any, b: Any) -> Any:
    return cast(Any, FUNCTIONS["beta"].estimate(a, b)).logarithm()


def log_beta(a: mpq, b: mpq) -> Any:
    return beta_function(POSITIVE.check("a", a), POSITIVE.check("b", b)).log()


def best(alphas: Sequence[mpq], betas: Sequence[mpq]) -> Any:
    same_length(alphas=alphas, betas=betas)
    return prob_best(list(map(Beta, alphas, betas)))


def mixing_moment(values: Sequence[mpq], r: mpq, t: mpq, as_printed: bool = False) -> Any:
    return _waits(values, r).mixing_moment(t, as_printed)


def _waits(values: Sequence[mpq], r: mpq | int = 1) -> WaitingTimes:
    return WaitingTimes([read_int("values", y) for y in values], r)


def mixing_moment_terms(values: Sequence[mpq], r: mpq, t: mpq) -> list[mpq]:
    """The terms of λ̂_t, one for each distinct observation."""
    return [
        mpq((-1) ** k * count * choose(int(t - r), k), len(values) * choose(k + int(r) - 1, k))
        for k, count in Counter([int(y - r) for y in values if y <= t]).items()
    ]


def mixing_cdf(values: Sequence[mpq], theta: mpq, order: mpq, as_printed: bool = False) -> Any:
    decimal = read_text(repr(float(theta)))
    assert isinstance(decimal, mpq)
    if floor(order * theta) != floor(order * decimal):
        raise refusal("theta", decimal, "is on a step, and its double is on the other side")
    return _waits(values).mixing_cdf(theta, order, as_printed)
