"""Small shapes on a warped grid, long grids, chains of laws that lie apart, and losses."""

import math
import pickle
import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures.enclosure import Imprecise, enclose_fraction
from exactstat.beta.orders import integral, losses, paths, series
from exactstat.beta.orders.estimates import LogitBeta, logit_betas
from exactstat.beta.orders.exact import exact_best, exact_integral
from exactstat.beta.orders.laws import normaliser
from exactstat.beta.orders.order import numbered
from exactstat.beta.orders.sinc import densities, limbs, quadrature, warp
from exactstat.beta.orders.sinc.grid import LIMB, MOST_LIMBS, MOST_POINTS, plan_grid
from exactstat.beta.orders.sinc.trees import chance_of_tree
from tests.beta.test_losses import losses_by_polynomials
from tests.beta.test_order_best import best
from tests.beta.test_order_sinc import chance, exactly, in_units
from tests.beta.test_orders import by_arb
from tests.reference import assert_encloses, ball

TINY = st.builds(mpq, st.integers(1, 30), st.sampled_from([7, 100, 10**4]))


@pytest.fixture(autouse=True)
def precise():
    with ctx.workprec(500):
        yield


def warped(shapes, bits, **options):
    grid = plan_grid(logit_betas(shapes), bits, 10, **options)
    assert grid.warp
    return grid


def points(grid):
    """Each t, and dt/ds there."""
    r, odds = (
        ball(grid.warp),
        [ball(grid.first) * ball(1 + grid.step) ** k for k in range(grid.size)],
    )
    return [(e.log() + r * (e - 1 / e), 1 + r * (e + 1 / e)) for e in odds]


@pytest.mark.parametrize("law", [(0.001, 0.002), (0.5, 0.5), (10**12, 0.25), (0.01, 10**30)])
def test_the_samples_of_a_density(law):
    ((a, b),) = shapes = exactly([law])
    grid = warped(shapes, 72)
    f = densities.Densities.on(shapes, grid)
    logs = [
        slope.log() - ball(a) * (-t).exp().log1p() - ball(b) * t.exp().log1p()
        for t, slope in points(grid)
    ]
    found = in_units(f.values)
    peak = found.index(max(found))
    for x, log in zip(found, logs, strict=True):
        assert abs(x - found[peak] * (log - logs[peak]).exp()) < 2 * f.error


@pytest.mark.parametrize("law", [(0.01, 0.01), (1, 0.25), (0.5, 1), (3, 3), (2000, 1), (60, 60)])
@pytest.mark.parametrize("bits", [10, 40])
def test_the_spectrum_is_as_small_as_the_step_assumes(law, bits):
    """The rule on one density errs by twice its spectrum, at the worst shift."""
    r, (a, b) = ball(warp.rate([LogitBeta(*law)])), map(arb, law)
    h = arb(warp.longest_warped_step(LogitBeta(*law), 1, bits))
    scale = a.gamma() * b.gamma() / (a + b).gamma()
    with ctx.workprec(150):
        for shift in (0, 0.25):
            area = arb(0)
            for k in range(-int(20 / float(h)), int(20 / float(h))):
                s = (k + shift) * h
                t = s + 2 * r * s.sinh()
                log = -a * (-t).exp().log1p() - b * t.exp().log1p()
                area += log.exp() * (1 + 2 * r * s.cosh()) * h
            assert abs(area / scale - 1) < arb(2) ** -bits


@pytest.mark.parametrize("y", [0.3, 1.2, 1.5])
@pytest.mark.parametrize("size", [0.01, 1, 3, 1024, 1e9])
def test_the_line_stays_clear_of_the_poles(y, size):
    """Near t = 0 it is barely stretched, and beyond that it changes a density by under 3 times."""
    r = float(warp.rate([LogitBeta(size / 2, size / 2)]))
    s = np.linspace(0, 30, 3000) + 1j * y
    t = s + 2 * r * np.sinh(s)
    inside = t.real <= math.log(2 * max(size, 1))
    assert (t.imag[inside] <= warp._STRETCH * y).all()
    assert (2 * size * np.arctanh(np.exp(-t.real[~inside])) <= math.log(3)).all()


def test_a_grid_that_ends_where_a_density_is_flat_is_refused():
    shapes = exactly([(0.5, 0.5)])
    grid = warped(shapes, 72)
    arguments = grid.first, grid.step, grid.size, grid.warp, 100
    assert len(list(warp.log_samples(shapes, *arguments))) == 1
    with pytest.raises(Imprecise):
        list(warp.log_samples(exactly([(0.5, 1e-9)]), *arguments))


@settings(max_examples=12)
@given(
    st.lists(st.tuples(TINY, st.sampled_from([mpq(1), mpq(2)])), min_size=2, max_size=6),
    st.sampled_from([16, 72, 110]),
    st.booleans(),
)
def test_the_best_arm_holds_the_fraction(shapes, bits, is_mirrored):
    shapes = tuple([law[:: -1 if is_mirrored else 1] for law in [(mpq(1, 9), mpq(1)), *shapes]])
    for arm, found in enumerate(quadrature.enclose_best(shapes, warped(shapes, bits))):
        truth = exact_best(shapes, arm)
        assert_encloses(found, ball(truth), bits - 12 if truth > 0.001 else None)


def test_the_error_of_the_rule_is_absolute():
    """So many laws need a far shorter step for the rule than for any one F."""
    shapes = exactly([(10**4, 0.5)] * 39 + [(10**3, 0.5)])
    truth = best([(10**4, 0.5)] * 39 + [(10**3, 0.5)])[39]
    grid = warped(shapes, 72)._replace(rule_bits=30)
    assert grid.rule_error == 2.0 ** (LIMB * grid.limbs - 30)
    low, high = quadrature.enclose_best(shapes, grid)[39].bounds()
    assert low < truth < high and high - low > mpq(1, 2**30)


@pytest.mark.parametrize("share", [0, 0.4])
def test_raised_chances_on_a_grid_that_skips_too_much(share):
    shapes = tuple(exactly([(40, 60), (38, 65), (30, 70)]))
    grid = plan_grid(logit_betas(shapes), 72, 0, raised=True)
    grid = grid._replace(skipped=int(share * grid.size))
    for arm, found in enumerate(quadrature.enclose_raised(shapes, grid)):
        raised = tuple([(a + int(i == arm), b) for i, (a, b) in enumerate(shapes)])
        assert_encloses(found, ball(exact_best(raised, arm)))


def test_a_tree_of_small_shapes():
    shapes = [(mpq(k, 50), mpq(1 + k % 2)) for k in range(1, 7)]
    order = numbered(6, [(0, 1), (2, 1), (1, 3), (3, 4), (3, 5)])
    assert_encloses(chance_of_tree(shapes, order, 72, math.inf), chance(shapes, order), 58)


def test_tiny_shapes_on_both_sides_against_arb():
    shapes = [(Fraction(k, 1000), Fraction(7 - k, 700)) for k in range(1, 6)]
    truth = by_arb(shapes, "a < b, c < b, d < b, e < b")
    found = quadrature.enclose_best(exactly(shapes), warped(exactly(shapes), 72))[1]
    assert_encloses(found, truth, 58)


def test_many_arms_with_long_tails_take_few_terms():
    """Of Beta(α, 1) variables, each is the largest in proportion to its α."""
    with xs.limits(terms=400_000):
        alphas = [mpq(k, 997) for k in range(1, 31)]
        found = best([(a, 1 + mpq(1, 10**40)) for a in alphas]).floats()
    assert found.tolist() == [float(Fraction(k, 465)) for k in range(1, 31)]


def test_arms_of_very_different_widths_take_few_terms():
    sizes = [10 ** (12 * k / 7) for k in range(8)]
    with xs.limits(terms=3_000_000):
        chances = best([(0.3 * n + 0.15 * n**0.5, 0.7 * n) for n in sizes]).floats()
    draws = np.array(
        [
            np.random.default_rng(k).beta(0.3 * n + 0.15 * n**0.5, 0.7 * n, 10**5)
            for k, n in enumerate(sizes)
        ]
    )
    assert np.bincount(draws.argmax(axis=0), minlength=8) / 10**5 == pytest.approx(
        chances, abs=0.006
    )


@pytest.mark.parametrize("stride", [1, 2])
def test_a_product_longer_than_an_exact_sum(stride):
    n, size, rng = 5, MOST_POINTS, random.Random(stride)
    numbers = [2**88 - rng.getrandbits(70) for _ in range(size)]
    weights = [2**100 - rng.getrandbits(85) for _ in range(2 * size + 65)]
    x, kernel = (limbs.from_integers(row, n, LIMB * n) for row in (numbers, weights))
    found = in_units(limbs.toeplitz_product(x, kernel[:, 0], stride, 3))
    for k in (3, 1024, 2049, size - 1):
        truth = stride * sum(
            numbers[j] * weights[size + 32 + k - j] for j in range(0, size, stride)
        )
        assert abs(found[k - 3] - (truth >> LIMB * n)) < size * limbs.product_error(n)


def test_a_long_product_of_the_largest_limbs():
    n, size = MOST_LIMBS, MOST_POINTS
    digits = np.random.default_rng(1).integers(2**19 - 99, 2**19, (n, 1, 3 * size + 65))
    both = digits * 2.0 ** (-LIMB * np.arange(1, n + 1))[:, None, None]
    x, kernel = both[:, :, :size], both[:, :, size:].copy()
    (found,) = in_units(limbs.toeplitz_product(x, kernel[:, 0], 1, size - 1))
    weights = in_units(kernel[:, :, size + 32 : 2 * size + 32])[::-1]
    truth = sum(a * b for a, b in zip(in_units(x), weights, strict=True))
    assert abs(found - (truth >> LIMB * n)) < size * limbs.product_error(n)


def test_a_long_grid_holds_the_fraction():
    shapes = tuple(exactly([(1100, 1000), (9, 9), (14, 12)]))
    grid = plan_grid(logit_betas(shapes), 72, 4)
    assert grid.size > limbs.LONGEST_SUM and not grid.warp
    for arm, found in enumerate(quadrature.enclose_best(shapes, grid)):
        assert_encloses(found, ball(exact_best(shapes, arm)), 58)


def exact_piece(shapes, order, bits):
    """To far more bits than are asked for, so that only what is left out errs."""
    return enclose_fraction(exact_integral(shapes, order) * normaliser(shapes).rational(), 300)


@settings(max_examples=15)
@given(st.lists(st.integers(-4, 12), min_size=4, max_size=8), st.integers(8, 40), st.randoms())
def test_a_path_holds_the_fraction(gaps, bits, rng):
    means = np.cumsum([17, *gaps]).tolist()
    places = rng.sample(range(len(means)), len(means))
    shapes = [
        (mpq(max(means[places.index(i)], 1)), mpq(120 - means[places.index(i)]))
        for i in range(len(means))
    ]
    order = numbered(
        len(means), [pair[:: 1 if rng.random() < 0.9 else -1] for pair in pairwise(places)]
    )
    route = paths.plan_path(shapes, order, bits, math.inf, exact_piece)
    if route and (found := route.enclose()):
        assert_encloses(found, chance(shapes, order), bits // 2 - 1)


def test_what_a_path_leaves_out_is_bounded():
    """The piece that ends a sum is 2^-9 here, and the next is nearly as large."""
    sizes = {1: mpq(1), 2: mpq(1, 2**9), 3: mpq(1, 2**9 + 1)}

    def piece(start, stop, bits):
        return enclose_fraction(sizes[stop - start], 100)

    low, high = paths._from_pieces(piece, [0, 1, 2, 3], 8).bounds()
    assert low <= 1 - 2 * sizes[2] + sizes[3] <= high


def test_a_piece_is_not_cut_again(monkeypatch):
    """Laws that overlap give a piece as long as the path, whose own longest piece is the path."""
    shapes = exactly([(30 + k, 70) for k in range(4)])
    monkeypatch.setattr(integral, "_COSTLY", -math.inf)
    monkeypatch.setattr(paths, "_cost", lambda *_: 0)
    order = numbered(4, list(pairwise(range(4))))
    assert_encloses(integral._enclose(tuple(shapes), order, 72, True), chance(shapes, order), 50)


def test_other_orders_are_not_paths():
    shapes = exactly([(10 * k, 100 - 10 * k) for k in range(1, 6)])
    for pairs in ([(0, 1), (1, 2), (1, 3), (3, 4)], [(0, 1), (1, 2), (2, 4), (0, 3), (3, 4)]):
        assert paths.plan_path(shapes, numbered(5, pairs), 72, math.inf, exact_piece) is None


def test_a_long_chain_takes_few_terms():
    shapes = exactly([(300 * k, 3900 - 300 * k) for k in range(1, 13)])
    shapes[5] = shapes[4][0] + 20, shapes[4][1]
    order = list(pairwise(range(12)))
    with xs.limits(terms=60_000):
        found = xs.prob_ordered([xs.Beta(*law) for law in shapes], order).digits(25)
    chain = numbered(12, order)
    whole = series.enclose_by_series(shapes, chain, series.plan(shapes, chain, 120), 120)
    whole = whole.times(normaliser(shapes).node.enclosure(120), 120)
    assert found == xs.Value(whole.bounds()[0]).digits(25)


@pytest.mark.parametrize(
    "shapes",
    [
        [(31, 70), (33, 67), (31, 70), (28, 75)],
        [(1, 9), (2, 9), (1, 1), (3, 30), (1, 200)],
        [(90, 60), (88, 64), (2, 300), (80, 70)],  # one arm is left out
    ],
)
@pytest.mark.parametrize("bits", [20, 72, 130])
def test_the_least_loss_on_one_grid(shapes, bits, monkeypatch):
    monkeypatch.setattr(losses, "cost_of_best", lambda _: math.inf)
    truths = losses_by_polynomials(shapes)
    found = losses._on_one_grid(tuple(exactly(shapes)), truths.index(min(truths)), bits)
    assert_encloses(found, ball(min(truths)), bits - 14)


def test_an_arm_that_is_left_out_of_a_loss_is_bounded(monkeypatch):
    shapes = [(90, 60), (88, 64), (55, 100), (80, 70)]
    monkeypatch.setattr(losses, "cost_of_best", lambda _: math.inf)
    monkeypatch.setattr(losses, "neg_log_prob_less", lambda _, law: 1000 * (law.alpha == 55))
    monkeypatch.setattr(losses, "SPARE_BITS", 72)
    found = losses._on_one_grid(tuple(exactly(shapes)), 0, 72)
    assert_encloses(found, ball(losses_by_polynomials(shapes)[0]))


def test_losses_with_tiny_shapes():
    """The largest of Beta(α_i, 1) variables is Beta(Σα_i, 1)."""
    alphas = [mpq(k, 97) for k in range(1, 13)]
    expected = [sum(alphas) / (sum(alphas) + 1) - a / (a + 1) for a in alphas]
    found = losses.expected_losses([(a, mpq(1)) for a in alphas])
    for value, truth in zip(pickle.loads(pickle.dumps(found)), expected, strict=True):
        assert_encloses(value.node.enclosure(72), ball(truth), 50)
    assert [value.rational() for value in found] == expected
    assert xs.Value(losses.expected_losses(exactly([(0.5, 1.5)] * 4))[0].expr) > 0


def test_the_losses_of_many_arms_take_few_terms():
    alphas = [mpq(k + 300, 7) for k in range(60)]
    expected = [sum(alphas) / (sum(alphas) + 1) - a / (a + 1) for a in alphas]
    with xs.limits(terms=2_000_000):
        found = xs.expected_loss([xs.Beta(a, 1 + mpq(1, 10**40)) for a in alphas]).floats()
    assert found.tolist() == xs.Values(expected).floats().tolist()
