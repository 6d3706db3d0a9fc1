"""The best of several arms, their losses, and long chains."""

import math
from functools import partial
from itertools import pairwise

import mpmath
import numpy as np
from gmpy2 import mpq
from scipy import integrate, special

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed
from exactstat.beta.orders.laws import normaliser
from exactstat.beta.orders.order import numbered, star
from exactstat.beta.orders.routes import cheapest

TRIALS = 10_000
# The working precision of a double.
BITS = 72
GENERAL = "exactstat's method for any order"


def draw(rng, arms, rate):
    """Posteriors under a uniform prior, with rates a standard error or two apart."""
    error = math.sqrt(TRIALS * rate * (1 - rate))
    hits = rng.sample(
        range(round(TRIALS * rate - 2 * error), round(TRIALS * rate + 2 * error)), arms
    )
    return [(k + 1, TRIALS - k + 1) for k in hits]


def ours(shapes):
    return xs.prob_best([xs.Beta(*law) for law in shapes])


def _range(shapes):
    """From where the leader's distribution function is negligible, to where every density is."""
    means = [a / (a + b) for a, b in shapes]
    error = math.sqrt(max(means) * (1 - max(means)) / TRIALS)
    return max(means) - 9 * error, max(means) + 9 * error


def by_quad(shapes):
    """One `quad` for each arm, over the range that matters, with no frozen distributions."""
    results = []
    for arm, (a, b) in enumerate(shapes):
        alphas, betas = np.array(shapes[:arm] + shapes[arm + 1 :], dtype=float).T.copy()

        def integrand(u, a, b, scale, alphas, betas):
            density = math.exp((a - 1) * math.log(u) + (b - 1) * math.log1p(-u) - scale)
            return density * math.prod(special.betainc(alphas, betas, u).tolist())

        arguments = (a, b, float(special.betaln(a, b)), alphas, betas)
        results.append(
            integrate.quad(integrand, *_range(shapes), arguments, epsabs=0, epsrel=1e-11)[0]
        )
    return results


def by_mpmath(shapes, share):
    """Gauss-Legendre for each arm. To `share` is to keep the values at the nodes between arms."""
    known = {}

    def at(u):
        if not share or u not in known:
            densities = [
                u ** (a - 1) * (1 - u) ** (b - 1) / scale
                for (a, b), scale in zip(shapes, scales, strict=True)
            ]
            # A series of positive terms, where `betainc` would cancel.
            masses = [
                f * u * (1 - u) / a * mpmath.hyp2f1(a + b, 1, a + 1, u)
                for f, (a, b) in zip(densities, shapes, strict=True)
            ]
            product = mpmath.fprod(masses)
            known[u] = [f * product / mass for f, mass in zip(densities, masses, strict=True)]
        return known[u]

    with mpmath.workdps(16):
        scales = [mpmath.beta(a, b) for a, b in shapes]
        return [
            mpmath.quad(lambda u, arm=arm: at(u)[arm], _range(shapes), method="gauss-legendre")
            for arm in range(len(shapes))
        ]


def _against(shapes, rate, peer, name, target, quick):
    mine, _ = timed(lambda: ours(shapes).floats(), quick)
    theirs, answers = timed(partial(peer, shapes), quick)
    digits = min(map(right_digits, answers, ours(shapes).digits(25)))
    assert digits >= 8
    job = f"`prob_best`, {len(shapes)} arms of 10⁴ trials, rates near {rate}, as doubles"
    return Row(job, mine, name, theirs, target, f"the peer gets {digits} digits")


def _over_down_sets(shapes, order):
    """By the method that serves any order."""
    return float(normaliser(shapes) * cheapest(shapes, order, BITS, True).enclose().bounds()[0])


def _long_chain(quick):
    size = 8 if quick else 30
    hits = [round(TRIALS * rate) for rate in np.linspace(0.05, 0.95, size).tolist()]
    shapes = tuple((k + mpq(1, 2), TRIALS - k + mpq(1, 2)) for k in hits)
    links = list(pairwise(range(size)))
    laws = [xs.Beta(*law) for law in shapes]
    mine, found = timed(lambda: float(xs.prob_ordered(laws, links)), quick)
    theirs, chance = timed(lambda: _over_down_sets(shapes, numbered(size, links)), quick)
    assert math.isclose(found, chance, rel_tol=1e-14)
    job = f"`prob_ordered`, a chain of {size} rates from 0.05 to 0.95, of 10⁴ trials"
    return Row(job, mine, GENERAL, theirs, 5)


def _tiny_shapes(rng, quick):
    size = 3 if quick else 8
    shapes = tuple(tuple(mpq(rng.uniform(0.01, 0.03)) for _ in range(2)) for _ in range(size))
    mine, found = timed(lambda: ours(shapes).floats(), quick)
    # The last chance is 1 less the others.
    stars = [star(size, arm) for arm in range(size - 1)]
    theirs, chances = timed(lambda: [_over_down_sets(shapes, order) for order in stars], quick)
    assert np.allclose(found[:-1], chances, rtol=1e-14, atol=0)
    job = f"`prob_best`, {size} arms with shapes near 0.02"
    return Row(job, mine, GENERAL, theirs, 5)


def rows(rng, quick):
    for rate in (0.05,) if quick else (0.05, 0.5):
        for arms in (3,) if quick else (3, 5, 10):
            shapes = draw(rng, arms, rate)
            yield _against(shapes, rate, by_quad, "`scipy.integrate.quad`", 1 / 3, quick)
            for share, name in ((False, "`mpmath.quad`"), (True, "`mpmath.quad`, sharing nodes")):
                yield _against(shapes, rate, partial(by_mpmath, share=share), name, 100, quick)
    many = draw(rng, 30, 0.05)
    thirty, _ = timed(lambda: ours(many).floats(), quick)
    six, _ = timed(lambda: ours(many[:6]).floats(), quick)
    yield Row("`prob_best`, 30 arms of 10⁴ trials", thirty, "exactstat, 6 arms", six, 1 / 30)
    losses, _ = timed(lambda: xs.expected_loss([xs.Beta(*law) for law in many]).floats(), quick)
    yield Row("`expected_loss`, 30 arms of 10⁴ trials", losses, "`prob_best`", thirty)
    yield _long_chain(quick)
    yield _tiny_shapes(rng, quick)
