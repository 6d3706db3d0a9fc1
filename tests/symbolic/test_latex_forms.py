"""The LaTeX of formulas is what an author would type."""

import pytest
import sympy
from sympy.abc import a, alpha, beta, mu, n, nu, p, r, sigma, t, x, y

import exactstat as xs
from exactstat import MNB, Beta, PointMass
from tests.tex import compiled, needs_tex

FORMS = [
    (lambda: MNB(r, PointMass(p)).pmf(y), r"\binom{y - 1}{r - 1}} p^{r} (1 - p)^{y - r}"),
    (lambda: MNB(r, PointMass(p)).mgf(t), r"1 - (1 - p) e^{t}"),
    (lambda: MNB(r, PointMass(p)).kurtosis(), r"\frac{6}{r} + \frac{p^{2}}{r (1 - p)}"),
    (lambda: MNB(r, PointMass(p)).skewness(), r"\frac{2 - p}{\sqrt{r (1 - p)}}"),
    (lambda: MNB(r, PointMass(p)).mean(), r"0 \leq p \leq 1"),
    (
        lambda: MNB(r, Beta(alpha, beta)),
        r"\binom{y - 1}{r - 1}} \frac{B(\alpha + r, \beta + y - r)}{B(\alpha, \beta)}",
    ),
    (lambda: MNB(2, Beta(2, 3), "failures"), "P(Y = y) &="),
    (lambda: MNB(2, Beta(2, 3), "failures").pmf([1, 2]), "y & P(Y = y)"),
    (lambda: MNB(2, Beta(2, 3)).mgf([-1, -2]), "t & E[e^{tY}]"),
    (lambda: xs.StudentT(nu), r"^{- \frac{\nu + 1}{2}} \Gamma(\frac{\nu + 1}{2})}{\sqrt{\pi \nu}"),
    (lambda: xs.FisherF(r, n), r"^{- \frac{n + r}{2}}"),
    (lambda: xs.Normal(mu, sigma).sf(x), r"\frac{x - \mu}{\sqrt{2} \sigma}"),
    (lambda: xs.StudentT(10).ppf("0.975"), "t_{0.975}(10)"),
    (lambda: xs.StudentT(10).isf("1/3"), r"t_{\frac{2}{3}}(10)"),
    (lambda: xs.ChiSquared(3).ppf(0.95) ** 2, r"\chi^2_{0.95}(3)"),
    (lambda: xs.Gamma(3, 2).ppf(0.95), r"\frac{\chi^2_{0.95}(6)}{4}"),
    (lambda: xs.FisherF(r, n).skewness(), r"2 \sqrt{2 (n - 4)}"),
    (lambda: xs.Binomial(n, Beta(a, p)).kurtosis(), r"\frac{a + p + 1}{"),
    (lambda: xs.Binomial(n, p).var(), r"n \in \mathbb{Z},\, n \geq 0"),
    (lambda: xs.Binomial([[5], [10]], [0.1, 0.5]).mean(), "p = 0.1 & p = 0.5"),
    (lambda: xs.ChiSquared([3, 4]).ppf(0.95), "3 & 7.814727903"),
    (lambda: ((n + 1) / 2) ** x * a ** ((n - 1) / 2), r"(\frac{n + 1}{2})^{x}"),
    (lambda: a * sympy.gamma(x) * sympy.sqrt(3) * sympy.sqrt(n), r"\sqrt{3 n}"),
]


def plainly(thing):
    return xs.latex(thing).replace(r"\left", "").replace(r"\right", "")


@pytest.mark.parametrize(("thing", "wanted"), FORMS)
def test_a_form(thing, wanted):
    assert wanted in plainly(thing())


def test_derivatives_of_the_incomplete_gamma_have_no_meijer_g():
    upper = sympy.uppergamma(a, x)
    assert plainly(upper.diff(a)) == r"\frac{\partial}{\partial a} \Gamma(a, x)"
    assert plainly(upper.diff(a, 3)) == r"\frac{\partial^{3}}{\partial a^{3}} \Gamma(a, x)"
    assert "G_" not in plainly(xs.ChiSquared(n).sf(x).diff(n))


def test_cases_at_infinity_are_left_out():
    assert "infty" not in plainly(xs.Normal(mu, sigma).cdf(x)) + plainly(xs.Poisson(a).sf(y))


def test_cases_within_cases_share_one_brace():
    text = plainly(xs.Gamma(a, r).pdf(x))
    assert text.count(r"\begin{cases}") == 1
    assert r"0 & \text{for}\: x < 0 \\\infty & \text{otherwise}" in text


def test_the_score_of_the_beta_mixture_takes_one_line():
    score = sympy.log(xs.first_case(MNB(r, Beta(alpha, beta)).pmf(y))).diff(alpha)
    terms = r"\psi(\alpha + \beta) - \psi(\alpha) + \psi(\alpha + r) - \psi(\alpha + \beta + y)"
    assert plainly(score) == terms


@needs_tex
def test_the_forms_compile_and_fit(tmp_path):
    body = "\n".join(xs.latex(thing(), env="align*") for thing, _ in FORMS)
    assert "Overfull" not in compiled(tmp_path, body)
