import math
import pickle
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Piecewise, Rational, Sum, binomial, factorial, gamma, hyper, oo

import exactstat as xs
from tests.reference import assert_digits, assert_encloses, ball, fraction, kinv_ball, kinv_fraction
from tests.symbolic.test_closed_forms import AWKWARD

a, b, c, d, x, y, r, t = sympy.symbols("a b c d x y r t")
i, j, k, n = sympy.symbols("i j k n", integer=True)
A = sympy.IndexedBase("A")
HALVES = [Rational(p, 2) for p in range(-7, 8)]


@pytest.fixture(autouse=True)
def _precise_arb():
    with ctx.workprec(400):
        yield


@pytest.mark.parametrize(
    "function", [binomial, sympy.rf, sympy.ff, sympy.Pow, sympy.Mod, sympy.KroneckerDelta]
)
def test_functions_follow_sympys_conventions(function):
    for p in HALVES:
        for q in HALVES:
            try:
                truth = function(p, q)
            except ZeroDivisionError:
                truth = sympy.nan
            if function in (sympy.rf, sympy.ff) and not q.is_Integer:
                top = p + q if function is sympy.rf else p + 1
                truth = gamma(top) / gamma(top - q)
            if truth.is_real:
                ours = xs.evaluate(function(a, b), a=p, b=q)
                assert float(ours) == pytest.approx(float(truth), rel=1e-14), (p, q)
            else:
                with pytest.raises(xs.DomainError):
                    xs.evaluate(function(a, b), a=p, b=q)


lines = st.builds(
    lambda slope, offset: slope * k + Rational(offset, 2),
    st.sampled_from([0, 1, 1, -1, 2, -2]),
    st.one_of(st.integers(-15, 40).map(lambda m: 2 * m), st.integers(-30, 80)),
)
functions = st.sampled_from([binomial, sympy.rf, sympy.ff, sympy.beta])
factors = st.one_of(
    lines,
    st.builds(lambda f, p: f(p, evaluate=False), st.sampled_from([gamma, factorial]), lines),
    st.builds(lambda f, p, q: f(p, q, evaluate=False), functions, lines, lines),
    st.builds(lambda z, p: sympy.Pow(z, p, evaluate=False), st.sampled_from(HALVES[5:12]), lines),
    st.builds(lambda p: k**2 + p, lines),
)
powers = st.builds(
    lambda f, e: sympy.Pow(f, e, evaluate=False), factors, st.sampled_from([1, 1, -1, 2])
)


@settings(max_examples=max(150, settings.default.max_examples))
@given(st.lists(powers, min_size=1, max_size=3), st.integers(-8, 8), st.integers(25, 40))
def test_a_sum_by_its_ratio_is_the_sum_of_its_terms(parts, low, count):
    term = sympy.Mul(*parts, evaluate=False)
    whole = sympy.Basic.__new__(Sum, term, sympy.Tuple(k, low, low + count))
    try:
        terms = [xs.evaluate(term, k=m) for m in range(low, low + count + 1)]
    except xs.DomainError:
        # Only 1/∞ = 0, which SymPy allows too, may let the sum through.
        if not any(part.exp < 0 for part in parts):
            with pytest.raises(xs.DomainError):
                xs.evaluate(whole)
        return
    error = (xs.evaluate(whole) - sum(terms)) / (sum(map(abs, terms)) or 1)
    assert max(map(abs, error.bounds_to(100))) < 1e-25


@given(st.sampled_from([binomial, sympy.Pow]), lines, lines, st.integers(-20, 20))
def test_a_column_is_its_entries(function, first, second, low):
    term = function(first, second, evaluate=False) * A[k]
    whole = sympy.Basic.__new__(Sum, term, sympy.Tuple(k, low, low + 5))
    try:
        terms = xs.evaluate(term, k=range(low, low + 6), A=abs)
    except xs.DomainError:
        with pytest.raises(xs.DomainError):
            xs.evaluate(whole, A=abs)
    else:
        assert xs.evaluate(whole, A=abs) == sum(terms)


def test_ohs_sum_is_exact_where_floats_lose_everything():
    formula = xs.kinv(a, b, c, d, method="alternating")
    assert xs.evaluate(formula, a=30, b=300, c=30, d=30) == kinv_fraction(30, 300, 30, 30)
    point = {"a": "3/2", "b": 40, "c": "1/3", "d": "13/4"}
    assert_digits(xs.evaluate(formula, **point), kinv_ball(*point.values()))
    table = xs.evaluate(formula, a=2, b=[3, 50], c=4, d=5)
    assert table.rationals() == [kinv_fraction(2, m, 4, 5) for m in (3, 50)]


def test_a_sum_of_a_trillion_terms_is_read_and_not_walked():
    value = xs.evaluate(Sum(x**k / factorial(k), (k, 0, n)), x=1, n=10**12)
    assert_digits(value, arb(1).exp())
    assert xs.evaluate(Sum(binomial(40, k) * k**2, (k, -n, n)), n=10**12) == 40 * 41 * 2**38


@pytest.mark.parametrize(("low", "high"), [(3, 2), (5, 1), (60, 1), (2, 2), (-40, -2)])
def test_empty_and_reversed_ranges_are_as_in_sympy(low, high):
    for loop in (Sum, sympy.Product):
        formula = loop(k**2 + Rational(1, 3), (k, a, b))
        assert xs.evaluate(formula, a=low, b=high) == formula.subs({a: low, b: high}).doit()
    assert xs.evaluate(Sum(gamma(x) * k, (k, 1, 0)), x=0) == 0


def test_nested_sums_with_data():
    grid = np.arange(900).reshape(30, 30)
    formula = Sum(A[i, j] * Piecewise((1 / (i - j), i > j), (2, True)), (j, 0, i), (i, 0, n))
    truth = sum(
        int(grid[p, q]) * (Fraction(1, p - q) if p > q else 2)
        for p in range(30)
        for q in range(p + 1)
    )
    as_mapping = {place: int(entry) for place, entry in np.ndenumerate(grid)}
    for data in (grid, grid.tolist(), as_mapping, lambda p, q: 30 * p + q):
        assert xs.evaluate(formula, n=29, A=data) == truth
    shadowed = Sum(k * Sum(k, (k, 1, k)), (k, 1, 40)) + k
    assert xs.evaluate(shadowed, k=5) == sum(m * m * (m + 1) // 2 for m in range(41)) + 5
    idx = sympy.Idx("i")
    assert xs.evaluate(Sum(A[idx], (idx, 0, 2)), A=["1/2", 0.25, 1]) == Fraction(7, 4)
    assert xs.evaluate(Sum(1 + A[k], (k, 1, 3000)), A=Counter({7: 2})) == 3002


def test_the_smokers_moments():
    formula = Sum((-1) ** (y - 1) * binomial(t - 1, y - 1) * A[y] / 100, (y, 1, t))
    ours = xs.evaluate(formula, t=range(1, 7), A=dict(enumerate([29, 16, 17, 4, 3, 9], 1)))
    assert ours.rationals() == [Fraction(m, 100) for m in (29, 13, 14, 28, 54, 85)]


def test_the_formulas_of_mnb():
    mean, variance = xs.MNB(r, xs.Beta(a, b)).mean(), xs.MNB(r, xs.Beta(a, b)).var()
    assert xs.evaluate(mean, r=1, a=["3/2", 1, "1/2"], b=1) == [3, math.inf, math.inf]
    assert xs.evaluate(variance, r=1, a=[4, 2, 1], b=6) == [12, math.inf, math.inf]
    pmf = xs.MNB(1, xs.Moments([1, "1/2", "1/3"])).pmf(y)
    assert pmf.has(sympy.Indexed)
    for name in ("lambda", "lambda_"):
        assert xs.evaluate(pmf, y=60, **{name: lambda m: Fraction(1, m + 1)}) == Fraction(1, 3660)
    assert xs.evaluate(pmf, y=60, lambda_=xs.Beta(1, 1).moment) == Fraction(1, 3660)
    tail = xs.MNB(r, xs.Beta(a, b)).sf(y)
    assert xs.evaluate(tail, r=3, a=25, b=2, y=303) == Fraction(
        33, 78345652690553867789645579743931104
    )


def test_the_series_that_libraries_extrapolate():
    series = hyper([1, 40, 40], [21, 80], 1)
    assert xs.evaluate(series) == Fraction(433601713048867373, 38319080236595730)
    oh = sympy.beta(a + c + 2, d + 1) / (a + 1)
    oh *= hyper([a + 1, -b, a + c + 2], [a + 2, a + c + d + 3], 1)
    slow = xs.evaluate(oh, **dict.fromkeys("abcd", "61/2"))
    assert slow.digits(25) == "2.363396009015267499681233e-39"
    for point in [("3/2", "5/2", "1/2", "13/4"), ("1/3", "-5/4", "-7/6", "-1/2"), (2, 3, 4, 5)]:
        assert_digits(xs.evaluate(oh, **dict(zip("abcd", point, strict=True))), kinv_ball(*point))


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("Sum(1/k**2, (k, 1, oo))", lambda: arb.pi() ** 2 / 6),
        ("Sum(1/(k - 7/2)**2, (k, 0, oo))", lambda: arb.pi() ** 2 - arb(2).zeta(arb(4.5))),
        ("Sum(1/(k*(k + 1/2)), (k, 1, oo))", lambda: 4 - 4 * arb(2).log()),
        ("Sum(1/((2*k + 1)*(2*k + 2)), (k, 0, oo))", lambda: arb(2).log()),
        ("Sum(1/k**30, (k, 1, oo))", lambda: arb(30).zeta()),
        ("Sum((k**2 + 1)*(-20)**k/factorial(k), (k, 0, oo))", lambda: 381 * arb(-20).exp()),
        ("Sum(0**k/factorial(k), (k, 0, oo)) * pi", arb.pi),
        ("Sum(exp(k/3), (k, -oo, -1))", lambda: 1 / (ball("1/3").exp() - 1)),
        ("Sum(binomial(-3, k)/pi**k, (k, 0, oo))", lambda: (1 + 1 / arb.pi()) ** -3),
        ("Sum(1/(k**2*binomial(2*k, k)), (k, 1, oo))", lambda: arb.pi() ** 2 / 18),
        ("hyper([1/3, -5/2], [3/4], 1)", lambda: arb(1).hypgeom_2f1(ball("1/3"), -2.5, 0.75)),
        ("hyper([1/3, 2], [-3/2], -9/10)", lambda: ball("-9/10").hypgeom_2f1(ball("1/3"), 2, -1.5)),
        ("hyper([-2, 1], [-4], 5) * pi", lambda: arb.pi() * (1 + ball("5/2") + ball("25/6"))),
        ("hyper([], [], sqrt(2))", lambda: arb(2).sqrt().exp()),
        (
            "Product(1 + 1/sqrt(k), (k, 1, 50))",
            lambda: math.prod(1 + arb(m).rsqrt() for m in range(1, 51)),
        ),
        (
            "gamma(-5/2 - pi) * log(7, 3)",
            lambda: (-2.5 - arb.pi()).gamma() * arb(7).log() / arb(3).log(),
        ),
        ("loggamma(10**20) + 1/gamma(-3)", lambda: arb(10**20).lgamma()),
        ("betainc(1/3, 5/2, 0, 1/4)", lambda: arb(0.25).beta_lower(ball("1/3"), 2.5)),
    ],
)
def test_against_arb(text, truth):
    assert_digits(xs.evaluate(text), truth(), 25)


@pytest.mark.parametrize(
    ("formula", "values", "message"),
    [
        (1 + sympy.airyai(x), {"x": 1}, r"airyai\(x\) is not a part"),
        (sympy.Integral(x**x, (x, 0, 1)), {}, r"Integral\(x..x, .* is no Beta or Gamma"),
        (sympy.I + x, {"x": 1}, "I is not a part"),
        (gamma(x) * y, {"x": -2, "y": 0}, r"gamma\(x\) cannot be evaluated: Γ has a pole at -2"),
        (gamma(gamma(x) / gamma(x + 1) * -x), {"x": 5000}, "pole at -1"),
        (Sum(k / (k - 50), (k, 0, 100)), {}, r"1/\(.*\) cannot be evaluated: it divides by zero"),
        (Sum(gamma(50 - k) / gamma(60 - k), (k, 0, 100)), {}, "pole at 0"),
        (Sum(k, (k, 0, x)), {"x": "5/2"}, "limit x is 5/2, and must be a whole number"),
        (Sum(1 / k, (k, 1, oo)), {}, "diverges"),
        (Sum(x**k, (k, 0, oo)), {"x": -1}, "diverges"),
        (Sum(A[k], (k, 0, oo)), {"A": abs}, "no bound on its tail"),
        (hyper([1, 2], [x], y), {"x": -3, "y": "1/2"}, "-3 is a pole"),
        (hyper([x, 2], [y], 2), {"x": -3, "y": -3}, "-3 is a pole"),
        (hyper([1, 1], [2], x), {"x": 2}, "diverges"),
        (hyper([1, -1], [3], x), {"x": math.inf}, "must be finite"),
        (x**y, {"x": -8, "y": "1/3"}, "a negative base must have a whole exponent"),
        (sympy.log(x), {"x": -1}, "must not be negative"),
        (Piecewise((1, x > 0)), {"x": 0}, "holds only where x > 0"),
        (A[n], {"n": -1, "A": [1, 2]}, r"A\[-1\] is needed"),
        (A[n], {"n": 2, "A": {1: 1}}, r"A\[2\] is needed"),
        (A[n], {"n": 0, "A": [None]}, r"A\[0\] = None"),
        (A[n], {"n": 0, "A": 3}, "a sequence, a mapping or a function"),
        (A[n] + x, {"n": 0}, "needs a value for A, x"),
        ((-1) ** (2 * n) + n, {"n": "1/2"}, "n = '1/2': must be integer"),
        (x + 1, {"x": y}, "must be a number here"),
        (sympy.Eq(x, 1), {"x": 1}, r"take \.rhs"),
    ],
)
def test_the_rest_is_refused_by_name(formula, values, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.evaluate(formula, **values)


@pytest.mark.parametrize(
    "text",
    [
        "Sum(floor(k/2), (k, 0, 10**30))",
        "Sum(floor(i*j/2), (i, 0, 10**4), (j, 0, 10**4))",
        "Sum(binomial(j, i), (i, 0, j), (j, 100, 10**5))",
        "Sum(log(k), (k, 1, 10**6))",
    ],
)
def test_too_much_work_is_refused_before_it_is_done(text):
    with pytest.raises(xs.TooLarge, match="the Sum over"):
        xs.evaluate(text)


def test_depth():
    formula, truth = x, Fraction(1)
    for _ in range(3000):
        formula = sympy.Basic.__new__(
            sympy.Pow, sympy.Basic.__new__(sympy.Add, formula, sympy.S.One), sympy.S.NegativeOne
        )
        truth = 1 / (truth + 1)
    assert xs.evaluate(formula, x=1) == truth
    nested = Sum(x, *[(sympy.Symbol(f"i{m}"), 1, 1) for m in range(40)])
    assert xs.evaluate(nested, x=3) == 3
    with pytest.raises(xs.TooLarge, match="40 deep"):
        xs.evaluate(Sum(nested, (k, 1, 1)), x=3)


u = sympy.Symbol("u")
CLOSED = {
    **AWKWARD,
    "a generating function": xs.MNB(2, xs.Beta("3/2", 3)).mgf("-1/10"),
    "one of a piecewise law": xs.MNB(1, xs.Density(Piecewise((2, u > 0.5), (0, True)))).mgf(-1),
    "one of moments": xs.MNB(1, xs.Moments(lambda m: Fraction(2, m + 2))).mgf(-3),
    "an infinite mean": xs.MNB(1, xs.Beta(1, 1)).mean(),
    "a skewness": xs.MNB(2, xs.Beta("9/2", sympy.pi)).skewness(),
    "an irrational tail": xs.MNB(sympy.sqrt(2), xs.Beta("1/3", "2/7"), "failures").sf(20),
    "a best arm": xs.prob_best([xs.Beta("1/3", 2), xs.Beta("3/2", 4), xs.Beta(5, "2/7")])[0],
    "a distance": xs.wasserstein(xs.Beta(2, 3), xs.PointMass("1/2")),
}


@pytest.mark.parametrize("name", CLOSED)
def test_a_closed_form_gives_its_value_back(name):
    value = CLOSED[name]
    assert xs.Value(value.expr).digits(20) == xs.evaluate(value.expr).digits(20) == value.digits(20)


def test_a_deep_value_comes_back_or_names_the_limit():
    chain = [xs.Value(2)]
    for _ in range(1000):
        chain.append((chain[-1] + 1).sqrt())
    assert xs.evaluate(chain[30].expr).digits(30) == chain[30].digits(30)
    with pytest.raises(xs.TooLarge, match="64 deep"):
        _ = chain[-1].expr


class TestKinv:
    formula = xs.Kinv(a, 3, c, 5)
    truth = kinv_fraction(2, 3, 4, 5)

    def test_subs_doit_evalf_and_pickling(self):
        at = self.formula.subs({a: 2, c: 4})
        assert at == xs.Kinv(2, 3, 4, 5) == pickle.loads(pickle.dumps(at))
        assert pickle.loads(pickle.dumps(self.formula)) == self.formula.doit() == self.formula
        assert at.doit() == xs.evaluate(self.formula, a=2, c=4) == self.truth
        for number in (at.evalf(50), self.formula.evalf(50, subs={a: 2, c: 4})):
            assert abs(number / self.truth - 1) < 1e-49
        assert float(xs.Kinv(2.0, 3.0, 4.0, 5.0)) == float(self.truth)

    def test_rewrite(self):
        for kind in (Sum, hyper, sympy.Integral):
            assert self.formula.rewrite(kind).has(kind)
        for formula in (
            self.formula,
            xs.Kinv(2, 3, 4, 5),
            xs.Kinv(a, b, 4, 5),
            xs.Kinv(i, 3, 4, 5),
        ):
            for kind in (Sum, hyper):
                assert not formula.rewrite(kind).has(xs.Kinv)
                value = xs.evaluate(formula.rewrite(kind), a=2, b=3, c=4, i=2)
                assert fraction(value.bounds(30)[0]) / self.truth == pytest.approx(1, abs=1e-25)
        assert xs.Kinv(1, 2, 1, 1).rewrite(sympy.Integral).doit() == kinv_fraction(1, 2, 1, 1)
        assert xs.Kinv(a, b, c, d).rewrite(Sum) == xs.Kinv(a, b, c, d)

    @pytest.mark.parametrize("modules", [None, "math", "numpy", "scipy"])
    def test_lambdify(self, modules):
        result = sympy.lambdify((a, c), 2 * self.formula, modules)(2, 4.0)
        assert isinstance(result, float)
        assert result == float(2 * self.truth)

    def test_lambdify_for_arrays_mpmath_and_sympy(self):
        column = sympy.lambdify((a, c), self.formula, "numpy")(np.array([2, 7]), 4)
        assert column.tolist() == [float(kinv_fraction(m, 3, 4, 5)) for m in (2, 7)]
        with mpmath.workdps(60):
            result = sympy.lambdify((a, c), self.formula, "mpmath")(2, 4)
            assert result == mpmath.mpf(self.truth.numerator) / self.truth.denominator
        assert sympy.lambdify((a, c), self.formula, "sympy")(a, 4) == xs.Kinv(a, 3, 4, 5)


def test_moments_of_negative_binomials_are_exact():
    assert xs.evaluate("Sum(k*p*(1-p)^(k-1), (k, 1, oo))", p="1e-6").rational() == 10**6
    moment = "Sum(k^2 * binomial(k+r-1, k) * p^r * (1-p)^k, (k, 0, oo))"
    # The variance is r(1 - p)/p², and the mean r(1 - p)/p.
    assert xs.evaluate(moment, r=3, p="1/4").rational() == 36 + 81
    assert xs.evaluate(moment, r="5/2", p="1/4").rational() == 30 + Fraction(15, 2) ** 2


def test_poles_do_not_depend_on_how_a_sum_is_written_or_how_long_it_is():
    for last in (10, 40):
        text = f"Sum(1/(2*factorial(k)*factorial(n-k)), (k, 0, {last}))"
        assert xs.evaluate(text, n=5) == Fraction(2, 15)
        with pytest.raises(xs.DomainError, match="pole"):
            xs.evaluate(f"Sum(1/beta(x, k), (k, 1, {last}))", x=0)


def test_a_value_for_a_constant_is_not_ignored():
    with pytest.raises(xs.DomainError, match="pi = '1/4': is a constant"):
        xs.evaluate("pi*(1-pi)", pi="1/4")


@pytest.mark.parametrize("kind", [list, np.array, pd.DataFrame, sympy.Matrix])
def test_a_table_of_data_is_read_by_row(kind):
    assert xs.evaluate("A[0, 1]", A=kind([[1, 2], [3, 4]])) == 2
    with pytest.raises(xs.DomainError, match="not in the data"):
        xs.evaluate("A[0, -1]", A=kind([[1, 2], [3, 4]]))


@pytest.mark.parametrize("x", ["999999/1000000", "9/10"])
def test_an_incomplete_beta_integral_next_to_an_end_where_it_diverges(x):
    a, b, end = Fraction(41, 10), Fraction(-3, 2), Fraction(x)
    found = xs.evaluate("betainc(a, b, 0, x)", a=a, b=b, x=end)
    assert_encloses(found.node.enclosure(100), ball(end).beta_lower(ball(a), ball(b)))
    assert found.node.enclosure(100).is_tight(70)
