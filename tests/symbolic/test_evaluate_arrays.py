"""`evaluate` on arrays: the doubles of all points together, against Arb and against each point."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.symbolic import evaluation
from tests.reference import beta_ball, nearest_double

FORMULAS = {
    "gamma(a) / gamma(a + b)": lambda a, b: a.gamma() / (a + b).gamma(),
    "beta(a, b) * a^b / (1 + a)": lambda a, b: beta_ball(a, b) * a**b / (1 + a),
    "log(a) - loggamma(b) + sqrt(2) * exp(-a) / b^2": lambda a, b: (
        a.log() - b.lgamma() + arb(2).sqrt() * (-a).exp() / b**2
    ),
    "binomial(a + b, a) / rf(a, b)": lambda a, b: (
        a.gamma() / (a + b).gamma() / (a + b + 1) / beta_ball(a + 1, b + 1)
    ),
    "(a - b)^3 * beta(5/2, a) / factorial(b)": lambda a, b: (
        (a - b) ** 3 * beta_ball(arb(2.5), a) / (b + 1).gamma()
    ),
}


def outcome(call):
    try:
        return call()
    except xs.ExactStatError as error:
        return xs.DomainError if isinstance(error, xs.DomainError) else type(error)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("span", [(-1, 6), (-30, 1), (5, 12)])
def test_the_doubles_are_the_nearest(formula, span):
    a, b = 2 ** np.random.default_rng(1).uniform(*span, (2, 60))
    with ctx.workprec(400):
        truths = [FORMULAS[formula](arb(x), arb(y)) for x, y in zip(a, b, strict=True)]
        assert xs.evaluate(formula, a=a, b=b).floats().tolist() == list(map(nearest_double, truths))


def test_few_points_are_worked_out_alone(monkeypatch):
    read, reads = evaluation._read, []
    monkeypatch.setattr(evaluation, "_read", lambda *given: reads.append(given) or read(*given))
    a = np.random.default_rng(2).uniform(0.1, 300, 9000)
    assert xs.evaluate("gamma(a) / gamma(a + b)", a=a, b="1/3").floats().shape == (9000,)
    assert len(reads) < 40


odd_points = st.sampled_from([0.0, 1.0, -1.0, 2.0, -2.5, 0.5, 1e-200, 1e-320, 171.75, -3.0])


@given(
    st.sampled_from([*FORMULAS, "a * b * a^-1", "log(a * b)", "a^b", "(a * b)^(1/2) / b"]),
    odd_points,
    odd_points,
)
def test_a_point_in_an_array_does_what_it_does_alone(formula, a, b):
    alone = outcome(lambda: float(xs.evaluate(formula, a=a, b=b)))
    arrays = {"a": [1.25] * 20 + [a], "b": [2.75] * 20 + [b]}
    together = outcome(lambda: xs.evaluate(formula, **arrays))
    if isinstance(alone, float) or not isinstance(together, type):
        together = outcome(lambda: together.floats()[-1])
        assert alone is not xs.DomainError
    assert together == alone


def test_a_product_whose_parts_underflow():
    a = np.linspace(1e-155, 2e-155, 20)
    truths = [nearest_double(Fraction(x) ** 2 * Fraction(3e100)) for x in a]
    assert xs.evaluate("a^2 * b", a=a, b=3e100).floats().tolist() == truths


def test_gamma_below_zero():
    a = np.arange(20) - 13.25
    with ctx.workprec(200):
        truths = [nearest_double(arb(x).gamma()) for x in a]
    assert xs.evaluate("gamma(a)", a=a).floats().tolist() == truths


def test_an_error_comes_at_once_and_names_the_point():
    a = np.arange(40.0).reshape(2, 20) + 0.5
    a[1, 3] = -4
    with pytest.raises(xs.DomainError, match=r"pole at -4, at \[1, 3\]"):
        xs.evaluate("gamma(a)", a=a)
    n = sympy.Symbol("n", integer=True)
    with pytest.raises(xs.DomainError, match=r"n = 0.5: must be integer.*\[0, 0\]"):
        xs.evaluate(n + 1, n=a)
    x = sympy.Symbol("x", nonzero=True)
    with pytest.raises(xs.DomainError, match=r"x = 0: must be nonzero.*\[9\]"):
        xs.evaluate(x + 1, x=range(-9, 9))


def test_entries_stay_exact_and_ignore_later_changes_to_the_array():
    n = np.arange(1, 31)
    values = xs.evaluate("binomial(2*n, n) / (n + 1) * function", n=n[:, None], function=[1, 2])
    n[:] = 0
    assert values.shape == (30, 2) and values[9, 1] == 2 * 16796
    assert values.floats()[:5, 0].tolist() == values[:5, 0].rationals() == [1, 2, 5, 14, 42]


def test_a_sum_over_an_array_goes_point_by_point():
    n = np.arange(20)
    assert (xs.evaluate("2 * Sum(k, (k, 1, n))", n=n).floats() == n * (n + 1)).all()


def test_indexed_data_is_read_at_once():
    data = [1, 2]
    values = xs.evaluate("A[1] * x", A=data, x=np.arange(1.0, 21))
    data[1] = 7
    assert values.digits(3)[0] == "2.00"


def test_a_sum_is_done_under_the_limits_of_the_call():
    values = xs.evaluate("x * Sum(Mod(i, 2), (i, 0, 499))", x=np.arange(1.0, 21))
    with xs.limits(terms=100):
        assert values[1] == 500
