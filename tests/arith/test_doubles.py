"""The error bounds of the NumPy path, held to exact fractions."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
from flint import ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

from exactstat.arith.arrays.ball import joined, scaled_ball_of
from exactstat.arith.arrays.elementary import log_of_probability
from exactstat.arith.arrays.gammas import terms_at
from exactstat.arith.arrays.terms import all_terms, running_sums
from exactstat.arith.enclosures.enclosure import enclose_fraction
from exactstat.arith.enclosures.hypergeometric import Ratio
from tests.reference import ball, fraction, nearest_double
from tests.strategies import fractions, spread

parameters = st.one_of(st.integers(1, 10**9), fractions("1/12", 50), spread(-60, 60))
sides = st.lists(parameters, max_size=3)


def array_of(numbers):
    return joined([scaled_ball_of(enclose_fraction(mpq(x), 100)) for x in numbers])


def balls(x):
    for high, low, error, exponent in zip(*(part.tolist() for part in x.filled()), strict=True):
        unit = Fraction(2) ** exponent
        yield (Fraction(high) + Fraction(low)) * unit, Fraction(error) * unit


def assert_within(x, truths, bits=None):
    for (middle, radius), truth in zip(balls(x), truths, strict=True):
        assert abs(middle - truth) <= radius
        assert bits is None or radius <= abs(truth) / 2**bits


@given(sides, sides, st.one_of(st.just(1), spread(-20, 20)), spread(-2000, 0), st.integers(1, 40))
def test_terms_and_their_sums_lie_within_their_bounds(upper, lower, z, first, size):
    ratio = Ratio(tuple(map(mpq, upper)), tuple(map(mpq, lower)), mpq(z))
    exact = [first / 3]
    for n in range(size - 1):
        exact.append(exact[-1] * z * np.prod([Fraction(a + n) for a in upper] + [Fraction(1)]))
        exact[-1] /= np.prod([Fraction(b + n) for b in lower] + [Fraction(1)])
    table = all_terms(ratio, size, lambda i: enclose_fraction(mpq(exact[i]), 100))
    assert_within(table, exact, 72)
    assert_within(running_sums(table), accumulate(exact))


def test_the_bound_holds_to_the_end_of_a_block_and_beyond():
    # The product telescopes: t_n = a/(a + n).
    a = mpq(1, 3)
    exact = [a / (a + n) for n in range(20_000)]
    table = all_terms(
        Ratio((a,), (a + 1,), mpq(1)), 20_000, lambda i: enclose_fraction(exact[i], 100)
    )
    assert_within(table, map(fraction, exact), 72)


@given(
    st.lists(st.tuples(spread(-1500, 10), spread(-60, 10)), min_size=1, max_size=5), spread(-9, 9)
)
def test_sums_and_products_lie_within_their_bounds(pairs, weight):
    xs, ys = [x / 3 for x, _ in pairs], [-y / 7 for _, y in pairs]
    total = array_of(xs).times(array_of([weight / 11])).plus(array_of(ys))
    assert_within(total, [x * weight / 11 + y for x, y in zip(xs, ys, strict=True)])


@given(st.lists(st.one_of(spread(-1200, -1), spread(-12, -1)), min_size=1, max_size=30))
def test_logarithms_lie_within_their_bounds(numbers):
    numbers = [x * Fraction(999, 1000) for x in numbers]
    numbers += [1 - x for x in numbers]
    rests = array_of([1 - x for x in numbers])
    with ctx.workprec(3000):
        for complement in (None, rests):
            logs = log_of_probability(array_of(numbers), complement)
            for (middle, radius), x in zip(balls(logs), numbers, strict=True):
                assert abs(ball(middle) - ball(x).log()) < ball(radius)
                assert complement is None or radius < abs(middle) / 2**56


@given(
    st.lists(
        st.tuples(st.integers(1, 2**55), st.integers(-1140, -1020), st.integers(-1, 1)), min_size=1
    )
)
def test_an_entry_is_rounded_rightly_or_left_unsettled(triples):
    numbers = [(m + Fraction(nudge, 2**30)) * Fraction(2) ** e for m, e, nudge in triples]
    for result, x in zip(array_of(numbers).nearest(), numbers, strict=True):
        assert np.isnan(result) or result == nearest_double(x)


def test_only_near_ties_are_left_unsettled():
    tie = 1 + Fraction(1, 2**53)
    tiny = Fraction(1, 2**1075)
    numbers = [
        tie + Fraction(1, 3 * 2**120),
        tie + Fraction(1, 2**70),
        tiny * tie,
        tiny / 9,
        3 * tiny / 2,
    ]
    expected = [np.nan, 1 + 2.0**-52, np.nan, 0, 5e-324]
    np.testing.assert_array_equal(array_of(numbers).nearest(), expected)


@given(
    st.lists(st.tuples(*[st.one_of(fractions("1/12", 50), spread(-40, 25))] * 2), max_size=2),
    st.one_of(st.just(1), spread(-30, -1).map(lambda x: 1 - x)),
    st.lists(
        st.one_of(st.integers(0, 300), spread(7, 55).map(int)), min_size=1, max_size=20, unique=True
    ),
)
def test_scattered_terms_lie_within_their_bounds(pairs, z, positions):
    upper, lower = (tuple(mpq(pair[side]) for pair in pairs) for side in (0, 1))
    ratio, positions = Ratio(upper, lower, mpq(z)), sorted(positions)
    table = terms_at(ratio, np.array(positions), lambda _: enclose_fraction(mpq(1, 3), 100))
    with ctx.workprec(400):
        for n, high, low, error, exponent in zip(
            positions, *(x.tolist() for x in table.filled()), strict=True
        ):
            logs = [
                sign * (ball(x + n).lgamma() - ball(x).lgamma())
                for pair in pairs
                for x, sign in zip(pair, (1, -1), strict=True)
            ]
            truth = (sum(logs) + n * ball(z).log() - exponent * ball(2).log()).exp() / 3
            assert np.isnan(error) or abs(truth - high - low) < error
            if n < 2**40 and z == 1 and all(x < 50 for pair in pairs for x in pair):
                assert error < high * 2.0**-60
