import math
import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from math import comb

import numpy as np
import pytest
import scipy.stats
import sympy
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.arrays.tables import Table
from tests.reference import (
    assert_digits,
    ball,
    beta_ball,
    bnb_pmf_ball,
    bnb_pmf_fraction,
    fraction,
    nb_pmf_ball,
    nearest_double,
    rounded,
)
from tests.strategies import fractions, shapes, spread

FUNCTIONS = ["pmf", "cdf", "sf", "logpmf", "logcdf", "logsf"]
real_shapes = st.one_of(shapes, spread(-20, 30))


def failures(r, law):
    return xs.MNB(r, law, count="failures")


def assert_exact(d, first, masses):
    ys = range(first, first + len(masses))
    sums = list(accumulate(masses))
    for name, expected in (("pmf", masses), ("cdf", sums), ("sf", [1 - s for s in sums])):
        function = getattr(d, name)
        assert [fraction(x) for x in function(ys).rationals()] == expected
        assert [fraction(function(y).rational()) for y in ys[::7]] == expected[::7]
        assert function(ys).floats().tolist() == [nearest_double(x) for x in expected]
        assert list(map(Decimal, function(ys).digits(25))) == [rounded(x, 25) for x in expected]


@given(st.integers(1, 9), shapes, shapes)
def test_beta_mixing_is_exact(r, alpha, beta):
    masses = [bnb_pmf_fraction(k, r, alpha, beta) for k in range(16)]
    assert_exact(xs.MNB(r, xs.Beta(alpha, beta)), r, masses)


@given(st.integers(1, 9), fractions(0, 1))
def test_a_point_mass_is_exact(r, p):
    assert_exact(
        failures(r, xs.PointMass(p)),
        0,
        [comb(k + r - 1, k) * p**r * (1 - p) ** k for k in range(16)],
    )


@pytest.mark.parametrize("r", [1, 3])
def test_moments_are_exact(r):
    masses = [bnb_pmf_fraction(k, r, 2, 1) for k in range(40)]
    assert_exact(xs.MNB(r, xs.Moments(lambda k: Fraction(2, k + 2))), r, masses)
    assert_exact(xs.MNB(r, xs.Moments([f"2/{k + 2}" for k in range(43)])), r, masses)


def assert_tables_match(d, masses, start):
    """Every function, as a table and as a scalar, against sums of Arb's probabilities."""
    sums = list(accumulate(masses))
    truths = {"pmf": masses, "cdf": sums, "sf": [1 - s for s in sums]}
    truths |= {f"log{name}": [x.log() for x in truth] for name, truth in truths.items()}
    ks = range(start, len(masses))
    for name, truth in truths.items():
        table = getattr(d, name)(ks)
        usable = [k for k in ks if truth[k].rel_accuracy_bits() > 150]
        floats, digits = table.floats(), table.digits(22)
        for k in usable:
            assert floats[k - start] == nearest_double(truth[k])
            assert Decimal(digits[k - start]) == rounded(truth[k], 22)
        for k in usable[::9]:
            assert_digits(getattr(d, name)(k), truth[k], 22)


@given(real_shapes, real_shapes, real_shapes, st.integers(0, 10))
def test_real_parameters_against_arb(r, alpha, beta, start):
    # A denominator of 7 keeps the values off the ties of binary and decimal rounding.
    alpha, r = alpha + Fraction(1, 7 * 2**30), r + Fraction(1, 7 * 2**30)
    with ctx.workprec(2000):
        masses = [bnb_pmf_ball(k, r, alpha, beta) for k in range(22)]
        assert_tables_match(failures(r, xs.Beta(alpha, beta)), masses, start)


@given(real_shapes, spread(-40, -1), st.booleans(), st.integers(0, 10))
def test_a_point_mass_with_a_real_r_against_arb(r, p, near_one, start):
    p = 1 - p * Fraction(6, 7) if near_one else p * Fraction(6, 7)
    with ctx.workprec(2000):
        masses = [nb_pmf_ball(k, r, p) for k in range(22)]
        assert_tables_match(failures(r, xs.PointMass(p)), masses, start)


def test_a_long_table_through_the_subnormals():
    d = failures(2.5, xs.PointMass(0.04))
    floats, logs = d.pmf(np.arange(20_000)).floats(), d.logpmf(np.arange(20_000)).floats()
    with ctx.workprec(200):
        for k in [*range(0, 20_000, 97), *range(17_500, 18_700)]:
            truth = nb_pmf_ball(k, 2.5, 0.04)
            assert (floats[k], logs[k]) == (nearest_double(truth), nearest_double(truth.log()))
    assert floats[17_500] > 1e-308 and floats[18_699] == 0


def test_against_scipy_where_it_is_accurate():
    k = np.arange(-2, 60)
    pairs = [
        (failures(4, xs.Beta(2.5, 3.5)), scipy.stats.betanbinom(4, 2.5, 3.5)),
        (failures(2.5, xs.PointMass(0.1)), scipy.stats.nbinom(2.5, 0.1)),
    ]
    for ours, theirs in pairs:
        for name in FUNCTIONS:
            np.testing.assert_allclose(
                getattr(ours, name)(k).floats(), getattr(theirs, name)(k), 1e-11
            )


def test_cases_that_other_software_gets_wrong():
    assert failures(400, xs.PointMass("1/10")).logcdf(3).digits(25) == "-905.1516967667977319113530"
    tail = failures(3, xs.Beta(25, 2)).sf(300)
    assert tail.rational() == Fraction(33, 78345652690553867789645579743931104)
    assert failures(1, xs.Beta(5, 1)).logsf(100_000).digits(23) == "-52.777335577569242767184"
    assert failures(3, xs.Beta(10**15, 10**15)).pmf(2).digits(19) == "0.1874999999999998125"
    assert (
        failures(5_000_000, xs.Beta(5, 20)).pmf(5).digits(25) == "1.152094486521796693280272e-107"
    )
    assert xs.MNB(1, xs.Moments(lambda k: Fraction(1, k + 1))).pmf(60).rational() == Fraction(
        1, 3660
    )
    assert failures("5/2", xs.Beta(3, 2)).pmf(1).rational() == Fraction(32, 143)
    assert failures("5/2", xs.PointMass(1)).pmf(0).rational() == 1


@pytest.mark.parametrize("y", [10**12, 10**200])
def test_far_tails_take_no_loop(y):
    with xs.limits(terms=5000, guard_digits=300), ctx.workprec(3000):
        # For Beta(1, 1) mixing, P(Y > y) = r/(y + 1).
        d = xs.MNB(3, xs.Beta(1, 1))
        assert d.sf(y).rational() == Fraction(3, y + 1)
        assert_digits(d.logcdf(y), (-ball(Fraction(3, y + 1))).log1p())
        real = failures("5/2", xs.Beta(1, 1))
        assert_digits(real.sf(y), ball(Fraction(5, 2 * y + 7)))
        geometric = xs.MNB(1, xs.PointMass("1/3"))
        assert_digits(geometric.logsf(y), y * ball("2/3").log())


@pytest.mark.parametrize("r", ["1/1000", "5/2", 3, "70.3"])
@pytest.mark.parametrize("mean_successes", ["1/100", 3, 60, 130, 400, 3000])
def test_tails_of_a_rare_success(r, mean_successes):
    p = Fraction(1, 10**12)
    k = int(Fraction(mean_successes) / p)
    with xs.limits(terms=50_000), ctx.workprec(8000):
        cdf = ball(p).beta_lower(ball(r), arb(k + 1), regularized=True)
        assert_digits(failures(r, xs.PointMass(p)).sf(k), 1 - cdf)
        assert_digits(failures(r, xs.PointMass(p)).logcdf(k), cdf.log())


def test_positions_off_the_support():
    d = xs.MNB(3, xs.Beta(2, 3))
    ys = [-math.inf, -1, 2, 3.5, math.inf]
    assert d.pmf(ys).rationals() == [0, 0, 0, 0, 0]
    assert d.cdf(ys).rationals() == [0, 0, 0, Fraction(4, 35), 1]
    assert d.sf(ys).rationals() == [1, 1, 1, Fraction(31, 35), 0]
    assert d.logpmf(2) == d.logcdf(range(9))[2] == -math.inf and d.logsf(2) == 0
    assert xs.MNB(1, xs.PointMass(0)).sf([5, math.inf]).rationals() == [1, 1]


def test_irrational_parameters():
    with ctx.workprec(400):
        p = 1 / arb(2).sqrt()
        d = xs.MNB(2, xs.PointMass(1 / sympy.sqrt(2)))
        assert_digits(d.pmf(range(9))[5], 4 * p**2 * (1 - p) ** 3)
        assert_digits(d.sf(5), (1 - p) ** 5 + 5 * p * (1 - p) ** 4)
        assert_digits(xs.MNB(1, xs.Beta(1, sympy.pi)).sf(7), arb.pi() / (arb.pi() + 7))
        moments = xs.Moments(lambda k: sympy.pi / (sympy.pi + k))
        truth = arb(41).gamma() / (arb.pi() + 1).rising(40)
        assert_digits(xs.MNB(1, moments).sf(range(36, 41))[4], truth)


@pytest.mark.parametrize("count", ["trials", "failures"])
@pytest.mark.parametrize("name", ["pmf", "cdf", "sf"])
def test_formulas_give_the_numbers(count, name):
    r, y, a, b, p = sympy.symbols("r y alpha beta p")
    point = {r: 3, y: 7, a: sympy.Rational(5, 2), b: 4, p: sympy.Rational(1, 3)}
    k = 4 if count == "trials" else 7
    laws = [
        (xs.Beta(a, b), lambda i: bnb_pmf_fraction(i, 3, Fraction(5, 2), 4)),
        (xs.PointMass(p), lambda i: comb(i + 2, i) * Fraction(2**i, 3 ** (i + 3))),
        (xs.Moments(lambda n: a / (a + n)), lambda i: bnb_pmf_fraction(i, 3, Fraction(5, 2), 1)),
    ]
    for law, mass in laws:
        below = sum(map(mass, range(k + 1)))
        expected = {"pmf": mass(k), "cdf": below, "sf": 1 - below}[name]
        for size, position in [(r, y), (3, y), (r, 7), (3, 7)]:
            formula = getattr(xs.MNB(size, law, count), name)(position)
            assert isinstance(formula, sympy.Expr)
            assert formula.subs(point).doit() == expected


def test_moments_that_take_no_symbol_give_a_formula_in_lambda():
    y = sympy.Symbol("y")
    for function in (lambda k: Fraction(1, k + 1), lambda k: 1 if k == 0 else sympy.S.Half):
        formula = xs.MNB(1, xs.Moments(function)).pmf(y).subs(y, 2).doit()
        lam = sympy.IndexedBase("lambda")
        assert formula == lam[1] - lam[2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xs.MNB(0, xs.Beta(1, 1)), "r = 0: must be greater than 0"),
        (lambda: xs.MNB(2.5, xs.Beta(1, 1)), "r = 2.5: must be a whole number.*failures"),
        (lambda: xs.MNB(1, 0.5), "mixing = 0.5: must be a mixing law"),
        (lambda: xs.MNB(1, xs.Beta(1, 1), "tries"), "count = 'tries': must be one of"),
        (lambda: xs.MNB(1, xs.Beta(1, 1)).pmf("many"), "y = 'many': must be a real number"),
        (lambda: xs.PointMass(1.5), "p = 1.5: must lie between 0 and 1"),
        (lambda: xs.Moments(lambda k: 1 / (k + 1)), "λ_0 = 1.0: must be exact"),
        (lambda: xs.Moments([1, 0.5]), r"moments\[1\] = 0.5: must be exact"),
        (lambda: xs.Moments(["1/2", "1/3"]), "λ_0 = 1/2: must be 1"),
        (lambda: xs.MNB(1, xs.Moments([1, "1/2"])).pmf(2), "λ_2 is needed"),
        (lambda: xs.MNB(1, xs.Moments([1, "1/2", "2/3"])).pmf(2), "belong to no law"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call()


@settings(max_examples=50)
@given(
    st.one_of(shapes, st.integers(1, 5)),
    shapes,
    shapes,
    spread(-40, -1),
    st.randoms(use_true_random=False),
)
def test_a_scattered_array_gives_what_each_scalar_does(r, alpha, beta, p, rng):
    laws = [
        xs.Beta(alpha, beta),
        xs.PointMass(p),
        xs.Mixture([(1, xs.Beta(alpha, beta)), (2, xs.PointMass(p))]),
    ]
    d = failures(r, rng.choice(laws))
    ks = [int(2 ** rng.uniform(0, rng.choice([9, 14, 58]))) - 3 for _ in range(30)]
    for function in (d.pmf, d.logpmf, getattr(d, rng.choice(["cdf", "sf", "logcdf", "logsf"]))):
        assert function(np.array(ks)).floats().tolist() == [float(function(k)) for k in ks]
    assert d.pmf(ks).digits(20) == [d.pmf(k).digits(20) for k in ks]


def test_a_whole_position_in_another_form():
    d, y = xs.MNB(1, xs.Beta(1, 1)), 2**20000
    assert d.pmf(xs.Value(2) ** 20000).digits(20) == xs.Value(Fraction(1, y * (y + 1))).digits(20)
    assert d.pmf(sympy.pi) == 0 and d.cdf(sympy.pi) == Fraction(3, 4)
    with xs.limits(guard_digits=50), pytest.raises(xs.Undecided):
        d.pmf(xs.Value(8).log() / xs.Value(2).log())


def test_a_formula_from_moments_never_holds_a_float():
    formula = xs.MNB(1, xs.Moments(lambda k: Fraction(1, 2) ** k)).pmf(sympy.Symbol("y"))
    assert not formula.has(sympy.Float)


def test_irrational_moments_as_an_array():
    p = 1 / sympy.sqrt(2)
    floats = xs.MNB(1, xs.Moments(lambda k: p**k)).pmf(range(1, 10)).floats()
    np.testing.assert_allclose(floats, scipy.stats.geom.pmf(range(1, 10), float(p)), 1e-14)


def test_moments_do_not_show_an_atom_at_zero():
    with pytest.raises(xs.Undecided, match="atom at 0"):
        xs.MNB(1, xs.Moments(lambda k: Fraction(1, 2 if k else 1))).cdf(math.inf)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_tables_with_atoms_at_the_ends_and_tails_past_the_doubles(name, monkeypatch):
    function = getattr(failures(3, xs.Discrete({0: 1, "1/2": 2, 1: 4})), name)
    for each in (function, getattr(failures(3, xs.PointMass("6/7")), name)):
        expected = [float(each(k)) for k in range(0, 3000, 37)]
        one_by_one = []
        monkeypatch.setattr(
            Table, "value", lambda t, i, seen=one_by_one: seen.append(i) or t.entry(i)
        )
        assert each(range(3000)).floats()[::37].tolist() == expected
        assert len(one_by_one) < 30


@pytest.mark.parametrize("r", [1, 2, 7, 60])
def test_scattered_tails_against_arb(r, monkeypatch):
    ks = np.unique((10 ** np.random.default_rng(r).uniform(0, 12, 40)).astype(int)).tolist()
    a, b, p = 1.37, 2.5e3 / 7, 3e-11
    mixing = xs.Mixture([(1, xs.Beta(a, b)), (3, xs.PointMass(p))])
    monkeypatch.setattr(Table, "_floats_singly", None)

    def chance(j, n):
        beta = beta_ball(ball(a) + j, ball(b) + n - j) / beta_ball(ball(a), ball(b))
        return comb(n, j) * (beta + 3 * ball(p) ** j * (1 - ball(p)) ** (n - j)) / 4

    with ctx.workprec(400):
        truths = [nearest_double(sum(chance(j, k + r) for j in range(r))) for k in ks]
    assert failures(r, mixing).sf(ks).floats().tolist() == truths


@given(real_shapes, real_shapes, real_shapes, spread(-40, -1), spread(0, 60), st.integers(1, 60))
def test_a_probability_with_no_tree_is_that_of_its_tree(r, alpha, beta, p, k, digits):
    for law in (xs.Beta(alpha, beta), xs.PointMass(p)):
        whole = failures(int(r) % 10 + 1, law)
        for value in (failures(r, law).pmf(int(k)), whole.cdf(int(k)), whole.sf(int(k))):
            assert value.digits(digits) == xs.Value(value.node).digits(digits)
            assert pickle.loads(pickle.dumps(value)) == value
