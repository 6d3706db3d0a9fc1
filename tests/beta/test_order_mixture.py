"""The mixture, in integers and in doubles, against fractions and Arb."""

import math
import tracemalloc
from itertools import accumulate, pairwise

import pytest
from flint import ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.arrays.ball import ball_of
from exactstat.arith.arrays.terms import cumulative_terms
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.beta.orders import integral, read_order, routes
from exactstat.beta.orders.exact import exact_integral
from exactstat.beta.orders.laws import normaliser
from exactstat.beta.orders.mixture import balls
from exactstat.beta.orders.mixture import sums as mixture
from exactstat.beta.orders.mixture.weights import Weights
from exactstat.beta.orders.order import numbered
from tests.beta.test_orders import ORDERS, by_arb, chance
from tests.reference import (
    assert_digits,
    assert_encloses,
    assert_holds,
    ball,
    fraction,
    nearest_double,
)

STEPS = [(500, 9500, 520, 9480), (0.3, 0.1, 40.7, 30.1), (mpq(10**9, 7), 10**12, 10**8, 7 * 10**11)]


@pytest.fixture(autouse=True)
def precise():
    with ctx.workprec(400):
        yield


def enclosed(shapes, order, bits, in_arrays):
    return mixture.Mixture(0, shapes, order.lattice(), in_arrays).enclose(bits)


def weights(law, size):
    p, q, r, s = map(ball, law.offsets)
    ratios = [(p + m) * (q + m) / ((r + m) * (s + m)) for m in range(size - 1)]
    return list(accumulate(ratios, lambda x, y: x * y, initial=1 / ball(law.a)))


laws = st.tuples(st.fractions("1/9", 60, max_denominator=9), st.integers(20, 150))
orders = st.sampled_from(sorted(ORDERS.values()))


@given(st.lists(laws, min_size=4, max_size=4), orders, st.integers(8, 72), st.booleans())
def test_the_mixture_holds_the_fraction(shapes, order, bits, in_arrays):
    shapes, order = [(mpq(a), mpq(b)) for a, b in shapes], read_order(order, "abcd")
    found = enclosed(shapes, order, bits, in_arrays)
    assert_encloses(found, ball(exact_integral(shapes, order)), bits - 8)


@pytest.mark.parametrize("in_arrays", [False, True])
@pytest.mark.parametrize("order", ["a < b < c", "a < c, b < c", "c < a, c < b"])
def test_float_shapes_against_arb(order, in_arrays):
    shapes = [(mpq(a), mpq(b)) for a, b in [(3.3, 24.1), (0.01, 30.7), (6.9, 21.3)]]
    found = enclosed(shapes, read_order(order, "abc"), 72, in_arrays)
    assert_encloses(
        found.times(normaliser(shapes).node.enclosure(90), 90), by_arb(shapes, order), 66
    )


@pytest.mark.parametrize("in_arrays", [False, True])
@pytest.mark.parametrize("short", [0, 1])
def test_weights_that_are_cut_short(monkeypatch, short, in_arrays):
    shapes, order = [(mpq(a), mpq(200)) for a in (50, 60, 55)], numbered(3, [(0, 1), (1, 2)])
    lengths = iter([60, 900] if short else [90, 90])
    monkeypatch.setattr(mixture, "_length", lambda *_: next(lengths))
    found = enclosed(shapes, order, 72, in_arrays)
    assert_encloses(found, ball(exact_integral(shapes, order)), 2)
    assert not found.is_tight(30)


@pytest.mark.parametrize("law", STEPS)
def test_the_rounding_of_each_sum_in_doubles(law):
    law, size = Weights(*map(mpq, law)), 3000
    p, q, r, s = law.offsets
    w = cumulative_terms(Ratio((p, q), (r, s), mpq(1)), size, ball_of(1 / law.a))
    truths = weights(law, size)
    assert_holds(w, truths)
    assert (w.error < w.high * 2.0**-78).all()
    if law.a > 10**6:  # its terms have not begun to fall
        return
    once = balls.BallSums().weighted(law, size)
    twice = once.weighted(law, size).plus(once)
    sums = list(accumulate(truths))
    later = accumulate(c * x for c, x in zip(sums, truths, strict=True))
    assert_holds(twice.sums, [c + other for c, other in zip(later, sums, strict=True)])


def test_the_sums_in_doubles_carry_the_errors_of_the_weights(monkeypatch):
    def off_centre(x):
        return ball_of(x + x / 2**50)._replace(error=float(x) * 2.0**-50)

    monkeypatch.setattr(balls, "ball_of", off_centre)
    law = Weights(*map(mpq, STEPS[0]))
    assert_holds(balls.BallSums().weighted(law, 3000).sums, accumulate(weights(law, 3000)))


def test_the_rounding_in_integers():
    # Each w falls at once, so the sums have few more than 20 bits, and each law rounds them.
    law = Weights(*map(mpq, (500, 9500, 3, 9480)))
    found, sums, terms = mixture._IntegerSums(20, [1]), [1] * 200, weights(law, 200)
    for _ in range(12):
        found = found.weighted(law, 100)
        sums = list(accumulate(c * w for c, w in zip(sums, terms, strict=True)))
    assert_encloses(found.last(), sums[-1], 6)


def test_an_overflow_in_doubles_is_left_to_another_route(monkeypatch):
    shapes = [(mpq(a), mpq(b)) for a, b in [(50, 4000), (1500, 2000), (1500, 2010)]]
    order = numbered(3, [(0, 1), (1, 2)])
    monkeypatch.setattr(mixture, "_STEEPEST_RISE", math.inf)
    assert routes._mixture(shapes, order, 72).in_arrays
    assert routes.cheapest(shapes, order, 72, True).enclose() is None
    found = integral._enclose(shapes, order, 72, False)
    assert_encloses(found, ball(exact_integral(shapes, order)), 56)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("hits", [[(7 * i) % 13 + 12 for i in range(25)], range(40, 10, -2)])
def test_a_long_chain_as_a_double(hits, step):
    chain = [xs.Beta(*(k, 400)[::step]) for k in hits]
    pairs = [pair[::step] for pair in pairwise(range(len(chain)))]
    truth = fraction(xs.prob_ordered(chain, pairs).rational())
    assert float(xs.prob_ordered(chain, pairs)) == nearest_double(truth)


def test_fifty_digits_of_a_diamond():
    shapes = [(100, 900), (110, 890), (95, 905), (120, 880)]
    truth = fraction(chance(shapes, ORDERS["diamond"]).rational())
    assert_digits(chance(shapes, ORDERS["diamond"]), truth, 50)


@pytest.mark.parametrize(
    "shapes",
    [[(1000, 10**6), (10, 240), (10**5, 10**6)], [(891, 860406), (9, 237), (26327, 279788)]],
)
def test_a_wide_law_between_narrow_ones_takes_little_memory(shapes):
    first, middle, last = laws = [xs.Beta(*law) for law in shapes]
    tracemalloc.start()
    chance = float(xs.prob_ordered(laws, [(0, 1), (1, 2)]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The outer two are all but surely in order, so at most one relation fails.
    assert chance == float(xs.prob_less(first, middle) - xs.prob_less(last, middle))
    assert peak < 50 * 2**20


def test_a_hopeless_chain_whose_mixture_looks_short():
    laws = [xs.Beta(10**9, 10**9), xs.Beta(30, 10**4), xs.Beta(1, 10**12)]
    assert float(xs.prob_ordered(laws, [(0, 1), (1, 2)])) == 0
