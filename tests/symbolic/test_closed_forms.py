import os
import pickle
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

import exactstat as xs
from tests.beta.test_kinv import exponents
from tests.reference import assert_digits, kinv_ball, kinv_fraction
from tests.tex import compiled, needs_tex

a, b, c, d = SYMBOLS = sympy.symbols("a b c d")
HUGE_FRACTION = xs.Value("2/3") ** 10_000
AWKWARD = {
    "large real shapes": xs.kinv("1000.3", "2000.7", "1040.1", "1990.9"),
    "more terms than mpmath sums": xs.kinv("4000000.3", "4000000.7", "4000100.1", "4000000.9"),
    "a form in pi that cancels": xs.kinv("400.5", "0.5", "0.5", "400.5"),
    "a logarithm near 0": xs.prob_less(xs.Beta("1.3", "300.2"), xs.Beta("300.1", "1.7")).log(),
    "an irrational exponent": xs.kinv(sympy.sqrt(2), 3, sympy.pi, "1/3"),
    "huge gammas": xs.MNB(2.5, xs.Beta(1e15, 0.3), "failures").pmf(10**9),
    "a power past the limits": xs.MNB(2, xs.PointMass("1/3")).sf(10**12),
    "a float power of a float": xs.MNB(0.3, xs.PointMass(0.7), "failures").cdf(5),
    "a slow incomplete beta": xs.Beta("0.3", "900.7").cdf("0.001"),
    "a fraction past the limits": xs.kinv(10**8, 10**8, 10**8, 10**8 + 1),
    "a far tail with a whole shape": xs.MNB(2.5, xs.PointMass(0.5), "failures").logsf(500),
    "a difference near 0": 1 - xs.Value("1e-200").exp(),
    "a huge fraction": HUGE_FRACTION,
}


@settings(max_examples=25)
@given(exponents())
def test_sympy_evaluates_every_closed_form_rightly(point):
    for method in ("auto", "mpmath"):
        expression = xs.kinv(*point, method=method).expr
        truth = sympy.Float(kinv_ball(*point).str(40, radius=False), 40)
        assert abs(expression.evalf(30) / truth - 1) < 1e-28
        assert_digits(xs.Value(expression), kinv_ball(*point))


@pytest.mark.parametrize("name", AWKWARD)
def test_evalf_is_right_where_sympy_alone_would_not_be(name):
    value = AWKWARD[name]
    mantissa, _, exponent = value.digits(40).partition("e")
    truth = sympy.Float(mantissa, 60) * sympy.Float(10, 60) ** int(exponent or 0)
    assert abs(value.expr.evalf(30) / truth - 1) < 1e-28
    assert pickle.loads(pickle.dumps(value.expr)) == value.expr


def test_symbols_give_kinv_or_the_form_of_a_route():
    assert xs.kinv(a, b, c, d) == xs.Kinv(a, b, c, d)
    assert xs.kinv(a, 10, 20, "1/2") == xs.Kinv(a, 10, 20, sympy.S.Half)
    point = dict(zip(SYMBOLS, (2, 3, 4, 5), strict=True))
    for method in ("alternating", "positive"):
        for formula in (xs.kinv(a, b, c, d, method), xs.kinv(a, 3, 4, d, method)):
            assert formula.has(sympy.Sum)
            assert formula.subs(point).doit() == kinv_fraction(2, 3, 4, 5)
    for method in ("mpmath", "series"):
        formula = xs.kinv(a, b, c, d, method)
        assert formula.has(sympy.hyper)
        assert abs(formula.subs(point).evalf(30) / kinv_fraction(2, 3, 4, 5) - 1) < 1e-28


def test_a_sum_does_not_capture_a_users_symbol():
    i = sympy.Symbol("i", integer=True)
    for method in ("alternating", "positive"):
        assert xs.kinv(i, b, c, 5, method).subs({i: 2, b: 3, c: 4}).doit() == kinv_fraction(
            2, 3, 4, 5
        )


def test_kinv_and_prob_less_as_formulas():
    formula = xs.prob_less(xs.Beta(a, b), xs.Beta(c, d)).subs({a: 2, b: 3, c: 3, d: 2})
    assert formula.doit() == Fraction(53, 70)
    assert abs(formula.evalf(40) - sympy.Rational(53, 70)) < 1e-39
    assert (
        sympy.latex(xs.Kinv(a, b, c, d) ** 2) == r"\left(K^{-1}\left(a, b, c, d\right)\right)^{2}"
    )
    with pytest.raises(xs.DomainError, match="a = -2"):
        xs.Kinv(a, 1, 1, 1).subs(a, -2)
    with pytest.raises(xs.DomainError, match="alpha = x: must be greater than 0"):
        xs.Beta(sympy.Symbol("x", negative=True), 1)


def test_latex():
    assert xs.kinv(2, 3, 4, 5).latex() == r"\frac{157}{21621600}"
    assert xs.kinv(2, 3, 4, 5).latex(digits=4) == r"7.261 \times 10^{-6}"
    assert (
        xs.kinv("1/2", "3/2", "5/2", "1/2").latex() == r"\frac{11}{1260} + \frac{5 \pi^{2}}{4096}"
    )
    # 2^10000 = 1.995063116880…e3010, and it ends in 792596709376.
    assert (
        r"\underbrace{199506311688\ldots792596709376}_{3011\text{ digits}}" in HUGE_FRACTION.latex()
    )
    assert xs.Values(["1/2", 3])._repr_latex_().count(r"\\[") == 1
    assert xs.Value(2).sqrt()._repr_latex_() == r"$\sqrt{2} \approx 1.4142135623730950$"


@needs_tex
def test_latex_compiles(tmp_path):
    table = xs.MNB(2, xs.Beta(1, 2)).pmf([[2, 3], [4, 5]])
    body = "\n".join(rf"\[{thing.latex()}\]" for thing in [table, *AWKWARD.values()])
    compiled(tmp_path, body, packages="amsmath,amssymb")


@pytest.mark.parametrize("ground_types", ["python", "gmpy", "flint"])
def test_fractions_stay_exact_whatever_sympy_computes_with(ground_types):
    script = "import exactstat as xs; e = xs.kinv(2, 3, 4, 5).expr; print(e, xs.Value(e + 1))"
    environment = {**os.environ, "SYMPY_GROUND_TYPES": ground_types}
    output = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert output.split() == ["157/21621600", "21621757/21621600"]
