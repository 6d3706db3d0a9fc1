"""Sums and remainders that must answer, or be refused, at once."""

import math
from fractions import Fraction as F

import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat import evaluate as ev
from exactstat.arith.enclosures.hypergeometric import Ratio


@pytest.mark.parametrize("limits", ["n, 2*n", "0, n"])
def test_a_binomial_tail_stops_once_it_is_negligible(limits):
    # By symmetry it is half of 1 and the middle term, which is 1/√(πn) · (1 - 1/(8n) + …).
    with xs.limits(terms=3 * 10**6):
        tail = ev(f"Sum(binomial(2*n,k)/2^(2*n), (k, {limits}))", n=10**10).digits(20)
    assert tail == "0.50000282094791770352"


@pytest.mark.parametrize(
    "term",
    [
        "binomial(n, k) * p^k * (1 - p)^(n - k)",
        "binomial(n, k) * beta(k + 2e7, n - k + 3e7) / beta(2e7, 3e7)",
        "binomial(3*n, k) * binomial(2*n, n - k) / binomial(5*n, n)",
    ],
)
def test_the_probabilities_of_a_huge_law_sum_to_one(term):
    with xs.limits(terms=10**6):
        assert float(ev(f"Sum({term}, (k, 0, n))", n=10**8, p="0.3")) == 1


def test_an_irrational_binomial_sum():
    with xs.limits(terms=10**6):
        total = ev("Sum(binomial(n, k) * x^k, (k, 0, n))", n=10**6, x=xs.Value(2).sqrt() / 10**4)
        assert float(total.log()) == pytest.approx(10**6 * math.log1p(2**0.5 / 10**4), rel=1e-14)


parameters = st.lists(st.fractions(-40, 40, max_denominator=3).map(mpq), max_size=3).map(tuple)


@given(parameters, parameters, st.fractions(-2, 2, max_denominator=9), st.integers(0, 30))
def test_the_bound_on_a_finite_tail_holds(upper, lower, z, n):
    ratio, terms = Ratio(upper, lower, mpq(z)), n + 12
    if (factor := ratio._finite_tail(n, terms - 2)) is not None:
        sizes = [math.prod(abs(ratio.at(m)) for m in range(n, k)) for k in range(n + 1, terms)]
        assert sum(sizes) <= factor


@pytest.mark.parametrize("terms", [12, 15])
def test_a_tail_factor_sees_one_large_ratio_at_the_end_or_inside(terms):
    # The ratio from t_10 to t_11 is 1/2 in size, and every other is below 1/18.
    ratio, n = Ratio((), (mpq(-101, 10),), mpq(1, 20)), 9
    sizes = [math.prod(abs(ratio.at(m)) for m in range(n, k)) for k in range(n + 1, terms)]
    factor = ratio.tail_factor(n, terms)
    assert factor is None or sum(sizes) <= factor


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("k", lambda k: k),
        ("k^3 - 5*k + 1/2", lambda k: k**3 - 5 * k + F(1, 2)),
        ("binomial(k, 20)", lambda k: math.comb(k, 20)),
        ("k^2 * (-1)^k", lambda k: k**2 * (-1) ** k),
        ("(k + 1/3) * (-3/2)^k", lambda k: (k + F(1, 3)) * F(-3, 2) ** k),
        ("1/(k*(k + 1))", lambda k: F(1, k * (k + 1))),
        ("binomial(6000, k) * (-2)^k", lambda k: math.comb(6000, k) * (-2) ** k),
        ("5000^k / factorial(k)", lambda k: F(5000**k, math.factorial(k))),
    ],
)
def test_a_long_sum_is_its_terms(text, term):
    assert ev(f"Sum({text}, (k, 1, 2100))").rational() == sum(map(term, range(1, 2101)))


def test_what_has_a_short_answer_is_not_refused():
    assert ev("Sum(k, (k, 1, 10^9))") == 500000000500000000
    assert ev("Sum(k^2, (k, 1, n))", n=10**30) == F(10**30 * (10**30 + 1) * (2 * 10**30 + 1), 6)
    # By Wilson's theorem 100002! is -1, and that is 100000! · (-2)(-1).
    assert ev("Mod(factorial(10^5), 100003)") == 50001
    assert xs.Value(3) ** 10**6 % 7 == pow(3, 10**6, 7)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("x > 0 and log(x) > 0", 2),
        ("log(x) > 0 and x > 0", 2),
        ("x < 0 or sqrt(x) > 1", 1),
        ("0 < x < 1/(x + 1)", 2),
    ],
)
def test_one_operand_may_settle_a_condition(condition, expected):
    assert ev(f"Piecewise((1, {condition}), (2, True))", x=-1) == expected
    with pytest.raises(xs.DomainError, match="log"):
        ev("Piecewise((1, x < 0 and log(x) > 0), (2, True))", x=-1)


def test_cancellation_is_not_called_a_tie():
    with xs.limits(guard_digits=100):
        with pytest.raises(xs.Undecided, match="cancel") as error:
            ev("Sum(x^k/factorial(k), (k, 0, oo))", x=-300).digits(5)
        assert "tie" not in str(error.value)
        with pytest.raises(xs.Undecided, match="tie"):
            assert xs.Value(8).log() == 3 * xs.Value(2).log()
