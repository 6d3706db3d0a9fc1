"""The distribution function of a Beta law on arrays, against Arb and against each entry."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.catalogue.notation import beta as law
from tests.reference import ball, nearest_double
from tests.strategies import shapes, spread


@pytest.mark.parametrize(("a", "b"), [(5.3, 7.1), (0.3, 0.5), (2, 3), (300.5, 90.2), (0.01, 400)])
def test_the_doubles_are_the_nearest_at_the_printed_decimals(a, b, monkeypatch):
    alone, calls = law.beta_cdf, []
    monkeypatch.setattr(law, "beta_cdf", lambda *given: calls.append(given) or alone(*given))
    thetas = np.random.default_rng(0).beta(a, b, 150).clip(1e-99)
    with ctx.workprec(600):
        truths = [ball(repr(x)).beta_lower(a, b, regularized=True) for x in thetas.tolist()]
        assert xs.Beta(a, b).cdf(thetas).floats().tolist() == list(map(nearest_double, truths))
    assert len(calls) < 30


@settings(max_examples=25)
@given(*[st.one_of(shapes, spread(-90, 11))] * 2, st.randoms())
def test_an_array_gives_what_each_scalar_does(a, b, rng):
    thetas = [rng.random() ** rng.choice([1, 1, 40]) for _ in range(90)]
    thetas += [-math.inf, -1.0, 0.0, 5e-324, 0.5, 1 - 2.0**-53, 1.0, 7.0, math.inf]
    beta = xs.Beta(a, b)
    assert beta.cdf(thetas).floats().tolist() == [float(beta.cdf(x)) for x in thetas]


def test_entries_stay_exact_and_ignore_later_changes_to_the_array():
    thetas = (np.arange(40) / 40).reshape(4, 10)
    values = xs.Beta(2, 1).cdf(thetas)
    thetas[:] = 0
    assert values[1, 2] == Fraction(9, 100) and values.floats()[1, 2] == 0.09


def test_a_missing_value_is_named():
    with pytest.raises(xs.DomainError, match=r"theta = nan.*\[50\]"):
        xs.Beta(2, 3).cdf([0.5] * 50 + [math.nan])


def test_a_decimal_past_the_mean_whose_double_is_not():
    # 1 - u is nearly a Gamma(600) variable over 10^19, and must pass 1,000 of those units.
    with ctx.workprec(200):
        truth = ball(1000).gamma_upper(600, regularized=1)
        found = xs.Beta(10**19, 600).cdf([0.9999999999999999] * 40).floats()
        assert abs(found[0] / truth - 1) < 1e-12


def test_shapes_whose_beta_function_is_past_any_array():
    assert xs.Beta(6e11, 6e11).cdf([0.4, 0.6] * 20).floats().tolist() == [0, 1] * 20
