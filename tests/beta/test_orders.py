"""prob_ordered, against iterated integrals, nested quadrature and Arb."""

import itertools
import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, arb_poly, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

import exactstat as xs
from exactstat.beta.orders import order_integral, probability_of_order, read_order, series
from tests.reference import assert_digits, assert_encloses, ball, beta_ball, beta_fraction, fraction

ORDERS = {
    "chain": "a < b < c",
    "tree": "a < b < c, a < d",
    "diamond": "a < b < d, a < c < d",
    "zigzag": "a < c, b < c, b < d",
    "least": "a < b, a < c",
    "two parts": "a < b, c < d",
}


def chance(shapes, order):
    return xs.prob_ordered({"abcdefgh"[i]: xs.Beta(*law) for i, law in enumerate(shapes)}, order)


def rankings(size, order):
    pairs = read_order(order, "abcdefgh"[:size]).pairs
    for ranking in itertools.permutations(range(size)):
        if all(ranking.index(i) < ranking.index(j) for i, j in pairs):
            yield ranking


def by_sympy(shapes, order):
    x, result = sympy.Symbol("x"), 0
    densities = [sympy.Poly(x ** (a - 1) * (1 - x) ** (b - 1), x, domain="QQ") for a, b in shapes]
    for ranking in rankings(len(shapes), order):
        inner = 1
        for i in ranking:
            inner = (densities[i] * inner).integrate()
        result += inner.eval(1)
    result /= math.prod(density.integrate().eval(1) for density in densities)
    return Fraction(result.p, result.q)


def _chain_below_half(shapes, terms):
    """Each leading part of a chain, integrated below 1/2 by binomial series, in Arb."""
    inner, exponent, half, results = arb_poly([1]), arb(0), arb(1) / 2, [arb(1)]
    for alpha, beta in shapes:
        binomial = [arb(1)]
        for n in range(terms):
            binomial.append(binomial[-1] * (n + 1 - beta) / (n + 1))
        exponent += alpha
        product = (inner * arb_poly(binomial)).coeffs()[:terms]
        inner = arb_poly([c / (exponent + n) for n, c in enumerate(product)])
        results.append(inner(half) * half**exponent)
    return results


def by_arb(shapes, order):
    """For shapes of modest size. The terms left out are far below 2^-200."""
    with ctx.workprec(900):
        laws = [[x() if callable(x) else ball(x) for x in law] for law in shapes]
        terms, result = 300 + 5 * int(float(sum(map(sum, laws)))), arb(0)
        for ranking in rankings(len(laws), order):
            below = _chain_below_half([laws[i] for i in ranking], terms)
            above = _chain_below_half([laws[i][::-1] for i in reversed(ranking)], terms)
            result += sum(x * y for x, y in zip(below, reversed(above), strict=True))
        return result / math.prod(beta_ball(*law) for law in laws)


@pytest.mark.parametrize("name", ORDERS)
def test_whole_shapes_against_iterated_integrals(name):
    rng = random.Random(name)
    for _ in range(4):
        shapes = [(rng.randint(1, 9), rng.randint(1, 9)) for _ in range(4)]
        truth = by_sympy(shapes, ORDERS[name])
        assert_digits(chance(shapes, ORDERS[name]), truth)
        assert fraction(chance(shapes, ORDERS[name]).rational()) == truth


@pytest.mark.parametrize("name", ORDERS)
@pytest.mark.parametrize(
    "shapes",
    [
        [("1/2", "7/2"), ("5/2", "3/2"), ("1/2", "1/2"), ("9/2", "1/2")],
        [("0.01", "0.02"), (0.3, "1e-9"), ("1e-9", 7.7), ("12.01", "0.01")],
    ],
)
def test_real_shapes_against_arb(name, shapes):
    assert_digits(chance(shapes, ORDERS[name]), by_arb(shapes, ORDERS[name]))


def test_real_shapes_against_nested_quadrature():
    shapes = [(2.5, 3.25), (4.5, 3.5), (3.75, 1.5), (2.25, 1.5)]

    def density(i, u):
        a, b = shapes[i]
        return u ** (a - 1) * (1 - u) ** (b - 1) / special.beta(a, b)

    def middle(c, b):
        ends = special.betainc(*shapes[0], b) * special.betaincc(*shapes[3], c)
        return density(1, b) * density(2, c) * ends

    truth, _ = integrate.dblquad(middle, 0, 1, lambda b: b, 1, epsabs=1e-11)
    assert float(chance(shapes, "a < b < c < d")) == pytest.approx(truth, rel=1e-9)


@pytest.mark.parametrize("order", ["a < b < c", "a < c, b < c"])
def test_irrational_shapes(order):
    value = chance([(sympy.sqrt(2), 3), (2, sympy.pi), (3, 1)], order)
    assert_digits(value, by_arb([(lambda: arb(2).sqrt(), 3), (2, arb.pi), (3, 1)], order))


@pytest.mark.parametrize("order", ["a < b < c", "c < a, b < a"])
@pytest.mark.parametrize("step", [1, -1])
def test_one_whole_shape_in_each_law_gives_a_fraction(order, step):
    shapes = [law[::step] for law in [("1/3", 4), ("5/2", 2), ("7/5", 3)]]
    assert_digits(xs.Value(chance(shapes, order).rational()), by_arb(shapes, order))


counts = st.tuples(st.integers(1, 150), st.integers(1, 150))


@given(st.lists(counts, min_size=4, max_size=4), st.floats(-3, 3), st.integers(4, 90), st.data())
def test_the_series_holds_the_fraction_wherever_it_is_split(shapes, logit, bits, data):
    order = read_order(data.draw(st.sampled_from(sorted(ORDERS.values()))), "abcd")
    shapes = [(mpq(a), mpq(b)) for a, b in shapes]
    enclosure = series.enclose_by_series(shapes, order, series.Plan(1, logit, 1, 1), bits)
    with ctx.workprec(300):
        assert_encloses(enclosure, ball(order_integral(shapes, order).rational()), bits - 4)


@pytest.mark.parametrize("order", ["a < b < c", "c < a < b"])
def test_rare_events_and_rates_near_one(order):
    shapes = [(41, 10**9), (51, 10**9), (12, 3 * 10**8)]
    truth = fraction(chance(shapes, order).rational())
    assert_digits(chance(shapes, order), truth)
    assert_digits(chance([law[::-1] for law in shapes], order.replace("<", ">")), truth)


@pytest.mark.parametrize(
    "shapes",
    [
        [(40.5, 1e9 + 0.5), (50.5, 1e9 + 0.5), (0.5, 2e7 + 0.5)],
        [(1e6, 3000.1), (0.1, 0.1), (1e6, 2950.3)],
        [(1e5, 1e5 + 0.5), (1e5 + 99.5, 1e5), (2e4 + 0.25, 2e4 + 0.5)],
    ],
)
def test_all_the_rankings_sum_to_one(shapes):
    whole = sum(chance(shapes, " < ".join(ranking)) for ranking in itertools.permutations("abc"))
    assert whole.digits(25) == "1." + "0" * 24


def test_a_nearly_sure_order_keeps_its_complement():
    shapes = [(20, 900), (400, 400), (900, 20)]
    integral = order_integral([(mpq(a), mpq(b)) for a, b in shapes], read_order("a<b<c", "abc"))
    truth = 1 - fraction(integral.rational()) / math.prod(beta_fraction(*law) for law in shapes)
    assert truth < 1e-100
    with xs.limits(guard_digits=20):
        assert_digits(1 - chance(shapes, "a < b < c"), truth)


def test_groups_far_apart_need_few_terms():
    low, middle, high = (10**7, 9 * 10**7), (10**8 + 0.5, 10**8), (9 * 10**7, 10**7)
    near = (10**8 + 9000, 10**8)
    with xs.limits(terms=1_000_000):
        assert float(chance([low, middle, high], "a < b < c")) == 1
        value = chance([low, middle, near, high], "a < b < c < d").digits(17)
    assert value == xs.prob_less(xs.Beta(*middle), xs.Beta(*near)).digits(17)


def test_dropping_a_sure_relation_from_an_unlikely_order():
    shapes = [(mpq(a), mpq(b)) for a, b in [(200, 2000), (1300, 900), (900, 1300), (2000, 100)]]
    order = read_order("a < b < c < d", "abcd")
    for function in (order_integral, probability_of_order):
        assert_digits(function(shapes, order), fraction(function(shapes, order).rational()))


def test_everyday_ties_are_exact():
    same, other = ("1/2", "1/3"), ("5/2", "1/7")
    assert chance([same] * 4, ORDERS["diamond"]).rational() == mpq(2, 24)
    assert chance([same, other, same], "a < b < c") == chance([other, same, same], "b < a < c")
    assert chance([same, other, same], "a < b") == xs.prob_less(xs.Beta(*same), xs.Beta(*other))


def test_formulas():
    a, b = sympy.symbols("a b", positive=True)
    for order in ("a < b < c", "a < b, a < c"):
        formula = chance([(a, 2), (3, b), (2, 2)], order)
        truth = by_sympy([(4, 2), (3, 5), (2, 2)], order)
        assert formula.subs({a: 4, b: 5}).doit() == truth
        point = {a: sympy.Rational(1, 2), b: sympy.Rational(7, 3)}
        truth = by_arb([("1/2", 2), (3, "7/3"), (2, 2)], order)
        assert_digits(xs.Value(formula.subs(point).evalf(40)), truth)
    assert r"u_{1} \le u_{2} \le u_{3}" in sympy.latex(chance([(a, 2), (3, b), (2, 2)], "a<b<c"))


@pytest.mark.parametrize("order", ["a < b < c", "b < a, c < a"])
def test_closed_form_and_pickle(order):
    shapes = [("1/2", "7/2"), ("5/2", "3/2"), ("1/3", "1/2")]
    value, truth = chance(shapes, order), by_arb(shapes, order)
    for copy in (pickle.loads(pickle.dumps(value)), value.expr, value.expr.evalf(40)):
        assert_digits(xs.Value(copy), truth)
    assert r"\int" in value.latex()
    with pytest.raises(xs.NotRational):
        value.rational()


@pytest.mark.parametrize(
    ("order", "labels", "shown"),
    [
        ("IV < III<II <  I", ["I", "II", "III", "IV"], "IV < III < II < I"),
        ("Obs < Lev+5FU; Obs <= 6-MP", ["Obs", "Lev+5FU", "6-MP"], "Obs < Lev+5FU, Obs < 6-MP"),
        ("High End > re\u0301gulier", ["régulier", "High End"], "régulier < High End"),
        (">=65 < 50, 64 < <50", ["<50", "50, 64", ">=65"], ">=65 < 50, 64 < <50"),
        ("3 < 10 < 1, 3 < 1", np.array([1, 3, 10]), "3 < 10 < 1"),
        ([(2.0, "1"), ((0, 1), 2)], [1, 2, (0, 1)], "(0, 1) < 2 < 1"),
    ],
)
def test_reading(order, labels, shown):
    assert str(read_order(order, labels)) == shown


def test_the_parts_of_an_order():
    order = read_order("a < b < d", "abcd")
    assert (order.pairs, order.mentioned) == (((0, 1), (0, 3), (1, 3)), (0, 1, 3))
    closed = [s for s in range(16) if all(s >> i & 1 >= s >> j & 1 for i, j in order.pairs)]
    assert sorted(order.down_sets()) == closed
    assert list(order.down_sets()) == sorted(order.down_sets(), key=int.bit_count)
    assert pickle.loads(pickle.dumps(order)) == order


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("a < b < c < a", "cycle: a < b < c < a"),
        ([("b", "b")], "cycle: b < b"),
        ("a < z", "names 'z', which is not among the labels 'a', 'b', 'c'"),
        ("a b", "names 'a b'"),
        (["ab"], r"order\[0\] = 'ab': must be a pair"),
        *[(bad, "must be a text such as") for bad in ("", "a", "a <", "a << b", "a < b, c", None)],
    ],
)
def test_bad_orders(order, message):
    with pytest.raises(xs.DomainError, match=message):
        chance([(1, 2)] * 3, order)


def test_too_many_down_sets_are_refused_before_any_digit_is_asked_for():
    laws = {f"g{i}": xs.Beta(i + 1, 3) for i in range(40)}
    with pytest.raises(xs.TooLarge, match=r"the order 'g0 < g1 < g2.* down-sets"):
        xs.prob_ordered(laws, [("g0", "g1")] + [("g1", f"g{i}") for i in range(2, 40)])


def test_a_long_chain():
    # With β = 1, the largest of the first k is the k-th with probability α_k / Σ α.
    alphas = [Fraction(i, 7) + 1 for i in range(30)]
    value = xs.prob_ordered([xs.Beta(a, 1) for a in alphas], itertools.pairwise(range(30)))
    assert_digits(value, math.prod(a / sum(alphas[: k + 1]) for k, a in enumerate(alphas)))
