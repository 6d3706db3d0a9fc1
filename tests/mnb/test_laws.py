"""One conformance suite for every mixing law, then what is particular to each."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
import sympy
from flint import acb, arb, ctx
from sympy import Piecewise, Rational, sqrt
from sympy.abc import a, u, x

import exactstat as xs
from tests.reference import assert_digits, ball

HALF = Rational(1, 2)


def moments_of_two_u(k):
    return Fraction(2, k + 2)


def by_density(*pieces):
    """E[f(u); u <= top] by SymPy's integrate, for (density, low, high) pieces."""
    return lambda f, top=1: sum(
        sympy.integrate(sympy.expand(f * density), (u, low, min(high, top)))
        for density, low, high in pieces
        if low < top
    )


def by_atoms(*atoms):
    return lambda f, top=1: sum(w * sympy.S(f).subs(u, p) for p, w in atoms if p <= top)


BETA = by_density((12 * u**2 * (1 - u), 0, 1))
ATOMS = by_atoms((HALF / 2, Rational(1, 3)), (3 * HALF / 2, Rational(2, 3)))
LAWS = {
    "Beta": (xs.Beta(3, 2), BETA),
    "PointMass": (xs.PointMass("1/4"), by_atoms((HALF / 2, 1))),
    "Discrete": (xs.Discrete({"3/4": 2, "1/4": 1}), ATOMS),
    "Moments": (xs.Moments(moments_of_two_u, finite_above=-2), by_density((2 * u, 0, 1))),
    "Density": (xs.Density(3 * sqrt(u) / 2), by_density((3 * sqrt(u) / 2, 0, 1))),
    "Density with signs": (
        xs.Density(3 * (2 * u - 1) ** 2),
        by_density((3 * (2 * u - 1) ** 2, 0, 1)),
    ),
    "Density in pieces": (
        xs.Density(2 - abs(4 * u - 2)),
        by_density((4 * u, 0, HALF), (4 - 4 * u, HALF, 1)),
    ),
    "Density away from 0": (
        xs.Density(Piecewise((0, u < 0.5), (2, True))),
        by_density((2, HALF, 1)),
    ),
    "Mixture": (
        xs.Mixture([(1, xs.Beta(3, 2)), (3, xs.Discrete({"1/4": 1, "3/4": 2}))]),
        lambda f, top=1: (BETA(f, top) + 3 * ATOMS(f, top)) / 4,
    ),
}


@pytest.fixture(params=LAWS)
def case(request):
    return LAWS[request.param]


def assert_same(value, truth):
    if truth == sympy.oo or sympy.S(truth).is_Rational:
        assert value == truth
    else:
        assert abs(sympy.Float(value.digits(40), 50) / truth.evalf(50) - 1) < 1e-38


def test_moments(case):
    law, expect = case
    for k, value in zip(range(-3, 4), law.moment(range(-3, 4)), strict=True):
        assert_same(value, expect(u**k))
    assert_same(law.joint_moment(2, 3), expect(u**2 * (1 - u) ** 3))
    assert law.moment(range(-2, 40)).floats().tolist() == [
        float(law.moment(k)) for k in range(-2, 40)
    ]
    assert xs.check_moments(law.moment(range(9)))


def test_distribution_function(case):
    law, expect = case
    if isinstance(law, xs.Moments):
        assert not hasattr(law, "cdf")
        return
    for theta in (HALF / 2, Rational(3, 10), HALF, Rational(4, 5)):
        assert_same(law.cdf(float(theta)), expect(1, theta))
        assert abs(law.cdf(x).subs(x, theta).evalf(20) - expect(1, theta)) < 1e-18
    assert law.cdf([-1, 1, math.inf]).rationals() == [0, 1, 1]


def test_probabilities(case):
    law, expect = case
    d, ys = xs.MNB(2, law), range(2, 9)
    masses = [expect((y - 1) * u**2 * (1 - u) ** (y - 2)) for y in ys]
    below = np.cumsum(masses).tolist()
    assert d.pmf(ys).rationals() == [d.pmf(y) for y in ys] == masses
    assert d.cdf(ys).rationals() == [1 - d.sf(y) for y in ys] == below
    assert d.sf(ys).floats().tolist() == [float(Fraction(1 - p)) for p in below]
    assert d.logcdf(ys).digits(20) == [xs.Value(p).log().digits(20) for p in below]
    assert d.logsf(ys).floats().tolist() == [float(xs.Value(1 - p).log()) for p in below]
    assert d.ppf(below).rationals() == d.isf(d.sf(ys)).rationals() == list(ys)
    assert d.ppf([p + Rational(1, 10**40) for p in below]).rationals() == [y + 1 for y in ys]
    y = sympy.Symbol("y", positive=True, integer=True)
    if not isinstance(law, xs.Moments):
        assert abs(d.sf(y).subs(y, 5).evalf(20) - 1 + below[3]) < 1e-18


def test_mean_and_variance(case):
    law, expect = case
    d = xs.MNB(3, law)
    mean, second = expect(3 / u), expect(3 * (1 - u) / u**2 + 9 / u**2)
    assert_same(d.mean(), mean)
    assert_same(d.var(), sympy.oo if expect(u**-2) == sympy.oo else second - mean**2)


def test_generating_function(case):
    d = xs.MNB(1, case[0])
    # At e^t = 1/4, 70 terms leave out less than 1e-42.
    terms = d.pmf(range(1, 70)).rationals()
    partial_sum = sum(p / 4**y for y, p in enumerate(terms, 1))
    assert d.mgf(-sympy.log(4)).digits(35) == xs.Value(partial_sum).digits(35)
    assert d.mgf(0) == 1


def test_draws_follow_the_law(case):
    law, _ = case
    d, n = xs.MNB(2, law), 2000 if isinstance(law, xs.Moments) else 40_000
    sample = d.rvs(n, rng=1)
    assert sample.dtype == np.int64 and np.array_equal(sample, d.rvs(n, rng=1))
    expected = [*d.pmf(range(2, 12)).floats(), float(d.sf(11))]
    observed = np.bincount(np.minimum(sample, 12))[2:]
    assert scipy.stats.chisquare(observed, n * np.array(expected)).pvalue > 1e-3


def test_equality_pickles_and_repr(case):
    law, _ = case
    d = xs.MNB(2, law)
    copy = pickle.loads(pickle.dumps(d))
    assert copy == d and hash(copy) == hash(d) and copy.pmf(4) == d.pmf(4)
    assert law != xs.Beta(7, 7) and repr(law).startswith(type(law).__name__)


def test_an_atom_at_zero():
    d = xs.MNB(1, xs.Discrete({0: 1, "1/2": 3}))
    assert d.mean() == d.var() == d.ppf(0.75) == d.ppf(0.9) == math.inf
    assert d.ppf(0.7) == 4 and d.cdf(math.inf) == Fraction(3, 4)
    assert d.mgf(-sympy.log(2)) == Fraction(1, 4)
    sample = d.rvs(4000, rng=0)
    assert 900 < sum(sample == math.inf) < 1100


def test_discrete_merges_and_drops_atoms():
    law = xs.Discrete([("1/2", 1), (0.5, 1), ("0.25", 2), (0, 0)])
    assert law == xs.Discrete({"1/4": 1, "1/2": 1})
    assert law.moment(-1) == 3
    assert xs.first_case(xs.Discrete({x: a, 1: 1 - a}).moment(2)).expand() == a * x**2 + 1 - a


def test_negative_moments_of_moments_need_finite_above():
    with pytest.raises(xs.Undecided, match="finite_above"):
        xs.MNB(1, xs.Moments(moments_of_two_u)).mean()


@pytest.mark.parametrize(
    ("density", "same"),
    [
        (1, xs.Beta(1, 1)),
        (6 * x - 6 * x**2, xs.Beta(2, 2)),
        (1 / (sympy.pi * sqrt(u - u**2)), xs.Beta("1/2", "1/2")),
        (2 * (1 - (1 - u)), xs.Beta(2, 1)),
        (0.5 * u**-0.5, xs.Beta("1/2", 1)),
        (
            3 * (1 - (1 - u) ** 2) / 2,
            xs.Mixture([(1, xs.Beta(2, 1)), (Fraction(1, 3), xs.Beta(2, 2))]),
        ),
        (u ** Rational(4, 3) * (1 - u) ** 7 / sympy.beta(Rational(7, 3), 8), xs.Beta("7/3", 8)),
    ],
    ids=str,
)
def test_densities_that_are_other_laws(density, same):
    law = xs.Density(density)
    for j, k in [(-2, 0), (-1, 0), (0, -1), (0, -2), (2, 5)]:
        assert law.joint_moment(j, k).digits(30) == same.joint_moment(j, k).digits(30)


def test_a_piece_with_negative_powers_against_arb():
    kernel = u ** Rational(-5, 2) * (1 - u) ** Rational(-1, 3)
    with ctx.workprec(200):

        def integral(j, k):
            def f(v, analytic):
                return v.pow(ball("-5/2") + j, analytic) * (1 - v).pow(ball("-1/3") + k, analytic)

            return acb.integral(f, ball("1/4"), ball("2/3")).real

        piece = xs.distributions.mixing.slice.Slice(
            *(xs.Value(s).rational() for s in ("-3/2", "2/3", "1/4", "2/3"))
        )
        for j, k in [(0, 0), (-3, -2), (4, -3), (5, 2)]:
            assert_digits(piece.joint_moment(j, k), integral(j, k), 25)
        total = piece.moment(0).expr
        law = xs.Density(
            Piecewise((kernel / total, (u > HALF / 2) & (u < Rational(2, 3))), (0, True))
        )
        assert_digits(law.moment(-1), integral(-1, 0) / integral(0, 0), 25)
        reciprocal = xs.Density(Piecewise((1 / (u * sympy.log(2)), u > HALF), (0, True)))
        assert_digits(reciprocal.moment(1), 1 / (2 * arb(2).log()))


def test_a_density_with_a_parameter():
    shape = sympy.Symbol("a", positive=True)
    law = xs.Density(shape * u ** (shape - 1))
    assert sympy.simplify(law.moment(2) - shape / (shape + 2)) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xs.Density(u), "must integrate to 1 over .*, not to 1/2"),
        (lambda: xs.Density(1 / u), "its integral diverges"),
        (lambda: xs.Density(6 * u - 2), "must not be negative"),
        (lambda: xs.Density(Piecewise((-1, u < HALF), (3, True))), "must not be negative"),
        (lambda: xs.Density(6 * sqrt(1 - u) - 3), "must not be negative"),
        (lambda: xs.Density(sympy.exp(u) / (sympy.E - 1)), "must be a sum of terms .* exp\\(u\\)"),
        (lambda: xs.Density(a * x), "several symbols"),
        (lambda: xs.Density("2*u"), "SymPy expression"),
        (lambda: xs.Discrete({}), "weights = {}: must map each atom"),
        (lambda: xs.Discrete({2: 1}), "an atom = 2: must lie between 0 and 1"),
        (lambda: xs.Discrete({0.5: -1, 1: 2}), "of the atom 0.5, = -1: must not be negative"),
        (lambda: xs.Discrete({0.5: 0}), "total weight"),
        (lambda: xs.Mixture([xs.Beta(1, 1)]), "pairs"),
        (lambda: xs.Mixture([(1, 0.5)]), r"components\[0\]\[1\] = 0.5: must be a mixing law"),
        (lambda: xs.Mixture([(1, xs.Moments([1]))]).cdf(0.5), "moments do not give"),
    ],
)
def test_bad_laws(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call()


def test_far_tails_of_composite_laws():
    y = 10**12
    with xs.limits(terms=5000, guard_digits=50), ctx.workprec(300):
        # For the uniform law on [1/2, 1], P(Y > y) = 2^-y/(y + 1).
        tail = arb(2) ** -y / (y + 1)
        d = xs.MNB(1, LAWS["Density away from 0"][0])
        assert_digits(d.sf(y), tail)
        assert_digits(d.logcdf(y), -tail)
        atoms = xs.MNB(2, LAWS["Discrete"][0])
        assert_digits(atoms.logcdf(y), -(ball("3/4") ** y) * (1 + arb(y) / 3) / 3)


def test_a_formula_for_a_piece_with_a_negative_power():
    r, y = sympy.symbols("r y")
    formula = xs.MNB(r, xs.Density(Piecewise((1 / u**2, u > HALF), (0, True)))).pmf(y)
    expected = sympy.integrate((1 - u) ** 2 / u, (u, HALF, 1))
    assert abs(formula.subs({r: 1, y: 3}).evalf(20) - expected) < 1e-18


def test_a_condition_changes_at_a_pole():
    with pytest.raises(xs.DomainError, match="not to 7/3"):
        xs.Density(Piecewise((1, 1 / (u - Rational(1, 3)) > 0), (5, True)))
