import csv
import pickle
from fractions import Fraction
from math import comb, floor

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from tests.reference import fraction

samples = st.lists(st.integers(0, 14), min_size=1, max_size=25)
censored_samples = st.lists(st.tuples(st.integers(1, 8), st.booleans()), min_size=1, max_size=25)


def moment_by_sum(masses, r, t):
    return sum(
        Fraction((-1) ** (y - r) * comb(t - r, y - r), comb(y - 1, r - 1)) * mass
        for y, mass in masses.items()
        if y <= t
    )


def feller_by_differences(moment, theta, m, first=0):
    """Feller's own form, in the differences of the moments."""
    return sum(
        comb(m, s) * (-1) ** i * comb(m - s, i) * (moment(s + i) if s + i else 1)
        for s in range(first, floor(m * theta) + 1)
        for i in range(m - s + 1)
    )


def shares(values):
    return {y: Fraction(values.count(y), len(values)) for y in set(values)}


@given(samples, st.integers(1, 4))
def test_moments_match_their_sums(failures, r):
    values = [k + r for k in failures]
    w, orders = xs.WaitingTimes(values, r), range(r, 30)
    expected = [moment_by_sum(shares(values), r, t) for t in orders]
    assert w.mixing_moment(orders).rationals() == expected
    assert [w.mixing_moment(t) for t in orders] == expected
    assert w.mixing_moment([29, 0, r, 29]).rationals() == [
        expected[-1],
        1,
        expected[0],
        expected[-1],
    ]
    printed = [x if t <= max(values) else 0 for t, x in zip(orders, expected, strict=True)]
    assert w.mixing_moment(orders, as_printed=True).rationals() == printed
    assert [w.mixing_moment(t, as_printed=True) for t in orders] == printed
    assert w.mixing_moment([0, *orders]).floats().tolist() == [1, *map(float, expected)]


@given(samples, st.integers(1, 12), st.fractions(0, 1))
def test_the_mixing_cdf_matches_fellers_differences(failures, m, theta):
    values = [k + 1 for k in failures]
    w = xs.WaitingTimes(values)

    def estimate(sample, first):
        return feller_by_differences(lambda t: moment_by_sum(shares(sample), 1, t), theta, m, first)

    for first in (0, 1):
        assert w.mixing_cdf(theta, m, as_printed=bool(first)) == estimate(values, first)
        each = {y: estimate([y], first) for y in set(values)}
        variance = sum(each[y] ** 2 for y in values) / len(values) - estimate(values, first) ** 2
        error = w.mixing_cdf_stderr(theta, m, as_printed=bool(first))
        assert (error**2).rational() == variance / len(values)


def product_limit(hazards):
    masses, surviving = {}, 1
    for y, hazard in hazards.items():
        masses[y], surviving = surviving * hazard, surviving * (1 - hazard)
    return masses


@given(censored_samples, st.data())
def test_greenwood_is_the_delta_method_on_the_hazards(rows, data):
    values, events = zip(*rows, strict=True)
    w = xs.WaitingTimes(values, events=events)
    s, t = (data.draw(st.integers(1, max(values))) for _ in "st")
    at_risk = {y: sum(value >= y for value in values) for y in range(1, max(values) + 1)}
    hazards = {y: Fraction(rows.count((y, True)), n) for y, n in at_risk.items()}

    def slope(order, y):
        # λ̂ is linear in each hazard.
        ends = [moment_by_sum(product_limit({**hazards, y: h}), 1, order) for h in (1, 0)]
        return ends[0] - ends[1]

    assert w.mixing_moment(t) == moment_by_sum(product_limit(hazards), 1, t)
    expected = sum(slope(s, y) * slope(t, y) * h * (1 - h) / at_risk[y] for y, h in hazards.items())
    assert fraction(w.mixing_moment_cov(s, t).rational()) == expected
    assert w.mixing_moment_stderr(t) ** 2 == w.mixing_moment_cov(t, t)


def test_the_smokers(shared_data):
    with shared_data("fecundability.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["group"] == "smokers"]
    cycles, women, pregnant = (
        [row[name] for row in rows] for name in ("cycles", "women", "pregnant")
    )
    w = xs.WaitingTimes(cycles, counts=women, events=pregnant)
    expected = ["29/100", "13/100", "7/50", "7/25", "27/50", "17/20"]
    assert w.mixing_moment(range(1, 7)).rationals() == list(map(Fraction, expected))
    assert w.mixing_cdf("1/2", [4, 12]).rationals() == [Fraction(32, 25), Fraction(-13443, 100)]


def test_a_float_theta_is_the_decimal_that_it_prints_as():
    w = xs.WaitingTimes([1, 2, 8, 9, 12])
    assert w.mixing_cdf(0.3, 10) == w.mixing_cdf("3/10", 10) != w.mixing_cdf("0.29", 10)


def test_counts_columns_and_pickles_give_the_same_sample():
    expected = xs.WaitingTimes([1, 1, 1, 4, 6, 6], events=[1, 1, 1, 0, 1, 0])._tally
    frame = pd.DataFrame({"y": [6.0, 1, 4, 6, 9], "n": [1, 3, 1, 1, 0]}, index=[9, 7, 5, 3, 1])
    events = pd.Series([True, True, False, False, True], frame.index, dtype="boolean")
    w = xs.WaitingTimes(frame["y"], counts=frame["n"], events=events)
    assert w._tally == pickle.loads(pickle.dumps(w))._tally == expected


def test_huge_values_counts_and_orders():
    w = xs.WaitingTimes([1, 3, 10**30], counts=[2**63, 2**63, 2**64])
    t = 10**9
    assert w.mixing_moment(range(t, t + 5)).rationals() == [
        Fraction(1 + comb(s - 1, 2), 4) for s in range(t, t + 5)
    ]
    assert xs.WaitingTimes(np.arange(1, 9)).mixing_cdf("4/5", 10**9) == 0


def test_a_symbolic_order_gives_a_polynomial():
    t, values = sympy.Symbol("t"), [2, 2, 3, 5]
    assert xs.WaitingTimes(values, r=2).mixing_moment(t, as_printed=True).subs(t, 6) == 0
    formula = xs.WaitingTimes(values, r=2).mixing_moment(t)
    assert [formula.subs(t, s) for s in (2, 4, 9)] == [
        moment_by_sum(shares(values), 2, s) for s in (2, 4, 9)
    ]


CENSORED = xs.WaitingTimes([1, 2, 5], events=[1, 1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xs.WaitingTimes([]), "values is empty"),
        (lambda: xs.WaitingTimes(5), "values = 5: must be a list"),
        (lambda: xs.WaitingTimes([[1, 2], [3, 4]]), "one dimension"),
        (lambda: xs.WaitingTimes([3, 2], r=3), r"values\[1\] = 2: must be at least r = 3"),
        (lambda: xs.WaitingTimes([1, 2.5]), r"values\[1\] = 2.5: must be a whole number"),
        (lambda: xs.WaitingTimes(np.array([1, np.nan])), r"values\[1\] = nan"),
        (lambda: xs.WaitingTimes([1, None]), r"values\[1\] = None"),
        (lambda: xs.WaitingTimes([1, 2], counts=[1, -1]), r"counts\[1\] = -1: must be a whole"),
        (lambda: xs.WaitingTimes([1, 2], counts=[0, 0]), "counts are all 0"),
        (lambda: xs.WaitingTimes([1, 2], counts=[1]), "counts has 1 entries"),
        (lambda: xs.WaitingTimes([1, 2], events=[1, 2]), r"events\[1\] = 2: .* as R allows"),
        (lambda: xs.WaitingTimes([1, 2], events=[1, "no"]), r"events\[1\] = 'no': must be 1"),
        (lambda: xs.WaitingTimes([1], r=0), "r = 0"),
        (lambda: xs.WaitingTimes([3], r=3).mixing_moment(2), "t = 2: must be at least r = 3"),
        (lambda: xs.WaitingTimes([3], r=3).mixing_moment(range(9)), r"t\[1\] = 1: must be at"),
        (lambda: xs.WaitingTimes([3], r=3).mixing_cdf(0.5, 4), "r = 3: must be 1"),
        (lambda: CENSORED.mixing_moment(6), "t = 6: must be at most 5, where follow-up ends"),
        (lambda: CENSORED.mixing_moment(range(1, 9)), r"t\[5\] = 6: must be at most 5"),
        (lambda: CENSORED.mixing_cdf(0.5, 6), "order = 6: must be at most 5"),
        (lambda: CENSORED.mixing_cdf(1.5, 3), "theta = 1.5: must lie between 0 and 1"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call()
