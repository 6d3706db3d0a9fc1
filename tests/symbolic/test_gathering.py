"""Formulas as a person writes them, which keep every value that they had."""

import itertools
import pickle
import random
from fractions import Fraction as F

import pytest
import sympy
from sympy import Sum, binomial, factorial, gamma, rf, sqrt
from sympy import beta as B
from sympy.abc import a, alpha, b, beta, c, d, k, n, p, r, x, y

import exactstat as xs
from exactstat import MNB, Beta, PointMass
from tests.reference import assert_digits, kinv_ball

m = sympy.Symbol("m", integer=True, nonnegative=True)
u, v = sympy.symbols("u v", positive=True)


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        (lambda: xs.kinv(a, 0, c, 0), 1 / ((a + 1) * (a + c + 2))),
        (lambda: xs.Kinv(a, 0, c, 0).doit(), 1 / ((a + 1) * (a + c + 2))),
        (lambda: xs.kinv(a, b, a, b), B(a + 1, b + 1) ** 2 / 2),
        (lambda: xs.prob_less(Beta(a, 1), Beta(c, 1)), c / (a + c)),
        (lambda: xs.prob_less(Beta(1, b), Beta(1, d)), b / (b + d)),
        (lambda: MNB(r, Beta(a, b)).pmf(y), binomial(y - 1, r - 1) * B(a + r, b + y - r) / B(a, b)),
        (lambda: MNB(r, Beta(1, 1)).pmf(y), r / (y * (y + 1))),
        (lambda: MNB(r, PointMass(p)).skewness(), (2 - p) / sqrt(r * (1 - p))),
        (lambda: MNB(r, PointMass(p)).kurtosis(), 6 / r + p**2 / (r * (1 - p))),
        (lambda: MNB(3, Beta(a, b)).pmf(y), binomial(y - 1, 2) * B(a + 3, b + y - 3) / B(a, b)),
        (lambda: MNB(1, Beta(a, b)).pmf(y), B(a + 1, b + y - 1) / B(a, b)),
        (
            lambda: MNB(r, Beta(a, b), "failures").pmf(y),
            binomial(r + y - 1, y) * B(a + r, b + y) / B(a, b),
        ),
        (lambda: xs.Poisson(a).pmf(y), a**y * sympy.exp(-a) / factorial(y)),
    ],
)
def test_our_own_formulas(call, wanted):
    assert str(xs.first_case(call())) == str(wanted)


def test_mirrored_calls_are_equal():
    for exponents in [(a, b, c, d), (a, 0, c, 0), (a + 1, b, a, b), (a, "1/2", 70, d)]:
        assert xs.kinv(*exponents) == xs.kinv(*exponents[::-1])
    assert xs.Kinv(d, c, b, a).doit() == xs.Kinv(a, b, c, d)


@pytest.mark.parametrize(
    "text",
    [
        *["a 2 c b", "a b 1 c", "1 a b c", "a b c 0", "a 1 2 1/2", "2 a 1/2 -1/2", "0 -3/2 a b"],
        *["a+1 b a b", "a b+2 a+1 b", "a a+1 c+2 c", "a b a b", "a a c c", "1/2 a 3/2 a"],
    ],
)
def test_a_closed_kinv_has_the_value_and_the_domain_of_the_integral(text):
    exponents, rng = sympy.sympify(text.split()), random.Random(text)
    formula = xs.kinv(*exponents)
    assert "-3/2" in text or not xs.first_case(formula).has(xs.Kinv)
    for _ in range(12):
        point = {z: rng.choice([F(-5, 4), -1, F(-1, 2), 0, F(1, 3), 2, F(7, 2)]) for z in "abc"}
        at = [F(str(z.subs(point))) for z in exponents]
        if min(at[0] + 1, at[3] + 1, at[0] + at[2] + 2, at[1] + at[3] + 2) > 0:
            assert xs.evaluate(formula, **point).digits(25) == xs.kinv(*at).digits(25)
        else:
            with pytest.raises(xs.DomainError):
                xs.evaluate(formula, **point)


def test_a_shifted_kinv_against_arb():
    value = xs.evaluate(xs.kinv(a + 2, b, a, b + 1), a="1/3", b="2/7")
    assert_digits(value, kinv_ball(F(7, 3), F(2, 7), F(1, 3), F(9, 7)))


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (gamma(a) * gamma(b) / gamma(a + b), B(a, b)),
        (gamma(u + v) / (gamma(u) * gamma(v)), 1 / B(u, v)),
        (factorial(n) / (factorial(k) * factorial(n - k)), binomial(n, k)),
        (gamma(a + m) / gamma(a), rf(a, m)),
        (gamma(a + 2) / gamma(a), a * (a + 1)),
        (B(u + 1, v) + B(u, v + 1), B(u, v)),
        (1 / a - 1 / (a + 1), 1 / (a * (a + 1))),
        (Sum(binomial(m, k) ** 2, (k, 0, m)), binomial(2 * m, m)),
        (Sum(binomial(m, k) * x**k, (k, 0, m)), (x + 1) ** m),
        (Sum(k**3, (k, 0, m)), m**2 * (m + 1) ** 2 / 4),
        (Sum(k * factorial(k), (k, 0, m)), factorial(m + 1) - 1),
        ("Sum(k, (k, 1, 100))", 5050),
    ],
)
def test_what_closes(given, wanted):
    assert xs.closed_form(given) == wanted


@pytest.mark.parametrize(
    "given", [gamma(a + b) / (gamma(a) * gamma(b)), 1 + 1 / gamma(a), sqrt(a**2), x**10**6 - 1]
)
def test_what_must_stay(given):
    assert xs.closed_form(given) == given


def changed_values(text, points):
    formula, count = xs.closed_form(text), 0
    for point in points:
        try:
            before = xs.evaluate(text, **point)
            digits = before.digits(20)
        except (xs.DomainError, xs.Undecided):
            continue
        count += 1
        assert xs.evaluate(formula, **point).digits(20) == digits, (text, formula, point)
    return count


NUMBERS = [-3, -2, -1, 0, 1, 2, 3, 5, F(1, 2), F(-3, 2), F(7, 3)]
LINES = [
    "a",
    "b",
    "a+1",
    "a+b",
    "a+b+1",
    "b+2",
    "a-b+1",
    "n",
    "n+1",
    "a+n",
    "n-a",
    "2*a",
    "-1",
    "25",
]
FACTORS = [
    *["gamma(@)", "gamma(@)", "factorial(@)", "beta(@, @)", "binomial(@, @)", "rf(@, @)"],
    *["log(@)", "gamma(floor(a) + @)", "(@)^(@)", "Piecewise((@, a > 1), (@, True))"],
    *["ff(@, @)", "(@)", "(@)", "(@)^n", "((@)/(@))^(3/2)", "(1/gamma(@) + gamma(@))"],
]
OF_K = [
    *["binomial(n, k)", "binomial(n, k)", "(-1)^k", "a^k", "b^(n-k)", "k", "(k+a)", "rf(a, k)"],
    *["binomial(a, k)", "binomial(b, n-k)", "factorial(k)", "(k+1)", "binomial(k+a, k)", "2^k"],
]


def product(rng, factors, most):
    text = "".join(rng.choice("**/") + rng.choice(factors) for _ in range(rng.randint(1, most)))
    return "1" + "".join(rng.choice(LINES) if z == "@" else z for z in text)


def points(rng, count):
    for _ in range(count):
        yield {"a": rng.choice(NUMBERS), "b": rng.choice(NUMBERS), "n": rng.randint(-2, 4)}


def test_products_keep_their_values(seed=0, count=70):
    rng, compared = random.Random(seed), 0
    for _ in range(count):
        text = " + ".join(product(rng, FACTORS, 4) for _ in range(rng.choice([1, 1, 2])))
        if rng.random() < 0.4:
            text = f"Piecewise(({text}, a > 0 and b > 0 and n >= 0), (a, True))"
        compared += changed_values(f"{text} + 0*a", points(rng, 15))
    assert compared > 4 * count


def test_sums_keep_their_values(seed=0, count=40):
    rng, closed = random.Random(seed), 0
    for _ in range(count):
        limits = rng.choice(["0, n", "0, n", "1, n", "0, n-1", "n, 2*n"])
        text = f"Sum({product(rng, OF_K, 3)}, (k, {limits}))"
        closed += not xs.first_case(xs.closed_form(text)).has(Sum)
        changed_values(text, points(rng, 15))
    assert closed > count / 5


@pytest.mark.parametrize(
    "term",
    [
        "binomial(a, k) * binomial(b, n - k)",
        "(-1)^k * binomial(n, k) * rf(a, k) / rf(b, k)",
        "(-1)^k * binomial(n, k) / (k + a)",
        "binomial(n, k) * a^k * b^(n - k)",
        "k * binomial(n, k)",
        "(-1)^k * binomial(a, k)",
        "binomial(n, k) * rf(a, k) * rf(b, k) * gamma(n - k + 1/2) / rf(a + b + 1/2, k)",
    ],
)
def test_classical_sums_close_and_keep_their_edges(term):
    text = f"Sum({term}, (k, 0, n))"
    assert not xs.first_case(xs.closed_form(text)).has(Sum)
    grid = itertools.product([-1, 0, F(1, 2), 4], [-2, 0, F(7, 3)], [-2, -1, 0, 1, 3])
    assert changed_values(text, [dict(zip("abn", z, strict=True)) for z in grid]) > 10


@pytest.mark.parametrize("modules", ["math", "scipy", "mpmath"])
@pytest.mark.parametrize("size", [3, r])
def test_a_gathered_pmf_takes_subs_diff_and_lambdify(modules, size):
    formula = MNB(size, Beta(alpha, beta)).pmf(y)
    assert pickle.loads(pickle.dumps(formula)) == formula
    point = {alpha: 2, beta: 3, y: 5, r: 3}
    assert formula.subs(point) == F(4, 35)
    # The score is ψ(α + r) - ψ(α) + ψ(α + β) - ψ(α + β + y).
    score = F(1, 2) + F(1, 3) + F(1, 4) - sum(F(1, i) for i in range(5, 10))
    assert xs.first_case(formula).diff(alpha).subs(point).expand() == F(4, 35) * score
    pmf = sympy.lambdify([alpha, beta, y, r], formula, modules)
    assert float(pmf(2, 3, 5, 3)) == pytest.approx(4 / 35)


def test_bad_input():
    with pytest.raises(xs.DomainError, match="must be an expression"):
        xs.closed_form(sympy.Eq(a, b))
    with pytest.raises(xs.DomainError, match="cannot be read"):
        xs.closed_form("a +")
