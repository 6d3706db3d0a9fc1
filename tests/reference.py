"""Expected values by routes that share no code with exactstat: Arb, and plain fractions."""

import math
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from math import comb, factorial

import numpy as np
from flint import arb, arb_poly, ctx, fmpq


def fraction(x):
    if hasattr(x, "numerator"):
        return Fraction(int(x.numerator), int(x.denominator))
    return Fraction(x)


def ball(x):
    """A rational number in Arb, at the working precision."""
    x = fraction(x)
    return arb(fmpq(x.numerator, x.denominator))


def ends(enclosure):
    low, high, exponent = enclosure
    return arb((int(low), exponent)), arb((int(high), exponent))


def assert_encloses(enclosure, truth, bits=None):
    """The truth is far narrower than our enclosure, so it must not lie outside."""
    low, high = ends(enclosure)
    assert truth.is_finite()
    assert not truth < low and not truth > high, (low, truth, high)
    assert low == high or truth.rad() * 2**10 <= high - low, "the reference is too wide to tell"
    if bits is not None:
        assert high - low <= abs(truth).upper() * arb(2) ** -bits


def assert_holds(x, truths):
    """Each truth lies in its entry of a double-double ball."""
    entries = zip(*(part.tolist() for part in np.broadcast_arrays(*x)), truths, strict=True)
    for high, low, error, exponent, truth in entries:
        # A ball leaves the rounding of its own bound to the last step.
        reach = error * (1 + 2.0**-40) + abs(arb(high)) * 2.0**-350
        assert abs(truth * arb(2) ** -exponent - high - low) <= reach


def middle(truth):
    """The midpoint of a ball, as a fraction."""
    mantissa, exponent = truth.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(x, digits):
    """A Fraction or an Arb ball, as a Decimal of that many digits."""
    if isinstance(x, arb):
        assert x.rel_accuracy_bits() > 3.33 * digits + 20, "the reference is too wide to tell"
        x = Decimal(x.str(digits + 15, radius=False, more=True))
        return Context(digits, ROUND_HALF_EVEN, Emin=-(10**17), Emax=10**17).plus(x)
    context = Context(digits, ROUND_HALF_EVEN, Emin=-(10**17), Emax=10**17)
    return context.divide(Decimal(x.numerator), Decimal(x.denominator))


def assert_digits(value, truth, digits=30):
    assert Decimal(value.digits(digits)) == rounded(truth, digits)


def nearest_double(truth):
    if isinstance(truth, arb):
        if abs(truth) < arb(2) ** -1100:
            return 0.0
        assert truth.rel_accuracy_bits() > 100, "the reference is too wide to tell"
        if abs(truth) > arb(2) ** 1024:
            return math.inf if truth > 0 else -math.inf
        truth = middle(truth)
    return truth.numerator / truth.denominator


def cdf_ball(a, b, x):
    return ball(x).beta_lower(ball(a), ball(b), regularized=True)


def beta_fraction(p, q):
    return Fraction(factorial(p - 1) * factorial(q - 1), factorial(p + q - 1))


def kinv_fraction(a, b, c, d):
    """For whole exponents: expand (1 - u)^b, and integrate term by term."""
    return sum(
        Fraction((-1) ** j * comb(b, j), a + j + 1) * beta_fraction(a + j + c + 2, d + 1)
        for j in range(b + 1)
    )


def _below_half(a, b, c, d, terms):
    """The integrals of the u part, and of both parts in order, below 1/2, by Taylor series."""

    def binomial_series(exponent):
        coefficients = [arb(1)]
        for n in range(terms - 1):
            coefficients.append(coefficients[-1] * (n - exponent) / (n + 1))
        return coefficients

    half = arb(1) / 2
    inner = arb_poly([x / (a + n + 1) for n, x in enumerate(binomial_series(b))])
    product = (inner * arb_poly(binomial_series(d))).coeffs()[:terms]
    outer = arb_poly([x / (a + c + n + 2) for n, x in enumerate(product)])
    return inner(half) * half ** (a + 1), outer(half) * half ** (a + c + 2)


def kinv_ball(*exponents, bits=200):
    """For any exponents of modest size, split at 1/2. The terms left out are below 2^-bits."""
    exponents = [x if callable(x) else fraction(x) for x in exponents]
    size = int(sum(10 if callable(x) else abs(x) for x in exponents))
    terms = bits + 6 * size + 100
    with ctx.workprec(2 * terms + 200):
        a, b, c, d = (x() if callable(x) else ball(x) for x in exponents)
        u_below, both_below = _below_half(a, b, c, d, terms)
        v_above, both_above = _below_half(d, c, b, a, terms)
        return both_below + u_below * v_above + both_above


def beta_ball(p, q):
    return (p.lgamma() + q.lgamma() - (p + q).lgamma()).exp()


def bnb_pmf_ball(k, r, alpha, beta):
    """P(k failures) under Beta mixing."""
    k, r, alpha, beta = map(ball, (k, r, alpha, beta))
    coefficient = ((r + k).lgamma() - r.lgamma() - (k + 1).lgamma()).exp()
    return coefficient * beta_ball(alpha + r, beta + k) / beta_ball(alpha, beta)


def nb_pmf_ball(k, r, p):
    k, r, q, p = map(ball, (k, r, 1 - fraction(p), p))
    return ((r + k).lgamma() - r.lgamma() - (k + 1).lgamma()).exp() * p**r * q**k


def rising(x, n):
    result = Fraction(1)
    for i in range(n):
        result *= x + i
    return result


def bnb_pmf_fraction(k, r, alpha, beta):
    """P(k failures) for a whole r."""
    return comb(k + r - 1, k) * rising(alpha, r) * rising(beta, k) / rising(alpha + beta, r + k)
