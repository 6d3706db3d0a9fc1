"""The incomplete Gamma functions, and each of their bounds, against Arb."""

from fractions import Fraction as F
from itertools import islice

import numpy as np
import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.arrays.estimates import Estimate
from exactstat.arith.enclosures import sums
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.special import incomplete_gamma
from exactstat.special.incomplete_gamma import gamma_tail, gamma_tails, second_gamma_cdfs
from tests.reference import assert_digits, assert_encloses, ball

# Below the mean, near it, where the complement serves, and where the terms by parts do.
POINTS = [
    *[("1/3", "1/1000"), ("1e-40", "1/7"), ("7/3", 3), ("1/3", 25), ("1/3", 70), (5, 9), (40, 55)],
    *[("3001/3", 970), ("3001/3", 1020), ("61/3", 200), ("1e-40", 900)],
]


def truths(a, x):
    return ball(x).gamma_lower(ball(a), regularized=1), ball(x).gamma_upper(ball(a), regularized=1)


@pytest.mark.parametrize(("a", "x"), POINTS)
def test_each_route_encloses(a, x):
    a, x = mpq(a), mpq(x)
    with ctx.workprec(4000):
        both = truths(a, x)
        for bits in (30, 72, 200):
            for upper in (False, True):
                assert_encloses(
                    gamma_tail(a, x, upper).node.enclosure(bits),
                    both[upper],
                    bits - 12 - 140 * (a < 1e-30),
                )
        for other in second_gamma_cdfs(a, x).values():
            assert_digits(other, both[0])


def test_the_sums_alone_enclose():
    """The factors around a sum are wider than its own error, and would hide a false bound."""
    with ctx.workprec(4000):
        for a, x in (("30001/3", 10_003), ("1/3", 70), ("61/3", 200)):
            a, x = mpq(a), mpq(x)
            r = ball(x).gamma_upper(ball(a)) * ball(x).exp() / ball(x) ** ball(a - 1)
            assert_encloses(incomplete_gamma._enclose_r(a, x, 72), r, 60)


@pytest.mark.parametrize(("a", "x"), [("30001/3", 9990), ("1/3", 25), ("30001/3", 10_003)])
def test_the_bound_on_the_tails_of_a_sum_holds(a, x, monkeypatch):
    """From the second term on, a sum is so many times its first term."""
    claims, summed = [], sums.sum_in_fixed_point

    def checked(steps, tail_factor, most, bits):
        steps = list(islice(steps, min(most, 3000)))
        terms = np.cumprod([1.0, *[p / q for p, q in (map(int, x) for x in steps[1:])]])
        claims.append(terms.sum() <= tail_factor)
        return summed(iter(steps), tail_factor, most, bits)

    monkeypatch.setattr(sums, "sum_in_fixed_point", checked)
    float(gamma_tail(mpq(a), mpq(x), False))
    assert claims and all(claims)


def test_a_bound_on_r_holds():
    with ctx.workprec(400):
        for a, x in ((mpq(1, 3), mpq(2)), (mpq(301, 3), mpq(120))):
            r = ball(x).gamma_upper(ball(a)) * ball(x).exp() / ball(x) ** ball(a - 1)
            assert 0 < r < ball(incomplete_gamma._most_of_r(a, x))


@given(
    st.fractions(F(1, 50), 300, max_denominator=50), st.fractions(F(1, 50), 400, max_denominator=50)
)
def test_both_functions_in_text(a, x):
    with ctx.workprec(1500):
        assert_digits(xs.evaluate("lowergamma(a, x)", a=a, x=x), ball(x).gamma_lower(ball(a)))
        assert_digits(xs.evaluate("uppergamma(a, x)", a=a, x=x), ball(x).gamma_upper(ball(a)))


@pytest.mark.parametrize("a", ["1/100", "1/2", "1", "7/3", "301/3"])
def test_an_array_encloses(a):
    a = mpq(a)
    x = np.linspace(0.1, 3 * float(a) + 20, 700)
    with ctx.workprec(400), np.errstate(all="ignore"):
        for upper in (False, True):
            found = gamma_tails(a, Estimate.exact(x)).side(upper)
            assert np.isnan(found.nearest()).mean() < 0.1
            for i in range(0, len(x), 9):
                assert_encloses(found.take(i).enclosure(), truths(a, F(x[i]))[upper])


@pytest.mark.parametrize(("a", "x"), [("1/3", 100), ("3001/3", 1200)])
def test_the_second_route_encloses_when_it_is_cut_short(a, x, monkeypatch):
    monkeypatch.setattr(incomplete_gamma, "_steps_by_parts", lambda a, *_: min(int(a), 60))
    monkeypatch.setattr(incomplete_gamma, "_depth", lambda *_: 2)
    (lower,) = second_gamma_cdfs(mpq(a), mpq(x)).values()
    with ctx.workprec(2000):
        assert_encloses((1 - lower).node.enclosure(100), truths(mpq(a), x)[1])


def test_the_terms_by_parts_enclose_when_they_are_cut_short(monkeypatch):
    monkeypatch.setattr(Ratio, "predict_terms", lambda *_: 3)
    with ctx.workprec(400):
        found = gamma_tail(mpq(1, 3), mpq(200), True).node.enclosure(72)
        assert_encloses(found, truths(F(1, 3), 200)[1])


def test_ends_and_closed_forms():
    assert xs.evaluate("lowergamma(7/3, 0)") == 0 == xs.evaluate("uppergamma(7/3, x)", x="inf")
    assert xs.evaluate("uppergamma(5, 0)") == 24 == xs.evaluate("lowergamma(5, x)", x="inf")
    assert xs.evaluate("uppergamma(3, 2)").expr == 10 * sympy.exp(-2)
    assert xs.evaluate("lowergamma(7/3, 9) + uppergamma(7/3, 9) - gamma(7/3)") == 0
    half = xs.evaluate("uppergamma(5/2, 30)").expr
    assert sympy.expand(half - sympy.uppergamma(sympy.S(5) / 2, 30)).evalf(20, chop=1e-40) == 0
    with pytest.raises(xs.PartError, match="x = -1: must not be negative"):
        xs.evaluate("lowergamma(2, -1)")


def test_irrational_and_minute_arguments():
    with ctx.workprec(600):
        assert_digits(xs.evaluate("uppergamma(sqrt(2), pi)"), arb.pi().gamma_upper(arb(2).sqrt()))
        tiny = arb(-(10**12)).exp()
        found = xs.Gamma(F(1, 10**12)).sf(xs.Value(-(10**12)).exp())
        assert_digits(found, tiny.gamma_upper(ball(F(1, 10**12)), regularized=1))
