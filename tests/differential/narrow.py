"""Laws with huge shapes, against Arb's quadrature of the density and its sums of masses."""

from fractions import Fraction

from flint import acb, acb_poly, arb, ctx

import exactstat as xs
from tests.reference import ball

BITS = 260


def _mass_beyond(factors, drift, side, bits):
    """∫ g(w) dw from 0 outward on that side, for a log-concave g = e^(drift·w) Π (1 + pw)^a.

    In balls the large terms of log g would not cancel, so it is a polynomial and a bounded rest.
    """
    slope = -side * (drift + sum(a * p for a, p in factors))
    curvature = sum(a * p * p for a, p in factors)
    fall = 0.85 * bits + 10
    length = (2 * fall / (slope + (slope**2 + 2 * curvature * fall).sqrt())).mid()
    factors = [(a, side * p * length) for a, p in factors]
    widest = max(abs(p).upper() for _, p in factors)
    assert widest < 0.2
    weight = sum(a for a, _ in factors)
    degree = int(float((bits + weight.log() * 1.5) * 0.7 / -(2 * widest).log())) + 3
    later = [-sum(a * (-p) ** k for a, p in factors) / k for k in range(2, degree)]
    exponent = acb_poly([0, -slope * length, *later])

    def density(w, _):
        if not (size := (abs(w) * widest).upper()) < 0.5:
            return acb("nan")
        rest = arb(0, (2 * weight * size**degree).upper())
        return (exponent(w) + acb(rest, rest)).exp()

    within = acb.integral(density, 0, 1, rel_tol=arb(2) ** -bits, abs_tol=arb(2) ** -bits).real
    end = density(acb(1), False).real
    assert end < 0.3
    return length * (within + arb(0, end.upper()))


def tails(shapes, x, bits=BITS):
    """P(X <= x) and P(X > x), for a Gamma law of one shape or a Beta law of two."""
    size = sum(shapes) + 1 / min(x, abs(1 - x))
    with ctx.workprec(bits + 80 + 2 * int(size).bit_length()):
        a, u = ball(shapes[0]), ball(x)
        if len(shapes) == 1:
            factors, drift, side = [(a - 1, 1 / u)], -1, 1 if x > shapes[0] else -1
            log_density = (a - 1) * u.log() - u - a.lgamma()
        else:
            b, v = ball(shapes[1]), ball(1 - x)
            factors, drift = [(a - 1, 1 / u), (b - 1, -1 / v)], 0
            side = 1 if x * sum(shapes) > shapes[0] else -1
            log_density = (a - 1) * u.log() + (b - 1) * v.log()
            log_density += (a + b).lgamma() - a.lgamma() - b.lgamma()
        outer = log_density.exp() * _mass_beyond(factors, drift, side, bits)
        return (outer, 1 - outer)[::-side]


def point(shapes, z):
    """About z standard deviations from the mean."""
    if len(shapes) == 1:
        return shapes[0] + Fraction(z * float(shapes[0]) ** 0.5)
    mean = Fraction(shapes[0]) / sum(shapes)
    return mean + Fraction(z * float(mean * (1 - mean) / sum(shapes)) ** 0.5)


def law_of(shapes):
    return (xs.Gamma if len(shapes) == 1 else xs.Beta)(*shapes)


def less_by_masses(*shapes, bits=BITS):
    """P(U < V) as a hypergeometric tail with real counts, whose ratios fall, for αδ >= βγ."""
    with ctx.workprec(bits + 150):
        a, b, c, d = map(ball, shapes)
        above = [a + b, c + d, a + c, b + d]
        below = [a + 1, b, c, d + 1, a + b + c + d - 1]
        first = (sum(x.lgamma() for x in above) - sum(x.lgamma() for x in below)).exp()
        total, term, n, small = arb(0), arb(1), 0, arb(2) ** -bits
        while term > small:
            total, n = total + term, n + 1
            term *= (ratio := (b - n) * (c - n) / ((a + n) * (d + n)))
        return first * (total + arb(0, (term / (1 - ratio)).upper()))


def _shape(rng, low, high):
    return Fraction(int(10 ** rng.uniform(low, high)) * 7 + rng.randrange(7), 7)


def _score(rng):
    return rng.choice([-1, 1]) * 10 ** rng.uniform(-3, 2.7)


def huge_shapes(rng):
    shapes = [_shape(rng, 6, rng.choice([8, 22])) for _ in range(rng.choice([1, 2]))]
    law, x = law_of(shapes), point(shapes, _score(rng))
    x = Fraction(f"{float(x):.17g}") if x < 0.9 and rng.random() < 0.5 else x
    lower, upper = tails(shapes, x)
    yield (law, "cdf", x), law.cdf(x), lower
    yield (law, "sf", x), law.sf(x), upper
    yield (law, "logsf", x), law.logsf(x), (-lower).log1p() if lower < 0.5 else upper.log()
    q = Fraction(1, int(10 ** rng.uniform(0.4, 200)) + 1)
    low, high = (Fraction(*map(int, end.as_integer_ratio())) for end in law.ppf(q).bounds(45))
    assert tails(shapes, low)[0] < ball(q) < tails(shapes, high)[0], (law, q)


def huge_comparisons(rng):
    """One shape is at most 10⁶, which keeps Arb's sum short."""
    beta, gamma, alpha = _shape(rng, 4, 6), _shape(rng, 5, 20), _shape(rng, 5, 20)
    if alpha > 10**4 * gamma:
        alpha, gamma = gamma, alpha
    balanced = beta * gamma / alpha
    spread = float(1 / alpha + 1 / beta + 1 / gamma + 1 / balanced) ** 0.5
    delta = int(balanced * Fraction(1 + abs(_score(rng)) * spread)) + Fraction(4, 3)
    first, second = xs.Beta(alpha, beta), xs.Beta(gamma, delta)
    truth = less_by_masses(alpha, beta, gamma, delta)
    yield (first, second), xs.prob_less(first, second), truth
    yield (second, first), xs.prob_less(second, first), 1 - truth
