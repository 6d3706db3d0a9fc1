"""The fraction by which routes are chosen: at ties, after cancellation and at huge exponents."""

import pytest
from flint import arb, ctx
from gmpy2 import mpq

import exactstat as xs
from exactstat import Value
from exactstat.arith.tree.functions import INFINITY, WIDEST_EXPONENT, approximate
from tests.reference import assert_digits, ball

WIDEST = mpq(2) ** WIDEST_EXPONENT


def tie():
    """0, in a form that no exact arithmetic recognises."""
    return xs.evaluate("sin(1)^2 + cos(1)^2 - 1")


@pytest.mark.parametrize("x", [mpq(0), mpq(-1, 3), WIDEST**2, WIDEST**-2], ids=range(4))
def test_a_fraction_is_kept(x):
    assert approximate(x) == approximate(Value(x)) == x


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("places", [0, 30, 200])
def test_digits_that_cancel_are_made_good(sign, places):
    near = approximate(tie() + sign * Value(2).sqrt() / 10**places)
    assert abs(sign * near * abs(near) * 100**places - 2) < mpq(1, 10**17)


def test_a_tie_is_0_where_a_comparison_is_undecided():
    with xs.limits(guard_digits=100), pytest.raises(xs.Undecided):
        bool(tie() > 0)
    assert approximate(tie()) == 0


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("exponent", [10**5, 10**30, 10**200], ids=["1e5", "1e30", "1e200"])
def test_huge_exponents_keep_their_sign_and_side(sign, exponent):
    assert approximate(sign * Value(exponent).exp()) == sign * WIDEST
    assert approximate(sign * Value(-exponent).exp()) == sign / WIDEST
    assert approximate(sign * INFINITY) == sign * WIDEST


def test_a_positive_number_is_never_taken_for_a_tie():
    assert approximate((Value(2).sqrt() * 10**600).exp()) == WIDEST


def test_functions_choose_their_forms_at_ties_and_at_huge_exponents():
    with ctx.workprec(300):
        assert_digits(xs.evaluate("acos(x)", x=tie()), arb.pi() / 2)
        assert_digits(xs.evaluate("erfc(x) + cosh(x)", x=tie()) / 3, arb(2) / 3)
        assert_digits(xs.Gamma(2).cdf(2 + tie()), 1 - 3 * arb(-2).exp())
        assert_digits(xs.Beta(2, 1).cdf(tie() + mpq(2, 3)), arb(4) / 9)
        minute = Value(-(10**30)).exp()
        assert_digits((-xs.evaluate("sin(x)", x=-minute)).log() / 3, -ball(10**30) / 3)
        assert_digits(xs.Beta(2, 1).logcdf(minute) / 3, -2 * ball(10**30) / 3)
