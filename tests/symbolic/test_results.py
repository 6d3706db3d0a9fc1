"""The formulas that users get, in the form in which a paper prints them."""

import itertools
from fractions import Fraction as F

import pytest
import sympy
from click.testing import CliRunner
from sympy import Sum, binomial, factorial, floor, sqrt
from sympy import beta as B
from sympy.abc import K, N, a, b, c, k, m, n, p, q, r, w, x, y

import exactstat as xs
from exactstat import MNB, Beta, Binomial, Hypergeometric
from exactstat.symbolic.ordering import natural_text

i = sympy.Symbol("i")
RESULTS = [
    ("Beta(a, b).pdf(x)", x ** (a - 1) * (1 - x) ** (b - 1) / B(a, b)),
    ("Beta(a, b).moment(k)", B(a + k, b) / B(a, b)),
    ("Beta(a, b).joint_moment(x, y)", B(a + x, b + y) / B(a, b)),
    ("Beta(a, b).std()", sqrt(a * b / (a + b + 1)) / (a + b)),
    (
        "Beta(a, b).skewness()",
        sympy.Mul(2, b - a, sqrt(a + b + 1), 1 / (a + b + 2), 1 / sqrt(a * b)),
    ),
    (
        "Beta(a, b).kurtosis()",
        sympy.Mul(
            6,
            (a + b) ** 2 * (a + b + 1) - a * b * (5 * a + 5 * b + 6),
            1 / (a * b * (a + b + 2) * (a + b + 3)),
        ),
    ),
    (
        "xs.FisherF(a, x + 8).kurtosis()",
        sympy.Mul(
            12,
            a * (5 * x + 18) * (a + x + 6) + (x + 4) * (x + 6) ** 2,
            1 / (a * x * (x + 2) * (a + x + 6)),
        ),
    ),
    ("xs.NegativeBinomial(r, mean=a).skewness()", (2 * a + r) / sqrt(a * r * (a + r))),
    (
        "xs.NegativeBinomial(r, logit=a).kurtosis()",
        6 / r + sympy.exp(2 * a) / (r * (sympy.exp(a) + 1)),
    ),
    ("xs.Normal(a, b).std()", b),
    ("xs.Gamma(a, b).std()", sqrt(a) / b),
    ("xs.ChiSquared(n).moment(3)", n * (n + 2) * (n + 4)),
    ("xs.Poisson(a).cdf(y)", sympy.uppergamma(floor(y) + 1, a) / factorial(floor(y))),
    ("Binomial(n, p).var()", n * p * (1 - p)),
    ("Binomial(n, p).kurtosis()", 1 / (n * p * (1 - p)) - 6 / n),
    ("Binomial(5, Beta(a, b)).pmf(y)", binomial(5, y) * B(a + y, b + 5 - y) / B(a, b)),
    ("Binomial(n, Beta(1, 1)).cdf(y)", (floor(y) + 1) / (n + 1)),
    (
        "Hypergeometric(N, K, n).skewness()",
        (N - 2 * K) * (N - 2 * n) * sqrt(N - 1) / ((N - 2) * sqrt(K * n * (N - K) * (N - n))),
    ),
    ("MNB(1, Beta(a, b)).sf(y)", B(a, b + floor(y)) / B(a, b)),
    (
        "MNB(2, Beta(a, b)).cdf(6)",
        1 - sympy.rf(b, 5) * (6 * a + b + 5) / sympy.rf(a + b, 6),
    ),
    ("MNB(r, Beta(1, 1)).sf(y)", r / (floor(y) + 1)),
    ("MNB(r, Beta(1, 1)).logpmf(y)", sympy.log(r / (y * (y + 1)))),
    (
        "MNB(r, Beta(a, b)).sf(y)",
        Sum(binomial(floor(y), i) * B(a + i, b + floor(y) - i) / B(a, b), (i, 0, r - 1)),
    ),
    ("MNB(1, xs.Discrete({p: w, q: 1 - w})).mean()", w / p + (1 - w) / q),
    (
        "MNB(2, Beta(a, b)).posterior(5, False).moment(1)",
        a * (5 * a + b + 9) / ((a + b + 5) * (5 * a + b + 4)),
    ),
    ("xs.prob_best([Beta(a, 1), Beta(b, 1), Beta(c, 1)])[0]", a / (a + b + c)),
    (
        "xs.prob_ordered([Beta(1, a), Beta(1, b), Beta(1, c)], '0 < 1 < 2')",
        a * b / ((b + c) * (a + b + c)),
    ),
    ("xs.prob_ordered([Beta(a, b)] * 4, [(0, 1), (0, 2), (2, 3)])", sympy.Rational(1, 8)),
    ("xs.expected_loss([Beta(a, 1), Beta(c, 1)])[0]", c / ((a + 1) * (a + c + 1))),
]
VALUES = {
    **dict.fromkeys("abc", (F(1, 2), 3)),
    **dict.fromkeys("pqw", (0, F(1, 3), 1)),
    "x": (F(1, 4), 2),
    "y": (0, 2, F(7, 2)),
    "k": (0, 3),
    "r": (1, 2),
    "N": (1, 2, 3, 7),
    "K": (1, 2),
    "n": (1, 3),
}


@pytest.mark.parametrize(("call", "wanted"), RESULTS, ids=[call for call, _ in RESULTS])
def test_a_result_has_its_usual_form_and_the_values_of_the_call(call, wanted):
    formula, count = eval(call), 0
    assert str(xs.first_case(formula)) == str(wanted)
    names = sorted(map(str, formula.free_symbols))
    for numbers in itertools.product(*[VALUES[name] for name in names]):
        point = dict(zip(names, numbers, strict=True))
        try:
            digits = eval(call, globals() | point).digits(20)
        except xs.DomainError:
            continue
        count += 1
        assert xs.evaluate(formula, **point).digits(20) == digits, point
    assert count


def test_a_mixtures_shape_at_symbols_is_that_at_numbers():
    for method in ("var", "skewness", "kurtosis"):
        formula = getattr(MNB(2, xs.Discrete({p: w, q: 1 - w})), method)()
        for weight, atom in [(F(1, 3), F(1, 5)), (0, 0), (F(1, 3), 0)]:
            direct = getattr(MNB(2, xs.Discrete({atom: weight, F(1, 2): 1 - weight})), method)()
            assert xs.evaluate(formula, p=atom, q=F(1, 2), w=weight).digits(20) == direct.digits(20)


def test_the_command_writes_terms_in_their_natural_order():
    from exactstat.cli.main import main

    output = CliRunner().invoke(main, "mnb -r r --p p --at y").output
    assert "(1 - p)**(y - r)" in output
    for formula in (1 - (1 - p) * sympy.exp(x), b - r + y, -a - b, m**2 - 6 * m + 6):
        assert sympy.sympify(natural_text(formula)) == formula


@pytest.mark.parametrize(
    ("table", "heading"),
    [
        (lambda: Beta(2, 3).pdf([0.5]), "f(x)"),
        (lambda: Binomial(3, 0.5).isf([0.5]), r"\text{Upper quantile}"),
        (lambda: Beta(2, 3).moment([1, 2]), r"\text{Moment}"),
        (lambda: Hypergeometric([5, 6], 2, 2).var(), r"\text{Variance}"),
        (lambda: xs.kinv([1, 2], 1, 2, 3), "K^{-1}(a, b, c, d)"),
        (lambda: xs.prob_best({"A": Beta(2, 3), "B": Beta(3, 2)}), r"\text{P(best)}"),
    ],
)
def test_a_table_is_headed_by_what_it_holds(table, heading):
    assert f"& {heading} " in xs.latex(table())


@pytest.mark.parametrize(
    "slope", ["diff(uppergamma(a, x), a)", sympy.uppergamma(a, x).diff(a), "diff(zeta(a), a)"]
)
def test_a_derivative_with_no_closed_form_is_written_as_itself(slope):
    text = xs.evaluate(slope, a="5/2", x=3).latex()
    assert text.startswith(r"\left. \frac{d}{d \xi} ")
    assert text.endswith(r"\right|_{\xi = \frac{5}{2}}")
    assert "log" not in text
