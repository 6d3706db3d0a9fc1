"""Sinc interpolation and its limbs, against Arb, fractions and the series."""

import math
import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from flint import arb, arb_poly, ctx
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.beta.orders.estimates import logit_betas, pooled
from exactstat.beta.orders.exact import exact_integral
from exactstat.beta.orders.laws import normaliser
from exactstat.beta.orders.order import numbered
from exactstat.beta.orders.sinc import densities, limbs, quadrature
from exactstat.beta.orders.sinc.grid import LIMB, MOST_LIMBS, plan_grid
from exactstat.beta.orders.sinc.trees import chance_of_tree
from exactstat.beta.orders.trapezoid import panels, rule
from tests.beta.test_order_best import best, by_polynomials, by_trapezoids
from tests.reference import assert_digits, assert_encloses, ball

ARMS = [(310, 290), (300, 300), (280, 320)]


@pytest.fixture(autouse=True)
def precise():
    with ctx.workprec(700):
        yield


def exactly(shapes):
    return [(mpq(a), mpq(b)) for a, b in shapes]


def in_units(x):
    """The numbers in the first row of limbs."""
    return [int(sum(map(Fraction, column)) * 2 ** (LIMB * len(x))) for column in x[:, 0].T.tolist()]


def chance(shapes, order):
    return ball(exact_integral(shapes, order) * normaliser(shapes).rational())


def stretched(grid, factor):
    """The same range, in longer steps."""
    step = mpq(round(math.expm1(factor * math.log1p(grid.step)) * 2**12), 2**12)
    return grid._replace(step=step, size=int(grid.size / factor), centre=int(grid.centre / factor))


@pytest.mark.parametrize("n", [4, 11, MOST_LIMBS])
def test_products_and_powers_of_limbs(n):
    rng, bits = random.Random(n), LIMB * n
    # Every limb of the first is as large as a limb can be.
    numbers = [sum((2**19 - 1) << LIMB * k for k in range(n))]
    numbers += [rng.randint(-(2**bits), 2**bits) for _ in range(200)]
    x = limbs.from_integers(numbers, n, bits)
    assert in_units(x) == numbers
    for square, number in zip(in_units(limbs.times(x, x)), numbers, strict=True):
        assert abs(square - Fraction(number**2, 2**bits)) < limbs.product_error(n)
    logs = [-rng.getrandbits(bits + rng.randint(-30, 10)) for _ in range(200)]
    powers = limbs.power_of_two(limbs.from_integers(logs, n + 1, bits + LIMB))
    units = powers * 2.0 ** (LIMB * np.arange(1, n + 1))[:, None, None]
    assert (units % 1 == 0).all() and np.abs(units[1:]).max() < 0.51 * 2**LIMB
    for power, log in zip(in_units(powers), logs, strict=True):
        assert abs(power - 2 ** (arb(log) / 2**bits + bits)) < 2 * n + 12


def test_the_longest_sums_of_limbs_are_exact():
    n, size = MOST_LIMBS, limbs.LONGEST_SUM
    digits = np.random.default_rng(1).integers(2**19 - 99, 2**19, (n, 1, 3 * size + 65))
    both = digits * 2.0 ** (-LIMB * np.arange(1, n + 1))[:, None, None]
    x, kernel = both[:, :, :size], both[:, 0, size:].copy()
    weights = in_units(kernel[:, None])[size + 32 :][:size][::-1]
    levels = sum(
        int(digits[i, 0, :size] @ digits[j, 0, 2 * size + 32 :][:size][::-1])
        << LIMB * (n - 1 - i - j)
        for i in range(n)
        for j in range(n - i)
    )
    (found,) = in_units(limbs.toeplitz_product(x, kernel, 1, size - 1))
    assert abs((found << LIMB) - levels) <= 2**19
    truth = sum(a * b for a, b in zip(in_units(x), weights, strict=True)) >> LIMB * n
    assert abs(found - truth) < size * limbs.product_error(n)


@pytest.mark.parametrize(("n", "stride"), [(4, 1), (4, 2), (11, 2), (MOST_LIMBS, 1)])
def test_the_kernel(n, stride):
    for m, found in enumerate(in_units(densities._kernel(n, stride, 2)[:, None]), -256):
        truth = (arb.pi() * m / stride).si() / arb.pi() + 0.5
        assert abs(found - truth * 2 ** (LIMB * n)) < 2


@pytest.mark.parametrize("law", [(300, 290.1), (20.5, 10**40), (10**15, 3 * 10**15), (7.25, 6)])
@pytest.mark.parametrize("bits", [60, 100])
def test_the_samples_of_a_density(law, bits):
    ((a, b),) = shapes = exactly([law])
    grid = plan_grid(logit_betas(shapes), bits, 0)
    f = densities.Densities.on(shapes, grid)
    odds = [ball(grid.first) * ball(1 + grid.step) ** k for k in range(grid.size)]
    truths, found = [x ** ball(a) / (1 + x) ** ball(a + b) for x in odds], in_units(f.values)
    scale = found[grid.centre] / truths[grid.centre]
    assert all(abs(x - scale * y) < 2 * f.error for x, y in zip(found, truths, strict=True))


@pytest.mark.parametrize(
    ("change", "factor"),
    [
        ({"sinc_bits": 30, "limbs": 6}, 1.6),  # the aliasing is all
        ({"sinc_bits": 200, "limbs": 4}, 0.5),  # the rounding is all
        ({"sinc_bits": 200, "limbs": 7}, 0.5),  # the tails are all
        ({"sinc_bits": 80, "stride": 2}, 0.5),
    ],
)
def test_the_distribution_function_from_samples(change, factor):
    shapes = exactly([(400, 400)])
    grid = stretched(plan_grid(logit_betas(shapes), 72, 20), factor)._replace(**change)
    f = densities.Densities.on(shapes, grid)
    mass, error = f.integrals(f.values, f.error)
    (scale,) = limbs.sums(f.values)
    successes = arb_poly([0] * 400 + [math.comb(799, j) for j in range(400, 800)])
    for k, found in enumerate(in_units(mass)):
        odds = ball(grid.first) * ball(1 + grid.step) ** k
        assert abs(found - scale * successes(odds) / (1 + odds) ** 799) < error


def test_sums_whose_scale_is_far_from_1_are_refused(monkeypatch):
    shapes = exactly(ARMS)
    grid = plan_grid(logit_betas(shapes), 72, 0)
    f = densities.Densities.on(shapes, grid)
    monkeypatch.setattr(densities.Densities, "on", lambda *_: f._replace(values=f.values / 2))
    with pytest.raises(Imprecise):
        quadrature.enclose_best(shapes, grid)


def test_a_grid_that_misses_part_of_a_law_is_refused():
    grid = plan_grid(logit_betas(exactly(ARMS)), 72, 0)
    with pytest.raises(Imprecise):
        quadrature.enclose_best(exactly(ARMS), grid._replace(size=grid.size - 20))


alike = st.tuples(st.integers(30, 90), st.integers(30, 90))


@settings(max_examples=30)
@given(st.lists(alike, min_size=2, max_size=7), st.integers(16, 130))
def test_the_best_arm_holds_the_fraction(shapes, bits):
    grid = plan_grid(logit_betas(exactly(shapes)), bits, 10)
    found = quadrature.enclose_best(exactly(shapes), grid)
    for enclosure, truth in zip(found, by_polynomials(shapes), strict=True):
        assert_encloses(enclosure, ball(truth), bits - 12 if truth > 0.001 else None)


def test_each_error_of_the_best_arm_when_it_is_all():
    shapes, truths = exactly(ARMS), by_polynomials(ARMS)
    fine = plan_grid(logit_betas(shapes), 72, 0)
    for grid in (
        fine._replace(skipped=fine.centre - 10),
        stretched(fine, 2)._replace(sinc_bits=14),
    ):
        for enclosure, truth in zip(quadrature.enclose_best(shapes, grid), truths, strict=True):
            assert_encloses(enclosure, ball(truth))


def test_the_error_of_the_rule_itself():
    # With so many laws the rule needs a far shorter step than any one F does.
    shapes, star = exactly([(400, 400)] * 40), numbered(40, [(i, 0) for i in range(1, 40)])
    laws = logit_betas(shapes)
    grid = plan_grid(laws, 12, 70, laws[0])
    assert_encloses(quadrature.enclose_tree(shapes, star.layers(), grid), arb(1) / 40, 4)


@pytest.mark.parametrize(("arms", "trials", "rate"), [(3, 10**4, 0.05), (24, 10**12, 0.4)])
def test_fifty_digits_agree_with_the_taylor_steps(arms, trials, rate):
    rng, error = random.Random(arms), math.sqrt(trials * rate)
    hits = [trials * rate + rng.uniform(-3, 3) * error for _ in range(arms)]
    shapes, enclosures = by_trapezoids([(k, trials - k) for k in hits], 200)
    for value, enclosure in zip(best(shapes), map(enclosures.get, range(arms)), strict=True):
        assert value.digits(50) == xs.Value(enclosure.bounds()[0]).digits(50)


def test_an_arm_that_is_less_likely_than_it_looks():
    # No rival alone is a surprise, so the samples leave this arm to another route.
    shapes = [(400, 400)] + [(40, 38)] * 60
    truth = rule.enclose_by_trapezoids(panels.plan_panels(exactly(shapes), [0], 90), 90)[0]
    assert float(best(shapes)[0]) == float(truth.bounds()[0]) < 2.0**-25


@settings(max_examples=40)
@given(st.lists(alike, min_size=3, max_size=7), st.integers(16, 110), st.randoms())
def test_a_tree_holds_the_fraction(shapes, bits, rng):
    shapes, size = exactly(shapes), len(shapes)
    order = numbered(size, [(rng.randrange(j), j)[:: rng.choice([1, -1])] for j in range(1, size)])
    found = chance_of_tree(shapes, order, bits, math.inf)
    assert_encloses(found, chance(shapes, order), bits - 14)


def test_a_tree_inherits_the_errors_of_its_branches():
    shapes, order = exactly(ARMS), numbered(3, pairwise(range(3)))
    laws = logit_betas(shapes)
    grid = stretched(plan_grid(laws, 72, 30, pooled(laws[:1])), 2)._replace(sinc_bits=20)
    assert_encloses(quadrature.enclose_tree(shapes, order.layers(), grid), chance(shapes, order), 4)


def test_a_tree_costs_no_more_for_vast_trials():
    laws = [xs.Beta(3 * 10**14 + 10**7 * k, 7 * 10**14) for k in range(3)]
    with xs.limits(terms=100_000):
        middle = sum(xs.prob_ordered(laws, order) for order in ("0 < 1 < 2", "1 < 0 < 2"))
        assert_digits(middle, Fraction(xs.prob_best(laws)[2].digits(40)), 20)


def test_the_callers_numpy_errors_do_not_matter():
    laws = [xs.Beta(k, 10**4) for k in (8, 9, 150)]
    with np.errstate(all="raise"):
        assert xs.prob_best(laws).floats().sum() == pytest.approx(1)
        shapes = exactly([(8, 1000), (200, 20_000), (90, 10_000)])
        grid = plan_grid(logit_betas(shapes), 72, 0)
        assert all(x.is_tight(58) for x in quadrature.enclose_best(shapes, grid))
