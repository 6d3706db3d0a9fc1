"""P(ρU + μ < V), held to exact polynomial integrals and to quadrature."""

import math
import pickle
import random
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import fmpq, fmpq_poly
from gmpy2 import mpq

import exactstat as xs
from exactstat.beta import shifted


def density(a, b):
    x = fmpq_poly([0, 1])
    return x ** (a - 1) * (1 - x) ** (b - 1) * (a * math.comb(a + b - 1, a))


def by_polynomials(a, b, c, d, ratio, margin):
    ratio, margin = (fmpq(*map(int, mpq(x).as_integer_ratio())) for x in (ratio, margin))
    low, high = (min(max((v - margin) / ratio, fmpq(0)), fmpq(1)) for v in (0, 1))
    tail = 1 - density(c, d).integral()(fmpq_poly([margin, ratio]))
    inside = (density(a, b) * tail).integral()
    return mpq(str(density(a, b).integral()(low) + inside(high) - inside(low)))


def less(a, b, c, d, ratio, margin):
    return xs.prob_less(xs.Beta(a, b), xs.Beta(c, d), ratio=ratio, margin=margin)


def whole_cases(count, most):
    rng = random.Random(most)
    for _ in range(count):
        shapes = [rng.randint(1, rng.choice([2, most])) for _ in range(4)]
        ratio = rng.choice([mpq(1), mpq(rng.randint(1, 30), 10)])
        yield *shapes, ratio, mpq(rng.randint(-9, 9), rng.choice([10, 1000])) * min(ratio, 1)


def test_known_fractions():
    assert less(2, 3, 3, 2, 2, 0).rational() == mpq(397, 1120)
    assert less(2, 3, 3, 2, 1, "1/10").rational() == mpq(4503529449, 7000000000)


def test_fractions():
    for case in whole_cases(60, 12):
        assert less(*case).rational() == by_polynomials(*case), case


@pytest.mark.parametrize("bits", [2, 12, 60])
def test_enclosures_hold_the_fractions(bits):
    for case in whole_cases(40, 150):
        enclosure = shifted._Problem(*map(mpq, case)).narrower_first().enclose(bits)
        low, high = enclosure.bounds()
        assert low <= by_polynomials(*case) <= high, case
        assert bits < 60 or enclosure.is_tight(50)


def test_a_panel_holds_its_integral_and_its_tails():
    problem, a, b = shifted._Problem(*map(mpq, (30, 30, 30, 30, 1, 0))), fmpq(9, 20), fmpq(11, 20)
    tail = 1 - density(30, 30).integral()
    whole = (density(30, 30) * tail).integral()
    for bits in (16, 60, 200):
        known = {}
        low, high = problem._panel(mpq(9, 20), mpq(11, 20), bits, known).bounds()
        assert low <= mpq(str(whole(b) - whole(a))) <= high
        for end in (a, b):
            low, high = known[mpq(str(end))].bounds()
            assert low <= mpq(str(tail(end))) <= high


def test_the_terms_that_are_left_out_are_bounded(monkeypatch):
    """On a smaller circle they outweigh the rounding. The integrand is (1 - u)/(2√u)."""
    monkeypatch.setattr(shifted, "_REACH", 2)
    problem, roots = shifted._Problem(*map(mpq, ("1/2", 1, 1, 1, 1, 0))), (mpq(3, 10), mpq(1, 2))
    low, high = problem._panel(roots[0] ** 2, roots[1] ** 2, 200, {}).bounds()
    assert low <= roots[1] - roots[0] - (roots[1] ** 3 - roots[0] ** 3) / 3 <= high


def test_the_fixed_point_errors_are_bounded():
    kernel = shifted.Kernel.at(mpq(901, 3), mpq(50), mpq(1, 2), mpq(1, 70))
    terms, error = kernel.in_fixed_point(40, 10)
    assert sum(abs(x - y * 2**10) for x, y in zip(terms, kernel.exactly(40), strict=True)) <= error


def test_the_bound_on_a_kernel():
    for x in (mpq(1, 2), mpq(1, 3)):
        kernel = shifted.Kernel.at(mpq(101), mpq(101), x, mpq(1, 20))
        for t in (-3, 3):
            size = abs(100 * math.log(float((1 + kernel.p * t) * (1 + kernel.q * t))))
            assert size <= kernel.log_bound()


def test_the_bound_on_a_tail():
    for a, b in [(1, 1), (1, 90), (90, 1), (40, 70)]:
        for x in (fmpq(1, 1000), fmpq(1, 5), fmpq(9, 10)):
            magnitude = shifted._tail_magnitude(mpq(a), mpq(b), mpq(str(x)))
            assert density(a, b).integral()(x) <= fmpq(2) ** magnitude


def test_a_tiny_probability():
    case = (300, 20, 20, 400, "3/2", "1/5")
    exact = by_polynomials(*case)
    assert exact < mpq(1, 10**200)
    assert less(*case).digits(40) == xs.Value(exact).digits(40)
    assert (1 - less(20, 400, 300, 20, "2/3", "-2/15")).digits(40) == xs.Value(exact).digits(40)


@pytest.mark.parametrize(
    "case",
    [
        "1/2 1/3 1/5 3/2 1 -1/10",
        "1/2 1/2 1/2 1/2 1/2 1/2",
        "1/4 7/2 1/3 1/2 3 0",
        "5/2 1/2 7/2 1/4 9/10 1/1000000",
    ],
)
def test_shapes_below_one(case):
    numbers = [Fraction(x) for x in case.split()]
    with mpmath.workdps(110):
        a, b, c, d, ratio, margin = (mpmath.mpf(x.numerator) / x.denominator for x in numbers)
        low, high = max(-margin / ratio, 0), min((1 - margin) / ratio, 1)

        def integrand(u):
            tail = mpmath.betainc(d, c, 0, min(max(1 - ratio * u - margin, 0), 1), regularized=True)
            return u ** (a - 1) * (1 - u) ** (b - 1) * tail / mpmath.beta(a, b)

        expected = mpmath.betainc(a, b, 0, low, regularized=True)
        expected += mpmath.quad(integrand, [low, high], maxdegree=5)
        assert abs(mpmath.mpf(less(*numbers).digits(25)) / expected - 1) < 1e-20


def test_large_shapes_against_a_moment():
    """With U's β = 1, P(U < x) is x^α, and so the probability is a moment of V."""
    v = 30001, 970001
    moment = math.prod(mpq(v[0] + j, sum(v) + j) / 2 for j in range(7))
    assert less(7, 1, *v, 2, 0).digits(40) == xs.Value(moment).digits(40)


def test_large_shapes_against_quadrature():
    from scipy import integrate, stats

    u, v = stats.beta(30001, 970001), stats.beta(30501, 969501)
    for margin in (0.001, -0.0001, 0.004):
        expected, _ = integrate.fixed_quad(
            lambda x, m=margin: u.pdf(x) * v.sf(x + m), 0.026, 0.032, n=300
        )
        assert float(less(*u.args, *v.args, 1, margin)) == pytest.approx(expected, rel=1e-9, abs=0)


def test_no_shift_agrees_with_the_series():
    shapes = [mpq(x) for x in ("60001/2", "1940001/2", "61001/2", "1939001/2")]
    assert shifted.shifted_order(*shapes, mpq(1), mpq(0)).digits(40) == less(*shapes, 1, 0).digits(
        40
    )


def test_irrational_arguments():
    margin = xs.Value(2).sqrt() / 10
    assert less(1, 1, 1, 1, 1, margin).digits(30) == ((1 - margin) ** 2 / 2).digits(30)


def test_sure_events():
    assert [less(2.5, 3, 3, 2, 2, margin) for margin in (1, 5, -2, -9)] == [0, 0, 1, 1]


def test_symbols_and_pickles():
    m = sympy.Symbol("m", real=True)
    formula = pickle.loads(pickle.dumps(less(2, 3, 3, 2, 1, m)))
    assert formula.subs(m, sympy.Rational(1, 10)).doit() == sympy.Rational(4503529449, 7000000000)
    assert pickle.loads(pickle.dumps(less(2, 3, 3, 2, 2, 0))) == Fraction(397, 1120)


@pytest.mark.parametrize(
    ("name", "given"), [("ratio", 0), ("ratio", -1), ("margin", math.nan), ("margin", math.inf)]
)
def test_bad_input(name, given):
    with pytest.raises(xs.DomainError, match=name):
        xs.prob_less(xs.Beta(1, 1), xs.Beta(1, 1), **{name: given})
