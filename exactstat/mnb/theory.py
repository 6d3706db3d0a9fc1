"""The sampling theory of λ̂ and F̂, for a known law."""

from __future__ import annotations

from functools import partial

from gmpy2 import mpq

from exactstat.arith.limits import check_terms
from exactstat.arith.tree.conditions import all_of, cases, greater
from exactstat.arith.tree.functions import Real, add_all, binomial, is_symbolic, plain, series
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.mnb.failures import Failures
from exactstat.mnb.weights import feller_weights

_ZERO = mpq(0)


def sampling_cov(x: Failures, s: Real, t: Real) -> Real:
    """C_st = Σ c_{s,y} c_{t,y} π_y - λ_s λ_t."""
    if any(not is_symbolic(order) and not order for order in (s, t)):
        return _ZERO
    r = x._r
    # The terms past the smaller order are 0, so a formula may sum to either.
    last = t if is_symbolic(s) else s if is_symbolic(t) else min(s, t)

    def term(part: Failures, k: Real) -> Value:
        return binomial(s - r, k) * binomial(t - r, k) / binomial(k + r - 1, k) ** 2 * part._mass(k)

    def second_moment(part: Failures) -> Value:
        count = plain(last - r + 1)
        step = part._law._step_ratio(r) if isinstance(r, mpq) and not is_symbolic(s, t) else None
        if step is None:
            return summation(partial(term, part), count)
        # The ratio of the terms is (r - s + k)(r - t + k)/((r + k)(1 + k)) times the law's step.
        upper, lower = [r - s, r - t, *step.upper], [r, 1, *step.lower]
        return part._mass(_ZERO) * series(upper, lower, step.z, count)

    second = add_all(weight * second_moment(part) for weight, part in x._parts or [(mpq(1), x)])
    covariance = second - x._law._expectation(s, _ZERO) * x._law._expectation(t, _ZERO)
    return cases((covariance, all_of([greater(s, 0), greater(t, 0)])), (0, True))


def feller_cdf(x: Failures, k: int, m: int, *, as_printed: bool) -> Real:
    """F_m: the chance of at most k successes in m trials, so that success k + 1 comes later."""
    whole = Failures(mpq(k + 1), x._law)._tail(mpq(m - k - 1), True) if k < m else mpq(1)
    return whole - x._tail(mpq(m - 1), True) if as_printed else whole


def feller_var(x: Failures, k: int, m: int, *, as_printed: bool) -> Real:
    """V_m = E[h(Y)²] - F_m²."""
    check_terms(100 * m, 2 * m, "this variance")
    *weights, beyond = feller_weights(range(1, m + 2), k, m, as_printed=as_printed)
    table = None if x._symbolic else x._mass_table(range(m))
    exact = table.known_rationals(m) if table else None
    terms = [h**2 * (exact[i] if exact else x._mass(mpq(i))) for i, h in enumerate(weights) if h]
    mean = feller_cdf(x, k, m, as_printed=as_printed)
    return add_all([*terms, mpq(beyond) * x._tail(mpq(m - 1), True), -(mean * mean)])
