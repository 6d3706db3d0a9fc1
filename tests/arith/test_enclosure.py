"""Interval arithmetic against fractions, and each MPFR primitive against Arb."""

from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, product

import gmpy2
import pytest
from flint import arb, ctx
from gmpy2 import mpq, mpz
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, hull, total
from exactstat.arith.enclosures.formatting import digits_text, enclosed_texts
from exactstat.arith.enclosures.rounding import enclosed_significant
from tests.reference import assert_encloses, ball, ends, fraction, rounded
from tests.strategies import spread

integers = st.integers(-(2**90), 2**90)
enclosures = st.builds(
    lambda a, b, exponent: Enclosure(mpz(min(a, b)), mpz(max(a, b)), exponent),
    integers,
    integers,
    st.integers(-200, 200),
)
precisions = st.integers(8, 300)


def corners(x):
    return [int(end) * Fraction(2) ** x.exponent for end in x[:2]]


def assert_holds(x, numbers):
    low, high = corners(x)
    assert all(low <= number <= high for number in numbers)


@given(enclosures, enclosures, precisions)
def test_sums_and_products_hold_every_corner(x, y, bits):
    pairs = list(product(corners(x), corners(y)))
    assert_holds(x.times(y, bits), [a * b for a, b in pairs])
    assert_holds(total([x, y], bits), [a + b for a, b in pairs])
    assert_holds(hull([x, y], bits), corners(x) + corners(y))


@given(enclosures, integers, integers.filter(bool), precisions)
def test_scaling_holds_both_ends(x, p, q, bits):
    assert_holds(x.scaled(mpz(p), mpz(q), bits), [end * Fraction(p, q) for end in corners(x)])


@given(enclosures, st.integers(-9, 9), precisions)
def test_powers_hold_both_ends(x, n, bits):
    if n < 0 and x.low <= 0 <= x.high:
        with pytest.raises(Imprecise):
            x.power(n, bits)
    else:
        assert_holds(x.power(n, bits), [end**n for end in corners(x)])


def test_a_sum_does_not_write_out_a_huge_gap():
    tiny = Enclosure(mpz(-3), mpz(-2), -(10**30))
    low, high = corners(total([enclose_fraction(mpq(1), 50), tiny], 50))
    assert 1 - Fraction(1, 2**49) < low < 1 <= high


def enclosed(x, bits):
    return enclose_fraction(mpq(x.numerator, x.denominator), bits)


@given(spread(-300, 80), st.sampled_from([1, -1]), st.integers(3, 99), precisions)
def test_exp_against_arb(size, sign, denominator, bits):
    x = sign * size / denominator
    with ctx.workprec(900):
        assert_encloses(via_mpfr.exp(enclosed(x, bits + 90), bits), ball(x).exp(), bits - 4)


@given(spread(-900, 900), st.sampled_from([0, 10**9, -(10**40)]), precisions)
def test_log_against_arb(x, twos, bits):
    argument = enclosed(x / 3, bits + 60)
    argument = argument._replace(exponent=argument.exponent + twos)
    with ctx.workprec(900):
        truth = ball(x / 3).log() + twos * arb.const_log2()
        assert_encloses(via_mpfr.log(argument, bits), truth, bits - 6)


@given(spread(-700, 20), st.sampled_from([1, -1]), precisions)
def test_log1p_against_arb(size, sign, bits):
    x = sign * size / 3
    assume(x > -0.9)
    with ctx.workprec(2500):
        assert_encloses(via_mpfr.log1p(enclosed(x, bits + 10), bits), ball(x).log1p(), bits - 7)


@given(spread(-200, 200), st.integers(3, 999), precisions, precisions)
def test_log_gamma_carries_the_radius_of_its_argument(size, denominator, given_bits, bits):
    x = enclosed(size / denominator, given_bits)
    result = via_mpfr.log_gamma(x, bits)
    with ctx.workprec(1200):
        for point in (*ends(x), ball(size / denominator)):
            assert_encloses(result, point.lgamma())


@given(st.lists(st.tuples(spread(-200, 200), st.integers(-99, 99)), min_size=1), precisions)
def test_sums_of_log_gamma_against_arb(points, bits):
    result = via_mpfr.log_gamma_sum([(mpq(x / 3), power) for x, power in points], bits)
    assert result.exponent == -bits and result.high - result.low <= 3
    with ctx.workprec(1200):
        assert_encloses(result, sum(power * ball(x / 3).lgamma() for x, power in points))


@given(st.integers(-(2**60), 2**60), st.integers(0, 2**20 - 1), precisions)
def test_exp_of_a_wide_enclosure_holds_both_ends(start, width, bits):
    x = Enclosure(mpz(start), mpz(start + width), -20)
    with ctx.workprec(900):
        for end in ends(x):
            assert_encloses(via_mpfr.exp(x, bits), end.exp())


@given(precisions)
def test_pi_against_arb(bits):
    with ctx.workprec(600):
        assert_encloses(via_mpfr.pi(bits), arb.pi(), bits - 3)


def test_the_ambient_context_is_neither_read_nor_changed():
    x = enclosed(Fraction(10**40, 3), 200)
    expected = via_mpfr.log_gamma(x, 60), via_mpfr.log(x, 60)
    hostile = {"precision": 2, "emin": -8, "emax": 8, "trap_inexact": True, "trap_overflow": True}
    with gmpy2.context(**hostile) as context:
        assert (via_mpfr.log_gamma(x, 60), via_mpfr.log(x, 60)) == expected
        assert context.precision == 2 and not context.inexact
    assert fraction(expected[1].bounds()[0]) > 91


@given(enclosures, st.lists(st.tuples(st.integers(1, 2**70), st.integers(1, 2**70))), precisions)
def test_successive_products_hold_both_ends(x, steps, bits):
    numbers = corners(x)
    products = x.successive([(mpz(p), mpz(q)) for p, q in steps], bits)
    for enclosure, (p, q) in zip(products[1:], steps, strict=True):
        numbers = [number * p / q for number in numbers]
        assert_holds(enclosure, numbers)


positives = st.builds(
    lambda low, width, exponent: Enclosure(mpz(low), mpz(low + width), exponent),
    st.integers(1, 2**90),
    st.integers(0, 9),
    st.integers(-200, 200),
)


@given(st.lists(positives, min_size=1), precisions)
def test_running_totals_hold_both_ends(parts, bits):
    lows, highs = (accumulate(ends) for ends in zip(*map(corners, parts), strict=True))
    for x, *numbers in zip(parts[0].running_totals(parts[1:], bits), lows, highs, strict=True):
        assert_holds(x, numbers)


@given(positives, precisions)
def test_the_squares_of_a_root_hold_both_ends(x, bits):
    low, high = corners(x.square_root(bits))
    assert low**2 <= corners(x)[0] and corners(x)[1] <= high**2


@given(st.fractions(), precisions)
def test_a_fraction_is_inside_its_enclosure(x, bits):
    assert_holds(enclosed(x, bits), [x])
    assert enclosed(x, bits).is_tight(bits - 2)


@given(st.integers(2**59, 2**60 - 2**21), st.integers(1, 2**20), st.integers(-90, 9))
def test_logarithms_of_a_narrow_enclosure_hold_its_upper_end(low, width, twos):
    x = Enclosure(mpz(low), mpz(low + width), twos)
    below_one = x._replace(exponent=-61).negated()
    with ctx.workprec(400):
        assert_encloses(via_mpfr.log(x, 100), ends(x)[1].log())
        assert_encloses(via_mpfr.log1p(below_one, 100), ends(below_one)[1].log1p())


@pytest.mark.parametrize(("n", "twos"), list(product([1, 2, 3], [-24, -11, -3, -1, 2])))
def test_the_digits_of_a_table_are_those_of_each_entry(n, twos):
    table = [Enclosure(mpz(low), mpz(low + low % 3 // 2), twos) for low in range(-9, 2100)]
    for xs in (table, table[::-1]):
        for x, text in zip(xs, enclosed_texts(xs, n), strict=True):
            first, last = (rounded(end, n) for end in corners(x))
            assert (text and Decimal(text)) == (first if first == last else None)
            assert not text or text == digits_text(enclosed_significant(x, n), n)


@settings(max_examples=600)
@given(
    st.integers(1, 2000), st.integers(0, 9), st.integers(-14, 3), st.integers(1, 4), st.booleans()
)
def test_an_enclosure_has_digits_only_if_both_ends_round_to_them(low, width, twos, n, negative):
    x = Enclosure(mpz(low), mpz(low + width), twos)
    x = x.negated() if negative else x
    first, last = (rounded(end, n) for end in corners(x))
    result = enclosed_significant(x, n)
    assert (result and Decimal(digits_text(result, n))) == (first if first == last else None)


@pytest.mark.parametrize("whole", [0, 1, 2])
def test_log_gamma_next_to_its_zeros_and_pole(whole):
    x = whole + Fraction(1, 2**700)
    with ctx.workprec(3000):
        assert_encloses(via_mpfr.log_gamma_sum([(mpq(x), 2)], 1500), 2 * ball(x).lgamma())
