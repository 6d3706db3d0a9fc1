"""Error bounds at their weakest, where a missing term shows. `tests/mutations` relies on these.

Operands are either exact, so that only the rounding counts, or at the very edge of a wide bound.
"""

import math
import operator
import random
from fractions import Fraction
from itertools import accumulate, pairwise, product

import numpy as np
import pytest
from flint import acb, arb, ctx
from gmpy2 import mpq, mpz

import exactstat as xs
from exactstat.arith.arrays import gammas as double_gammas
from exactstat.arith.arrays.ball import Ball, ball_of, stacked
from exactstat.arith.arrays.decimals import as_printed, shortest_decimals
from exactstat.arith.arrays.elementary import exp, log, log_of_probability
from exactstat.arith.arrays.estimates import Estimate
from exactstat.arith.arrays.terms import all_terms, running_sums
from exactstat.arith.enclosures import hurwitz, via_mpmath
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, within
from exactstat.arith.enclosures.gammas import _enclose_small_gamma
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.sums import Bound, HypergeometricSum, sum_in_fixed_point
from exactstat.arith.interval import outward
from exactstat.arith.tree import functions
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import as_node
from exactstat.beta.orders import series
from exactstat.beta.orders.integral import _without_sure_relations
from exactstat.beta.orders.order import numbered
from exactstat.beta.orders.trapezoid import panels, rule, taylor
from exactstat.beta.series import altham_sum, quarter_series
from exactstat.beta.shapes import Shapes
from exactstat.distributions.quantiles import continuous as continuous_quantiles
from exactstat.mnb.distances import between_mixing_laws, between_waits, bounds
from exactstat.mnb.distances.pmf import Pmf
from exactstat.mnb.distances.power_tail import PowerTail
from exactstat.mnb.fits import bernstein, proof
from exactstat.mnb.fits.powers import UNIT, logs_of
from exactstat.mnb.fits.rows import Rows
from exactstat.mnb.generating import BetaGenerating
from exactstat.mnb.normal import two_sided_quantile
from exactstat.special import incomplete_beta as incomplete
from exactstat.special import polygamma
from exactstat.survival.credible import intervals, marginals
from exactstat.survival.credible.grid import log_density, logit_grid
from exactstat.survival.credible.marginals import WHOLE
from tests.beta.test_order_best import by_polynomials
from tests.beta.test_orders import by_sympy
from tests.reference import (
    assert_encloses,
    assert_holds,
    ball,
    beta_ball,
    cdf_ball,
    ends,
    kinv_ball,
)

SIZE = 60


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(400):
        yield


def operands(seed, width, low=1.0, high=2.0):
    """high, low and error, and true values at an end of each bound."""
    rng = np.random.default_rng(seed)
    highs = rng.uniform(low, high, SIZE)
    parts = highs, highs * rng.uniform(-1, 1, SIZE) * 2.0**-54, abs(highs) * width
    signs = rng.choice([-1, 1], SIZE).tolist()
    return parts, [arb(a) + b + sign * c for a, b, c, sign in zip(*parts, signs, strict=True)]


def scaled(parts, exponent=0):
    return Ball(*parts, np.full(SIZE, exponent))


@pytest.mark.parametrize(("first", "second"), list(product([0, 2.0**-10], repeat=2)))
def test_sums_and_products_of_doubles(first, second):
    (x, a), (y, b) = operands(1, first), operands(2, second)
    sums, products = ([*map(step, a, b)] for step in (operator.add, operator.mul))
    assert_holds(scaled(x).plus(scaled(y)), sums)
    assert_holds(scaled(x).times(scaled(y)), products)
    assert_holds(running_sums(scaled(x)), accumulate(a))
    assert_holds(Ball(*x).plus(Ball(*y)), sums)
    assert_holds(Ball(*x).times(Ball(*y)), products)
    assert_holds(Ball(*x).reciprocal(), [1 / value for value in a])


def test_a_change_of_units_counts_what_underflows():
    high, low, error, _ = scaled(operands(1, 0)[0], -2000).in_units(0)
    assert not high.any() and not low.any() and (error > 0).all()


def test_a_second_rounding_to_a_subnormal_never_settles_a_tie():
    just_above = Ball(*np.array([[2.5], [2.0**-60], [0.0]]), np.array([-1074]))
    assert np.isnan(just_above.nearest()[0])


def test_terms_carry_the_width_of_the_first():
    first = Enclosure(mpz(2**45), mpz(2**45 + 1), -45)
    table = all_terms(Ratio((), (), mpq(1, 3)), 9, lambda _: first)
    assert_holds(table, [ends(first)[1] / 3**n for n in range(9)])


@pytest.mark.parametrize("width", [0, 2.0**-32])
def test_logarithms_and_exponentials_of_doubles(width):
    for span, twos in [((1, 2), 0), ((1, 1 + 1e-9), 0), ((1, 1 + 1e-9), 10**9)]:
        x, truths = operands(3, width, *span)
        logs = [truth.log() + twos * arb(2).log() for truth in truths]
        assert_holds(log(scaled(x, twos)), logs)
    rest, truths = operands(4, width, 1e-4, 1e-3)
    near_one = scaled((1 - rest[0], *rest[1:]))
    found = log_of_probability(near_one, scaled(rest))
    assert_holds(found, [(-truth).log1p() for truth in truths])
    x, truths = operands(5, width, -2, 2)
    assert_holds(exp(Ball(*x)), [truth.exp() for truth in truths])


def test_the_parts_of_stirlings_series():
    third = ball_of(mpq(1, 3))
    assert abs(arb(1) / 3 - third.high - third.low) < third.error

    def rest(x):
        return x.lgamma() - (x - 0.5) * x.log() + x - (2 * arb.pi()).log() / 2

    for width in (0, 2.0**-45):
        x, truths = operands(6, width, 128, 140)
        assert_holds(double_gammas._stirling_rest(Ball(*x).reciprocal(), 5), map(rest, truths))
    # A wide gap, which is still a tiny step beside n.
    ns, a, b = np.arange(SIZE) * 7.0**9 + 2**52 // 3, mpq(10**9, 3), mpq(1, 3)
    found = double_gammas._log_ratios(Ball(ns), [(a, b)])
    assert_holds(
        found, [(n + ball(a)).lgamma() - (n + ball(b)).lgamma() + ball(a - b) for n in ns.tolist()]
    )


def test_the_error_term_reaches_its_magnitude():
    assert within(-3).bounds() == (mpq(-1, 8), mpq(1, 8))


def test_the_reciprocal_of_a_point():
    for n in (3, -7):
        assert_encloses(Enclosure(mpz(n), mpz(n), 0).reciprocal(20), 1 / arb(n))


def test_a_long_upper_end_is_cut_upward():
    assert Enclosure(mpz(0), mpz(2**40 + 1), 0).scaled(mpz(1), mpz(1), 8).bounds()[1] > 2**40


def test_the_tail_of_a_geometric_series():
    assert Ratio((), (), mpq(99, 100)).geometric_tail(0) == 99


def test_fixed_point_sums_of_slow_series():
    steps = Ratio((), (), mpq(99, 100)).steps()
    assert_encloses(sum_in_fixed_point(steps, 100, 10**4, 20), arb(100))


def test_a_slow_series_by_mpmath():
    # The ratios fall from 199/200, so no tail exceeds 200 times its first term.
    a, c = mpq(199 * 10**6), mpq(10**8)
    ratio = Ratio((a,), (c,), mpq(1, 2))
    with ctx.workprec(100):
        steps = [ball(ratio.at(n)) for n in range(12_000)]
        truth = sum(accumulate(steps, operator.mul, initial=arb(1))) + arb(0, 200 * 0.995**12_000)
    assert_encloses(via_mpmath.sum_positive(ratio, 200, 10**4, 20), truth)


def test_fixed_point_takes_only_what_its_bound_covers():
    alternating = Ratio((), (), mpq(-1, 2))
    assert_encloses(HypergeometricSum((alternating,)).enclose(20), arb(2) / 3)
    slow = HypergeometricSum((Ratio((), (), mpq(1, 2)),), None, Bound(2, steps=5))
    assert slow.enclose_quickly(20) is None


def test_geometric_sums_that_are_slow_or_rise_first():
    def enclosed(*ratio):
        return HypergeometricSum((Ratio(*ratio),)).enclose(20)

    assert_encloses(enclosed((), (), mpq(199, 200)), arb(200))
    assert_encloses(enclosed((), (mpq(1),), mpq(1000, 7)), ball("1000/7").exp(), 20)
    # These terms dip, far below the last place, and rise again.
    a = mpq(1, 2**200)
    assert_encloses(enclosed((a,), (mpq(1), mpq(1)), mpq(300)), arb(300).hypgeom_1f1(ball(a), 1))


@pytest.mark.parametrize("width", [0, 2.0**-45])
def test_log_gamma_in_doubles(width):
    for span in [(1e-9, 1), (1, 13), (12, 12.5), (1e5, 1e6)]:
        x, truths = operands(8, width, *span)
        logs, divisor, _ = double_gammas.log_gamma(Ball(*x))
        steps = [truth.rising(12 * (truth < 12)) for truth in truths]
        assert_holds(logs, [(x.gamma() * y).log() for x, y in zip(truths, steps, strict=True)])
        assert_holds(Ball(*np.broadcast_arrays(*divisor[:3], x[0])[:3]), steps)


def test_numbers_as_balls():
    assert_holds(stacked([ball_of(Enclosure(mpz(4), mpz(5), -2))]), [arb(1.25)])
    x = np.array([0.1, 0.7, 0.5, 1e-6, 3e-40, *10 ** np.random.default_rng(0).uniform(-8, 0, 400)])
    assert_holds(as_printed(x), [ball(repr(y)) for y in x.tolist()])


def test_the_generating_function_over_a_wide_argument():
    z = xs.Value(2).sqrt().node
    z._best = (10**6, Enclosure(mpz(2**10), mpz(2**10 + 1), -11))
    node = BetaGenerating((), (*map(as_node, map(mpq, ("3", "5/2", "40"))), z))
    a, top = ball("5/2"), ends(z._best[1])[1]
    truth = top.hypgeom_2f1(3, 40, a + 43) * beta_ball(a + 3, arb(40)) / beta_ball(a, arb(40))
    assert_encloses(node.enclose(60), truth)


def test_an_interval_is_outside_its_ends_by_at_most_the_slack():
    for first, second in product([mpq(1, 10**20), mpq(1, 10)], repeat=2):
        low, high = (mpq(1, 3), mpq(1, 3) + first), (mpq(2, 3) - second, mpq(2, 3))
        below, above, slack = map(mpq, outward(low, high))
        assert low[1] - slack <= below <= low[0] and high[1] <= above <= high[0] + slack


@pytest.mark.parametrize("a", [mpq(1, 2**100), mpq(1, 3**63)], ids=["exact", "enclosed"])
def test_a_series_with_an_irrational_ratio_whose_terms_dip_and_rise(a):
    value = functions.series([a], [1, 1], xs.Value(5000).sqrt())
    assert_encloses(value.node.enclosure(40), arb(5000).sqrt().hypgeom_1f1(ball(a), 1))


def test_gamma_by_its_series():
    assert_encloses(_enclose_small_gamma(mpq(9, 10), 200), ball("9/10").gamma())


def less_ball(*shapes):
    a, b, c, d = map(ball, shapes)
    return kinv_ball(*[x - 1 for x in shapes], bits=60) / beta_ball(a, b) / beta_ball(c, d)


def mgf_ball(*numbers):
    a, b, r, t = map(ball, numbers)
    return (-t).exp().hypgeom_2f1(r, b, a + b + r) * beta_ball(a + r, b) / beta_ball(a, b)


@pytest.mark.parametrize(
    ("ours", "truth"),
    [
        (lambda a, b, _, x: xs.Beta(a, b).cdf(x), lambda a, b, _, x: cdf_ball(a, b, x)),
        (lambda a, b, c, d: xs.prob_less(xs.Beta(a, b), xs.Beta(c, d)), less_ball),
        (lambda a, b, r, t: xs.MNB(r, xs.Beta(a, b), "failures").mgf(-t), mgf_ball),
        (
            lambda a, b, c, _: xs.prob_best([xs.Beta(a, 1), xs.Beta(b, 1), xs.Beta(c, 1)])[0],
            lambda a, b, c, _: ball(a / (a + b + c)),
        ),
    ],
    ids=["cdf", "prob_less", "mgf", "prob_best"],
)
def test_each_irrational_argument_is_taken_at_the_right_end(ours, truth, monkeypatch):
    monkeypatch.setattr(incomplete, "is_minute", lambda *_: False)
    lows = [Fraction(n, 8) for n in (19, 21, 11, 3)]
    arguments = [xs.Value(x * x + Fraction(1, 2**40)).sqrt() for x in lows]
    value = ours(*arguments)
    # From here on, it is only known of each that it lies from x to x + 2^-12.
    for argument, x in zip(arguments, lows, strict=True):
        argument.node._best = (10**6, Enclosure(mpz(x * 2**12), mpz(x * 2**12 + 1), -12))
    enclosure = value.node.enclosure(200).rounded(40)
    for corner in product(*[(x, x + Fraction(1, 2**12)) for x in lows]):
        assert_encloses(enclosure, truth(*corner))


def test_the_incomplete_beta_function_by_parts():
    a, b, x = mpq(400), mpq(380), mpq(1, 2)
    assert_encloses(incomplete.by_parts(a, b, x, 1 - x, 4).enclose(60), cdf_ball(a, b, x))


def test_a_slow_power_series_of_the_incomplete_beta_function():
    a, b, x = mpq(1, 2), mpq(1, 2), mpq(98, 100)
    truth = cdf_ball(a, b, x)
    for bits in (8, 16):
        assert_encloses(incomplete.power_series(a, b, x, 1 - x).enclose_quickly(bits), truth)


def without_gammas(formula, bits):
    """The Γ factors have a width of their own, which would hide a fault in the sum."""
    return formula._replace(gammas=()).enclose_quickly(bits)


def test_the_slow_series_of_equal_laws():
    # By symmetry, I is half of the square.
    n = mpq(10**7)
    square = beta_ball(ball(n), ball(n)) ** 2
    side, shapes = square / 2 / beta_ball(ball(2 * n), ball(2 * n)), Shapes(n, n, n, n)
    with xs.limits(terms=16_000):
        assert_encloses(without_gammas(altham_sum(shapes), 10), side)
    assert_encloses(without_gammas(quarter_series(shapes, 3), 4), side)
    for bits in (10, 30):
        assert_encloses(xs.kinv(*[n - 1] * 4, method="series").node.enclosure(bits), square / 2)


def test_althams_sum_where_rounding_leaves_no_slack():
    for n, bits in product(map(mpq, range(3000, 3030)), range(6, 12)):
        side = beta_ball(ball(n), ball(n)) ** 2 / 2 / beta_ball(ball(2 * n), ball(2 * n))
        assert_encloses(without_gammas(altham_sum(Shapes(n, n, n, n)), bits), side)


def test_the_generating_function_at_a_whole_shape():
    # Under the uniform law with r = 1, E[z^X] = Σ z^k/((k + 1)(k + 2)).
    z = 1 - mpq(1, 1000)
    truth = (ball(z) + ball(1 - z) * ball(1 - z).log()) / ball(z) ** 2
    node = BetaGenerating((), tuple(map(as_node, (mpq(1), mpq(1), mpq(1), z))))
    assert_encloses(node.enclose(30), truth)


def test_a_generating_function_whose_series_is_cut_too_soon(monkeypatch):
    monkeypatch.setattr(Ratio, "predict_terms", lambda *_: 4)
    uniform = xs.Moments(lambda k: Fraction(1, k + 1))
    value = xs.MNB(1, uniform, "failures").mgf(-xs.Value(2).log())
    assert_encloses(value.node.enclosure(40), 2 - 2 * arb(2).log())


@pytest.mark.parametrize("level", ["19/20", "1e-9"])
def test_the_normal_quantile(level):
    low, high = two_sided_quantile(mpq(level))
    assert ball(low) < ball(level).erfinv() * arb(2).sqrt() < ball(high)


@pytest.mark.parametrize(
    "shapes", [[(1, 1)], [(1, 1), (1, 1)], [(1, 1), (200, 1)], [(300, 1), (1, 1)]]
)
@pytest.mark.parametrize(("work", "accuracy"), [(60, 3), (60, 6), (60, 12), (16, 100)])
def test_the_series_of_a_chain_when_its_tail_or_its_rounding_is_all(shapes, work, accuracy):
    # With each β = 1, the integral below x is x^A over the product of the running sums of α.
    x, size = mpq(99, 100), len(shapes)
    chain = numbered(size, pairwise(range(size))).lattice()
    sums = series._Sums([(mpq(a), mpq(b)) for a, b in shapes], chain, x, work)
    truth = 1 / ball(1 - x) ** size / math.prod(accumulate(a for a, _ in shapes))
    assert_encloses(sums.enclosures(1, accuracy)[-1], truth)


def test_the_tail_of_a_chain_takes_in_the_tails_below_it():
    shapes = [(mpq(10**n), mpq(1, 1000)) for n in (0, 6, 12)]
    sums = series._Sums(shapes, numbered(3, [(0, 1), (1, 2)]).lattice(), mpq(999, 1000), 60)
    sums._advance()
    so_far, tail = math.ldexp(*sums.totals[-1]), list(sums._tails())[-1]
    for _ in range(50):
        sums._advance()
    assert math.ldexp(*sums.totals[-1]) < so_far + 2.0**tail


def test_a_hopeless_arm_at_first_glance():
    value = xs.prob_best([xs.Beta(3000, 1), xs.Beta(2999, 1), xs.Beta(1, 3000)])[2]
    assert_encloses(value.node.enclose(60), 3000 * beta_ball(arb(6000), arb(3000)))


def test_a_relation_that_is_taken_as_sure_may_still_fail():
    shapes, chain = [(1, 30), (30, 1), (30, 1)], numbered(3, [(0, 1), (1, 2)])
    found = _without_sure_relations([(mpq(a), mpq(b)) for a, b in shapes], chain, 0, 20)
    assert_encloses(found, ball(by_sympy(shapes, "a < b < c")))


def test_the_bounds_on_the_tail_of_a_law():
    alpha, beta, x = mpq(3), mpq(40), mpq(1, 2)
    tail = cdf_ball(beta, alpha, 1 - x)
    assert tail < ends(taylor.tail_above(alpha, beta, x))[0]
    below = series._side([(beta, alpha)], numbered(1, ()), 1 - x, 0, 40)[1]
    assert_encloses(below, tail * beta_ball(ball(alpha), ball(beta)) / ball(x) ** 43)


def test_the_distribution_function_along_a_long_grid():
    # The uniform law has F(x) = x.
    grid = taylor.Grid(mpq(1, 2**20), mpq(1, 64), 4000, mpq(2), 60)
    _, masses, error = taylor.tabulate(mpq(1), mpq(1), grid, 0)
    for k in range(0, grid.size, 9):
        m, exponent = masses[k]
        assert_encloses(
            taylor.enclose_scaled((m << 99, exponent - 99), error, 60), ball(grid.point(k))
        )


def test_steps_up_from_a_tail_that_matters(monkeypatch):
    monkeypatch.setattr(taylor, "level_crossing", lambda log_drop, t, step, depth: t + 3 * step)
    alpha, x = mpq(400), mpq(49, 100)
    truth = cdf_ball(alpha, alpha, x)
    assert_encloses(taylor._mass_by_steps(alpha, alpha, x, 40), truth)


def by_trapezoids(shapes, bits, change):
    (panel,) = panels.plan_panels([(mpq(a), mpq(b)) for a, b in shapes], [1], bits)
    return rule.enclose_by_trapezoids([change(panel)], bits)[1]


def test_the_trapezoid_rule_on_a_layout_that_was_badly_estimated():
    shapes = [(310, 290), (300, 300), (260, 340)]
    truth = ball(by_polynomials(shapes)[1])
    short = [panels.Window(-0.2, 0.3, 1)]
    assert_encloses(by_trapezoids(shapes, 40, lambda s: s._replace(windows=short)), truth)
    with pytest.raises(Imprecise):
        by_trapezoids(shapes, 40, lambda s: s._replace(windows=short, saturated=frozenset([2])))


def test_the_error_of_the_trapezoid_rule_itself(monkeypatch):
    # At far more bits than the step is made for, no tail and no rounding hides it.
    shapes = [(mpq(4000), mpq(4000))] * 2
    (panel,) = panels.plan_panels(shapes, [0], 60)
    step = panels._step(shapes, 20)
    ((_, part),) = rule._parts(panel._replace(step=step), 60)
    assert all(abs(2 * end - 1) < 2.0**-20 for end in ends(part))
    # An error of that size is then allowed for.
    worst = enclose_fraction(mpq(2**20 + 1, 2**21), 60)
    monkeypatch.setattr(rule, "_parts", lambda *_: [(0, worst)])
    assert_encloses(rule.enclose_by_trapezoids([panel], 20)[0], arb(1) / 2)


def test_a_square_root_is_rounded_up():
    assert_encloses(bounds.root(Enclosure(mpz(2), mpz(2), 0), 20), arb(2).sqrt())


def test_the_tails_and_blocks_of_an_affinity():
    # A law's affinity with itself sums its probabilities: P(Y >= y) = 2/(y (y + 1)) here.
    def from_on(y):
        return arb(2) / y / (y + 1)

    affinity = between_waits._Affinity((xs.MNB(1, xs.Beta(2, 1)),) * 2, 36)
    assert_encloses(affinity.tail(50), from_on(50))
    assert_encloses(affinity.power_tail(1000), from_on(1000))
    for n, count in product((2, 12), (64, 701, 4000)):
        block = affinity.block(4000, count, n, affinity.on_disc(4000, count))
        assert_encloses(block, from_on(4000) - from_on(4000 + count))


def test_the_power_tail_from_the_first_y_that_it_takes():
    # F(y) = 1/(y + 1/2)², whose sum is a Hurwitz ζ.
    tail, y = PowerTail([mpq(1, 2)] * 4, [mpq(3, 2)] * 4, 16), arb(100.5)
    assert_encloses(tail.factor(100, 200), arb(2).zeta(y) * y**2)


def test_a_wasserstein_distance_below_the_grid(monkeypatch):
    monkeypatch.setattr(between_mixing_laws, "crossing_area", lambda *_: None)
    # Between Beta(2, 2) and Beta(3, 3) it is 1/32.
    laws = [xs.Mixture([(1, xs.Beta(n, n)), (2**40, xs.Beta(1, 1))]) for n in (2, 3)]
    assert_encloses(xs.wasserstein(*laws).node.enclose(10), arb(1) / 32 / (1 + 2**40))


def test_a_disc_with_a_zero_in_it_is_refused():
    # (1/2)^z + c (1/4)^z is 0 at log2 c + iπ/log 2, and c is near 2^40 here.
    d = xs.MNB(1, xs.Discrete({"1/2": 1, "3/4": 2**40}))
    assert Pmf(d, 80).on_disc(40, 10) is None
    # These two parts are equal near 1100, and 20 powers apart: they cancel at an angle of π/20.
    d = xs.MNB(1, xs.Mixture([(1, xs.Beta(1, 1)), (10**40, xs.Beta(21, 1))]))
    assert Pmf(d, 80).on_disc(1100, 500) is None


def test_powers_far_from_their_peak():
    rng = random.Random(0)
    for _ in range(40):
        # Just below 2^-9, the logarithm of 1 - u has its largest relative error.
        u, k = rng.uniform(0.001, rng.choice([2.0**-9, 0.9])), rng.randint(1, 10**11)
        truth = (1 - arb(u)) ** k
        shift, logs = -round(float(truth.log() / arb(2).log())), logs_of(np.array([u]))
        found = logs.powers(np.zeros(1), np.array([float(k)]), np.array([float(shift)]))[0, 0]
        assert abs(found / (truth * arb(2) ** shift) - 1) < logs.units(shift) * UNIT


@pytest.mark.parametrize("box", [(0.01, 0.2), (0.05, 0.0501)])
def test_the_polynomial_for_the_gradient_is_within_its_error(box):
    ys, counts, p = [1, 7, 100], [10**6, 3 * 10**5, 12345], 0.05
    rows = Rows(1, *np.array([ys, counts, [0, 0, 0]], dtype=float))
    gradient = proof._Gradient(rows, logs_of(np.array([p])), np.ones(1), 128)
    low, high = np.array(box)[:, None]
    (coefficients,), (error,) = gradient.polynomials(low, high, logs_of(np.array(box)))
    for x in (0, 0.5, 1):
        u = box[0] + x * (arb(box[1]) - box[0])
        ratios = [u / p * ((1 - u) / (1 - arb(p))) ** (y - 1) for y in ys]
        truth = sum(n * (ratio - 1) for n, ratio in zip(counts, ratios, strict=True))
        assert abs(sum(arb(c) * x**n for n, c in enumerate(coefficients.tolist())) - truth) < error


def test_the_bound_on_a_polynomial_adds_its_error():
    assert bernstein.bound_below(bernstein.raised(np.zeros((1, 28)), np.array([0.25])), 1.0) >= 0.25


def test_the_logarithms_of_a_margin_are_moved_past_their_rounding():
    z = np.linspace(-3, 3, 50)
    for point, low, high in zip(
        z.tolist(), *marginals._padded(log_density(7.0, 9.0, z)), strict=True
    ):
        assert arb(low) < 7 * arb(point) - 16 * arb(point).exp().log1p() < arb(high)


def test_the_mass_up_to_each_point_of_a_grid():
    # The uniform law has the mass u below u.
    one, alone = np.ones(1), numbered(1, ())
    z = logit_grid(one, one, alone, 0.2, "")
    density = marginals._padded(log_density(1.0, 1.0, z))
    bounds = marginals._all_below([density] * 2, np.ones(2), np.diff(z), numbered(2, ()))[1]
    for point, low, high in zip(z.tolist(), *bounds, strict=True):
        assert arb(low) < -arb(-point).exp().log1p() < arb(high)


def test_a_double_midway_between_two_short_decimals():
    x = 2.0**49 + np.array([0.25, 0.75, 0.5])
    digits, places, sure = shortest_decimals(x)
    assert sure.any()
    for double, m, p in zip(*(part[sure].tolist() for part in (x, digits, places)), strict=True):
        assert Fraction(repr(double)) == Fraction(m, 10**p)


def test_the_mass_left_of_a_grid_is_counted():
    # ∫ e^z up to 0 is 1.
    density = np.array([[0.0, 1.0]] * 2)
    assert marginals._mass_up_to(density, np.zeros((2, 1)), 1.0)[1, 0] >= 0


def test_a_margin_in_the_last_units_of_its_tails():
    # The least of two uniform variables has P(-log u <= x) = (1 - e^-x)².
    law = xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b")
    points = np.concatenate([np.geomspace(1e-6, 1e-3, 40), np.linspace(15, 25, 40)])
    low, high = marginals.marginals(law._cells[0])[0].cdf(points)
    truth = WHOLE * np.expm1(-points) ** 2
    assert (low <= truth).all() and (truth <= high).all()


def test_a_term_on_the_grid_of_a_convolution():
    class Uniform:
        """On [0, 7], though said to lie from 1/2 to 1."""

        start, end = 0.5, 1.0

        def cdf(self, x):
            return np.floor(x / 7 * WHOLE).astype(int), np.ceil(x / 7 * WHOLE).astype(int)

    term = intervals._rounded(Uniform(), 1.0, 0.25, 8)
    edges = (term.offset + np.arange(9)) * 0.25 / 7 * WHOLE
    assert (term.low <= edges[:-1]).all() and (term.high >= edges[1:]).all()
    assert term.leak >= edges[0]


@pytest.mark.parametrize("units", [50_000, WHOLE // 7])
def test_a_convolution_is_rounded_outward(units):
    cdf = np.array([units, WHOLE])
    both = intervals._added(*[intervals.Rounded(0, cdf, cdf, 0)] * 2)
    dropped = 0 if both.high[0] else both.leak
    assert both.low[0] * WHOLE <= units**2 <= (both.high[0] + dropped) * WHOLE


def test_an_exact_zero_in_an_array_has_no_sign():
    certain = xs.Beta(2, 3).logcdf([2.0] * 100), xs.MNB(1, xs.PointMass(1)).logcdf(range(1, 200))
    for logs in certain:
        assert not logs.floats().any() and not np.signbit(logs.floats()).any()
    assert np.signbit(xs.Beta(5, 3).logsf([1e-100] * 100).floats()).all()


def test_entries_with_an_exponent_do_not_fit_a_plain_ball():
    with pytest.raises(TypeError):
        Ball(*np.zeros((3, SIZE))).put(slice(None), scaled(operands(1, 0)[0], 7))


def test_a_product_in_units_counts_what_underflows():
    x, truths = operands(1, 0, 2.0**-600, 2.0**-599)
    assert_holds(scaled(x, 600).times(scaled(x, 600)), [(y * 2**600) ** 2 for y in truths])


@pytest.mark.parametrize("exponent", [-(2**31) + 5, 2**31 - 5, -(2**39)])
def test_exponents_past_32_bits(exponent):
    z = mpq(2**80) ** (1 if exponent > 0 else -1) / 3
    table = all_terms(Ratio((), (), z), 40, lambda _: Enclosure(mpz(1), mpz(1), exponent))
    truths = [arb(2) ** exponent * ball(z) ** n for n in range(40)]
    assert_holds(table, truths)
    assert_holds(table.times(table).plus(table), [x * x + x for x in truths])
    assert_holds(running_sums(table), accumulate(truths))
    assert_holds(log(table), [x.log() for x in truths])
    assert (table.nearest() == (np.inf if exponent > 0 else 0)).all()


def test_sums_of_balls_that_cancel():
    x, a = operands(1, 0)
    for steps in range(-2, 3):
        y = -x[0] + steps * np.spacing(x[0]), *operands(2, 0)[0][1:]
        found = Ball(*x).plus(Ball(*y))
        assert_holds(
            found, [truth + high + low for truth, high, low in zip(a, *y[:2], strict=True)]
        )
        assert (abs(found.low) <= abs(found.high) * 2.0**-53).all()


def test_a_ball_as_an_enclosure():
    for error in (0, 2.0**-60):
        x, truths = operands(1, error)
        for i, truth in enumerate(truths):
            assert_encloses(scaled(x, -7).take(i).enclosure(), truth / 128)


@pytest.mark.parametrize(
    "ratio",
    [
        Ratio((mpq(1),), (mpq(1),), mpq(1, 2)),  # nothing is rounded
        Ratio((), (), 1 + mpq(1, 2**53) - mpq(1, 2**90)),  # every step is rounded the same way
        Ratio((mpq(2**89, 3),) * 4, (mpq(3, 2**89),) * 4, mpq(2**89, 7)),
        Ratio((mpq(2**27 + 5), mpq(1, 3)), (mpq(3**24),), mpq(1)),  # just too long to be short
        Ratio((mpq(3, 2**89),) * 8, (), mpq(7, 2**89)),
    ],
)
def test_a_whole_block_of_terms_from_an_exact_first_one(ratio):
    steps = [ball(ratio.at(n)) for n in range(8191)]
    found = all_terms(ratio, 8192, lambda _: Enclosure(mpz(1), mpz(1), 0))
    assert_holds(found, accumulate(steps, operator.mul, initial=arb(1)))


def test_a_power_whose_exponent_underflows():
    tiny = Estimate(Ball(np.array([2.0**-399])))
    assert_holds(((tiny.exp() ** tiny) ** tiny).logarithm(), [arb(2) ** -1197])


def test_a_bound_serves_only_the_sum_that_it_was_proven_for():
    # The first of two ratios falls fast, but together they fall slowly.
    ratios = Ratio((), (), mpq(1, 100)), Ratio((), (), mpq(99))
    assert HypergeometricSum(ratios).enclose_quickly(20) is None
    # These terms dip and rise again, so no small factor bounds their early tails.
    a = mpq(1, 2**2000)
    dipping = Ratio((a,), (mpq(1), mpq(1)), mpq(2000))
    for bound in Bound(3, head=4000), Bound(3, steps=0):
        value = Description(sum=HypergeometricSum((dipping,), None, bound)).value()
        with ctx.workprec(4000):
            assert_encloses(value.node.enclosure(20), arb(2000).hypgeom_1f1(ball(a), 1))


def test_the_terms_before_a_bound_holds_are_counted_once():
    series = HypergeometricSum((Ratio((), (mpq(1),), mpq(10)),), None, Bound(2, head=20))
    assert_encloses(series.enclose_quickly(60), arb(10).exp(), 56)


@pytest.mark.parametrize("n", [1, 2, 9])
def test_polygamma_where_its_series_is_cut_short(n, monkeypatch):
    # With no terms summed first, the Bernoulli terms at 7/3 never become negligible.
    monkeypatch.setattr(hurwitz, "_steps", lambda *_: 0)
    x = mpq(7, 3)
    found = polygamma.Polygamma().enclose(8, as_node(n), as_node(x))
    assert_encloses(found, acb(ball(x)).polygamma(n).real)


def test_digamma_over_a_pole_is_not_enclosed():
    x = xs.Value(2).sqrt().node
    x._best = (10**6, Enclosure(mpz(-5), mpz(-3), -2))
    with pytest.raises(Imprecise):
        polygamma.Polygamma().enclose(20, as_node(0), x)


@pytest.mark.parametrize("n", [0, 1, 4])
def test_polygamma_of_numbers_too_long_to_write_out(n):
    t = 10**15
    # At these sizes, the leading term is right to far more digits than any shown.
    large = arb(t) if not n else -((-1) ** n) * math.factorial(n - 1) * arb(-n * t).exp()
    small = -((-1) ** n) * math.factorial(n) * arb((n + 1) * t).exp()
    for sign, truth in ((1, large), (-1, small)):
        assert_encloses(
            xs.evaluate(f"polygamma({n}, exp({sign * t}))").node.enclosure(60), truth, 50
        )
    with pytest.raises(xs.TooLarge):
        float(xs.evaluate(f"polygamma({n}, -exp({t}))"))


@pytest.mark.parametrize("q", ["1/100", "99/100"])
def test_a_quantile_is_proven_and_not_only_proposed(q, monkeypatch):
    # Beta(2, 1) has the quantile √q. With no guess from floats, it is left to the search.
    monkeypatch.setattr(continuous_quantiles, "_by_expansion", lambda *_: None)
    assert_encloses(xs.Beta(2, 1).ppf(q).node.enclose(30), ball(q).sqrt(), 26)
    monkeypatch.setattr(continuous_quantiles._Search, "refine", lambda *_: None)
    with pytest.raises(Imprecise):
        xs.Beta(2, 1).ppf(q).node.enclose(30)


def test_a_fraction_next_to_a_quantile_is_not_taken_for_it():
    assert xs.Beta(2, 1).ppf("1/9").rational() == Fraction(1, 3)
    with pytest.raises(xs.NotRational):
        xs.Beta(2, 1).ppf(Fraction(1, 9) + Fraction(1, 2**900)).rational()
