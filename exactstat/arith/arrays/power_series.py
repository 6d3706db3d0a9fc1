"""A power series with positive terms, at many arguments."""

from __future__ import annotations

import numpy as np
from gmpy2 import mpq

from exactstat.arith.arrays.ball import (
    ROUNDING,
    Ball,
    renormalised,
    two_product_error,
    two_sum_error,
)
from exactstat.arith.arrays.terms import all_terms
from exactstat.arith.enclosures.enclosure import ONE
from exactstat.arith.enclosures.hypergeometric import Ratio

_MOST_TERMS = 8000
_BITS = 74


def sum_power_series(upper: tuple[mpq, ...], lower: tuple[mpq, ...], x: Ball) -> Ball | None:
    """Σ x^n Π(upper)_n / Π(lower)_n, for x > 0 at which the terms fall; None if they are slow.

    The relative error of x must be below 2^-41. Then x = top·y with y <= 1, so the terms at `top`
    bound those at every x. The sum is at least 1. Its errors, with u = 2^-53, are:

    - The tail after N terms, and the errors of the N terms. The tail is doubled for its rounding.
    - Horner's rule takes the N - m last terms in plain doubles. A step rounds twice and drops the
      low parts of y and of its term, so they are off by under 4Nu of their sum.
    - It takes the first m with every rounding recovered. What is recovered is under 4mu of the
      sum, and each of the m steps rounds that under 8 times: in all, under 64u² m².
    - A relative error ε in y moves y^n by under 2Nε of itself, as Nε is tiny.
    """
    scale = float((1 - 2.0**-40) / x.high.max())
    ratio = Ratio(upper, lower, 1 / mpq(scale))
    size = ratio.predict_terms(_BITS, _MOST_TERMS)
    factor = ratio.tail_factor(size - 1) if size <= _MOST_TERMS else None
    if factor is None or (terms := all_terms(ratio, size, lambda _: ONE)) is None:
        return None
    high, low, error, _ = terms.in_units()
    y, y_low, y_error, _ = x.times(Ball(scale))
    rounding = 2 * size * ROUNDING * np.cumsum(high[::-1])[::-1]
    exact = int(np.count_nonzero(rounding > 2.0**-66))
    total, lost = np.zeros_like(y), np.zeros_like(y)
    for term in high[exact:][::-1].tolist():
        total = total * y + term
    for term, term_low in zip(high[:exact][::-1].tolist(), low[:exact][::-1].tolist(), strict=True):
        product = total * y
        lost = lost * y + (total * y_low + two_product_error(total, y, product) + term_low)
        total = product + term
        lost += two_sum_error(product, term, total)
    left_out = 2 * float(factor) * (high[-1] + error[-1]) + rounding[exact:].max(initial=0)
    relative = 2.0**-100 * exact**2 + 2 * size * y_error / y
    return renormalised(total, lost, left_out + error.sum() + relative * total)
