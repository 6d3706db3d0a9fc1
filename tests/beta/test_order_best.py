"""prob_best. The trapezoid rule is held to fractions, to the series and to quadrature."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import ctx, fmpq, fmpq_poly
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import exactstat as xs
from exactstat.beta.orders import series
from exactstat.beta.orders.laws import normaliser
from exactstat.beta.orders.order import star
from exactstat.beta.orders.trapezoid import panels, rule, taylor
from tests.beta.test_orders import by_arb
from tests.reference import assert_digits, assert_encloses, ball, fraction, nearest_double


def best(shapes):
    return xs.prob_best([xs.Beta(*law) for law in shapes])


def by_polynomials(shapes):
    x = fmpq_poly([0, 1])
    masses = [(x ** (a - 1) * (1 - x) ** (b - 1)).integral() for a, b in shapes]
    product = fmpq_poly([1])
    for mass in masses:
        product *= mass
    chances = [(product // m * m.derivative()).integral()(1) / product(fmpq(1)) for m in masses]
    return [Fraction(int(p.p), int(p.q)) for p in chances]


def by_trapezoids(shapes, bits):
    """Every arm, by falling mean, and its enclosure."""
    shapes = sorted([(mpq(a), mpq(b)) for a, b in set(shapes)], key=lambda law: law[1] / law[0])
    chosen = panels.plan_panels(shapes, range(len(shapes)), bits)
    return shapes, rule.enclose_by_trapezoids(chosen, bits)


def assert_holds_the_series(enclosure, shapes, arm, bits):
    order = star(len(shapes), arm)
    truth = series.enclose_by_series(shapes, order, series.plan(shapes, order, 90), 90)
    low, high = truth.times(normaliser(shapes).node.enclosure(90), 90).bounds()
    assert enclosure.bounds()[0] < low < high < enclosure.bounds()[1]
    assert enclosure.is_tight(bits - 8)


def test_the_published_value():
    assert best([(1, 2), (3, 4), (5, 6)])[2].rational() == mpq(365, 884)


@pytest.mark.parametrize(("arms", "trials"), [(3, 300), (6, 40), (12, 30), (30, 12)])
def test_whole_shapes_against_polynomials(arms, trials):
    rng = random.Random(arms)
    shapes = [(k + 1, trials - k + 1) for k in [rng.randint(0, trials) for _ in range(arms)]]
    truths = by_polynomials(shapes)
    assert best(shapes).floats().tolist() == [nearest_double(truth) for truth in truths]
    assert [fraction(p) for p in best(shapes).rationals()] == truths


whole = st.tuples(st.integers(1, 200), st.integers(1, 200))


@given(st.lists(whole, min_size=2, max_size=5), st.integers(16, 100))
def test_the_trapezoid_rule_holds_the_fraction(shapes, bits):
    shapes, enclosures = by_trapezoids(shapes, bits)
    with ctx.workprec(300):
        for arm, truth in enumerate(by_polynomials([(int(a), int(b)) for a, b in shapes])):
            assert_encloses(enclosures[arm], ball(truth), bits - 7)


@given(st.lists(whole, min_size=3, max_size=4))
def test_doubles_are_the_same_from_the_fraction_and_from_an_enclosure(shapes):
    assert best(shapes).floats().tolist() == list(map(nearest_double, by_polynomials(shapes)))


@pytest.mark.parametrize("seed", range(12))
def test_the_trapezoid_rule_agrees_with_the_series(seed):
    rng = random.Random(seed)
    drawn = [(10 ** rng.uniform(-0.5, 3), 10 ** rng.uniform(-0.5, 3.5)) for _ in range(3)]
    shapes, enclosures = by_trapezoids(drawn, 60)
    for arm, enclosure in enclosures.items():
        assert_holds_the_series(enclosure, shapes, arm, 60)


@pytest.mark.parametrize("bits", [20, 72])
@pytest.mark.parametrize(
    "drawn",
    [
        [(3 * 10**4, 7 * 10**4), (3, 5), (1.5, 2.5)],
        [(3 * 10**4, 7 * 10**4), (310, 690), (2, 9), (30_100, 70_000)],
        [(2 * 10**6, 10**6), (26, 15), (13 * 10**4, 11 * 10**4)],
        [(900, 10**5), (0.5, 4.5), (12, 8)],
    ],
)
def test_arms_of_very_different_sizes(drawn, bits):
    shapes, enclosures = by_trapezoids(drawn, bits)
    assert len(planned := panels.plan_panels(shapes, range(len(shapes)), bits)) > 1
    assert sum(panel.points for panel in planned) < 40 * bits
    for arm, enclosure in enclosures.items():
        assert_holds_the_series(enclosure, shapes, arm, bits)


@pytest.mark.parametrize(
    "drawn",
    [
        [(1.11e5, 3.5), (1.5, 0.5), (16.5, 0.5), (9.73e8, 4.55e4)],
        [(1.33e5, 1.18e5), (5.34e5, 6.36e5), (3.16e5, 1.96e5), (26, 15), (2.18e8, 1.35e8)],
        [(1e30, 3), (2e30, 7.5), (1e29, 0.5)],
    ],
)
def test_one_round_settles_wild_arms_and_they_sum_to_one(drawn):
    _, enclosures = by_trapezoids(drawn, 72)
    assert all(enclosure.is_tight(64) for enclosure in enclosures.values())
    low, high = map(sum, zip(*[x.bounds() for x in enclosures.values()], strict=True))
    assert low < 1 < high


def test_a_bandit_with_one_old_arm_and_many_new_ones():
    # Against g uniform rates, an arm is the best with probability E[u^g].
    old = xs.Beta(3 * 10**8, 7 * 10**8)
    with xs.limits(terms=1_000_000):
        assert xs.prob_best([old, *[xs.Beta(1, 1)] * 12])[0].digits(12) == old.moment(12).digits(12)


@pytest.mark.parametrize("x", ["0.28", "0.298", "0.2995", "0.3"])
def test_a_large_law_is_summed_up_from_its_tail(x):
    alpha, beta = mpq(3 * 10**6) + mpq(1, 2), mpq(7 * 10**6)
    enclosure = taylor._mass_by_steps(alpha, beta, mpq(x), 70)
    low, high = xs.Beta(alpha, beta).cdf(x).bounds(40)
    assert enclosure.bounds()[0] < low <= high < enclosure.bounds()[1]
    assert enclosure.is_tight(64)


def test_jeffreys_and_tiny_shapes_against_arb():
    for prior in (Fraction(1, 2), Fraction(1, 100), Fraction(1, 10**12)):
        shapes = [(k + prior, 6 - k + prior) for k in (0, 4, 6)]
        for value, order in zip(best(shapes), ["b<a,c<a", "a<b,c<b", "a<c,b<c"], strict=True):
            assert_digits(value, by_arb(shapes, order))


@pytest.mark.parametrize(
    ("trials", "rate", "spread"), [(10**4, 0.05, 60), (10**9, 4e-8, 12), (10**8, 0.3, 10**4)]
)
@pytest.mark.parametrize("step", [1, -1])
def test_thirty_arms_against_quadrature(trials, rate, spread, step):
    rng = random.Random(trials)
    hits = [round(trials * rate) + rng.randint(-spread, spread) for _ in range(30)]
    shapes = [(k + 0.5, trials - k + 0.5) for k in hits]
    laws = stats.beta(*np.transpose(shapes))
    # Rates near 1 are the mirror image: the best has the least of 1 - u.
    u = np.linspace(laws.ppf(1e-18).min(), laws.isf(1e-18).max(), 400)[:, None]
    rivals = laws.logcdf(u) if step == 1 else laws.logsf(u)
    heights = laws.pdf(u) * np.exp(rivals.sum(axis=1, keepdims=True) - rivals)
    truths = integrate.trapezoid(heights, u, axis=0)
    assert best([law[::step] for law in shapes]).floats() == pytest.approx(truths, rel=1e-6)


def test_rare_events_as_fractions():
    shapes = [(41, 10**9), (51, 10**9), (12, 3 * 10**8)]
    for value, truth in zip(best(shapes), best(shapes).rationals(), strict=True):
        assert_digits(value, fraction(truth))


def test_many_arms_with_one_whole_shape():
    # With β = 1, arm j is the best with probability α_j / Σ α.
    alphas = [Fraction(i + 1, 7) for i in range(30)]
    chances = best([(alpha, 1) for alpha in alphas])
    assert_digits(chances[3], alphas[3] / sum(alphas))
    assert [fraction(p) for p in chances.rationals()] == [a / sum(alphas) for a in alphas]
    shapes = [(alpha, 1 + i % 4) for i, alpha in enumerate(alphas[:9])]
    assert_digits(best(shapes)[4], fraction(best(shapes)[4].rational()))


@pytest.mark.parametrize("arms", [1, 2, 3, 30])
def test_identical_arms(arms):
    assert best([("40.5", "1e9")] * arms).rationals() == [mpq(1, arms)] * arms


def test_ties_and_the_sum_are_exact():
    chances = best([(0.5, 3.5), (2.5, 1.5), (0.5, 3.5), (2.5, 1.5), (0.3, 0.7)])
    assert chances[0] == chances[2] and chances[1] == chances[3]
    assert sum(chances) == 1


def test_two_arms_are_prob_less():
    first, second = xs.Beta(41.5, 961.5), xs.Beta(56.5, 946.5)
    assert xs.prob_best({"a": first, "b": second})[1] == xs.prob_less(first, second)


def test_a_runaway_leader():
    shapes = [(10, 900), (40, 900), (900, 10)]
    truths = by_polynomials(shapes)
    with xs.limits(guard_digits=40):
        chances = best(shapes)
        assert chances.floats().tolist() == [0, 0, 1]
        assert_digits(1 - chances[2], 1 - truths[2], 10)
        assert_digits(chances[0], truths[0], 10)


def test_stars_of_many_leaves_go_through_prob_best():
    shapes = [(3 + i, 20 - i // 2) for i in range(20)]
    laws = [xs.Beta(*law) for law in shapes]
    least = xs.prob_ordered(laws, [(2, i) for i in range(20) if i != 2])
    assert_digits(least, by_polynomials([law[::-1] for law in shapes])[2])


def test_formulas_and_pickles():
    a = sympy.Symbol("a", positive=True)
    formulas = best([(a, 2), (3, 4), (5, 6)])
    assert [x.subs(a, 1).doit() for x in formulas] == by_polynomials([(1, 2), (3, 4), (5, 6)])
    chances = best([(k + 0.5, 40.5 - k) for k in range(10, 30)])
    assert pickle.loads(pickle.dumps(chances)).digits(20) == chances.digits(20)
    assert float(chances[15].expr) == pytest.approx(float(chances[15]), rel=1e-15)


@pytest.mark.parametrize(
    ("laws", "message"),
    [([], "one or more"), (xs.Beta(1, 2), "a list"), ([xs.Beta(1, 2), (3, 4)], r"laws\[1\]")],
)
def test_bad_laws(laws, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.prob_best(laws)


def test_limits():
    with pytest.raises(xs.TooLarge, match="1e100"):
        best([(1, "1e400"), (2, "1e400"), (3, "1e400")]).floats()
    with pytest.raises(xs.TooLarge, match="30 arms"):
        best([(i + 1, "1e-99") for i in range(30)]).floats()
    # With so small a β, -log(1 - u) is exponential, whatever α is.
    assert best([(i + 1, "1e-9") for i in range(30)]).digits(6) == ["0.0333333"] * 30
    with pytest.raises(xs.TooLarge):
        best([(10**9 + i, 10**9) for i in range(3)]).rationals()


def test_too_many_laws_are_refused_at_once():
    laws = [xs.Beta(k + 1, 2) for k in range(2000)]
    with pytest.raises(xs.TooLarge, match="2,000 arms"):
        xs.prob_best(laws)
    with pytest.raises(xs.TooLarge, match="2,000 labels"):
        xs.prob_ordered(laws, "0 < 1")


def test_a_long_text_is_no_order_and_is_not_repeated():
    with pytest.raises(xs.DomainError, match="not among the labels") as caught:
        xs.prob_ordered([xs.Beta(1, 2)] * 2, "0 < 1" + " " * 200_000 + "x")
    assert len(str(caught.value)) < 300
