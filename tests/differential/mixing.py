"""The families for other mixing laws, the sampling theory, likelihoods and distances."""

import math
from fractions import Fraction
from itertools import pairwise
from math import comb

import sympy
from flint import arb, ctx, fmpq, fmpq_poly, fmpz_poly
from sympy.abc import u

import exactstat as xs
from tests.differential.draws import chance, positive
from tests.mnb.test_waiting import feller_by_differences
from tests.reference import ball, bnb_pmf_ball, bnb_pmf_fraction, fraction, nb_pmf_ball, rising

U = fmpq_poly([0, 1])


def _rational(x):
    return fmpq(x.numerator, x.denominator)


def _over(polynomial, low, high):
    primitive = polynomial.integral()
    return fraction(primitive(_rational(high)) - primitive(_rational(low)))


def _probabilities(rng, d, r, joint, top):
    """Exact probabilities of the trials, from the joint moments."""
    ys = [r + int(2 ** rng.uniform(0, top)) - 1 for _ in range(3)]
    for y, value in zip(ys, d.pmf(ys), strict=True):
        sf = sum(comb(y, j) * joint(j, y - j) for j in range(r))
        yield (d, "pmf", y), value, comb(y - 1, r - 1) * joint(r, y - r)
        yield (d, "cdf", y), d.cdf(y), 1 - sf
        yield (d, "logsf", y), d.logsf(y), ball(sf).log()


def densities(rng):
    edge, r = chance(rng), rng.randint(1, 4)
    spans = [(Fraction(0), edge), (edge, Fraction(1))]
    terms = [(c, rng.randint(0, 5), rng.randint(0, 5)) for c in rng.sample([0, 1, 2, 10**9], 2)]

    def integral(j, k, up_to=Fraction(1)):
        return sum(
            c * _over(U ** (p + j) * (1 - U) ** (q + k), min(low, up_to), min(high, up_to))
            for (c, p, q), (low, high) in zip(terms, spans, strict=True)
        )

    mass = integral(0, 0)
    left, right = (sympy.Rational(c / mass) * u**p * (1 - u) ** q for c, p, q in terms)
    law = xs.Density(sympy.Piecewise((left, u < sympy.Rational(edge)), (right, True)), u)
    theta = chance(rng)
    yield (law, theta), law.cdf(theta), integral(0, 0, theta) / mass
    yield from _probabilities(rng, xs.MNB(r, law), r, lambda j, k: integral(j, k) / mass, 6)


def _beta_joint(a, b):
    return lambda j, k: rising(a, j) * rising(b, k) / rising(a + b, j + k)


def moment_laws(rng):
    r, joint = rng.randint(1, 4), _beta_joint(positive(rng), positive(rng))
    moments = [joint(k, 0) for k in range(r + 33)]
    law = xs.Moments(rng.choice([moments, lambda k: moments[k]]))
    yield from _probabilities(rng, xs.MNB(r, law), r, joint, 5)


def theory(rng):
    r, shapes = rng.randint(1, 4), (positive(rng), positive(rng))
    joint, (s, t) = _beta_joint(*shapes), (r + rng.randint(0, 20) for _ in "st")
    second = sum(
        Fraction(comb(s - r, k) * comb(t - r, k), comb(k + r - 1, k)) * joint(r, k)
        for k in range(min(s, t) - r + 1)
    )
    covariance = xs.MNB(r, xs.Beta(*shapes)).sampling_cov(s, t)
    yield (r, shapes, s, t), covariance, second - joint(s, 0) * joint(t, 0)

    d, m, theta = xs.MNB(1, xs.Beta(*shapes)), rng.randint(1, 8), Fraction(rng.randint(0, 9), 10)
    masses = [bnb_pmf_fraction(k, 1, *shapes) for k in range(m)]
    masses.append(1 - sum(masses))
    # What one wait with k failures gives as its estimate of F.
    estimates = [
        feller_by_differences(lambda n, k=k: (-1) ** k * comb(n - 1, k) if n else 1, theta, m)
        for k in range(m + 1)
    ]
    mean, square = (sum(h**n * p for h, p in zip(estimates, masses, strict=True)) for n in (1, 2))
    yield (shapes, theta, m), d.feller_cdf(theta, m), mean
    yield (shapes, theta, m, "var"), d.feller_var(theta, m), square - mean**2


def _mass(law, r, k):
    """P(k failures), under a Beta law or atoms."""
    if isinstance(law, xs.Beta):
        return bnb_pmf_ball(k, r, law.alpha, law.beta)
    atoms = zip(law.atoms, law.weights, strict=True) if hasattr(law, "atoms") else [(law.p, 1)]
    return sum(ball(weight) * nb_pmf_ball(k, r, p) for p, weight in atoms if p)


def likelihoods(rng):
    r, top = rng.randint(1, 3), rng.choice([3, 8, 40])
    rows = [(int(2 ** rng.uniform(0, top)) - 1, True) for _ in range(rng.randint(2, 8))]
    rows += [(rng.randint(0, 6), False) for _ in range(rng.randint(0, 2))]
    counts = [int(2 ** rng.uniform(0, rng.choice([2, 16]))) for _ in rows]
    w = xs.WaitingTimes([k + r for k, _ in rows], r, counts, [seen for _, seen in rows])
    for fit in (w.npmle(), w.fit_beta()):
        chances = [
            _mass(fit.mixing, r, k)
            if seen
            else 1 - sum(_mass(fit.mixing, r, n) for n in range(k + 1))
            for k, seen in rows
        ]
        truth = sum(count * p.log() for count, p in zip(counts, chances, strict=True))
        yield (r, rows, counts), fit.loglik, truth


def hellinger(rng):
    """One tail is light, so that the terms left out of the plain sum are below 2^-230."""
    light = xs.Discrete({Fraction(rng.randint(50, 99), 100): positive(rng) for _ in "ab"})
    other = rng.choice([xs.Beta(positive(rng, -20, 20), positive(rng)), xs.PointMass(chance(rng))])
    laws = [(positive(rng, -10, 2), law) for law in (light, other)]
    with ctx.workprec(400):
        terms = [math.prod(_mass(law, r, k) for r, law in laws).sqrt() for k in range(520)]
    value = xs.hellinger(*[xs.MNB(r, law, "failures") for r, law in laws])
    yield laws, value, (1 - sum(terms) + arb(0, 2.0**-230)).sqrt()


def wasserstein(rng):
    """The two distribution functions are polynomials, whose crossings Arb isolates."""
    shapes = [(rng.randint(1, 9), rng.randint(1, 9)) for _ in range(3)]
    first, second, third = ((U ** (a - 1) * (1 - U) ** (b - 1)).integral() for a, b in shapes)
    share = Fraction(rng.randint(1, 9), 9)
    gap = first / first(1) * _rational(share) + second / second(1) * _rational(1 - share)
    gap -= third / third(1)
    if gap == 0:
        return
    roots = [z.real for z, _ in fmpz_poly(gap.numer()).complex_roots() if z.imag == 0]
    ends = [arb(0), *[x for x in roots if 0 < x < 1], arb(1)]
    areas = [sum(ball(c) * x**n for n, c in enumerate(gap.integral().coeffs()) if c) for x in ends]
    laws = [xs.Beta(*law) for law in shapes]
    mixture = xs.Mixture([(share, laws[0]), (1 - share, laws[1])]) if share < 1 else laws[0]
    truth = sum(abs(b - a) for a, b in pairwise(areas))
    yield (shapes, share), xs.wasserstein(mixture, laws[2]), truth
