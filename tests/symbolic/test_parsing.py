import re
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.special.record import FUNCTIONS
from exactstat.symbolic.parsing import parse_formula

MANY = settings(max_examples=max(200, settings.default.max_examples))


def test_numbers_are_read_exactly():
    assert xs.evaluate("0.1 + 1e-30 + 1_000") == Fraction(1, 10) + Fraction(1, 10**30) + 1000
    assert xs.evaluate("-2^2 + 2^3^2 \N{MINUS SIGN} 1/2/4") == -4 + 512 - Fraction(1, 8)
    assert xs.evaluate("α * lambda[1] + gamma + N", α=2, lambda_=[0, 3], gamma=4, N=5) == 15
    assert parse_formula("x*y - lambda").doit() == sympy.sympify("x*y") - sympy.Symbol("lambda")


@pytest.mark.parametrize(
    "text",
    [
        *["x.real", "(1).__class__", "lambda: 1", "[k for k in x]", "'1'", "f'{x}'", "1j", "0x10"],
        *["True", "x < 1", "1 if x else 2", "(x := 1)", "x @ y", "x // 2", "A[1:2]", "A[()]", ""],
        *["print(1)", "eval(x)", "gamma(1, 2)", "gamma(x=1)", "gamma(*x)", "Sum(k)", "1; 2", "\0"],
        *["Sum(k, (1, 2, 3))", "Sum(k, (pi, 0, 1))", "Piecewise((1, x))", "1 # 2", "2x", "\ud800"],
    ],
)
def test_only_what_is_listed_is_allowed(text):
    with pytest.raises(xs.DomainError, match="formula"):
        parse_formula(text)


def test_the_text_is_never_run(tmp_path):
    path = tmp_path / "made"
    with pytest.raises(xs.DomainError):
        xs.evaluate(f"open({str(path)!r}, 'w')")
    assert not path.exists()


@pytest.mark.parametrize(
    "text", ["1+" * 6000 + "1", "-" * 60 + "x", "-" * 9000 + "x", "2^" * 3000 + "2", "1e9999999999"]
)
def test_limits_on_size(text):
    with pytest.raises(xs.TooLarge):
        parse_formula(text)


def test_nothing_is_simplified():
    assert xs.evaluate("+".join(["x"] * 900), x=2) == 1800
    for text in ("x/x", "0*(1/x)", "1/(1/x)", "sqrt(x - 1)**2", "gamma(x) - gamma(x)", "1/0*0"):
        with pytest.raises(xs.DomainError):
            xs.evaluate(text, x=0)


def test_sympy_works_out_nothing_huge():
    texts = [
        *["9^9^9^9", "1 - factorial(factorial(99))", "(2*x)^-99999999999/y", "rf(x, 10^9) + 1"],
        *["x/(((2*y)^999)^999)^999", "binomial(10^18, 10^9) - 1", "1 + exp(exp(exp(99)))"],
        *[
            "Sum(Piecewise((9^9^9, x > 9^9^9), (1, True)), (k, 0, 9^9^9))",
            "2 - Sum(k^k, (k, 1, 1e9))",
        ],
        *[
            "sqrt(1e3000 + 7)/3",
            "1 + Kinv(1e9, 1e9, 1e9, 1e9)",
            "max(9^9^9^9, 2) + 2^(x - x + 1e20)",
        ],
    ]
    script = (
        "import sys, exactstat as xs; from exactstat.symbolic.parsing import parse_formula\n"
        "for x in map(parse_formula, sys.argv[1:]): print(len(xs.latex(x) + str(x)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, *texts], timeout=60)
    assert [int(size) < 4000 for size in output.split()] == [True] * len(texts)


leaves = st.one_of(st.integers(0, 9).map(str), st.just("x"))
arithmetic = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds("{}{}{}".format, inner, st.sampled_from(["+", "-", "*", "/"]), inner),
        st.builds("({})".format, inner),
        st.builds("-{}".format, inner),
        st.builds("(({})**{})".format, inner, st.sampled_from(["2", "-1", "-2", "0"])),
    ),
    max_leaves=10,
)


@MANY
@given(arithmetic)
def test_arithmetic_is_pythons(text):
    exact = "".join(f"Fraction({c})" if c.isdigit() else c for c in text)
    try:
        truth = eval(exact, {"Fraction": Fraction, "x": Fraction(-2, 3)})
    except ZeroDivisionError:
        with pytest.raises(xs.DomainError, match="zero"):
            xs.evaluate(text, x="-2/3")
    else:
        assert xs.evaluate(text, x="-2/3") == truth
        # The printed form means the same too.
        assert xs.evaluate(str(parse_formula(text)), x="-2/3") == truth


ATOMS = ["0", "1", "2", "-3", "1/2", "40", "1e12", "x", "k", "pi", "oo", "A[k]"]
FORMS = [
    *[f"(@ {sign} @)" for sign in "+-*/^" * 6],
    *[f"{name}({arguments})" for name in FUNCTIONS for arguments in ("@", "@, @")],
    *["Sum(@, (k, @, @))", "Product(@, (k, @, @))", "hyper([@, @], [@], @)"] * 4,
    *["Piecewise((@, not @ < @), (1, True))", "Kinv(@, @, @, @)", "betainc(@, @, @, @)"] * 3,
]


@st.composite
def formulas(draw, depth=3):
    if not depth or draw(st.booleans()):
        return draw(st.sampled_from(ATOMS))
    return re.sub("@", lambda _: draw(formulas(depth - 1)), draw(st.sampled_from(FORMS)))


@MANY
@given(formulas() | st.text(max_size=20) | st.text("xk019.e+-*/^()[],<= ", max_size=12))
def test_any_text_gives_a_value_or_an_error_of_ours(text):
    small = xs.limits(terms=50_000, guard_digits=100, fraction_digits=20_000, digits=2000)
    with small, suppress(xs.ExactStatError):
        assert xs.latex(parse_formula(text))
        assert xs.evaluate(text, x="-5/2", k=3, A=[1, 2, 3, 4]).digits(5)
