from fractions import Fraction
from math import comb, prod

import pytest
from flint import acb, arb, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

from exactstat.arith.enclosures.hypergeometric import Ratio, enclose_sum, exact_sum
from exactstat.arith.enclosures.sums import HypergeometricSum
from exactstat.arith.enclosures.transforms import BinomialTransform, choose
from exactstat.arith.tree.description import Description, binomial_factor, summed
from exactstat.arith.tree.functions import PI, series
from tests.reference import assert_digits, assert_encloses, ball, fraction, rising
from tests.strategies import fractions

uppers = st.lists(fractions(-20, 40), max_size=3)
lowers = st.lists(fractions(-20, 40).filter(lambda x: x > 0 or x.denominator > 1), max_size=3)


def ratio_of(upper, lower, z):
    return Ratio(tuple(map(mpq, upper)), tuple(map(mpq, lower)), mpq(z))


@given(uppers, lowers, fractions(-3, 3), st.integers(1, 120))
def test_finite_sums_match_term_by_term(upper, lower, z, terms):
    expected = sum(
        z**n * prod(rising(a, n) for a in upper) / prod(rising(b, n) for b in lower)
        for n in range(terms)
    )
    assert fraction(exact_sum(ratio_of(upper, lower, z), terms)) == expected
    low, high = enclose_sum(ratio_of(upper, lower, z), terms, 40).bounds()
    assert fraction(low) <= expected <= fraction(high)


@given(uppers, lowers, fractions("-11/12", "11/12"), st.integers(10, 200))
def test_whole_series_against_arb(upper, lower, z, bits):
    upper = upper[: len(lower) + 1]
    enclosure = enclose_sum(ratio_of(upper, [*lower, 1], z), None, bits)
    with ctx.workprec(3000):
        a, b = ([acb(ball(x)) for x in row] for row in (upper, lower))
        truth = acb(ball(z)).hypgeom(a, b)
        assert_encloses(enclosure, truth.real)


def test_a_series_with_irrational_parameters():
    with ctx.workprec(400):
        truth = (1 / arb.pi()).hypgeom_2f1(arb.pi(), -ball("7/2"), ball(3))
        assert_digits(series([PI, mpq(-7, 2)], [3, 1], 1 / PI), truth)


def test_the_ratio_of_a_term_is_read_off_its_form():
    def term(i):
        gammas = [(2 * i + mpq(1, 3), 1), (90 - 3 * i, 1), (i + 1, -1)]
        powers = [(mpq(-2, 3), 2 * i + 1), (7 - 2 * i, mpq(-2))]
        return Description(gammas, (), powers).times(binomial_factor(mpq(20), i))

    total = summed(term, mpq(21))
    with ctx.workprec(600):
        truth = sum(
            ball("-2/3") ** (2 * i + 1)
            * comb(20, i)
            * (ball(2 * i + Fraction(1, 3)).gamma() * ball(90 - 3 * i).gamma())
            / (ball(i + 1).gamma() * (7 - 2 * i) ** 2)
            for i in range(21)
        )
        assert_digits(total.value(), truth)


@given(
    st.dictionaries(st.integers(0, 70), st.fractions(max_denominator=50), max_size=60),
    st.integers(0, 50),
    st.integers(1, 60),
)
def test_binomial_transform_matches_its_sums(x, start, size):
    transform = BinomialTransform({j: mpq(value) for j, value in x.items()})
    span = range(start, start + size)
    expected = [sum((-1) ** j * comb(m, j) * value for j, value in x.items()) for m in span]
    assert [fraction(b) for b in transform.over(span)] == expected
    assert fraction(transform.at(start)) == expected[0]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_transform_fits_its_slots(sign):
    transform = BinomialTransform({j: mpq(sign * 255 * (-1) ** j) for j in range(900)})
    assert transform.over(range(900)) == [sign * 255 * 2**m for m in range(900)]


@pytest.mark.parametrize("length", [30, 500, 1000])
def test_a_long_transform_matches_its_sums(length):
    x = {j: (j * 7919) % 101 - 50 for j in range(length)}
    table = BinomialTransform({j: mpq(value) for j, value in x.items()}).over(range(1000))
    for m in range(0, 1000, 37):
        assert table[m] == sum((-1) ** j * comb(m, j) * value for j, value in x.items())


@pytest.mark.parametrize(("n", "k"), [(5, 7), (10**30, 3), (2**63, 2), (10**30, 10**30 - 2)])
def test_binomial_coefficients_of_any_size(n, k):
    assert choose(n, k) == comb(n, k)


@given(fractions("1/12", 30), fractions("1/12", 30), fractions("1/12", 60), st.integers(0, 300))
def test_the_tail_factor_at_1_against_gauss(a, b, excess, n):
    ratio = ratio_of([a, b], [a + b + excess, 1], 1)
    assert ratio.tail_factor(10**9) is not None
    if (factor := ratio.tail_factor(n)) is not None:
        with ctx.workprec(2000):
            gammas = [ball(x).gamma() for x in (a + b + excess, excess, a + excess, b + excess)]
            whole = gammas[0] * gammas[1] / (gammas[2] * gammas[3])
            term = prod([ratio.at(m) for m in range(n)], start=mpq(1))
            assert 0 < whole - ball(exact_sum(ratio, n + 1)) < ball(factor * term)


@given(
    st.lists(st.fractions(-20, 20, max_denominator=7), max_size=2),
    st.lists(st.integers(-40, 40).map(lambda n: n + Fraction(1, 3)), min_size=1, max_size=2),
    st.integers(-(2**20), 2**20),
    st.booleans(),
    st.booleans(),
    st.integers(8, 200),
)
def test_fixed_point_sums_against_arb(upper, lower, numerator, is_long, is_positive, bits):
    z = Fraction(numerator, 2**20) * Fraction(31, 32) + Fraction(is_long, 2**500)
    if is_positive:  # only then are they summed in fixed point
        upper, lower, z = [*map(abs, upper)], [*map(abs, lower)], abs(z)
    found = HypergeometricSum((ratio_of(upper, [*lower, 1], z),)).enclose(bits)
    with ctx.workprec(3000):
        a, b = ([acb(ball(x)) for x in row] for row in (upper, lower))
        assert_encloses(found, acb(ball(z)).hypgeom(a, b).real)
