"""Products of Γ factors by the series in integers, against Arb and against MPFR's log Γ."""

import math
from fractions import Fraction

import pytest
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.gammas import enclose_gammas
from exactstat.arith.enclosures.hypergeometric import rising_product
from exactstat.arith.enclosures.rational_gammas import enclose_rational_gammas
from tests.reference import assert_encloses, ball, rising
from tests.strategies import shapes, spread

halves = st.integers(1, 3000).map(lambda n: Fraction(n, 2))
arguments = st.one_of(shapes, halves, spread(3, 8), spread(-200, 200)).map(mpq)
points = st.lists(st.tuples(arguments, st.integers(-4, 4)), max_size=9)
powers = st.lists(st.tuples(arguments, spread(-9, 40).map(mpq)), max_size=2)


def product_ball(points, powers=()):
    logs = [n * ball(x).lgamma() for x, n in points] + [ball(y) * ball(x).log() for x, y in powers]
    return sum(logs, arb(0)).exp()


@settings(max_examples=300)
@given(points, powers, st.integers(8, 400))
def test_the_short_way_encloses_what_arb_and_the_plain_way_do(points, powers, bits):
    found = enclose_rational_gammas(points, bits, powers)
    with ctx.workprec(1000):
        assert_encloses(found, product_ball(points, powers), bits - 2)
        if points:
            low, high, unit = via_mpfr.log_gamma_sum(points, bits + 40, powers)
            assert_encloses(found, (arb(int(low + high), 4) * arb(2) ** (unit - 1)).exp())


@pytest.mark.parametrize("bits", [230, 260, 1000, 3990, 4010])
@pytest.mark.parametrize("x", ["1e-9", "1/2", "7/2", "127.499", "127.5", "801/2", "9000", "1e9"])
def test_each_side_of_each_change_of_method(x, bits):
    with ctx.workprec(bits + 200):
        assert_encloses(enclose_gammas([(mpq(x), 1)], bits), ball(x).gamma(), bits - 2)


@pytest.mark.parametrize(
    ("points", "powers"),
    [([(mpq(1, 3**500), 1)], []), ([(mpq(7, 3), 99)], []), ([], [(mpq(3, 2), mpq(2**600))])],
)
def test_long_numbers_take_the_plain_way(points, powers):
    assert enclose_rational_gammas(points, 60, powers) is None
    with ctx.workprec(2000):
        assert_encloses(enclose_gammas(points, 60, powers), product_ball(points, powers), 58)


@given(st.fractions(max_denominator=99), st.integers(0, 200))
def test_rising_products(x, n):
    assert rising_product(mpq(x), n) == rising(x, n) * x.denominator**n


def test_a_long_rising_product():
    assert rising_product(mpq(1), 9001) == math.factorial(9001)
